package specs

import (
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("What the first release wrote to Grafana", Label("upgrade"), func() {
	// requests.txt is what the first release sent for manifests.yaml. Never change either; add new ones.
	It("is recognised with no save", func() {
		env := Prepare(standin.Options{Profile: standin.Grafana12})
		replayRequests(env, "testdata/stored/requests.txt")
		env.Patch(mainGrafana, "spec: {ownerID: ops/main}")
		env.Kubectl("", "apply", "-f", "testdata/stored/manifests.yaml")
		env.ResetRequests()
		env.StartOperator()
		for _, ref := range []Ref{Folder("company"), {Kind: "GrafanaDatasource", Name: "metrics"}, orders, shop, Dashboard("cart")} {
			Expect(env.ExpectReady(ref).Instances).To(ConsistOf(HaveField("OwnerID", "ops/main")))
		}
		Expect(env.Grafana.Requests()).To(HaveEach(HaveField("Method", http.MethodGet)))
	})
})

var _ = Describe("What the first release with alerting wrote to Grafana", Label("upgrade"), func() {
	// Each file is what that release sent for storedAlerting. Never change them; add new ones.
	// A rule's mark differs before Grafana 12, and again under /apis.
	for _, profile := range []standin.Profile{standin.Grafana11, standin.Grafana12, standin.Grafana14} {
		It("is recognised with no save (Grafana "+string(profile)+")", MatrixUnless(profile == standin.Grafana12), func() {
			env := inStoredNamespace(profile)
			replayRequests(env, "testdata/stored/alerting-"+string(profile)+".txt")
			manifests := storedAlerting(profile)
			env.Kubectl(manifests, "apply", "-f", "-")
			env.ResetRequests()
			env.StartOperator()
			for _, object := range manifestsIn(manifests) {
				Expect(env.ExpectReady(Ref{Kind: object.GetKind(), Name: object.GetName()}).Instances).To(ConsistOf(HaveField("OwnerID", "ops/main")))
			}
			Expect(grafanaWrites(env)).To(BeEmpty())
		})
	}
})

// storedAlerting returns the manifests for a profile. Grafana 11.2 has no recording rules.
func storedAlerting(profile standin.Profile) string {
	manifests := string(readFile("testdata/stored/alerting.yaml"))
	if profile != standin.Grafana11 {
		manifests += "---\n" + string(readFile("testdata/stored/alerting-records.yaml"))
	}
	return manifests
}

// inStoredNamespace returns an environment whose namespace has a fixed name, since some marks have a hash of it.
func inStoredNamespace(profile standin.Profile) *Env {
	GinkgoHelper()
	env := Prepare(standin.Options{Profile: profile})
	env.Namespace = "stored-" + strings.ReplaceAll(string(profile), ".", "-")
	env.Options.Namespaces = []string{env.Namespace}
	env.Kubectl("", "create", "namespace", env.Namespace)
	env.Connect("main", env.Grafana)
	env.Patch(mainGrafana, "spec: {ownerID: ops/main}")
	return env
}

// replayRequests sends Grafana each line of a file, which is a method, a path, the word "editable" if the write had no provenance, and a body.
func replayRequests(env *Env, file string) {
	GinkgoHelper()
	for line := range strings.Lines(strings.ReplaceAll(string(readFile(file)), "NAMESPACE", env.Namespace)) {
		method, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		path, body, _ := strings.Cut(rest, " ")
		body, editable := strings.CutPrefix(body, "editable ")
		request, reply := httptest.NewRequestWithContext(env.Ctx, method, path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header = http.Header{"Authorization": {"Bearer " + standin.Token}, "Content-Type": {"application/json"}}
		if editable {
			request.Header.Set("X-Disable-Provenance", "true")
		}
		env.Grafana.ServeHTTP(reply, request)
		Expect(reply.Code).To(BeNumerically("<", 300), line)
	}
}
