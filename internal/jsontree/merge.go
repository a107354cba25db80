package jsontree

import "slices"

// Conflict is a place that both sides have changed, in different ways. Any of the values may be Absent.
type Conflict struct {
	Path               Path
	Base, Ours, Theirs any
}

// Merge applies to ours what theirs has changed since base. resolve returns the value for each conflict.
func Merge(base, ours, theirs map[string]any, resolve func(Conflict) any) map[string]any {
	return Object(merger(resolve).merge(nil, base, ours, theirs))
}

// TakeTheirs resolves a conflict by overwriting ours.
func TakeTheirs(c Conflict) any { return c.Theirs }

type merger func(Conflict) any

func (resolve merger) merge(at Path, base, ours, theirs any) any {
	switch {
	case Equal(base, theirs), Equal(ours, theirs):
		return ours
	case Object(ours) != nil && Object(theirs) != nil && (Object(base) != nil || base == Absent && !at.endsInList()):
		merged := map[string]any{}
		for _, key := range Keys(Object(ours), Object(theirs), Object(base)) {
			b, o, t := Get(base, key), Get(ours, key), Get(theirs, key)
			if value := resolve.merge(at.key(key, firstPresent(o, t)), b, o, t); value != Absent {
				merged[key] = value
			}
		}
		return merged
	case List(ours) != nil && List(theirs) != nil && (hasObjects(List(base), List(ours), List(theirs)) || at.endsIn("tags")):
		return resolve.mergeLists(at, List(base), List(ours), List(theirs))
	case Equal(base, ours):
		return theirs
	}
	return resolve(Conflict{at, base, ours, theirs})
}

func (p Path) endsInList() bool       { return len(p) > 0 && p[len(p)-1].InList }
func (p Path) endsIn(key string) bool { return len(p) > 0 && p[len(p)-1].Key == key }

// versions has the indexes of one item in the three lists.
type versions struct{ base, ours, theirs int }

func (resolve merger) mergeLists(at Path, base, ours, theirs []any) any {
	ourBase, theirBase := Align(base, ours), Align(base, theirs)
	ourItems, theirItems := make([]versions, len(ours)), make([]versions, len(theirs))
	for j, i := range ourBase {
		ourItems[j] = versions{i, j, Unmatched}
	}
	for k, i := range theirBase {
		theirItems[k] = versions{i, Unmatched, k}
		j := slices.IndexFunc(ourItems, func(v versions) bool {
			return v.base == i && v.theirs == Unmatched && (i != Unmatched || isSameAddition(ours[v.ours], theirs[k]))
		})
		if j >= 0 {
			ourItems[j].theirs, theirItems[k].ours = k, j
		}
	}

	order := interleave(ourItems, theirItems)
	if isReordered(theirBase) {
		if order = interleave(theirItems, ourItems); isReordered(ourBase) && !slices.Equal(inBoth(ourItems), inBoth(theirItems)) {
			return resolve(Conflict{at, base, ours, theirs})
		}
	}
	merged := []any{}
	for _, v := range order {
		var place Path
		if v.ours != Unmatched {
			place = at.item(ours, v.ours)
		} else {
			place = at.item(theirs, v.theirs)
		}
		if value := resolve.merge(place, itemAt(base, v.base), itemAt(ours, v.ours), itemAt(theirs, v.theirs)); value != Absent {
			merged = append(merged, value)
		}
	}
	return merged
}

// isSameAddition reports whether two new items can't both be in a list, because they are equal or have one id or name.
func isSameAddition(a, b any) bool {
	return Equal(a, b) || slices.ContainsFunc(slices.Concat(identifiers, names[:2]), func(field []string) bool {
		return isSet(Get(a, field...)) && Equal(Get(a, field...), Get(b, field...))
	})
}

// interleave keeps the order of first, and puts each other item after the one that precedes it in second.
func interleave(first, second []versions) []versions {
	order, next := slices.Clone(first), 0
	for _, v := range second {
		if at := slices.Index(order, v); at >= 0 {
			next = at + 1
		} else {
			order = slices.Insert(order, next, v)
			next++
		}
	}
	return order
}

func inBoth(items []versions) []versions {
	return slices.DeleteFunc(slices.Clone(items), func(v versions) bool { return v.ours == Unmatched || v.theirs == Unmatched })
}

func itemAt(list []any, index int) any {
	if index == Unmatched {
		return Absent
	}
	return list[index]
}
