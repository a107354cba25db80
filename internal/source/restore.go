package source

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// A restore from backup creates every generation anew, in an order of its own,
// so their timestamps lie. This file recognises one.

const (
	// restoreBurst is how far apart one restore may create the generations of a family.
	restoreBurst = time.Minute
	// restoreLead is how long before a resource one restore may create its ConfigMaps.
	restoreLead = 10 * time.Minute
)

// Recall stands in for a lost Choice. held is the generation that Grafana holds,
// if any. restoredAt is when the resource was itself restored, if it was.
func Recall(candidates []Object, held api.Generation, restoredAt time.Time) api.Choice {
	var since, until time.Time
	switch i := slices.Index(names(candidates), held.Name); {
	case i >= 0 && candidates[i].UID != held.UID:
		since, until = candidates[i].Declared.Add(-restoreBurst), candidates[i].Declared.Add(restoreBurst)
	case i < 0 && !restoredAt.IsZero():
		since, until = restoredAt.Add(-restoreLead), restoredAt.Add(restoreBurst)
	}
	restored := slices.DeleteFunc(slices.Clone(candidates), func(o Object) bool {
		return o.Declared.Before(since) || o.Declared.After(until)
	})
	return api.Choice{
		Winner:      held.Name,
		Generations: record(newestFirst(restored, api.Choice{}), sets.New(names(restored)...)),
	}
}

// restoredAmong returns the names of the candidates whose place in the order can't be trusted.
func restoredAmong(candidates []Object, past api.Choice) sets.Set[string] {
	uncertain, recreated := sets.New[string](), sets.New[string]()
	for _, o := range candidates {
		if at := recordedAt(o, past); o.Restored || at >= 0 && past.Generations[at].Uncertain {
			uncertain.Insert(o.Name)
		}
		if slices.ContainsFunc(past.Generations, func(g api.Generation) bool { return g.Name == o.Name && g.UID != o.UID }) {
			recreated.Insert(o.Name)
		}
	}
	// A rollback re-creates one generation, and never the current one with it.
	if recreated.Has(past.Winner) && recreated.Len() > 1 {
		return uncertain.Union(recreated)
	}
	return uncertain
}
