package grafana

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

var placeholderNames = SettingNames{
	URL: "<url>", Credentials: "<credentials>", Org: "<org>", Headers: "<headers>", CA: "<ca>", ClientCertificate: "<certificate>", Timeout: "<timeout>",
}

func TestAFailureToConnectNamesTheSettingToChange(t *testing.T) {
	grafana, underPath := start(t, standin.Options{}), start(t, standin.Options{SubPath: "/grafana"})
	grafana.AddToken("second", 2)
	secure := func(config *tls.Config) (address string, ca []byte) {
		server := unstarted(t, standin.New(standin.Options{}))
		server.TLS = config
		server.StartTLS()
		return server.URL, encode("CERTIFICATE", server.Certificate().Raw)
	}
	https, ca := secure(nil)
	// With TLS 1.2 the server refuses during the handshake, so its alert can't be lost in a reset.
	mutual, _ := secure(&tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, MaxVersion: tls.VersionTLS12})
	chain, key, err := cert.GenerateSelfSignedCertKey("other.test", []net.IP{{192, 0, 2, 1}}, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	pair, err := tls.X509KeyPair(chain, key)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	misnamed, _ := secure(&tls.Config{Certificates: []tls.Certificate{pair}})
	ownCert, ownKey := clientCertificate(NewWithT(t))
	stopped := start(t, standin.Options{})
	stopped.Close()
	page := func(code int, body string) string { return serve(t, answering(code, "text/html", body)) }

	for name, test := range map[string]struct {
		config       Config
		reason, says string
	}{
		"a sub-path too many":   {Config{URL: grafana.URL() + "/grafana"}, api.ReasonGrafanaError, "got 404.*<url>.*sub-path"},
		"/api in the URL":       {Config{URL: grafana.URL() + "/api"}, api.ReasonGrafanaError, "got 404.*<url>.*without /api"},
		"another server":        {Config{URL: page(404, "404 page not found")}, api.ReasonGrafanaError, "got 404.*<url>.*sub-path"},
		"a page":                {Config{URL: page(200, "<html>")}, api.ReasonGrafanaError, "got 200.*check <url>"},
		"a wrong sub-path":      {Config{URL: strings.Replace(underPath.URL(), "/grafana", "/other", 1)}, api.ReasonUnreachable, "redirects.*<url>.*<headers>"},
		"a wrong token":         {Config{URL: grafana.URL(), Token: "wrong"}, api.ReasonUnauthorized, "Invalid API key; check that <credentials>"},
		"a wrong password":      {Config{URL: grafana.URL(), User: "admin", Password: "hunter2"}, api.ReasonUnauthorized, "check <credentials>.*five minutes"},
		"a wrong organisation":  {Config{URL: grafana.URL(), Token: "second", OrgID: 1}, api.ReasonUnauthorized, "correct or remove <org>"},
		"no such organisation":  {Config{URL: grafana.URL(), User: "admin", Password: standin.AdminPassword, OrgID: 9}, api.ReasonForbidden, "<credentials> the Admin role"},
		"a proxy's login":       {Config{URL: page(403, "<html>")}, api.ReasonForbidden, "proxy.*<headers>"},
		"an unknown authority":  {Config{URL: https}, api.ReasonUnreachable, "unknown authority.*<ca>"},
		"a wrong host name":     {Config{URL: misnamed, CA: chain}, api.ReasonUnreachable, "a name that it has in <url>"},
		"an untrusted client":   {Config{URL: mutual, CA: ca, Cert: ownCert, Key: ownKey}, api.ReasonUnreachable, "client certificate.*<certificate>"},
		"no client certificate": {Config{URL: mutual, CA: ca}, api.ReasonUnreachable, "client certificate.*<certificate>"},
		"HTTP to HTTPS":         {Config{URL: strings.Replace(https, "https", "http", 1)}, api.ReasonUnreachable, "https://.* in <url>|scheme and port in <url>"},
		"HTTP to nginx's HTTPS": {Config{URL: page(400, "<center>The plain HTTP request was sent to HTTPS port</center>")}, api.ReasonUnreachable, "https://.* in <url>"},
		"HTTPS to HTTP":         {Config{URL: strings.Replace(grafana.URL(), "http", "https", 1)}, api.ReasonUnreachable, "http://.* in <url>"},
		"a closed port":         {Config{URL: stopped.URL()}, api.ReasonUnreachable, "refused.*port in <url>"},
		"no answer": {
			Config{URL: serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), Timeout: 20 * time.Millisecond},
			api.ReasonUnreachable, "raise <timeout>",
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := test.config
			if config.Names = placeholderNames; config.Token+config.User == "" {
				config.Token = standin.Token
			}
			NewWithT(t).Expect(connect(t, config).SignIn(t.Context())).To(And(haveReason(test.reason), MatchError(MatchRegexp(test.says))))
		})
	}
}

func TestEvery404ErrorSaysWhatToCheck(t *testing.T) {
	client := connect(t, Config{URL: serve(t, answering(http.StatusNotFound, "text/plain", "")), Token: standin.Token, Names: placeholderNames})
	calls := callEverything(t.Context(), client, "a")
	delete(calls, "Health")
	NewWithT(t).Expect(calls).To(HaveEach(MatchError(ContainSubstring("check <url>"))))
}

func TestNoErrorHoldsASecretHeader(t *testing.T) {
	// A proxy may repeat the whole value, or only the part that it did not accept.
	for value, part := range map[string]string{"s3cret": "s3cret", "Bearer s3cret-token": "s3cret-token", "a=1; session=s3cret-cookie": "s3cret-cookie"} {
		for _, handler := range []http.HandlerFunc{
			answering(http.StatusForbidden, "application/json", fmt.Sprintf(`{"message":"%s is unknown"}`, value)),
			answering(http.StatusNotFound, "application/json", fmt.Sprintf(`{"message":"%s is unknown"}`, part)),
			func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, "/"+url.PathEscape(r.Header.Get("X-Key")), http.StatusFound)
			},
		} {
			client := connect(t, Config{URL: serve(t, handler), Token: standin.Token, SecretHeaders: map[string]string{"x-key": value}})
			NewWithT(t).Expect(client.SignIn(t.Context())).To(MatchError(And(ContainSubstring("redacted"), Not(ContainSubstring("s3cret")))))
		}
	}
}

func TestASecretHeaderReplacesAPlainOneOfAnySpelling(t *testing.T) {
	g, server := NewWithT(t), start(t, standin.Options{})
	config := Config{URL: server.URL(), Token: standin.Token, Headers: map[string]string{"X-KEY": "plain"}, SecretHeaders: map[string]string{"x-key": "s3cret"}}
	g.Expect(connect(t, config).SignIn(t.Context())).To(Succeed())
	g.Expect(server.Requests()[0].Header.Values("X-Key")).To(ConsistOf("s3cret"))

	config.SecretHeaders["x-key"] = "s3cret\nmore"
	g.Expect(errorOf(New(config, &LoginLimiter{}))).To(MatchError(And(ContainSubstring("x-key"), Not(ContainSubstring("s3cret")))))
}
