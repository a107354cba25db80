package resource

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/requeue"
)

func TestResyncsAfterAColdSyncAreSpreadAndNeverLate(t *testing.T) {
	const period, dashboards = 10 * time.Minute, 10_000
	g, perMinute := NewWithT(t), map[time.Duration]int{}
	for range dashboards {
		wait := resyncWait(period, false)
		g.Expect(max(wait, resyncWait(period, true))).To(BeNumerically("<=", period))
		perMinute[wait.Truncate(time.Minute)]++
	}
	// 1,500 are expected, so chance would need 28 standard deviations.
	g.Expect(perMinute).To(HaveEach(BeNumerically("<", dashboards/4)))
}

func TestALastingRefusalSettlesAtOneTryInTwoMinutesOrFewer(t *testing.T) {
	g := NewWithT(t)
	for _, err := range []error{
		&grafana.StatusError{Code: 400}, &grafana.StatusError{Code: 403}, &grafana.StatusError{Code: 405}, &grafana.StatusError{Code: 406},
		fault.New(api.ReasonInvalidSpec, "spec.permissions: %w", &grafana.StatusError{Code: 400}),
		fault.New(api.ReasonGrafanaError, "dashboard shop %w", adapter.ErrKeepsChanging),
	} {
		g.Expect(waitAfter(err, 0, time.Second)).To(Equal(time.Second), "%v", err)
		for _, failures := range []int{4, 100, 10_000} {
			g.Expect(waitAfter(err, failures, time.Second)).To(Equal(2*time.Minute), "%v", err)
		}
	}
	for _, code := range []int{401, 429, 500, 503} {
		g.Expect(waitAfter(&grafana.StatusError{Code: code}, 100, time.Hour)).To(Equal(requeue.MaxRetry), "the end of a %d is noticed soon", code)
	}
}

// waitAfter returns the wait after a failure that follows this many of the same.
func waitAfter(err error, earlier int, resync time.Duration) time.Duration {
	var r retries
	for range earlier {
		r.next(err, false, resync)
	}
	return r.next(err, false, resync)
}

func TestAMissingFolderIsLookedForAtLeastEveryHalfMinute(t *testing.T) {
	g, err := NewWithT(t), fault.New(api.ReasonFolderNotFound, "no folder: %w", &grafana.StatusError{Code: 400})
	g.Expect([]time.Duration{waitAfter(err, 0, time.Hour), waitAfter(err, 2, time.Hour), waitAfter(err, 100, time.Hour)}).
		To(Equal([]time.Duration{250 * time.Millisecond, time.Second, 30 * time.Second}))
}
