package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

// invoke runs a command with no Grafana, whatever the environment names.
func invoke(t *testing.T, stdin string, args ...string) (out, errOut string, err error) {
	t.Setenv("GRAFANA_URL", "")
	var stdout, stderr strings.Builder
	command := New(crds)
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&stdout)
	command.SetErr(&stderr)
	command.SetArgs(args)
	err = command.Execute()
	return stdout.String(), stderr.String(), err
}

const clean = "errors: 0, warnings: 0\n"

// expectLint takes each input under the text that lint must print for it.
func expectLint(t *testing.T, inputs map[string][]string) {
	t.Helper()
	for want, all := range inputs {
		for _, input := range all {
			out, _ := lintText(input, "-")
			if !strings.Contains(out, want) || strings.Contains(out, "unmarshal") || strings.Contains(out, "hunter2") {
				t.Errorf("lint of\n%s\nprinted\n%s\nwant %q", input, out, want)
			}
		}
	}
}

func TestLintFindsCyclesOfFolders(t *testing.T) {
	folder := func(name, spec string) string { return ours("GrafanaFolder", name, spec) }
	on := func(env string) string { return ", instanceSelector: {matchLabels: {env: " + env + "}}" }
	expectLint(t, map[string][]string{
		"error: GrafanaFolder a: spec.parentFolderUID makes it its own ancestor; the parents form a cycle: a → b → a": {
			folder("a", "uid: a, parentFolderUID: b") + folder("b", "uid: b, parentFolderUID: a"),
			folder("a", "parentFolderUID: b") + folder("b", "uid: b, parentFolderRef: a"),
		},
		"a → a": {folder("a", "uid: a, parentFolderUID: a")},
		clean: {
			folder("a", "uid: a") + folder("b", "uid: b, parentFolderUID: a") + folder("c", "parentFolderUID: elsewhere"),
			folder("a", "uid: a, parentFolderUID: b"+on("one")) + folder("b", "uid: b, parentFolderUID: a"+on("two")),
		},
	})
}

func TestLintWarnsOfARefreshThatGrafanaWillNotKeep(t *testing.T) {
	refreshing := func(every string) string { return `{"title": "T", "refresh": ` + every + `}` }
	declared := func(every string) string { return dashboard("a", "json: '"+refreshing(every)+"'") }
	minimum := func(least string) string {
		return ours("Grafana", "g", "config: {dashboards: {min_refresh_interval: "+least+"}}")
	}
	expectLint(t, map[string][]string{
		`warning: its refresh "1s" is below 5s`:                                       {refreshing(`"1s"`), `{"title": "T", "layout": {}, "timeSettings": {"autoRefresh": "1s"}}`},
		`warning: GrafanaDashboard a: its refresh "1s" is below 5s`:                   {declared(`"1s"`), declared(`"1s"`) + ours("Grafana", "g", "")},
		`its refresh "often" is not an interval`:                                      {refreshing(`"often"`)},
		`its refresh "10s" is below the dashboards.min_refresh_interval of Grafana g`: {declared(`"10s"`) + minimum("1m")},
		"its refresh is not an interval":                                              {secret(`stringData: {a: '`+refreshing(`"hunter2"`)+`'}`) + dashboard("a", "secretRef: {name: s}")},
		clean: {
			refreshing(`"5s"`), refreshing(`"1d"`), refreshing(`"auto"`), refreshing(`""`), refreshing(`false`),
			declared(`"1s"`) + minimum("500ms"), dashboard("a", "json: '"+refreshing(`"1s"`)+"', values: {refresh: 1m}"),
		},
	})
}

func TestLintNamesWhatASetWouldSkipOrMisplace(t *testing.T) {
	set := func(spec string) string { return ours("GrafanaDashboardSet", "all", selector+spec) }
	withKey := func(key, content string) string {
		return strings.Replace(configMap("shop", shop), "\ndata: {", "\ndata: {"+key+": "+content+", ", 1)
	}
	in := func(directory string) string {
		return configMap("shop, annotations: {k8s-sidecar-target-directory: "+directory+"}", shop)
	}
	expectLint(t, map[string][]string{
		"warning: GrafanaDashboardSet all: it skips keys that hold no dashboard's JSON or YAML: shop/node.json.URL; a key with a URL": {
			withKey("node.json.URL", "'https://example.com/node.json'") + set(""),
		},
		"shop/node.jsonnet; for Jsonnet, set spec.evaluateJsonnet": {withKey("node.jsonnet", "'{}'") + set("")},
		"set spec.folderRoot": {in("/srv/boards/shop") + set("")},
		clean: {
			withKey("README.md", "About") + set(""), in("/var/lib/grafana/dashboards/shop") + set(""),
			in("/srv/boards/shop") + set(", folderRoot: /srv/boards"),
		},
	})
}

func TestAFileInGrizzlysWrapperIsADashboard(t *testing.T) {
	const wrapped = "apiVersion: grizzly.grafana.com/v1alpha1\nkind: Dashboard\nmetadata: {name: shop}\nspec: {title: Shop}\n"
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(dir, fstest.MapFS{
		"shop.yaml": {Data: []byte(wrapped)}, "other.json": {Data: []byte(`{"spec": {"panels": {}}}`)},
	})).To(Succeed())
	out, _, err := invoke(t, "", "render", dir)
	g.Expect(out, err).To(MatchJSON(`{"title": "Shop", "uid": "shop"}`))
	expectLint(t, map[string][]string{
		"stdin:6: warning: this dashboard is left out": {configMap("a", shop) + wrapped},
		"is not a Dashboard of":                        {strings.Replace(wrapped, "kind: Dashboard", "kind: dashboard", 1)},
	})
}

func TestDatasourceValuesHaveTheirTypesInLintAndRender(t *testing.T) {
	from := func(ref string) string {
		return ours("GrafanaDatasource", "db", "datasource: {type: x, jsonData: {port: 1}}, valuesFrom: [{targetPath: jsonData.port, valueFrom: {"+ref+"}}]")
	}
	fromConfigMap, fromSecret := from("configMapKeyRef: {name: c, key: shop.json}"), from("secretKeyRef: {name: s, key: port}")
	for input, want := range map[string]string{
		configMap("c", "9000\n") + fromConfigMap:          `"port": 9000`,
		secret("stringData: {port: '9000'}") + fromSecret: `"port": "(secret)"`,
		secret("stringData: {port: '${p}'}") + fromSecret: `"port": "(secret)"`,
		configMap("c", "${port}") + fromConfigMap:         `"port": "(secret)"`,
		fromSecret: `"port": "(secret)"`,
	} {
		out, _, err := invoke(t, input, "render", "-", "--only", "datasource/db")
		NewWithT(t).Expect(out, err).To(ContainSubstring(want), input)
	}
	expectLint(t, map[string][]string{`error: GrafanaDatasource db: spec.valuesFrom: the value for targetPath "jsonData.port" must be a number`: {
		secret("stringData: {port: hunter2}") + fromSecret, configMap("c", "many") + fromConfigMap,
	}})
}

func TestRenderPrintsTheRestAndFails(t *testing.T) {
	const unset = `{"title": "${A}", "__inputs": [{"name": "A", "type": "constant"}]}`
	for renderErr, want := range map[string]string{
		dashboard("b", "json: '"+unset+"'"):                                         `constant 1 of "__inputs"`,
		configMap("c", shop) + dashboard("b", "configMapRef: {name: c, key: gone}"): "has no key gone",
	} {
		g := NewWithT(t)
		out, errOut, err := invoke(t, renderErr+dashboard("a", inline), "render", "-")
		g.Expect(err).To(MatchError("the input has errors"))
		g.Expect(out).To(MatchJSON(shop))
		g.Expect(errOut).To(And(ContainSubstring(want), Not(ContainSubstring("Secret"))))
	}
}

func TestWrongTypesAreExplainedInTheUsersWords(t *testing.T) {
	granting := func(text string) []string {
		quoted, _ := json.Marshal(text)
		return []string{ours("GrafanaFolder", "a", "permissions: "+string(quoted)), dashboard("a", inline+", permissions: "+string(quoted))}
	}
	expectLint(t, map[string][]string{
		"item 1: teamId must be a whole number, not text":          granting(`{"items": [{"teamId": "ops", "permission": 1}]}`),
		"item 1: userId must be a whole number, not a fraction":    granting(`{"items": [{"userId": 1.5, "permission": 1}]}`),
		"item 1: role must be text, not a number":                  granting(`{"items": [{"role": 1, "permission": 1}]}`),
		"item 1: it must be an object, not text":                   granting(`{"items": ["Viewer"]}`),
		"item 1 needs a permission of View, Edit or Admin":         granting(`{"items": [{"role": "Viewer", "permission": "Write"}]}`),
		`item 1: unknown field "group"; an item looks like {"role`: granting(`{"items": [{"group": "ops", "permission": 1}]}`),
		`expected {"items": [{"role": "Viewer", "permission": 1}]}`: append(granting(`{"items": {"role": "Viewer"}}`),
			append(granting(`[{"role": "Viewer", "permission": 1}]`), granting(`{"item": []}`)...)...),
		"metadata.name must be text, not a number":                                          {configMap("4711", shop)},
		"metadata.labels must be an object, not a list":                                     {dashboard("a, labels: [a]", inline)},
		"data: it must be an object of keys and their texts":                                {"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: [a]}"},
		"spec.patches: replace operation value must be object or array [invalid-content]\n": {dashboard("a", inline+", patches: [{op: replace, path: '', value: 1}]")},
		"immutable: it must be true or false":                                               {secret("immutable: 'true'")},
		"it is not a JSON or YAML object":                                                   {configMap("a", shop) + "- a\n", configMap("a", shop) + "words\n"},
	})
}

func TestAJsonnetFileIsEvaluatedAlone(t *testing.T) {
	g, file := NewWithT(t), filepath.Join(t.TempDir(), "shop.jsonnet")
	for _, content := range []string{"local g = import 'g.libsonnet';\ng.dashboard.new('Shop')", "{\n  apiVersion: 'v1',\n  data:: 'a' + b('c', [d]),\n}"} {
		g.Expect(os.WriteFile(file, []byte(content), 0o600)).To(Succeed())
		for _, command := range []string{"lint", "render"} {
			out, errOut, err := invoke(t, "", command, file)
			g.Expect(err).To(HaveOccurred())
			g.Expect(out+errOut).To(MatchRegexp(`shop.jsonnet:(1:11: error: there is no "g.libsonnet" to import|3:16: error: Unknown variable: b)`), command)
		}
	}
	_, _, err := invoke(t, "", "migrate", file)
	g.Expect(err).To(MatchError(ContainSubstring("it is Jsonnet")))
	_, _, err = invoke(t, "", "lint", filepath.Dir(file))
	g.Expect(err).To(MatchError(ContainSubstring("jsonnet")))
}
