package packaging

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A first Helm install", Label("chart"), Matrix, func() {
	release := func(values string, args ...string) string {
		GinkgoHelper()
		out, err := helm(Cluster.AdminKubeconfig, values, append(args, "--namespace", namespace)...)
		Expect(err).NotTo(HaveOccurred())
		return out
	}
	inNamespace := func(args ...string) string {
		GinkgoHelper()
		return kubectl(Cluster, append(args, "--namespace", namespace)...)
	}

	// The steps build on each other, as the life of one release.
	It("has the dashboard, which later revisions leave in Grafana", Slow, func() {
		UseOwnCluster(cluster.Options{})
		removeHashboard(Cluster)
		const dashboard = "grafanadashboards.hashboard.dev/hashboard"
		install := func() string {
			GinkgoHelper()
			return release("", "install", "hashboard", chart, "--create-namespace", "--set", "monitoring.dashboard.enabled=true")
		}
		Expect(install()).To(ContainSubstring("delete grafanadashboards.hashboard.dev hashboard"), "the notes say how to uninstall")

		env := Prepare(standin.Options{})
		env.In(namespace).Connect("main", env.Grafana)
		env.Options.Namespaces = []string{namespace}
		startOperator := func() {
			GinkgoHelper()
			credentials, _, err := Cluster.ServiceAccountConfig(namespace, "hashboard")
			Expect(err).NotTo(HaveOccurred())
			env.StartOperatorAs(credentials)
		}
		// The resource's uid, and the id that Grafana gave to its only dashboard.
		identity := func() string {
			GinkgoHelper()
			inNamespace("wait", "--for=condition=Ready", "--timeout=1m", dashboard)
			Expect(inNamespace("get", dashboard, "-o", "jsonpath={.metadata.deletionTimestamp}")).To(BeEmpty())
			Expect(env.Org.Dashboards()).To(HaveLen(1))
			return fmt.Sprint(inNamespace("get", dashboard, "-o", "jsonpath={.metadata.uid}"), " ", env.Org.Dashboards()[0].ID)
		}
		startOperator()
		first := identity()

		By("the first upgrade adopts it, and the second keeps it")
		for range 2 {
			release("", "upgrade", "hashboard", chart, "--reuse-values")
			Expect(identity()).To(Equal(first))
			Expect(parse(release("", "get", "manifest", "hashboard"))).To(Equal(render(namespace, "monitoring: {dashboard: {enabled: true}}")))
			Expect(release("", "get", "hooks", "hashboard")).To(BeEmpty())
		}
		Expect(inNamespace("get", dashboard, "-o", "jsonpath={.metadata.annotations}")).NotTo(ContainSubstring("helm.sh/hook"))

		By("a rollback to the first revision keeps it")
		release("", "rollback", "hashboard", "1")
		Expect(identity()).To(Equal(first))

		By("a rollback from there to a later revision keeps it")
		release("", "rollback", "hashboard", "2")
		Expect(identity()).To(Equal(first))
		Expect(inNamespace("get", dashboard, "-o", "jsonpath={.metadata.annotations}")).NotTo(ContainSubstring("helm.sh/resource-policy"))

		By("an uninstall doesn't wait for its finalizer, and a reinstall frees it")
		env.StopOperator()
		release("", "uninstall", "hashboard")
		Expect(inNamespace("get", dashboard, "-o", "jsonpath={.metadata.deletionTimestamp}")).NotTo(BeEmpty())
		release("", "install", "hashboard", chart)
		startOperator()
		inNamespace("wait", "--for=delete", "--timeout=1m", dashboard)
		Expect(env.Org.Dashboards()).To(BeEmpty())

		By("deleting it first, as the notes say, leaves nothing")
		release("", "upgrade", "hashboard", chart, "--set", "monitoring.dashboard.enabled=true")
		identity()
		inNamespace("delete", "--timeout=1m", dashboard)
		env.StopOperator()
		release("", "uninstall", "hashboard")
		Expect(env.Org.Dashboards()).To(BeEmpty())
		Expect(inNamespace("get", "grafanadashboards.hashboard.dev,configmaps", "-o", "name")).To(BeEmpty())
	})

	It("takes the values for platform teams, and lets its only pod be evicted", Slow, func() {
		UseOwnCluster(cluster.Options{ControllerManager: true, MoreControllers: []string{"deployment-controller", "replicaset-controller", "disruption-controller"}})
		if !Cluster.HasControllerManager {
			Skip("kube-controller-manager is missing, so nothing would create the pod")
		}
		removeHashboard(Cluster)
		kubectl(Cluster, "create", "namespace", namespace)
		kubectl(Cluster, "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
		release(`
commonLabels: {team: a}
serviceAccount: {annotations: {example.com/role: a}}
podSecurityContext: {fsGroup: 2000}
extraVolumes: [{name: tmp, emptyDir: {}}]
extraVolumeMounts: [{name: tmp, mountPath: /tmp}]
extraObjects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}]
podDisruptionBudget: {enabled: true}
networkPolicy: {enabled: true, egress: [{to: [{podSelector: {}}], ports: [{port: 3000}]}]}`, "install", "hashboard", chart, "--values", "-")
		inNamespace("get", "configmap/extra", "networkpolicy/hashboard")

		// The API server evicts a pending pod whatever the budget, and there is no kubelet to start one.
		for _, ready := range []string{"True", "False"} {
			By("evict a running pod whose Ready is " + ready)
			var pod string
			Eventually(func() string {
				pod = inNamespace("get", "pods", "-l", "team=a", "-o", "jsonpath={.items[*].metadata.name}")
				return pod
			}, time.Minute, 100*time.Millisecond).ShouldNot(BeEmpty())
			inNamespace("patch", "pod", pod, "--subresource=status", "-p",
				fmt.Sprintf(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": %q}]}}`, ready))
			Eventually(func() error {
				_, err := Cluster.Kubectl(fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod),
					"create", "--raw", "/api/v1/namespaces/"+namespace+"/pods/"+pod+"/eviction", "-f", "-")
				return err
			}, time.Minute, 100*time.Millisecond).Should(Succeed())
		}
		inNamespace("wait", "--for=jsonpath={.status.expectedPods}=1", "poddisruptionbudget/hashboard")

		By("change commonLabels, which an immutable selector would refuse")
		release("", "upgrade", "hashboard", chart, "--reuse-values", "--set", "commonLabels.team=b")
		Expect(inNamespace("get", "deployment/hashboard", "-o", "jsonpath={.spec.template.metadata.labels.team}")).To(Equal("b"))
	})
})
