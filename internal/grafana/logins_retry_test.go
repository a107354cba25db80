package grafana

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

// signedIn runs a test with a client whose password Grafana has just accepted.
func signedIn(t *testing.T, test func(*WithT, *site, *Client)) {
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		client := site.client(standin.AdminPassword)
		g.Expect(client.SignIn(t.Context())).To(Succeed())
		test(g, site, client)
	})
}

func TestABriefDatabaseErrorFailsNoRequest(t *testing.T) {
	for _, failing := range []int{1, 2} {
		signedIn(t, func(g *WithT, site *site, client *Client) {
			site.FailUserLookups(failing)
			began := time.Now()
			g.Expect(burst(site.t, client, 10)).To(HaveEach(Succeed()))
			g.Expect(time.Since(began)).To(BeNumerically("<", 2*time.Second))
		})
	}
}

func TestARetriedWriteKeepsItsBody(t *testing.T) {
	signedIn(t, func(g *WithT, site *site, client *Client) {
		site.FailUserLookups(1)
		g.Expect(client.CreateFolder(site.t.Context(), "team", "Team", "")).To(HaveField("Title", "Team"))
		site.FailUserLookups(1)
		_, _, err := client.SaveDashboard(site.t.Context(), json.RawMessage(`{"uid":"shop","title":"Shop"}`), "", "")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(site.Org(1).Dashboards()).To(ConsistOf(HaveField("UID", "shop")))
	})
}

func TestALongerDatabaseErrorCostsOnePause(t *testing.T) {
	// One request fails twice, or all three that are in flight fail.
	for requests, failing := range map[int]int{1: 2, 3: 3} {
		signedIn(t, func(g *WithT, site *site, client *Client) {
			site.FailUserLookups(failing)
			g.Expect(burst(site.t, client, requests)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
			g.Eventually(client.SignIn, refusedPause+2*time.Second, time.Second).WithArguments(site.t.Context()).Should(Succeed())
		})
	}
}

func TestTheRetryLeavesATryForANewPassword(t *testing.T) {
	for requests := 1; requests <= passwordRequests; requests++ {
		signedIn(t, func(g *WithT, site *site, client *Client) {
			site.SetAdminPassword("second")
			g.Expect(burst(site.t, client, requests)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
			g.Expect(site.client("second").SignIn(site.t.Context())).To(Succeed())
		})
	}
}

func TestRepeatedDatabaseErrorsNeverLockTheUserOut(t *testing.T) {
	signedIn(t, func(g *WithT, site *site, client *Client) {
		for round := range 200 {
			site.FailUserLookups(1 + round%3)
			burst(site.t, client, 5)
			g.Expect(site.failures()).To(BeNumerically("<", 5))
			time.Sleep(10 * time.Second)
		}
	})
}

func TestShardsRiskNoRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		site.logins.Shared = true
		client := site.client(standin.AdminPassword)
		g.Expect(client.SignIn(t.Context())).To(Succeed())
		site.SetAdminPassword("second")
		for range 20 {
			g.Expect(burst(t, client, 5)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
			time.Sleep(10 * time.Second)
		}
		g.Expect(site.failures()).To(Equal(1))
	})
}
