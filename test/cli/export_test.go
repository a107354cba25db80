package cli

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func save(w *World, uid, title, folderUID string, more map[string]any) {
	w.T.Helper()
	content := map[string]any{"uid": uid, "title": title}
	for key, value := range more {
		content[key] = value
	}
	w.Expect(w.Org.SaveDashboard(content, folderUID)).To(Succeed())
}

// noise is text that gzip shrinks to about size bytes.
func noise(size int) map[string]any {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return map[string]any{"description": base64.StdEncoding.EncodeToString(random)}
}

func filesIn(g Gomega, dir string) map[string]string {
	files := map[string]string{}
	g.Expect(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	})).To(Succeed())
	return files
}

func build(w *World, dir string) string {
	built := execute(w, nil, "", cluster.Tool("kustomize"), "build", dir)
	expect(w, built, 0)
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

func TestAnExportAdoptsAllAsItIs(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		for _, f := range [][3]string{{"ci", "CI/CD", ""}, {"up", "..", "ci"}, {"deep", `${x} \ 店`, "up"}, {"parts", "true", ""}} {
			w.Expect(w.Org.CreateFolder(f[0], f[1], f[2])).To(Succeed())
		}
		for i, title := range []string{"../../../escape", "/etc/passwd", `..\..\x`, "Shop", "店", "Ünï", "nul", "123", "a=b, c: #d", strings.Repeat("long ", 37) + "x"} {
			save(w, fmt.Sprint("t", i), title, []string{"", "ci", "deep"}[i%3], nil)
		}
		save(w, "Case", "SHOP", "ci", map[string]any{"description": "${job} \u0085\u007f\u2028\ufffe\x00 \r\n 🙂 "})
		save(w, "case", "shop", "up", decoded(w, `{"__inputs": [{"name": "DS", "type": "datasource"}], "panels": [{"datasource": "${DS}"}]}`))
		save(w, "large", "Large", "", map[string]any{"description": strings.Repeat("over 1 MiB ", 120_000)})
		save(w, "quotes", "Quotes", "", map[string]any{"description": strings.Repeat(`<"`, 40_000)})
		w.Expect(w.Org.AddLibraryPanel("lib", "parts")).To(Succeed())
		save(w, "user", "User", "ci", decoded(w, `{"panels": [{"type": "row", "panels": [{"libraryPanel": {"uid": "lib"}}]}]}`))
		if hasV2(w) {
			for _, uid := range []string{"twin-a", "twin-b"} {
				w.Expect(w.Org.CreateFolder(uid, "Twin", "")).To(Succeed())
				save(w, uid+"1", "Twin", uid, nil)
				save(w, uid+"2", "Twin", uid, nil)
			}
			w.ExpectReady(w.Apply(Dashboard("second"), fmt.Sprintf("json: %q\nfolderUID: ci\ndeletionPolicy: Orphan", v2("A", ""))))
			w.Delete(Dashboard("second"))
			w.ExpectGone(Dashboard("second"))
		} else {
			for name, content := range realDashboards(w) {
				tree := decoded(w, content)
				delete(tree, "id")
				w.Expect(w.Org.SaveDashboard(tree, "parts")).To(Succeed(), name)
			}
		}
		before := contents(w.Org)

		parent := w.T.TempDir()
		dir := filepath.Join(parent, "a/b/c/out")
		expect(w, live(w, "", "export", dir, "--instance-selector", "instance=main"), 0,
			fmt.Sprintf("exported: %d, skipped: 0, failed: 0", len(before)), fmt.Sprintf("read %[1]d of %[1]d dashboards", w.Org.DashboardCount()))
		w.Expect(filesIn(w, parent)).To(HaveLen(len(filesIn(w, dir))))
		for name := range filesIn(w, dir) {
			w.Expect(name).To(MatchRegexp(`^([a-z0-9-]{1,42}/)*[a-z0-9-]{1,42}\.(yaml|json|json\.gz)$`))
		}
		again := w.T.TempDir()
		expect(w, live(w, "", "export", again, "--instance-selector", "instance=main"), 0)
		w.Expect(filesIn(w, again)).To(Equal(filesIn(w, dir)))

		built := build(w, dir)
		expect(w, offline(w, built, "lint", "-"), 0, "errors: 0, warnings: 0")
		w.Expect(decoded(w, diff(w, built, "-o", "json").Out)["objects"]).To(And(
			HaveLen(len(before)), HaveEach(And(HaveKeyWithValue("action", "adopt"), HaveKeyWithValue("changes", BeEmpty())))))

		w.Kubectl("", "apply", "-k", dir)
		awaitAllReady(w)
		w.Expect(contents(w.Org)).To(Equal(before))
		expect(w, diff(w, built), 0, nothing)
	})
}

func TestExportSaysWhatItLeavesOut(t *testing.T) {
	w := New(t, latest)
	apply(w, ours("GrafanaFolder", "team", "uid: team")+dashboard("held", JSON("held", "Held"), "folder: Made"))
	save(w, "file", "File", "", nil)
	w.Expect(w.Org.SetProvisioned("file", true)).To(Succeed())
	save(w, "in-held", "In a held folder", "team", nil)
	save(w, "in-made", "In a folder made for a path", w.Held("held").FolderUID, nil)
	save(w, "dense", "Dense", "", noise(300<<10))
	save(w, "huge", "Huge", "", noise(1100<<10))
	save(w, "dangling", "Dangling", "", decoded(w, `{"panels": [{"libraryPanel": {"uid": "gone"}}]}`))
	before, dir := contents(w.Org), t.TempDir()

	ran := live(w, "", "export", dir, "-o", "json")
	expect(w, ran, 1)
	told := func(uid, result, message string) OmegaMatcher {
		return And(HaveKeyWithValue("uid", uid), HaveKeyWithValue("result", result), HaveKeyWithValue("message", ContainSubstring(message)))
	}
	w.Expect(decoded(w, ran.Out)["objects"]).To(ContainElements(
		told("held", "skipped", w.Namespace+"/held"), told("team", "skipped", w.Namespace+"/team"), told("file", "skipped", "provisioned"),
		told("dense", "exported", "--server-side"), told("huge", "failed", "ConfigMap holds 1024"), told("dangling", "failed", "gone")))
	built := build(w, dir)
	apply(w, built, "--server-side")
	expect(w, diff(w, built), 0, nothing+"unchanged: 4")
	w.Expect(contents(w.Org)).To(Equal(before))
}

func TestExportNeverOverwritesOrLeavesHalf(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	save(w, "a", "A", "", nil)
	save(w, "b", "B", "", nil)
	mine := map[string]string{"kustomization.yaml": "mine"}
	dir := w.Files(mine)
	expect(w, live(w, "", "export", dir), 2, "not empty")
	expect(w, live(w, "", "export", filepath.Join(dir, "kustomization.yaml")), 2, "not a directory")

	w.Grafana.Inject(standin.Fault{PathPrefix: "/api/dashboards/uid/b", Status: 500})
	expect(w, live(w, "", "export", filepath.Join(dir, "out")), 2, "dashboard b", "nothing was written")
	w.Expect(filepath.Join(dir, "out")).NotTo(BeADirectory())
	w.Expect(filesIn(w, dir)).To(Equal(mine))
}

func TestExportReadsEveryPage(t *testing.T) {
	t.Parallel()
	w := Prepare(t, standin.Options{Profile: standin.Grafana11})
	const pastOnePage = 5001
	for i := range pastOnePage {
		uid := fmt.Sprint("d", i)
		save(w, uid, uid, "", nil)
		w.Expect(w.Org.SetProvisioned(uid, uid != "d999")).To(Succeed()) // which is the last by title
	}
	expect(w, live(w, "", "export", t.TempDir()), 0, "exported: 1, skipped: 5000,")
}
