package standin_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

func TestFaultAppliesToMatchingRequestsOnly(t *testing.T) {
	f := start(t, standin.Options{SubPath: "/grafana"})
	f.Inject(standin.Fault{
		Method: http.MethodPost, PathPrefix: "/api/dashboards", Times: 2,
		Status: http.StatusTooManyRequests, Body: "<html>slow down</html>", Header: http.Header{"Retry-After": {"3"}},
	})
	f.Expect(f.get("/api/dashboards/uid/a").Code).To(Equal(http.StatusNotFound))
	f.Expect(f.do(http.MethodPost, "/api/folders", titled("folder")).Code).To(Equal(http.StatusOK))

	for range 2 {
		refused := f.save(titled("a"))
		f.Expect(refused).To(answer(http.StatusTooManyRequests, "slow down"))
		f.Expect(refused.Header.Get("Retry-After")).To(Equal("3"))
	}
	f.Expect(f.org.DashboardCount()).To(BeZero())
	f.Expect(f.save(titled("a")).Code).To(Equal(http.StatusOK))
}

func TestDropSkipsTheRequestAndLoseReplyHandlesIt(t *testing.T) {
	f := start(t, standin.Options{})
	f.Inject(standin.Fault{Drop: true, Times: 1})
	f.Inject(standin.Fault{LoseReply: true, Times: 1})
	for _, uid := range []string{"dropped", "lost"} {
		f.Expect(f.try(t.Context(), http.MethodPost, f.URL()+savePath, object{"dashboard": titled(uid)})).Error().To(HaveOccurred())
	}
	f.Expect(f.org.Dashboards()).To(ConsistOf(HaveField("UID", "lost")))
	f.Expect(f.Requests()).To(HaveExactElements(HaveField("Status", 0), HaveField("Status", http.StatusOK)))
}

func TestHangEnds(t *testing.T) {
	for name, tc := range map[string]struct {
		end     func(f fixture, remove, leave func())
		handled bool
	}{
		"when the fault is removed": {func(_ fixture, remove, _ func()) { remove(); remove() }, true},
		"when faults are cleared":   {func(f fixture, _, _ func()) { f.ClearFaults() }, true},
		"when the client leaves":    {func(_ fixture, _, leave func()) { leave() }, false},
		"when the server closes":    {func(f fixture, _, _ func()) { f.Close() }, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, standin.Options{})
			remove := f.Inject(standin.Fault{Hang: true, Times: 1})
			ctx, leave := context.WithCancel(t.Context())
			defer leave()
			answered := make(chan bool, 1)
			go func() {
				_, err := f.try(ctx, http.MethodPost, f.URL()+savePath, object{"dashboard": titled("a")})
				answered <- err == nil
			}()
			f.Eventually(f.Requests, "10s").Should(HaveLen(1))
			f.Expect(f.get("/api/search").Code).To(Equal(http.StatusOK), "a hanging request holds up no other")
			f.Consistently(answered, "50ms").ShouldNot(Receive())

			tc.end(f, remove, leave)
			f.Eventually(answered, "10s").Should(Receive(Equal(tc.handled)))
			f.Expect(f.org.DashboardCount() == 1).To(Equal(tc.handled))
		})
	}
}

func TestLatencyAndDelayAddUp(t *testing.T) {
	f := start(t, standin.Options{Latency: 30 * time.Millisecond})
	f.Inject(standin.Fault{Delay: 40 * time.Millisecond})
	began := time.Now()
	f.Expect(f.get("/api/health").Code).To(Equal(http.StatusOK))
	f.Expect(time.Since(began)).To(BeNumerically(">=", 70*time.Millisecond))
}

func TestFailingDatabaseMakesDashboardsLookAbsent(t *testing.T) {
	f := start(t, standin.Options{})
	f.save(titled("a"))
	f.FailDatabase(true)
	f.Expect(f.get("/api/health")).To(answer(http.StatusServiceUnavailable, "failing"))
	f.Expect(f.get("/api/dashboards/uid/a")).To(answer(http.StatusNotFound, "Dashboard not found"))
	f.Expect(f.do(http.MethodDelete, "/api/dashboards/uid/a", nil).Code).To(Equal(http.StatusNotFound))
	f.Expect(f.get("/api/search").Code).To(Equal(http.StatusInternalServerError))
	f.Expect(f.save(titled("b")).Code).To(Equal(http.StatusInternalServerError))

	f.FailDatabase(false)
	f.Expect(f.get("/api/dashboards/uid/a").Code).To(Equal(http.StatusOK))
}

func TestRequestsAreLoggedAndOrgMethodsAreNot(t *testing.T) {
	f := start(t, standin.Options{SubPath: "grafana/"})
	f.get("/api/health")
	f.ResetRequests()
	f.Expect(f.org.SaveDashboard(titled("a"), "")).To(Succeed())
	f.withHeader("X-Extra", "yes").get("/api/search?limit=5")
	f.Expect(f.Requests()).To(ConsistOf(And(
		HaveField("Method", http.MethodGet), HaveField("Path", "/api/search"), HaveField("FullPath", "/grafana/api/search"),
		HaveField("Query", HaveKeyWithValue("limit", []string{"5"})), HaveField("Header", HaveKey("X-Extra")),
		HaveField("Status", http.StatusOK))))
}

func TestOnlyAPIPathsWorkWithoutTheSubPath(t *testing.T) {
	f := start(t, standin.Options{SubPath: "/grafana"})
	root := strings.TrimSuffix(f.URL(), "/grafana")
	f.Expect(f.save(titled("a"))).To(answer(http.StatusOK, `"url":"/grafana/d/a/a"`))
	f.Expect(f.try(t.Context(), http.MethodGet, root+"/api/health", nil)).To(HaveField("Code", http.StatusOK))
	f.Expect(f.try(t.Context(), http.MethodGet, root+"/healthz", nil)).To(And(
		HaveField("Code", http.StatusMovedPermanently), HaveField("Header", HaveKeyWithValue("Location", []string{"/grafana/healthz"}))))
}

func TestHiddenVersionIsStillInTheSettings(t *testing.T) {
	f := start(t, standin.Options{HideVersion: true})
	f.Expect(f.get("/api/health").Text).To(MatchJSON(`{"database": "ok"}`))
	f.Expect(f.get("/api/frontend/settings")).To(answer(http.StatusOK, `"version":"13.1.0"`))
}
