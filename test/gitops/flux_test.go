package gitops

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// kustomization is a Kustomization that waits for health, and its GitRepository. Both are created with the first commit.
type kustomization struct {
	*scenario
	prune          bool
	object, source *unstructured.Unstructured
}

// push commits, and waits until Flux has fetched the commit.
func (k *kustomization) push(files map[string]string) (revision string) {
	GinkgoHelper()
	revision = "main@sha1:" + k.commit(files)
	if k.object == nil {
		k.source = k.create(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: %s, name: dashboards},
  spec: {url: %q, ref: {branch: main}, interval: 1h}}`, k.Namespace, k.url))
		k.object = k.create(fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {namespace: %[1]s, name: dashboards},
  spec: {sourceRef: {kind: GitRepository, name: dashboards}, targetNamespace: %[1]s, interval: 1h, retryInterval: 5s, prune: %[2]t, wait: true, timeout: 30s}}`,
			k.Namespace, k.prune))
	}
	k.patch(k.source, "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: '"+revision+"'}}")
	Eventually(k.field).WithArguments(k.source, "status", "artifact", "revision").Should(Equal(revision))
	return revision
}

func (k *kustomization) deploy(r release, want state) {
	GinkgoHelper()
	field, revision := "lastAppliedRevision", k.push(r.files(k.from))
	if want.Failure != "" {
		field = "lastAttemptedRevision"
	}
	Eventually(k.field).WithArguments(k.object, "status", field).Should(Equal(revision))
	k.expect(want)
}

var _ = Describe("Under Flux", func() {
	Describe("every change arrives", func() {
		for _, pruning := range []pruning{prune, noPruning} {
			for _, from := range []source{selector, unhashed, exact, set} {
				name := fmt.Sprintf("flux-%s-%s", pruning, from)
				It(name, func() {
					s := newScenario(from, recordedName(name, "flux-no-pruning-selector", "flux-prune-set"))
					s.everyChange(&kustomization{scenario: s, prune: pruning == prune})
				})
			}
		}
	})

	It("only what is applied arrives", func() {
		k := &kustomization{scenario: newScenario(selector, "flux-not-applied")}
		for _, title := range []string{"A", "B", "A"} {
			k.by("release " + title)
			k.deploy(release{title: title, password: title}, state{Title: title, Password: title})
		}
		a := state{Title: "A", Password: "A"}

		k.by("a commit that doesn't build, and a restart")
		revision := k.push(map[string]string{"kustomization.yaml": "resources: [missing.yaml]"})
		Eventually(k.field).WithArguments(k.object, "status", "lastAttemptedRevision").Should(Equal(revision))
		k.expect(a)
		k.restartOperator()
		k.expect(a)

		k.by("a commit while the Kustomization is suspended")
		k.patch(k.object, "spec: {suspend: true}")
		k.push(release{title: "B", password: "B"}.files(selector))
		k.expect(a)
		k.patch(k.object, "spec: {suspend: false}")
		k.expect(state{Title: "B", Password: "B"})
	})
})
