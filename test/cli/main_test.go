// Package cli tests render, diff and export as users run them: the built binary, beside
// real kubectl, kustomize and the operator, against the Grafana stand-in.
package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestMain(m *testing.M) { Main(m, cluster.Options{}) }

var latest = standin.Options{}

type result struct {
	Out, Err string
	Code     int
}

// execute passes on nothing of the test's own environment, which may name a real Grafana.
func execute(g Gomega, env []string, stdin, program string, args ...string) result {
	var out, errOut strings.Builder
	command := exec.Command(program, args...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = append([]string{"KUBERC=off"}, env...), strings.NewReader(stdin), &out, &errOut
	if err := command.Run(); err != nil {
		g.Expect(err).To(BeAssignableToTypeOf(&exec.ExitError{}))
	}
	return result{out.String(), errOut.String(), command.ProcessState.ExitCode()}
}

func binary(g Gomega) string {
	path, err := cluster.BuildOperator()
	g.Expect(err).NotTo(HaveOccurred())
	return path
}

func offline(g Gomega, stdin string, args ...string) result {
	return execute(g, nil, stdin, binary(g), args...)
}

// readerToken tells the commands' requests from the operator's.
const readerToken = "reader-token"

// live runs a command against the world's Grafana, and requires that it only reads.
func live(w *World, stdin string, args ...string) result {
	w.T.Helper()
	w.Grafana.AddToken(readerToken, 1)
	ran := execute(w, []string{"GRAFANA_URL=" + w.Grafana.URL(), "GRAFANA_TOKEN=" + readerToken}, stdin, binary(w), args...)
	for _, request := range w.Grafana.Requests() {
		if request.Header.Get("Authorization") == "Bearer "+readerToken && request.Method != "GET" {
			w.T.Fatalf("%s sent %s %s", args[0], request.Method, request.Path)
		}
	}
	return ran
}

func diff(w *World, manifests string, args ...string) result {
	w.T.Helper()
	return live(w, manifests, append([]string{"diff", "-", "-n", w.Namespace}, args...)...)
}

func expect(g Gomega, ran result, code int, parts ...string) {
	g.ExpectWithOffset(1, ran.Code).To(Equal(code), "%s%s", ran.Out, ran.Err)
	for _, part := range parts {
		g.ExpectWithOffset(1, ran.Out+ran.Err).To(ContainSubstring(part))
	}
}

const nothing = "create: 0, update: 0, adopt: 0, refused: 0, skipped: 0, "

func apply(w *World, manifests string, args ...string) {
	w.T.Helper()
	w.Kubectl(manifests, append([]string{"apply", "-f", "-"}, args...)...)
	awaitAllReady(w)
}

// awaitAllReady doesn't poll with kubectl, whose every start costs more than a sync.
func awaitAllReady(w *World) {
	w.T.Helper()
	w.Eventually(func(g Gomega) {
		seen := 0
		for _, kind := range []string{"Grafana", "GrafanaFolder", "GrafanaDatasource", "GrafanaLibraryPanel", "GrafanaDashboardSet", "GrafanaDashboard"} {
			var list unstructured.UnstructuredList
			list.SetGroupVersionKind(api.GroupVersion.WithKind(kind + "List"))
			g.Expect(Kube.List(w.Ctx, &list, client.InNamespace(w.Namespace))).To(Succeed())
			for _, item := range list.Items {
				g.Expect(item.Object["status"]).To(And(
					HaveKeyWithValue("observedGeneration", item.GetGeneration()),
					HaveKeyWithValue("conditions", ContainElement(And(HaveKeyWithValue("type", "Ready"), HaveKeyWithValue("status", "True")))),
				), "%s %s", kind, item.GetName())
			}
			seen += len(list.Items)
		}
		g.Expect(seen).To(BeNumerically(">", 1), "there is only the Grafana")
	}, "60s", "200ms").Should(Succeed())
}

func ours(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: hashboard.dev/v1beta1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n---\n", kind, name, spec)
}

func dashboard(name, content, spec string) string {
	return ours("GrafanaDashboard", name, fmt.Sprintf("json: %q, %s", content, spec))
}

func configMap(metadata, key, content string) string {
	quoted, _ := json.Marshal(content)
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {%s}\ndata: {%s: %s}\n---\n", metadata, key, quoted)
}

func secret(name, content string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {value: %q}\n---\n", name, content)
}

func edited(g Gomega, text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		g.ExpectWithOffset(1, text).To(ContainSubstring(pairs[i]))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func decoded(g Gomega, text string) (tree map[string]any) {
	g.ExpectWithOffset(1, json.Unmarshal([]byte(text), &tree)).To(Succeed())
	return tree
}

func hasV2(w *World) bool { return !strings.HasSuffix(w.T.Name(), string(standin.Grafana11)) }

func v2(title, extra string) string {
	return `{"apiVersion": "dashboard.grafana.app/v2beta1", "kind": "Dashboard", "metadata": {"name": "second"}, "spec": {"title": "Second", ` + extra + `
		"elements": {"panel-1": {"kind": "Panel", "spec": {"id": 1, "title": "` + title + `"}}},
		"layout": {"kind": "GridLayout", "spec": {"items": [{"kind": "GridLayoutItem", "spec": {"x": 0, "element": {"name": "panel-1"}}}]}}}}`
}

// realDashboards returns nothing unless HASHBOARD_DASHBOARDS is set.
func realDashboards(g Gomega) map[string]string {
	files, err := cluster.PublishedDashboards()
	g.Expect(err).NotTo(HaveOccurred())
	found := map[string]string{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		found[strings.TrimSuffix(filepath.Base(file), ".json")] = string(content)
	}
	return found
}

func TestItIsAKubectlPlugin(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.Symlink(binary(g), filepath.Join(dir, "kubectl-hashboard"))).To(Succeed())
	kubectl := func(stdin string, args ...string) result {
		return execute(g, []string{"PATH=" + dir}, stdin, cluster.Tool("kubectl"), append([]string{"hashboard"}, args...)...)
	}
	expect(g, kubectl("", "--help"), 0, "kubectl hashboard [command]")
	for _, command := range []string{"lint", "render", "diff", "export", "explain"} {
		help := kubectl("", command, "--help")
		expect(g, help, 0, "Usage:\n  kubectl hashboard "+command, "Examples:")
		g.Expect(strings.ReplaceAll(help.Out, "kubectl hashboard", "")).NotTo(ContainSubstring("hashboard " + command))
	}
	expect(g, kubectl(JSON("shop", "Shop"), "render", "-"), 0, `"title": "Shop"`)
	expect(g, kubectl("{", "lint", "-"), 1)
	g.Expect(offline(g, "", "--version").Out).To(MatchRegexp(`^hashboard version \S+\n$`))
}
