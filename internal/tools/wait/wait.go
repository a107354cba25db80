// Package wait waits until Grafana holds what some manifests render to. A new ConfigMap doesn't change the resource
// that selects it, so a Ready condition may be about the previous release. This package therefore renders each
// resource itself, and compares the result with the digests in the status. It only reads, and only from Kubernetes.
package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const (
	// minPause is the least time between two checks, so that a stream of events costs little CPU.
	minPause = 100 * time.Millisecond
	// lastCheckTime is how long a check that is under way at the timeout may go on.
	lastCheckTime = 30 * time.Second
)

// Request says what to wait for.
type Request struct {
	// Manifests is the result of manifests.Parse, and may be empty.
	Manifests *manifests.Cluster
	// Names are further resources. One with no Kind is a dashboard, or else the only resource of that name.
	Names []manifests.Identity
	// AllIn is a namespace whose resources are all waited for, or "".
	AllIn string
	// Timeout is zero to check once.
	Timeout time.Duration
	// OnWaiting gets the report of each check after which the wait goes on.
	OnWaiting func(Report)
}

type waiter struct {
	Request
	cluster *cluster
	// declared has the manifests of Hashboard's kinds, and givenSources has their ConfigMaps and Secrets.
	declared     map[manifests.Identity]client.Object
	givenSources map[manifests.Identity]*manifests.Manifest
	// live chooses among the cluster's ConfigMaps and Secrets, and given among the manifests'.
	live, given *source.Resolver
	// wanted reads an object from the manifests if it is there, and otherwise from the cluster.
	wanted *source.Resolver

	// These two save rendering and parsing again in every check. The second is keyed by members.ReadKey.
	renderings map[manifests.Identity]rendering
	families   map[string]members.Family

	notes sets.Set[string]
}

// Wait returns once every resource is ready, one has failed, or the time is over. An error means that it couldn't check.
func Wait(ctx context.Context, config *rest.Config, request Request) (Report, error) {
	deadline := time.Now().Add(request.Timeout)
	ctx, stopWatches := context.WithDeadline(ctx, deadline.Add(lastCheckTime))
	defer stopWatches()
	w, err := newWaiter(config, request)
	if err != nil {
		return Report{}, err
	}

	for first := true; ; first = false {
		began := time.Now()
		report, err := w.check(ctx)
		timedOut, next := !time.Now().Before(deadline), time.Until(deadline)
		switch {
		case err != nil && (first || timedOut || !mayRecover(err)):
			return Report{}, err
		case err != nil:
			next = min(next, relistDelay)
		case len(report.Objects) == 0:
			return Report{}, errors.New("there is nothing to wait for: no resource of Hashboard's was given, or reads a ConfigMap or Secret that was")
		case report.Succeeded() || len(report.In(Failed)) > 0:
			return report, nil
		case timedOut:
			report.TimedOut = true
			return report, nil
		default:
			w.OnWaiting(report)
		}
		if err := w.cluster.awaitChanges(ctx, max(minPause, min(time.Since(began), time.Second)), next); err != nil {
			return Report{}, err
		}
	}
}

func newWaiter(config *rest.Config, request Request) (*waiter, error) {
	cluster, err := newCluster(config)
	if err != nil {
		return nil, err
	}
	w := &waiter{
		Request: request, cluster: cluster, given: request.Manifests.Sources(), live: source.NewResolver(cluster.catalog, cluster.readBody),
		renderings: map[manifests.Identity]rendering{}, families: map[string]members.Family{},
	}
	w.wanted = source.NewResolver(cluster.catalog, w.readWanted)
	return w, w.indexManifests()
}

// check judges every resource by what the watches have delivered so far.
func (w *waiter) check(ctx context.Context) (Report, error) {
	w.notes = sets.New[string]()
	targets, err := w.targets(ctx)
	if err != nil {
		return Report{}, err
	}
	verdicts := map[manifests.Identity]Verdict{}
	// Checking a set appends its members.
	for i := 0; i < len(targets); i++ {
		verdict, setMembers, err := w.checkTarget(ctx, targets[i])
		if err != nil {
			return Report{}, fmt.Errorf("%s: %w", targets[i].Identity, err)
		}
		verdicts[targets[i].Identity], targets = verdict, append(targets, setMembers...)
	}

	report := Report{Notes: sets.List(w.notes)}
	for id, verdict := range verdicts {
		report.Objects = append(report.Objects, Object{id, verdict})
	}
	slices.SortFunc(report.Objects, func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return report, nil
}

// checkTarget returns an error only if the API server could not be read.
func (w *waiter) checkTarget(ctx context.Context, t target) (_ Verdict, setMembers []target, _ error) {
	live, err := w.cluster.get(ctx, t.Identity)
	if err == nil {
		err = checkApplied(t.declared, live)
	}
	verdict := Verdict{State: Ready, Reason: api.ReasonSynced}
	if err == nil {
		switch live := live.(type) {
		case *api.Grafana:
			verdict.Reason, err = api.ReasonConnected, w.checkGrafana(ctx, live)
		case api.Set:
			setMembers, err = w.checkSet(ctx, live)
		case api.Resource:
			verdict, err = w.checkResource(ctx, live)
		}
	}
	if _, unreadable := errors.AsType[requestError](err); unreadable {
		return Verdict{}, nil, err
	} else if err != nil {
		verdict = verdictOf(err)
	}
	return verdict, setMembers, nil
}
