package accidents

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const (
	// successorWait is also how long nothing must change before the operator takes an apply for finished.
	successorWait = 3 * time.Second
	// longEnough is time for the operator to decide on a removal.
	longEnough = successorWait + 1500*time.Millisecond
	// timeout is well over the longest back-off of the operator and of the garbage collector.
	timeout = 75 * time.Second
)

// run is one seed at play.
type run struct {
	*harness.Env
	dice
	seed       int
	namespaces []string
	instances  []*instance
	// repo is the latest commit that was meant. Accidents leave it as it is.
	repo *repo

	stopped, faulty bool
	started         time.Time
	journal         []string
}

// instance is one Grafana.
type instance struct {
	name   string
	server *standin.Server
	// ids has the id of each object that must stay.
	ids map[key]int64
}

func newRun(seed int) *run {
	r := &run{dice: newDice(seed, 0), seed: seed, started: time.Now()}
	first, second := standinOptions(seed), standinOptions(seed+1)
	r.Env = harness.Prepare(first)
	r.namespaces = []string{r.Namespace, r.NewNamespace(), r.NewNamespace()}
	r.Options.Namespaces, r.Options.SuccessorWait = r.namespaces, successorWait
	r.Options.IndexLag += 2 * second.SearchLag
	r.instances = []*instance{{"main", r.Grafana, map[key]int64{}}, {"second", r.NewGrafana("second", second), map[key]int64{}}}

	guarded := seed%3 == 1
	var grafanas []*grafana
	for _, s := range r.instances {
		grafanas = append(grafanas, &grafana{name: s.name, url: s.server.URL(), label: s.name, guarded: guarded})
	}
	r.repo = newRepo(r.dice, r.namespaces[0], r.namespaces[1], r.namespaces[2], grafanas)
	r.repo.addProvisioningSet(hasAlerting(seed))
	if hasAlerting(seed) {
		r.repo.addAlerting(r.namespaces[1])
	}
	r.say("Grafanas %s and %s, removalGuard %t", first.Profile, second.Profile, guarded)
	return r
}

func standinOptions(n int) standin.Options {
	options := standin.Options{Profile: standin.Profiles[n%len(standin.Profiles)]}
	if options.Profile == standin.Grafana13 || options.Profile == standin.Grafana131 {
		options.SearchLag = 40 * time.Millisecond
	}
	return options
}

func (r *run) play(u *uninstall) {
	// This can't wait for the end of the spec, which the group's other seeds share.
	failed := true
	defer func() {
		if failed {
			GinkgoWriter.Printf("HASHBOARD_SEEDS=%d took these steps:\n%s\n", r.seed, strings.Join(r.journal, "\n"))
		}
		r.Close(failed)
		// Finalizers that no operator looks after would keep the other seeds from deleting the CRDs.
		r.loseObjects(kindsOf(r.seed))
	}()

	r.StartOperator()
	r.applyAtOnce(r.diff(&repo{}, r.repo))
	r.awaitDeclared()
	r.admitTenant()

	own := roundsOf(r.seed)
	own = slices.Insert(own, min(u.afterRounds, len(own)), round{"the CRDs are deleted", func(r *run) { r.uninstall(u) }})
	var took []string
	for i, round := range own {
		began := time.Now()
		r.dice = newDice(r.seed, i+1)
		r.say("==== %s", round.name)
		round.play(r)
		r.checkpoint()
		took = append(took, fmt.Sprintf("%s (%.0fs)", round.name, time.Since(began).Seconds()))
	}
	// After the other rounds, it is the next one that notices a late removal.
	r.letOperatorAct()
	GinkgoWriter.Printf("seed %d played: %s\n", r.seed, strings.Join(took, "; "))
	failed = false
}

func (r *run) say(format string, args ...any) {
	now := time.Now()
	r.journal = append(r.journal, fmt.Sprintf("%s %6.2fs  ", now.Format("15:04:05.000"), now.Sub(r.started).Seconds())+fmt.Sprintf(format, args...))
}

func (r *run) must(err error) {
	GinkgoHelper()
	if err != nil {
		GinkgoT().Fatalf("seed %d: %v", r.seed, err)
	}
}

func (r *run) require(problems []string) {
	GinkgoHelper()
	if len(problems) > 0 {
		GinkgoT().Fatalf("seed %d:\n  %s", r.seed, strings.Join(problems, "\n  "))
	}
}
