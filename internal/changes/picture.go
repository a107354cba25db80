package changes

import (
	"cmp"
	"slices"
)

// Shifted marks a tile whose only changes follow from those to others: it is pushed up or down, or has another id.
const Shifted = "shifted"

// Picture is the layout of two versions of a dashboard. Before is nil for a new dashboard, and After for a deleted one.
type Picture struct {
	Before, After *Section
	// Marked has every Difference that a tile refers to.
	Marked []*Difference
}

// Section is a row, a tab, or the dashboard itself.
type Section struct {
	// Heading is nil for the dashboard itself.
	Heading   *Tile
	Collapsed bool
	Panels    []Tile
	Sections  []*Section
}

// Tile is a panel, or the heading of a row or tab.
type Tile struct {
	Cell
	// Type is a panel's plugin, or else row or tab.
	Title, Type string
	// Difference is shared by the two versions of a tile, and nil if they are equal.
	Difference *Difference
}

// Difference is what happens to one panel, row or tab.
type Difference struct {
	Part, Name string
	// Marks is one of Added, Removed and Shifted, or one or both of Changed and Moved.
	Marks   []string
	Changes []Change
}

// drawing is one version of a dashboard, with its panels placed.
type drawing struct {
	outline
	// panels has the panels of each row and tab, and under nil those outside any.
	panels map[*part][]*part
	cells  map[*part]Cell
}

func newDrawing(dashboard map[string]any, v2 bool) drawing {
	d := drawing{panels: map[*part][]*part{}, cells: map[*part]Cell{}}
	switch {
	case dashboard == nil:
	case v2:
		d.outline = outlineV2(dashboard)
	default:
		d.outline = outlineClassic(dashboard)
	}
	for _, p := range d.parts {
		if p.kind == "panel" {
			d.panels[p.parent] = append(d.panels[p.parent], p)
		}
	}
	for _, panels := range d.panels {
		place(panels, d.cells)
	}
	return d
}

// Draw lays out two dashboards of one schema, and marks what differs. Either may be nil.
func Draw(prev, next map[string]any, v2 bool) (picture Picture) {
	before, after := newDrawing(prev, v2), newDrawing(next, v2)
	earlier, matched := matchParts(before.parts, after.parts)
	differences := map[*part]*Difference{}
	mark := func(name string, marks []string, found []Change, versions ...*part) {
		if kind := versions[0].kind; kind != "variable" && len(marks) > 0 {
			difference := &Difference{kind, name, marks, found}
			picture.Marked = append(picture.Marked, difference)
			for _, p := range versions {
				differences[p] = difference
			}
		}
	}
	for _, p := range before.parts {
		if !matched[p] {
			mark(before.nameOf(p), []string{Removed}, Fields(p.summary(), nil), p)
		}
	}
	for _, p := range after.parts {
		if old := earlier[p]; old == nil {
			mark(after.nameOf(p), []string{Added}, Fields(nil, p.summary()), p)
		} else {
			found := append(moves(old, p, earlier), Fields(old.fields, p.fields)...)
			overtakes := overtakes(p, before, after, earlier)
			if overtakes && old.order > 0 && len(object(p.position)) == 0 {
				found = append(found, Change{Type: Moved, Field: "order", Old: old.order, New: p.order})
			}
			if len(found) > 0 {
				mark(after.nameOf(p), marksOf(found, overtakes), found, p, old)
			}
		}
	}
	if prev != nil {
		picture.Before = before.section(nil, differences)
	}
	if next != nil {
		picture.After = after.section(nil, differences)
	}
	return picture
}

// overtakes reports that a panel and another in the same row or tab have changed places. In a
// grid with positions, that counts only for panels that are one above the other.
func overtakes(p *part, before, after drawing, earlier map[*part]*part) bool {
	_, placed := p.declaredCell()
	return p.kind == "panel" && slices.ContainsFunc(after.panels[p.parent], func(other *part) bool {
		old, oldOther := earlier[p], earlier[other]
		switch {
		case oldOther == nil || oldOther.parent != old.parent:
			return false
		case !placed:
			return old.order != p.order && cmp.Less(old.order, oldOther.order) != cmp.Less(p.order, other.order)
		}
		was, wasOther, is, isOther := before.cells[old], before.cells[oldOther], after.cells[p], after.cells[other]
		return was.sharesColumnWith(wasOther) && is.sharesColumnWith(isOther) && cmp.Less(was.Y, wasOther.Y) != cmp.Less(is.Y, isOther.Y)
	})
}

func marksOf(found []Change, overtakes bool) (marks []string) {
	if slices.ContainsFunc(found, func(c Change) bool { return c.Type != Moved && c.Field != "id" }) {
		marks = append(marks, Changed)
	}
	if slices.ContainsFunc(found, func(c Change) bool { return c.Type == Moved && (c.Field != "position.y" || overtakes) }) {
		marks = append(marks, Moved)
	}
	if len(marks) == 0 {
		return []string{Shifted}
	}
	return marks
}

// summary returns the fields that say what a panel shows, in either schema.
func (p *part) summary() map[string]any {
	summary := map[string]any{}
	for _, key := range []string{"type", "description", "datasource", "targets", "libraryPanel", "data"} {
		if value := p.fields[key]; value != nil && value != "" {
			summary[key] = value
		}
	}
	return summary
}

func (p *part) plugin() string {
	if p.kind != "panel" {
		return p.kind
	} else if p.fields["libraryPanel"] != nil {
		return "library panel"
	}
	return cmp.Or(text(p.fields, "type"), text(object(p.fields["vizConfig"]), "group", "kind"))
}

// section returns a row or tab with all that is in it, or the whole dashboard if container is nil.
func (d drawing) section(container *part, differences map[*part]*Difference) *Section {
	tile := func(p *part) Tile { return Tile{d.cells[p], p.title, p.plugin(), differences[p]} }
	section := &Section{}
	if container != nil {
		section.Heading = new(tile(container))
		section.Collapsed = container.fields["collapsed"] == true || container.fields["collapse"] == true
	}
	for _, p := range d.panels[container] {
		section.Panels = append(section.Panels, tile(p))
	}
	for _, p := range d.parts {
		if p.parent == container && (p.kind == "row" || p.kind == "tab") {
			section.Sections = append(section.Sections, d.section(p, differences))
		}
	}
	return section
}
