package specs

import (
	"encoding/pem"
	"net/http/httptest"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("hashboard diff", Label("cli"), func() {
	ItOnOneProfile("follows a stack through its changes", func(grafana standin.Options) {
		env := Start(grafana)
		expectExit(runDiff(env, stack), 1, "create: 6,", `+ folder: "Company/Team"`, `+ folder: "A/B"`, "+ publicSharing")
		applyAndWait(env, stack)
		expectExit(runDiff(env, stack), 0, noChanges+"unchanged: 6")

		next := edited(stack, "[5m]", "[1m]", `\"prod\"`, `\"staging\"`, "A/B", "A/C", "title: Company", "title: Firm", `"Viewer"`, `"Editor"`,
			"prometheus.example.com", "thanos.example.com", `"type": "stat"`, `"type": "gauge"`, "Brought", "Taken", "enabled: true", "enabled: false")
		ran := runDiff(env, next)
		expectExit(ran, 1, "update: 6,",
			`update GrafanaDashboard `+env.Namespace+`/shop "Shop" (uid shop)
  ~ panel "Orders"
      ~ targets[A].expr: "rate(orders[5m])" → "rate(orders[1m])"
  ~ variable "env"
      ~ query: "prod" → "staging"
  ~ library panel "Own"
      ~ title: "Brought" → "Taken"

`, `> folder: "A/B" → "A/C"`, `~ title: "Company" → "Firm"`, "~ permissions:", `~ type: "stat" → "gauge"`, "~ publicSharing.enabled: true → false",
			`~ url: "http://prometheus.example.com" → "http://thanos.example.com"`)
		Expect(decoded(runDiff(env, next, "-o", "json").Out)["objects"]).To(ContainElement(And(
			HaveKeyWithValue("kind", "GrafanaDashboard"), HaveKeyWithValue("namespace", env.Namespace), HaveKeyWithValue("name", "shop"),
			HaveKeyWithValue("action", "update"), HaveKeyWithValue("uid", "shop"), HaveKeyWithValue("changes", ContainElement(map[string]any{
				"type": "changed", "part": "variable", "name": "env", "field": "query", "old": "prod", "new": "staging",
			})))))
		applyAndWait(env, next)
		expectExit(runDiff(env, next), 0, noChanges)

		env.StopOperator()
		Expect(env.Org.EditInBrowser("inputs", func(json map[string]any) { json["title"] = "Edited" })).To(Succeed())
		expectExit(runDiff(env, next), 1, `~ title: "Edited" → "Inputs"`)
		expectExit(runDiff(env, edited(next, "folder: A/C", "driftPolicy: Ignore, folder: A/C")), 0, noChanges)
		expectExit(runDiff(env, edited(next, "{name: shop}", "{name: renamed}")), 1, "held by "+env.Namespace+"/shop")

		copied := env.InGrafana("shop")
		Expect(env.Org.DeleteDashboard("shop")).To(Succeed())
		delete(copied.JSON, "id")
		delete(copied.JSON, "version")
		copied.JSON["title"] = "Imported with its mark"
		Expect(env.Org.SaveDashboard(copied.JSON, copied.FolderUID)).To(Succeed())
		expectExit(runDiff(env, next), 1, `~ title: "Imported with its mark" → "Shop"`)
	})

	ItOnEveryProfile("shows no change for what Grafana rewrites", func(grafana standin.Options) {
		env := Start(grafana)
		odd := `{"title": "O\ufeffdd ", "refresh": "1s", "id": 4, "version": 9, "big": 12345678901234567890, "one": 1.0}`
		if grafana.Profile == standin.Grafana131 {
			odd = edited(odd, "1s", "5s") // it refuses what the others raise
		}
		manifests := prometheus + dashboardManifest("odd", odd, "")
		for name, content := range realDashboards() {
			manifests += configMapManifest("name: "+name, "dashboard.json", content) + resourceManifest("GrafanaDashboard", name, "configMapRef: {name: "+name+"}")
		}
		if !hasV2(grafana) {
			expectExit(runDiff(env, dashboardManifest("second", v2WithPanel("A", ""), "")), 2, "Unsupported: ")
		} else {
			applyAndWait(env, dashboardManifest("second", v2WithPanel("First", ""), ""), "--server-side")
			manifests += dashboardManifest("second", v2WithPanel("A", `"unknownKey": 1,`), "")
		}
		applyAndWait(env, manifests, "--server-side")
		expectExit(runDiff(env, manifests), 0, noChanges)
		expectExit(runDiff(env, dashboardManifest("odd", edited(odd, "1.0", "2"), "")), 1, ")\n  ~ one: 1 → 2\n\n")
		if hasV2(grafana) {
			expectExit(runDiff(env, dashboardManifest("second", v2WithPanel("B", ""), "")), 1, "~ panel \"B\"\n      ~ title: \"A\" → \"B\"")
			expectExit(runDiff(env, dashboardManifest("second", JSON("second", "B"), "")), 1, `~ schema: "v2" → "classic"`)
		}
	})

	It("knows Grafana's rewrites of a datasource, and a swap of names", func() {
		env := Start(standin.Options{TeamHeaders: true})
		pair := func(first, second string) string {
			return resourceManifest("GrafanaDatasource", "a", "datasource: {type: postgres, "+first+"}") + resourceManifest("GrafanaDatasource", "b", "datasource: {type: loki, "+second+"}")
		}
		applyAndWait(env, pair("name: One, url: db", "name: Two"))
		expectExit(runDiff(env, pair("name: Two", "name: One")), 1, "update: 2,", `~ name: "One" → "Two"`)
		applyAndWait(env, pair("name: Two", "name: One"))
		expectExit(runDiff(env, pair("name: Two", "name: One")), 0, noChanges)
	})

	It("foresees what the operator refuses", func() {
		env := Start(latest)
		for _, uid := range []string{"theirs", "file"} {
			Expect(env.Org.SaveDashboard(decoded(JSON(uid, uid)), "")).To(Succeed())
		}
		Expect(env.Org.SetProvisioned("file", true)).To(Succeed())
		Expect(env.Org.AddDatasource(standin.Datasource{UID: "other", Name: "Taken", Type: "loki"})).To(Succeed())
		expectExit(runDiff(env, dashboardManifest("a", JSON("theirs", "Ours"), "adopt: true, folder: General")), 1, "adopt GrafanaDashboard", `~ title: "theirs" → "Ours"`)
		expectExit(runDiff(env, JSON("theirs", "theirs")), 0, noChanges)

		for reason, manifest := range map[string]string{
			"NotOwned":             dashboardManifest("notowned", JSON("theirs", "A"), ""),
			"Provisioned":          dashboardManifest("provisioned", JSON("file", "B"), "adopt: true"),
			"FolderNotFound":       dashboardManifest("foldernotfound", JSON("c", "C"), "folderUID: absent"),
			"DatasourceNotFound":   dashboardManifest("datasourcenotfound", withInput, ""),
			"LibraryPanelNotFound": dashboardManifest("librarypanelnotfound", shopJSON, ""),
			"TitleConflict":        resourceManifest("GrafanaDatasource", "titleconflict", "datasource: {name: Taken, type: loki}"),
		} {
			expectExit(runDiff(env, manifest), 2, "refused: 1", reason+": ")
			env.Kubectl(manifest, "apply", "-f", "-")
			env.ExpectFailure(Ref{Kind: strings.Fields(manifest)[3], Name: strings.ToLower(reason)}, reason)
		}

		held := dashboardManifest("held", JSON("held", "Held"), "")
		env.Kubectl(held, "apply", "-f", "-")
		env.ExpectReady(Dashboard("held"))
		expectExit(runDiff(env, held+grafanaManifest("main", "")), 0, noChanges)
		expectExit(runDiff(env, held+grafanaManifest("main", "ownerID: another")), 2, "OtherOwner: ")
		expectExit(runDiff(env, dashboardManifest("held", JSON("held", "New"), "suspend: true")), 0, "skipped: 1")
	})

	It("compares with one Grafana of those in the manifests", func() {
		env := Prepare(latest)
		external := func(url string) string { return "external: {url: '" + url + "', apiKey: {name: a, key: a}}" }
		manifests := grafanaManifest("east", external("https://east.example.com")) + grafanaManifest("west", external("https://west.example.com")) +
			dashboardManifest("a", JSON("a", "For east"), "instanceSelector: {matchLabels: {instance: east}}") +
			dashboardManifest("b", JSON("b", "For west"), "instanceSelector: {matchLabels: {instance: west}}")
		expectExit(runDiff(env, manifests), 2, "/east, ", "--grafana")
		_, dashboardsAlone, _ := strings.Cut(manifests, grafanaManifest("west", external("https://west.example.com")))
		expectExit(runDiff(env, dashboardsAlone), 1, "create: 2,", "select differently (instance=east, instance=west)")
		expectExit(runDiff(env, manifests, "--grafana", "north"), 2, "no Grafana north")
		expectExit(runDiff(env, manifests, "--grafana", "west"), 1, "For west", "create: 1,")
		expectExit(runDiff(env, edited(manifests, "https://east.example.com", env.Grafana.URL())), 1, "For east", "create: 1,")
	})

	It("requires a Grafana in another namespace to admit the resource", func() {
		env := Prepare(latest)
		guest := dashboardManifest("a", JSON("a", "A"), "allowCrossNamespaceImport: true, instanceSelector: {}")
		host := func(spec string) string {
			return edited(grafanaManifest("main", spec), "{name: main,", "{name: main, namespace: monitoring,")
		}
		forTeam := host("allowedNamespaces: {matchLabels: {team: a}}")
		namespace := func(team string) string {
			return "{apiVersion: v1, kind: Namespace, metadata: {name: " + env.Namespace + ", labels: {team: " + team + "}}}"
		}
		expectExit(runDiff(env, guest+host("")), 2, "does not admit")
		expectExit(runDiff(env, guest+forTeam+namespace("b")), 2, "does not admit")
		expectExit(runDiff(env, guest+forTeam+namespace("a")), 1, "create: 1")
		expectExit(runDiff(env, guest+forTeam), 1, "create: 1") // its labels are not known
	})

	It("connects as its flags say, and exits with 2 on a failure", func() {
		content := JSON("shop", "Shop")
		server := standin.New(latest)
		server.AddOrg(2)
		Expect(server.Org(2).SaveDashboard(decoded(content), "")).To(Succeed())
		secure := httptest.NewTLSServer(server)
		defer secure.Close()
		dir := Files(map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))})
		admin, ca := []string{"GRAFANA_USER=" + standin.AdminUser, "GRAFANA_PASSWORD=" + standin.AdminPassword}, "--ca-file="+filepath.Join(dir, "ca.pem")
		run := func(environ []string, stdin string, args ...string) commandResult {
			return execute(environ, stdin, Binary, append([]string{"diff", "-", "--url", secure.URL}, args...)...)
		}

		expectExit(run(admin, content, ca), 1, "create: 1")
		expectExit(run(admin, content, ca, "--org", "2"), 0, noChanges)
		expectExit(run(admin, dashboardManifest("shop", content, "")+grafanaManifest("main", "client: {orgID: 2}"), ca), 2, "NotOwned")
		expectExit(run(admin, content), 2, "certificate")
		expectExit(run(nil, content, ca), 2, "GRAFANA_TOKEN")
		expectExit(run([]string{"GRAFANA_TOKEN=wrong"}, content, ca), 2, "signing in")
		expectExit(run(admin, "", ca), 2, "empty")
		expectExit(run(admin, configMapManifest("name: a", "a", "a"), ca), 2, "nothing for this Grafana")
		expectExit(run(admin, resourceManifest("GrafanaDashboard", "a", "configMapRef: {name: absent}"), ca), 2, "no ConfigMap named absent")
		expectExit(runOffline(content, "diff", "-"), 2, "GRAFANA_URL")
		server.Inject(standin.Fault{PathPrefix: "/api/dashboards", Status: 500})
		expectExit(run(admin, content, ca), 2, "500")
	})
})

const shopJSON = `{"uid": "shop", "title": " Shop ", "templating": {"list": [{"name": "env", "query": "prod"}]},
	"__elements": {"own": {"uid": "own", "name": "Own", "model": {"type": "text", "title": "Brought"}}}, "panels": [
	{"id": 1, "title": "Orders", "targets": [{"refId": "A", "expr": "rate(orders[5m])"}]},
	{"id": 2, "libraryPanel": {"uid": "shared"}}, {"id": 3, "libraryPanel": {"uid": "own"}}]}`

var stack = resourceManifest("GrafanaFolder", "team", `title: Team, parentFolderRef: company, permissions: '{"items": [{"role": "Viewer", "permission": 1}]}'`) +
	resourceManifest("GrafanaFolder", "company", "title: Company") + prometheus +
	resourceManifest("GrafanaLibraryPanel", "shared", `folderRef: team, json: '{"uid": "shared", "type": "stat", "title": "Shared"}'`) +
	dashboardManifest("shop", shopJSON, "folderRef: team") + dashboardManifest("inputs", withInput, "folder: A/B, publicSharing: {enabled: true}")

func grafanaManifest(name, spec string) string {
	return strings.Replace(resourceManifest("Grafana", name, spec), "{name: "+name+"}", "{name: "+name+", labels: {instance: "+name+"}}", 1)
}
