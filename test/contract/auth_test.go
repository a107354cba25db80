package contract

import (
	"encoding/base64"
	"net/http"
	"os"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

func TestHealthSaysNothingAboutCredentials(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.token, g.user = "", ""
		g.Expect(g.ok(g.get("/api/health")).text("database")).To(Equal("ok"))
		g.Expect(g.get("/api/search?limit=1&forceLogin=true")).To(answer(http.StatusUnauthorized))
	})
}

func TestWrongTokenIsUnauthorizedAndLocksNoOneOut(t *testing.T) {
	onEach(t, func(g *grafana) {
		wrong := http.Header{"Authorization": {"Bearer " + random()}}
		for range 6 {
			g.Expect(g.doWith(wrong, http.MethodGet, "/api/search?limit=1&forceLogin=true", nil)).To(answer(http.StatusUnauthorized))
		}
		g.Expect(g.get("/api/search?limit=1")).To(answer(http.StatusOK))
	})
}

func TestOrgHeaderMustNameAnOrgOfTheCaller(t *testing.T) {
	onEach(t, func(g *grafana) {
		path := dashboardPath(g.dashboardIn("")) + "?forceLogin=true"
		readIn := func(org int64) response {
			return g.doWith(http.Header{"X-Grafana-Org-Id": {strconv.FormatInt(org, 10)}}, http.MethodGet, path, nil)
		}
		g.Expect(readIn(g.ok(g.get("/api/org")).number("id"))).To(answer(http.StatusOK))

		const noSuchOrg = 2_000_000_000
		if g.token != "" {
			g.Expect(readIn(noSuchOrg)).To(answer(http.StatusUnauthorized))
		} else {
			g.Expect(readIn(noSuchOrg)).To(Or(answer(http.StatusUnauthorized), answer(http.StatusForbidden)))
		}
	})
}

func TestForceLoginChangesNothingForAValidLogin(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		g.ok(g.post("/api/dashboards/db?forceLogin=true", object{"dashboard": dashboard}))
		paths := []string{dashboardPath(uid), "/api/folders", "/api/org", "/api/frontend/settings"}
		if g.servesAPIs() {
			dashboards := "/apis/dashboard.grafana.app/v0alpha1/namespaces/" + g.ok(g.get("/api/frontend/settings")).text("namespace") + "/dashboards"
			paths = append(paths, "/apis/dashboard.grafana.app", dashboards, dashboards+"/"+uid)
		}
		for _, path := range paths {
			g.Expect(g.get(path+"?forceLogin=true")).To(answer(http.StatusOK), path)
		}
	})
}

// A real server needs auth.anonymous turned on for this test.
func TestAnonymousAccessHidesAWrongLoginUnlessOneIsForced(t *testing.T) {
	onEach(t, func(g *grafana) {
		if os.Getenv("GRAFANA_URL") == "" {
			open := standin.Start(standin.Options{})
			g.t.Cleanup(open.Close)
			open.AllowAnonymous()
			g.url = open.URL()
		}
		if g.token, g.user = "", ""; g.get("/api/folders").Code != http.StatusOK {
			g.Expect(os.Getenv("GRAFANA_URL")).NotTo(BeEmpty())
			g.t.Skip("anonymous access is off")
		}
		for _, authorization := range []string{"Bearer " + random(), unknownUser()} {
			wrong := http.Header{"Authorization": {authorization}}
			g.Expect(g.doWith(wrong, http.MethodGet, "/api/folders", nil)).To(answer(http.StatusOK))
			refused := g.doWith(wrong, http.MethodGet, "/api/folders?forceLogin=true", nil)
			g.Expect(refused).To(answer(http.StatusUnauthorized))
			g.Expect(refused.text("messageId")).To(BeEmpty(), "the reply does not say what was wrong")
		}
	})
}

// unknownUser returns an Authorization header for a user who doesn't exist, so its failures lock nobody out.
func unknownUser() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(random()+":"+random()))
}

// A test can't cause a database error in a real server, so it uses an unknown user, which fails the same lookup.
func TestAFailedUserLookupIsReportedAsAWrongPassword(t *testing.T) {
	onEach(t, func(g *grafana) {
		if g.token, g.user = "", ""; g.get("/api/folders").Code == http.StatusOK {
			g.t.Skip("anonymous access hides the reason")
		}
		g.expectMessage(g.doWith(http.Header{"Authorization": {unknownUser()}}, http.MethodGet, "/api/folders", nil),
			http.StatusUnauthorized, "invalid username or password")
	})
}

func TestUnknownRouteIsNotFound(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.Expect(g.get("/api/" + random())).To(answer(http.StatusNotFound, "Not found"))
	})
}
