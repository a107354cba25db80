// Package alerting reads, checks and compares Grafana's alerting objects: rule groups, routes, mute timings
// and templates. It makes no request. Its types have the JSON of Grafana's provisioning API.
package alerting

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
)

// Group is a rule group. In Grafana it exists only as long as it has rules.
type Group struct {
	Name      string `json:"title"`
	FolderUID string `json:"folderUid,omitempty"`
	// Interval is in seconds.
	Interval int64  `json:"interval"`
	Rules    []Rule `json:"rules"`
}

// Rule is an alert rule or, if Record is set, a recording rule.
type Rule struct {
	// UID is empty in a rule that leaves it to Identify.
	UID                  string                    `json:"uid,omitempty"`
	Title                string                    `json:"title"`
	Condition            string                    `json:"condition,omitempty"`
	Data                 []Query                   `json:"data"`
	NoDataState          string                    `json:"noDataState,omitempty"`
	ExecErrState         string                    `json:"execErrState,omitempty"`
	For                  string                    `json:"for,omitempty"`
	KeepFiringFor        string                    `json:"keep_firing_for,omitempty"`
	MissingSeriesEvals   int64                     `json:"missingSeriesEvalsToResolve,omitempty"`
	IsPaused             bool                      `json:"isPaused,omitempty"`
	Labels               map[string]string         `json:"labels,omitempty"`
	Annotations          map[string]string         `json:"annotations,omitempty"`
	NotificationSettings *api.NotificationSettings `json:"notification_settings,omitempty"`
	Record               *Record                   `json:"record,omitempty"`

	// These are not part of the rule's content.
	FolderUID  string     `json:"folderUID,omitempty"`
	Group      string     `json:"ruleGroup,omitempty"`
	Provenance Provenance `json:"provenance,omitempty"`
	Stored     StoredRule `json:"-"`
}

// StoredRule is what /apis keeps with each rule, and needs back in an update.
type StoredRule struct {
	Interval int64
	Version  string
	// GroupIndex is empty for a rule that Grafana has in no group.
	GroupIndex string
}

// Query is a query or an expression.
type Query struct {
	RefID         string                `json:"refId"`
	QueryType     string                `json:"queryType,omitempty"`
	Range         api.RelativeTimeRange `json:"relativeTimeRange"`
	DatasourceUID string                `json:"datasourceUid,omitempty"`
	Model         map[string]any        `json:"model"`
}

// Record says what a recording rule writes.
type Record struct {
	Metric              string `json:"metric"`
	From                string `json:"from"`
	TargetDatasourceUID string `json:"target_datasource_uid,omitempty"`
}

// Provenance says how an object was written. It locks the object in the browser, and names no owner.
type Provenance string

// Locked reports that people can't edit the object in the browser.
func (p Provenance) Locked() bool { return p != "" }

// Provisioned reports that the API can't take the object over either, as with one from a file.
func (p Provenance) Provisioned() bool { return p != "" && p != "api" }

// ProvenanceFor returns the provenance that a write gives an object.
func ProvenanceFor(editable bool) Provenance {
	if editable {
		return ""
	}
	return "api"
}

// ExpressionUID is the datasource of an expression.
const ExpressionUID = "__expr__"

// IsExpression reports that the query runs in Grafana, on the results of others.
func (q Query) IsExpression() bool {
	return q.DatasourceUID == ExpressionUID || q.DatasourceUID == "-100"
}

// Normalized returns the rule's content as Grafana stores it, so that equal rules have equal JSON.
func (r Rule) Normalized() Rule {
	r.FolderUID, r.Group, r.Provenance = "", "", ""
	r.For, r.KeepFiringFor = nonZero(r.For), nonZero(r.KeepFiringFor)
	r.MissingSeriesEvals = max(r.MissingSeriesEvals, 0) // Grafana 11.6 exports -1 for none
	if r.Record != nil {
		r.Condition, r.NoDataState, r.ExecErrState, r.For, r.KeepFiringFor, r.MissingSeriesEvals, r.NotificationSettings = "", "", "", "", "", 0, nil
	}
	r.Data = slices.Clone(r.Data)
	for i, q := range r.Data {
		q.Model = render.Merge(q.Model, nil)
		for key, fallback := range map[string]float64{"intervalMs": 1000, "maxDataPoints": 43200} {
			given, _ := q.Model[key].(float64)
			q.Model[key] = cmp.Or(given, fallback)
		}
		inModel, _ := q.Model["queryType"].(string)
		q.QueryType = cmp.Or(inModel, q.QueryType)
		r.Data[i] = q
	}
	return r
}

// nonZero prints a duration as Grafana does, or gives "" for zero.
func nonZero(text string) string {
	if d, err := model.ParseDuration(text); err == nil && d != 0 {
		return d.String()
	}
	return ""
}

// NeedsDatasource reports that some query names no datasource.
func (g Group) NeedsDatasource() bool {
	return slices.ContainsFunc(g.Rules, func(r Rule) bool { return slices.ContainsFunc(r.Data, hasNoDatasource) })
}

func hasNoDatasource(q Query) bool { return q.DatasourceUID == "" }

// WithDatasource gives a datasource to each query that names none. A recording rule with such a query also writes to it.
func (g Group) WithDatasource(uid, pluginID string) Group {
	g.Rules = slices.Clone(g.Rules)
	for i := range g.Rules {
		r := &g.Rules[i]
		if r.Record != nil && slices.ContainsFunc(r.Data, hasNoDatasource) && pluginID != "loki" {
			r.Record = &Record{r.Record.Metric, r.Record.From, cmp.Or(r.Record.TargetDatasourceUID, uid)}
		}
		r.Data = slices.Clone(r.Data)
		for j, q := range r.Data {
			if hasNoDatasource(q) {
				q.DatasourceUID, q.Model = uid, maps.Clone(q.Model)
				q.Model["datasource"] = map[string]any{"type": pluginID, "uid": uid}
				if pluginID == "loki" && q.Model["instant"] == true {
					q.QueryType, q.Model["queryType"] = "instant", "instant" // Loki's plugin ignores the field that Prometheus's reads
				}
				r.Data[j] = q
			}
		}
	}
	return g
}

// Encode returns the JSON of any of this package's values. Equal content gives equal bytes.
func Encode(value any) []byte {
	encoded, _ := render.Canonical(value) // the values hold only what was decoded from JSON
	return encoded
}

// Hash returns a short hash of any of this package's values.
func Hash(value any) string { return render.DeriveUID(string(Encode(value))) }

// AsObject returns any of this package's structs as a JSON object.
func AsObject(value any) (object map[string]any) {
	_ = json.Unmarshal(Encode(value), &object) // it was just encoded
	return object
}

// Seconds drops any fraction of a second, as Grafana does.
func Seconds(d model.Duration) int64 { return int64(time.Duration(d) / time.Second) }
