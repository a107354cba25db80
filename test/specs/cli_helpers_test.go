package specs

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

type commandResult struct {
	Out, Err string
	Code     int
}

// noExitDelay removes the second that a binary under the race detector sleeps before it exits.
const noExitDelay = "GORACE=atexit_sleep_ms=0"

// execute passes on nothing of the test's own environment, which may name a real Grafana.
func execute(environ []string, stdin, program string, args ...string) commandResult {
	var out, errOut strings.Builder
	command := exec.Command(program, args...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = append([]string{"KUBERC=off", "GOGC=" + os.Getenv("GOGC"), noExitDelay}, environ...), strings.NewReader(stdin), &out, &errOut
	if err := command.Run(); err != nil {
		Expect(err).To(BeAssignableToTypeOf(&exec.ExitError{}))
	}
	return commandResult{out.String(), errOut.String(), command.ProcessState.ExitCode()}
}

func runOffline(stdin string, args ...string) commandResult {
	return execute(nil, stdin, Binary, args...)
}

// readerToken tells the commands' requests from the operator's.
const readerToken = "reader-token"

// runAgainstGrafana runs a command against the environment's Grafana, and requires that it only reads.
func runAgainstGrafana(env *Env, stdin string, args ...string) commandResult {
	GinkgoHelper()
	env.Grafana.AddToken(readerToken, 1)
	ran := execute([]string{"GRAFANA_URL=" + env.Grafana.URL(), "GRAFANA_TOKEN=" + readerToken}, stdin, Binary, args...)
	for _, request := range env.Grafana.Requests() {
		if request.Header.Get("Authorization") == "Bearer "+readerToken && request.Method != "GET" {
			GinkgoT().Fatalf("%s sent %s %s", args[0], request.Method, request.Path)
		}
	}
	return ran
}

func runDiff(env *Env, manifests string, args ...string) commandResult {
	GinkgoHelper()
	return runAgainstGrafana(env, manifests, append([]string{"diff", "-", "-n", env.Namespace}, args...)...)
}

func expectExit(ran commandResult, code int, parts ...string) {
	ExpectWithOffset(1, ran.Code).To(Equal(code), "%s%s", ran.Out, ran.Err)
	for _, part := range parts {
		ExpectWithOffset(1, ran.Out+ran.Err).To(ContainSubstring(part))
	}
}

const noChanges = "create: 0, update: 0, adopt: 0, refused: 0, skipped: 0, "

func applyAndWait(env *Env, manifests string, args ...string) {
	GinkgoHelper()
	env.Kubectl(manifests, append([]string{"apply", "-f", "-"}, args...)...)
	awaitAllReady(env)
}

// awaitAllReady doesn't poll with kubectl, whose every start costs more than a sync.
func awaitAllReady(env *Env) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		seen := 0
		for _, kind := range []string{"Grafana", "GrafanaFolder", "GrafanaDatasource", "GrafanaLibraryPanel", "GrafanaDashboardSet", "GrafanaProvisioningSet", "GrafanaDashboard"} {
			var list unstructured.UnstructuredList
			list.SetGroupVersionKind(api.GroupVersion.WithKind(kind + "List"))
			g.Expect(Kube.List(env.Ctx, &list, client.InNamespace(env.Namespace))).To(Succeed())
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

func resourceManifest(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: hashboard.dev/v1beta1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n---\n", kind, name, spec)
}

func dashboardManifest(name, content, spec string) string {
	return resourceManifest("GrafanaDashboard", name, fmt.Sprintf("json: %q, %s", content, spec))
}

func configMapManifest(metadata, key, content string) string {
	quoted, _ := json.Marshal(content)
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {%s}\ndata: {%s: %s}\n---\n", metadata, key, quoted)
}

func secretManifest(name, content string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {value: %q}\n---\n", name, content)
}

func edited(text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		ExpectWithOffset(1, text).To(ContainSubstring(pairs[i]))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func decoded(text string) (tree map[string]any) {
	ExpectWithOffset(1, json.Unmarshal([]byte(text), &tree)).To(Succeed())
	return tree
}

func hasV2(grafana standin.Options) bool { return grafana.Profile != standin.Grafana11 }

func v2WithPanel(title, extra string) string {
	return `{"apiVersion": "dashboard.grafana.app/v2beta1", "kind": "Dashboard", "metadata": {"name": "second"}, "spec": {"title": "Second", ` + extra + `
		"elements": {"panel-1": {"kind": "Panel", "spec": {"id": 1, "title": "` + title + `"}}},
		"layout": {"kind": "GridLayout", "spec": {"items": [{"kind": "GridLayoutItem", "spec": {"x": 0, "element": {"name": "panel-1"}}}]}}}}`
}

// realDashboards returns nothing unless HASHBOARD_DASHBOARDS is set.
func realDashboards() map[string]string {
	files, err := cluster.PublishedDashboards()
	Expect(err).NotTo(HaveOccurred())
	found := map[string]string{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		found[strings.TrimSuffix(filepath.Base(file), ".json")] = string(content)
	}
	return found
}
