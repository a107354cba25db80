package grafana

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// notGrafanaError holds what the user calls the URL. Each one matches errNotGrafana.
type notGrafanaError struct{ url string }

var errNotGrafana error = notGrafanaError{"the URL"}

func (e notGrafanaError) Error() string {
	return "the reply is not what Grafana's API sends; check " + e.url + ", and any proxy or login page in front of Grafana"
}

func (notGrafanaError) Reason() string       { return api.ReasonGrafanaError }
func (notGrafanaError) Is(target error) bool { return target == errNotGrafana }

// notGrafanas names the request, because a proxy may mishandle only one path or method.
func (n SettingNames) notGrafanas(request *http.Request, code int, message string) error {
	if message != "" {
		message = " " + strconv.Quote(message)
	}
	return fault.New(api.ReasonGrafanaError, "%s %s got %d%s: %w", request.Method, request.URL.EscapedPath(), code, message, notGrafanaError{n.URL})
}

// Refusal is a reply other than a success.
type Refusal struct {
	Code int
	// Status is Grafana's short name for the error, such as "name-exists", where it gives one.
	Status  string
	Message string

	// foreign is set where the reply is not Grafana's, and so says nothing about an object.
	foreign error
	// advice says what to do next, or is empty.
	advice string
}

func newRefusal(response *http.Response, body []byte, redact func(string) string) *Refusal {
	var reply struct{ Message, MessageID, Status string }
	_ = json.Unmarshal(body, &reply) // proxies answer in HTML, which is not worth repeating
	if location, err := response.Location(); err == nil && response.StatusCode < http.StatusBadRequest {
		target := url.URL{Scheme: location.Scheme, Host: location.Host, Path: location.Path}
		reply.Message = "redirects are not followed; this one leads to " + target.String()
	}
	if reply.MessageID != "" {
		reply.Status = reply.MessageID
	}
	return &Refusal{Code: response.StatusCode, Status: reply.Status, Message: fault.Clip(redact(reply.Message), 300)}
}

func (r *Refusal) Error() string {
	if r.foreign != nil {
		return r.foreign.Error()
	}
	text := fmt.Sprintf("Grafana answered %d: %s", r.Code, r.Message)
	if r.Message == "" {
		text = fmt.Sprintf("Grafana answered %d %s", r.Code, http.StatusText(r.Code))
	}
	if r.advice == "" {
		return text
	}
	return strings.TrimSuffix(text, ".") + "; " + r.advice
}

// Reason gives the condition reason. The code decides, since wording differs between versions.
func (r *Refusal) Reason() string {
	switch r.Code {
	case http.StatusUnauthorized:
		return api.ReasonUnauthorized
	case http.StatusForbidden:
		return api.ReasonForbidden
	case http.StatusTooManyRequests:
		return api.ReasonRateLimited
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return api.ReasonUnreachable
	case http.StatusBadRequest, http.StatusNotFound:
		if message := strings.ToLower(r.Message); r.foreign == nil && strings.Contains(message, "folder") && strings.Contains(message, "not found") {
			return api.ReasonFolderNotFound
		}
	}
	switch {
	case r.Code < http.StatusBadRequest:
		return api.ReasonUnreachable
	case r.Status == "name-exists", r.Status == "name-match":
		return api.ReasonTitleConflict
	case r.Code == http.StatusBadRequest, r.Code == http.StatusRequestEntityTooLarge, r.Code == http.StatusUnprocessableEntity:
		return api.ReasonRejected
	}
	return api.ReasonGrafanaError
}

// Code returns the HTTP status behind err, or 0. A proxy may have sent it, so only IsNotFound shows that an object is missing.
func Code(err error) int {
	if refusal := new(Refusal); errors.As(err, &refusal) {
		return refusal.Code
	}
	return 0
}

// IsNotFound reports a 404 that is Grafana's, or any 404 on a route that is optional.
func IsNotFound(err error) bool { return grafanaAnswered(err, http.StatusNotFound) }

func grafanaAnswered(err error, code int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == code && refusal.foreign == nil
}

// IsConflict reports that a write met an object or version other than the one it expected.
func IsConflict(err error) bool {
	return (Code(err) == http.StatusConflict || Code(err) == http.StatusPreconditionFailed) &&
		fault.Reason(err) != api.ReasonTitleConflict
}

// net/http exports no type for these. It numbers HTTP/2 streams, and quotes the bytes that it couldn't parse.
var (
	hungUp = regexp.MustCompile(`stream error|GOAWAY|server closed idle connection|client connection lost`)
	quoted = regexp.MustCompile(`(?s):? *".*`)
)

const (
	causeTimeout = "no answer in time"
	causeClosed  = "the connection was closed"
)

// plainHTTPRefused matches the 400 with which Go, nginx and Apache answer HTTP on an HTTPS port.
var plainHTTPRefused = regexp.MustCompile(`HTTP request (was sent )?to (an )?HTTPS|plain HTTP to an SSL`)

func unreachable(host string, err error) error {
	return fault.New(api.ReasonUnreachable, "cannot reach %s: %s", host, causeOf(err))
}

// cannotConnect is unreachable with advice, for a request that was tried.
func (c Config) cannotConnect(host string, err error) error {
	return fault.New(api.ReasonUnreachable, "%w; %s", unreachable(host, err), c.adviceOnConnection(err, causeOf(err)))
}

// causeOf leaves out ports and stream numbers, which would rewrite a status
// on every try, and the server's own bytes, which may echo a credential.
func causeOf(err error) string {
	var (
		dns         *net.DNSError
		certificate *tls.CertificateVerificationError
		operation   *net.OpError
	)
	cause := fault.Clip(quoted.ReplaceAllString(err.Error(), ""), 300)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		cause = causeTimeout
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF),
		errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE), hungUp.MatchString(cause):
		cause = causeClosed
	case errors.As(err, &dns):
		cause = "the name does not resolve"
	case errors.As(err, &certificate):
		cause, _, _ = strings.Cut(certificate.Err.Error(), ": current time")
	case errors.As(err, &operation):
		cause = operation.Err.Error()
	}
	return cause
}

// explain strips what the HTTP and generated clients wrap around the transport's errors.
// Any other error means a reply that could not be read.
func explain(err error) error {
	var reasoned interface {
		error
		Reason() string
	}
	switch {
	case err == nil:
		return nil
	case errors.As(err, &reasoned):
		return reasoned
	}
	return errNotGrafana
}
