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
func signedIn(t *testing.T, test func(*WithT, *loginFixture, *Client)) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		client := fixture.client(standin.AdminPassword)
		g.Expect(client.SignIn(t.Context())).To(Succeed())
		test(g, fixture, client)
	})
}

func TestABriefDatabaseErrorFailsNoRequest(t *testing.T) {
	for _, failing := range []int{1, 2} {
		signedIn(t, func(g *WithT, fixture *loginFixture, client *Client) {
			fixture.FailUserLookups(failing)
			began := time.Now()
			g.Expect(signInConcurrently(fixture.t, client, 10)).To(HaveEach(Succeed()))
			g.Expect(time.Since(began)).To(BeNumerically("<", 2*time.Second))
		})
	}
}

func TestARetriedWriteKeepsItsBody(t *testing.T) {
	signedIn(t, func(g *WithT, fixture *loginFixture, client *Client) {
		fixture.FailUserLookups(1)
		g.Expect(client.CreateFolder(fixture.t.Context(), "team", "Team", "")).To(HaveField("Title", "Team"))
		fixture.FailUserLookups(1)
		_, _, err := client.SaveDashboard(fixture.t.Context(), "", "", json.RawMessage(`{"uid":"shop","title":"Shop"}`))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(fixture.Org(1).Dashboards()).To(ConsistOf(HaveField("UID", "shop")))
	})
}

func TestALongerDatabaseErrorCostsOnePause(t *testing.T) {
	// One request fails twice, or all three that are in flight fail.
	for requests, failing := range map[int]int{1: 2, 3: 3} {
		signedIn(t, func(g *WithT, fixture *loginFixture, client *Client) {
			fixture.FailUserLookups(failing)
			g.Expect(signInConcurrently(fixture.t, client, requests)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
			g.Eventually(client.SignIn, refusedPause+2*time.Second, time.Second).WithArguments(fixture.t.Context()).Should(Succeed())
		})
	}
}

func TestTheRetryLeavesATryForANewPassword(t *testing.T) {
	for requests := 1; requests <= passwordRequests; requests++ {
		signedIn(t, func(g *WithT, fixture *loginFixture, client *Client) {
			fixture.SetAdminPassword("second")
			g.Expect(signInConcurrently(fixture.t, client, requests)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
			g.Expect(fixture.client("second").SignIn(fixture.t.Context())).To(Succeed())
		})
	}
}

func TestRepeatedDatabaseErrorsNeverLockTheUserOut(t *testing.T) {
	signedIn(t, func(g *WithT, fixture *loginFixture, client *Client) {
		for round := range 200 {
			fixture.FailUserLookups(1 + round%3)
			signInConcurrently(fixture.t, client, 5)
			g.Expect(fixture.failures()).To(BeNumerically("<", 5))
			time.Sleep(10 * time.Second)
		}
	})
}

func TestSharedLoginsGetNoEarlyRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		fixture.logins.Shared = true
		client := fixture.client(standin.AdminPassword)
		g.Expect(client.SignIn(t.Context())).To(Succeed())
		fixture.SetAdminPassword("second")
		for range 20 {
			g.Expect(signInConcurrently(t, client, 5)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
			time.Sleep(10 * time.Second)
		}
		g.Expect(fixture.failures()).To(Equal(1))
	})
}
