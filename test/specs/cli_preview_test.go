package specs

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("hashboard preview", Label("cli", "matrix"), func() {
	It("puts copies beside production, prunes them and removes them, as the example workflow does", func() {
		env := Start(latest)
		const selector = "--selector=hashboard.dev/preview=pr-42"
		example := shipped("examples/pull-requests/grafana")
		apply := func(manifests string) {
			env.Kubectl(manifests, "apply", "-f", "-", "--prune", selector,
				"--prune-allowlist=hashboard.dev/v1beta1/GrafanaDashboard", "--prune-allowlist=hashboard.dev/v1beta1/GrafanaLibraryPanel")
		}
		dashboards := func() (paths []string) {
			for _, dashboard := range env.Org.Dashboards() {
				paths = append(paths, env.FolderOf(dashboard.UID)+" > "+dashboard.JSON["title"].(string))
			}
			return paths
		}
		env.Kubectl("", "apply", "-k", example)
		Eventually(dashboards).Should(ConsistOf("Shop > Overview", "Shop > Checkout"))
		production := env.Org.Dashboards()

		printed := runOffline("", "preview", example, "-n", env.Namespace, "--name", "pr-42")
		Expect(printed.Code).To(BeZero(), printed.Err)
		apply(printed.Out)
		Eventually(dashboards).Should(ConsistOf("Shop > Overview", "Shop > Checkout", "Previews > pr-42 > Shop > Overview (pr-42)", "Previews > pr-42 > Shop > Checkout (pr-42)"))
		Expect(env.Org.LibraryPanels()).To(HaveLen(2))

		_, withoutCheckout, _ := strings.Cut(printed.Out, "---\n")
		apply(withoutCheckout)
		Eventually(dashboards).Should(ConsistOf("Shop > Overview", "Shop > Checkout", HaveSuffix("Overview (pr-42)")))

		env.Kubectl("", "delete", "grafanadashboards.hashboard.dev,grafanalibrarypanels.hashboard.dev", selector)
		Eventually(env.Org.Folders).Should(ConsistOf(HaveField("Title", "Shop")))
		Expect(env.Org.Dashboards()).To(ConsistOf(production))
		Expect(env.Org.LibraryPanels()).To(HaveLen(1))
	})
})
