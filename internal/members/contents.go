package members

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// Family is what the current generation of one family holds.
type Family struct {
	// Keys says for each key whether it may hold what the set is looking for.
	Keys map[string]bool
	// Err is why nothing is known of the family.
	Err error
	// Unwanted means that the applier wants none of the family's objects, and has not pruned them.
	Unwanted bool

	// Names and Ambiguous are as in Part. A provisioning set has Names only if Ambiguous is true.
	Names     []string
	Ambiguous bool

	// Folder and the next three fields are for a dashboard set.
	Folder string
	// Origin names the ConfigMap in messages. Only the command-line tools set it.
	Origin string
	// Unsettled means that it isn't known yet which generation is current, so no member is created or deleted.
	Unsettled bool
	// SettlesAt is when the family stops being Unsettled, if that is a matter of time.
	SettlesAt time.Time

	// Items and the next two fields are for a provisioning set.
	Items []Item
	// Ignored describes the parts of the files that have no effect.
	Ignored []string
	// Picks has one choice of a generation, or several if unrelated objects have names that look like generations of one another.
	Picks []source.Pick
}

// Families has all that a set's objects declare.
type Families = map[FamilyName]Family

// SortedNames returns the keys of a map of families, in order.
func SortedNames[T any](families map[FamilyName]T) []FamilyName {
	return slices.SortedFunc(maps.Keys(families), func(a, b FamilyName) int { return cmp.Compare(a.String(), b.String()) })
}

// Read returns what one object holds.
func Read(set api.Set, env Env, object source.Object, body source.Body) Family {
	if set, ok := set.(*api.GrafanaDashboardSet); ok {
		return readDashboards(set, object.Kind, body)
	}
	return readItems(set.(*api.GrafanaProvisioningSet), env, object, body)
}

// ReadKey changes whenever the result of Read for an object may.
func ReadKey(set api.Set, env Env, object source.Object) string {
	if set, ok := set.(*api.GrafanaDashboardSet); ok {
		return fmt.Sprint(object.UID, " ", object.Version, " ", folderRule(set), " ", set.Spec.EvaluateJsonnet)
	}
	return fmt.Sprint(object.UID, " ", object.Version, " ", set.GetUID(), " ", set.GetGeneration(), " ", env.Version)
}

// SkippedKeys returns the keys that hold something else, in order.
func (f Family) SkippedKeys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Keys)), func(key string) bool { return f.Keys[key] })
}
