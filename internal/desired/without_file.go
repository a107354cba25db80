package desired

import (
	"context"
	"errors"
	"time"

	"hashboard.dev/hashboard/internal/adapter"
)

// modelWithoutFile stands in for content that Grafana accepted, and whose download can't be had again.
// It is enough to find the object unchanged, so the lost file matters only once something has to be written.
type modelWithoutFile struct{ lazy LazyModel }

func (m LazyModel) withoutFile() adapter.Model { return modelWithoutFile{lazy: m} }

// needFile is called when only the real content will do. It returns why the task can't go on.
func (m modelWithoutFile) needFile() error {
	if download := m.lazy.state.download.Load(); download != nil && m.lazy.revision.basis != lastGood {
		return download.requireFile(true)
	}
	return errLastGoodGone
}

func (m modelWithoutFile) UID() string    { return m.lazy.revision.UID }
func (m modelWithoutFile) Digest() string { return m.lazy.revision.Digest }
func (modelWithoutFile) Size() int        { return 0 }

// Matches can go only by the object's version, so any save in Grafana counts as an edit.
func (modelWithoutFile) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	return live.Untouched, nil
}

// Require ends a write before a folder is created for it.
func (m modelWithoutFile) Require(context.Context, *adapter.Session) error { return m.needFile() }

func (m modelWithoutFile) Put(context.Context, *adapter.Session, adapter.Write) (*adapter.Live, error) {
	return nil, m.needFile()
}

func (m modelWithoutFile) Binder() adapter.Binder { return m }

func (m modelWithoutFile) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, past adapter.Binding) (adapter.Binding, error) {
	binding, err := m.lazy.declaration.BinderWithoutFile.Bind(ctx, s, maxAge, past)
	if errors.Is(err, adapter.ErrContentNeeded) {
		err = m.needFile()
	}
	return binding, err
}

// IsContentGone reports that a task failed because its content's file, ConfigMap or Secret can't be had again.
func IsContentGone(err error) bool {
	return errors.Is(err, errFileReplaced) || errors.Is(err, errLastGoodGone)
}
