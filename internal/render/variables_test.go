package render

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestVariables(t *testing.T) {
	const b = `"current":{"text":"b","value":"b"}`
	for _, c := range []struct{ name, classic, v2, value, before, after string }{
		{"query", "query", "Query", "b", `"query":"q","options":[]`, `"query":"q","options":[],` + b},
		{"datasource", "datasource", "Datasource", "b", `"query":"loki","current":{"text":"a"}`, `"query":"loki",` + b},
		{"multi", "query", "Query", "b", `"multi":true`, `"multi":true,"current":{"text":["b"],"value":["b"]}`},
		{"group by", "groupby", "GroupBy", "b", `"hide":0`, `"hide":0,"current":{"text":["b"],"value":["b"]}`},
		{"all", "custom", "Custom", "All", `"query":"a","includeAll":true`, `"query":"a","includeAll":true,"current":{"text":"All","value":"$__all"}`},
		{"labelled", "custom", "Custom", "b", `"query":"a, Bee : b"`, `"query":"a, Bee : b","current":{"text":"Bee","value":"b"}`},
		{"listed", "interval", "Interval", "b",
			`"query":"a,b","options":[{"value":"a","selected":true},{"value":"b"}]`,
			`"query":"a,b","options":[{"value":"a","selected":false},{"value":"b","selected":true}],` + b},
		{"unlisted", "custom", "Custom", "b,c",
			`"query":"a","options":[{"value":"a"}]`,
			`"query":"a,b\\,c","options":[{"value":"a","selected":false},{"text":"b,c","value":"b,c","selected":true}],"current":{"text":"b,c","value":"b,c"}`},
		{"escaped", "custom", "Custom", "b,c", `"query":"a,b\\,c"`, `"query":"a,b\\,c","current":{"text":"b,c","value":"b,c"}`},
		{"constant", "constant", "", "b", `"query":"a"`, `"query":"b","options":[{"selected":true,"text":"b","value":"b"}],` + b},
		{"text box", "textbox", "", "b", `"query":"a"`, `"query":"b","options":[{"selected":true,"text":"b","value":"b"}],` + b},
		{"v2 constant", "", "Constant", "b", `"query":"a"`, `"query":"b",` + b},
		{"v2 text", "", "Text", "b", `"query":"a"`, `"query":"b",` + b},
		{"switch", "switch", "", "b", `"current":{}`, b},
		{"v2 switch", "", "Switch", "b", `"current":"a"`, `"current":"b"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			options := Options{Variables: []Variable{{"v", "overridden"}, {"absent", "x"}, {"v", c.value}}}
			classic := func(fields string) string {
				return `{"title":"T","uid":"u","templating":{"list":[{"name":"other"},{"name":"v","type":"` + c.classic + `",` + fields + `}]}}`
			}
			v2 := func(fields string) string {
				return `{"title":"T","layout":{},"variables":[{"kind":"` + c.v2 + `Variable","spec":{"name":"v",` + fields + `}}]}`
			}
			if c.classic != "" {
				g.Expect(mustRender(t, classic(c.before), options).JSON).To(MatchJSON(classic(c.after)))
			}
			if c.v2 != "" {
				g.Expect(mustRender(t, v2(c.before), options).JSON).To(MatchJSON(v2(c.after)))
			}
		})
	}
}
