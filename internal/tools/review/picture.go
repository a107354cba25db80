package review

import (
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/changes"
)

// detail is the popover that a tile opens.
type detail struct {
	ID string
	*changes.Difference
}

type section struct {
	Heading   *tile
	Collapsed bool
	// Open means that the section's content is shown at first, as something in it is marked or the dashboard is small.
	Open     bool
	Count    int
	Panels   []tile
	Sections []*section
}

type tile struct {
	changes.Tile
	// Target is the ID of its detail, or "".
	Target string
}

// fewPanels is the most panels that a dashboard may have for its unchanged rows to be shown at first.
const fewPanels = 24

// draw adds the picture of a dashboard, and returns how many rows its tallest grid has.
func (o *pageObject) draw() (rows int) {
	picture := changes.Draw(o.Versions.Before, o.Versions.After, o.Versions.V2)
	ids, counts := map[*changes.Difference]string{}, map[string]int{}
	for i, difference := range picture.Marked {
		ids[difference] = fmt.Sprintf("%s-%d", o.ID, i)
		o.Details = append(o.Details, detail{ids[difference], difference})
		for _, mark := range difference.Marks {
			counts[mark]++
		}
	}
	for _, mark := range []string{changes.Removed, changes.Added, changes.Changed, changes.Moved} {
		if counts[mark] > 0 {
			o.Counts = append(o.Counts, count{mark, fmt.Sprintf("%s %d %s", signs[mark], counts[mark], mark)})
		}
	}
	o.Listed = slices.DeleteFunc(slices.Clone(o.Changes), func(c changes.Change) bool {
		return slices.Contains([]string{"panel", "row", "tab"}, c.Part) && c.Field != "order"
	})

	small := max(countPanels(picture.Before), countPanels(picture.After)) <= fewPanels
	// In a dashboard that is created or deleted every panel is marked, so a mark is no reason to open a row.
	compared := picture.Before != nil && picture.After != nil
	var convert func(*changes.Section) *section
	convert = func(from *changes.Section) *section {
		if from == nil {
			return nil
		}
		s := &section{Collapsed: from.Collapsed, Count: countPanels(from), Open: small && !from.Collapsed}
		if from.Heading != nil {
			s.Heading = &tile{*from.Heading, ids[from.Heading.Difference]}
		}
		for _, panel := range from.Panels {
			s.Panels, rows = append(s.Panels, tile{panel, ids[panel.Difference]}), max(rows, panel.Y+1)
			s.Open = s.Open || compared && panel.Difference != nil && panel.Difference.Marks[0] != changes.Shifted
		}
		for _, below := range from.Sections {
			s.Sections = append(s.Sections, convert(below))
			s.Open = s.Open || s.Sections[len(s.Sections)-1].Open
		}
		return s
	}
	o.Before, o.After = convert(picture.Before), convert(picture.After)
	openBoth(o.Before, o.After)
	openBoth(o.After, o.Before)
	return rows
}

// openBoth opens each section of to whose title is that of an open section of from, so that the two versions stay side by side.
func openBoth(from, to *section) {
	if from == nil || to == nil {
		return
	}
	to.Open = to.Open || from.Open
	for _, s := range from.Sections {
		if i := slices.IndexFunc(to.Sections, func(other *section) bool { return other.Heading.Title == s.Heading.Title }); i >= 0 {
			openBoth(s, to.Sections[i])
		}
	}
}

func countPanels(s *changes.Section) (count int) {
	if s == nil {
		return 0
	}
	for _, below := range s.Sections {
		count += countPanels(below)
	}
	return count + len(s.Panels)
}
