package controllers

import (
	"context"
	"fmt"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// loadInputs fails if anything is missing, which leaves the pod as it is through a prune gap.
func (p *grafanaPass) loadInputs(ctx context.Context) (in workload.Inputs, layers []source.Pick, err error) {
	var documents []render.Document
	for _, ref := range workload.LayerRefs(p.grafana) {
		pick, content, err := p.readInput(ctx, ref)
		if err != nil {
			return in, nil, fmt.Errorf("spec.%s: %w", ref.Field, err)
		}
		layers = append(layers, pick)
		documents = append(documents, render.Document{Origin: content.Origin, Bytes: content.Bytes, Secret: content.Secret})
	}
	if in.Config, err = workload.MergeConfig(p.grafana, documents); err != nil {
		return in, nil, err
	}

	for _, ref := range workload.AdminRefs(p.grafana) {
		_, content, err := p.readInput(ctx, ref)
		if err == nil {
			in.Admin, err = in.Admin.With(ref, content)
		}
		if err != nil {
			return in, nil, fmt.Errorf("spec.%s: %w", ref.Field, err)
		}
	}

	in.Sources, in.Running = workload.Sources{}, p.found.deployment
	for _, ref := range workload.PodRefs(p.grafana) {
		data, err := p.readSource(ctx, source.Object{Kind: ref.Kind, Namespace: p.grafana.Namespace, Name: ref.Name})
		switch {
		case err == nil:
			in.Sources[ref] = data
		case fault.Reason(err) != api.ReasonSourceNotFound:
			return in, nil, err
		case !ref.Optional:
			return in, nil, fault.New(api.ReasonSourceNotFound, "spec.deployment needs the %s %s, which does not exist", ref.Kind, ref.Name)
		}
	}
	return in, layers, nil
}

// readInput follows a reference whose past choice is in p.choices, and updates that.
func (p *grafanaPass) readInput(ctx context.Context, ref source.Ref) (pick source.Pick, content source.Content, err error) {
	choice := &p.choices[slices.IndexFunc(p.choices, func(c api.Choice) bool { return c.Field == ref.Field })]
	if pick, err = p.sources.Resolve(ctx, ref, *choice); err == nil {
		pick = source.Referee(pick, *choice, p.now, p.ContestAfter)
		if content, err = p.sources.Read(ctx, pick); err == nil {
			pick.NoteKeyHeld()
		}
	}
	*choice = pick.Choice
	// A broken generation is in the way of a revert like any other.
	if err == nil && ref.Superseded == api.SupersededUnlabel {
		p.superseding = append(p.superseding, pick)
	}
	return pick, content, err
}

// supersede unlabels older generations once the choice is stored, and deletes them once the pod runs on the newest.
func (p *grafanaPass) supersede(ctx context.Context) {
	for _, pick := range p.layers {
		if pick.Ref.Superseded == api.SupersededDelete && workload.Rollout(p.found.deployment) == nil {
			p.superseding = append(p.superseding, pick)
		}
	}
	var failures []string
	for _, pick := range p.superseding {
		for _, loser := range pick.Losers() {
			if p.userOf(ctx, loser, pick.Ref.Superseded, "") != "" {
				p.dueIn(p.pollInterval())
			} else if err := p.putAside(ctx, p.grafana, pick, loser); err != nil {
				failures = append(failures, err.Error())
				p.dueIn(p.pollInterval())
			}
		}
	}
	// This pass has written its status, so the next one adds or removes the notes.
	if len(failures) != len(p.memory.notSuperseded) {
		p.dueIn(retrySoon)
	}
	p.memory.notSuperseded = failures
}

// reads reports whether a ConfigMap is a current layer of a Grafana, or goes into its pod.
func (o *operator) reads(ctx context.Context, g *api.Grafana, object source.Object) bool {
	return slices.ContainsFunc(workload.PodRefs(g), func(ref workload.PodRef) bool { return ref.Kind == object.Kind && ref.Name == object.Name }) ||
		slices.ContainsFunc(workload.LayerRefs(g), func(ref source.Ref) bool {
			if !ref.Matches(object) {
				return false
			}
			past, _ := choiceFor(g.Status.Choices, ref)
			pick, err := o.sources.Resolve(ctx, ref, past)
			return err != nil || pick.Winner.Name == object.Name
		})
}
