package alerting

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"hashboard.dev/hashboard/internal/jsontree"
)

// ReviseOptions say how a document is read. Revise doesn't write a name or an interval that they replace.
type ReviseOptions struct {
	GroupOptions
	// InSpec means that the document is a resource's spec.rules, which has no name or interval.
	InSpec bool
}

// Revise changes a document that ReadGroup reads as from, so that it reads it as to. Both are a Group as
// an object. The document keeps its form and spellings, and what that form can't express is left out.
func Revise(document map[string]any, options ReviseOptions, from, to map[string]any) map[string]any {
	_, inFile, _ := findGroup(document, options.Name) // ReadGroup has accepted the document
	r := reviser{options, inFile}
	path := []string{"groups"}
	if document["kind"] == "PrometheusRule" && jsontree.Object(document, "spec") != nil {
		path = []string{"spec", "groups"}
	}
	groups := slices.Clone(jsontree.List(document, path...))
	if groups == nil {
		return r.group(document, from, to)
	}
	i := max(0, slices.IndexFunc(groups, func(group any) bool { return jsontree.Text(group, "name") == options.Name }))
	groups[i] = r.group(jsontree.Object(groups[i]), from, to)
	return jsontree.With(document, groups, path...)
}

type reviser struct {
	ReviseOptions
	inFile bool
}

func (r reviser) group(written, from, to map[string]any) map[string]any {
	if from["title"] != to["title"] && r.Name == "" && !r.InSpec {
		written = jsontree.With(written, r.escape(to["title"]), spellingIn(written, "name", "title"))
	}
	if !jsontree.Equal(from["interval"], to["interval"]) && r.Interval == "" && !r.InSpec {
		interval := to["interval"]
		if _, inSeconds := jsontree.Number(written["interval"]); !inSeconds {
			seconds, _ := jsontree.Number(interval)
			interval = model.Duration(time.Duration(seconds) * time.Second).String()
		}
		written = jsontree.With(written, interval, "interval")
	}

	own, before, after := jsontree.List(written, "rules"), jsontree.List(from, "rules"), jsontree.List(to, "rules")
	rules := []any{}
	for j, i := range jsontree.Align(before, after) {
		switch rule := jsontree.Object(after[j]); {
		case i != jsontree.Unmatched:
			form, old := r.grafanaForm, jsontree.Object(own[i])
			if isPrometheusRule(old) {
				form = prometheusForm
			}
			rules = append(rules, jsontree.Merge(form(jsontree.Object(before[i]), old), old, form(rule, old), jsontree.TakeTheirs))
		case slices.ContainsFunc(own, func(rule any) bool { return !isPrometheusRule(jsontree.Object(rule)) }):
			// A file of Prometheus rules gets no rule of Grafana's, as Prometheus could then no longer read it.
			rules = append(rules, r.grafanaForm(rule, nil))
		}
	}
	return jsontree.With(written, rules, "rules")
}

func isPrometheusRule(rule map[string]any) bool { return rule["expr"] != nil }

// spellingIn returns the one of a field's names that an object has, or else the first.
func spellingIn(object map[string]any, names ...string) string {
	return names[max(0, slices.IndexFunc(names, func(name string) bool { return object[name] != nil }))]
}

// grafanaForm spells a rule as written does, which may be nil, or else as the kind of document does.
func (r reviser) grafanaForm(rule, written map[string]any) map[string]any {
	rule = maps.Clone(rule)
	respell := func(object, written map[string]any, inAPI, inFile, inSpec string) {
		if value, has := object[inAPI]; has {
			usual := inAPI
			if r.inFile {
				usual = inFile
			} else if r.InSpec {
				usual = inSpec
			}
			delete(object, inAPI)
			object[spellingIn(written, usual, inAPI, inFile, inSpec)] = value
		}
	}
	if record := maps.Clone(jsontree.Object(rule, "record")); record != nil {
		respell(record, jsontree.Object(written, "record"), "target_datasource_uid", "targetDatasourceUid", "targetDatasourceUid")
		rule["record"] = record
	}
	respell(rule, written, "keep_firing_for", "keepFiringFor", "keepFiringFor")
	respell(rule, written, "missingSeriesEvalsToResolve", "missing_series_evals_to_resolve", "missingSeriesEvalsToResolve")
	respell(rule, written, "notification_settings", "notification_settings", "notificationSettings")

	// A link to a panel can be written as two fields, as two annotations, or as both.
	for _, link := range [][]string{{dashboardAnnotation, "dashboardUid", "dasboardUid"}, {panelAnnotation, "panelId"}} {
		if field, text := spellingIn(written, link[1:]...), jsontree.Text(rule, "annotations", link[0]); written[field] != nil && text != "" {
			if rule[field] = text; link[0] == panelAnnotation {
				id, _ := parseWhole(text) // the annotation of a link that works is a number
				rule[field] = float64(id)
			}
			if jsontree.Get(written, "annotations", link[0]) == jsontree.Absent {
				rule = jsontree.With(rule, jsontree.Absent, "annotations", link[0])
			}
		}
	}
	for key, value := range rule {
		if key != "annotations" && key != "data" {
			rule[key] = r.escape(value)
		}
	}
	return rule
}

// escape doubles the dollar signs in a provisioning file's text.
func (r reviser) escape(value any) any {
	switch value := value.(type) {
	case string:
		if r.inFile {
			return strings.ReplaceAll(value, "$", "$$")
		}
	case map[string]any:
		escaped := make(map[string]any, len(value))
		for key, item := range value {
			escaped[key] = r.escape(item)
		}
		return escaped
	}
	return value
}

// prometheusForm returns the fields of a converted rule that come from a Prometheus rule.
func prometheusForm(rule, written map[string]any) map[string]any {
	form := map[string]any{spellingIn(written, "alert", "record"): cmp.Or(jsontree.Text(rule, "record", "metric"), jsontree.Text(rule, "title")), "expr": written["expr"]}
	for _, query := range jsontree.List(rule, "data") {
		if expr := jsontree.Text(query, "model", "expr"); jsontree.Text(query, "refId") == queryRef && expr != "" {
			form["expr"] = expr
		}
	}
	for _, key := range []string{"for", "keep_firing_for", "isPaused"} {
		form = jsontree.With(form, jsontree.Get(rule, key), key)
	}
	for _, key := range []string{"labels", "annotations"} {
		for name, value := range jsontree.Object(rule, key) {
			if name != convertedLabel {
				form = jsontree.With(form, strings.ReplaceAll(jsontree.Text(value), "$values."+queryRef+".Value", "$value"), key, name)
			}
		}
	}
	return form
}
