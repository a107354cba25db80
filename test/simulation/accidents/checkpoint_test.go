package accidents

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/harness"
)

const (
	pollInterval = 400 * time.Millisecond
	quietPeriod  = time.Second
	// Silence proves nothing until the operator has checked each Grafana's health this often.
	minProbes = 2
)

// await polls until there are no problems, and checks the invariant all the while.
func (r *run) await(problems func() []string) {
	GinkgoHelper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(pollInterval) {
		found := problems()
		if r.checkKept(); len(found) == 0 {
			return
		} else if time.Now().After(deadline) {
			r.require(found)
		}
	}
}

func (r *run) differences() []string {
	if problems := r.differencesInGrafana(); len(problems) > 0 {
		return problems
	}
	return r.differencesInCluster()
}

func (r *run) awaitDeclared() { r.awaitDeclaredConfirming() }

// awaitDeclaredConfirming confirms whatever these Grafanas hold meanwhile.
func (r *run) awaitDeclaredConfirming(grafanas ...*grafana) {
	r.await(func() []string {
		for _, g := range grafanas {
			r.confirmOn(g)
		}
		return r.differences()
	})
	for _, s := range r.instances {
		s.noteIDs()
	}
	r.say("---- all is as declared")
}

// checkpoint waits for all to be as declared, and to stay so with no write.
func (r *run) checkpoint() {
	r.await(func() []string {
		if problems := r.differences(); len(problems) > 0 {
			return problems
		}
		if r.watch(quietPeriod); len(r.writes()) > 0 {
			return []string{"the operator keeps writing: " + strings.Join(r.writes(), ", ")}
		}
		return r.differences()
	})
}

// letOperatorAct lasts until any removal that the operator is going to make has been made.
func (r *run) letOperatorAct() {
	r.watch(longEnough)
	// A member that its set has deleted meanwhile waits for a successor as well.
	r.await(r.terminating)
}

// watch gives a working operator this long to do harm. It forgets the requests from before.
func (r *run) watch(period time.Duration) {
	r.heal()
	r.say("nothing changes for %s", period)
	r.ResetRequests()
	for _, s := range r.instances {
		s.server.ResetRequests()
	}
	// The time counts from when an operator that has just started is at work.
	r.await(func() []string { return r.unprobed(1) })
	for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(pollInterval) {
		r.checkKept()
	}
	r.await(func() []string { return r.unprobed(minProbes) })
}

// unprobed leaves out a Grafana whose resource has yet to be restored.
func (r *run) unprobed(times int) (problems []string) {
	for _, s := range r.instances {
		probes := 0
		for _, request := range s.server.Requests() {
			if request.Path == "/api/health" {
				probes++
			}
		}
		if probes < times && r.Exists(harness.Grafana(s.name)) {
			problems = append(problems, "the operator has stopped checking on "+s.name)
		}
	}
	return problems
}

func (r *run) writes() []string {
	writes := filter(r.KubeRequests(), func(request string) bool { return !strings.HasPrefix(request, http.MethodGet) })
	for _, s := range r.instances {
		for _, request := range s.server.Requests() {
			if request.Method != http.MethodGet {
				writes = append(writes, fmt.Sprintf("%s %s on %s", request.Method, request.Path, s.name))
			}
		}
	}
	return writes
}
