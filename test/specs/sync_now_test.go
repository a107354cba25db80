package specs

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("The sync-now annotation", Label("sync-now"), func() {
	itForEveryKindOn(latest, syncFields, "corrects drift before the status echoes it", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Declared")))
		for _, value := range []string{"1", "2"} {
			Expect(k.edit(k.Org, "Edited")).To(Succeed())
			syncNow(k.Env, k.it, value)
			Expect(k.title("it")).To(Equal("Declared"))
		}
	})

	It("uses no list that was read earlier", func() {
		env := Start(latest)
		Expect(env.Org.AddDatasource(standin.Datasource{UID: "prom", Name: "Prom", Type: "prometheus"})).To(Succeed())
		env.ExpectReady(env.Apply(shop, fmt.Sprintf("json: %q", shopWithInput("A"))))
		Expect(env.Org.EditDatasource("prom", func(d *standin.Datasource) { d.Name = "Renamed" })).To(Succeed())
		syncNow(env, shop, "1")
		status, _ := env.Status(shop)
		Expect(status.Instances[0].Bindings).To(ContainSubstring("Renamed"))
	})

	It("retries what Grafana refused", func() {
		env := Start(latest)
		stopFault := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Status: 400, Body: `{"message": "no"}`})
		env.ExpectFailure(env.Apply(shop, Inline("shop", "A")), "Rejected")
		syncNow(env, shop, "still refused")
		Expect(env.Ready(shop)).To(HavePrefix("False Rejected"))
		stopFault()
		syncNow(env, shop, "mended")
		Expect(env.Ready(shop)).To(HavePrefix("True "))
	})

	It("downloads once for each value", func() {
		env, s := downloadedShop("")
		s.content.Store(shopWithInput("B"))
		syncNow(env, shop, "1")
		Expect(env.InGrafana("shop").Title).To(Equal("B"))

		env.StopOperator()
		s.content.Store(shopWithInput("A"))
		env.Patch(shop, "metadata: {annotations: {"+api.SyncNowAnnotation+": while it was down}}")
		env.StartOperator()
		syncNow(env, shop, "while it was down")
		restartWith(env, s, shopWithInput("C"))
		Expect(expectShopUnchanged(env)).To(BeEmpty())

		// A request that the server fails is echoed with that outcome, and outlives a restart.
		s.content.Store("")
		syncNow(env, shop, "2")
		Expect(env.Ready(shop)).To(HavePrefix("False DownloadFailed"))
		restartWith(env, s, shopWithInput("C"))
		env.ExpectTitle("shop", "C")
	})

	It("waits while the resource is suspended, and not for a missing source", func() {
		env := Start(latest)
		env.ExpectFailure(env.Apply(shop, "configMapRef: {name: late}"), "SourceNotFound")
		syncNow(env, shop, "1")

		env.Patch(shop, "{metadata: {annotations: {"+api.SyncNowAnnotation+": '2'}}, spec: {suspend: true}}")
		Eventually(env.Ready).WithArguments(shop).Should(HavePrefix("Unknown Suspended"))
		status, _ := env.Status(shop)
		Expect(status.LastHandledSyncNow).To(Equal("1"))
		Expect(explainAs(env, Cluster.AdminKubeconfig, "shop")).To(ContainSubstring(api.SyncNowAnnotation + "=2 has not been handled"))
		env.Patch(shop, "spec: {suspend: false}")
		syncNow(env, shop, "2")
	})

	It("is echoed even if no Grafana can say which generation it has", func() {
		env := Start(latest)
		for _, name := range []string{"shop-2b4c5d6f7g", "shop-8h9k2m4t5b"} {
			env.SetConfigMap(name, map[string]string{"app": "shop"}, map[string]string{"shop.json": JSON("shop", name)})
		}
		env.Apply(shop, "configMapSelector: {matchLabels: {app: shop}}\ninstanceSelector: {matchLabels: {team: none}}")
		env.ExpectFailure(shop, "NoMatchingInstance")
		syncNow(env, shop, "1")
	})

	It("reaches all members of a set", func() {
		env := Start(latest)
		env.SetConfigMap("all", map[string]string{"set": "all"}, map[string]string{"a.json": JSON("a", "A"), "b.json": JSON("b", "B")})
		set := env.Apply(Ref{Kind: "GrafanaDashboardSet", Name: "all"}, "configMapSelector: {matchLabels: {set: all}}")
		env.ExpectReady(set, "all 2 dashboards")
		for _, value := range []string{"1", "2"} {
			for _, uid := range []string{"a", "b"} {
				Expect(env.Org.EditInBrowser(uid, func(json map[string]any) { json["title"] = "Edited " + uid })).To(Succeed())
			}
			env.Kubectl("", "annotate", "hbds", "all", "--overwrite", api.SyncNowAnnotation+"="+value)
			env.Kubectl("", "wait", "hbds", "all", "--timeout=20s", "--for=jsonpath={.status.lastHandledSyncNow}="+value)
			Expect(env.InGrafana("a").Title + env.InGrafana("b").Title).To(Equal("AB"))
			Expect(env.Ready(set)).To(HavePrefix("True "))
		}
	})

	It("waits for the members of a new set", func() {
		env := Start(latest)
		env.SetConfigMap("all", map[string]string{"set": "all"}, map[string]string{"a.json": JSON("a", "A")})
		env.StopOperator()
		set := env.Apply(Ref{Kind: "GrafanaDashboardSet", Name: "all"}, "configMapSelector: {matchLabels: {set: all}}")
		env.Kubectl("", "annotate", "hbds", "all", api.SyncNowAnnotation+"=1")
		env.StartOperator()
		syncNow(env, set, "1")
		Expect(env.Ready(set)).To(HavePrefix("True "))
	})

	It("probes a Grafana and syncs everything on it", func() {
		env := Prepare(latest)
		env.Options.ProbeInterval = time.Hour
		env.StartOperator()
		request := func(value string) {
			env.Patch(mainGrafana, "metadata: {annotations: {hashboard.dev/sync-now: "+value+"}}")
			Eventually(func() string { status, _ := env.Status(mainGrafana); return status.LastHandledSyncNow }).Should(Equal(value))
		}
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")))
		retitleShop(env, "Edited")
		request("first")
		env.ExpectTitle("shop", "Shop")

		env.Grafana.FailDatabase(true)
		request("second")
		Expect(env.Ready(mainGrafana)).To(HavePrefix("False"))
	})
})

// syncNow returns as soon as the status has the value, as a script would.
func syncNow(env *Env, ref Ref, value string) {
	GinkgoHelper()
	env.Patch(ref, fmt.Sprintf("metadata: {annotations: {%s: %q}}", api.SyncNowAnnotation, value))
	Eventually(func() string { status, _ := env.Status(ref); return status.LastHandledSyncNow }).Should(Equal(value))
}
