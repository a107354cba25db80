package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// visit queues a job for each claimed place that needs one.
func (p *pass) visit(ctx context.Context) {
	p.memory.news.CompareAndSwap(p.news, nil)
	for _, claim := range p.claims {
		i := p.pool.Get(parseName(claim.Grafana))
		if i == nil || i.State().Epoch == 0 {
			continue // its first epoch wakes us
		}
		e := errand{epoch: i.State().Epoch, doubts: p.memory.doubts.Load(), syncNow: p.memory.syncRequest}
		switch {
		case slices.Contains(p.wanted, claim.Target):
			sync := p.syncWork(ctx, claim.Target, p.content.served(), &e)
			p.submit(ctx, i, claim.Target, e, sync)
		case p.decided[claim.Target].action == removal.Remove && p.decided[claim.Target].epoch == e.epoch:
			e.leaving, e.policy = claim.Leaving.Time, p.spec.DeletionPolicy
			p.submit(ctx, i, claim.Target, e, p.leaveWork(i, claim))
		case p.holdsLastGood(claim.Target):
			sync := p.syncWork(ctx, claim.Target, p.content.lastGood, &e)
			p.submit(ctx, i, claim.Target, e, sync)
		default:
			p.memory.withVisit(claim.Target, (*visit).cancel)
		}
	}
	if !p.memory.anyPending() && !slices.ContainsFunc(p.wanted, p.unanswered) {
		p.models.release(p.memory.rendering)
	}
}

// holdsLastGood reports whether a place has the last good version, and must be
// looked after because its successor under another uid is refused or in conflict.
func (p *pass) holdsLastGood(place ownership.Target) bool {
	if good := p.content.lastGood; good == nil || good.uid != place.UID || !p.memory.visitOf(place).record.Held() {
		return false
	}
	successor, ok := p.wantedOn(place.Grafana)
	return ok && p.memory.visitOf(successor).err != nil
}

// syncWork also adds to e what the work depends on.
func (p *pass) syncWork(ctx context.Context, place ownership.Target, served *edition, e *errand) work {
	lastGood := p.content.lastGood
	folder, folderErr := p.folderOn(ctx, place.Grafana)
	e.declared, e.folder = p.declared(), fmt.Sprint(folder.UID, folderErr)

	want := converge.Want{
		Folder: folder, ListAge: min(p.resyncPeriod()/2, time.Minute),
		Adopt: p.spec.Adopt, DriftPolicy: p.spec.DriftPolicy, SetAccess: p.declaration.SetAccess,
		NoTakeover: !slices.Contains(p.wanted, place),
	}
	for _, claim := range p.claims {
		if claim.Grafana == place.Grafana && claim.Leaving != nil && claim.UID != place.UID {
			want.Replaces = append(want.Replaces, p.memory.visitOf(claim.Target).record)
		}
	}
	request, downloads := e.syncNow, p.declaration.Download != nil
	return func(ctx context.Context, s *adapter.Session, c converge.Request) converge.Result {
		want := want
		want.ListAge = request.limitAge(want.ListAge)
		c.Record.PendingFolderUID = "" // only a try that gets as far claims it again
		if folderErr != nil {
			return converge.Failed(c.Record, folderErr)
		}
		outcome := converge.Sync(ctx, s, c, served.wanted(want))
		if downloads {
			outcome.Err = markIfMissing(ctx, s, c, outcome.Err)
		}
		if !fault.Unfit(outcome.Err) || lastGood == nil || lastGood == served || lastGood.uid != served.uid {
			return outcome
		}
		// What Grafana refuses is as broken as what we can't parse: the last good version must stay.
		c.Record = outcome.Record
		fallback := converge.Sync(ctx, s, c, lastGood.wanted(want))
		if fault.Transient(fault.Reason(fallback.Err)) && !fault.Unfit(fallback.Err) {
			return fallback
		}
		outcome = converge.Failed(fallback.Record, outcome.Err)
		outcome.Exists, outcome.Record.PendingFolderUID = fallback.Exists, c.Record.PendingFolderUID
		return outcome
	}
}

func (e *edition) wanted(want converge.Want) converge.Want {
	want.Digest, want.Seal, want.Model, want.Binder = e.digest, e.seal, e.model, e.binder
	want.Size = e.size
	if e.source != nil {
		want.Origin = origin(*e.source)
	}
	if e.sourceUID != "" {
		want.Source, want.SourceUID = e.source.Name, e.sourceUID
	}
	return want
}

func (p *pass) declared() declared {
	return declared{p.resource.GetGeneration(), p.content.served().digest, p.content.served().seal}
}

// unanswered reports whether a wanted place has no outcome yet for what is declared now.
func (p *pass) unanswered(place ownership.Target) bool {
	return p.memory.visitOf(place).answers != p.declared()
}
