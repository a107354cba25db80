package lint

import (
	"fmt"
	"time"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/workload"
)

// refreshLimit is the shortest refresh interval that one Grafana takes.
type refreshLimit struct {
	minimum time.Duration
	// described doesn't quote a configured value, which may come from a Secret.
	described string
}

var defaultRefreshLimit = refreshLimit{render.MinimumRefresh, render.MinimumRefresh.String() + ", the default of dashboards.min_refresh_interval"}

// refreshLimitOf takes a nil config for a Grafana whose settings aren't known.
func refreshLimitOf(g manifests.Grafana, config workload.Config) refreshLimit {
	if minimum, ok := render.ParseInterval(config["dashboards"]["min_refresh_interval"]); ok {
		return refreshLimit{minimum, "the dashboards.min_refresh_interval of " + g.Manifest.String()}
	}
	return defaultRefreshLimit
}

// checkRefresh only warns, because the effect depends on a Grafana's version
// and settings. limits has each Grafana's limit by its Key.
func checkRefresh(cluster *manifests.Cluster, r *manifests.Resource, limits map[string]refreshLimit) {
	refresher, ok := r.Model.(adapter.Refresher)
	if !ok {
		return
	}
	refresh := refresher.Refresh()
	if refresh == "" || manifests.HasVariable(refresh) {
		return
	}
	subject := fmt.Sprintf("its refresh %.40q", refresh)
	if r.MadeFromSecret() {
		subject = "its refresh"
	}
	path := []string{"refresh"}
	if model, ok := r.Model.(adapter.Dashboard); ok && model.Unbound().V2 {
		path = []string{"timeSettings", "autoRefresh"}
	}
	warn := func(problem, advice string) {
		cluster.AboutContent(r, path, refresh, manifests.InvalidRefresh,
			"%s %s, so Grafana saves its minimum instead or, from 13.1, refuses the dashboard; %s", subject, problem, advice)
	}

	interval, ok := render.ParseInterval(refresh)
	if !ok {
		warn("is not an interval", `write one such as "30s", or "" for none`)
		return
	}
	var relevant []refreshLimit
	for _, grafana := range r.Grafanas {
		relevant = append(relevant, limits[grafana])
	}
	if len(relevant) == 0 {
		relevant = []refreshLimit{defaultRefreshLimit}
	}
	for _, limit := range relevant {
		if interval < limit.minimum {
			warn("is below "+limit.described, "raise the refresh, or lower that setting")
		}
	}
}
