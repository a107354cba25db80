package controllers

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/source"
)

// edition is one version of a resource's content.
type edition struct {
	uid, digest, seal string
	source            *api.SourceStatus
	sourceUID         string
	size              int
	layers            []api.SourceStatus
	model             func(context.Context) (adapter.Model, error)
	binder            adapter.Binder
	// adjustments is the hash of what a download was rendered with. The last good edition has none.
	adjustments string
}

// rendering remembers what some inputs rendered to, so an unchanged pass reads no body.
type rendering struct {
	inputs            string
	uid, digest, seal string
	key               string
	size              int
	binder            adapter.Binder
	err               error
	// kept is the model, for as long as visits are waiting for it and there is room.
	kept atomic.Pointer[adapter.Model]
}

func (p *pass) render(ctx context.Context, in inputs) (*edition, error) {
	if in.accepted != nil {
		return in.accepted, nil
	}
	fingerprint := p.fingerprintOf(in)
	r := p.memory.rendering
	if r == nil || r.inputs != fingerprint {
		model, key, err := p.build(ctx, in)
		if errors.Is(err, errNotCached) {
			p.dueAt(p.now) // it was evicted during this pass, and the next has it restored
		}
		if fault.Transient(fault.Reason(err)) {
			return nil, err
		}
		p.models.release(r)
		r = &rendering{inputs: fingerprint, key: key, err: err}
		if err == nil {
			r.uid, r.digest, r.seal, r.binder = model.UID(), model.Digest(), sealOf(model), binderOf(model)
			r.size = model.Size()
			p.models.keep(r, model)
		}
		p.memory.rendering = r
	}
	if r.err != nil {
		return nil, r.err
	}

	e := &edition{
		uid: r.uid, digest: r.digest, seal: r.seal, size: r.size, binder: r.binder,
		sourceUID: in.main.uid, layers: in.layerStatuses(), adjustments: in.adjustments,
	}
	if from := in.main.status; from.Kind != "" {
		from.Key = r.key
		e.source = &from
	}
	fetch := p.memory.fetch
	e.model = func(ctx context.Context) (adapter.Model, error) {
		if kept := r.kept.Load(); kept != nil {
			return *kept, nil
		}
		model, _, err := p.build(ctx, in)
		if errors.Is(err, errNotCached) {
			return p.modelWithoutFile(fetch, r)
		}
		if err == nil && (model.Digest() != r.digest || sealOf(model) != r.seal) {
			return nil, fault.New(api.ReasonProgressing, "the source has changed again")
		}
		return model, err
	}
	return e, nil
}

func sealOf(model adapter.Model) string {
	if sealed, ok := model.(adapter.Sealed); ok {
		return sealed.Seal()
	}
	return ""
}

func binderOf(model adapter.Model) adapter.Binder {
	if bindable, ok := model.(adapter.Bindable); ok {
		return bindable.Binder()
	}
	return nil
}

// build reads and renders. It also returns the key that the source led to.
func (p *pass) build(ctx context.Context, in inputs) (model adapter.Model, key string, err error) {
	main, err := in.main.read(ctx)
	if err != nil {
		return nil, "", err
	}
	layers := make([]source.Content, len(in.layers))
	for i, layer := range in.layers {
		if layers[i], err = layer.read(ctx); err != nil {
			return nil, "", err
		}
	}
	model, err = p.declaration.Render(main, layers)
	return model, main.Key, err
}

var errLastGoodGone = fault.New(api.ReasonInvalidContent, "the last good version cannot be restored, as its source has changed or gone")

// lastGood is the edition that the status names. It is read only if Grafana turns out to need it.
func (p *pass) lastGood() *edition {
	status := p.resource.GetSyncStatus().DeepCopy()
	i := slices.IndexFunc(status.Instances, func(record api.InstanceStatus) bool { return record.Digest == status.Digest })
	if status.Source == nil || i < 0 {
		return nil
	}
	in := inputs{main: p.pastInput(*status.Source)}
	for _, layer := range status.Layers {
		in.layers = append(in.layers, p.pastInput(layer))
	}

	e := &edition{
		uid: ownership.TargetOf(status.Instances[i]).UID, digest: status.Digest, seal: status.Instances[i].Seal,
		source: status.Source, sourceUID: in.main.uid,
	}
	e.model = func(ctx context.Context) (adapter.Model, error) {
		model, _, err := p.build(ctx, in)
		if errors.Is(err, errNotCached) {
			return p.unloaded(e.uid, e.digest, func() error { return errLastGoodGone }), nil
		}
		if fault.Unexpected(err) || err == nil && model.Digest() == e.digest && sealOf(model) == e.seal {
			return model, err
		}
		return nil, errLastGoodGone
	}
	if status.Instances[i].Bindings != "" {
		e.binder = lateBinder{e}
	}
	return e
}

// modelBudget bounds the memory that queued visits hold. A model that doesn't
// fit is read and rendered again when its turn comes.
type modelBudget struct{ bytes atomic.Int64 }

const maxKeptBytes = 4 << 20

func (b *modelBudget) keep(r *rendering, model adapter.Model) {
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

type lateBinder struct{ *edition }

func (e lateBinder) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, past adapter.Binding) (adapter.Binding, error) {
	model, err := e.model(ctx)
	if binder := binderOf(model); binder != nil {
		return binder.Bind(ctx, s, maxAge, past)
	}
	return adapter.Binding{}, err
}
