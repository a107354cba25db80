package rulegroup

import (
	"context"
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/render"
)

var _ interface {
	adapter.Linked
	adapter.InputUser
	adapter.Checker
	adapter.Composite
} = group{}

func (g group) Link(cluster adapter.Cluster) (_ adapter.Rendered, err error) {
	g.datasource, err = g.datasource.resolve(cluster)
	return g, err
}

func (g group) Preview(available []render.Datasource, _ adapter.Binding) (preview adapter.Preview, err error) {
	if g.HasInputs() {
		preview.Binding, err = g.datasource.bindTo(available)
	}
	shown := g.bound(preview.Binding.Description)
	if err != nil {
		shown = g.declared.WithDatasource(g.datasource.uid, "prometheus")
	}
	preview.Title, preview.JSON, preview.Diff = g.declared.Name, alerting.Encode(shown), g.diff
	return preview, err
}

// diff compares by rule.
func (g group) diff(ctx context.Context, s *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
	x, err := indexOf(ctx, s, indexAge)
	if err != nil {
		return adapter.Diff{}, err
	}
	p, err := g.plan(ctx, x, plan.Live, plan.Mark, plan.MayTake)
	wanted, found := p.wanted, storedIn(plan.Live).Group
	found.Rules = p.before
	wasLocked := slices.ContainsFunc(found.Rules, func(rule alerting.Rule) bool { return rule.Provenance.Locked() })
	diff := adapter.Diff{
		Before: map[string]any{"name": found.Name, "interval": fmt.Sprint(found.Interval, "s"), "editable": !wasLocked},
		After:  map[string]any{"name": wanted.Name, "interval": fmt.Sprint(wanted.Interval, "s"), "editable": g.editable},
	}

	before, order := map[string]map[string]any{}, [2][]string{}
	oldOrdinals, newOrdinals := alerting.Ordinals(found.Rules), alerting.Ordinals(wanted.Rules)
	for i, rule := range found.Rules {
		before[rule.UID] = alerting.AsObject(contentOf(rule))
		if slices.Contains(uidsOf(wanted.Rules), rule.UID) {
			order[0] = append(order[0], rule.UID)
		} else {
			diff.Parts = append(diff.Parts, adapter.PartDiff{Noun: "rule", Name: rule.Title + oldOrdinals[i], Before: before[rule.UID]})
		}
	}
	for i, rule := range wanted.Rules {
		diff.Parts = append(diff.Parts, adapter.PartDiff{Noun: "rule", Name: rule.Title + newOrdinals[i], Before: before[rule.UID], After: alerting.AsObject(contentOf(rule))})
		if before[rule.UID] != nil {
			order[1] = append(order[1], rule.UID)
		}
	}
	if x.RuleOrder {
		diff.Before["order"], diff.After["order"] = order[0], order[1]
	}
	return diff, err
}

func (g group) Check(ctx context.Context, s *adapter.Session, plan adapter.Plan, _ adapter.Applied) error {
	x, err := indexOf(ctx, s, indexAge)
	if err != nil {
		return err
	}
	// In a folder that doesn't exist yet, no substitute has been looked for.
	live := plan.Live
	if live == nil {
		live = &adapter.Live{Body: []byte("{}")}
	}
	if _, err := g.plan(ctx, x, live, plan.Mark, plan.MayTake); err != nil {
		return err
	}
	return g.Require(ctx, s)
}

func (g group) UniqueParts() (parts []string) {
	for _, uid := range uidsOf(g.declared.Rules) {
		parts = append(parts, "the rule uid "+uid)
	}
	return parts
}
