package specs

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A downloaded file", Label("downloads"), func() {
	It("is downloaded again for a new resource", func() {
		env, s := downloadedShop("")
		s.content.Store(shopWithInput("B"))
		env.ExpectReady(env.Apply(Dashboard("later"), "uid: later\nurl: "+s.URL+"/shop.json"))
		Expect([]string{env.InGrafana("shop").Title, env.InGrafana("later").Title}).To(Equal([]string{"A", "B"}))
	})

	Describe("blocks no worker while it is fetched again after an eviction", func() {
		for name, need := range map[string]func(*Env){
			"a deleted dashboard needs it": func(env *Env) { Expect(env.Org.DeleteDashboard("shop")).To(Succeed()) },
			"a changed layer needs it":     func(env *Env) { env.SetConfigMap("layer", nil, map[string]string{"values": "editable: false"}) },
		} {
			It("when "+name, func() {
				env := allowingLoopback()
				env.Options.Workers, env.Options.Downloads.CacheBytes, env.Options.Downloads.Timeout = 1, 3000, time.Hour
				env.StartOperator()
				var requests atomic.Int64
				answer, ended := make(chan struct{}), make(chan struct{})
				defer close(ended)
				slow, other := newFileServer(func(*http.Request) bool {
					if requests.Add(1) > 1 {
						select {
						case <-answer:
						case <-ended:
						}
					}
					return true
				}), newFileServer(anyone)
				slow.content.Store(bulky("shop"))
				other.content.Store(bulky("other"))
				env.SetConfigMap("layer", nil, map[string]string{"values": "editable: true"})
				env.ExpectReady(env.Apply(shop, resyncOften+"valuesFrom: [{configMapRef: {name: layer}}]\nurl: "+slow.URL))
				env.ExpectReady(env.Apply(Dashboard("other"), "url: "+other.URL))

				need(env)
				Eventually(requests.Load).Should(BeEquivalentTo(2))
				env.ExpectReady(env.Apply(Dashboard("third"), Inline("third", "Third")))
				close(answer)
				Eventually(func() map[string]any { return env.InGrafana("shop").JSON }).Should(HaveKeyWithValue("editable", name == "a deleted dashboard needs it"))
				env.ExpectReady(shop)
			})
		}
	})

	When("the operator restarts", func() {
		Describe("stays in use", func() {
			for name, test := range map[string]struct{ spec, content string }{
				"the same content":           {"", shopWithInput("A")},
				"other content":              {"", shopWithInput("B")},
				"other content, in the hour": {"contentCacheDuration: 1h", shopWithInput("B")},
				"a server that refuses":      {"contentCacheDuration: 1h", ""},
			} {
				It("given "+name, func() {
					env, s := downloadedShop(test.spec)
					restartWith(env, s, test.content)
					Expect(expectShopUnchanged(env)).To(BeEmpty())
				})
			}
		})

		It("stays in use for a library panel", func() {
			env := allowingLoopback()
			env.StartOperator()
			s := newFileServer(anyone)
			s.content.Store(`{"uid": "it", "type": "text", "title": "A"}`)
			env.ExpectReady(env.Apply(Ref{Kind: "GrafanaLibraryPanel", Name: "it"}, resyncOften+"url: "+s.URL))
			env.ExpectReady(mainGrafana)
			restartWith(env, s, `{"uid": "it", "type": "text", "title": "B"}`)
			Eventually(env.CountRequests).WithArguments("GET", "/api/library-elements/it").Should(BeNumerically(">=", 8))
			Expect(env.Writes()).To(BeEmpty())
		})

		It("stays in use if the status is from a release that didn't record it", func() {
			env, s := downloadedShop("contentCacheDuration: 1h")
			env.StopOperator()
			env.Kubectl("", "patch", "grafanadashboard", "shop", "--subresource=status", "--type=merge", "-p", `{"status": {"download": null}}`)
			restartWith(env, s, shopWithInput("B"))
			Expect(expectShopUnchanged(env)).To(ConsistOf(HaveSuffix("/shop/status")))
			restartWith(env, s, "")
			Expect(expectShopUnchanged(env)).To(BeEmpty())
		})

		It("is still checked for changes, and a check writes nothing", func() {
			env, s := downloadedShop("contentCacheDuration: 1s")
			env.ResetRequests()
			Eventually(s.confirmations.Load).Should(BeNumerically(">=", 3))
			Expect(env.Writes()).To(BeEmpty())

			restartWith(env, s, shopWithInput("B"))
			env.ExpectTitle("shop", "B")
			env.ExpectEvent(shop, "^Normal ContentChanged: .*/shop.json changed from "+checksum(shopWithInput("A"))+" to "+checksum(shopWithInput("B"))+"$")
		})

		It("restores a deleted dashboard if the server still had it at the restart", func() {
			env, s := downloadedShop("")
			restartWith(env, s, shopWithInput("A"))
			Eventually(s.downloads.Load).Should(BeEquivalentTo(2))
			s.content.Store(shopWithInput("B"))
			Expect(env.Org.DeleteDashboard("shop")).To(Succeed())
			env.ExpectTitle("shop", "A")
		})

		It("is waited for if it is needed and its server refuses", func() {
			env, s := downloadedShop("")
			restartWith(env, s, "")
			Expect(env.Org.DeleteDashboard("shop")).To(Succeed())
			env.ExpectFailure(shop, "DownloadFailed", "403")
			s.content.Store(shopWithInput("A"))
			env.ExpectTitle("shop", "A")
			env.ExpectReady(shop)
		})

		It("is not needed for drift that is tolerated", func() {
			env, s := downloadedShop("driftPolicy: Report")
			retitleShop(env, "Edited")
			env.ExpectEvent(shop, "Drifted")
			restartWith(env, s, shopWithInput("B"))
			Eventually(env.CountRequests).WithArguments("GET", "/api/dashboards/uid/shop").Should(BeNumerically(">=", 8))
			Expect(env.Writes()).To(BeEmpty())
		})

		It("is replaced if the address changed meanwhile", func() {
			env, s := downloadedShop("")
			env.StopOperator()
			env.Patch(shop, "spec: {url: '"+s.URL+"/shop.json?ref=v2'}")
			restartWith(env, s, shopWithInput("B"))
			env.ExpectTitle("shop", "B")
			env.ExpectEvent(shop, "^Normal ContentChanged: ")
		})

		It("is downloaded from grafana.com at the revision in use", func() {
			env := allowingLoopback()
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
			DeferCleanup(mirror.Close)
			env.Options.Downloads.GrafanaComURL = mirror.URL
			env.StartOperator()
			env.ExpectReady(env.Apply(shop, "grafanaCom: {id: 7}"))

			env.StopOperator()
			newest.Store(2)
			env.Grafana.Wipe()
			env.StartOperator()
			env.ExpectTitle("shop", "Revision 1")
			syncNow(env, shop, "1")
			Expect(env.InGrafana("shop").Title).To(Equal("Revision 2"))
		})
	})
})

// shopWithInput has an input, as nearly every dashboard on grafana.com does.
func shopWithInput(title string) string {
	return `{"uid": "shop", "title": "` + title + `", "__inputs": [{"name": "DS", "type": "datasource", "pluginId": "prometheus"}],
		"panels": [{"id": 1, "datasource": {"uid": "${DS}"}}]}`
}

// downloadedShop returns an environment whose dashboard "shop" was downloaded, with the title A.
func downloadedShop(spec string) (*Env, *fileServer) {
	env := allowingLoopback()
	env.StartOperator()
	Expect(env.Org.AddDatasource(standin.Datasource{UID: "prom", Name: "Prom", Type: "prometheus"})).To(Succeed())
	s := newFileServer(anyone)
	s.content.Store(shopWithInput("A"))
	env.ExpectReady(env.Apply(shop, "url: "+s.URL+"/shop.json\n"+resyncOften+spec))
	env.ExpectReady(mainGrafana)
	return env, s
}

// restartWith restarts the operator once the server has this content, or refuses for "".
func restartWith(env *Env, s *fileServer, content string) {
	env.StopOperator()
	s.content.Store(content)
	env.ResetRequests()
	env.StartOperator()
}

// expectShopUnchanged lets the dashboard be checked a few times, and returns the writes since the restart.
func expectShopUnchanged(env *Env) (writes []string) {
	GinkgoHelper()
	Eventually(env.CountRequests).WithArguments("GET", "/api/dashboards/uid/shop").Should(BeNumerically(">=", 8), "probes read it too")
	Expect(env.InGrafana("shop").Title).To(Equal("A"))
	Expect(env.Ready(shop)).To(HavePrefix("True "))
	return env.Writes()
}

// bulky returns a dashboard of which a cache of 3000 bytes has room for one.
func bulky(uid string) string {
	noise := make([]byte, 2000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return strings.Replace(JSON(uid, uid), "{", fmt.Sprintf(`{"description": "%x", `, noise), 1)
}
