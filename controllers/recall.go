package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/source"
)

// stragglerWait is how long other instances may take once one has answered.
const stragglerWait = time.Second

// recall asks Grafana which generation it holds, for a resource that meets
// several with no record of their order. That is how a restore from backup looks.
func (p *pass) recall(ctx context.Context, first source.Pick) (api.Choice, error) {
	candidates, err := p.sources.Catalog.Candidates(first.Ref)
	if err != nil || !p.isSource(first.Ref) {
		// The mark names only the source.
		return source.Recall(candidates, source.Held{}, ownership.RestoredAt(p.resource)), err
	}
	if p.targets.Err != nil {
		return api.Choice{}, p.targets.Err
	}
	var ready []*instance.Instance
	for _, name := range p.targets.Names {
		switch i := p.pool.Get(parseName(name)); {
		case i == nil || i.State().Epoch == 0:
			err = cmp.Or(err, fault.New(api.ReasonProgressing, "waiting for Grafana %s", name))
		case i.State().Err != nil:
			err = fmt.Errorf("Grafana %s: %w", name, i.State().Err) //nolint:staticcheck // the kind's name
		default:
			ready = append(ready, i)
		}
	}
	if len(ready) == 0 {
		return api.Choice{}, err
	}
	held, err := p.askAll(ctx, ready, p.likelyUIDs(ctx, first, candidates))
	if err != nil {
		p.dueAt(p.now.Add(maxRetry))
	}
	return source.Recall(candidates, held, ownership.RestoredAt(p.resource)), err
}

// likelyUIDs returns the uids that the resource has claimed or else, the one of its newest valid generation.
func (p *pass) likelyUIDs(ctx context.Context, first source.Pick, candidates []source.Object) []string {
	var uids []string
	for _, claim := range ownership.ClaimsOf(p.resource) {
		if !slices.Contains(uids, claim.UID) {
			uids = append(uids, claim.UID)
		}
	}
	for _, generation := range first.Choice.Generations {
		if i := slices.IndexFunc(candidates, func(o source.Object) bool { return o.Name == generation.Name }); i >= 0 && len(uids) == 0 {
			if e, err := p.render(ctx, inputs{main: p.objectInput(source.Pick{Ref: first.Ref, Winner: candidates[i]})}); err == nil {
				uids = append(uids, e.uid)
			}
		}
	}
	return uids
}

func (p *pass) askAll(ctx context.Context, instances []*instance.Instance, uids []string) (source.Held, error) {
	type answer struct {
		held source.Held
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan answer, len(instances))
	for _, i := range instances {
		go func() {
			held, err := p.ask(ctx, i, uids)
			answers <- answer{held, err}
		}()
	}

	var failure error
	answered := false
	for range instances {
		switch a := <-answers; {
		case a.err != nil:
			failure = a.err
		case a.held.Name != "":
			return a.held, nil
		case !answered:
			answered = true
			defer time.AfterFunc(stragglerWait, cancel).Stop()
		}
	}
	if answered {
		return source.Held{}, nil
	}
	return source.Held{}, failure
}

func (p *pass) ask(ctx context.Context, i *instance.Instance, uids []string) (source.Held, error) {
	for _, uid := range uids {
		live, err := p.kind.Remote.Observe(ctx, i.Session, api.InstanceStatus{UID: uid})
		if err != nil {
			return source.Held{}, err
		}
		if live != nil && live.Mark != nil && live.Mark.Owner == i.Owner() {
			return source.Held{Name: live.Mark.Source, UID: live.Mark.SourceUID, ByAnother: live.Mark.Resource != p.name.String()}, nil
		}
	}
	return source.Held{}, nil
}
