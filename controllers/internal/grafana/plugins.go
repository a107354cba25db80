package grafana

import (
	"context"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/selection"
	"hashboard.dev/hashboard/internal/workload"
)

// planPlugins decides which plugins to install, from those that the Grafana and the resources that select it ask for.
func (r *Reconciler) planPlugins(ctx context.Context, s *scope) workload.PluginPlan {
	requests := [][]api.Plugin{s.grafana.Spec.Plugins}
	for _, kind := range r.kindsWithPlugins() {
		for _, resource := range kind.List(ctx) {
			if plugins := resource.(api.PluginUser).GetPlugins(); len(plugins) > 0 && !kube.Terminating(resource) && r.selects(ctx, resource, s.grafana) {
				requests = append(requests, plugins)
			}
		}
	}
	s.state.plugins = s.state.plugins.Observe(workload.MergePlugins(requests...), s.now, r.Options.Plugins)
	return s.state.plugins.Plan(s.live.deployment, s.now, r.Options.Plugins)
}

// kindsWithPlugins returns the kinds whose resources can ask for plugins.
func (r *Reconciler) kindsWithPlugins() index.Kinds {
	return slices.DeleteFunc(slices.Clone(r.Kinds), func(kind index.Kind) bool {
		_, usesPlugins := kind.New().(api.PluginUser)
		return !usesPlugins
	})
}

// selects reports whether a resource selects a Grafana, and may write to it.
func (r *Reconciler) selects(ctx context.Context, resource api.Resource, g *api.Grafana) bool {
	return len(selection.Select(resource, r.Cluster.NamespaceLabels(ctx, resource.GetNamespace()), []api.Grafana{*g}).Names) > 0
}
