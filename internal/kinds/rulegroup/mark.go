package rulegroup

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// Every rule's mark says who holds it. Where a changed annotation doesn't reset an alert, the first rule's
// mark also has the group's digest and source. Elsewhere only the status has those.

// markOf returns a rule's mark, or nil.
func markOf(rule alerting.Rule) *ownership.Mark {
	var mark *shared.PartMark
	if json.Unmarshal([]byte(rule.Annotations[alerting.MarkAnnotation]), &mark) != nil || !mark.ValidFor(rule.UID) {
		return nil
	}
	return &mark.Mark
}

func withMark(rule alerting.Rule, mark ownership.Mark) alerting.Rule {
	rule = withoutMark(rule)
	// Grafana expands annotations as templates.
	rule.Annotations[alerting.MarkAnnotation] = strings.ReplaceAll(string(alerting.Encode(shared.PartMark{Mark: mark, Part: rule.UID})), "{{", `{\u007b`)
	return rule
}

func withoutMark(rule alerting.Rule) alerting.Rule {
	annotations := map[string]string{}
	maps.Copy(annotations, rule.Annotations)
	delete(annotations, alerting.MarkAnnotation)
	rule.Annotations = annotations
	return rule
}

// contentOf returns what is compared of a rule. It leaves out what /apis doesn't keep, which has no effect anyway.
func contentOf(rule alerting.Rule) alerting.Rule {
	rule = withoutMark(rule).Normalized()
	slices.SortFunc(rule.Data, func(a, b alerting.Query) int { return strings.Compare(a.RefID, b.RefID) })
	for i, q := range rule.Data {
		if q.IsExpression() {
			rule.Data[i] = alerting.Query{RefID: q.RefID, DatasourceUID: alerting.ExpressionUID, Model: q.Model}
		}
	}
	if rule.Record != nil {
		rule.Annotations = nil
	}
	return rule
}

// contentHash is equal for groups with the same name, interval and rules, in any order.
func contentHash(g alerting.Group) string {
	hashes := make([]string, len(g.Rules))
	for i, rule := range g.Rules {
		hashes[i] = alerting.Hash(contentOf(rule))
	}
	slices.Sort(hashes)
	return alerting.Hash([]any{g.Name, g.Interval, hashes})
}

// fingerprint also changes when a rule passes to another holder.
func fingerprint(g alerting.Group) string {
	var holders []string
	for _, rule := range g.Rules {
		if mark := markOf(rule); mark != nil {
			holders = append(holders, mark.Owner+" "+mark.Resource)
		}
	}
	slices.Sort(holders)
	return alerting.Hash([]any{contentHash(g), holders})
}
