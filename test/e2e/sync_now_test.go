package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// syncNow returns as soon as the status has the value, as a script would.
func syncNow(w *World, ref Ref, value string) {
	w.T.Helper()
	w.Patch(ref, fmt.Sprintf("metadata: {annotations: {%s: %q}}", api.SyncNowAnnotation, value))
	w.Eventually(func() string { status, _ := w.Status(ref); return status.LastHandledSyncNow }).Should(Equal(value))
}

func TestSyncNowCorrectsEveryKindBeforeItIsEchoed(t *testing.T) {
	t.Parallel()
	for kind, subject := range subjects {
		t.Run(kind, func(t *testing.T) {
			w, it := New(t, latest), Ref{Kind: kind, Name: "it"}
			w.ExpectReady(w.Apply(it, subject.spec("it", "Declared")))
			for _, value := range []string{"1", "2"} {
				w.Expect(subject.edit(w.Org, "Edited")).To(Succeed())
				syncNow(w, it, value)
				title, _ := subject.held(w.Org, "it")
				w.Expect(title).To(Equal("Declared"))
			}
		})
	}
}

func TestSyncNowTrustsNoListFromBefore(t *testing.T) {
	w := New(t, latest)
	w.Expect(w.Org.AddDatasource(standin.Datasource{UID: "prom", Name: "Prom", Type: "prometheus"})).To(Succeed())
	w.ExpectReady(w.Apply(shop, fmt.Sprintf("json: %q", shopWithInput("A"))))
	w.Expect(w.Org.EditDatasource("prom", func(d *standin.Datasource) { d.Name = "Renamed" })).To(Succeed())
	syncNow(w, shop, "1")
	status, _ := w.Status(shop)
	w.Expect(status.Instances[0].Bindings).To(ContainSubstring("Renamed"))
}

func TestSyncNowRetriesWhatGrafanaRefused(t *testing.T) {
	w := New(t, latest)
	mend := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Status: 400, Body: `{"message": "no"}`})
	w.ExpectFailure(w.Apply(shop, Inline("shop", "A")), "Rejected")
	syncNow(w, shop, "still refused")
	w.Expect(w.Ready(shop)).To(HavePrefix("False Rejected"))
	mend()
	syncNow(w, shop, "mended")
	w.Expect(w.Ready(shop)).To(HavePrefix("True "))
}

func TestSyncNowDownloadsOnceForEachValue(t *testing.T) {
	w, s := downloadedShop(t, "")
	s.content.Store(shopWithInput("B"))
	syncNow(w, shop, "1")
	w.Expect(w.Held("shop").Title).To(Equal("B"))

	w.StopOperator()
	s.content.Store(shopWithInput("A"))
	w.Patch(shop, "metadata: {annotations: {"+api.SyncNowAnnotation+": while it was down}}")
	w.StartOperator()
	syncNow(w, shop, "while it was down")
	restartWith(w, s, shopWithInput("C"))
	w.Expect(expectShopUnchanged(w)).To(BeEmpty())

	// A request that the server fails is echoed with that outcome, and outlives a restart.
	s.content.Store("")
	syncNow(w, shop, "2")
	w.Expect(w.Ready(shop)).To(HavePrefix("False DownloadFailed"))
	restartWith(w, s, shopWithInput("C"))
	w.ExpectTitle("shop", "C")
}

func TestSyncNowWaitsWhileSuspendedAndNotForAMissingSource(t *testing.T) {
	w := New(t, latest)
	w.ExpectFailure(w.Apply(shop, "configMapRef: {name: late}"), "SourceNotFound")
	syncNow(w, shop, "1")

	w.Patch(shop, "{metadata: {annotations: {"+api.SyncNowAnnotation+": '2'}}, spec: {suspend: true}}")
	w.Eventually(w.Ready).WithArguments(shop).Should(HavePrefix("Unknown Suspended"))
	status, _ := w.Status(shop)
	w.Expect(status.LastHandledSyncNow).To(Equal("1"))
	w.Expect(explainAs(w, Cluster.AdminKubeconfig, "shop")).To(ContainSubstring(api.SyncNowAnnotation + "=2 has not been handled"))
	w.Patch(shop, "spec: {suspend: false}")
	syncNow(w, shop, "2")
}

func TestSyncNowOnASetReachesAllItsMembers(t *testing.T) {
	w := New(t, latest)
	w.SetConfigMap("all", map[string]string{"set": "all"}, map[string]string{"a.json": JSON("a", "A"), "b.json": JSON("b", "B")})
	set := w.Apply(Ref{Kind: "GrafanaDashboardSet", Name: "all"}, "configMapSelector: {matchLabels: {set: all}}")
	w.ExpectReady(set, "all 2 dashboards")
	for _, value := range []string{"1", "2"} {
		for _, uid := range []string{"a", "b"} {
			w.Expect(w.Org.EditInBrowser(uid, func(json map[string]any) { json["title"] = "Edited " + uid })).To(Succeed())
		}
		w.Kubectl("", "annotate", "hbds", "all", "--overwrite", api.SyncNowAnnotation+"="+value)
		w.Kubectl("", "wait", "hbds", "all", "--timeout=20s", "--for=jsonpath={.status.lastHandledSyncNow}="+value)
		w.Expect(w.Held("a").Title + w.Held("b").Title).To(Equal("AB"))
		w.Expect(w.Ready(set)).To(HavePrefix("True "))
	}
}

func TestSyncNowOnAGrafanaProbesItAndSyncsEverythingOnIt(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.ProbeInterval = time.Hour
	w.StartOperator()
	request := func(value string) {
		w.Patch(mainGrafana, "metadata: {annotations: {hashboard.dev/sync-now: "+value+"}}")
		w.Eventually(func() string { status, _ := w.Status(mainGrafana); return status.LastHandledSyncNow }).Should(Equal(value))
	}
	w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")))
	retitleShop(w, "Edited")
	request("first")
	w.ExpectTitle("shop", "Shop")

	w.Grafana.FailDatabase(true)
	request("second")
	w.Expect(w.Ready(mainGrafana)).To(HavePrefix("False"))
}

func TestSyncNowOnANewSetWaitsForItsMembers(t *testing.T) {
	w := New(t, latest)
	w.SetConfigMap("all", map[string]string{"set": "all"}, map[string]string{"a.json": JSON("a", "A")})
	w.StopOperator()
	set := w.Apply(Ref{Kind: "GrafanaDashboardSet", Name: "all"}, "configMapSelector: {matchLabels: {set: all}}")
	w.Kubectl("", "annotate", "hbds", "all", api.SyncNowAnnotation+"=1")
	w.StartOperator()
	syncNow(w, set, "1")
	w.Expect(w.Ready(set)).To(HavePrefix("True "))
}

func TestSyncNowIsEchoedWhenNoGrafanaCanSayWhichGenerationItHolds(t *testing.T) {
	w := New(t, latest)
	for _, name := range []string{"shop-2b4c5d6f7g", "shop-8h9k2m4t5b"} {
		w.SetConfigMap(name, map[string]string{"app": "shop"}, map[string]string{"shop.json": JSON("shop", name)})
	}
	w.Apply(shop, "configMapSelector: {matchLabels: {app: shop}}\ninstanceSelector: {matchLabels: {team: none}}")
	w.ExpectFailure(shop, "NoMatchingInstance")
	syncNow(w, shop, "1")
}
