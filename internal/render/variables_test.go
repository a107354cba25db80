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

func TestVariablesWithSpecialOptions(t *testing.T) {
	const (
		step    = `"auto":true,"query":"1m,5m"`
		auto    = `"current":{"text":"auto","value":"$__auto_interval_v"}`
		option  = `{"selected":true,"text":"auto","value":"$__auto_interval_v"}`
		literal = `"current":{"text":"auto","value":"auto"}`
	)
	for _, c := range []struct{ name, classic, v2, value, before, after string }{
		{"auto", "interval", "Interval", "auto", step, step + "," + auto},
		{"as the picker spells it", "interval", "Interval", "Auto", step, step + "," + auto},
		{"Grafana's own value is taken as it is", "interval", "Interval", "$__auto_interval_v", step,
			`"auto":true,"query":"1m,5m,$__auto_interval_v","current":{"text":"$__auto_interval_v","value":"$__auto_interval_v"}`},
		{"auto is listed", "interval", "Interval", "auto",
			step + `,"options":[{"text":"auto","value":"$__auto"},{"value":"1m","selected":true}]`,
			step + `,"options":[` + option + `,{"value":"1m","selected":false}],` + auto},
		{"auto is not listed", "interval", "Interval", "auto",
			step + `,"options":[{"value":"1m","selected":true}]`,
			step + `,"options":[{"value":"1m","selected":false},` + option + `],` + auto},
		{"auto is off, and its value is asked for", "interval", "Interval", "$__auto",
			`"query":"1m"`, `"query":"1m,$__auto","current":{"text":"$__auto","value":"$__auto"}`},
		{"auto is off, so the word is for the datasource", "interval", "Interval", "auto", `"query":"1m"`, `"query":"1m,auto",` + literal},
		{"only an interval has auto", "custom", "Custom", "auto", step, `"auto":true,"query":"1m,5m,auto",` + literal},
		{"all of several", "query", "Query", "All",
			`"multi":true,"includeAll":true`, `"multi":true,"includeAll":true,"current":{"text":["All"],"value":["$__all"]}`},
		{"the default datasource", "datasource", "Datasource", "default", `"query":"loki"`, `"query":"loki","current":{"text":"default","value":"default"}`},
		{"a label is no value", "custom", "Custom", "Bee", `"query":"a, Bee : b"`, `"query":"a, Bee : b,Bee","current":{"text":"Bee","value":"Bee"}`},
		{"a value before a label", "custom", "Custom", "b", `"query":"b : a, Bee : b"`, `"query":"b : a, Bee : b","current":{"text":"Bee","value":"b"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := Options{Variables: []Variable{{"v", c.value}}}
			for _, around := range [][2]string{
				{`{"title":"T","uid":"u","templating":{"list":[{"name":"v","type":"` + c.classic + `",`, `}]}}`},
				{`{"title":"T","layout":{},"variables":[{"kind":"` + c.v2 + `Variable","spec":{"name":"v",`, `}}]}`},
			} {
				NewWithT(t).Expect(mustRender(t, around[0]+c.before+around[1], options).JSON).To(MatchJSON(around[0] + c.after + around[1]))
			}
		})
	}
}
