package source

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
)

// Applying an old generation again writes nothing, so the order of declarations can't show a revert that isn't pruned.
// Argo CD and Flux know which generation they have deployed. This file uses that to rule the others out.

// verdictInForce returns the candidates that are ruled out, and by whom. It never rules out all of them.
// The verdict in the last choice applies to the objects on which there is no newer one.
func verdictInForce(ref Ref, candidates []Object, last api.Choice) (ruledOut []Object, inForce *api.ApplierVerdict) {
	// A selector with a key may match other dashboards' ConfigMaps, and the verdicts on those say nothing about this one.
	if holders := keyHolders(ref, candidates, last); holders.Len() > 0 {
		candidates = ofFamilies(candidates, holders)
	}
	past := last.Applier
	stateOf := func(o Object) applier.State {
		if past != nil && o.Verdict.IsFromSync(past.OutdatedSyncStartedAt) {
			return applier.Unknown
		}
		return o.Verdict.State
	}
	// Argo CD gives up the old generation before it creates the new one. Until then the previous choice has to stay.
	wanted := slices.IndexFunc(candidates, func(o Object) bool { return stateOf(o) == applier.Wanted })
	for _, o := range candidates {
		isRuledOut := stateOf(o) == applier.Unwanted
		if wanted < 0 || stateOf(o) == applier.Unknown {
			isRuledOut = past != nil && slices.Contains(past.RuledOut, o.Name) && past.RuledOutDeclaredAt != nil && !o.Declared.After(past.RuledOutDeclaredAt.Time)
		}
		if isRuledOut {
			ruledOut = append(ruledOut, o)
		}
	}

	switch {
	case len(candidates) < 2, len(ruledOut) == len(candidates):
		return nil, nil
	case wanted >= 0:
		return ruledOut, &api.ApplierVerdict{Name: candidates[wanted].Verdict.By, OutdatedSyncStartedAt: candidates[wanted].Verdict.OutdatedSync}
	case len(ruledOut) > 0, past != nil && past.OutdatedSyncStartedAt != "":
		return ruledOut, &api.ApplierVerdict{Name: past.Name, OutdatedSyncStartedAt: past.OutdatedSyncStartedAt}
	}
	return nil, nil
}

// withVerdict records the verdict in the pick. The generations that would have lost anyway join Older, and are not
// stored, because without pruning there is no limit to their number. The others are never unlabelled or deleted.
func (p Pick) withVerdict(inForce *api.ApplierVerdict, ruledOut []Object, past api.Choice) Pick {
	p.Choice.Applier = inForce
	for _, o := range newestFirst(ruledOut, past) {
		if o.Family == p.Winner.Family && o.Declared.Before(p.Winner.Declared) {
			p.Older = append(p.Older, o)
			continue
		}
		p.RuledOut, inForce.RuledOut = append(p.RuledOut, o), append(inForce.RuledOut, o.Name)
		if inForce.RuledOutDeclaredAt == nil {
			inForce.RuledOutDeclaredAt = &metav1.Time{Time: o.Declared}
		}
	}
	return p
}

// doubt says that an applier seems to want another generation than the winner, or returns "".
func doubt(winner Object, candidates []Object) string {
	i := slices.IndexFunc(candidates, func(o Object) bool {
		return o.Verdict.Proposed == applier.Wanted && o.Verdict.By == winner.Verdict.By && o.Family == winner.Family
	})
	if i < 0 || winner.Verdict.Proposed != applier.Unwanted {
		return ""
	}
	return fmt.Sprintf("%s seems to want %s, but %s stays in use, because %s", winner.Verdict.By, candidates[i].Name, winner.Name, winner.Verdict.Doubt)
}
