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

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const stepsPerCheckpoint = 15

// run is one seed at play.
type run struct {
	*player
	*model
	stopped  bool
	lastWipe time.Time
}

func newRun(seed int) *run {
	options := standin.Options{Profile: standin.Profiles[seed%len(standin.Profiles)]}
	if options.Profile == standin.Grafana13 || options.Profile == standin.Grafana131 {
		options.SearchLag = 40 * time.Millisecond
	}
	p := newPlayer(seed, options)
	p.Options.SuccessorWait = time.Duration(seed/len(standin.Profiles)%2) * time.Second
	// Random reverts are a person's, however long they go on.
	p.Options.ContestAfter = time.Hour

	r := &run{player: p, model: newModel(options.Profile, p.Namespace,
		newInstance("main", p.Grafana), newInstance("second", p.NewGrafana("second", options)))}
	r.explain = r.describeAll
	r.StartOperator()
	return r
}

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
	r.nextTurn = len(r.journal)
	for d, checkpointIsDue := range r.takeSteps(steps, stepsPerCheckpoint, anyAction(r, actions)) {
		// Before a later step can wipe the evidence.
		for _, s := range r.instances {
			r.require(s.checkForeign(s.read()))
		}
		time.Sleep(pick(d, pauses))
		if checkpointIsDue {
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

func (r *run) describeAll() string {
	var held []string
	for _, s := range r.instances {
		held = append(held, s.read().describe()...)
	}
	terminating := r.Kubectl("", "get", "hashboard", "-o", "jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}")
	return fmt.Sprintf("declared:\n  %s\nheld:\n  %s\nterminating: %s", strings.Join(r.describe(), "\n  "), strings.Join(held, "\n  "), terminating)
}
