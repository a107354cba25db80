package download

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

func TestAdviceForAWebPage(t *testing.T) {
	const raw = "use the raw file's address, "
	for address, want := range map[string]string{
		"https://github.com/o/r/blob/main/d/a%20b.json?token=x#L1":   raw + "https://raw.githubusercontent.com/o/r/main/d/a%20b.json",
		"https://git.test/group/sub/r/-/blob/main/blob/a.json":       raw + "https://git.test/group/sub/r/-/raw/main/blob/a.json; " + loginAdvice,
		"https://git.test/o/r/blob/v1/a.json":                        raw + "https://git.test/o/r/raw/v1/a.json; " + loginAdvice,
		"https://git.test/o/r/src/branch/main/a.json":                raw + "https://git.test/o/r/raw/branch/main/a.json; " + loginAdvice,
		"https://grafana.com/grafana/dashboards/1860-node-exporter/": "in place of spec.url, use grafanaCom: {id: 1860}",
		"https://files.test/a.json":                                  "use the raw file's address or, " + loginAdvice,
	} {
		err := Request{URL: address}.checkContent("", []byte("\uFEFF\r\n<!DOCTYPE html>\n<html>"))
		NewWithT(t).Expect(err).To(MatchError(HaveSuffix("an HTML page, not JSON or YAML; "+want)), address)
		NewWithT(t).Expect(fault.Reason(err)).To(Equal(api.ReasonInvalidContent))
	}
}

func TestJSONThatIsLabelledAsHTMLIsAccepted(t *testing.T) {
	const content = `{"content": "<html>"}`
	s := serve(t, allowedIP, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		text(content)(w, r)
	})
	expectBody(t, downloader(t, Options{}), Request{URL: s.URL}, content)
}

func TestAChecksumIsCheckedAgainstTheCacheAndThenTheServer(t *testing.T) {
	g, d := NewWithT(t), downloader(t, Options{})
	var content atomic.Value
	content.Store("one")
	s := serve(t, allowedIP, func(w http.ResponseWriter, r *http.Request) { text(content.Load().(string))(w, r) })
	one, two := compress([]byte("one")).revision, compress([]byte("two")).revision
	for _, pin := range []string{one, strings.ToUpper(strings.TrimPrefix(one, "sha256:"))} {
		fetch(t, d, Request{URL: s.URL, SHA256: pin}, 0)
	}
	g.Expect(s.calls()).To(HaveLen(1))

	_, body, err := d.Fetch(t.Context(), Request{URL: s.URL, SHA256: two}, 0)
	g.Expect(body).To(BeNil())
	g.Expect(err).To(MatchError(HavePrefix(s.URL + " has the digest " + one + ", and spec.sha256 asks for " + two)))
	g.Expect(fault.Reason(err)).To(Equal(api.ReasonChecksumMismatch))
	content.Store("two")
	fetch(t, d, Request{URL: s.URL, SHA256: two}, 0)

	// Knowing the digest of a cached file gives no access to it.
	_, _, err = d.Fetch(t.Context(), Request{URL: serve(t, allowedIP, text("other")).URL, SHA256: two}, 0)
	g.Expect(fault.Reason(err)).To(Equal(api.ReasonChecksumMismatch))
}
