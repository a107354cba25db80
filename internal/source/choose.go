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
	// RuledOut holds the objects that would have won, or made the selector too wide, if their applier still wanted them.
	RuledOut []Object
	// Equals holds the current generations of the selector's other families, which have the same content as the winner.
	Equals []Object
	// OrderUncertain means that another generation may be the newest, so none may be unlabelled or deleted.
	OrderUncertain bool
	// Contested means that a GitOps tool keeps reapplying both the winner and the previous winner.
	Contested bool
	// Choice is to be stored in the status for the next reconcile. It is valid even when an error is returned.
	Choice api.Choice

	// groups splits the winner's family into real generations of one another. It is nil if no decision needs that.
	groups []Group
}

// Choose picks the most recently declared of the candidates that their applier has not ruled out. past is the Choice
// of the last call, or a zero one.
func Choose(ref Ref, candidates []Object, past api.Choice) (Pick, error) {
	ruledOut, inForce := verdictInForce(ref, candidates, past)
	pick, err := chooseNewest(ref, without(candidates, ruledOut), past)
	if err != nil {
		return pick, err
	}
	pick.Choice.Doubt = doubt(pick.Winner, candidates)
	return pick.withVerdict(inForce, ruledOut, past), nil
}

func chooseNewest(ref Ref, candidates []Object, past api.Choice) (Pick, error) {
	pick := Pick{Ref: ref, Choice: past}
	pick.Choice.Field, pick.Choice.Doubt = ref.Field, ""
	if len(candidates) == 0 {
		return pick, fault.New(api.ReasonSourceNotFound, "no %s", ref)
	}
	family, err := oneFamily(ref, candidates, past)
	if err != nil {
		return pick, err
	}

	ranked := newestFirst(family, past)
	uncertain := restoredAmong(ranked, past)
	possibleWinners := ranked[:1]
	switch tied := tiedWithNewest(ranked, past); {
	case uncertain.Has(ranked[0].Name):
		possibleWinners = ranked
	case len(tied) > 1:
		possibleWinners = tied
		if !tied[0].WrittenSinceDeclared {
			// The first has not been written to since it was declared, so its resourceVersion shows the order.
			past.Winner = tied[0].Name
		} else if !slices.Contains(names(tied), past.Winner) {
			// The previous winner is older than all of the tied generations, so it cannot win again.
			past.Winner, pick.Choice.Winner = "", ""
		}
	}
	pick.Choice.Generations = record(ranked, uncertain, allTied(ranked, past))

	winner := 0
	if pick.OrderUncertain = len(possibleWinners) > 1; pick.OrderUncertain {
		if winner = slices.Index(names(possibleWinners), past.Winner); winner < 0 {
			return pick, fault.New(api.ReasonOrderUnknown,
				"cannot tell which %s is the newest of %s, as after a restore from backup; delete the stale ones or apply a new one",
				ref.Kind, fault.List(slices.Sorted(slices.Values(names(possibleWinners)))))
		}
	}
	return pick.withWinner(ranked, winner), nil
}

func (p Pick) withWinner(ranked []Object, winner int) Pick {
	p.Winner = ranked[winner]
	p.Older = slices.Delete(slices.Clone(ranked), winner, winner+1)
	p.Choice.Winner = p.Winner.Name
	return p
}

// oneFamily narrows a selector's candidates to the one family that it can mean.
func oneFamily(ref Ref, candidates []Object, past api.Choice) ([]Object, error) {
	if !spansFamilies(ref, candidates, past) {
		return candidates, nil
	}
	all, holders := families(candidates), keyHolders(ref, candidates, past)
	// If the family that held the key is missing altogether, it was pruned and its successor is yet to be
	// applied. The selector is not too wide.
	if held := past.KeyHeldBy; held != nil && held.Key == ref.Key && holders.Len() == 0 {
		return nil, fault.New(api.ReasonSourceNotFound, "no %s holds key %s", ref, ref.Key)
	}
	if holders.Len() == 1 {
		return ofFamilies(candidates, holders), nil
	}
	if holders.Len() > 1 {
		all = holders
	}
	return nil, fault.New(api.ReasonSelectorTooWide,
		"spec.%s matches %d different %ss, not generations of one: %s; narrow the selector, or delete those that are stale",
		ref.Field, all.Len(), ref.Kind, fault.List(sets.List(all)))
}

// keyHolders returns the candidates' families that hold the reference's key, or that held it last.
func keyHolders(ref Ref, candidates []Object, past api.Choice) sets.Set[string] {
	held := past.KeyHeldBy
	return families(slices.DeleteFunc(slices.Clone(candidates), func(o Object) bool {
		return !o.HoldsKey && (held == nil || held.Key != ref.Key || held.Family != o.Family)
	}))
}

func ofFamilies(objects []Object, wanted sets.Set[string]) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return !wanted.Has(o.Family) })
}

// spansFamilies reports whether a selector's candidates span several families, counting the family that last held
// the key. The right family is then the one that holds the key.
func spansFamilies(ref Ref, candidates []Object, past api.Choice) bool {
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

// newestFirst sorts by the time of declaration. Within one second it uses the order of watch events, and then the
// order recorded in past. An object that past does not record is newer than those it does.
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

// recordedAt returns the index in past of this declaration of o, or -1.
func recordedAt(o Object, past api.Choice) int {
	return slices.IndexFunc(past.Generations, func(g api.Generation) bool {
		return g.UID == o.UID && g.Comeback == o.Relabelled && g.DeclaredAt != nil && g.DeclaredAt.Time.Equal(o.Declared)
	})
}

// tiedWithNewest returns the newest generation, and those declared in the same second that are not known to be older.
func tiedWithNewest(ranked []Object, past api.Choice) []Object {
	newestIsUnrecorded := recordedAt(ranked[0], past) < 0
	for i, o := range ranked {
		at := recordedAt(o, past)
		observed := o.Sequence != 0 || at >= 0 && (newestIsUnrecorded || !past.Generations[at].Tied)
		if !o.Declared.Equal(ranked[0].Declared) || observed && !ranked[0].SeenLate {
			return ranked[:max(i, 1)]
		}
	}
	return ranked
}

// allTied returns the names of the tied generations of every second, because pruning can make any of them the newest.
func allTied(ranked []Object, past api.Choice) sets.Set[string] {
	all := sets.New[string]()
	for len(ranked) > 0 {
		tied := tiedWithNewest(ranked, past)
		if len(tied) > 1 {
			all.Insert(names(tied)...)
		}
		ranked = ranked[len(tied):]
	}
	return all
}

// record returns the newest generations, in the form that the status stores.
func record(ranked []Object, uncertain, tied sets.Set[string]) []api.Generation {
	var generations []api.Generation
	for i, o := range ranked {
		// The record never ends within a second, because a generation left out would later look newer than the rest.
		if i >= recordedGenerations && !o.Declared.Equal(ranked[i-1].Declared) {
			break
		}
		generations = append(generations, api.Generation{
			Name: o.Name, UID: o.UID, DeclaredAt: &metav1.Time{Time: o.Declared},
			Comeback: o.Relabelled, Uncertain: len(ranked) > 1 && uncertain.Has(o.Name), Tied: tied.Has(o.Name),
		})
	}
	return generations
}

// RecordedChoice returns the entry of status.choices for a reference, or an empty one.
func RecordedChoice(choices []api.Choice, ref Ref) api.Choice {
	if i := slices.IndexFunc(choices, func(c api.Choice) bool { return c.Field == ref.Field }); i >= 0 {
		return choices[i]
	}
	return api.Choice{Field: ref.Field}
}
