package migrate

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestRuleGroups(t *testing.T) {
	group := func(spec string) string { return manifest(v5, "GrafanaAlertRuleGroup", "", all+spec) }
	rules := func(more string) string {
		return "interval: 5m0s, rules: [{uid: a, title: A, condition: A, for: 1.5h, noDataState: OK, execErrState: Error, " +
			"data: [{refId: A, datasourceUid: metrics, relativeTimeRange: {from: 600}, model: {expr: up}}], " + more + "}]"
	}
	const link, annotated = "dashboardUid: shop, panelId: 2, ", "annotations: {__dashboardUid__: shop, __panelId__: '2'}"
	check(t, map[string]example{
		"a link that had no effect": {
			group("folderUID: f, " + rules(link)), "", adopted + "folderUID: f, " + rules(""), []string{"spec.rules[0].dashboardUid is not", "spec.rules[0].panelId is not"},
		},
		"a link by annotations": {group("folderRef: f, editable: true, " + rules(link+annotated)), "", adopted + "folderRef: f, editable: true, " + rules(link+annotated), nil},
		"no folder":             {group(rules("")), "", adopted + rules(""), []string{"names no folder"}},
	})
}

func TestContactPoints(t *testing.T) {
	point := func(spec string) string { return manifest(v5, "GrafanaContactPoint", "", all+spec) }
	const (
		email    = "type: email, settings: {addresses: a@example.com}"
		list     = "receivers: [{" + email + "}]"
		values   = "valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: s, key: hook}}}]"
		crossing = "allowCrossNamespaceImport: true, receivers: [{type: webhook, settings: {url: '${hook}'}, " + values + "}]"
	)
	check(t, map[string]example{
		"no uid is pinned":        {point(list), manifest(v5, "GrafanaContactPoint", isLive, ""), adopted + list, nil},
		"fields at the top":       {point("uid: a, " + email), "", adopted + "uid: a, " + email, nil},
		"fields beside receivers": {point("type: slack, " + values + ", " + list), "", adopted + list, []string{"spec.type is not", "spec.valuesFrom is not"}},
		"editable":                {point("editable: true, " + list), "", adopted + list, []string{"refuses to unlock"}},
		"text around a placeholder": {
			point("type: webhook, settings: {url: 'https://example.com/${hook}', title: A}, " + values), "",
			adopted + "type: webhook, settings: {title: A}, " + values, []string{"spec.settings.url is not"},
		},
		"a Secret for another namespace": {point(crossing), manifest(v5, "Grafana", "name: a, namespace: ops, uid: g", ""), adopted + crossing + ", instanceNamespaces: [ops]", nil},
	})
}

func TestPoliciesAndRoutes(t *testing.T) {
	policy := func(spec string) string { return manifest(v5, "GrafanaNotificationPolicy", "", all+spec) }
	route := func(spec string) string {
		return manifest(v5, "GrafanaNotificationPolicyRoute", "", "receiver: a, "+spec)
	}
	heldBy := func(holder string) string {
		return manifest(v5, "GrafanaNotificationPolicy", isLive, "") + manifest(v5, "Grafana", "uid: g, annotations: {"+appliedPolicy+": team/"+holder+"/uid}", "")
	}
	const root, order = "route: {receiver: a}", "in order of namespace and name"
	const equal, negated = "matchers: [{name: a, value: b, isRegex: false}]", "matchers: [{name: a, value: b, isRegex: false, isEqual: false}]"
	check(t, map[string]example{
		"the policy that holds the tree": {policy(root), heldBy("shop"), adopted + root, nil},
		"a policy that was passed over":  {policy(root), heldBy("other"), all + root, []string{"applied the policy team/other instead"}},
		"fields that were ignored below the root": {
			policy("route: {receiver: a, routes: [{receiver: b, routes: [{receiver: c, match: {a: b}, groupBy: [a]}]}]}"), "",
			adopted + "route: {receiver: a, routes: [{receiver: b, routes: [{receiver: c}]}]}", []string{"routes[0].routes[0].match is not", "routes[0].routes[0].groupBy is not"},
		},
		"expressions in a selector": {
			policy("route: {receiver: a, routeSelector: {matchExpressions: [{key: a, operator: Exists}]}}"), "",
			adopted + "route: {receiver: a, routeSelector: {}}", []string{"matchExpressions is not", order},
		},
		"a matcher with no isEqual": {route(equal), "", "receiver: a, " + equal, nil},
		"a negated matcher":         {route(negated), "", "receiver: a, " + negated, []string{"never sent"}},
		"routes beside a selector": {
			route("routes: [{receiver: b}], routeSelector: {matchLabels: {a: b}}"), "", "receiver: a, routes: [{receiver: b}], routeSelector: {matchLabels: {a: b}}", []string{order, "applies both"},
		},
	})
}

func TestAGrafanasNoteNamesTheNamespacesOfItsAlerting(t *testing.T) {
	const crossing = all + "allowCrossNamespaceImport: true"
	o := convert(t, manifest(v5, "Grafana", "", "")+manifest(v5, "GrafanaNotificationPolicy", "", crossing)+
		manifest(v5, "GrafanaNotificationPolicyRoute", "name: a, namespace: web", "")+
		manifest(v5, "GrafanaMuteTiming", "name: a, namespace: db", crossing)+manifest(v5, "GrafanaMuteTiming", "name: a, namespace: apart", all))
	o.Expect(o.notes).To(ContainElement(HaveSuffix("in the input: db, web)")))
}

func TestAChangedRuleKeepsItsOrderAndComments(t *testing.T) {
	const rule = "  rules:\n    - uid: a # Paged on.\n      title: A\n      panelId: 2\n      condition: A\n"
	o := convert(t, "apiVersion: "+v5+"\nkind: GrafanaAlertRuleGroup\nmetadata: {name: a}\nspec:\n"+rule)
	o.Expect(o.Manifests).To(HaveSuffix(strings.Replace(rule, "      panelId: 2\n", "", 1)))
}
