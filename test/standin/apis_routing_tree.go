package standin

import (
	"maps"
	"net/http"
	"slices"
)

// defaultTreeName is the tree that the provisioning routes call the policies.
const defaultTreeName = "user-defined"

var errNoNamedTrees = httpError(http.StatusNotImplemented, "the stand-in does not imitate named routing trees")

var routingTreeKind = alertingKind{
	group: notificationsGroup, plural: "routingtrees", kind: "RoutingTree", needsVersion: true,
	list: func(st *store, _ string) []alertingObject {
		tree := st.notifications.Tree
		spec := routingTreeSpec{Defaults: describeRoute(tree).routeOptions, Routes: describeRoutes(tree.Routes)}
		// Unlike the other kinds, a tree without provenance has an empty annotation.
		return []alertingObject{notificationObject(defaultTreeName, fingerprint(spec), tree.Provenance, spec)}
	},
	save: func(st *store, c *call, old *alertingObject, sent alertingObject) (string, error) {
		if old == nil {
			return "", errNoNamedTrees
		}
		return saveNotification(st, c, sent, func(d *draft, spec routingTreeSpec) (string, error) {
			return defaultTreeName, d.setTree(treeRoute{routeOptions: spec.Defaults, Routes: spec.Routes}.policy())
		})
	},
	remove: func(st *store, c *call, _ alertingObject) error {
		return st.editNotifications(c.writer(), (*draft).resetTree)
	},
}

type routingTreeSpec struct {
	Defaults routeOptions `json:"defaults"`
	Routes   []treeRoute  `json:"routes"`
}

type routeOptions struct {
	Receiver       string   `json:"receiver,omitempty"`
	GroupBy        []string `json:"group_by,omitempty"`
	GroupWait      Duration `json:"group_wait,omitempty"`
	GroupInterval  Duration `json:"group_interval,omitempty"`
	RepeatInterval Duration `json:"repeat_interval,omitempty"`
}

type treeRoute struct {
	routeOptions
	Matchers            []treeMatcher `json:"matchers,omitempty"`
	Continue            bool          `json:"continue"`
	MuteTimeIntervals   []string      `json:"mute_time_intervals,omitempty"`
	ActiveTimeIntervals []string      `json:"active_time_intervals,omitempty"`
	Routes              []treeRoute   `json:"routes,omitempty"`
}

type treeMatcher struct {
	Label string `json:"label"`
	Type  string `json:"type"`
	Value string `json:"value"`
}

func describeRoutes(policies []Policy) []treeRoute {
	described := []treeRoute{}
	for _, p := range policies {
		r := describeRoute(p)
		r.Routes = describeRoutes(p.Routes)
		described = append(described, r)
	}
	return described
}

// describeRoute puts all four forms of matcher in one list, and leaves out the routes below.
func describeRoute(p Policy) treeRoute {
	r := treeRoute{
		routeOptions: routeOptions{p.Receiver, p.GroupBy, p.GroupWait, p.GroupInterval, p.RepeatInterval},
		Continue:     p.Continue, MuteTimeIntervals: p.MuteTimeIntervals, ActiveTimeIntervals: p.ActiveTimeIntervals,
	}
	add := func(m [3]string) { r.Matchers = append(r.Matchers, treeMatcher{m[0], m[1], m[2]}) }
	for _, label := range slices.Sorted(maps.Keys(p.Match)) {
		add([3]string{label, "=", p.Match[label]})
	}
	for _, label := range slices.Sorted(maps.Keys(p.MatchRE)) {
		add([3]string{label, "=~", p.MatchRE[label]})
	}
	for _, text := range p.Matchers {
		add(parseMatcher(text))
	}
	for _, m := range p.ObjectMatchers {
		add(m)
	}
	return r
}

func (r treeRoute) policy() Policy {
	p := Policy{
		Receiver: r.Receiver, GroupBy: r.GroupBy, GroupWait: r.GroupWait, GroupInterval: r.GroupInterval, RepeatInterval: r.RepeatInterval,
		Continue: r.Continue, MuteTimeIntervals: r.MuteTimeIntervals, ActiveTimeIntervals: r.ActiveTimeIntervals,
	}
	for _, m := range r.Matchers {
		p.ObjectMatchers = append(p.ObjectMatchers, [3]string{m.Label, m.Type, m.Value})
	}
	for _, child := range r.Routes {
		p.Routes = append(p.Routes, child.policy())
	}
	return p
}
