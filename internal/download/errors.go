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

// A safeError has text that this package wrote, so it is safe to show in a status.
type safeError string

func (e safeError) Error() string { return string(e) }

func safeErrorf(format string, args ...any) error { return safeError(fmt.Sprintf(format, args...)) }

var errTooLarge = safeErrorf("the file is larger than %d MiB", maxBody>>20)

// A statusError is an HTTP status code other than 200.
type statusError int

func (code statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", int(code), http.StatusText(int(code))))
}

// advice says what to do about the status, and is empty if only the server's owner can tell.
func (code statusError) advice(r Request) string {
	address, credentials := "spec.url", "spec.urlAuthorization"
	if r.AllFiles {
		address, credentials = "the library's oci.reference", "its oci.pullSecretRef"
	} else if r.Kind() == kindOCI {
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

// clipHost shortens a host name for a message, because a server may have chosen the name in a redirect.
func clipHost(name string) string { return fault.Clip(name, 253) }

func downloadError(r Request, cause error) error {
	return fault.New(api.ReasonDownloadFailed, "cannot download %s: %w", r, cause)
}

// userError turns err into an error for the status. It never passes on a library's text, which may hold a query string, a
// response body, the time or an ephemeral port.
func (d *Downloader) userError(r Request, err error) error {
	if refused, ok := errors.AsType[notAllowedError](err); ok {
		return fault.New(api.ReasonAddressNotAllowed, "cannot download %s: %w", r, refused)
	}
	if cause := recognize(err); cause != nil {
		if code, ok := cause.(statusError); ok { //nolint:errorlint // recognize has unwrapped it
			cause = fmt.Errorf("%w%s", code, code.advice(r))
		}
		return downloadError(r, cause)
	}
	if slow, ok := errors.AsType[net.Error](err); errors.Is(err, context.DeadlineExceeded) || ok && slow.Timeout() {
		return downloadError(r, safeErrorf("it did not finish within %s", d.timeout))
	}
	return downloadError(r, safeError("the connection failed, or the server's answer was malformed"))
}

// recognize returns a safe error for a known failure, and nil for any other.
func recognize(err error) error {
	if own, ok := errors.AsType[safeError](err); ok {
		return own
	}
	if code, ok := errors.AsType[statusError](err); ok {
		return code
	}
	if status, ok := errors.AsType[*transport.Error](err); ok {
		return statusError(status.StatusCode)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return safeError("the proxy cannot be reached")
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return safeErrorf("the host %s was not found", clipHost(canonicalHost(dns.Name)))
		}
		return safeErrorf("the DNS lookup of %s failed", clipHost(canonicalHost(dns.Name)))
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return safeError("the server's certificate has expired or is not valid yet")
	}
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return safeError("the server's certificate is signed by an unknown authority; " +
			"to trust a private one, give its certificate to --download-ca-file, or to the Helm chart's downloadCA")
	case errors.As(err, new(x509.HostnameError)):
		return safeError("the server's certificate is for another host")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return safeError("the server's certificate is not valid")
	case errors.As(err, new(tls.RecordHeaderError)), errors.Is(err, http.ErrSchemeMismatch):
		return safeError("the server does not speak TLS")
	case errors.Is(err, syscall.ECONNREFUSED):
		return safeError("the connection was refused")
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return safeError("there is no route to the server")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return safeError("the answer broke off")
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum), errors.As(err, new(flate.CorruptInputError)):
		return safeError("the answer is not valid gzip")
	}
	return nil
}
