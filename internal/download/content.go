package download

import (
	"net/http"
	"regexp"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// MatchesChecksum reports whether a file with this digest matches the request's checksum. Without a checksum, every file does.
func (r Request) MatchesChecksum(revision string) bool {
	return r.SHA256 == "" || r.checksum() == revision
}

// checksum returns SHA256 in the form of a Result's Revision.
func (r Request) checksum() string {
	return "sha256:" + strings.ToLower(strings.TrimPrefix(r.SHA256, "sha256:"))
}

// checkContent returns an error if a downloaded file is a web page or doesn't match the checksum.
func (r Request) checkContent(revision string, body []byte) error {
	// The body is examined and not its Content-Type, which many servers get wrong for JSON and YAML.
	head := render.DecodeText(body[:min(len(body), 2048)]) // DetectContentType reads only the first 512 bytes
	if r.Kind() != kindOCI && strings.HasPrefix(http.DetectContentType(head), "text/html") {
		return fault.New(api.ReasonInvalidContent, "%s: the server answered with an HTML page, not JSON or YAML; %s", r, r.pageAdvice())
	}
	if !r.MatchesChecksum(revision) {
		return fault.New(api.ReasonChecksumMismatch,
			"%s has the digest %s, and spec.sha256 asks for %s; if you trust the new content, set spec.sha256 to its digest, or else use an address that has the pinned file",
			r, revision, r.checksum())
	}
	return nil
}

const loginAdvice = "if it is a login page, give credentials in spec.urlAuthorization"

// webPages has the addresses at which well-known sites show a file inside a page. The first match counts.
var webPages = []struct {
	address *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^https?://(?:www\.)?grafana\.com/(?:grafana/)?dashboards/(\d+)`), "in place of spec.url, use grafanaCom: {id: ${1}}"},
	{regexp.MustCompile(`^https?://(?:www\.)?github\.com/([^/]+/[^/]+)/blob/(.+)`), "use the raw file's address, https://raw.githubusercontent.com/${1}/${2}"},
	// GitLab and GitHub Enterprise.
	{regexp.MustCompile(`^(https?://(?:[^/]+/){3,}?)blob/(.+)`), "use the raw file's address, ${1}raw/${2}; " + loginAdvice},
	// Gitea and Forgejo.
	{regexp.MustCompile(`^(https?://(?:[^/]+/){3})src/((?:branch|tag|commit)/.+)`), "use the raw file's address, ${1}raw/${2}; " + loginAdvice},
}

// pageAdvice says what to do about an address that leads to a web page.
func (r Request) pageAdvice() string {
	if r.Kind() == kindGrafanaCom {
		return "check --grafana-com-url, and any proxy on the way"
	}
	address := r.String()
	for _, page := range webPages {
		if match := page.address.FindStringSubmatchIndex(address); match != nil {
			return string(page.address.ExpandString(nil, page.advice, address, match))
		}
	}
	return "use the raw file's address or, " + loginAdvice
}
