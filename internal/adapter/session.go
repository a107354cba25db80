package adapter

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/keymutex"

	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
)

// Session is one owner's connection to one Grafana.
type Session struct {
	Grafana *grafana.Client
	Owner   string
	Folders *folders.Tree
	// Removed tells of a removal that is no resource's own, such as that of a dashboard's library panel.
	Removed func(note string)
	// FolderUsers returns the namespaces whose resources are directly in a folder.
	FolderUsers func(uid string) []string

	// places lets one resource at a time act on a uid, as a delete cannot be made conditional.
	places keymutex.KeyMutex
	Large  sync.Mutex

	mu       sync.Mutex
	listings map[string]sets.Set[string]
	answers  map[string]answer
}

// NewSession returns a session that knows nothing about Grafana yet.
func NewSession(client *grafana.Client, owner string, tree *folders.Tree) *Session {
	return &Session{
		Grafana: client, Owner: owner, Folders: tree,
		Removed: func(string) {}, FolderUsers: func(string) []string { return nil },
		places: keymutex.NewHashed(1024), listings: map[string]sets.Set[string]{}, answers: map[string]answer{},
	}
}

// Forget drops all that was listed, for when Grafana may have changed wholesale.
func (s *Session) Forget() {
	s.Folders.Reset()
	s.Grafana.ResetWriteLimit()
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.listings)
	clear(s.answers)
}

type answer struct {
	at    time.Time
	value any
}

// Unshare drops an answer that a write has made untrue.
func (s *Session) Unshare(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.answers, name)
}

// Remember notes something that was learnt about this Grafana, until the next Forget.
func (s *Session) Remember(fact string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[fact] = answer{at: time.Now()}
}

// Remembers reports whether Remember was called with this fact.
func (s *Session) Remembers(fact string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.answers[fact].at.IsZero()
}

// Shared returns what fetch last returned under this name, unless that is older
// than maxAge. It lets a thousand dashboards ask Grafana one question once.
func Shared[T any](ctx context.Context, s *Session, name string, maxAge time.Duration, fetch func(context.Context) (T, error)) (T, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.answers[name]; ok && time.Since(known.at) < maxAge {
		return known.value.(T), nil
	}
	value, err := fetch(ctx)
	if err == nil {
		s.answers[name] = answer{time.Now(), value}
	}
	return value, err
}

// Lock keeps two resources from acting on one uid at once.
func (s *Session) Lock(uid string) (unlock func()) {
	s.places.LockKey(uid)
	return func() { _ = s.places.UnlockKey(uid) }
}

// Listed returns about how many objects of a kind Grafana holds, or 0 if they were never listed.
func (s *Session) Listed(remote Remote) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.listings[remote.Noun()])
}

// ProbablyFree reports, once for each uid, that one listing of the kind didn't
// have it. Being wrong costs a request and no more: creating never overwrites.
func (s *Session) ProbablyFree(ctx context.Context, remote Remote, uid string) bool {
	lister, ok := remote.(Lister)
	if !ok {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	taken, listed := s.listings[remote.Noun()]
	if !listed {
		if uids, err := lister.List(ctx, s); err == nil {
			taken = sets.New(uids...)
		}
		s.listings[remote.Noun()] = taken
	}
	if taken == nil || taken.Has(uid) {
		return false
	}
	taken.Insert(uid)
	return true
}
