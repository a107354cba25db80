package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/test/cluster"
)

var crds = os.DirFS(filepath.Join(cluster.Root(), "config/crd/bases"))

func lintText(stdin string, args ...string) (string, error) {
	var out strings.Builder
	command := New(crds)
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetErr(&out)
	command.SetArgs(append([]string{"lint"}, args...))
	err := command.Execute()
	return out.String(), err
}

func ours(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: hashboard.dev/v1beta1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n---\n", kind, name, spec)
}

func dashboard(name, spec string) string { return ours("GrafanaDashboard", name, spec) }

func configMap(name, content string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {app: shop}}\ndata: {shop.json: %q}\n---\n", name, content)
}

func secret(body string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n" + body + "\n---\n"
}

const (
	// external lacks the key, and two closing braces.
	external = "external: {url: 'https://grafana.example.com', apiKey: {name: s"
	shop     = `{"uid": "shop", "title": "Shop", "panels": []}`
	inline   = "json: '" + shop + "'"
	// asJSON has escapes that YAML lacks.
	asJSON   = `{"apiVersion": "hashboard.dev/v1beta1", "kind": "GrafanaFolder", "metadata": {"name": "a"}, "spec": {"title": "\ud83d\ude00 \/"}}`
	selector = "configMapSelector: {matchLabels: {app: shop}}"
)

func padded(size int) string {
	return `{"title": "Big", "description": "` + strings.Repeat("x", size) + `"}`
}

func TestLintErrors(t *testing.T) {
	for want, input := range map[string]string{
		"stdin:3:1: error: invalid character '}'":                                       "{\n  \"title\": \"A\",\n}",
		`stdin:1: error: a dashboard needs a "title"`:                                   `{"panels": []}`,
		"stdin:1: error: it is empty":                                                   "",
		"stdin:8:":                                                                      configMap("shop", shop) + "apiVersion: v1\nkind: Secret\n  data: x\n",
		"stdin:6: error: GrafanaDashboard a: unknown field spec.foldr":                  configMap("shop", shop) + dashboard("a", selector+", foldr: A"),
		"spec: set exactly one of":                                                      dashboard("a", "folder: A"),
		"spec.uid: should match":                                                        dashboard("a", inline+", uid: a/b"),
		"no such kind":                                                                  ours("GrafanaBoard", "a", ""),
		"no ConfigMap matching app=shop":                                                dashboard("a", selector),
		"similar names: prod-shop":                                                      configMap("prod-shop", shop) + dashboard("a", "configMapRef: {name: shop}"),
		"2 different ConfigMaps":                                                        configMap("x", shop) + configMap("z", `{"title": "Other"}`) + dashboard("a", selector),
		"none of them is the newest":                                                    configMap("shop-mmmmmmmmmm", shop) + configMap("shop-tttttttttt", shop) + dashboard("a", selector),
		"ConfigMap shop, key shop.json: line 1, column 2":                               configMap("shop", "{,}") + dashboard("a", selector),
		"no GrafanaFolder named team":                                                   dashboard("a", inline+", folderRef: team"),
		"b has the same uid, shop, as GrafanaDashboard a":                               dashboard("a", inline) + dashboard("b", inline),
		"ConfigMap z has the same uid, shop, as key shop.json":                          configMap("x", shop) + configMap("z", shop) + ours("GrafanaDashboardSet", "all", selector),
		"matches no ConfigMap":                                                          ours("GrafanaDashboardSet", "all", selector),
		"Kubernetes takes 1024":                                                         configMap("shop", padded(1<<20)),
		"GrafanaDashboard: metadata.name: Required value":                               dashboard("", inline),
		`metadata.name: Invalid value: "My_Shop"`:                                       dashboard("My_Shop", inline),
		"unknown field metadata.lables":                                                 dashboard("a, lables: {}", inline),
		"metadata.labels[app]: it must be text":                                         strings.Replace(configMap("a", shop), "app: shop", "app: 1", 1),
		"stringData[a]: it must be text":                                                "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: {b: c}}}",
		"data[my shop.json]: a valid config key":                                        strings.Replace(configMap("a", shop), "shop.json", "my shop.json", 1),
		"stdin:6: error: a manifest needs both":                                         configMap("a", shop) + strings.Replace(dashboard("a", inline), "apiVersion", "apiversion", 1),
		"stdin:1: error: a manifest needs both":                                         `{"apiVersion": "v1", "kind": "List", "items": [1, ` + asJSON + "]}",
		"stdin:2: error: GrafanaFolder b: unknown field spec.titel":                     asJSON + "\n" + strings.NewReplacer(`"a"`, `"b"`, "title", "titel").Replace(asJSON),
		"stdin:3:1: error: ":                                                            asJSON + "\n{\n]",
		"stdin:6: error: ConfigMap a: it is also declared at stdin:1":                   configMap("a", shop) + configMap("a", "{}"),
		"its own ancestor":                                                              ours("GrafanaFolder", "a", "parentFolderRef: a") + ours("GrafanaFolder", "b", "parentFolderRef: a"),
		"narrow has the same uid":                                                       dashboard("all", inline) + dashboard("narrow", inline+", instanceSelector: {matchLabels: {env: a}}"),
		"stdin: error: in a ConfigMap, it holds 1025 KiB":                               padded(1 << 20),
		"stdin:5:1: error: this key is repeated; is a --- missing":                      strings.Replace(dashboard("a", inline)+dashboard("b", inline), "---\n", "", 1),
		"stdin:5:1: error: this key is repeated; is":                                    strings.Replace(dashboard("a", inline)+dashboard("b", inline), "---\n", "\uFEFF", 1),
		"stdin:1: error: a manifest needs both apiVersion":                              strings.Replace(dashboard("a", inline), "apiVersion", "apiversion", 1),
		"spec.external.apiKey: ":                                                        secret("stringData: {token: a}") + ours("Grafana", "g", external+", key: tokn}}"),
		"data[token]: it is not base64; encode it, or move it to stringData":            secret("data: {token: glsa_a_1}"),
		"Secret s: unknown field binaryData":                                            secret("binaryData: {}"),
		"ConfigMap a: unknown field date":                                               strings.Replace(configMap("a", shop), "\ndata:", "\ndate:", 1),
		"binaryData[a]: the key is in data too":                                         "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}, binaryData: {a: Yg==}}",
		`spec.deployment.spec: unknown field "replicass"`:                               ours("Grafana", "g", "deployment: {spec: {replicass: 2}}"),
		"ConfigMap default/shop would match, but only one of the two names a namespace": configMap("shop, namespace: default", shop) + dashboard("a", selector),
		"ConfigMap x/shop would match, but is in another namespace":                     configMap("shop, namespace: x", shop) + dashboard("a, namespace: z", selector),
		"error: Grafana g: spec.deployment.spec":                                        ours("Grafana", "g", "deployment: {spec: {replicas: two}}, config: {server: {domain: '${domain}'}}"),
		"metadata.labels: Invalid value":                                                dashboard("a, labels: {env: '$${env}'}", inline),
		"only one of the two manifests has a namespace": ours("Grafana", "g", "persistentVolumeClaim: {existingClaim: data}") +
			"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-prod, namespace: prod}}",
	} {
		t.Run(want, func(t *testing.T) {
			g := NewWithT(t)
			for _, saved := range []string{input, "\uFEFF" + strings.ReplaceAll(input, "\n", "\r\n")} {
				out, err := lintText(saved, "-")
				g.Expect(out).To(And(ContainSubstring(want), ContainSubstring("errors: 1,")))
				g.Expect(err).To(MatchError(ErrFound))
			}
		})
	}
}

func TestLintWarningsDoNotFail(t *testing.T) {
	for want, input := range map[string]string{
		"over the 256 KiB":                                  configMap("shop", padded(300<<10)),
		"would substitute ${job}":                           configMap("shop", `{"title": "$${ok} ${job}"}`) + dashboard("a", selector),
		"null at spec.values.a.b":                           dashboard("a", inline+", values: {a: {b: null}}"),
		"has to come from elsewhere":                        dashboard("a", "secretRef: {name: s}"),
		"in a ConfigMap, at 301 KiB":                        padded(300 << 10),
		"its apiVersion is grafana.integreatly.org/v1beta1": strings.Replace(dashboard("a", inline), "hashboard.dev", "grafana.integreatly.org", 1),
		"Hashboard has no such kind":                        "{apiVersion: grafana.integreatly.org/v1beta1, kind: GrafanaInvention, metadata: {name: a}}",
		"convert it with hashboard migrate":                 "{apiVersion: integreatly.org/v1alpha1, kind: GrafanaDataSource, metadata: {name: a}}",
		"checked: 1, errors: 0, warnings: 0":                `{"title": "apiVersion \ud83d\ude00"}`,
		"checked: 2, errors: 0, warnings: 0":                strings.Repeat(dashboard("a, labels: {env: '${env}'}", inline), 2),
		"checked: 1, errors: 0, warnings: 0\n":              dashboard(`a, labels: {env: '${env:="a"}'}`, inline),
		"checked: 1, errors: 0, warnings: 1":                dashboard("a", inline+", instanceNamespaces: ['${team}']"),
		"spec.external.apiKey: no Secret":                   ours("Grafana", "g", external+", key: token}}"),
		"spec.client.tls.certSecretRef: no Secret":          ours("Grafana", "g", "client: {tls: {certSecretRef: {name: s}}}"),
		"stdin:4:19: warning: this key is repeated":         dashboard("a", "folder: A, folder: B, "+inline),
		"checked: 3, errors: 0, warnings: 0": secret("stringData: {ca.crt: a, tls.crt: b}\ndata: {token: '${token}'}") +
			ours("Grafana", "g", "client: {tls: {certSecretRef: {name: s}}}") +
			"{apiVersion: v1, kind: Service, metadata: {name: a, labels: &l {a: b, a: b}, annotations: {<<: *l, a: c}}}",
		"warning: Grafana g: spec.deployment.spec": ours("Grafana", "g", "deployment: {spec: {replicas: '${n}'}}"),
		"checked: 1, errors: 0, warnings: 2":       ours("Grafana", "g", "config: {server: {http_port: '${port}'}}"),
		"checked: 2, errors: 0":                    secret("data: {token: '${token}'}") + ours("Grafana", "g", external+", key: token}}"),
		"checked: 1, errors: 0":                    `{"title": "apiVersion", "title": "A", "panels": []}`,
		"warnings: 0": dashboard("a", inline+", instanceSelector: {matchLabels: {env: a}}") +
			dashboard("b", inline+", instanceSelector: {matchLabels: {env: b}}, valuesFrom: [{configMapRef: {name: x}, optional: true}]"),
	} {
		g := NewWithT(t)
		g.Expect(lintText(input, "-")).To(ContainSubstring(want))
	}
}

func TestBadYAMLIsExplainedUnlessThatCouldQuoteASecret(t *testing.T) {
	g := NewWithT(t)
	out, _ := lintText("apiVersion: v1\nkind: ConfigMap\ndata:\n\ta: b\n", "-")
	g.Expect(out).To(MatchRegexp(`^stdin:4:1: error: .*\btab`))
	for kind, quoted := range map[string]bool{"ConfigMap": true, "Secret": false} {
		out, _ = lintText("apiVersion: v1\nkind: "+kind+"\ndata: {a: *hunter2}\n", "-")
		g.Expect(out).To(HavePrefix("stdin:3:"))
		g.Expect(strings.Contains(out, "hunter2")).To(Equal(quoted), out)
	}
}

func TestLintReadsFoldersAndReportsJSON(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	for name, content := range map[string]string{"good.json": shop, "bad.json": "{\n]", "package.json": `{"name": "x"}`, "README.md": "{"} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	out, err := lintText("", dir, "-o", "json")
	g.Expect(err).To(MatchError(ErrFound))
	var report manifests.Report
	g.Expect(json.Unmarshal([]byte(out), &report)).To(Succeed())
	g.Expect(report.Checked).To(Equal(2))
	g.Expect(report.Findings).To(ConsistOf(HaveField("Position", manifests.Position{File: filepath.Join(dir, "bad.json"), Line: 2, Column: 1})))

	_, err = lintText("", filepath.Join(dir, "absent.json"))
	g.Expect(err).To(MatchError(os.ErrNotExist))
}

func TestLintReadsEachFileOnceAndComparesTheirUIDs(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	_, err := lintText("", dir)
	g.Expect(err).To(MatchError(ContainSubstring("no manifest and no dashboard")))

	const noUID = `{"title": "A", "panels": []}`
	g.Expect(os.CopyFS(dir, fstest.MapFS{
		"a.json": {Data: []byte(shop)}, "b.json": {Data: []byte(shop)}, "._a.json": {Data: []byte("\x00\x05")},
		"x/main.json": {Data: []byte(noUID)}, "y/main.json": {Data: []byte(noUID)}, ".app/kustomization.yaml": {Data: []byte("resources: []")},
	})).To(Succeed())
	t.Chdir(dir)
	g.Expect(lintText("", ".", "./a.json", ".app/kustomization.yaml")).To(MatchRegexp(
		`^.app/kustomization.yaml: warning: not built.*\nb.json: warning: it has the same uid, shop, as a.json.*\nchecked: 4, errors: 0, warnings: 2\n$`))
}

func TestLintGivesTheNamespaceToManifestsThatNameNone(t *testing.T) {
	g, input := NewWithT(t), configMap("shop, namespace: prod", shop)+dashboard("a", selector)
	g.Expect(lintText(input, "-", "-n", "prod")).To(HavePrefix("checked: 2, errors: 0"))
	_, err := lintText(input, "-", "-n", "staging")
	g.Expect(err).To(MatchError(ErrFound))
}

func TestTheExamplesAreClean(t *testing.T) {
	createdByTheReader := map[string]string{"kustomize": "{apiVersion: v1, kind: Secret, metadata: {name: grafana, annotations: {argocd.argoproj.io/sync-wave: '-1'}}, stringData: {token: a}}"}
	g := NewWithT(t)
	for _, example := range []string{"kustomize", "stack", "managed/production", "managed/staging"} {
		built, err := exec.Command(cluster.Tool("kustomize"), "build", filepath.Join(cluster.Root(), "examples", example)).Output()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(lintText(string(built)+"---\n"+createdByTheReader[example], "-")).To(MatchRegexp(`^checked: [1-9]\d*, errors: 0, warnings: 0`), example)
	}
}

func TestRealDashboardsPass(t *testing.T) {
	files, err := cluster.PublishedDashboards()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	if len(files) == 0 {
		t.Skip(cluster.NoPublishedDashboards)
	}
	NewWithT(t).Expect(lintText("", files...)).To(MatchRegexp(`^(.*over the 256 KiB.*\n)*checked: [1-9]\d*, errors: 0`))
}

func TestEveryDocumentIsCheckedWhateverTheLineEnds(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		input := strings.ReplaceAll(configMap("shop", shop)+dashboard("a", selector), "\n", end)
		NewWithT(t).Expect(lintText(input, "-")).To(HavePrefix("checked: 2, errors: 0"))
	}
}
