package grafana

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

func TestRetryAfter(t *testing.T) {
	// synctest's clock starts at midnight on 1 January 2000.
	for _, test := range []struct {
		reason      string
		code        int
		value, date string
		want        time.Duration
	}{
		{"seconds", 429, "30", "", 30 * time.Second},
		{"a date", 503, "Sat, 01 Jan 2000 00:01:00 GMT", "", time.Minute},
		{"a date by a slow clock", 429, "Fri, 31 Dec 1999 12:00:20 GMT", "Fri, 31 Dec 1999 12:00:00 GMT", 20 * time.Second},
		{"a date that has passed", 429, "Fri, 31 Dec 1999 12:00:00 GMT", "", 0},
		{"days are capped", 429, "864000", "", 10 * time.Minute},
		{"so is a number that overflows", 429, "99999999999999999999", "", 10 * time.Minute},
		{"a 429 always means to slow down", 429, "soon", "", time.Second},
		{"a 503 doesn't", 503, "", "", 0},
		{"other codes can't ask", 500, "30", "", 0},
	} {
		t.Run(test.reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, server := NewWithT(t), standin.New(standin.Options{})
				client := servePipes(t, server).connect(t, Config{URL: "http://grafana.test", Token: standin.Token}, nil)
				server.Inject(standin.Fault{Times: 1, Status: test.code, Header: http.Header{"Retry-After": {test.value}, "Date": {test.date}}})
				g.Expect(StatusCode(client.SignIn(t.Context()))).To(Equal(test.code))
				g.Expect(client.PausedFor()).To(Equal(test.want))
				if test.want > 0 {
					time.Sleep(test.want - time.Millisecond)
					g.Expect(StatusCode(client.SignIn(t.Context()))).To(Equal(test.code))
					time.Sleep(time.Millisecond)
				}
				g.Expect(server.Requests()).To(HaveLen(1))
				g.Expect(client.SignIn(t.Context())).To(Succeed())
			})
		})
	}
}

func TestAPauseHoldsForConcurrentRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		client := fixture.client(standin.AdminPassword)
		g.Expect(client.SignIn(t.Context())).To(Succeed())
		fixture.ResetRequests()
		fixture.Inject(standin.Fault{Times: 1, Status: 429, Header: http.Header{"Retry-After": {"60"}}})
		fixture.Inject(standin.Fault{Status: 429, Delay: time.Second, Header: http.Header{"Retry-After": {"1"}}})

		g.Expect(signInConcurrently(t, client, 10)).To(HaveEach(haveReason(api.ReasonRateLimited)))
		g.Expect(fixture.Requests()).To(HaveLen(passwordRequests), "the requests that were waiting are not sent")
		g.Expect(client.PausedFor()).To(Equal(59*time.Second), "a shorter wait doesn't replace a longer one")
	})
}
