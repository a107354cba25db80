package standin

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Locations must load on a machine that has no zone files.
)

// MuteTiming is a named set of time intervals.
type MuteTiming struct {
	Name          string         `json:"name"`
	TimeIntervals []TimeInterval `json:"time_intervals"`
	// Version is set only in requests and replies.
	Version    string `json:"version,omitempty"`
	Provenance string `json:"provenance,omitempty"`
}

// TimeInterval is the moments that fit all of its fields. Each item of a list is a value or a range such as 1:5.
type TimeInterval struct {
	Times       []TimeOfDay `json:"times,omitempty"`
	Weekdays    []string    `json:"weekdays,omitempty"`
	DaysOfMonth []string    `json:"days_of_month,omitempty"`
	Months      []string    `json:"months,omitempty"`
	Years       []string    `json:"years,omitempty"`
	Location    string      `json:"location,omitempty"`
}

// TimeOfDay is a range of HH:MM times.
type TimeOfDay struct {
	Start string `json:"start_time"`
	End   string `json:"end_time"`
}

const timingErrors = "alerting.notifications.time-intervals."

var (
	errTimingNotFound = coded(http.StatusNotFound, timingErrors+"notFound", "Not found")
	errTimingExists   = coded(http.StatusBadRequest, timingErrors+"nameExists", "Time interval with this name already exists. Use a different name or update existing one.")
	errTimingInvalid  = coded(http.StatusBadRequest, timingErrors+"invalidFormat", "Time interval is in invalid format. Correct the payload and try again.")
	errTimingInUse    = coded(http.StatusConflict, timingErrors+"used", "Time interval is used by alert rules or notification policies")
	errTimingRename   = coded(http.StatusConflict, timingErrors+"usedProvisioned", "Time interval cannot be renamed because it is used by provisioned alert rules or notification policies")
)

func (t MuteTiming) version() string { return fingerprint(t.Name, t.TimeIntervals) }

func (doc *notifications) timing(name string) *MuteTiming {
	return find(doc.Timings, func(t MuteTiming) bool { return t.Name == name })
}

func (doc *notifications) timingByUID(uid string) *MuteTiming {
	return find(doc.Timings, func(t MuteTiming) bool { return uidOfName(t.Name) == uid })
}

func (d *draft) addTiming(t MuteTiming) error {
	switch {
	case !t.normalize():
		return errTimingInvalid
	case d.timing(t.Name) != nil:
		return errTimingExists
	}
	t.Version, t.Provenance = "", d.by.provenance
	d.Timings = append(d.Timings, t)
	return nil
}

// updateTiming replaces a timing of the draft, which is nil if it wasn't found. The tree and the rules follow a rename.
func (d *draft) updateTiming(stored *MuteTiming, t MuteTiming) error {
	switch {
	case !t.normalize():
		return errTimingInvalid
	case stored == nil:
		return errTimingNotFound
	}
	if err := cmp.Or(d.st.checkVersion(t.Version, stored.version()), d.checkProvenance(stored.Provenance)); err != nil {
		return err
	}
	switch {
	case t.Name == stored.Name:
	case d.timing(t.Name) != nil:
		return errTimingExists
	case !d.rename(timingReferences, stored.Name, t.Name):
		return errTimingRename
	}
	t.Version, t.Provenance = "", d.by.provenance
	*stored = t
	return nil
}

func (d *draft) dropTiming(name, version string) error {
	stored := d.timing(name)
	if err := d.checkProvenance(stored.Provenance); err != nil {
		return err
	}
	if len(timingReferences.inTree(&d.Tree, name))+len(d.st.rulesUsing(timingReferences, name)) > 0 {
		return errTimingInUse
	}
	if err := d.st.checkVersion(version, stored.version()); err != nil {
		return err
	}
	d.Timings = slices.DeleteFunc(d.Timings, func(t MuteTiming) bool { return t.Name == name })
	return nil
}

// normalize rewrites the intervals as Alertmanager prints them, and reports whether the timing is valid.
func (t *MuteTiming) normalize() bool {
	for _, interval := range t.TimeIntervals {
		if !interval.normalize() {
			return false
		}
	}
	return t.Name != ""
}

var clockTime = regexp.MustCompile(`^(([01]\d|2[0-3]):[0-5]\d|24:00)$`)

func (t TimeInterval) normalize() bool {
	for _, span := range t.Times {
		if !clockTime.MatchString(span.Start) || !clockTime.MatchString(span.End) || span.Start >= span.End {
			return false
		}
	}
	_, err := time.LoadLocation(t.Location)
	return err == nil && weekdays.normalize(t.Weekdays) && daysOfMonth.normalize(t.DaysOfMonth) &&
		months.normalize(t.Months) && years.normalize(t.Years)
}

// calendarUnit reads and prints the ranges of one field.
type calendarUnit struct {
	read  func(string) (int, bool)
	print func(int) string
	valid func(first, last int) bool
}

var (
	weekdayNames = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
	monthNames   = strings.Fields("january february march april may june july august september october november december")

	weekdays = calendarUnit{
		read: func(name string) (int, bool) {
			return slices.Index(weekdayNames, name), slices.Contains(weekdayNames, name)
		},
		print: func(day int) string { return weekdayNames[day] },
		valid: ascending,
	}
	daysOfMonth = calendarUnit{readNumber, strconv.Itoa, validDays}
	months      = calendarUnit{readMonth, strconv.Itoa, ascending}
	years       = calendarUnit{readNumber, strconv.Itoa, ascending}
)

func ascending(first, last int) bool { return first <= last }

func readNumber(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil
}

func readMonth(text string) (int, bool) {
	if i := slices.Index(monthNames, text); i >= 0 {
		return i + 1, true
	}
	return readNumber(text)
}

// validDays takes a negative day to count from the end of the shortest month.
func validDays(first, last int) bool {
	const shortest, longest = 28, 31
	fromStart := func(day int) int {
		if day < 0 {
			return shortest + day
		}
		return day
	}
	inMonth := func(day int) bool { return day != 0 && -longest <= day && day <= longest }
	return inMonth(first) && inMonth(last) && (first > 0 || last < 0) && fromStart(first) <= fromStart(last)
}

func (u calendarUnit) normalize(ranges []string) bool {
	for i, text := range ranges {
		from, to, isRange := strings.Cut(strings.ToLower(text), ":")
		if !isRange {
			to = from
		}
		first, firstOK := u.read(from)
		last, lastOK := u.read(to)
		if !firstOK || !lastOK || !u.valid(first, last) {
			return false
		}
		ranges[i] = u.print(first)
		if last != first {
			ranges[i] += ":" + u.print(last)
		}
	}
	return true
}
