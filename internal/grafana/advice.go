package grafana

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
)

// SettingNames says where the user sets each part of a Config, such as a field or a flag, so that errors can name it.
type SettingNames struct {
	URL, Credentials, Org, Headers, CA string
	// ClientCertificate and Timeout are empty where the user cannot set them.
	ClientCertificate, Timeout string
}

// withDefaults fills in the names that were left empty.
func (n SettingNames) withDefaults() SettingNames {
	n.URL, n.Credentials = cmp.Or(n.URL, "the URL"), cmp.Or(n.Credentials, "the credentials")
	n.Org, n.Headers = cmp.Or(n.Org, "the organisation's id"), cmp.Or(n.Headers, "the headers")
	n.CA = cmp.Or(n.CA, "the trusted authorities")
	return n
}

// Grafana also answers 403 for a full quota or a read-only object, where no role helps.
var lacksPermission = regexp.MustCompile(`(?i)permission|access denied|forbidden`)

// adviceOnStatus says what to do about an error reply, or returns "" if there is nothing to add to Grafana's message.
// Grafana's errors always have a message, so a reply without one comes from a proxy.
func (c Config) adviceOnStatus(r *StatusError) string {
	names := c.Names
	switch {
	case r.Code < http.StatusBadRequest:
		return fmt.Sprintf("check that %s leads straight to Grafana, and if this is a login page, let /api and /apis past it or send what it needs in %s", names.URL, names.Headers)
	case r.Code == http.StatusUnauthorized && r.Status == orgMismatch:
		return fmt.Sprintf("correct or remove %s, or use a token of that organisation", names.Org)
	case r.Message == "" && (r.Code == http.StatusUnauthorized || r.Code == http.StatusForbidden):
		return fmt.Sprintf("a proxy in front of Grafana may have refused, so send what it needs in %s, or check %s", names.Headers, names.Credentials)
	case c.Tokens != nil && (r.Code == http.StatusUnauthorized || strings.HasPrefix(r.Status, "jwt.")):
		return fmt.Sprintf("check that Grafana's auth.jwt reads the header Authorization, has the cluster's keys, and gives the Admin role to %s", names.Credentials)
	case r.Code == http.StatusUnauthorized && c.Token != "":
		return fmt.Sprintf("check that %s is a service account token of this Grafana and organisation, and has not expired", names.Credentials)
	case r.Code == http.StatusUnauthorized:
		return fmt.Sprintf("check %s, and that auth.basic is enabled; after five wrong passwords Grafana refuses the right one too, for five minutes", names.Credentials)
	case r.Code == http.StatusForbidden && lacksPermission.MatchString(r.Message):
		return fmt.Sprintf("give the account in %s the Admin role in this organisation, or the permission that it lacks", names.Credentials)
	case r.Code == http.StatusNotFound && r.Message == "":
		return fmt.Sprintf("check %s, and that any proxy in front of Grafana passes on all of /api and /apis", names.URL)
	case r.Code == http.StatusMethodNotAllowed:
		return "have any proxy in front of Grafana let every method through to /api and /apis"
	case r.Code == http.StatusProxyAuthRequired:
		return "put the proxy's login in HTTP_PROXY, or Grafana's host in NO_PROXY"
	case r.Code == http.StatusRequestEntityTooLarge:
		return "raise the limit on a request's size in the proxy in front of Grafana, or make the content smaller"
	case r.Code == http.StatusTooManyRequests:
		return "wait, or raise the rate limit of Grafana or the proxy in front of it"
	case r.Code == http.StatusBadGateway, r.Code == http.StatusServiceUnavailable, r.Code == http.StatusGatewayTimeout:
		return "check that Grafana and its database are running, and that any proxy in front of it reaches it"
	case r.Code >= http.StatusInternalServerError:
		return "Grafana's log says why"
	}
	return ""
}

// crypto/tls exports no type for a server's alerts. Before TLS 1.3, a missing client certificate is a handshake failure.
var certificateAlert = regexp.MustCompile(`^tls: (.*certificate|handshake failure)`)

// adviceOnConnection says what to do about a request that got no reply.
func (c Config) adviceOnConnection(err error) string {
	names, cause := c.Names, causeOf(err)
	switch {
	case cause == causeTimeout && names.Timeout != "":
		return "check that Grafana is running and that no firewall or NetworkPolicy is in the way, or raise " + names.Timeout
	case cause == causeTimeout:
		return "check that Grafana is running and that no firewall is in the way"
	case cause == causeClosed:
		return fmt.Sprintf("check the logs of Grafana and any proxy in front of it, and the scheme and port in %s", names.URL)
	case errors.As(err, new(*net.DNSError)):
		return "check the host name in " + names.URL
	case errors.Is(err, syscall.ECONNREFUSED):
		return "check that Grafana is running, and the port in " + names.URL
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "give the certificate of the authority that signed Grafana's in " + names.CA
	case errors.As(err, new(x509.HostnameError)):
		return fmt.Sprintf("add this host to the server's certificate, or use a name that it has in %s", names.URL)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "renew or replace the server's certificate, and check this machine's clock"
	case errors.As(err, new(tls.RecordHeaderError)):
		return fmt.Sprintf("this port does not speak TLS, so use http:// or another port in %s", names.URL)
	case certificateAlert.MatchString(cause) && names.ClientCertificate != "":
		return "if the server wants a client certificate, give one that it trusts in " + names.ClientCertificate
	case certificateAlert.MatchString(cause):
		return "if the server wants a client certificate, use an address that does without one"
	}
	return fmt.Sprintf("check %s, and the network on the way to it", names.URL)
}
