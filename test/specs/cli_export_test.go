package specs

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("hashboard export", Label("cli"), func() {
	// The next spec covers the versions in between, and costs much less.
	ItOnOldestAndNewestProfile("writes manifests that adopt everything as it is", func(grafana standin.Options) {
		env := Start(grafana)
		for _, f := range [][3]string{{"ci", "CI/CD", ""}, {"up", "..", "ci"}, {"deep", `${x} \ 店`, "up"}, {"parts", "true", ""}} {
			Expect(env.Org.CreateFolder(f[0], f[1], f[2])).To(Succeed())
		}
		for i, title := range []string{"../../../escape", "/etc/passwd", `..\..\x`, "Shop", "店", "Ünï", "nul", "123", "a=b, c: #d", strings.Repeat("long ", 37) + "x"} {
			saveContent(env, fmt.Sprint("t", i), title, []string{"", "ci", "deep"}[i%3], nil)
		}
		saveContent(env, "Case", "SHOP", "ci", map[string]any{"description": "${job} \u0085\u007f\u2028\ufffe\x00 \r\n 🙂 "})
		saveContent(env, "case", "shop", "up", decoded(`{"__inputs": [{"name": "DS", "type": "datasource"}], "panels": [{"datasource": "${DS}"}]}`))
		saveContent(env, "large", "Large", "", map[string]any{"description": strings.Repeat("over 1 MiB ", 120_000)})
		saveContent(env, "quotes", "Quotes", "", map[string]any{"description": strings.Repeat(`<"`, 40_000)})
		Expect(env.Org.AddLibraryPanel("lib", "parts")).To(Succeed())
		saveContent(env, "user", "User", "ci", decoded(`{"panels": [{"type": "row", "panels": [{"libraryPanel": {"uid": "lib"}}]}]}`))
		if hasV2(grafana) {
			for _, uid := range []string{"twin-a", "twin-b"} {
				Expect(env.Org.CreateFolder(uid, "Twin", "")).To(Succeed())
				saveContent(env, uid+"1", "Twin", uid, nil)
				saveContent(env, uid+"2", "Twin", uid, nil)
			}
			env.ExpectReady(env.Apply(Dashboard("second"), fmt.Sprintf("json: %q\nfolderUID: ci\ndeletionPolicy: Orphan", v2WithPanel("A", ""))))
			env.Delete(Dashboard("second"))
			env.ExpectGone(Dashboard("second"))
		} else {
			for name, content := range realDashboards() {
				tree := decoded(content)
				delete(tree, "id")
				Expect(env.Org.SaveDashboard(tree, "parts")).To(Succeed(), name)
			}
		}
		before := contents(env.Org)

		parent := GinkgoT().TempDir()
		dir := filepath.Join(parent, "a/b/c/out")
		expectExit(runAgainstGrafana(env, "", "export", dir, "--instance-selector", "instance=main"), 0,
			fmt.Sprintf("exported: %d, skipped: 0, failed: 0", len(before)), fmt.Sprintf("read %[1]d of %[1]d dashboards", env.Org.DashboardCount()))
		Expect(filesIn(parent)).To(HaveLen(len(filesIn(dir))))
		for name := range filesIn(dir) {
			Expect(name).To(MatchRegexp(`^([a-z0-9-]{1,42}/)*[a-z0-9-]{1,42}\.(yaml|json|json\.gz)$`))
		}
		again := GinkgoT().TempDir()
		expectExit(runAgainstGrafana(env, "", "export", again, "--instance-selector", "instance=main"), 0)
		Expect(filesIn(again)).To(Equal(filesIn(dir)))

		built := kustomizeOutput(dir)
		// Grafana ignores __inputs in a stored dashboard, so that one's datasource was undefined there too.
		expectExit(runOffline(built, "lint", "-"), 0, `takes its datasource from "DS"`, "errors: 0, warnings: 1\n")
		Expect(decoded(runDiff(env, built, "-o", "json").Out)["objects"]).To(And(
			HaveLen(len(before)), HaveEach(And(HaveKeyWithValue("action", "adopt"), HaveKeyWithValue("changes", BeEmpty())))))

		env.Kubectl("", "apply", "-k", dir)
		awaitAllReady(env)
		Expect(contents(env.Org)).To(Equal(before))
		expectExit(runDiff(env, built), 0, noChanges)
	})

	Describe("keeps each dashboard in its schema, as diff does", func() {
		for _, profile := range []standin.Profile{standin.Grafana115, standin.Grafana120, standin.Grafana12, standin.Grafana131} {
			It("on Grafana "+string(profile), func() {
				env := Start(standin.Options{Profile: profile})
				for _, title := range []string{"First", "Second"} {
					saveContent(env, "classic", title, "", decoded(`{"panels": [{"id": 1, "type": "text", "options": {"content": "Hello"}}]}`))
				}
				if profile != standin.Grafana115 {
					Expect(env.Org.CreateFolder("team", "Team", "")).To(Succeed())
					saveContent(env, "tabs", "Tabs", "team", nil)
					Expect(env.Org.SaveAsV2InBrowser("tabs", func(spec map[string]any) { spec["layout"] = map[string]any{"kind": "TabsLayout"} })).To(Succeed())
				}
				before, dir := contents(env.Org), GinkgoT().TempDir()

				expectExit(runAgainstGrafana(env, "", "export", dir), 0, "skipped: 0, failed: 0")
				built := kustomizeOutput(dir)
				Expect(decoded(runDiff(env, built, "-o", "json").Out)["objects"]).To(And(
					HaveLen(len(before)), HaveEach(And(HaveKeyWithValue("action", "adopt"), HaveKeyWithValue("changes", BeEmpty())))))
				applyAndWait(env, built)
				Expect(contents(env.Org)).To(Equal(before))
				expectExit(runDiff(env, built), 0, noChanges)
			})
		}
	})

	It("says what it leaves out", func() {
		env := Start(latest)
		applyAndWait(env, resourceManifest("GrafanaFolder", "team", "uid: team")+dashboardManifest("held", JSON("held", "Held"), "folder: Made"))
		saveContent(env, "file", "File", "", nil)
		Expect(env.Org.SetProvisioned("file", true)).To(Succeed())
		saveContent(env, "in-held", "In a held folder", "team", nil)
		saveContent(env, "in-made", "In a folder made for a path", env.InGrafana("held").FolderUID, nil)
		saveContent(env, "dense", "Dense", "", noise(300<<10))
		saveContent(env, "huge", "Huge", "", noise(1100<<10))
		saveContent(env, "dangling", "Dangling", "", decoded(`{"panels": [{"libraryPanel": {"uid": "gone"}}]}`))
		before, dir := contents(env.Org), GinkgoT().TempDir()

		ran := runAgainstGrafana(env, "", "export", dir, "-o", "json")
		expectExit(ran, 1)
		told := func(uid, commandResult, message string) OmegaMatcher {
			return And(HaveKeyWithValue("uid", uid), HaveKeyWithValue("result", commandResult), HaveKeyWithValue("message", ContainSubstring(message)))
		}
		Expect(decoded(ran.Out)["objects"]).To(ContainElements(
			told("held", "skipped", env.Namespace+"/held"), told("team", "skipped", env.Namespace+"/team"), told("file", "skipped", "provisioned"),
			told("dense", "exported", "--server-side"), told("huge", "failed", "ConfigMap holds 1024"), told("dangling", "failed", "gone")))
		built := kustomizeOutput(dir)
		applyAndWait(env, built, "--server-side")
		expectExit(runDiff(env, built), 0, noChanges+"unchanged: 4")
		Expect(contents(env.Org)).To(Equal(before))
	})

	It("leaves another tool's dashboard, as diff does", func() {
		env := Prepare(latest)
		saveContent(env, "shop", "Shop", "", nil)
		Expect(env.Org.SetManager("shop", standin.Manager{Kind: "terraform", ID: "infra"})).To(Succeed())
		expectExit(runAgainstGrafana(env, "", "export", GinkgoT().TempDir()), 0, "Terraform", "exported: 0, skipped: 1")
		Expect(runDiff(env, dashboardManifest("shop", JSON("shop", "Ours"), "adopt: true")).Out).To(And(ContainSubstring("Terraform"), ContainSubstring("refused: 1")))
	})

	// Grafana 11.6 can hold a v2 dashboard behind a feature toggle, and its /apis are not used.
	It("goes on past a v2 dashboard that it can't read", func() {
		env := Prepare(standin.Options{Profile: standin.Grafana115})
		saveContent(env, "a", "A", "", nil)
		saveContent(env, "b", "B", "", nil)
		Expect(env.Org.SaveAsV2InBrowser("b", func(map[string]any) {})).To(Succeed())
		expectExit(runAgainstGrafana(env, "", "export", GinkgoT().TempDir()), 1, "Grafana 12", "exported: 1, skipped: 0, failed: 1")
	})

	It("reads a dashboard whose history is larger than a reply may be", func() {
		env := Prepare(standin.Options{Profile: standin.Grafana11})
		for range 20 {
			saveContent(env, "large", "Large", "", map[string]any{"description": strings.Repeat("a", 1700<<10)})
		}
		expectExit(runAgainstGrafana(env, "", "export", GinkgoT().TempDir()), 0, "exported: 1")
	})

	It("never overwrites files, or leaves half an export", func() {
		env := Prepare(latest)
		saveContent(env, "a", "A", "", nil)
		saveContent(env, "b", "B", "", nil)
		mine := map[string]string{"kustomization.yaml": "mine"}
		dir := Files(mine)
		expectExit(runAgainstGrafana(env, "", "export", dir), 2, "not empty")
		expectExit(runAgainstGrafana(env, "", "export", filepath.Join(dir, "kustomization.yaml")), 2, "not a directory")

		env.Grafana.Inject(standin.Fault{PathPrefix: "/api/dashboards/uid/b", Status: 500})
		expectExit(runAgainstGrafana(env, "", "export", filepath.Join(dir, "out")), 2, "dashboard b", "nothing was written")
		Expect(filepath.Join(dir, "out")).NotTo(BeADirectory())
		Expect(filesIn(dir)).To(Equal(mine))
	})

	It("reads every page of dashboards", func() {
		env := Prepare(standin.Options{Profile: standin.Grafana11})
		const pastOnePage = 5001
		for i := range pastOnePage {
			uid := fmt.Sprint("d", i)
			saveContent(env, uid, uid, "", nil)
			Expect(env.Org.SetProvisioned(uid, uid != "d999")).To(Succeed()) // which is the last by title
		}
		expectExit(runAgainstGrafana(env, "", "export", GinkgoT().TempDir()), 0, "exported: 1, skipped: 5000,")
	})
})

func saveContent(env *Env, uid, title, folderUID string, more map[string]any) {
	GinkgoHelper()
	content := map[string]any{"uid": uid, "title": title}
	for key, value := range more {
		content[key] = value
	}
	Expect(env.Org.SaveDashboard(content, folderUID)).To(Succeed())
}

// noise is text that gzip shrinks to about size bytes.
func noise(size int) map[string]any {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return map[string]any{"description": base64.StdEncoding.EncodeToString(random)}
}

func filesIn(dir string) map[string]string {
	files := map[string]string{}
	Expect(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	})).To(Succeed())
	return files
}

func kustomizeOutput(dir string) string {
	built := execute(nil, "", cluster.Tool("kustomize"), "build", dir)
	expectExit(built, 0)
	return built.Out
}

// contents is all that people see in Grafana.
func contents(org *standin.Org) map[string]any {
	seen := map[string]any{}
	for _, d := range org.Dashboards() {
		for _, key := range []string{"version", "__hashboard", "__inputs", "__requires", "__elements"} {
			delete(d.JSON, key)
		}
		seen["dashboard "+d.UID] = []any{d.ID, d.FolderUID, d.JSON, strings.HasPrefix(d.APIVersion, "v2")}
	}
	for _, f := range org.Folders() {
		seen["folder "+f.UID] = []any{f.ID, f.ParentUID, f.Title}
	}
	for _, p := range org.LibraryPanels() {
		delete(p.Model, "__hashboard")
		seen["panel "+p.UID] = []any{p.ID, p.FolderUID, p.Name, p.Model}
	}
	return seen
}
