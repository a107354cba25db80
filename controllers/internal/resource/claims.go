package resource

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// plan has the claims that a resource keeps in this reconcile, and what is to happen to each.
type plan []plannedClaim

// plannedClaim may be neither wanted nor being removed. That is so while the resource's source or selector is broken.
type plannedClaim struct {
	ownership.Claim
	// wanted means that the content goes to this target.
	wanted bool
	// removal is set if the claim is being removed.
	removal removalDecision
}

// wantedOn returns the target that the content goes to on one Grafana.
func (p plan) wantedOn(grafana string) (ownership.Target, bool) {
	if i := slices.IndexFunc(p, func(c plannedClaim) bool { return c.wanted && c.Grafana == grafana }); i >= 0 {
		return p[i].Target, true
	}
	return ownership.Target{}, false
}

func (p plan) claims() []ownership.Claim {
	claims := make([]ownership.Claim, len(p))
	for i, c := range p {
		claims[i] = c.Claim
	}
	return claims
}

// updateClaims claims the targets that the content goes to, decides on the
// removal of the others, drops the claims that need no more work, and stores the rest.
func (r *Reconciler) updateClaims(ctx context.Context, s *scope) (kept plan, err error) {
	all := revisedClaims(s)
	var leftInGrafana []event
	for _, claim := range all {
		if claim.RemovingSince == nil {
			kept = append(kept, claim)
			continue
		}
		if ended, failure := r.removalEnded(ctx, s, claim.Claim); ended {
			if failure != "" {
				leftInGrafana = append(leftInGrafana, r.leftBehindEvent(ctx, s, all, claim.Claim, failure))
			}
			continue
		}
		if claim.removal, err = r.decideRemoval(ctx, s, all, claim.Claim); err != nil {
			return nil, err
		} else if claim.removal.action == removal.Keep {
			leftInGrafana = append(leftInGrafana, r.keptEvent(s, claim.Claim, claim.removal.cause))
		} else {
			kept = append(kept, claim)
		}
	}

	if err := r.storeClaims(ctx, s, kept.claims()); err != nil {
		return nil, err
	}
	for _, e := range leftInGrafana {
		// This is logged too, because a namespace that is being deleted takes no Events.
		log.FromContext(ctx).Info("Leaving an object in Grafana", "note", e.note)
		r.Cluster.Event(s.resource, e.eventType, e.reason, e.note)
	}
	s.state.keepOnly(kept)
	return kept, nil
}

// revisedClaims adds a claim for each selected Grafana to the stored ones, and starts the removal of those that are no longer wanted.
func revisedClaims(s *scope) (all plan) {
	revision, uid := s.content.Wanted(), ""
	if revision != nil {
		uid = revision.UID
	} else if !kube.Terminating(s.resource) {
		// A renamed resource whose source is late claims its spec.uid already, so that its predecessor hands the object over.
		uid = s.declaration.UID
	}
	var claimed []ownership.Target
	for _, grafana := range s.grafanas.Names {
		if uid != "" {
			claimed = append(claimed, ownership.Target{Grafana: grafana, UID: uid})
		}
	}
	// A broken source, a selector that matches nothing, or a namespace missing from
	// instanceNamespaces is usually a mistake, and must not start a removal.
	mayRemove := func(grafana string) bool {
		return s.content.Err == nil && s.grafanas.Err == nil && !slices.Contains(s.grafanas.NotListed, grafana)
	}
	for _, claim := range ownership.UpdateClaims(s.storedClaims, claimed, mayRemove, s.now) {
		all = append(all, plannedClaim{Claim: claim, wanted: revision != nil && slices.Contains(claimed, claim.Target)})
	}
	return all
}

// storeClaims writes the claims annotation and the finalizer in one request, if either has to change.
func (r *Reconciler) storeClaims(ctx context.Context, s *scope, claims []ownership.Claim) error {
	stored, annotated := s.resource.GetAnnotations()[api.ClaimsAnnotation]
	terminating, patch := kube.Terminating(s.resource), map[string]any{}
	switch {
	case s.isDeletedCopy():
	case terminating && len(claims) == 0:
		controllerutil.RemoveFinalizer(s.resource, api.Finalizer)
		patch["finalizers"] = s.resource.GetFinalizers()
	case len(claims) > 0 || annotated:
		encoded, err := ownership.Encode(s.resource, claims)
		if err != nil {
			return err
		}
		// The deletion timestamp already says that all claims are being removed, so that alone needs no write.
		if encoded != stored && (!terminating || len(claims) != len(ownership.ClaimsOf(s.resource))) {
			patch["annotations"] = map[string]string{api.ClaimsAnnotation: encoded}
		}
		if controllerutil.AddFinalizer(s.resource, api.Finalizer) {
			patch["finalizers"] = s.resource.GetFinalizers()
		}
	}
	if len(patch) > 0 {
		if err := r.Cluster.PatchMetadata(ctx, r.mapping, s.resource, patch); err != nil {
			return err
		}
		s.state.writtenVersion = kube.Version(s.resource)
	}
	return r.updateDeletedCopy(s, claims)
}
