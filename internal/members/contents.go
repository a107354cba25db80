package members

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Family is what the current generation of one family of ConfigMaps holds.
type Family struct {
	// Keys says for each key whether it may be a dashboard.
	Keys   map[string]bool
	Folder string
	// Origin names the ConfigMap in messages. Only the command-line tools set it.
	Origin string
	// Unsettled means that it isn't known yet which generation is current, so no member is created or deleted.
	Unsettled bool
	// SettlesAt is when the family stops being Unsettled, if that is a matter of time.
	SettlesAt time.Time
	// Err is why nothing is known of the family.
	Err error
	// Unwanted means that the applier wants none of the family's ConfigMaps, and has not pruned them.
	Unwanted bool
	// Names and Ambiguous are those of the family's Part.
	Names     []string
	Ambiguous bool
}

// Families is keyed by the ConfigMaps' namespace and the family's name.
type Families = map[types.NamespacedName]Family

// SortedNames returns the keys of a map of families, in order.
func SortedNames[T any](families map[types.NamespacedName]T) []types.NamespacedName {
	return slices.SortedFunc(maps.Keys(families), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
}

// FolderRule returns how a set reads its ConfigMaps' folder annotations.
func FolderRule(set *api.GrafanaDashboardSet) source.FolderRule {
	return source.FolderRule{Annotation: set.Spec.FolderAnnotation, Root: set.Spec.FolderRoot}
}

// Read returns the keys and the folder of one ConfigMap.
func Read(body source.Body, rule source.FolderRule) Family {
	family := Family{Keys: map[string]bool{}, Folder: rule.Folder(body.Annotations)}
	for key, content := range body.Data {
		family.Keys[key] = render.LooksLikeDashboard(key, content)
	}
	return family
}

// SkippedKeys returns the keys that are not dashboards, in order.
func (f Family) SkippedKeys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Keys)), func(key string) bool { return f.Keys[key] })
}
