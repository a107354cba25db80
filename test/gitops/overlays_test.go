package gitops

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// places returns each dashboard in Grafana as "folder: title".
func places(w *World) (all []string) {
	for _, dashboard := range w.Org.Dashboards() {
		all = append(all, w.Path(dashboard.FolderUID)+": "+dashboard.Title)
	}
	return all
}

func TestTheExampleOverlaysShareANamespace(t *testing.T) {
	w := New(t, standin.Options{})
	checkout := t.TempDir()
	for _, dir := range []string{"config/component", "examples/overlays"} {
		w.Expect(os.CopyFS(filepath.Join(checkout, dir), os.DirFS(shipped(dir)))).To(Succeed())
	}
	content := filepath.Join(checkout, "examples/overlays/base/shop.json")
	original := string(read(t, content))
	deploy := func(overlay, title string) {
		w.Expect(os.WriteFile(content, []byte(strings.Replace(original, `"Shop"`, `"`+title+`"`, 1)), 0o600)).To(Succeed())
		w.Kubectl("", "apply", "-k", filepath.Join(checkout, "examples/overlays", overlay))
	}

	deploy("staging", "Shop")
	for _, title := range []string{"Shop", "Edited", "Shop"} {
		deploy("production", title)
		w.Eventually(func() []string { return places(w) }).Should(ConsistOf("shop-staging: Shop (staging)", "production-shop: "+title))
		w.ExpectReady(Dashboard("production-shop"))
	}
	staging := w.ExpectReady(Dashboard("shop-staging"))
	w.Expect(w.Held(staging.Instances[0].UID).Version).To(BeEquivalentTo(1))
	w.Expect(w.ConfigMap(staging.Source.Name).Labels).To(Equal(map[string]string{"dashboard": "shop", "environment": "staging"}))
}

func TestFamiliesAndSetsFollowTheirOverlay(t *testing.T) {
	w := New(t, standin.Options{})
	dir := project(t, map[string]string{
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
	w.Kubectl("", "apply", "-k", filepath.Join(dir, "a"))
	w.Kubectl("", "apply", "-k", filepath.Join(dir, "b"))
	for name, source := range map[string]string{"a-named": "a-cart-", "named-b": "cart-b-", "a-annotated": "a-till-v2-", "annotated-b": "till-v2-b-"} {
		w.Expect(w.ExpectReady(Dashboard(name), "Synced").Source.Name).To(HavePrefix(source))
	}
	for _, name := range []string{"a-all", "all-b"} {
		w.ExpectReady(Ref{Kind: "GrafanaDashboardSet", Name: name}, "all 1 dashboards")
	}
	w.Expect(places(w)).To(And(HaveLen(6), ContainElements("a-all: Stock", "all-b: Stock")))
}

func TestWithTheComponentAReferenceIsExactUnderRollback(t *testing.T) {
	w := New(t, standin.Options{})
	for _, title := range []string{"A", "B", "A", broken, "A", "C", "B"} {
		w.Kubectl("", "apply", "-k", release{source: exactRef, title: title}.project(t))
		if title == broken {
			w.ExpectFailure(Dashboard("shop"), "InvalidContent")
			continue
		}
		w.ExpectReady(Dashboard("shop"))
		w.Expect(w.Held("shop").Title).To(Equal(title), "Ready describes this very release")
	}
	w.Expect(w.Held("shop").Version).To(BeEquivalentTo(5), "one save for each switch")
	w.Expect(strings.Fields(w.Kubectl("", "get", "configmaps", "-l", "dashboard", "-o", "name"))).To(HaveLen(4))
	w.Expect(w.Writes()).NotTo(ContainElement(ContainSubstring("/configmaps")))
}
