package specs

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A GrafanaLibraryPanel", Label("library-panels"), func() {
	It("is corrected after an edit that gave it the id and version which the status had before a wipe", func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(orders, `json: '{"uid": "orders", "type": "text"}'`))
		env.StopOperator()
		Expect(env.Org.EditLibraryPanel("orders", func(model map[string]any) { model["transparent"] = true })).To(Succeed())
		env.Kubectl("", "patch", "hblp", orders.Name, "--subresource=status", "--type=json", "--patch",
			fmt.Sprintf(`[{"op": "replace", "path": "/status/instances/0/version", "value": %d}]`, env.Org.LibraryPanels()[0].Version))

		env.StartOperator()
		Eventually(env.Org.LibraryPanels).Should(ConsistOf(HaveField("Model", Not(HaveKey("transparent")))))
	})

	ItOnEveryProfile("is written before its dashboards, and kept while they use it", func(grafana standin.Options) {
		env := Start(grafana)
		env.Apply(shop, inline(`{"uid": "shop", "title": "Shop", "panels": [{"id": 1, "libraryPanel": {"uid": "orders"}}]}`))
		env.ExpectFailure(shop, "LibraryPanelNotFound", "orders")
		Expect(env.Org.Dashboards()).To(BeEmpty())

		env.Apply(orders, bySelector+"folder: Shared")
		release(env, genA, `{"result": {"uid": "orders", "name": "Orders", "model": {"type": "stat"}}}`)
		env.ExpectReady(shop)
		release(env, genB, "uid: orders\nname: Orders\ntype: gauge")
		Eventually(env.Org.LibraryPanels).Should(ConsistOf(And(
			HaveField("Name", "Orders"), HaveField("Version", int64(2)), HaveField("Model", HaveKeyWithValue("type", "gauge")),
		)))
		Expect(env.FolderPath(env.Org.LibraryPanels()[0].FolderUID)).To(Equal("Shared"))
		release(env, genC, `{"uid": "orders"}`)
		env.ExpectFailure(orders, "InvalidContent", `needs a "type"`)

		env.Delete(orders)
		env.ExpectFailure(orders, "InUse", "these dashboards use it: shop")
		env.Delete(shop)
		env.ExpectGone(orders)
		Expect(env.Org.LibraryPanels()).To(BeEmpty())
	})

	It("is reported and then left alone if Grafana can't move it to the top level", func() {
		env := Start(standin.Options{Profile: standin.Grafana12})
		panel := inline(`{"uid": "orders", "type": "stat"}`) + resyncOften + "driftPolicy: Ignore\n"
		env.ExpectReady(env.Apply(orders, panel+"folder: Shared"))
		env.ExpectReady(env.Apply(shop, inline(sharedExport("shop", "Shop", "own", "Own"))+resyncOften))
		env.ExpectFailure(env.Apply(orders, panel), "Unsupported", "top level", "13.1")
		env.ExpectReady(env.Apply(shop, inline(sharedExport("shop", "Shop", "own", "Own"))+resyncOften+"folder: General"))
		env.ExpectEvent(mainGrafana, "FolderKept.* holds 1 library panel")
		expectQuiet(env, "shop")
		Expect(env.Ready(orders)).To(HavePrefix("False Unsupported"))
		env.ExpectReady(env.Apply(orders, panel+"folder: Shared"))
	})
})

var _ = Describe("A library panel that comes with an exported dashboard", Label("library-panels"), func() {
	ItOnEveryProfile("is created, corrected and removed with its dashboards", func(grafana standin.Options) {
		env := Start(grafana)
		title := func() any {
			panel, _ := env.Org.LibraryPanel("lib")
			return panel.Model["title"]
		}
		env.ExpectReady(env.Apply(shop, withLibraryPanel("shop", "A")))
		env.ExpectReady(env.Apply(shop, withLibraryPanel("shop", "B")))
		Expect(title()).To(Equal("B"))
		Expect(env.Org.EditLibraryPanel("lib", func(model map[string]any) { model["title"] = "Edited" })).To(Succeed())
		Eventually(title).Should(Equal("B"))
		Expect(env.Org.EditLibraryPanel("lib", func(model map[string]any) { model["title"] = "Unmarked"; delete(model, "__hashboard") })).To(Succeed())
		Eventually(title).Should(Equal("B"))

		other := env.Apply(Dashboard("other"), withLibraryPanel("other", "Other"))
		env.ExpectReady(other)
		expectQuiet(env, "shop")
		Expect(title()).To(Equal("B"), "two exports don't fight")

		env.Delete(shop)
		Eventually(title).Should(Equal("Other"))
		env.Delete(other)
		Eventually(env.Org.LibraryPanels).Should(BeEmpty())
		Eventually(env.FolderPaths).Should(BeEmpty())

		Expect(env.Org.AddLibraryPanel("lib", "")).To(Succeed())
		theirs := env.Org.LibraryPanels()
		env.ExpectReady(env.Apply(shop, withLibraryPanel("shop", "A")))
		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(env.Org.LibraryPanels()).To(Equal(theirs))
	})

	It("replaces the same dashboard's earlier panel of that name, and nobody else's", func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(shop, inline(sharedExport("shop", "Shop", "old", "Orders"))))
		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Containing: "Unwelcome", Status: 400, Body: `{"message": "no"}`})
		before := env.Org.LibraryPanels()
		env.ExpectFailure(env.Apply(shop, inline(sharedExport("shop", "Unwelcome", "new", "Orders"))), "Rejected")
		env.ExpectFailure(env.Apply(shop, inline(sharedExport("shop", "Shop", "old", "Orders", "twin", "Orders"))), "TitleConflict", "rename one")
		Expect(env.Org.LibraryPanels()).To(Equal(before))

		env.ExpectReady(env.Apply(shop, inline(sharedExport("shop", "Shop", "new", "Orders", "other", "Refunds"))))
		Expect(panelNames(env)()).To(Equal(map[string]string{"new": "Orders", "other": "Refunds"}))

		env.ExpectReady(env.Apply(shop, inline(sharedExport("shop", "Shop", "new", "Refunds", "other", "Orders"))))
		Expect(panelNames(env)()).To(Equal(map[string]string{"new": "Refunds", "other": "Orders"}))

		// An export from another Grafana has other uids throughout.
		env.ExpectReady(env.Apply(shop, inline(sharedExport("shop2", "Shop", "newest", "Orders"))))
		Eventually(panelNames(env)).Should(Equal(map[string]string{"newest": "Orders"}))

		Expect(env.Org.AddLibraryPanel("Theirs", env.InGrafana("shop2").FolderUID)).To(Succeed())
		env.ExpectReady(env.Apply(Dashboard("mail"), inline(sharedExport("mail", "Mail", "mails", "Mails"))))
		for _, taken := range []string{"Theirs", "Mails"} {
			env.ExpectFailure(env.Apply(shop, inline(sharedExport("shop2", "Shop", "newer", taken))), "TitleConflict")
		}
		Expect(panelNames(env)()).To(Equal(map[string]string{"newest": "Orders", "Theirs": "Theirs", "mails": "Mails"}))
	})

	It("stays while another dashboard shows it", func() {
		env := Start(standin.Options{Profile: standin.Grafana13}) // it deletes a panel that is in use
		env.ExpectReady(env.Apply(shop, inline(sharedExport("shop", "Shop", "shared", "Shared", "kept", "Kept", "own", "Own"))))
		Expect(env.Org.SaveDashboard(map[string]any{
			"uid": "theirs", "title": "Theirs", "panels": []any{map[string]any{"libraryPanel": map[string]any{"uid": "shared"}}},
		}, "")).To(Succeed())

		// The version that Grafana keeps after refusing another still shows its panels.
		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Containing: "Unwelcome", Status: 400, Body: `{"message": "no"}`})
		before := env.Org.LibraryPanels()
		env.ExpectFailure(env.Apply(shop, inline(sharedExport("shop", "Unwelcome", "own", "Own"))), "Rejected")
		Expect(env.Org.LibraryPanels()).To(Equal(before))

		// The dashboard goes on showing a panel that it no longer brings.
		env.ExpectReady(env.Apply(shop, inline(strings.Replace(sharedExport("shop", "Shop", "own", "Own"), `"panels": [`, `"panels": [{"id": 9, "libraryPanel": {"uid": "kept"}}, `, 1))))
		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(panelNames(env)()).To(Equal(map[string]string{"shared": "Shared", "kept": "Kept"}))
	})
})

var orders = Ref{Kind: "GrafanaLibraryPanel", Name: "orders"}

// sharedExport is a dashboard as "Export for sharing" writes it, with library panels as pairs of uid and name.
func sharedExport(uid, title string, panels ...string) string {
	var elements, shown []string
	for pair := range slices.Chunk(panels, 2) {
		elements = append(elements, fmt.Sprintf(`%q: {"uid": %[1]q, "name": %q, "kind": 1, "model": {"type": "stat"}}`, pair[0], pair[1]))
		shown = append(shown, fmt.Sprintf(`{"id": %d, "libraryPanel": {"uid": %q}}`, len(shown)+1, pair[0]))
	}
	return fmt.Sprintf(`{"uid": %q, "title": %q, "__elements": {%s}, "panels": [%s]}`, uid, title, strings.Join(elements, ","), strings.Join(shown, ","))
}

func panelNames(env *Env) func() map[string]string {
	return func() map[string]string {
		names := map[string]string{}
		for _, panel := range env.Org.LibraryPanels() {
			names[panel.UID] = panel.Name
		}
		return names
	}
}
