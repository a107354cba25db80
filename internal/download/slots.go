package download

import (
	"context"
	"errors"
	"io"
	"sync"
)

const (
	maxBody = 16 << 20
	// smallBody is what any download may hold. Few dashboards are larger.
	smallBody = 1 << 20

	// Together these bound the bodies in flight to 64 MiB, and no host gets all of either kind.
	maxDownloads, maxDownloadsPerHost = 32, 4
	maxLarge, maxLargePerHost         = 2, 1
)

// gate is a semaphore whose wait can be cancelled.
type gate chan struct{}

// slots shares connections and memory between hosts.
type slots struct {
	downloads, large gate

	mu    sync.Mutex
	hosts map[string]*share
}

// share is one host's part, kept while anyone holds or awaits it.
type share struct {
	downloads, large gate
	users            int
}

// slot is one download's permission to run.
type slot struct {
	slots *slots
	host  string
	share *share
	held  []gate
	large bool
}

func newSlots() *slots {
	return &slots{downloads: make(gate, maxDownloads), large: make(gate, maxLarge), hosts: map[string]*share{}}
}

func (s *slots) take(ctx context.Context, host string) (*slot, error) {
	s.mu.Lock()
	part := s.hosts[host]
	if part == nil {
		part = &share{downloads: make(gate, maxDownloadsPerHost), large: make(gate, maxLargePerHost)}
		s.hosts[host] = part
	}
	part.users++
	s.mu.Unlock()

	taken := &slot{slots: s, host: host, share: part}
	// The host's gate comes first, so that its queue holds nothing that others need.
	if err := taken.enter(ctx, part.downloads, s.downloads); err != nil {
		taken.release()
		return nil, err
	}
	return taken, nil
}

func (s *slot) enter(ctx context.Context, gates ...gate) error {
	for _, g := range gates {
		select {
		case g <- struct{}{}:
			s.held = append(s.held, g)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *slot) release() {
	for _, g := range s.held {
		<-g
	}
	s.slots.mu.Lock()
	defer s.slots.mu.Unlock()
	if s.share.users--; s.share.users == 0 {
		delete(s.slots.hosts, s.host)
	}
}

// read reads a body of at most limit bytes, and waits its turn for a large one.
func (s *slot) read(ctx context.Context, r io.Reader, limit int, tooLarge error) ([]byte, error) {
	head, err := io.ReadAll(io.LimitReader(r, int64(min(limit, smallBody))+1))
	switch {
	case err != nil:
		return nil, err
	case len(head) > limit:
		return nil, tooLarge
	case len(head) <= smallBody:
		return head, nil
	}
	if !s.large {
		if err := s.enter(ctx, s.share.large, s.slots.large); err != nil {
			return nil, err
		}
		s.large = true
	}
	// One allocation, because growing would need twice the limit. io.ReadFull
	// will not do: it reports a short body and a cut one alike.
	data := make([]byte, limit+1)
	for size := copy(data, head); ; {
		n, err := r.Read(data[size:])
		size += n
		switch {
		case size > limit:
			return nil, tooLarge
		case errors.Is(err, io.EOF):
			return data[:size], nil
		case err != nil:
			return nil, err
		}
	}
}
