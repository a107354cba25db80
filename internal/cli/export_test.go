package cli

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

func TestExportAddsDatasourcesAndPermissionsOnlyIfAsked(t *testing.T) {
	c := newCheckout(t, newest, nil)
	c.Expect(c.org.AddDatasource(standin.Datasource{
		UID: "db", Name: "Orders", Type: "mysql", Access: "proxy", URL: "https://me:hunter2@db", SecureJSONData: map[string]string{"password": "hunter2"},
		JSONData: map[string]any{"apiKey": "hunter2", "tokenUrl": "https://login", "maxOpenConns": 5},
	})).To(Succeed())
	c.Expect(c.org.CreateFolder("team", "Team", "")).To(Succeed())
	c.Expect(c.org.SaveDashboard(map[string]any{"uid": "shop", "title": "Shop"}, "team")).To(Succeed())
	c.Expect(c.org.SetFolderPermissions("team", []standin.Permission{{Role: "Viewer", Permission: 1}})).To(Succeed())
	c.Expect(c.org.CreateTeam("payments", "")).To(Succeed())
	c.Expect(c.org.SetDashboardPermissions("shop", []standin.Permission{
		{TeamID: 1, Permission: 2}, {UserID: c.org.AddUser("viewer", "viewer@example.com"), Permission: 1}, {UserID: 77, Permission: 4},
	})).To(Succeed())
	exported := func() (all string) {
		names, _ := filepath.Glob(filepath.Join(c.dir, "*", "*.yaml"))
		for _, name := range names {
			text, _ := os.ReadFile(name)
			all += string(text)
		}
		return all
	}

	c.Expect(c.succeeds("export")).To(ContainSubstring("exported: 2,"))
	c.Expect(exported()).To(And(ContainSubstring("GrafanaFolder"), Not(ContainSubstring("permissions"))))

	c.dir = t.TempDir()
	c.Expect(c.succeeds("export", "--datasources", "--permissions")).To(And(
		ContainSubstring("with the keys password, url, jsonData.apiKey"), ContainSubstring("given by id"), ContainSubstring("exported: 4,")))
	c.Expect(exported()).To(And(
		Not(ContainSubstring("hunter2")), ContainSubstring("targetPath: secureJsonData.password"), ContainSubstring("tokenUrl: https://login"),
		ContainSubstring(`{"items":[{"user":"viewer","permission":"View"},{"team":"payments","permission":"Edit"},{"userId":77,"permission":"Admin"}]}`),
		ContainSubstring(`{"items":[{"role":"Viewer","permission":"View"}]}`)))
	out, _ := c.run("diff")
	c.Expect(out).To(And(ContainSubstring("create: 0, update: 0, adopt: 4, refused: 0"), Not(ContainSubstring("\n  "))))
}
