package controllers

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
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
