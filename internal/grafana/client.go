// Package grafana talks to one Grafana's HTTP API. Every error that it returns
// carries a condition reason and is safe to show: none holds a credential.
package grafana

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	openapi "github.com/grafana/grafana-openapi-client-go/client"
	"golang.org/x/net/http/httpguts"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

const (
	defaultTimeout = 10 * time.Second
	orgHeader      = "X-Grafana-Org-Id"
)

// Config is all that is needed to reach one organisation of one Grafana.
type Config struct {
	URL string
	// Token is used if it is set, and otherwise User and Password.
	Token, User, Password string
	// Tokens, if set, gives the token for each request, in place of all three.
	Tokens TokenSource
	// An OrgID of 0 means the token's own organisation, or organisation 1 with a password.
	OrgID   int64
	Headers map[string]string
	// SecretHeaders replace Headers of the same name. No error shows their values.
	SecretHeaders map[string]string
	Timeout       time.Duration

	InsecureSkipVerify bool
	// CA, Cert and Key are PEM.
	CA, Cert, Key []byte

	// Dialer, if set, makes the connections, and no proxy is used.
	Dialer Dialer

	// MaxWrites is the most writes that are sent at once. The default is 1.
	MaxWrites int
	// Name is the "grafana" label of the client's metrics. A client without a name records no metrics.
	Name string
	// Names says how errors refer to these settings.
	Names SettingNames
}

// TokenSource gives tokens that expire. Its errors carry a condition reason, and it is safe for concurrent use.
type TokenSource interface {
	Token(ctx context.Context) (string, error)
}

// Dialer opens connections, as net.Dialer does.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// Client holds one pool of connections. It is safe for concurrent use.
type Client struct {
	base      *url.URL
	api       *openapi.GrafanaHTTPAPI
	http      *http.Client
	transport *transport
	// orgChosen is true if the Config names an organisation.
	orgChosen bool
}

// New validates config and makes a client. Clients that may sign in as the same user must share logins.
func New(config Config, logins *LoginLimiter) (*Client, error) {
	config.Names = config.Names.withDefaults()
	base, err := config.base()
	if err != nil {
		return nil, err
	}
	header, err := config.header()
	if err != nil {
		return nil, err
	}
	org := config.OrgID
	if given := header.Get(orgHeader); org == 0 && given != "" {
		if org, err = strconv.ParseInt(given, 10, 64); err != nil || org < 1 {
			return nil, fault.New(api.ReasonInvalidSpec, "header %s must be a number above 0", orgHeader)
		}
	}
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConnsPerHost, pool.WriteBufferSize = 32, 32<<10
	if config.Dialer != nil {
		pool.Proxy, pool.DialContext = nil, config.Dialer.DialContext
	}
	// Without pings, HTTP/2 would keep sending every request over a connection whose server has vanished.
	timeout := cmp.Or(config.Timeout, defaultTimeout)
	pool.HTTP2 = &http.HTTP2Config{SendPingTimeout: timeout / 2, PingTimeout: timeout / 2}
	if pool.TLSClientConfig, err = config.tls(); err != nil {
		return nil, err
	}

	t := &transport{pool: pool, config: config, header: header, timeout: timeout}
	t.writes = newThrottle(max(config.MaxWrites, 1), t.recordLimit)
	t.org.Store(cmp.Or(org, 1))
	if config.Token == "" && config.Tokens == nil {
		t.login = logins.forUser(canonicalHost(base)+base.Path, config.User)
	}
	c := &Client{base: base, http: &http.Client{Transport: t}, transport: t, orgChosen: org != 0}
	c.api = openapi.NewHTTPClientWithConfig(nil, &openapi.TransportConfig{
		Host: base.Host, BasePath: base.Path + "/api", Schemes: []string{base.Scheme}, Client: c.http,
	})
	return c, nil
}

// base parses the URL. Its errors never quote the URL, which may hold a password.
func (c Config) base() (*url.URL, error) {
	base, err := url.Parse(strings.TrimRight(c.URL, "/"))
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, fault.New(api.ReasonInvalidSpec, "the URL is not a valid http:// or https:// address")
	case base.User != nil || strings.ContainsAny(c.URL, "?#"):
		return nil, fault.New(api.ReasonInvalidSpec, "the URL cannot have credentials, a query or a fragment")
	}
	return base, nil
}

func canonicalHost(address *url.URL) string {
	return strings.ToLower(strings.TrimSuffix(address.Host, map[string]string{"http": ":80", "https": ":443"}[address.Scheme]))
}

func (c Config) header() (http.Header, error) {
	header := http.Header{"User-Agent": {"hashboard"}}
	for _, headers := range []map[string]string{c.Headers, c.SecretHeaders} {
		for name, value := range headers {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, fault.New(api.ReasonInvalidSpec, "header %q has a character that HTTP does not allow, such as a line break; remove it", name)
			}
			header.Set(name, value)
		}
	}
	if header.Get("Authorization") != "" {
		return nil, fault.New(api.ReasonInvalidSpec, "the Authorization header is made from the credentials, so remove it from %s", c.Names.Headers)
	}
	if !httpguts.ValidHeaderFieldValue(c.Token) {
		return nil, fault.New(api.ReasonInvalidSpec, "the token has a line break or control character inside it; correct %s", c.Names.Credentials)
	}
	return header, nil
}

func (c Config) tls() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: c.InsecureSkipVerify, MinVersion: tls.VersionTLS12}
	if len(c.CA) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(render.DecodeText(c.CA)) {
			return nil, fault.New(api.ReasonInvalidSpec, "ca.crt holds no PEM certificate")
		}
	}
	if len(c.Cert) > 0 || len(c.Key) > 0 {
		pair, err := tls.X509KeyPair(render.DecodeText(c.Cert), render.DecodeText(c.Key))
		if err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "tls.crt and tls.key are not a pair: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Close drops idle connections.
func (c *Client) Close() { c.transport.pool.CloseIdleConnections() }

// Endpoint identifies the Grafana and organisation. It is equal for clients whose URLs differ only in spelling.
func (c *Client) Endpoint() string {
	return canonicalHost(c.base) + c.base.Path + "#" + strconv.FormatInt(c.transport.org.Load(), 10)
}

// Link returns the address of a page, such as Link("d", uid).
func (c *Client) Link(segments ...string) string {
	link := c.base.String()
	for _, segment := range segments {
		link += "/" + url.PathEscape(segment)
	}
	return link
}

// ResetWriteLimit raises the limit on concurrent writes back to MaxWrites.
func (c *Client) ResetWriteLimit() { c.transport.writes.reset() }

// PausedFor returns how much is left of the wait that Grafana asked for with Retry-After.
func (c *Client) PausedFor() time.Duration {
	wait, _ := c.transport.pause.left()
	return wait
}

func (c *Client) get(ctx context.Context, address string, reply any) error {
	return c.send(ctx, http.MethodGet, address, nil, reply)
}

// payload unwraps the result of a call to the generated client.
func payload[T any](reply interface{ GetPayload() T }, err error) (value T, _ error) {
	if err != nil {
		return value, cleanError(err)
	}
	return reply.GetPayload(), nil
}

// getOrNil returns nil for a 404 from Grafana.
func getOrNil[T any](ctx context.Context, c *Client, address string) (*T, error) {
	var reply T
	if err := c.get(ctx, address, &reply); IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &reply, nil
}

// call makes a request without the generated client, which lacks some routes and on others loses large numbers, empty
// strings or the replies of older versions. body and reply may be nil.
func (c *Client) call(ctx context.Context, method, address string, body, reply any) (err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return cleanError(err)
		}
	}
	return c.send(ctx, method, address, encoded, reply)
}

// send is call for a body that is JSON already.
func (c *Client) send(ctx context.Context, method, address string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return cleanError(err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return c.do(request, reply)
}

func (c *Client) do(request *http.Request, reply any) error {
	response, err := c.http.Do(request)
	if err != nil {
		return cleanError(err)
	}
	received, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil || reply == nil {
		return cleanError(err)
	}
	return cleanError(json.Unmarshal(received, reply))
}
