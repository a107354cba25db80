package mirror

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"hashboard.dev/hashboard/controllers/internal/optional"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/tuning"
)

// originals has the watches on grafana-operator's objects. They ignore the label
// selector, so that an object which loses a label is not taken for deleted.
type originals struct {
	served  []string
	watches map[watchKey]*optional.Watch[*unstructured.Unstructured]
}

// watchKey has an empty namespace for a watch on all.
type watchKey struct{ kind, namespace string }

// namespacesToWatch returns the namespaces in which a kind is watched. The Grafanas are watched
// whenever anything is served, because their status records what grafana-operator has applied.
func namespacesToWatch(options tuning.Options, kind string) []string {
	mirrors, isGrafana := options.Mirrors, kind == conversion.GrafanaKind
	switch {
	case len(mirrors.Kinds) == 0, !isGrafana && !slices.Contains(mirrors.Kinds, kind):
		return nil
	case len(mirrors.Namespaces) > 0 && !isGrafana:
		return mirrors.Namespaces
	case len(options.Namespaces) > 0:
		return options.Namespaces
	}
	return []string{metav1.NamespaceAll}
}

// selects reports whether the namespace list and the label selector cover an original.
func (r *Reconciler) selects(original metav1.Object) bool {
	mirrors := r.Options.Mirrors
	return (len(mirrors.Namespaces) == 0 || slices.Contains(mirrors.Namespaces, original.GetNamespace())) &&
		mirrors.Selector.Matches(labels.Set(original.GetLabels()))
}

func (o originals) watchFor(req request) *optional.Watch[*unstructured.Unstructured] {
	if watch := o.watches[watchKey{req.kind, req.Namespace}]; watch != nil {
		return watch
	}
	return o.watches[watchKey{req.kind, metav1.NamespaceAll}]
}

// watched reports whether a request's kind is served in its namespace.
func (o originals) watched(req request) bool {
	return slices.Contains(o.served, req.kind) && o.watchFor(req) != nil
}

// get returns an original, or nil. known is false if nil doesn't mean that there is none.
func (o originals) get(req request) (original *unstructured.Unstructured, known bool) {
	if !o.watched(req) {
		return nil, false
	}
	original, state := o.watchFor(req).Get(req.NamespacedName)
	return original, state == optional.Known
}

// grafanas returns grafana-operator's Grafanas, or the state of a watch that doesn't have them all.
func (o originals) grafanas() (all []map[string]any, state optional.State) {
	for key, watch := range o.watches {
		if key.kind != conversion.GrafanaKind {
			continue
		}
		if state := watch.State(); state != optional.Known {
			return nil, state
		}
		for _, name := range watch.Names() {
			if grafana, _ := watch.Get(name); grafana != nil {
				all = append(all, grafana.Object)
			}
		}
	}
	return all, optional.Known
}

// parseOriginal leaves out the large fields that are never read.
func parseOriginal(encoded []byte) (*unstructured.Unstructured, error) {
	original := &unstructured.Unstructured{}
	err := utiljson.Unmarshal(encoded, &original.Object)
	unstructured.RemoveNestedField(original.Object, "metadata", "managedFields")
	unstructured.RemoveNestedField(original.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	unstructured.RemoveNestedField(original.Object, "status", "contentCache")
	return original, err
}

func textAt(object *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(object.Object, path...) // a wrong type counts as absent
	return text
}
