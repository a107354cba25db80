package specs

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A public link", Label("dashboards"), func() {
	It("gets a token that fits Grafana's column if none is declared", func() {
		env := Start(latest)
		status := env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"publicSharing: {}"))
		Expect(linkOfShop(env).AccessToken).To(MatchRegexp("^[0-9a-f]{32}$"))
		Expect(status.Instances[0].PublicURL).To(HaveSuffix("/" + linkOfShop(env).AccessToken))
	})

	It("keeps its URL if its token has dashes", func() {
		env := Start(standin.Options{Profile: standin.Grafana12})
		link := sharedByHand(env, 1, "shop", dashedToken)
		for _, declared := range []string{dashedToken, token} {
			status := env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"adopt: true\npublicSharing: {accessToken: "+declared+"}"))
			Expect(status.Instances[0].PublicURL).To(HaveSuffix("/" + dashedToken))
			Expect(linkOfShop(env)).To(Equal(link))
		}
	})

	It("keeps such a URL through a wipe", func() {
		env := Start(standin.Options{Profile: standin.Grafana12})
		sharedByHand(env, 1, "shop", dashedToken)
		for _, declared := range []string{dashedToken, token} {
			env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"adopt: true\npublicSharing: {accessToken: "+declared+"}"))
			env.Grafana.Wipe()
			Eventually(func() string { return linkOfShop(env).AccessToken }).ShouldNot(BeEmpty())
			Expect(linkOfShop(env).AccessToken).To(Equal(declared))
		}
	})

	It("keeps the URL that grafana-operator gave it through a migration", func() {
		env := Start(latest)
		link := sharedByHand(env, 1, "shop", token)
		old := func(metadata string) string {
			return `apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: shop, namespace: ` + env.Namespace + metadata + `}
spec: {instanceSelector: {}, publicSharing: {}, json: '{"uid": "shop", "title": "Migrated"}'}`
		}
		dir := Files(map[string]string{"shop.yaml": old(""), "live.yaml": old(", uid: " + dashedToken)})
		converted := runOffline("", "migrate", filepath.Join(dir, "shop.yaml"), "--live", filepath.Join(dir, "live.yaml"))
		expectExit(converted, 0)
		env.Kubectl(converted.Out, "apply", "-f", "-")
		Expect(env.ExpectReady(shop).Instances[0].PublicURL).To(HaveSuffix("/" + token))
		Expect(linkOfShop(env)).To(Equal(link))
		env.Grafana.Wipe()
		Eventually(func() standin.Share { return linkOfShop(env) }).Should(HaveField("AccessToken", token))
	})

	It("is not deleted for a new token that another link has", func() {
		env := Start(latest)
		sharing := func(fields string) string {
			return Inline("shop", "Shop") + resyncOften + "publicSharing: {" + fields + "}"
		}
		env.Grafana.AddOrg(2)
		sharedByHand(env, 2, "theirs", otherToken)
		env.ExpectFailure(env.Apply(shop, sharing("accessToken: '"+otherToken+"'")), "InvalidSpec", "another public link", "choose another")
		env.ExpectReady(env.Apply(shop, sharing("accessToken: "+token)))
		link := linkOfShop(env)

		status := env.ExpectFailure(env.Apply(shop, sharing("accessToken: '"+otherToken+"'")), "InvalidSpec", "another public link", "choose another")
		Expect(status.Instances[0].PublicURL).To(HaveSuffix("/" + token))
		Expect(linkOfShop(env)).To(Equal(link))

		Expect(env.Grafana.Org(2).EditShare("theirs", func(s *standin.Share) { s.Enabled = false })).To(Succeed())
		env.ExpectFailure(env.Apply(shop, sharing("enabled: false, accessToken: '"+otherToken+"'")), "InvalidSpec", "another public link")
		Expect(linkOfShop(env)).To(Equal(standin.Share{UID: link.UID, AccessToken: token}), "the old link is paused meanwhile")
		Expect(env.CountRequests("DELETE", shopLink)).To(BeZero())

		Expect(env.Grafana.Org(2).DeleteShare("theirs")).To(Succeed())
		env.ExpectReady(env.Apply(shop, sharing("accessToken: '"+otherToken+"'")))
		Expect(linkOfShop(env)).To(And(HaveField("AccessToken", otherToken), HaveField("Enabled", true)))
	})

	It("is put back if its replacement fails", func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"publicSharing: {accessToken: "+token+"}"))

		stopFault := env.Grafana.Inject(standin.Fault{PathPrefix: "/api/public/", Status: 404, Body: "no such route"})
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Shop")+"publicSharing: {accessToken: '"+otherToken+"'}"), "GrafanaError", "proxy")
		Expect(env.Ready(shop)).NotTo(ContainSubstring(otherToken))
		Expect(env.CountRequests("DELETE", shopLink)).To(BeZero())

		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: shopLink, Containing: otherToken, Status: 500})
		stopFault()
		env.ExpectFailure(shop, "GrafanaError", "500", "the old link stays")
		Eventually(func() standin.Share { return linkOfShop(env) }).Should(And(HaveField("AccessToken", token), HaveField("Enabled", true)))
		Expect(env.Events(shop)).NotTo(ContainElement(ContainSubstring("Removed")))
	})
})

const (
	otherToken = "11111111111111111111111111111111"
	shopLink   = "/api/dashboards/uid/shop/public-dashboards"
)

// sharedByHand makes a dashboard and its public link in an organisation, as someone other than this operator did.
func sharedByHand(env *Env, org int64, uid, accessToken string) standin.Share {
	Expect(env.Grafana.Org(org).SaveDashboard(map[string]any{"uid": uid, "title": uid}, "")).To(Succeed())
	env.Grafana.AddToken("by-hand", org)
	request := httptest.NewRequestWithContext(env.Ctx, http.MethodPost, "/api/dashboards/uid/"+uid+"/public-dashboards",
		strings.NewReader(`{"isEnabled": true, "accessToken": "`+accessToken+`"}`))
	request.Header = http.Header{"Authorization": {"Bearer by-hand"}, "Content-Type": {"application/json"}}
	env.Grafana.ServeHTTP(httptest.NewRecorder(), request)
	link, made := env.Grafana.Org(org).Share(uid)
	Expect(made).To(BeTrue())
	return link
}

func linkOfShop(env *Env) standin.Share {
	link, _ := env.Org.Share("shop")
	return link
}
