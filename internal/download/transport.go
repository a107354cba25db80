package download

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"

	"hashboard.dev/hashboard/internal/render"
)

const (
	maxRedirects = 8
	maxHeaders   = 64 << 10
	maxErrorBody = 64 << 10
)

// guardedTransport carries every request, and enforces the address policy and the rules for redirects. An http.Client
// could not enforce them, because the registry library makes its own clients.
type guardedTransport struct {
	dialer   *dialer
	proxyFor func(*url.URL) (*url.URL, error)
	// These are separate, so that the proxy may have a private address while a direct download from that address is refused.
	direct, proxied *http.Transport
}

func newGuardedTransport(policy addressPolicy, roots *x509.CertPool, timeout time.Duration) *guardedTransport {
	transport := func() *http.Transport {
		return &http.Transport{
			TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			TLSHandshakeTimeout:    timeout,
			MaxIdleConns:           maxDownloads,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: maxHeaders,
		}
	}
	t := &guardedTransport{
		dialer:   &dialer{policy: policy, timeout: timeout, lookup: net.DefaultResolver.LookupNetIP},
		proxyFor: httpproxy.FromEnvironment().ProxyFunc(),
		direct:   transport(),
		proxied:  transport(),
	}
	t.direct.DialContext = t.dialer.dial
	t.proxied.DialContext = (&net.Dialer{Timeout: timeout}).DialContext
	t.proxied.Proxy = func(req *http.Request) (*url.URL, error) { return t.proxyFor(req.URL) }
	return t
}

func (t *guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req, err := prepare(req)
	if err != nil {
		return nil, err
	}
	transport := t.direct
	if proxy, err := t.proxyFor(req.URL); err != nil {
		return nil, safeError("the operator's proxy settings are not usable")
	} else if proxy != nil {
		if err := t.dialer.checkProxied(req.Context(), req.URL.Hostname()); err != nil {
			return nil, err
		}
		transport = t.proxied
	}
	resp, err := transport.RoundTrip(req)
	if err == nil && resp.StatusCode != http.StatusOK {
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(resp.Body, maxErrorBody), resp.Body}
	}
	return resp, err
}

// prepare checks a request that may follow redirects, and returns a copy without the headers that another server must not see.
func prepare(req *http.Request) (*http.Request, error) {
	if req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, safeError("the server points to something other than an http or https URL")
	}
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "hashboard")
	req.Header.Del("Referer") // Referer repeats the query string, which may hold a token

	hops, moved := 0, false
	for from := req.Response; from != nil; from = from.Request.Response {
		hops++
		moved = moved || from.Request.URL.Scheme != req.URL.Scheme || hostPort(from.Request.URL) != hostPort(req.URL)
	}
	switch {
	case hops > maxRedirects:
		return nil, safeErrorf("the server redirects more than %d times", maxRedirects)
	case moved && req.Method == http.MethodPost:
		return nil, safeError("the registry redirects the login to another server")
	case moved:
		req.Header.Del("Authorization")
	}
	return req, nil
}

func hostPort(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return net.JoinHostPort(canonicalHost(u.Hostname()), cmp.Or(u.Port(), port))
}

// roots returns the authorities to trust, or nil for the system's alone.
func (o Options) roots() (*x509.CertPool, error) {
	if o.CAFile == "" {
		return nil, nil
	}
	content, err := os.ReadFile(o.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--download-ca-file: %w", err)
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("reading the system's certificate authorities: %w", err)
	}
	if !pool.AppendCertsFromPEM(render.DecodeText(content)) { // a byte order mark would hide the first certificate
		return nil, fmt.Errorf("--download-ca-file: %s holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----; "+
			"convert a binary one with: openssl x509 -inform der", o.CAFile)
	}
	return pool, nil
}
