package grafana

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
)

const (
	folderAnnotation            = "grafana.app/folder"
	groupLabel, groupIndexLabel = "grafana.com/group", "grafana.com/group-index"
	// groupAnnotation is the annotation of a rule that names its group, if Grafana has it in none.
	groupAnnotation = "__hashboard_group__"
	// annotationsKey holds a recording rule's annotations, in the model of its source. The spec has no field for them.
	annotationsKey = "__hashboard_annotations"
)

// ruleSpec is the spec of an AlertRule or, with Metric, of a RecordingRule.
type ruleSpec struct {
	Title   string `json:"title"`
	Paused  bool   `json:"paused,omitempty"`
	Trigger struct {
		Interval model.Duration `json:"interval"`
	} `json:"trigger"`
	Labels      map[string]string     `json:"labels,omitempty"`
	Expressions map[string]expression `json:"expressions"`

	Annotations        map[string]string `json:"annotations,omitempty"`
	For                string            `json:"for,omitempty"`
	KeepFiringFor      string            `json:"keepFiringFor,omitempty"`
	MissingSeriesEvals int64             `json:"missingSeriesEvalsToResolve,omitempty"`
	NoDataState        string            `json:"noDataState,omitempty"`
	ExecErrState       string            `json:"execErrState,omitempty"`
	Routing            *ruleRouting      `json:"notificationSettings,omitempty"`

	Metric              string `json:"metric,omitempty"`
	TargetDatasourceUID string `json:"targetDatasourceUID,omitempty"`
}

type expression struct {
	// Source marks the condition, or what is recorded.
	Source        bool   `json:"source,omitempty"`
	DatasourceUID string `json:"datasourceUID,omitempty"`
	QueryType     string `json:"queryType,omitempty"`
	Range         struct {
		From model.Duration `json:"from"`
		To   model.Duration `json:"to"`
	} `json:"relativeTimeRange,omitzero"`
	Model map[string]any `json:"model"`
}

type ruleRouting struct {
	Type                string   `json:"type"`
	Receiver            string   `json:"receiver"`
	GroupBy             []string `json:"groupBy,omitempty"`
	GroupWait           string   `json:"groupWait,omitempty"`
	GroupInterval       string   `json:"groupInterval,omitempty"`
	RepeatInterval      string   `json:"repeatInterval,omitempty"`
	MuteTimeIntervals   []string `json:"muteTimeIntervals,omitempty"`
	ActiveTimeIntervals []string `json:"activeTimeIntervals,omitempty"`
}

func fromSeconds(seconds int64) model.Duration {
	return model.Duration(time.Duration(seconds) * time.Second)
}

func toResource(rule alerting.Rule) resource[ruleSpec] {
	metadata, annotations := metadataFor(rule.UID, rule.Stored.Version, rule.Provenance), map[string]string{}
	metadata.Annotations[folderAnnotation] = rule.FolderUID
	if maps.Copy(annotations, rule.Annotations); rule.Stored.GroupIndex == "" {
		annotations[groupAnnotation] = rule.Group
	} else {
		metadata.Labels = map[string]string{groupLabel: rule.Group, groupIndexLabel: rule.Stored.GroupIndex}
	}

	content := rule.Normalized()
	spec := ruleSpec{
		Title: rule.Title, Paused: rule.IsPaused, Labels: rule.Labels, Expressions: map[string]expression{},
		For: content.For, KeepFiringFor: content.KeepFiringFor, MissingSeriesEvals: content.MissingSeriesEvals,
		NoDataState: strings.Replace(content.NoDataState, "OK", "Ok", 1), ExecErrState: strings.Replace(content.ExecErrState, "OK", "Ok", 1),
	}
	spec.Trigger.Interval = fromSeconds(rule.Stored.Interval)
	source := rule.Condition
	if rule.Record == nil {
		spec.Annotations = annotations
	} else {
		source, spec.Metric, spec.TargetDatasourceUID = rule.Record.From, rule.Record.Metric, rule.Record.TargetDatasourceUID
	}
	if s := content.NotificationSettings; s != nil {
		spec.Routing = &ruleRouting{"SimplifiedRouting", s.Receiver, s.GroupBy, s.GroupWait, s.GroupInterval, s.RepeatInterval, s.MuteTimeIntervals, s.ActiveTimeIntervals}
	}
	for _, q := range content.Data {
		e := expression{Source: q.RefID == source, QueryType: q.QueryType, Model: q.Model}
		if e.Range.From, e.Range.To = fromSeconds(q.Range.From), fromSeconds(q.Range.To); !q.IsExpression() {
			e.DatasourceUID = q.DatasourceUID
		}
		if e.Source && rule.Record != nil {
			e.Model[annotationsKey] = annotations // Normalized has copied the model
		}
		spec.Expressions[q.RefID] = e
	}
	return resource[ruleSpec]{Metadata: metadata, Spec: spec}
}

func fromResource(r resource[ruleSpec]) alerting.Rule {
	spec := r.Spec
	rule := alerting.Rule{
		UID: r.Metadata.Name, Title: spec.Title, IsPaused: spec.Paused, Labels: spec.Labels, Annotations: spec.Annotations,
		For: spec.For, KeepFiringFor: spec.KeepFiringFor, MissingSeriesEvals: spec.MissingSeriesEvals,
		NoDataState: strings.Replace(spec.NoDataState, "Ok", "OK", 1), ExecErrState: strings.Replace(spec.ExecErrState, "Ok", "OK", 1),
		FolderUID: r.Metadata.Annotations[folderAnnotation], Provenance: r.provenance(),
		Stored: alerting.StoredRule{Interval: alerting.Seconds(spec.Trigger.Interval), Version: r.Metadata.ResourceVersion, GroupIndex: r.Metadata.Labels[groupIndexLabel]},
	}
	if s := spec.Routing; s != nil {
		rule.NotificationSettings = &api.NotificationSettings{
			Receiver: s.Receiver, Timings: api.Timings{MuteTimeIntervals: s.MuteTimeIntervals, ActiveTimeIntervals: s.ActiveTimeIntervals},
			Grouping: api.Grouping{GroupBy: s.GroupBy, GroupWait: s.GroupWait, GroupInterval: s.GroupInterval, RepeatInterval: s.RepeatInterval},
		}
	}
	for _, refID := range slices.Sorted(maps.Keys(spec.Expressions)) {
		e := spec.Expressions[refID]
		if e.Source && spec.Metric == "" {
			rule.Condition = refID
		} else if e.Source {
			rule.Record = &alerting.Record{Metric: spec.Metric, From: refID, TargetDatasourceUID: spec.TargetDatasourceUID}
			_ = json.Unmarshal(alerting.Encode(e.Model[annotationsKey]), &rule.Annotations) // anything else there counts as none
			delete(e.Model, annotationsKey)
		}
		rule.Data = append(rule.Data, alerting.Query{
			RefID: refID, QueryType: e.QueryType, DatasourceUID: cmp.Or(e.DatasourceUID, alerting.ExpressionUID), Model: e.Model,
			Range: api.RelativeTimeRange{From: alerting.Seconds(e.Range.From), To: alerting.Seconds(e.Range.To)},
		})
	}
	rule.Group = cmp.Or(r.Metadata.Labels[groupLabel], rule.Annotations[groupAnnotation])
	delete(rule.Annotations, groupAnnotation)
	return rule
}
