package render

import (
	"testing"

	. "github.com/onsi/gomega"
)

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
