package lint

import (
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const mixedDatasource = "-- Mixed --"

// builtInDatasources are the names and uids that every Grafana has.
var builtInDatasources = []string{"default", "grafana", "-- Grafana --", "-- Dashboard --", mixedDatasource, "__expr__", "Expression", "-100", "-1"}

// checkDatasources is silent unless the manifests declare datasources for the dashboard's Grafana.
// Without any, they evidently come from elsewhere.
func (c dashboardCheck) checkDatasources(external manifests.External) {
	provided := c.providedDatasources()
	if len(provided) == 0 {
		return
	}
	var names []string
	for _, d := range provided {
		names = append(names, d.Name)
	}

	var unknown mistakes
	for _, at := range c.datasources {
		// Grafana tries a reference as a uid and as a name.
		ref := at.text()
		isProvided := slices.ContainsFunc(provided, func(d render.Datasource) bool { return d.UID == ref || d.Name == ref })
		isVariable := strings.Contains(ref, "$") || strings.Contains(ref, "[[")
		if !isProvided && !isVariable && !slices.Contains(builtInDatasources, ref) && !external.Matches(ref) {
			unknown.add(ref, at)
		}
	}
	for _, m := range unknown {
		c.report(m, manifests.UnknownDatasource, "uses the datasource %.60q, and the manifests provide only %s; if Grafana has it from elsewhere, give --external", m.text, fault.List(names))
	}

	for _, input := range c.inputs {
		_, err := render.Resolve([]render.Input{input}, provided)
		if err == nil || external.Matches(input.Name, input.MappedTo, input.PluginID) {
			continue
		}
		var path []string
		if i := slices.IndexFunc(c.datasources, func(at use) bool { return at.text() == "${"+input.Name+"}" }); i >= 0 {
			path = c.datasources[i].path
		}
		c.cluster.AboutContent(c.resource, path, input.Name, manifests.UnknownDatasource, "with only the manifests' datasources, %v", err)
	}
}

// providedDatasources returns the datasources that may go to the same Grafana as the dashboard, or nil if some of them are unknown.
func (c dashboardCheck) providedDatasources() (provided []render.Datasource) {
	mayHaveDatasources := func(set *manifests.Manifest) bool {
		kind, _ := members.KindNamed(set.GetKind())
		return kind.Copies
	}
	if c.resource.Manifest == nil || slices.ContainsFunc(c.cluster.IncompleteSets, mayHaveDatasources) {
		return nil
	}
	for _, r := range c.cluster.Resources {
		if !r.ProvidesDatasource() || !r.MayShareGrafanaWith(c.resource) {
			continue
		}
		provider, ok := r.Model.(adapter.DatasourceProvider)
		if !ok {
			return nil
		}
		d := provider.Datasource()
		if manifests.HasVariable(d.Name + d.UID + d.Type) {
			return nil
		}
		provided = append(provided, d)
	}
	return provided
}
