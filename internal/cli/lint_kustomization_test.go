package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

// inTree makes a folder with these files the working directory.
func inTree(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	NewWithT(t).Expect(os.CopyFS(".", tree)).To(Succeed())
}

const generating = "resources: [all.yaml]\nconfigMapGenerator:\n- name: shop\n  options: {labels: {app: shop}}\n  files:\n  - shop.json\n"

func TestAFailedBuildIsAFindingAtItsCause(t *testing.T) {
	folder := ours("GrafanaFolder", "a", "")
	for want, files := range map[string]map[string]string{
		"base/kustomization.yaml:3: error: base/absent.yaml does not exist": {"base/kustomization.yaml": "resources:\n- a.yaml\n- absent.yaml", "base/a.yaml": folder},
		"base/kustomization.yaml:6: error: base/shop.json does not exist":   {"base/kustomization.yaml": generating, "base/all.yaml": folder},
		`base/kustomization.yaml:2: error: .*unknown field "resource"`:      {"base/kustomization.yaml": "namePrefix: a\nresource: []"},
		`base/kustomization.yaml:2:1: error: .*tab`:                         {"base/kustomization.yaml": "resources:\n\t- a.yaml"},
		`base/a.yaml:8:1: error: .*tab`:                                     {"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": folder + "kind: A\nmetadata:\n\tname: a"},
		`base/kustomization.yaml:3: error: .*already registered`:            {"base/kustomization.yaml": "resources:\n- a.yaml\n- b.yaml", "base/a.yaml": folder, "base/b.yaml": folder},
		`base/kustomization.yaml:2: error: .*doesn't run Helm`:              {"base/kustomization.yaml": "namePrefix: a\nhelmCharts: [{name: a}]"},
		`base/kustomization.yaml:2: error: .*--load-restrictor`:             {"base/kustomization.yaml": "resources:\n- ../a.yaml", "a.yaml": folder},
		`base/kustomization.yaml:2: error: .*PatchTransformer`:              {"base/kustomization.yaml": "namePrefix: a\npatches: [{patch: 'password: [hunter2'}]"},
		`base/kustomization.yaml: error: .*literals must each be KEY=VALUE`: {"base/kustomization.yaml": "secretGenerator: [{name: a, literals: [a=hunter2, hunter2]}]"},
		`base/kustomization.yaml: error: .*runs no plugins`:                 {"base/kustomization.yaml": "generators: [g.yaml]", "base/g.yaml": "{apiVersion: a.example.com/v1, kind: G, metadata: {name: g, annotations: {config.kubernetes.io/function: 'exec: {path: ./g}'}}}"},
		`base/kustomization.yaml:1: error: base/b.yaml does not exist`:      {"base/kustomization.yaml": "configMapGenerator: [{name: a, files: [a.json, b.yaml]}]", "base/a.json": "{,}"},
		`prod/kustomization.yaml:1: error: base does not exist`:             {},
	} {
		t.Run(want, func(t *testing.T) {
			g := NewWithT(t)
			files["prod/kustomization.yaml"] = "resources: [../base]"
			inTree(t, files)
			out, err := lintText("", "prod")
			g.Expect(out).To(And(MatchRegexp("^"+want+`.* \[build-failed\]\nchecked: 0, errors: 1,`), Not(ContainSubstring("hunter2"))))
			g.Expect(err).To(MatchError(ErrFound))

			_, _, err = invoke(t, "", "render", "prod")
			g.Expect(err).To(MatchError(MatchRegexp("^building prod: " + strings.Replace(want, " error:", "", 1))))
		})
	}
}

func TestTheLoadRestrictorIsKustomizes(t *testing.T) {
	g := NewWithT(t)
	inTree(t, map[string]string{"app/kustomization.yaml": "resources: [../a.yaml]", "a.yaml": dashboard("a", inline)})
	g.Expect(lintText("", "app", "--load-restrictor", "LoadRestrictionsNone")).To(Equal("checked: 1, " + clean))
	g.Expect(lintText("", ".", "--load-restrictor", "LoadRestrictionsNone")).To(Equal("checked: 1, " + clean))
	out, _, err := invoke(t, "", "render", "app", "--load-restrictor=LoadRestrictionsNone")
	g.Expect(out, err).To(MatchJSON(shop))
	_, err = lintText("", "app", "--load-restrictor", "none")
	g.Expect(err).To(MatchError(ContainSubstring("LoadRestrictionsRootOnly or LoadRestrictionsNone")))
}

func TestKustomizationsFurtherDownAreBuilt(t *testing.T) {
	g := NewWithT(t)
	inTree(t, map[string]string{
		"app/base/kustomization.yaml": generating, "app/base/all.yaml": dashboard("a", selector+", folderRef: team"),
		"app/base/shop.json":               `{"uid": "shop", "title": "Shop", "refresh": "1s"}`,
		"app/prod/kustomization.yaml":      "resources: [../base]\nnameSuffix: -prod",
		"app/staging/kustomization.yaml":   "resources: [../base]\ncomponents: [../debug]\nnameSuffix: -staging",
		"app/debug/kustomization.yaml":     "kind: Component\npatches: [{path: patch.yaml}]",
		"app/debug/patch.yaml":             dashboard("a", "suspend: true"),
		"app/forgotten/kustomization.yaml": "kind: Component\nnamePrefix: a-",
		"team.yaml":                        ours("GrafanaFolder", "team", ""),
	})
	g.Expect(lintText("", ".")).To(MatchRegexp(`^app/base/shop.json:1:45: warning: GrafanaDashboard a-prod: .*\napp/base/shop.json:1:45: warning: GrafanaDashboard a-staging: .*
app/forgotten/kustomization.yaml: warning: .*\[not-built\]\nchecked: 6, errors: 0, warnings: 3\n$`))

	_, _, err := invoke(t, "", "render", ".")
	g.Expect(err).To(MatchError("the kustomizations app/prod, app/staging declare the same objects; name the one that you apply"))
	for _, component := range []string{"app/debug", "app/forgotten"} {
		out, _ := lintText("", component)
		g.Expect(out).To(ContainSubstring("name one that lists it under components [build-failed]"))
	}

	g.Expect(os.RemoveAll("app/staging")).To(Succeed())
	out, _, err := invoke(t, "", "render", ".")
	g.Expect(out, err).To(ContainSubstring(`"title": "Shop"`))
}

func TestApplicationsSideBySideAreOneApply(t *testing.T) {
	inTree(t, map[string]string{
		"a/kustomization.yaml": "resources: [a.yaml]", "a/a.yaml": dashboard("a", inline),
		"b/kustomization.yaml": "resources: [b.yaml]", "b/b.yaml": dashboard("b", inline),
	})
	out, _ := lintText("", ".")
	NewWithT(t).Expect(out).To(MatchRegexp(`^b/b.yaml:1: error: .*\[duplicate-uid\]\nchecked: 2,`))
}

func TestWhatKustomizeLogsIsAWarning(t *testing.T) {
	inTree(t, map[string]string{
		"prod/kustomization.yaml": "resources: [../base]", "base/a.yaml": ours("GrafanaFolder", "a", ""),
		"base/kustomization.yaml": "resources: [a.yaml]\ncommonLabels: {a: b}\nvars: [{name: UNUSED, objref: {apiVersion: hashboard.dev/v1beta1, kind: GrafanaFolder, name: a}}]",
	})
	NewWithT(t).Expect(lintText("", "prod")).To(MatchRegexp(`^base/kustomization.yaml:2: warning: 'commonLabels' is deprecated.*\[kustomize-warning\]
base/kustomization.yaml:3: warning: 'vars' is deprecated.*\nprod/kustomization.yaml: warning: .*never replaced: UNUSED \[kustomize-warning\]\n`))
}

func TestRemoteBasesAndResourcesAreFetched(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("kustomize needs git for a remote base")
	}
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(ours("GrafanaFolder", "b", "heading: B")))
	}))
	t.Cleanup(server.Close)
	inTree(t, map[string]string{"repo/base/kustomization.yaml": "resources: [a.yaml]", "repo/base/a.yaml": ours("GrafanaFolder", "a", "heading: A"), "app/.keep": ""})
	for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m base"} {
		out, err := exec.Command("git", append([]string{"-C", "repo"}, strings.Fields(args)...)...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(out))
	}
	repo, err := filepath.Abs("repo")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile("app/kustomization.yaml", []byte("resources:\n- file://"+repo+"//base\n- "+server.URL+"/b.yaml"), 0o600)).To(Succeed())
	out, _ := lintText("", "app")
	g.Expect(out).To(MatchRegexp(`^(app/kustomization.yaml: error: GrafanaFolder [ab]: unknown field spec.heading.*\n){2}checked: 2,`))

	t.Setenv("PATH", "")
	out, _ = lintText("", "app")
	g.Expect(out).To(MatchRegexp(`^app/kustomization.yaml:2: error: fetching file://.*: no 'git' program`))
}
