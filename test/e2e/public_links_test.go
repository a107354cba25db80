package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/tools/lint"
	"hashboard.dev/hashboard/internal/tools/migrate"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const (
	otherToken = "11111111111111111111111111111111"
	shopLink   = "/api/dashboards/uid/shop/public-dashboards"
)

// sharedByHand makes a dashboard and its public link in an organisation, as someone other than this operator did.
func sharedByHand(w *World, org int64, uid, accessToken string) standin.Share {
	w.Expect(w.Grafana.Org(org).SaveDashboard(map[string]any{"uid": uid, "title": uid}, "")).To(Succeed())
	w.Grafana.AddToken("by-hand", org)
	request := httptest.NewRequestWithContext(w.Ctx, http.MethodPost, "/api/dashboards/uid/"+uid+"/public-dashboards",
		strings.NewReader(`{"isEnabled": true, "accessToken": "`+accessToken+`"}`))
	request.Header = http.Header{"Authorization": {"Bearer by-hand"}, "Content-Type": {"application/json"}}
	w.Grafana.ServeHTTP(httptest.NewRecorder(), request)
	link, made := w.Grafana.Org(org).Share(uid)
	w.Expect(made).To(BeTrue())
	return link
}

func linkOfShop(w *World) standin.Share {
	link, _ := w.Org.Share("shop")
	return link
}

func TestALinkWithNoDeclaredTokenFitsGrafanasColumn(t *testing.T) {
	w := New(t, latest)
	status := w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"publicSharing: {}"))
	w.Expect(linkOfShop(w).AccessToken).To(MatchRegexp("^[0-9a-f]{32}$"))
	w.Expect(status.Instances[0].PublicURL).To(HaveSuffix("/" + linkOfShop(w).AccessToken))
}

func TestALinkWithDashesKeepsItsURL(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.Grafana12})
	link := sharedByHand(w, 1, "shop", dashedToken)
	for _, declared := range []string{dashedToken, token} {
		status := w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"adopt: true\npublicSharing: {accessToken: "+declared+"}"))
		w.Expect(status.Instances[0].PublicURL).To(HaveSuffix("/" + dashedToken))
		w.Expect(linkOfShop(w)).To(Equal(link))
	}
}

func TestALinkWithDashesKeepsItsURLThroughAWipe(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.Grafana12})
	sharedByHand(w, 1, "shop", dashedToken)
	for _, declared := range []string{dashedToken, token} {
		w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"adopt: true\npublicSharing: {accessToken: "+declared+"}"))
		w.Grafana.Wipe()
		w.Eventually(func() string { return linkOfShop(w).AccessToken }).ShouldNot(BeEmpty())
		w.Expect(linkOfShop(w).AccessToken).To(Equal(declared))
	}
}

func TestALinkOfGrafanaOperatorSurvivesMigrate(t *testing.T) {
	w := New(t, latest)
	link := sharedByHand(w, 1, "shop", token)
	old := func(metadata string) []lint.File {
		return []lint.File{{Name: "shop.yaml", Named: true, Content: []byte(`apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: shop, namespace: ` + w.Namespace + metadata + `}
spec: {instanceSelector: {}, publicSharing: {}, json: '{"uid": "shop", "title": "Migrated"}'}`)}}
	}
	converted, err := migrate.Convert(old(""), old(", uid: "+dashedToken))
	w.Expect(err).NotTo(HaveOccurred())

	w.Kubectl(converted.Manifests, "apply", "-f", "-")
	w.Expect(w.ExpectReady(shop).Instances[0].PublicURL).To(HaveSuffix("/" + token))
	w.Expect(linkOfShop(w)).To(Equal(link))
	w.Grafana.Wipe()
	w.Eventually(func() standin.Share { return linkOfShop(w) }).Should(HaveField("AccessToken", token))
}

func TestALinkIsNotDeletedForATokenThatIsTaken(t *testing.T) {
	w := New(t, latest)
	sharing := func(fields string) string { return Inline("shop", "Shop") + often + "publicSharing: {" + fields + "}" }
	w.Grafana.AddOrg(2)
	sharedByHand(w, 2, "theirs", otherToken)
	w.ExpectFailure(w.Apply(shop, sharing("accessToken: '"+otherToken+"'")), "InvalidSpec", "another public link", "choose another")
	w.ExpectReady(w.Apply(shop, sharing("accessToken: "+token)))
	link := linkOfShop(w)

	status := w.ExpectFailure(w.Apply(shop, sharing("accessToken: '"+otherToken+"'")), "InvalidSpec", "another public link", "choose another")
	w.Expect(status.Instances[0].PublicURL).To(HaveSuffix("/" + token))
	w.Expect(linkOfShop(w)).To(Equal(link))

	w.Expect(w.Grafana.Org(2).EditShare("theirs", func(s *standin.Share) { s.Enabled = false })).To(Succeed())
	w.ExpectFailure(w.Apply(shop, sharing("enabled: false, accessToken: '"+otherToken+"'")), "InvalidSpec", "another public link")
	w.Expect(linkOfShop(w)).To(Equal(standin.Share{UID: link.UID, AccessToken: token}), "the old link is paused meanwhile")
	w.Expect(w.Requested("DELETE", shopLink)).To(BeZero())

	w.Expect(w.Grafana.Org(2).DeleteShare("theirs")).To(Succeed())
	w.ExpectReady(w.Apply(shop, sharing("accessToken: '"+otherToken+"'")))
	w.Expect(linkOfShop(w)).To(And(HaveField("AccessToken", otherToken), HaveField("Enabled", true)))
}

func TestALinkIsPutBackIfItsReplacementFails(t *testing.T) {
	w := New(t, latest)
	w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"publicSharing: {accessToken: "+token+"}"))

	mend := w.Grafana.Inject(standin.Fault{PathPrefix: "/api/public/", Status: 404, Body: "no such route"})
	w.ExpectFailure(w.Apply(shop, Inline("shop", "Shop")+"publicSharing: {accessToken: '"+otherToken+"'}"), "GrafanaError", "proxy")
	w.Expect(w.Ready(shop)).NotTo(ContainSubstring(otherToken))
	w.Expect(w.Requested("DELETE", shopLink)).To(BeZero())

	w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: shopLink, Containing: otherToken, Status: 500})
	mend()
	w.ExpectFailure(shop, "GrafanaError", "500", "the old link stays")
	w.Eventually(func() standin.Share { return linkOfShop(w) }).Should(And(HaveField("AccessToken", token), HaveField("Enabled", true)))
	w.Expect(w.Events(shop)).NotTo(ContainElement(ContainSubstring("Removed")))
}
