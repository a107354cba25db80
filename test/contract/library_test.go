package contract

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func libraryPath(uid string) string { return "/api/library-elements/" + uid }

func libraryPanel(uid, name, folderUID string) object {
	return object{"uid": uid, "name": name, "kind": 1, "folderUid": folderUID, "model": object{"type": "text", "title": "made"}}
}

// libraryPanelIn makes a panel that is named after its uid.
func (g *grafana) libraryPanelIn(folderUID string) string {
	g.t.Helper()
	uid := random()
	g.removeLater(libraryPath(uid))
	g.ok(g.post("/api/library-elements", libraryPanel(uid, uid, folderUID)))
	return uid
}

func TestTakenLibraryPanelUIDOrNameIsABadRequest(t *testing.T) {
	onEach(t, func(g *grafana) {
		folder := g.folder("")
		uid := g.libraryPanelIn(folder)
		g.Expect(g.post("/api/library-elements", libraryPanel(uid, random(), folder))).To(answer(http.StatusBadRequest, "already exists"))
		other := random()
		g.removeLater(libraryPath(other))
		g.Expect(g.post("/api/library-elements", libraryPanel(other, uid, folder))).To(answer(http.StatusBadRequest, "already exists"))
	})
}

func TestLibraryPanelPatchNeedsTheExactVersion(t *testing.T) {
	onEach(t, func(g *grafana) {
		folder := g.folder("")
		path := libraryPath(g.libraryPanelIn(folder))
		patch := object{"kind": 1, "version": 1, "folderUid": folder, "model": object{"type": "text", "title": "patched"}}
		g.ok(g.patch(path, patch))
		g.Expect(g.patch(path, patch)).To(answer(http.StatusPreconditionFailed))

		read := g.ok(g.get(path))
		g.Expect(read.at("result")).To(And(HaveKeyWithValue("version", 2.0), HaveKeyWithValue("folderUid", folder)))
		g.Expect(read.at("result", "model")).To(And(HaveKeyWithValue("title", "patched"), HaveKeyWithValue("description", "")))
	})
}

func TestLibraryPanelInUseProtectsItselfAndItsFolder(t *testing.T) {
	onEach(t, func(g *grafana) {
		folder := g.folder("")
		panel := g.libraryPanelIn(folder)
		uid, dashboard := g.newDashboard()
		dashboard["panels"] = []object{{"id": 1, "libraryPanel": object{"uid": panel, "name": panel}}}
		g.ok(g.save(dashboard, nil))
		g.eventually(func() int64 { return g.get(libraryPath(panel)).number("result", "meta", "connectedDashboards") }).
			Should(BeEquivalentTo(1))

		g.Expect(g.delete(folderPath(folder))).To(answer(http.StatusForbidden))
		// Grafana 12.4 deletes a panel that is in use, and the fix may have reached any release before 13.1.
		g.skipBetween(12, 4, 13, 1)
		g.Expect(g.delete(libraryPath(panel))).To(answer(http.StatusForbidden))

		g.ok(g.delete(dashboardPath(uid)))
		g.eventually(func() response { return g.delete(libraryPath(panel)) }).Should(answer(http.StatusOK))
	})
}

func TestLibraryPanelModelKeepsUnknownKeysAndIsReplacedWhole(t *testing.T) {
	onEach(t, func(g *grafana) {
		folder, uid := g.folder(""), random()
		path, value := libraryPath(uid), object{"nested": []any{"word", 1.0}}
		g.removeLater(path)
		panel := libraryPanel(uid, uid, folder)
		g.ok(g.post("/api/library-elements", with(panel, object{"model": object{"type": "text", "unknownKey": value}})))
		g.Expect(g.ok(g.get(path)).at("result", "model")).To(HaveKeyWithValue("unknownKey", value))

		g.ok(g.patch(path, with(panel, object{"version": 1, "model": object{"type": "text", "otherKey": value}})))
		g.Expect(g.ok(g.get(path)).at("result", "model")).To(And(HaveKeyWithValue("otherKey", value), Not(HaveKey("unknownKey"))))
	})
}

func TestConnectionsNameEachDashboardThatUsesAPanel(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.Expect(g.get(libraryPath(random()) + "/connections")).To(answer(http.StatusNotFound))
		panel := g.libraryPanelIn(g.folder(""))
		connections := func() any { return g.ok(g.get(libraryPath(panel) + "/connections")).at("result") }
		g.Expect(connections()).To(BeEmpty())

		uid, dashboard := g.newDashboard()
		reference := object{"uid": panel, "name": panel}
		twice := []object{{"id": 1, "libraryPanel": reference}, {"id": 2, "libraryPanel": reference}}
		saved := g.ok(g.save(with(dashboard, object{"panels": twice}), nil))
		g.eventually(connections).Should(ConsistOf(And(
			HaveKeyWithValue("connectionUid", uid), HaveKeyWithValue("connectionId", saved.at("id")))))

		g.ok(g.save(dashboard, overwrite))
		g.eventually(connections).Should(BeEmpty())
	})
}

func TestALibraryPanelMovesToTheTopLevelOnlyFrom131(t *testing.T) {
	onEach(t, func(g *grafana) {
		folder := g.folder("")
		path := libraryPath(g.libraryPanelIn(folder))
		atTheTop := BeElementOf("", "general")
		g.Expect(g.ok(g.patch(path, object{"kind": 1, "version": 1, "folderUid": ""})).text("result", "folderUid")).To(atTheTop)
		if read := g.ok(g.get(path)).text("result", "folderUid"); g.atLeast(13, 1) {
			g.Expect(read).To(atTheTop)
		} else {
			g.Expect(read).To(Equal(folder))
		}
	})
}

func TestAMovedLibraryPanelIsFoundByItsNewFoldersID(t *testing.T) {
	onEach(t, func(g *grafana) {
		from, to := g.folder(""), g.folder("")
		uid := g.libraryPanelIn(from)
		g.ok(g.patch(libraryPath(uid), object{"kind": 1, "version": 1, "folderUid": to}))
		g.Expect(g.ok(g.get(libraryPath(uid))).text("result", "folderUid")).To(Equal(to))

		listed := func(query string) []any {
			return g.ok(g.get("/api/library-elements?"+query)).column("uid", "result", "elements")
		}
		g.Expect(listed(fmt.Sprint("folderFilter=", g.ok(g.get(folderPath(to))).number("id")))).To(ConsistOf(uid))
		g.Expect(listed("searchString=" + uid)).To(ConsistOf(uid))
		if g.atLeast(11, 6) && !g.atLeast(13, 1) {
			from, to = to, from // the list goes on showing the old folder
		}
		g.Expect(listed("folderFilterUIDs=" + to)).To(ConsistOf(uid))
		g.Expect(listed("folderFilterUIDs=" + from)).To(BeEmpty())
	})
}
