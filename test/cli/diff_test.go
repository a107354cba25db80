package cli

import (
	"encoding/pem"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const shop = `{"uid": "shop", "title": " Shop ", "templating": {"list": [{"name": "env", "query": "prod"}]},
	"__elements": {"own": {"uid": "own", "name": "Own", "model": {"type": "text", "title": "Brought"}}}, "panels": [
	{"id": 1, "title": "Orders", "targets": [{"refId": "A", "expr": "rate(orders[5m])"}]},
	{"id": 2, "libraryPanel": {"uid": "shared"}}, {"id": 3, "libraryPanel": {"uid": "own"}}]}`

var stack = ours("GrafanaFolder", "team", `title: Team, parentFolderRef: company, permissions: '{"items": [{"role": "Viewer", "permission": 1}]}'`) +
	ours("GrafanaFolder", "company", "title: Company") + prometheus +
	ours("GrafanaLibraryPanel", "shared", `folderRef: team, json: '{"uid": "shared", "type": "stat", "title": "Shared"}'`) +
	dashboard("shop", shop, "folderRef: team") + dashboard("inputs", withInput, "folder: A/B, publicSharing: {enabled: true}")

func TestDiffFollowsAStackThroughItsChanges(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		expect(w, diff(w, stack), 1, "create: 6,", `+ folder: "Company/Team"`, `+ folder: "A/B"`, "+ publicSharing")
		apply(w, stack)
		expect(w, diff(w, stack), 0, nothing+"unchanged: 6")

		next := edited(w, stack, "[5m]", "[1m]", `\"prod\"`, `\"staging\"`, "A/B", "A/C", "title: Company", "title: Firm", `"Viewer"`, `"Editor"`,
			"prometheus.example.com", "thanos.example.com", `"type": "stat"`, `"type": "gauge"`, "Brought", "Taken", "enabled: true", "enabled: false")
		ran := diff(w, next)
		expect(w, ran, 1, "update: 6,",
			`update GrafanaDashboard `+w.Namespace+`/shop "Shop" (uid shop)
  ~ panel "Orders"
      ~ targets[A].expr: "rate(orders[5m])" → "rate(orders[1m])"
  ~ variable "env"
      ~ query: "prod" → "staging"
  ~ library panel "Own"
      ~ title: "Brought" → "Taken"

`, `> folder: "A/B" → "A/C"`, `~ title: "Company" → "Firm"`, "~ permissions:", `~ type: "stat" → "gauge"`, "~ publicSharing.enabled: true → false",
			`~ url: "http://prometheus.example.com" → "http://thanos.example.com"`)
		w.Expect(decoded(w, diff(w, next, "-o", "json").Out)["objects"]).To(ContainElement(And(
			HaveKeyWithValue("kind", "GrafanaDashboard"), HaveKeyWithValue("namespace", w.Namespace), HaveKeyWithValue("name", "shop"),
			HaveKeyWithValue("action", "update"), HaveKeyWithValue("uid", "shop"), HaveKeyWithValue("changes", ContainElement(map[string]any{
				"type": "changed", "part": "variable", "name": "env", "field": "query", "old": "prod", "new": "staging",
			})))))
		apply(w, next)
		expect(w, diff(w, next), 0, nothing)

		w.StopOperator()
		w.Expect(w.Org.EditInBrowser("inputs", func(json map[string]any) { json["title"] = "Edited" })).To(Succeed())
		expect(w, diff(w, next), 1, `~ title: "Edited" → "Inputs"`)
		expect(w, diff(w, edited(w, next, "folder: A/C", "driftPolicy: Ignore, folder: A/C")), 0, nothing)
		expect(w, diff(w, edited(w, next, "{name: shop}", "{name: renamed}")), 1, "held by "+w.Namespace+"/shop")

		copied := w.Held("shop")
		w.Expect(w.Org.DeleteDashboard("shop")).To(Succeed())
		delete(copied.JSON, "id")
		delete(copied.JSON, "version")
		copied.JSON["title"] = "Imported with its mark"
		w.Expect(w.Org.SaveDashboard(copied.JSON, copied.FolderUID)).To(Succeed())
		expect(w, diff(w, next), 1, `~ title: "Imported with its mark" → "Shop"`)
	})
}

func TestWhatGrafanaRewritesIsNoChange(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		odd := `{"title": "O\ufeffdd ", "refresh": "1s", "id": 4, "version": 9, "big": 12345678901234567890, "one": 1.0}`
		if strings.HasSuffix(w.T.Name(), string(standin.Grafana131)) {
			odd = edited(w, odd, "1s", "5s") // it refuses what the others raise
		}
		manifests := prometheus + dashboard("odd", odd, "")
		for name, content := range realDashboards(w) {
			manifests += configMap("name: "+name, "dashboard.json", content) + ours("GrafanaDashboard", name, "configMapRef: {name: "+name+"}")
		}
		if !hasV2(w) {
			expect(w, diff(w, dashboard("second", v2("A", ""), "")), 2, "Unsupported: ")
		} else {
			apply(w, dashboard("second", v2("First", ""), ""), "--server-side")
			manifests += dashboard("second", v2("A", `"unknownKey": 1,`), "")
		}
		apply(w, manifests, "--server-side")
		expect(w, diff(w, manifests), 0, nothing)
		expect(w, diff(w, dashboard("odd", edited(w, odd, "1.0", "2"), "")), 1, ")\n  ~ one: 1 → 2\n\n")
		if hasV2(w) {
			expect(w, diff(w, dashboard("second", v2("B", ""), "")), 1, "~ panel \"B\"\n      ~ title: \"A\" → \"B\"")
			expect(w, diff(w, dashboard("second", JSON("second", "B"), "")), 1, `~ schema: "v2" → "classic"`)
		}
	})
}

func grafana(name, spec string) string {
	return strings.Replace(ours("Grafana", name, spec), "{name: "+name+"}", "{name: "+name+", labels: {instance: "+name+"}}", 1)
}

func TestDiffForeseesWhatTheOperatorRefuses(t *testing.T) {
	w := New(t, latest)
	for _, uid := range []string{"theirs", "file"} {
		w.Expect(w.Org.SaveDashboard(decoded(w, JSON(uid, uid)), "")).To(Succeed())
	}
	w.Expect(w.Org.SetProvisioned("file", true)).To(Succeed())
	w.Expect(w.Org.AddDatasource(standin.Datasource{UID: "other", Name: "Taken", Type: "loki"})).To(Succeed())
	expect(w, diff(w, dashboard("a", JSON("theirs", "Ours"), "adopt: true, folder: General")), 1, "adopt GrafanaDashboard", `~ title: "theirs" → "Ours"`)
	expect(w, diff(w, JSON("theirs", "theirs")), 0, nothing)

	for reason, manifest := range map[string]string{
		"NotOwned":             dashboard("notowned", JSON("theirs", "A"), ""),
		"Provisioned":          dashboard("provisioned", JSON("file", "B"), "adopt: true"),
		"FolderNotFound":       dashboard("foldernotfound", JSON("c", "C"), "folderUID: absent"),
		"DatasourceNotFound":   dashboard("datasourcenotfound", withInput, ""),
		"LibraryPanelNotFound": dashboard("librarypanelnotfound", shop, ""),
		"TitleConflict":        ours("GrafanaDatasource", "titleconflict", "datasource: {name: Taken, type: loki}"),
	} {
		expect(w, diff(w, manifest), 2, "refused: 1", reason+": ")
		w.Kubectl(manifest, "apply", "-f", "-")
		w.ExpectFailure(Ref{Kind: strings.Fields(manifest)[3], Name: strings.ToLower(reason)}, reason)
	}

	held := dashboard("held", JSON("held", "Held"), "")
	w.Kubectl(held, "apply", "-f", "-")
	w.ExpectReady(Dashboard("held"))
	expect(w, diff(w, held+grafana("main", "")), 0, nothing)
	expect(w, diff(w, held+grafana("main", "ownerID: another")), 2, "OtherOwner: ")
	expect(w, diff(w, dashboard("held", JSON("held", "New"), "suspend: true")), 0, "skipped: 1")
}

func TestDiffIsForOneGrafana(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	external := func(url string) string { return "external: {url: '" + url + "', apiKey: {name: a, key: a}}" }
	manifests := grafana("east", external("https://east.example.com")) + grafana("west", external("https://west.example.com")) +
		dashboard("a", JSON("a", "For east"), "instanceSelector: {matchLabels: {instance: east}}") +
		dashboard("b", JSON("b", "For west"), "instanceSelector: {matchLabels: {instance: west}}")
	expect(w, diff(w, manifests), 2, "/east, ", "--grafana")
	_, dashboardsAlone, _ := strings.Cut(manifests, grafana("west", external("https://west.example.com")))
	expect(w, diff(w, dashboardsAlone), 1, "create: 2,", "select differently (instance=east, instance=west)")
	expect(w, diff(w, manifests, "--grafana", "north"), 2, "no Grafana north")
	expect(w, diff(w, manifests, "--grafana", "west"), 1, "For west", "create: 1,")
	expect(w, diff(w, edited(w, manifests, "https://east.example.com", w.Grafana.URL())), 1, "For east", "create: 1,")
}

func TestAGrafanaInAnotherNamespaceMustAdmitTheResource(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	guest := dashboard("a", JSON("a", "A"), "allowCrossNamespaceImport: true, instanceSelector: {}")
	host := func(spec string) string {
		return edited(w, grafana("main", spec), "{name: main,", "{name: main, namespace: monitoring,")
	}
	forTeam := host("allowedNamespaces: {matchLabels: {team: a}}")
	namespace := func(team string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: " + w.Namespace + ", labels: {team: " + team + "}}}"
	}
	expect(w, diff(w, guest+host("")), 2, "does not admit")
	expect(w, diff(w, guest+forTeam+namespace("b")), 2, "does not admit")
	expect(w, diff(w, guest+forTeam+namespace("a")), 1, "create: 1")
	expect(w, diff(w, guest+forTeam), 1, "create: 1") // its labels are not known
}

func TestDiffConnectsAsToldAndFailsWithTwo(t *testing.T) {
	g, content := NewWithT(t), JSON("shop", "Shop")
	server := standin.New(latest)
	server.AddOrg(2)
	g.Expect(server.Org(2).SaveDashboard(decoded(g, content), "")).To(Succeed())
	secure := httptest.NewTLSServer(server)
	defer secure.Close()
	dir := (&World{WithT: g, T: t}).Files(map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))})
	admin, ca := []string{"GRAFANA_USER=" + standin.AdminUser, "GRAFANA_PASSWORD=" + standin.AdminPassword}, "--ca-file="+filepath.Join(dir, "ca.pem")
	run := func(env []string, stdin string, args ...string) result {
		return execute(g, env, stdin, binary(g), append([]string{"diff", "-", "--url", secure.URL}, args...)...)
	}

	expect(g, run(admin, content, ca), 1, "create: 1")
	expect(g, run(admin, content, ca, "--org", "2"), 0, nothing)
	expect(g, run(admin, dashboard("shop", content, "")+grafana("main", "client: {orgID: 2}"), ca), 2, "NotOwned")
	expect(g, run(admin, content), 2, "certificate")
	expect(g, run(nil, content, ca), 2, "GRAFANA_TOKEN")
	expect(g, run([]string{"GRAFANA_TOKEN=wrong"}, content, ca), 2, "signing in")
	expect(g, run(admin, "", ca), 2, "empty")
	expect(g, run(admin, configMap("name: a", "a", "a"), ca), 2, "nothing for this Grafana")
	expect(g, run(admin, ours("GrafanaDashboard", "a", "configMapRef: {name: absent}"), ca), 2, "no ConfigMap named absent")
	expect(g, offline(g, content, "diff", "-"), 2, "GRAFANA_URL")
	server.Inject(standin.Fault{PathPrefix: "/api/dashboards", Status: 500})
	expect(g, run(admin, content, ca), 2, "500")
}

func TestDiffKnowsGrafanasRewritesOfADatasourceAndASwapOfNames(t *testing.T) {
	w := New(t, standin.Options{TeamHeaders: true})
	pair := func(first, second string) string {
		return ours("GrafanaDatasource", "a", "datasource: {type: postgres, "+first+"}") + ours("GrafanaDatasource", "b", "datasource: {type: loki, "+second+"}")
	}
	apply(w, pair("name: One, url: db", "name: Two"))
	expect(w, diff(w, pair("name: Two", "name: One")), 1, "update: 2,", `~ name: "One" → "Two"`)
	apply(w, pair("name: Two", "name: One"))
	expect(w, diff(w, pair("name: Two", "name: One")), 0, nothing)
}
