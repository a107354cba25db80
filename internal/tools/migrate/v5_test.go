package migrate

import (
	"testing"

	. "github.com/onsi/gomega"
)

const (
	all      = "instanceSelector: {}, "
	adopted  = all + "adopt: true, "
	liveUID  = "0f8fad5b-d9cb-469f-a165-70867728950e"
	isLive   = "uid: " + liveUID
	withUID  = `json: '{"uid": "own", "title": "Shop"}'`
	noUID    = `json: '{"title": "Shop"}'`
	fromMap  = "configMapRef: {name: shop, key: shop.json}"
	admitted = "allowedNamespaces: {}, allowedAPIGroups: ['*'], "
)

func dashboard(spec string) string { return manifest(v5, "GrafanaDashboard", "", all+spec) }

func TestDashboards(t *testing.T) {
	synced := func(uid string) string { return manifest(v5, "GrafanaDashboard", isLive, "", "status: {uid: "+uid+"}") }
	bare := manifest(v5, "GrafanaDashboard", "name: shop", all+noUID)
	check(t, map[string]example{
		"spec.uid wins":                    {dashboard("uid: set, " + noUID), synced(liveUID), adopted + "uid: set, " + noUID, nil},
		"the content's uid":                {dashboard(withUID), synced("own"), adopted + withUID, nil},
		"the live uid":                     {dashboard(noUID), synced(liveUID), adopted + noUID + ", " + isLive, nil},
		"live with no state":               {dashboard(noUID), manifest(v5, "GrafanaDashboard", isLive, ""), adopted + noUID + ", " + isLive, nil},
		"no uid at all":                    {dashboard(noUID), "", adopted + noUID, []string{"its uid and URL will change, and"}},
		"content that is not in the input": {dashboard(fromMap), "", adopted + fromMap, []string{"will change unless its content"}},
		"missing content with a live uid":  {dashboard(fromMap), synced("own"), adopted + fromMap + ", uid: own", nil},
		"known only to its Grafana": {
			dashboard(fromMap), manifest(v5, "Grafana", isLive, "", "status: {dashboards: [team/shop/own], folders: [team/shop/no]}"), adopted + fromMap + ", uid: own", nil,
		},
		"a ConfigMap's uid": {
			dashboard(fromMap) + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, namespace: team}, data: {shop.json: '{\"uid\": \"a\", \"title\": \"A\"}'}}",
			"", adopted + fromMap, nil,
		},
		"the same name in another namespace": {
			dashboard(noUID), manifest(v5, "GrafanaDashboard", "name: shop, namespace: other, "+isLive, ""), adopted + noUID, []string{"pass --live"},
		},
		"no namespace":                        {bare, synced(liveUID), adopted + noUID + ", " + isLive, nil},
		"the same name in several namespaces": {bare, synced(liveUID) + manifest(v5, "GrafanaDashboard", "name: shop, namespace: other, uid: b", ""), adopted + noUID, []string{"several namespaces"}},
		"a folder title":                      {dashboard(`folder: 'CI/CD\x', ` + withUID), "", adopted + `folder: 'CI\/CD\\x', ` + withUID, nil},
		"two folders":                         {dashboard("folder: A, folderUID: b, " + withUID), "", adopted + "folderUID: b, " + withUID, []string{"spec.folder is not carried over"}},
		"unset fields":                        {dashboard(`folder: "", url: "", resyncPeriod: 0s, contentCacheDuration: 0s, plugins: null, ` + withUID), "", adopted + withUID, nil},
		"a public link": {
			dashboard("publicSharing: {}, " + withUID), synced("own"), adopted + "publicSharing: {accessToken: " + liveUID + "}, " + withUID, []string{"now holds the token"},
		},
		"a private URL": {
			dashboard("uid: a, url: 'http://files.team.svc/a.json'"), "", adopted + "uid: a, url: 'http://files.team.svc/a.json'", []string{"--allow-download-from=files.team.svc"},
		},
		"fields that no rule knows": {
			dashboard("invented: 1, plugins: [{name: a, version: 1.0.0, too: x}], " + withUID), "", adopted + "plugins: [{name: a, version: 1.0.0}], " + withUID,
			[]string{"spec.invented is not carried over", "spec.plugins[0].too is not carried over"},
		},
		"fields from the annotation": {
			manifest(v5, "GrafanaDashboard", "annotations: {hashboard.dev/spec: '{deletionPolicy: Orphan, adopt: null}'}", all+withUID), "", all + "deletionPolicy: Orphan, " + withUID, nil,
		},
		"a library panel": {
			manifest(v5, "GrafanaLibraryPanel", isLive, all+`json: '{"name": "A", "type": "text"}'`), "", adopted + isLive + `, json: '{"name": "A", "type": "text"}'`, nil,
		},
	})
}

func TestFolders(t *testing.T) {
	folder, live := manifest(v5, "GrafanaFolder", "", all), manifest(v5, "GrafanaFolder", isLive, all)
	grafana := func(name, uid string) string {
		return manifest(v5, "Grafana", "uid: g, namespace: team, name: "+name, "", "status: {folders: [team/shop-2/no, team/shop/"+uid+"]}")
	}
	byTitle := []string{"found by its title"}
	check(t, map[string]example{
		"made by v5":        {folder, live, adopted + isLive, nil},
		"taken over by v5":  {folder, live + grafana("a", "theirs"), adopted + "uid: theirs", nil},
		"two uids":          {folder, live + grafana("a", "one") + grafana("b", "two"), adopted, byTitle},
		"an unknown uid":    {folder, live + "status: {conditions: [{type: FolderUIDMismatch, status: 'True'}]}", adopted, byTitle},
		"not known as live": {folder, "", adopted, byTitle},
	})
}

func TestDatasources(t *testing.T) {
	datasource := func(spec string) string { return manifest(v5, "GrafanaDatasource", "", all+spec) }
	const (
		plain    = "datasource: {type: loki}"
		crossing = "uid: a, allowCrossNamespaceImport: true, datasource: {type: loki, secureJsonData: {a: b}}"
		secure   = `, uid: b, allowCrossNamespaceImport: true, valuesFrom: [{targetPath: secureJsonData.a, valueFrom: {configMapKeyRef: {name: s, key: token, optional: true}}}]`
		values   = `, uid: a, valuesFrom: [{targetPath: "jsonData['a.b'][0]", valueFrom: {secretKeyRef: {name: s, key: token}}}]`
		download = "uid: a, allowCrossNamespaceImport: true, url: 'https://example.com/a.json', " +
			"urlAuthorization: {basicAuth: {username: {name: s, key: u}, password: {name: s, key: p}}}"
	)
	check(t, map[string]example{
		"the live uid": {datasource(plain), manifest(v5, "GrafanaDatasource", isLive, ""), adopted + plain + ", " + isLive, nil},
		"no uid":       {datasource(plain), "", adopted + plain, []string{"TitleConflict"}},
		"ignored fields": {
			datasource("datasource: {type: loki, uid: a, editable: false, orgId: 1}"), "", adopted + "datasource: {type: loki, uid: a}",
			[]string{"spec.datasource.editable is not needed", "spec.datasource.orgId is not needed"},
		},
		"secrets for another namespace": {datasource(crossing), manifest(v5, "Grafana", "name: a, namespace: ops, uid: g", ""), adopted + crossing + ", instanceNamespaces: [ops]", nil},
		"a download with a password": {
			dashboard(download), manifest(v5, "Grafana", "name: a, namespace: ops, uid: g", ""),
			adopted + download + ", instanceNamespaces: [ops]", nil,
		},
		"secrets for an unknown Grafana": {datasource(crossing), "", adopted + crossing, []string{"instanceNamespaces"}},
		"a secure value from a ConfigMap": {
			datasource(plain + secure), "", adopted + plain + secure, []string{"instanceNamespaces", "finds no ${token}"},
		},
		"a bare placeholder": {
			datasource("datasource: {type: loki, jsonData: {a.b: [Bearer $token], c: $token}}" + values), "",
			adopted + "datasource: {type: loki, jsonData: {a.b: ['Bearer ${token}'], c: $token}}" + values, nil,
		},
	})
}

func TestAJSONPathQueryIsReported(t *testing.T) {
	for _, path := range []string{"jsonData.a[*].url", "jsonData..url", "jsonData.*", "jsonData.a[?(@.b)].url", "jsonData.a[0,1]", "jsonData.a[1:]", "jsonData.a[-1]"} {
		o := convert(t, manifest(v5, "GrafanaDatasource", "", all+"uid: a, valuesFrom: [{targetPath: '"+path+"', valueFrom: {secretKeyRef: {name: s, key: k}}}]"))
		o.Expect(o.notes).To(ConsistOf(ContainSubstring("no JSONPath query")), path)
	}
}

func TestGrafanas(t *testing.T) {
	grafana := func(spec string) string { return manifest(v5, "Grafana", "", spec) }
	pod := func(spec string) string {
		return "version: 12.0.0, deployment: {spec: {template: {spec: {" + spec + "}}}}"
	}
	env := func(variables string) string { return pod("containers: [{name: grafana, env: [" + variables + "]}]") }
	const (
		open    = "admits every namespace"
		ends    = "it names no volume or database server"
		asOld   = "containers: [{name: grafana, securityContext: {runAsUser: 10001, runAsGroup: 10001}}]"
		apiKey  = "url: 'https://example.com', apiKey: {name: a, key: b}"
		nothing = "containers: [{name: grafana}]"
	)
	hidden := "persistentVolumeClaim: {}, " + pod("volumes: [{name: grafana-data, emptyDir: {}}]")
	renamed := pod("volumes: [{name: a, nfs: {server: a, path: /}}], containers: [{name: grafana, volumeMounts: [{name: a, mountPath: /var/lib/grafana/}]}]")
	server := "version: 12.0.0, config: {database: {type: postgres, host: db}}"
	labelled := func(labels string) string { return server + ", service: {metadata: {labels: {" + labels + "}}}" }
	mounting := func(pvc string) string {
		return pod("volumes: [{name: grafana-data, persistentVolumeClaim: {claimName: " + pvc + "}}]")
	}
	check(t, map[string]example{
		"the live version":  {grafana(""), manifest(v5, "Grafana", isLive, "version: 11.3.0"), admitted + "version: 11.3.0", []string{open, ends}},
		"no version":        {grafana(""), "", admitted, []string{open, ends, "upgrade the database"}},
		"the generated PVC": {grafana("persistentVolumeClaim: {}, " + mounting("shop-pvc")), "", admitted + "persistentVolumeClaim: {}, " + pod(asOld), []string{open, "10001"}},
		"an existing PVC":   {grafana(mounting("data")), "", admitted + "persistentVolumeClaim: {existingClaim: data}, " + pod(asOld), []string{open, "10001"}},
		"an unmounted PVC": {
			grafana("version: 12.0.0, persistentVolumeClaim: {}"), "", admitted + "version: 12.0.0, persistentVolumeClaim: {}", []string{open, "never mounted"},
		},
		"a PVC that an emptyDir hides": {grafana(hidden), "", admitted + hidden, []string{open, ends}},
		"a database server":            {grafana(server), "", admitted + server, []string{open}},
		"a database in the environment": {
			grafana(env("{name: GF_DATABASE_URL, value: a}")), "", admitted + env("{name: GF_DATABASE_URL, value: a}"), []string{open},
		},
		"a volume of another name": {grafana(renamed), "", admitted + renamed, []string{open}},
		"inherited labels": {
			manifest(v5, "Grafana", "name: shop, namespace: team, labels: {a: x, app.kubernetes.io/name: b, argocd.argoproj.io/instance: c, app.kubernetes.io/managed-by: Helm}", labelled("own: x")), "",
			admitted + labelled("own: x, a: x, app.kubernetes.io/name: b"), []string{open},
		},
		"labels that only the live Service has": {
			grafana(server) + manifest("monitoring.coreos.com/v1", "ServiceMonitor", "", "selector: {matchLabels: {env: prod, app.kubernetes.io/managed-by: grafana-operator}}"),
			manifest(v5, "Grafana", isLive+", name: shop, namespace: team, labels: {env: prod, team: a, kustomize.toolkit.fluxcd.io/name: b}", ""),
			admitted + labelled("env: prod, app.kubernetes.io/managed-by: grafana-operator"), []string{open, "only the live Grafana has (team)"},
		},
		"no security context": {
			grafana("version: 12.0.0, disableDefaultSecurityContext: All"), "",
			admitted + pod("securityContext: {$patch: replace}, containers: [{name: grafana, securityContext: {$patch: replace}}]"), []string{open, ends},
		},
		"OpenShift": {grafana("version: 12.0.0, route: {spec: {}}"), "", admitted + "route: {spec: {}}, " + pod("securityContext: {$patch: replace}"), []string{open, ends}},
		"a login in the environment": {
			grafana(env("{name: GF_SECURITY_ADMIN_USER, value: root}, {name: GF_SECURITY_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: mine, key: pw}}}")), "",
			admitted + "config: {security: {admin_user: root}}, adminPassword: {name: mine, key: pw}, " + pod(nothing),
			[]string{open, ends},
		},
		"ini quotes": {
			grafana(`version: 12.0.0, config: {smtp: {password: '"""a#b"""', user: me}, security: {admin_password: 'a#b'}}`), "",
			admitted + `version: 12.0.0, config: {smtp: {password: 'a#b', user: me}, security: {admin_password: 'a#b'}}`, []string{open, ends, "spec.config.smtp.password is now"},
		},
		"a sidecar": {
			grafana(pod("containers: [{name: proxy, image: a}]")), "",
			admitted + "serviceAccount: {automountServiceAccountToken: true}, " + pod("containers: [{name: proxy, image: a}]"), []string{open, ends},
		},
		"external": {
			grafana("version: 12.0.0, external: {" + apiKey + ", tenantNamespace: default, tls: {certSecretRef: {name: c, namespace: d}}}"), "",
			admitted + "external: {" + apiKey + "}, client: {tls: {certSecretRef: {name: c}}}",
			[]string{open, "spec.version is not needed", "spec.external.tenantNamespace is not needed", "spec.client.tls.certSecretRef.namespace is not carried over"},
		},
	})
}

func TestAnExternalLoginMovesToASecret(t *testing.T) {
	o := convert(t, manifest(v5, "Grafana", "", "external: {url: 'https://example.com'}, config: {security: {admin_user: root, admin_password: hunter2}}"))
	o.Expect(get(o.objects[0], "spec.external.adminPassword")).To(Equal(tree{"name": "shop-admin-credentials", "key": "GF_SECURITY_ADMIN_PASSWORD"}))
	o.Expect(o.objects[1]).To(Equal(parsed(o.WithT, `{apiVersion: v1, kind: Secret, metadata: {name: shop-admin-credentials, namespace: team},
		stringData: {GF_SECURITY_ADMIN_USER: root, GF_SECURITY_ADMIN_PASSWORD: hunter2}}`)))
	o.Expect(o.notes).NotTo(ContainElement(ContainSubstring("hunter2")))
}

func TestUnconvertibleManifestsAreKeptAndReported(t *testing.T) {
	for want, input := range map[string]string{
		"no such kind":            manifest(v5, "GrafanaFutureKind", "", "name: pager"),
		"a kustomize patch":       manifest(v5, "GrafanaDashboard", "", "", "$patch: delete"),
		"sets removalGaurd":       manifest(v5, "Grafana", "annotations: {hashboard.dev/spec: 'removalGaurd: true'}", ""),
		"must hold fields":        manifest(v5, "Grafana", "annotations: {hashboard.dev/spec: Orphan}", ""),
		"(its uid is 2deb05aa":    manifest(v4, "GrafanaDashboard", "", "url: 'https://example.com/a.jsonnet'"),
		"names the old API group": "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [grafana.integreatly.org]}]}\n",
	} {
		o := convert(t, "# First.\n"+input)
		o.Expect(o.Manifests).To(Equal("# First.\n" + input))
		o.Expect(o.notes).To(ConsistOf(ContainSubstring(want)))
	}
}
