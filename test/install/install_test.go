// Package install checks the manifests in config against a real API server.
package install

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"hashboard.dev/hashboard/test/cluster"
)

const system = cluster.OperatorNamespace

func TestDefault(t *testing.T) {
	c := start(t)
	template := get[appsv1.Deployment](t, c, "deployment/hashboard").Spec.Template

	t.Run("every generated CRD is installed", func(t *testing.T) {
		g := NewWithT(t)
		files, err := os.ReadDir(configDir("crd/bases"))
		g.Expect(err).NotTo(HaveOccurred())
		installed := strings.Fields(kubectl(t, c, "get", "crds", "--output=name"))
		g.Expect(installed).To(HaveLen(len(files)), "config/crd/kustomization.yaml must list all of bases/")
	})

	t.Run("every CRD leaves room in the annotation that client-side apply writes", func(t *testing.T) {
		g := NewWithT(t)
		for crd := range strings.FieldsSeq(kubectl(t, c, "get", "crds", "--output=name")) {
			applied := get[metav1.PartialObjectMetadata](t, c, crd).Annotations[corev1.LastAppliedConfigAnnotation]
			g.Expect(len(applied)).To(BeNumerically("~", 64<<10, 64<<10-1), "%s should stay below half of the 256 KiB allowed", crd)
		}
	})

	t.Run("applying again changes nothing", func(t *testing.T) {
		NewWithT(t).Expect(kubectl(t, c, "diff", "-k", configDir("default"))).To(BeEmpty())
	})

	t.Run("the pod is admitted under restricted Pod Security", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(admit(t, c, template.Spec)).To(Succeed())

		// Shows that admission is on, and at that level: baseline would accept this pod.
		lax := template.Spec.DeepCopy()
		lax.SecurityContext.RunAsNonRoot = nil
		g.Expect(admit(t, c, *lax)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
	})

	t.Run("the pod has a read-only root and the shipped ServiceAccount", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(template.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem).To(HaveValue(BeTrue()))
		g.Expect(template.Spec.ServiceAccountName).To(Equal(cluster.OperatorServiceAccount))
	})

	t.Run("the metrics Service leads to the pod", func(t *testing.T) {
		g := NewWithT(t)
		service := get[corev1.Service](t, c, "service/hashboard-metrics").Spec
		g.Expect(service.Selector).NotTo(BeEmpty())
		g.Expect(labels.SelectorFromSet(service.Selector).Matches(labels.Set(template.Labels))).To(BeTrue())
		g.Expect(template.Spec.Containers[0].Ports).To(ContainElement(HaveField("Name", service.Ports[0].TargetPort.StrVal)))
	})

	t.Run("the operator has the permissions it needs", func(t *testing.T) {
		expectAccess(t, c, "", allowed, watching)
		expectAccess(t, c, system, allowed, electing)
	})

	t.Run("the operator has no dangerous permission", func(t *testing.T) {
		expectAccess(t, c, "default", denied, dangerous)
		expectAccess(t, c, system, denied, dangerous)
		expectAccess(t, c, "kube-system", denied, []access{leases})
	})
}

func TestNamespaced(t *testing.T) {
	c := start(t)
	kubectl(t, c, "delete", "-k", configDir("rbac"))
	kubectl(t, c, "create", "namespace", "a")
	kubectl(t, c, "create", "namespace", "b")

	g := NewWithT(t)
	g.Expect(kubectl(t, c, "apply", "-k", configDir("namespaced"))).NotTo(ContainSubstring("clusterrole"))
	container := get[appsv1.Deployment](t, c, "deployment/hashboard").Spec.Template.Spec.Containers[0]
	g.Expect(container.Args).To(ContainElements("run", "--leader-elect", "--watch-namespaces=a,b"))

	for _, namespace := range []string{"a", "b"} {
		expectAccess(t, c, namespace, allowed, watching)
		expectAccess(t, c, namespace, denied, dangerous)
	}
	expectAccess(t, c, system, allowed, electing)
	for _, namespace := range []string{"", "default", system} {
		expectAccess(t, c, namespace, denied, watching)
	}
}

func start(t *testing.T) *cluster.Cluster {
	t.Helper()
	g := NewWithT(t)
	c, err := cluster.Start(cluster.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(c.Stop()).To(Succeed()) })
	return c
}

func configDir(name string) string { return filepath.Join(cluster.Root(), "config", name) }

func kubectl(t *testing.T, c *cluster.Cluster, args ...string) string {
	t.Helper()
	out, err := c.Kubectl("", args...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return out
}

func get[T any](t *testing.T, c *cluster.Cluster, resource string) T {
	t.Helper()
	var object T
	out := kubectl(t, c, "get", resource, "--namespace", system, "--output=json")
	NewWithT(t).Expect(json.Unmarshal([]byte(out), &object)).To(Succeed())
	return object
}

// admit submits a pod, because Pod Security only warns about a Deployment.
func admit(t *testing.T, c *cluster.Cluster, spec corev1.PodSpec) error {
	t.Helper()
	pod, err := json.Marshal(corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "hashboard", Namespace: system},
		Spec:       spec,
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	_, err = c.Kubectl(string(pod), "create", "--dry-run=server", "-f", "-")
	return err
}
