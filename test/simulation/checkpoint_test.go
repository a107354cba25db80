package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"hashboard.dev/hashboard/test/harness"
)

const (
	resyncPeriod = time.Second
	quietPeriod  = resyncPeriod + resyncPeriod/5
	// timeout is well over the longest back-off after a fault.
	timeout = 30 * time.Second
	// Silence proves nothing until the operator has checked each Grafana's health this often.
	minProbes = 3
)

// checkpoint stops the faults, and waits for all to be as declared through a
// whole resync period without a write.
func (r *run) checkpoint() {
	r.heal(nil)
	r.releasePanels()
	deadline := time.Now().Add(timeout)
	for {
		_, problems := r.inspect()
		if len(problems) == 0 {
			if problems = r.awaitSilence(deadline); len(problems) == 0 {
				var views []view
				if views, problems = r.inspect(); len(problems) == 0 {
					r.settle(views)
					r.settleParts(views)
					r.say("---- all is as declared")
					return
				}
			}
		}
		if time.Now().After(deadline) {
			r.require(problems)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (r *run) inspect() (views []view, problems []string) {
	gone := r.goneParts()
	for _, s := range r.instances {
		v := view{r.model, s.read(), gone}
		r.require(s.checkForeign(v.snapshot)) // no wait can undo that
		views, problems = append(views, v), slices.Concat(problems, v.checkDashboards(), v.checkFolders(),
			v.checkParts(datasourceKind), v.checkDefault(), v.checkParts(panelKind))
	}
	if len(problems) > 0 {
		return nil, problems
	}
	for _, dashboard := range r.resources {
		if dashboard.deleted && r.Exists(harness.Dashboard(dashboard.name)) {
			problems = append(problems, "GrafanaDashboard "+dashboard.name+" is still terminating")
		}
	}
	for _, p := range r.parts {
		if p.deleted && !gone.Has(p) {
			problems = append(problems, p.String()+" is still terminating")
		}
	}
	for _, name := range folderNames {
		if _, declared := r.folders[name]; !declared && r.Exists(harness.Folder(name)) {
			problems = append(problems, "GrafanaFolder "+name+" is still terminating")
		}
	}
	return views, problems
}

// awaitSilence returns at the first write.
func (r *run) awaitSilence(deadline time.Time) []string {
	r.ResetRequests()
	for _, s := range r.instances {
		s.server.ResetRequests()
	}
	for end := time.Now().Add(quietPeriod); ; {
		time.Sleep(50 * time.Millisecond)
		switch writes, alive := r.activity(); {
		case len(writes) > 0:
			return []string{"the operator keeps writing: " + strings.Join(writes, ", ")}
		case time.Now().Before(end):
		case alive:
			return nil
		case time.Now().After(deadline):
			return []string{"the operator has stopped checking on a Grafana"}
		}
	}
}

func (r *run) activity() (writes []string, alive bool) {
	writes = filter(r.KubeRequests(), func(request string) bool { return !strings.HasPrefix(request, http.MethodGet) })
	alive = true
	for _, s := range r.instances {
		probes := 0
		for _, request := range s.server.Requests() {
			switch {
			case request.Status == 0, request.Status >= http.StatusBadRequest:
				// Only trying tells whether Grafana still refuses something, and it changes nothing.
			case request.Method != http.MethodGet:
				writes = append(writes, fmt.Sprintf("%s %s on %s", request.Method, request.Path, s.name))
			case request.Path == "/api/health":
				probes++
			}
		}
		alive = alive && probes >= minProbes
	}
	return writes, alive
}
