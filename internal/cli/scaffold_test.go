package cli

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// inFolderWith makes a new working directory with these files.
func inFolderWith(t *testing.T, files map[string]string) *WithT {
	inTree(t, files)
	return NewWithT(t)
}

func filesHere(g *WithT) map[string]string {
	files := map[string]string{}
	g.Expect(fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if files[name] = ""; err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(name)
			files[name] = string(content)
		}
		return err
	})).To(Succeed())
	return files
}

func runScaffold(args ...string) (string, error) {
	var out strings.Builder
	command := New(crds)
	command.SetOut(&out)
	command.SetErr(&out)
	command.SetArgs(args)
	err := command.Execute()
	return out.String(), err
}

func TestInitWritesAKustomizationThatPassesLint(t *testing.T) {
	for flag, want := range map[string]string{
		"--url=":                             "persistentVolumeClaim",
		"--url=https://g.example.com/a%20b/": `url: "https://g.example.com/a%20b/"`,
		"--instance-selector=team=a":         "team: a",
	} {
		g := inFolderWith(t, nil)
		g.Expect(runScaffold("init", "new/boards", flag)).To(ContainSubstring("wrote new/boards/kustomization.yaml"))
		files := filesHere(g)
		g.Expect(files).To(ContainElement(ContainSubstring(want)))
		g.Expect(lintText("", "new/boards")).To(ContainSubstring("errors: 0"), flag)
		g.Expect(runScaffold("render", "new/boards")).To(ContainSubstring(`"title": "Welcome"`))

		_, err := runScaffold("init", "new/boards")
		g.Expect(err).To(MatchError(ContainSubstring("hashboard add")))
		g.Expect(filesHere(g)).To(Equal(files))
	}
}

func TestInitThatFailsLeavesNothing(t *testing.T) {
	g := inFolderWith(t, map[string]string{"used/welcome.json": "mine"})
	before := filesHere(g)
	for args, want := range map[string]string{
		"used":                                  "used/welcome.json exists",
		"new --url grafana.example.com":         "http://",
		"new --url https://me:pw@g.example.com": "no login",
		"new --instance-selector a=b=c":         "--instance-selector",
	} {
		_, err := runScaffold(append([]string{"init"}, strings.Fields(args)...)...)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(filesHere(g)).To(Equal(before))
	}
}

func TestAddTakesADashboardHoweverItWasSaved(t *testing.T) {
	for file, content := range map[string]string{
		"Downloads/Shop-1767225600000.json": shop,
		"Shop .JSON":                        "\uFEFF" + shop + "\r\n",
		"shop.yaml":                         "uid: shop\ntitle: Shop\n",
		"ショップ.json":                         shop,
		"boards/own/Shop.json":              shop,
		"boards/shop.json":                  "\xff\xfe" + strings.Join(strings.Split(shop, ""), "\x00") + "\x00",
	} {
		g := inFolderWith(t, map[string]string{file: content})
		g.Expect(runScaffold("init", "boards")).Error().NotTo(HaveOccurred())
		out, err := runScaffold("add", file, "boards", "--folder", "Shop: EU/#1", "--adopt")
		g.Expect(strings.Count(out, "wrote "), err).To(Equal(map[bool]int{true: 2, false: 3}[strings.HasPrefix(file, "boards/")]), file)
		g.Expect(filesHere(g)["boards/shop-dashboard.yaml"]).To(And(ContainSubstring("instance: main"), ContainSubstring("adopt: true"), ContainSubstring("Shop: EU/#1")))
		g.Expect(lintText("", "boards")).To(ContainSubstring("errors: 0, warnings: 0"), file)
		g.Expect(runScaffold("render", "boards")).To(ContainSubstring(`"title": "Shop"`))
	}
}

func TestAddOnlyAddsLinesAndFollowsTheOtherDashboards(t *testing.T) {
	const kustomization = "# Ours.\r\nresources:\r\n    - cart.yaml # first\r\n\r\nnamePrefix: eu-\r\n"
	g := inFolderWith(t, map[string]string{
		"shop.json": shop, "boards/kustomization.yml": kustomization,
		"boards/cart.yaml": strings.Replace(dashboard("cart", `json: '{"title": "Cart"}', instanceSelector: {matchLabels: {team: a}}, allowCrossNamespaceImport: true`), "cart}", "cart, namespace: team-a}", 1),
	})
	g.Expect(runScaffold("add", "shop.json", "boards")).Error().NotTo(HaveOccurred())
	files := filesHere(g)
	g.Expect(files["boards/kustomization.yml"]).To(HavePrefix(strings.Replace(kustomization, "first\r\n", "first\r\n    - shop-dashboard.yaml\r\n", 1)))
	g.Expect(files["boards/shop-dashboard.yaml"]).To(And(ContainSubstring("team: a"), ContainSubstring("allowCrossNamespaceImport: true"), ContainSubstring("namespace: team-a")))
	g.Expect(lintText("", "boards")).To(ContainSubstring("errors: 0"))
}

func TestAddThatFailsChangesNothing(t *testing.T) {
	g := inFolderWith(t, map[string]string{
		"shop.json": shop, "copy.json": shop, "other/shop.json": `{"title": "Other"}`, "broken.json": "{", "taken.json": `{"title": "Taken"}`,
		"boards/taken-dashboard.yaml": "mine", "plain/notes.txt": "", "control.json": "{\"title\": \"a\u0080\"}",
	})
	g.Expect(runScaffold("init", "boards")).Error().NotTo(HaveOccurred())
	g.Expect(runScaffold("add", "shop.json", "boards")).Error().NotTo(HaveOccurred())
	before := filesHere(g)
	for args, want := range map[string]string{
		"copy.json boards":       `the uid "shop" is that of boards/shop.json`,
		"other/shop.json boards": `the name "shop" is used`,
		"broken.json boards":     "broken.json: line 1",
		"taken.json boards":      "boards/taken-dashboard.yaml exists",
		"control.json boards":    "with control.json added",
		"shop.json plain":        "hashboard init",
		"boards shop.json":       "is a folder",
		"absent.json boards":     "absent.json",
	} {
		_, err := runScaffold(append([]string{"add"}, strings.Fields(args)...)...)
		g.Expect(err).To(MatchError(ContainSubstring(want)), args)
		g.Expect(filesHere(g)).To(Equal(before), args)
	}
}
