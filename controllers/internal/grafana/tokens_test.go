package grafana

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestATokenIsRenewedEarlyAndOutlastsAFailure(t *testing.T) {
	g := NewWithT(t)
	var minute, requests int
	var failure error
	now := func() time.Time { return time.Unix(int64(minute)*60, 0) }
	tokens := &tokenSource{now: now, request: func(context.Context) (authenticationv1.TokenRequestStatus, error) {
		requests++
		return authenticationv1.TokenRequestStatus{Token: strconv.Itoa(minute), ExpirationTimestamp: metav1.NewTime(now().Add(time.Hour))}, failure
	}}
	tokenAt := func(at int) (string, error) {
		minute = at
		return tokens.Token(t.Context())
	}
	g.Expect(tokenAt(0)).To(Equal("0"))
	g.Expect(tokenAt(29)).To(Equal("0"))
	g.Expect(tokenAt(30)).To(Equal("30"))

	failure = errors.New("the API server is down")
	g.Expect(tokenAt(60)).To(Equal("30"))
	g.Expect(tokenAt(61)).To(Equal("30"))
	g.Expect(requests).To(Equal(3))
	g.Expect(tokenAt(90)).Error().To(MatchError(failure))

	failure = nil
	g.Expect(tokenAt(91)).To(Equal("91"))
}
