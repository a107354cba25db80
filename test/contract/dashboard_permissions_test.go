package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyDashboardsAtTheRootListDefaultPermissions(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.Expect(g.roleGrantsAt(dashboardPath(g.dashboardIn("")))).To(Equal(map[any]any{"Editor": 2.0, "Viewer": 1.0}))
		g.Expect(g.roleGrantsAt(dashboardPath(g.dashboardIn(g.folder(""))))).To(BeEmpty(), "inherited entries are not listed")
	})
}

func TestPostingDashboardPermissionsReplacesThemAll(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, dashboard := g.newDashboard()
		path := dashboardPath(uid) + "/permissions"
		editors := object{"items": []object{{"role": "Editor", "permission": 4}}}
		g.Expect(g.get(path)).To(answer(http.StatusNotFound))
		g.Expect(g.post(path, editors)).To(answer(http.StatusNotFound))

		g.ok(g.save(dashboard, nil))
		g.ok(g.post(path, editors))
		g.Expect(g.read(uid).number("dashboard", "version")).To(BeEquivalentTo(1))
		g.ok(g.save(with(dashboard, object{"description": "saved"}), overwrite))
		g.Expect(g.ok(g.get(path)).at()).To(ConsistOf(And(
			HaveKeyWithValue("role", "Editor"), HaveKeyWithValue("permission", 4.0),
			HaveKeyWithValue("uid", uid), HaveKeyWithValue("inherited", false))), "a save keeps them")

		g.Expect(g.post(path, object{"items": []object{{"role": "Viewer", "teamId": 1, "permission": 1}}})).To(answer(http.StatusBadRequest))
		g.ok(g.post(path, object{"items": []object{}}))
		g.Expect(g.ok(g.get(path)).at()).To(BeEmpty())
	})
}

func TestResourceGetsDefaultPermissionsOnlyIfItAsks(t *testing.T) {
	onEach(t, func(g *grafana) {
		collection := g.collection("v0alpha1")
		grantsWith := func(annotations object) map[any]any {
			uid, dashboard := g.newDashboard()
			metadata := object{"name": uid, "annotations": annotations}
			g.Expect(g.post(collection, resource("v0alpha1", metadata, dashboard))).To(answer(http.StatusCreated))
			return g.roleGrantsAt(dashboardPath(uid))
		}
		g.Expect(grantsWith(object{"grafana.app/grant-permissions": "default"})).To(Equal(map[any]any{"Editor": 2.0, "Viewer": 1.0}))
		g.Expect(grantsWith(object{})).To(BeEmpty())
	})
}
