package specs

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("The CRDs", Label("validation"), func() {
	It("make the API server refuse bad specs", func() {
		env := Prepare(latest)
		const token = "apiKey: {name: a, key: b}"
		group := ruleGroup("g")
		for _, c := range []struct {
			ref           Ref
			spec, message string
		}{
			{shop, "folder: Shop", "exactly one of"},
			{shop, "{json: '{}', configMapRef: {name: a}}", "exactly one of"},
			{shop, "configMapSelector: {}", "an empty selector"},
			{shop, "configMapSelector: {matchLabels: {}, matchExpressions: []}", "an empty selector"},
			{shop, "configMapSelector: {matchLabels: {a: b}, superseded: unlabel}", `"Keep", "Unlabel", "Delete"`},
			{shop, "{json: '{}', folder: A, folderUID: a}", "at most one of folder"},
			{shop, "{json: '{}', uid: a/b}", "spec.uid"},
			{shop, "{json: '{}', resyncPeriod: 1d}", "must be a duration"},
			{shop, "{json: '{}', resyncPeriod: -5s}", "must be a duration"},
			// The operator could not decode this, and one such resource would stop it listing any.
			{shop, "{json: '{}', resyncPeriod: 99999999999h}", "must be a duration"},
			{shop, "{json: '{}', jsonnet: a}", "exactly one of"},
			{shop, "{jsonnet: a, envs: [{name: a, value: b, valueFrom: {secretKeyRef: {name: a, key: b}}}]}", "either value or valueFrom"},
			{shop, "{jsonnet: a, envs: [{name: a, valueFrom: {}}]}", "spec.envs[0].valueFrom"},
			{shop, "{jsonnet: a, envFrom: [{}]}", "exactly one of configMapKeyRef"},
			{shop, "{jsonnet: a, jsonnetLibraries: [{prefix: a}]}", "either configMapRef or oci"},
			{shop, "{json: '{}', contentCacheDuration: 1h}", "contentCacheDuration needs"},
			{shop, "{url: 'http://me:secret@127.0.0.1/a'}", "put credentials in urlAuthorization"},
			{shop, "{json: '{}', valuesFrom: [{optional: true}]}", "exactly one of configMapRef"},
			{shop, "{json: '{}', patches: [{op: move, path: /a}]}", "from goes with move"},
			{shop, "{json: '{}', patches: [{op: remove, path: panels.0}]}", "spec.patches[0].path"},
			{shop, "{json: '{}', patches: [{op: copy, path: /a, from: b}]}", "spec.patches[0].from"},
			{shop, "{json: '{}', instanceNamespaces: ['*']}", "spec.instanceNamespaces[0]"},
			{shop, "configMapSelector: {matchLabels: {a: b}, namespace: '*'}", "spec.configMapSelector.namespace"},
			{shop, "gzipJson: ''", "spec.gzipJson"},
			{Grafana("g"), "persistentVolumeClaim: {spec: {resources: {requests: {storage: 0Gi}}}}", "must be a size"},
			{all, "configMapSelector: {}", "an empty selector"},
			{orders, "grafanaCom: {id: 1}", "not library panels"},
			{orders, "folder: A", "exactly one of"},
			{postgres, "{datasource: {type: a}, valuesFrom: [{targetPath: url, valueFrom: {}}]}", "exactly one of secretKeyRef"},
			{group, "folder: A", "exactly one of rules, configMapSelector and configMapRef"},
			{group, rules(rule("a", "A")) + "configMapRef: {name: a}", "exactly one of rules, configMapSelector and configMapRef"},
			{group, "configMapSelector: {}", "an empty selector"},
			{group, "{configMapRef: {name: a}, folder: A, folderRef: a}", "at most one of folder, folderUID and folderRef"},
			{group, "{configMapRef: {name: a}, datasourceUID: a, datasourceRef: a}", "at most one of datasourceUID and datasourceRef"},
			{group, "{configMapRef: {name: a}, valuesFrom: [{secretRef: {name: a}}]}", "a layer cannot come from a Secret"},
			{group, rules(), "spec.rules"},
			{group, rules(rule("a/b", "A")), "spec.rules[0].uid"},
			{group, rules(rule("a", "''")), "spec.rules[0].title"},
			{group, rules(rule("a", "A", "noDataState: Ok")), `"NoData", "OK", "Alerting", "KeepLast"`},
			{group, rules(rule("a", "A", "execErrState: NoData")), `"Error", "OK", "Alerting", "KeepLast"`},
			{group, rules(rule("a", "A", "notificationSettings: {group_wait: 1m}")), "spec.rules[0].notificationSettings.receiver"},
			{contactPoint("c"), "name: a", "set receivers"},
			{contactPoint("c"), "receivers: []", "set receivers"},
			{contactPoint("c"), "receivers: [{type: webhook, uid: a/b}]", "spec.receivers[0].uid"},
			{contactPoint("c"), "receivers: [{type: webhook, valuesFrom: [{targetPath: url, valueFrom: {}}]}]", "exactly one of secretKeyRef"},
			{policy, "editable: true", "spec.route: Required"},
			{policy, "route: {group_wait: 1m}", "the root route needs a receiver"},
			{policy, "route: {receiver: a, mute_time_intervals: [b]}", "mute_time_intervals"},
			{policyRoute("r"), "{receiver: a, instanceSelector: {}}", "instanceSelector"},
			{policyRoute("r"), "matchers: [{value: a}]", "spec.matchers[0].name"},
			{muteTiming("m"), "time_intervals: []", "spec.time_intervals"},
			{muteTiming("m"), "time_intervals: [{times: [{start_time: '01:00'}]}]", "spec.time_intervals[0].times[0].end_time"},
			{template("t"), "template: ''", "spec.template"},
			{Folder("f"), "{parentFolderUID: a, parentFolderRef: b}", "at most one of"},
			{Grafana("g"), "external: {url: 'http://127.0.0.1'}", "set either apiKey"},
			{Grafana("g"), "{external: {url: 'http://127.0.0.1', apiKey: {name: a, key: b}}, client: {useKubeAuth: true}}", "with client.useKubeAuth, set none"},
			{Grafana("g"), "external: {url: 'http://127.0.0.1', adminUser: {name: a, key: b}}", "set either apiKey"},
			{Grafana("g"), "external: {url: 127.0.0.1, " + token + "}", "must start with http"},
			{Grafana("g"), "external: {url: 'http://admin:secret@127.0.0.1', " + token + "}", "no credentials"},
			{Grafana("g"), "external: {url: 'http://127.0.0.1/?orgId=2', " + token + "}", "query"},
		} {
			Expect(env.TryApply(c.ref, c.spec)).To(MatchError(ContainSubstring(c.message)), c.spec)
		}
	})

	It("leave a bad selector for the operator to report", func() {
		env := Start(latest)
		env.Apply(shop, "configMapSelector: {matchExpressions: [{key: a, operator: Is}]}")
		env.ExpectFailure(shop, "InvalidSpec", "spec.configMapSelector", `"Is"`)
		env.Apply(shop, Inline("shop", "A")+"instanceSelector: {matchLabels: {a: 'no spaces'}}")
		env.ExpectFailure(shop, "InvalidSpec", "spec.instanceSelector")
	})

	It("describe every field", func() {
		files, err := filepath.Glob(filepath.Join(cluster.Root(), "config/crd/bases/*.yaml"))
		Expect(err).NotTo(HaveOccurred())
		Expect(files).NotTo(BeEmpty())

		var check func(path string, schema apiextensionsv1.JSONSchemaProps)
		check = func(path string, schema apiextensionsv1.JSONSchemaProps) {
			if schema.Items != nil {
				check(path, *schema.Items.Schema)
			}
			for name, field := range schema.Properties {
				if name != "metadata" {
					Expect(field.Description).NotTo(BeEmpty(), path+"."+name)
					check(path+"."+name, field)
				}
			}
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			Expect(err).NotTo(HaveOccurred())
			var crd apiextensionsv1.CustomResourceDefinition
			Expect(yaml.Unmarshal(content, &crd)).To(Succeed())
			Expect(crd.Spec.Names.ShortNames).To(ConsistOf(HavePrefix("hb")))
			Expect(crd.Spec.Names.Categories).To(ConsistOf("hashboard"))
			check(crd.Spec.Names.Kind, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
		}
	})
})
