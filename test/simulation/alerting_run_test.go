package simulation

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// alertingProfiles has one profile for each way in which rules are written.
var alertingProfiles = []standin.Profile{standin.Grafana11, standin.Grafana131, standin.Grafana14}

var alertingActions = slices.Concat(
	weight(4, (*alertingRun).createGroup),
	weight(14, (*alertingRun).editGroup),
	weight(5, (*alertingRun).revertGroup),
	weight(4, (*alertingRun).breakGroup),
	weight(7, (*alertingRun).moveGroup),
	weight(4, (*alertingRun).renameGroupResource),
	weight(3, (*alertingRun).deleteGroup),
	weight(5, (*alertingRun).claimPeoplesRule),

	weight(5, (*alertingRun).createNotifier),
	weight(7, (*alertingRun).editNotifier),
	weight(3, (*alertingRun).deleteNotifier),
	weight(4, (*alertingRun).rotatePointSecret),
	weight(4, (*alertingRun).claimPeoplesNotifier),
	weight(4, (*alertingRun).createRoute),
	weight(9, (*alertingRun).editRoute),
	weight(2, (*alertingRun).deleteRoute),
	weight(4, (*alertingRun).changePolicy),

	weight(2, (*alertingRun).savePeoplesRule),
	weight(2, (*alertingRun).savePeoplesNotifier),
	weight(3, (*alertingRun).deletePeoplesOwn),
	weight(9, (*alertingRun).tamperWithGroup),
	weight(6, (*alertingRun).tamperWithNotifier),
	weight(2, (*alertingRun).tamperWithTree),

	weight(2, (*alertingRun).wipe),
	weight(9, (*alertingRun).disturbRequests),
	weight(3, (*alertingRun).collideWrites),
	weight(5, (*alertingRun).restartOperator),
)

// alertingRun is one seed at play, with one Grafana and two namespaces.
type alertingRun struct {
	*player
	alertingModel
	tenant      *harness.Env
	profile     standin.Profile
	lastRestart time.Time
}

func newAlertingRun(seed int) *alertingRun {
	profile := alertingProfiles[seed%len(alertingProfiles)]
	r := &alertingRun{player: newPlayer(seed, standin.Options{Profile: profile}), profile: profile}
	r.tenant = r.In(r.NewNamespace())
	r.Options.Namespaces = append(r.Options.Namespaces, r.tenant.Namespace)
	r.Options.SuccessorWait = time.Duration(seed/len(alertingProfiles)%2) * time.Second
	r.Options.ResyncPeriod = resyncPeriod
	// A deleted contact point that is still in use holds up the deletion of every template for this long.
	r.Options.WaitForOthers = time.Second
	// Random reverts are a person's, however long they go on.
	r.Options.ContestAfter = time.Hour
	r.Patch(harness.Grafana("main"), "spec: {allowedNamespaces: {}}")
	r.Apply(harness.Ref{Kind: "GrafanaDatasource", Name: "metrics"}, "uid: prom\ndatasource: {type: prometheus}")
	return r
}

func (r *alertingRun) play(steps int) {
	const stepsPerCheckpoint = 12
	r.resetPeople()
	for range 3 {
		r.savePeoplesRule(r.nextDice())
		r.savePeoplesNotifier(r.nextDice())
	}
	r.addNotifier(r.nextDice(), pointKind, rootPoint, "")
	for _, kind := range notifierKinds {
		r.addNotifier(r.nextDice(), kind, r.fresh("ours"), "")
	}
	r.changePolicy(r.nextDice())
	for _, form := range groupForms {
		r.addGroup(r.nextDice(), form)
		r.createRoute(r.nextDice())
	}
	r.restartOperator(nil)
	r.checkpoint()

	for d, checkpointIsDue := range r.takeSteps(steps, stepsPerCheckpoint, anyAction(r, alertingActions)) {
		// A later step could wipe the evidence.
		r.require(r.checkPeoples())
		time.Sleep(pick(d, pauses[:len(pauses)-1]))
		if checkpointIsDue {
			r.checkpoint()
		}
	}
}

func (r *alertingRun) newResource(env *harness.Env, kind, name string) *declared {
	r.resources = append(r.resources, &declared{env: env, Ref: harness.Ref{Kind: kind, Name: name}})
	return r.resources[len(r.resources)-1]
}

func (r *alertingRun) remove(d *declared) {
	r.say("delete %v", d)
	deleteResource(d.env, d.Ref)
	d.deleted = true
}

func (r *alertingRun) restartOperator(*dice) {
	r.say("the operator restarts")
	r.StopOperator()
	r.lastRestart = time.Now()
	r.StartOperator()
}

func (r *alertingRun) disturbRequests(d *dice) {
	name := pick(d, append(slices.Sorted(maps.Keys(faults)), "lost reply", "500"))
	fault := faults[name]
	fault.Method = pick(d, []string{"", http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPut, http.MethodDelete})
	alertingRoutes := "/api/v1/provisioning"
	if r.profile == standin.Grafana14 {
		alertingRoutes = "/apis/"
	}
	fault.PathPrefix = pick(d, []string{"/api", alertingRoutes, alertingRoutes, "/api/annotations"})
	fault.Times = pick(d, []int{1, 2, 5, 1000})
	r.say("%s for the next %d of %s %s", name, fault.Times, cmp.Or(fault.Method, "any"), fault.PathPrefix)
	r.Grafana.Inject(fault)
}

func (r *alertingRun) collideWrites(d *dice) {
	times := 1 + d.below(5)
	r.say("the next %d writes of notifications collide", times)
	r.Org.CollideWrites(times)
}

func (r *alertingRun) wipe(*dice) {
	r.say("Grafana is wiped")
	r.Grafana.Wipe()
	for _, g := range r.groups {
		// Only a ConfigMap still has the last good version after a restart.
		if g.untouched, g.quiet, g.present = nil, false, false; g.form == inlineForm || r.groupIsRefused(g) {
			g.exact = ""
		}
	}
	for _, n := range r.notifiers {
		n.quiet = false
		n.settle("")
	}
	r.forgetRoutes(func(*alertRoute) bool { return true })
	r.policy.quiet = false
	r.resetPeople()
}
