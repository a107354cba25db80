package changes

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Dashboard compares two dashboards of one schema. It returns nothing only if they are equal.
func Dashboard(was, will map[string]any, v2 bool) []Change {
	if reflect.DeepEqual(was, will) {
		return nil
	}
	outlineOf := outlineClassic
	if v2 {
		outlineOf = outlineV2
	}
	before, after := outlineOf(was), outlineOf(will)
	changes := append(Fields(before.rest, after.rest), reordered("variables", before.variables, after.variables)...)

	earlier, kept := pair(before.parts, after.parts)
	for _, p := range after.parts {
		if old := earlier[p]; old == nil {
			changes = append(changes, Change{Type: Added, Part: p.kind, Name: after.nameOf(p)})
		} else if found := append(moves(old, p, earlier), Fields(old.fields, p.fields)...); len(found) > 0 {
			changes = append(changes, In(p.kind, after.nameOf(p), found)...)
		}
	}
	for _, p := range before.parts {
		if !kept[p] {
			changes = append(changes, Change{Type: Removed, Part: p.kind, Name: before.nameOf(p)})
		}
	}
	if len(changes) == 0 {
		// What is left is the order of the parts, or an empty list for none.
		return []Change{rearranged(before.parts, after.parts, earlier, after.nameOf)}
	}
	return changes
}

// pair finds each part's earlier self. Titles go before ids, which generators renumber.
func pair(before, after []*part) (earlier map[*part]*part, kept map[*part]bool) {
	earlier, kept = map[*part]*part{}, map[*part]bool{}
	for _, identify := range []func(*part) string{
		func(p *part) string { return fmt.Sprintf("%q %q %q", p.within.name(), p.title, p.id) },
		func(p *part) string { return onlyIf(p.title != "", fmt.Sprintf("%q %q", p.within.name(), p.title)) },
		func(p *part) string { return p.title },
		func(p *part) string { return p.id },
		func(p *part) string { return onlyIf(p.id == "" && p.place != nil, fmt.Sprint(p.place)) },
		// A row with neither id nor place can only be known by being the one left over.
		func(p *part) string {
			return onlyIf(p.id == "" && p.place == nil && p.kind != "variable" && p.kind != "panel", p.kind)
		},
	} {
		waiting := map[[2]string][]*part{}
		for _, p := range before {
			if key := [2]string{p.kind, identify(p)}; !kept[p] && key[1] != "" {
				waiting[key] = append(waiting[key], p)
			}
		}
		for _, p := range after {
			if key := [2]string{p.kind, identify(p)}; earlier[p] == nil && len(waiting[key]) > 0 {
				earlier[p], waiting[key] = waiting[key][0], waiting[key][1:]
				kept[earlier[p]] = true
			}
		}
	}
	return earlier, kept
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func moves(old, p *part, earlier map[*part]*part) (changes []Change) {
	if (old.within == nil) != (p.within == nil) || earlier[p.within] != old.within {
		changes = append(changes, Change{Type: Moved, Field: cmp.Or(p.within, old.within).kind, Old: old.within.name(), New: p.within.name()})
	}
	for _, change := range compare("position", old.place, p.place) {
		change.Type = Moved
		changes = append(changes, change)
	}
	return changes
}

func (p *part) name() string {
	if p == nil {
		return ""
	}
	return cmp.Or(p.title, "(no title)")
}

// nameOf adds the id to a title that says too little.
func (o outline) nameOf(p *part) string {
	for _, other := range o.parts {
		if p.id != "" && (p.title == "" || other != p && other.kind == p.kind && other.title == p.title) {
			return strings.TrimSpace(p.title + " #" + p.id)
		}
	}
	return p.name()
}

// rearranged names the first part that is out of turn. Both outlines have the same parts.
func rearranged(before, after []*part, earlier map[*part]*part, nameOf func(*part) string) Change {
	for i, p := range after {
		if earlier[p] != before[i] {
			return Change{Type: Moved, Part: p.kind, Name: nameOf(p), Field: "order", Old: slices.Index(before, earlier[p]) + 1, New: i + 1}
		}
	}
	return Change{Type: Changed, Field: "layout"}
}
