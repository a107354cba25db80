package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// In these tests the operator has lost the file A, mostly by a restart, and the server has another in its place.

// layeredShop is downloadedShop with a layer.
func layeredShop(t *testing.T, spec string) (*World, *site) {
	w, s := downloadedShop(t, spec)
	w.SetConfigMap("layer", nil, map[string]string{"values": "editable: true"})
	w.Patch(shop, "spec: {valuesFrom: [{configMapRef: {name: layer}}]}")
	w.Eventually(func() map[string]any { return w.Held("shop").JSON }).Should(HaveKey("editable"))
	w.ExpectReady(shop)
	return w, s
}

func replaceFile(w *World, s *site, content string) {
	before := s.downloads.Load()
	restartWith(w, s, content)
	w.Eventually(s.downloads.Load).Should(BeNumerically(">", before))
}

func expectFileGone(w *World) {
	w.T.Helper()
	w.ExpectFailure(shop, "DownloadFailed", "the file in use is gone from", "hashboard.dev/sync-now")
}

func deleteShop(w *World) { w.Expect(w.Org.DeleteDashboard("shop")).To(Succeed()) }
func editShop(w *World)   { retitleShop(w, "Edited") }
func editValues(w *World) { w.Patch(shop, "spec: {values: {editable: false}}") }

func TestALostFileGivesWayToRefillOrToRenderAChange(t *testing.T) {
	t.Parallel()
	for name, need := range map[string]func(*World){
		"a deletion": deleteShop,
		"a wipe that gives the datasource another uid": func(w *World) {
			w.Grafana.Wipe()
			w.Expect(w.Org.AddDatasource(standin.Datasource{UID: "new", Name: "Prom", Type: "prometheus"})).To(Succeed())
		},
		"other values":  editValues,
		"another layer": func(w *World) { w.SetConfigMap("layer", nil, map[string]string{"values": "editable: false"}) },
	} {
		t.Run(name, func(t *testing.T) {
			w, s := layeredShop(t, "")
			replaceFile(w, s, shopWithInput("B"))
			need(w)
			w.ExpectTitle("shop", "B")
			w.ExpectEvent(shop, "^Normal ContentChanged: .* the server no longer has it")
		})
	}
}

func TestALostFileIsOtherwiseAwaited(t *testing.T) {
	t.Parallel()
	const broken = `{"uid": "shop"`
	for name, test := range map[string]struct {
		content string
		need    func(*World)
	}{
		"drift": {shopWithInput("B"), editShop},
		"a renamed datasource": {shopWithInput("B"), func(w *World) {
			w.Expect(w.Org.EditDatasource("prom", func(d *standin.Datasource) { d.Name = "Renamed" })).To(Succeed())
		}},
		"another uid and drift":        {JSON("other", "B"), editShop},
		"another uid and a deletion":   {JSON("other", "B"), deleteShop},
		"another uid and other values": {JSON("other", "B"), editValues},
		"broken and drift":             {broken, editShop},
		"broken and a deletion":        {broken, deleteShop},
		"broken and other values":      {broken, editValues},
	} {
		t.Run(name, func(t *testing.T) {
			w, s := downloadedShop(t, "")
			replaceFile(w, s, test.content)
			test.need(w)
			expectFileGone(w)
			w.Expect(w.Requested("POST", save) + w.Requested("DELETE", "/api/dashboards/uid/shop")).To(BeZero())

			s.content.Store(shopWithInput("A"))
			w.ExpectReady(shop)
			w.ExpectTitle("shop", "A")
		})
	}
}

func TestALostFileIsNotReplacedForAGrafanaThatNeverHeldIt(t *testing.T) {
	w, s := downloadedShop(t, "")
	second := w.NewGrafana("second", latest)
	w.ExpectFailure(shop, "DatasourceNotFound")
	replaceFile(w, s, shopWithInput("B"))
	expectFileGone(w)
	w.Expect(w.Held("shop").Title).To(Equal("A"))

	w.Expect(second.Org(1).AddDatasource(standin.Datasource{UID: "p", Name: "P", Type: "prometheus"})).To(Succeed())
	syncNow(w, shop, "1")
	w.Expect(w.Held("shop").Title).To(Equal("B"))
	w.ExpectReady(shop)
}

func TestALostFileIsNotReplacedForAChangeThatRendersTheSame(t *testing.T) {
	w, s := layeredShop(t, "driftPolicy: Report")
	editShop(w)
	w.ExpectEvent(shop, "Drifted")
	replaceFile(w, s, shopWithInput("B"))

	w.Kubectl("", "label", "configmap", "layer", "team=shop")
	w.Patch(shop, "spec: {suspend: true}")
	w.Eventually(w.Ready).WithArguments(shop).Should(HavePrefix("Unknown Suspended"))
	w.Patch(shop, "spec: {suspend: false}")
	w.ExpectReady(shop)
	w.Expect(w.Held("shop").Title).To(Equal("Edited"))

	w.Patch(shop, `spec: {permissions: '{"item": []}'}`)
	w.ExpectFailure(shop, "InvalidSpec", "spec.permissions")
}

func TestALostFileThatIsBackOnTheServerRefills(t *testing.T) {
	w, s := downloadedShop(t, "")
	replaceFile(w, s, shopWithInput("B"))
	w.Consistently(s.confirmations.Load, "1500ms").Should(BeZero(), "the server is left alone past the first backoff, as nothing needs the file")
	s.content.Store(shopWithInput("A"))
	deleteShop(w)
	w.ExpectTitle("shop", "A")
}

func TestALostFileGivesWayAfterAnEvictionToo(t *testing.T) {
	w := allowingLoopback(t)
	w.Options.Downloads.CacheBytes = 3000
	w.StartOperator()
	s, other := newSite(w, anyone), newSite(w, anyone)
	s.content.Store(bulky("shop"))
	other.content.Store(bulky("other"))
	w.ExpectReady(w.Apply(shop, often+"url: "+s.URL))
	w.ExpectReady(w.Apply(Dashboard("other"), "url: "+other.URL))
	s.content.Store(JSON("shop", "B"))
	editShop(w)
	expectFileGone(w)
	deleteShop(w)
	w.ExpectTitle("shop", "B")
}

func TestAccessCanBeClosedWhileAFileIsLost(t *testing.T) {
	w, s := downloadedShop(t, viewersOnly)
	replaceFile(w, s, shopWithInput("B"))
	editShop(w)
	expectFileGone(w)
	w.Expect(w.Org.SetDashboardPermissions("shop", editors)).To(Succeed())
	w.Eventually(func() []standin.Permission { return w.Held("shop").Permissions }, 15*time.Second).Should(ConsistOf(HaveField("Role", "Viewer")))
}
