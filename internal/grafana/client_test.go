package grafana

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

func TestNewRefusesBadSettingsWithoutRepeatingThem(t *testing.T) {
	const address = "http://grafana.test"
	for reason, config := range map[string]Config{
		"no scheme":              {URL: "grafana.test"},
		"another scheme":         {URL: "ftp://grafana.test"},
		"credentials in the URL": {URL: "http://admin:s3cret@grafana.test"},
		"and in a broken URL":    {URL: "http://admin:s3cret@grafana.test:port"},
		"a query":                {URL: address + "?auth_token=s3cret"},
		"a line in the token":    {URL: address, Token: "s3cret\nmore"},
		"a line in a header":     {URL: address, Headers: map[string]string{"X-Key": "s3cret\n"}},
		"a second Authorization": {URL: address, Headers: map[string]string{"authorization": "s3cret"}},
		"an org that is no id":   {URL: address, Headers: map[string]string{"x-grafana-org-id": "main"}},
		"a CA that isn't PEM":    {URL: address, CA: []byte("s3cret")},
		"a key alone":            {URL: address, Key: []byte("s3cret")},
	} {
		t.Run(reason, func(t *testing.T) {
			NewWithT(t).Expect(errorOf(New(config, &LoginLimiter{}))).To(
				And(haveReason(api.ReasonInvalidSpec), MatchError(Not(ContainSubstring("s3cret")))))
		})
	}
}

func TestEndpointIgnoresSpelling(t *testing.T) {
	for address, want := range map[string]string{
		"https://Grafana.Test:443/": "grafana.test#1",
		"http://grafana.test:80":    "grafana.test#1",
		"http://grafana.test:443/a": "grafana.test:443/a#1",
	} {
		NewWithT(t).Expect(connect(t, Config{URL: address, Token: "t"}).Endpoint()).To(Equal(want))
	}
}

func TestEveryRequestHasTheSubPathOrgAndHeaders(t *testing.T) {
	for name, config := range map[string]Config{
		"token":           {Token: "second", OrgID: 2, Headers: map[string]string{}},
		"password":        {User: standin.AdminUser, Password: standin.AdminPassword, OrgID: 2, Headers: map[string]string{}},
		"org as a header": {Token: "second", Headers: map[string]string{"x-grafana-org-id": "2"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, server := NewWithT(t), start(t, standin.Options{SubPath: "/tools/grafana"})
			server.AddToken("second", 2)
			config.URL, config.Headers["x-team"] = server.URL()+"/", "web"
			calls := callEverything(t.Context(), connect(t, config), "team")

			g.Expect(server.Requests()).To(HaveLen(len(calls)))
			for _, request := range server.Requests() {
				g.Expect(request.FullPath).To(HavePrefix("/tools/grafana/api/"))
				g.Expect(request.Header.Values("X-Grafana-Org-Id")).To(ConsistOf("2"), request.Path)
				g.Expect(request.Header.Get("X-Team")).To(Equal("web"), request.Path)
				g.Expect(request.Status).NotTo(Equal(http.StatusUnauthorized), request.Path)
			}
			g.Expect(server.Org(1).DashboardCount()).To(BeZero())
			g.Expect(server.Org(2).DashboardCount()).To(Equal(1))
		})
	}
}

func TestTheHostHeaderCanBeSet(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		answering(http.StatusOK, "application/json", `{"database":"ok","version":"`+r.Host+`"}`)(w, r)
	})
	client := connect(t, Config{URL: address, Token: "t", Headers: map[string]string{"host": "inner"}})
	NewWithT(t).Expect(client.Health(t.Context())).To(Equal("inner"))
}

func TestATokensOrgIsDiscoveredUnlessOneWasChosen(t *testing.T) {
	g, server := NewWithT(t), start(t, standin.Options{})
	server.AddToken("seventh", 7)
	client := connect(t, Config{URL: server.URL(), Token: "seventh"})
	g.Expect(client.SignIn(t.Context())).To(Succeed())
	g.Expect(client.Endpoint()).To(HaveSuffix("#7"))
	server.ResetRequests()
	g.Expect(client.SignIn(t.Context())).To(Succeed())
	g.Expect(server.Requests()).To(ConsistOf(HaveField("Header", HaveKeyWithValue("X-Grafana-Org-Id", ConsistOf("7")))))

	g.Expect(connect(t, Config{URL: server.URL(), Token: "seventh", OrgID: 1}).SignIn(t.Context())).To(haveReason(api.ReasonUnauthorized))
}

func TestUIDsAreEscapedInPaths(t *testing.T) {
	for _, uid := range []string{"a/b", "../../admin/users", "a?b=c", "a#b", "a b", "%2e%2e", "é", "x/api/health", "{uid}", ".", ".."} {
		t.Run(uid, func(t *testing.T) {
			g, requests := NewWithT(t), make(chan *http.Request, 100)
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				requests <- r
				w.WriteHeader(http.StatusInternalServerError)
			})
			// Each route is compared with the one for a plain uid.
			routes := func(uid string) (routes []string) {
				callEverything(t.Context(), connect(t, Config{URL: address, User: "u", Password: "p"}), uid)
				for len(requests) > 0 {
					r := <-requests
					routes = append(routes, route(g, r, uid))
				}
				return routes
			}
			want := routes("plain")
			if strings.Trim(uid, ".") == "" {
				g.Expect(routes(uid)).To(HaveEach(And(BeElementOf(want), Not(ContainSubstring("UID")))))
			} else {
				g.Expect(routes(uid)).To(Equal(want))
			}
		})
	}
}

func TestDashboardRoutesOnEveryProfile(t *testing.T) {
	for _, profile := range standin.Profiles {
		t.Run(string(profile), func(t *testing.T) {
			g, ctx := NewWithT(t), t.Context()
			client := connect(t, Config{URL: start(t, standin.Options{Profile: profile, HideVersion: true}).URL(), Token: standin.Token})
			save := func(version, folder string) error {
				_, _, err := client.SaveDashboard(ctx, folder, strings.Repeat("é", 400),
					json.RawMessage(`{"uid":"shop","title":"Shop","version":`+version+`,"description":"after `+version+`"}`))
				return err
			}
			g.Expect(client.Health(ctx)).To(BeEmpty())
			g.Expect(client.Version(ctx)).To(HavePrefix(string(profile)))
			g.Expect(client.Dashboard(ctx, "shop")).To(BeNil())
			g.Expect(save("0", "missing")).To(haveReason(api.ReasonFolderNotFound))
			g.Expect(save("0", "")).To(Succeed())
			g.Expect(save("1", "")).To(Succeed())
			g.Expect(save("1", "")).To(MatchError(IsConflict, "IsConflict"))
			g.Expect(client.Dashboard(ctx, "shop")).To(HaveField("Meta.Version", BeEquivalentTo(2)))
			g.Expect(client.History(ctx, "shop")).To(HaveLen(2))
			first, message, err := client.DashboardAt(ctx, "shop", 1)
			g.Expect(first, err).To(ContainSubstring("after 0"))
			g.Expect(message).To(HavePrefix("éé"))
			g.Expect(client.SearchDashboards(ctx)).To(ConsistOf(HaveField("UID", "shop")))
			g.Expect(client.DeleteDashboard(ctx, "shop")).To(Succeed())
			g.Expect(client.DeleteDashboard(ctx, "shop")).To(MatchError(IsNotFound, "IsNotFound"))
		})
	}
}

func TestListsAreReadToTheirEndAndNoFurther(t *testing.T) {
	g := NewWithT(t)
	g.Expect(allPages(2, func(_, page int64) ([]*int, error) {
		return [][]*int{{new(1), nil}, {new(2), new(3)}, {}}[page-1], nil
	})).To(Equal([]*int{new(1), new(2), new(3)}))
	g.Expect(errorOf(allPages(1, func(_, _ int64) ([]*int, error) { return []*int{new(1)}, nil }))).To(haveReason(api.ReasonGrafanaError))
}

// route describes a request, with UID for each path segment that is exactly uid.
func route(g Gomega, r *http.Request, uid string) string {
	described := r.Method + " " + r.Header.Get("Authorization") + " "
	for segment := range strings.SplitSeq(r.URL.EscapedPath(), "/") {
		text, err := url.PathUnescape(segment)
		g.Expect(err).NotTo(HaveOccurred())
		if text == uid {
			segment = "UID"
		}
		described += segment + "/"
	}
	return described
}
