package textedit

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	kubeyaml "sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

func parsed(t *testing.T, text string) map[string]any {
	t.Helper()
	tree, err := render.ParseValues(render.Document{Bytes: []byte(text)})
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return tree
}

// Each case gives a file before and after. Apply gets only the values of the second, and has to arrive at its text.
func TestOnlyTheEditedTextChanges(t *testing.T) {
	for name, texts := range map[string][2]string{
		"JSON with odd spacing":  {`{ "b" : 1.0,"a":[ 1,2 ], "c": "\u00e9" }`, `{ "b" : 1.0,"a":[ 1,3 ], "c": "\u00e9" }`},
		"compact JSON":           {`{"z":1,"a":{}}`, `{"z":1,"a":{"k":[1,2]},"m":true}`},
		"sorted keys, with tabs": {"{\n\t\"a\": 1,\n\t\"c\": 3\n}\n", "{\n\t\"a\": 1,\n\t\"b\": {\n\t\t\"x\": 1\n\t},\n\t\"c\": 3\n}\n"},
		"first and last removed": {"{\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 3\n}", "{\n  \"b\": 2\n}"},
		"an item like its neighbour": {
			"{\n  \"l\": [\n    {\"id\": 1, \"a\": 1}\n  ]\n}", "{\n  \"l\": [\n    {\"id\": 1, \"a\": 1},\n    {\"id\": 2, \"a\": 5}\n  ]\n}",
		},
		"Go's escapes":        {`{"a": "x \u003e 1"}`, `{"a": "x \u003c 2"}`},
		"comments and quotes": {"# top\nb: 'one' # why\n\n# about a\na: \"é\"\nc: plain\n", "# top\nb: 'it''s' # why\n\n# about a\na: \"two\"\nc: \"yes\"\n"},
		"a moved item with its comment": {
			"l:\n- id: 1\n# second\n- id: 2 # two\n- id: 3\nz: 1\n", "l:\n# second\n- id: 2 # two\n- id: 1\n- id: 4\n  k:\n  - a\nz: 1\n",
		},
		"a literal block":    {"q: |\n  one\n  # two\nr: 1\n", "q: |\n  one\n  # two\n  three\nr: 1\n"},
		"flow style":         {"p: {y: 0, x: 1} # c\nt: [a]\n", "p: {y: 8, x: 1, w: 2} # c\nt: [a, \"b,c\"]\n"},
		"null and empty":     {"a:\nb: []\nc:\n    d: 1\n", "a: 1\nb:\n    - x\nc: {}\n"},
		"anchors and merges": {"a: &d\n  k: 1\nb:\n  <<: *d\n  m: 2\nc: *d\n", "a: &d\n  k: 1\nb:\n  <<: *d\n  k: 5\n  m: 2\nc:\n  k: 6\n"},
		"document markers":   {"---\na: long\n  folded text\nb: 1\n...\n", "---\na: short\nb: 1\n...\n"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			before, after := strings.ReplaceAll(texts[0], "\n", newline), strings.ReplaceAll(texts[1], "\n", newline)
			if got, err := Apply(render.Document{Bytes: []byte(before)}, parsed(t, after)); string(got) != after {
				t.Errorf("%s: got %q, %v\nwant %q", name, got, err, after)
			}
		}
	}
}

func TestAValueThatAnAliasSharesIsNotChanged(t *testing.T) {
	_, err := Apply(render.Document{Bytes: []byte("a: &d {k: 1}\nb: *d\n")}, parsed(t, "{a: {k: 2}, b: {k: 1}}"))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("anchors")))
}

func TestCompressionAndEncodingStay(t *testing.T) {
	for name, store := range map[string]func(string) []byte{
		"BOM": func(text string) []byte { return []byte("\uFEFF" + text) },
		"UTF-16": func(text string) []byte {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
			return encoded
		},
		"gzip": func(text string) []byte {
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			writer.Name = "shop.json"
			_, _ = writer.Write([]byte(text))
			_ = writer.Close()
			return packed.Bytes()
		},
	} {
		NewWithT(t).Expect(Apply(render.Document{Bytes: store(`{"é": 1}`)}, parsed(t, `{"é": 2}`))).To(Equal(store(`{"é": 2}`)), name)
	}
}

var awkwardTexts = []string{"", "a", "no", "1e3", "007", "~", "a: b", "# c", "a #c", "- x", "two\nlines", "ends\n", " lead", "\n", "{{x}}", `q"\`, "é😀", "\x7f", "\u2028", "a\tb", "*", "<<", "2024-01-01", "x\n  y\n\n"}

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(7); {
	case kind == 0 && depth > 0:
		list := []any{}
		for range random.IntN(4) {
			list = append(list, randomValue(random, depth-1))
		}
		return list
	case kind < 3 && depth > 0:
		object := map[string]any{}
		for range random.IntN(4) {
			object[fmt.Sprint("k", random.IntN(6))] = randomValue(random, depth-1)
		}
		return object
	case kind == 3:
		return []any{nil, true, json.Number("12"), json.Number("-0.5")}[random.IntN(4)]
	}
	return awkwardTexts[random.IntN(len(awkwardTexts))]
}

func mutated(random *rand.Rand, value any) any {
	if object := jsontree.Object(value); object != nil && random.IntN(8) > 0 {
		key := fmt.Sprint("k", random.IntN(6))
		if random.IntN(4) == 0 {
			return jsontree.With(object, jsontree.Absent, key)
		}
		return jsontree.With(object, mutated(random, object[key]), key)
	}
	if list := slices.Clone(jsontree.List(value)); len(list) > 0 {
		i := random.IntN(len(list))
		if list[i] = mutated(random, list[i]); random.IntN(2) == 0 {
			slices.Reverse(list)
		}
		return slices.Insert(list, i, randomValue(random, 2))[random.IntN(2):]
	}
	return randomValue(random, 2)
}

func TestRandomEditsAreWritten(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		tree := map[string]any{"a": randomValue(random, 4), "b": randomValue(random, 4)}
		asJSON, _ := json.MarshalIndent(tree, "", "  ")
		asYAML, err := kubeyaml.Marshal(tree)
		if err != nil {
			asYAML = []byte("a: 1\n")
		}
		for _, file := range [][]byte{asJSON, asYAML} {
			for range 4 {
				want := parsed(t, string(file))
				want["a"], want["b"] = mutated(random, want["a"]), mutated(random, want["b"])
				edited, err := Apply(render.Document{Bytes: file}, want)
				if err != nil || !jsontree.Equal(parsed(t, string(edited)), want) {
					t.Errorf("seed %d: %v for %#v in\n%s", seed, err, want, file)
					break
				}
				file = edited
			}
		}
	}
}
