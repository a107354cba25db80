package packaging

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

// The specs share one control plane, and the last one replaces what the others look at.
var _ = Describe("Installed with kustomize,", Label("install"), Ordered, ContinueOnFailure, func() {
	var c *cluster.Cluster
	var template corev1.PodTemplateSpec
	BeforeAll(func() {
		c = StartCluster(cluster.Options{})
		template = get[appsv1.Deployment](c, "deployment/hashboard").Spec.Template
	})

	Describe("config/default", func() {
		It("installs every generated CRD", func() {
			files, err := os.ReadDir(configDir("crd/bases"))
			Expect(err).NotTo(HaveOccurred())
			installed := strings.Fields(kubectl(c, "get", "crds", "--output=name"))
			Expect(installed).To(HaveLen(len(files)), "config/crd/kustomization.yaml must list all of bases/")
		})

		It("leaves room in the annotation that client-side apply writes on each CRD", func() {
			for crd := range strings.FieldsSeq(kubectl(c, "get", "crds", "--output=name")) {
				applied := get[metav1.PartialObjectMetadata](c, crd).Annotations[corev1.LastAppliedConfigAnnotation]
				Expect(len(applied)).To(BeNumerically("~", 64<<10, 64<<10-1), "%s should stay below half of the 256 KiB allowed", crd)
			}
		})

		It("changes nothing when it is applied again", func() {
			Expect(kubectl(c, "diff", "-k", configDir("default"))).To(BeEmpty())
		})

		It("has a pod that restricted Pod Security admits", func() {
			Expect(admit(c, template.Spec)).To(Succeed())

			// Shows that admission is on, and at that level: baseline would accept this pod.
			lax := template.Spec.DeepCopy()
			lax.SecurityContext.RunAsNonRoot = nil
			Expect(admit(c, *lax)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
		})

		It("gives the pod a read-only root and the shipped ServiceAccount", func() {
			Expect(template.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem).To(HaveValue(BeTrue()))
			Expect(template.Spec.ServiceAccountName).To(Equal(cluster.OperatorServiceAccount))
		})

		It("has a metrics Service that leads to the pod", func() {
			service := get[corev1.Service](c, "service/hashboard-metrics").Spec
			Expect(service.Selector).NotTo(BeEmpty())
			Expect(labels.SelectorFromSet(service.Selector).Matches(labels.Set(template.Labels))).To(BeTrue())
			Expect(template.Spec.Containers[0].Ports).To(ContainElement(HaveField("Name", service.Ports[0].TargetPort.StrVal)))
		})

		It("gives the operator the permissions that it needs", func() {
			expectAccess(c, "", allowed, watching)
			expectAccess(c, system, allowed, electing)
		})

		It("gives the operator no dangerous permission", func() {
			expectAccess(c, "default", denied, dangerous)
			expectAccess(c, system, denied, dangerous)
			expectAccess(c, "kube-system", denied, []access{leases})
		})
	})

	Describe("config/namespaced", func() {
		It("grants access only in the namespaces that it lists", func() {
			kubectl(c, "delete", "-k", configDir("rbac"))
			kubectl(c, "create", "namespace", "a")
			kubectl(c, "create", "namespace", "b")
			Expect(kubectl(c, "apply", "-k", configDir("namespaced"))).NotTo(ContainSubstring("clusterrole"))
			container := get[appsv1.Deployment](c, "deployment/hashboard").Spec.Template.Spec.Containers[0]
			Expect(container.Args).To(ContainElements("run", "--leader-elect", "--watch-namespaces=a,b"))

			for _, namespace := range []string{"a", "b"} {
				expectAccess(c, namespace, allowed, watching)
				expectAccess(c, namespace, denied, dangerous)
			}
			expectAccess(c, system, allowed, electing)
			for _, namespace := range []string{"", "default", system} {
				expectAccess(c, namespace, denied, watching)
			}
		})
	})
})

func configDir(name string) string { return filepath.Join(cluster.Root(), "config", name) }

func kubectl(c *cluster.Cluster, args ...string) string {
	GinkgoHelper()
	out, err := c.Kubectl("", args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

func get[T any](c *cluster.Cluster, resource string) T {
	GinkgoHelper()
	var object T
	out := kubectl(c, "get", resource, "--namespace", system, "--output=json")
	Expect(json.Unmarshal([]byte(out), &object)).To(Succeed())
	return object
}

// admit submits a pod, because Pod Security only warns about a Deployment.
func admit(c *cluster.Cluster, spec corev1.PodSpec) error {
	GinkgoHelper()
	pod, err := json.Marshal(corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "hashboard", Namespace: system},
		Spec:       spec,
	})
	Expect(err).NotTo(HaveOccurred())
	_, err = c.Kubectl(string(pod), "create", "--dry-run=server", "-f", "-")
	return err
}
