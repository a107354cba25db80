package specs

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A GitOps application", Label("gitops"), func() {
	Describe("neither prunes what the operator adds nor shows it as out of sync", func() {
		for _, mode := range []string{"--server-side=true", "--server-side=false"} {
			It("with "+mode, func() {
				a := newApp()
				a.kinds = append(a.kinds, appsv1.SchemeGroupVersion.WithKind("Deployment"))
				for _, kind := range []string{"Secret", "Service", "ServiceAccount", "PersistentVolumeClaim"} {
					a.kinds = append(a.kinds, corev1.SchemeGroupVersion.WithKind(kind))
				}
				// The stack has every kind. Its Grafana is pointed at the stand-in, and a managed one is added.
				a.Delete(Grafana("main"))
				a.commit(append(kustomizeBuild(shipped("examples/stack")), decode([]byte(manifest("Grafana", "team", "{persistentVolumeClaim: {}}")))...))
				Expect(unstructured.SetNestedField(findByID(a.git, "Grafana/main").Object, a.Grafana.URL(), "spec", "external", "url")).To(Succeed())
				findByID(a.git, "Secret/grafana-").Object["data"] = map[string]any{"token": []byte(standin.Token)}
				var manifests strings.Builder
				for _, o := range a.git {
					encoded, err := o.MarshalJSON()
					Expect(err).NotTo(HaveOccurred())
					manifests.Write(encoded)
				}
				kubectl := func(verb string) error {
					_, err := Cluster.Kubectl(manifests.String(), verb, mode, "--field-manager=argocd-controller", "-f", "-")
					return err
				}
				Expect(kubectl("apply")).To(Succeed())

				// With no kubelet, the managed Grafana never starts. Its objects are all there, though.
				a.ExpectFailure(Grafana("team"), "Progressing", "waiting for the pod")
				a.ExpectTitle("shop-checkout", "Checkout")
				folder := a.Get(Folder("shop"))
				Expect(folder.GetFinalizers()).To(ContainElement(api.Finalizer))
				Expect(folder.GetAnnotations()).To(HaveKey(api.ClaimsAnnotation))
				Expect(strings.Fields(a.Kubectl("", "get", "hbd", "-l", api.SetLabel, "-o", "name"))).To(HaveLen(2))
				Expect(strings.Fields(a.Kubectl("", "get", "deploy,pvc", "-o", "name"))).To(HaveLen(2))

				Expect(a.extraneous()).To(BeEmpty())
				// kubectl diff can catch a status in the middle of a write, so it gets several tries.
				Eventually(kubectl).WithArguments("diff").Should(Succeed())

				a.StopOperator()
				folder = a.Get(Folder("shop"))
				Expect(kubectl("apply")).To(Succeed())
				Expect(a.Get(Folder("shop"))).To(Equal(folder), "a sync keeps the finalizer and the claims")
			})
		}
	})

	Describe("deploys", func() {
		for _, c := range []struct {
			file, id, path, prune string
			order                 order
		}{
			{"examples/argocd/application.yaml", "Application/", "spec source path", "spec syncPolicy automated prune", pruneFirst},
			{"examples/flux/dashboards.yaml", "Kustomization/", "spec path", "spec prune", flux},
		} {
			It("from "+c.file, func() {
				a := newApp()
				example := findByID(decode(readFile(shipped(c.file))), c.id)
				Expect(field(strings.Fields(c.prune)).get(example)).To(BeTrue())
				a.commit(kustomizeBuild(shipped(field(strings.Fields(c.path)).get(example).(string))))
				Eventually(a.sync).WithArguments(c.order).Should(Equal(healthy))
				Eventually(a.verdict).Should(HavePrefix(healthy))
				Expect(dashboardLocations(a.Env)).To(ConsistOf("production-shop: Shop"))
				Expect(a.due(c.order)).To(BeEmpty())
			})
		}
	})
})
