package migrate

import (
	"testing"

	. "github.com/onsi/gomega"
)

// fromName is the output of: printf teamshop | sha1sum
const fromName = "uid: 2deb05aa8ba61d1c223ed1afb58cb0ebb77c3d2e, "

func TestV4Content(t *testing.T) {
	selectingGrafana := func(namespace, app string) string {
		return manifest(v4, "Grafana", "uid: g, name: main, namespace: "+namespace, "dashboardLabelSelector: [{matchLabels: {a: b}}, {matchLabels: {app: "+app+"}}]")
	}
	old := func(kind, spec string) string { return manifest(v4, kind, "labels: {app: grafana}", spec) }
	dashboard := func(spec string) string { return old("GrafanaDashboard", spec) }
	local, chosen := selectingGrafana("team", "grafana"), "adopt: true, instanceSelector: {matchLabels: {hashboard.dev/instance: main}}, "
	check(t, map[string]example{
		"an inline uid":    {dashboard("customFolderName: CI/CD, " + withUID), local, chosen + `folder: CI\/CD, ` + withUID, nil},
		"no inline uid":    {dashboard(noUID), local, chosen + fromName + noUID, nil},
		"a ConfigMap":      {dashboard(`json: "", gzipConfigMapRef: {name: shop, key: shop.json}`), local, chosen + fromName + fromMap, nil},
		"a fallback's uid": {dashboard(fromMap + ", " + withUID), local, chosen + "uid: own, " + fromMap, []string{"spec.json is not carried over"}},
		"a stored download": {
			dashboard("grafanaCom: {id: 1}"), local + manifest(v4, "GrafanaDashboard", isLive, withUID), chosen + "uid: own, grafanaCom: {id: 1}", nil,
		},
		"no namespace":                   {manifest(v4, "GrafanaDashboard", "name: shop", noUID), "", "adopt: true, " + noUID, []string{"URL will change", "no Grafana is in the input"}},
		"a Grafana in another namespace": {dashboard(withUID), selectingGrafana("ops", "grafana"), chosen + "allowCrossNamespaceImport: true, instanceNamespaces: [ops], " + withUID, nil},
		"no Grafana selects it":          {dashboard(withUID), selectingGrafana("team", "other"), "adopt: true, suspend: true, " + withUID, []string{"suspended"}},
		"a folder": {
			old("GrafanaFolder", `title: A, permissions: [{permissionTargetType: role, permissionTarget: Viewer, permissionLevel: 1},
				{permissionTargetType: teamId, permissionTarget: "4", permissionLevel: 2}]`), local,
			chosen + `title: A, permissions: '{"items":[{"permission":1,"role":"Viewer"},{"permission":2,"teamId":4}]}'`, nil,
		},
		"a datasource": {
			old("GrafanaDataSource", `name: a.yaml, datasources: [{name: A, type: loki, version: 1, basicAuthPassword: $PASSWORD, customJsonData: {url: '$${__value.raw}'}}]`), "",
			`adopt: true, datasource: {name: A, type: loki, secureJsonData: {basicAuthPassword: $PASSWORD}, jsonData: {url: '${__value.raw}'}}`,
			[]string{"read-only", "Grafana chose the uid", "no longer expanded", "spec.datasource.version is not"},
		},
	})
}

func TestEachV4DatasourceBecomesAResource(t *testing.T) {
	o := convert(t, manifest(v4, "GrafanaDataSource", "labels: {a: b}", "datasources: [{name: Loki (EU), type: loki}, {name: loki eu, type: loki}]"))
	o.Expect(o.objects).To(HaveLen(2))
	for i, want := range [][2]string{{"shop-loki-eu", "Loki (EU)"}, {"shop-loki-eu-2", "loki eu"}} {
		o.Expect(o.objects[i]["kind"]).To(Equal("GrafanaDatasource"))
		o.Expect(o.objects[i]["metadata"]).To(Equal(tree{"name": want[0], "namespace": "team", "labels": tree{"a": "b"}}))
		o.Expect(text(o.objects[i], "spec.datasource.name")).To(Equal(want[1]))
	}
}

func TestV4Grafana(t *testing.T) {
	check(t, map[string]example{"every field": {
		input: manifest(v4, "Grafana", "", `
  baseImage: 'grafana/grafana:9.5.1', config: {log: {level: warn}}, dashboardNamespaceSelector: {matchLabels: {a: b}},
  dataStorage: {size: 5Gi, class: ssd}, service: {type: NodePort, name: other}, configMaps: [ldap],
  ingress: {enabled: true, hostname: example.com, path: /g, tlsEnabled: true, tlsSecretName: tls},
  deployment: {replicas: 1, nodeSelector: {a: b}, httpProxy: {enabled: true, url: 'http://proxy'}},
  livenessProbeSpec: {periodSeconds: 1}`),
		spec: `
  version: 'grafana/grafana:9.5.1', config: {log: {level: warn}}, allowedNamespaces: {matchLabels: {a: b}},
  persistentVolumeClaim: {spec: {storageClassName: ssd, resources: {requests: {storage: 5Gi}}}}, service: {spec: {type: NodePort}},
  ingress: {spec: {rules: [{host: example.com, http: {paths: [{path: /g}]}}], tls: [{hosts: [example.com], secretName: tls}]}},
  deployment: {spec: {replicas: 1, template: {spec: {nodeSelector: {a: b}, volumes: [{name: configmap-ldap, configMap: {name: ldap}}],
    containers: [{name: grafana, env: [{name: HTTP_PROXY, value: 'http://proxy'}], volumeMounts: [{name: configmap-ldap, mountPath: /etc/grafana-configmaps/ldap}]}]}}}}`,
		notes: []string{"now named grafana", "Grafana 10 or later", "spec.service.name is not", "spec.livenessProbeSpec.periodSeconds is not"},
	}})
}
