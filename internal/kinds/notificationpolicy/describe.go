package notificationpolicy

import (
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
)

var _, _ adapter.Describer = policy{}, route{}

func (p policy) Describe() (description adapter.Description) {
	description.Content = describeRoute("", p.Compose(p.linked).Tree, &description.Parts)
	description.Content["editable"] = p.editable
	description.ServesOthers, description.RemovalNote = true, "the notification tree goes back to Grafana's default"
	return description
}

func (r route) Describe() (description adapter.Description) {
	description.Content = describeRoute("", r.Route, &description.Parts)
	return description
}

// describeRoute adds the routes below a route to parts, named as in diffRoutes, and returns the route's own fields.
func describeRoute(path string, parent alerting.Route, parts *[]adapter.Part) map[string]any {
	names, children := byMatchers(parent.Routes)
	for _, name := range names {
		var below []adapter.Part
		fields := describeRoute(path+name+" > ", children[name], &below)
		*parts = append(append(*parts, adapter.Part{Noun: "route", Name: path + name, Fields: fields}), below...)
	}
	parent.Routes = nil
	return alerting.AsObject(parent)
}
