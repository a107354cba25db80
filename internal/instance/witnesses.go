package instance

import (
	"context"
	"math"

	lru "github.com/hashicorp/golang-lru/v2"

	"hashboard.dev/hashboard/internal/converge"
)

// wipeEvidence is how many objects in a row must be missing to suspect an empty database.
const wipeEvidence = 3

// witnesses notices a Grafana that has lost its data, at one request a probe.
//
// It holds the objects known to exist, in the order they were last seen. Whatever
// is restored after a wipe goes to the back, so the front one is missing for as
// long as any is.
type witnesses struct {
	seen *lru.Cache[witness, func()]
}

type witness struct {
	remote converge.Remote
	uid    string
}

func newWitnesses() *witnesses {
	seen, _ := lru.New[witness, func()](math.MaxInt) // fails only for a size below 1
	return &witnesses{seen}
}

// Witness notes that an object exists. If a probe finds it missing, missed is called.
func (i *Instance) Witness(remote converge.Remote, uid string, missed func()) {
	i.witnesses.seen.Add(witness{remote, uid}, missed)
}

// Dismiss forgets an object that is about to be removed.
func (i *Instance) Dismiss(remote converge.Remote, uid string) {
	i.witnesses.seen.Remove(witness{remote, uid})
}

func (w *witnesses) any() bool { return w.seen.Len() > 0 }
func (w *witnesses) purge()    { w.seen.Purge() }

func (w *witnesses) question(ctx context.Context, s *converge.Session) (wiped bool, err error) {
	for range wipeEvidence {
		oldest, missed, ok := w.seen.GetOldest()
		if !ok {
			return false, nil
		}
		exists, err := oldest.remote.Exists(ctx, s, oldest.uid)
		if exists || err != nil {
			w.seen.Get(oldest) // to the back
			return false, err
		}
		w.seen.Remove(oldest)
		// Not before the end, or it might be restored and questioned again.
		defer missed()
	}
	return true, nil
}
