package grafana

import (
	"bytes"
	"context"
	"slices"

	"hashboard.dev/hashboard/internal/alerting"
)

// ruleResources implements RuleAPI under /apis, where each rule is an object of its own and no group can be made.
// A group is then the rules that have its name in an annotation, or that were in it before Grafana was upgraded.
type ruleResources struct{ alertingResources }

var alertRules, recordingRules = resourceKind{"AlertRule", "alertrules"}, resourceKind{"RecordingRule", "recordingrules"}

func kindOf(rule alerting.Rule) resourceKind {
	if rule.Record != nil {
		return recordingRules
	}
	return alertRules
}

func (a ruleResources) Rules(ctx context.Context) (rules []alerting.Rule, _ error) {
	for _, kind := range []resourceKind{alertRules, recordingRules} {
		listed, err := listAll(ctx, a.alertingResources, kind, fromResource)
		if err != nil {
			return nil, err
		}
		rules = append(rules, listed...)
	}
	return rules, nil
}

func (a ruleResources) Groups(ctx context.Context) ([]alerting.Group, error) {
	rules, err := a.Rules(ctx)
	return groupsOf(rules), err
}

// Group misses a rule that is newer than the list. That does no harm, since no write here touches a rule that it doesn't name.
func (a ruleResources) Group(ctx context.Context, folderUID, name string, listed []alerting.Rule) (*alerting.Group, error) {
	var rules []alerting.Rule
	for _, known := range listed {
		found, err := getOrNil[resource[ruleSpec]](ctx, a.client, a.link(kindOf(known), known.UID))
		if err != nil {
			return nil, err
		} else if found == nil {
			continue
		}
		if rule := fromResource(*found); rule.FolderUID == folderUID && rule.Group == name {
			rules = append(rules, rule)
		}
	}
	if len(rules) == 0 {
		return nil, nil
	}
	return &groupsOf(rules)[0], nil
}

func (a ruleResources) HasRule(ctx context.Context, rule alerting.Rule) (bool, error) {
	err := a.client.get(ctx, a.link(kindOf(rule), rule.UID), nil)
	return err == nil, ignoreNotFound(err)
}

func (a ruleResources) SaveGroup(ctx context.Context, group alerting.Group, before []alerting.Rule, provenance alerting.Provenance) error {
	stored := map[string]alerting.Rule{}
	for _, old := range before {
		// A rule can't change its kind in place.
		if slices.ContainsFunc(group.Rules, func(r alerting.Rule) bool { return r.UID == old.UID && kindOf(r) == kindOf(old) }) {
			stored[old.UID] = old
		} else if err := a.DeleteRule(ctx, old); err != nil {
			return err
		}
	}
	for _, rule := range slices.Backward(group.Rules) {
		old, exists := stored[rule.UID]
		rule.FolderUID, rule.Group, rule.Provenance, rule.Stored = group.FolderUID, group.Name, provenance, old.Stored
		// A rule stays in a group from before the upgrade, or its alerts would start again. Only outside one can its interval change.
		if rule.Stored.Interval != group.Interval {
			rule.Stored.Interval, rule.Stored.GroupIndex = group.Interval, ""
		}
		wanted := toResource(rule)
		if exists && bytes.Equal(alerting.Encode(wanted), alerting.Encode(toResource(old))) {
			continue
		}
		if err := save(ctx, a.alertingResources, kindOf(rule), !exists, wanted.Metadata, wanted.Spec); err != nil {
			return err
		}
	}
	return nil
}

func (a ruleResources) UpdateRule(ctx context.Context, rule alerting.Rule) error {
	wanted := toResource(rule)
	return save(ctx, a.alertingResources, kindOf(rule), false, wanted.Metadata, wanted.Spec)
}

func (a ruleResources) DeleteRule(ctx context.Context, rule alerting.Rule) error {
	return a.delete(ctx, kindOf(rule), rule.UID)
}
