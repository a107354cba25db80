package pull

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

// A leaf is a value that is neither an object nor a list. Its field has the keys that lead to it from the nearest
// list, so a leaf is the same in a panel and in a copy of that panel.
type leaf struct {
	field string
	value any
}

func leavesOf(field string, value any) (leaves []leaf) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range jsontree.Keys(value) {
			leaves = append(leaves, leavesOf(strings.TrimPrefix(field+"."+key, "."), value[key])...)
		}
		return leaves
	case []any:
		for _, item := range value {
			if jsontree.Object(item) != nil {
				leaves = append(leaves, leavesOf("", item)...)
			} else {
				leaves = append(leaves, leavesOf(field, item)...)
			}
		}
		return leaves
	}
	if number, isNumber := jsontree.Number(value); isNumber {
		value = number
	}
	if value == jsontree.Absent {
		return nil
	}
	return []leaf{{field, value}}
}

// gainedAt returns the leaves that after has at a place, and before doesn't.
func gainedAt(at jsontree.Path, before, after map[string]any) []leaf {
	field := ""
	for _, step := range at {
		if field = strings.TrimPrefix(field+"."+step.Key, "."); step.InList {
			field = ""
		}
	}
	had := leavesOf(field, at.In(before))
	return slices.DeleteFunc(leavesOf(field, at.In(after)), func(l leaf) bool { return slices.Contains(had, l) })
}

// setByAdjustments returns the name of the adjustment that sets each leaf, for the source as it was before the edit.
func (r revision) setByAdjustments() map[leaf]string {
	places := jsontree.Differences(r.alone, r.current)
	if len(places) == 0 {
		return nil
	}
	content, _ := render.Canonical(r.source.Document) // it was decoded from JSON
	setterOf, inSource, set := r.setters(content), leavesOf("", r.alone), map[leaf]string{}
	for _, at := range places {
		// A whole panel that an adjustment adds has much in common with any other, such as its type.
		isWholeItem, setter := at[len(at)-1].InList, cmp.Or(setterOf(at), "an adjustment")
		for _, l := range gainedAt(at, r.alone, r.current) {
			if !isWholeItem || !slices.Contains(inSource, l) {
				set[l] = setter
			}
		}
	}
	return set
}

// copiedValues returns a note for each place at which the edit has a value that an adjustment sets elsewhere,
// as after duplicating a panel or collapsing its row. The notes name fields and no values.
func (r revision) copiedValues(document map[string]any) (notes []string) {
	set := r.setByAdjustments()
	if len(set) == 0 {
		return nil
	}
	content, _ := render.Canonical(document) // it has been rendered
	revised, err := r.renderAlone(content)
	if err != nil {
		return nil
	}
	for _, at := range jsontree.Differences(r.alone, revised) {
		fields := map[string][]string{}
		for _, l := range gainedAt(at, r.alone, revised) {
			if setter := set[l]; setter != "" && !slices.Contains(fields[setter], printable(l.field)) {
				fields[setter] = append(fields[setter], printable(l.field))
			}
		}
		for _, setter := range slices.Sorted(maps.Keys(fields)) {
			notes = append(notes, fmt.Sprintf("%s now has in the file what %s sets: %s", r.describe(at), setter, fault.List(fields[setter])))
		}
	}
	return notes
}
