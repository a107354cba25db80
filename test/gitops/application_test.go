package gitops

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// pruning is when Argo CD prunes.
type pruning string

const (
	prune     pruning = "prune"
	pruneLast pruning = "prune-last"
	noPruning pruning = "no-pruning"
)

// application is an Application in an AppProject of its own. It is created with the first commit.
type application struct {
	*scenario
	pruning   pruning
	automated bool
	options   []string

	object, project *unstructured.Unstructured
}

func newApplication(s *scenario, pruning pruning, automated bool, options ...string) *application {
	a := &application{scenario: s, pruning: pruning, automated: automated, options: append(options, "ServerSideApply=true")}
	if pruning == pruneLast {
		a.options = append(a.options, "PruneLast=true")
	}
	a.project = s.create(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {namespace: argocd, name: ` + s.Namespace + `},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}}`)
	return a
}

// push commits, and waits until Argo CD has compared the commit.
func (a *application) push(r release) (commit string) {
	GinkgoHelper()
	commit = a.commit(r.files(a.from))
	a.refresh()
	Eventually(a.status).WithArguments("sync", "revision").Should(Equal(commit))
	return commit
}

func (a *application) refresh() {
	if a.object != nil {
		a.patch(a.object, "metadata: {annotations: {argocd.argoproj.io/refresh: normal}}")
		return
	}
	policy := "syncOptions: [" + strings.Join(a.options, ",") + "]"
	if a.automated {
		// The retry is that of the example.
		policy += fmt.Sprintf(", automated: {prune: %t, selfHeal: true}, retry: {limit: 5, refresh: true}", a.pruning != noPruning)
	}
	a.object = a.create(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: argocd, name: %[1]s}, spec: {project: %[1]s,
  source: {repoURL: %[2]q, targetRevision: main, path: .}, destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}, syncPolicy: {%[3]s}}}`,
		a.Namespace, a.url, policy))
}

func (a *application) status(path ...string) string {
	return a.field(a.object, append([]string{"status"}, path...)...)
}

// sync asks for a sync as `argocd app sync` and `argocd app rollback` do, and returns its phase once it has ended.
func (a *application) sync(commit string, fields ...string) string {
	GinkgoHelper()
	fields = append(fields, "revision: '"+commit+"'", fmt.Sprint("prune: ", a.pruning != noPruning), "syncOptions: ["+strings.Join(a.options, ",")+"]")
	a.patch(a.object, "{status: {operationState: null}, operation: {initiatedBy: {username: test}, sync: {"+strings.Join(fields, ", ")+"}}}")
	Eventually(a.isSyncing).Should(BeFalse())
	return a.status("operationState", "phase")
}

func (a *application) isSyncing() bool {
	return a.status("operationState", "phase") == "Running" || a.object.Object["operation"] != nil
}

func (a *application) deploy(r release, want state) {
	GinkgoHelper()
	commit := a.push(r)
	if !a.automated {
		if phase := a.sync(commit); want.Failure == "" {
			Expect(phase).To(Equal("Succeeded"))
		}
	}
	if want.Failure != "" {
		Eventually(a.status).WithArguments("health", "status").Should(Equal("Degraded"))
	} else {
		Eventually(func(g Gomega) {
			g.Expect(a.isSyncing()).To(BeFalse())
			g.Expect(a.status("health", "status")).To(Equal("Healthy"))
			if a.pruning != noPruning {
				g.Expect(a.status("sync", "status")).To(Equal("Synced"))
			}
		}).Should(Succeed())
	}
	a.expect(want)
}
