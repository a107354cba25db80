package controllers

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// manage runs a Grafana, and completes the settings for reaching it. Those come from the objects
// that exist, so a broken spec doesn't cut dashboards off from a pod that still serves.
func (p *grafanaPass) manage(ctx context.Context, settings *instance.Settings) {
	for _, ref := range slices.Concat(workload.LayerRefs(p.grafana), workload.AdminRefs(p.grafana)) {
		past, _ := choiceFor(p.grafana.Status.Choices, ref)
		p.choices = append(p.choices, past)
	}
	if err := p.observe(ctx); err != nil {
		p.cannotLocate(settings, err)
		return
	}
	var wanted workload.Admin
	err := p.protectData(ctx)
	if err == nil && !p.grafana.Spec.Suspend {
		wanted, err = p.converge(ctx)
	}
	p.fail(err)

	// Not during a rollout, in which the old pod could take the password and the new one miss it.
	if p.locate(settings); settings.Invalid == nil && workload.Rollout(p.found.deployment) == nil {
		p.fail(p.rotate(ctx, settings.Client, wanted))
	}
	settings.Client = signedIn(settings.Client, workload.AdminIn(p.found.credentials.Applied))

	p.dueIn(p.ResyncPeriod)
	usersClaim := workload.MountedClaim(p.grafana) != "" && !workload.GeneratesClaim(p.grafana)
	if p.problem != nil || p.storage.Reason != "" && !p.storage.Ready || usersClaim || p.grafana.Spec.HTTPRoute != nil {
		p.dueIn(p.pollInterval())
	}
}

// locate points the settings at the workload, if that can be used.
func (p *grafanaPass) locate(settings *instance.Settings) {
	if err := p.unusable(); err != nil {
		p.cannotLocate(settings, err)
	}
	if settings.Invalid != nil {
		return
	}
	settings.Client.URL, settings.Client.Dialer = workload.URL(p.found.service), p.ServiceDialer
	if workload.Rollout(p.found.deployment) == nil {
		settings.Revision = p.found.deployment.Generation
	}
}

// cannotLocate makes the settings invalid. What is known to be wrong comes before what could
// not be read, so that no connection is kept to a pod that is gone or a Service that isn't ours.
func (p *grafanaPass) cannotLocate(settings *instance.Settings, why error) {
	for _, err := range []error{settings.Invalid, why} {
		if fault.Unexpected(err) {
			p.fail(err)
		}
	}
	if settings.Invalid == nil || fault.Unexpected(settings.Invalid) {
		settings.Invalid = cmp.Or(p.found.foreign, why)
	}
}

// unusable says why nothing may be sent to the instance.
func (p *grafanaPass) unusable() error {
	switch f := p.found; {
	case f.foreign != nil:
		return f.foreign
	case !workload.Available(f.deployment) || f.service == nil || f.credentials.Applied == nil:
		return fault.New(api.ReasonProgressing, "waiting for Deployment %s to be available", workload.NamesOf(p.grafana).Deployment)
	}
	return nil
}

// converge writes what differs, and returns the admin login that Grafana should have.
func (p *grafanaPass) converge(ctx context.Context) (wanted workload.Admin, err error) {
	if p.found.foreign != nil {
		return wanted, p.found.foreign
	}
	in, layers, err := p.loadInputs(ctx)
	if err == nil {
		// Before any write: a claim must not be replaced for a spec that can't run.
		_, err = workload.Build(p.grafana, in)
	}
	if err != nil {
		return wanted, err
	}
	if wanted, err = p.keepCredentials(ctx, in); err != nil {
		return wanted, err
	}
	if in.Stopped, err = p.keepStorage(ctx); err != nil {
		if fault.Unexpected(err) {
			// The finding describes a step that did not happen.
			p.storage, p.storageSeen = workload.Finding{}, false
		}
		return wanted, err
	}

	plugins := p.planPlugins(ctx)
	if plugins.Settling {
		return wanted, fault.New(api.ReasonProgressing, "gathering the plugins that resources ask for")
	}
	in.Plugins, in.Salt = plugins.Plugins, p.found.credentials.Salt()
	objects, err := workload.Build(p.grafana, in)
	if err != nil {
		return wanted, err
	}
	return wanted, p.roll(ctx, objects, in, layers)
}

func (p *grafanaPass) roll(ctx context.Context, objects workload.Objects, in workload.Inputs, layers []source.Pick) error {
	if err := p.leaveRollingUpdate(ctx, objects.Deployment); err != nil {
		return err
	}
	// The Deployment is last, so that a new pod finds its config.
	for _, want := range []*unstructured.Unstructured{objects.ServiceAccount, objects.Service, objects.INI, objects.Deployment} {
		if err := p.apply(ctx, want); err != nil {
			return err
		}
	}
	p.layers = layers
	if replicas := workload.Replicas(p.found.deployment); replicas > 1 && workload.OnSQLite(p.grafana, in) {
		p.storage = workload.ReplicasOnSQLite(replicas)
	}
	err := cmp.Or(p.keepIngress(ctx, objects.Ingress), p.keepRoute(ctx, objects.HTTPRoute))
	if i := slices.IndexFunc(layers, func(pick source.Pick) bool { return pick.Contested }); i >= 0 {
		return cmp.Or(err, layers[i].Contest())
	}
	return err
}

// leaveRollingUpdate clears the parameters that the API server filled in. Nobody owns
// them, so an apply would leave them beside Recreate and be refused.
func (p *grafanaPass) leaveRollingUpdate(ctx context.Context, want *unstructured.Unstructured) error {
	strategy, _, _ := unstructured.NestedString(want.Object, "spec", "strategy", "type")
	if live := p.found.deployment; live != nil && live.Spec.Strategy.RollingUpdate != nil && strategy == string(appsv1.RecreateDeploymentStrategyType) {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`))
		return p.attempt("the strategy of Deployment "+live.Name, live.UID, func() error { return p.writer.Patch(ctx, live.DeepCopy(), patch) })
	}
	return nil
}

// standDown is for an external Grafana. What the operator once ran for it is left running:
// it may hold data, and may be the very instance that the spec now points at.
func (p *grafanaPass) standDown(ctx context.Context) error {
	names := workload.NamesOf(p.grafana)
	deployment, claim := metadataOfKind(deploymentKind), metadataOfKind(claimKind)
	if p.cache.Get(ctx, p.key(names.Deployment), deployment) == nil && workload.OwnedBy(p.grafana, deployment) {
		p.notes = append(p.notes, "Deployment "+names.Deployment+" is no longer updated, and runs until you delete it or this resource")
	}
	if err := p.cache.Get(ctx, p.key(names.Claim), claim); err != nil || !workload.OwnedBy(p.grafana, claim) {
		return client.IgnoreNotFound(err)
	}
	if err := p.observe(ctx); err != nil {
		return err
	}
	return p.protectData(ctx)
}

// protectData takes the claim and the credentials out of the garbage collector's reach, unless the
// spec says Delete. It comes first, so that neither suspend nor a fault in the spec can stand in its way.
func (p *grafanaPass) protectData(ctx context.Context) error {
	if !p.dataKept() {
		return nil
	}
	for _, secret := range []*corev1.Secret{p.found.credentials.Wanted, p.found.credentials.Applied} {
		if secret != nil {
			if err := p.disown(ctx, secret); err != nil {
				return err
			}
		}
	}
	if p.found.claim == nil {
		return nil
	}
	return p.disown(ctx, p.found.claim)
}

func (p *grafanaPass) dataKept() bool {
	return workload.ClaimOutlives(p.grafana, p.found.claim) || workload.MountedClaim(p.grafana) != "" && !workload.DeletesClaim(p.grafana)
}

func (p *grafanaPass) disown(ctx context.Context, object client.Object) error {
	if !workload.OwnedBy(p.grafana, object) {
		return nil
	}
	patch := client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	workload.SetOwned(p.grafana, object, false)
	return p.writer.Patch(ctx, object, patch)
}
