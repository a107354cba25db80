package standin_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

// serve needs no network, and so works under synctest's clock.
func serve(s *standin.Server, path, password string) response {
	req, recorder := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	req.SetBasicAuth(standin.AdminUser, password)
	s.ServeHTTP(recorder, req)
	return response{Code: recorder.Code, Text: recorder.Body.String()}
}

func TestFiveWrongPasswordsLockOutForFiveMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), standin.New(standin.Options{})
		for range 4 {
			serve(s, "/api/org", "wrong")
		}
		g.Expect(serve(s, "/api/org", standin.AdminPassword).Code).To(Equal(http.StatusOK))
		refused := serve(s, "/api/org", "wrong")
		g.Expect(refused).To(answer(http.StatusUnauthorized, "Invalid username or password"))
		g.Expect(s.LockedOut(standin.AdminUser)).To(BeTrue())

		time.Sleep(4 * time.Minute)
		g.Expect(serve(s, "/api/org", standin.AdminPassword)).To(Equal(refused))
		serve(s, "/api/org", "wrong")
		g.Expect(s.FailedLogins(standin.AdminUser)).To(Equal(5), "blocked tries do not count")

		time.Sleep(time.Minute)
		g.Expect(serve(s, "/api/org", standin.AdminPassword).Code).To(Equal(http.StatusOK))
	})
}

func TestAnonymousAccessHidesAWrongPasswordThatStillCounts(t *testing.T) {
	g, s := NewWithT(t), standin.New(standin.Options{})
	s.AllowAnonymous()
	g.Expect(serve(s, "/api/org", "wrong").Code).To(Equal(http.StatusOK))
	g.Expect(serve(s, "/api/org?forceLogin=true", "wrong").Code).To(Equal(http.StatusUnauthorized))
	g.Expect(serve(s, "/api/org?forceLogin=true", standin.AdminPassword).Code).To(Equal(http.StatusOK))
	g.Expect(s.FailedLogins(standin.AdminUser)).To(Equal(2))
}

func TestAFailedLookupLooksLikeAWrongPassword(t *testing.T) {
	g, s := NewWithT(t), standin.New(standin.Options{})
	s.FailUserLookups(1)
	g.Expect(serve(s, "/api/org", standin.AdminPassword)).To(Equal(serve(s, "/api/org", "wrong")))
	g.Expect(serve(s, "/api/org", standin.AdminPassword).Code).To(Equal(http.StatusOK))
	g.Expect(s.FailedLogins(standin.AdminUser)).To(Equal(2))
}

func TestCredentialsRotate(t *testing.T) {
	f := start(t, standin.Options{})
	f.AddToken("next", 1)
	f.RevokeToken(standin.Token)
	f.SetAdminPassword("next")
	f.Expect(f.get("/api/org").Code).To(Equal(http.StatusUnauthorized))
	f.Expect(f.withPassword("next").get("/api/org").Code).To(Equal(http.StatusOK))
	for range 5 {
		f.Expect(f.withPassword(standin.AdminPassword).get("/api/org").Code).To(Equal(http.StatusUnauthorized))
	}
	f.Expect(f.withToken("next").get("/api/org").Code).To(Equal(http.StatusOK), "a lock-out spares tokens")
}

func TestOrgsAreSeparate(t *testing.T) {
	f := start(t, standin.Options{})
	f.AddToken("second", 2)
	admin := f.withPassword(standin.AdminPassword)
	f.withToken("second").save(titled("by-token"))
	admin.withHeader("X-Grafana-Org-Id", "2").save(titled("by-header"))
	admin.save(titled("before-switch"))
	f.SwitchAdminOrg(2)
	admin.save(titled("after-switch"))

	f.Expect(f.org.Dashboards()).To(ConsistOf(HaveField("UID", "before-switch")))
	f.Expect(f.Org(2).DashboardCount()).To(Equal(3))
	f.Expect(f.withHeader("X-Grafana-Org-Id", "2").get("/api/org")).To(answer(http.StatusUnauthorized, "api-key.organization-mismatch"))
}

func TestViewerReadsButCannotWrite(t *testing.T) {
	f := start(t, standin.Options{Profile: standin.Grafana12})
	f.AddViewerToken("viewer", 1)
	f.Expect(f.withToken("viewer").get("/api/search").Code).To(Equal(http.StatusOK))
	f.Expect(f.withToken("viewer").save(titled("a"))).To(answer(http.StatusForbidden, "Access denied to save dashboard"))
}
