package render

import (
	"encoding/json"
	"regexp"
	"strconv"
	"time"
)

// MinimumRefresh is Grafana's default for dashboards.min_refresh_interval.
const MinimumRefresh = 5 * time.Second

// RefreshOf returns the refresh interval of a rendered dashboard of either schema, or "" if it has none or is set to auto.
func RefreshOf(dashboard []byte, v2 bool) string {
	var fields struct {
		Refresh      string `json:"refresh"`
		TimeSettings struct {
			AutoRefresh string `json:"autoRefresh"`
		} `json:"timeSettings"`
	}
	_ = json.Unmarshal(dashboard, &fields) // Grafana also ignores a refresh that isn't a string, such as false
	refresh := fields.Refresh
	if v2 {
		refresh = fields.TimeSettings.AutoRefresh
	}
	if refresh == "auto" {
		return ""
	}
	return refresh
}

var (
	calendarInterval = regexp.MustCompile(`^(\d{1,9})([dwMy])$`)
	daysIn           = map[string]int{"d": 1, "w": 7, "M": 30, "y": 365}
)

// ParseInterval reads a duration as Grafana does: Go's units, or days, weeks, months or years.
func ParseInterval(text string) (_ time.Duration, ok bool) {
	if match := calendarInterval.FindStringSubmatch(text); match != nil {
		count, _ := strconv.Atoi(match[1]) // the pattern allows at most nine digits
		const mostDays = 100_000           // more would overflow a Duration
		return time.Duration(min(count*daysIn[match[2]], mostDays)) * 24 * time.Hour, true
	}
	interval, err := time.ParseDuration(text)
	return interval, err == nil
}
