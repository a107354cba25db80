package download

import (
	"context"
	"errors"
	"io"
	"sync"
)

const (
	maxBody = 16 << 20
	// smallBody is the size above which a download needs one of the maxLarge slots. Few dashboards are larger.
	smallBody = 1 << 20

	// Together these bound the bodies in flight to 64 MiB, and keep one host from taking every slot.
	maxDownloads, maxDownloadsPerHost = 32, 4
	maxLarge, maxLargePerHost         = 2, 1
)

// A semaphore is a buffered channel: a send acquires it, and a receive releases it.
type semaphore chan struct{}

// slots limits concurrent downloads and their memory, in total and for each host.
type slots struct {
	downloads, large semaphore

	mu    sync.Mutex
	hosts map[string]*hostSlots
}

// hostSlots are the limits of one host. They exist while any download holds or waits for them.
type hostSlots struct {
	downloads, large semaphore
	users            int
}

// slot is one download's permission to run.
type slot struct {
	slots     *slots
	host      string
	hostSlots *hostSlots
	held      []semaphore
	large     bool
}

func newSlots() *slots {
	return &slots{downloads: make(semaphore, maxDownloads), large: make(semaphore, maxLarge), hosts: map[string]*hostSlots{}}
}

func (s *slots) acquire(ctx context.Context, host string) (*slot, error) {
	s.mu.Lock()
	perHost := s.hosts[host]
	if perHost == nil {
		perHost = &hostSlots{downloads: make(semaphore, maxDownloadsPerHost), large: make(semaphore, maxLargePerHost)}
		s.hosts[host] = perHost
	}
	perHost.users++
	s.mu.Unlock()

	taken := &slot{slots: s, host: host, hostSlots: perHost}
	// The host's semaphore comes first, so that downloads that wait for a busy host hold nothing that other hosts need.
	if err := taken.acquire(ctx, perHost.downloads, s.downloads); err != nil {
		taken.release()
		return nil, err
	}
	return taken, nil
}

func (s *slot) acquire(ctx context.Context, semaphores ...semaphore) error {
	for _, sem := range semaphores {
		select {
		case sem <- struct{}{}:
			s.held = append(s.held, sem)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *slot) release() {
	for _, sem := range s.held {
		<-sem
	}
	s.slots.mu.Lock()
	defer s.slots.mu.Unlock()
	if s.hostSlots.users--; s.hostSlots.users == 0 {
		delete(s.slots.hosts, s.host)
	}
}

// read reads a body of at most limit bytes. Past smallBody, it first waits for a slot for large bodies.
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
		if err := s.acquire(ctx, s.hostSlots.large, s.slots.large); err != nil {
			return nil, err
		}
		s.large = true
	}
	// The buffer is allocated once, because growing it would need twice the limit. io.ReadFull is not used, because it returns
	// the same error for a short body and a truncated one.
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
