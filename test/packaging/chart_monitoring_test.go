package packaging

import (
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hashboard.dev/hashboard/test/cluster"
)

var _ = Describe("The chart's monitoring", Label("chart"), func() {
	It("renders the same objects as kustomize", func() {
		out, err := exec.Command(cluster.Tool("kustomize"), "build", filepath.Join(cluster.Root(), "config", "monitoring")).Output()
		Expect(err).NotTo(HaveOccurred())
		got := render(system, "monitoring: {serviceMonitor: {enabled: true}, rules: {enabled: true}, dashboard: {enabled: true}}")
		want := parse(string(out))
		Expect(got).To(HaveLen(len(render(system, "")) + len(want)))
		for _, object := range want {
			object.SetNamespace(system)
			if object.GetKind() == "ConfigMap" {
				object.SetName("hashboard-dashboard") // Helm edits it in place, so it needs no hash
			}
			key := object.GetKind() + "/" + system + "/" + object.GetName()
			Expect(got).To(HaveKey(key))
			Expect(unmarked(got[key])).To(BeComparableTo(unmarked(object)), "%s: run `make generate`", key)
		}
	})

	It("takes labels, a namespace and a spec from the values", func() {
		all := render("ops", `
monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  rules: {enabled: true, labels: {release: "1.10"}}
  dashboard: {enabled: true, namespace: grafana, labels: {shard: a}, spec: {folder: Operators, instanceSelector: {}}}`)
		monitor, dashboard := all["ServiceMonitor/ops/hashboard"], all["GrafanaDashboard/grafana/hashboard"]
		Expect(monitor.GetLabels()).To(HaveKeyWithValue("release", "prometheus"))
		Expect(monitor.Object["spec"]).To(HaveKeyWithValue("namespaceSelector", HaveKeyWithValue("matchNames", ConsistOf("ops"))))
		Expect(all["PrometheusRule/ops/hashboard"].GetLabels()).To(HaveKeyWithValue("release", "1.10"))
		Expect(dashboard.GetAnnotations()).To(HaveKeyWithValue("argocd.argoproj.io/sync-wave", "1"), "Argo CD must delete it before the operator")
		Expect(dashboard.GetLabels()).To(HaveKeyWithValue("shard", "a"))
		Expect(dashboard.Object["spec"]).To(And(HaveKeyWithValue("folder", "Operators"), HaveKey("instanceSelector"), HaveKey("configMapSelector")))
		Expect(all).To(HaveKey("ConfigMap/grafana/hashboard-dashboard"))
	})

	// Two shards in one namespace: each Service and ServiceMonitor leads to its own pods, and no object is in both.
	It("shares no object between shards", func() {
		seen := map[string]bool{}
		for _, selector := range []string{"", "!shard", "shard in (a, b)"} {
			all := render(system, "{watchLabelSelector: '"+selector+"', crds: {install: false}, monitoring: {serviceMonitor: {enabled: true}}, "+
				"podDisruptionBudget: {enabled: true}, networkPolicy: {enabled: true}}")
			byKind := map[string]*unstructured.Unstructured{}
			for key, object := range all {
				Expect(seen).NotTo(HaveKey(key))
				seen[key], byKind[object.GetKind()] = true, object
			}
			field := func(kind, path string) any {
				value, found, err := unstructured.NestedFieldNoCopy(byKind[kind].Object, strings.Split(path, "/")...)
				Expect(found, err).To(BeTrue(), path)
				return value
			}
			name := byKind["Deployment"].GetName()
			own := map[string]any{"app.kubernetes.io/name": name}
			Expect([]any{
				field("Deployment", "spec/template/metadata/labels"), field("Deployment", "spec/selector/matchLabels"),
				field("Service", "spec/selector"), field("ServiceMonitor", "spec/selector/matchLabels"),
				field("PodDisruptionBudget", "spec/selector/matchLabels"), field("NetworkPolicy", "spec/podSelector/matchLabels"),
			}).To(HaveEach(Equal(own)))
			Expect(byKind["Service"].GetLabels()).To(HaveKeyWithValue("app.kubernetes.io/name", name))
			Expect(byKind["Service"].GetName()).To(HavePrefix("hashboard-metrics"), "the alert rules know the job by it")
			Expect(field("Deployment", "spec/template/spec/serviceAccountName")).To(Equal(name))
			Expect(all).To(HaveKey("ServiceAccount/" + system + "/" + name))
			if selector != "" {
				Expect(field("Deployment", "spec/template/spec/containers")).To(ConsistOf(HaveKeyWithValue("args", ContainElement("--watch-label-selector="+selector))))
			}
		}
	})
})
