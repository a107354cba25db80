package controllers

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
)

// maxHoldBack bounds each wait of a removal for other resources.
const maxHoldBack = 30 * time.Second

func (p *pass) leaveWork(i *instance.Instance, claim ownership.Claim) work {
	var keep []string
	if place, ok := p.wantedOn(claim.Grafana); ok {
		keep = append(keep, p.memory.visitOf(place).record.UID)
	}
	return func(ctx context.Context, s *converge.Session, c converge.Claimant) converge.Outcome {
		i.Dismiss(c.Remote, c.Record.UID)
		outcome := converge.Leave(ctx, s, c, p.spec.DeletionPolicy, keep)
		if outcome.Err == nil {
			outcome.Record = blankRecord(claim.Place)
		}
		return outcome
	}
}

func (p *pass) wantedOn(grafana string) (ownership.Place, bool) {
	if i := slices.IndexFunc(p.wanted, func(place ownership.Place) bool { return place.Grafana == grafana }); i >= 0 {
		return p.wanted[i], true
	}
	return ownership.Place{}, false
}

// mayLeave holds a removal back until nothing better can happen to the object.
func (p *pass) mayLeave(ctx context.Context, claim ownership.Claim, state instance.State) bool {
	// A successor gets its chance while both we and Grafana are there to see it.
	// Timestamps are rounded down to the second, so half of one is made up for.
	since := claim.Leaving.Add(min(p.SuccessorWait/10, time.Second/2))
	if state.Ready() && state.ReadySince.After(since) {
		since = state.ReadySince
	}
	if at := since.Add(p.SuccessorWait); p.now.Before(at) {
		p.dueAt(at)
		return false
	}

	// A new uid is created before the old one is removed.
	if !terminating(p.resource) && (p.targets.Err != nil || slices.Contains(p.targets.Names, claim.Grafana)) {
		if place, ok := p.wantedOn(claim.Grafana); !ok || p.unanswered(place) || p.memory.visitOf(place).err != nil {
			return false
		}
	}

	// The successor may be among the resources that have yet to say what they want.
	if p.now.Before(since.Add(maxHoldBack)) && (p.newcomers.any() || p.dependantsAreLeaving(ctx, claim)) {
		p.dueAt(p.now.Add(firstRetry))
		return false
	}
	return true
}

// dependantsAreLeaving makes what is deleted together go in the reverse order of its creation.
func (p *pass) dependantsAreLeaving(ctx context.Context, claim ownership.Claim) bool {
	for _, later := range p.resources {
		if later.kind.Stage > p.kind.Stage && len(later.lookUp(ctx, byDeletion, claim.Grafana)) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(p.inFolder(ctx, claim.Grafana, p.memory.visitOf(claim.Place).record.UID), func(other api.Resource) bool {
		return terminating(other) && other.GetUID() != p.resource.GetUID()
	})
}

// ended reports whether there is nothing more to do about a claim, and why if that is not for success.
func (p *pass) ended(ctx context.Context, claim ownership.Claim) (ended bool, why string) {
	if claim.Leaving == nil {
		return false, ""
	}
	if !slices.Contains(p.targets.Existing, claim.Grafana) {
		return true, "that resource is gone"
	}
	v := p.memory.visitOf(claim.Place)
	if !v.asked.leaving.Equal(claim.Leaving.Time) || v.asked.policy != p.spec.DeletionPolicy || v.pending {
		return false, ""
	}
	if v.err == nil {
		return true, ""
	}

	timeout := p.CleanupTimeout
	if p.spec.DeletionPolicy == api.DeletionOrphan {
		timeout = min(timeout, maxHoldBack) // only the mark is at stake
	}
	if namespace := p.namespace(ctx, parseName(claim.Grafana).Namespace); namespace != nil && terminating(namespace) {
		timeout = 0
	}
	if v.record.Reason == api.ReasonRemoving {
		timeout += maxHoldBack // Grafana answers, and the removal is under way
	}
	// The time may have run out while the operator was down, or the removal was held back.
	deadline := slices.MaxFunc([]time.Time{claim.Leaving.Add(timeout), v.firstTry.Add(min(timeout, maxHoldBack))}, time.Time.Compare)
	if p.now.Before(deadline) {
		p.dueAt(deadline)
		return false, ""
	}
	return true, v.err.Error()
}

// newcomers are the resources that have not had a pass that got as far as their claims.
type newcomers struct {
	// names has the time at which this process first saw each.
	names sync.Map
}

func (n *newcomers) add(name types.NamespacedName)    { n.names.Store(name, time.Now()) }
func (n *newcomers) remove(name types.NamespacedName) { n.names.Delete(name) }

func (n *newcomers) cameWithin(name types.NamespacedName, period time.Duration) bool {
	seen, found := n.names.Load(name)
	return found && time.Since(seen.(time.Time)) < period
}

func (n *newcomers) any() (found bool) {
	n.names.Range(func(_, _ any) bool {
		found = true
		return false
	})
	return found
}
