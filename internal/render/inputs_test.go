package render

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

func TestInputs(t *testing.T) {
	const (
		datasource = `{"name":"X","type":"datasource","pluginId":"loki"}`
		constant   = `{"name":"X","type":"constant","value":"say \"hi\""}`
	)
	for _, c := range []struct {
		name, declared, variable, mapping, text, want string
		inputs                                        []Input
	}{
		{name: "unmapped", declared: datasource, text: "${X}", want: "${X}", inputs: []Input{{"X", "loki", ""}}},
		{name: "mapped", declared: datasource, mapping: "L", text: "${X}", want: "${X}", inputs: []Input{{"X", "loki", "L"}}},
		{name: "undeclared", mapping: "L", text: "${X}", want: "${X}", inputs: []Input{{"X", "", "L"}}},
		{name: "unused", declared: datasource, mapping: "L", text: "$X ${X:raw} ${Y}", want: "$X ${X:raw} ${Y}"},
		{name: "supplied", declared: datasource, variable: "X", text: "${X}", want: "${X}"},
		{name: "mapping beats variable", variable: "X", mapping: "L", text: "${X}", want: "${X}", inputs: []Input{{"X", "", "L"}}},
		{name: "mapped to a variable", declared: datasource, mapping: "${ds}", text: "${X}", want: "${ds}"},
		{name: "mapped to itself", declared: datasource, mapping: "${X}", text: "${X}", want: "${X}"},
		{name: "constant", declared: constant, text: "a{${X}} ${${X} ${Y}", want: `a{say "hi"} ${say "hi" ${Y}`},
		{name: "mapped constant", declared: constant, mapping: "c", text: "${X}", want: "c"},
		{name: "numeric constant", declared: `{"name":"X","type":"constant","value":5}`, text: "${X}", want: "5"},
		{name: "unused empty constant", declared: `{"name":"X","type":"constant"}`, text: "a", want: "a"},
		{name: "expression", declared: `{"name":"X","type":"datasource","pluginId":"__expr__"}`, text: "${X}", want: "__expr__"},
	} {
		t.Run(c.name, func(t *testing.T) {
			body := func(text string) string {
				return fmt.Sprintf(`"title":"T","uid":"u","templating":{"list":[{"name":%q}]},"list":[%q]}`, c.variable, text)
			}
			var options Options
			if c.mapping != "" {
				options.Datasources = map[string]string{"X": c.mapping}
			}
			d := mustRender(t, `{"__inputs":[`+c.declared+`],`+body(c.text), options)
			NewWithT(t).Expect(d.JSON).To(MatchJSON("{" + body(c.want)))
			NewWithT(t).Expect(d.Inputs).To(Equal(c.inputs))
		})
	}
}

func TestLibraryPanels(t *testing.T) {
	const (
		inputs = `"__inputs":[{"name":"A","pluginId":"loki"},{"name":"B","pluginId":"tempo"},{"name":"C","type":"constant","value":"c"}]`
		used   = `{"uid":"used","name":"Used","model":{"title":"${C}","datasource":{"uid":"${A}"}}}`
		unused = `{"uid":"unused","model":{"datasource":"${B}"}}`
	)
	for _, elements := range []string{`[` + unused + `,` + used + `]`, `{"unused":` + unused + `,"used":` + used + `}`} {
		for _, body := range []string{
			`"panels":[{"type":"row","panels":[{"libraryPanel":{"uid":"used"}},{"libraryPanel":{"uid":"used"}}]},{"libraryPanel":{"uid":"elsewhere"}}]`,
			`"elements":{"p":{"kind":"LibraryPanel","spec":{"libraryPanel":{"uid":"used"}}}}`,
		} {
			g := NewWithT(t)
			d := mustRender(t, `{"title":"T",`+inputs+`,"__elements":`+elements+`,`+body+`}`, Options{})
			g.Expect(d.Inputs).To(Equal([]Input{{"A", "loki", ""}}))
			g.Expect(string(d.JSON)).NotTo(ContainSubstring("__"))
			bound, err := d.Bind(Bindings{"A": {UID: "l1"}})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(bound.Panels).To(Equal([]LibraryPanel{{"used", "Used", []byte(`{"datasource":{"uid":"l1"},"title":"c"}`)}}))
			g.Expect(d.Panels).To(Equal([]LibraryPanel{{"used", "Used", []byte(`{"datasource":{"uid":"${A}"},"title":"c"}`)}}))
		}
	}
}

func TestBind(t *testing.T) {
	g := NewWithT(t)
	dashboardWith := func(uid, name string) string {
		return fmt.Sprintf(`{"title":%[2]q,"uid":"u","${X}":"${other}","panels":[
			{"datasource":%[2]q}, {"datasource":{"uid":%[1]q}}, {"datasource":{"name":%[1]q}}, {"datasourceUid":%[1]q},
			{"current":{"text":[%[2]q],"value":[%[1]q]}}, {"name":%[2]q,"value":%[2]q}]}`, uid, name)
	}
	d := mustRender(t, dashboardWith("${X}", "${X}"), Options{Datasources: map[string]string{"X": "l1"}})
	bound, err := d.Bind(Bindings{"X": {UID: "l1", Name: `My "Loki"`}, "other": {Name: "no input"}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(bound).To(Equal(mustRender(t, dashboardWith("l1", `My "Loki"`), Options{})))

	_, err = d.Bind(nil)
	g.Expect(err).To(MatchError(`input "X" has no datasource`))
	g.Expect(testing.AllocsPerRun(10, func() { _, _ = bound.Bind(nil) })).To(BeZero())
}

func TestResolve(t *testing.T) {
	available := []Datasource{
		{"p2", "P2", "prometheus", true}, {"p1", "P1", "prometheus", false},
		{"l2", "L2", "loki", false}, {"l1", "L1", "loki", false},
		{"P1", "DB", "grafana-postgresql-datasource", false},
	}
	g := NewWithT(t)
	for input, uid := range map[Input]string{
		{"X", "prometheus", ""}: "p2", {"X", "postgres", ""}: "P1", {"X", "", ""}: "p2",
		{"X", "prometheus", "P1"}: "p1", {"X", "prometheus", "l2"}: "l2",
	} {
		g.Expect(Resolve([]Input{input}, available)).To(HaveKeyWithValue("X", HaveField("UID", uid)))
	}

	const loki = `"L1" (loki, uid l1), "L2" (loki, uid l2)`
	for range 2 {
		slices.Reverse(available)
		_, err := Resolve([]Input{{"X", "loki", ""}}, available)
		g.Expect(err).To(MatchError(`input "X" fits several datasources and none is the default; map one in spec.datasources; the choices are ` + loki))
		_, err = Resolve([]Input{{"X", "tempo", ""}}, available)
		g.Expect(err).To(MatchError(And(HavePrefix(`input "X" needs a datasource of type "tempo"`), ContainSubstring(loki))))
	}
	_, err := Resolve([]Input{{"X", "loki", "L3"}}, nil)
	g.Expect(err).To(MatchError(`input "X" is mapped to "L3", which is no datasource's name or uid; this Grafana has no datasources`))
	_, err = Resolve([]Input{{Name: "X"}}, make([]Datasource, maxChoices+5))
	g.Expect(err).To(MatchError(HaveSuffix("and 5 more")))
}
