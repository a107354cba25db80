package source

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
)

// Index computes field index keys for references and for objects, so that an event for one object finds only the
// references that could match it.
//
// A selector is indexed by all of its required labels together. Indexed by each label alone, a label that every
// dashboard shares would enqueue them all.
type Index struct {
	// shapes holds the combinations of label names that selectors use. There are few.
	shapes sync.Map
}

// KeysForRef returns the keys to index a reference by.
func (x *Index) KeysForRef(r Ref) []string {
	keys := r.nameKeys()
	if keys != nil {
		return keys
	}
	for _, required := range r.requiredLabels() {
		shape := slices.Sorted(maps.Keys(required))
		x.shapes.Store(strings.Join(shape, ","), shape)
		keys = append(keys, labelKey(r.Kind, r.Namespace, required, shape...))
	}
	return keys
}

// KeysForObject returns the keys to look up to find every reference that matches o.
func (x *Index) KeysForObject(o Object) []string {
	keys := o.nameKeys()
	x.shapes.Range(func(_, value any) bool {
		shape := value.([]string)
		if !slices.ContainsFunc(shape, func(name string) bool { return !o.Labels.Has(name) }) {
			keys = append(keys, labelKey(o.Kind, o.Namespace, o.Labels, shape...))
		}
		return true
	})
	return keys
}

// KeyForName returns the key to index a reference to one exact name by.
func (x *Index) KeyForName(kind, namespace, name string) string {
	return nameKey(kind, namespace, name)
}

func (o Object) nameKeys() []string {
	return slices.Compact([]string{nameKey(o.Kind, o.Namespace, o.Name), nameKey(o.Kind, o.Namespace, o.Family)})
}

func nameKey(kind, namespace, name string) string {
	return kind + "/" + namespace + "/" + name
}

// labelKey returns the key for the named labels of set. With no names, it is the key for the whole namespace.
func labelKey(kind, namespace string, set labels.Set, names ...string) string {
	key := kind + "/" + namespace + "?"
	for _, name := range names {
		key += name + "=" + set[name] + ","
	}
	return key
}
