package chart

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/cli"
	"hashboard.dev/hashboard/test/cluster"
)

func TestLint(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(helm(t, offline, "", "lint", "--strict", chart)).To(ContainSubstring("0 chart(s) failed"))
}

// Whole objects, so the pod's image, security, probes and leader election can't drift from config/.
func TestEqualsKustomize(t *testing.T) {
	t.Parallel()
	for overlay, values := range map[string]string{"default": "", "namespaced": "watchNamespaces: [a, b]"} {
		t.Run(overlay, func(t *testing.T) {
			g := NewWithT(t)
			out, err := exec.CommandContext(t.Context(), cluster.Tool("kustomize"),
				"build", filepath.Join(cluster.Root(), "config", overlay)).Output()
			g.Expect(err).NotTo(HaveOccurred())
			want, got := parse(t, string(out)), render(t, system, values)
			delete(want, "Namespace//"+system)

			const hint = "run `make generate`, or make the same change in charts/hashboard/templates"
			g.Expect(slices.Collect(maps.Keys(got))).To(ConsistOf(slices.Collect(maps.Keys(want))), hint)
			for key := range want {
				g.Expect(unmarked(got[key])).To(BeComparableTo(unmarked(want[key])), "%s: %s", key, hint)
			}
		})
	}
}

// unmarked drops what says who installed an object.
func unmarked(object *unstructured.Unstructured) map[string]any {
	for field, prefix := range map[string]string{"labels": "app.kubernetes.io/", "annotations": "helm.sh/"} {
		pairs, _, _ := unstructured.NestedMap(object.Object, "metadata", field)
		maps.DeleteFunc(pairs, func(key string, _ any) bool { return strings.HasPrefix(key, prefix) })
		if len(pairs) == 0 {
			pairs = nil
		}
		object.Object["metadata"].(map[string]any)[field] = pairs
	}
	return object.Object
}

func TestNamespacedNeedsNothingClusterWide(t *testing.T) {
	t.Parallel()
	// Names that YAML would take for a number and a boolean.
	all := render(t, "123", `{watchNamespaces: ["true"], crds: {install: false}}`)
	g := NewWithT(t)
	g.Expect(all).To(HaveKey("Role/true/hashboard"))
	for key, object := range all {
		g.Expect(object.GetNamespace()).To(BeElementOf("123", "true"), key)
	}
}

func TestAggregationCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(slices.Collect(maps.Keys(render(t, system, "rbac: {aggregate: false}")))).To(And(
		ContainElement("ClusterRole//hashboard"), Not(ContainElement(BeElementOf("ClusterRole//hashboard-view", "ClusterRole//hashboard-edit")))))
}

func TestValuesReachThePodAsText(t *testing.T) {
	t.Parallel()
	const scheduling = `
imagePullSecrets: [{name: pull}]
nodeSelector: {spot: "true"}
tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 3600000}]
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
priorityClassName: "007"
`
	const text = "{{ .Release.Name }} \"a\": b # c\n---\nd"
	g := NewWithT(t)
	quoted, err := json.Marshal(text)
	g.Expect(err).NotTo(HaveOccurred())
	deployment := render(t, system, scheduling+strings.ReplaceAll(`
replicas: 0
image: {repository: "registry.example.com:5000/hashboard", tag: "1.10", pullPolicy: Never}
resources: {limits: {memory: null, cpu: 2}}
podLabels: {version: "1.10"}
podAnnotations: {note: TEXT}
env: [{name: A, value: TEXT}, {name: B, value: "no"}]
extraArgs: [TEXT]
`, "TEXT", string(quoted))).deployment(t, system)

	g.Expect(deployment.Replicas).To(HaveValue(BeZero()))
	pod := deployment.Template
	g.Expect(pod.Labels).To(Equal(map[string]string{"app.kubernetes.io/name": "hashboard", "version": "1.10"}))
	g.Expect(pod.Annotations).To(Equal(map[string]string{"note": text}))

	container := pod.Spec.Containers[0]
	g.Expect(container.Image).To(Equal("registry.example.com:5000/hashboard:1.10"))
	g.Expect(container.ImagePullPolicy).To(Equal(corev1.PullNever))
	g.Expect(container.Resources.Limits).To(And(HaveLen(1), HaveKey(corev1.ResourceCPU)))
	g.Expect(container.Env).To(Equal([]corev1.EnvVar{{Name: "A", Value: text}, {Name: "B", Value: "no"}}))
	g.Expect(container.Args[len(container.Args)-1]).To(Equal(text))

	want := corev1.PodSpec{
		Containers: pod.Spec.Containers, SecurityContext: pod.Spec.SecurityContext, ServiceAccountName: "hashboard",
	}
	g.Expect(yaml.UnmarshalStrict([]byte(scheduling), &want)).To(Succeed())
	g.Expect(pod.Spec).To(Equal(want))
}

func TestDigestReplacesTag(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + strings.Repeat("a", 64)
	pod := render(t, system, "image: {tag: v1, digest: '"+digest+"'}").deployment(t, system).Template.Spec
	NewWithT(t).Expect(pod.Containers[0].Image).To(Equal("hashboard@" + digest))
}

func TestOperatorAcceptsEveryFlag(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	flags := map[string]any{
		"crossNamespaceReaders": []string{"a", "b"}, "allowDownloadFrom": []string{"10.0.0.0/8", "*.example.com"},
		"grafanaComUrl": "https://mirror.example.com", "maxConcurrentReconciles": 3, "zapLogLevel": "debug",
		"defaultResyncPeriod": "1h30m", "probeInterval": "1.5s", "successorWait": "0s", "cleanupTimeout": "2h",
		"leaderElectionLeaseDuration": "30s",
	}
	var schema struct {
		Properties map[string]struct{ Properties map[string]any }
	}
	text, err := os.ReadFile(filepath.Join(chart, "values.schema.json"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal(text, &schema)).To(Succeed())
	g.Expect(slices.Sorted(maps.Keys(flags))).To(Equal(slices.Sorted(maps.Keys(schema.Properties["flags"].Properties))))

	values, err := json.Marshal(map[string]any{"flags": flags})
	g.Expect(err).NotTo(HaveOccurred())
	args := render(t, system, string(values)).deployment(t, system).Template.Spec.Containers[0].Args
	run, rest, err := cli.New(nil).Find(args)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(run.ParseFlags(rest)).To(Succeed())
	g.Expect(run.Flags().NFlag()).To(Equal(len(flags)+3), "with leader election, metrics and probes")
	g.Expect(run.Flags().GetStringSlice("allow-download-from")).To(Equal(flags["allowDownloadFrom"]))
	g.Expect(run.Flags().GetInt("max-concurrent-reconciles")).To(Equal(3))
}

func TestSchemaRejectsMistakes(t *testing.T) {
	t.Parallel()
	for values, culprit := range map[string]string{
		"watchLabelSelector: 'shard: blue'":      "watchLabelSelector",
		"monitoring: {rules: {enable: true}}":    "enable",
		"replicaCount: 2":                        "replicaCount",
		"image: {tga: v1}":                       "tga",
		"image: {tag: 1.10}":                     "tag",
		"flags: {probeIntervall: 1s}":            "probeIntervall",
		"flags: {cleanupTimeout: 1d}":            "cleanupTimeout",
		"resources: {limits: {memroy: 1Gi}}":     "memroy",
		"env: [{name: A, value: true}]":          "env",
		"tolerations: [{efect: NoSchedule}]":     "efect",
		"watchNamespaces: [a, a]":                "watchNamespaces",
		`watchNamespaces: [""]`:                  "watchNamespaces",
		"podLabels: {app.kubernetes.io/name: x}": "app.kubernetes.io/name",
	} {
		_, err := template(t, system, values)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("schema"), ContainSubstring(culprit))), values)
	}
}
