// Package kinds lists the kinds that are written to Grafana. Each has its adapter in a package below this one.
package kinds

import (
	"reflect"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/contactpoint"
	"hashboard.dev/hashboard/internal/kinds/dashboard"
	"hashboard.dev/hashboard/internal/kinds/datasource"
	"hashboard.dev/hashboard/internal/kinds/folder"
	"hashboard.dev/hashboard/internal/kinds/librarypanel"
	"hashboard.dev/hashboard/internal/kinds/manifest"
	"hashboard.dev/hashboard/internal/kinds/mutetiming"
	"hashboard.dev/hashboard/internal/kinds/notificationpolicy"
	"hashboard.dev/hashboard/internal/kinds/notificationtemplate"
	"hashboard.dev/hashboard/internal/kinds/rulegroup"
	"hashboard.dev/hashboard/internal/kinds/serviceaccount"
	"hashboard.dev/hashboard/internal/kinds/team"
)

// All lists every kind, each one later than the kinds in its After.
var All = withManifest([]adapter.Kind{
	datasource.Kind, folder.Kind, librarypanel.Kind, dashboard.Kind,
	notificationtemplate.Kind, mutetiming.Kind, contactpoint.Kind, notificationpolicy.Kind, notificationpolicy.RouteKind, rulegroup.Kind,
	team.Kind,
	serviceaccount.Kind,
})

// withManifest adds GrafanaManifest, which has to know the other kinds to leave their objects alone.
func withManifest(others []adapter.Kind) []adapter.Kind {
	return append(others, manifest.NewKind(others))
}

// Dashboard is the kind of a set's members and of a bare file, and the CLI's default kind.
var Dashboard = dashboard.Kind

// Of returns a resource's kind.
func Of(resource api.Resource) adapter.Kind {
	name := reflect.TypeOf(resource).Elem().Name()
	return All[slices.IndexFunc(All, func(kind adapter.Kind) bool { return kind.Name == name })]
}
