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
	"hashboard.dev/hashboard/internal/source"
)

// supersede puts older generations out of the way, for the references with this policy.
func (p *pass) supersede(ctx context.Context, policy api.SupersededPolicy) {
	for _, pick := range p.content.picks {
		for _, loser := range pick.Losers() {
			if user := p.otherUser(ctx, loser, pick.Ref.Superseded); user != "" {
				p.notes = append(p.notes, fmt.Sprintf("%s is left as it is because %s uses it", loser.Name, user))
				continue
			}
			if pick.Ref.Superseded != policy {
				continue
			}
			switch done, err := p.displace(ctx, pick, loser); {
			case err == nil:
				p.event(p.resource, corev1.EventTypeNormal, api.ReasonSuperseded, fmt.Sprintf("%s %s, superseded by %s", done, loser.Name, pick.Winner.Name))
			case apierrors.IsConflict(err), apierrors.IsNotFound(err):
				// It has changed since it lost, and that change wakes us.
			default:
				note := fmt.Sprintf("%s could not be %s: %v", loser.Name, done, err)
				p.notes = append(p.notes, note)
				p.event(p.resource, corev1.EventTypeWarning, api.ReasonKubernetesError, note)
				p.dueAt(p.now.Add(maxPoll))
			}
		}
	}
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

// otherUser names another resource that uses object, or is "".
func (p *pass) otherUser(ctx context.Context, object source.Object, policy api.SupersededPolicy) string {
	for _, r := range p.resources {
		for _, other := range r.lookUp(ctx, bySource, p.sourceIndex.Finding(object)...) {
			if other.GetUID() != p.resource.GetUID() && !terminating(other) && r.uses(ctx, other, object, policy) {
				return r.kind.Name + " " + other.GetName()
			}
		}
	}
	var grafanas api.GrafanaList
	_ = p.cache.List(ctx, &grafanas, client.InNamespace(object.Namespace), client.UnsafeDisableDeepCopy) // it has served this pass already
	for i := range grafanas.Items {
		if p.reads(ctx, &grafanas.Items[i], object) {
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
