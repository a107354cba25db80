package specs

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A GrafanaProvisioningSet", Label("sets", "provisioning"), func() {
	itOnAlertingProfiles("follows hashed files of every kind of item, through a broken release and its revert", func(env *Env, _ standin.Profile) {
		publishFile(env, "files-aaaaaaaaaa", everyItem)
		env.ExpectReady(env.Apply(fileSet, byFileLabel+resyncOften), "all 6 resources are ready")
		Expect(datasourceWithUID(env, "PBFA97CFB590B2093")).To(And(HaveField("URL", "http://one"), HaveField("IsDefault", true)))
		Expect(treeText(env)()).To(Equal("ops(ops{team=web})"))
		Expect(env.FolderPath(storedRule(env, "disk").FolderUID)).To(Equal("Team"))
		Expect(env.Org.Templates()).To(HaveLen(1))
		id := storedRule(env, "disk").ID

		By("an edit, which renames the group")
		publishFile(env, "files-bbbbbbbbbb", edited(everyItem, "http://one", "http://two", "name: disks", "name: storage"))
		Eventually(datasourceWithUID).WithArguments(env, "PBFA97CFB590B2093").Should(HaveField("URL", "http://two"))
		Eventually(func() string { return env.JSONPath(ruleGroup(""), "{.items[*].spec.name}") }).Should(Equal("storage"))
		Eventually(env.Ready).WithArguments(fileSet).Should(HaveSuffix("all 6 resources are ready"))
		Expect(storedRule(env, "disk").ID).To(Equal(id))
		Expect(env.Events(fileSet)).NotTo(ContainElement(ContainSubstring("UIDConflict")))

		By("a broken release that is pruned first, and a wipe")
		env.DeleteConfigMap("files-aaaaaaaaaa")
		env.DeleteConfigMap("files-bbbbbbbbbb")
		publishFile(env, "files-cccccccccc", "datasources: [")
		env.ExpectFailure(fileSet, "MembersFailed", "InvalidContent")
		env.ExpectEvent(configMapNamed("files-cccccccccc"), "^Warning InvalidContent: GrafanaProvisioningSet .*/files: ConfigMap files-cccccccccc, key all.yaml: line 2")
		env.Grafana.Wipe()
		Eventually(ruleTitles(env)).Should(ConsistOf("Disk"))
		Eventually(datasourceWithUID).WithArguments(env, "PBFA97CFB590B2093").Should(HaveField("URL", "http://two"))

		By("the revert, a restart, and deleting the set")
		publishFile(env, "files-bbbbbbbbbb", edited(everyItem, "http://one", "http://two", "name: disks", "name: storage"))
		env.ExpectReady(fileSet)
		env.RestartOperator()
		env.ExpectIdle("/api/datasources")
		env.Delete(fileSet)
		env.ExpectGone(fileSet)
		Expect([]any{env.Org.Datasources(), env.Org.AlertRules(), env.Org.MuteTimings(), env.Org.Templates(), addresses(env, "ops")()}).To(HaveEach(BeEmpty()))
	})

	It("keeps secrets out of everything but its own Secret, and rotates one in a single write", func() {
		env := Start(latest)
		env.SetSecret("env-aaaaaaaaaa", map[string]string{"TOKEN": "hunter1\n"})
		publishFile(env, "loki", "apiVersion: 1\ndatasources: [{name: Loki, uid: loki, type: loki, url: 'http://$HOST', secureJsonData: {token: 'Bearer ${TOKEN}'}}]")
		env.Create(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "points", Labels: fileLabel},
			StringData: map[string]string{"points.yaml": "contactPoints: [{name: ops, receivers: [{uid: ops, type: webhook, settings: {url: 'https://hooks.example.com/hunter2'}}]}]"},
		})
		const selectors = byFileLabel + "secretSelector: {matchLabels: {grafana_file: '1'}}\nenvFrom: [{secretRef: {name: env}}]\n"
		env.ExpectFailure(env.Apply(fileSet, selectors), "MembersFailed", "1 of 2")
		Expect(env.JSONPath(fileSet, "{.status.failures[0].message}")).To(ContainSubstring(`datasource "Loki": url has $HOST, which is not set`))
		env.ExpectReady(env.Apply(fileSet, selectors+"env: [{name: HOST, value: logs}]"))
		env.ExpectEvent(configMapNamed("loki"), "^Normal Recovered")
		Expect(datasourceWithUID(env, "loki")).To(And(HaveField("URL", "http://logs"), HaveField("SecureJSONData", HaveKeyWithValue("token", "Bearer hunter1"))))
		Expect(addresses(env, "ops")()).To(ConsistOf("hunter2"))

		env.ResetRequests()
		env.SetSecret("env-bbbbbbbbbb", map[string]string{"TOKEN": "hunter3"})
		Eventually(datasourceWithUID).WithArguments(env, "loki").Should(HaveField("SecureJSONData", HaveKeyWithValue("token", "Bearer hunter3")))
		env.ExpectReady(fileSet)
		Expect(grafanaWrites(env)).To(HaveLen(1))
		Expect(env.Kubectl("", "get", "hashboard,events", "-o", "yaml") + env.Log()).NotTo(ContainSubstring("hunter"))

		By("its Secret loses a value once no member reads it, and comes back if it is deleted")
		values := func(g Gomega) map[string][]byte {
			var list corev1.SecretList
			g.Expect(Kube.List(env.Ctx, &list, client.InNamespace(env.Namespace), client.HasLabels{api.SetLabel})).To(Succeed())
			g.Expect(list.Items).To(HaveLen(1))
			return list.Items[0].Data
		}
		env.ExpectReady(env.Apply(fileSet, selectors+"exclude: [{item: Loki}]"))
		Eventually(values).Should(ConsistOf(BeEquivalentTo("https://hooks.example.com/hunter2")))
		Expect(Kube.DeleteAllOf(env.Ctx, &corev1.Secret{}, client.InNamespace(env.Namespace), client.HasLabels{api.SetLabel})).To(Succeed())
		Eventually(values).Should(HaveLen(1))
		Expect(env.Org.Datasources()).To(BeEmpty())
	})

	It("tells another team that its datasource's name is taken, and that it has recovered only once it has", Label("matrix"), func() {
		env := Prepare(latest)
		tenant := env.In(env.NewNamespace())
		env.Options.Namespaces, env.Options.CrossNamespaceReaders = []string{env.Namespace, tenant.Namespace}, []string{env.Namespace}
		env.StartOperator()
		publishFile(env, "logs", datasourceFile("logs"))
		env.ExpectReady(env.Apply(fileSet, byFileLabel+"namespaceSelector: {}"))

		theirs := configMapNamed("theirs")
		publishFile(tenant, theirs.Name, "datasources: [{name: logs, uid: logs, type: tempo}]")
		tenant.ExpectEvent(theirs, "^Warning UIDConflict")
		publishFile(tenant, theirs.Name, "datasources: [{name: logs, uid: theirs, type: tempo}]")
		tenant.ExpectEvent(theirs, "^Warning TitleConflict")
		Expect(tenant.Events(theirs)).NotTo(ContainElement(ContainSubstring("Recovered")))
		Expect(env.Org.Datasources()).To(ConsistOf(HaveField("Type", "loki")))

		publishFile(tenant, theirs.Name, "datasources: [{name: traces, uid: theirs, type: tempo}]")
		tenant.ExpectEvent(theirs, "^Normal Recovered")
		Eventually(env.Org.Datasources).Should(ConsistOf(HaveField("Name", "logs"), HaveField("Name", "traces")))
	})

	It("holds a mass removal, and keeps an object whose member someone deletes", Label("matrix"), func() {
		env := Start(latest)
		publishFile(env, "many", datasourceFile("a", "b", "c", "d", "e", "f"))
		publishFile(env, "one", datasourceFile("one"))
		env.ExpectReady(env.Apply(fileSet, byFileLabel+"gracePeriod: 0s"))
		id := datasourceWithUID(env, "one").ID
		env.Kubectl("", "delete", "hbsrc", "--all")
		Eventually(func() string {
			return env.JSONPath(Ref{Kind: "GrafanaDatasource"}, "{.items[*].status.instances[0].uid}")
		}).Should(Equal("a b c d e f one"))
		Expect(datasourceWithUID(env, "one").ID).To(Equal(id))

		env.DeleteConfigMap("many")
		env.ExpectFailure(fileSet, "RemovalHeld", "6 of 7 resources")
		Consistently(env.Org.Datasources).Should(HaveLen(7))
		_, command, _ := strings.Cut(env.Ready(fileSet), "run: kubectl ")
		env.Kubectl("", strings.Fields(command)...)
		Eventually(env.Org.Datasources).Should(ConsistOf(HaveField("ID", id)))
	})

	It("doesn't call a broken file recovered while it reads no files", Label("matrix"), func() {
		env := Start(latest)
		publishFile(env, "broken", "datasources: [")
		env.ExpectFailure(env.Apply(fileSet, byFileLabel), "MembersFailed")
		env.Apply(fileSet, byFileLabel+"suspend: true")
		Eventually(env.Ready).WithArguments(fileSet).Should(ContainSubstring("Suspended"))
		env.ExpectFailure(env.Apply(fileSet, byFileLabel+"envFrom: [{secretRef: {name: absent}}]"), "SourceNotFound")
		Consistently(env.Events).WithArguments(configMapNamed("broken")).Should(ConsistOf(HavePrefix("Warning InvalidContent")))

		publishFile(env, "broken", datasourceFile("mended"))
		env.ExpectReady(env.Apply(fileSet, byFileLabel))
		env.ExpectEvent(configMapNamed("broken"), "^Normal Recovered")
	})

	It("follows a revert under superseded: Unlabel", Label("matrix"), func() {
		env := Start(latest)
		env.Apply(fileSet, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel}")
		for _, c := range []struct{ name, only string }{{genA, "a"}, {genB, "b"}, {genA, "a"}} {
			Expect(Kube.Apply(env.Ctx, applycorev1.ConfigMap(c.name, env.Namespace).WithLabels(map[string]string{"dashboard": "shop"}).
				WithData(map[string]string{"all.yaml": datasourceFile("both", c.only)}), client.FieldOwner("flux"))).To(Succeed())
			Eventually(env.Org.Datasources).Should(ConsistOf(HaveField("UID", "both"), HaveField("UID", c.only)))
			Eventually(func() []string { return labelled(env) }).Should(ConsistOf(c.name))
		}
	})

	It("deletes no superseded generation that another set reads", Label("matrix"), func() {
		env := Start(latest)
		const oldest = "shop-2222222222"
		publishFile(env, oldest, datasourceFile("oldest"))
		env.SetConfigMap(genA, map[string]string{"grafana_file": "1", "pinned": "1"}, map[string]string{"all.yaml": datasourceFile("pinned")})
		publishFile(env, genB, datasourceFile("new"))
		env.ExpectReady(env.Apply(Ref{Kind: fileSet.Kind, Name: "pinned"}, "configMapSelector: {matchLabels: {pinned: '1'}}"))
		env.ExpectReady(env.Apply(fileSet, "configMapSelector: {matchLabels: {grafana_file: '1'}, superseded: Delete}"))
		Eventually(env.ConfigMap).WithArguments(oldest).Should(BeNil())
		Consistently(env.ConfigMap).WithArguments(genA).ShouldNot(BeNil())
	})

	It("stays with its generation after a restore in another order", Label("matrix"), func() {
		env := Start(latest)
		publishFile(env, genA, datasourceFile("old"))
		publishFile(env, genB, datasourceFile("new"))
		env.ExpectReady(env.Apply(fileSet, byFileLabel))
		env.StopOperator()
		env.Kubectl("", "delete", "configmap", "--all")
		publishFile(env, genB, datasourceFile("new"))
		publishFile(env, genA, datasourceFile("old"))
		env.ForceDelete(fileSet)
		env.Apply(fileSet, byFileLabel)
		env.StartOperator()
		env.ExpectReady(fileSet)
		Expect(env.Org.Datasources()).To(ConsistOf(HaveField("UID", "new")))
	})

	It("makes rule groups of PrometheusRules, whose CRD may come and go", Label("matrix"), func() {
		UseOwnCluster(cluster.Options{})
		env := Prepare(latest)
		tenant := env.In(env.NewNamespace())
		env.Options.Namespaces, env.Options.CrossNamespaceReaders = nil, []string{env.Namespace}
		env.StartOperator()
		env.ExpectReady(env.Apply(Ref{Kind: "GrafanaDatasource", Name: "metrics"}, "{uid: prom, datasource: {type: prometheus}}"))
		env.Apply(fileSet, "{prometheusRuleSelector: {}, namespaceSelector: {}, datasourceRef: metrics, folder: Rules, gracePeriod: 0s}")
		env.ExpectFailure(fileSet, "SourceNotFound", "no CRD for PrometheusRules")

		env.Kubectl(prometheusRuleCRD, "apply", "-f", "-")
		env.Kubectl("", "wait", "--for=condition=Established", "crd/prometheusrules.monitoring.coreos.com")
		manifest := func(groups string) string {
			return "{apiVersion: monitoring.coreos.com/v1, kind: PrometheusRule, metadata: {name: node}, spec: {groups: [" + groups + "]}}"
		}
		const down, limited = "{name: node, rules: [{alert: Down, expr: up == 0}]}", "{name: limited, limit: 5, rules: [{alert: Slow, expr: slow}]}"
		tenant.Kubectl(manifest(down+","+limited), "apply", "-f", "-")
		Eventually(ruleTitles(env), time.Minute).Should(ConsistOf("Down"))
		Expect(env.FolderPath(env.Org.AlertRules()[0].FolderUID)).To(Equal("Rules > " + tenant.Namespace + " > node"))
		tenant.ExpectEvent(Ref{Kind: "PrometheusRule", Name: "node"}, `^Warning InvalidContent: .*rule group "limited": limit has no equivalent`)
		Expect(explained(tenant, Cluster.AdminKubeconfig, "prometheusrule/node").Reason).To(Equal("InvalidContent"))

		fixed := manifest(edited(down, "Down", "Gone"))
		tenant.Kubectl(fixed, "apply", "-f", "-")
		expectExit(execute(nil, fixed, Binary, "wait", "--kubeconfig", Cluster.AdminKubeconfig, "-n", tenant.Namespace, "-o", "json", "-"), 0, "GrafanaAlertRuleGroup")
		Expect(ruleTitles(env)()).To(ConsistOf("Gone"))

		env.Kubectl("", "delete", "crd", "prometheusrules.monitoring.coreos.com")
		env.ExpectFailure(fileSet, "SourceNotFound", "nothing is removed")
		Consistently(ruleTitles(env)).Should(ConsistOf("Gone"))
	})

	It("is what lint, diff, wait and explain say it is", func() {
		env := Start(latest)
		manifests := configMapManifest("name: files, labels: {grafana_file: '1'}", "all.yaml", edited(everyItem, "example.com/ops", "example.com/$value")) +
			secretManifest("env", "hunter2") + resourceManifest(fileSet.Kind, fileSet.Name, "configMapSelector: {matchLabels: {grafana_file: '1'}}, envFrom: [{secretRef: {name: env}}]")
		waitFor := func(manifests string, args ...string) commandResult {
			return execute(nil, manifests, Binary, append([]string{"wait", "--kubeconfig", Cluster.AdminKubeconfig, "-n", env.Namespace, "-"}, args...)...)
		}
		expectExit(runOffline(edited(manifests, "condition: A", "condition: B"), "lint", "-"), 1, `key all.yaml: rule group "disks": rule "Disk": condition names "B"`)
		diff := runDiff(env, manifests)
		expectExit(diff, 1, "create: 6, update: 0")
		Expect(diff.Out).NotTo(ContainSubstring("hunter2"))

		env.Kubectl(manifests, "apply", "-f", "-")
		expectExit(waitFor(manifests), 0)
		expectExit(runDiff(env, manifests), 0, noChanges)
		expectExit(waitFor(edited(manifests, "http://one", "http://two"), "--timeout=0"), 1, "spec.datasource")
		expectExit(waitFor(edited(manifests, "hunter2", "hunter3"), "--timeout=0"), 1, "has not passed the current secrets on")

		Expect(explainAs(env, Cluster.AdminKubeconfig, "hbps/files")).To(ContainSubstring("Ready, and listed only with --all: 6"))
		Expect(explained(env, Cluster.AdminKubeconfig, "cm/files")).To(And(HaveField("Ready", true), HaveField("Members", HaveLen(6))))
	})
})

var (
	fileSet   = Ref{Kind: "GrafanaProvisioningSet", Name: "files"}
	fileLabel = map[string]string{"grafana_file": "1"}
)

const byFileLabel = "configMapSelector: {matchLabels: {grafana_file: '1'}}\n"

const everyItem = `apiVersion: 1
datasources: [{name: Prometheus, type: prometheus, url: 'http://one', isDefault: true, editable: false}]
templates: [{name: short, template: '{{ define "short" }}{{ $x := .Status }}{{ $x }}{{ end }}'}]
muteTimes: [{name: sunday, time_intervals: [{weekdays: [sunday], years: [2030]}]}]
contactPoints: [{name: ops, receivers: [{uid: ops, type: webhook, settings: {url: 'https://hooks.example.com/ops'}}]}]
policies: [{orgId: 1, receiver: ops, routes: [{receiver: ops, matchers: [team = web], mute_time_intervals: [sunday]}]}]
groups:
- {name: disks, folder: Team, interval: 1m, rules: [
    {uid: disk, title: Disk, condition: A, data: [{refId: A, datasourceUid: PBFA97CFB590B2093, relativeTimeRange: {from: 600}, model: {expr: up}}]}]}
`

const prometheusRuleCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: prometheusrules.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: PrometheusRule, plural: prometheusrules}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

func configMapNamed(name string) Ref { return Ref{Kind: "ConfigMap", Name: name} }

func publishFile(env *Env, name, content string) {
	env.SetConfigMap(name, fileLabel, map[string]string{"all.yaml": content})
}

// datasourceFile has a datasource for each uid.
func datasourceFile(uids ...string) string {
	text := "apiVersion: 1\ndatasources:\n"
	for _, uid := range uids {
		text += fmt.Sprintf("- {name: %[1]s, uid: %[1]s, type: loki}\n", uid)
	}
	return text
}

func datasourceWithUID(env *Env, uid string) standin.Datasource {
	found, _ := env.Org.Datasource(uid)
	return found
}
