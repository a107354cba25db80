package contract

import (
	"net/http"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
)

func TestHealthSaysNothingAboutCredentials(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.token, g.user = "", ""
		g.Expect(g.ok(g.get("/api/health")).text("database")).To(Equal("ok"))
		g.Expect(g.get("/api/search?limit=1")).To(answer(http.StatusUnauthorized))
	})
}

func TestWrongTokenIsUnauthorizedAndLocksNoOneOut(t *testing.T) {
	onEach(t, func(g *grafana) {
		wrong := http.Header{"Authorization": {"Bearer " + random()}}
		for range 6 {
			g.Expect(g.doWith(wrong, http.MethodGet, "/api/search?limit=1", nil)).To(answer(http.StatusUnauthorized))
		}
		g.Expect(g.get("/api/search?limit=1")).To(answer(http.StatusOK))
	})
}

func TestOrgHeaderMustNameAnOrgOfTheCaller(t *testing.T) {
	onEach(t, func(g *grafana) {
		path := dashboardPath(g.dashboardIn(""))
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

func TestUnknownRouteIsNotFound(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.Expect(g.get("/api/" + random())).To(answer(http.StatusNotFound, "Not found"))
	})
}
