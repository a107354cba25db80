package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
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

// sharedExport is a dashboard as "Export for sharing" writes it, with library panels as pairs of uid and name.
func sharedExport(uid, title string, panels ...string) string {
	var elements, shown []string
	for pair := range slices.Chunk(panels, 2) {
		elements = append(elements, fmt.Sprintf(`%q: {"uid": %[1]q, "name": %q, "kind": 1, "model": {"type": "stat"}}`, pair[0], pair[1]))
		shown = append(shown, fmt.Sprintf(`{"id": %d, "libraryPanel": {"uid": %q}}`, len(shown)+1, pair[0]))
	}
	return fmt.Sprintf(`{"uid": %q, "title": %q, "__elements": {%s}, "panels": [%s]}`, uid, title, strings.Join(elements, ","), strings.Join(shown, ","))
}

func panelNames(w *World) func() map[string]string {
	return func() map[string]string {
		names := map[string]string{}
		for _, panel := range w.Org.LibraryPanels() {
			names[panel.UID] = panel.Name
		}
		return names
	}
}

func TestAReexportReplacesItsOwnPanelOfTheSameNameAndNobodyElses(t *testing.T) {
	w := New(t, latest)
	w.ExpectReady(w.Apply(shop, inline(sharedExport("shop", "Shop", "old", "Orders"))))
	w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Containing: "Unwelcome", Status: 400, Body: `{"message": "no"}`})
	before := w.Org.LibraryPanels()
	w.ExpectFailure(w.Apply(shop, inline(sharedExport("shop", "Unwelcome", "new", "Orders"))), "Rejected")
	w.ExpectFailure(w.Apply(shop, inline(sharedExport("shop", "Shop", "old", "Orders", "twin", "Orders"))), "TitleConflict", "rename one")
	w.Expect(w.Org.LibraryPanels()).To(Equal(before))

	w.ExpectReady(w.Apply(shop, inline(sharedExport("shop", "Shop", "new", "Orders", "other", "Refunds"))))
	w.Expect(panelNames(w)()).To(Equal(map[string]string{"new": "Orders", "other": "Refunds"}))

	w.ExpectReady(w.Apply(shop, inline(sharedExport("shop", "Shop", "new", "Refunds", "other", "Orders"))))
	w.Expect(panelNames(w)()).To(Equal(map[string]string{"new": "Refunds", "other": "Orders"}))

	// An export from another Grafana has other uids throughout.
	w.ExpectReady(w.Apply(shop, inline(sharedExport("shop2", "Shop", "newest", "Orders"))))
	w.Eventually(panelNames(w)).Should(Equal(map[string]string{"newest": "Orders"}))

	w.Expect(w.Org.AddLibraryPanel("Theirs", w.Held("shop2").FolderUID)).To(Succeed())
	w.ExpectReady(w.Apply(Dashboard("mail"), inline(sharedExport("mail", "Mail", "mails", "Mails"))))
	for _, taken := range []string{"Theirs", "Mails"} {
		w.ExpectFailure(w.Apply(shop, inline(sharedExport("shop2", "Shop", "newer", taken))), "TitleConflict")
	}
	w.Expect(panelNames(w)()).To(Equal(map[string]string{"newest": "Orders", "Theirs": "Theirs", "mails": "Mails"}))
}

func TestAPanelThatCameWithADashboardStaysWhileAnotherShowsIt(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.Grafana13}) // it deletes a panel that is in use
	w.ExpectReady(w.Apply(shop, inline(sharedExport("shop", "Shop", "shared", "Shared", "kept", "Kept", "own", "Own"))))
	w.Expect(w.Org.SaveDashboard(map[string]any{
		"uid": "theirs", "title": "Theirs", "panels": []any{map[string]any{"libraryPanel": map[string]any{"uid": "shared"}}},
	}, "")).To(Succeed())

	// The version that Grafana keeps after refusing another still shows its panels.
	w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Containing: "Unwelcome", Status: 400, Body: `{"message": "no"}`})
	before := w.Org.LibraryPanels()
	w.ExpectFailure(w.Apply(shop, inline(sharedExport("shop", "Unwelcome", "own", "Own"))), "Rejected")
	w.Expect(w.Org.LibraryPanels()).To(Equal(before))

	// The dashboard goes on showing a panel that it no longer brings.
	w.ExpectReady(w.Apply(shop, inline(strings.Replace(sharedExport("shop", "Shop", "own", "Own"), `"panels": [`, `"panels": [{"id": 9, "libraryPanel": {"uid": "kept"}}, `, 1))))
	w.Delete(shop)
	w.ExpectGone(shop)
	w.Expect(panelNames(w)()).To(Equal(map[string]string{"shared": "Shared", "kept": "Kept"}))
}

func TestAPanelThatGrafanaCannotMoveToTheTopLevelIsReportedAndLeftInPeace(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.Grafana12})
	panel := inline(`{"uid": "orders", "type": "stat"}`) + often + "driftPolicy: Ignore\n"
	w.ExpectReady(w.Apply(orders, panel+"folder: Shared"))
	w.ExpectReady(w.Apply(shop, inline(sharedExport("shop", "Shop", "own", "Own"))+often))
	w.ExpectFailure(w.Apply(orders, panel), "Unsupported", "top level", "13.1")
	w.ExpectReady(w.Apply(shop, inline(sharedExport("shop", "Shop", "own", "Own"))+often+"folder: General"))
	w.ExpectEvent(mainGrafana, "FolderKept.* holds 1 library panel")
	expectQuiet(w, "shop")
	w.Expect(w.Ready(orders)).To(HavePrefix("False Unsupported"))
	w.ExpectReady(w.Apply(orders, panel+"folder: Shared"))
}

func TestAFolderIsKeptForWhatItsCountsMiss(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		grafana standin.Options
		fill    func(w *World, folderUID string)
		holds   string
	}{
		"an alert rule on 13.1": {latest, func(w *World, folderUID string) {
			w.Expect(w.Org.AddAlertRule("rule", folderUID)).To(Succeed())
		}, "1 alert rule"},
		"an unused panel where no panel is counted": {standin.Options{NoSQLCounts: true}, func(w *World, folderUID string) {
			w.Expect(w.Org.AddLibraryPanel("theirs", folderUID)).To(Succeed())
		}, "1 library panel"},
		"panels that may not be listed": {standin.Options{NoSQLCounts: true}, func(w *World, _ string) {
			w.Grafana.Inject(standin.Fault{Route: "GET /api/library-elements", Status: 403, Body: `{"message": "Access denied"}`})
		}, "what may be library panels"},
		"a panel that was moved in on 12.3": {standin.Options{Profile: standin.Grafana12}, func(w *World, folderUID string) {
			w.Expect(w.Org.CreateFolder("elsewhere", "Elsewhere", "")).To(Succeed())
			w.Expect(w.Org.AddLibraryPanel("theirs", "elsewhere")).To(Succeed())
			w.Expect(w.Org.MoveLibraryPanel("theirs", folderUID)).To(Succeed())
		}, "1 library panel"},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t, c.grafana)
			w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")))
			c.fill(w, w.Held("shop").FolderUID)
			w.Delete(shop)
			w.ExpectEvent(mainGrafana, "FolderKept.* holds "+c.holds)
			w.Expect(w.Requested("DELETE", "/api/folders")).To(BeZero())
		})
	}
}
