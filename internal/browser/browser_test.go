package browser

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/render"
)

func tree(t *testing.T, text string) map[string]any {
	t.Helper()
	parsed, err := render.ParseValues(render.Document{Bytes: []byte(text)})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return parsed
}

func expectTree(t *testing.T, name string, got map[string]any, want string) {
	t.Helper()
	encoded, _ := render.Canonical(got)
	wanted, _ := render.Canonical(tree(t, want))
	NewWithT(t).Expect(encoded).To(MatchJSON(wanted), name)
}

func TestWhatTheBrowserChangesByItselfIsUndone(t *testing.T) {
	for name, c := range map[string][2]string{
		"unknown keys":      {"{gnetId: 5, panels: [{id: 1, type: stat, span: 4}]}", "{panels: [{id: 1, type: stat}]}"},
		"nulls and empties": {"{refresh: false, panels: [{id: 1, type: stat, links: [], interval: null}]}", "{refresh: '', panels: [{id: 1, type: stat}]}"},
		"ids":               {"{panels: [{title: A, type: stat}, {title: B, type: stat}]}", "{panels: [{id: 1, title: A, type: stat}, {id: 2, title: B, type: stat}]}"},
		"order": {
			"{panels: [{id: 1, gridPos: {y: 8}}, {id: 2, gridPos: {y: 0}}]}", "{panels: [{id: 2, gridPos: {y: 0}}, {id: 1, gridPos: {y: 8}}]}",
		},
		"a row": {
			"{panels: [{id: 1, type: row, datasource: {uid: a}, panels: [{id: 2, type: stat, pluginVersion: '9'}]}]}",
			"{panels: [{id: 1, type: row, collapsed: false, panels: [{id: 2, type: stat, pluginVersion: '13'}]}]}",
		},
		"a library panel": {
			"{panels: [{id: 1, type: stat, options: {a: 1}, libraryPanel: {uid: a}}]}", "{panels: [{id: 1, type: library-panel-ref, libraryPanel: {uid: a}}]}",
		},
		"a variable's options and first selection": {
			"{templating: {list: [{name: a, type: query, hide: 0, current: {}, options: [{value: old}]}]}}",
			"{templating: {list: [{name: a, type: query, current: {value: new}, options: []}]}}",
		},
	} {
		expectTree(t, name, Dashboard(tree(t, c[0]), tree(t, c[1])), c[0])
	}
}

func TestAnEditStays(t *testing.T) {
	for name, c := range map[string][2]string{
		"a saved time range":   {"{time: {from: now-6h, to: now}}", "{time: {from: now-1h, to: now}}"},
		"a first time range":   {"{title: A}", "{title: A, time: {from: now-1h, to: now}}"},
		"a time zone":          {"{timezone: ''}", "{timezone: browser}"},
		"a saved selection":    {"{templating: {list: [{name: a, type: query, current: {value: x}}]}}", "{templating: {list: [{name: a, type: query, current: {value: z}}]}}"},
		"back to a default":    {"{panels: [{id: 1, type: stat, options: {graphMode: none}}]}", "{panels: [{id: 1, type: stat, options: {graphMode: area}}]}"},
		"a zero":               {"{panels: [{id: 1, type: stat}]}", "{panels: [{id: 1, type: stat, fieldConfig: {defaults: {min: 0}}}]}"},
		"a removed field":      {"{panels: [{id: 1, type: stat, transparent: true, description: d}]}", "{panels: [{id: 1, type: stat}]}"},
		"another type":         {"{panels: [{id: 1, type: stat, pluginVersion: '9'}]}", "{panels: [{id: 1, type: gauge, pluginVersion: '13'}]}"},
		"an unknown plugin's":  {"{panels: [{id: 1, type: clock}]}", "{panels: [{id: 1, type: clock, options: {seconds: false}}]}"},
		"an old schema's bump": {"{schemaVersion: 27, panels: [{id: 1, type: graph}]}", "{schemaVersion: 42, panels: [{id: 1, type: timeseries}]}"},
	} {
		expectTree(t, name, Dashboard(tree(t, c[0]), tree(t, c[1])), c[1])
	}
}

func TestAnOptionWhoseDefaultDiffersFromItsZeroStays(t *testing.T) {
	for _, c := range [][2]string{{"logs", "{prettifyLogMessage: false}"}, {"logs", "{prettifyLogMessage: true}"}, {"text", "{content: ''}"}} {
		edited := "{type: " + c[0] + ", options: " + c[1] + "}"
		expectTree(t, c[1], Panel(tree(t, "{type: "+c[0]+"}"), tree(t, edited)), edited)
	}
}

func TestGrafanasOwnAnnotationQueryStaysOnlyIfItWasEdited(t *testing.T) {
	const own = `enable: true, hide: true, iconColor: "rgba(0, 211, 255, 1)", name: Annotations & Alerts`
	const target = `{limit: 100, matchAny: false, tags: [], type: dashboard}`
	for text, clean := range map[string]func(saved, edited map[string]any) map[string]any{
		"{title: A, annotations: {list: [{builtIn: 1, datasource: {uid: grafana}, type: dashboard, " + own + ", target: " + target + "}]}}":     Dashboard,
		"{title: A, annotations: [{kind: AnnotationQuery, spec: {builtIn: true, " + own + ", query: {group: grafana, spec: " + target + "}}}]}": DashboardV2,
	} {
		expectTree(t, text, clean(tree(t, "{title: A}"), tree(t, text)), "{title: A}")
		for old, replacement := range map[string]string{
			"enable: true": "enable: false", "hide: true": "hide: false", "211": "0", "Alerts": "Deploys", "limit: 100": "limit: 5",
			"tags: [], type: dashboard": "tags: [deploy], type: tags", "enable: true,": "enable: true, filter: {ids: [1]},",
		} {
			edited := strings.Replace(text, old, replacement, 1)
			expectTree(t, edited, clean(tree(t, "{title: A}"), tree(t, edited)), edited)
		}
	}
}

func TestAnEditInSchemaV2ReachesTheClassicDashboard(t *testing.T) {
	const classic = `title: Shop
gnetId: 5
templating: {list: [{name: env, type: query, hide: 0, query: labels()}]}
panels:
- {id: 9, type: row, title: Sales, gridPos: {x: 0, y: 0, w: 24, h: 1}}
- {id: 1, type: stat, title: Orders, gridPos: {x: 0, y: 1, w: 12, h: 8}, datasource: {uid: a}, targets: [{refId: A, expr: up}]}
`
	const v2 = `title: Shop
variables: [{kind: QueryVariable, spec: {name: env, hide: dontHide, query: {spec: {__legacyStringValue: labels()}}}}]
elements:
  panel-1:
    kind: Panel
    spec:
      id: 1
      title: Orders
      vizConfig: {group: stat}
      data: {spec: {queries: [{spec: {refId: A, query: {group: prometheus, datasource: {name: a}, spec: {expr: up}}}}]}}
layout:
  kind: RowsLayout
  spec: {rows: [{spec: {title: Sales, layout: {kind: GridLayout, spec: {items: [{spec: {x: 0, y: 0, width: 12, height: 8, element: {name: panel-1}}}]}}}}]}
`
	for _, c := range [][4]string{
		{"expr: up", "expr: down", "expr: up", "expr: down"},
		{"width: 12", "width: 6", "w: 12", "w: 6"},
		{"title: Sales", "title: Money", "title: Sales", "title: Money"},
		{"dontHide", "hideVariable", "hide: 0", "hide: 2"},
		{"labels()", "values()", "labels()", "values()"},
		{"refId: A,", "refId: A, hidden: true,", "refId: A,", "refId: A, hide: true,"},
	} {
		edited, err := ClassicEdit(tree(t, classic), tree(t, v2), tree(t, strings.Replace(v2, c[0], c[1], 1)))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		expectTree(t, c[1], edited, strings.Replace(classic, c[2], c[3], 1))
	}
}
