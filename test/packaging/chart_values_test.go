package packaging

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/cli"
	"hashboard.dev/hashboard/test/cluster"
)

var _ = Describe("The chart", Label("chart"), func() {
	It("passes helm lint", func() {
		Expect(helm(offline, "", "lint", "--strict", chart)).To(ContainSubstring("0 chart(s) failed"))
	})

	// Whole objects, so the pod's image, security, probes and leader election can't drift from config/.
	Describe("renders the same objects as kustomize", func() {
		for overlay, values := range map[string]string{"default": "", "namespaced": "watchNamespaces: [a, b]"} {
			It("for config/"+overlay, func() {
				out, err := exec.Command(cluster.Tool("kustomize"),
					"build", filepath.Join(cluster.Root(), "config", overlay)).Output()
				Expect(err).NotTo(HaveOccurred())
				want, got := parse(string(out)), render(system, values)
				delete(want, "Namespace//"+system)

				const hint = "run `make generate`, or make the same change in charts/hashboard/templates"
				Expect(slices.Collect(maps.Keys(got))).To(ConsistOf(slices.Collect(maps.Keys(want))), hint)
				for key := range want {
					Expect(unmarked(got[key])).To(BeComparableTo(unmarked(want[key])), "%s: %s", key, hint)
				}
			})
		}
	})

	It("needs nothing cluster-wide under watchNamespaces", func() {
		// Names that YAML would take for a number and a boolean.
		all := render("123", `{watchNamespaces: ["true"], crds: {install: false}}`)
		Expect(all).To(HaveKey("Role/true/hashboard"))
		for key, object := range all {
			Expect(object.GetNamespace()).To(BeElementOf("123", "true"), key)
		}
	})

	It("grants no access to appliers if they aren't followed", func() {
		Expect(render(system, "")).To(HaveKey("ClusterRole//hashboard-appliers"))
		Expect(render(system, "flags: {followAppliers: false}")).NotTo(HaveKey(ContainSubstring("appliers")))
	})

	It("grants rights on grafana-operator's kinds only if they are served", func() {
		all := render(system, "flags: {grafanaOperatorKinds: all}")
		Expect(all).To(HaveKey("ClusterRoleBinding//hashboard-mirrors"))
		Expect(all.deployment(system).Template.Spec.Containers[0].Args).To(ContainElement("--grafana-operator-kinds=all"))
		Expect(render(system, "{watchNamespaces: [a], flags: {grafanaOperatorKinds: [GrafanaDashboard]}}")).To(And(
			HaveKey("RoleBinding/a/hashboard-mirrors"), Not(HaveKey(HavePrefix("ClusterRole")))))
	})

	It("gives a shard an account of its own for useKubeAuth, and tokens of no other", func() {
		all := render(system, "watchLabelSelector: shard=blue")
		shard := fmt.Sprintf("-%.4x", sha256.Sum256([]byte("shard=blue")))
		account := "hashboard-kube-auth" + shard
		Expect(json.Marshal(all["Deployment/"+system+"/hashboard"+shard])).To(ContainSubstring(`"--kube-auth-service-account=` + account + `"`))
		Expect(all).To(HaveKey("ServiceAccount/" + system + "/" + account))
		Expect(all["Role/"+system+"/"+account].Object["rules"]).To(ConsistOf(HaveKeyWithValue("resourceNames", ConsistOf(account))))
	})

	It("can leave out the aggregated roles", func() {
		Expect(slices.Collect(maps.Keys(render(system, "rbac: {aggregate: false}")))).To(And(
			ContainElement("ClusterRole//hashboard"), Not(ContainElement(BeElementOf("ClusterRole//hashboard-view", "ClusterRole//hashboard-edit")))))
	})

	It("passes values to the pod as text", func() {
		const scheduling = `
imagePullSecrets: [{name: pull}]
nodeSelector: {spot: "true"}
tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 3600000}]
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
priorityClassName: "007"
`
		const text = "{{ .Release.Name }} \"a\": b # c\n---\nd"
		quoted, err := json.Marshal(text)
		Expect(err).NotTo(HaveOccurred())
		deployment := render(system, scheduling+strings.ReplaceAll(`
replicas: 0
image: {repository: "registry.example.com:5000/hashboard", tag: "1.10", pullPolicy: Never}
resources: {limits: {memory: null, cpu: 2}}
podLabels: {version: "1.10"}
podAnnotations: {note: TEXT}
env: [{name: A, value: TEXT}, {name: B, value: "no"}]
extraArgs: [TEXT]
`, "TEXT", string(quoted))).deployment(system)

		Expect(deployment.Replicas).To(HaveValue(BeZero()))
		pod := deployment.Template
		Expect(pod.Labels).To(Equal(map[string]string{"app.kubernetes.io/name": "hashboard", "version": "1.10"}))
		Expect(pod.Annotations).To(Equal(map[string]string{"note": text}))

		container := pod.Spec.Containers[0]
		Expect(container.Image).To(Equal("registry.example.com:5000/hashboard:1.10"))
		Expect(container.ImagePullPolicy).To(Equal(corev1.PullNever))
		Expect(container.Resources.Limits).To(And(HaveLen(1), HaveKey(corev1.ResourceCPU)))
		Expect(container.Env).To(Equal([]corev1.EnvVar{{Name: "A", Value: text}, {Name: "B", Value: "no"}}))
		Expect(container.Args[len(container.Args)-1]).To(Equal(text))

		want := corev1.PodSpec{
			Containers: pod.Spec.Containers, SecurityContext: pod.Spec.SecurityContext, ServiceAccountName: "hashboard",
		}
		Expect(yaml.UnmarshalStrict([]byte(scheduling), &want)).To(Succeed())
		Expect(pod.Spec).To(Equal(want))
	})

	It("uses an image's digest in place of its tag", func() {
		digest := "sha256:" + strings.Repeat("a", 64)
		pod := render(system, "image: {tag: v1, digest: '"+digest+"'}").deployment(system).Template.Spec
		Expect(pod.Containers[0].Image).To(Equal("hashboard@" + digest))
	})

	It("refuses a repository that would give the image two tags", func() {
		digest := "sha256:" + strings.Repeat("a", 64)
		for _, repository := range []string{"hashboard:v1", "registry.example.com:5000/hashboard:v1", "hashboard@" + digest} {
			_, err := template(system, "{crds: {install: false}, image: {repository: '"+repository+"'}}")
			Expect(err).To(MatchError(ContainSubstring("set image.tag or image.digest")), repository)
		}
		pod := render(system, "image: {repository: 'hashboard:v1', digest: '"+digest+"'}").deployment(system).Template.Spec
		Expect(pod.Containers[0].Image).To(Equal("hashboard:v1@" + digest))
	})

	It("sets only flags that the operator accepts", func() {
		flags := map[string]any{
			"crossNamespaceReaders": []string{"a", "b"}, "allowDownloadFrom": []string{"10.0.0.0/8", "*.example.com"},
			"grafanaComUrl": "https://mirror.example.com", "maxConcurrentReconciles": 3, "zapLogLevel": "debug",
			"defaultResyncPeriod": "1h30m", "probeInterval": "1.5s", "successorWait": "0s", "cleanupTimeout": "2h",
			"leaderElectionLeaseDuration": "30s", "followAppliers": false, "argocdClusterNames": []string{"prod", "https://prod.example.com"},
			"grafanaOperatorKinds": []string{"Grafana", "GrafanaDashboard"}, "grafanaOperatorNamespaces": []string{"a"}, "grafanaOperatorLabelSelector": "a=b,!c",
		}
		var schema struct {
			Properties map[string]struct{ Properties map[string]any }
		}
		text, err := os.ReadFile(filepath.Join(chart, "values.schema.json"))
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(text, &schema)).To(Succeed())
		Expect(slices.Sorted(maps.Keys(flags))).To(Equal(slices.Sorted(maps.Keys(schema.Properties["flags"].Properties))))

		values, err := json.Marshal(map[string]any{"flags": flags})
		Expect(err).NotTo(HaveOccurred())
		args := render(system, string(values)).deployment(system).Template.Spec.Containers[0].Args
		run, rest, err := cli.New(nil).Find(args)
		Expect(err).NotTo(HaveOccurred())
		Expect(run.ParseFlags(rest)).To(Succeed())
		Expect(run.Flags().NFlag()).To(Equal(len(flags)+3), "with leader election, metrics and probes")
		Expect(run.Flags().GetStringSlice("allow-download-from")).To(Equal(flags["allowDownloadFrom"]))
		Expect(run.Flags().GetInt("max-concurrent-reconciles")).To(Equal(3))
	})

	It("refuses mistakes in its values", func() {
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
			_, err := template(system, values)
			Expect(err).To(MatchError(And(ContainSubstring("schema"), ContainSubstring(culprit))), values)
		}
	})
})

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
