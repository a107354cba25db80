package notificationpolicy

import (
	"context"
	"fmt"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var (
	_ interface {
		adapter.Linked
		adapter.Checker
	} = policy{}
	_ interface {
		adapter.Linked
		adapter.Checker
	} = route{}
)

func (p policy) Link(cluster adapter.Cluster) (adapter.Rendered, error) {
	branches, invalid := p.candidates(cluster, func(api.Resource) bool { return true })
	for _, branch := range branches {
		if invalid[branch.Key()] == nil {
			p.linked = append(p.linked, branch)
		}
	}
	return p, nil
}

func (p policy) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	return adapter.Preview{JSON: alerting.Encode(p.Compose(p.linked).Tree), Diff: func(ctx context.Context, s *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
		c, err := p.compose(ctx, s)
		stored := treeIn(plan.Live)
		diff := diffRoutes(stored.Route, c.Tree)
		diff.Before["editable"], diff.After["editable"] = !stored.Provenance.Locked(), p.editable
		return diff, err
	}}, nil
}

func (p policy) Check(ctx context.Context, s *adapter.Session, _ adapter.Plan, _ adapter.Applied) error {
	return p.Require(ctx, s)
}

// Link fails for a route that a policy among the manifests would refuse. The policy may well be in another repository.
func (r route) Link(cluster adapter.Cluster) (adapter.Rendered, error) {
	for _, resource := range cluster.Resources(policyKind) {
		if p, err := readPolicy(resource.(*api.GrafanaNotificationPolicy)); err == nil {
			branches, _ := p.candidates(cluster, func(api.Resource) bool { return true })
			if err := p.Compose(branches).Refused[r.Key()]; err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func (r route) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	return adapter.Preview{JSON: alerting.Encode(r.Route), Diff: func(_ context.Context, _ *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
		return diffRoutes(branchIn(plan.Live).Route, r.Route), nil
	}}, nil
}

func (r route) Check(ctx context.Context, s *adapter.Session, _ adapter.Plan, _ adapter.Applied) error {
	destinations, err := shared.ListDestinations(ctx, s, r.Route)
	if err != nil {
		return err
	}
	return destinations.Check(r.Route)
}

// diffRoutes compares two trees by route. A route is named by its matchers and those of the routes above it.
func diffRoutes(before, after alerting.Route) adapter.Diff {
	if after.IsStoredAs(before) && after.Selector == nil {
		before = after
	}
	diff := adapter.Diff{}
	diff.Before, diff.After = diffChildren("", before, after, &diff.Parts)
	return diff
}

// diffChildren adds the routes below two versions of a route to parts, and returns their own fields. Either version may be zero.
func diffChildren(path string, before, after alerting.Route, parts *[]adapter.PartDiff) (was, will map[string]any) {
	oldNames, oldRoutes := byMatchers(before.Routes)
	newNames, newRoutes := byMatchers(after.Routes)
	var oldOrder, newOrder []string
	for _, name := range oldNames {
		if _, stays := newRoutes[name]; stays {
			oldOrder = append(oldOrder, name)
		} else {
			*parts = append(*parts, adapter.PartDiff{Noun: "route", Name: path + name, Before: map[string]any{}})
		}
	}
	for _, name := range newNames {
		old, existed := oldRoutes[name]
		at := len(*parts)
		*parts = append(*parts, adapter.PartDiff{Noun: "route", Name: path + name})
		oldFields, newFields := diffChildren(path+name+" > ", old, newRoutes[name], parts)
		if (*parts)[at].After = newFields; existed {
			(*parts)[at].Before, newOrder = oldFields, append(newOrder, name)
		}
	}
	before.Routes, after.Routes = nil, nil
	was, will = alerting.AsObject(before), alerting.AsObject(after)
	was["order"], will["order"] = oldOrder, newOrder
	return was, will
}

func byMatchers(routes []alerting.Route) (names []string, byName map[string]alerting.Route) {
	byName = map[string]alerting.Route{}
	for _, r := range routes {
		var matchers []string
		for _, m := range r.Matchers {
			matchers = append(matchers, strings.Join(m[:], ""))
		}
		base := "{" + strings.Join(matchers, ", ") + "}"
		name := base
		for n := 2; hasKey(byName, name); n++ {
			name = fmt.Sprintf("%s #%d", base, n)
		}
		names, byName[name] = append(names, name), r
	}
	return names, byName
}

func hasKey(routes map[string]alerting.Route, name string) bool {
	_, has := routes[name]
	return has
}
