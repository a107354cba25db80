package source

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// recordedGenerations bounds the size of the status.
const recordedGenerations = 10

// Pick is the generation that a reference resolved to.
type Pick struct {
	Ref    Ref
	Winner Object
	// Older holds the rest of the winner's family, newest first.
	Older []Object
	// Guess means that the order is not known for sure, so nothing may be unlabelled or deleted.
	Guess bool
	// Contested means that an applier keeps restoring both the winner and the last loser.
	Contested bool
	// Choice is what to remember for next time. It is valid even beside an error.
	Choice api.Choice

	// groups divides the winner's family. It is nil where nothing depends on that.
	groups []Group
}

// Choose picks the most recently declared of the candidates. past is the Choice
// of the last call, or a zero one.
func Choose(ref Ref, candidates []Object, past api.Choice) (Pick, error) {
	pick := Pick{Ref: ref, Choice: past}
	pick.Choice.Field = ref.Field
	if len(candidates) == 0 {
		return pick, fault.New(api.ReasonSourceNotFound, "no %s", ref)
	}
	family, err := oneFamily(ref, candidates, past)
	if err != nil {
		return pick, err
	}

	ranked := newestFirst(family, past)
	uncertain := restoredAmong(ranked, past)
	contenders := ranked[:1]
	switch tied := tiedLeaders(ranked, past); {
	case uncertain.Has(ranked[0].Name):
		contenders = ranked
	case len(tied) > 1:
		contenders = tied
		if !tied[0].Touched {
			// Nothing has written to the first since, so its resourceVersion dates its declaration.
			past.Winner = tied[0].Name
		} else if !slices.Contains(names(tied), past.Winner) {
			// Whichever of them is the newest, the last winner has lost.
			past.Winner, pick.Choice.Winner = "", ""
		}
	}
	pick.Choice.Generations = record(ranked, uncertain, allTied(ranked, past))

	winner := 0
	if pick.Guess = len(contenders) > 1; pick.Guess {
		if winner = slices.Index(names(contenders), past.Winner); winner < 0 {
			return pick, fault.New(api.ReasonOrderUnknown,
				"cannot tell which %s is the newest of %s, as after a restore from backup; delete the stale ones or apply a new one",
				ref.Kind, fault.List(slices.Sorted(slices.Values(names(contenders)))))
		}
	}
	return pick.won(ranked, winner), nil
}

func (p Pick) won(ranked []Object, winner int) Pick {
	p.Winner = ranked[winner]
	p.Older = slices.Delete(slices.Clone(ranked), winner, winner+1)
	p.Choice.Winner = p.Winner.Name
	return p
}

// oneFamily narrows a selector's candidates to the one family that it can mean.
func oneFamily(ref Ref, candidates []Object, past api.Choice) ([]Object, error) {
	if !needsHolders(ref, candidates, past) {
		return candidates, nil
	}
	all := families(candidates)
	holders := families(slices.DeleteFunc(slices.Clone(candidates), func(o Object) bool { return !o.HoldsKey }))
	if held := past.KeyHeldBy; held != nil && held.Key == ref.Key {
		// While that family is missing altogether, this is a prune gap and not a wide selector.
		if all.Has(held.Family) {
			holders.Insert(held.Family)
		} else if holders.Len() == 0 {
			return nil, fault.New(api.ReasonSourceNotFound, "no %s holds key %s", ref, ref.Key)
		}
	}
	if holders.Len() == 1 {
		return slices.DeleteFunc(slices.Clone(candidates), func(o Object) bool { return !holders.Has(o.Family) }), nil
	}
	if holders.Len() > 1 {
		all = holders
	}
	return nil, fault.New(api.ReasonSelectorTooWide,
		"spec.%s matches %d different %ss, not generations of one: %s; narrow the selector, or delete those that are stale",
		ref.Field, all.Len(), ref.Kind, fault.List(sets.List(all)))
}

// needsHolders reports whether a selector matches a family that may be none of its business.
func needsHolders(ref Ref, candidates []Object, past api.Choice) bool {
	all := families(candidates)
	if held := past.KeyHeldBy; held != nil && held.Key == ref.Key {
		all.Insert(held.Family)
	}
	return ref.Selector != nil && all.Len() > 1
}

func families(objects []Object) sets.Set[string] {
	all := sets.New[string]()
	for _, o := range objects {
		all.Insert(o.Family)
	}
	return all
}

// newestFirst orders by the clock and, within one second, by what this process
// watched, then by what an earlier pass recorded. What that pass didn't see came after it.
func newestFirst(objects []Object, past api.Choice) []Object {
	return slices.SortedFunc(slices.Values(objects), func(a, b Object) int {
		return cmp.Or(
			b.Declared.Compare(a.Declared),
			cmp.Compare(b.Sequence, a.Sequence),
			cmp.Compare(recordedAt(a, past), recordedAt(b, past)),
			cmp.Compare(b.Version, a.Version),
			cmp.Compare(a.Name, b.Name),
		)
	})
}

// recordedAt returns the position of this very declaration in past, or -1.
func recordedAt(o Object, past api.Choice) int {
	return slices.IndexFunc(past.Generations, func(g api.Generation) bool {
		return g.UID == o.UID && g.Comeback == o.Comeback && g.DeclaredAt != nil && g.DeclaredAt.Time.Equal(o.Declared)
	})
}

// tiedLeaders returns the first of ranked, and those of its second that it isn't known to have followed.
func tiedLeaders(ranked []Object, past api.Choice) []Object {
	leaderIsNew := recordedAt(ranked[0], past) < 0
	for i, o := range ranked {
		at := recordedAt(o, past)
		observed := o.Sequence != 0 || at >= 0 && (leaderIsNew || !past.Generations[at].Tied)
		if !o.Declared.Equal(ranked[0].Declared) || observed && !ranked[0].Late {
			return ranked[:max(i, 1)]
		}
	}
	return ranked
}

// allTied names the ties of every second, since pruning can bring any of them to the front.
func allTied(ranked []Object, past api.Choice) sets.Set[string] {
	all := sets.New[string]()
	for len(ranked) > 0 {
		tied := tiedLeaders(ranked, past)
		if len(tied) > 1 {
			all.Insert(names(tied)...)
		}
		ranked = ranked[len(tied):]
	}
	return all
}

func record(ranked []Object, uncertain, tied sets.Set[string]) []api.Generation {
	var generations []api.Generation
	for i, o := range ranked {
		// One left out of a second would later look newer than the rest of it.
		if i >= recordedGenerations && !o.Declared.Equal(ranked[i-1].Declared) {
			break
		}
		generations = append(generations, api.Generation{
			Name: o.Name, UID: o.UID, DeclaredAt: &metav1.Time{Time: o.Declared},
			Comeback: o.Comeback, Uncertain: len(ranked) > 1 && uncertain.Has(o.Name), Tied: tied.Has(o.Name),
		})
	}
	return generations
}
