package preview

import (
	"cmp"
	"slices"
)

// target is a resource's object on one Grafana. grafana is "" if the resource selects none of the manifests' Grafanas.
type target struct {
	*declared
	grafana string
}

// pair is one object in the base and in the head. before is nil for an object that is created, and after for one that is removed.
type pair struct{ before, after *declared }

// match is a pair, and the Grafanas on which it holds.
type match struct {
	pair
	grafanas []string
}

// mayShareGrafana is certain only if both targets name their Grafana.
func mayShareGrafana(before, after target) bool {
	if before.grafana != "" && after.grafana != "" {
		return before.grafana == after.grafana
	}
	// A resource that no longer selects any Grafana keeps its objects.
	return !selectApart(before.declared, after.declared) || before.grafana != "" && before.Key() == after.Key()
}

// A rule recognises the head's version of an object. Two targets match if they have a key in common and the rule accepts them.
type rule struct {
	keys    func(*declared) []string
	accepts func(before, after target) bool
}

func byName(d *declared) []string { return []string{d.Key()} }

func byUID(d *declared) []string {
	if d.uid == "" {
		return nil
	}
	return []string{d.uid}
}

func byContent(d *declared) (keys []string) {
	if d.NameInFolder == "" {
		return nil
	}
	for _, part := range d.Parts {
		if part.UID != "" {
			keys = append(keys, "part "+part.UID)
		}
	}
	return append([]string{"name " + d.folder.String() + "\n" + d.NameInFolder}, keys...)
}

// takesOver reports that the head's resource can take the object from another. A suspended one takes nothing.
func takesOver(before, after target) bool {
	return !after.suspended() && mayShareGrafana(before, after)
}

// sameResource recognises an object that stays with its resource.
var sameResource = []rule{
	{byName, func(before, after target) bool { return before.uid == after.uid && mayShareGrafana(before, after) }},
	// A suspended resource keeps its object whatever it declares, and an unknown uid is assumed to stay.
	{byName, func(before, after target) bool {
		return after.suspended() || (before.uid == "" || after.uid == "") && mayShareGrafana(before, after)
	}},
}

// otherResource recognises an object that another resource takes over.
var otherResource = []rule{
	{byUID, func(before, after target) bool {
		return before.selection() == after.selection() && takesOver(before, after)
	}},
	{byUID, takesOver},
	{byContent, func(before, after target) bool {
		return takesOver(before, after) && (before.sharesNamespaceWith(after.declared) || after.Object.GetSyncSpec().Adopt)
	}},
}

// matchTargets pairs each object of the head with that of the base. The result is in the head's order, followed by what is removed.
func matchTargets(base, head []target) (matches []match) {
	earlier, continues := map[target]target{}, map[target]bool{}
	for _, rule := range slices.Concat(sameResource, otherResource) {
		rule.apply(base, head, func(before, after target) {
			if _, has := earlier[after]; !has && !continues[before] {
				earlier[after], continues[before] = before, true
			}
		})
	}
	// A target that names no Grafana may stand for several, and a suspended resource leaves none.
	for _, rule := range sameResource {
		rule.apply(base, head, func(before, after target) {
			if after.suspended() || (before.grafana == "") != (after.grafana == "") {
				earlier[after], continues[before] = cmp.Or(earlier[after], before), true
			}
		})
	}

	index := map[pair]int{}
	add := func(p pair, grafana string) {
		if _, has := index[p]; !has {
			index[p], matches = len(matches), append(matches, match{pair: p})
		}
		if grafana != "" {
			matches[index[p]].grafanas = append(matches[index[p]].grafanas, grafana)
		}
	}
	for _, after := range head {
		add(pair{earlier[after].declared, after.declared}, after.grafana)
	}
	for _, before := range base {
		if !continues[before] {
			add(pair{before: before.declared}, before.grafana)
		}
	}
	return matches
}

// apply calls found for every two targets of one kind that match.
func (r rule) apply(base, head []target, found func(before, after target)) {
	byKey := map[[2]string][]target{}
	for _, before := range base {
		for _, key := range r.keys(before.declared) {
			byKey[[2]string{before.Kind.Name, key}] = append(byKey[[2]string{before.Kind.Name, key}], before)
		}
	}
	for _, after := range head {
		for _, key := range r.keys(after.declared) {
			for _, before := range byKey[[2]string{after.Kind.Name, key}] {
				if r.accepts(before, after) {
					found(before, after)
				}
			}
		}
	}
}
