package standin_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

func TestAlertRulesKeepAFolderButNotItsLibraryPanels(t *testing.T) {
	onEachProfile(t, func(f fixture, profile standin.Profile) {
		f.Expect(f.org.CreateFolder("folder", "Folder", "")).To(Succeed())
		f.Expect(f.org.AddAlertRule("rule", "folder")).To(Succeed())
		f.Expect(f.org.AddLibraryPanel("panel", "folder")).To(Succeed())
		want := `{"folders": 0, "dashboards": 0, "library_elements": 1, "alertrules": 1}`
		switch profile {
		case standin.Grafana11:
			want = `{"folder": 0, "dashboard": 0, "librarypanel": 1, "alertrule": 1}`
		case standin.Grafana131:
			want = `{"folders": 0, "dashboards": 0, "library_elements": 1, "alertrules": 0}`
		}
		f.Expect(f.get("/api/folders/folder/counts").Text).To(MatchJSON(want))

		f.Expect(f.do(http.MethodDelete, "/api/folders/folder", nil)).To(answer(http.StatusBadRequest, "folder.not-empty"))
		f.Expect(f.org.HasAlertRule("rule")).To(BeTrue())
		f.Expect(f.org.HasLibraryPanel("panel")).To(BeFalse())

		f.Expect(f.do(http.MethodDelete, "/api/folders/folder?forceDeleteRules=true", nil).Code).To(Equal(http.StatusOK))
		f.Expect(f.org.HasAlertRule("rule")).To(BeFalse())
	})
}

func TestOrgMethodsFollowTheFolderRules(t *testing.T) {
	f := start(t, standin.Options{Profile: standin.Grafana11})
	parent := ""
	for _, uid := range []string{"1", "2", "3", "4"} {
		f.Expect(f.org.CreateFolder(uid, uid, parent)).To(Succeed())
		parent = uid
	}
	f.Expect(f.org.CreateFolder("top", "Top", "")).To(Succeed())
	f.Expect(f.org.CreateFolder("sub", "Sub", "top")).To(Succeed())

	f.Expect(f.org.RenameFolder("top", "1")).To(MatchError(ContainSubstring("same name")))
	f.Expect(f.org.MoveFolder("top", "4")).To(MatchError(ContainSubstring("depth")))
	f.Expect(f.org.MoveFolder("top", "3")).To(Succeed())
	f.Expect(f.org.CreateFolder("again", "Top", "")).To(Succeed(), "the title is free once its folder has moved")

	grants := []standin.Permission{{TeamID: 7, Permission: 2}}
	f.Expect(f.org.SetFolderPermissions("again", grants)).To(Succeed())
	f.Expect(f.org.DeleteFolder("1")).To(Succeed())
	f.Expect(f.org.Folders()).To(ConsistOf(And(HaveField("UID", "again"), HaveField("Permissions", grants))))
}

func TestDatasourceHelpers(t *testing.T) {
	f := start(t, standin.Options{})
	f.Expect(f.org.AddDatasource(standin.Datasource{UID: "file", Name: "File", Type: "loki", IsDefault: true, ReadOnly: true})).To(Succeed())
	f.Expect(f.org.AddDatasource(standin.Datasource{UID: "own", Name: "Own", Type: "loki", SecureJSONData: map[string]string{"key": "secret"}})).To(Succeed())
	f.Expect(f.org.EditDatasource("own", func(d *standin.Datasource) { d.IsDefault = true })).To(Succeed())
	f.Expect(f.org.Datasources()).To(HaveExactElements(
		HaveField("IsDefault", false),
		And(HaveField("IsDefault", true), HaveField("Version", int64(2)), HaveField("SecureJSONData", HaveKeyWithValue("key", "secret")))))

	f.Expect(f.do(http.MethodPut, "/api/datasources/uid/file", object{}).Code).To(Equal(http.StatusForbidden))
	f.Expect(f.org.DeleteDatasource("file")).To(MatchError(ContainSubstring("read-only")))
	f.Expect(f.org.DeleteDatasource("own")).To(Succeed())
	f.Expect(f.get("/api/datasources/name/Own").Code).To(Equal(http.StatusNotFound))
}

func TestLibraryPanelHelpers(t *testing.T) {
	f := start(t, standin.Options{})
	for _, uid := range []string{"a", "b", "c"} {
		f.Expect(f.org.AddLibraryPanel(uid, "")).To(Succeed())
	}
	f.Expect(f.get("/api/library-elements?perPage=2&page=2").Text).To(And(
		ContainSubstring(`"totalCount":3`), ContainSubstring(`"name":"c"`), Not(ContainSubstring(`"name":"b"`))))

	f.Expect(f.org.EditLibraryPanel("a", func(model object) { model["title"] = "Edited" })).To(Succeed())
	f.Expect(f.org.DeleteLibraryPanel("b")).To(Succeed())
	f.Expect(f.org.LibraryPanels()).To(HaveExactElements(
		And(HaveField("Version", int64(2)), HaveField("Model", HaveKeyWithValue("title", "Edited"))), HaveField("UID", "c")))
}

func TestDashboardPermissionsMakeNoVersion(t *testing.T) {
	f := start(t, standin.Options{})
	f.Expect(f.org.SaveDashboard(titled("one"), "")).To(Succeed())
	grants := []standin.Permission{{TeamID: 7, Permission: 2}}
	f.Expect(f.org.SetDashboardPermissions("one", grants)).To(Succeed())
	f.Expect(f.stored("one")).To(And(HaveField("Permissions", grants), HaveField("Version", int64(1))))
	f.Expect(f.org.SetDashboardPermissions("none", grants)).To(MatchError(ContainSubstring("not found")))
}

func TestAFoldersRulesAreListedWhetherOrNotTheyAreCounted(t *testing.T) {
	onEachProfile(t, func(f fixture, _ standin.Profile) {
		f.Expect(f.org.CreateFolder("folder", "Folder", "")).To(Succeed())
		f.Expect(f.org.AddAlertRule("rule", "folder")).To(Succeed())
		f.Expect(f.get("/api/ruler/grafana/api/v1/rules/folder").Text).To(
			MatchJSON(`{"Folder": [{"name": "rule", "interval": "1m", "rules": [{"grafana_alert": {"uid": "rule", "namespace_uid": "folder"}}]}]}`))
	})
}
