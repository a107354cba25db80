package main

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

func runDemo(t *testing.T, env map[string]string) (string, error) {
	t.Helper()
	var out strings.Builder
	d := &demo{out: printer{w: &out}, getenv: func(name string) string { return env[name] }}
	err := d.run(t.Context())
	return out.String(), err
}

func TestDemoCleansUpAGrafanaThatItWasGiven(t *testing.T) {
	g := NewWithT(t)
	server := standin.Start(standin.Options{})
	defer server.Close()

	out, err := runDemo(t, map[string]string{
		"GRAFANA_URL": server.URL(), "GRAFANA_USER": standin.AdminUser, "GRAFANA_PASSWORD": standin.AdminPassword,
	})
	g.Expect(err).NotTo(HaveOccurred(), out)
	g.Expect(strings.Count(out, "Grafana matches shop.json")).To(Equal(3), out)
	g.Expect(out).NotTo(ContainSubstring(standin.AdminPassword))

	_, err = grafana{url: server.URL(), token: standin.Token}.dashboard(t.Context())
	g.Expect(err).To(MatchError(errNotFound))
}

func TestDemoRefusesAGrafanaWithItsUIDTaken(t *testing.T) {
	g := NewWithT(t)
	server := standin.Start(standin.Options{})
	defer server.Close()
	server.Inject(standin.Fault{
		PathPrefix: "/api/dashboards/uid/shop", Status: http.StatusOK, Body: `{"dashboard": {"title": "Somebody's"}}`,
	})

	_, err := runDemo(t, map[string]string{"GRAFANA_URL": server.URL(), "GRAFANA_TOKEN": standin.Token})
	g.Expect(err).To(MatchError(ContainSubstring("already has a dashboard")))
}

func TestDemoExplainsBadSettings(t *testing.T) {
	server := standin.Start(standin.Options{})
	defer server.Close()

	for want, env := range map[string]map[string]string{
		"must look like":      {"GRAFANA_URL": strings.TrimPrefix(server.URL(), "http://"), "GRAFANA_TOKEN": standin.Token},
		"needs GRAFANA_TOKEN": {"GRAFANA_URL": server.URL(), "GRAFANA_USER": standin.AdminUser},
		"401 Unauthorized":    {"GRAFANA_URL": server.URL(), "GRAFANA_TOKEN": "wrong"},
	} {
		_, err := runDemo(t, env)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestCompare(t *testing.T) {
	const file = `{"title": "Shop", "panels": [{"id": 1}]}`
	for name, tc := range map[string]struct{ stored, folder, want string }{
		"bookkeeping keys": {`{"title": "Shop", "panels": [{"id": 1}], "id": 7, "version": 2, "__hashboard": {}}`, "Shop", ""},
		"a nested change":  {`{"title": "Shop", "panels": [{"id": 2}]}`, "Shop", "in: panels"},
		"a missing key":    {`{"panels": [{"id": 1}]}`, "Shop", "in: title"},
		"an extra key":     {`{"title": "Shop", "panels": [{"id": 1}], "tags": []}`, "Shop", "in: tags"},
		"another folder":   {file, "General", `folder "General"`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			stored, err := parseStored([]byte(tc.stored), tc.folder)
			g.Expect(err).NotTo(HaveOccurred())
			if tc.want == "" {
				g.Expect(stored.compare([]byte(file))).To(Succeed())
			} else {
				g.Expect(stored.compare([]byte(file))).To(MatchError(ContainSubstring(tc.want)))
			}
		})
	}
}
