package controllers

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// supersede puts older generations out of the way, for the references with this policy.
func (p *pass) supersede(ctx context.Context, policy api.SupersededPolicy) {
	for _, pick := range p.content.picks {
		for _, loser := range pick.Losers() {
			if user := p.userOf(ctx, loser, pick.Ref.Superseded, p.resource.GetUID()); user != "" {
				p.notes = append(p.notes, fmt.Sprintf("%s is left as it is because %s uses it", loser.Name, user))
				continue
			}
			if pick.Ref.Superseded != policy {
				continue
			}
			if err := p.putAside(ctx, p.resource, pick, loser); err != nil {
				p.notes = append(p.notes, err.Error())
				p.dueAt(p.now.Add(maxPoll))
			}
		}
	}
}

// putAside unlabels or deletes a generation that has lost, and tells of it in an Event.
func (o *operator) putAside(ctx context.Context, about client.Object, pick source.Pick, loser source.Object) error {
	switch done, err := o.displace(ctx, pick, loser); {
	case err == nil:
		o.event(about, corev1.EventTypeNormal, api.ReasonSuperseded, fmt.Sprintf("%s %s, superseded by %s", done, loser.Name, pick.Winner.Name))
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// It has changed since it lost, and that change wakes us.
	default:
		err = fault.Stable(fmt.Errorf("%s could not be %s: %w", loser.Name, done, err))
		o.event(about, corev1.EventTypeWarning, fault.Reason(err), err.Error())
		return err
	}
	return nil
}

func (o *operator) displace(ctx context.Context, pick source.Pick, loser source.Object) (done string, err error) {
	object := metadataOf(loser.Kind)
	object.Namespace, object.Name = loser.Namespace, loser.Name
	if pick.Ref.Superseded == api.SupersededDelete {
		return "deleted", o.writer.Delete(ctx, object, client.Preconditions{
			UID: new(types.UID(loser.UID)), ResourceVersion: new(strconv.FormatUint(loser.Version, 10)),
		})
	}
	patch, err := pick.UnlabelPatch(loser)
	if err == nil {
		err = o.writer.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
	}
	return "unlabelled", err
}

// userOf names a resource or Grafana that uses object, or is "". The resource with the uid except doesn't count.
func (o *operator) userOf(ctx context.Context, object source.Object, policy api.SupersededPolicy, except types.UID) string {
	for _, r := range o.resources {
		for _, other := range r.lookUp(ctx, bySource, o.sourceIndex.Finding(object)...) {
			if other.GetUID() != except && !terminating(other) && r.uses(ctx, other, object, policy) {
				return r.kind.Name + " " + other.GetName()
			}
		}
	}
	var grafanas api.GrafanaList
	_ = o.cache.List(ctx, &grafanas, client.InNamespace(object.Namespace), client.UnsafeDisableDeepCopy) // it has served this pass already
	for i := range grafanas.Items {
		if o.reads(ctx, &grafanas.Items[i], object) {
			return "Grafana " + grafanas.Items[i].Name
		}
	}
	return ""
}

func (r *resourceReconciler) uses(ctx context.Context, resource api.Resource, object source.Object, policy api.SupersededPolicy) bool {
	status := resource.GetSyncStatus()
	serves := slices.ContainsFunc(servedFrom(resource), func(from api.SourceStatus) bool {
		return from.Kind == object.Kind && from.Namespace == object.Namespace && from.Name == object.Name
	})
	for _, ref := range r.kind.Declare(resource).Refs() {
		if !ref.Matches(object) || !r.mayRead(resource.GetNamespace(), ref.Namespace) {
			continue
		}
		past, _ := choiceFor(status.Choices, ref)
		pick, err := r.sources.Resolve(ctx, ref, past)
		switch {
		case err != nil:
		case pick.Winner.Name == object.Name:
			return true
		case policy == api.SupersededUnlabel && ref.Superseded == policy && !resource.GetSyncSpec().Suspend:
			// It would unlabel the object too. Each waiting for the other would hide a revert of a broken release.
			serves = false
		}
	}
	return serves
}
