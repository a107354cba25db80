package contract

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

func (g *grafana) staleVersion() types.GomegaMatcher {
	if g.forwardsSaves() {
		return answer(http.StatusConflict, "Dashboard already exists")
	}
	return answer(http.StatusPreconditionFailed, "version-mismatch")
}

func TestSaveRepliesWithTheIdentityThatReadsShow(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		saved := g.ok(g.save(dashboard, nil))
		g.Expect(saved.text("uid")).To(Equal(uid))
		g.Expect(saved.number("id")).To(BeNumerically(">", 0))
		g.Expect(saved.number("version")).To(BeEquivalentTo(1))
		g.Expect(saved.text("url")).To(ContainSubstring("/d/" + uid + "/"))

		read := g.read(uid)
		g.Expect(read.at("dashboard")).To(And(
			HaveKeyWithValue("id", saved.at("id")), HaveKeyWithValue("uid", uid), HaveKeyWithValue("version", 1.0)))
		g.Expect(read.at("meta")).To(And(
			HaveKeyWithValue("version", 1.0), HaveKeyWithValue("folderUid", ""), HaveKeyWithValue("provisioned", false)))
	})
}

func TestSaveWithoutOverwriteOrVersionOnlyCreates(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		g.ok(g.save(with(dashboard, object{"description": "first"}), nil))

		g.Expect(g.save(with(dashboard, object{"description": "second"}), nil)).To(g.staleVersion())
		g.Expect(g.read(uid).text("dashboard", "description")).To(Equal("first"))
	})
}

func TestSaveWithoutOverwriteComparesAndSwaps(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		created := g.ok(g.save(dashboard, nil))

		swapped := g.ok(g.save(with(dashboard, object{"version": 1, "description": "winner"}), nil))
		g.Expect(swapped.number("version")).To(BeEquivalentTo(2))
		g.Expect(swapped.number("id")).To(Equal(created.number("id")))

		for _, version := range []int{1, 3} {
			g.Expect(g.save(with(dashboard, object{"version": version, "description": "loser"}), nil)).To(g.staleVersion())
		}
		g.Expect(g.read(uid).text("dashboard", "description")).To(Equal("winner"))
	})
}

func TestSaveWithAVersionStillCreatesAMissingDashboard(t *testing.T) {
	onEach(t, func(g *grafana) {
		_, dashboard := g.newDashboard()
		g.Expect(g.ok(g.save(with(dashboard, object{"version": 7}), nil)).number("version")).To(BeEquivalentTo(1))
	})
}

func TestOverwriteIgnoresTheVersion(t *testing.T) {
	onEach(t, func(g *grafana) {
		_, dashboard := g.newDashboard()
		g.ok(g.save(dashboard, nil))
		saved := g.ok(g.save(with(dashboard, object{"version": 40, "description": "new"}), overwrite))
		g.Expect(saved.number("version")).To(BeEquivalentTo(2))
	})
}

func TestIdenticalSaveMovesTheVersionOnlyInSQLStorage(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(12, 4, 13, 0)
		_, dashboard := g.newDashboard()
		g.ok(g.save(dashboard, nil))
		want := 2
		if g.unifiedStorage() {
			want = 1
		}
		g.Expect(g.ok(g.save(dashboard, overwrite)).number("version")).To(BeEquivalentTo(want))
	})
}

func TestSameTitleInOneFolder(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(11, 3, 11, 6)
		inFolder := object{"folderUid": g.folder("")}
		theirUID, theirs := g.newDashboard()
		g.ok(g.save(with(theirs, object{"description": "theirs"}), inFolder))
		ourUID, ours := g.newDashboard()
		ours = with(ours, object{"title": theirs["title"], "description": "ours"})

		if !g.uniqueTitles() {
			g.ok(g.save(ours, inFolder))
			g.Expect(g.ok(g.save(ours, with(inFolder, overwrite))).text("uid")).To(Equal(ourUID))
			g.Expect(g.read(theirUID).text("dashboard", "description")).To(Equal("theirs"))
			return
		}
		g.Expect(g.save(ours, inFolder)).To(answer(http.StatusPreconditionFailed, "name-exists"))
		g.Expect(g.read(theirUID).text("dashboard", "description")).To(Equal("theirs"))

		g.Expect(g.ok(g.save(ours, with(inFolder, overwrite))).text("uid")).To(Equal(theirUID))
		g.Expect(g.read(theirUID).text("dashboard", "description")).To(Equal("ours"))
		g.Expect(g.get(dashboardPath(ourUID))).To(answer(http.StatusNotFound))
	})
}

func TestSameTitleInAnotherFolderIsAnotherDashboard(t *testing.T) {
	onEach(t, func(g *grafana) {
		folder := g.folder("")
		_, theirs := g.newDashboard()
		g.ok(g.save(theirs, nil))
		uid, ours := g.newDashboard()
		saved := g.ok(g.save(with(ours, object{"title": theirs["title"]}), object{"folderUid": folder, "overwrite": true}))
		g.Expect(saved.text("uid")).To(Equal(uid))
	})
}

func TestDashboardMayShareTheTitleOfItsFolder(t *testing.T) {
	onEach(t, func(g *grafana) {
		title := random()
		folder, created := g.createFolder(title, "")
		g.ok(created)
		_, dashboard := g.newDashboard()
		g.Expect(g.save(with(dashboard, object{"title": title}), object{"folderUid": folder})).To(answer(http.StatusOK))
	})
}

func TestSaveKeepsTheJSONAsSent(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		dashboard = with(dashboard, object{
			"schemaVersion": 16.0,
			"unknownKey":    object{"owner": "someone", "list": []any{1.0, "two", nil}},
			"__inputs":      []any{object{"name": "DS_X", "type": "datasource"}},
			"panels":        []any{object{"id": 1.0, "type": "graph", "datasource": "${DS_X}", "decimals": nil}},
		})
		saved := g.ok(g.save(dashboard, nil))
		g.Expect(g.read(uid).at("dashboard")).To(Equal(with(dashboard, object{"id": saved.at("id"), "version": 1.0})))

		delete(dashboard, "unknownKey")
		g.ok(g.save(dashboard, overwrite))
		g.Expect(g.read(uid).at("dashboard")).NotTo(HaveKey("unknownKey"))
	})
}

func TestRefreshBelowTheMinimum(t *testing.T) {
	onEach(t, func(g *grafana) {
		for refresh, refusal := range map[string]string{"1s": "refresh interval is too low", "often": "parsing refresh duration"} {
			uid, dashboard := g.newDashboard()
			saved := g.save(with(dashboard, object{"refresh": refresh}), nil)
			if g.forwardsSaves() {
				g.Expect(saved).To(answer(http.StatusBadRequest, refusal))
			} else {
				g.Expect(g.read(uid).text("dashboard", "refresh")).To(Equal("5s"))
			}
		}
		for _, refresh := range []string{"", "auto", "5s", "1d"} {
			uid, dashboard := g.newDashboard()
			g.ok(g.save(with(dashboard, object{"refresh": refresh}), nil))
			g.Expect(g.read(uid).at("dashboard", "refresh")).To(Equal(refresh))
		}
	})
}

func TestTitleIsTrimmedUnlessSavesAreForwarded(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		want := random()
		padded := " " + want + " "
		g.ok(g.save(with(dashboard, object{"title": padded}), nil))
		if g.forwardsSaves() {
			want = padded
		}
		g.Expect(g.read(uid).text("dashboard", "title")).To(Equal(want))
	})
}

func TestFolderUIDMovesInPlace(t *testing.T) {
	onEach(t, func(g *grafana) {
		first, second := g.folder(""), g.folder("")
		uid, dashboard := g.newDashboard()
		created := g.ok(g.save(dashboard, object{"folderUid": first}))
		g.Expect(g.read(uid).text("meta", "folderUid")).To(Equal(first))

		moved := g.ok(g.save(with(dashboard, object{"version": 1}), object{"folderUid": second}))
		g.Expect(moved.number("id")).To(Equal(created.number("id")))
		g.Expect(moved.number("version")).To(BeEquivalentTo(2))
		g.Expect(g.read(uid).text("meta", "folderUid")).To(Equal(second))

		g.ok(g.save(dashboard, overwrite))
		g.Expect(g.read(uid).at("meta", "folderUid")).To(Equal(""), "no folderUid means the root")
	})
}

func TestRecreatedDashboardHasANewIDAndNoHistory(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		first := g.ok(g.save(dashboard, nil))
		g.ok(g.save(with(dashboard, object{"description": "second"}), overwrite))

		g.ok(g.delete(dashboardPath(uid)))
		g.Expect(g.get(dashboardPath(uid))).To(answer(http.StatusNotFound, "Dashboard not found"))
		g.Expect(g.delete(dashboardPath(uid))).To(answer(http.StatusNotFound))

		again := g.ok(g.save(dashboard, nil))
		g.Expect(again.number("version")).To(BeEquivalentTo(1))
		g.Expect(again.number("id")).NotTo(Equal(first.number("id")))
		g.Expect(g.history(uid, "", "version")).To(Equal([]any{1.0}))
	})
}

func TestIDWinsOverUID(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		id := g.ok(g.save(dashboard, nil)).number("id")
		_, other := g.newDashboard()
		g.ok(g.save(other, nil))

		g.eventually(func() response { return g.save(object{"id": id, "title": dashboard["title"]}, overwrite) }).
			Should(answer(http.StatusOK, uid))
		g.Expect(g.save(with(other, object{"id": id}), overwrite)).To(answer(http.StatusBadRequest, "same uid already exists"))
	})
}

func TestSaveRefusesBadInput(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		refused := func(changes, options object, pieces ...string) {
			g.t.Helper()
			g.Expect(g.save(with(dashboard, changes), options)).To(answer(http.StatusBadRequest, pieces...))
		}
		refused(object{"title": ""}, nil, "title")
		refused(object{"uid": uid + "!"}, nil, "uid contains illegal characters")
		refused(object{"uid": uid + strings.Repeat("x", 41-len(uid))}, nil, "uid too long")
		refused(nil, object{"folderUid": random()}, "folder not found")
		if g.servesAPIs() {
			refused(nil, object{"message": strings.Repeat("x", 501)}, "message too long")
		}
		if g.unifiedStorage() {
			refused(object{"tags": []string{strings.Repeat("x", 51)}}, nil, "tag too long")
			refused(object{"elements": object{}, "layout": object{}}, nil, "v2 format")
		}
		g.Expect(g.get(dashboardPath(uid))).To(answer(http.StatusNotFound))
	})
}

func TestWrappedResourceIsSavedOnlyFromGrafana13(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(12, 4, 13, 0)
		uid, dashboard := g.newDashboard()
		wrapped := object{
			"apiVersion": group + "/v0alpha1", "kind": "Dashboard",
			"metadata": object{"name": uid}, "spec": object{"title": dashboard["title"]},
		}
		if !g.unifiedStorage() {
			g.Expect(g.save(wrapped, nil)).To(answer(http.StatusBadRequest))
			return
		}
		g.Expect(g.save(with(wrapped, object{"id": nil}), nil)).To(answer(http.StatusBadRequest, "must not include an id"))
		g.ok(g.save(wrapped, nil))
		g.Expect(g.read(uid).at("dashboard", "title")).To(Equal(dashboard["title"]))
	})
}
