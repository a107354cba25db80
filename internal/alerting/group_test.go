package alerting

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/internal/render"
)

const (
	exported = `
apiVersion: 1
groups:
- orgId: 1
  name: Shop
  folder: Team
  interval: 2m
  rules:
  - uid: slow
    title: Costs $$5
    condition: B
    data:
    - {refId: A, relativeTimeRange: {from: 600, to: 0}, datasourceUid: prom, model: {expr: latency, intervalMs: 1000}}
    - {refId: B, datasourceUid: __expr__, model: {type: threshold, expression: A}}
    dashboardUid: shop
    panelId: "3"
    noDataState: OK
    for: 90s
    keepFiringFor: 24h
    missing_series_evals_to_resolve: -1
    annotations: {summary: "$$ {{ $labels.pod }}"}
    labels: {pod: "{{ $$labels.pod }}", priority: 1}
    isPaused: "false"
    notification_settings: {receiver: ops, group_wait: 60s}
`
	fromAPI = `{"title": "Shop", "folderUid": "f", "interval": 120.0, "rules": [{
  "id": 7, "uid": "slow", "orgID": 1, "folderUID": "f", "ruleGroup": "Shop", "title": "Costs $5", "condition": "B", "updated": "2026-01-01T00:00:00Z",
  "data": [{"refId": "A", "queryType": "", "relativeTimeRange": {"from": 600, "to": 0}, "datasourceUid": "prom", "model": {"expr": "latency", "maxDataPoints": 43200}},
           {"refId": "B", "datasourceUid": "__expr__", "model": {"type": "threshold", "expression": "A"}}],
  "noDataState": "OK", "execErrState": "Alerting", "for": "1m30s", "keep_firing_for": "1d", "provenance": "api", "record": null,
  "annotations": {"summary": "$$ {{ $labels.pod }}", "__dashboardUid__": "shop", "__panelId__": "3", "__hashboard__": "{}"},
  "labels": {"pod": "{{ $labels.pod }}", "priority": "1"}, "notification_settings": {"receiver": "ops", "group_wait": "1m"}}]}`
	prometheus = `
groups:
- name: node
  query_offset: 30s
  labels: {team: platform, severity: info}
  rules:
  - alert: DiskFull
    expr: free < 5
    for: 10m
    labels: {severity: warning}
    annotations: {summary: "$value is {{ $value | humanize }} of {{ $values }}"}
  - {record: "job:up", expr: 1}
`
)

func read(content string, layers ...string) (Group, error) {
	options := GroupOptions{DefaultName: "default"}
	for _, layer := range layers {
		options.Layers = append(options.Layers, render.Document{Origin: "layer", Bytes: []byte(layer)})
	}
	return ReadGroup(render.Document{Origin: "file", Bytes: []byte(content)}, options)
}

func TestAnExportAndTheAPIsJSONGiveTheSameGroup(t *testing.T) {
	g := NewWithT(t)
	group, err := read(exported)
	g.Expect(Encode(group), err).To(MatchJSON(`{"title": "Shop", "interval": 120, "rules": [{
		"uid": "slow", "title": "Costs $5", "condition": "B", "noDataState": "OK", "execErrState": "Alerting", "for": "1m30s", "keep_firing_for": "1d",
		"data": [
			{"refId": "A", "relativeTimeRange": {"from": 600}, "datasourceUid": "prom", "model": {"expr": "latency", "intervalMs": 1000, "maxDataPoints": 43200}},
			{"refId": "B", "relativeTimeRange": {}, "datasourceUid": "__expr__", "model": {"type": "threshold", "expression": "A", "intervalMs": 1000, "maxDataPoints": 43200}}],
		"labels": {"pod": "{{ $labels.pod }}", "priority": "1"},
		"annotations": {"summary": "$$ {{ $labels.pod }}", "__dashboardUid__": "shop", "__panelId__": "3"},
		"notification_settings": {"receiver": "ops", "group_wait": "1m"}}]}`))
	for _, same := range []string{fromAPI, "\uFEFF" + strings.ReplaceAll(exported, "\n", "\r\n")} {
		g.Expect(read(same)).To(Equal(group))
	}
}

func TestPrometheusRulesAreConverted(t *testing.T) {
	g := NewWithT(t)
	group, err := read(prometheus)
	g.Expect(group.NeedsDatasource(), err).To(BeTrue())
	bound := group.WithDatasource("prom", "prometheus")
	alert, record := bound.Rules[0], bound.Rules[1]
	g.Expect(alert).To(And(HaveField("Title", "DiskFull"), HaveField("Condition", "threshold"), HaveField("NoDataState", "OK"), HaveField("For", "10m")))
	g.Expect(alert.Labels).To(Equal(map[string]string{"team": "platform", "severity": "warning", convertedLabel: "true"}))
	g.Expect(alert.Annotations).To(Equal(map[string]string{"summary": "$value is {{ $values.query.Value | humanize }} of {{ $values }}"}))
	g.Expect(Encode(alert.Data[0])).To(MatchJSON(`{"refId": "query", "relativeTimeRange": {"from": 630, "to": 30}, "datasourceUid": "prom", "model": {
		"refId": "query", "expr": "free < 5", "instant": true, "range": false, "intervalMs": 1000, "maxDataPoints": 43200, "datasource": {"type": "prometheus", "uid": "prom"}}}`))
	g.Expect(record.Record).To(Equal(&Record{"job:up", "query", "prom"}))
	g.Expect(record.Data).To(ConsistOf(HaveField("Model", HaveKeyWithValue("expr", "1"))))
	g.Expect(group.NeedsDatasource()).To(BeTrue(), "the group itself is unchanged")

	wrapped := "apiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nspec:" + strings.ReplaceAll(prometheus, "\n", "\n  ")
	g.Expect(read(wrapped)).To(Equal(group))
}

func TestLayersReachRulesByName(t *testing.T) {
	g := NewWithT(t)
	group, err := read(prometheus, "{interval: 30s, rules: {DiskFull: {for: 1h, labels: {severity: null}}}}", "rules: {'job:up': null}")
	g.Expect(group.Interval, err).To(BeEquivalentTo(30))
	g.Expect(group.Rules).To(ConsistOf(And(HaveField("For", "1h"), HaveField("Labels", HaveKeyWithValue("severity", "info")))))
	_, err = read(prometheus, "rules: {DiskFul: {for: 1h}}")
	g.Expect(err).To(MatchError("layer: rules.DiskFul: the group has no rule with that title, name or uid"))
}

func TestTheNamePicksAmongSeveralGroups(t *testing.T) {
	g := NewWithT(t)
	two := render.Document{Origin: "file", Bytes: []byte(prometheus + "- {name: other, rules: [{alert: Other, expr: up}]}")}
	g.Expect(ReadGroup(two, GroupOptions{Name: "other"})).To(HaveField("Rules", ConsistOf(HaveField("Title", "Other"))))
	_, err := ReadGroup(two, GroupOptions{})
	g.Expect(err).To(MatchError(ContainSubstring(`set spec.name to one of "node", "other"`)))
}

func TestABadGroupNamesItsRuleAndField(t *testing.T) {
	for want, change := range map[string][3]string{
		`rule "Costs $$5": condition names "C", and must name one of the rule's queries: A, B`: {exported, "condition: B", "condition: C"},
		`data[1].model.expression names "X"`:                                                   {exported, "expression: A", "expression: X"},
		`data[1].model.expression names "my query"`:                                            {exported, "type: threshold, expression: A", "type: math, expression: '$A + ${my query}'"},
		"data has refId A twice":                                                               {exported, "refId: B", "refId: A"},
		"data[0].relativeTimeRange.from must be more":                                          {exported, "from: 600", "from: 0"},
		"data[0].model is missing":                                                             {exported, "model: {expr: latency, intervalMs: 1000}", "model: {}"},
		`noDataState is "Ok", and must be one of`:                                              {exported, "noDataState: OK", "noDataState: Ok"},
		"isPaused must be true or false":                                                       {exported, `"false"`, "maybe"},
		"fro is not a known field":                                                             {exported, "for: 90s", "fro: 90s"},
		"keep_firing_for and keepFiringFor are the same":                                       {exported, "for: 90s", "keep_firing_for: 1m"},
		"labels.priority has ${…}":                                                             {exported, "priority: 1", "priority: '${PRIORITY}'"},
		"labels.priority must be text":                                                         {exported, "priority: 1", "priority: [1]"},
		"labels.__grafana_receiver__ is reserved":                                              {exported, "priority: 1", "__grafana_receiver__: x"},
		"uid must be at most 40":                                                               {exported, "uid: slow", "uid: a/b"},
		"title is longer than 190":                                                             {exported, "Costs", strings.Repeat("x", 190)},
		"notification_settings.receiver is missing":                                            {exported, "receiver: ops, ", ""},
		"interval is 15s, and Grafana takes only":                                              {exported, "2m", "15s"},
		"it has contactPoints":                                                                 {exported, "groups:", "contactPoints: [{}]\ngroups:"},
		"limit has no equivalent":                                                              {prometheus, "query_offset: 30s", "limit: 5"},
		`rule "DiskFull": expr is missing`:                                                     {prometheus, "expr: free < 5", ""},
		`rule "DiskFull": annotations.summary is not a template that Grafana can expand: line 1: undefined variable "$externalLabels"`: {prometheus, "$values", "$externalLabels.cluster"},
		`rule "job up": record "job up" is not a valid name`:                                                                           {prometheus, "job:up", "job up"},
		"neither groups nor rules":       {`{"title": "Dashboard"}`},
		"rules has 0 rules":              {"rules: []"},
		"rules has 1001 rules":           {"rules: [" + strings.Repeat("{},", 1001) + "]"},
		"rules[0] must be an object":     {"rules: [text]"},
		`uid a is also that of rule "A"`: {"rules: [{uid: a, alert: A, expr: up}, {uid: a, alert: B, expr: up}]"},
	} {
		_, err := read(strings.Replace(change[0], change[1], change[2], 1))
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("file: "), ContainSubstring(want))))
	}
}

// HASHBOARD_RULES is a pattern for published rule files, such as kube-prometheus's. They have their own licences, so they are not in the checkout.
func TestPublishedRulesConvertOrAreRefusedByName(t *testing.T) {
	g := NewWithT(t)
	if os.Getenv("HASHBOARD_RULES") == "" {
		t.Skip("HASHBOARD_RULES is not set")
	}
	files, err := filepath.Glob(os.Getenv("HASHBOARD_RULES"))
	g.Expect(files, err).NotTo(BeEmpty())
	groups, rules := 0, 0
	for _, file := range files {
		content, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		document := render.Document{Origin: filepath.Base(file), Bytes: content}
		tree, err := render.ParseValues(document)
		g.Expect(err).NotTo(HaveOccurred())
		if spec, wrapped := tree["spec"].(map[string]any); wrapped {
			tree = spec
		}
		for _, listed := range tree["groups"].([]any) {
			group, err := ReadGroup(document, GroupOptions{Name: fmt.Sprint(listed.(map[string]any)["name"])})
			if err != nil {
				g.Expect(err).To(MatchError(ContainSubstring(`rule "`)))
				t.Log("refused:", err)
				continue
			}
			g.Expect(uidsAndTitles(Identify(group.Rules, nil, "seed", sets.New[string]()))).To(HaveEach(HaveLen(len(group.Rules))))
			groups, rules = groups+1, rules+len(group.Rules)
		}
	}
	t.Logf("converted %d rules in %d groups", rules, groups)
}
