package specs

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("Kustomize overlays", Label("gitops"), func() {
	It("share a namespace as in the example", func() {
		env := Start(latest)
		checkout := GinkgoT().TempDir()
		for _, dir := range []string{"config/component", "examples/overlays"} {
			Expect(os.CopyFS(filepath.Join(checkout, dir), os.DirFS(shipped(dir)))).To(Succeed())
		}
		content := filepath.Join(checkout, "examples/overlays/base/shop.json")
		original := string(readFile(content))
		deploy := func(overlay, title string) {
			Expect(os.WriteFile(content, []byte(strings.Replace(original, `"Shop"`, `"`+title+`"`, 1)), 0o600)).To(Succeed())
			env.Kubectl("", "apply", "-k", filepath.Join(checkout, "examples/overlays", overlay))
		}

		deploy("staging", "Shop")
		for _, title := range []string{"Shop", "Edited", "Shop"} {
			deploy("production", title)
			Eventually(func() []string { return dashboardLocations(env) }).Should(ConsistOf("shop-staging: Shop (staging)", "production-shop: "+title))
			env.ExpectReady(Dashboard("production-shop"))
		}
		staging := env.ExpectReady(Dashboard("shop-staging"))
		Expect(env.InGrafana(staging.Instances[0].UID).Version).To(BeEquivalentTo(1))
		Expect(env.ConfigMap(staging.Source.Name).Labels).To(Equal(map[string]string{"dashboard": "shop", "environment": "staging"}))
	})

	It("each keep their own families and sets", func() {
		env := Start(latest)
		dir := project(map[string]string{
			"base/all.yaml": manifest("GrafanaDashboard", "named", "{configMapSelector: {matchLabels: {team: shop}, family: cart}}") +
				manifest("GrafanaDashboard", "annotated", "{configMapSelector: {matchLabels: {team: shop}, family: till}}") +
				manifest("GrafanaDashboardSet", "all", "{folderRef: all, configMapSelector: {matchExpressions: [{key: set, operator: Exists}]}}") +
				manifest("GrafanaFolder", "all", "{}"),
			"base/kustomization.yaml": `{components: [../hashboard], resources: [all.yaml], configMapGenerator: [
  {name: cart, literals: ['a.json={"title": "Cart", "panels": []}'], options: {labels: {team: shop}}},
  {name: till-v2, literals: ['a.json={"title": "Till", "panels": []}'], options: {labels: {team: shop}, annotations: {hashboard.dev/family: till}}},
  {name: stock, literals: ['a.json={"title": "Stock", "panels": []}'], options: {labels: {set: all}}}]}`,
			"a/kustomization.yaml": "{resources: [../base], namePrefix: a-, commonLabels: {env: a}}",
			"b/kustomization.yaml": "{resources: [../base], nameSuffix: -b, commonLabels: {env: b}}",
		})
		env.Kubectl("", "apply", "-k", filepath.Join(dir, "a"))
		env.Kubectl("", "apply", "-k", filepath.Join(dir, "b"))
		for name, source := range map[string]string{"a-named": "a-cart-", "named-b": "cart-b-", "a-annotated": "a-till-v2-", "annotated-b": "till-v2-b-"} {
			Expect(env.ExpectReady(Dashboard(name), "Synced").Source.Name).To(HavePrefix(source))
		}
		for _, name := range []string{"a-all", "all-b"} {
			env.ExpectReady(Ref{Kind: "GrafanaDashboardSet", Name: name}, "all 1 dashboards")
		}
		Expect(dashboardLocations(env)).To(And(HaveLen(6), ContainElements("a-all: Stock", "all-b: Stock")))
	})

	It("roll back exactly through a configMapRef that the Component rewrites", func() {
		env := Start(latest)
		for _, title := range []string{"A", "B", "A", broken, "A", "C", "B"} {
			env.Kubectl("", "apply", "-k", revision{source: exactRef, title: title}.project())
			if title == broken {
				env.ExpectFailure(Dashboard("shop"), "InvalidContent")
				continue
			}
			env.ExpectReady(Dashboard("shop"))
			Expect(env.InGrafana("shop").Title).To(Equal(title), "Ready describes this very release")
		}
		Expect(env.InGrafana("shop").Version).To(BeEquivalentTo(5), "one save for each switch")
		Expect(strings.Fields(env.Kubectl("", "get", "configmaps", "-l", "dashboard", "-o", "name"))).To(HaveLen(4))
		Expect(env.Writes()).NotTo(ContainElement(ContainSubstring("/configmaps")))
	})
})

// dashboardLocations returns each dashboard in Grafana as "folder: title".
func dashboardLocations(env *Env) (all []string) {
	for _, dashboard := range env.Org.Dashboards() {
		all = append(all, env.FolderPath(dashboard.FolderUID)+": "+dashboard.Title)
	}
	return all
}
