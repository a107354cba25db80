package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// decidedRemoval is what removal.Decide said about a claim in this pass.
type decidedRemoval struct {
	cause  removal.Cause
	action removal.Action
	// epoch is the instance's at the time. One that has come back since gives successors a new chance.
	epoch uint64
}

// decideRemoval gathers the facts about a claim that is leaving, and puts them to removal.Decide.
func (p *pass) decideRemoval(ctx context.Context, claims []ownership.Claim, claim ownership.Claim) (decidedRemoval, error) {
	var g api.Grafana
	if err := p.cache.Get(ctx, parseName(claim.Grafana), &g, client.UnsafeDisableDeepCopy); err != nil {
		return decidedRemoval{action: removal.Wait}, client.IgnoreNotFound(err) // its deletion wakes the resource
	}
	cause, err := p.removalCause(ctx, claims, claim)
	if err != nil {
		return decidedRemoval{}, err
	}
	var state instance.State
	if i := p.pool.Get(parseName(claim.Grafana)); i != nil {
		state = i.State()
	}
	object := removal.Object{Kind: p.kind.Name, UID: claim.UID}
	f := removal.Facts{
		WaitForOthers: p.WaitForOthers,
		Cause:         cause, Since: p.waitingSince(claim, state), Grace: p.SuccessorWait,
		Guarded: p.guarded(ctx, &g), State: removal.StateOf(g.Status.MassRemoval, object, terminating(p.resource)),
		AwaitsReplacement: p.awaitsReplacement(claim),
		AwaitsOthers:      p.newcomers.concern(p.name.Namespace) || p.dependantsAreLeaving(ctx, claim),
	}
	if f.State == removal.Unlisted && cause.MayBeHeld(f.Guarded) {
		if f.Batch, err = p.removals.batchOf(ctx, &g, object, claim.Leaving.Time, p.now); err != nil {
			return decidedRemoval{}, err
		}
	}

	decision := removal.Decide(f, p.now)
	switch {
	case decision.Action == removal.Hold && f.State == removal.Unlisted:
		// The Grafana's status wakes the resource once it lists the object, but the batch may shrink first.
		p.dueAt(p.now.Add(maxRetry))
	case decision.Until.IsZero():
	case f.AwaitsOthers && !p.now.Before(f.Since.Add(f.Grace)):
		p.dueAt(p.now.Add(firstRetry)) // no event tells when the others are done
	default:
		p.dueAt(decision.Until)
	}
	return decidedRemoval{cause, decision.Action, state.Epoch}, nil
}

func (p *pass) removalCause(ctx context.Context, claims []ownership.Claim, claim ownership.Claim) (removal.Cause, error) {
	if terminating(p.resource) {
		kinds := []string{p.kind.Name}
		if _, isMember := setOf(p.resource); isMember {
			kinds = append(kinds, setKind)
		}
		if uninstalled, err := p.uninstalling(ctx, kinds...); uninstalled || err != nil {
			return removal.Uninstalled, err
		}
	}
	return p.causeOf(ctx, p.resource, claims, claim)
}

// waitingSince gives a successor its chance while both the operator and Grafana are there to see it.
func (p *pass) waitingSince(claim ownership.Claim, state instance.State) time.Time {
	// Timestamps are rounded down to the second, so half of one is made up for.
	since := claim.Leaving.Add(min(p.SuccessorWait/10, time.Second/2))
	if state.Ready() && state.ReadySince.After(since) {
		return state.ReadySince
	}
	return since
}

// awaitsReplacement has a new uid created before the old one is removed.
func (p *pass) awaitsReplacement(claim ownership.Claim) bool {
	if terminating(p.resource) || p.targets.Err == nil && !slices.Contains(p.targets.Names, claim.Grafana) {
		return false
	}
	place, ok := p.wantedOn(claim.Grafana)
	return !ok || p.unanswered(place) || p.memory.visitOf(place).err != nil
}

// dependantsAreLeaving makes what is deleted together go in the reverse order of its creation.
func (p *pass) dependantsAreLeaving(ctx context.Context, claim ownership.Claim) bool {
	for _, later := range p.resources {
		if later.kind.Depth(kinds.All) > p.kind.Depth(kinds.All) && len(later.lookUp(ctx, byDeletion, claim.Grafana)) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(p.inFolder(ctx, claim.Grafana, p.memory.visitOf(claim.Target).record.UID), func(other api.Resource) bool {
		return terminating(other) && other.GetUID() != p.resource.GetUID()
	})
}

func (p *pass) leaveWork(i *instance.Instance, claim ownership.Claim) work {
	how := converge.Removal{Policy: p.spec.DeletionPolicy, Cause: p.decided[claim.Target].cause}
	if place, ok := p.wantedOn(claim.Grafana); ok {
		how.Keep = p.memory.visitOf(place).record.UID
	}
	return func(ctx context.Context, s *adapter.Session, c converge.Request) converge.Result {
		i.Dismiss(c.Remote, c.Record.UID)
		outcome := converge.Remove(ctx, s, c, how)
		if outcome.Err == nil {
			outcome.Record = blankRecord(claim.Target)
		}
		return outcome
	}
}

func (p *pass) wantedOn(grafana string) (ownership.Target, bool) {
	if i := slices.IndexFunc(p.wanted, func(place ownership.Target) bool { return place.Grafana == grafana }); i >= 0 {
		return p.wanted[i], true
	}
	return ownership.Target{}, false
}

// ended reports whether there is nothing more to do about a claim, and why if that is not for success.
func (p *pass) ended(ctx context.Context, claim ownership.Claim) (ended bool, why string) {
	if !slices.Contains(p.targets.Existing, claim.Grafana) {
		return true, "that resource is gone"
	}
	v := p.memory.visitOf(claim.Target)
	if !v.asked.leaving.Equal(claim.Leaving.Time) || v.asked.policy != p.spec.DeletionPolicy || v.pending {
		return false, ""
	}
	if v.err == nil {
		return true, ""
	}

	timeout := p.CleanupTimeout
	if p.spec.DeletionPolicy == api.DeletionOrphan {
		timeout = min(timeout, p.WaitForOthers) // only the mark is at stake
	}
	if p.isTerminating(ctx, parseName(claim.Grafana).Namespace) {
		timeout = 0
	}
	if v.record.Reason == api.ReasonRemoving {
		timeout += p.WaitForOthers // Grafana answers, and the removal is under way
	}
	// The time may have run out while the operator was down, or the removal was held back.
	deadline := slices.MaxFunc([]time.Time{claim.Leaving.Add(timeout), v.firstTry.Add(min(timeout, p.WaitForOthers))}, time.Time.Compare)
	if p.now.Before(deadline) {
		p.dueAt(deadline)
		return false, ""
	}
	return true, v.err.Error()
}

// droppedClaim tells of a claim that ended with its object still in Grafana.
type droppedClaim struct{ eventType, reason, note string }

func (p *pass) leftBehind(ctx context.Context, claims []ownership.Claim, claim ownership.Claim, why string) droppedClaim {
	// An uninstall takes the Grafana resources first, and the object is meant to stay.
	if cause, err := p.removalCause(ctx, claims, claim); err == nil && !cause.Removes() {
		return p.kept(claim, cause)
	}
	fate := "may be left"
	if p.spec.DeletionPolicy == api.DeletionOrphan {
		fate = "may still be marked as ours"
	}
	return droppedClaim{corev1.EventTypeWarning, api.ReasonLeftBehind,
		fmt.Sprintf("%s %s %s in Grafana %s: %s", p.kind.Remote.Noun(), p.memory.visitOf(claim.Target).record.UID, fate, claim.Grafana, why)}
}

func (p *pass) kept(claim ownership.Claim, cause removal.Cause) droppedClaim {
	why := string(cause)
	if cause.Removes() {
		why = "it is part of a mass removal; see that Grafana's RemovalHeld condition"
	}
	return droppedClaim{corev1.EventTypeNormal, api.ReasonKept,
		fmt.Sprintf("%s %s stays in Grafana %s: %s", p.kind.Remote.Noun(), p.memory.visitOf(claim.Target).record.UID, claim.Grafana, why)}
}

func (p *pass) announceDropped(ctx context.Context, dropped []droppedClaim) {
	for _, d := range dropped {
		// A namespace that is being deleted takes no Events.
		log.FromContext(ctx).Info("Leaving an object in Grafana", "note", d.note)
		p.event(p.resource, d.eventType, d.reason, d.note)
	}
}
