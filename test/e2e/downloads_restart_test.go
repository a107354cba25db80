package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// shopWithInput has an input, as nearly every dashboard on grafana.com does.
func shopWithInput(title string) string {
	return `{"uid": "shop", "title": "` + title + `", "__inputs": [{"name": "DS", "type": "datasource", "pluginId": "prometheus"}],
		"panels": [{"id": 1, "datasource": {"uid": "${DS}"}}]}`
}

// downloadedShop returns a world whose dashboard "shop" was downloaded, with the title A.
func downloadedShop(t *testing.T, spec string) (*World, *site) {
	w := allowingLoopback(t)
	w.StartOperator()
	w.Expect(w.Org.AddDatasource(standin.Datasource{UID: "prom", Name: "Prom", Type: "prometheus"})).To(Succeed())
	s := newSite(w, anyone)
	s.content.Store(shopWithInput("A"))
	w.ExpectReady(w.Apply(shop, "url: "+s.URL+"/shop.json\n"+often+spec))
	w.ExpectReady(mainGrafana)
	return w, s
}

// restartWith restarts the operator once the server has this content, or refuses for "".
func restartWith(w *World, s *site, content string) {
	w.StopOperator()
	s.content.Store(content)
	w.ResetRequests()
	w.StartOperator()
}

// expectShopUnchanged lets the dashboard be checked a few times, and returns the writes since the restart.
func expectShopUnchanged(w *World) (writes []string) {
	w.T.Helper()
	w.Eventually(w.Requested).WithArguments("GET", "/api/dashboards/uid/shop").Should(BeNumerically(">=", 8), "probes read it too")
	w.Expect(w.Held("shop").Title).To(Equal("A"))
	w.Expect(w.Ready(shop)).To(HavePrefix("True "))
	return w.Writes()
}

func TestARestartKeepsToTheDownloadInUse(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ spec, content string }{
		"the same content":           {"", shopWithInput("A")},
		"other content":              {"", shopWithInput("B")},
		"other content, in the hour": {"contentCacheDuration: 1h", shopWithInput("B")},
		"a server that refuses":      {"contentCacheDuration: 1h", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w, s := downloadedShop(t, test.spec)
			restartWith(w, s, test.content)
			w.Expect(expectShopUnchanged(w)).To(BeEmpty())
		})
	}
}

func TestARestartKeepsToADownloadedLibraryPanel(t *testing.T) {
	w := allowingLoopback(t)
	w.StartOperator()
	s := newSite(w, anyone)
	s.content.Store(`{"uid": "it", "type": "text", "title": "A"}`)
	w.ExpectReady(w.Apply(Ref{Kind: "GrafanaLibraryPanel", Name: "it"}, often+"url: "+s.URL))
	w.ExpectReady(mainGrafana)
	restartWith(w, s, `{"uid": "it", "type": "text", "title": "B"}`)
	w.Eventually(w.Requested).WithArguments("GET", "/api/library-elements/it").Should(BeNumerically(">=", 8))
	w.Expect(w.Writes()).To(BeEmpty())
}

func TestAnUpgradeKeepsToTheDownloadInUse(t *testing.T) {
	w, s := downloadedShop(t, "contentCacheDuration: 1h")
	w.StopOperator()
	w.Kubectl("", "patch", "grafanadashboard", "shop", "--subresource=status", "--type=merge", "-p", `{"status": {"download": null}}`)
	restartWith(w, s, shopWithInput("B"))
	w.Expect(expectShopUnchanged(w)).To(ConsistOf(HaveSuffix("/shop/status")))
	restartWith(w, s, "")
	w.Expect(expectShopUnchanged(w)).To(BeEmpty())
}

func TestChecksForChangesWriteNothingAndGoOnAfterARestart(t *testing.T) {
	w, s := downloadedShop(t, "contentCacheDuration: 1s")
	w.ResetRequests()
	w.Eventually(s.confirmations.Load).Should(BeNumerically(">=", 3))
	w.Expect(w.Writes()).To(BeEmpty())

	restartWith(w, s, shopWithInput("B"))
	w.ExpectTitle("shop", "B")
	w.ExpectEvent(shop, "^Normal ContentChanged: .*/shop.json changed from "+checksum(shopWithInput("A"))+" to "+checksum(shopWithInput("B"))+"$")
}

func TestAfterARestartTheSameFileIsRestoredIfTheServerStillHadIt(t *testing.T) {
	w, s := downloadedShop(t, "")
	restartWith(w, s, shopWithInput("A"))
	w.Eventually(s.downloads.Load).Should(BeEquivalentTo(2))
	s.content.Store(shopWithInput("B"))
	w.Expect(w.Org.DeleteDashboard("shop")).To(Succeed())
	w.ExpectTitle("shop", "A")
}

func TestAFileThatIsNeededWaitsForItsServer(t *testing.T) {
	w, s := downloadedShop(t, "")
	restartWith(w, s, "")
	w.Expect(w.Org.DeleteDashboard("shop")).To(Succeed())
	w.ExpectFailure(shop, "DownloadFailed", "403")
	s.content.Store(shopWithInput("A"))
	w.ExpectTitle("shop", "A")
	w.ExpectReady(shop)
}

func TestToleratedDriftNeedsNoFile(t *testing.T) {
	w, s := downloadedShop(t, "driftPolicy: Report")
	retitleShop(w, "Edited")
	w.ExpectEvent(shop, "Drifted")
	restartWith(w, s, shopWithInput("B"))
	w.Eventually(w.Requested).WithArguments("GET", "/api/dashboards/uid/shop").Should(BeNumerically(">=", 8))
	w.Expect(w.Writes()).To(BeEmpty())
}

func TestAnotherAddressIsDownloadedAfterARestart(t *testing.T) {
	w, s := downloadedShop(t, "")
	w.StopOperator()
	w.Patch(shop, "spec: {url: '"+s.URL+"/shop.json?ref=v2'}")
	restartWith(w, s, shopWithInput("B"))
	w.ExpectTitle("shop", "B")
	w.ExpectEvent(shop, "^Normal ContentChanged: ")
}

func TestAnEarlierRevisionOnGrafanaComIsDownloadedAgain(t *testing.T) {
	w := allowingLoopback(t)
	var newest atomic.Int64
	newest.Store(1)
	routes := http.NewServeMux()
	routes.HandleFunc("/api/dashboards/7/revisions", func(reply http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(reply, `{"items": [{"revision": %d}]}`, newest.Load())
	})
	routes.HandleFunc("/api/dashboards/7/revisions/{n}/download", func(reply http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(reply, JSON("shop", "Revision "+r.PathValue("n")))
	})
	mirror := httptest.NewServer(routes)
	t.Cleanup(mirror.Close)
	w.Options.Downloads.GrafanaComURL = mirror.URL
	w.StartOperator()
	w.ExpectReady(w.Apply(shop, "grafanaCom: {id: 7}"))

	w.StopOperator()
	newest.Store(2)
	w.Grafana.Wipe()
	w.StartOperator()
	w.ExpectTitle("shop", "Revision 1")
	syncNow(w, shop, "1")
	w.Expect(w.Held("shop").Title).To(Equal("Revision 2"))
}

// bulky returns a dashboard of which a cache of 3000 bytes has room for one.
func bulky(uid string) string {
	noise := make([]byte, 2000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return strings.Replace(JSON(uid, uid), "{", fmt.Sprintf(`{"description": "%x", `, noise), 1)
}

func TestAnEvictedFileHoldsUpNoWorker(t *testing.T) {
	t.Parallel()
	for name, need := range map[string]func(*World){
		"of a Grafana": func(w *World) { w.Expect(w.Org.DeleteDashboard("shop")).To(Succeed()) },
		"of the loop":  func(w *World) { w.SetConfigMap("layer", nil, map[string]string{"values": "editable: false"}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := allowingLoopback(t)
			w.Options.Workers, w.Options.Downloads.CacheBytes, w.Options.Downloads.Timeout = 1, 3000, time.Hour
			w.StartOperator()
			var requests atomic.Int64
			answer := make(chan struct{})
			slow, other := newSite(w, func(*http.Request) bool {
				if requests.Add(1) > 1 {
					select {
					case <-answer:
					case <-t.Context().Done():
					}
				}
				return true
			}), newSite(w, anyone)
			slow.content.Store(bulky("shop"))
			other.content.Store(bulky("other"))
			w.SetConfigMap("layer", nil, map[string]string{"values": "editable: true"})
			w.ExpectReady(w.Apply(shop, often+"valuesFrom: [{configMapRef: {name: layer}}]\nurl: "+slow.URL))
			w.ExpectReady(w.Apply(Dashboard("other"), "url: "+other.URL))

			need(w)
			w.Eventually(requests.Load).Should(BeEquivalentTo(2))
			w.ExpectReady(w.Apply(Dashboard("third"), Inline("third", "Third")))
			close(answer)
			w.Eventually(func() map[string]any { return w.Held("shop").JSON }).Should(HaveKeyWithValue("editable", name == "of a Grafana"))
			w.ExpectReady(shop)
		})
	}
}

func TestANewResourceGetsWhatTheServerHasNow(t *testing.T) {
	w, s := downloadedShop(t, "")
	s.content.Store(shopWithInput("B"))
	w.ExpectReady(w.Apply(Dashboard("later"), "uid: later\nurl: "+s.URL+"/shop.json"))
	w.Expect([]string{w.Held("shop").Title, w.Held("later").Title}).To(Equal([]string{"A", "B"}))
}

func TestALostFileIsLogged(t *testing.T) {
	w, s := downloadedShop(t, "")
	restartWith(w, s, shopWithInput("B"))
	w.Eventually(w.Log).Should(MatchRegexp("can't be had again.*shop.json"))
}
