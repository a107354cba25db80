package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
)

// claim brings the resource's claims and finalizer up to date, before anything is written to Grafana.
func (p *pass) claim(ctx context.Context) error {
	var claimed []ownership.Place
	if served := p.content.served(); served != nil {
		p.wanted = p.placesOf(served.uid)
		claimed = p.wanted
	} else if p.declaration.UID != "" && !terminating(p.resource) {
		// It may be a renamed resource whose source is late, and its predecessor must hand over.
		claimed = p.placesOf(p.declaration.UID)
	}
	// A broken source or a selector that matches nothing is usually a slip, and must clean nothing.
	prune := p.content.err == nil && p.targets.Err == nil
	var leftBehind []string
	for _, claim := range ownership.Revise(ownership.ClaimsOf(p.resource), claimed, prune, p.now) {
		ended, why := p.ended(ctx, claim)
		if !ended {
			p.claims = append(p.claims, claim)
		} else if why != "" {
			fate := "may be left"
			if p.spec.DeletionPolicy == api.DeletionOrphan {
				fate = "may still be marked as ours"
			}
			leftBehind = append(leftBehind, fmt.Sprintf("%s %s %s in Grafana %s: %s", p.kind.Remote.Noun(), claim.UID, fate, claim.Grafana, why))
		}
	}
	if err := p.storeClaims(ctx); err != nil {
		return err
	}
	for _, note := range leftBehind {
		// A namespace that is being deleted takes no Events.
		log.FromContext(ctx).Info("Giving up", "note", note)
		p.event(p.resource, corev1.EventTypeWarning, api.ReasonLeftBehind, note)
	}
	p.memory.keepVisits(p.claims)
	return nil
}

func (p *pass) placesOf(uid string) (places []ownership.Place) {
	for _, name := range p.targets.Names {
		places = append(places, ownership.Place{Grafana: name, UID: uid})
	}
	return places
}

func (p *pass) storeClaims(ctx context.Context) error {
	stored, annotated := p.resource.GetAnnotations()[api.ClaimsAnnotation]
	metadata := map[string]any{}
	switch {
	case terminating(p.resource) && len(p.claims) == 0:
		controllerutil.RemoveFinalizer(p.resource, api.Finalizer)
		metadata["finalizers"] = p.resource.GetFinalizers()
	case len(p.claims) == 0 && !annotated:
	default:
		encoded, err := ownership.Encode(p.resource, p.claims)
		if err != nil {
			return err
		}
		if encoded != stored && (!terminating(p.resource) || len(p.claims) < len(ownership.ClaimsOf(p.resource))) {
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
