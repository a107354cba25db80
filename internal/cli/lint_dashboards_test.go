package cli

import (
	"fmt"
	"strconv"
	"testing"
)

func classic(panels string) string {
	return `{"title": "T", "templating": {"list": [{"name": "job"}, {"name": "ds", "type": "datasource"}]}, "panels": [` + panels + `]}`
}

func v2(elements, layout string) string {
	return `{"title": "T", "variables": [{"kind": "CustomVariable", "spec": {"name": "job"}}], "elements": {` + elements + `}, "layout": {` + layout + `}}`
}

func v2Panel(name, query string) string {
	return fmt.Sprintf(`%q: {"kind": "Panel", "spec": {"id": 1, "data": {"spec": {"queries": [{"spec": {%s}}]}}}}`, name, query)
}

func querying(expr string) string {
	return classic(`{"title": "A", "targets": [{"expr": ` + strconv.Quote(expr) + `}]}`)
}

// annotatedDashboard has content that Flux leaves alone.
func annotatedDashboard(content, spec string) string {
	return dashboard("a, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}", "json: "+strconv.Quote(content)+spec)
}

func TestLintFindsRepeatedPanelIDs(t *testing.T) {
	const a, b = `{"id": 1, "title": "A"}`, `{"id": 1, "title": "B"}`
	expectLint(t, map[string][]string{
		`panel "B" has the id 1, as panel "A" does`: {
			classic(a + "," + b), classic(a + `, {"type": "row", "collapsed": true, "panels": [` + b + `]}`),
			`{"title": "T", "rows": [{"panels": [` + a + `]}, {"panels": [` + b + `]}]}`, v2(v2Panel("A", "")+","+v2Panel("B", ""), ""),
		},
		"(the first of 2 places) [repeated-panel-id]\nchecked: 1, errors: 0, warnings: 1": {classic(a + "," + b + "," + b)},
		clean: {
			classic(`{}, {}, {"id": 0}, {"id": 0}, {"id": null}, {"id": null}, 1, null`), classic(a + `, {"id": 1, "repeatPanelId": 1}`),
			classic(`{"type": "row", "collapsed": false, "panels": [` + a + `]},` + a),
		},
	})
}

func TestLintFindsUndefinedVariables(t *testing.T) {
	expectLint(t, map[string][]string{
		`uses the variable "jbo", which the dashboard doesn't define; add it, or correct the name [undefined-variable]`: {
			querying(`up{job="$jbo"}`), querying(`up{a="#", job=~"${jbo:regex}"}`), querying(`up{job="[[jbo]]"}`),
			classic(`{"repeat": "jbo"}`), classic(`{"title": "${jbo}"}`), classic(`{"targets": [{"rawSql": "select ${jbo}"}]}`),
			`{"title": "T", "templating": {"list": [{"name": "a", "type": "query", "query": {"query": "label_values(up{a=\"$jbo\"}, a)"}}]}}`,
			`{"title": "T", "annotations": {"list": [{"expr": "$jbo"}]}}`,
			v2(v2Panel("A", `"query": {"spec": {"expr": "$jbo"}}`), ""), v2("", `"spec": {"items": [{"spec": {"repeat": {"value": "jbo"}}}]}`),
			v2("", `"spec": {"items": [{"kind": "ConditionalRenderingVariable", "spec": {"variable": "jbo"}}]}`),
		},
		`takes its datasource from "DS_A`: {
			classic(`{"datasource": "${DS_A}"}`), classic(`{"datasource": {"uid": "${DS_A-1}"}}`), classic(`{"datasource": "-- Mixed --", "targets": [{"datasource": "$DS_A"}]}`),
			v2(v2Panel("A", `"query": {"datasource": {"name": "${DS_A}"}}`), ""), v2(v2Panel("A", `"datasource": {"uid": "${DS_A}"}`), ""),
		},
		clean: {
			querying(`rate(up{job="$job"}[$__rate_interval]) ${__range_s} ${job.name:csv}`), querying(`label_replace(up, "a", "$1 ${2} $name", "b", "(?P<name>.*)")`),
			querying(`up{topic!~"\\$SYS.*|a$", b=~"[[:alpha:]]"} # or $old`), querying(`{a="b"} | line_format "{{ $x := .y }}{{ $x }}"`), querying(`up{a="${cluster:=prod}"}`),
			classic(`{"title": "In $USD", "description": "${HOME}", "targets": [{"hide": true, "expr": "$old"}, {"rawSql": "$timeFilter", "alias": "$col"}]}`),
			classic(`{"type": "row", "datasource": "${DS_A}"}, {"datasource": "$ds", "targets": [{"datasource": "${DS_A}"}]}`),
			`{"title": "T", "__inputs": [{"name": "DS_A", "type": "datasource"}], "panels": [{"datasource": "${DS_A}"}]}`,
			annotatedDashboard(classic(`{"datasource": "${DS_A}"}`), ", datasources: [{inputName: DS_A, datasourceName: A}]"),
			v2(v2Panel("A", `"query": {"spec": {"expr": "$job $own"}}`), `"spec": {"tabs": [{"spec": {"variables": [{"spec": {"name": "own"}}]}}]}`),
			secret("stringData: {a: "+strconv.Quote(querying("$hunter2"))+"}") + dashboard("a", "secretRef: {name: s}"),
		},
	})
}

func TestLintFindsDatasourcesThatNothingProvides(t *testing.T) {
	using := func(ref string) string { return annotatedDashboard(classic(`{"datasource": `+ref+`}`), "") }
	exported := func(plugin string) string {
		return annotatedDashboard(`{"title": "T", "__inputs": [{"name": "A", "pluginId": "`+plugin+`"}], "panels": [{"datasource": "${A}"}]}`, "")
	}
	const spec = "uid: mimir, datasource: {name: Mimir, type: prometheus}"
	mimir := ours("GrafanaDatasource", "mimir", spec)
	expectLint(t, map[string][]string{
		`uses the datasource "loki", and the manifests provide only Mimir`: {
			mimir + using(`"loki"`), mimir + using(`{"uid": "loki"}`), mimir + annotatedDashboard(v2(v2Panel("A", `"query": {"datasource": {"name": "loki"}}`), ""), ""),
		},
		`input "A" needs a datasource of type "loki"`: {mimir + exported("loki")},
		clean: {
			using(`"loki"`), exported("loki"), mimir + exported("prometheus"), mimir + using(`"Mimir"`), mimir + using(`{"uid": "mimir"}`),
			mimir + using(`{"uid": "-- Grafana --"}`), mimir + using(`"$ds"`), mimir + using(`{"type": "loki"}`),
			ours("GrafanaDatasource", "mimir, namespace: other", spec) + using(`"loki"`),
		},
	})
	expectLintWith(t, mimir+using(`"loki"`), clean, "--external", "lok*")
	expectLintWith(t, mimir+using(`"loki"`)+ours("GrafanaProvisioningSet", "chart", selector), clean, "--external", "app=shop")
}
