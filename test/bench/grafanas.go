package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"time"

	"hashboard.dev/hashboard/test/standin"
)

const grafanaToken = "bench"

// traffic counts the requests to all the Grafanas.
type traffic struct {
	// requests includes saves, and every request of a probe except /api/health.
	requests, saves, healthChecks int
	// changes are the requests other than GET, and groupReads those that read one rule group.
	changes, groupReads int
	// lists are the requests for a page of dashboards under /apis.
	lists int
}

func (t traffic) since(before traffic) traffic {
	return traffic{
		t.requests - before.requests, t.saves - before.saves, t.healthChecks - before.healthChecks,
		t.changes - before.changes, t.groupReads - before.groupReads, t.lists - before.lists,
	}
}

// arrival counts down expected saves, and records the time of the last one.
type arrival struct {
	missing int
	done    chan struct{}
	at      time.Time // set before done closes
}

func newArrival(saves int) *arrival { return &arrival{missing: saves, done: make(chan struct{})} }

func (a *arrival) countSave(now time.Time) {
	if a.missing--; a.missing == 0 {
		a.at = now
		close(a.done)
	}
}

type instanceRevision struct {
	instance int
	dashboardRevision
}

// grafanas holds the stand-ins, and counts their requests in an HTTP middleware.
type grafanas struct {
	servers   []*standin.Server
	listeners []*httptest.Server
	// filled completes when every Grafana has every dashboard for the first time.
	filled *arrival

	mu      sync.Mutex
	traffic traffic
	saved   map[instanceRevision]bool
	// holds says, for each instance and dashboard, whether any declared revision has been saved.
	holds   [][]bool
	awaited map[dashboardRevision]*arrival
}

func startGrafanas(load workload, profile standin.Profile) *grafanas {
	g := &grafanas{filled: newArrival(load.copies()), saved: map[instanceRevision]bool{}, awaited: map[dashboardRevision]*arrival{}}
	for instance := range load.instances {
		server := standin.New(standin.Options{Profile: profile, Latency: load.latency})
		server.AddToken(grafanaToken, 1)
		g.servers = append(g.servers, server)
		g.holds = append(g.holds, make([]bool, load.dashboards))
		g.listeners = append(g.listeners, httptest.NewServer(g.watch(instance, server, load)))
	}
	return g
}

func (g *grafanas) close() {
	for i, server := range g.servers {
		server.Close()
		g.listeners[i].Close()
	}
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (g *grafanas) watch(instance int, server *standin.Server, load workload) http.HandlerFunc {
	limited := withRateLimit(server, load)
	return func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		body.Grow(max(0, int(r.ContentLength)))
		r.Body = io.NopCloser(io.TeeReader(r.Body, &body))
		reply := &statusRecorder{ResponseWriter: w}
		limited.ServeHTTP(reply, r)
		now := time.Now()
		// Nothing reads the stand-in's own log, which would only grow.
		server.ResetRequests()
		e, isSave := revisionIn(body.Bytes())

		g.mu.Lock()
		defer g.mu.Unlock()
		if r.URL.Path == "/api/health" {
			g.traffic.healthChecks++
			return
		}
		g.traffic.requests++
		switch {
		case r.Method != http.MethodGet:
			g.traffic.changes++
		case strings.Contains(r.URL.Path, "/rule-groups/"):
			g.traffic.groupReads++
		case strings.HasSuffix(r.URL.Path, "/dashboards"):
			g.traffic.lists++
		}
		if isSave && reply.status/100 == 2 {
			g.recordSave(instanceRevision{instance, e}, now)
		}
	}
}

func (g *grafanas) recordSave(e instanceRevision, now time.Time) {
	g.traffic.saves++
	if g.saved[e] || e.revision < 0 {
		return
	}
	g.saved[e] = true
	if !g.holds[e.instance][e.index] {
		g.holds[e.instance][e.index] = true
		g.filled.countSave(now)
	}
	if awaited := g.awaited[e.dashboardRevision]; awaited != nil {
		awaited.countSave(now)
	}
}

func (g *grafanas) total() traffic {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.traffic
}

// expect returns an arrival for the saves of a revision. Call it before the revision is declared.
func (g *grafanas) expect(e dashboardRevision) *arrival {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.awaited[e] = newArrival(len(g.servers))
	return g.awaited[e]
}

// split lists the dashboards that the first Grafana holds, and those that it doesn't.
func (g *grafanas) split() (held, missing []int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for index, holds := range g.holds[0] {
		if holds {
			held = append(held, index)
		} else {
			missing = append(missing, index)
		}
	}
	return held, missing
}

// verify checks that each Grafana holds the given revision of each dashboard, in its folder, and no others.
func (g *grafanas) verify(ctx context.Context, load workload, revisions []int) error {
	if load.ruleGroups {
		return holdsRuleGroups(g.servers[0].Org(1), revisions)
	}
	err := inParallel(ctx, len(revisions), func(_ context.Context, index int) error {
		var declared map[string]any
		if err := json.Unmarshal([]byte(dashboardRevision{index, revisions[index]}.json(load.dashboardBytes)), &declared); err != nil {
			return err
		}
		for instance, server := range g.servers {
			if err := holds(server.Org(1), index, declared); err != nil {
				return fmt.Errorf("%s in Grafana %d: %w", dashboardName(index), instance, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for instance, server := range g.servers {
		if count := server.Org(1).DashboardCount(); count != len(revisions) {
			return fmt.Errorf("%d dashboards are declared, and Grafana %d holds %d", len(revisions), instance, count)
		}
	}
	return nil
}

// holds checks one stored dashboard. It allows extra top-level keys, such as id and an ownership mark.
func holds(org *standin.Org, index int, declared map[string]any) error {
	stored, found := org.Dashboard(dashboardName(index))
	if !found {
		return errors.New("it is missing")
	}
	if folder, _ := org.Folder(stored.FolderUID); folder.Title != folderTitle(index) {
		return fmt.Errorf("it is in the folder %q, not %q", folder.Title, folderTitle(index))
	}
	for key, value := range declared {
		if !reflect.DeepEqual(stored.JSON[key], value) {
			return fmt.Errorf("its key %q is not as declared", key)
		}
	}
	return nil
}
