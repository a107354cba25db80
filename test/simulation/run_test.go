package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const stepsPerCheckpoint = 15

// run is one seed at play.
type run struct {
	*harness.Env
	*model
	seed     int
	stopped  bool
	lastWipe time.Time

	started time.Time
	journal []string
}

func newRun(seed int) *run {
	options := standin.Options{Profile: standin.Profiles[seed%len(standin.Profiles)]}
	if options.Profile == standin.Grafana13 || options.Profile == standin.Grafana131 {
		options.SearchLag = 40 * time.Millisecond
	}
	env := harness.Prepare(options)
	env.Options.SuccessorWait = time.Duration(seed/len(standin.Profiles)%2) * time.Second
	// Random reverts are a person's, however long they go on.
	env.Options.ContestAfter = time.Hour

	r := &run{Env: env, seed: seed, started: time.Now(), model: newModel(options.Profile, env.Namespace,
		newInstance("main", env.Grafana), newInstance("second", env.NewGrafana("second", options)))}
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Printf("HASHBOARD_SEEDS=%d (Grafana %s) took these steps:\n%s", seed, options.Profile, strings.Join(r.journal, "\n"))
		}
	})
	env.StartOperator()
	return r
}

// play takes this many steps, not counting those that find nothing to act on.
func (r *run) play(steps int) {
	for _, name := range secretNames {
		r.rotate(name)
	}
	for _, kind := range slices.Repeat(partKinds, 2) {
		r.addPart(kind, r.randomPartSpec(roll(r.seed, len(r.journal)), kind))
	}
	for _, f := range r.families {
		d := roll(r.seed, len(r.journal))
		r.release(f, r.newGeneration(d, f, valid))
		r.create(f, randomSpec(d))
	}
	for turn, taken := len(r.journal), 0; taken < steps; turn++ {
		d, before := roll(r.seed, turn), len(r.journal)
		if pick(d, actions)(r, d); len(r.journal) == before {
			continue
		}
		// Before a later step can wipe the evidence.
		for _, s := range r.instances {
			r.require(s.checkForeign(s.read()))
		}
		time.Sleep(pick(d, pauses))
		if taken++; taken%stepsPerCheckpoint == 0 || taken == steps {
			r.checkpoint()
		}
	}
}

// deleteResource names the version that it saw. Otherwise the API server can find no
// finalizer, and delete the resource although the operator has added one meanwhile.
func deleteResource(env *harness.Env, ref harness.Ref) {
	Expect(retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: time.Millisecond}, func() error {
		object := env.Object(ref)
		if err := harness.Kube.Get(env.Ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		return harness.Kube.Delete(env.Ctx, object, client.Preconditions{ResourceVersion: new(object.GetResourceVersion())})
	})).To(Succeed())
}

func (r *run) say(format string, args ...any) {
	now := time.Now()
	r.journal = append(r.journal, fmt.Sprintf("%s %6.2fs  ", now.Format("15:04:05.000"), now.Sub(r.started).Seconds())+fmt.Sprintf(format, args...))
}

func (r *run) require(problems []string) {
	if len(problems) == 0 {
		return
	}
	var held []string
	for _, s := range r.instances {
		held = append(held, s.read().describe()...)
	}
	terminating := r.Kubectl("", "get", "hashboard", "-o", "jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}")
	GinkgoT().Fatalf("seed %d:\n  %s\ndeclared:\n  %s\nheld:\n  %s\nterminating: %s", r.seed,
		strings.Join(problems, "\n  "), strings.Join(r.describe(), "\n  "), strings.Join(held, "\n  "), terminating)
}
