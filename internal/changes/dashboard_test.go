package changes

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func between(g Gomega, prev, next string, v2 bool) (lines []string) {
	var before, after map[string]any
	g.Expect(yaml.Unmarshal([]byte(prev), &before)).To(Succeed())
	g.Expect(yaml.Unmarshal([]byte(next), &after)).To(Succeed())
	for _, c := range Dashboard(before, after, v2) {
		line := fmt.Sprintln(c.Type, c.Part, c.Name, c.Field, c.Old, c.New)
		lines = append(lines, strings.Join(strings.Fields(strings.ReplaceAll(line, "<nil>", "")), " "))
	}
	return lines
}

func TestClassicDashboards(t *testing.T) {
	for name, c := range map[string][]string{
		"an added panel renumbers the others": {"panels: [{id: 1, title: A}]", "panels: [{id: 1, title: B}, {id: 2, title: A}]",
			"added panel B", "changed panel A id 1 2"},
		"retitled":                  {"panels: [{id: 1, title: A}, {id: 2}]", "panels: [{id: 1, title: B}]", "changed panel B title A B", "removed panel #2"},
		"two panels with one title": {"panels: [{id: 1, title: A, a: 1}, {id: 2, title: A, a: 2}]", "panels: [{id: 2, title: A, a: 2}]", "removed panel A #1"},
		"collapsing a row moves nothing": {"panels: [{type: row, title: R, collapsed: false, panels: []}, {title: A, a: 1}]",
			"panels: [{type: row, title: R, collapsed: true, panels: [{title: A, a: 2}]}]", "changed row R collapsed false true", "changed panel A a 1 2"},
		"retitling a row moves nothing": {"rows: [{title: R, panels: [{title: A}]}]", "rows: [{title: S, panels: [{title: A}]}]", "changed row S title R S"},
		"moved": {"panels: [{title: A, gridPos: {x: 0}}, {type: row, title: R}]", "panels: [{type: row, title: R}, {title: A, gridPos: {x: 6}}]",
			"moved panel A row R", "moved panel A position.x 0 6"},
		"reordered": {"panels: [{title: A}, {title: B}]", "panels: [{title: B}, {title: A}]", "moved panel B order 2 1"},
		"queries by refId": {"panels: [{title: A, targets: [{refId: B, expr: b}]}]", "panels: [{title: A, targets: [{refId: A}, {refId: B, expr: c}]}]",
			"added panel A targets[A] map[refId:A]", "changed panel A targets[B].expr b c"},
		"an item inserted in a list": {"links: [{a: 1}, {a: 3}]", "links: [{a: 1}, {a: 2}, {a: 3}]", "added links[1] map[a:2]"},
		"variables": {"templating: {list: [{name: a}, {name: b}, {name: c}]}", "templating: {list: [{name: b}, {name: a, hide: 2}, {name: d}]}",
			"moved variables [a b c] [b a d]", "added variable a hide 2", "added variable d", "removed variable c"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(between(g, c[0], c[1], false)).To(Equal(c[2:]))
		})
	}
}

func TestSchemaV2(t *testing.T) {
	g := NewWithT(t)
	const form = `
elements: {p1: {kind: Panel, spec: {title: A, data: {spec: {queries: [{kind: PanelQuery, spec: {refId: A, expr: %s}}]}}}}}
variables: [{kind: QueryVariable, spec: {name: env, query: %[1]s}}]
layout: {kind: TabsLayout, spec: {tabs: [
  {kind: TabsLayoutTab, spec: {title: One, layout: {kind: GridLayout, spec: {items: [%s]}}}},
  {kind: TabsLayoutTab, spec: {title: Two, layout: {kind: GridLayout, spec: {items: [%s]}}}}]}}`
	const item = "{kind: GridLayoutItem, spec: {width: %d, element: {name: p1}}}"
	g.Expect(between(g, fmt.Sprintf(form, "a", fmt.Sprintf(item, 6), ""), fmt.Sprintf(form, "b", "", fmt.Sprintf(item, 12)), true)).To(Equal([]string{
		"moved panel A tab One Two", "moved panel A position.width 6 12", "changed panel A data.spec.queries[A].spec.expr a b", "changed variable env query a b",
	}))
}

func anyJSON(depth int) *rapid.Generator[any] {
	scalar := rapid.SampledFrom([]any{nil, "", "row", "a", "RowsLayoutRow", 1.0})
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, anyObject(depth-1).AsAny(), rapid.SliceOfN(anyObject(depth-1).AsAny(), 0, 3).AsAny(), rapid.SliceOfN(scalar, 0, 2).AsAny())
}

func anyObject(depth int) *rapid.Generator[map[string]any] {
	keys := strings.Fields("panels rows type title id name gridPos templating list elements layout variables kind spec element")
	return rapid.MapOfN(rapid.SampledFrom(keys), anyJSON(depth), 0, 4)
}

func TestAnyDifferenceIsReportedAndNothingIsAltered(t *testing.T) {
	g := NewWithT(t)
	for seed := range 1000 {
		prev, next := anyObject(3).Example(seed), anyObject(3).Example(seed/2)
		before, err := json.Marshal([]any{prev, next})
		g.Expect(err).NotTo(HaveOccurred())
		for _, v2 := range []bool{false, true} {
			g.Expect(len(Dashboard(prev, next, v2)) == 0).To(Equal(reflect.DeepEqual(prev, next)), "%s", before)
		}
		g.Expect(json.Marshal([]any{prev, next})).To(Equal(before))
	}
}
