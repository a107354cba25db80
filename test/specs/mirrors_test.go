package specs

import (
	"fmt"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/labels"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// servedShop returns an environment in which an original has put the dashboard shop in Grafana.
func servedShop() (*Env, standin.Dashboard) {
	GinkgoHelper()
	env := serveKinds(Prepare(latest), "GrafanaDashboard")
	applyOld(env, shop, Inline("shop", "Shop"))
	expectSynchronized(env, shop)
	return env, env.ExpectTitle("shop", "Shop")
}

func describeMirrors() {
	describeOldServiceAccounts()

	It("evaluates its original's Jsonnet", Label("jsonnet"), Matrix, func() {
		env := serveKinds(Prepare(latest), "GrafanaDashboard")
		applyOld(env, shop, `jsonnet: "(import 'grafonnet/grafana.libsonnet').dashboard.new(std.extVar('title'))"
envs: [{name: title, value: Shop, valueFrom: {}}]`)
		expectSynchronized(env, shop)
		env.ExpectTitle(string(getOld(env, shop).GetUID()), "Shop")
	})

	It("reports no failure if the operator stops while it is created", func() {
		env := Prepare(latest)
		env.Options.Mirrors.Kinds = []string{"GrafanaDashboard"}
		applyOld(env, shop, Inline("shop", "Shop"))
		expectQuietStop(env, `^POST .*/grafanadashboards$`)
	})

	It("follows its original through a bad edit, a restart and a deletion", func() {
		env := serveKinds(Prepare(latest), "GrafanaDashboard")
		env.SetConfigMap("shop", nil, map[string]string{"shop.json": `{"title": "Shop"}`})
		const good = "resyncPeriod: 1s\ninvented: 1\nconfigMapRef: {name: shop, key: shop.json, optional: true}\n"
		Expect(tryApplyOld(env, shop, map[string]string{"team": "a", "app.kubernetes.io/instance": "app"}, good)).To(Succeed())
		uid := string(getOld(env, shop).GetUID())
		Expect(expectSynchronized(env, shop)).To(And(HaveKeyWithValue("uid", uid), HaveKeyWithValue("conditions", HaveLen(1))))
		before := env.ExpectTitle(uid, "Shop")
		Expect(env.Get(shop).GetLabels()).To(Equal(map[string]string{"team": "a", mirrorLabel: "Active"}))
		Expect(getOld(env, shop).GetFinalizers()).To(BeEmpty())
		env.ExpectEvent(shop, "^Warning NotCarriedOver: spec.invented is not carried over")
		env.ExpectEvent(shop, "^Normal NotNeeded: spec.configMapRef.optional is not needed")

		By("keeping the dashboard through edits that are refused")
		for edit, message := range map[string]string{"jsonnet: '{}'": "exactly one of", "uid: not a uid": "spec.uid"} {
			applyOld(env, shop, good+edit)
			expectOldCondition(env, shop, "DashboardSynchronized", "False", message)
		}
		applyOld(env, shop, good)
		expectSynchronized(env, shop)

		By("reverting an edit of the mirror")
		env.Patch(shop, "spec: {driftPolicy: Ignore}")
		Eventually(env.JSONPath).WithArguments(shop, "{.spec.driftPolicy}").Should(BeEmpty())
		env.ExpectReady(shop)
		Expect(env.InGrafana(uid)).To(Equal(before))

		By("writing nothing after a restart")
		expectQuiet(env, uid)
		env.RestartOperator()
		env.ResetRequests()
		Eventually(env.CountRequests).WithArguments("GET", "/api/health").Should(BeNumerically(">=", 4))
		Eventually(env.CountRequests).WithArguments("GET", "/api/dashboards/uid/"+uid).ShouldNot(BeZero())
		Expect(env.Writes()).To(BeEmpty())

		By("removing the dashboard with the original")
		deleteOld(env, shop)
		Expect(oldExists(env, shop)).To(BeFalse(), "the deletion should not wait")
		env.ExpectGone(shop)
		Expect(env.Org.Dashboards()).To(BeEmpty())
	})

	It("is suspended without the flag and its rights, and then deleted with nothing lost", func() {
		env, before := servedShop()
		env.StopOperator()
		env.ResetRequests()
		env.Options.Mirrors.Kinds = nil
		env.StartOperatorAs(withRolesOnly(env))
		expectMirrorState(env, shop, "Unserved")
		Eventually(env.Ready).WithArguments(shop).Should(HavePrefix("Unknown Suspended"))

		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(env.InGrafana("shop")).To(Equal(before))
		Expect(env.KubeRequests()).NotTo(ContainElement(ContainSubstring("integreatly")))
	})

	It("leaves an object to grafana-operator for as long as that serves it too", func() {
		env := Prepare(latest)
		applyOld(env, shop, Inline("shop", "Shop")+"resyncPeriod: 1h")
		markSynced(env, shop, "")
		serveKinds(env, "GrafanaDashboard")
		expectSynchronized(env, shop)

		markSyncedAt(env, shop, time.Now(), "conditions: []")
		expectMirrorState(env, shop, "Contested")
		Expect(env.JSONPath(shop, "{.spec.suspend}")).To(Equal("true"))
		Expect(getOld(env, shop).Object["status"]).To(HaveKeyWithValue("conditions", BeEmpty()))
		Expect(getOld(env, shop).GetFinalizers()).To(HaveLen(1))
		env.ExpectEvent(shop, "^Warning BothOperators: grafana-operator serves this object too")

		By("resuming once grafana-operator has missed two resyncs")
		markSyncedAt(env, shop, time.Now(), "")
		patchOld(env, shop, "spec: {resyncPeriod: 1s}")
		expectSynchronized(env, shop)
		Expect(getOld(env, shop).GetFinalizers()).To(BeEmpty())
	})

	It("never overwrites a resource that has its name", func() {
		env := serveKinds(Prepare(latest), "GrafanaDashboard")
		env.ExpectReady(env.Apply(shop, Inline("mine", "Mine")))
		version := env.Get(shop).GetResourceVersion()
		applyOld(env, shop, Inline("shop", "Shop"))
		expectOldCondition(env, shop, "DashboardSynchronized", "False", "NotOwned", "is not a mirror")
		Expect(env.Get(shop).GetResourceVersion()).To(Equal(version))

		env.Delete(shop)
		expectSynchronized(env, shop)
		env.ExpectTitle("shop", "Shop")
	})

	Context("in further cases", Matrix, describeFurtherMirrors)
}

func describeFurtherMirrors() {
	It("follows the namespace list and the label selector, and resumes with no save", func() {
		env := Prepare(latest)
		other := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, other.Namespace)
		env.Options.Mirrors.Namespaces, env.Options.Mirrors.Selector = []string{env.Namespace}, labels.SelectorFromSet(labels.Set{"moved": "yes"})
		moved := map[string]string{"moved": "yes"}
		Expect(tryApplyOld(other, shop, moved, Inline("other", "Other"))).To(Succeed())
		Expect(tryApplyOld(env, Folder("team"), moved, "")).To(Succeed())
		applyOld(env, Dashboard("left"), Inline("left", "Left"))
		Expect(tryApplyOld(env, shop, moved, Inline("shop", "Shop"))).To(Succeed())
		serveKinds(env, "GrafanaDashboard")
		expectSynchronized(env, shop)
		before := env.InGrafana("shop")

		patchOld(env, shop, "metadata: {labels: {moved: 'no'}}")
		expectMirrorState(env, shop, "Unserved")
		markSyncedAt(env, shop, time.Now(), "conditions: []")
		patchOld(env, shop, "metadata: {labels: {moved: 'yes'}}")
		expectSynchronized(env, shop)
		Expect(env.InGrafana("shop")).To(Equal(before))
		Expect([]bool{other.Exists(shop), env.Exists(Folder("team")), env.Exists(Dashboard("left"))}).To(HaveEach(BeFalse()))
	})

	It("waits until it can read what grafana-operator recorded on the Grafanas", func() {
		env := Prepare(latest)
		team := Folder("team")
		Expect(env.Org.CreateFolder("recorded", "Team", "")).To(Succeed())
		applyOld(env, Grafana("old"), "{}")
		patchOldStatus(env, Grafana("old"), "folders: ["+env.Namespace+"/team/recorded]")
		applyOld(env, team, "title: Team")
		markSynced(env, team, "")

		credentials, account := withRolesOnly(env), "--serviceaccount="+env.Namespace+":limited"
		env.Kubectl("", "create", "role", "folders", "--verb=get,list,watch,create,patch", "--resource=grafanafolders.hashboard.dev,grafanafolders."+v5.group)
		env.Kubectl("", "create", "rolebinding", "folders", "--role=folders", account)
		env.Options.Mirrors.Kinds, env.Options.Mirrors.Retry = []string{"GrafanaFolder"}, 200*time.Millisecond
		env.StartOperatorAs(credentials)
		env.ExpectEvent(team, "^Warning GrafanasUnreadable")
		Expect(env.Exists(team)).To(BeFalse())

		env.Kubectl("", "create", "rolebinding", "mirrors", "--clusterrole=hashboard-mirrors", account)
		expectSynchronized(env, team)
		Expect(env.JSONPath(team, "{.spec.uid}")).To(Equal("recorded"))
	})

	It("takes a policy over only together with the routes that are in its tree", func() {
		env := Prepare(latest)
		policy, route := Ref{Kind: "GrafanaNotificationPolicy", Name: "main"}, Ref{Kind: "GrafanaNotificationPolicyRoute", Name: "shop"}
		receiver := "receiver: " + env.Org.DefaultPolicyTree().Receiver
		Expect(tryApplyOld(env, route, map[string]string{"policy": "main"}, receiver)).To(Succeed())
		applyOld(env, policy, "route: {"+receiver+", routeSelector: {matchLabels: {policy: main}}}")
		markSynced(env, policy, fmt.Sprintf("discoveredRoutes: [%[1]s/shop, %[1]s/deleted-since]", env.Namespace))

		serveKinds(env, policy.Kind)
		env.ExpectEvent(policy, "^Warning RouteNotServed: .*/shop")
		Expect(env.Exists(policy)).To(BeFalse())

		serveKinds(env, policy.Kind, route.Kind)
		expectSynchronized(env, policy)
		Expect(env.Org.PolicyTree().Routes).To(HaveLen(1))
	})

	It("is created again if it is deleted, and its dashboard stays", func() {
		env, before := servedShop()
		first := env.Get(shop).GetUID()
		env.Delete(shop)
		Eventually(func() string { return env.JSONPath(Dashboard(""), "{.items[*].metadata.uid}") }).ShouldNot(BeElementOf("", string(first)))
		env.ExpectReady(shop)
		Expect(env.InGrafana("shop").ID).To(Equal(before.ID))
	})

	It("keeps the dashboard of an original that is replaced, and removes that of one deleted while the operator was down", func() {
		env := serveKinds(Prepare(latest), "GrafanaDashboard")
		const withoutUID = `json: '{"title": "Shop"}'`
		applyOld(env, shop, withoutUID)
		uid := expectSynchronized(env, shop)["uid"].(string)
		before := env.InGrafana(uid)

		env.StopOperator()
		deleteOld(env, shop)
		applyOld(env, shop, withoutUID)
		env.StartOperator()
		Expect(expectSynchronized(env, shop)).To(HaveKeyWithValue("uid", uid))
		Expect(env.Org.Dashboards()).To(ConsistOf(before))

		env.StopOperator()
		deleteOld(env, shop)
		env.StartOperator()
		Eventually(env.Org.Dashboards).Should(BeEmpty())
	})

	for _, flag := range []string{"--server-side=true", "--server-side=false"} {
		It("gives way to a manifest after its original was pruned, with "+flag, func() {
			env := Prepare(latest)
			env.Options.SuccessorWait = time.Hour
			serveKinds(env, "GrafanaDashboard")
			applyOld(env, shop, "folder: A\n"+`json: '{"title": "Shop"}'`)
			uid := expectSynchronized(env, shop)["uid"].(string)
			before := env.InGrafana(uid)
			apply := func(fields string) {
				env.Kubectl("---\n"+`{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboard, metadata: {name: shop}, spec: {json: '{"title": "Shop"}', `+fields+"}}", "apply", flag, "-f", "-")
			}

			deleteOld(env, shop)
			Consistently(env.Exists, 1500*time.Millisecond).WithArguments(shop).Should(BeTrue())
			apply("folder: A")
			expectMirrorState(env, shop, "")
			Expect(env.Get(shop).GetAnnotations()).NotTo(HaveKey(ContainSubstring("argocd")))
			env.Options.SuccessorWait = 0
			env.RestartOperator()
			Consistently(env.Exists, 3*time.Second).WithArguments(shop).Should(BeTrue())
			Expect(env.InGrafana(uid)).To(Equal(before))

			By("letting the manifest remove a field that the mirror had")
			apply("")
			Eventually(env.FolderOf).WithArguments(uid).Should(Equal(env.Namespace))
		})
	}

	It("lets Helm upgrade and uninstall a release that grafana-operator has left its finalizer on", func() {
		env := Prepare(latest)
		chart := Files(map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
			"templates/dashboards.yaml": `{{ range .Values.names }}
---
apiVersion: {{ $.Values.group | default "grafana.integreatly.org" }}/v1beta1
kind: GrafanaDashboard
metadata: {name: {{ . }}}
spec: {instanceSelector: {}, json: '{"uid": "{{ . }}", "title": "{{ . }}"}'}
{{ end }}`,
		})
		helm := func(args ...string) {
			GinkgoHelper()
			command := exec.Command(cluster.Tool("helm"), append(args, "--namespace", env.Namespace, "--wait", "--timeout=30s")...)
			command.Env = []string{"HOME=" + GinkgoT().TempDir(), "KUBECONFIG=" + Cluster.AdminKubeconfig}
			output, err := command.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s", output)
		}
		helm("install", "app", chart, "--set", "names={a,b}")
		helm("install", "stuck", chart, "--set", "names={c}")
		for _, name := range []string{"a", "b", "c"} {
			markSynced(env, Dashboard(name), "")
		}
		deleteOld(env, Dashboard("c"))
		env.Options.SuccessorWait = 2 * time.Second
		serveKinds(env, "GrafanaDashboard")
		helm("uninstall", "stuck")
		before := env.ExpectTitle("a", "a")
		env.ExpectTitle("b", "b")

		helm("upgrade", "app", chart, "--set", "names={a}")
		env.ExpectTitle("b", "")
		helm("upgrade", "app", chart, "--set", "names={a},group=hashboard.dev", "--take-ownership")
		expectMirrorState(env, Dashboard("a"), "")
		Expect(env.InGrafana("a")).To(Equal(before))
		helm("uninstall", "app")
		env.ExpectTitle("a", "")
	})

	It("reports a folder and a datasource as grafana-operator does", func() {
		env := serveKinds(Prepare(latest), "GrafanaFolder", "GrafanaDatasource")
		Expect(env.Org.CreateFolder("by-hand", "Team", "")).To(Succeed())
		applyOld(env, Folder("team"), "title: Team")
		expectSynchronized(env, Folder("team"))
		expectOldCondition(env, Folder("team"), "FolderUIDMismatch", "True")
		Expect(env.Org.Folders()).To(HaveLen(1))

		loki := Ref{Kind: "GrafanaDatasource", Name: "loki"}
		const spec = "uid: loki\ndatasource: {name: Loki, type: loki}\n"
		applyOld(env, loki, spec+"instanceSelector: {matchLabels: {instance: none}}")
		Expect(expectOldCondition(env, loki, "NoMatchingInstance", "True")).To(And(HaveKeyWithValue("NoMatchingInstances", true), HaveKeyWithValue("uid", "")))
		applyOld(env, loki, spec)
		Expect(expectSynchronized(env, loki)).To(And(HaveKeyWithValue("uid", "loki"), HaveKeyWithValue("conditions", HaveLen(1)), Not(HaveKey("NoMatchingInstances"))))
		applyOld(env, loki, spec+"suspend: true")
		Expect(expectOldCondition(env, loki, "Suspended", "True")).To(HaveKeyWithValue("conditions", HaveLen(1)))
	})

	It("gives another tenant neither a Secret nor a dashboard", func() {
		env := Prepare(latest)
		tenant := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, tenant.Namespace)
		env.Patch(Grafana("main"), "spec: {allowedNamespaces: {}}")
		theirs := standin.Start(latest)
		DeferCleanup(theirs.Close)
		tenant.SetSecret("token", map[string]string{"token": standin.Token})
		// The tenant's Grafana even claims to have had the datasource.
		applyOld(tenant, Grafana("main"), fmt.Sprintf("external: {url: %q, apiKey: {name: token, key: token}}", theirs.URL()))
		patchOldStatus(tenant, Grafana("main"), "datasources: ["+env.Namespace+"/loki/loki]")
		serveKinds(env, "Grafana", "GrafanaDashboard", "GrafanaDatasource")
		expectOldCondition(tenant, Grafana("main"), "GrafanaReady", "True")

		loki := Ref{Kind: "GrafanaDatasource", Name: "loki"}
		applyOld(env, loki, "uid: loki\nallowCrossNamespaceImport: true\ndatasource: {name: Loki, type: loki, secureJsonData: {password: secret}}")
		expectSynchronized(env, loki)
		Expect(theirs.Org(1).Datasources()).To(BeEmpty())
		patchOld(env, loki, fmt.Sprintf("metadata: {annotations: {hashboard.dev/spec: 'instanceNamespaces: [%s, %s]'}}", env.Namespace, tenant.Namespace))
		Eventually(theirs.Org(1).Datasources).Should(HaveLen(1))

		applyOld(env, shop, Inline("shop", "Shop"))
		expectSynchronized(env, shop)
		applyOld(tenant, shop, Inline("shop", "Taken")+"allowCrossNamespaceImport: true\ninstanceSelector: {matchLabels: {instance: main}}")
		expectOldCondition(tenant, shop, "DashboardSynchronized", "False", "UIDConflict")
		Expect(env.InGrafana("shop").Title).To(Equal("Shop"))
	})

	It("is written by one shard, and moves with its original's label", func() {
		env := Prepare(latest)
		env.Options.Mirrors.Kinds = []string{"GrafanaDashboard"}
		rest, blue := env.Shard("!shard"), env.Shard("shard=blue")
		writesToOriginals := ContainElement(MatchRegexp("^PATCH .*integreatly"))
		applyOld(env, shop, Inline("shop", "Shop"))
		expectSynchronized(env, shop)
		before := env.InGrafana("shop")
		Expect(blue.KubeRequests()).NotTo(Or(writesToOriginals, ContainElement(MatchRegexp("^POST .*grafanadashboards"))))

		patchOld(env, shop, "metadata: {labels: {shard: blue}}")
		Eventually(func() map[string]string { return env.Get(shop).GetLabels() }).Should(HaveKey("shard"))
		rest.StopOperator()
		patchOld(env, shop, fmt.Sprintf("spec: {json: %q}", JSON("shop", "Blue")))
		expectSynchronized(env, shop)
		Expect(env.ExpectTitle("shop", "Blue").ID).To(Equal(before.ID))
		Expect(blue.KubeRequests()).To(writesToOriginals)
	})

	It("removes its dashboard when its namespace is deleted", func() {
		env := Prepare(latest)
		team := env.In(env.NewNamespace())
		env.Options.Namespaces, env.Options.SuccessorWait = append(env.Options.Namespaces, team.Namespace), 3*time.Second
		env.Patch(Grafana("main"), "spec: {allowedNamespaces: {}}")
		serveKinds(env, "GrafanaDashboard")
		applyOld(team, shop, Inline("shop", "Shop")+"allowCrossNamespaceImport: true")
		expectSynchronized(team, shop)
		env.Kubectl("", "delete", "namespace", team.Namespace, "--wait=false")
		env.ExpectTitle("shop", "")
	})
}
