package specs

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// The operator loses the file with the title A, in most of these specs by a restart.
var _ = Describe("A downloaded file that the operator has lost and the server has replaced", Label("downloads"), func() {
	Describe("gives way to the new file when the dashboard must be restored or rendered again", func() {
		for name, need := range map[string]func(*Env){
			"a deletion": deleteShop,
			"a wipe that gives the datasource another uid": func(env *Env) {
				env.Grafana.Wipe()
				Expect(env.Org.AddDatasource(standin.Datasource{UID: "new", Name: "Prom", Type: "prometheus"})).To(Succeed())
			},
			"other values":  editValues,
			"another layer": func(env *Env) { env.SetConfigMap("layer", nil, map[string]string{"values": "editable: false"}) },
		} {
			It("after "+name, func() {
				env, s := layeredShop("")
				replaceFile(env, s, shopWithInput("B"))
				need(env)
				env.ExpectTitle("shop", "B")
				env.ExpectEvent(shop, "^Normal ContentChanged: .* the server no longer has it")
			})
		}
	})

	Describe("is waited for otherwise", func() {
		const broken = `{"uid": "shop"`
		for name, test := range map[string]struct {
			content string
			need    func(*Env)
		}{
			"drift": {shopWithInput("B"), editShop},
			"a renamed datasource": {shopWithInput("B"), func(env *Env) {
				Expect(env.Org.EditDatasource("prom", func(d *standin.Datasource) { d.Name = "Renamed" })).To(Succeed())
			}},
			"another uid and drift":        {JSON("other", "B"), editShop},
			"another uid and a deletion":   {JSON("other", "B"), deleteShop},
			"another uid and other values": {JSON("other", "B"), editValues},
			"broken and drift":             {broken, editShop},
			"broken and a deletion":        {broken, deleteShop},
			"broken and other values":      {broken, editValues},
		} {
			It("after "+name, func() {
				env, s := downloadedShop("")
				replaceFile(env, s, test.content)
				test.need(env)
				expectFileGone(env)
				Expect(env.CountRequests("POST", savePath) + env.CountRequests("DELETE", "/api/dashboards/uid/shop")).To(BeZero())

				s.content.Store(shopWithInput("A"))
				env.ExpectReady(shop)
				env.ExpectTitle("shop", "A")
			})
		}
	})

	It("is missed when its datasource changes, even if the spec has since named a broken source", func() {
		env, s := downloadedShop("")
		env.ExpectFailure(env.Apply(shop, bySelector+resyncOften), "SourceNotFound")
		restartWith(env, s, "")
		Expect(env.Org.EditDatasource("prom", func(d *standin.Datasource) { d.Name = "Renamed" })).To(Succeed())
		env.ExpectFailure(shop, "SourceNotFound", "the last good version cannot be restored")
	})

	It("is not replaced for a Grafana that never had the dashboard", func() {
		env, s := downloadedShop("")
		second := env.NewGrafana("second", latest)
		env.ExpectFailure(shop, "DatasourceNotFound")
		replaceFile(env, s, shopWithInput("B"))
		expectFileGone(env)
		Expect(env.InGrafana("shop").Title).To(Equal("A"))

		Expect(second.Org(1).AddDatasource(standin.Datasource{UID: "p", Name: "P", Type: "prometheus"})).To(Succeed())
		syncNow(env, shop, "1")
		Expect(env.InGrafana("shop").Title).To(Equal("B"))
		env.ExpectReady(shop)
	})

	It("is not replaced for a change that renders the same dashboard", func() {
		env, s := layeredShop("driftPolicy: Report")
		editShop(env)
		env.ExpectEvent(shop, "Drifted")
		replaceFile(env, s, shopWithInput("B"))

		env.Kubectl("", "label", "configmap", "layer", "team=shop")
		env.Patch(shop, "spec: {suspend: true}")
		Eventually(env.Ready).WithArguments(shop).Should(HavePrefix("Unknown Suspended"))
		env.Patch(shop, "spec: {suspend: false}")
		env.ExpectReady(shop)
		Expect(env.InGrafana("shop").Title).To(Equal("Edited"))

		env.Patch(shop, `spec: {permissions: '{"item": []}'}`)
		env.ExpectFailure(shop, "InvalidSpec", "spec.permissions")
	})

	It("restores the dashboard once it is back on the server", func() {
		env, s := downloadedShop("")
		replaceFile(env, s, shopWithInput("B"))
		Consistently(s.confirmations.Load, "1500ms").Should(BeZero(), "the server is left alone past the first backoff, as nothing needs the file")
		s.content.Store(shopWithInput("A"))
		deleteShop(env)
		env.ExpectTitle("shop", "A")
	})

	It("gives way after an eviction from the cache too", func() {
		env := allowingLoopback()
		env.Options.Downloads.CacheBytes = 3000
		env.StartOperator()
		s, other := newFileServer(anyone), newFileServer(anyone)
		s.content.Store(bulky("shop"))
		other.content.Store(bulky("other"))
		env.ExpectReady(env.Apply(shop, resyncOften+"url: "+s.URL))
		env.ExpectReady(env.Apply(Dashboard("other"), "url: "+other.URL))
		s.content.Store(JSON("shop", "B"))
		editShop(env)
		expectFileGone(env)
		deleteShop(env)
		env.ExpectTitle("shop", "B")
	})

	It("doesn't keep permissions from being corrected", func() {
		env, s := downloadedShop(viewersOnly)
		replaceFile(env, s, shopWithInput("B"))
		editShop(env)
		expectFileGone(env)
		Expect(env.Org.SetDashboardPermissions("shop", editors)).To(Succeed())
		Eventually(func() []standin.Permission { return env.InGrafana("shop").Permissions }, 15*time.Second).Should(ConsistOf(HaveField("Role", "Viewer")))
	})

	It("is named in the log", func() {
		env, s := downloadedShop("")
		restartWith(env, s, shopWithInput("B"))
		Eventually(env.Log).Should(MatchRegexp("can't be had again.*shop.json"))
	})
})

// layeredShop is downloadedShop with a layer.
func layeredShop(spec string) (*Env, *fileServer) {
	env, s := downloadedShop(spec)
	env.SetConfigMap("layer", nil, map[string]string{"values": "editable: true"})
	env.Patch(shop, "spec: {valuesFrom: [{configMapRef: {name: layer}}]}")
	Eventually(func() map[string]any { return env.InGrafana("shop").JSON }).Should(HaveKey("editable"))
	env.ExpectReady(shop)
	return env, s
}

func replaceFile(env *Env, s *fileServer, content string) {
	before := s.downloads.Load()
	restartWith(env, s, content)
	Eventually(s.downloads.Load).Should(BeNumerically(">", before))
}

func expectFileGone(env *Env) {
	GinkgoHelper()
	env.ExpectFailure(shop, "DownloadFailed", "the file in use is gone from", "hashboard.dev/sync-now")
}

func deleteShop(env *Env) { Expect(env.Org.DeleteDashboard("shop")).To(Succeed()) }
func editShop(env *Env)   { retitleShop(env, "Edited") }
func editValues(env *Env) { env.Patch(shop, "spec: {values: {editable: false}}") }
