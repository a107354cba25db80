package gitops

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

// recordedName returns the name, if it is among those that get a recording.
func recordedName(name string, recorded ...string) string {
	if slices.Contains(recorded, name) {
		return name
	}
	return ""
}

var (
	releaseA, releaseB = release{title: "A"}, release{title: "B"}
	stateA, stateB     = state{Title: "A"}, state{Title: "B"}
)

// afterAnEdit returns an Application that has deployed A and then B, and the commit of A.
func afterAnEdit(recordAs string, automated bool, options ...string) (*application, string) {
	a := newApplication(newScenario(selector, recordAs), noPruning, automated, options...)
	a.by("two releases")
	a.deploy(releaseA, stateA)
	first := a.git("rev-parse", "HEAD")
	a.deploy(releaseB, stateB)
	return a, first
}

var _ = Describe("Under Argo CD", func() {
	Describe("every change arrives", func() {
		for _, pruning := range []pruning{prune, pruneLast, noPruning} {
			for _, from := range []source{selector, unhashed, exact, set} {
				for _, mode := range []string{"automated", "manual"} {
					name := fmt.Sprintf("argocd-%s-%s-%s", mode, pruning, from)
					It(name, func() {
						s := newScenario(from, recordedName(name, "argocd-automated-prune-selector", "argocd-automated-prune-last-exact",
							"argocd-automated-no-pruning-set", "argocd-manual-no-pruning-unhashed"))
						s.everyChange(newApplication(s, pruning, mode == "automated"))
					})
				}
			}
		}
	})

	It("a revert arrives for a ConfigMap that is never pruned, and for a Secret", func() {
		const neverPruned = "argocd.argoproj.io/sync-options: Prune=false, argocd.argoproj.io/compare-options: IgnoreExtraneous"
		a := newApplication(newScenario(selector, "argocd-prune-false"), noPruning, true)
		for _, title := range []string{"A", "B", "A", "B"} {
			a.by("release " + title)
			a.deploy(release{title: title, annotations: neverPruned, password: title}, state{Title: title, Password: title})
		}
	})

	It("a revert arrives with pruning on, for a ConfigMap that is exempt from it", func() {
		const neverPruned = "argocd.argoproj.io/sync-options: Prune=false, argocd.argoproj.io/compare-options: IgnoreExtraneous"
		a := newApplication(newScenario(selector, ""), prune, true)
		for _, title := range []string{"A", "B", "A"} {
			a.deploy(release{title: title, annotations: neverPruned}, state{Title: title})
		}
	})

	It("only what is synced arrives in a manual Application", func() {
		a, first := afterAnEdit("argocd-rollback", false)
		a.by("a revert that nobody syncs")
		revert := a.push(releaseA)
		a.expect(stateB)

		a.by("a dry run of it")
		Expect(a.sync(revert, "dryRun: true")).To(Equal("Succeeded"))
		a.expect(stateB)

		a.by("a sync of only some resources")
		Expect(a.sync(revert, "resources: [{group: hashboard.dev, kind: GrafanaDashboard, name: shop}]")).To(Equal("Succeeded"))
		a.expect(state{Title: "B", InDoubt: true})

		a.by("a new release")
		a.deploy(release{title: "C"}, state{Title: "C"})

		a.by("a rollback")
		Expect(a.sync(first)).To(Equal("Succeeded"))
		a.expect(stateA)

		a.by("a dry run, which erases the rollback from the status, and a restart")
		Expect(a.sync(a.git("rev-parse", "HEAD"), "dryRun: true")).To(Equal("Succeeded"))
		a.restartOperator()
		a.expect(stateA)
	})

	It("a rollback arrives under ApplyOutOfSyncOnly", func() {
		a, first := afterAnEdit("argocd-out-of-sync-only", false, "ApplyOutOfSyncOnly=true")
		a.by("a rollback")
		Expect(a.sync(first)).To(Equal("Succeeded"))
		a.expect(stateA)
	})

	It("a revert waits for a deny window, and stays once it has arrived", func() {
		const deny = `spec: {syncWindows: [{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["test-*"]}]}`
		a, _ := afterAnEdit("argocd-deny-window", true)
		a.by("a revert in a deny window")
		a.patch(a.project, deny)
		a.push(releaseA)
		a.expect(stateB)

		a.by("the end of the window")
		a.patch(a.project, "spec: {syncWindows: null}")
		a.expect(stateA)

		a.by("another window, in which the last sync is still that of B")
		a.patch(a.project, deny)
		a.push(releaseB)
		a.expect(stateA)
		a.restartOperator()
		a.expect(stateA)

		a.by("automated sync being turned off")
		a.patch(a.object, "spec: {syncPolicy: {automated: {enabled: false}}}")
		a.patch(a.project, "spec: {syncWindows: null}")
		a.push(releaseB)
		a.expect(stateA)
	})

	It("a commit that doesn't build changes nothing", func() {
		a, _ := afterAnEdit("argocd-build-error", true)
		a.by("a revert")
		a.deploy(releaseA, stateA)
		a.by("a commit that doesn't build, and a restart")
		a.commit(map[string]string{"kustomization.yaml": "resources: [missing.yaml]"})
		a.refresh()
		Eventually(a.status).WithArguments("sync", "status").Should(Equal("Unknown"))
		a.expect(stateA)
		a.restartOperator()
		a.expect(stateA)
	})

	It("a PostSync hook runs only after a slow Grafana has the release", func() {
		a := newApplication(newScenario(selector, ""), noPruning, true)
		hook := func(title string) release {
			return release{title: title, more: "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: hook-" + title + ", annotations: {argocd.argoproj.io/hook: PostSync}}}"}
		}
		a.deploy(hook("a"), state{Title: "a"})
		a.Grafana.Inject(standin.Fault{Method: "POST", Delay: 5 * time.Second})
		for _, title := range []string{"b", "c", "d", "e", "f"} {
			a.push(hook(title))
			Eventually(a.ConfigMap).WithPolling(50 * time.Millisecond).WithArguments("hook-" + title).ShouldNot(BeNil())
			Expect(a.InGrafana("shop").Title).To(Equal(title))
			Eventually(a.isSyncing).Should(BeFalse())
		}
	})

	It("a cascade empties a Grafana that is in an earlier wave", func() {
		a := newApplication(newScenario(selector, ""), prune, true)
		a.Kubectl("", "delete", "grafanas.hashboard.dev/main", "secret/main")
		a.deploy(release{title: "A", more: fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: token, annotations: {%[1]s}}, stringData: {token: %[2]q}}
---
{apiVersion: hashboard.dev/v1beta1, kind: Grafana, metadata: {name: main, annotations: {%[1]s}}, spec: {external: {url: %[3]q, apiKey: {name: token, key: token}}}}`,
			`argocd.argoproj.io/sync-wave: "-1"`, standin.Token, a.Grafana.URL())}, stateA)
		a.patch(a.object, "metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}")
		a.Kubectl("", "delete", "application", a.Namespace, "--namespace=argocd", "--timeout=80s")
		Expect(a.Org.Dashboards()).To(BeEmpty())
	})
})
