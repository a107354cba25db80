package source

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// A restore from backup recreates every generation in an arbitrary order, so the timestamps no longer show which is
// the newest. This file detects a restore.

const (
	// restoreWindow is how far apart one restore may create the generations of a family.
	restoreWindow = time.Minute
	// restoreLead is how long before a resource one restore may create its ConfigMaps.
	restoreLead = 10 * time.Minute
)

// Saved is the generation that Grafana's copy of the object was saved from, or the zero value.
type Saved struct {
	Name, UID string
	// ByAnother means that a resource of another name saved it.
	ByAnother bool
}

// RecoverChoice rebuilds a Choice that the status has lost. restoredAt is when the resource was itself restored from a
// backup, or the zero time.
func RecoverChoice(candidates []Object, saved Saved, restoredAt time.Time) api.Choice {
	i := slices.Index(names(candidates), saved.Name)
	if i >= 0 && candidates[i].UID == saved.UID {
		// The uid is unchanged, so there was no restore. Grafana may hold this generation only because a newer one
		// is broken, so it is used only to break a tie that resourceVersions cannot.
		return api.Choice{Winner: saved.Name}
	}
	// A restore keeps the names of resources. If the resource was renamed, a new uid shows only a prune and an apply.
	copied := i >= 0 && !saved.ByAnother
	restored := slices.DeleteFunc(slices.Clone(candidates), func(o Object) bool {
		withResource := !restoredAt.IsZero() &&
			!o.Declared.Before(restoredAt.Add(-restoreLead)) && !o.Declared.After(restoredAt.Add(restoreWindow))
		return !withResource && (!copied || !inOneRestore(o, candidates[i]))
	})
	return api.Choice{
		Winner:      saved.Name,
		Generations: record(newestFirst(restored, api.Choice{}), sets.New(names(restored)...), nil),
	}
}

// restoredAmong returns the names of the candidates whose place in the order can't be trusted.
func restoredAmong(candidates []Object, past api.Choice) sets.Set[string] {
	uncertain := recreatedTogether(candidates, past)
	for _, o := range candidates {
		if o.Restored || recordedUncertain(o, past) {
			uncertain.Insert(o.Name)
		}
	}
	return uncertain
}

// recordedUncertain reports whether past marks o as uncertain. If the record is full, its last entry also applies
// to the older generations that did not fit.
func recordedUncertain(o Object, past api.Choice) bool {
	if at := recordedAt(o, past); at >= 0 {
		return past.Generations[at].Uncertain
	}
	if len(past.Generations) < recordedGenerations {
		return false
	}
	last := past.Generations[len(past.Generations)-1]
	return last.Uncertain && last.DeclaredAt != nil && o.Declared.Before(last.DeclaredAt.Time)
}

// recreatedTogether detects a restore whose only trace is that the generations have new uids.
func recreatedTogether(candidates []Object, past api.Choice) sets.Set[string] {
	recreated := slices.DeleteFunc(slices.Clone(candidates), func(o Object) bool {
		return !slices.ContainsFunc(past.Generations, func(g api.Generation) bool { return g.Name == o.Name && g.UID != o.UID })
	})
	// A rollback re-creates only one generation.
	if len(recreated) < 2 {
		return sets.New[string]()
	}
	// The backup may hold generations that the record doesn't.
	together := sets.New[string]()
	for _, o := range candidates {
		known := slices.ContainsFunc(past.Generations, func(g api.Generation) bool { return g.UID == o.UID })
		if !known && slices.ContainsFunc(recreated, func(r Object) bool { return inOneRestore(o, r) }) {
			together.Insert(o.Name)
		}
	}
	return together
}

func inOneRestore(a, b Object) bool {
	return a.Declared.Sub(b.Declared).Abs() <= restoreWindow
}
