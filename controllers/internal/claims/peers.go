// Package claims answers questions that span the claims of all resources, in every shard:
// who else wants a uid, why a claim is being removed, and how many removals are pending.
package claims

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
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// Peers implements converge.Peers for one resource. Two Grafana resources may lead
// to the same server, so it compares Grafanas by endpoint and not by name.
type Peers struct {
	Cluster *kube.Cluster
	Sources *kube.Sources
	Pool    *instance.Pool
	Kind    index.Kind
	// Self is the resource that asks. It is zero for the removal of an object whose resource is gone.
	Self types.NamespacedName
}

// Rivals implements converge.Peers.
func (p Peers) Rivals(ctx context.Context, s *adapter.Session, uid string) ([]converge.Rival, error) {
	others := p.Kind.WithUID(ctx, uid)
	slices.SortFunc(others, func(a, b api.Resource) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetUID(), b.GetUID()))
	})
	var rivals []converge.Rival
	for _, other := range others {
		name := client.ObjectKeyFromObject(other)
		for _, claim := range ownership.ClaimsOf(other) {
			i := p.Pool.Get(claim.Grafana)
			if claim.UID != uid || claim.RemovingSince != nil || name == p.Self && i != nil && i.Session == s {
				continue
			}
			record := ownership.RecordOf(other, claim.Target)
			// A suspended resource, or one with a newer spec, may no longer be waiting for the title.
			if other.GetSyncSpec().Suspend || other.GetSyncStatus().ObservedGeneration != other.GetGeneration() {
				record.TitleHeldBy = ""
			}
			// The object's URL shows that the other resource holds it on this server, even while its own instance is down.
			heldHere := record.Held() && strings.HasPrefix(record.URL, s.Grafana.Link()+"/")
			if heldHere && (i == nil || i.State().Epoch == 0) {
				return nil, fault.New(api.ReasonProgressing, "waiting for Grafana %s", claim.Grafana)
			}
			if !reaches(i, s) && (!heldHere || i.Endpoint() != s.Grafana.Endpoint()) {
				continue
			}
			// Anyone can write a claim into an annotation, so a claim counts only on a Grafana that the resource may write to.
			if allowed, err := p.Cluster.SelectGrafanas(ctx, other); err != nil {
				return nil, err
			} else if record.Held() || slices.Contains(allowed.Names, claim.Grafana) {
				rivals = append(rivals, converge.Rival{
					Resource: name.String(), Owner: i.Owner(), Record: record, Verdicts: p.Verdicts(ctx, name.String()), Adopt: other.GetSyncSpec().Adopt,
				})
			}
		}
	}
	return rivals, nil
}

// Holder implements converge.Peers. It asks the API server, since the resource may be in a namespace that is not watched.
func (p Peers) Holder(ctx context.Context, s *adapter.Session, resource, uid string) (converge.HolderState, error) {
	name, other := kube.ParseName(resource), p.Kind.New()
	if name.Namespace == "" || name.Name == "" {
		return converge.HolderNotAllowed, nil
	}
	err := p.Cluster.APIReader.Get(ctx, name, other)
	if apierrors.IsForbidden(err) {
		return converge.HolderWants, nil
	} else if client.IgnoreNotFound(err) != nil {
		return converge.HolderWants, err
	}

	claims := ownership.ClaimsOf(other)
	hasClaim := func(beingRemoved bool) bool {
		return slices.ContainsFunc(claims, func(claim ownership.Claim) bool {
			i := p.Pool.Get(claim.Grafana)
			return claim.UID == uid && (claim.RemovingSince != nil) == beingRemoved && (i == nil || !i.State().Ready() || reaches(i, s))
		})
	}
	switch {
	case err != nil:
	case kube.Terminating(other):
		if hasClaim(true) && controllerutil.ContainsFinalizer(other, api.Finalizer) {
			return converge.HolderDeleting, nil
		}
	// A resource with no claims has not been reconciled yet, as in a cluster that is being rebuilt.
	case len(claims) == 0, hasClaim(false):
		return converge.HolderWants, nil
	case hasClaim(true):
		return converge.HolderRemoving, nil
	}
	return p.goneHolder(ctx, s, name.Namespace, uid)
}

// goneHolder tells whether the namespace of a holder that has let go may still write to this Grafana.
func (p Peers) goneHolder(ctx context.Context, s *adapter.Session, namespace, uid string) (converge.HolderState, error) {
	grafanas, err := p.Cluster.Grafanas(ctx)
	if err != nil {
		return converge.HolderWants, err
	}
	for i := range grafanas {
		g := &grafanas[i]
		// An object whose removal is held stays its namespace's, even if the namespace was pruned too and so has no labels to be admitted by.
		held := removal.StateOf(g.Status.MassRemoval, removal.Object{Kind: p.Kind.Name, UID: uid}, false) == removal.Held
		if reaches(p.Pool.Get(nameOf(g)), s) && (held || p.Cluster.Admits(ctx, g, namespace)) {
			return converge.HolderGone, nil
		}
	}
	return converge.HolderNotAllowed, nil
}

// IsLocal implements converge.Peers.
func (p Peers) IsLocal(s *adapter.Session, owner string) bool {
	return slices.ContainsFunc(p.Pool.All(), func(i *instance.Instance) bool { return i.Owner() == owner && reaches(i, s) })
}

// reaches reports whether an instance has proven access to the session's Grafana and organisation.
func reaches(i *instance.Instance, s *adapter.Session) bool {
	return i != nil && (i.Session == s || i.State().Ready() && i.Endpoint() == s.Grafana.Endpoint())
}

func nameOf(g *api.Grafana) string { return client.ObjectKeyFromObject(g).String() }
