package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

// searching returns a function that lists the uids found.
func (g *grafana) searching(query string) func() []any {
	return func() []any { return g.ok(g.get("/api/search?" + query)).column("uid") }
}

func TestSearchByUIDShowsIDAndFolderButNoVersion(t *testing.T) {
	onEach(t, func(g *grafana) {
		folder := g.folder("")
		first, second := g.dashboardIn(folder), g.dashboardIn("")
		g.dashboardIn(folder)

		both := g.searching("type=dash-db&dashboardUIDs=" + first + "&dashboardUIDs=" + second + "&dashboardUIDs=" + random())
		g.eventually(both).Should(ConsistOf(first, second))
		g.Expect(g.get("/api/search?dashboardUIDs=" + first).at(0)).To(And(
			HaveKeyWithValue("id", g.read(first).at("dashboard", "id")), HaveKeyWithValue("folderUid", folder),
			HaveKeyWithValue("type", "dash-db"), Not(HaveKey("version"))))

		g.ok(g.delete(dashboardPath(first)))
		g.eventually(both).Should(ConsistOf(second))
	})
}

func TestSearchFiltersByFolderTypeAndTag(t *testing.T) {
	onEach(t, func(g *grafana) {
		title, tag := random(), random()
		folder, created := g.createFolder(title, "")
		g.ok(created)
		inside := g.dashboardIn(folder)
		tagged, dashboard := g.newDashboard()
		g.ok(g.save(with(dashboard, object{"tags": []string{tag}}), nil))

		g.eventually(g.searching("tag=" + tag)).Should(ConsistOf(tagged))
		g.eventually(g.searching("type=dash-folder&query=" + title)).Should(ContainElement(folder))
		g.Expect(g.searching("type=dash-db&query=" + title)()).NotTo(ContainElement(folder))
		if g.atLeast(10, 2) {
			g.eventually(g.searching("folderUIDs=" + folder)).Should(ConsistOf(inside))
		}
	})
}

func TestSearchPagesEndWithAShortOne(t *testing.T) {
	onEach(t, func(g *grafana) {
		tag := random()
		var uids []any
		for range 3 {
			uid, dashboard := g.newDashboard()
			g.ok(g.save(with(dashboard, object{"tags": []string{tag}}), nil))
			uids = append(uids, uid)
		}
		g.eventually(g.searching("tag=" + tag)).Should(HaveLen(3))

		first, second := g.searching("limit=2&page=1&tag="+tag)(), g.searching("limit=2&page=2&tag="+tag)()
		g.Expect(first).To(HaveLen(2))
		g.Expect(append(first, second...)).To(ConsistOf(uids...))
		g.Expect(g.get("/api/search?limit=5001")).To(answer(http.StatusUnprocessableEntity))
	})
}
