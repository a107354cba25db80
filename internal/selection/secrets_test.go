package selection

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestWhichResourcesReachAnUnlistedNamespace(t *testing.T) {
	const (
		key      = "{name: s, key: k}"
		held     = "instances: [{name: ops/main, uid: u, ownerID: ops/main}]"
		download = "url: 'https://x.invalid', urlAuthorization: {basicAuth: {username: " + key + ", password: " + key + "}}"
	)
	shared := []api.Grafana{{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "main"}, Spec: api.GrafanaSpec{AllowedNamespaces: &metav1.LabelSelector{}}}}
	for _, test := range []struct {
		why          string
		resource     api.Resource
		spec, status string
		reaches      bool
	}{
		{"a ConfigMap is no secret", &api.GrafanaDashboard{}, "configMapRef: {name: c}", "", true},
		{"a Secret as the source", &api.GrafanaDashboard{}, "secretRef: {name: s}", "", false},
		{"a Secret as a layer", &api.GrafanaDashboard{}, "json: '{}', valuesFrom: [{secretRef: {name: s}}]", "", false},
		{"a download with a password", &api.GrafanaLibraryPanel{}, download, "", false},
		{"a download with a token", &api.GrafanaDashboard{}, "url: 'https://x.invalid', urlAuthorization: {bearerToken: " + key + "}", "", false},
		{"a pull secret", &api.GrafanaDashboard{}, "oci: {reference: 'r/a:1', pullSecretRef: {name: s}}", "", false},
		{"a listed namespace", &api.GrafanaDashboard{}, "secretRef: {name: s}, instanceNamespaces: [ops]", "", true},

		{"held under this very spec", &api.GrafanaDashboard{}, download, "observedGeneration: 2, " + held, true},
		{"held from a Secret under an earlier spec", &api.GrafanaDashboard{}, "secretRef: {name: s}", "source: {kind: Secret, name: s}, " + held, true},
		{"held from a ConfigMap under an earlier spec", &api.GrafanaDashboard{}, "secretRef: {name: s}", "source: {kind: ConfigMap, name: c}, " + held, false},
		{"refused once, refused for good", &api.GrafanaDashboard{}, "secretRef: {name: s}", "observedGeneration: 2, secrets: {}, " + held, false},
		{"an exception ends with the object", &api.GrafanaDashboard{}, "secretRef: {name: s}", "secrets: {unlistedInstances: [ops/main]}", false},
		{"a datasource never had an exception", &api.GrafanaDatasource{}, "datasource: {type: loki, secureJsonData: {p: x}}", "observedGeneration: 2, " + held, false},
	} {
		g := NewWithT(t)
		g.Expect(yaml.UnmarshalStrict([]byte("{metadata: {namespace: shop, name: it, generation: 2}, "+
			"spec: {instanceSelector: {}, allowCrossNamespaceImport: true, "+test.spec+"}, status: {"+test.status+"}}"), test.resource)).To(Succeed())
		targets := Select(test.resource, nil, shared)
		g.Expect(len(targets.Names) == 1).To(Equal(test.reaches), test.why)
		g.Expect(len(targets.NotListed) == 1).To(Equal(!test.reaches), test.why)
	}
}
