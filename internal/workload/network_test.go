package workload

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// buildWithConfig is Build with the config that the spec gives.
func buildWithConfig(t *testing.T, spec string, in Inputs) (Objects, error) {
	var err error
	in.Config, err = MergeConfig(grafana(t, spec), nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return Build(grafana(t, spec), in)
}

func deploymentIn(t *testing.T, objects Objects) (deployment *appsv1.Deployment) {
	NewWithT(t).Expect(yaml.Unmarshal(encode(objects.Deployment), &deployment)).To(Succeed())
	return deployment
}

func TestARouteIsMergedOverItsDefaults(t *testing.T) {
	const to = "to: {kind: Service, name: team-service}, "
	for spec, want := range map[string]string{
		"route: {}": to + "port: {targetPort: grafana}, tls: {termination: edge}",
		"{route: {}, config: {server: {protocol: https}}}":                                     to + "port: {targetPort: grafana}, tls: {termination: reencrypt}",
		"route: {spec: {host: '', to: {kind: ''}, port: {targetPort: 9091}, tls: {key: pem}}}": to + "port: {targetPort: 9091}, tls: {termination: edge, key: pem}",
	} {
		g := NewWithT(t)
		objects, err := buildWithConfig(t, spec, Inputs{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(encode(objects.Route.Object["spec"])).To(MatchYAML("{"+want+"}"), spec)
	}
}

func TestReplicasGossipUnlessTheUserHasChosenTheirPeers(t *testing.T) {
	several := func(settings string) string {
		return "{deployment: {spec: {replicas: 2}}, config: {database: {type: mysql}, unified_alerting: {" + settings + "}}}"
	}
	const automatic = "POD_IP= HA_PEERS=team-alerting.ns.svc:9094 HA_ADVERTISE_ADDRESS=[$(POD_IP)]:9094 HA_LABEL=ns/team"
	for spec, want := range map[string]struct {
		env     string
		service bool
	}{
		several(""): {automatic, true},
		several("ha_listen_address: '0.0.0.0:7000'"):                             {strings.ReplaceAll(automatic, "9094", "7000"), true},
		several("ha_label: a, ha_advertise_address: b"):                          {"POD_IP= HA_PEERS=team-alerting.ns.svc:9094", true},
		several("ha_peers: 'team-alerting:9094'"):                                {"", true},
		several("ha_peers: 'own:9094', ha_listen_address: '${POD_IP}:9094'"):     {"POD_IP=", false},
		several("ha_peers: ''"):                                                  {"", false},
		several("ha_redis_address: 'redis:6379'"):                                {"", false},
		"deployment: {spec: {replicas: 2}}":                                      {"", false},
		"{deployment: {spec: {replicas: 1}}, config: {database: {type: mysql}}}": {"", false},
	} {
		g := NewWithT(t)
		objects, err := buildWithConfig(t, spec, Inputs{})
		g.Expect(err).NotTo(HaveOccurred())
		var env []string
		for _, variable := range deploymentIn(t, objects).Spec.Template.Spec.Containers[0].Env {
			if name, is := strings.CutPrefix(variable.Name, "GF_UNIFIED_ALERTING_"); is || name == podIPVariable {
				env = append(env, name+"="+variable.Value)
			}
		}
		g.Expect(strings.Join(env, " ")).To(Equal(want.env), spec)
		g.Expect(objects.AlertingService != nil).To(Equal(want.service), spec)
	}
}

func TestGossipAloneRestartsNoPod(t *testing.T) {
	g := NewWithT(t)
	const spec = "{deployment: {spec: {replicas: 2}}, config: {database: {type: mysql}}}"
	for _, postponeAutoUpdate := range []bool{false, true} {
		released, err := buildWithConfig(t, spec, Inputs{postponeGossip: true, postponeAutoUpdate: postponeAutoUpdate})
		g.Expect(err).NotTo(HaveOccurred())
		running := Inputs{Running: deploymentIn(t, released)}
		g.Expect(buildWithConfig(t, spec, running)).To(And(HaveField("Deployment", released.Deployment), HaveField("GossipPostponed", true)))

		changed, err := buildWithConfig(t, strings.Replace(spec, "2", "3", 1), running)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(deploymentIn(t, changed).Spec.Template.Spec.Containers[0].Env).To(ContainElement(HaveField("Name", peersVariable)))

		single, err := buildWithConfig(t, strings.Replace(spec, "2", "1", 1), Inputs{Running: deploymentIn(t, changed)})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(deploymentIn(t, single).Spec.Template).To(Equal(deploymentIn(t, changed).Spec.Template))
	}
}

func TestTheLongestNameHasAnAlertingService(t *testing.T) {
	longest := grafana(t, "{}")
	longest.Name = strings.Repeat("a", 55)
	NewWithT(t).Expect(NamesOf(longest).Alerting).To(Equal(longest.Name + "-alertin"))
}

func TestPublicURL(t *testing.T) {
	const (
		backend  = "backend: {service: {name: team-service}}"
		balancer = "status: {loadBalancer: {ingress: [{ip: '2001:db8::1'}]}}"
		admitted = "status: {ingress: [{host: refused.example, conditions: [{type: Admitted, status: 'False'}]}, {host: a.example, conditions: [{type: Admitted, status: 'True'}]}]}"
	)
	ingress := func(host, path, rest string) string {
		return "apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{host: '" + host + "', http: {paths: [{" + path + "}]}}], " + rest + "}, " + balancer
	}
	route := func(spec, status string) string {
		return "apiVersion: route.openshift.io/v1, kind: Route, spec: {" + spec + "}, " + status
	}
	httpRoute := func(rule, parent, accepted string) string {
		return "apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, spec: {hostnames: ['*.example', a.example], rules: [{" + rule + "}]}, " +
			"status: {parents: [{parentRef: {" + parent + "}, conditions: [{type: Accepted, status: '" + accepted + "'}]}]}"
	}
	const toGrafana = "backendRefs: [{name: team-service}]"
	for _, c := range []struct {
		object, want string
		insecure     bool
	}{
		{object: ingress("a.example", "path: /, "+backend, "tls: [{hosts: [a.example]}]"), want: "^https://a.example$"},
		{object: ingress("a.example", "path: /grafana/, "+backend, "tls: [{hosts: ['*.example']}]"), want: "^https://a.example/grafana$"},
		{object: ingress("a.example", "path: /, "+backend, "tls: [{hosts: [b.example]}]"), want: "clear text"},
		{object: ingress("", "path: /, "+backend, ""), want: "clear text"},
		{object: ingress("", "path: /, "+backend, ""), want: `^http://\[2001:db8::1\]$`, insecure: true},
		{object: ingress("*.example", "path: /, "+backend, "tls: [{}]"), want: "no host"},
		{object: ingress("a.example", "path: '/grafana(/.*)', "+backend, "tls: [{}]"), want: "plain path"},
		{object: ingress("a.example", "path: /, backend: {service: {name: shop}}", "tls: [{}]"), want: "only to Grafana"},
		{object: route("to: {name: team-service}, tls: {}", admitted), want: "^https://a.example$"},
		{object: route("to: {name: team-service}, tls: {}, host: a.example", "status: {}"), want: "not been admitted"},
		{object: route("to: {name: team-service}", admitted), want: "clear text"},
		{object: route("to: {name: team-service}, tls: {}, alternateBackends: [{name: canary}]", admitted), want: "only to Grafana"},
		{object: httpRoute(toGrafana, "", "True"), want: "^https://a.example$"},
		{object: httpRoute(toGrafana+", matches: [{path: {type: PathPrefix, value: /g}}]", "port: 8443", "True"), want: "^https://a.example:8443/g$"},
		{object: httpRoute(toGrafana, "port: 80", "True"), want: "clear text"},
		{object: httpRoute(toGrafana, "", "False"), want: "not been admitted"},
		{object: httpRoute(toGrafana+", matches: [{headers: [{name: canary}]}]", "", "True"), want: "only to Grafana"},
		{object: httpRoute("backendRefs: [{name: team-service, namespace: other}]", "", "True"), want: "only to Grafana"},
	} {
		g, team, object := NewWithT(t), grafana(t, "client: {preferIngress: true, tls: {}}"), &unstructured.Unstructured{}
		team.Spec.Client.TLS.InsecureSkipVerify = c.insecure
		g.Expect(utilyaml.Unmarshal([]byte("{metadata: {namespace: ns}, "+c.object+"}"), &object.Object)).To(Succeed())
		g.Expect(PublicURL(team, []*unstructured.Unstructured{object})).Error().To(MatchError(ContainSubstring("not this Grafana's")))

		SetOwned(team, object, true)
		url, err := PublicURL(team, []*unstructured.Unstructured{object})
		if err != nil {
			url = err.Error()
		}
		g.Expect(url).To(MatchRegexp(c.want), c.object)
	}
}

func TestKubeAuthAddsToTheUsersSettings(t *testing.T) {
	const role = "starts_with(sub, 'system:serviceaccount:ops:') && contains(aud, 'hashboard.dev/ns/team') && 'Admin'"
	for settings, want := range map[string]string{
		"":                              `role_attribute_path = """` + role + `"""`,
		"role_attribute_path: role":     role + " || (role)",
		"jwk_set_file: /keys":           "jwk_set_file = /keys\nrole_attribute_path",
		`expect_claims: '{"iss": "a"}'`: `{"aud":["hashboard.dev/ns/team"],"iss":"a"}`,
		`expect_claims: '{"aud": "a"}'`: `{"aud":["a","hashboard.dev/ns/team"]}`,
		`expect_claims: '{"aud": []}'`:  `{"aud":[]}`,
		"expect_claims: 'null'":         "auth.jwt.expect_claims must be a JSON object",
		"header_name: X-JWT":            "auth.jwt.header_name must be Authorization",
	} {
		g := NewWithT(t)
		objects, err := buildWithConfig(t, "{client: {useKubeAuth: true}, config: {auth.jwt: {"+settings+"}}}", Inputs{KubeAuthNamespace: "ops"})
		if strings.Contains(want, "must be") {
			g.Expect(err).To(MatchError(ContainSubstring(want)))
			continue
		}
		var file corev1.Secret
		g.Expect(yaml.Unmarshal(encode(objects.INI), &file)).To(Succeed())
		g.Expect(string(file.Data[iniKey])).To(ContainSubstring(want))
		g.Expect(objects.ServiceAccount.Object["automountServiceAccountToken"]).To(Equal(!strings.Contains(settings, "jwk_set_file")))
	}
}
