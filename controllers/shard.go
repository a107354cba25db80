package controllers

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/workload"
)

// A shard acts on its own resources and watches all. It must see the others to hand a
// dashboard over, and to know which folders and ConfigMaps they still use.

// inShard reports whether an object is this operator's to reconcile. A member goes with its set.
func (o *operator) inShard(ctx context.Context, object client.Object) bool {
	if o.Shard.Empty() {
		return true
	}
	var set api.GrafanaDashboardSet
	if name, isMember := setOf(object); isMember && o.cache.Get(ctx, name, &set, client.UnsafeDisableDeepCopy) == nil {
		object = &set
	} else if isMember && terminating(object) {
		return true // its set is gone, so any shard releases its finalizer
	}
	return o.Shard.Matches(labels.Set(object.GetLabels()))
}

func setOf(member client.Object) (name types.NamespacedName, isMember bool) {
	owner := metav1.GetControllerOfNoCopy(member)
	if owner == nil || owner.Kind != setKind {
		return name, false
	}
	return types.NamespacedName{Namespace: member.GetNamespace(), Name: owner.Name}, true
}

// setChanged takes a set's members along to its new shard. It goes by the set's name, since a restore changes its uid.
func (r *resourceReconciler) setChanged(ctx context.Context, c change) {
	if !c.initial && c.differs(labelsOf) {
		for _, member := range r.list(ctx, client.InNamespace(c.name().Namespace)) {
			if set, isMember := setOf(member); isMember && set == c.name() {
				r.wake(client.ObjectKeyFromObject(member), priorityNew)
			}
		}
	}
}

// leaveToItsShard still counts a new resource as anyone's successor, until its shard has said what it wants.
func (r *resourceReconciler) leaveToItsShard(resource api.Resource) ctrl.Result {
	name := client.ObjectKeyFromObject(resource)
	r.forget(name)
	unheard := len(ownership.ClaimsOf(resource)) == 0 && len(resource.GetSyncStatus().Conditions) == 0
	if unheard && r.newcomers.cameWithin(name, r.WaitForOthers) {
		return ctrl.Result{RequeueAfter: time.Second, Priority: new(priorityRoutine)}
	}
	r.newcomers.remove(name)
	return ctrl.Result{}
}

// follow completes the settings for a Grafana that another shard runs.
func (p *grafanaPass) follow(ctx context.Context, settings *instance.Settings) {
	if !p.grafana.Managed() {
		return
	}
	if err := p.observe(ctx); err != nil {
		p.cannotLocate(settings, err)
		return
	}
	p.locate(settings)
	settings.Client = signedIn(settings.Client, workload.AdminIn(p.found.credentials.Applied))
}

// reportAsFollower tells of this shard's own failure in an Event, because the status is the other shard's to write.
func (p *grafanaPass) reportAsFollower(running *instance.Instance) {
	// The home dashboard is the other shard's to keep, and an empty wish has no outcome.
	_, _ = running.KeepHome(instance.Home{})
	if p.problem != nil {
		p.warn(fmt.Errorf("shard %s: %w", p.Shard, p.problem))
	}
}
