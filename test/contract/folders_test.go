package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func (g *grafana) needNesting() {
	if !g.nestedFolders {
		g.t.Skip("nested folders are off")
	}
}

// counts returns a folder's counts under the keys folders, dashboards and panels, whichever keys the release uses.
func (g *grafana) counts(uid string) map[string]int64 {
	r := g.ok(g.get(folderPath(uid) + "/counts"))
	if g.servesAPIs() {
		return map[string]int64{"folders": r.number("folders"), "dashboards": r.number("dashboards"), "panels": r.number("library_elements")}
	}
	return map[string]int64{"folders": r.number("folder"), "dashboards": r.number("dashboard"), "panels": r.number("librarypanel")}
}

func TestFolderIsCreatedWithATrimmedTitle(t *testing.T) {
	onEach(t, func(g *grafana) {
		title := random()
		uid, created := g.createFolder(" "+title+" ", "")
		g.Expect(g.ok(created).text("uid")).To(Equal(uid))
		g.Expect(g.ok(g.get(folderPath(uid))).text("title")).To(Equal(title))
		g.Expect(g.get(folderPath(random()))).To(answer(http.StatusNotFound))
	})
}

func TestTakenFolderUIDIsRefused(t *testing.T) {
	onEach(t, func(g *grafana) {
		title := random()
		uid, created := g.createFolder(title, "")
		g.ok(created)
		// Grafana has switched between these two codes several times, so a client must accept both.
		g.Expect(g.post("/api/folders", object{"uid": uid, "title": random()})).
			To(Or(answer(http.StatusConflict), answer(http.StatusPreconditionFailed, "version-mismatch")))
		g.Expect(g.ok(g.get(folderPath(uid))).text("title")).To(Equal(title))
	})
}

func TestSiblingFoldersWithOneTitle(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(11, 3, 11, 6)
		title := random()
		_, first := g.createFolder(title, "")
		g.ok(first)
		want := http.StatusOK
		if g.uniqueTitles() {
			want = http.StatusConflict
		}
		_, second := g.createFolder(title, "")
		g.Expect(second).To(answer(want))
	})
}

func TestFolderNeedsATitleOtherThanGeneral(t *testing.T) {
	onEach(t, func(g *grafana) {
		for _, title := range []string{"", "General", "gEnErAl"} {
			_, created := g.createFolder(title, "")
			g.Expect(created).To(answer(http.StatusBadRequest), "title %q", title)
		}
	})
}

func TestFolderRenameNeedsTheVersionOrOverwrite(t *testing.T) {
	onEach(t, func(g *grafana) {
		path := folderPath(g.folder(""))
		version := g.ok(g.get(path)).number("version")
		g.ok(g.put(path, object{"title": random(), "version": version}))
		g.Expect(g.put(path, object{"title": random(), "version": version})).To(answer(http.StatusPreconditionFailed))

		title := random()
		g.ok(g.put(path, object{"title": title, "overwrite": true}))
		g.Expect(g.ok(g.get(path)).text("title")).To(Equal(title))
	})
}

func TestFoldersNestAndAreListedOneLevelAtATime(t *testing.T) {
	onEach(t, func(g *grafana) {
		top := g.folder("")
		middle := g.folder(top)
		if !g.nestedFolders {
			g.Expect(g.ok(g.get(folderPath(middle))).text("parentUid")).To(BeEmpty(), "the parent is ignored")
			g.Expect(g.post(folderPath(middle)+"/move", object{"parentUid": top})).To(answer(http.StatusNotFound))
			return
		}
		bottom := g.ok(g.get(folderPath(g.folder(middle))))
		g.Expect(bottom.text("parentUid")).To(Equal(middle))
		g.Expect(bottom.column("uid", "parents")).To(Equal([]any{top, middle}))
		g.eventually(func() []any { return g.ok(g.get("/api/folders?parentUid=" + top)).column("uid") }).Should(ConsistOf(middle))
	})
}

func TestFoldersNestFiveDeep(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.needNesting()
		parent := ""
		for range 5 {
			parent = g.folder(parent)
		}
		uid, sixth := g.createFolder(random(), parent)
		// Some releases report this as a server error.
		g.Expect(sixth).To(Or(answer(http.StatusBadRequest, "depth"), answer(http.StatusInternalServerError, "depth")))
		g.Expect(g.get(folderPath(uid))).To(answer(http.StatusNotFound))
	})
}

func TestFolderMovesWithItsContentButNotUnderItself(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.needNesting()
		parent, moved := g.folder(""), g.folder("")
		dashboard := g.dashboardIn(moved)
		parentOf := func(uid string) string { return g.ok(g.get(folderPath(uid))).text("parentUid") }

		g.ok(g.put(folderPath(moved), object{"title": random(), "parentUid": parent, "overwrite": true}))
		g.Expect(parentOf(moved)).To(BeEmpty(), "an update does not move")

		g.ok(g.post(folderPath(moved)+"/move", object{"parentUid": parent}))
		g.Expect(parentOf(moved)).To(Equal(parent))
		g.Expect(g.read(dashboard).text("meta", "folderUid")).To(Equal(moved))
		g.Expect(g.post(folderPath(parent)+"/move", object{"parentUid": moved})).To(answer(http.StatusBadRequest))

		g.ok(g.post(folderPath(moved)+"/move", object{"parentUid": ""}))
		g.Expect(parentOf(moved)).To(BeEmpty())
	})
}

// From Grafana 12, releases differ in whether they count grandchildren, so only direct content is checked.
func TestCountsShowWhatAFolderHolds(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(11, 6, 12, 0)
		uid := g.folder("")
		g.Expect(g.ok(g.get(folderPath(uid) + "/counts")).at()).To(HaveEach(BeZero()))

		want := map[string]int64{"folders": 0, "dashboards": 2, "panels": 1}
		g.dashboardIn(uid)
		g.dashboardIn(uid)
		g.libraryPanelIn(uid)
		if g.nestedFolders {
			g.folder(uid)
			want["folders"] = 1
		}
		g.eventually(func() map[string]int64 { return g.counts(uid) }).Should(Equal(want))
	})
}

func TestDeletingAFolderDeletesEverythingInIt(t *testing.T) {
	onEach(t, func(g *grafana) {
		top := g.folder("")
		bystander, inside := g.dashboardIn(""), g.dashboardIn(top)
		gone := []string{folderPath(top), dashboardPath(inside), libraryPath(g.libraryPanelIn(top))}
		indexed := []string{inside}
		if g.nestedFolders {
			sub := g.folder(top)
			deep := g.dashboardIn(sub)
			gone, indexed = append(gone, folderPath(sub), dashboardPath(deep)), append(indexed, deep)
		}
		// Unified storage finds the content through its index.
		for _, uid := range indexed {
			g.eventually(g.searching("dashboardUIDs=" + uid)).Should(ConsistOf(uid))
		}

		g.eventually(func() response { return g.delete(folderPath(top)) }).Should(answer(http.StatusOK))
		for _, path := range gone {
			g.Expect(g.get(path)).To(answer(http.StatusNotFound), path)
		}
		g.Expect(g.get(dashboardPath(bystander))).To(answer(http.StatusOK))
	})
}

func (g *grafana) roleGrants(uid string) map[any]any { return g.roleGrantsAt(folderPath(uid)) }

// roleGrantsAt leaves out users, since whether the creator gets an entry depends on the credentials.
func (g *grafana) roleGrantsAt(path string) map[any]any {
	list := g.ok(g.get(path + "/permissions"))
	grants := map[any]any{}
	for i, role := range list.column("role") {
		if role != nil {
			grants[role] = list.at(i, "permission")
		}
	}
	return grants
}

func TestOnlyTopLevelFoldersListDefaultPermissions(t *testing.T) {
	onEach(t, func(g *grafana) {
		top := g.folder("")
		g.Expect(g.roleGrants(top)).To(Equal(map[any]any{"Editor": 2.0, "Viewer": 1.0}))
		if g.nestedFolders {
			g.Expect(g.roleGrants(g.folder(top))).To(BeEmpty(), "inherited entries are not listed")
		}
	})
}

func TestPostingPermissionsReplacesThemAll(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid := g.folder("")
		path := folderPath(uid) + "/permissions"
		g.ok(g.post(path, object{"items": []object{{"role": "Editor", "permission": 4}}}))
		g.Expect(g.roleGrants(uid)).To(Equal(map[any]any{"Editor": 4.0}))
		g.Expect(g.ok(g.get(path)).at()).To(HaveLen(1))

		g.Expect(g.post(path, object{"items": []object{{"role": "Viewer", "teamId": 1, "permission": 1}}})).To(answer(http.StatusBadRequest))
		g.ok(g.post(path, object{"items": []object{}}))
		g.Expect(g.ok(g.get(path)).at()).To(BeEmpty())
	})
}

func TestAFolderWithNoRulesListsNone(t *testing.T) {
	onEach(t, func(g *grafana) {
		const rules = "/api/ruler/grafana/api/v1/rules/"
		g.skipBetween(10, 0, 10, 4)
		listed := g.get(rules + g.folder(""))
		g.Expect(listed).To(answer(http.StatusAccepted))
		g.Expect(listed.Text).To(MatchJSON("{}"))
	})
}

func TestANestedFolderCannotBeCalledGeneralEither(t *testing.T) {
	onEach(t, func(g *grafana) {
		_, created := g.createFolder("general", g.folder(""))
		g.Expect(created).To(answer(http.StatusBadRequest))
	})
}
