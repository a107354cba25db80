package grafana

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

var servedAPI = DashboardAPI{Versions: []string{"v2"}, Namespace: "default"}

// callEveryRoute adds to callEverything the methods that it leaves out.
func callEveryRoute(ctx context.Context, c *Client) map[string]error {
	calls := map[string]error{
		"DashboardPermissions":    errorOf(c.DashboardPermissions(ctx, "a")),
		"SetDashboardPermissions": c.SetDashboardPermissions(ctx, "a", nil),
		"Users":                   errorOf(c.Users(ctx, "a")),
		"TeamNamed":               errorOf(c.TeamNamed(ctx, "a")),
		"Team":                    errorOf(c.Team(ctx, 1)),
		"CreateTeam":              errorOf(c.CreateTeam(ctx, "a", "")),
		"UpdateTeam":              c.UpdateTeam(ctx, 1, "a", ""),
		"DeleteTeam":              c.DeleteTeam(ctx, 1),
		"TeamMembers":             errorOf(c.TeamMembers(ctx, 1)),
		"AddTeamMember":           c.AddTeamMember(ctx, 1, 2),
		"SetTeamPermission":       c.SetTeamPermission(ctx, 1, 2, 0),
		"RemoveTeamMember":        c.RemoveTeamMember(ctx, 1, 2),
		"Share":                   errorOf(c.Share(ctx, "a")),
		"SaveShare, new":          c.SaveShare(ctx, "a", Share{}),
		"SaveShare":               c.SaveShare(ctx, "a", Share{UID: "s"}),
		"DeleteShare":             c.DeleteShare(ctx, "a", "s"),
		"Datasources":             errorOf(c.Datasources(ctx)),
		"Datasource":              errorOf(c.Datasource(ctx, "a")),
		"SaveDatasource, new":     c.SaveDatasource(ctx, Datasource{UID: "a"}),
		"SaveDatasource":          c.SaveDatasource(ctx, Datasource{UID: "a", ID: 1}),
		"DeleteDatasource":        c.DeleteDatasource(ctx, "a"),
		"LibraryPanel":            errorOf(c.LibraryPanel(ctx, "a")),
		"SaveLibraryPanel, new":   errorOf(c.SaveLibraryPanel(ctx, LibraryPanel{UID: "a"})),
		"SaveLibraryPanel":        errorOf(c.SaveLibraryPanel(ctx, LibraryPanel{UID: "a", Version: 1})),
		"LibraryPanelUsers":       errorOf(c.LibraryPanelUsers(ctx, "a")),
		"DeleteLibraryPanel":      c.DeleteLibraryPanel(ctx, "a"),
		"CountRules":              errorOf(c.CountRules(ctx, "a")),
		"CountLibraryPanels":      errorOf(c.CountLibraryPanels(ctx, "a", 1)),
		"ChangePassword":          c.ChangePassword(ctx, "new"),
		"HomeDashboard":           errorOf(c.HomeDashboard(ctx)),
		"SetHomeDashboard":        c.SetHomeDashboard(ctx, "a"),
		"TokenIsTaken":            errorOf(c.TokenIsTaken(ctx, "a")),
		"ResourceHistory":         errorOf(c.ResourceHistory(ctx, servedAPI, "a")),
		"DashboardAPI":            errorOf(c.DashboardAPI(ctx)),
		"Resource":                errorOf(c.Resource(ctx, servedAPI, "v2", "a")),
		"ListResources":           c.ListResources(ctx, servedAPI, func(*Resource) {}),
		"SaveResource, new":       errorOf(c.SaveResource(ctx, servedAPI, "v2", metav1.ObjectMeta{Name: "a"}, json.RawMessage(`{}`))),
		"SaveResource":            errorOf(c.SaveResource(ctx, servedAPI, "v2", metav1.ObjectMeta{Name: "a", ResourceVersion: "1"}, json.RawMessage(`{}`))),
	}
	maps.Copy(calls, callEverything(ctx, c, "a"))
	return calls
}

func answeredWith(t *testing.T, code int, body string) *Client {
	return connect(t, Config{URL: serve(t, answering(code, "application/json", body)), Token: standin.Token})
}

// acceptedBy returns the methods that took the reply for Grafana's: their error, if any, doesn't mention a proxy.
func acceptedBy(calls map[string]error) []string {
	maps.DeleteFunc(calls, func(_ string, err error) bool {
		blamesProxy, _ := And(haveReason(api.ReasonGrafanaError), MatchError(ContainSubstring("proxy"))).Match(err)
		return blamesProxy && !IsNotFound(err)
	})
	return slices.Sorted(maps.Keys(calls))
}

func TestASuccessFromAProxyIsRejectedOnEveryRoute(t *testing.T) {
	// Discovery takes any such reply for an old Grafana, and a proxy may answer health checks itself.
	for body, tolerated := range map[string][]string{
		``:                                  {"DashboardAPI"},
		`OK`:                                {"DashboardAPI"},
		`"OK"`:                              {"DashboardAPI"},
		`<html>{"uid":"a","title":"A"}`:     {"DashboardAPI"},
		`[{"name":"upstream","up":true}]`:   {"DashboardAPI"},
		`{"message":"ok"}`:                  {"DashboardAPI", "Health"},
		`{"status":"ok","result":"done"}`:   {"DashboardAPI", "Health"},
		`{"status":200,"version":2,"id":7}`: {"DashboardAPI"},
		`{"error":null,"result":{}}`:        {"DashboardAPI", "Health"},
		// An organisation that has set no preferences has this reply too, and so has a folder with no rules.
		`{}`: {"CountRules", "DashboardAPI", "Health", "HomeDashboard"},
	} {
		t.Run(body, func(t *testing.T) {
			NewWithT(t).Expect(acceptedBy(callEveryRoute(t.Context(), answeredWith(t, http.StatusOK, body)))).To(Equal(tolerated))
		})
	}
}

func TestAProxysHealthReplyNamesNoGrafanaVersion(t *testing.T) {
	NewWithT(t).Expect(answeredWith(t, http.StatusOK, `{"status":"up","version":"3.4"}`).Health(t.Context())).To(BeEmpty())
}

func TestA404FromAProxyIsAcceptedOnlyOnOptionalRoutes(t *testing.T) {
	for _, body := range []string{
		``,
		`404 page not found`,
		`<html>Dashboard not found</html>`,
		`{}`,
		`{"message":"Not Found"}`,
		`{"message":"no Route matched with those values"}`,
		`{"statusCode":404,"error":"Not Found","message":"Route GET:/api/dashboards/uid/dashboard not found"}`,
		`{"message":"host dashboards.example.com not found"}`,
		`{"message":"service team-dashboard not found"}`,
		`{"kind":"Status","code":404,"message":"services \"grafana\" not found","details":{"name":"grafana","kind":"services"}}`,
	} {
		t.Run(body, func(t *testing.T) {
			NewWithT(t).Expect(acceptedBy(callEveryRoute(t.Context(), answeredWith(t, http.StatusNotFound, body)))).To(
				ConsistOf("Health", "DashboardAPI", "Annotations", "Annotate", "CountRules"))
		})
	}
}

func TestTheErrorNamesTheRequestAndWhatToCheck(t *testing.T) {
	const advice = ": the reply is not what Grafana's API sends; check the URL, and any proxy or login page in front of Grafana"
	g := NewWithT(t)
	g.Expect(answeredWith(t, http.StatusOK, "").DeleteDatasource(t.Context(), "loki")).To(
		MatchError("DELETE /api/datasources/uid/loki got 200" + advice))
	g.Expect(errorOf(answeredWith(t, http.StatusNotFound, `{"message":"no route"}`).Dashboard(t.Context(), "shop"))).To(
		MatchError(`GET /api/dashboards/uid/shop got 404 "no route"` + advice))
}

func TestOnlyGrafanas403MeansAMissingFolder(t *testing.T) {
	g := NewWithT(t)
	for _, body := range []string{``, `<html>Access denied</html>`, `RBAC: access denied`, `{"message":"Forbidden"}`} {
		g.Expect(errorOf(answeredWith(t, http.StatusForbidden, body).Folder(t.Context(), "a"))).To(haveReason(api.ReasonForbidden), body)
	}
	for _, body := range []string{
		`{"title":"Access denied","accessErrorId":"ACE1","message":"You'll need additional permissions to perform this action."}`,
		`{"message":"Access denied"}`,
		`{"message":"folders.folder.grafana.app \"a\" is forbidden"}`,
		`{"statusCode":403,"messageId":"folders.forbidden","message":"Forbidden"}`,
	} {
		g.Expect(answeredWith(t, http.StatusForbidden, body).Folder(t.Context(), "a")).To(BeNil(), body)
	}
}

func TestAPublicLinkIsDeletedOnlyOnceItIsGone(t *testing.T) {
	g, ctx, server := NewWithT(t), t.Context(), start(t, standin.Options{})
	client := connect(t, Config{URL: server.URL(), Token: standin.Token})
	g.Expect(server.Org(1).SaveDashboard(map[string]any{"uid": "shop", "title": "Shop"}, "")).To(Succeed())
	g.Expect(client.SaveShare(ctx, "shop", Share{IsEnabled: true})).To(Succeed())
	share, err := client.Share(ctx, "shop")
	g.Expect(err).NotTo(HaveOccurred())

	server.Inject(standin.Fault{Method: http.MethodDelete, Status: http.StatusOK, Times: 1})
	g.Expect(client.DeleteShare(ctx, "shop", share.UID)).To(And(haveReason(api.ReasonGrafanaError), MatchError(ContainSubstring("proxy"))))
	g.Expect(client.DeleteShare(ctx, "shop", share.UID)).To(Succeed())
	g.Expect(client.Share(ctx, "shop")).To(BeNil())
}

// Some version or setting of Grafana sends each of these, and the stand-in does not.
func TestGrafanasRarerRepliesAreAccepted(t *testing.T) {
	for _, test := range []struct {
		method string
		code   int
		body   string
	}{
		{"DeleteDashboard", 200, `{"title":"A","uid":"a","message":"Dashboard A moved to Recently deleted"}`},
		{"DeleteFolder", 200, `{"title":"A","id":1,"message":"Folder A deleted"}`},
		{"DeleteFolder", 200, `""`},
		{"SetFolderPermissions", 200, `{"message":"Dashboard permissions updated"}`},
		{"FolderCounts", 200, `{"folders":0}`},
		{"DeleteShare", 200, `null`},
		{"Share", 200, `null`},
		{"Annotations", 200, `null`},
		{"LibraryPanelUsers", 200, `{"result":null}`},
		{"History", 200, `{"continueToken":"","versions":null}`},
		{"HomeDashboard", 200, `{"theme":"dark","navbar":{"bookmarkUrls":[]}}`},
		{"ListResources", 200, `{"kind":"DashboardList","metadata":{}}`},
		{"Share", 404, `{"message":"Not found"}`},
		{"Dashboard", 404, `{"title":"Not found","message":"Dashboard not found"}`},
		{"Dashboard", 404, `{"message":"Folder not found","traceID":""}`},
		{"Folder", 404, `{"statusCode":404,"messageId":"folder.notFound","message":"Not found"}`},
		{"Folder", 404, `{"message":"folders.folder.grafana.app \"a\" not found"}`},
		{"Resource", 404, `{"kind":"Status","code":404,"reason":"NotFound","details":{"group":"dashboard.grafana.app","name":"a"}}`},
		{"Resource", 404, `{"kind":"Status","code":404,"reason":"NotFound"}`},
	} {
		NewWithT(t).Expect(callEveryRoute(t.Context(), answeredWith(t, test.code, test.body))).To(
			HaveKeyWithValue(test.method, Succeed()), "%v", test)
	}
	noVersions := answeredWith(t, http.StatusNotFound, `{"message":"No versions found for dashboardId 3"}`)
	NewWithT(t).Expect(errorOf(noVersions.History(t.Context(), "a"))).To(MatchError(IsNotFound, "IsNotFound"))
}

func TestTheStandInsErrorsAreRecognisedOnEveryProfile(t *testing.T) {
	all := []standin.Options{{NoNestedFolders: true, SubPath: "/api/folders"}}
	for _, profile := range standin.Profiles {
		all = append(all, standin.Options{Profile: profile})
	}
	for _, options := range all {
		client := connect(t, Config{URL: start(t, options).URL(), Token: standin.Token})
		served, err := client.DashboardAPI(t.Context())
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		for method, err := range callEveryRoute(t.Context(), client) {
			needsAPI := slices.Contains([]string{"Resource", "ResourceHistory", "ListResources", "SaveResource", "SaveResource, new"}, method)
			if err != nil && (!needsAPI || len(served.Versions) > 0) {
				NewWithT(t).Expect(err).NotTo(MatchError(ContainSubstring("proxy")), "%s on %+v", method, options)
			}
		}
	}
}
