package accidents

import "sync"

// barrier lets the seeds of a group wait for each other. One that has ended is not waited for.
type barrier struct {
	mu      sync.Mutex
	changed sync.Cond

	running, waiting, passed int
	err                      error
}

func newBarrier(seeds int) *barrier {
	b := &barrier{running: seeds}
	b.changed.L = &b.mu
	return b
}

// await calls do once, when all seeds have arrived, and returns its error to each of them.
func (b *barrier) await(do func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting++
	for passed := b.passed; passed == b.passed; {
		if b.waiting < b.running {
			b.changed.Wait()
			continue
		}
		b.err, b.waiting = do(), 0
		b.passed++
		b.changed.Broadcast()
	}
	return b.err
}

func (b *barrier) leave() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running--
	b.changed.Broadcast()
}
