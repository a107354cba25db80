package specs

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("The health checks of Argo CD and Flux", Label("gitops"), func() {
	Describe("judge every state", func() {
		const unseen = "Waiting for Hashboard"
		names := slices.Sorted(maps.Keys(schemas()))
		It("of kinds that all have their states listed", func() {
			Expect(slices.Sorted(maps.Keys(healthStates))).To(Equal(names))
		})
		for i, kind := range names {
			It("of a "+kind, Label(kind), MatrixUnless(i == Chosen("judge every state", len(names))), func() {
				env, s := Prepare(latest), healthStates[kind]
				Expect(s).NotTo(BeZero(), "add this kind to healthStates")
				kindFixtures[kind].prepare(env)
				env.SetSecret("wrong", map[string]string{"token": "wrong"})
				env.SetConfigMap("it", map[string]string{"content": "sound"}, map[string]string{"it.json": JSON("it", "It")})
				env.SetConfigMap("file", map[string]string{"content": "file"}, map[string]string{"it.yaml": "datasources: [{name: It, type: loki}, {name: Untyped, orgId: 2}]"})
				it, second, ready := Ref{Kind: kind, Name: "it"}, Ref{Kind: kind, Name: "second"}, "Synced"
				if kind == "Grafana" {
					s.sound, ready = fmt.Sprintf(s.sound, env.Grafana.URL()), "Connected"
				}
				// change makes the spec the sound one with a patch, while no operator sees it.
				change := func(patch string) {
					env.StopOperator()
					Expect(Kube.Update(env.Ctx, withSpec(env.Get(it), s.sound))).To(Succeed())
					env.Patch(it, "spec: {"+patch+"}")
					expectVerdicts(env, it, unseen, progressing, status.InProgressStatus)
					env.StartOperator()
				}

				env.Apply(it, s.sound)
				expectVerdicts(env, it, unseen, progressing, status.InProgressStatus)
				env.StartOperator()
				expectVerdicts(env, it, ready, healthy, status.CurrentStatus)
				expectVerdicts(env, env.Apply(second, s.sound), s.second, healthy, status.CurrentStatus)
				env.Delete(second)
				env.ExpectGone(second)

				change(s.waiting)
				expectVerdicts(env, it, s.waitingFor, progressing, status.InProgressStatus)
				change(s.failing)
				expectVerdicts(env, it, s.failingFor, degraded, status.FailedStatus)
				if _, canSuspend := schemas()[kind].Properties["suspend"]; canSuspend {
					change("suspend: true")
					expectVerdicts(env, it, "Suspended", suspended, status.InProgressStatus)
				}
				change("")
				expectVerdicts(env, it, ready, healthy, status.CurrentStatus)

				env.Patch(it, "metadata: {finalizers: [example.com/hold]}")
				env.Delete(it)
				expectVerdicts(env, it, "Being deleted", progressing, status.TerminatingStatus)
			})
		}
	})

	// A check that takes any false condition for a failure would keep a Grafana's dashboards from ever being applied.
	It("ignore the conditions beside Ready", func() {
		env := Start(latest)
		conditions := func(ref Ref) func() []metav1.Condition {
			return func() []metav1.Condition { s, _ := env.Status(ref); return s.Conditions }
		}
		main := Grafana("main")
		env.Patch(main, "spec: {preferences: {homeDashboardUid: absent}}")
		Eventually(conditions(main)).Should(ContainElement(HaveField("Reason", "DashboardNotFound")))
		expectVerdicts(env, main, "Connected", healthy, status.CurrentStatus)

		shop := env.Apply(Dashboard("shop"), Inline("shop", "Shop")+"driftPolicy: Report\nresyncPeriod: 1s")
		env.ExpectReady(shop)
		Expect(env.Org.EditInBrowser("shop", func(json map[string]any) { json["title"] = "Edited" })).To(Succeed())
		Eventually(conditions(shop)).Should(ContainElement(HaveField("Type", "Drifted")))
		expectVerdicts(env, shop, "Synced", healthy, status.CurrentStatus)
	})

	It("are installed without losing Argo CD's other settings", func() {
		env := Prepare(latest)
		want := scripts()
		Expect(want).To(HaveLen(len(schemas())))
		want["resource.customizations"] = "theirs"

		env.SetConfigMap("argocd-cm", nil, map[string]string{"resource.customizations": "theirs"})
		env.Kubectl("", "patch", "configmap", "argocd-cm", "--patch-file", shipped("config/argocd/argocd-cm.yaml"))
		Expect(env.ConfigMap("argocd-cm").Data).To(Equal(want))

		dir := project(map[string]string{
			"install.yaml":       "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: gitops}, data: {resource.customizations: theirs}}",
			"kustomization.yaml": "{resources: [install.yaml], components: [argocd]}",
		})
		Expect(os.CopyFS(filepath.Join(dir, "argocd"), os.DirFS(shipped("config/argocd")))).To(Succeed())
		data, _, err := unstructured.NestedStringMap(kustomizeBuild(dir)[0].Object, "data")
		Expect(data, err).To(Equal(want))
	})
})

// states has a spec for each state that the operator can put one kind in.
type states struct {
	// sound may hold %s, for the stand-in's address.
	sound string
	// A second resource with the sound spec is Ready with this reason.
	second string
	// waiting and failing are patches to sound, each with the reason that it leads to.
	waiting, waitingFor string
	failing, failingFor string
}

var healthStates = map[string]states{
	"Grafana": {
		"external: {url: '%s', apiKey: {name: main, key: token}}", "Connected",
		"external: {apiKey: {name: absent}}", "SourceNotFound",
		"external: {apiKey: {name: wrong}}", "Unauthorized",
	},
	"GrafanaDashboard": {
		Inline("it", "It"), "Standby",
		"folderRef: absent", "FolderNotFound",
		"json: '{'", "InvalidContent",
	},
	"GrafanaDashboardSet": {
		"configMapSelector: {matchLabels: {content: sound}}", "Synced",
		"folderRef: absent", "FolderNotFound",
		"patches: [{op: remove, path: /absent}]", "MembersFailed",
	},
	"GrafanaProvisioningSet": {
		"configMapSelector: {matchLabels: {content: file}}", "Synced",
		"envFrom: [{secretRef: {name: absent}}]", "SourceNotFound",
		"orgId: 2", "MembersFailed",
	},
	"GrafanaDatasource": {
		"{uid: it, datasource: {name: It, type: loki}}", "Standby",
		"valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: absent, key: url}}}]", "SourceNotFound",
		"valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: main, key: absent}}}]", "KeyNotFound",
	},
	"GrafanaFolder": {
		"{uid: it, title: It}", "Standby",
		"parentFolderRef: absent", "FolderNotFound",
		"permissions: '{'", "InvalidSpec",
	},
	"GrafanaTeam": {
		"{name: it, members: [admin]}", "Standby",
		"instanceSelector: {matchLabels: {instance: absent}}", "NoMatchingInstance",
		"members: ['']", "InvalidSpec",
	},
	"GrafanaLibraryPanel": {
		`json: '{"uid": "it", "type": "text", "title": "It"}'`, "Standby",
		"folderRef: absent", "FolderNotFound",
		"json: '{'", "InvalidContent",
	},
	"GrafanaAlertRuleGroup": {
		rules("{title: It, condition: A, data: [{refId: A, datasourceUid: metrics, relativeTimeRange: {from: 600}, model: {expr: up}}]}"), "Synced",
		"folderRef: absent", "FolderNotFound",
		"interval: soon", "InvalidSpec",
	},
	"GrafanaContactPoint": {
		"{name: it, type: webhook, settings: {url: '" + fixtureHook + "'}}", "Standby",
		"valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: absent, key: url}}}]", "SourceNotFound",
		"valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: main, key: absent}}}]", "KeyNotFound",
	},
	"GrafanaServiceAccount": {
		"{instanceName: main, name: it, role: Viewer}", "Standby",
		"instanceName: absent", "NoMatchingInstance",
		"name: ' it'", "InvalidSpec",
	},
	"GrafanaManifest": {
		playlistSpec("it", "It"), "Standby",
		"patch: {scripts: [], env: [{name: A, valueFrom: {secretKeyRef: {name: absent, key: a}}}]}", "SourceNotFound",
		"template: {apiVersion: iam.grafana.app/v0alpha1}", "NotAllowed",
	},
	"GrafanaMuteTiming": {
		"name: it\n" + weekdays("sunday"), "Standby",
		"instanceSelector: {matchLabels: {instance: absent}}", "NoMatchingInstance",
		weekdays("someday"), "InvalidSpec",
	},
	"GrafanaNotificationTemplate": {
		"{name: it, template: It}", "Standby",
		"instanceSelector: {matchLabels: {instance: absent}}", "NoMatchingInstance",
		"template: '{{ if'", "InvalidSpec",
	},
	"GrafanaNotificationPolicy": {
		"route: {receiver: ops}", "Standby",
		"route: {receiver: absent}", "ContactPointNotFound",
		"route: {group_wait: soon}", "InvalidSpec",
	},
	"GrafanaNotificationPolicyRoute": {
		titledRoute("It"), "Synced",
		"mute_time_intervals: [absent]", "MuteTimingNotFound",
		"group_wait: soon", "InvalidSpec",
	},
}

// expectVerdicts waits for Argo CD's message to start so, and has both tools judge that very object.
func expectVerdicts(env *Env, ref Ref, message, argo string, flux status.Status) {
	GinkgoHelper()
	var captured *object
	var health string
	Eventually(func() (got string) {
		captured = env.Get(ref)
		health, got = argoHealth(captured)
		return got
	}).Should(HavePrefix(message))
	Expect(health).To(Equal(argo), message)
	Expect(fluxHealth(captured)).To(Equal(flux), message)
}

func withSpec(o *object, spec string) *object {
	var fields map[string]any
	Expect(yaml.Unmarshal([]byte(spec), &fields)).To(Succeed())
	o.Object["spec"] = fields
	return o
}
