package grafana

import (
	"cmp"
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

// notGrafanaError is a reply that Grafana would not send. url is the name of the URL setting.
type notGrafanaError struct{ url string }

var errNotGrafana error = notGrafanaError{"the URL"}

func (e notGrafanaError) Error() string {
	return "the reply is not what Grafana's API sends; check " + e.url + ", and any proxy or login page in front of Grafana"
}

func (notGrafanaError) Reason() string { return api.ReasonGrafanaError }

// notGrafanaReply returns a notGrafanaError that names the request, because a proxy may mishandle only one path or method.
func (n SettingNames) notGrafanaReply(request *http.Request, code int, message string) error {
	if message != "" {
		message = " " + strconv.Quote(message)
	}
	return fault.New(api.ReasonGrafanaError, "%s %s got %d%s: %w", request.Method, request.URL.EscapedPath(), code, message, notGrafanaError{n.URL})
}

// StatusError is an HTTP reply whose status is not 2xx.
type StatusError struct {
	Code int
	// Status is Grafana's short name for the error, such as "name-exists", where it gives one.
	Status  string
	Message string

	// notFromGrafana is set if the reply came from something else, such as a proxy, and so says nothing about an object.
	notFromGrafana error
	// advice says what to do next, or is empty.
	advice string
}

func newStatusError(response *http.Response, body []byte, redact func(string) string) *StatusError {
	var reply struct{ Message, MessageID, Status string }
	_ = json.Unmarshal(body, &reply) // proxies answer in HTML, which is not worth repeating
	if location, err := response.Location(); err == nil && response.StatusCode < http.StatusBadRequest {
		target := url.URL{Scheme: location.Scheme, Host: location.Host, Path: location.Path}
		reply.Message = "redirects are not followed; this one leads to " + target.String()
	}
	return &StatusError{Code: response.StatusCode, Status: cmp.Or(reply.MessageID, reply.Status), Message: fault.Clip(redact(reply.Message), 300)}
}

func (r *StatusError) Error() string {
	if r.notFromGrafana != nil {
		return r.notFromGrafana.Error()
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

// Reason returns the condition reason. It relies mostly on the status code, because messages differ between versions.
func (r *StatusError) Reason() string {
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
		if message := strings.ToLower(r.Message); r.notFromGrafana == nil && strings.Contains(message, "folder") && (strings.Contains(message, "not found") || strings.Contains(message, "folder does not exist")) {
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

// StatusCode returns the HTTP status behind err, or 0. A proxy may have sent it, so only IsNotFound shows that an object is missing.
func StatusCode(err error) int {
	if statusErr, ok := errors.AsType[*StatusError](err); ok {
		return statusErr.Code
	}
	return 0
}

// IsNotFound reports whether err is a 404 from Grafana itself, or any 404 on an optional route.
func IsNotFound(err error) bool { return grafanaAnswered(err, http.StatusNotFound) }

// IsUnavailable reports that an optional route is missing, or that these credentials may not use it.
func IsUnavailable(err error) bool { return IsNotFound(err) || StatusCode(err) == http.StatusForbidden }

func grafanaAnswered(err error, code int) bool {
	statusErr, ok := errors.AsType[*StatusError](err)
	return ok && statusErr.Code == code && statusErr.notFromGrafana == nil
}

// IsConflict reports whether a write failed because the object or its version was not the expected one.
func IsConflict(err error) bool {
	return (StatusCode(err) == http.StatusConflict || StatusCode(err) == http.StatusPreconditionFailed) &&
		fault.Reason(err) != api.ReasonTitleConflict
}

// net/http exports no types for these errors. Their text has HTTP/2 stream numbers, and quotes bytes that couldn't be parsed.
var (
	connectionClosed = regexp.MustCompile(`stream error|GOAWAY|server closed idle connection|client connection lost`)
	quoted           = regexp.MustCompile(`(?s):? *".*`)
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

// cannotConnect is unreachable with advice added, for a request that was attempted.
func (c Config) cannotConnect(host string, err error) error {
	return fault.New(api.ReasonUnreachable, "%w; %s", unreachable(host, err), c.adviceOnConnection(err))
}

// causeOf describes a network error. It leaves out ports and stream numbers, which would change a status on every retry,
// and the server's own bytes, which may echo a credential.
func causeOf(err error) string {
	text := fault.Clip(quoted.ReplaceAllString(err.Error(), ""), 300)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return causeTimeout
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF),
		errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE), connectionClosed.MatchString(text):
		return causeClosed
	case errors.As(err, new(*net.DNSError)):
		return "the name does not resolve"
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		withoutTime, _, _ := strings.Cut(certificate.Err.Error(), ": current time")
		return withoutTime
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err.Error()
	}
	return text
}

// cleanError strips what net/http and the generated client wrap around the transport's errors. An error that is not the
// transport's means that the reply could not be decoded.
func cleanError(err error) error {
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
