package download

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Request names one file. Exactly one of URL, GrafanaComID and OCIReference is set.
type Request struct {
	URL string
	// User and Password are the basic authentication for URL.
	User, Password string
	// Bearer sends Token in place of User and Password.
	Bearer bool
	Token  string

	GrafanaComID int64
	// GrafanaComRevision is 0 for the latest.
	GrafanaComRevision int64

	OCIReference string
	// OCIPath is a layer's title, or a file inside a tar layer.
	OCIPath string
	// AllFiles asks for every file of the artifact, as one tar.gz archive, in place of OCIPath.
	AllFiles bool
	// DockerConfig is the content of a .dockerconfigjson.
	DockerConfig string
	// PlainHTTP lets the registry go without TLS.
	PlainHTTP bool

	// SHA256, if set, is the only content that is accepted. It is hex, with or without "sha256:".
	SHA256 string
}

const (
	kindURL        = "URL"
	kindGrafanaCom = "GrafanaCom"
	kindOCI        = "OCI"
)

// Kind is "URL", "GrafanaCom" or "OCI".
func (r Request) Kind() string {
	switch {
	case r.OCIReference != "":
		return kindOCI
	case r.GrafanaComID != 0:
		return kindGrafanaCom
	}
	return kindURL
}

// String names the file for status and messages, without credentials or query string.
func (r Request) String() string {
	switch r.Kind() {
	case kindOCI:
		if _, err := r.reference(); err != nil {
			return "(malformed reference)"
		}
		if r.AllFiles {
			return strings.TrimPrefix(r.OCIReference, "oci://")
		}
		return fmt.Sprintf("%s (%s)", strings.TrimPrefix(r.OCIReference, "oci://"), r.OCIPath)
	case kindGrafanaCom:
		if r.GrafanaComRevision == 0 {
			return fmt.Sprintf("grafana.com dashboard %d", r.GrafanaComID)
		}
		return fmt.Sprintf("grafana.com dashboard %d revision %d", r.GrafanaComID, r.GrafanaComRevision)
	}
	u, ok := parseURL(r.URL)
	if !ok {
		return "(malformed URL)"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// parseURL returns no error, because the parser's would quote the credentials.
func parseURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func (r Request) reference() (name.Reference, error) {
	text := strings.TrimPrefix(r.OCIReference, "oci://")
	var options []name.Option
	if r.PlainHTTP {
		options = append(options, name.Insecure)
	}
	ref, err := name.ParseReference(text, options...)
	// An @ that doesn't start a digest may follow a password, which must not be shown.
	if err != nil || strings.Count(text, "@") != strings.Count(text, "@sha256:") {
		return nil, safeError("the reference must look like registry/repository:tag or registry/repository@sha256:digest")
	}
	return ref, nil
}

func (r Request) validate() error {
	sources := 0
	for _, set := range []bool{r.URL != "", r.GrafanaComID != 0, r.OCIReference != ""} {
		if set {
			sources++
		}
	}
	switch {
	case sources != 1:
		return safeError("exactly one of a URL, a grafana.com id and an OCI reference is needed")
	case r.GrafanaComID < 0 || r.GrafanaComRevision < 0:
		return safeError("the id and the revision cannot be negative")
	case r.OCIReference != "" && !r.AllFiles && cleanPath(r.OCIPath) == "":
		return safeError("the path of a file in the artifact is needed")
	case r.Bearer && (r.Token == "" || strings.ContainsFunc(r.Token, func(c rune) bool { return c <= ' ' || c > '~' })):
		return safeError("the bearer token is empty, or has a space or a character that is not printable ASCII; " +
			"put the token alone in the Secret, without the word Bearer")
	}
	return nil
}

// Immutable reports whether the request names content that cannot change.
func (r Request) Immutable() bool {
	return r.Kind() == kindGrafanaCom && r.GrafanaComRevision != 0 || strings.Contains(r.OCIReference, "@sha256:")
}

// AtVersion returns an immutable request for the Version of an earlier Result, or r if there is no such request.
func (r Request) AtVersion(version string) Request {
	switch {
	case version == "" || r.Immutable():
	case r.Kind() == kindGrafanaCom:
		if revision, err := strconv.ParseInt(version, 10, 64); err == nil {
			r.GrafanaComRevision = revision
		}
	case r.Kind() == kindOCI:
		r.OCIReference += "@" + version
	}
	return r
}

// AddressHash identifies the file's address, without the credentials and the checksum. It is stored in the status, so the formula must
// not change.
func (r Request) AddressHash() string {
	address := fmt.Appendf(nil, "%q %d %d %q %q", r.URL, r.GrafanaComID, r.GrafanaComRevision, r.OCIReference, r.OCIPath)
	return fmt.Sprintf("%.8x", sha256.Sum256(address))
}

// SameFileAndCredentials reports whether two requests ask for the same file with the same credentials.
func (r Request) SameFileAndCredentials(other Request) bool { return r.key() == other.key() }

// key is the request's cache key. It covers the credentials, so that nobody gets a file that was fetched with another's password, and
// it is a hash, so that the cache holds no credentials. The checksum is left out, because the server never sees it.
func (r Request) key() string {
	r.SHA256 = ""
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", r)))
}
