package accidents

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/harness"
)

// uninstalledKinds returns the CRDs that a group deletes.
func uninstalledKinds(group int) []string {
	all := kindsOf(group * seedsPerGroup)
	choices := [][]string{all, append([]string{grafanaKind}, all...), setKinds, {dashboardKind, datasourceKind}}
	return choices[group%len(choices)]
}

// uninstall is the one round that the seeds of a group play together, because they share the CRDs.
type uninstall struct {
	ctx     context.Context
	barrier *barrier
	dice    dice
	// afterRounds is how many rounds of its own each seed plays first.
	afterRounds int
	kinds       []string
	crds        map[string]*unstructured.Unstructured
}

func newUninstall(ctx context.Context, group, seeds int) (*uninstall, error) {
	u := &uninstall{ctx: ctx, barrier: newBarrier(seeds), dice: newDice(group, -2), afterRounds: len(rounds), crds: map[string]*unstructured.Unstructured{}}
	if u.kinds = shuffled(u.dice, uninstalledKinds(group)); group%3 == 2 {
		u.afterRounds = 1
	}
	for _, kind := range u.kinds {
		installed, crd := crdOf(kind), crdOf(kind)
		if err := harness.Kube.Get(ctx, client.ObjectKeyFromObject(installed), installed); err != nil {
			return nil, err
		}
		crd.Object["spec"], u.crds[kind] = installed.Object["spec"], crd
	}
	return u, nil
}

func crdOf(kind string) *unstructured.Unstructured {
	crd := &unstructured.Unstructured{Object: fields{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}}
	crd.SetName(strings.Replace(strings.ToLower(kind)+"s.", "policys.", "policies.", 1) + api.GroupVersion.Group)
	return crd
}

// uninstall has every other seed's operator down while the CRDs are deleted.
func (r *run) uninstall(u *uninstall) {
	if r.seed%2 == 1 {
		r.stopOperator()
	}
	r.say("delete the CRDs of %s", strings.Join(u.kinds, ", "))
	r.must(u.barrier.await(u.deleteCRDs))

	// A Grafana has no finalizer, so its CRD goes at once. The operator needs that to start, and
	// needs the Grafanas to be able to remove anything.
	remaining := r.repo.clone()
	if slices.Contains(u.kinds, grafanaKind) {
		r.say("install the CRD of %s", grafanaKind)
		r.must(u.barrier.await(func() error { return u.install(grafanaKind) }))
		r.applyAtOnce(r.diff(&repo{}, &repo{home: r.repo.home, grafanas: r.repo.grafanas}))
	}
	r.heal()
	r.say("install the CRDs, once they have gone")
	r.must(u.barrier.await(u.reinstall))
	r.checkKept()

	remaining.resources = filter(remaining.resources, func(resource *resource) bool { return !slices.Contains(u.kinds, resource.kind) })
	r.applySlowly(r.diff(remaining, r.repo))
}

func (u *uninstall) deleteCRDs() error {
	for _, kind := range u.kinds {
		if err := harness.Kube.Delete(u.ctx, crdOf(kind)); err != nil {
			return err
		}
		time.Sleep(pick(u.dice, pauses))
	}
	return nil
}

func (u *uninstall) reinstall() error { return u.install(u.kinds...) }

// install waits until the CRDs that are being deleted have gone, creates them, and waits until they are served.
func (u *uninstall) install(kinds ...string) error {
	var pending error
	err := wait.PollUntilContextTimeout(u.ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		pending = nil
		for _, kind := range kinds {
			if err := u.ensure(ctx, kind); err != nil {
				pending = fmt.Errorf("installing the CRD of %s: %w", kind, err)
			}
		}
		return pending == nil, nil
	})
	return errors.Join(err, pending)
}

func (u *uninstall) ensure(ctx context.Context, kind string) error {
	switch crd := crdOf(kind); {
	case apierrors.IsNotFound(harness.Kube.Get(ctx, client.ObjectKeyFromObject(crd), crd)):
		return errors.Join(errors.New("it has only just been created"), harness.Kube.Create(ctx, u.crds[kind].DeepCopy()))
	case crd.GetDeletionTimestamp() != nil:
		return errors.New("it is still being deleted, so some resource has kept its finalizer")
	}
	return harness.Kube.List(ctx, newList(kind), client.Limit(1))
}
