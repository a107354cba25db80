package conversion

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is one Kubernetes object of the input. Its value is never changed.
type Object struct {
	value tree
	// defaultNamespace is for a manifest that names none. It may be "".
	defaultNamespace string

	// live is the object as the cluster has it, or nil.
	live tree
	// hasManifest marks a live object whose manifest is also in the input. Only the manifest is converted.
	hasManifest bool
	// ambiguous marks a manifest without a namespace whose name exists in several namespaces of the cluster.
	ambiguous bool
}

// NewObject wraps a decoded object.
func NewObject(value tree) *Object { return &Object{value: value} }

// IsLive reports whether the object was read from a cluster.
func (o *Object) IsLive() bool { return text(o.value, "metadata.uid") != "" }

// HasManifest reports that the object is live, and that its manifest is converted in its place.
func (o *Object) HasManifest() bool { return o.hasManifest }

// IsOld reports whether the object is grafana-operator's.
func (o *Object) IsOld() bool { return IsOld(o.apiVersion(), o.kind()) }

func (o *Object) apiVersion() string { return text(o.value, "apiVersion") }
func (o *Object) kind() string       { return text(o.value, "kind") }
func (o *Object) name() string       { return text(o.value, "metadata.name") }

// namespace returns "" if the manifest, the default and the live object give none.
func (o *Object) namespace() string {
	return cmp.Or(text(o.value, "metadata.namespace"), o.defaultNamespace, text(o.live, "metadata.namespace"))
}

// selectedBy reports whether a label selector matches. The live labels count too, as an overlay may have added them.
func (o *Object) selectedBy(selector tree) bool {
	var typed metav1.LabelSelector
	if selector == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed) != nil {
		return false
	}
	parsed, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && parsed.Matches(labels.Merge(labelsOf(o.live), labelsOf(o.value)))
}

func (o *Object) crossesNamespaces() bool {
	return get(o.value, "spec.allowCrossNamespaceImport") == true
}

// reaches reports whether v5 applied the resource to this Grafana.
func (o *Object) reaches(grafana *Object) bool {
	return (o.crossesNamespaces() || o.namespace() == grafana.namespace()) && grafana.selectedBy(child(o.value, "spec.instanceSelector"))
}

func labelsOf(value tree) labels.Set { return (&unstructured.Unstructured{Object: value}).GetLabels() }

// Inventory holds each object of the input once, paired with its live counterpart.
type Inventory struct {
	byKind map[[2]string][]*Object
	// hasManifests means that at least one old resource is a manifest from Git, and not a live object.
	hasManifests bool
}

// NewInventory takes the objects to convert, and live objects that only supply values. namespace is for the manifests that name none.
func NewInventory(given, liveOnly []*Object, namespace string) *Inventory {
	identity := func(o *Object) [3]string { return [3]string{o.apiVersion(), o.kind(), o.name()} }
	live := map[[3]string][]*Object{}
	for _, o := range slices.Concat(liveOnly, given) {
		if o.defaultNamespace = namespace; o.IsLive() {
			o.live, live[identity(o)] = o.value, append(live[identity(o)], o)
		}
	}

	for _, o := range given {
		counterparts := slices.DeleteFunc(slices.Clone(live[identity(o)]), func(counterpart *Object) bool {
			return counterpart == o || o.namespace() != "" && counterpart.namespace() != o.namespace()
		})
		if len(distinct(counterparts, (*Object).namespace)) > 1 {
			o.ambiguous = true
			continue
		}
		for _, counterpart := range counterparts {
			// A live object that was exported to Git has a uid that may be stale. Only an object from --live
			// overrides it.
			if !o.IsLive() || slices.Contains(liveOnly, counterpart) {
				o.live, counterpart.hasManifest = counterparts[0].value, true
			}
		}
	}

	all := &Inventory{map[[2]string][]*Object{}, slices.ContainsFunc(given, func(o *Object) bool { return o.IsOld() && !o.IsLive() })}
	for _, o := range slices.Concat(given, liveOnly) {
		if kind := [2]string{o.apiVersion(), o.kind()}; !o.hasManifest {
			all.byKind[kind] = append(all.byKind[kind], o)
		}
	}
	return all
}

func (i *Inventory) find(apiVersion, kind string, test func(*Object) bool) (found []*Object) {
	for _, o := range i.byKind[[2]string{apiVersion, kind}] {
		if test(o) {
			found = append(found, o)
		}
	}
	return found
}

// distinct returns a property of each object, sorted and without repeats.
func distinct(objects []*Object, property func(*Object) string) (values []string) {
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
