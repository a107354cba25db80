package cli

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/render"
)

const (
	shopProgram = "local lib = import 'lib.libsonnet';\n{uid: 'shop', title: lib.title, panels: []}\n"
	shopLibrary = "{\n  title: 'Sh' + 'op',\n}\n"
)

func jsonnetProject(library string) map[string]string {
	return map[string]string{
		"kustomization.yaml": "resources: [all.yaml]\nconfigMapGenerator:\n- {name: shop, files: [shop.jsonnet, lib.libsonnet]}\n",
		"all.yaml":           dashboard("shop", "configMapRef: {name: shop}"),
		"shop.jsonnet":       shopProgram, "lib.libsonnet": library,
	}
}

func TestLintEvaluatesAnArchiveWithItsSearchPath(t *testing.T) {
	g := NewWithT(t)
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	g.Expect(archive.AddFS(fstest.MapFS{"shop.jsonnet": {Data: []byte(shopProgram)}, "elsewhere/lib.libsonnet": {Data: []byte(shopLibrary)}})).To(Succeed())
	g.Expect(archive.Close()).To(Succeed())
	project := "jsonnetLib: {fileName: shop.jsonnet, gzipJsonnetProject: " + base64.StdEncoding.EncodeToString(render.Gzip(packed.Bytes()))
	expectLint(t, map[string][]string{
		clean:           {dashboard("a", project+", jPath: [elsewhere]}")},
		"lib.libsonnet": {dashboard("a", project+"}")},
	})
}

func TestLintEvaluatesJsonnet(t *testing.T) {
	const titled, fromSecret = `jsonnet: "{title: std.extVar('t')}", `, "envs: [{name: t, valueFrom: {secretKeyRef: {name: s, key: t}}}]"
	const bySet, program = "configMapSelector: {matchLabels: {app: shop}}", `a.jsonnet: "{title: import 'b.libsonnet'}", b.libsonnet: "std.extVar('t')"`
	withKeys := func(data string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: code, labels: {app: shop}}, data: {" + data + "}}\n---\n"
	}
	expectLint(t, map[string][]string{
		clean: {
			dashboard("a", titled+"envs: [{name: t, value: Shop}]"),
			dashboard("a", titled+"envFrom: [{configMapRef: {name: code}}, {configMapKeyRef: {name: gone, key: a, optional: true}}]") + withKeys("t: Shop"),
			ours("GrafanaLibraryPanel", "a", `jsonnet: "{name: 'A' + 'B', type: 'text'}"`),
			ours("GrafanaDashboardSet", "all", bySet+", evaluateJsonnet: true, envs: [{name: t, value: Shop}]") + withKeys(program),
			dashboard("a", `jsonnet: "import 'x'", jsonnetLibraries: [{oci: {reference: 'registry.example.com/lib:1'}}]`),
		},
		"spec.jsonnet: line 1, column 9: Undefined external variable: t": {dashboard("a", titled+"folder: A")},
		"the message is withheld":                     {dashboard("a", `jsonnet: "error std.extVar('t')", `+fromSecret) + secret("stringData: {t: hunter2}")},
		"spec.jsonnetLibraries[0]: ":                  {dashboard("a", titled+"jsonnetLibraries: [{configMapRef: {name: gone}}]")},
		"spec.jsonnetLib.gzipJsonnetProject: illegal": {dashboard("a", "jsonnetLib: {fileName: a.jsonnet, gzipJsonnetProject: '{{ .Files }}'}")},
		"need jsonnet, jsonnetLib or a key":           {dashboard("a", inline+", envs: [{name: a}]")},
		"need evaluateJsonnet":                        {ours("GrafanaDashboardSet", "all", bySet+", envs: [{name: a}]")},
		"set spec.configMapRef.key":                   {dashboard("a", "configMapRef: {name: code}") + withKeys(program+", c.json: '{}'")},
		"spec.jsonnet: its output: ":                  {dashboard("a", `jsonnet: "[1 + 1]"`)},
	})

	inTree(t, jsonnetProject("{\n  title: nothing,\n}"))
	out, _ := lintText("", ".")
	NewWithT(t).Expect(out).To(HavePrefix("lib.libsonnet:2:10: error: "))
}

func TestRenderShowsTheOutputUnlessItIsFromASecret(t *testing.T) {
	g := inFolderWith(t, jsonnetProject(shopLibrary))
	out, _, err := invoke(t, "", "render", ".")
	g.Expect(out, err).To(ContainSubstring(`"title": "Shop"`))

	out, errOut, _ := invoke(t, dashboard("a", `jsonnet: "{title: std.extVar('t')}", envFrom: [{secretRef: {name: s}}]`)+secret("stringData: {t: hunter2}"), "render", "-")
	g.Expect(out + errOut).To(And(ContainSubstring("Secret"), Not(ContainSubstring("hunter2"))))
}

func TestPlainJSONIsNotEvaluatedWhateverItsKey(t *testing.T) {
	input := strings.Replace(configMap("shop", `{"title": "A", "big": 9007199254740993}`), "shop.json", "shop.jsonnet", 1) + dashboard("a", selector)
	out, _, err := invoke(t, input, "render", "-")
	NewWithT(t).Expect(out, err).To(ContainSubstring("9007199254740993"))

	const content = `{"title": "A", "big": 9007199254740993}`
	g := inFolderWith(t, map[string]string{
		"plain.jsonnet": content, "packed.jsonnet": string(render.Gzip([]byte(content))),
		"kustomization.yaml": "resources: [all.yaml]\nconfigMapGenerator:\n- {name: shop, files: [packed.jsonnet]}\n",
		"all.yaml":           dashboard("shop", "configMapRef: {name: shop}"),
	})
	for _, path := range []string{"plain.jsonnet", "packed.jsonnet", "."} {
		out, _, err := invoke(t, "", "render", path)
		g.Expect(out, err).To(ContainSubstring("9007199254740993"), path)
	}
}

func TestDiffAndPullOfJsonnet(t *testing.T) {
	c := newCheckout(t, newest, jsonnetProject(shopLibrary))
	c.sync()
	c.succeeds("diff")
	c.edit(func(d map[string]any) { d["title"] = "Edited" })
	c.Expect(c.pullsInPart()).To(And(ContainSubstring("its source is Jsonnet"), ContainSubstring("Edited")))
	c.Expect(c.read("shop.jsonnet")).To(Equal(shopProgram))

	c.write("lib.libsonnet", "{title: 'Changed'}")
	out, err := c.run("diff")
	c.Expect(err).To(MatchError(ErrFound))
	c.Expect(out).To(ContainSubstring("Changed"))
}

func TestAddBringsAlongWhatJsonnetImports(t *testing.T) {
	g := inFolderWith(t, map[string]string{
		"src/shop.jsonnet": shopProgram, "src/lib.libsonnet": "{title: importstr './title.txt'}", "src/title.txt": "Shop", "src/unused.libsonnet": "",
		"src/nested.jsonnet": "import 'a/b.libsonnet'", "src/a/b.libsonnet": "{title: 'B'}",
	})
	g.Expect(runScaffold("init", "boards")).Error().NotTo(HaveOccurred())
	g.Expect(runScaffold("add", "src/shop.jsonnet", "boards")).Error().NotTo(HaveOccurred())
	g.Expect(filesHere(g)).To(And(HaveKey("boards/shop.jsonnet"), HaveKey("boards/title.txt"), Not(HaveKey("boards/unused.libsonnet"))))
	out, _, err := invoke(t, "", "render", "boards")
	g.Expect(out, err).To(ContainSubstring(`"title": "Shop"`))
	_, err = runScaffold("add", "src/nested.jsonnet", "boards")
	g.Expect(err).To(MatchError(ContainSubstring(`there is no "a/b.libsonnet" to import`)))
}

func TestPullPrintsNoPatchThatHoldsASecretVariable(t *testing.T) {
	const program = `jsonnet: "{uid: 'shop', title: 'Shop', description: std.extVar('token')}", `
	for _, variable := range []string{"envFrom: [{secretRef: {name: s}}]", "envs: [{name: token, valueFrom: {secretKeyRef: {name: s, key: token}}}]"} {
		c := newCheckout(t, newest, map[string]string{
			"kustomization.yaml": "resources: [all.yaml]\n",
			"all.yaml":           dashboard("shop", program+variable) + secret(`stringData: {token: "hunter2-hunter2\n", other: a}`),
		})
		c.sync()
		c.edit(func(d map[string]any) { d["title"] = "Edited" })
		c.Expect(c.pullsInPart()).To(ContainSubstring(`"value":"Edited"`))
		c.edit(func(d map[string]any) { d["description"] = "See hunter2-hunter2" })
		c.Expect(c.pullsInPart()).To(And(ContainSubstring("takes from a Secret"), Not(ContainSubstring("hunter2"))))
	}
}

func TestAForksJsonnetReadsNoFileAndSendsNoSecret(t *testing.T) {
	var requests atomic.Int32
	registry := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer registry.Close()
	library := `jsonnet: "{title: 'A'}", jsonnetLibraries: [{oci: {insecurePlainHTTP: true, reference: '` + registry.Listener.Addr().String() + "/lib:v1'"
	outside := filepath.Join(t.TempDir(), "outside.jsonnet")
	g := inFolderWith(t, map[string]string{
		"base.yaml": dashboard("a", inline), "beside.txt": "hunter2", "bare.jsonnet": "{title: importstr 'beside.txt'}",
		"absolute.yaml": dashboard("a", fmt.Sprintf(`jsonnet: "{title: importstr '%s'}"`, outside)),
		"private.yaml":  dashboard("a", library+"}}]"),
		"login.yaml":    dashboard("a", library+", pullSecretRef: {name: s}}}]") + secret("stringData: {.dockerconfigjson: '{}'}"),
	})
	g.Expect(os.WriteFile(outside, []byte("{title: 'hunter2'}"), 0o600)).To(Succeed())
	g.Expect(os.Symlink(outside, "link.jsonnet")).To(Succeed())

	for _, command := range [][]string{{"diff", "--base", "base.yaml"}, {"preview", "--name", "pr-1"}} {
		for input, want := range map[string]string{
			"bare.jsonnet": "there is no", "absolute.yaml": "there is no", "link.jsonnet": "leads out of the checkout",
			"private.yaml": "--allow-download-from", "login.yaml --allow-download-from=127.0.0.1": "needs a Secret",
		} {
			out, errOut, err := invoke(t, "", slices.Concat(command, strings.Fields(input))...)
			g.Expect(fmt.Sprint(out, errOut, err)).To(And(ContainSubstring(want), Not(ContainSubstring("hunter2"))), "%s %s", command, input)
		}
	}
	g.Expect(requests.Load()).To(BeZero())
}
