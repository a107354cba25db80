package shared

import (
	"context"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
)

// ByName finds the alerting objects of one kind, which Grafana lists all at once.
type ByName[T any] struct {
	List   func(grafana.Alerting, context.Context) ([]T, error)
	NameOf func(T) string
	LiveOf func(*adapter.Session, T) *adapter.Live
}

// Found is what one list shows about a name.
type Found[T any] struct {
	grafana.Alerting
	// Stored and Live are nil if no object has the name.
	Stored *T
	Live   *adapter.Live
	Others []T
}

// Find lists the objects.
func (b ByName[T]) Find(ctx context.Context, s *adapter.Session, name string) (found Found[T], err error) {
	if found.Alerting, err = Alerting(ctx, s); err != nil {
		return found, err
	}
	found.Others, err = b.List(found.Alerting, ctx)
	if i := slices.IndexFunc(found.Others, func(object T) bool { return b.NameOf(object) == name }); i >= 0 {
		found.Stored, found.Live = new(found.Others[i]), b.LiveOf(s, found.Others[i])
		found.Others = slices.Delete(found.Others, i, i+1)
	}
	return found, err
}

// FindUnchanged is Find before a write, which in Grafana would replace whatever has the name.
// It returns ErrStale unless the object is still as observed, or still missing if observed is nil.
func (b ByName[T]) FindUnchanged(ctx context.Context, s *adapter.Session, name string, observed *adapter.Live) (Found[T], error) {
	found, err := b.Find(ctx, s, name)
	if err == nil && ((found.Live == nil) != (observed == nil) || observed != nil && found.Live.Fingerprint != observed.Fingerprint) {
		err = adapter.ErrStale
	}
	return found, err
}

// ReadBack returns an object that has just been saved, or ErrStale if it is gone already.
func (b ByName[T]) ReadBack(ctx context.Context, s *adapter.Session, name string) (*adapter.Live, error) {
	found, err := b.Find(ctx, s, name)
	if err == nil && found.Live == nil {
		err = adapter.ErrStale
	}
	return found.Live, err
}

// Exists implements that method of adapter.Remote.
func (b ByName[T]) Exists(ctx context.Context, s *adapter.Session, name string) (bool, error) {
	found, err := b.Find(ctx, s, name)
	return found.Live != nil, err
}

// Names returns the name of every object.
func (b ByName[T]) Names(ctx context.Context, s *adapter.Session) ([]string, error) {
	served, err := Alerting(ctx, s)
	if err != nil {
		return nil, err
	}
	all, err := b.List(served, ctx)
	return UIDs(all, b.NameOf), err
}
