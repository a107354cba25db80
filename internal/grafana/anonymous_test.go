package grafana

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

func TestAWrongTokenFailsOnEveryRouteDespiteAnonymousAccess(t *testing.T) {
	g, server := NewWithT(t), start(t, standin.Options{})
	server.AllowAnonymous()
	client := connect(t, Config{URL: server.URL(), Token: "wrong"})
	calls := callEverything(t.Context(), client, "a")
	delete(calls, "Health")
	calls["DashboardAPI"] = errorOf(client.DashboardAPI(t.Context()))
	g.Expect(calls).To(HaveEach(haveReason(api.ReasonUnauthorized)))
}

func TestAnonymousAccessDoesNotLetAWrongPasswordLockTheAdminOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		fixture.AllowAnonymous()
		client := fixture.client(standin.AdminPassword)
		g.Expect(client.SignIn(t.Context())).To(Succeed())
		fixture.SetAdminPassword("changed")
		for range 100 {
			// A healthy instance is probed by reading an object, not by signing in.
			g.Expect(errorOf(client.Dashboard(t.Context(), "a"))).To(haveReason(api.ReasonUnauthorized))
			g.Expect(fixture.failures()).To(BeNumerically("<", 5))
			time.Sleep(10 * time.Second)
		}
	})
}

func TestATokensOrgIsDiscoveredDespiteAnonymousAccess(t *testing.T) {
	g, server := NewWithT(t), start(t, standin.Options{})
	server.AllowAnonymous()
	server.AddToken("second", 2)
	client := connect(t, Config{URL: server.URL(), Token: "second"})
	g.Expect(client.SignIn(t.Context())).To(Succeed())
	g.Expect(client.Endpoint()).To(HaveSuffix("#2"))
}
