package desired

import (
	"context"
	"errors"
	"time"

	"hashboard.dev/hashboard/internal/adapter"
)

// WithoutFile is the model of content that Grafana accepted, and whose download can't be had again.
type WithoutFile struct {
	ObjectUID, ContentDigest string
	PastBinder               adapter.Binder
	Needed                   func() error
}

func (m WithoutFile) UID() string    { return m.ObjectUID }
func (m WithoutFile) Digest() string { return m.ContentDigest }
func (WithoutFile) Size() int        { return 0 }
func (WithoutFile) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	return live.Untouched, nil
}
func (m WithoutFile) Require(context.Context, *adapter.Session) error { return m.Needed() }
func (m WithoutFile) Put(context.Context, *adapter.Session, adapter.Write) (*adapter.Live, error) {
	return nil, m.Needed()
}
func (m WithoutFile) Binder() adapter.Binder { return m }
func (m WithoutFile) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, past adapter.Binding) (adapter.Binding, error) {
	if m.PastBinder == nil {
		return past, nil
	}
	binding, err := m.PastBinder.Bind(ctx, s, maxAge, past)
	if errors.Is(err, adapter.ErrContentNeeded) {
		err = m.Needed()
	}
	return binding, err
}
