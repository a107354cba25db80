package grafana

import (
	"context"
	"fmt"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// inputs is what a managed Grafana's ConfigMaps and Secrets hold. After a failure it has what was read until then.
type inputs struct {
	workload.Inputs
	// choices has an entry for each of inputRefs that was followed, in the same order.
	choices []api.Choice
	// layers has the config layers that could be read, whether or not their content is valid.
	layers []source.Pick
	// podLacks names the first ConfigMap or Secret that the pod needs and that doesn't exist.
	podLacks error
}

func inputRefs(g *api.Grafana) []source.Ref {
	return slices.Concat(workload.LayerRefs(g), workload.AdminRefs(g))
}

// withRecordedChoices adds the choices from the status for the references that loadInputs did not get to.
func withRecordedChoices(g *api.Grafana, choices []api.Choice) []api.Choice {
	for _, ref := range inputRefs(g)[len(choices):] {
		choices = append(choices, source.RecordedChoice(g.Status.Choices, ref))
	}
	return choices
}

// loadInputs fails if a layer or the login is missing. The pod therefore stays as it is between the prune of one generation and the apply of the next.
func (r *Reconciler) loadInputs(ctx context.Context, s *scope) (in inputs, err error) {
	g := s.grafana
	var documents []render.Document
	for _, ref := range workload.LayerRefs(g) {
		pick, content, err := r.readRef(ctx, s, ref)
		if in.choices = append(in.choices, pick.Choice); err != nil {
			return in, fmt.Errorf("spec.%s: %w", ref.Field, err)
		}
		in.layers = append(in.layers, pick)
		documents = append(documents, render.Document{Origin: content.Origin, Bytes: content.Bytes, Secret: content.Secret})
	}
	if in.Config, err = workload.MergeConfig(g, documents); err != nil {
		return in, err
	}

	for _, ref := range workload.AdminRefs(g) {
		pick, content, err := r.readRef(ctx, s, ref)
		if in.choices = append(in.choices, pick.Choice); err == nil {
			in.Admin, err = in.Admin.With(ref, content)
		}
		if err != nil {
			return in, fmt.Errorf("spec.%s: %w", ref.Field, err)
		}
	}

	in.Sources, in.Running, in.KubeAuthNamespace = workload.Sources{}, s.live.deployment, r.Options.KubeAuthAccount.Namespace
	for _, ref := range workload.PodRefs(g) {
		switch body, err := r.Sources.ReadBody(ctx, source.Object{Kind: ref.Kind, Namespace: g.Namespace, Name: ref.Name}); {
		case err == nil:
			in.Sources[ref] = body.Data
		case fault.Reason(err) != api.ReasonSourceNotFound:
			return in, err
		case !ref.Optional && in.podLacks == nil:
			in.podLacks = fault.New(api.ReasonSourceNotFound, "spec.deployment needs the %s %s, which does not exist", ref.Kind, ref.Name)
		}
	}
	return in, nil
}

// readRef reads the current generation of a reference. The pick's Choice is valid even if there is an error.
func (r *Reconciler) readRef(ctx context.Context, s *scope, ref source.Ref) (pick source.Pick, content source.Content, err error) {
	pick, err = r.Sources.Follow(ctx, ref, source.RecordedChoice(s.grafana.Status.Choices, ref), s.now, r.Options.ContestAfter)
	if err == nil {
		content, err = r.Sources.Read(ctx, pick)
	}
	if err == nil {
		pick.RecordKeyHolder()
	}
	return pick, content, err
}

// cleanSuperseded unlabels or deletes the older generations of config layers. It runs after the choices are stored in the status.
//
// Unlabelling happens even if the newest generation is broken, or a revert would go unnoticed.
// Deleting waits until the pod runs on the newest generation.
func (r *Reconciler) cleanSuperseded(ctx context.Context, s *scope, result outcome) (next requeue.Deadline) {
	withPolicy := func(policy api.SupersededPolicy) []source.Pick {
		return slices.DeleteFunc(slices.Clone(result.workload.layers), func(layer source.Pick) bool { return layer.Ref.Superseded != policy })
	}
	layers := withPolicy(api.SupersededUnlabel)
	if result.workload.applied && result.rollout == nil {
		layers = append(layers, withPolicy(api.SupersededDelete)...)
	}
	var failures []string
	for _, layer := range layers {
		for _, older := range layer.Superseded() {
			if r.Cleaner.UserOf(ctx, older, layer.Ref.Superseded, "") != "" {
				next.NoLaterThan(time.Now().Add(r.pollInterval()))
			} else if err := r.Cleaner.Clean(ctx, s.grafana, layer, older); err != nil {
				failures = append(failures, err.Error())
				next.NoLaterThan(time.Now().Add(r.pollInterval()))
			}
		}
	}
	// This reconcile has already written the status, so it takes another to add or remove the failures there.
	if len(failures) != len(s.state.cleanupFailures) {
		next.NoLaterThan(time.Now().Add(requeue.AfterStaleCache))
	}
	s.state.cleanupFailures = failures
	return next
}
