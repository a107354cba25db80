package manifest

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var managerAnnotations = []string{shared.ManagedByAnnotation, "grafana.app/managerId", "grafana.app/managerAllowsEdits"}

// isReserved is true of the labels and annotations that a template can't set. An exported object has them. The id would
// have Grafana 12 overwrite the dashboard that has it, and the others would make the object seem someone else's.
func isReserved(key, _ string) bool {
	return key == "grafana.app/deprecatedInternalID" || key == shared.MarkAnnotation || slices.Contains(managerAnnotations, key)
}

// isGrafanas is true of the labels and annotations that Grafana sets, and may change at any time.
func isGrafanas(key, _ string) bool {
	declarable := []string{shared.FolderAnnotation, "grafana.com/provenance", "grafana.com/group"}
	return (strings.HasPrefix(key, "grafana.app/") || strings.HasPrefix(key, "grafana.com/")) && !slices.Contains(declarable, key)
}

// object is a template after its patch.
type object struct {
	labels, annotations map[string]string
	// fields has the spec, and any other top-level field that a script has added, such as secure.
	fields map[string]any
	// identity has the apiVersion, kind, name and namespace, which are not sent as they are.
	identity [4]string
}

// parseObject quotes nothing in its errors, because a script may have put a secret anywhere.
func parseObject(encoded []byte) (object, error) {
	tree, err := render.ParseJSON(encoded)
	if err != nil {
		return object{}, errors.New("the object is too large or too deeply nested")
	}
	var typed struct {
		Metadata struct{ Labels, Annotations map[string]string }
	}
	if json.Unmarshal(encoded, &typed) != nil {
		return object{}, errors.New("metadata.labels and metadata.annotations must be objects whose values are text; use tostring")
	}
	o := object{labels: typed.Metadata.Labels, annotations: typed.Metadata.Annotations, fields: tree, identity: [4]string{
		jsontree.Text(tree, "apiVersion"), jsontree.Text(tree, "kind"), jsontree.Text(tree, "metadata", "name"), jsontree.Text(tree, "metadata", "namespace"),
	}}
	maps.DeleteFunc(o.labels, isReserved)
	maps.DeleteFunc(o.annotations, isReserved)
	// Grafana's decoder may ignore case, so "Metadata" must not get past either.
	maps.DeleteFunc(tree, func(key string, _ any) bool {
		return slices.ContainsFunc([]string{"apiVersion", "kind", "metadata", "status"}, func(own string) bool { return strings.EqualFold(key, own) })
	})
	delete(jsontree.Object(tree, "spec"), render.MarkKey)
	return o, nil
}

// encode returns the body of a request that creates the object, or that replaces live if that is not nil.
func (o object) encode(p placement, live *grafana.Resource) []byte {
	metadata := metav1.ObjectMeta{Labels: o.labels, Annotations: map[string]string{}}
	maps.Copy(metadata.Annotations, o.annotations)
	if live != nil {
		was := live.Metadata
		metadata.Name, metadata.ResourceVersion, metadata.Finalizers, metadata.OwnerReferences = was.Name, was.ResourceVersion, was.Finalizers, was.OwnerReferences
		for _, key := range managerAnnotations {
			if value, found := was.Annotations[key]; found {
				metadata.Annotations[key] = value
			}
		}
	} else if p.nameField() == "" {
		metadata.Name = p.name
	}
	if live == nil && (p.GroupKind == dashboardKind || p.GroupKind == folderKind) && shared.FolderUID(o.annotations[shared.FolderAnnotation]) == "" {
		// At the top level nothing is inherited, so without this only admins could see the object.
		metadata.Annotations["grafana.app/grant-permissions"] = "default"
	}
	return o.encodeWith(p, metadata)
}

func (o object) encodeWith(p placement, metadata metav1.ObjectMeta) []byte {
	body := maps.Clone(o.fields)
	body["apiVersion"], body["kind"], body["metadata"] = p.Group+"/"+p.version, p.Kind, metadata
	return alerting.Encode(body)
}

// contentOf returns what a manifest decides about an object, as a tree. It is what a diff shows and a fingerprint covers.
func contentOf(labels, annotations map[string]string, spec []byte) map[string]any {
	declared := func(all map[string]string) map[string]any {
		kept := map[string]any{}
		for key, value := range all {
			if value != "" && !isGrafanas(key, value) {
				kept[key] = value
			}
		}
		return kept
	}
	return map[string]any{"metadata": map[string]any{"labels": declared(labels), "annotations": declared(annotations)}, "spec": shared.WithoutMark(spec)}
}

func storedContent(stored *grafana.Resource) map[string]any {
	return contentOf(stored.Metadata.Labels, stored.Metadata.Annotations, stored.Spec)
}

// fingerprintOf needs a key if the object was made from a secret. Otherwise the key is "".
func fingerprintOf(stored *grafana.Resource, key string) string {
	return keyedHash(key, storedContent(stored))
}
