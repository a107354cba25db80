package cli

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

func TestRenderDownloadsWithAPrivateAuthorityATokenAndAPin(t *testing.T) {
	g, content := NewWithT(t), JSON("shop", "Private")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer hunter2" {
			_, _ = io.WriteString(reply, "<!doctype html><title>Sign in</title>")
			return
		}
		_, _ = io.WriteString(reply, content)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.crt")
	g.Expect(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)).To(Succeed())

	render := func(spec string, args ...string) result {
		manifests := secret("git", "hunter2") + ours("GrafanaDashboard", "shop", "url: '"+server.URL+"'"+spec)
		return offline(g, manifests, append([]string{"render", "-", "--allow-download-from", "127.0.0.1"}, args...)...)
	}
	const token = ", urlAuthorization: {bearerToken: {name: git, key: value}}"
	right, wrong := fmt.Sprintf("%x", sha256.Sum256([]byte(content))), strings.Repeat("a", 64)
	expect(g, render(token), 2, "unknown authority", "--download-ca-file")
	expect(g, render("", "--download-ca-file", authority), 2, "HTML page", "spec.urlAuthorization")
	expect(g, render(token+", sha256: '"+wrong+"'", "--download-ca-file", authority), 2, right, wrong, "set spec.sha256")
	expect(g, render(token+", sha256: '"+right+"'", "--download-ca-file", authority), 0, `"title": "Private"`)
	expect(g, render(token, "--download-ca-file", authority+".missing"), 2, "--download-ca-file", "ca.crt.missing")
}
