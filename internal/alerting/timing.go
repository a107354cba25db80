package alerting

import (
	"encoding/json"
	"fmt"
	_ "time/tzdata" // mute timings name time zones, and the image has no files for them

	"github.com/prometheus/alertmanager/timeinterval"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Timing is a mute timing.
type Timing struct {
	Name      string             `json:"name"`
	Intervals []api.TimeInterval `json:"time_intervals"`

	// ID is the name under /apis.
	ID string `json:"-"`
	// Version makes a write conditional, where Grafana has one.
	Version    string     `json:"version,omitempty"`
	Provenance Provenance `json:"provenance,omitempty"`
}

// NormalizeIntervals checks time intervals, and returns them as Grafana stores them. It uses Alertmanager's code, as Grafana does.
func NormalizeIntervals(intervals []api.TimeInterval) ([]api.TimeInterval, error) {
	normalized := make([]api.TimeInterval, len(intervals))
	for i, interval := range intervals {
		var parsed timeinterval.TimeInterval
		// The fields are decoded one at a time, because the library's errors name none.
		written := AsObject(interval)
		for _, field := range []string{"times", "weekdays", "days_of_month", "months", "years", "location"} {
			if err := json.Unmarshal(Encode(map[string]any{field: written[field]}), &parsed); err != nil {
				return nil, fmt.Errorf("time_intervals[%d].%s: %w", i, field, err)
			}
		}
		if err := json.Unmarshal(Encode(parsed), &normalized[i]); err != nil {
			return nil, fmt.Errorf("time_intervals[%d]: %w", i, err)
		}
	}
	return normalized, nil
}
