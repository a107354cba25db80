package grafana

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/metrics"
)

// maxReply is twice the largest dashboard that Grafana accepts.
const maxReply = 32 << 20

// transport authenticates each request, and turns every reply other than a success from Grafana into an error. As a result
// no redirect is followed, and no credential is sent to a redirect's target.
type transport struct {
	pool    *http.Transport
	config  Config
	header  http.Header
	timeout time.Duration
	org     atomic.Int64
	// login is nil with a token, because tokens are never locked out.
	login  *login
	pause  pause
	writes *throttle
}

// errNotSent is the outcome of a write that was never sent, and so leaves the write limit alone.
var errNotSent = errors.New("not sent")

// withoutOrg is the context key of the one request that asks which organisation a token belongs to.
type withoutOrg struct{}

func (t *transport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if request.Body != nil {
		defer func() { _ = request.Body.Close() }()
	}
	path := request.URL.EscapedPath()
	// A proxy would resolve these segments to another route, however they are escaped.
	if strings.Contains(path+"/", "/./") || strings.Contains(path+"/", "/../") {
		return nil, fault.New(api.ReasonInvalidSpec, `"." and ".." cannot be a uid or part of the URL`)
	}
	token := t.config.Token
	if t.config.Tokens != nil {
		if token, err = t.config.Tokens.Token(request.Context()); err != nil {
			return nil, err
		}
	}
	release := func(error) {}
	if request.Method != http.MethodGet {
		if release, err = t.writes.acquire(request.Context(), writeKeyOf(request)); err != nil {
			return nil, err
		}
	}
	if _, cause := t.pause.left(); cause != nil {
		release(errNotSent)
		return nil, cause
	}
	defer func() { release(err) }()

	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.header)
	request.Host = t.header.Get("Host")
	if request.Context().Value(withoutOrg{}) == nil {
		request.Header.Set(orgHeader, strconv.FormatInt(t.org.Load(), 10))
	}

	if t.login == nil {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if strings.HasSuffix(path, healthPath) {
		return t.send(request)
	}
	// Without this, a Grafana with anonymous access serves a request whose login fails as the anonymous user.
	request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&forceLogin=true", "&")
	if t.login == nil {
		return t.send(request)
	}
	return t.sendPassword(request)
}

// sendPassword repeats a request once if Grafana refuses a password that it had accepted.
// Grafana has not acted on a request that it answers with 401, so a write can be repeated too.
func (t *transport) sendPassword(request *http.Request) (*http.Response, error) {
	request.SetBasicAuth(t.config.User, t.config.Password)
	response, retry, err := t.tryPassword(request)
	if !retry {
		return response, err
	}
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	response, _, err = t.tryPassword(again)
	return response, err
}

func (t *transport) tryPassword(request *http.Request) (response *http.Response, retry bool, err error) {
	finish, err := t.login.acquire(request.Context(), t.config.Password)
	if err != nil {
		return nil, false, err
	}
	// A pause may have begun while this request waited in acquire.
	if _, cause := t.pause.left(); cause != nil {
		return nil, finish(false, cause), cause
	}
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(true) }}
	response, err = t.send(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	return response, finish(sent.Load(), err), err
}

func (t *transport) send(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	defer cancel()
	response, err := t.pool.RoundTrip(request.WithContext(ctx))
	t.count(request, response)
	if err != nil {
		return nil, t.config.cannotConnect(request.URL.Host, err)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	_ = response.Body.Close()
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, fault.New(api.ReasonGrafanaError, "Grafana's reply is larger than %d MiB", maxReply>>20)
	} else if err != nil {
		return nil, t.config.cannotConnect(request.URL.Host, err)
	}

	if response.StatusCode == http.StatusBadRequest && request.URL.Scheme == "http" && !json.Valid(body) && plainHTTPRefused.Match(body) {
		return nil, fault.New(api.ReasonUnreachable, "cannot reach %s: this port speaks TLS, so use https:// or another port in %s", request.URL.Host, t.config.Names.URL)
	}

	fromGrafana := isFromGrafana(request, response.StatusCode, body)
	if response.StatusCode >= http.StatusMultipleChoices {
		statusErr := newStatusError(response, body, func(text string) string { return t.redact(request, text) })
		statusErr.advice = t.config.adviceOnStatus(statusErr)
		if !fromGrafana {
			statusErr.notFromGrafana = t.config.Names.notGrafanaReply(request, statusErr.Code, statusErr.Message)
		}
		t.pause.extend(retryAfter(response), statusErr)
		return nil, statusErr
	}
	if !fromGrafana {
		return nil, t.config.Names.notGrafanaReply(request, response.StatusCode, "")
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (t *transport) count(request *http.Request, response *http.Response) {
	// A cancelled request may outlive its Grafana resource, and counting it would recreate the deleted series.
	if t.config.Name == "" || errors.Is(request.Context().Err(), context.Canceled) {
		return
	}
	code := "error"
	if response != nil {
		code = strconv.Itoa(response.StatusCode)
	}
	metrics.GrafanaRequests.WithLabelValues(t.config.Name, request.Method, code).Inc()
}

func (t *transport) recordLimit(limit int) {
	if t.config.Name != "" {
		metrics.WriteLimit.WithLabelValues(t.config.Name).Set(float64(limit))
	}
}

// headerPart finds what may be a credential in a longer value, as in "Bearer token" or "session=cookie".
var headerPart = regexp.MustCompile(`[^\s=;,"]{8,}`)

// redact removes the credentials from text, because a proxy may echo a request's headers in its error.
func (t *transport) redact(request *http.Request, text string) string {
	token, _ := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer ")
	basic := base64.StdEncoding.EncodeToString([]byte(t.config.User + ":" + t.config.Password))
	secrets := []string{token, basic, t.config.Password}
	for _, value := range t.config.SecretHeaders {
		secrets = append(append(secrets, value), headerPart.FindAllString(value, -1)...)
	}
	// Longer secrets are replaced first, or a secret that contains a shorter one would stay partly visible.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, secret := range secrets {
		if secret != "" {
			// In a redirect's address, the secret is URL-escaped.
			for _, form := range []string{secret, (&url.URL{Path: secret}).EscapedPath()} {
				text = strings.ReplaceAll(text, form, "[redacted]")
			}
		}
	}
	return text
}
