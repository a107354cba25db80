package instance

import (
	"context"
	"math"

	lru "github.com/hashicorp/golang-lru/v2"

	"hashboard.dev/hashboard/internal/adapter"
)

// wipeEvidence is how many objects in a row must be missing for the database to count as wiped.
const wipeEvidence = 3

// wipeDetector notices that a Grafana has lost its data, at the cost of one request for each probe.
//
// It keeps the objects that are known to exist, in the order they were last seen, and each probe asks for the oldest.
// An object that is restored after a wipe becomes the newest, so the oldest is missing for as long as any is.
type wipeDetector struct {
	// held are the resources' own objects.
	held *lru.Cache[objectID, Key]
	// used are other people's objects. Provisioning may bring those back at once, so they are asked for only if none is held.
	used *lru.Cache[objectID, Key]
}

type objectID struct {
	remote adapter.Remote
	uid    string
}

func newWipeDetector() wipeDetector {
	held, _ := lru.New[objectID, Key](math.MaxInt) // fails only for a size below 1
	used, _ := lru.New[objectID, Key](math.MaxInt)
	return wipeDetector{held, used}
}

func (w wipeDetector) track(key Key, object Object) {
	if object.Held {
		w.held.Add(objectID{object.Remote, object.UID}, key)
	} else {
		w.used.Add(objectID{object.Remote, object.UID}, key)
	}
}

func (w wipeDetector) untrack(remote adapter.Remote, uid string) {
	w.held.Remove(objectID{remote, uid})
	w.used.Remove(objectID{remote, uid})
}

func (w wipeDetector) isEmpty() bool { return w.held.Len()+w.used.Len() == 0 }

func (w wipeDetector) purge() {
	w.held.Purge()
	w.used.Purge()
}

// check asks for the oldest objects until one exists. It returns the keys to sync again, and leaves that to
// its caller: an object that was restored while the check is still going on would hide the wipe.
func (w wipeDetector) check(ctx context.Context, s *adapter.Session) (wiped bool, recheck []Key, err error) {
	objects := w.held
	if objects.Len() == 0 {
		objects = w.used
	}
	for len(recheck) < wipeEvidence {
		oldest, key, ok := objects.GetOldest()
		if !ok {
			break
		}
		var exists bool
		if exists, err = oldest.remote.Exists(ctx, s, oldest.uid); exists || err != nil {
			objects.Get(oldest) // makes it the newest
			break
		}
		objects.Remove(oldest)
		recheck = append(recheck, key)
	}
	if wiped = len(recheck) == wipeEvidence; len(recheck) > 0 {
		// Too few objects may be held to prove a wipe, and nothing else would notice the loss of those that are only used.
		recheck = append(recheck, w.used.Values()...)
	}
	return wiped, recheck, err
}
