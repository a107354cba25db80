package render

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v4"

	"hashboard.dev/hashboard/test/cluster"
)

func mustParse(t *testing.T, text string) map[string]any {
	t.Helper()
	values, err := ParseValues(doc(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return values
}

func TestParseValues(t *testing.T) {
	for text, want := range map[string]string{
		"": `{}`, "# note\n": `{}`, "---\n": `{}`, "null": `{}`,
		"a: [2024-01-02, 2024-01-02T03:04:05Z, 12:30, 1.2.3]":  `{"a":["2024-01-02","2024-01-02T03:04:05Z","12:30","1.2.3"]}`,
		"a: [1.10, -98765432109876543210987, 1e3, 1e999]":      `{"a":[1.10,-98765432109876543210987,1e3,1e999]}`,
		"a: [0x1F, 0o17, 1_000, +1, .5, 2.]":                   `{"a":[31,15,1000,1,0.5,2]}`,
		"a: ['no', \"010\", !!str 1, !!str on, True, ~, y, N]": `{"a":["no","010","1","on",true,null,"y","N"]}`,
		"mode: off": `{"mode":"off"}`,
		"y: 0\non: 1\n010: 2\n1.0: 3\nnull: 4\n2024-01-02: 5\n'<<': 6": `{"010":2,"1.0":3,"2024-01-02":5,"<<":6,"null":4,"on":1,"y":0}`,
		"a: &a {x: 1, z: 1}\nb: {z: 2, <<: [*a, {x: 3, w: 3}]}":        `{"a":{"x":1,"z":1},"b":{"w":3,"x":1,"z":2}}`,
		"a: |\n  no\nb:": `{"a":"no\n","b":null}`,
	} {
		NewWithT(t).Expect(canonical(t, mustParse(t, text))).To(Equal(want), text)
	}
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ base, over, want string }{
		{`{"a":{"b":{"c":1,"d":1}}}`, `{"a":{"b":{"c":2}}}`, `{"a":{"b":{"c":2,"d":1}}}`},
		{`{"a":[1,2],"b":{"c":1},"c":1}`, `{"a":[{"k":null}],"b":1,"c":{"d":1}}`, `{"a":[{"k":null}],"b":1,"c":{"d":1}}`},
		{`{"a":true,"b":1,"c":"x","d":{"e":1}}`, `{"a":false,"b":0,"c":"","d":{}}`, `{"a":false,"b":0,"c":"","d":{"e":1}}`},
		{`{"a":{"b":1},"kept":null}`, `{"a":{"b":null},"absent":null,"new":{"b":null}}`, `{"a":{},"kept":null,"new":{}}`},
		{`{}`, `{"a":9007199254740993}`, `{"a":9007199254740993}`},
	} {
		g := NewWithT(t)
		base, over := mustParse(t, c.base), mustParse(t, c.over)
		g.Expect(canonical(t, Merge(base, over))).To(Equal(c.want))
		g.Expect(base).To(Equal(mustParse(t, c.base)))
		g.Expect(over).To(Equal(mustParse(t, c.over)))
	}
	NewWithT(t).Expect(Merge(nil, nil)).To(Equal(map[string]any{}))
}

func TestALayerChangesAnAliasWithoutChangingItsAnchor(t *testing.T) {
	d := mustRender(t, "title: T\na: &a {x: 1}\nb: *a", Options{Layers: []Document{layer("l", "b: {x: 2}")}})
	NewWithT(t).Expect(string(d.JSON)).To(Equal(`{"a":{"x":1},"b":{"x":2},"title":"T","uid":"derived"}`))
}

// randomValues has few keys, so that layers collide.
func randomValues(random *rand.Rand, depth int) map[string]any {
	leaves := []any{nil, false, true, 0, 7, 1.5, "", "text", "no", []any{}, []any{1, map[string]any{"a": nil}}}
	values := map[string]any{}
	for _, key := range []string{"a", "b", "c.d", "y"} {
		if n := random.IntN(10); n < 4 && depth > 0 {
			values[key] = randomValues(random, depth-1)
		} else if n < 7 {
			values[key] = leaves[random.IntN(len(leaves))]
		}
	}
	return values
}

// dropNulls removes the one difference from Merge: Helm keeps a null that removed nothing from the chart.
func dropNulls(values map[string]any) map[string]any {
	for key, value := range values {
		if value == nil {
			delete(values, key)
		} else if inner, ok := value.(map[string]any); ok {
			dropNulls(inner)
		}
	}
	return values
}

func TestMergeAgreesWithHelm(t *testing.T) {
	const cases = 500
	// Helm merges all files before it lays them on the chart's values, so the two are tried apart.
	for name, files := range map[string][]string{
		"files":        {"0.yaml", "1.yaml", "2.yaml", "3.yaml"},
		"chart values": {"chart/values.yaml", "1.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir, random := NewWithT(t), t.TempDir(), rand.New(rand.NewPCG(1, uint64(len(files))))
			write := func(name, text string) {
				g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)).To(Succeed())
			}
			g.Expect(os.MkdirAll(filepath.Join(dir, "chart", "templates"), 0o700)).To(Succeed())
			write("chart/Chart.yaml", "apiVersion: v2\nname: merge\nversion: 1.0.0\n")
			write("chart/templates/values.yaml", "merged: {{ toJson .Values }}\n")

			helm := exec.CommandContext(t.Context(), cluster.Tool("helm"), "template", "./chart")
			var merged map[string]any
			var layers []Document
			for _, file := range files {
				values := map[string]any{}
				for i := range cases {
					values[fmt.Sprint("case", i)] = randomValues(random, 3)
				}
				// Helm reads JSON as YAML, and JSON is much faster to write and parse, so one file of YAML is enough.
				marshal := json.Marshal
				if file == "1.yaml" {
					marshal = yaml.Marshal
				}
				text, err := marshal(values)
				g.Expect(err).NotTo(HaveOccurred())
				write(file, string(text))
				if !strings.HasPrefix(file, "chart/") {
					helm.Args = append(helm.Args, "-f", file)
				}
				merged, layers = Merge(merged, mustParse(t, string(text))), append(layers, layer(file, string(text)))
			}
			var warnings strings.Builder
			helm.Dir, helm.Stderr = dir, &warnings
			output, err := helm.Output()
			g.Expect(err).NotTo(HaveOccurred(), "run `make tools` if helm is missing: %s", &warnings)
			_, printed, _ := strings.Cut(string(output), "merged: ")
			var want map[string]any
			g.Expect(json.Unmarshal([]byte(printed), &want)).To(Succeed())
			g.Expect(dropNulls(want)).To(HaveLen(cases))

			rendered := mustParse(t, string(mustRender(t, `{"title":"T"}`, Options{Layers: layers}).JSON))
			for name, values := range want {
				g.Expect(canonical(t, merged[name])).To(Equal(canonical(t, values)), name)
				g.Expect(rendered[name]).To(Equal(merged[name]), name)
			}
		})
	}
}
