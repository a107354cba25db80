package adapter

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/sets"
)

type cacheEntry struct {
	flight singleflight.Group
	last   atomic.Pointer[response]
}

type response struct {
	at    time.Time
	value any
}

func (s *Session) entry(name string) *cacheEntry {
	entry, _ := s.cache.LoadOrStore(name, &cacheEntry{})
	return entry.(*cacheEntry)
}

// Invalidate must follow a write that changes what is cached under name. A request that is still in flight
// stores its response in the dropped entry, so no later caller gets a response from before the write.
func (s *Session) Invalidate(name string) { s.cache.Delete(name) }

// Cached returns what fetch last returned under this name, unless that is older than maxAge.
// It lets a thousand dashboards share one request to Grafana.
//
// A caller that waited for another's request reads the cache again, and fetches if that request failed.
// An error, such as a cancelled context, therefore reaches only the caller whose request it was.
func Cached[T any](ctx context.Context, s *Session, name string, maxAge time.Duration, fetch func(context.Context) (T, error)) (value T, err error) {
	for done := false; !done; {
		entry := s.entry(name)
		readCache := func() bool {
			if last := entry.last.Load(); last != nil && time.Since(last.at) < maxAge {
				value, done = last.value.(T), true
			}
			return done
		}
		if readCache() {
			break
		}
		_, _, _ = entry.flight.Do(name, func() (any, error) {
			if !readCache() { // another flight may have ended since the first read
				if value, err = fetch(ctx); err == nil {
					entry.last.Store(&response{time.Now(), value})
				}
				done = true
			}
			return nil, nil
		})
	}
	return value, err
}

// takenUIDs has the uids that a list of one kind showed, and those that ProbablyFree has given out since.
type takenUIDs struct {
	mu   sync.Mutex
	uids sets.Set[string] // nil if the list failed
}

func listName(remote Remote) string { return "uids of " + remote.Noun() }

// Listed returns about how many objects of a kind Grafana holds, or 0 if they were never listed.
func (s *Session) Listed(remote Remote) int {
	last := s.entry(listName(remote)).last.Load()
	if last == nil {
		return 0
	}
	taken := last.value.(*takenUIDs)
	taken.mu.Lock()
	defer taken.mu.Unlock()
	return len(taken.uids)
}

// ProbablyFree reports, once for each uid, that the session's one list of the kind did not have the uid.
// A wrong answer costs only a request, because a Put that is to create an object never overwrites one.
func (s *Session) ProbablyFree(ctx context.Context, remote Remote, uid string) bool {
	lister, ok := remote.(Lister)
	if !ok {
		return false
	}
	taken, err := Cached(ctx, s, listName(remote), math.MaxInt64, func(ctx context.Context) (*takenUIDs, error) {
		if uids, err := lister.List(ctx, s); err == nil {
			return &takenUIDs{uids: sets.New(uids...)}, nil
		}
		// A list that Grafana fails is not tried again, as reading each object works too.
		return &takenUIDs{}, ctx.Err()
	})
	if err != nil {
		return false
	}
	taken.mu.Lock()
	defer taken.mu.Unlock()
	if taken.uids == nil || taken.uids.Has(uid) {
		return false
	}
	taken.uids.Insert(uid)
	return true
}
