package controllers

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// peers implements converge.Peers for one resource. Two Grafana resources may
// lead to one Grafana, so places are compared by endpoint and not by name.
type peers struct {
	*resourceReconciler
	self types.NamespacedName
}

func (p peers) Rivals(ctx context.Context, s *adapter.Session, uid string) ([]converge.Rival, error) {
	others := p.lookUp(ctx, byClaim, uid)
	slices.SortFunc(others, func(a, b api.Resource) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetUID(), b.GetUID()))
	})
	var rivals []converge.Rival
	for _, other := range others {
		name := client.ObjectKeyFromObject(other)
		for _, claim := range ownership.ClaimsOf(other) {
			i := p.pool.Get(parseName(claim.Grafana))
			if claim.UID != uid || claim.Leaving != nil || name == p.self && i != nil && i.Session == s {
				continue
			}
			record := recordAt(other, claim.Target)
			// A suspended resource, or one with a newer spec, may no longer be waiting for the title.
			if other.GetSyncSpec().Suspend || other.GetSyncStatus().ObservedGeneration != other.GetGeneration() {
				record.TitleHeldBy = ""
			}
			heldHere := record.Held() && strings.HasPrefix(record.URL, s.Grafana.Link()+"/")
			if heldHere && (i == nil || i.State().Epoch == 0) {
				return nil, fault.New(api.ReasonProgressing, "waiting for Grafana %s", claim.Grafana)
			}
			if !reaches(i, s) && (!heldHere || i.Endpoint() != s.Grafana.Endpoint()) {
				continue
			}
			// Anyone can write a claim into an annotation, so it counts only where the resource may go.
			if allowed, err := p.targetsOf(ctx, other); err != nil {
				return nil, err
			} else if record.Held() || slices.Contains(allowed.Names, claim.Grafana) {
				rivals = append(rivals, converge.Rival{Resource: name.String(), Owner: i.Owner(), Record: record})
			}
		}
	}
	return rivals, nil
}

// Holder asks the API server, since the resource may be outside what this operator watches.
func (p peers) Holder(ctx context.Context, s *adapter.Session, resource, uid string) (converge.HolderState, error) {
	name, other := parseName(resource), p.kind.New()
	if name.Name == "" {
		return converge.HolderShutOut, nil
	}
	err := p.live.Get(ctx, name, other)
	if apierrors.IsForbidden(err) {
		return converge.HolderWants, nil
	} else if client.IgnoreNotFound(err) != nil {
		return converge.HolderWants, err
	}

	claims := ownership.ClaimsOf(other)
	claimed := func(leaving bool) bool {
		return slices.ContainsFunc(claims, func(claim ownership.Claim) bool {
			i := p.pool.Get(parseName(claim.Grafana))
			return claim.UID == uid && (claim.Leaving != nil) == leaving && (i == nil || !i.State().Ready() || reaches(i, s))
		})
	}
	switch {
	case err != nil:
	case terminating(other):
		if claimed(true) && controllerutil.ContainsFinalizer(other, api.Finalizer) {
			return converge.HolderDeleting, nil
		}
	// With no claims it has yet to get going, as in a cluster that is being rebuilt.
	case len(claims) == 0, claimed(false):
		return converge.HolderWants, nil
	case claimed(true):
		return converge.HolderLeaving, nil
	}
	return p.stateOfGoneHolder(ctx, s, name.Namespace, uid)
}

func (p peers) stateOfGoneHolder(ctx context.Context, s *adapter.Session, namespace, uid string) (converge.HolderState, error) {
	var list api.GrafanaList
	if err := p.cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return converge.HolderWants, err
	}
	for i := range list.Items {
		g := &list.Items[i]
		// A held object stays its namespace's even if that was pruned too, and has no labels to be admitted by.
		listed := removal.StateOf(g.Status.MassRemoval, removal.Object{Kind: p.kind.Name, UID: uid}, false) == removal.Held
		if reaches(p.pool.Get(client.ObjectKeyFromObject(g)), s) && (listed || p.mayWriteTo(ctx, namespace, g)) {
			return converge.HolderGone, nil
		}
	}
	return converge.HolderShutOut, nil
}

func (p peers) IsLocal(s *adapter.Session, owner string) bool {
	return slices.ContainsFunc(p.pool.All(), func(i *instance.Instance) bool { return i.Owner() == owner && reaches(i, s) })
}

// reaches reports whether an instance has proven access to the session's Grafana and organisation.
func reaches(i *instance.Instance, s *adapter.Session) bool {
	return i != nil && (i.Session == s || i.State().Ready() && i.Endpoint() == s.Grafana.Endpoint())
}

// sameServer reports whether two Grafana resources lead to one organisation of one Grafana.
func (o *operator) sameServer(a, b string) bool {
	first, second := o.pool.Get(parseName(a)), o.pool.Get(parseName(b))
	return a == b || first != nil && second != nil && first.Endpoint() != "" && first.Endpoint() == second.Endpoint()
}

func recordAt(resource api.Resource, place ownership.Target) api.InstanceStatus {
	for _, record := range resource.GetSyncStatus().Instances {
		if ownership.TargetOf(record) == place {
			return record
		}
	}
	return blankRecord(place)
}
