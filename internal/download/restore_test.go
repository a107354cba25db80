package download

import (
	"io"
	"log"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
)

func TestRestoreFindsAFileWhoseTagHasMoved(t *testing.T) {
	g := NewWithT(t)
	s := serve(t, allowedIP, ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))).ServeHTTP)
	repository := strings.TrimPrefix(s.URL, "http://") + "/dashboards"
	options := []crane.Option{crane.Insecure, crane.WithAuth(authn.Anonymous)}
	push := func(content string) {
		image, err := crane.Image(map[string][]byte{"a.json": []byte(content)})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(crane.Push(image, repository+":v1", options...)).To(Succeed())
	}
	push("one")
	r := Request{OCIReference: repository + ":v1", OCIPath: "a.json", PlainHTTP: true}
	first, _ := fetch(t, downloader(t, Options{}), r, 0)
	push("two")

	restarted := downloader(t, Options{})
	g.Expect(restarted.Restore(t.Context(), r, first.Revision, first.Version)).To(BeZero())
	body, _ := restarted.Body(first.Revision)
	g.Expect(string(body)).To(Equal("one"))

	g.Expect(crane.Delete(repository+"@"+first.Version, options...)).To(Succeed())
	other, err := downloader(t, Options{}).Restore(t.Context(), r, first.Revision, first.Version)
	g.Expect(err).To(MatchError(ErrReplaced))
	g.Expect(other.Revision).To(Equal(compress([]byte("two")).revision))
}

func TestAFreshDownloadIgnoresTheCache(t *testing.T) {
	g, s := NewWithT(t), serve(t, allowedIP, text("ok"))
	d, r := downloader(t, Options{GrafanaComURL: s.URL}), Request{GrafanaComID: 7, GrafanaComRevision: 2}
	fetch(t, d, r, 0)
	_, _, err := d.FetchFresh(t.Context(), r)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.calls()).To(HaveLen(2))
}

// The status stores this hash, and another one would have every file downloaded anew on upgrade.
func TestTheAddressHashIsStable(t *testing.T) {
	r := Request{URL: "https://good.test/a.json?ref=v1", Token: "any", SHA256: "any"}
	NewWithT(t).Expect(r.AddressHash()).To(Equal("08a16f83b304d36d"))
}
