package standin

import (
	"net/http"
	"net/url"
	"sync"
	"time"
)

// Request is one HTTP request, logged on arrival.
type Request struct {
	Time time.Time
	// Path has no sub-path.
	Method, Path string
	// Route is the method and the pattern that the path fits, such as "GET /api/folders/:uid".
	Route string
	// FullPath is the path as sent. Grafana also answers /api without its sub-path, so only this
	// shows that a client kept it.
	FullPath string
	Query    url.Values
	Header   http.Header
	// Status is 0 while the request waits and if it was dropped. A lost reply keeps its status.
	Status int
}

// Requests returns the requests since the start or the last reset, oldest first.
func (s *Server) Requests() []Request {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	requests := make([]Request, len(s.log.entries))
	for i, entry := range s.log.entries {
		requests[i] = *entry
	}
	return requests
}

// ResetRequests forgets the requests so far.
func (s *Server) ResetRequests() {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	s.log.entries = nil
}

type requestLog struct {
	mu      sync.Mutex
	entries []*Request
}

func (l *requestLog) begin(r *http.Request, path string) *Request {
	entry := &Request{Method: r.Method, Path: path, Route: routeOf(r, path), FullPath: r.URL.Path, Query: r.URL.Query(), Header: r.Header.Clone()}
	l.mu.Lock()
	defer l.mu.Unlock()
	entry.Time = time.Now()
	l.entries = append(l.entries, entry)
	return entry
}

func (l *requestLog) finish(entry *Request, status int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry.Status = status
}
