package migrate

import "testing"

func TestHowAGrafanaIsReached(t *testing.T) {
	const (
		open     = "admits every namespace"
		database = "database: {host: db}"
		kubeAuth = "client: {useKubeAuth: true}"
		oldRole  = `contains(sub, 'system:serviceaccount:ops:grafana-operator') && 'GrafanaAdmin'`
		withTeam = `role_attribute_path: "` + oldRole + ` || contains(sub, ':ci:') && 'Editor'"`
		routes   = "httpRoute: {spec: {parentRefs: [{name: edge}]}}, ingress: {}"
		peers    = "unified_alerting: {ha_peers: 'shop-alerting:9094'}"
	)
	grafana := func(spec string) string { return manifest(v5, "Grafana", "", spec) }
	managed := func(spec, config string) string {
		return "version: 12.2.0, " + spec + ", config: {" + database + ", " + config + "}"
	}
	jwt := func(settings string) string { return managed(kubeAuth, "auth.jwt: {enabled: 'true', "+settings+"}") }
	check(t, map[string]example{
		"preferIngress":        {grafana(managed("client: {preferIngress: true}", "")), "", admitted + managed("client: {preferIngress: true}", ""), []string{open}},
		"the alerting Service": {grafana(managed("suspend: true", peers)), "", admitted + managed("suspend: true", peers), []string{open}},
		"two ways in":          {grafana(managed(routes, "")), "", admitted + managed(routes, ""), []string{open, "each of spec.httpRoute and spec.ingress"}},
		"a route without a spec": {
			grafana(managed("route: {}, disableDefaultSecurityContext: Pod", "")), "",
			admitted + managed("deployment: {spec: {template: {spec: {securityContext: {$patch: replace}}}}}", ""), []string{open, "spec.route is not needed"},
		},
		"a token in place of a login": {
			grafana("disableDefaultAdminSecret: true, " + jwt(`expect_claims: '{"aud": ["operator.grafana.com"]}', role_attribute_path: "`+oldRole+` || 'None'"`)), "",
			admitted + jwt(""), []string{open, "role_attribute_path is not needed", "expect_claims is not needed"},
		},
		"other accounts with the old audience": {
			grafana(jwt(`expect_claims: '{"aud": "operator.grafana.com", "iss": "a"}', ` + withTeam)), "",
			admitted + jwt(`expect_claims: '{"iss":"a"}', `+withTeam), []string{open, "expect_claims is not needed", "needs a token with the audience hashboard.dev/team/shop"},
		},
		"other accounts with any audience": {grafana(jwt(withTeam)), "", admitted + jwt(`expect_claims: '{"aud":[]}', `+withTeam), []string{open}},
		"a token for an external Grafana": {
			grafana("external: {url: 'https://example.com', apiKey: {name: a, key: b}}, client: {useKubeAuth: true, preferIngress: true}"), "",
			admitted + "external: {url: 'https://example.com'}, " + kubeAuth,
			[]string{open, "apiKey is not needed", "preferIngress is not needed", "the audience hashboard.dev/team/shop"},
		},
	})
}
