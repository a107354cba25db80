package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestHeadersFromASecretFollowItAndAreNeverShown(t *testing.T) {
	w := New(t, standin.Options{})
	var key atomic.Value
	key.Store("first-hunter2")
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if given := r.Header.Get("X-Key"); given != key.Load() {
			http.Error(reply, fmt.Sprintf(`{"message":"unknown key %s"}`, given), http.StatusForbidden)
			return
		}
		w.Grafana.ServeHTTP(reply, r)
	}))
	t.Cleanup(proxy.Close)
	header := func(name string) string {
		return fmt.Sprintf("external: {url: '%s', apiKey: {name: token, key: token}}\nclient: {headersFrom: [{name: %s, secretKeyRef: {name: proxy, key: key}}]}", proxy.URL, name)
	}
	w.SetSecret("token", map[string]string{"token": standin.Token})

	w.Expect(w.TryApply(mainGrafana, header("authorization"))).To(MatchError(ContainSubstring("made from the credentials")))
	w.Apply(mainGrafana, header("X-Key"))
	w.ExpectFailure(mainGrafana, api.ReasonSourceNotFound, "spec.client.headersFrom")
	w.SetSecret("proxy-mmmmmmmmmm", map[string]string{"key": "first-hunter2\n"})
	w.ExpectReady(w.Apply(Dashboard("shop"), Inline("shop", "A")))

	key.Store("second-hunter2")
	w.ExpectFailure(w.Apply(Dashboard("shop"), Inline("shop", "B")), api.ReasonForbidden, "unknown key [redacted]")
	w.SetSecret("proxy-bbbbbbbbbb", map[string]string{"key": "second-hunter2"})
	w.ExpectTitle("shop", "B")

	w.SetSecret("proxy-bbbbbbbbbb", map[string]string{"key": "two\nhunter2"})
	w.ExpectFailure(mainGrafana, api.ReasonInvalidSpec, "X-Key", "line break")
	w.Expect(w.Log() + w.Ready(mainGrafana) + strings.Join(append(w.Events(mainGrafana), w.Events(Dashboard("shop"))...), "")).NotTo(ContainSubstring("hunter2"))
}

func TestAGrafanaThatCannotBeUsedNamesTheFieldToChange(t *testing.T) {
	w := New(t, standin.Options{})
	w.Grafana.AllowAnonymous()
	secure := httptest.NewTLSServer(w.Grafana)
	t.Cleanup(secure.Close)
	connectTo := func(url string) Ref {
		return w.Apply(mainGrafana, fmt.Sprintf("external: {url: '%s', apiKey: {name: token, key: token}}", url))
	}
	w.SetSecret("token", map[string]string{"token": standin.Token})
	w.ExpectFailure(connectTo(w.Grafana.URL()+"/grafana"), api.ReasonGrafanaError, "404", "spec.external.url", "sub-path")
	w.ExpectFailure(connectTo(secure.URL), api.ReasonUnreachable, "unknown authority", "ca.crt", "spec.client.tls.certSecretRef")
	w.SetSecret("token", map[string]string{"token": "wrong"})
	w.ExpectFailure(connectTo(w.Grafana.URL()), api.ReasonUnauthorized, "spec.external.apiKey")
}
