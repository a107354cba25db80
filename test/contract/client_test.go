package contract

import (
	"net/url"
	"testing"

	"github.com/grafana/grafana-openapi-client-go/client"
	"github.com/grafana/grafana-openapi-client-go/client/annotations"
	"github.com/grafana/grafana-openapi-client-go/client/dashboards"
	"github.com/grafana/grafana-openapi-client-go/client/search"
	"github.com/grafana/grafana-openapi-client-go/models"
	. "github.com/onsi/gomega"
)

func (g *grafana) officialClient() *client.GrafanaHTTPAPI {
	g.t.Helper()
	base, err := url.Parse(g.url)
	g.Expect(err).NotTo(HaveOccurred())
	config := &client.TransportConfig{
		Host: base.Host, BasePath: base.Path + "/api", Schemes: []string{base.Scheme}, APIKey: g.token, Client: httpClient,
	}
	if g.token == "" {
		config.BasicAuth = url.UserPassword(g.user, g.password)
	}
	return client.NewHTTPClientWithConfig(nil, config)
}

func TestOfficialClientParsesDashboards(t *testing.T) {
	onEach(t, func(g *grafana) {
		api, folder := g.officialClient(), g.folder("")
		uid, dashboard := g.newDashboard()
		command := &models.SaveDashboardCommand{Dashboard: dashboard, FolderUID: folder}
		g.Expect(api.Dashboards.PostDashboard(command)).To(HaveField("Payload.UID", HaveValue(Equal(uid))))
		g.Expect(api.Dashboards.GetDashboardByUID(uid)).To(HaveField("Payload.Meta.FolderUID", folder))
		g.Expect(api.Dashboards.GetDashboardVersionByUID(uid, 1)).To(HaveField("Payload.Version", BeEquivalentTo(1)))
		g.eventually(func() (*search.SearchOK, error) {
			return api.Search.Search(search.NewSearchParams().WithDashboardUIDs([]string{uid}))
		}).Should(HaveField("Payload", ConsistOf(HaveField("UID", uid))))

		versions, err := api.Dashboards.GetDashboardVersionsByUID(dashboards.NewGetDashboardVersionsByUIDParams().WithUID(uid))
		if g.atLeast(11, 6) {
			g.Expect(versions, err).To(HaveField("Payload.Versions", HaveLen(1)))
		} else if !g.atLeast(11, 5) {
			g.Expect(err).To(MatchError(ContainSubstring("cannot unmarshal array")))
		}
		g.Expect(api.Dashboards.DeleteDashboardByUID(uid)).To(HaveField("Payload.Title", HaveValue(Equal(dashboard["title"]))))
	})
}

func TestOfficialClientParsesOtherObjects(t *testing.T) {
	onEach(t, func(g *grafana) {
		api, folder := g.officialClient(), g.folder("")
		g.Expect(api.Health.GetHealth()).To(HaveField("Payload.Database", "ok"))
		g.Expect(api.Folders.GetFolderByUID(folder)).To(HaveField("Payload.UID", folder))
		g.Expect(api.Folders.GetFolderPermissionList(folder)).To(HaveField("Payload", ContainElement(HaveField("Role", "Viewer"))))

		panel := g.libraryPanelIn(folder)
		g.Expect(api.LibraryElements.GetLibraryElementByUID(panel)).To(HaveField("Payload.Result.Name", panel))
		g.Expect(api.Folders.GetFolderDescendantCounts(folder)).To(HaveField("Payload", ContainElement(BeEquivalentTo(1))))

		_, datasource := g.newDatasource()
		uid := g.ok(g.post("/api/datasources", datasource)).text("datasource", "uid")
		g.Expect(api.Datasources.GetDataSourceByUID(uid)).To(HaveField("Payload.Type", "prometheus"))
		g.Expect(api.Datasources.GetDataSourceByName(uid)).To(HaveField("Payload.UID", uid))

		tag := random()
		g.annotate(object{"text": "text", "tags": []string{tag}})
		g.Expect(api.Annotations.GetAnnotations(annotations.NewGetAnnotationsParams().WithTags([]string{tag}))).
			To(HaveField("Payload", ConsistOf(HaveField("Text", "text"))))
	})
}
