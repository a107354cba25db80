package controllers

import (
	"context"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/selection"
	"hashboard.dev/hashboard/internal/workload"
)

// pluginUsers returns the reconcilers of the kinds that can ask for plugins.
func (o *operator) pluginUsers() []*resourceReconciler {
	return slices.DeleteFunc(slices.Clone(o.resources), func(r *resourceReconciler) bool {
		_, usesPlugins := r.kind.New().(api.PluginUser)
		return !usesPlugins
	})
}

// mayGoTo is targetsOf for one Grafana.
func (o *operator) mayGoTo(ctx context.Context, resource api.Resource, g *api.Grafana) bool {
	return len(selection.Select(resource, o.namespaceLabels(ctx, resource.GetNamespace()), []api.Grafana{*g}).Names) > 0
}

func (p *grafanaPass) planPlugins(ctx context.Context) workload.PluginPlan {
	requests := [][]api.Plugin{p.grafana.Spec.Plugins}
	for _, kind := range p.pluginUsers() {
		for _, resource := range kind.list(ctx) {
			if plugins := resource.(api.PluginUser).GetPlugins(); len(plugins) > 0 && !terminating(resource) && p.mayGoTo(ctx, resource, p.grafana) {
				requests = append(requests, plugins)
			}
		}
	}
	p.memory.demand = p.memory.demand.Observe(workload.Highest(requests...), p.now, p.Plugins)
	plan := p.memory.demand.Plan(p.found.deployment, p.now, p.Plugins)
	p.dueIn(plan.Again)
	return plan
}
