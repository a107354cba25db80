package render

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func TestClassicForms(t *testing.T) {
	const (
		want = `{"big":12345678901234567890123,"panels":[{"id":1}],"title":"Café <店> 🛒","uid":"shop"}`
		spec = `"title":"Café <店> 🛒","panels":[{"id":1}],"big":12345678901234567890123`
		json = `{"uid":"shop",` + spec + `}`
		yaml = "uid: shop\ntitle: Café <店> 🛒\npanels:\n- id: 1\nbig: 12345678901234567890123\n"
	)
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for name, text := range map[string]string{
		"classic":          json,
		"leftovers":        `{"id":7,"version":3,"__hashboard":{},"__inputs":[],"__requires":[{}],"__elements":{},` + json[1:],
		"escapes":          strings.Replace(json, "é <", `\u00e9 \u003c`, 1),
		"a repeated key":   `{"title":"old",` + json[1:],
		"API reply":        `{"meta":{"folderUid":"x"},"dashboard":` + json + `}`,
		"v1 resource":      `{"apiVersion":"dashboard.grafana.app/v1beta1","kind":"Dashboard","metadata":{"name":"shop","uid":"x"},"spec":{"uid":"old",` + spec + `}}`,
		"unnamed resource": `{"apiVersion":"dashboard.grafana.app/v1","spec":` + json + `}`,
		"YAML":             yaml,
		"YAML markers":     "# note\n---\n" + yaml + "---\n",
		"YAML resource":    "apiVersion: dashboard.grafana.app/v0alpha1\nmetadata: {name: shop}\nspec: {" + spec + "}",
		"flow YAML":        "{uid: shop, " + spec + "}",
		"CRLF":             strings.ReplaceAll(yaml, "\n", "\r\n"),
		"BOM":              "\uFEFF" + json,
		"UTF-16LE":         utf16(unicode.LittleEndian, json),
		"UTF-16BE YAML":    utf16(unicode.BigEndian, yaml),
		"gzip":             gzipped(json),
		"long gzip":        gzipped(json + strings.Repeat(" ", 2*smallBytes)),
		"gzipped YAML":     gzipped("\uFEFF" + yaml),
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			d := mustRender(t, text, Options{})
			g.Expect(d).To(Equal(Dashboard{UID: "shop", Title: "Café <店> 🛒", JSON: []byte(want)}))
			g.Expect(d.Digest()).To(Equal(Digest(d.JSON)))
		})
	}
}

func TestDecodeText(t *testing.T) {
	for content, want := range map[string]string{
		"": "", "é\r\n": "é\r\n", "\uFEFFé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
		"a\uFEFF": "a\uFEFF", "\xe9": "\xe9", "\uFEFF\xe9": "\xe9",
	} {
		NewWithT(t).Expect(string(DecodeText([]byte(content)))).To(Equal(want), "%q", content)
	}
}

func TestV2Forms(t *testing.T) {
	const spec = `{"elements":{},"layout":{"kind":"GridLayout"},"title":"T"}`
	for _, version := range []string{"v2alpha1", "v2beta1", "v2"} {
		d := mustRender(t, `{"apiVersion":"dashboard.grafana.app/`+version+`","kind":"Dashboard","metadata":{"name":"shop"},"spec":`+spec+`}`, Options{})
		NewWithT(t).Expect(d).To(Equal(Dashboard{UID: "shop", Title: "T", JSON: []byte(spec), V2: true, APIVersion: version}))
	}
	for _, bare := range []string{spec, `{"dashboard":` + spec + `}`, gzipped("title: T\nelements: {}\nlayout: {kind: GridLayout}")} {
		NewWithT(t).Expect(mustRender(t, bare, Options{})).To(Equal(Dashboard{UID: "derived", Title: "T", JSON: []byte(spec), V2: true}))
	}
	NewWithT(t).Expect(mustRender(t, `{"title":"T","panels":[],"layout":{}}`, Options{}).V2).To(BeFalse())
}

func TestUID(t *testing.T) {
	for _, c := range []struct{ own, option, want string }{
		{`"own"`, "", "own"}, {`"own"`, "set", "set"}, {`7`, "set", "set"}, {`"a b"`, "set", "set"}, {`null`, "", "derived"}, {`""`, "", "derived"},
	} {
		d := mustRender(t, `{"title":"T","uid":`+c.own+`}`, Options{UID: c.option})
		NewWithT(t).Expect(d).To(Equal(Dashboard{UID: c.want, Title: "T", JSON: []byte(`{"title":"T","uid":"` + c.want + `"}`)}))
	}
}

func TestStagesRunInOrder(t *testing.T) {
	d := mustRender(t, `{"dashboard":{"title":"T","time":{"from":"a","to":"b"},"editable":true,"gone":1}}`, Options{
		Layers: []Document{
			layer("a", "time: {from: c}\ntemplating: {list: [{name: v, type: query}]}\nuid: layered"),
			layer("b", "# nothing yet"),
			layer("c", gzipped(`{"time":{"from":"d"},"editable":false,"gone":null,"id":4}`)),
		},
		Variables:   []Variable{{"v", "${X}"}},
		Patches:     []byte(`[{"op":"copy","from":"/templating/list/0/current/value","path":"/copied"},{"op":"remove","path":"/templating"}]`),
		Datasources: map[string]string{"X": "$ds"},
	})
	NewWithT(t).Expect(string(d.JSON)).To(Equal(`{"copied":"$ds","editable":false,"time":{"from":"d","to":"b"},"title":"T","uid":"layered"}`))
}

func TestErrorsInDocuments(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                  "it is empty",
		"[]":                                   "it is not a JSON object",
		"<html>":                               "line 1, column 1: it is not a JSON or YAML object",
		"{\n \"é\": 1,\n}":                     "line 3, column 1: invalid character '}'",
		"{\n \"é\": tru}":                      "line 2, column 10: invalid character '}'",
		"// note\n{}":                          "line 1, column 1: invalid character '/'",
		`{"title":"T"`:                         "line 1, column 13: the JSON ends early",
		"{\"title\":\"T\"}\n}":                 "line 2, column 1: text after the end",
		"{\n\"title\":\"\xe9\"}":               "line 2, column 10: not valid UTF-8",
		gzipped(`{"title":"T"}`)[:20]:          "its gzip data is damaged",
		"a: 1\nb: c: d":                        "line 2, column 5: mapping values are not allowed",
		"a: 1\nb: é\x01":                       "line 2, column 5: control characters",
		"a: 1\nb: *x":                          "line 2, column 4: unknown anchor",
		"a: 1\na: 2":                           "line 2, column 1: this key is repeated",
		"a: 1\n---\nb: 2":                      "line 3, column 1: a second YAML document",
		"a: {{pod}}":                           "line 1, column 5: a key must be text",
		"a: {<<: 1}":                           "line 1, column 5: a merge key takes",
		"a: !secret x":                         "line 1, column 4: JSON has no equal",
		"%TAG ! tag:x\n---\na: 1":              "line 1, column 1: YAML tag directives",
		"editable: no":                         `line 1, column 11: "no" could be text or a boolean`,
		"a: [On]":                              `line 1, column 5: "On" could be text or a boolean`,
		"a: 010":                               `line 1, column 4: "010" could be text, octal or decimal`,
		"a: 089":                               `line 1, column 4: "089" could be text, octal or decimal`,
		"a: .inf":                              `line 1, column 4: ".inf" is not a number`,
		`{"title":" "}`:                        `a dashboard needs a "title"`,
		`{"title":"T","uid":"a/b"}`:            `"uid" must be text`,
		"apiVersion: v1\nkind: ConfigMap":      `it has an "apiVersion" but is not a Dashboard`,
		"apiVersion: dashboard.grafana.app/v1": `a Dashboard resource needs a "spec"`,
		"apiVersion: dashboard.grafana.app/v3\nspec: {}":                              `its "apiVersion" is none of`,
		"apiVersion: dashboard.grafana.app/v1\nspec: {layout: {}}":                    `its "spec" is schema v2`,
		"apiVersion: dashboard.grafana.app/v2\nspec: {panels: []}":                    `its "apiVersion" is schema v2`,
		`{"title":"${C}","__inputs":[{"name":"C","type":"constant"}]}`:                `constant 1 of "__inputs" is used`,
		`{"title":"T","panels":[{"libraryPanel":{"uid":"a"}}],"__elements":{"a":{}}}`: `a library panel in "__elements" needs`,
	} {
		t.Run(want, func(t *testing.T) {
			_, err := Render(doc(text), Options{DefaultUID: "d"})
			NewWithT(t).Expect(err).To(MatchError(HavePrefix("main: " + want)))
		})
	}
}

func TestErrorsNameTheirOrigin(t *testing.T) {
	patched := func(patches string) Options { return Options{Patches: []byte(patches)} }
	for want, options := range map[string]Options{
		"b: line 1, column 2":                       {Layers: []Document{layer("a", "x: 1"), layer("b", "{,")}},
		`a: a dashboard needs a "title"`:            {Layers: []Document{layer("a", "title: null"), layer("b", "x: 1")}},
		`b: "uid" must be`:                          {Layers: []Document{layer("a", "uid: a"), layer("b", "uid: a b")}},
		`spec.variables: "f" holds ad hoc`:          {Variables: []Variable{{"f", "x"}}},
		`spec.patches: a dashboard needs`:           patched(`[{"op":"move","from":"/title","path":"/x"}]`),
		"spec.patches: they must be a list":         patched(`{}`),
		"spec.patches: operation 1: a path":         patched(`[{"op":"remove","path":"x/title"}]`),
		"spec.patches: invalid operation":           patched(`[{"op":"drop","path":"/title"}]`),
		"spec.patches: testing value /title failed": patched(`[{"op":"test","path":"/title","value":"U"}]`),
		"spec.patches: error in remove for path":    patched(`[{"op":"remove","path":"/templating/list/-1"}]`),
		"spec.patches: the result is not":           patched(`[{"op":"replace","path":"","value":[]}]`),
	} {
		_, err := Render(doc(`{"title":"T","uid":"u","templating":{"list":[{"name":"f","type":"adhoc"}]}}`), options)
		NewWithT(t).Expect(err).To(MatchError(HavePrefix(want)))
	}
}

func TestSecretsAreNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": hunter2}`: "line 1, column 7: not valid JSON",
		"a: *hunter2":    "line 1, column 4: not valid YAML",
		"a: 0123":        "line 1, column 4: this value could be text, octal or decimal; quote it, or drop the leading zero",
		"pw: 1\npw: 2":   "line 2, column 1: this key is repeated",
	} {
		g := NewWithT(t)
		secret := Document{Origin: "secret", Bytes: []byte(text), Secret: true}
		_, err := Render(secret, Options{})
		g.Expect(err).To(MatchError("secret: " + want))
		_, err = Render(doc(`{"title":"T"}`), Options{Layers: []Document{secret}})
		g.Expect(err).To(MatchError("secret: " + want))
	}
}

func TestPatches(t *testing.T) {
	d := mustRender(t, `{"title":"T","big":9007199254740993,"list":[1.50,"<"],"a/b":null}`, Options{Patches: []byte(`[
		{"op":"test","path":"/big","value":9007199254740993},
		{"op":"add","path":"/list/-","value":123456789012345678901234567890},
		{"op":"copy","from":"/list","path":"/twin"},
		{"op":"remove","path":"/twin/0"},
		{"op":"move","from":"/big","path":"/moved"},
		{"op":"replace","path":"/a~1b","value":{"kept":null}}]`)})
	g := NewWithT(t)
	g.Expect(string(d.JSON)).To(Equal(`{"a/b":{"kept":null},"list":[1.50,"<",123456789012345678901234567890],"moved":9007199254740993,` +
		`"title":"T","twin":["<",123456789012345678901234567890],"uid":"derived"}`))
	for _, none := range []string{"[]", "null"} {
		g.Expect(mustRender(t, `{"title":"T"}`, Options{Patches: []byte(none)})).To(Equal(mustRender(t, `{"title":"T"}`, Options{})))
	}
}

func TestDigestCoversEveryPart(t *testing.T) {
	digests := map[string]bool{}
	all := []Dashboard{
		{}, {JSON: []byte("{}")}, {V2: true}, {V2: true, UID: "u"}, {V2: true, APIVersion: "v2"}, {V2: true, JSON: []byte("{}")},
		{Inputs: []Input{{Name: "a"}}}, {Inputs: []Input{{PluginID: "a"}}}, {Inputs: []Input{{MappedTo: "a"}}},
		{Panels: []LibraryPanel{{UID: "a"}}}, {Panels: []LibraryPanel{{Name: "a"}}}, {Panels: []LibraryPanel{{Model: []byte("a")}}},
	}
	for _, d := range all {
		digests[d.Digest()] = true
	}
	NewWithT(t).Expect(digests).To(HaveLen(len(all)))
}

func TestLooksLikeDashboard(t *testing.T) {
	padding := strings.Repeat("x", 2*headBytes)
	for _, c := range []struct {
		key, content string
		want         bool
	}{
		{"a.json", `{"annotations":{},"panels":[]}`, true},
		{"a.json", `{"a":"` + padding + `","title":"T"}`, true},
		{"a.json", `{"meta":{},"dashboard":{}}`, true},
		{"a.json", `{"apiVersion":"dashboard.grafana.app/v2"}`, true},
		{"a.json", `{"annotations":`, true},
		{"a.JSON", "", true},
		{"a.json", "404: Not Found", true},
		{"a.json.gz", "\x1f\x8bbroken", true},
		{"a.json.gz", gzipped(`{"a":`), true},
		{"a", gzipped("\uFEFF" + `{"title":"T"}`), true},
		{"a", `{"a":1,, "panels":[]}`, true},
		{"a.yaml", "# note\n---\nuid: a\r\npanels: [", true},
		{"a.yaml", "  uid: a\n  'title': T", true},
		{"a.yaml", "a: " + padding + "\ntitle: T", true},
		{"a.yaml", "---\n{\n  uid: a,\n  title: T}", true},
		{"a.yaml", "apiVersion: dashboard.grafana.app/v1\nspec: {}", true},
		{"README.md", "---\ntitle: About\n---", false},
		{"README", "These are our dashboards.", false},
		{"a.jsonnet", "{ title: 'T' }", false},
		{"ds.yaml", "apiVersion: 1\ndatasources:\n- name: a\n  title: b", false},
		{"provider.yaml", "apiVersion: 1\nproviders:\n- name: a", false},
		{"ds.json", `{"uid":"a","name":"b","jsonData":{"title":1}}`, false},
		{"ds.json", `{"a":"` + padding + `"}`, false},
		{"ds.json.gz", gzipped(`{"name":"a"}`), false},
		{"list.json", `[1]`, false},
		{"grafana.ini", "[server]\nhttp_port = 1", false},
	} {
		NewWithT(t).Expect(LooksLikeDashboard(c.key, []byte(c.content))).To(Equal(c.want), "%s: %.60q", c.key, c.content)
	}
}

func TestErrorsExplainCommonMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\": [1,\n]}":   "remove the comma before it",
		"// note\n{}":       "JSON has no comments",
		"a:\n\tb: 1":        "indent with spaces, not tabs",
		"```json\n{}\n```":  "remove the Markdown fence",
		"a:\u00a01\nb: 2\n": "a no-break space, which YAML takes for text",
	} {
		_, err := Render(doc(text), Options{})
		NewWithT(t).Expect(err).To(MatchError(HaveSuffix(want)))
	}
}
