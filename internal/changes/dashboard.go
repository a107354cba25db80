package changes

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Dashboard compares two dashboards of one schema. It returns nothing only if they are equal.
func Dashboard(prev, next map[string]any, v2 bool) []Change {
	if reflect.DeepEqual(prev, next) {
		return nil
	}
	outlineOf := outlineClassic
	if v2 {
		outlineOf = outlineV2
	}
	before, after := outlineOf(prev), outlineOf(next)
	changes := append(Fields(before.rest, after.rest), Reordered("variables", before.variables, after.variables)...)

	earlier, matched := matchParts(before.parts, after.parts)
	for _, p := range after.parts {
		if old := earlier[p]; old == nil {
			changes = append(changes, Change{Type: Added, Part: p.kind, Name: after.nameOf(p)})
		} else if found := append(moves(old, p, earlier), Fields(old.fields, p.fields)...); len(found) > 0 {
			changes = append(changes, In(p.kind, after.nameOf(p), found)...)
		}
	}
	for _, p := range before.parts {
		if !matched[p] {
			changes = append(changes, Change{Type: Removed, Part: p.kind, Name: before.nameOf(p)})
		}
	}
	if len(changes) == 0 {
		// The dashboards differ only in the order of their parts, or in having an empty list instead of none.
		return []Change{rearranged(before, after, earlier)}
	}
	return changes
}

// matchParts matches each part in after with its earlier version. Titles are tried before ids, because dashboard
// generators renumber ids.
func matchParts(before, after []*part) (earlier map[*part]*part, matched map[*part]bool) {
	earlier, matched = map[*part]*part{}, map[*part]bool{}
	for _, identify := range []func(*part) string{
		func(p *part) string { return fmt.Sprintf("%q %q %q", p.parent.name(), p.title, p.id) },
		func(p *part) string { return onlyIf(p.title != "", fmt.Sprintf("%q %q", p.parent.name(), p.title)) },
		func(p *part) string { return p.title },
		func(p *part) string { return p.id },
		func(p *part) string { return onlyIf(p.id == "" && p.position != nil, fmt.Sprint(p.position)) },
		// A row or tab with neither id nor position is matched with whichever one is left over.
		func(p *part) string {
			return onlyIf(p.id == "" && p.position == nil && p.kind != "variable" && p.kind != "panel", p.kind)
		},
	} {
		unmatched := map[[2]string][]*part{}
		for _, p := range before {
			if key := [2]string{p.kind, identify(p)}; !matched[p] && key[1] != "" {
				unmatched[key] = append(unmatched[key], p)
			}
		}
		for _, p := range after {
			if key := [2]string{p.kind, identify(p)}; earlier[p] == nil && len(unmatched[key]) > 0 {
				earlier[p], unmatched[key] = unmatched[key][0], unmatched[key][1:]
				matched[earlier[p]] = true
			}
		}
	}
	return earlier, matched
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func moves(old, p *part, earlier map[*part]*part) (changes []Change) {
	if (old.parent == nil) != (p.parent == nil) || earlier[p.parent] != old.parent {
		changes = append(changes, Change{Type: Moved, Field: cmp.Or(p.parent, old.parent).kind, Old: old.parent.name(), New: p.parent.name()})
	}
	for _, change := range compare("position", old.position, p.position) {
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

// nameOf returns a part's title, with its id added if the title is empty or not unique.
func (o outline) nameOf(p *part) string {
	for _, other := range o.parts {
		if p.id != "" && (p.title == "" || other != p && other.kind == p.kind && other.title == p.title) {
			return strings.TrimSpace(p.title + " #" + p.id)
		}
	}
	return p.name()
}

// rearranged reports the first part whose place in the order has changed. Both outlines have the same parts.
func rearranged(before, after outline, earlier map[*part]*part) Change {
	for i, p := range after.parts {
		if earlier[p] != before.parts[i] {
			return Change{Type: Moved, Part: p.kind, Name: after.nameOf(p), Field: "order", Old: slices.Index(before.parts, earlier[p]) + 1, New: i + 1}
		}
	}
	return Change{Type: Changed, Field: "layout"}
}
