package jsontree_test

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/jsontree"
)

func tree(t *testing.T, text string) (parsed map[string]any) {
	t.Helper()
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &parsed)).To(Succeed())
	return parsed
}

// Each case is the base, ours, theirs and the result, which is "" for a conflict.
var merges = map[string][4]string{
	"other keys":            {"{a: 1, b: 1, c: 1}", "{a: 2, b: 1, c: 1}", "{a: 1, b: 2}", "{a: 2, b: 2}"},
	"the same change":       {"{a: 1}", "{a: 2}", "{a: 2}", "{a: 2}"},
	"one key":               {"{a: 1}", "{a: 2}", "{a: 3}"},
	"null is not absent":    {"{a: 1}", "{a: null}", "{}"},
	"a moved item":          {"{l: [{id: 1}, {id: 2}]}", "{l: [{id: 2}, {id: 1}]}", "{l: [{id: 1, v: 1}, {id: 2}]}", "{l: [{id: 2}, {id: 1, v: 1}]}"},
	"two new items":         {"{l: [{id: 1}]}", "{l: [{id: 2}, {id: 1}]}", "{l: [{id: 1}, {id: 3}]}", "{l: [{id: 2}, {id: 1}, {id: 3}]}"},
	"two new with one id":   {"{l: [{id: 1}]}", "{l: [{id: 1}, {id: 2, a: 1}]}", "{l: [{id: 1}, {id: 2, b: 1}]}"},
	"removed and changed":   {"{l: [{id: 1}, {id: 2}]}", "{l: [{id: 1}]}", "{l: [{id: 1}, {id: 2, v: 1}]}"},
	"a renamed item":        {"{l: [{name: a, q: 1, r: 1}]}", "{l: [{name: a, q: 2, r: 1}]}", "{l: [{name: b, q: 1, r: 1}]}", "{l: [{name: b, q: 2, r: 1}]}"},
	"items without a name":  {"{l: [{c: g}, {c: r, v: 80}]}", "{l: [{c: g}, {c: r, v: 90}]}", "{l: [{c: g}, {c: r, v: 95}]}"},
	"a list is one value":   {"{l: [80]}", "{l: [90]}", "{l: [80, 95]}"},
	"tags are not":          {"{tags: [a, b]}", "{tags: [c, a, b]}", "{tags: [a]}", "{tags: [c, a]}"},
	"two orders":            {"{l: [{id: 1}, {id: 2}, {id: 3}]}", "{l: [{id: 2}, {id: 1}, {id: 3}]}", "{l: [{id: 1}, {id: 3}, {id: 2}]}"},
	"keys that need escape": {"{a/b: 1, c~: 1}", "{a/b: 1, c~: 2}", "{a/b: 2, c~: 1}", "{a/b: 2, c~: 2}"},
}

func TestMerge(t *testing.T) {
	for name, c := range merges {
		conflicts := 0
		merged := jsontree.Merge(tree(t, c[0]), tree(t, c[1]), tree(t, c[2]), func(c jsontree.Conflict) any { conflicts++; return c.Ours })
		if g := NewWithT(t); c[3] == "" {
			g.Expect(conflicts).To(Equal(1), name)
		} else {
			g.Expect(conflicts).To(BeZero(), name)
			g.Expect(merged).To(Equal(tree(t, c[3])), name)
		}
	}
}

func TestAPatchTurnsOneTreeIntoTheOther(t *testing.T) {
	g := NewWithT(t)
	for name, c := range merges {
		for _, pair := range [][2]int{{0, 1}, {1, 2}, {2, 0}} {
			from, to := tree(t, c[pair[0]]), tree(t, c[pair[1]])
			operations, _ := json.Marshal(append([]jsontree.Operation{}, jsontree.Patch(from, to)...))
			patch, err := jsonpatch.DecodePatch(operations)
			g.Expect(err).NotTo(HaveOccurred())
			before, _ := json.Marshal(from)
			after, _ := json.Marshal(to)
			g.Expect(patch.Apply(before)).To(MatchJSON(after), name)
			g.Expect(len(jsontree.Differences(from, to)) == 0).To(Equal(jsontree.Equal(from, to)), name)
		}
	}
}
