package simulation

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// provisioningWait is how long an item that has left its file waits to be removed.
const provisioningWait = 2 * time.Second

var provisioningSet = harness.Ref{Kind: "GrafanaProvisioningSet", Name: "files"}

var provisioningActions = slices.Concat(
	weight(5, (*provisioningRun).addEntry),
	weight(5, (*provisioningRun).editEntry),
	weight(3, (*provisioningRun).removeEntry),
	weight(7, (*provisioningRun).moveEntry),
	weight(2, (*provisioningRun).renameKey),
	weight(5, (*provisioningRun).breakFile),
	weight(2, (*provisioningRun).mendFiles),
	weight(4, (*provisioningRun).revert),
	weight(3, (*provisioningRun).rotateToken),
	weight(2, (*provisioningRun).disturbRequests),
	weight(2, (*provisioningRun).restartOperator),
)

// provisioningRun is one seed at play, with one Grafana and one provisioning set.
type provisioningRun struct {
	*player
	counter int

	// history ends with the current commit.
	history []commit
	// live has the commit that each family's current generation is from, and generations the names in the cluster, oldest first.
	live        map[string]commit
	generations map[string][]string
	token       string

	// valid has the content of every entry that was ever in the cluster without a mistake.
	valid sets.Set[string]
	// kept has the ids of the entries that have been declared ever since the last checkpoint.
	kept map[entryKey]int64
	// rearranged has the items whose entries have been added, removed or moved since then, and left those that were in no file for a time.
	rearranged, left sets.Set[string]
}

func newProvisioningRun(seed int) *provisioningRun {
	profile := alertingProfiles[seed%len(alertingProfiles)]
	r := &provisioningRun{
		player: newPlayer(seed, standin.Options{Profile: profile}), history: []commit{{}}, live: map[string]commit{}, generations: map[string][]string{},
		valid: sets.New[string](), rearranged: sets.New[string](), left: sets.New[string](),
	}
	r.Options.SuccessorWait, r.Options.ResyncPeriod = provisioningWait, resyncPeriod
	r.explain = func() string { return "the set says " + r.Ready(provisioningSet) }
	return r
}

func (r *provisioningRun) play(steps int) {
	const stepsPerCheckpoint = 10
	r.rotateToken(r.nextDice())
	for range 12 {
		r.addEntry(r.nextDice())
	}
	r.history = r.history[len(r.history)-1:]
	r.Apply(provisioningSet, `{configMapSelector: {matchLabels: {file: "1"}}, secretSelector: {matchLabels: {file: "1"}}, envFrom: [{secretRef: {name: env}}]}`)
	r.StartOperator()
	r.checkpoint(r.nextDice())

	for _, checkpointIsDue := range r.takeSteps(steps, stepsPerCheckpoint, anyAction(r, provisioningActions)) {
		time.Sleep(pick(r.nextDice(), pauses))
		r.require(r.checkHarm())
		if checkpointIsDue {
			r.checkpoint(r.nextDice())
			// Right after a checkpoint every entry is in kept, so a mistake may remove none.
			r.breakFile(r.nextDice())
			r.checkpoint(r.nextDice())
		}
	}
}

func (r *provisioningRun) next() int {
	r.counter++
	return r.counter
}
