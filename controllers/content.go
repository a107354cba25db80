package controllers

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/source"
)

// content is what a resource's sources amount to in this pass.
type content struct {
	// picks holds the references that resolved, whether or not they rendered.
	picks []source.Pick
	// current is nil if err is set. lastGood is what Grafana last accepted, if that differs.
	current, lastGood *edition
	err               error
	// undecided means that no generation can be chosen until Grafana has been asked what it holds.
	undecided bool
}

// edition is one version of a resource's content.
type edition struct {
	uid, digest string
	source      *api.SourceStatus
	sourceUID   string
	model       func(context.Context) (converge.Model, error)
}

// served is the edition that Grafana should hold, or nil.
func (c content) served() *edition { return cmp.Or(c.current, c.lastGood) }

// rendering remembers what some inputs rendered to, so an unchanged pass reads no body.
type rendering struct {
	inputs      string
	uid, digest string
	key         string
	err         error
	// kept is the model, for as long as visits are waiting for it and there is room.
	kept atomic.Pointer[converge.Model]
}

func (p *pass) loadContent(ctx context.Context) (c content) {
	if c.picks, c.undecided, c.err = p.resolve(ctx); c.undecided {
		return c
	}
	if c.err == nil {
		c.err = p.findCycle(ctx)
	}
	if c.err == nil {
		c.current, c.err = p.render(ctx, c.picks)
	}
	for i := range c.picks {
		if c.err == nil || fault.Reason(c.err) == api.ReasonInvalidContent {
			c.picks[i].NoteKeyHeld()
		}
		p.memory.choose(c.picks[i].Choice)
	}
	if c.current == nil || c.current.digest != p.resource.GetSyncStatus().Digest {
		c.lastGood = p.lastGood()
	}
	return c
}

// resolve picks a generation for every reference that it can, and returns the first failure.
func (p *pass) resolve(ctx context.Context) (picks []source.Pick, undecided bool, firstErr error) {
	var choices []api.Choice
	for i, ref := range p.declaration.Refs {
		past, recorded := choiceFor(p.memory.choices, ref)
		pick, err := p.sources.Resolve(ctx, ref, past)
		if rivalled := len(pick.Choice.Generations) > 1; i == 0 && !recorded && rivalled {
			if past, err = p.recall(ctx, pick); err != nil {
				return nil, true, err
			}
			pick, err = p.sources.Resolve(ctx, ref, past)
		}
		if err == nil {
			pick = source.Referee(pick, past, p.now, p.ContestAfter)
			picks = append(picks, pick)
		}
		choices, firstErr = append(choices, pick.Choice), cmp.Or(firstErr, err)
	}
	p.memory.choices = choices
	return picks, false, firstErr
}

func (m *memory) choose(choice api.Choice) {
	for i := range m.choices {
		if m.choices[i].Field == choice.Field {
			m.choices[i] = choice
		}
	}
}

func (p *pass) render(ctx context.Context, picks []source.Pick) (*edition, error) {
	inputs := fmt.Sprint(p.resource.GetGeneration())
	for _, pick := range picks {
		inputs += fmt.Sprint(" ", pick.Winner.UID, " ", pick.Winner.Version)
	}
	r := p.memory.rendering
	if r == nil || r.inputs != inputs {
		model, key, err := p.build(ctx, picks)
		if fault.Passing(fault.Reason(err)) {
			return nil, err
		}
		p.models.release(r)
		r = &rendering{inputs: inputs, key: key, err: err}
		if err == nil {
			r.uid, r.digest = model.UID(), model.Digest()
			p.models.keep(r, model)
		}
		p.memory.rendering = r
	}
	if r.err != nil {
		return nil, r.err
	}

	e := &edition{uid: r.uid, digest: r.digest}
	if len(picks) > 0 {
		e.source = &api.SourceStatus{Kind: picks[0].Winner.Kind, Name: picks[0].Winner.Name, Key: r.key}
		e.sourceUID = picks[0].Winner.UID
	} else if p.declaration.Inline != "" {
		e.source = &api.SourceStatus{Kind: inlineSource, Name: p.declaration.Inline}
	}
	e.model = func(ctx context.Context) (converge.Model, error) {
		if kept := r.kept.Load(); kept != nil {
			return *kept, nil
		}
		model, _, err := p.build(ctx, picks)
		if err == nil && model.Digest() != r.digest {
			return nil, fault.New(api.ReasonProgressing, "the source has changed again")
		}
		return model, err
	}
	return e, nil
}

const inlineSource = "Inline"

// build reads and renders. It also returns the key that the first reference led to.
func (p *pass) build(ctx context.Context, picks []source.Pick) (model converge.Model, key string, err error) {
	contents := make([]source.Content, len(picks))
	for i, pick := range picks {
		if contents[i], err = p.sources.Read(ctx, pick); err != nil {
			return nil, "", err
		}
		key = cmp.Or(key, contents[i].Key)
	}
	model, err = p.declaration.Render(contents)
	return model, key, err
}

// lastGood is the edition that the status names. Its ConfigMap may be gone or
// edited by now, which matters only if Grafana turns out to need it.
func (p *pass) lastGood() *edition {
	status := p.resource.GetSyncStatus()
	if status.Source == nil || status.Source.Kind == inlineSource {
		return nil
	}
	from, digest := *status.Source, status.Digest
	object := p.sources.Catalog.Get(from.Kind, p.name.Namespace, from.Name)
	e := &edition{digest: digest, source: &from}
	if object != nil {
		e.sourceUID = object.UID
	}
	e.model = func(ctx context.Context) (converge.Model, error) {
		if object != nil {
			model, _, err := p.build(ctx, []source.Pick{{Ref: source.Ref{Key: from.Key}, Winner: *object}})
			if fault.Reason(err) == api.ReasonKubernetesError || err == nil && model.Digest() == digest {
				return model, err
			}
		}
		return nil, fault.New(api.ReasonInvalidContent, "%s %s no longer holds the last good version", from.Kind, from.Name)
	}
	for _, record := range status.Instances {
		if record.Digest == digest {
			e.uid = ownership.PlaceOf(record).UID
			return e
		}
	}
	return nil
}

// modelBudget bounds the memory that queued visits hold. A model that doesn't
// fit is read and rendered again when its turn comes.
type modelBudget struct{ bytes atomic.Int64 }

const maxKeptBytes = 16 << 20

func (b *modelBudget) keep(r *rendering, model converge.Model) {
	if b.bytes.Load() < maxKeptBytes {
		b.bytes.Add(int64(model.Size()))
		r.kept.Store(&model)
	}
}

func (b *modelBudget) release(r *rendering) {
	if r == nil {
		return
	}
	if model := r.kept.Swap(nil); model != nil {
		b.bytes.Add(-int64((*model).Size()))
	}
}
