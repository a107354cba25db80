package e2e

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

// site serves one dashboard with an ETag.
type site struct {
	*httptest.Server
	content                  atomic.Value
	downloads, confirmations atomic.Int64
}

func newSite(w *World, guard func(*http.Request) bool) *site {
	s := &site{}
	s.content.Store(JSON("shop", "A"))
	s.Server = httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		content := s.content.Load().(string)
		tag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content)))
		switch {
		case content == "" || !guard(request):
			reply.WriteHeader(http.StatusForbidden)
		case request.Header.Get("If-None-Match") == tag:
			s.confirmations.Add(1)
			reply.WriteHeader(http.StatusNotModified)
		default:
			s.downloads.Add(1)
			reply.Header().Set("ETag", tag)
			_, _ = io.WriteString(reply, content)
		}
	}))
	w.T.Cleanup(s.Close)
	return s
}

func anyone(*http.Request) bool { return true }

func checksum(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

func allowingLoopback(t *testing.T) *World {
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.Downloads.Allow = []string{"127.0.0.1"}
	return w
}

func TestAURLIsFollowedAndAFailureKeepsTheLastGoodVersion(t *testing.T) {
	w := allowingLoopback(t)
	w.StartOperator()
	s := newSite(w, func(r *http.Request) bool { _, password, _ := r.BasicAuth(); return password == "right" })
	w.SetSecret("login", map[string]string{"user": "me", "password": "wrong"})
	w.Apply(shop, "url: "+s.URL+`/shop.json?token=hunter2
contentCacheDuration: 1s
urlAuthorization: {basicAuth: {username: {name: login, key: user}, password: {name: login, key: password}}}`)
	w.ExpectFailure(shop, "DownloadFailed", "403")

	w.SetSecret("login", map[string]string{"user": "me", "password": "right\n"})
	w.Expect(w.ExpectReady(shop).Source.Name).To(Equal(s.URL + "/shop.json"))
	w.Eventually(s.confirmations.Load).Should(BeNumerically(">=", 2))
	w.Expect(s.downloads.Load()).To(Equal(int64(1)))
	s.content.Store(JSON("shop", "B"))
	w.ExpectTitle("shop", "B")
	w.Eventually(func() int64 { return w.ExpectReady(shop).Instances[0].Version }).Should(Equal(int64(2)))

	for content, reason := range map[string]string{"": "DownloadFailed", "<html>": "InvalidContent"} {
		s.content.Store(content)
		w.ExpectFailure(shop, reason)
		w.Grafana.Wipe()
		w.ExpectTitle("shop", "B")
	}
	w.Expect(fmt.Sprint(w.Status(shop)) + w.Log()).NotTo(ContainSubstring("hunter2"))
}

func TestAPrivateAddressNeedsTheAdminsFlag(t *testing.T) {
	w := New(t, latest)
	s := newSite(w, anyone)
	w.ExpectFailure(w.Apply(shop, "url: "+s.URL), "AddressNotAllowed", "--allow-download-from")
	w.Expect(s.downloads.Load()).To(BeZero())
}

func TestHangingDownloadsHoldUpNoOtherDashboard(t *testing.T) {
	w := allowingLoopback(t)
	w.Options.Downloads.Timeout = time.Hour
	w.StartOperator()
	answer := make(chan struct{})
	s := newSite(w, func(*http.Request) bool { <-answer; return true })
	defer close(answer)
	for i := range 2 * w.Options.Workers {
		w.Apply(Dashboard(fmt.Sprint("d", i)), fmt.Sprintf("url: %s/%d", s.URL, i))
	}
	w.ExpectReady(w.Apply(Dashboard("other"), Inline("other", "Other")))
}

func TestGrafanaComAndOCI(t *testing.T) {
	w := allowingLoopback(t)
	mirror := newSite(w, func(r *http.Request) bool { return r.URL.Path == "/api/dashboards/1860/revisions/37/download" })
	w.Options.Downloads.GrafanaComURL = mirror.URL
	w.StartOperator()
	w.ExpectReady(w.Apply(shop, "grafanaCom: {id: 1860, revision: 37}"))
	w.ExpectTitle("shop", "A")

	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := strings.TrimPrefix(server.URL, "http://") + "/dashboards:v1"
	image, err := crane.Image(map[string][]byte{"shop/shop.json": []byte(JSON("shop", "From OCI"))})
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(crane.Push(image, reference, crane.Insecure, crane.WithAuth(authn.Anonymous))).To(Succeed())
	w.SetSecret("pull", map[string]string{".dockerconfigjson": `{"auths": {}}`})
	w.ExpectReady(w.Apply(shop, "oci: {reference: '"+reference+"', path: shop/shop.json, insecurePlainHTTP: true, pullSecretRef: {name: pull}}"))
	w.ExpectTitle("shop", "From OCI")
}

func TestAPinnedDownloadRefusesOtherContent(t *testing.T) {
	a, b := checksum(shopWithInput("A")), checksum(shopWithInput("B"))
	w, s := downloadedShop(t, "contentCacheDuration: 1s\nsha256: "+strings.ToUpper(strings.TrimPrefix(a, "sha256:")))
	s.content.Store(shopWithInput("B"))
	w.ExpectFailure(shop, "ChecksumMismatch", a, b, "set spec.sha256", "Grafana keeps the last good version")
	retitleShop(w, "Edited")
	w.ExpectTitle("shop", "A")

	// With the file lost in a restart, not even a need for it lets the other in.
	w.RestartOperator()
	w.Expect(w.Org.DeleteDashboard("shop")).To(Succeed())
	w.ExpectFailure(shop, "ChecksumMismatch", "cannot be restored")
	w.Expect(w.Held("shop").Title).To(BeEmpty())

	w.Patch(shop, "spec: {sha256: '"+b+"', contentCacheDuration: null}")
	w.ExpectTitle("shop", "B")
	w.ExpectReady(shop)
}

func TestANewPinIsLookedForOnTheServerAndNotInTheCache(t *testing.T) {
	w, s := downloadedShop(t, "sha256: "+checksum(shopWithInput("A")))
	s.content.Store(shopWithInput("B"))
	w.Patch(shop, "spec: {sha256: '"+checksum("a typo")+"'}")
	w.ExpectFailure(shop, "ChecksumMismatch", checksum(shopWithInput("B")))
	w.Patch(shop, "spec: {sha256: '"+checksum(shopWithInput("A"))+"'}")
	w.ExpectReady(shop)
	s.content.Store(shopWithInput("C"))
	w.Patch(shop, "spec: {sha256: '"+checksum(shopWithInput("C"))+"'}")
	w.ExpectTitle("shop", "C")
}

func TestABearerTokenIsSentAndFollowed(t *testing.T) {
	w := allowingLoopback(t)
	w.StartOperator()
	s := newSite(w, func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer hunter2" })
	w.SetSecret("git", map[string]string{"token": "hunter1"})
	w.Apply(shop, "url: "+s.URL+"\nurlAuthorization: {bearerToken: {name: git, key: token}}")
	w.ExpectFailure(shop, "DownloadFailed", "403", "urlAuthorization")
	w.SetSecret("git", map[string]string{"token": "hunter2\n"})
	w.ExpectReady(shop)
	w.Expect(fmt.Sprint(w.Status(shop)) + fmt.Sprint(w.Events(shop)) + w.Log()).NotTo(ContainSubstring("hunter"))
}

func TestAPrivateAuthorityNeedsTheAdminsFlag(t *testing.T) {
	w := allowingLoopback(t)
	w.StartOperator()
	server := httptest.NewUnstartedServer(newSite(w, anyone).Config.Handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	w.ExpectFailure(w.Apply(shop, "url: "+server.URL), "DownloadFailed", "unknown authority", "--download-ca-file")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	w.Options.Downloads.CAFile = filepath.Join(w.Files(map[string]string{"ca.crt": string(authority)}), "ca.crt")
	w.RestartOperator()
	w.ExpectReady(shop)
}

func TestAWebPageAsTheURLNamesTheRawAddress(t *testing.T) {
	w := allowingLoopback(t)
	w.StartOperator()
	s := newSite(w, anyone)
	s.content.Store("\n<!DOCTYPE html>\n<html lang=\"en\"></html>")
	w.ExpectFailure(w.Apply(shop, "url: "+s.URL+"/team/repo/-/blob/main/shop.json"), "InvalidContent", "HTML page", s.URL+"/team/repo/-/raw/main/shop.json")
}
