package accidents

import (
	"encoding/json"
	"slices"

	"hashboard.dev/hashboard/test/standin"
)

const (
	groupKind  = "GrafanaAlertRuleGroup"
	pointKind  = "GrafanaContactPoint"
	policyKind = "GrafanaNotificationPolicy"
	routeKind  = "GrafanaNotificationPolicyRoute"

	// pager is the contact point that the tree uses.
	pager = "pager"
)

var alertingKinds = []string{groupKind, pointKind, policyKind, routeKind}

// hasAlerting is false for the first group of seeds, so that `make test-all` stays short. `make soak` runs the others.
func hasAlerting(seed int) bool { return seed >= seedsPerGroup }

// kindsOf returns the kinds of a seed's resources, other than Grafana.
func kindsOf(seed int) []string {
	if hasAlerting(seed) {
		return slices.Concat(resourceKinds, alertingKinds)
	}
	return resourceKinds
}

// addAlerting declares so few objects that the dashboards are still more than half of all. One
// contact point is unused, because Grafana itself refuses to delete the other.
func (p *repo) addAlerting(team string) {
	p.add(resource{kind: groupKind, namespace: team, name: "rules", folder: "Alerts"})
	p.add(resource{kind: pointKind, namespace: p.home, name: pager})
	p.add(resource{kind: pointKind, namespace: p.home, name: "unused"})
	p.add(resource{kind: policyKind, namespace: p.home, name: "policy"})
	p.add(resource{kind: routeKind, namespace: team, name: "route"})
}

// addAlertingFields completes a spec. The resource's id names its object in Grafana, so that a rename keeps that.
func (r *resource) addAlertingFields(spec fields) {
	switch r.kind {
	case groupKind:
		query := fields{"refId": "A", "datasourceUid": "metrics", "relativeTimeRange": fields{"from": int64(600)}, "model": fields{"expr": "up"}}
		spec["name"], spec["rules"] = r.id, []any{fields{"title": r.id, "condition": "A", "data": []any{query}}}
	case pointKind:
		spec["name"], spec["receivers"] = r.id, []any{fields{"type": "webhook", "settings": fields{"url": "https://hooks.example.com"}}}
	case policyKind:
		spec["routeNamespaces"], spec["route"] = fields{}, fields{"receiver": pager, "group_by": []any{r.id}, "routeSelector": fields{}}
	case routeKind:
		clear(spec) // a route goes where its policy goes
		spec["receiver"], spec["group_by"] = pager, []any{r.id}
	}
}

// readAlerting adds what an organisation holds. Only a rule has an id, so of the others the invariant sees only whether they are there.
func readAlerting(org *standin.Org, pathOf func(uid string) string, held map[key]object) {
	for _, rule := range org.AlertRules() {
		var mark struct{ Resource string }
		_ = json.Unmarshal([]byte(rule.Annotations["__hashboard__"]), &mark) // a rule with no mark has no holder
		held[key{groupKind, rule.Group}] = object{id: rule.ID, folder: pathOf(rule.FolderUID), holder: mark.Resource}
	}
	for _, point := range org.ContactPoints() {
		if point.Name != org.DefaultPolicyTree().Receiver {
			held[key{pointKind, point.Name}] = object{}
		}
	}
	if tree := org.PolicyTree(); tree.Receiver == pager {
		held[key{policyKind, tree.GroupBy[0]}] = object{}
		for _, route := range tree.Routes {
			held[key{routeKind, route.GroupBy[0]}] = object{}
		}
	}
}
