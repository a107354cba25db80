package migrate

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const severityNote = "note"

// object is one Kubernetes object of the input, with its place in the text. Its value is never changed.
type object struct {
	*conversion.Object
	manifests.Position
	value tree
	node  *yaml.Node
	// whole means that the object is a whole document, and not an item of a List.
	whole bool
}

func (o *object) apiVersion() string { return text(o.value, "apiVersion") }
func (o *object) kind() string       { return text(o.value, "kind") }

func (o *object) note(message string) manifests.Finding {
	identity := manifests.Identity{Kind: o.kind(), Namespace: text(o.value, "metadata.namespace"), Name: text(o.value, "metadata.name")}
	return manifests.Finding{Position: o.Position, Severity: severityNote, Identity: identity, Message: message}
}

func objectsOf(documents []*document) (objects []*conversion.Object) {
	for _, d := range documents {
		for _, o := range d.objects {
			objects = append(objects, o.Object)
		}
	}
	return objects
}

// tree is a JSON object. The functions here take paths with dots.
type tree = map[string]any

func get(t tree, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(t, strings.Split(path, ".")...) // a wrong type along the path counts as absent
	return value
}

func text(t tree, path string) string {
	s, _ := get(t, path).(string)
	return s
}

func keys(t tree) []string { return slices.Sorted(maps.Keys(t)) }

func equal(a, b any) bool { return reflect.DeepEqual(a, b) }
