package alerting

import (
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestTimeIntervalsAreStoredAsGrafanaWould(t *testing.T) {
	g := NewWithT(t)
	times := []api.TimeRange{{StartTime: "22:00", EndTime: "24:00"}}
	g.Expect(NormalizeIntervals([]api.TimeInterval{{Times: times, Weekdays: []string{"Monday:Monday"}, Months: []string{"june:August"}, DaysOfMonth: []string{"-1"}, Location: "Asia/Tokyo"}, {}})).
		To(Equal([]api.TimeInterval{{Times: times, Weekdays: []string{"monday"}, Months: []string{"6:8"}, DaysOfMonth: []string{"-1"}, Location: "Asia/Tokyo"}, {}}))
	for field, interval := range map[string]api.TimeInterval{
		"times": {Times: []api.TimeRange{{StartTime: "22:00", EndTime: "06:00"}}}, "weekdays": {Weekdays: []string{"saturday:sunday"}},
		"days_of_month": {DaysOfMonth: []string{"0"}}, "location": {Location: "Mars/Olympus"},
	} {
		_, err := NormalizeIntervals([]api.TimeInterval{{}, interval})
		g.Expect(err).To(MatchError(HavePrefix("time_intervals[1]." + field + ": ")))
	}
}
