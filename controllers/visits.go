package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
)

// visit queues a job for each claimed place that needs one.
func (p *pass) visit(ctx context.Context) {
	urgent := p.memory.edited.Swap(false)
	for _, claim := range p.claims {
		i := p.pool.Get(parseName(claim.Grafana))
		if i == nil || i.State().Epoch == 0 {
			continue // its first epoch wakes us
		}
		e := errand{epoch: i.State().Epoch, doubts: p.memory.doubts.Load()}
		switch {
		case slices.Contains(p.wanted, claim.Place):
			sync := p.syncWork(ctx, claim.Place, &e)
			p.submit(ctx, i, claim.Place, e, urgent, sync)
		case claim.Leaving != nil && p.mayLeave(ctx, claim):
			e.leaving = claim.Leaving.Time
			p.submit(ctx, i, claim.Place, e, urgent, p.leaveWork(i))
		default:
			p.memory.withVisit(claim.Place, (*visit).cancel)
		}
	}
	if !p.memory.anyPending() && !slices.ContainsFunc(p.wanted, p.unanswered) {
		p.models.release(p.memory.rendering)
	}
}

// syncWork also adds to e what the work depends on.
func (p *pass) syncWork(ctx context.Context, place ownership.Place, e *errand) work {
	served, lastGood := p.content.served(), p.content.lastGood
	folder, folderErr := p.folderOn(ctx, place.Grafana)
	e.declared, e.folder = p.declared(), fmt.Sprint(folder.UID, folderErr)

	want := converge.Want{
		Folder: folder, FolderAge: min(p.resyncPeriod()/2, time.Minute),
		Adopt: p.spec.Adopt, DriftPolicy: p.spec.DriftPolicy,
	}
	for _, claim := range p.claims {
		if claim.Grafana == place.Grafana && claim.Leaving != nil {
			want.Replaces = append(want.Replaces, claim.UID)
		}
	}
	return func(ctx context.Context, s *converge.Session, c converge.Claimant) converge.Outcome {
		if folderErr != nil {
			return converge.Failed(c.Record, folderErr)
		}
		outcome := converge.Sync(ctx, s, c, served.wanted(want))
		if fault.Reason(outcome.Err) != api.ReasonRejected || lastGood == nil || lastGood == served || lastGood.uid != served.uid {
			return outcome
		}
		// What Grafana refuses is as broken as what we can't parse: the last good version must stay.
		fallback := converge.Sync(ctx, s, c, lastGood.wanted(want))
		if fault.Passing(fault.Reason(fallback.Err)) {
			return fallback
		}
		return converge.Failed(fallback.Record, outcome.Err)
	}
}

func (e *edition) wanted(want converge.Want) converge.Want {
	want.Digest, want.Model = e.digest, e.model
	if e.sourceUID != "" {
		want.Source, want.SourceUID = e.source.Name, e.sourceUID
	}
	return want
}

func (p *pass) declared() declared {
	return declared{p.resource.GetGeneration(), p.content.served().digest}
}

// unanswered reports whether a wanted place has no outcome yet for what is declared now.
func (p *pass) unanswered(place ownership.Place) bool {
	return p.memory.visitOf(place).answers != p.declared()
}

func (p *pass) leaveWork(i *instance.Instance) work {
	return func(ctx context.Context, s *converge.Session, c converge.Claimant) converge.Outcome {
		i.Dismiss(c.Remote, c.Record.UID)
		outcome := converge.Leave(ctx, s, c, p.spec.DeletionPolicy)
		if outcome.Err == nil {
			outcome.Record = blankRecord(ownership.PlaceOf(c.Record))
		}
		return outcome
	}
}

// mayLeave holds a removal back until nothing better can happen to the object.
func (p *pass) mayLeave(ctx context.Context, claim ownership.Claim) bool {
	// Timestamps are rounded down to the second, so half of one is made up for.
	if at := claim.Leaving.Add(p.SuccessorWait + min(p.SuccessorWait/10, time.Second/2)); p.now.Before(at) {
		p.dueAt(at)
		return false
	}
	// A new uid is created before the old one is removed.
	if !terminating(p.resource) && slices.Contains(p.targets.names, claim.Grafana) {
		i := slices.IndexFunc(p.wanted, func(place ownership.Place) bool { return place.Grafana == claim.Grafana })
		if i < 0 || p.unanswered(p.wanted[i]) || p.memory.visitOf(p.wanted[i]).err != nil {
			return false
		}
	}
	// A folder goes after the contents that are being deleted with it.
	inside := p.inFolder(ctx, claim.Grafana, p.memory.visitOf(claim.Place).record.UID)
	if p.now.Before(claim.Leaving.Add(maxPoll)) && slices.ContainsFunc(inside, func(other api.Resource) bool {
		return terminating(other) && other.GetUID() != p.resource.GetUID()
	}) {
		p.dueAt(p.now.Add(firstRetry))
		return false
	}
	return true
}
