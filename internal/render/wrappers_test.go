package render

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestGrizzlysWrapperIsUnwrapped(t *testing.T) {
	for _, text := range []string{
		"apiVersion: grizzly.grafana.com/v1alpha1\nkind: Dashboard\nmetadata: {name: shop, folder: team}\nspec:\n  title: T\n",
		`{"spec":{"title":"T","uid":"shop"},"kind":"Dashboard","apiVersion":"grizzly.grafana.com/v1alpha1"}`,
	} {
		g := NewWithT(t)
		g.Expect(LooksLikeDashboard("shop", []byte(text))).To(BeTrue(), text)
		g.Expect(mustRender(t, text, Options{}).JSON).To(MatchJSON(`{"title":"T","uid":"shop"}`))
		g.Expect(Identify([]byte(text))).To(Equal(Identity{"shop", "T"}))
	}
}

func TestAKeyThatWrapsADashboardInAnotherWayIsNotSkipped(t *testing.T) {
	for text, want := range map[string]bool{
		`[{"title":"T","panels":[]}]`:                                                true,
		`{"shop.json":{"title":"T","schemaVersion":39}}`:                             true,
		`"{\"title\":\"T\",\"panels\":[]}"`:                                          true,
		gzipped(`{"spec":{"title":"T","panels" : []}}`):                              true,
		"apiVersion: example.com/v1\nkind: Dashboard\nspec: {}":                      true,
		`{"apiVersion":"example.com/v1","kind":"Dashboard"}`:                         true,
		"apiVersion: grizzly.grafana.com/v1alpha1\nkind: DashboardFolder\nspec: {}":  false,
		`{"apiVersion":"grizzly.grafana.com/v1alpha1","kind":"Datasource","spec":1}`: false,
	} {
		g := NewWithT(t)
		g.Expect(LooksLikeDashboard("key", []byte(text))).To(Equal(want), text)
		_, err := Render(doc(text), Options{DefaultUID: "derived"})
		g.Expect(err).To(HaveOccurred(), text)
	}
}

func TestALargeOrBrokenWrappedDashboardIsFound(t *testing.T) {
	long := `[{"panels":[{"description":"` + strings.Repeat("x", 2*headBytes) + `"}],"title":"T"}]`
	for _, text := range []string{
		long, gzipped(long), "shop:\n  title: T\n  panels:\n  - id: 1\n",
		"apiVersion: grizzly.grafana.com/v1alpha1\nkind: Dashboard\nspec: {",
		`{"apiVersion":"grizzly.grafana.com/v1alpha1","kind":"Dashboard","spec":{`,
	} {
		NewWithT(t).Expect(LooksLikeDashboard("key", []byte(text))).To(BeTrue(), "%.60q", text)
	}
}

func TestProseAndSettingsThatUseADashboardsWordsAreSkipped(t *testing.T) {
	const prose = "This dashboard has three panels: CPU, memory and disk.\n"
	for key, text := range map[string]string{
		"README": prose, "README.txt": prose, "notes.txt": prose,
		"readme":       "An example:\n\napiVersion: grizzly.grafana.com/v1alpha1\nkind: Dashboard\n",
		"help":         "Use kind: Dashboard, with schemaVersion: 39",
		"ui.yaml":      "sidebar:\n  title: Menu\n  panels: [cpu, memory]\n",
		"refs.yaml":    "targets:\n- {kind: Dashboard, name: shop}\n",
		"plugin.json":  `{"settings": {"schemaVersion": 2, "panels": 3}}`,
		"sidebar.json": `{"sidebar": {"panels": [{"name": "cpu"}]}}`,
		"app.ini":      "; ui\nhint = the panels: all\n",
	} {
		NewWithT(t).Expect(LooksLikeDashboard(key, []byte(text))).To(BeFalse(), key)
	}
}

func TestJsonnetIsNamedAsSuch(t *testing.T) {
	for _, document := range []Document{
		layer("shop.jsonnet", "{\n  title: 'a' + 'b',\n}"),
		layer("ConfigMap shop, key shop.libsonnet", "g.dashboard.new('Shop')"),
		layer("spec.json", "// Shop\nlocal g = import 'g.libsonnet';\ng.dashboard.new('Shop')"),
		layer("stdin", "local a = { b: 1 }; a"),
		layer("stdin", "(import 'mixin.libsonnet').grafanaDashboards"),
	} {
		g, advice := NewWithT(t), MatchError(And(HavePrefix(document.Origin+": it is Jsonnet"), ContainSubstring("run jsonnet")))
		_, err := Render(document, Options{DefaultUID: "derived"})
		g.Expect(err).To(advice)
		_, err = ParseValues(document)
		g.Expect(err).To(advice)
	}
	d, err := Render(layer("plain.jsonnet", "{ title: 'T', local: 1 }"), Options{DefaultUID: "derived"})
	NewWithT(t).Expect(d.Title, err).To(Equal("T"), "it is YAML too")
}

func TestAnEndMarkerAddsNoDocument(t *testing.T) {
	for _, end := range []string{"...\n", "---\n...\n", "...\n---\n# end\n...", "...\n...\n"} {
		d := mustRender(t, "title: T\n"+end, Options{Layers: []Document{layer("a", "editable: false\n"+end), layer("b", end)}})
		NewWithT(t).Expect(d.JSON).To(MatchJSON(`{"editable":false,"title":"T","uid":"derived"}`), end)
	}
}
