package render

import (
	"bytes"
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

const sharedExport = `{"title":"T ${C}","__inputs":[{"name":"A","pluginId":"loki"},{"name":"C","type":"constant","value":"c"}],
"__elements":{"p":{"model":{"datasource":"${A}"}}},"panels":[{"libraryPanel":{"uid":"p"}},null],
"templating":{"list":[{"name":"v","type":"custom","query":"a,B : b","options":[{"value":"a"}]}]}}`

func addSeeds(f *testing.F) {
	for _, seed := range []string{
		sharedExport,
		`{"title":"\u00e9\/\n\ud83d\ude00\u2028","z":[1.0,-0,1e9,{"b":null,"a":true,"":[]}],"uid":null,"id":1}`,
		`{"title":"T","__inputs":[{"name":"A"}],"__elements":[],"😀":1,"ｚ":"\ud800","a ":1,"a":2}`,
		`{"apiVersion":"dashboard.grafana.app/v2","metadata":{"name":"n"},"spec":{"title":"T","layout":{}}}`,
		"title: T\na: &a {x: 0x1, y: [.5, ~, 2024-01-02]}\nb: {<<: *a}\nc: !!int '1'\n",
		gzipped(`{"dashboard":{"title":"T"}}`),
	} {
		f.Add([]byte(seed))
	}
}

// The parser and the encoder must agree with encoding/json, and the fast path with the full pipeline.
func FuzzJSON(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, content []byte) {
		g := NewWithT(t)
		text, err := toUTF8(content)
		if err != nil {
			return
		}
		options := Options{DefaultUID: "d"}
		if d, ok := renderFast(text, options); ok {
			g.Expect(renderInFull(text, options)).To(Equal(d))
		}
		var lock largeInputLock
		defer lock.release()
		tree, err := parseJSONValue(text, lock.newBudget())
		if err != nil {
			if json.Valid(text) {
				g.Expect(err).To(MatchError(ContainSubstring("more than")))
			}
			return
		}
		g.Expect(json.Valid(text)).To(BeTrue())
		var want any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		g.Expect(decoder.Decode(&want)).To(Succeed())
		encoded, err := encode(tree, lock.newBudget())
		g.Expect(string(encoded), err).To(Equal(canonical(t, want)))
		size, _, _ := measure(tree, lock.newBudget(), 0)
		g.Expect(encoded).To(HaveLen(size))
	})
}

func expectValid(t *testing.T, d Dashboard) {
	g := NewWithT(t)
	bindings := Bindings{}
	for _, input := range d.Inputs {
		bindings[input.Name] = Datasource{UID: "u", Name: `"N"`}
	}
	bound, err := d.Bind(bindings)
	g.Expect(err).NotTo(HaveOccurred())
	tree, err := ParseJSON(bound.JSON)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(canonical(t, tree)).To(Equal(string(bound.JSON)))
	g.Expect(tree).NotTo(HaveKey(BeElementOf("id", "version", MarkKey, "__inputs", "__requires", "__elements")))
	g.Expect(validUID.MatchString(d.UID)).To(BeTrue())
}

func FuzzRender(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, content []byte) {
		LooksLikeDashboard("key", content) // must not panic
		d, err := Render(Document{Origin: "main", Bytes: content}, Options{DefaultUID: "d", Variables: []Variable{{"other", "b"}}})
		if err != nil {
			NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`^(main|spec\.variables): `)))
			return
		}
		expectValid(t, d)
	})
}

func FuzzOptions(f *testing.F) {
	f.Add("panels: null\nx: {y: null}", `[{"op":"copy","from":"/templating","path":"/x/y"}]`, "b", "L")
	f.Add(`{"templating":{"list":[{"name":"v","multi":true}]}}`, `[{"op":"test","path":"/panels/1","value":null},{"op":"move","from":"/panels/0","path":"/m"}]`, "All", "$x")
	f.Add("", `[{"op":"add","path":"","value":{"title":"U"}}]`, "a,b", "")
	f.Fuzz(func(t *testing.T, values, patches, variable, mapping string) {
		d, err := Render(doc(sharedExport), Options{
			DefaultUID: "d", Layers: []Document{layer("layer", values)}, Patches: []byte(patches),
			Variables: []Variable{{"v", variable}}, Datasources: map[string]string{"A": mapping},
		})
		if err != nil {
			NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`^(main|layer|spec\.variables|spec\.patches): `)))
			return
		}
		expectValid(t, d)
	})
}
