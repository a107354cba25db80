// Package standin imitates Grafana's HTTP API for tests and demos. It is not Grafana. It is written from Grafana's
// source and documentation, quirks included, and the suite in test/contract checks the same behaviour against either.
package standin

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// Options configures a Server. The zero value is the newest profile with no delays.
type Options struct {
	Profile Profile
	// SubPath serves under a prefix such as /grafana, like serve_from_sub_path.
	SubPath string
	// Latency is added to every request.
	Latency time.Duration
	// SearchLag is how long the index of Grafana13 and Grafana131 trails writes. Search, folder
	// counts and the folder list all read it.
	SearchLag time.Duration
	// NoNestedFolders imitates a default Grafana 10.4, whatever the Profile.
	NoNestedFolders bool
	// HideVersion removes the version from /api/health.
	HideVersion bool
	// Rewrites changes harmless parts of everything that is written.
	Rewrites bool
	// AnnotationRetention imitates the new annotation store, which refuses any older annotation.
	AnnotationRetention time.Duration
	// NoSQLCounts leaves library panels and alert rules out of a folder's counts, as Grafana Cloud may.
	NoSQLCounts bool
	// TeamHeaders imitates Grafana Enterprise, where only another API changes a datasource's teamHttpHeaders.
	TeamHeaders bool
	// MaxTokenLifetime imitates api_key_max_seconds_to_live.
	MaxTokenLifetime time.Duration
	// Stack, if set, is the first organisation's namespace under /apis, as in Grafana Cloud.
	Stack string
	// ChoosesNames has playlists and folders under /apis ignore the name that they are created with, as a plugin's kind may.
	ChoosesNames bool
}

// Server is one imitated Grafana. It is safe for concurrent use.
type Server struct {
	opts Options
	traits
	listener  *httptest.Server
	closed    chan struct{}
	closeOnce sync.Once
	faults    faultList
	log       requestLog

	// mu guards what Grafana keeps in its database.
	mu           sync.Mutex
	accounts     accounts
	orgs         map[int64]*store
	ids          sequences
	databaseDown bool
}

// New returns a Server to use as an http.Handler. It has one empty organisation, with id 1.
func New(opts Options) *Server {
	if opts.SubPath = strings.Trim(opts.SubPath, "/"); opts.SubPath != "" {
		opts.SubPath = "/" + opts.SubPath
	}
	s := &Server{
		opts:     opts,
		traits:   traitsOf(opts),
		closed:   make(chan struct{}),
		accounts: newAccounts(),
		orgs:     map[int64]*store{},
	}
	s.AddOrg(1)
	return s
}

// Start returns a Server that listens on a loopback port.
func Start(opts Options) *Server {
	s := New(opts)
	s.listener = httptest.NewServer(s)
	return s
}

// URL is the address to give to a client, with the sub-path. Without a listener it is only the sub-path.
func (s *Server) URL() string {
	if s.listener == nil {
		return s.opts.SubPath
	}
	return s.listener.URL + s.opts.SubPath
}

// Close cuts off hanging requests and stops the listener, if there is one.
func (s *Server) Close() {
	s.closeOnce.Do(func() {
		close(s.closed)
		if s.listener != nil {
			s.listener.Close()
		}
	})
}

// Wipe empties the database and restarts ids. Credentials and organisations keep working.
func (s *Server) Wipe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Unified storage takes resource versions from the clock, so those never repeat.
	s.ids = sequences{revision: s.ids.revision}
	for id := range s.orgs {
		s.orgs[id] = s.newStore(id)
	}
}

// FailDatabase makes health answer 503, dashboard lookups 404 and the other routes 500.
func (s *Server) FailDatabase(failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.databaseDown = failing
}

// ServeHTTP logs the request, applies any fault and answers as Grafana would.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, prefixed := s.stripSubPath(r.URL.Path)
	hashes := s.notificationHashes(r.Method, path)
	logged := s.log.begin(r, path)

	// net/http notices that a client has left only once the body has been read.
	body, err := readBody(r)
	fault := s.faults.take(logged, body)
	if err != nil || !s.wait(r.Context(), fault) || fault.Drop {
		hangUp(w)
		return
	}

	var out reply
	switch {
	case fault.Status != 0:
		out = fault.reply()
	case !prefixed && !strings.HasPrefix(path, "/api"):
		out = reply{code: http.StatusMovedPermanently, header: http.Header{"Location": {s.opts.SubPath + path}}}
	default:
		out = s.dispatch(&call{Request: r, path: path, query: r.URL.Query(), body: body, readHashes: hashes})
	}
	s.log.finish(logged, out.code)
	if fault.LoseReply {
		hangUp(w)
		return
	}
	out.write(w)
}

func (s *Server) stripSubPath(path string) (stripped string, prefixed bool) {
	rest, found := strings.CutPrefix(path, s.opts.SubPath)
	if !found || (rest != "" && rest[0] != '/') {
		return path, false
	}
	return rest, true
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	return io.ReadAll(r.Body)
}

// hangUp closes the connection without a reply.
func hangUp(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if errors.Is(err, http.ErrNotSupported) {
		// HTTP/2 has no connection to take over; this resets the stream.
		panic(http.ErrAbortHandler)
	}
	if err == nil {
		_ = conn.Close()
	}
}
