package conversion

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// appliedPolicy is the annotation in which v5 recorded, as namespace/name/uid, the policy that held a Grafana's tree.
const appliedPolicy = "operator.grafana.com/applied-notificationpolicy"

// policy sets no routeNamespaces, because its default follows allowCrossNamespaceImport as v5 did.
func (c *converter) policy() error {
	c.convertCommon()
	// Of two policies that both adopt, the first to arrive would replace the tree.
	if c.previous != nil && c.previous["adopt"] == nil {
		delete(c.spec, "adopt")
	} else if holder := c.otherTreeHolder(); holder != "" {
		delete(c.spec, "adopt")
		c.note("it gets no adopt: true, because the old operator applied the policy %s instead; a Grafana has one tree, so remove this policy or narrow its instanceSelector", holder)
	}
	c.convertRoute(child(c.spec, "route"), "spec.route")
	return nil
}

// otherTreeHolder names another policy that holds the tree of a live Grafana which this policy selects, or returns "".
func (c *converter) otherTreeHolder() string {
	// With a name prefix a manifest has no live counterpart, and may itself be the holder under another name.
	if c.live == nil {
		return ""
	}
	for _, grafana := range c.all.find(v5, "Grafana", c.from.reaches) {
		record, _ := child(grafana.live, "metadata.annotations")[appliedPolicy].(string)
		if parts := strings.Split(record, "/"); len(parts) > 1 && (parts[0] != c.from.namespace() || parts[1] != c.from.name()) {
			return parts[0] + "/" + parts[1]
		}
	}
	return ""
}

// policyRoute adds no adopt, because a route has none of the common fields.
func (c *converter) policyRoute() error {
	c.convertRoute(c.spec, "spec")
	return nil
}

func (c *converter) convertRoute(route tree, path string) {
	below := children(route, "routes")
	if selector := child(route, "routeSelector"); selector != nil {
		c.dropIgnored(selector, path+".routeSelector", "matchExpressions")
		c.note("the routes that %s.routeSelector selects now follow in order of namespace and name, where the old operator had no set order; check those that match the same alerts", path)
		if len(below) > 0 {
			c.note("%s has both routes and routeSelector, for which the old operator refused the resource; Hashboard applies both", path)
		}
	}
	if slices.ContainsFunc(children(route, "matchers"), func(m tree) bool { return m["isRegex"] == true || m["isEqual"] == false }) {
		c.note("%s.matchers has isRegex: true or isEqual: false, which the old operator never sent to Grafana and Hashboard does; check where those alerts will go", path)
	}
	for i, inner := range below {
		// v5's schema let any field into these routes, and its code read only the known ones.
		innerPath := fmt.Sprintf("%s.routes[%d]", path, i)
		for _, key := range keys(inner) {
			if _, known := fieldOf(reflect.TypeFor[api.Route](), key); !known {
				c.dropIgnored(inner, innerPath, key)
			}
		}
		c.convertRoute(inner, innerPath)
	}
}

// joiningRoutes returns every route resource if a policy for this Grafana takes routes from all namespaces.
func (c *converter) joiningRoutes() []*Object {
	open := c.all.find(v5, "GrafanaNotificationPolicy", func(o *Object) bool { return o.crossesNamespaces() && o.reaches(c.from) })
	return c.all.find(v5, "GrafanaNotificationPolicyRoute", func(*Object) bool { return len(open) > 0 })
}
