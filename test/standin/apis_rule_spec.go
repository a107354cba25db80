package standin

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	prometheus "github.com/prometheus/common/model"
)

// ruleSpec has the fields that both kinds of rule have under /apis.
type ruleSpec struct {
	Title   string `json:"title"`
	Paused  bool   `json:"paused,omitempty"`
	Trigger struct {
		Interval Duration `json:"interval"`
	} `json:"trigger"`
	Labels      map[string]string     `json:"labels,omitempty"`
	Expressions map[string]expression `json:"expressions"`
}

type expression struct {
	QueryType         string          `json:"queryType,omitempty"`
	RelativeTimeRange *expressionSpan `json:"relativeTimeRange,omitempty"`
	DatasourceUID     string          `json:"datasourceUID,omitempty"`
	Model             map[string]any  `json:"model"`
	// Source marks the condition, or what is recorded.
	Source bool `json:"source,omitempty"`
}

type expressionSpan struct {
	From Duration `json:"from"`
	To   Duration `json:"to"`
}

type alertRuleSpec struct {
	ruleSpec
	Annotations                 map[string]string `json:"annotations,omitempty"`
	For                         Duration          `json:"for,omitempty"`
	KeepFiringFor               Duration          `json:"keepFiringFor,omitempty"`
	MissingSeriesEvalsToResolve *int64            `json:"missingSeriesEvalsToResolve,omitempty"`
	NoDataState                 string            `json:"noDataState"`
	ExecErrState                string            `json:"execErrState"`
	NotificationSettings        *routing          `json:"notificationSettings,omitempty"`
	// PanelRef is derived from the annotations. Grafana also stores one that is sent without them.
	PanelRef *panelRef `json:"panelRef,omitempty"`
}

type panelRef struct {
	DashboardUID string `json:"dashboardUID"`
	PanelID      int64  `json:"panelID"`
}

const simplifiedRouting = "SimplifiedRouting"

type routing struct {
	Type string `json:"type"`
	routingFields
}

// routingFields is NotificationSettings under other names.
type routingFields struct {
	Receiver            string   `json:"receiver"`
	GroupBy             []string `json:"groupBy,omitempty"`
	GroupWait           Duration `json:"groupWait,omitempty"`
	GroupInterval       Duration `json:"groupInterval,omitempty"`
	RepeatInterval      Duration `json:"repeatInterval,omitempty"`
	MuteTimeIntervals   []string `json:"muteTimeIntervals,omitempty"`
	ActiveTimeIntervals []string `json:"activeTimeIntervals,omitempty"`
}

// recordingRuleSpec has no annotations, so an update erases those that the rule had.
type recordingRuleSpec struct {
	ruleSpec
	Metric              string `json:"metric"`
	TargetDatasourceUID string `json:"targetDatasourceUID"`
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// goDuration prints 5m as 5m0s, as /apis does for some fields.
func goDuration(d time.Duration) Duration { return Duration(d.String()) }

func describeRule(r AlertRule, source string) ruleSpec {
	spec := ruleSpec{Title: r.Title, Paused: r.IsPaused, Labels: r.Labels, Expressions: map[string]expression{}}
	spec.Trigger.Interval = Duration(prometheus.Duration(seconds(float64(r.Interval))).String())
	for _, q := range r.Data {
		e := expression{QueryType: q.QueryType, Model: q.Model, Source: q.RefID == source}
		if !q.isExpression() {
			e.DatasourceUID = q.DatasourceUID
		}
		if span := q.RelativeTimeRange; span.From > 0 || span.To > 0 {
			e.RelativeTimeRange = &expressionSpan{goDuration(seconds(span.From)), goDuration(seconds(span.To))}
		}
		spec.Expressions[q.RefID] = e
	}
	return spec
}

// rule also returns the refId of the source. Grafana stores the queries in no set order; the stand-in sorts them.
func (s ruleSpec) rule() (r AlertRule, source string, err error) {
	r = AlertRule{Title: s.Title, IsPaused: s.Paused, Labels: s.Labels, Interval: int64(s.Trigger.Interval.value().Seconds())}
	for _, refID := range slices.Sorted(maps.Keys(s.Expressions)) {
		e := s.Expressions[refID]
		q := AlertQuery{RefID: refID, QueryType: e.QueryType, DatasourceUID: cmp.Or(e.DatasourceUID, expressionDatasource), Model: e.Model}
		if span := e.RelativeTimeRange; span != nil {
			q.RelativeTimeRange = TimeRange{From: span.From.value().Seconds(), To: span.To.value().Seconds()}
		}
		r.Data = append(r.Data, q)
		if e.Source && source != "" {
			return r, "", httpError(http.StatusInternalServerError, "multiple queries marked as source: "+source+" and "+refID)
		}
		if e.Source {
			source = refID
		}
	}
	if source == "" {
		return r, "", httpError(http.StatusInternalServerError, "no query marked as source")
	}
	return r, source, nil
}

// errSchema has the status that other kinds give. For rules it is unconfirmed.
func errSchema(problem string) *Error {
	return &Error{Code: http.StatusUnprocessableEntity, Status: "Invalid", Message: "the rule is invalid: " + problem}
}

// respell translates the one state that /apis spells differently.
func respell(state, from, to string) string {
	if state == from {
		return to
	}
	return state
}

func describeAlertRule(r AlertRule) any {
	spec := alertRuleSpec{
		ruleSpec: describeRule(r, r.Condition), Annotations: r.Annotations, MissingSeriesEvalsToResolve: r.MissingSeriesEvalsToResolve,
		NoDataState: respell(r.NoDataState, "OK", "Ok"), ExecErrState: respell(r.ExecErrState, "OK", "Ok"),
	}
	if d := r.For.value(); d > 0 {
		spec.For = goDuration(d)
	}
	if d := r.KeepFiringFor.value(); d > 0 {
		spec.KeepFiringFor = goDuration(d)
	}
	if r.NotificationSettings != nil {
		spec.NotificationSettings = &routing{simplifiedRouting, routingFields(*r.NotificationSettings)}
	}
	if panel, _ := strconv.ParseInt(r.Annotations[annotationPanelID], 10, 64); panel > 0 {
		spec.PanelRef = &panelRef{r.Annotations[annotationDashboardUID], panel}
	}
	return spec
}

func readAlertRule(o alertingObject) (AlertRule, error) {
	s, err := decodeSpec[alertRuleSpec](o)
	if err != nil {
		return AlertRule{}, err
	}
	noData, execErr := cmp.Or(s.NoDataState, "NoData"), cmp.Or(s.ExecErrState, "Error")
	switch settings := s.NotificationSettings; {
	case !slices.Contains([]string{"NoData", "Ok", "Alerting", "KeepLast"}, noData):
		return AlertRule{}, errSchema("spec.noDataState: Unsupported value: " + noData)
	case !slices.Contains([]string{"Error", "Ok", "Alerting", "KeepLast"}, execErr):
		return AlertRule{}, errSchema("spec.execErrState: Unsupported value: " + execErr)
	case settings != nil && settings.Type == "NamedRoutingTree":
		return AlertRule{}, errNoNamedTrees
	case settings != nil && settings.Type != simplifiedRouting:
		return AlertRule{}, errSchema("spec.notificationSettings.type: Unsupported value: " + settings.Type)
	}
	r, source, err := s.rule()
	r.Condition, r.NoDataState, r.ExecErrState = source, respell(noData, "Ok", "OK"), respell(execErr, "Ok", "OK")
	r.Annotations, r.For, r.KeepFiringFor, r.MissingSeriesEvalsToResolve = s.Annotations, s.For, s.KeepFiringFor, s.MissingSeriesEvalsToResolve
	if s.NotificationSettings != nil {
		r.NotificationSettings = new(NotificationSettings(s.NotificationSettings.routingFields))
	}
	return r, err
}

func describeRecordingRule(r AlertRule) any {
	return recordingRuleSpec{describeRule(r, r.Record.From), r.Record.Metric, r.Record.TargetDatasourceUID}
}

func readRecordingRule(o alertingObject) (AlertRule, error) {
	s, err := decodeSpec[recordingRuleSpec](o)
	if err != nil {
		return AlertRule{}, err
	}
	if s.TargetDatasourceUID == "" {
		return AlertRule{}, errSchema("spec.targetDatasourceUID: Required value")
	}
	r, source, err := s.rule()
	r.Record = &Record{Metric: s.Metric, From: source, TargetDatasourceUID: s.TargetDatasourceUID}
	return r, err
}
