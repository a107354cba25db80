package download

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/fault"
)

const (
	allowedIP = "127.0.0.1"
	refusedIP = "127.0.0.2"
	// stale is a maximum age that every cached file is past.
	stale = time.Nanosecond
)

// downloader allows 127.0.0.1 unless told otherwise, and knows no real DNS, proxy or grafana.com.
func downloader(t *testing.T, o Options) *Downloader {
	t.Helper()
	if o.Allow == nil {
		o.Allow = []string{allowedIP}
	}
	if o.GrafanaComURL == "" {
		o.GrafanaComURL = "http://unused.test"
	}
	d, err := New(o)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	d.network.proxyFor = func(*url.URL) (*url.URL, error) { return nil, nil }
	d.network.dialer.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		good, bad := netip.MustParseAddr(allowedIP), netip.MustParseAddr(refusedIP)
		switch host {
		case "good.test.", "web.team.svc", "web.team":
			return []netip.Addr{good}, nil
		case "bad.test.":
			return []netip.Addr{bad}, nil
		case "both.test.":
			return []netip.Addr{bad, good}, nil
		}
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	return d
}

// server records the requests that it gets.
type server struct {
	*httptest.Server
	mu   sync.Mutex
	seen []*http.Request
}

func unstarted(t *testing.T, ip string, handler http.HandlerFunc) *server {
	t.Helper()
	listener, err := net.Listen("tcp", ip+":0")
	if err != nil {
		t.Skipf("this system has no loopback address %s: %v", ip, err)
	}
	s := &server{}
	s.Server = &httptest.Server{Listener: listener, Config: &http.Server{
		ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			s.seen = append(s.seen, r.Clone(r.Context()))
			s.mu.Unlock()
			handler(w, r)
		}),
	}}
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	return s
}

func serve(t *testing.T, ip string, handler http.HandlerFunc) *server {
	s := unstarted(t, ip, handler)
	s.Start()
	return s
}

func serveTLS(t *testing.T, handler http.HandlerFunc) *server {
	s := unstarted(t, allowedIP, handler)
	s.StartTLS()
	return s
}

// requests returns what arrived since the last call.
func (s *server) requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.seen
	s.seen = nil
	return seen
}

func (s *server) calls() []string {
	var calls []string
	for _, r := range s.requests() {
		calls = append(calls, r.Method+" "+r.URL.Path)
	}
	return calls
}

func (s *server) named(host string) string { return strings.Replace(s.URL, allowedIP, host, 1) }

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func redirect(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusTemporaryRedirect) }
}

func fetch(t *testing.T, d *Downloader, r Request, maxAge time.Duration) (Result, string) {
	t.Helper()
	result, data, err := d.Fetch(t.Context(), r, maxAge)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return result, string(data)
}

func expectBody(t *testing.T, d *Downloader, r Request, want string) {
	t.Helper()
	_, body := fetch(t, d, r, stale)
	NewWithT(t).Expect(body).To(Equal(want))
}

// expectFailure compares the whole message, which shows that nothing else got into it.
func expectFailure(t *testing.T, d *Downloader, r Request, reason, why string) {
	t.Helper()
	g := NewWithT(t)
	_, _, err := d.Fetch(t.Context(), r, stale)
	g.Expect(err).To(MatchError("cannot download " + r.String() + ": " + why))
	g.Expect(fault.Reason(err)).To(Equal(reason))
}

func refused(host, what string) string {
	return host + " is " + what + "; whoever runs hashboard can allow it with --allow-download-from"
}
