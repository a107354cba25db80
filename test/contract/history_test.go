package contract

import (
	"net/http"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
)

// history returns one field of each listed version, from whichever shape the release has.
func (g *grafana) history(uid, query, field string) []any {
	g.t.Helper()
	g.skipBetween(11, 5, 11, 6)
	list := g.ok(g.get(dashboardPath(uid) + "/versions" + query))
	if g.atLeast(11, 6) {
		return list.column(field, "versions")
	}
	return list.column(field)
}

// saveThreeVersions makes three versions, each with the same word as its message and under a custom key.
func (g *grafana) saveThreeVersions() string {
	g.t.Helper()
	uid, dashboard := g.newDashboard()
	for _, word := range []string{"one", "two", "three"} {
		g.ok(g.save(with(dashboard, object{"word": word}), object{"overwrite": true, "message": word}))
	}
	return uid
}

func TestHistoryIsListedNewestFirstWithData(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid := g.saveThreeVersions()
		g.Expect(g.history(uid, "", "version")).To(Equal([]any{3.0, 2.0, 1.0}))
		g.Expect(g.history(uid, "?limit=1", "version")).To(Equal([]any{3.0}))
		g.Expect(g.history(uid, "", "data")).To(HaveExactElements(
			HaveKeyWithValue("word", "three"), HaveKeyWithValue("word", "two"), HaveKeyWithValue("word", "one")))
	})
}

func TestOnlyASingleReadShowsTheFirstMessage(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid := g.saveThreeVersions()
		g.Expect(g.history(uid, "", "message")).To(Equal([]any{"three", "two", "Initial save"}))

		first := g.ok(g.get(dashboardPath(uid) + "/versions/1"))
		g.Expect(first.text("message")).To(Equal("one"))
		g.Expect(first.text("data", "word")).To(Equal("one"))
	})
}

func TestMissingVersionIsAServerError(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.Expect(g.get(dashboardPath(g.dashboardIn("")) + "/versions/9")).To(answer(http.StatusInternalServerError, "not found"))
		g.Expect(g.get(dashboardPath(random()) + "/versions")).To(answer(http.StatusNotFound))
	})
}

func TestV2MessageShowsInTheHistory(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(12, 0, 12, 2)
		collection := g.collection("v2beta1")
		uid, dashboard := g.newDashboard()
		withMessage := func(word string) object {
			metadata := object{"name": uid, "annotations": object{"grafana.app/message": word}}
			return resource("v2beta1", metadata, with(v2Spec(dashboard["title"]), object{"description": word}))
		}
		g.Expect(g.post(collection+"?fieldValidation=Ignore", withMessage("one"))).To(answer(http.StatusCreated))
		g.ok(g.put(collection+"/"+uid+"?fieldValidation=Ignore", withMessage("two")))

		g.Expect(g.history(uid, "", "message")).To(Equal([]any{"two", "Initial save"}))
		g.Expect(g.ok(g.get(dashboardPath(uid) + "/versions/1")).text("message")).To(Equal("one"))
	})
}

func TestHistoryIsPagedByOffsetOrByToken(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid := g.saveThreeVersions()
		token := g.ok(g.get(dashboardPath(uid) + "/versions?limit=2")).text("continueToken")
		g.Expect(g.history(uid, "?limit=2&start=2&continueToken="+url.QueryEscape(token), "version")).To(Equal([]any{1.0}))
		if !g.servesAPIs() {
			g.Expect(g.get(dashboardPath(uid) + "/versions?limit=2&start=3")).To(answer(http.StatusNotFound, "No versions found"))
		}
	})
}
