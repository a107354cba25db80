package changes

import (
	"cmp"
	"slices"
)

// The size of Grafana's grid, and the greatest height at which a panel is drawn.
const (
	Columns   = 24
	MaxHeight = 32
)

// Cell is a panel's place in the grid of its row or tab. X and Y start at 0.
type Cell struct{ X, Y, Width, Height int }

func (c Cell) sharesColumnWith(other Cell) bool {
	return c.X < other.X+other.Width && other.X < c.X+c.Width
}

// declaredCell reads a position of either schema. placed is false if the position follows from the panel's order instead.
func (p *part) declaredCell() (cell Cell, placed bool) {
	position := object(p.position)
	width, height := number(position, "w", number(position, "width", 0)), number(position, "h", number(position, "height", 8))
	if placed = width > 0; !placed {
		// Before schema version 16, a panel's width was its span in a grid of 12.
		width = 2 * number(p.fields, "span", 6)
		if p.columns > 0 {
			width = Columns / p.columns
		}
	}
	width = min(max(width, 1), Columns)
	return Cell{min(number(position, "x", 0), Columns-width), number(position, "y", 0), width, min(max(height, 1), MaxHeight)}, placed
}

// place gives the panels of one row or tab their cells. As in Grafana, each panel rises until it meets another, so no two overlap.
func place(panels []*part, cells map[*part]Cell) {
	slices.SortStableFunc(panels, func(a, b *part) int {
		first, _ := a.declaredCell()
		second, _ := b.declaredCell()
		return cmp.Or(cmp.Compare(first.Y, second.Y), cmp.Compare(first.X, second.X), cmp.Compare(a.order, b.order))
	})
	var filled [Columns]int
	next := 0
	for _, p := range panels {
		cell, placed := p.declaredCell()
		if !placed {
			if cell.X = next; next+cell.Width > Columns {
				cell.X = 0
			}
		}
		next = cell.X + cell.Width
		cell.Y = slices.Max(filled[cell.X:next])
		for column := cell.X; column < next; column++ {
			filled[column] = cell.Y + cell.Height
		}
		cells[p] = cell
	}
}
