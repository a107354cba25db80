package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

// Hashboard tells Grafana's replies from a proxy's by the wording and fields that these tests check.

func (g *grafana) expectMessage(r response, code int, pattern string) {
	g.t.Helper()
	g.Expect(r).To(answer(code))
	g.Expect(r.text("message")).To(MatchRegexp("(?i)" + pattern))
}

func TestADeleteAndA404NameTheKindOfObject(t *testing.T) {
	onEach(t, func(g *grafana) {
		datasourcePath, datasource := g.newDatasource()
		g.ok(g.post("/api/datasources", datasource))
		for kind, path := range map[string]string{
			"dashboard":       dashboardPath(g.dashboardIn("")),
			"folder":          folderPath(g.folder("")),
			"data source":     datasourcePath,
			"library element": libraryPath(g.libraryPanelIn("")),
		} {
			g.expectMessage(g.delete(path), http.StatusOK, kind+".*deleted")
			g.eventually(func() response { return g.get(path) }).Should(answer(http.StatusNotFound))
			g.expectMessage(g.get(path), http.StatusNotFound, kind+" (not|could not be) found")
		}
	})
}

func TestAnUnknownRouteNamesNoObject(t *testing.T) {
	onEach(t, func(g *grafana) {
		r := g.get("/api/" + random())
		g.Expect(r).To(answer(http.StatusNotFound))
		g.Expect(r.text("message")).To(Equal("Not found"))
	})
}

func TestAWriteIsAcknowledgedWithTheObjectOrByName(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		g.Expect(g.ok(g.save(dashboard, nil)).at()).To(And(HaveKeyWithValue("uid", uid), HaveKey("version")))

		folder, created := g.createFolder(random(), "")
		for _, r := range []response{created, g.put(folderPath(folder), object{"title": random(), "overwrite": true})} {
			g.Expect(g.ok(r).at()).To(And(HaveKeyWithValue("uid", folder), HaveKey("title")))
		}

		datasourcePath, datasource := g.newDatasource()
		for _, r := range []response{g.post("/api/datasources", datasource), g.put(datasourcePath, datasource)} {
			g.Expect(g.ok(r).at()).To(And(HaveKey("id"), HaveKey("datasource")))
		}

		panel := g.libraryPanelIn("")
		g.Expect(g.ok(g.patch(libraryPath(panel), with(libraryPanel(panel, panel, ""), object{"version": 1}))).text("result", "uid")).To(Equal(panel))

		viewers := object{"items": []object{{"role": "Viewer", "permission": 1}}}
		for _, path := range []string{dashboardPath(uid), folderPath(folder)} {
			g.expectMessage(g.post(path+"/permissions", viewers), http.StatusOK, "permissions updated")
		}
	})
}

func TestAnEmptyFolderAndAnUnusedPanelStillHaveTheirFields(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.Expect(g.ok(g.get(folderPath(g.folder("")) + "/counts")).at()).To(HaveKey(MatchRegexp("^(dashboard|folder)s?$")))
		g.Expect(g.ok(g.get(libraryPath(g.libraryPanelIn("")) + "/connections")).at()).To(HaveKey("result"))
	})
}
