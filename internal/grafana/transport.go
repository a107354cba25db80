package grafana

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

const (
	// maxReply is twice the largest dashboard that Grafana accepts.
	maxReply = 32 << 20
	// maxPause keeps a wild Retry-After from silencing an instance for days.
	maxPause = 10 * time.Minute
)

// transport authenticates each request and turns every reply but a success into
// an error. So no redirect is ever followed, and no credential travels with one.
type transport struct {
	pool    *http.Transport
	config  Config
	header  http.Header
	timeout time.Duration
	org     atomic.Int64
	// login is nil with a token, which cannot be locked out.
	login *login
	pause atomic.Pointer[pause]
}

type pause struct {
	until time.Time
	cause error
}

// withoutOrg marks the one request that asks which organisation a token belongs to.
type withoutOrg struct{}

func (t *transport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if request.Body != nil {
		defer func() { _ = request.Body.Close() }()
	}
	if p := t.pause.Load(); p != nil && time.Now().Before(p.until) {
		return nil, p.cause
	}
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.header)
	request.Host = t.header.Get("Host")
	if request.Context().Value(withoutOrg{}) == nil {
		request.Header.Set(orgHeader, strconv.FormatInt(t.org.Load(), 10))
	}

	switch {
	case t.login == nil:
		request.Header.Set("Authorization", "Bearer "+t.config.Token)
	case !strings.HasSuffix(request.URL.Path, healthPath):
		request.SetBasicAuth(t.config.User, t.config.Password)
		var finish func(error)
		if finish, err = t.login.try(request.Context(), t.config.Password); err != nil {
			return nil, err
		}
		defer func() { finish(err) }()
	}
	return t.send(request)
}

func (t *transport) send(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	defer cancel()
	response, err := t.pool.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, unreachable(request.URL.Host, err)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	_ = response.Body.Close()
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return nil, fault.New(api.ReasonGrafanaError, "Grafana's reply is larger than %d MiB", maxReply>>20)
	} else if err != nil {
		return nil, unreachable(request.URL.Host, err)
	}

	if response.StatusCode >= http.StatusMultipleChoices {
		refusal := newRefusal(response, body, t.redact)
		if wait := retryAfter(response); wait > 0 {
			t.pause.Store(&pause{time.Now().Add(min(wait, maxPause)), refusal})
		}
		return nil, refusal
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// redact guards against a proxy that echoes a request's headers in its error.
func (t *transport) redact(text string) string {
	basic := base64.StdEncoding.EncodeToString([]byte(t.config.User + ":" + t.config.Password))
	for _, secret := range []string{t.config.Token, basic, t.config.Password} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

func retryAfter(response *http.Response) time.Duration {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0
	}
	value := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	if response.StatusCode == http.StatusTooManyRequests {
		return time.Second
	}
	return 0
}
