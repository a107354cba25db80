package render

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestInsert(t *testing.T) {
	for why, c := range map[string]struct {
		before, after string
		insertions    []Insertion
	}{
		"a value is not searched for placeholders": {`{"a":"${x} ${y}"}`, `{"a":"${y} \"2\""}`,
			[]Insertion{{Path: "a", Key: "x", Value: "${y}"}, {Path: "$.a", Key: "y", Value: `"2"`}}},
		"no placeholder sets the path": {`{"a":"old"}`, `{"a":"new","b":{"c.d":{"e":"new"}}}`,
			[]Insertion{{Path: "a", Key: "x", Value: "new"}, {Path: "b['c.d'].e", Key: "x", Value: "new"}}},
		"an absent value empties and sets nothing": {`{"a":"<${x}>"}`, `{"a":"<>"}`,
			[]Insertion{{Path: "a", Key: "x", Absent: true}, {Path: "b", Key: "x", Absent: true}}},
		"lists are indexed": {`{"a":[1,{"b":"${x}"}]}`, `{"a":[1,{"b":"v"}]}`, []Insertion{{Path: "a[1].b", Key: "x", Value: "v"}}},
	} {
		g := NewWithT(t)
		tree, err := ParseJSON([]byte(c.before))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(Insert(tree, c.insertions)).To(Succeed(), why)
		g.Expect(Canonical(tree)).To(MatchJSON(c.after), why)
	}
}

func FuzzInsert(f *testing.F) {
	for _, path := range []string{"a", "a.b[0]", "list[1]", "list[9].x", "text.x", "$", "", "a..b", "['a'", "[0]"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		g := NewWithT(t)
		const secret = "\x00secret"
		tree := map[string]any{"text": "t", "list": []any{"a", "b"}}
		if err := Insert(tree, []Insertion{{Path: path, Key: "k", Value: secret}}); err != nil {
			g.Expect(err.Error()).NotTo(ContainSubstring(secret))
			return
		}
		steps, _ := parsePath(path)
		g.Expect(valueAt(tree, steps)).To(Equal(secret))
	})
}
