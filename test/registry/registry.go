// Package registry runs go-containerregistry's in-memory registry on loopback, behind a password.
package registry

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/registry"
)

// The only login that the registry accepts.
const (
	User     = "pusher"
	Password = "registry-password"
)

// Test is the part of testing.T and of Ginkgo's GinkgoT that a registry needs.
type Test interface {
	Cleanup(func())
	TempDir() string
	Fatal(...any)
}

// Server is a running registry.
type Server struct {
	// Host is its address and port.
	Host string
	t    Test
}

// Start starts a registry that lasts as long as the test.
func Start(t Test) *Server {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != User || password != Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return &Server{Host: server.Listener.Addr().String(), t: t}
}

// DockerConfig returns a folder for DOCKER_CONFIG, as `docker login` with this password would leave it.
func (s *Server) DockerConfig(password string) string {
	folder := s.t.TempDir()
	config := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, s.Host, base64.StdEncoding.EncodeToString([]byte(User+":"+password)))
	if err := os.WriteFile(filepath.Join(folder, "config.json"), []byte(config), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return folder
}
