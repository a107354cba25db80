package specs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const releasedCommit = "dd95ccdc913ca3df7b9adc2c2417365d6c2ebe58"

// releasedResources are those of testdata/upgrade.yaml that go to the stand-in.
var releasedResources = []Ref{
	Folder("company"), Folder("team"), {Kind: "GrafanaDatasource", Name: "metrics"}, orders,
	shop, Dashboard("derived"), Dashboard("edited"), Dashboard("v2"), all,
}

var _ = Describe("An upgrade from the released commit", Label("upgrade"), Slow, func() {
	It("saves nothing, deletes nothing and restarts no pod", func() {
		released, err := cluster.BuildCommit(releasedCommit)
		if errors.Is(err, cluster.ErrNoCommit) {
			Skip(fmt.Sprintf("this needs the full history, which `git fetch --unshallow` gets: %v", err))
		}
		Expect(err).NotTo(HaveOccurred())
		UseOwnCluster(cluster.Options{Config: filepath.Join(released, "config")})
		// No pod is ever reported as started, so neither binary connects to the managed Grafana's Service.
		env := &managedEnv{Env: Prepare(latest)}

		By("letting the released operator fill the cluster and Grafana")
		env.Kubectl("", "apply", "-f", "testdata/upgrade.yaml")
		operator := runOperator(env.Env, filepath.Join(released, "hashboard"), Cluster.OperatorKubeconfig, "--default-resync-period=1s")
		for _, ref := range releasedResources {
			env.ExpectReady(ref)
		}
		env.ExpectFailure(teamGrafana, "Progressing", "waiting for the pod")
		Expect(env.Org.EditInBrowser("edited", func(json map[string]any) { json["title"] = "Edited" })).To(Succeed())
		env.ExpectEvent(Dashboard("edited"), "^Warning Drifted")
		Expect(operator.Stop()).To(Succeed())
		Expect(env.Org.Dashboards()).To(HaveLen(6))
		inGrafana, inCluster := everythingIn(env.Org), env.workloadAndMembers()

		By("replacing the CRDs, the roles and the operator")
		env.Grafana.ResetRequests()
		_, err = Cluster.Kubectl("", "apply", "-k", filepath.Join(cluster.Root(), "config", "default"))
		Expect(err).NotTo(HaveOccurred())
		operator = runBinary(env.Env, Cluster.OperatorKubeconfig, "--default-resync-period=1s")

		// The statuses are Ready from before, so only an answer to a new request shows that the new operator has been at work.
		for _, ref := range releasedResources {
			syncNow(env.Env, ref, "upgraded")
			env.ExpectReady(ref)
		}
		env.Patch(teamGrafana, "spec: {service: {metadata: {annotations: {note: upgraded}}}}")
		env.ExpectFailure(teamGrafana, "Progressing", "waiting for the pod")
		Expect(getObject[corev1.Service](env, "team-service").Annotations).To(HaveKey("note"))

		// This is longer than a change of plugins waits before it rolls a pod.
		Consistently(func(g Gomega) {
			for _, request := range env.Grafana.Requests() {
				g.Expect(request.Method).To(Equal("GET"), request.Path)
			}
			g.Expect(env.workloadAndMembers()).To(BeComparableTo(inCluster))
		}, 4*time.Second, 500*time.Millisecond).Should(Succeed())
		Expect(everythingIn(env.Org)).To(Equal(inGrafana))

		By("checking that the new operator owns what the released one made")
		env.Kubectl("", "delete", "hbds,hbd,hbf,hbsrc,hblp", "--all", "--timeout=60s")
		Eventually(everythingIn).WithArguments(env.Org).Should(HaveEach(BeEmpty()))

		By("using the kinds that the released commit lacks")
		env.Delete(teamGrafana) // they would wait for its pod
		for ref, spec := range oneOfEveryAlertingKind {
			env.Apply(ref, spec)
		}
		for ref := range oneOfEveryAlertingKind {
			env.ExpectReady(ref)
		}
		Expect(operator.Stop()).To(Succeed())
	})

	// A Deployment keeps its old pod until the new one is ready.
	It("has an operator that isn't ready before the new CRDs and the new role are there", Matrix, func() {
		UseOwnCluster(cluster.Options{})
		env, probes := Prepare(latest), freeAddress()
		install := func() {
			_, err := Cluster.Kubectl("", "apply", "-k", shipped("config/default"))
			Expect(err).NotTo(HaveOccurred())
		}
		env.Apply(shop, Inline("shop", "Shop"))

		By("starting without a CRD")
		env.Kubectl("", "delete", "crd/grafanamutetimings.hashboard.dev")
		command := exec.CommandContext(env.Ctx, Binary, "run", "--metrics-bind-address=0", "--health-probe-bind-address=0")
		command.Env = append(os.Environ(), "KUBECONFIG="+Cluster.OperatorKubeconfig)
		output, err := command.CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(string(output)).To(And(ContainSubstring("are the hashboard.dev CRDs installed?"), ContainSubstring("GrafanaMuteTiming")))
		install()
		env.Kubectl("", "wait", "--for=condition=Established", "crds", "--all")

		By("starting with a role that lacks a kind")
		role := env.Kubectl("", "get", "clusterrole", "hashboard", "-o", "yaml")
		env.Kubectl(edited(role, "grafanamutetimings", "others"), "replace", "-f", "-")
		runBinary(env, Cluster.OperatorKubeconfig, "--health-probe-bind-address", probes)
		Eventually(httpGet).WithArguments(probes + "/healthz").Should(Equal("ok"))
		Consistently(httpGet, 3*time.Second).WithArguments(probes + "/readyz").ShouldNot(Equal("ok"))
		Expect(env.Org.Dashboards()).To(BeEmpty())
		install()
		Eventually(httpGet, time.Minute).WithArguments(probes + "/readyz").Should(Equal("ok"))
		env.ExpectReady(shop)
	})
})

func everythingIn(org *standin.Org) []any {
	return []any{org.Dashboards(), org.Folders(), org.Teams(), org.Datasources(), org.LibraryPanels(), org.Playlists(), org.Annotations()}
}

// workloadAndMembers returns what a restart of the pod, a new database or a recreated member of a set would change.
func (s *managedEnv) workloadAndMembers() map[string]any {
	deployment := s.deployment()
	return map[string]any{
		"deployment":  []any{deployment.UID, deployment.Spec},
		"pvc":         []any{s.pvc().UID, s.pvc().DeletionTimestamp},
		"grafana.ini": s.ini(),
		"credentials": s.secret("team-admin-credentials").Data,
		"dashboards":  s.JSONPath(everyDashboard, "{.items[*].metadata['name', 'uid', 'deletionTimestamp']}"),
	}
}
