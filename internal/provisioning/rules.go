package provisioning

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/render"
)

// verbatim matches the paths in a group at which Grafana fills no variable, and leaves $$ doubled.
var verbatim = regexp.MustCompile(`^rules\[\d+\]\.(annotations|data\[\d+\]\.(model|relativeTimeRange))\b`)

func (r *reader) ruleGroup(fields map[string]any, item *Item) error {
	rules, isList := fields["rules"].([]any)
	// Grafana reads no Prometheus rule from a file, so such a group has no variables and no escapes.
	isPrometheus := slices.ContainsFunc(rules, func(rule any) bool { own, _ := rule.(map[string]any); return own["expr"] != nil })
	fill := func(path, text string) (string, error) {
		if isPrometheus || verbatim.MatchString(path) {
			return text, nil
		}
		return r.public(path, text)
	}

	var spec api.GrafanaAlertRuleGroupSpec
	name, nameErr := fill("name", scalar(fields["name"]))
	folder, folderErr := fill("folder", scalar(fields["folder"]))
	folderUID, uidErr := fill("folderUid", scalar(fields["folderUid"]))
	if err := cmp.Or(nameErr, folderErr, uidErr); err != nil {
		return err
	} else if strings.TrimSpace(name) == "" {
		return errors.New("name is missing")
	}
	path := folders.ParsePath(folder)
	if folder == "" {
		path = r.DefaultFolder
	}
	if spec.FolderUID = folderUID; folderUID == "" {
		spec.Folder = folders.FormatPath(slices.Concat(r.ParentFolder, path))
	}
	// The parent is no part of the group's identity, so that changing it moves the rules.
	item.Name, item.Folder = name, cmp.Or(folderUID, folders.FormatPath(path))

	if len(rules) == 0 && (isList || fields["rules"] == nil) {
		return emptyGroup(fields)
	}

	// With a folder, ReadGroup would take the group for a provisioning file's, and read its escapes a second time.
	delete(fields, "folder")
	filled, err := mapTexts("", fields, fill)
	if err != nil {
		return err
	}
	const origin = "group"
	group, err := alerting.ReadGroup(render.Document{Origin: origin, Bytes: alerting.Encode(filled)}, alerting.GroupOptions{})
	if err != nil {
		// The caller names the file and the group. A set has no spec.interval to set.
		message, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), origin+": "), "; set spec.")
		return errors.New(message)
	}
	if group.NeedsDatasource() {
		spec.DatasourceUID, spec.DatasourceRef = r.DatasourceUID, r.DatasourceRef
	}
	spec.Name, spec.Interval = group.Name, model.Duration(time.Duration(group.Interval)*time.Second).String()
	for _, rule := range group.Rules {
		spec.Rules = append(spec.Rules, specOf(rule))
	}
	item.Resource = &api.GrafanaAlertRuleGroup{Spec: spec}
	return nil
}

// emptyGroup tells a group that has no rules from one whose key is misspelt, which must not remove its rules.
func emptyGroup(fields map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if list, _ := fields[key].([]any); len(list) > 0 {
			return fmt.Errorf("%s is not a field of a group; its rules belong under rules", key)
		}
	}
	return errNothingToStore
}

// specOf returns a rule as a resource's spec has it.
func specOf(r alerting.Rule) api.AlertRule {
	rule := api.AlertRule{
		UID: r.UID, Title: r.Title, Condition: r.Condition, NoDataState: r.NoDataState, ExecErrState: r.ExecErrState,
		For: r.For, KeepFiringFor: r.KeepFiringFor, MissingSeriesEvalsToResolve: r.MissingSeriesEvals, IsPaused: r.IsPaused,
		Labels: r.Labels, Annotations: r.Annotations, NotificationSettings: r.NotificationSettings,
	}
	if r.Record != nil {
		rule.Record = &api.RecordSettings{From: r.Record.From, Metric: r.Record.Metric, TargetDatasourceUID: r.Record.TargetDatasourceUID}
	}
	for _, q := range r.Data {
		query := api.AlertQuery{RefID: q.RefID, DatasourceUID: q.DatasourceUID, QueryType: q.QueryType, Model: &apiextensionsv1.JSON{Raw: alerting.Encode(q.Model)}}
		if q.Range != (api.RelativeTimeRange{}) {
			query.RelativeTimeRange = &q.Range
		}
		rule.Data = append(rule.Data, query)
	}
	return rule
}
