package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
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
	*harness.Env
	seed, counter int
	journal       []string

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
		Env: harness.Prepare(standin.Options{Profile: profile}), seed: seed, history: []commit{{}}, live: map[string]commit{}, generations: map[string][]string{},
		valid: sets.New[string](), rearranged: sets.New[string](), left: sets.New[string](),
	}
	r.Options.SuccessorWait, r.Options.ResyncPeriod = provisioningWait, resyncPeriod
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Printf("HASHBOARD_SEEDS=%d (Grafana %s) took these steps:\n%s\n", seed, profile, strings.Join(r.journal, "\n"))
		}
	})
	return r
}

// play takes this many steps, not counting those that find nothing to act on.
func (r *provisioningRun) play(steps int) {
	const stepsPerCheckpoint = 10
	turn := 0
	nextDice := func() *dice {
		turn++
		return roll(r.seed, turn)
	}
	r.rotateToken(nextDice())
	for range 12 {
		r.addEntry(nextDice())
	}
	r.history = r.history[len(r.history)-1:]
	r.Apply(provisioningSet, `{configMapSelector: {matchLabels: {file: "1"}}, secretSelector: {matchLabels: {file: "1"}}, envFrom: [{secretRef: {name: env}}]}`)
	r.StartOperator()
	r.checkpoint(nextDice())

	for taken := 0; taken < steps; {
		d, before := nextDice(), len(r.journal)
		if pick(d, provisioningActions)(r, d); len(r.journal) == before {
			continue
		}
		time.Sleep(pick(nextDice(), pauses))
		r.require(r.checkHarm())
		if taken++; taken%stepsPerCheckpoint == 0 || taken == steps {
			r.checkpoint(nextDice())
			// Right after a checkpoint every entry is in kept, so a mistake may remove none.
			r.breakFile(nextDice())
			r.checkpoint(nextDice())
		}
	}
}

func (r *provisioningRun) next() int {
	r.counter++
	return r.counter
}

func (r *provisioningRun) say(format string, args ...any) {
	r.journal = append(r.journal, time.Now().Format("15:04:05.000  ")+fmt.Sprintf(format, args...))
}

func (r *provisioningRun) require(problems []string) {
	if len(problems) > 0 {
		Fail(fmt.Sprintf("seed %d:\n  %s\nthe set says %s", r.seed, strings.Join(problems, "\n  "), r.Ready(provisioningSet)), 1)
	}
}
