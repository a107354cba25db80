package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A Helm release", Label("chart"), func() {
	// The steps build on each other, as the life of one release.
	It("is installed, upgraded, rolled back, sharded, uninstalled and installed again", Matrix, Slow, func() {
		c := StartCluster(cluster.Options{ControllerManager: true})

		kubectl := func(args ...string) string {
			GinkgoHelper()
			out, err := c.Kubectl("", args...)
			Expect(err).NotTo(HaveOccurred())
			return out
		}
		release := func(args ...string) string {
			GinkgoHelper()
			out, err := helm(c.AdminKubeconfig, "", append(args, "--namespace", namespace)...)
			Expect(err).NotTo(HaveOccurred())
			return out
		}
		// Eventually, because the authorizer sees a change through a cache.
		may := func(user, want string, request ...string) {
			GinkgoHelper()
			Eventually(func() []string {
				// It exits with 1 to say no.
				out, _ := c.Kubectl("", append([]string{"auth", "can-i", "--as", user}, request...)...)
				return strings.Split(out, "\n")
			}, 20*time.Second, 100*time.Millisecond).Should(ContainElement(HavePrefix(want)), "may %s %v?", user, request)
		}
		pod := func() string {
			return kubectl("get", "deployment/hashboard", "-n", namespace, "-o", "jsonpath={.spec.template.spec}")
		}

		By("start from a cluster without the CRDs or the cluster roles")
		removeHashboard(c)

		By("install with no values")
		release("install", "hashboard", chart, "--create-namespace")
		installed := pod()
		Expect(installed).To(ContainSubstring(`"image":"hashboard:dev"`))
		may(operator, "yes", "watch", "configmaps", "--all-namespaces")
		may(operator, "yes", "update", "leases", "-n", namespace)
		kubectl("wait", "--for=condition=Established", folderCRD)
		_, err := c.Kubectl(`{"apiVersion": "hashboard.dev/v1beta1", "kind": "GrafanaFolder",
		"metadata": {"name": "kept"}, "spec": {"instanceSelector": {}}}`, "create", "-f", "-")
		Expect(err).NotTo(HaveOccurred())

		By("the cluster got what renders offline")
		Expect(parse(release("get", "manifest", "hashboard"))).To(Equal(render(namespace, "")))
		// Again now that the objects exist, which is when a lookup would find something.
		Expect(parse(release("template", "hashboard", chart, "--dry-run=server", "--is-upgrade"))).To(Equal(render(namespace, "")))

		if c.HasControllerManager {
			By("the built-in roles cover our kinds")
			for _, role := range []string{"view", "edit", "admin"} {
				kubectl("create", "rolebinding", role, "--clusterrole", role, "--user", role)
			}
			may("view", "yes", "list", "grafanafolders.hashboard.dev")
			may("edit", "yes", "create", "grafanafolders.hashboard.dev")
			may("admin", "yes", "delete", "grafanas.hashboard.dev")
			may("view", "no", "create", "grafanafolders.hashboard.dev")
			may("edit", "no", "update", "grafanafolders.hashboard.dev", "--subresource=status")
		}

		By("upgrade to a version with a changed CRD, a new kind and a new rule")
		release("upgrade", "hashboard", nextChart(), "--set", "image.tag=next")
		Expect(pod()).To(ContainSubstring(`"image":"hashboard:next"`))
		Expect(kubectl("get", folderCRD, "-o", "yaml")).To(ContainSubstring("addedLater"))
		Expect(kubectl("get", "crds", "-o", "name")).To(ContainSubstring("grafanawidgets"))
		for _, role := range []string{"hashboard-view", "hashboard-edit"} {
			Expect(kubectl("get", "clusterrole", role, "-o", "yaml")).To(ContainSubstring("grafanawidgets"))
		}
		may(operator, "yes", "get", "limitranges")

		By("roll back")
		release("rollback", "hashboard", "1")
		Expect(pod()).To(Equal(installed))
		Expect(kubectl("get", folderCRD, "-o", "yaml")).NotTo(ContainSubstring("addedLater"))
		may(operator, "no", "get", "limitranges")

		By("turn the dashboard on and off")
		release("upgrade", "hashboard", chart, "--set", "monitoring.dashboard.enabled=true")
		Expect(kubectl("get", "hbd/hashboard", "configmap/hashboard-dashboard", "-n", namespace, "-o", "name")).To(ContainSubstring("grafanadashboard"))

		By("make it a shard, and install another beside it")
		release("upgrade", "hashboard", chart, "--set", "watchLabelSelector=!shard")
		Expect(kubectl("get", "hbd", "-n", namespace, "-o", "name")).To(BeEmpty())
		release("install", "shard-a", chart, "--set", "watchLabelSelector=shard=a,crds.install=false")
		accounts := strings.Fields(kubectl("get", "deployments", "-n", namespace, "-o", "jsonpath={..serviceAccountName}"))
		Expect(accounts).To(HaveLen(2))
		for _, account := range accounts {
			may("system:serviceaccount:"+namespace+":"+account, "yes", "watch", "configmaps", "--all-namespaces")
			may("system:serviceaccount:"+namespace+":"+account, "yes", "update", "leases", "-n", namespace)
		}
		_, err = helm(c.AdminKubeconfig, "", "install", "again", chart, "--namespace", "default", "--set", "watchLabelSelector=shard=a,crds.install=false")
		Expect(err).To(MatchError(ContainSubstring("invalid ownership metadata")), "a second release for one shard is refused")
		release("uninstall", "shard-a")

		By("uninstall, which leaves the CRDs and users' resources")
		release("uninstall", "hashboard")
		Expect(kubectl("get", "deployments,services,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings", "--all-namespaces",
			"-l", "app.kubernetes.io/instance=hashboard", "-o", "name")).To(BeEmpty())
		Expect(kubectl("get", "crds", "-o", "name")).To(And(ContainSubstring("grafanafolders"), ContainSubstring("grafanawidgets")))
		Expect(kubectl("get", folderCRD, "-o", "jsonpath={.metadata.deletionTimestamp}")).To(BeEmpty())

		By("install again over the kept CRDs, for one namespace")
		release("install", "hashboard", chart, "--set", "watchNamespaces={default}")
		Expect(kubectl("get", "grafanafolders.hashboard.dev", "-o", "name")).To(ContainSubstring("/kept"))
		may(operator, "yes", "watch", "configmaps", "-n", "default")
		may(operator, "no", "watch", "configmaps", "-n", namespace)

		By("a second release for the same namespace is refused")
		_, err = helm(c.AdminKubeconfig, "", "install", "second", chart, "--namespace", "default",
			"--set", "watchNamespaces={default},crds.install=false")
		Expect(err).To(MatchError(ContainSubstring("invalid ownership metadata")))
	})
})

const (
	namespace = "operators"
	operator  = "system:serviceaccount:" + namespace + ":hashboard"
	folderCRD = "crd/grafanafolders.hashboard.dev"
)

// removeHashboard deletes the CRDs and the cluster roles, which every test cluster starts with.
func removeHashboard(c *cluster.Cluster) {
	GinkgoHelper()
	kubectl(c, "delete", "clusterroles,clusterrolebindings", "-l", "app.kubernetes.io/name=hashboard", "--wait=false")
	kubectl(c, "delete", "crds", "--all", "--wait=false")
	Eventually(func() string { return kubectl(c, "get", "crds", "-o", "name") }, time.Minute, 100*time.Millisecond).Should(BeEmpty())
}

// nextChart packages a later version. It changes only what controller-gen writes,
// which shows that the chart follows with no edit of its own.
func nextChart() string {
	GinkgoHelper()
	root := GinkgoT().TempDir()
	for _, dir := range []string{"charts", "config", "hack"} {
		Expect(os.CopyFS(filepath.Join(root, dir), os.DirFS(filepath.Join(cluster.Root(), dir)))).To(Succeed())
	}
	rewrite := func(from, to string, pairs ...string) {
		text, err := os.ReadFile(filepath.Join(root, "config", from))
		Expect(err).NotTo(HaveOccurred())
		changed := strings.NewReplacer(pairs...).Replace(string(text))
		Expect(changed).NotTo(Equal(string(text)))
		Expect(os.WriteFile(filepath.Join(root, "config", to), []byte(changed), 0o600)).To(Succeed())
	}
	const folders, firstField = "crd/bases/hashboard.dev_grafanafolders.yaml", "\n          apiVersion:\n"
	rewrite(folders, "crd/bases/hashboard.dev_grafanawidgets.yaml",
		"grafanafolder", "grafanawidget", "GrafanaFolder", "GrafanaWidget", "- hbf\n", "- hbwidget\n")
	rewrite(folders, folders, firstField, "\n          addedLater: {type: string}"+firstField)
	rewrite("rbac/role.yaml", "rbac/role.yaml", "\nrules:\n", "\nrules:\n- {apiGroups: [''], resources: [limitranges], verbs: [get]}\n")

	out, err := exec.Command("bash", filepath.Join(root, "hack", "chart.sh")).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
	_, err = helm(offline, "", "package", filepath.Join(root, "charts", "hashboard"), "--version", "9.0.0", "--destination", root)
	Expect(err).NotTo(HaveOccurred())
	return filepath.Join(root, "hashboard-9.0.0.tgz")
}
