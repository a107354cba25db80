package explain

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// ranking lists the winner and the rest of its family, newest first, and then the others that the choice has dealt with.
func ranking(pick source.Pick) []Candidate {
	ranked := []Candidate{candidate(pick.Winner, Won, "%s", whyItWon(pick))}
	for _, o := range pick.Older {
		why := "declared before the winner"
		switch {
		case pick.OrderUncertain:
			why = "its place in the order is not known"
		case pick.Contested && o.Name == pick.Choice.Flips.Loser:
			why = "something keeps applying it too"
		case o.Declared.Equal(pick.Winner.Declared):
			why = "declared earlier in the same second"
		}
		ranked = append(ranked, candidate(o, Lost, "%s", why))
	}
	for _, o := range pick.RuledOut {
		ranked = append(ranked, candidate(o, Lost, "%s no longer wants it", pick.Choice.Applier.Name))
	}
	for _, o := range pick.Equals {
		ranked = append(ranked, candidate(o, Lost, "it is of another family, and has the same content as the winner"))
	}
	return ranked
}

func whyItWon(pick source.Pick) string {
	switch {
	case pick.Contested:
		return "held until the contest ends"
	case pick.OrderUncertain:
		return "the order is not known, as after a restore, so the last choice stands"
	case len(pick.RuledOut) > 0:
		return "deployed by " + pick.Choice.Applier.Name
	case pick.Winner.Relabelled != "":
		return "applied again after it was superseded"
	case len(pick.Older) == 0:
		return "the only generation that matches"
	}
	return "declared most recently"
}

// unranked lists the objects that match the reference, or matched it until they were superseded, and that ranking leaves out.
func unranked(pick source.Pick, entries []entry) (found []Candidate) {
	ref, listed := pick.Ref, slices.Concat(pick.RuledOut, pick.Equals)
	for _, o := range entries {
		switch matches := ref.Matches(o.Object); {
		case o.supersededUnder(ref):
			found = append(found, candidate(o.Object, Superseded, "lost the label %s to %s; apply it again to revert", o.lostLabel, o.lostTo))
		case !matches, slices.ContainsFunc(listed, func(other source.Object) bool { return other.Name == o.Name }):
		case o.Terminating:
			found = append(found, candidate(o.Object, Terminating, "it is being deleted"))
		case pick.Winner.Name == "":
			found = append(found, candidate(o.Object, Undecided, "matches, in family %s", o.Family))
		case slices.ContainsFunc(pick.Equals, func(other source.Object) bool { return other.Family == o.Family }):
			found = append(found, candidate(o.Object, Lost, "not the current generation of family %s", o.Family))
		case ref.Selector != nil && o.Family != pick.Winner.Family:
			found = append(found, candidate(o.Object, Lost, "its family, %s, doesn't hold key %s", o.Family, ref.Key))
		}
	}
	order := []State{Lost, Undecided, Superseded, Terminating}
	slices.SortStableFunc(found, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State)), b.DeclaredAt.Compare(a.DeclaredAt))
	})
	return found
}

// supersededUnder reports whether ref would match but for the label that the operator removed.
func (o entry) supersededUnder(ref source.Ref) bool {
	if o.lostLabel == "" || ref.Matches(o.Object) {
		return false
	}
	o.Labels = labels.Merge(o.Labels, labels.Set{o.lostLabel: o.lostValue})
	return ref.Matches(o.Object)
}

// recorded lists the generations in the status, for a user who may not list the objects themselves.
func recorded(namespace string, past api.Choice) []Candidate {
	found := []Candidate{}
	for _, generation := range past.Generations {
		c := Candidate{Namespace: namespace, Name: generation.Name, State: Lost, Why: "as the operator last recorded"}
		switch past.Winner {
		case generation.Name:
			c.State = Won
		case "":
			c.State = Undecided
		}
		if generation.DeclaredAt != nil {
			c.DeclaredAt = generation.DeclaredAt.UTC()
		}
		found = append(found, c)
	}
	return found
}
