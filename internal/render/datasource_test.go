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

const typedSettings = `{"basicAuth":true,"jsonData":{"port":5432,"tls":false,"name":"7","later":"${v}","none":null,"auth":{"a":1},"cookies":["a"]}}`

func insertOne(g Gomega, path, value string) (any, error) {
	tree, err := ParseJSON([]byte(typedSettings))
	g.Expect(err).NotTo(HaveOccurred())
	steps, err := parsePath(path)
	g.Expect(err).NotTo(HaveOccurred())
	err = Insert(tree, []Insertion{{Path: path, Key: "v", Value: value}})
	return valueAt(tree, steps), err
}

func TestAValueTakesTheTypeOfWhatItReplaces(t *testing.T) {
	for _, c := range []struct{ path, value, want string }{
		{"jsonData.port", "9000", `9000`},
		{"jsonData.port", " -0.5 ", `-0.5`},
		{"jsonData.port", "12345678901234567890", `12345678901234567890`},
		{"jsonData.tls", "true", `true`},
		{"jsonData.tls", "False", `false`},
		{"jsonData.auth", `{"b": [2]}`, `{"b":[2]}`},
		{"jsonData.auth", "b: 2\r\nc: d\r\n", `{"b":2,"c":"d"}`},
		{"jsonData.cookies", `["b", 1]`, `["b",1]`},
		{"jsonData.cookies", "- b\n- c\n", `["b","c"]`},
		{"basicAuth", "false", `false`},
		// A switch that is off is left out of the settings.
		{"withCredentials", "true", `true`},
		{"isDefault", "true", `true`},
		// These have no other type to take.
		{"jsonData.name", "9000", `"9000"`},
		{"jsonData.later", "9000", `"9000"`},
		{"jsonData.none", "true", `"true"`},
		{"jsonData.absent", "9000", `"9000"`},
		{"jsonData.cookies[0]", "[1]", `"[1]"`},
	} {
		g := NewWithT(t)
		got, err := insertOne(g, c.path, c.value)
		g.Expect(err).NotTo(HaveOccurred(), c.path)
		g.Expect(canonical(t, got)).To(Equal(c.want), "%s = %q", c.path, c.value)
	}
}

func TestAValueOfAnotherTypeIsRefusedAndNotQuoted(t *testing.T) {
	for _, c := range []struct{ path, value, want string }{
		{"jsonData.port", "hunter2", "must be a number"},
		{"jsonData.port", "", "must be a number"},
		{"jsonData.port", "9,000", "must be a number"},
		{"jsonData.tls", "hunter2", "must be true or false"},
		{"isDefault", "hunter2", "must be true or false"},
		{"jsonData.auth", "a: *hunter2", "must be an object"},
		{"jsonData.auth", `["hunter2"]`, "must be an object"},
		{"jsonData.cookies", "hunter2", "must be a list"},
		{"jsonData", `{"a": "hunter2"}`, "name a key in it"},
		{"secureJsonData", `{"a": "hunter2"}`, "name a key in it"},
	} {
		g := NewWithT(t)
		_, err := insertOne(g, c.path, c.value)
		g.Expect(err).To(MatchError(And(ContainSubstring(`"`+c.path+`"`), ContainSubstring(c.want), Not(ContainSubstring("hunter")))))
	}
}
