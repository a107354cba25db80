package grafana

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func unstarted(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

func clientCertificate(g Gomega) (cert, key []byte) {
	public, private, err := ed25519.GenerateKey(nil)
	g.Expect(err).NotTo(HaveOccurred())
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	cert, err = x509.CreateCertificate(rand.Reader, template, template, public, private)
	g.Expect(err).NotTo(HaveOccurred())
	key, err = x509.MarshalPKCS8PrivateKey(private)
	g.Expect(err).NotTo(HaveOccurred())
	return encode("CERTIFICATE", cert), encode("PRIVATE KEY", key)
}

func TestTLS(t *testing.T) {
	g := NewWithT(t)
	cert, key := clientCertificate(g)
	server := unstarted(t, standin.New(standin.Options{}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AppendCertsFromPEM(cert)
	server.StartTLS()
	ca := encode("CERTIFICATE", server.Certificate().Raw)
	signIn := func(config Config) error {
		config.URL, config.Token = server.URL, standin.Token
		return connect(t, config).SignIn(t.Context())
	}

	g.Expect(signIn(Config{CA: ca, Cert: cert, Key: key})).To(Succeed())
	withBOM := func(pem []byte) []byte { return append([]byte("\uFEFF"), pem...) }
	g.Expect(signIn(Config{CA: withBOM(ca), Cert: withBOM(cert), Key: withBOM(key)})).To(Succeed())
	g.Expect(signIn(Config{InsecureSkipVerify: true, Cert: cert, Key: key})).To(Succeed())
	g.Expect(signIn(Config{Cert: cert, Key: key})).To(MatchError(ContainSubstring("x509:")), "one client's trust isn't another's")
	g.Expect(signIn(Config{CA: ca})).To(haveReason(api.ReasonUnreachable))
}

// A silentListener accepts connections that go silent, without closing, once generation is incremented.
type silentListener struct {
	net.Listener
	generation *atomic.Int32
}

type silentConn struct {
	net.Conn
	gone func() bool
}

func (l silentListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	acceptedIn := l.generation.Load()
	return silentConn{conn, func() bool { return l.generation.Load() != acceptedIn }}, err
}

func (c silentConn) Write(p []byte) (int, error) {
	if c.gone() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestASilentHTTP2ConnectionIsReplaced(t *testing.T) {
	g, server, generation := NewWithT(t), unstarted(t, standin.New(standin.Options{})), &atomic.Int32{}
	server.Listener = silentListener{server.Listener, generation}
	server.StartTLS()
	client := connect(t, Config{URL: server.URL, Token: standin.Token, InsecureSkipVerify: true, Timeout: 500 * time.Millisecond})
	g.Eventually(client.SignIn, "10s").WithArguments(t.Context()).Should(Succeed())
	generation.Add(1)
	g.Eventually(client.SignIn, "10s").WithArguments(t.Context()).Should(Succeed())
}
