package specs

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
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A dashboard that is downloaded", Label("downloads"), func() {
	It("follows its URL, and keeps the last good version through a failure", func() {
		env := allowingLoopback()
		env.StartOperator()
		s := newFileServer(func(r *http.Request) bool { _, password, _ := r.BasicAuth(); return password == "right" })
		env.SetSecret("login", map[string]string{"user": "me", "password": "wrong"})
		env.Apply(shop, "url: "+s.URL+`/shop.json?token=hunter2
contentCacheDuration: 1s
urlAuthorization: {basicAuth: {username: {name: login, key: user}, password: {name: login, key: password}}}`)
		env.ExpectFailure(shop, "DownloadFailed", "403")

		env.SetSecret("login", map[string]string{"user": "me", "password": "right\n"})
		Expect(env.ExpectReady(shop).Source.Name).To(Equal(s.URL + "/shop.json"))
		Eventually(s.confirmations.Load).Should(BeNumerically(">=", 2))
		Expect(s.downloads.Load()).To(Equal(int64(1)))
		s.content.Store(JSON("shop", "B"))
		env.ExpectTitle("shop", "B")
		Eventually(func() int64 { return env.ExpectReady(shop).Instances[0].Version }).Should(Equal(int64(2)))

		for content, reason := range map[string]string{"": "DownloadFailed", "<html>": "InvalidContent"} {
			s.content.Store(content)
			env.ExpectFailure(shop, reason)
			env.Grafana.Wipe()
			env.ExpectTitle("shop", "B")
		}
		Expect(fmt.Sprint(env.Status(shop)) + env.Log()).NotTo(ContainSubstring("hunter2"))
	})

	It("can come from grafana.com or from an OCI registry", func() {
		env := allowingLoopback()
		mirror := newFileServer(func(r *http.Request) bool { return r.URL.Path == "/api/dashboards/1860/revisions/37/download" })
		env.Options.Downloads.GrafanaComURL = mirror.URL
		env.StartOperator()
		env.ExpectReady(env.Apply(shop, "grafanaCom: {id: 1860, revision: 37}"))
		env.ExpectTitle("shop", "A")

		server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
		defer server.Close()
		reference := strings.TrimPrefix(server.URL, "http://") + "/dashboards:v1"
		image, err := crane.Image(map[string][]byte{"shop/shop.json": []byte(JSON("shop", "From OCI"))})
		Expect(err).NotTo(HaveOccurred())
		Expect(crane.Push(image, reference, crane.Insecure, crane.WithAuth(authn.Anonymous))).To(Succeed())
		env.SetSecret("pull", map[string]string{".dockerconfigjson": `{"auths": {}}`})
		env.ExpectReady(env.Apply(shop, "oci: {reference: '"+reference+"', path: shop/shop.json, insecurePlainHTTP: true, pullSecretRef: {name: pull}}"))
		env.ExpectTitle("shop", "From OCI")
	})

	It("is requested with the current bearer token of a Secret", func() {
		env := allowingLoopback()
		env.StartOperator()
		s := newFileServer(func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer hunter2" })
		env.SetSecret("git", map[string]string{"token": "hunter1"})
		env.Apply(shop, "url: "+s.URL+"\nurlAuthorization: {bearerToken: {name: git, key: token}}")
		env.ExpectFailure(shop, "DownloadFailed", "403", "urlAuthorization")
		env.SetSecret("git", map[string]string{"token": "hunter2\n"})
		env.ExpectReady(shop)
		Expect(fmt.Sprint(env.Status(shop)) + fmt.Sprint(env.Events(shop)) + env.Log()).NotTo(ContainSubstring("hunter"))
	})

	It("comes from a private address only if the admin's flag allows it", func() {
		env := Start(latest)
		s := newFileServer(anyone)
		env.ExpectFailure(env.Apply(shop, "url: "+s.URL), "AddressNotAllowed", "--allow-download-from")
		Expect(s.downloads.Load()).To(BeZero())
	})

	It("comes from a private certificate authority only if the admin's flag names it", func() {
		env := allowingLoopback()
		env.StartOperator()
		server := httptest.NewUnstartedServer(newFileServer(anyone).Config.Handler)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		defer server.Close()
		env.ExpectFailure(env.Apply(shop, "url: "+server.URL), "DownloadFailed", "unknown authority", "--download-ca-file")

		authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		env.Options.Downloads.CAFile = filepath.Join(Files(map[string]string{"ca.crt": string(authority)}), "ca.crt")
		env.RestartOperator()
		env.ExpectReady(shop)
	})

	It("delays no other dashboard while its download hangs", func() {
		env := allowingLoopback()
		env.Options.Downloads.Timeout = time.Hour
		env.StartOperator()
		answer := make(chan struct{})
		s := newFileServer(func(*http.Request) bool { <-answer; return true })
		defer close(answer)
		for i := range 2 * env.Options.Workers {
			env.Apply(Dashboard(fmt.Sprint("d", i)), fmt.Sprintf("url: %s/%d", s.URL, i))
		}
		env.ExpectReady(env.Apply(Dashboard("other"), Inline("other", "Other")))
	})

	It("names the raw address if its URL leads to a web page", func() {
		env := allowingLoopback()
		env.StartOperator()
		s := newFileServer(anyone)
		s.content.Store("\n<!DOCTYPE html>\n<html lang=\"en\"></html>")
		env.ExpectFailure(env.Apply(shop, "url: "+s.URL+"/team/repo/-/blob/main/shop.json"), "InvalidContent", "HTML page", s.URL+"/team/repo/-/raw/main/shop.json")
	})

	When("spec.sha256 pins it", func() {
		It("refuses any other content", func() {
			a, b := checksum(shopWithInput("A")), checksum(shopWithInput("B"))
			env, s := downloadedShop("contentCacheDuration: 1s\nsha256: " + strings.ToUpper(strings.TrimPrefix(a, "sha256:")))
			s.content.Store(shopWithInput("B"))
			env.ExpectFailure(shop, "ChecksumMismatch", a, b, "set spec.sha256", "Grafana keeps the last good version")
			retitleShop(env, "Edited")
			env.ExpectTitle("shop", "A")

			// With the file lost in a restart, not even a need for it lets the other in.
			env.RestartOperator()
			Expect(env.Org.DeleteDashboard("shop")).To(Succeed())
			env.ExpectFailure(shop, "ChecksumMismatch", "cannot be restored")
			Expect(env.InGrafana("shop").Title).To(BeEmpty())

			env.Patch(shop, "spec: {sha256: '"+b+"', contentCacheDuration: null}")
			env.ExpectTitle("shop", "B")
			env.ExpectReady(shop)
		})

		It("asks the server for a new checksum, and not the cache", func() {
			env, s := downloadedShop("sha256: " + checksum(shopWithInput("A")))
			s.content.Store(shopWithInput("B"))
			env.Patch(shop, "spec: {sha256: '"+checksum("a typo")+"'}")
			env.ExpectFailure(shop, "ChecksumMismatch", checksum(shopWithInput("B")))
			env.Patch(shop, "spec: {sha256: '"+checksum(shopWithInput("A"))+"'}")
			env.ExpectReady(shop)
			s.content.Store(shopWithInput("C"))
			env.Patch(shop, "spec: {sha256: '"+checksum(shopWithInput("C"))+"'}")
			env.ExpectTitle("shop", "C")
		})
	})
})

// fileServer serves one dashboard with an ETag.
type fileServer struct {
	*httptest.Server
	content                  atomic.Value
	downloads, confirmations atomic.Int64
}

func newFileServer(guard func(*http.Request) bool) *fileServer {
	s := &fileServer{}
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
	DeferCleanup(s.Close)
	return s
}

func anyone(*http.Request) bool { return true }

func checksum(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

func allowingLoopback() *Env {
	env := Prepare(latest)
	env.Options.Downloads.Allow = []string{"127.0.0.1"}
	return env
}
