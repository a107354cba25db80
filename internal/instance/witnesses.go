package instance

import (
	"context"
	"math"

	lru "github.com/hashicorp/golang-lru/v2"

	"hashboard.dev/hashboard/internal/adapter"
)

// wipeEvidence is how many objects in a row must be missing to suspect an empty database.
const wipeEvidence = 3

// witnesses notices a Grafana that has lost its data, at one request a probe.
//
// It holds the objects known to exist, in the order they were last seen. Whatever
// is restored after a wipe goes to the back, so the front one is missing for as
// long as any is.
type witnesses struct {
	held *lru.Cache[witness, func()]
	// used are other people's, which provisioning may bring back at once. Each would then waste a probe.
	used *lru.Cache[witness, func()]
}

type witness struct {
	remote adapter.Remote
	uid    string
}

func newWitnesses() *witnesses {
	held, _ := lru.New[witness, func()](math.MaxInt) // fails only for a size below 1
	used, _ := lru.New[witness, func()](math.MaxInt)
	return &witnesses{held, used}
}

// Witness notes that an object exists, which a resource holds or only uses. If it may be missing, missed is called.
func (i *Instance) Witness(remote adapter.Remote, uid string, held bool, missed func()) {
	if held {
		i.witnesses.held.Add(witness{remote, uid}, missed)
	} else {
		i.witnesses.used.Add(witness{remote, uid}, missed)
	}
}

// Dismiss forgets an object that is about to be removed.
func (i *Instance) Dismiss(remote adapter.Remote, uid string) {
	i.witnesses.held.Remove(witness{remote, uid})
	i.witnesses.used.Remove(witness{remote, uid})
}

func (w *witnesses) any() bool { return w.held.Len()+w.used.Len() > 0 }

func (w *witnesses) purge() {
	w.held.Purge()
	w.used.Purge()
}

func (w *witnesses) question(ctx context.Context, s *adapter.Session) (wiped bool, err error) {
	seen := w.held
	if seen.Len() == 0 {
		seen = w.used
	}
	for missing := range wipeEvidence {
		oldest, missed, ok := seen.GetOldest()
		if !ok {
			return false, nil
		}
		exists, err := oldest.remote.Exists(ctx, s, oldest.uid)
		if exists || err != nil {
			seen.Get(oldest) // to the back
			return false, err
		}
		seen.Remove(oldest)
		// Not before the end, or it might be restored and questioned again.
		defer missed()
		if missing == 0 {
			defer w.doubtUsed()
		}
	}
	return true, nil
}

func (w *witnesses) doubtUsed() {
	for _, missed := range w.used.Values() {
		missed()
	}
}
