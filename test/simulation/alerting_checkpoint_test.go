package simulation

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/harness"
)

// checkpoint stops the faults, and waits for all to be as declared through a whole resync period without a write.
func (r *alertingRun) checkpoint() {
	r.Grafana.ClearFaults()
	r.Org.CollideWrites(0)
	r.say("all faults stop")
	for deadline := time.Now().Add(timeout); ; time.Sleep(100 * time.Millisecond) {
		problems := r.inspect()
		if len(problems) == 0 {
			problems = slices.Concat(r.awaitSilence(deadline), r.inspect())
		}
		if len(problems) == 0 {
			break
		} else if time.Now().After(deadline) {
			r.require(slices.Concat(problems, r.statuses()))
		}
	}
	r.require(findSecrets(r.Env, groupKind, pointKind, policyKind, "Grafana"))
	r.resources = filter(r.resources, func(d *declared) bool { return !d.deleted || d.env.Exists(d.Ref) })
	r.settleGroups()
	r.settleNotifications()
	r.say("---- all is as declared")
}

func (r *alertingRun) inspect() []string {
	// No wait can undo these.
	r.require(slices.Concat(r.checkPeoples(), r.checkUntouched()))
	if problems := slices.Concat(r.checkGroups(), r.checkNotifiers(), r.checkTree()); len(problems) > 0 {
		return problems
	}
	return r.checkResources()
}

// check compares what Grafana holds of a resource that is broken or refused with what it may hold.
func (f *fallback) check(of *declared, held []string) []string {
	switch {
	case f.exact != "" && joined(held) != f.exact:
		return []string{fmt.Sprintf("%v has [%s], not its last good version [%s]", of, joined(held), f.exact)}
	case f.present && len(held) == 0:
		return []string{fmt.Sprintf("%v has lost its last good version", of)}
	case !f.valid.HasAll(held...):
		return []string{fmt.Sprintf("%v has %q, which is from no valid version", of, held)}
	}
	return nil
}

func (r *alertingRun) checkPeoples() (problems []string) {
	for uid, theirs := range r.people.rules {
		rule, _ := r.Org.AlertRule(uid)
		if theirs.isAmongOurs() {
			// When a saved group takes rules from another, Grafana renumbers and saves those that stay behind.
			rule.Index, rule.Version, rule.Updated = theirs.Index, theirs.Version, theirs.Updated
		}
		if r.Org.StateResets(uid) > 0 {
			problems = append(problems, "a person's rule "+uid+" has lost its alerts")
		} else if !reflect.DeepEqual(rule, theirs.AlertRule) {
			problems = append(problems, fmt.Sprintf("a person's rule %s has changed from %+v to %+v", uid, theirs.AlertRule, rule))
		}
	}
	for key, theirs := range r.people.notifiers {
		if held := r.heldNotifier(key); !reflect.DeepEqual(held, theirs) {
			problems = append(problems, fmt.Sprintf("a person's %v has changed from %+v to %+v", key, theirs, held))
		}
	}
	return problems
}

// checkResources requires that exactly the resources that are as declared say so, and that deleted ones are gone unless they are in use.
func (r *alertingRun) checkResources() (problems []string) {
	ready, mayStay := map[*declared]bool{r.policy.declared: true}, map[*declared]bool{}
	for _, g := range r.groups {
		ready[g.declared] = !r.groupIsStuck(g)
	}
	for _, n := range r.notifiers {
		ready[n.declared], mayStay[n.declared] = !r.notifierIsStuck(n), r.isInUse(n)
	}
	for _, a := range r.routes {
		ready[a.declared] = r.joins(a) && !r.routeIsStuck(a)
	}
	for _, d := range r.resources {
		if d.deleted {
			if !mayStay[d] && d.env.Exists(d.Ref) {
				problems = append(problems, d.String()+" is still terminating")
			}
		} else if status := d.env.Ready(d.Ref); status == "" || strings.HasPrefix(status, "True") != ready[d] {
			problems = append(problems, fmt.Sprintf("%v should have Ready %t, and has %q", d, ready[d], status))
		}
	}
	return problems
}

func (r *alertingRun) statuses() (lines []string) {
	const template = `{range .items[*]}status of {.metadata.name}: {.status.conditions[?(@.type=="Ready")]['status','reason','message']}{"\n"}{end}`
	for _, env := range []*harness.Env{r.Env, r.tenant} {
		lines = append(lines, strings.Split(env.Kubectl("", "get", "hashboard", "-o", "jsonpath="+template), "\n")...)
	}
	return lines
}

// findSecrets looks in the log, the Events and the resources of some kinds.
func findSecrets(env *harness.Env, kinds ...string) (problems []string) {
	var events eventsv1.EventList
	Expect(harness.Kube.List(env.Ctx, &events, client.InNamespace(env.Namespace))).To(Succeed())
	texts := map[string]string{"the log": env.Log(), "an Event": fmt.Sprint(events.Items)}
	for _, kind := range kinds {
		texts["a "+kind] = env.JSONPath(harness.Ref{Kind: kind}, "{.items}")
	}
	for place, text := range texts {
		if secret := secretValue.FindString(text); secret != "" {
			problems = append(problems, place+" has the secret "+secret)
		}
	}
	return problems
}

// awaitSilence returns at the first write.
func (r *alertingRun) awaitSilence(deadline time.Time) []string {
	r.ResetRequests()
	for end := time.Now().Add(quietPeriod); time.Now().Before(end) || r.CountRequests(http.MethodGet, "/api/health") < minProbes; {
		time.Sleep(50 * time.Millisecond)
		if writes := r.Writes(); len(writes) > 0 {
			return []string{"the operator keeps writing: " + strings.Join(writes, ", ")}
		} else if time.Now().After(deadline.Add(quietPeriod)) {
			return []string{"the operator has stopped checking on Grafana"}
		}
	}
	return nil
}
