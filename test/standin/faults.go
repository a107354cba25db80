package standin

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Fault changes how matching requests are answered, before authentication. Delay and Hang apply first. After them
// the request gets the remaining effects, or is handled normally.
type Fault struct {
	// Method, PathPrefix and Containing select requests; empty matches all.
	// The path has no sub-path, and Containing is looked for in the body.
	Method, PathPrefix, Containing string
	// Route selects the requests that have it as their Request.Route.
	Route string
	// Times is how many requests the fault applies to; 0 means all, until the fault is removed.
	Times int
	// Status, Body and Header are sent as the reply, and the request is not handled.
	Status int
	Body   string
	Header http.Header
	// Hang holds the request until the fault is removed or the client leaves.
	Hang bool
	// Drop closes the connection without handling the request.
	Drop bool
	// LoseReply handles the request and then closes the connection.
	LoseReply bool
	Delay     time.Duration
}

// Inject adds a fault. When several match a request, the oldest applies.
func (s *Server) Inject(f Fault) (remove func()) {
	added := &activeFault{Fault: f, removed: make(chan struct{})}
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	s.faults.active = append(s.faults.active, added)
	return func() { s.faults.remove(func(f *activeFault) bool { return f == added }) }
}

// ClearFaults removes every fault and releases the requests that they hold.
func (s *Server) ClearFaults() {
	s.faults.remove(func(*activeFault) bool { return true })
}

type activeFault struct {
	Fault
	used    int
	removed chan struct{}
}

// faultList keeps used-up faults too, since they may still hold a hanging request.
type faultList struct {
	mu     sync.Mutex
	active []*activeFault
}

// take returns the fault for a request, or one that does nothing.
func (l *faultList) take(r *Request, body []byte) activeFault {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range l.active {
		matches := (f.Method == "" || f.Method == r.Method) && (f.Route == "" || f.Route == r.Route) &&
			strings.HasPrefix(r.Path, f.PathPrefix) && bytes.Contains(body, []byte(f.Containing))
		if matches && (f.Times == 0 || f.used < f.Times) {
			f.used++
			return *f
		}
	}
	return activeFault{}
}

func (l *faultList) remove(which func(*activeFault) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.active = slices.DeleteFunc(l.active, func(f *activeFault) bool {
		if !which(f) {
			return false
		}
		close(f.removed)
		return true
	})
}

func (f Fault) reply() reply {
	out := reply{code: f.Status, header: f.Header, text: f.Body}
	if json.Valid([]byte(f.Body)) {
		out.text, out.value = "", json.RawMessage(f.Body)
	}
	return out
}

// wait blocks for the latency, delay and hang. It returns false if the client disconnected or the server closed.
func (s *Server) wait(ctx context.Context, f activeFault) bool {
	if delay := s.opts.Latency + f.Delay; delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return false
		case <-s.closed:
			return false
		}
	}
	if f.Hang {
		select {
		case <-f.removed:
		case <-ctx.Done():
			return false
		case <-s.closed:
			return false
		}
	}
	return true
}
