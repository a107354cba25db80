package cli

import (
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

func TestTheConnectionSendsHeadersFromTheEnvironment(t *testing.T) {
	g, server := NewWithT(t), standin.Start(standin.Options{})
	t.Cleanup(server.Close)
	t.Setenv("GRAFANA_TOKEN", standin.Token)
	t.Setenv("GRAFANA_HEADERS", "\uFEFFx-id: shop\r\n\r\n  X-Key:a:b, c\r\n")
	client, err := connection{url: server.URL()}.open(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	client.Close()
	g.Expect(server.Requests()).To(ConsistOf(HaveField("Header", And(
		HaveKeyWithValue("X-Id", ConsistOf("shop")), HaveKeyWithValue("X-Key", ConsistOf("a:b, c"))))))

	for _, headers := range []string{"hunter2", "X-Key=hunter2", "X-Key hunter2: a", "X-Key:", "X-Key: a\nx-key: hunter2", "Authorization: hunter2"} {
		t.Setenv("GRAFANA_HEADERS", headers)
		_, err := connection{url: server.URL()}.open(t.Context())
		g.Expect(err).To(MatchError(And(ContainSubstring("GRAFANA_HEADERS"), Not(MatchRegexp("(?i)hunter2")))), headers)
	}
}

func TestAFailedConnectionNamesTheFlagToChange(t *testing.T) {
	server := standin.Start(standin.Options{})
	t.Cleanup(server.Close)
	secure := httptest.NewTLSServer(server)
	t.Cleanup(secure.Close)
	t.Setenv("GRAFANA_TOKEN", standin.Token)
	for flag, c := range map[string]connection{"--ca-file": {url: secure.URL}, "--url": {url: server.URL() + "/grafana"}, "--org": {url: server.URL(), org: 2}} {
		_, err := c.open(t.Context())
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(flag)))
	}
}
