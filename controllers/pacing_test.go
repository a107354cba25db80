package controllers

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

func TestResyncsAfterAColdSyncAreSpreadAndNeverLate(t *testing.T) {
	const period, dashboards = 10 * time.Minute, 10_000
	g, perMinute := NewWithT(t), map[time.Duration]int{}
	for range dashboards {
		wait := routineWait(period, false)
		g.Expect(max(wait, routineWait(period, true))).To(BeNumerically("<=", period))
		perMinute[wait.Truncate(time.Minute)]++
	}
	// 1,500 are expected, so chance would need 28 standard deviations.
	g.Expect(perMinute).To(HaveEach(BeNumerically("<", dashboards/4)))
}

func TestALastingRefusalSettlesAtOneTryInTwoMinutesOrFewer(t *testing.T) {
	g := NewWithT(t)
	for _, err := range []error{
		&grafana.Refusal{Code: 400}, &grafana.Refusal{Code: 403}, &grafana.Refusal{Code: 405}, &grafana.Refusal{Code: 406},
		fault.New(api.ReasonInvalidSpec, "spec.permissions: %w", &grafana.Refusal{Code: 400}),
		fault.New(api.ReasonGrafanaError, "dashboard shop %w", converge.ErrKeepsChanging),
	} {
		g.Expect(nextVisit(err, false, 0, time.Second)).To(Equal(time.Second), "%v", err)
		for _, failures := range []int{4, 100, 1 << 40} {
			g.Expect(nextVisit(err, false, failures, time.Second)).To(Equal(2*time.Minute), "%v", err)
		}
	}
	for _, code := range []int{401, 429, 500, 503} {
		g.Expect(nextVisit(&grafana.Refusal{Code: code}, false, 100, time.Hour)).To(Equal(maxRetry), "the end of a %d is noticed soon", code)
	}
}
