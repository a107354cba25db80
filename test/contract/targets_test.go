package contract

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

// target is a server, with its credentials and release.
type target struct {
	url, token, user, password string
	release
}

// release is read from the server, in the same way for the stand-in and for Grafana.
type release struct {
	major, minor  int
	nestedFolders bool
}

func (r release) atLeast(major, minor int) bool {
	return r.major > major || (r.major == major && r.minor >= minor)
}

func (r release) uniqueTitles() bool   { return !r.atLeast(11, 3) }
func (r release) servesAPIs() bool     { return r.atLeast(12, 0) }
func (r release) unifiedStorage() bool { return r.atLeast(13, 0) }
func (r release) forwardsSaves() bool  { return r.atLeast(13, 1) }

// skipBetween skips the test from the first release up to, but not including, the second. In that range the version
// does not show whether a behaviour has changed yet.
func (g *grafana) skipBetween(fromMajor, fromMinor, toMajor, toMinor int) {
	if g.atLeast(fromMajor, fromMinor) && !g.atLeast(toMajor, toMinor) {
		g.t.Skipf("the version of Grafana %d.%d does not determine this behaviour", g.major, g.minor)
	}
}

// fromEnvironment connects once, so that a mistyped password costs one failed login and locks no one out.
var fromEnvironment = sync.OnceValues(func() (target, error) {
	t := target{
		url: strings.TrimSuffix(os.Getenv("GRAFANA_URL"), "/"), token: strings.TrimSpace(os.Getenv("GRAFANA_TOKEN")),
		user: os.Getenv("GRAFANA_USER"), password: os.Getenv("GRAFANA_PASSWORD"),
	}
	if t.token == "" && (t.user == "" || t.password == "") {
		return t, fmt.Errorf("GRAFANA_URL needs GRAFANA_TOKEN, or GRAFANA_USER and GRAFANA_PASSWORD")
	}
	return t.identified()
})

func (t target) identified() (target, error) {
	r, err := t.send(http.MethodGet, "/api/frontend/settings", nil, nil)
	if err != nil {
		return t, err
	}
	if r.Code != http.StatusOK {
		return t, fmt.Errorf("%s answered %d: %s", t.url, r.Code, r.Text)
	}
	version := r.text("buildInfo", "version")
	if _, err := fmt.Sscanf(version, "%d.%d", &t.major, &t.minor); err != nil {
		return t, fmt.Errorf("read version %q: %w", version, err)
	}
	t.nestedFolders = t.atLeast(11, 0) || r.at("featureToggles", "nestedFolders") == true
	return t, nil
}

// onEach runs a test against the server in the environment, or else against each stand-in.
func onEach(t *testing.T, test func(g *grafana)) { onEachAnd(t, nil, test) }

// onEachAnd is onEach with further profiles of the stand-in.
func onEachAnd(t *testing.T, further []standin.Profile, test func(g *grafana)) {
	run := func(t *testing.T, server target, err error) {
		g := &grafana{WithT: NewWithT(t), t: t, target: server}
		g.Expect(err).NotTo(HaveOccurred())
		test(g)
	}
	if os.Getenv("GRAFANA_URL") != "" {
		server, err := fromEnvironment()
		t.Run(fmt.Sprintf("%d.%d", server.major, server.minor), func(t *testing.T) { run(t, server, err) })
		return
	}

	against := func(name string, opts standin.Options, server target) {
		t.Run("stand-in "+name, func(t *testing.T) {
			s := standin.Start(opts)
			t.Cleanup(s.Close)
			// This runs after the test's own clean-up, so it checks what the test would leave on a real server.
			t.Cleanup(func() { expectUntouched(NewWithT(t), s) })
			server.url = s.URL()
			server, err := server.identified()
			run(t, server, err)
		})
	}
	byPassword := target{user: standin.AdminUser, password: standin.AdminPassword}
	against("10.4", standin.Options{NoNestedFolders: true, SubPath: "/grafana"}, byPassword)
	for _, profile := range slices.Concat(standin.Profiles, further) {
		against(string(profile), standin.Options{Profile: profile}, target{token: standin.Token})
	}
}

func expectUntouched(g *WithT, s *standin.Server) {
	org := s.Org(1)
	g.Expect(org.Dashboards()).To(BeEmpty())
	g.Expect(org.Folders()).To(BeEmpty())
	g.Expect(org.Teams()).To(BeEmpty())
	g.Expect(org.LibraryPanels()).To(BeEmpty())
	g.Expect(org.Datasources()).To(BeEmpty())
	g.Expect(org.ServiceAccounts()).To(BeEmpty())
	g.Expect(org.Playlists()).To(BeEmpty())
	g.Expect(org.Annotations()).To(BeEmpty())
	g.Expect(org.AlertRules()).To(BeEmpty())
	g.Expect(org.ContactPoints()).To(ConsistOf(HaveField("Name", org.DefaultPolicyTree().Receiver)))
	g.Expect(org.PolicyTree()).To(Equal(org.DefaultPolicyTree()))
	g.Expect(org.MuteTimings()).To(BeEmpty())
	g.Expect(org.Templates()).To(BeEmpty())
	g.Expect(s.FailedLogins(standin.AdminUser)).To(BeZero())
}
