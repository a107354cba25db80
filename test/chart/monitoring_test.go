package chart

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hashboard.dev/hashboard/test/cluster"
)

func TestMonitoringEqualsKustomize(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	out, err := exec.CommandContext(t.Context(), cluster.Tool("kustomize"), "build", filepath.Join(cluster.Root(), "config", "monitoring")).Output()
	g.Expect(err).NotTo(HaveOccurred())
	got := render(t, system, "monitoring: {serviceMonitor: {enabled: true}, rules: {enabled: true}, dashboard: {enabled: true}}")
	want := parse(t, string(out))
	g.Expect(got).To(HaveLen(len(render(t, system, "")) + len(want)))
	for _, object := range want {
		object.SetNamespace(system)
		if object.GetKind() == "ConfigMap" {
			object.SetName("hashboard-dashboard") // Helm edits it in place, so it needs no hash
		}
		key := object.GetKind() + "/" + system + "/" + object.GetName()
		g.Expect(got).To(HaveKey(key))
		g.Expect(unmarked(got[key])).To(BeComparableTo(unmarked(object)), "%s: run `make generate`", key)
	}
}

func TestMonitoringValues(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	all := render(t, "ops", `
monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  rules: {enabled: true, labels: {release: "1.10"}}
  dashboard: {enabled: true, namespace: grafana, labels: {shard: a}, spec: {folder: Operators, instanceSelector: {}}}`)
	monitor, dashboard := all["ServiceMonitor/ops/hashboard"], all["GrafanaDashboard/grafana/hashboard"]
	g.Expect(monitor.GetLabels()).To(HaveKeyWithValue("release", "prometheus"))
	g.Expect(monitor.Object["spec"]).To(HaveKeyWithValue("namespaceSelector", HaveKeyWithValue("matchNames", ConsistOf("ops"))))
	g.Expect(all["PrometheusRule/ops/hashboard"].GetLabels()).To(HaveKeyWithValue("release", "1.10"))
	g.Expect(dashboard.GetLabels()).To(HaveKeyWithValue("shard", "a"))
	g.Expect(dashboard.Object["spec"]).To(And(HaveKeyWithValue("folder", "Operators"), HaveKey("instanceSelector"), HaveKey("configMapSelector")))
	g.Expect(all).To(HaveKey("ConfigMap/grafana/hashboard-dashboard"))
}

// Two shards in one namespace: each Service and ServiceMonitor leads to its own pods, and no object is in both.
func TestShardsShareNothing(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	seen := map[string]bool{}
	for _, selector := range []string{"", "!shard", "shard in (a, b)"} {
		all := render(t, system, "{watchLabelSelector: '"+selector+"', crds: {install: false}, monitoring: {serviceMonitor: {enabled: true}}}")
		byKind := map[string]*unstructured.Unstructured{}
		for key, object := range all {
			g.Expect(seen).NotTo(HaveKey(key))
			seen[key], byKind[object.GetKind()] = true, object
		}
		field := func(kind, path string) any {
			value, found, err := unstructured.NestedFieldNoCopy(byKind[kind].Object, strings.Split(path, "/")...)
			g.Expect(found, err).To(BeTrue(), path)
			return value
		}
		name := byKind["Deployment"].GetName()
		own := map[string]any{"app.kubernetes.io/name": name}
		g.Expect([]any{
			field("Deployment", "spec/template/metadata/labels"), field("Deployment", "spec/selector/matchLabels"),
			field("Service", "spec/selector"), field("ServiceMonitor", "spec/selector/matchLabels"),
		}).To(HaveEach(Equal(own)))
		g.Expect(byKind["Service"].GetLabels()).To(HaveKeyWithValue("app.kubernetes.io/name", name))
		g.Expect(byKind["Service"].GetName()).To(HavePrefix("hashboard-metrics"), "the alert rules know the job by it")
		g.Expect(field("Deployment", "spec/template/spec/serviceAccountName")).To(Equal(byKind["ServiceAccount"].GetName()))
		if selector != "" {
			g.Expect(field("Deployment", "spec/template/spec/containers")).To(ConsistOf(HaveKeyWithValue("args", ContainElement("--watch-label-selector="+selector))))
		}
	}
}
