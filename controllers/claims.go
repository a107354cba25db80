package controllers

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// claim brings the resource's claims and finalizer up to date, before anything is written to Grafana.
func (p *pass) claim(ctx context.Context) error {
	var claimed []ownership.Target
	if served := p.content.served(); served != nil {
		p.wanted = p.placesOf(served.uid)
		claimed = p.wanted
	} else if p.declaration.UID != "" && !terminating(p.resource) {
		// It may be a renamed resource whose source is late, and its predecessor must hand over.
		claimed = p.placesOf(p.declaration.UID)
	}
	// A broken source, a selector that matches nothing or a namespace missing from
	// instanceNamespaces is usually a slip, and must clean nothing.
	prune := func(grafana string) bool {
		return p.content.err == nil && p.targets.Err == nil && !slices.Contains(p.targets.NotListed, grafana)
	}
	revised := ownership.Revise(p.storedClaims(), claimed, prune, p.now)
	dropped, err := p.dropEnded(ctx, revised)
	if err == nil {
		err = p.storeClaims(ctx)
	}
	if err != nil {
		return err
	}
	if p.vanishedCopy != nil && (!p.hasVanished() || len(p.claims) == 0) {
		p.vanished.CompareAndDelete(p.name, p.vanishedCopy)
		p.dueAt(p.now)
	}
	p.announceDropped(ctx, dropped)
	p.memory.keepVisits(p.claims)
	return nil
}

// dropEnded keeps the claims that still need work, and decides on the removal of each that is leaving.
func (p *pass) dropEnded(ctx context.Context, claims []ownership.Claim) (dropped []droppedClaim, err error) {
	p.decided = map[ownership.Target]decidedRemoval{}
	for _, claim := range claims {
		if claim.Leaving != nil {
			if ended, why := p.ended(ctx, claim); ended {
				if why != "" {
					dropped = append(dropped, p.leftBehind(ctx, claims, claim, why))
				}
				continue
			}
			if p.decided[claim.Target], err = p.decideRemoval(ctx, claims, claim); err != nil {
				return nil, err
			}
			if decided := p.decided[claim.Target]; decided.action == removal.Keep {
				dropped = append(dropped, p.kept(claim, decided.cause))
				continue
			}
		}
		p.claims = append(p.claims, claim)
	}
	return dropped, nil
}

func (p *pass) placesOf(uid string) (places []ownership.Target) {
	for _, name := range p.targets.Names {
		places = append(places, ownership.Target{Grafana: name, UID: uid})
	}
	return places
}

func (p *pass) storeClaims(ctx context.Context) error {
	stored, annotated := p.resource.GetAnnotations()[api.ClaimsAnnotation]
	metadata := map[string]any{}
	switch {
	case p.hasVanished():
		// The copy takes the annotation in place of the API server.
		encoded, err := ownership.Encode(p.resource, p.claims)
		p.resource.SetAnnotations(map[string]string{api.ClaimsAnnotation: encoded})
		if p.vanished.CompareAndSwap(p.name, p.vanishedCopy, p.resource) {
			p.vanishedCopy = p.resource
		}
		return err
	case terminating(p.resource) && len(p.claims) == 0:
		controllerutil.RemoveFinalizer(p.resource, api.Finalizer)
		metadata["finalizers"] = p.resource.GetFinalizers()
	case len(p.claims) == 0 && !annotated:
	default:
		encoded, err := ownership.Encode(p.resource, p.claims)
		if err != nil {
			return err
		}
		if encoded != stored && (!terminating(p.resource) || len(p.claims) != len(ownership.ClaimsOf(p.resource))) {
			metadata["annotations"] = map[string]string{api.ClaimsAnnotation: encoded}
		}
		if controllerutil.AddFinalizer(p.resource, api.Finalizer) {
			metadata["finalizers"] = p.resource.GetFinalizers()
		}
	}
	if len(metadata) == 0 {
		return nil
	}
	return p.patchMetadata(ctx, metadata)
}
