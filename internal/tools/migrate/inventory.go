package migrate

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"hashboard.dev/hashboard/internal/tools/manifests"
)

const severityNote = "note"

// object is one Kubernetes object of the input. Its value is never changed.
type object struct {
	manifests.Position
	value tree
	node  *yaml.Node
	// whole means that the object is a whole document, and not an item of a List.
	whole bool

	// live is the object as the cluster has it, or nil.
	live tree
	// hasManifest marks a live object whose manifest is also in the input. Only the manifest is converted.
	hasManifest bool
	// ambiguous marks a manifest without a namespace whose name exists in several namespaces of the cluster.
	ambiguous bool
}

func (o *object) apiVersion() string { return text(o.value, "apiVersion") }
func (o *object) kind() string       { return text(o.value, "kind") }
func (o *object) name() string       { return text(o.value, "metadata.name") }
func (o *object) isLive() bool       { return text(o.value, "metadata.uid") != "" }

// namespace returns "" if neither the manifest nor its live object names one.
func (o *object) namespace() string {
	return cmp.Or(text(o.value, "metadata.namespace"), text(o.live, "metadata.namespace"))
}

// isOld reports whether the object is a grafana-operator resource. Other operators share v4's API group.
func (o *object) isOld() bool {
	group, _, _ := strings.Cut(o.apiVersion(), "/")
	return group == "grafana.integreatly.org" || group == "integreatly.org" && strings.HasPrefix(o.kind(), "Grafana")
}

// selectedBy reports whether a label selector matches. The live labels count too, as an overlay may have added them.
func (o *object) selectedBy(selector tree) bool {
	var typed metav1.LabelSelector
	if selector == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed) != nil {
		return false
	}
	parsed, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && parsed.Matches(labels.Merge(labelsOf(o.live), labelsOf(o.value)))
}

func (o *object) crossesNamespaces() bool {
	return get(o.value, "spec.allowCrossNamespaceImport") == true
}

// reaches reports whether v5 applied the resource to this Grafana.
func (o *object) reaches(grafana *object) bool {
	return (o.crossesNamespaces() || o.namespace() == grafana.namespace()) && grafana.selectedBy(child(o.value, "spec.instanceSelector"))
}

func labelsOf(value tree) labels.Set { return (&unstructured.Unstructured{Object: value}).GetLabels() }

func (o *object) note(message string) manifests.Finding {
	identity := manifests.Identity{Kind: o.kind(), Namespace: text(o.value, "metadata.namespace"), Name: o.name()}
	return manifests.Finding{Position: o.Position, Severity: severityNote, Identity: identity, Message: message}
}

// inventory holds each object of the input once, paired with its live counterpart.
type inventory struct {
	byKind map[[2]string][]*object
	// hasManifests means that at least one old resource is a manifest from Git, and not a live object.
	hasManifests bool
}

func newInventory(documents, liveDocuments []*document) *inventory {
	identity := func(o *object) [3]string { return [3]string{o.apiVersion(), o.kind(), o.name()} }
	given, liveOnly := objectsOf(documents), objectsOf(liveDocuments)
	live := map[[3]string][]*object{}
	for _, o := range slices.Concat(liveOnly, given) {
		if o.isLive() {
			o.live, live[identity(o)] = o.value, append(live[identity(o)], o)
		}
	}

	for _, o := range given {
		counterparts := slices.DeleteFunc(slices.Clone(live[identity(o)]), func(counterpart *object) bool {
			return counterpart == o || o.namespace() != "" && counterpart.namespace() != o.namespace()
		})
		if len(distinct(counterparts, (*object).namespace)) > 1 {
			o.ambiguous = true
			continue
		}
		for _, counterpart := range counterparts {
			// A live object that was exported to Git has a uid that may be stale. Only an object from --live
			// overrides it.
			if !o.isLive() || slices.Contains(liveOnly, counterpart) {
				o.live, counterpart.hasManifest = counterparts[0].value, true
			}
		}
	}

	all := &inventory{map[[2]string][]*object{}, slices.ContainsFunc(given, func(o *object) bool { return o.isOld() && !o.isLive() })}
	for _, o := range slices.Concat(given, liveOnly) {
		if kind := [2]string{o.apiVersion(), o.kind()}; !o.hasManifest {
			all.byKind[kind] = append(all.byKind[kind], o)
		}
	}
	return all
}

func objectsOf(documents []*document) (objects []*object) {
	for _, d := range documents {
		objects = append(objects, d.objects...)
	}
	return objects
}

func (i *inventory) find(apiVersion, kind string, test func(*object) bool) (found []*object) {
	for _, o := range i.byKind[[2]string{apiVersion, kind}] {
		if test(o) {
			found = append(found, o)
		}
	}
	return found
}

// distinct returns a property of each object, sorted and without repeats.
func distinct(objects []*object, property func(*object) string) (values []string) {
	for _, o := range objects {
		values = append(values, property(o))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func toAnySlice(values []string) (items []any) {
	for _, value := range values {
		items = append(items, value)
	}
	return items
}
