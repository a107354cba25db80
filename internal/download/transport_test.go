package download

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestRefusedAddressIsNeverReached(t *testing.T) {
	d := downloader(t, Options{})
	inner := serve(t, refusedIP, text("inner"))
	port := strings.TrimPrefix(inner.URL, "http://"+refusedIP+":")
	for target, why := range map[string]string{
		inner.URL: refused(refusedIP, "a loopback address"),
		serve(t, allowedIP, redirect(inner.URL)).URL: refused(refusedIP, "a loopback address"),
		"http://[::ffff:127.0.0.2]:" + port:          refused("::ffff:127.0.0.2", "a loopback address"),
		"http://bad.test:" + port:                    refused("bad.test", "a loopback address"),
		"http://missing.team.svc:" + port:            refused("missing.team.svc", "a cluster-internal name"),
	} {
		expectFailure(t, d, Request{URL: target}, api.ReasonAddressNotAllowed, why)
	}
	NewWithT(t).Expect(inner.calls()).To(BeEmpty())

	expectBody(t, downloader(t, Options{Allow: []string{"bad.test"}}), Request{URL: "http://bad.test:" + port}, "inner")
}

func TestNamesWithAnAllowedAddress(t *testing.T) {
	d, s := downloader(t, Options{}), serve(t, allowedIP, text("ok"))
	for _, host := range []string{"good.test", "both.test", "web.team.svc", "web.team"} {
		expectBody(t, d, Request{URL: s.named(host)}, "ok")
	}
}

func TestProxyMayBePrivateButNotTheTarget(t *testing.T) {
	g := NewWithT(t)
	proxy := serve(t, refusedIP, func(w http.ResponseWriter, r *http.Request) { text("via proxy: "+r.Host)(w, r) })
	d := downloader(t, Options{Allow: []string{allowedIP, "*.listed.test"}})
	d.network.proxyFor = func(u *url.URL) (*url.URL, error) {
		if u.Hostname() == refusedIP {
			return nil, nil
		}
		return url.Parse(proxy.URL)
	}
	expectBody(t, d, Request{URL: "http://good.test/"}, "via proxy: good.test")
	expectBody(t, d, Request{URL: "http://a.listed.test/"}, "via proxy: a.listed.test")
	g.Expect(proxy.calls()).To(HaveLen(2))

	for target, why := range map[string]string{
		"http://bad.test/":     refused("bad.test", "a loopback address"),
		"http://both.test/":    refused("both.test", "a loopback address"),
		"http://unknown.test/": refused("unknown.test", "a name that the operator cannot resolve, so it cannot tell where the proxy would go"),
		proxy.URL:              refused(refusedIP, "a loopback address"),
	} {
		expectFailure(t, d, Request{URL: target}, api.ReasonAddressNotAllowed, why)
	}
	g.Expect(proxy.calls()).To(BeEmpty())
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	g := NewWithT(t)
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			redirect(to)(w, r)
			return
		}
		_, password, _ := r.BasicAuth()
		text(password+r.Referer())(w, r)
	}
	home, other := serve(t, allowedIP, echo), serve(t, allowedIP, echo)
	d := downloader(t, Options{})
	for to, want := range map[string]string{
		"/moved":                      "hunter2",
		home.URL + "/moved":           "hunter2",
		other.URL:                     "",
		home.named("good.test"):       "",
		other.URL + "?to=" + home.URL: "",
	} {
		expectBody(t, d, Request{URL: home.URL + "?to=" + url.QueryEscape(to), User: "me", Password: "hunter2"}, want)
	}

	// No server speaks both schemes on one port, so the downgrade is checked on its own.
	from := &http.Request{URL: &url.URL{Scheme: "https", Host: "good.test:8443"}}
	next, err := prepare(&http.Request{
		URL:      &url.URL{Scheme: "http", Host: "good.test:8443"},
		Header:   http.Header{"Authorization": {"Basic abc"}},
		Response: &http.Response{Request: from},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(next.Header).NotTo(HaveKey("Authorization"))
}

func TestTLSIsVerified(t *testing.T) {
	s := serveTLS(t, text("ok"))
	trusting := downloader(t, Options{CAFile: caFile(t, certificateOf(s))})
	expectBody(t, trusting, Request{URL: s.URL}, "ok")
	expectFailure(t, trusting, Request{URL: s.named("good.test")}, api.ReasonDownloadFailed, "the server's certificate is for another host")
	expectFailure(t, downloader(t, Options{}), Request{URL: s.URL}, api.ReasonDownloadFailed,
		"the server's certificate is signed by an unknown authority; to trust a private one, give its certificate to --download-ca-file, or to the Helm chart's downloadCA")
}
