package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

var orders = Ref{Kind: "GrafanaLibraryPanel", Name: "orders"}

func TestALibraryPanelGoesFirstAndIsKeptWhileInUse(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Apply(shop, inline(`{"uid": "shop", "title": "Shop", "panels": [{"id": 1, "libraryPanel": {"uid": "orders"}}]}`))
		w.ExpectFailure(shop, "LibraryPanelNotFound", "orders")
		w.Expect(w.Org.Dashboards()).To(BeEmpty())

		w.Apply(orders, bySelector+"folder: Shared")
		release(w, genA, `{"result": {"uid": "orders", "name": "Orders", "model": {"type": "stat"}}}`)
		w.ExpectReady(shop)
		release(w, genB, "uid: orders\nname: Orders\ntype: gauge")
		w.Eventually(w.Org.LibraryPanels).Should(ConsistOf(And(
			HaveField("Name", "Orders"), HaveField("Version", int64(2)), HaveField("Model", HaveKeyWithValue("type", "gauge")),
		)))
		w.Expect(w.Path(w.Org.LibraryPanels()[0].FolderUID)).To(Equal("Shared"))
		release(w, genC, `{"uid": "orders"}`)
		w.ExpectFailure(orders, "InvalidContent", `needs a "type"`)

		w.Delete(orders)
		w.ExpectFailure(orders, "InUse", "these dashboards use it: shop")
		w.Delete(shop)
		w.ExpectGone(orders)
		w.Expect(w.Org.LibraryPanels()).To(BeEmpty())
	})
}
