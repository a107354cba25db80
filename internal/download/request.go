package download

import (
	"fmt"
	"net/url"
	"strings"
)

// Request names one file. Exactly one of URL, GrafanaComID and OCIReference is set.
type Request struct {
	URL string
	// User and Password are the basic authentication for URL.
	User, Password string

	GrafanaComID int64
	// GrafanaComRevision is 0 for the latest.
	GrafanaComRevision int64

	OCIReference string
	// OCIPath is a layer's title, or a file inside a tar layer.
	OCIPath string
	// DockerConfig is the content of a .dockerconfigjson.
	DockerConfig string
	// PlainHTTP lets the registry go without TLS.
	PlainHTTP bool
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
