package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/jsontree"
)

func TestPullWritesToTheRightOneOfTwoEqualFiles(t *testing.T) {
	const text = `{"title": "Old"}`
	c := newCheckout(t, newest, map[string]string{
		"kustomization.yaml": `resources: [resources.yaml]
generatorOptions: {disableNameSuffixHash: true}
configMapGenerator: [{name: cart, files: [d.json=cart.txt]}, {name: shop, files: [d.json=shop.txt]}]`,
		"resources.yaml": dashboard("shop", "uid: shop, configMapRef: {name: shop, key: d.json}") + dashboard("cart", "uid: cart, folder: Cart, configMapRef: {name: cart, key: d.json}"),
		"cart.txt":       text,
		"shop.txt":       text,
	})
	c.sync()
	c.edit(func(d map[string]any) { d["title"] = "New" })
	c.succeeds("pull")
	c.Expect(c.read("cart.txt")).To(Equal(text))
	c.expectFile(text, "Old", "New")
}

func TestPullSaysWhichValuesOfAPatchTheEditHasCopied(t *testing.T) {
	c := appliedShop(t, "patches: [{op: add, path: /panels/1/maxDataPoints, value: 50}, {op: add, path: /panels/1/description, value: Production}]")
	c.edit(retitle(0, "Sales"))
	c.Expect(c.succeeds("pull")).NotTo(ContainSubstring("note:"))

	c.edit(func(d map[string]any) {
		d["panels"] = append(jsontree.List(d, "panels"), jsontree.With(jsontree.With(panelAt(d, 1), 3.0, "id"), "Copy", "title"))
	})
	c.Expect(c.succeeds("pull")).To(ContainSubstring(`note: panel "Copy" now has in the file what spec.patches sets: description, maxDataPoints`))
	c.Expect(c.read("shop.txt")).To(ContainSubstring("Production"))
}

func TestPullPrintsNoPatchThatHoldsASecretLayersText(t *testing.T) {
	files := withSource("GrafanaDashboard", "valuesFrom: [{secretRef: {name: links, key: k}}]", shopJSON)
	files["resources.yaml"] += "{apiVersion: v1, kind: Secret, metadata: {name: links}, stringData: {k: 'description: hunter2-hunter2'}}\n"
	c := newCheckout(t, newest, files)
	c.sync()
	c.edit(retitle(0, "Sales"))
	c.Expect(c.pullsInPart("--patches")).To(ContainSubstring(`"value":"Sales"`))
	c.edit(retitle(0, "See hunter2-hunter2"))
	c.Expect(c.pullsInPart("--patches")).To(And(ContainSubstring("takes from a Secret"), Not(ContainSubstring("hunter2"))))
}

// Collapsing a row moves its panels into another list.
func TestPullSeesAConflictAcrossACollapsedRow(t *testing.T) {
	const (
		open      = `{"uid": "shop", "title": "Shop", "panels": [{"id": 1, "type": "row", "title": "Row", "panels": []}, {"id": 2, "type": "stat", "title": "Errors"}]}`
		collapsed = `{"uid": "shop", "title": "Shop", "panels": [{"id": 1, "type": "row", "title": "Row", "panels": [{"id": 2, "type": "stat", "title": "Errors"}]}]}`
		deleted   = `{"uid": "shop", "title": "Shop", "panels": [{"id": 1, "type": "row", "title": "Row", "panels": []}]}`
	)
	for name, sides := range map[string]struct{ saved, git, grafana string }{
		"deleted in Git":     {open, deleted, collapsed},
		"deleted in Grafana": {open, collapsed, deleted},
		"added on each side": {deleted, strings.Replace(open, "stat", "gauge", 1), collapsed},
	} {
		t.Run(name, func(t *testing.T) {
			c := applied(t, newest, "GrafanaDashboard", "", sides.saved)
			c.write("shop.txt", sides.git)
			c.edit(func(d map[string]any) { d["panels"] = decoded(sides.grafana)["panels"] })
			c.Expect(c.pullsInPart()).To(ContainSubstring(`! panel "Errors"`))
			c.expectFile(sides.git)

			c.succeeds("pull", "--overwrite")
			c.Expect(c.read("shop.txt")).To(MatchJSON(sides.grafana))
		})
	}
}

func TestPullLeavesOutTheMarkOfAnUnlinkedLibraryPanel(t *testing.T) {
	c := appliedShop(t, "")
	c.edit(func(d map[string]any) {
		row := decoded(`{"id": 3, "type": "row", "panels": [{"id": 4, "title": "Unlinked", "__hashboard": {"owner": "owner"}}]}`)
		d["panels"] = append(jsontree.List(d, "panels"), row)
	})
	c.succeeds("pull")
	c.Expect(c.read("shop.txt")).To(And(ContainSubstring("Unlinked"), Not(ContainSubstring("__hashboard"))))
}
