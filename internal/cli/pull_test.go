package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/test/standin"
)

const shopJSON = `{
    "__inputs": [
        {"name": "DS", "type": "datasource", "pluginId": "prometheus"},
        {"name": "JOB", "type": "constant", "value": "web"}
    ],
    "title": "Shop",
    "uid": "shop",
    "id": 77,
    "style": "dark",
    "schemaVersion": 38,
    "panels": [
        {
            "type": "timeseries",
            "title": "Orders",
            "id": 1,
            "datasource": {"uid": "${DS}"},
            "targets": [{"refId": "A", "expr": "rate(orders{job=\"${JOB}\"}[5m])"}]
        },
        {"type": "stat", "title": "Errors", "id": 2}
    ],
    "templating": {"list": [{"name": "env", "type": "custom", "query": "dev,prod", "current": {"text": "dev", "value": "dev"}}]}
}
`

const newest = standin.Grafana131

func appliedShop(t *testing.T, spec string) *checkout {
	return applied(t, newest, "GrafanaDashboard", spec, shopJSON)
}

func retitle(i int, title string) func(map[string]any) {
	return func(d map[string]any) { panelAt(d, i)["title"] = title }
}

func TestPullWritesOnlyTheEdit(t *testing.T) {
	for _, profile := range standin.Profiles {
		c := applied(t, profile, "GrafanaDashboard", "", shopJSON)
		c.Expect(c.succeeds("pull")).To(ContainSubstring("unchanged: 1"))
		c.edit(func(d map[string]any) {
			targetOf(panelAt(d, 0))["expr"] = `rate(orders{job="web"}[1m])`
			d["panels"] = append(jsontree.List(d, "panels"), decoded(`{"id": 3, "title": "New", "type": "stat", "datasource": {"uid": "mimir-uid"}}`))
		})
		c.Expect(c.succeeds("pull", "--dry-run")).To(And(ContainSubstring(`+ panel "New"`), ContainSubstring("\n+        {\"type\": \"stat\", \"title\": \"New\"")))
		c.expectFile(shopJSON)

		c.succeeds("pull")
		c.expectFile(shopJSON, "[5m]", "[1m]", `"id": 2}`, `"id": 2},`+"\n"+`        {"type": "stat", "title": "New", "id": 3, "datasource": {"uid": "${DS}"}}`)
		c.Expect(c.succeeds("pull")).To(ContainSubstring("unchanged: 1"))
	}
}

// saveLikeTheBrowser adds what transformSceneToSaveModel and the panel plugins do.
func saveLikeTheBrowser(d map[string]any) {
	for key, value := range decoded(`{"schemaVersion": 42, "editable": true, "graphTooltip": 0, "links": [], "tags": [], "preload": false, "refresh": "",
		"time": {"from": "now-6h", "to": "now"}, "timepicker": {}, "timezone": "browser", "annotations": {"list": [{"builtIn": 1, "name": "Annotations & Alerts"}]}}`) {
		d[key] = value
	}
	orders := panelAt(d, 0)
	orders["pluginVersion"], targetOf(orders)["datasource"] = "13.0.1", orders["datasource"]
	orders["options"] = decoded(`{"legend": {"calcs": [], "displayMode": "list", "placement": "bottom", "showLegend": true}, "tooltip": {"mode": "single", "sort": "none"}}`)
	orders["fieldConfig"] = decoded(`{"overrides": [], "defaults": {"color": {"mode": "palette-classic"}, "mappings": [], "custom": {"lineWidth": 1, "axisLabel": ""},
		"thresholds": {"mode": "absolute", "steps": [{"color": "green", "value": 0}, {"color": "red", "value": 80}]}}}`)
	panelAt(d, 1)["targets"] = []any{map[string]any{"refId": "A"}}
	jsontree.Object(jsontree.List(d, "templating", "list")[0])["options"] = []any{decoded(`{"selected": true, "text": "dev", "value": "dev"}`)}
}

func TestPullLeavesOutWhatTheBrowserChangesByItself(t *testing.T) {
	c := appliedShop(t, "")
	c.edit(saveLikeTheBrowser)
	c.Expect(c.succeeds("pull")).To(ContainSubstring("unchanged: 1"))

	c.edit(func(d map[string]any) { jsontree.Object(panelAt(d, 0), "options", "legend")["showLegend"] = false })
	c.succeeds("pull")
	c.Expect(panelAt(decoded(c.read("shop.txt")), 0)).To(And(HaveLen(6), HaveKeyWithValue("options", decoded(`{"legend": {"showLegend": false}}`))))

	c.write("shop.txt", shopJSON)
	c.succeeds("pull", "--verbatim")
	c.Expect(c.read("shop.txt")).To(ContainSubstring(`"pluginVersion": "13.0.1"`))
}

func TestPullMergesWithAFileThatHasMovedOn(t *testing.T) {
	c := appliedShop(t, "")
	c.edit(retitle(1, "Failures"))
	movedOn := strings.Replace(shopJSON, `"Orders"`, `"Sales"`, 1)
	c.write("shop.txt", movedOn)
	c.succeeds("pull")
	c.expectFile(movedOn, `"Errors"`, `"Failures"`)

	c.write("shop.txt", movedOn)
	c.edit(retitle(0, "Purchases"))
	c.Expect(c.pullsInPart()).To(ContainSubstring(`! panel "Sales": title`))
	c.expectFile(movedOn)
	c.succeeds("pull", "--overwrite")
	c.expectFile(movedOn, `"Errors"`, `"Failures"`, `"Sales"`, `"Purchases"`)
}

func TestPullNamesTheLayerThatSetsAnEditedValue(t *testing.T) {
	files := withSource("GrafanaDashboard", `valuesFrom: [{configMapRef: {name: prod, key: prod.yaml}}], values: {description: set},
  variables: [{name: env, value: prod}], patches: [{op: replace, path: /panels/1/title, value: Patched}]`, shopJSON)
	files["kustomization.yaml"] += "- {name: prod, files: [prod.yaml], options: {disableNameSuffixHash: true}}\n"
	files["prod.yaml"] = "title: Shop\nrefresh: 1m\n"
	c := newCheckout(t, newest, files)
	c.sync()
	c.edit(func(d map[string]any) {
		d["title"], d["refresh"], d["description"], panelAt(d, 0)["title"], panelAt(d, 1)["title"] = "Store", "5m", "other", "Sales", "Failures"
		jsontree.Object(jsontree.List(d, "templating", "list")[0], "current")["value"] = "dev"
	})
	out := c.pullsInPart()
	c.expectFile(shopJSON, `"Orders"`, `"Sales"`)
	for _, line := range []string{
		`! title is not pulled, as the layer spec.valuesFrom\[0\].configMapRef \(.*prod.yaml\) sets it`, `! refresh .*prod.yaml`,
		`! description .* spec.values sets`, `! variable "env": current.value .* spec.variables sets`, `! panel "Patched": title .* spec.patches sets`,
	} {
		c.Expect(out).To(MatchRegexp(line))
	}
}

func TestPullRefusesAnEditThatWouldMisdirectAPatch(t *testing.T) {
	c := appliedShop(t, "patches: [{op: replace, path: /panels/0/title, value: Patched}]")
	c.edit(func(d map[string]any) { d["panels"] = jsontree.List(d, "panels")[1:] })
	c.Expect(c.pullsInPart()).To(ContainSubstring(`spec.patches would also change panel "Patched": title`))
	c.expectFile(shopJSON)
}

func TestPullFindsARevertedEdit(t *testing.T) {
	for _, profile := range standin.Profiles {
		c := applied(t, profile, "GrafanaDashboard", "", shopJSON)
		c.Expect(c.succeeds("pull", "--reverted")).To(ContainSubstring("unchanged: 1"))
		c.edit(retitle(0, "Sales"))
		c.Expect(c.sync()).To(ContainSubstring("reverted it; the edit is version 2 in its history, and `hashboard pull DIR shop --reverted -n default`"))
		c.edit(retitle(1, "Failures"))
		c.sync()
		c.Expect(c.succeeds("pull")).To(ContainSubstring("unchanged: 1"))

		c.Expect(c.succeeds("pull", "--reverted")).To(ContainSubstring("--at pulls one: version 2"))
		c.expectFile(shopJSON, `"Errors"`, `"Failures"`)
		c.Expect(c.pullsInPart("shop", "--reverted", "--at", "3")).To(ContainSubstring("version 3 is no reverted edit"))
		c.succeeds("pull", "shop", "--reverted", "--at", "2")
		c.expectFile(shopJSON, `"Errors"`, `"Failures"`, `"Orders"`, `"Sales"`)
	}
}

func TestPullWritesNothingUnaskedOnceTheSavedVersionHasLeftTheHistory(t *testing.T) {
	c := applied(t, standin.Grafana11, "GrafanaDashboard", "", shopJSON)
	for i := range 25 {
		c.edit(retitle(0, fmt.Sprint("Title ", i)))
	}
	c.Expect(c.pullsInPart()).To(ContainSubstring("is not in the history"))
	c.expectFile(shopJSON)
	c.succeeds("pull", "--overwrite")
	c.expectFile(shopJSON, `"Orders"`, `"Title 24"`)
}

func TestPullKeepsTheWrapper(t *testing.T) {
	for _, text := range []string{
		`{"meta": {"slug": "shop"}, "dashboard": {"uid": "shop", "version": 9, "title": "Old"}}`,
		"apiVersion: dashboard.grafana.app/v1beta1\nkind: Dashboard\nmetadata: {name: shop}\nspec:\n  # shown in lists\n  title: Old # short\n",
		"apiVersion: grizzly.grafana.com/v1alpha1\nkind: Dashboard\nmetadata: {name: shop}\nspec: {title: Old}\n",
	} {
		c := applied(t, newest, "GrafanaDashboard", "", text)
		c.edit(func(d map[string]any) { d["title"] = "New" })
		c.succeeds("pull")
		c.expectFile(text, "Old", "New")
	}
}

func TestPullWritesToADashboardInSchemaV2(t *testing.T) {
	const text = `apiVersion: dashboard.grafana.app/%s
kind: Dashboard
metadata: {name: shop}
spec:
  title: Shop
  elements:
    panel-1: {kind: Panel, spec: {id: 1, title: Orders, vizConfig: {kind: VizConfig, group: stat, version: 12.0.0}}}
  layout: {kind: GridLayout, spec: {items: []}}
`
	for profile, apiVersion := range map[standin.Profile]string{standin.Grafana120: "v2alpha1", standin.Grafana12: "v2beta1", newest: "v2"} {
		c := applied(t, profile, "GrafanaDashboard", "", fmt.Sprintf(text, apiVersion))
		c.edit(func(d map[string]any) {
			panel := jsontree.Object(d, "elements", "panel-1", "spec")
			panel["title"], jsontree.Object(panel, "vizConfig")["version"] = "Sales", "13.0.1"
		})
		c.succeeds("pull")
		c.expectFile(fmt.Sprintf(text, apiVersion), "Orders", "Sales")

		c.write("shop.txt", fmt.Sprintf(text, apiVersion))
		c.sync()
		c.succeeds("pull", "--reverted")
		c.expectFile(fmt.Sprintf(text, apiVersion), "Orders", "Sales")
	}
}

func TestPullKeepsAFileClassicThatTheBrowserSavedAsV2(t *testing.T) {
	c := appliedShop(t, "")
	c.Expect(c.org.SaveAsV2InBrowser("shop", func(d map[string]any) { jsontree.Object(d, "elements", "panel-1", "spec")["title"] = "Sales" })).To(Succeed())
	c.succeeds("pull")
	c.expectFile(shopJSON, `"Orders"`, `"Sales"`)

	c.write("shop.txt", shopJSON)
	c.sync()
	c.succeeds("pull", "--reverted")
	c.expectFile(shopJSON, `"Orders"`, `"Sales"`)

	c.Expect(c.org.SaveAsV2InBrowser("shop", func(d map[string]any) { d["layout"] = decoded(`{"kind": "TabsLayout", "spec": {"tabs": []}}`) })).To(Succeed())
	c.Expect(c.pullsInPart()).To(ContainSubstring("uses tabs"))
}

func TestPullWritesContentWithinManifests(t *testing.T) {
	const text = `apiVersion: v1
kind: ConfigMap
metadata: {name: other}
data:
  other.yaml: |
    uid: other
    title: Old other
---
# The shop.
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata: {name: shop}
spec:
  json: |
    {
      "uid": "shop",
      "title": "Old shop"
    }
  folder: Shop
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata: {name: other}
spec: {configMapRef: {name: other, key: other.yaml}}
`
	c := newCheckout(t, newest, map[string]string{"kustomization.yaml": "resources: [shop.txt]", "shop.txt": text})
	c.sync()
	for _, uid := range []string{"shop", "other"} {
		c.Expect(c.org.EditInBrowser(uid, func(d map[string]any) { d["title"] = "New " + uid })).To(Succeed())
	}
	movedOn := strings.Replace(text, "Old shop", "Git's shop", 1)
	c.write("shop.txt", movedOn)
	c.Expect(c.pullsInPart()).To(ContainSubstring("has a conflict in the same file"))
	c.expectFile(movedOn)

	c.write("shop.txt", text)
	c.succeeds("pull")
	c.expectFile(text, "Old", "New")
}

func TestPullPrintsPatchesForASourceThatCannotBeWritten(t *testing.T) {
	inSecret := withSource("GrafanaDashboard", "", shopJSON)
	inSecret["kustomization.yaml"] = strings.Replace(inSecret["kustomization.yaml"], "configMap", "secret", 1)
	inSecret["resources.yaml"] = strings.Replace(inSecret["resources.yaml"], "configMap", "secret", 1)
	generated := withSource("GrafanaDashboard", "", shopJSON)
	generated["shop.jsonnet"] = "{}"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, shopJSON) }))
	defer server.Close()
	downloaded := withSource("GrafanaDashboard", "", shopJSON)
	downloaded["resources.yaml"] = dashboard("shop", "url: '"+server.URL+"', ")
	const allow = "--allow-download-from=127.0.0.1"
	for why, files := range map[string]map[string]string{"is a Secret": inSecret, "generated from": generated, "is a download": downloaded} {
		c := newCheckout(t, newest, files)
		c.sync()
		c.edit(func(d map[string]any) {
			panelAt(d, 0)["title"], panelAt(d, 1)["datasource"] = "Sales", map[string]any{"uid": "mimir-uid"}
		})
		out := c.pullsInPart(allow)
		c.Expect(out).To(And(ContainSubstring(why), ContainSubstring("${DS}"), Not(ContainSubstring("Orders"))))
		c.expectFile(shopJSON)

		_, patches, _ := strings.Cut(out, "  patches:")
		patches, _, _ = strings.Cut("  patches:"+patches, "\n\n")
		c.write("resources.yaml", strings.NewReplacer("spec: {", "spec:\n  ", ", }\n", "\n"+patches+"\n").Replace(files["resources.yaml"]))
		c.Expect(c.succeeds("pull", allow)).To(ContainSubstring("unchanged: 1"))
	}
}

func TestPullPrintsPatchesWithoutTheSecret(t *testing.T) {
	c := appliedShop(t, "")
	c.write("resources.yaml", dashboard("shop", "uid: shop, secretRef: {name: elsewhere, key: k}"))
	c.Expect(c.succeeds("pull")).To(ContainSubstring("unchanged: 1"))
	c.edit(retitle(1, "Failures"))
	c.Expect(c.pullsInPart()).To(ContainSubstring("patches:\n    - " + `{"op":"replace","path":"/panels/1/title","value":"Failures"}` + "\n\n"))
}

func TestPullRefusesToCopyASecretLayerIntoAFile(t *testing.T) {
	files := withSource("GrafanaDashboard", "valuesFrom: [{secretRef: {name: links, key: k}}]", shopJSON)
	files["resources.yaml"] += "{apiVersion: v1, kind: Secret, metadata: {name: links}, stringData: {k: 'description: hunter2-hunter2'}}\n"
	c := newCheckout(t, newest, files)
	c.sync()
	c.edit(retitle(0, "See hunter2-hunter2"))
	c.Expect(c.pullsInPart()).To(And(ContainSubstring("takes from a Secret"), Not(ContainSubstring("hunter2"))))
	c.expectFile(shopJSON)
}

func TestPullWritesToTheFileOfASetsMember(t *testing.T) {
	c := newCheckout(t, newest, map[string]string{
		"kustomization.yaml": "resources: [set.yaml]\nnamePrefix: prod-\nconfigMapGenerator:\n- {name: all, files: [shop.json=shop.txt], options: {labels: {set: all}}}\n",
		"set.yaml":           ours("GrafanaDashboardSet", "all", "configMapSelector: {matchLabels: {set: all}}"),
		"shop.txt":           shopJSON,
	})
	c.sync()
	c.edit(retitle(0, "Sales"))
	c.succeeds("pull", "prod-all")
	c.expectFile(shopJSON, "Orders", "Sales")
}

func TestPullAddsDashboards(t *testing.T) {
	c := appliedShop(t, "")
	c.Expect(c.org.CreateFolder("team", "Team", "")).To(Succeed())
	c.Expect(c.org.CreateFolder("inner", "A/B", "team")).To(Succeed())
	for uid, folder := range map[string]string{"one": "team", "two": "inner", "top": "", "left": ""} {
		c.Expect(c.org.SaveDashboard(map[string]any{"uid": uid, "title": "../" + uid}, folder)).To(Succeed())
	}
	before := c.read("kustomization.yaml")
	c.Expect(c.succeeds("pull", "--folder", "team", "--dry-run")).To(ContainSubstring("added: 2"))
	_, err := c.run("pull", "--uid", "top,missing")
	c.Expect(err).To(MatchError(ContainSubstring("nothing was written")))
	c.Expect(c.read("kustomization.yaml")).To(Equal(before))

	c.Expect(c.succeeds("pull", "--folder", "Team", "--uid", "top,shop")).To(ContainSubstring("added: 3, left to do: 0, skipped: 1"))
	out, _ := c.run("diff")
	c.Expect(out).To(And(ContainSubstring("create: 0, update: 0, adopt: 3, refused: 0"), Not(ContainSubstring("\n  "))))
	c.Expect(c.succeeds("pull", "--folder", "Team")).To(ContainSubstring("added: 0"))
}

func TestPullSaysWhatIsWrongWithItsArguments(t *testing.T) {
	c := appliedShop(t, "")
	for want, args := range map[string][]string{
		"it has GrafanaDashboard/shop": {"typo"}, "needs --reverted": {"--at", "2"}, "only add dashboards": {"shop", "--uid", "a"},
		"no folder has the path": {"--folder", "Nowhere"}, "that is no uid": {"--uid", "../x"},
	} {
		_, err := c.run("pull", args...)
		c.Expect(err).To(MatchError(ContainSubstring(want)))
	}
	c.Expect(c.succeeds("pull", "-n", "other")).To(ContainSubstring("held by default/shop"))
}
