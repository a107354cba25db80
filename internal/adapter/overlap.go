package adapter

import "context"

// Overlapper is a Remote that can hold the objects of other kinds, under marks that those kinds don't read.
// It must itself set Live.HeldBy for an object that a resource of another kind holds.
type Overlapper interface {
	// HolderOf names the resource, with its kind, that holds what another kind knows by this uid. It returns "" if none does.
	HolderOf(ctx context.Context, s *Session, kind, uid string) (string, error)
}

// FindHolder returns the value of Live.HeldBy for an object that has no mark of its own kind.
type FindHolder func(ctx context.Context, s *Session, uid string) (string, error)

// OtherHolders returns the FindHolder that asks the Overlappers among all kinds. It is nil for an Overlapper itself.
func (k Kind) OtherHolders(all []Kind) FindHolder {
	if _, overlaps := k.Remote.(Overlapper); overlaps {
		return nil
	}
	return func(ctx context.Context, s *Session, uid string) (holder string, err error) {
		for _, other := range all {
			if overlapper, ok := other.Remote.(Overlapper); ok && holder == "" && err == nil {
				holder, err = overlapper.HolderOf(ctx, s, k.Name, uid)
			}
		}
		return holder, err
	}
}
