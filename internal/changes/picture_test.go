package changes

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// drawn returns the two versions as text, with a row's or tab's content in brackets.
func drawn(t *testing.T, prev, next string, v2 bool) []string {
	var trees [2]map[string]any
	for i, text := range []string{prev, next} {
		NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &trees[i])).To(Succeed())
	}
	name := func(tile Tile) string {
		if tile.Difference == nil {
			return tile.Title
		}
		return tile.Title + ":" + strings.Join(tile.Difference.Marks, "+")
	}
	var describe func(*Section) string
	describe = func(s *Section) string {
		if s == nil {
			return "none"
		}
		var items []string
		for _, tile := range s.Panels {
			items = append(items, fmt.Sprint(name(tile), tile.Cell))
		}
		for _, below := range s.Sections {
			items = append(items, name(*below.Heading)+onlyIf(below.Collapsed, " collapsed")+"["+describe(below)+"]")
		}
		return strings.Join(items, " ")
	}
	picture := Draw(trees[0], trees[1], v2)
	return []string{describe(picture.Before), describe(picture.After)}
}

func TestDrawClassic(t *testing.T) {
	g := NewWithT(t)
	panel := func(title string, y int) string {
		return fmt.Sprintf("{title: %s, gridPos: {x: 0, 'y': %d, w: 12, h: 4}}", title, y)
	}
	dashboard := func(panels ...string) string { return "panels: [" + strings.Join(panels, ", ") + "]" }
	two := dashboard(panel("A", 0), panel("B", 4))

	g.Expect(drawn(t, two, dashboard(panel("B", 0), panel("A", 4)), false)[1]).To(Equal("B:moved{0 0 12 4} A:moved{0 4 12 4}"))
	g.Expect(drawn(t, two, dashboard(panel("C", 0), panel("A", 4), panel("B", 8)), false)[1]).To(Equal("C:added{0 0 12 4} A:shifted{0 4 12 4} B:shifted{0 8 12 4}"))
	g.Expect(drawn(t, two, dashboard("{type: row, title: R, collapsed: true, panels: ["+panel("A, type: stat", 50)+"]}"), false)).To(HaveExactElements(
		"A:changed+moved{0 0 12 4} B:removed{0 4 12 4}", "R:added collapsed[A:changed+moved{0 0 12 4}]"))
	g.Expect(drawn(t, "", "rows: [{title: R, panels: [{title: A, span: 8}, {title: B, span: 4}, {title: C, span: 4}]}]", false)).To(HaveExactElements(
		"none", "R:added[A:added{0 0 16 8} B:added{16 0 8 8} C:added{0 8 8 8}]"))
	g.Expect(drawn(t, dashboard("{title: A, gridPos: {x: 30, w: 99, h: 9999}}", panel("B", 0)), "", false)).To(HaveExactElements(
		"A:removed{0 0 24 32} B:removed{0 32 12 4}", "none"), "panels stay within the grid, and don't overlap")
}

func TestDrawV2(t *testing.T) {
	dashboard := func(first, second string, width int) string {
		return fmt.Sprintf(`
elements: {a: {kind: Panel, spec: {title: A}}, b: {kind: Panel, spec: {title: B}}, c: {kind: Panel, spec: {title: C}}}
layout: {kind: TabsLayout, spec: {tabs: [
  {kind: TabsLayoutTab, spec: {title: One, layout: {kind: AutoGridLayout, spec: {maxColumnCount: 2, items: [
    {kind: AutoGridLayoutItem, spec: {element: {name: %s}}}, {kind: AutoGridLayoutItem, spec: {element: {name: %s}}}]}}}},
  {kind: TabsLayoutTab, spec: {title: Two, layout: {kind: RowsLayout, spec: {rows: [
    {kind: RowsLayoutRow, spec: {title: R, collapse: true, layout: {kind: GridLayout, spec: {items: [
      {kind: GridLayoutItem, spec: {x: 2, 'y': 0, width: %d, height: 5, element: {name: c}}}]}}}}]}}}}]}}`, first, second, width)
	}
	NewWithT(t).Expect(drawn(t, dashboard("a", "b", 6), dashboard("b", "a", 10), true)).To(HaveExactElements(
		"One[A:moved{0 0 12 8} B:moved{12 0 12 8}] Two[R collapsed[C:moved{2 0 6 5}]]",
		"One[B:moved{0 0 12 8} A:moved{12 0 12 8}] Two[R collapsed[C:moved{2 0 10 5}]]"))
}
