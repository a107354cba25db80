package rulegroup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// puller's tree is the group in the form of Grafana's API. Every rule in it has a uid.
type puller struct{}

func treeOf(g alerting.Group) map[string]any {
	rules := make([]alerting.Rule, len(g.Rules))
	for i, rule := range g.Rules {
		rules[i] = contentOf(rule)
	}
	return alerting.AsObject(alerting.Group{Name: g.Name, Interval: g.Interval, Rules: rules})
}

// identified returns a rendered group with the uids that its rules have in Grafana.
func identified(rendered adapter.Preview, live *adapter.Live) (g alerting.Group, err error) {
	err = json.Unmarshal(rendered.JSON, &g)
	own := storedIn(live).Own
	rules := alerting.Identify(g.Rules, own, live.UID, nil)

	// Identify goes by title, so a rule that was renamed in Grafana is found by its content.
	var unfound []*alerting.Rule
	var declared, stored []any
	for i, rule := range rules {
		if g.Rules[i].UID == "" && !slices.Contains(uidsOf(own), rule.UID) {
			unfound, declared = append(unfound, &rules[i]), append(declared, withoutUID(rule))
		}
	}
	own = slices.DeleteFunc(own, func(rule alerting.Rule) bool { return slices.Contains(uidsOf(rules), rule.UID) })
	for _, rule := range own {
		stored = append(stored, withoutUID(rule))
	}
	for j, i := range jsontree.Align(declared, stored) {
		if i != jsontree.Unmatched {
			unfound[i].UID = own[j].UID
		}
	}
	g.Rules = rules
	return g, err
}

func withoutUID(rule alerting.Rule) any {
	rule.UID = ""
	return alerting.AsObject(contentOf(rule))
}

func (puller) Tree(rendered adapter.Preview, live *adapter.Live) (map[string]any, error) {
	g, err := identified(rendered, live)
	return treeOf(g), err
}

func (puller) Adjustments(resource api.Resource) adapter.Adjustments {
	bare := resource.(*api.GrafanaAlertRuleGroup).DeepCopy()
	bare.Spec.Values = nil
	fixed := map[string]string{}
	if bare.Spec.Name != "" {
		fixed["title"] = "spec.name"
	}
	if bare.Spec.Interval != "" {
		fixed["interval"] = "spec.interval"
	}
	return adapter.Adjustments{Bare: bare, Stages: []adapter.Stage{{Field: "spec.values", Resource: resource}}, Fixed: fixed}
}

func (puller) ReadEdit(ctx context.Context, s *adapter.Session, query adapter.EditQuery) (edit adapter.Edit, _ error) {
	if query.Reverted {
		return adapter.Edit{Refusal: shared.NoHistory}, nil
	}
	a, err := shared.Alerting(ctx, s)
	if err != nil {
		return edit, err
	}
	declared, err := identified(query.Rendered, query.Live)
	found := storedIn(query.Live)
	edited := found.Group
	for _, rule := range found.Own {
		if !slices.Contains(uidsOf(edited.Rules), rule.UID) {
			edited.Rules = append(edited.Rules, rule)
			edit.Notes = append(edit.Notes, fmt.Sprintf("rule %q was moved to another group, and stays in this source", rule.Title))
		}
	}
	for _, rule := range edited.Rules {
		if !found.owns(rule.UID) {
			edit.Notes = append(edit.Notes, fmt.Sprintf("rule %q was made in Grafana, so the resource needs spec.adopt: true to take it over", rule.Title))
		}
	}
	if !a.RuleOrder {
		// This Grafana doesn't keep the order of rules, so another order is no edit.
		uids := uidsOf(declared.Rules)
		position := func(rule alerting.Rule) int { return slices.Index(append(uids, rule.UID), rule.UID) }
		slices.SortStableFunc(edited.Rules, func(a, b alerting.Rule) int { return cmp.Compare(position(a), position(b)) })
	}
	edit.Base, edit.Edited = treeOf(group{declared: declared}.forGrafana(a.Features, "")), treeOf(edited)
	edit.Unsure = shared.UnsureOfBase(cmp.Or(query.Live.Mark, &ownership.Mark{}).Digest, query.Digest)
	return edit, err
}

func (puller) Revise(resource api.Resource, source adapter.Source, from, to map[string]any) map[string]any {
	spec := resource.(*api.GrafanaAlertRuleGroup).Spec
	return alerting.Revise(source.Document, alerting.ReviseOptions{
		GroupOptions: alerting.GroupOptions{Name: spec.Name, Interval: spec.Interval}, InSpec: len(spec.Rules) > 0,
	}, from, to)
}
