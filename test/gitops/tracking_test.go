package gitops

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestWhatTheOperatorAddsIsNeitherOutOfSyncNorPruned(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(mode, func(t *testing.T) {
			a := newApp(t)
			a.kinds = append(a.kinds, appsv1.SchemeGroupVersion.WithKind("Deployment"))
			for _, kind := range []string{"Secret", "Service", "ServiceAccount", "PersistentVolumeClaim"} {
				a.kinds = append(a.kinds, corev1.SchemeGroupVersion.WithKind(kind))
			}
			// The stack has every kind. Its Grafana is pointed at the stand-in, and a managed one is added.
			a.Delete(Grafana("main"))
			a.commit(append(build(t, shipped("examples/stack")), decode(t, []byte(manifest("Grafana", "team", "{persistentVolumeClaim: {}}")))...))
			a.Expect(unstructured.SetNestedField(find(t, a.git, "Grafana/main").Object, a.Grafana.URL(), "spec", "external", "url")).To(Succeed())
			find(t, a.git, "Secret/grafana-").Object["data"] = map[string]any{"token": []byte(standin.Token)}
			var manifests strings.Builder
			for _, o := range a.git {
				encoded, err := o.MarshalJSON()
				a.Expect(err).NotTo(HaveOccurred())
				manifests.Write(encoded)
			}
			kubectl := func(verb string) error {
				_, err := Cluster.Kubectl(manifests.String(), verb, mode, "--field-manager=argocd-controller", "-f", "-")
				return err
			}
			a.Expect(kubectl("apply")).To(Succeed())

			// With no kubelet, the managed Grafana never starts. Its objects are all there, though.
			a.ExpectFailure(Grafana("team"), "Progressing", "waiting for the pod")
			a.ExpectTitle("shop-checkout", "Checkout")
			folder := get(a.World, Folder("shop"))
			a.Expect(folder.GetFinalizers()).To(ContainElement(api.Finalizer))
			a.Expect(folder.GetAnnotations()).To(HaveKey(api.ClaimsAnnotation))
			a.Expect(strings.Fields(a.Kubectl("", "get", "hbd", "-l", api.SetLabel, "-o", "name"))).To(HaveLen(2))
			a.Expect(strings.Fields(a.Kubectl("", "get", "deploy,pvc", "-o", "name"))).To(HaveLen(2))

			a.Expect(a.extraneous()).To(BeEmpty())
			// kubectl diff can catch a status in the middle of a write, so it gets several tries.
			a.Eventually(kubectl).WithArguments("diff").Should(Succeed())

			a.StopOperator()
			folder = get(a.World, Folder("shop"))
			a.Expect(kubectl("apply")).To(Succeed())
			a.Expect(get(a.World, Folder("shop"))).To(Equal(folder), "a sync keeps the finalizer and the claims")
		})
	}
}

func TestTheExampleApplicationAndKustomizationDeploy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, id, path, prune string
		order                 order
	}{
		{"examples/argocd/application.yaml", "Application/", "spec source path", "spec syncPolicy automated prune", pruneFirst},
		{"examples/flux/dashboards.yaml", "Kustomization/", "spec path", "spec prune", flux},
	} {
		t.Run(c.file, func(t *testing.T) {
			a := newApp(t)
			example := find(t, decode(t, read(t, shipped(c.file))), c.id)
			a.Expect(field(strings.Fields(c.prune)).get(example)).To(BeTrue())
			a.commit(build(t, shipped(field(strings.Fields(c.path)).get(example).(string))))
			a.Eventually(a.sync).WithArguments(c.order).Should(Equal(healthy))
			a.Eventually(a.verdict).Should(HavePrefix(healthy))
			a.Expect(places(a.World)).To(ConsistOf("production-shop: Shop"))
			a.Expect(a.due(c.order)).To(BeEmpty())
		})
	}
}
