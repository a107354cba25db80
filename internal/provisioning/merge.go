package provisioning

import (
	"cmp"
	"maps"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
)

// Merge combines two valid declarations of one item. As in Grafana, a rule group or a contact point may be spread over
// several files, so their parts add up, with those of first in front. For any other item, and for a part that both
// have, one of them wins. replaced reports that the other's was different.
func Merge(first, second Item, secondWins bool) (merged Item, replaced bool) {
	if merged = first; secondWins {
		merged = second
	}
	merged.Resource = merged.Resource.DeepCopyObject().(api.Resource)
	switch resource := merged.Resource.(type) {
	case *api.GrafanaAlertRuleGroup:
		a, b := first.Resource.(*api.GrafanaAlertRuleGroup).Spec, second.Resource.(*api.GrafanaAlertRuleGroup).Spec
		resource.Spec.DatasourceUID, resource.Spec.DatasourceRef = cmp.Or(a.DatasourceUID, b.DatasourceUID), cmp.Or(a.DatasourceRef, b.DatasourceRef)
		resource.Spec.Rules, replaced = mergeParts(a.Rules, b.Rules, secondWins, func(rule api.AlertRule) (id, content string) {
			return cmp.Or(rule.UID, alerting.Hash([]any{rule.Title, rule.Labels})), alerting.Hash(rule)
		})
	case *api.GrafanaContactPoint:
		a, b := first.Resource.(*api.GrafanaContactPoint).Spec, second.Resource.(*api.GrafanaContactPoint).Spec
		merged.Secrets = map[string]string{}
		maps.Copy(merged.Secrets, first.Secrets)
		maps.Copy(merged.Secrets, second.Secrets)
		resource.Spec.Receivers, replaced = mergeParts(a.Receivers, b.Receivers, secondWins, func(integration api.Integration) (id, content string) {
			content = contentOf(integration, merged.Secrets)
			return cmp.Or(integration.UID, content), content
		})
	default:
		replaced = contentOf(first.Resource, first.Secrets) != contentOf(second.Resource, second.Secrets)
	}
	return merged, replaced
}

func mergeParts[T any](first, second []T, secondWins bool, identify func(T) (id, content string)) (merged []T, replaced bool) {
	winner, loser := &first, &second
	if secondWins {
		winner, loser = loser, winner
	}
	contents := map[string]string{}
	for _, part := range *winner {
		id, content := identify(part)
		contents[id] = content
	}
	*loser = slices.DeleteFunc(slices.Clone(*loser), func(part T) bool {
		id, content := identify(part)
		other, inBoth := contents[id]
		replaced = replaced || inBoth && other != content
		return inBoth
	})
	return slices.Concat(first, second), replaced
}

// contentOf returns a hash that has the secrets in place of their keys, since the keys differ from file to file.
func contentOf(value any, secrets map[string]string) string {
	withValues, _ := mapTexts("", alerting.AsObject(value), func(_, text string) (string, error) {
		if secret, isKey := secrets[text]; isKey {
			return secret, nil
		}
		return text, nil
	})
	return alerting.Hash(withValues)
}

// LacksParts reports whether a rule group or a contact point lacks a rule or an integration that it had before.
func LacksParts(now, before api.Resource) bool {
	remaining := countParts(now)
	for id, count := range countParts(before) {
		if remaining[id] < count {
			return true
		}
	}
	return false
}

// countParts goes by what an edit of a part leaves the same: its uid, or else its title or type.
func countParts(resource api.Resource) map[string]int {
	counts := map[string]int{}
	switch resource := resource.(type) {
	case *api.GrafanaAlertRuleGroup:
		for _, rule := range resource.Spec.Rules {
			counts[cmp.Or(rule.UID, rule.Title)]++
		}
	case *api.GrafanaContactPoint:
		for _, integration := range resource.Spec.Receivers {
			counts[cmp.Or(integration.UID, integration.Type)]++
		}
	}
	return counts
}
