package controllers

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/workload"
)

// keepStorage reports whether the pod has to stop. Beside a failed request, it fails only
// where there is no claim to mount: a rollout would then end a working pod for one that can't start.
func (p *grafanaPass) keepStorage(ctx context.Context) (stop bool, err error) {
	p.storageSeen = true
	name, live := workload.MountedClaim(p.grafana), p.found.claim
	switch {
	case name == "":
		if live != nil && live.Labels[api.GrafanaLabel] == p.grafana.Name {
			p.storage = workload.Unmounted(live.Name)
		}
		return false, nil
	case !workload.GeneratesClaim(p.grafana):
		if err := p.checkExistingClaim(ctx, name); err != nil {
			return false, err
		}
		return false, p.storage.Unmountable()
	}

	plan := workload.PlanClaim(p.grafana, live)
	p.storage = plan.Finding
	switch plan.Action {
	case workload.Untouched:
	case workload.Create:
		err = p.applyClaim(ctx, workload.NewClaim(p.grafana))
	case workload.Replace:
		err = p.deleteClaim(ctx, live)
		stop = err == nil
	case workload.Grow:
		if err = p.growClaim(ctx, live); err == nil {
			err = p.keepClaimMetadata(ctx, live)
		}
	case workload.Keep:
		err = p.keepClaimMetadata(ctx, live)
	}
	if fault.Reason(err) == api.ReasonRejected {
		if p.storage = (workload.Finding{Reason: api.ReasonRejected, Message: err.Error()}); live != nil {
			err = nil
		}
	}
	if err == nil && live != nil {
		err = p.findStranded(ctx, live)
	}
	return stop, cmp.Or(err, plan.Finding.Unmountable())
}

func claimList() *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(claimKind.GroupVersion().WithKind(claimKind.Kind + "List"))
	return list
}

func (p *grafanaPass) checkExistingClaim(ctx context.Context, name string) error {
	live, err := readLive(ctx, p, name, &corev1.PersistentVolumeClaim{})
	if err != nil {
		return err
	}
	if live != nil {
		p.storage = workload.PlanClaim(p.grafana, live).Finding
		return nil
	}
	claims := claimList()
	if err := p.live.List(ctx, claims, client.InNamespace(p.grafana.Namespace)); err != nil {
		return err
	}
	p.storage = workload.MissingClaim(name, claims.Items)
	return nil
}

func (p *grafanaPass) applyClaim(ctx context.Context, claim *corev1ac.PersistentVolumeClaimApplyConfiguration) error {
	return p.attempt("claim "+*claim.Name, claim, func() error { return p.writer.Apply(ctx, claim, client.ForceOwnership) })
}

func (p *grafanaPass) keepClaimMetadata(ctx context.Context, live *corev1.PersistentVolumeClaim) error {
	update, err := workload.ClaimMetadataUpdate(p.grafana, live)
	if update == nil {
		return err
	}
	return p.applyClaim(ctx, update)
}

// growClaim leaves it to admission to say whether the class can expand, since a Role can't read StorageClasses.
func (p *grafanaPass) growClaim(ctx context.Context, live *corev1.PersistentVolumeClaim) error {
	patch := workload.GrowthPatch(p.grafana, live)
	err := p.attempt("the size", patch, func() error { return p.writer.Patch(ctx, live, client.RawPatch(types.MergePatchType, patch)) })
	if fault.Reason(err) == api.ReasonRejected {
		p.storage = workload.CannotExpand(live, err)
		return nil
	}
	return err
}

func (p *grafanaPass) deleteClaim(ctx context.Context, live *corev1.PersistentVolumeClaim) error {
	if terminating(live) {
		return nil
	}
	// The data must not go for a claim that can't be made. A quota proves nothing while the old claim counts.
	trial := workload.NewClaim(p.grafana).WithName(live.Name + "-" + string(live.UID))
	return p.attempt("the replacement of claim "+live.Name, trial, func() error {
		if err := p.writer.Apply(ctx, trial, client.DryRunAll); err != nil && !overQuota(err) {
			return err
		}
		if err := p.writer.Delete(ctx, live, client.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion}); err != nil {
			return err
		}
		p.event(p.grafana, corev1.EventTypeWarning, api.ReasonClaimReplaced, "deleted claim "+live.Name+" with uid "+string(live.UID)+", as replaceClaimUID asks")
		return nil
	})
}

// overQuota goes by the text, as a LimitRange or a policy answers with the same status.
func overQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}

func (p *grafanaPass) findStranded(ctx context.Context, own *corev1.PersistentVolumeClaim) error {
	claims, grafanas := claimList(), &api.GrafanaList{}
	for _, list := range []client.ObjectList{claims, grafanas} {
		if err := p.cache.List(ctx, list, client.InNamespace(own.Namespace)); err != nil {
			return err
		}
	}
	if p.stranded = workload.Stranded(own, claims.Items, grafanas.Items); p.stranded != "" {
		p.dueIn(p.pollInterval())
	}
	return nil
}
