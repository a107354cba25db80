package applier

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // sync windows name time zones, and the image has no files for them

	"github.com/go-json-experiment/json"
	"github.com/gobwas/glob"
	"github.com/robfig/cron/v3"
)

// project is an Argo CD AppProject. An Application's status doesn't show that a sync window holds a commit back.
type project struct {
	Spec struct {
		SyncWindows []syncWindow `json:"syncWindows"`
	} `json:"spec"`
}

type syncWindow struct {
	Kind         string   `json:"kind"`
	Schedule     string   `json:"schedule"`
	Duration     string   `json:"duration"`
	TimeZone     string   `json:"timeZone"`
	Applications []string `json:"applications"`
	Clusters     []string `json:"clusters"`
	Namespaces   []string `json:"namespaces"`
	AndOperator  bool     `json:"andOperator"`
	ManualSync   bool     `json:"manualSync"`
}

func parseProject(encoded []byte) (Record, error) {
	p := &project{}
	return p, json.Unmarshal(encoded, p)
}

// A project applies nothing, so no object has its mark.
func (*project) marks() []Mark                    { return nil }
func (*project) inventory(surroundings) inventory { return inventory{} }

type syncKind bool

const automated, manual syncKind = false, true

// allowsSync reports whether the windows allowed a sync when the Application was last compared. An open deny window
// forbids it. So do allow windows, if none is open. A manual sync is exempt if all the windows that forbid it say so.
// Argo CD syncs nothing under a window that it can't read, so the answer is false if there is an error.
func (p *project) allowsSync(a *application, kind syncKind) (bool, error) {
	var openDeny, closedAllow []syncWindow
	openAllow := false
	for _, w := range p.Spec.SyncWindows {
		if !w.covers(a) {
			continue
		}
		switch open, err := w.isOpen(a.comparedAt); {
		case err != nil:
			return false, err
		case w.Kind == "deny" && open:
			openDeny = append(openDeny, w)
		case w.Kind == "allow" && open:
			openAllow = true
		case w.Kind == "allow":
			closedAllow = append(closedAllow, w)
		}
	}
	forbidding := openDeny
	if len(openDeny) == 0 && !openAllow {
		forbidding = closedAllow
	}
	return !slices.ContainsFunc(forbidding, func(w syncWindow) bool { return kind == automated || !w.ManualSync }), nil
}

// covers reports whether the Application matches any of the window's lists or, with andOperator, all that are set.
func (w syncWindow) covers(a *application) bool {
	var results []bool
	check := func(patterns []string, values ...string) {
		if len(patterns) > 0 {
			results = append(results, slices.ContainsFunc(patterns, func(pattern string) bool {
				compiled, err := glob.Compile(pattern)
				return err == nil && slices.ContainsFunc(values, compiled.Match)
			}))
		}
	}
	check(w.Applications, a.name)
	check(w.Clusters, a.destination.Server, a.destination.Name)
	check(w.Namespaces, a.destination.Namespace)
	return slices.Contains(results, true) && (!w.AndOperator || !slices.Contains(results, false))
}

func (w syncWindow) isOpen(at time.Time) (bool, error) {
	if strings.Contains(w.Schedule, "TZ=") && !strings.Contains(w.Schedule, " ") {
		return false, fmt.Errorf("schedule %q has only a time zone", w.Schedule) // the parser would panic
	}
	schedule, scheduleErr := cron.ParseStandard(w.Schedule)
	duration, durationErr := time.ParseDuration(w.Duration)
	zone, zoneErr := time.LoadLocation(w.TimeZone)
	if err := errors.Join(scheduleErr, durationErr, zoneErr); err != nil {
		return false, err
	}
	return !schedule.Next(at.In(zone).Add(-duration)).After(at), nil
}
