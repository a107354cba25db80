package download

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func caFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "ca.crt")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func certificateOf(s *server) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
}

func TestACAFileAddsToTheSystemsRootsHoweverItWasSaved(t *testing.T) {
	g := NewWithT(t)
	s := serveTLS(t, text("ok"))
	want, err := x509.SystemCertPool()
	g.Expect(err).NotTo(HaveOccurred())
	want.AddCert(s.Certificate())
	clean := certificateOf(s)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	g.Expect(err).NotTo(HaveOccurred())
	for _, content := range []string{clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), wide, "# ours\n" + strings.TrimSpace(clean)} {
		g.Expect(Options{CAFile: caFile(t, content)}.roots()).To(Satisfy(want.Equal))
	}

	_, err = New(Options{CAFile: caFile(t, string(s.Certificate().Raw))})
	g.Expect(err).To(MatchError(ContainSubstring("holds no PEM certificate")))
}

func TestEveryKindOfDownloadTrustsTheCAFile(t *testing.T) {
	g := NewWithT(t)
	web := serveTLS(t, text("ok"))
	harbor := serveTLS(t, ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))).ServeHTTP)
	reference := strings.TrimPrefix(harbor.URL, "https://") + "/dashboards:v1"
	image, err := crane.Image(map[string][]byte{"a.json": []byte("ok")})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(crane.Push(image, reference, crane.WithTransport(harbor.Client().Transport), crane.WithAuth(authn.Anonymous))).To(Succeed())

	for _, r := range []Request{{URL: web.URL}, {GrafanaComID: 7, GrafanaComRevision: 1}, {OCIReference: reference, OCIPath: "a.json"}} {
		expectBody(t, downloader(t, Options{GrafanaComURL: web.URL, CAFile: caFile(t, certificateOf(web))}), r, "ok")
		_, _, err := downloader(t, Options{GrafanaComURL: web.URL}).Fetch(t.Context(), r, 0)
		g.Expect(err).To(MatchError(ContainSubstring("--download-ca-file")))
	}
}
