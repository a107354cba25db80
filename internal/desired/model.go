package desired

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

// LazyModel loads a revision's model on demand. Most syncs find the object unchanged, and never need it.
type LazyModel struct {
	loader      *Loader
	state       *State
	declaration adapter.Declaration
	revision    *Revision
	// edits is evaluations.edits as of when the task began.
	edits int64
}

// Model returns the model of a revision that was loaded for the same spec. Workers may use it while a reconcile runs.
func (l *Loader) Model(state *State, d adapter.Declaration, revision *Revision) LazyModel {
	return LazyModel{l, state, d, revision, state.evaluations.edits.Load()}
}

// Load takes the model from the cache, or else reads and renders the inputs again. It fails if they no longer give the same content.
func (m LazyModel) Load(ctx context.Context) (adapter.Model, error) {
	model, err := m.cachedOrRendered(ctx)
	if scripted, ok := model.(adapter.Scripted); ok {
		return scripted.Using(m.evaluateScript), err
	}
	return model, err
}

func (m LazyModel) cachedOrRendered(ctx context.Context) (adapter.Model, error) {
	revision := m.revision
	if revision.basis == fileLost {
		return m.withoutFile(), nil
	}
	if r := m.state.rendering.Load(); r != nil && r.fingerprint == revision.fingerprint {
		if cached := r.model.Load(); cached != nil {
			return *cached, nil
		}
	}

	switch model, _, err := m.loader.renderWith(ctx, m.declaration, revision.inputs, m.evaluateJsonnet); {
	case errors.Is(err, errEvaluating):
		return nil, err
	case errors.Is(err, errNotCached):
		if download := m.state.download.Load(); revision.basis == rendered && download != nil && download.restoreFile(true) {
			return nil, ErrAwaitingDownload
		}
		return m.withoutFile(), nil
	case err == nil && model.Digest() == revision.Digest && sealOf(model) == revision.Seal:
		return model, nil
	case revision.basis == lastGood && !fault.Unexpected(err):
		return nil, errLastGoodGone
	default:
		return nil, cmp.Or(err, fault.New(api.ReasonProgressing, "the source has changed again"))
	}
}

// Binder returns the model's Binder, or nil if it has none.
func (m LazyModel) Binder() adapter.Binder {
	if m.revision.basis == fileLost || m.revision.wasBound {
		return lazyBinder(m)
	}
	return m.revision.binder
}

// lazyBinder is for a revision that this process has not rendered, so that its Binder is not known yet.
type lazyBinder LazyModel

func (b lazyBinder) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, past adapter.Binding) (adapter.Binding, error) {
	model, err := LazyModel(b).Load(ctx)
	if binder := binderOf(model); binder != nil {
		return binder.Bind(ctx, s, maxAge, past)
	}
	return adapter.Binding{}, err
}

// modelCache bounds the memory that the models of queued tasks take. A model that doesn't fit is rendered
// again by its task. Nothing is evicted, because the models that came first are also needed first.
type modelCache struct{ bytes atomic.Int64 }

// maxCachedBytes is a sixteenth of the shipped memory limit. It is reached only while Grafana is slower than the reconciles.
const maxCachedBytes = 32 << 20

func (c *modelCache) add(r *rendering, model adapter.Model) {
	if c.bytes.Load() < maxCachedBytes {
		c.bytes.Add(int64(r.size))
		r.model.Store(&model)
	}
}

// releaseModel takes a resource's model out of the cache, for when no task needs it any more.
func (l *Loader) releaseModel(state *State) {
	if r := state.rendering.Load(); r != nil && r.model.Swap(nil) != nil {
		l.models.bytes.Add(-int64(r.size))
	}
}
