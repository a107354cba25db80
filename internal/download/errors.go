package download

import (
	"compress/flate"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// problem is an error in our own words, and so safe to show.
type problem string

func (p problem) Error() string { return string(p) }

func problemf(format string, args ...any) error { return problem(fmt.Sprintf(format, args...)) }

var errTooLarge = problemf("the file is larger than %d MiB", maxBody>>20)

// statusProblem is an HTTP status code that brings no file.
type statusProblem int

func (code statusProblem) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", int(code), http.StatusText(int(code))))
}

// advice says what to do about the status, and is empty if only the server's owner can tell.
func (code statusProblem) advice(r Request) string {
	address, credentials := "spec.url", "spec.urlAuthorization"
	if r.Kind() == kindOCI {
		address, credentials = "spec.oci.reference", "spec.oci.pullSecretRef"
	}
	switch {
	case code == http.StatusNotFound && r.Kind() == kindGrafanaCom:
		return "; check the id and the revision in spec.grafanaCom"
	case r.Kind() == kindGrafanaCom:
	case code == http.StatusNotFound:
		// Git hosts hide a private file behind a 404.
		return "; check " + address + " and, if the file is private, " + credentials
	case code != http.StatusUnauthorized && code != http.StatusForbidden:
	case r.Kind() == kindURL && (r.Bearer || r.User != ""):
		return "; it refused the credentials in " + credentials + ", so check their Secret"
	default:
		return "; give credentials that may read it in " + credentials
	}
	return ""
}

// shown bounds a name that a server chose.
func shown(name string) string { return fault.Clip(name, 253) }

func failed(r Request, cause error) error {
	return fault.New(api.ReasonDownloadFailed, "cannot download %s: %w", r, cause)
}

// explain never passes on a library's text, which may hold a query string, a
// response body, the time or an ephemeral port.
func (d *Downloader) explain(r Request, err error) error {
	if refused, ok := errors.AsType[refusal](err); ok {
		return fault.New(api.ReasonAddressNotAllowed, "cannot download %s: %w", r, refused)
	}
	if cause := recognize(err); cause != nil {
		if code, ok := cause.(statusProblem); ok { //nolint:errorlint // recognize has unwrapped it
			cause = fmt.Errorf("%w%s", code, code.advice(r))
		}
		return failed(r, cause)
	}
	if slow, ok := errors.AsType[net.Error](err); errors.Is(err, context.DeadlineExceeded) || ok && slow.Timeout() {
		return failed(r, problemf("it did not finish within %s", d.timeout))
	}
	return failed(r, problem("the connection failed, or the server's answer was malformed"))
}

// recognize puts a known failure in our own words, and returns nil for the rest.
func recognize(err error) error {
	if own, ok := errors.AsType[problem](err); ok {
		return own
	}
	if code, ok := errors.AsType[statusProblem](err); ok {
		return code
	}
	if status, ok := errors.AsType[*transport.Error](err); ok {
		return statusProblem(status.StatusCode)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return problem("the proxy cannot be reached")
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return problemf("the host %s was not found", shown(canonical(dns.Name)))
		}
		return problemf("the DNS lookup of %s failed", shown(canonical(dns.Name)))
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return problem("the server's certificate has expired or is not valid yet")
	}
	switch {
	case is[x509.UnknownAuthorityError](err):
		return problem("the server's certificate is signed by an unknown authority; " +
			"to trust a private one, give its certificate to --download-ca-file, or to the Helm chart's downloadCA")
	case is[x509.HostnameError](err):
		return problem("the server's certificate is for another host")
	case is[*tls.CertificateVerificationError](err):
		return problem("the server's certificate is not valid")
	case is[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch):
		return problem("the server does not speak TLS")
	case errors.Is(err, syscall.ECONNREFUSED):
		return problem("the connection was refused")
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return problem("there is no route to the server")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return problem("the answer broke off")
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum), is[flate.CorruptInputError](err):
		return problem("the answer is not valid gzip")
	}
	return nil
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
