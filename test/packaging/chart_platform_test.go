package packaging

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("The chart's values for platform teams", Label("chart"), func() {
	It("put commonLabels on every object and the pod, and in no selector", func() {
		const values = `
monitoring: {serviceMonitor: {enabled: true}, rules: {enabled: true, labels: {team: alerts}}, dashboard: {enabled: true}}
podDisruptionBudget: {enabled: true}
networkPolicy: {enabled: true}
downloadCA: {pem: "-----BEGIN CERTIFICATE-----"}
podLabels: {team: pods}
`
		want := render(system, values)
		for _, object := range want {
			labels := object.GetLabels()
			labels["cost"] = "1.10"
			if object.GetKind() != "PrometheusRule" {
				labels["team"] = "ops"
			}
			object.SetLabels(labels)
		}
		deployment := want["Deployment/"+system+"/hashboard"].Object
		Expect(unstructured.SetNestedField(deployment, "1.10", "spec", "template", "metadata", "labels", "cost")).To(Succeed())
		Expect(render(system, values+`commonLabels: {team: ops, cost: "1.10"}`)).To(BeComparableTo(want))
	})

	It("reach the pod and the ServiceAccount, beside what the chart sets", func() {
		all := render(system, `
downloadCA: {secret: ca}
serviceAccount: {annotations: {example.com/role: "007"}}
podSecurityContext: {runAsNonRoot: false, runAsUser: 0, fsGroup: 1000680000}
extraVolumes: [{name: tmp, emptyDir: {}}]
extraVolumeMounts: [{name: tmp, mountPath: /tmp}]`)
		Expect(all["ServiceAccount/"+system+"/hashboard"].GetAnnotations()).To(Equal(map[string]string{"example.com/role": "007"}))
		pod := all.deployment(system).Template.Spec
		Expect(pod.SecurityContext).To(HaveValue(Equal(decode[corev1.PodSecurityContext](
			"{runAsNonRoot: false, runAsUser: 0, fsGroup: 1000680000, seccompProfile: {type: RuntimeDefault}}"))))
		Expect(pod.Volumes).To(HaveExactElements(HaveField("Name", "download-ca"), Equal(decode[corev1.Volume]("{name: tmp, emptyDir: {}}"))))
		Expect(pod.Containers[0].VolumeMounts).To(HaveExactElements(HaveField("Name", "download-ca"), Equal(corev1.VolumeMount{Name: "tmp", MountPath: "/tmp"})))
	})

	It("run a string in extraObjects as a template, and leave a map as it is", func() {
		all := render("ops", `
extraObjects:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: plain}, data: {legend: "{{ instance }}"}}
  - |
    {{- range list "a" "b" }}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ include "hashboard.name" $ }}-{{ . }}
      namespace: {{ $.Release.Namespace }}
    {{- end }}
  - "{{ if false }}nothing{{ end }}"`)
		Expect(all).To(And(HaveLen(len(render("ops", ""))+3), HaveKey("ConfigMap/ops/hashboard-a"), HaveKey("ConfigMap/ops/hashboard-b")))
		Expect(all["ConfigMap//plain"].Object["data"]).To(Equal(map[string]any{"legend": "{{ instance }}"}))
	})

	It("give a PodDisruptionBudget that allows an eviction", func() {
		for values, want := range map[string]string{
			"replicas: 1, podDisruptionBudget: {enabled: true}":                      "maxUnavailable: 1",
			"replicas: 1, podDisruptionBudget: {enabled: true, maxUnavailable: 1%}":  "maxUnavailable: 1%",
			"replicas: 1, podDisruptionBudget: {enabled: true, minAvailable: 0}":     "minAvailable: 0",
			"replicas: 2, podDisruptionBudget: {enabled: true, minAvailable: 50%}":   "minAvailable: 50%",
			"replicas: 0, podDisruptionBudget: {enabled: true, minAvailable: 1}":     "minAvailable: 1",
			"replicas: 3, podDisruptionBudget: {enabled: true, maxUnavailable: 2}":   "maxUnavailable: 2",
			"replicas: 3, podDisruptionBudget: {enabled: true, minAvailable: null }": "maxUnavailable: 1",
		} {
			Expect(specOf[policyv1.PodDisruptionBudgetSpec](render(system, "{crds: {install: false}, "+values+"}"), "PodDisruptionBudget")).To(Equal(
				decode[policyv1.PodDisruptionBudgetSpec]("{"+want+", unhealthyPodEvictionPolicy: AlwaysAllow, selector: "+ownPods+"}")), values)
		}
	})

	It("give a NetworkPolicy that allows all that the operator needs, and can be narrowed", func() {
		const (
			monitoring = "[{namespaceSelector: {matchLabels: {team: monitoring}}}]"
			grafanas   = "{to: [{podSelector: {}}], ports: [{port: 3000}]}"
			open       = "ingress: [{ports: [{protocol: TCP, port: 8081}]}, {ports: [{protocol: TCP, port: 8080}]}]"
		)
		for values, want := range map[string]string{
			"": open + ", egress: [{}]",
			"egress: [" + grafanas + "]": open + `, egress: [{ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]},
				{ports: [{protocol: TCP, port: 443}, {protocol: TCP, port: 6443}]}, ` + grafanas + "]",
			"metrics: {from: " + monitoring + "}, egress: [" + grafanas + `], dns: {to: [{namespaceSelector: {}}], ports: [5353]},
				apiServer: {to: [{ipBlock: {cidr: 192.0.2.1/32}}], ports: [8443]}`: `
				ingress: [{ports: [{protocol: TCP, port: 8081}]}, {ports: [{protocol: TCP, port: 8080}], from: ` + monitoring + `}],
				egress: [{to: [{namespaceSelector: {}}], ports: [{protocol: UDP, port: 5353}, {protocol: TCP, port: 5353}]},
				{to: [{ipBlock: {cidr: 192.0.2.1/32}}], ports: [{protocol: TCP, port: 8443}]}, ` + grafanas + "]",
		} {
			all := render(system, "{crds: {install: false}, networkPolicy: {enabled: true, "+values+"}}")
			Expect(specOf[networkingv1.NetworkPolicySpec](all, "NetworkPolicy")).To(BeComparableTo(
				decode[networkingv1.NetworkPolicySpec]("{podSelector: "+ownPods+", policyTypes: [Ingress, Egress], "+want+"}")), values)
			Expect(all.deployment(system).Template.Spec.Containers[0].Ports).To(ConsistOf(
				corev1.ContainerPort{Name: "probes", ContainerPort: 8081}, corev1.ContainerPort{Name: "metrics", ContainerPort: 8080}))
		}
	})

	It("have the same defaults if they are absent, as with --reuse-values", func() {
		earlier := chartWithoutPlatformDefaults()
		for _, values := range []string{
			"crds: {install: false}",
			"{crds: {install: false}, podSecurityContext: {fsGroup: 1}, podDisruptionBudget: {enabled: true}, networkPolicy: {enabled: true, egress: [{ports: [{port: 3000}]}]}}",
		} {
			out, err := helm(offline, values, "template", "hashboard", earlier, "--namespace", system, "--values", "-")
			Expect(err).NotTo(HaveOccurred())
			Expect(parse(out)).To(BeComparableTo(render(system, values)), values)
		}
	})

	It("are refused if they have mistakes", Matrix, func() {
		const budget = "{replicas: %d, podDisruptionBudget: {enabled: true, %s}}"
		for values, want := range map[string]string{
			"commonLabels: {app.kubernetes.io/name: x}":                     "app.kubernetes.io/name",
			"commonLabels: {team: two words}":                               "commonLabels/team",
			"serviceAccount: {anotations: {}}":                              "anotations",
			"podSecurityContext: {readOnlyRootFilesystem: true}":            "readOnlyRootFilesystem",
			"podSecurityContext: {seccompProfile: {type: runtimeDefault}}":  "seccompProfile/type",
			"podSecurityContext: {runAsUser: 0}":                            "needs runAsNonRoot: false",
			"extraVolumes: [{name: a, configmap: {name: a}}]":               "configmap",
			"extraVolumeMounts: [{name: a, mountPath: /a, readonly: true}]": "readonly",
			"extraObjects: [{apiVersion: v1, metadata: {name: a}}]":         "kind",
			"networkPolicy: {enable: true}":                                 "enable",
			"networkPolicy: {egress: [{too: []}]}":                          "too",
			"networkPolicy: {metrics: {from: [{podSelector: {app: a}}]}}":   "app",
			"networkPolicy: {enabled: true, apiServer: {ports: [8443]}}":    "no effect while all egress is allowed",
			fmt.Sprintf(budget, 2, "minAvailible: 1"):                       "minAvailible",
			fmt.Sprintf(budget, 2, "minAvailable: '1'"):                     "podDisruptionBudget/minAvailable",
			fmt.Sprintf(budget, 2, "minAvailable: 1, maxUnavailable: 1"):    "set only one of",
			fmt.Sprintf(budget, 1, "minAvailable: 1"):                       "minAvailable: 1 with replicas: 1 lets no pod be evicted",
			fmt.Sprintf(budget, 2, "minAvailable: 51%"):                     "minAvailable: 51% with replicas: 2 lets no pod be evicted",
			fmt.Sprintf(budget, 3, "maxUnavailable: 0"):                     "maxUnavailable: 0 with replicas: 3 lets no pod be evicted",
			fmt.Sprintf(budget, 3, "maxUnavailable: 0%"):                    "maxUnavailable: 0% with replicas: 3 lets no pod be evicted",
		} {
			_, err := template(system, values)
			Expect(err).To(MatchError(ContainSubstring(want)), values)
		}
	})
})

const ownPods = "{matchLabels: {app.kubernetes.io/name: hashboard}}"

// decode fails on a field that the API server would drop.
func decode[T any](text string) (value T) {
	GinkgoHelper()
	Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

// specOf returns the spec of the operator's object of this kind.
func specOf[T any](all objects, kind string) T {
	GinkgoHelper()
	key := kind + "/" + system + "/hashboard"
	Expect(all).To(HaveKey(key))
	text, err := yaml.Marshal(all[key].Object["spec"])
	Expect(err).NotTo(HaveOccurred())
	return decode[T](string(text))
}

// chartWithoutPlatformDefaults copies the chart with the defaults of a release that lacked these
// values. Those are what `helm upgrade --reuse-values` gives to the templates.
func chartWithoutPlatformDefaults() string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(dir, os.DirFS(chart))).To(Succeed())
	path := filepath.Join(dir, "values.yaml")
	text, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	values := decode[map[string]any](string(text))
	for _, key := range []string{
		"commonLabels", "serviceAccount", "podSecurityContext", "extraVolumes", "extraVolumeMounts", "extraObjects", "podDisruptionBudget", "networkPolicy",
	} {
		Expect(values).To(HaveKey(key))
		delete(values, key)
	}
	text, err = yaml.Marshal(values)
	Expect(err).NotTo(HaveOccurred())
	Expect(os.WriteFile(path, text, 0o600)).To(Succeed())
	return dir
}
