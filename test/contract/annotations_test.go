package contract

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

// annotate returns the path of a new annotation, and a function that deletes it once.
func (g *grafana) annotate(annotation object) (path string, remove func()) {
	g.t.Helper()
	path = fmt.Sprintf("/api/annotations/%d", g.ok(g.post("/api/annotations", annotation)).number("id"))
	// Releases differ in how they report a missing annotation, so removeLater can't be used here.
	removed := false
	remove = func() {
		if !removed {
			removed = true
			g.ok(g.delete(path))
		}
	}
	g.t.Cleanup(remove)
	return path, remove
}

func (g *grafana) annotations(query string) response {
	g.t.Helper()
	return g.ok(g.get("/api/annotations?" + query))
}

func TestAnnotationsAreFoundByTagNewestFirst(t *testing.T) {
	onEach(t, func(g *grafana) {
		shared, own := random(), random()
		g.annotate(object{"text": "newer", "time": 2000, "tags": []string{shared, own + ":value"}})
		g.annotate(object{"text": "older", "time": 1000, "tags": []string{shared}})
		texts := func(query string) []any { return g.annotations(query).column("text") }

		g.Expect(texts("type=annotation&tags=" + shared)).To(Equal([]any{"newer", "older"}))
		g.Expect(texts("limit=1&tags=" + shared)).To(Equal([]any{"newer"}))
		g.Expect(texts("tags="+shared+"&tags="+own+":value")).To(Equal([]any{"newer"}), "all tags must match")
		g.Expect(texts("tags="+own)).To(Equal([]any{"newer"}), "a key matches any value")
		g.Expect(texts("tags=" + own + ":other")).To(BeEmpty())
		g.Expect(texts("type=alert&tags=" + shared)).To(BeEmpty())
	})
}

func TestAnnotationTagEndsAtItsSecondColon(t *testing.T) {
	onEach(t, func(g *grafana) {
		key := random()
		g.annotate(object{"text": "text", "tags": []string{key + ":kept:lost"}})
		g.Expect(g.annotations("tags="+key).at(0, "tags")).To(ConsistOf(key + ":kept"))
	})
}

func TestAnnotationIsPatchedReplacedAndDeleted(t *testing.T) {
	onEach(t, func(g *grafana) {
		first, second := random(), random()
		g.Expect(g.post("/api/annotations", object{"tags": []string{first}})).To(answer(http.StatusBadRequest), "text is required")
		path, remove := g.annotate(object{"text": "made", "tags": []string{first}})

		g.ok(g.patch(path, object{"text": "patched"}))
		g.Expect(g.annotations("tags=" + first).column("text")).To(ConsistOf("patched"))

		g.ok(g.put(path, object{"text": "replaced", "tags": []string{second}}))
		g.Expect(g.annotations("tags=" + first).at()).To(BeEmpty())
		g.Expect(g.annotations("tags=" + second).column("text")).To(ConsistOf("replaced"))

		remove()
		g.Expect(g.annotations("tags=" + second).at()).To(BeEmpty())
	})
}
