package gitops

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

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

var everyKind = map[string]states{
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
	"GrafanaLibraryPanel": {
		`json: '{"uid": "it", "type": "text", "title": "It"}'`, "Standby",
		"folderRef: absent", "FolderNotFound",
		"json: '{'", "InvalidContent",
	},
}

func get(w *World, ref Ref) *object {
	o := w.Object(ref)
	w.Expect(Kube.Get(w.Ctx, client.ObjectKeyFromObject(o), o)).To(Succeed())
	return o
}

// expectVerdicts waits for Argo CD's message to start so, and has both tools judge that very object.
func expectVerdicts(w *World, ref Ref, message, argo string, flux status.Status) {
	w.T.Helper()
	var captured *object
	var health string
	w.Eventually(func() (got string) {
		captured = get(w, ref)
		health, got = argoHealth(w.T, captured)
		return got
	}).Should(HavePrefix(message))
	w.Expect(health).To(Equal(argo), message)
	w.Expect(fluxHealth(w.T, captured)).To(Equal(flux), message)
}

func TestHealthOfEveryKindInEveryState(t *testing.T) {
	t.Parallel()
	const unseen = "Waiting for Hashboard"
	for kind := range schemas(t) {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w, s := Prepare(t, standin.Options{}), everyKind[kind]
			w.Expect(s).NotTo(BeZero(), "add this kind to everyKind")
			w.SetSecret("wrong", map[string]string{"token": "wrong"})
			w.SetConfigMap("it", map[string]string{"content": "sound"}, map[string]string{"it.json": JSON("it", "It")})
			it, second, ready := Ref{Kind: kind, Name: "it"}, Ref{Kind: kind, Name: "second"}, "Synced"
			if kind == "Grafana" {
				s.sound, ready = fmt.Sprintf(s.sound, w.Grafana.URL()), "Connected"
			}
			// change makes the spec the sound one with a patch, while no operator sees it.
			change := func(patch string) {
				w.StopOperator()
				w.Expect(Kube.Update(w.Ctx, withSpec(t, get(w, it), s.sound))).To(Succeed())
				w.Patch(it, "spec: {"+patch+"}")
				expectVerdicts(w, it, unseen, progressing, status.InProgressStatus)
				w.StartOperator()
			}

			w.Apply(it, s.sound)
			expectVerdicts(w, it, unseen, progressing, status.InProgressStatus)
			w.StartOperator()
			expectVerdicts(w, it, ready, healthy, status.CurrentStatus)
			expectVerdicts(w, w.Apply(second, s.sound), s.second, healthy, status.CurrentStatus)
			w.Delete(second)
			w.ExpectGone(second)

			change(s.waiting)
			expectVerdicts(w, it, s.waitingFor, progressing, status.InProgressStatus)
			change(s.failing)
			expectVerdicts(w, it, s.failingFor, degraded, status.FailedStatus)
			change("suspend: true")
			expectVerdicts(w, it, "Suspended", suspended, status.InProgressStatus)
			change("")
			expectVerdicts(w, it, ready, healthy, status.CurrentStatus)

			w.Patch(it, "metadata: {finalizers: [example.com/hold]}")
			w.Delete(it)
			expectVerdicts(w, it, "Being deleted", progressing, status.TerminatingStatus)
		})
	}
}

func withSpec(t *testing.T, o *object, spec string) *object {
	var fields map[string]any
	NewWithT(t).Expect(yaml.Unmarshal([]byte(spec), &fields)).To(Succeed())
	o.Object["spec"] = fields
	return o
}

// A check that takes any false condition for a failure would keep a Grafana's dashboards from ever being applied.
func TestConditionsBesideReadyLeaveAResourceHealthy(t *testing.T) {
	w := New(t, standin.Options{})
	conditions := func(ref Ref) func() []metav1.Condition {
		return func() []metav1.Condition { s, _ := w.Status(ref); return s.Conditions }
	}
	main := Grafana("main")
	w.Patch(main, "spec: {preferences: {homeDashboardUid: absent}}")
	w.Eventually(conditions(main)).Should(ContainElement(HaveField("Reason", "DashboardNotFound")))
	expectVerdicts(w, main, "Connected", healthy, status.CurrentStatus)

	shop := w.Apply(Dashboard("shop"), Inline("shop", "Shop")+"driftPolicy: Report\nresyncPeriod: 1s")
	w.ExpectReady(shop)
	w.Expect(w.Org.EditInBrowser("shop", func(json map[string]any) { json["title"] = "Edited" })).To(Succeed())
	w.Eventually(conditions(shop)).Should(ContainElement(HaveField("Type", "Drifted")))
	expectVerdicts(w, shop, "Synced", healthy, status.CurrentStatus)
}

func TestThePatchKeepsArgoCDsOtherSettings(t *testing.T) {
	t.Parallel()
	w := Prepare(t, standin.Options{})
	want := scripts(t)
	w.Expect(want).To(HaveLen(len(schemas(t))))
	want["resource.customizations"] = "theirs"

	w.SetConfigMap("argocd-cm", nil, map[string]string{"resource.customizations": "theirs"})
	w.Kubectl("", "patch", "configmap", "argocd-cm", "--patch-file", shipped("config/argocd/argocd-cm.yaml"))
	w.Expect(w.ConfigMap("argocd-cm").Data).To(Equal(want))

	dir := project(t, map[string]string{
		"install.yaml":       "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: gitops}, data: {resource.customizations: theirs}}",
		"kustomization.yaml": "{resources: [install.yaml], components: [argocd]}",
	})
	w.Expect(os.CopyFS(filepath.Join(dir, "argocd"), os.DirFS(shipped("config/argocd")))).To(Succeed())
	data, _, err := unstructured.NestedStringMap(build(t, dir)[0].Object, "data")
	w.Expect(data, err).To(Equal(want))
}
