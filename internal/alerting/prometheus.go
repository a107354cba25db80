package alerting

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// A Prometheus rule becomes the rule that Grafana's own import would make of it. That import needs Grafana 12,
// and derives each uid from the rule's position, so it isn't used.

const (
	queryRef, mathRef, thresholdRef = "query", "prometheus_math", "threshold"
	// convertedLabel makes Grafana evaluate a group's rules in order, as recording rules that read one another need.
	convertedLabel = "__converted_prometheus_rule__"
	// queryRange is in seconds. An instant query uses only the end of its range.
	queryRange = 600
)

// prometheusGroup has the settings of a group that apply to each of its Prometheus rules.
type prometheusGroup struct {
	labels map[string]string
	// offset is in seconds.
	offset int64
}

func readPrometheusGroup(f fields) prometheusGroup {
	f.ignore("partial_response_strategy") // it is Thanos's
	if f.integer("limit") != 0 {
		f.fail("limit", "has no equivalent in Grafana; remove it")
	}
	offset := cmp.Or(f.duration("query_offset", "evaluation_delay"), new(model.Duration(time.Minute)))
	return prometheusGroup{f.textMap("labels", fields.verbatim), Seconds(*offset)}
}

// convert returns a rule whose query names no datasource.
func (g prometheusGroup) convert(f fields) Rule {
	f.inFile = false
	alert, record := f.text("alert"), f.text("record")
	if (alert == "") == (record == "") {
		f.fail("alert", "or record must be set, and not both")
	}
	r := Rule{
		UID: f.text("uid"), Title: cmp.Or(alert, record), IsPaused: f.boolean("isPaused", false),
		For: f.durationText("for"), KeepFiringFor: f.durationText("keep_firing_for"),
		Labels: maps.Clone(g.labels), Annotations: f.textMap("annotations", fields.text),
		Data: []Query{{
			RefID: queryRef, Range: api.RelativeTimeRange{From: queryRange + g.offset, To: g.offset},
			Model: map[string]any{"refId": queryRef, "expr": f.required("expr"), "instant": true, "range": false},
		}},
	}
	maps.Copy(r.Labels, f.textMap("labels", fields.text))
	r.Labels[convertedLabel] = "true"
	f.finish()
	if record != "" {
		r.Record = &Record{Metric: record, From: queryRef}
		return r
	}

	// In Prometheus every series that the query returns is an alert, whatever its value.
	r.Data = append(r.Data,
		expression(mathRef, "math", map[string]any{"expression": "is_number($query) || is_nan($query) || is_inf($query)"}),
		expression(thresholdRef, "threshold", map[string]any{
			"expression": mathRef, "conditions": []any{map[string]any{"evaluator": map[string]any{"type": "gt", "params": []any{0.0}}}},
		}))
	r.Condition, r.NoDataState, r.ExecErrState, r.MissingSeriesEvals = thresholdRef, "OK", "OK", 1
	convertTemplates(f, "labels.", r.Labels)
	convertTemplates(f, "annotations.", r.Annotations)
	return r
}

func expression(refID, kind string, settings map[string]any) Query {
	settings["refId"], settings["type"], settings["datasource"] = refID, kind, map[string]any{"type": ExpressionUID, "uid": ExpressionUID}
	return Query{RefID: refID, DatasourceUID: ExpressionUID, Model: settings}
}

var (
	templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	valueVariable  = regexp.MustCompile(`\$value\b`)
)

// convertTemplates replaces $value, which before Grafana 12 is a description of all results and not a number.
// It fails for a template that Grafana couldn't expand, as one with Prometheus's $externalLabels.
func convertTemplates(f fields, path string, templates map[string]string) {
	const variables = "{{$labels := .Labels}}{{$values := .Values}}{{$value := .Value}}"
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		if _, err := parseTemplate(key, variables+templates[key]); err != nil {
			f.fail(path+key, "is not a template that Grafana can expand: %v", err)
		}
		templates[key] = templateAction.ReplaceAllStringFunc(templates[key], func(action string) string {
			return valueVariable.ReplaceAllLiteralString(action, "$values."+queryRef+".Value")
		})
	}
}
