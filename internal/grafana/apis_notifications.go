package grafana

import (
	"context"
	"maps"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/render"
)

// notificationResources implements NotificationAPI under /apis, where Grafana chooses each object's name.
type notificationResources struct{ alertingResources }

var (
	receivers, routingTrees       = resourceKind{"Receiver", "receivers"}, resourceKind{"RoutingTree", "routingtrees"}
	timeIntervals, templateGroups = resourceKind{"TimeInterval", "timeintervals"}, resourceKind{"TemplateGroup", "templategroups"}
)

type receiverSpec struct {
	Title        string            `json:"title"`
	Integrations []integrationSpec `json:"integrations"`
}

type integrationSpec struct {
	UID                   string         `json:"uid"`
	Type                  string         `json:"type"`
	DisableResolveMessage bool           `json:"disableResolveMessage"`
	Settings              map[string]any `json:"settings"`
	// SecureFields has the dotted path of each secret, which Settings then lacks. Sent back, it keeps the secret.
	SecureFields map[string]bool `json:"secureFields,omitempty"`
}

func (a notificationResources) ContactPoints(ctx context.Context) ([]alerting.ContactPoint, error) {
	return listAll(ctx, a.alertingResources, receivers, func(item resource[receiverSpec]) alerting.ContactPoint {
		point := alerting.ContactPoint{Name: item.Spec.Title, ID: item.Metadata.Name, Version: item.Metadata.ResourceVersion}
		for _, i := range item.Spec.Integrations {
			for path := range i.SecureFields {
				var redacted any = alerting.Redacted
				for _, key := range slices.Backward(strings.Split(path, ".")) {
					redacted = map[string]any{key: redacted}
				}
				i.Settings = render.Merge(i.Settings, redacted.(map[string]any))
			}
			point.Integrations = append(point.Integrations, alerting.Integration{
				UID: i.UID, Name: point.Name, Type: i.Type, Settings: i.Settings, DisableResolveMessage: i.DisableResolveMessage, Provenance: item.provenance(),
			})
		}
		return point
	})
}

// withoutRedacted moves each redacted setting into secure.
func withoutRedacted(settings map[string]any, prefix string, secure map[string]bool) map[string]any {
	settings = maps.Clone(settings)
	for key, value := range settings {
		if nested, isObject := value.(map[string]any); isObject {
			settings[key] = withoutRedacted(nested, prefix+key+".", secure)
		} else if value == alerting.Redacted {
			secure[prefix+key] = true
			delete(settings, key)
		}
	}
	return settings
}

// ChangeContactPoint is one write. It can't move an integration, so Grafana refuses a uid that another contact point still has.
func (a notificationResources) ChangeContactPoint(ctx context.Context, change ContactPointChange) error {
	stored, saved := change.Stored, slices.Concat(change.Add, change.Update)
	kept := slices.DeleteFunc(slices.Clone(stored.Integrations), func(i alerting.Integration) bool {
		return slices.Contains(change.Remove, i.UID) || slices.ContainsFunc(saved, func(newer alerting.Integration) bool { return newer.UID == i.UID })
	})
	all, spec := slices.Concat(saved, kept), receiverSpec{Title: stored.Name}
	if len(all) == 0 {
		return a.delete(ctx, receivers, stored.ID)
	}
	for _, i := range all {
		secure := map[string]bool{}
		spec.Integrations = append(spec.Integrations, integrationSpec{i.UID, i.Type, i.DisableResolveMessage, withoutRedacted(i.Settings, "", secure), secure})
	}
	return save(ctx, a.alertingResources, receivers, stored.ID == "", metadataFor(stored.ID, stored.Version, all[0].Provenance), spec)
}

type treeSpec struct {
	Defaults struct {
		Receiver string `json:"receiver"`
		api.Grouping
	} `json:"defaults"`
	Routes []routeSpec `json:"routes"`
}

type routeSpec struct {
	Receiver string        `json:"receiver,omitempty"`
	Matchers []matcherSpec `json:"matchers,omitempty"`
	Continue bool          `json:"continue"`
	api.Grouping
	api.Timings
	Routes []routeSpec `json:"routes,omitempty"`
}

type matcherSpec struct {
	Label string `json:"label"`
	Type  string `json:"type"`
	Value string `json:"value"`
}

func toRouteSpecs(routes []alerting.Route) []routeSpec {
	specs := make([]routeSpec, len(routes))
	for i, r := range routes {
		specs[i] = routeSpec{Receiver: r.Receiver, Continue: r.Continue, Grouping: r.Grouping, Timings: r.Timings, Routes: toRouteSpecs(r.Routes)}
		for _, m := range r.Matchers {
			specs[i].Matchers = append(specs[i].Matchers, matcherSpec{m[0], m[1], m[2]})
		}
	}
	return specs
}

func fromRouteSpecs(specs []routeSpec) (routes []alerting.Route) {
	for _, s := range specs {
		r := alerting.Route{Receiver: s.Receiver, Continue: s.Continue, Grouping: s.Grouping, Timings: s.Timings, Routes: fromRouteSpecs(s.Routes)}
		for _, m := range s.Matchers {
			r.Matchers = append(r.Matchers, alerting.Matcher{m.Label, m.Type, m.Value})
		}
		routes = append(routes, r)
	}
	return routes
}

func (a notificationResources) Tree(ctx context.Context) (Tree, error) {
	var found resource[treeSpec]
	if err := a.client.get(ctx, a.link(routingTrees, TreeName), &found); err != nil {
		return Tree{}, err
	}
	// Reading the tree again sorts its matchers, and prints its durations as the other routes do.
	root, err := alerting.ReadStoredRoute(alerting.Encode(alerting.Route{
		Receiver: found.Spec.Defaults.Receiver, Grouping: found.Spec.Defaults.Grouping, Routes: fromRouteSpecs(found.Spec.Routes),
	}))
	return Tree{root, found.provenance(), found.Metadata.ResourceVersion}, cleanError(err)
}

func (a notificationResources) SaveTree(ctx context.Context, tree Tree) error {
	spec := treeSpec{Routes: toRouteSpecs(tree.Routes)}
	spec.Defaults.Receiver, spec.Defaults.Grouping = tree.Receiver, tree.Grouping
	return save(ctx, a.alertingResources, routingTrees, false, metadataFor(TreeName, tree.Version, tree.Provenance), spec)
}

func (a notificationResources) ResetTree(ctx context.Context) error {
	return a.delete(ctx, routingTrees, TreeName)
}

type timeIntervalSpec struct {
	Name      string             `json:"name"`
	Intervals []api.TimeInterval `json:"time_intervals"`
}

func (a notificationResources) Timings(ctx context.Context) ([]alerting.Timing, error) {
	return listAll(ctx, a.alertingResources, timeIntervals, func(item resource[timeIntervalSpec]) alerting.Timing {
		return alerting.Timing{
			Name: item.Spec.Name, Intervals: item.Spec.Intervals, ID: item.Metadata.Name, Version: item.Metadata.ResourceVersion, Provenance: item.provenance(),
		}
	})
}

func (a notificationResources) SaveTiming(ctx context.Context, t alerting.Timing, create bool) error {
	return save(ctx, a.alertingResources, timeIntervals, create, metadataFor(t.ID, t.Version, t.Provenance), timeIntervalSpec{t.Name, t.Intervals})
}

func (a notificationResources) DeleteTiming(ctx context.Context, t alerting.Timing) error {
	return a.delete(ctx, timeIntervals, t.ID)
}

type templateGroupSpec struct {
	Title   string `json:"title"`
	Content string `json:"content"`
	Kind    string `json:"kind"`
}

func (a notificationResources) Templates(ctx context.Context) ([]alerting.Template, error) {
	return listAll(ctx, a.alertingResources, templateGroups, func(item resource[templateGroupSpec]) alerting.Template {
		return alerting.Template{
			Name: item.Spec.Title, Text: item.Spec.Content, ID: item.Metadata.Name, Version: item.Metadata.ResourceVersion, Provenance: item.provenance(),
		}
	})
}

func (a notificationResources) SaveTemplate(ctx context.Context, t alerting.Template) error {
	return save(ctx, a.alertingResources, templateGroups, t.ID == "", metadataFor(t.ID, t.Version, t.Provenance), templateGroupSpec{t.Name, t.Text, "grafana"})
}

func (a notificationResources) DeleteTemplate(ctx context.Context, t alerting.Template) error {
	return a.delete(ctx, templateGroups, t.ID)
}
