package specs

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// The guides act on a whole cluster, and with the old CRDs a kind's bare name would no longer mean Hashboard's.
// So these specs run in turn on a control plane of their own.
var _ = Describe("Leaving grafana-operator:", Label("migration"), Ordered, ContinueOnFailure, Slow, func() {
	BeforeAll(func() { UseOwnCluster(cluster.Options{ControllerManager: true, Manifests: oldOperatorManifests()}) })

	Describe("the guide", describeGuides)
	Describe("a mirror", Label("mirrors"), describeMirrors)
	Describe("a mirrored manifest", Label("mirrors", "manifests"), Matrix, describeMirroredManifests)
	Describe("a mirrored Grafana", Label("mirrors"), describeMirroredGrafanas)
	// This comes last, because the garbage collector takes a while to find a CRD that is back.
	Describe("deleting its CRD", Label("mirrors"), describeDeletedCRDs)
})

// The shell blocks of migration.md.
const (
	blockSettings = iota
	blockStop
	blockServe
	blockHandOver
	blockLive
	blockConvert
	blockFinalizers
	blockUndo
)

// The shell blocks of migration-v4.md, which also starts with its settings.
const (
	blockV4Convert = iota + 1
	blockV4Free
	blockV4Replace
)

func describeGuides() {
	It("loses nothing of v5", func() {
		i := installOldOperator(v5)
		expectNothingLost := i.snapshot()
		Expect(i.follow(blockStop)).To(ContainSubstring("none is running"))

		By("serving the objects")
		serveKinds(i.Env, v5.kinds...)
		i.expectAllReady()
		expectNothingLost()
		Expect(i.follow(blockServe)).To(MatchRegexp(`grafanadashboard.hashboard.dev/orders .* Active`))
		Expect(storedRule(i.Env, "no-orders").Annotations).To(HaveKey("__hashboard__"))
		expectOldCondition(i.Env, Grafana("main"), "GrafanaReady", "True", "delete deployment main-deployment")
		expectOldCondition(i.Env, Dashboard("on-call"), "DashboardSynchronized", "True")
		Expect(getOld(i.Env, Dashboard("on-call")).GetFinalizers()).To(BeEmpty())

		By("handing the pod over")
		service := i.service()
		i.follow(blockHandOver)
		i.expectPodIsOurs()
		Expect(i.service()).To(And(
			HaveField("UID", service.UID), HaveField("Spec.ClusterIP", service.Spec.ClusterIP), HaveField("Labels", HaveKeyWithValue("dashboards", "main")),
			HaveField("Spec.Selector", Equal(map[string]string{api.GrafanaLabel: "main"})), HaveField("OwnerReferences", ConsistOf(HaveField("APIVersion", api.GroupVersion.String())))))

		By("converting Git, and pruning the old objects")
		i.follow(blockLive, blockConvert)
		i.follow(blockFinalizers) // in a shell of its own, as the conversion may be skipped
		i.shell("kubectl apply --server-side -f in-git.yaml")
		purge(v5.group+"/"+v5.version, v5.kinds...)
		Eventually(func() string { return i.JSONPath(Dashboard(""), `{.items[*].metadata.labels}`) }).ShouldNot(ContainSubstring("mirror"))
		Consistently(func() int { return len(i.resources()) }, 1500*time.Millisecond, 300*time.Millisecond).Should(Equal(12))
		i.expectAllReady()
		expectNothingLost()
	})

	It("keeps a service account's tokens through every step", Label("service-accounts"), Matrix, func() {
		i := installOldOperator(v5)
		env := accountEnv{i.Env}
		keys := env.playOldOperator()
		inGit := oldObject(i.Env, ciAccount)
		inGit.Object["spec"] = getOld(i.Env, ciAccount).Object["spec"]
		encoded, err := inGit.MarshalJSON()
		Expect(err).NotTo(HaveOccurred())
		asYAML, err := yaml.JSONToYAML(encoded)
		Expect(err).NotTo(HaveOccurred())
		i.write("account.yaml", string(asYAML))
		expectKept := func(when string) {
			GinkgoHelper()
			syncNow(i.Env, ciAccount, when)
			i.ExpectReady(ciAccount, "Secret main-ci-b-4v9mh")
			env.expectTakenOver(keys)
		}

		i.follow(blockStop)
		serveKinds(i.Env, v5.kinds...)
		expectSynchronized(i.Env, ciAccount)
		expectKept("as a mirror")
		i.follow(blockHandOver)
		i.expectPodIsOurs()
		expectKept("with the new pod")

		i.follow(blockLive, blockConvert, blockFinalizers)
		Expect(i.read(i.dir, "account.yaml")).To(And(ContainSubstring(api.GroupVersion.String()), Not(ContainSubstring("4v9mh"))))
		i.shell("kubectl apply -f in-git.yaml -f account.yaml")
		purge(v5.group+"/"+v5.version, v5.kinds...)
		expectMirrorState(i.Env, ciAccount, "")
		expectKept("as a manifest")
	})

	It("loses nothing of v4", Matrix, func() {
		i := installOldOperator(v4)
		expectNothingLost := i.snapshot()
		own, shared := i.commands("migration-v4.md"), i.commands("migration.md")
		Expect(own).To(HaveLen(blockV4Replace + 1))
		Expect(i.shell(own[blockSettings], own[blockV4Convert], shared[blockStop], own[blockV4Free], own[blockV4Replace], shared[blockConvert])).
			To(And(ContainSubstring("none is running"), ContainSubstring("nothing is owned")))
		expectNothingLost()
		// What goes back to Git is what was applied.
		Expect(i.read(i.dir, "in-git.yaml")).To(Equal(i.read(i.dir, "new.yaml")))
	})

	It("can be undone after the pod was handed over", Matrix, func() {
		i := installOldOperator(v5)
		expectNothingLost := i.snapshot()
		i.follow(blockStop)
		serveKinds(i.Env, v5.kinds...)
		i.expectAllReady()
		i.follow(blockHandOver)
		i.expectPodIsOurs()

		serveKinds(i.Env)
		Eventually(i.resources).Should(HaveEach(HaveField("GetLabels()", HaveKeyWithValue(mirrorLabel, "Unserved"))))
		i.follow(blockUndo)
		Expect(i.resources()).To(BeEmpty())
		Eventually(func() string { return i.Kubectl("", "get", "deployments,services", "-o", "name") }).Should(BeEmpty())
		expectNothingLost()
	})

	It("has checks that can fail", Matrix, func() {
		s := prepareMigration(standin.Grafana11)
		s.deployOldOperator("first", v5.operatorLabel)
		s.deployOldOperator("second", "app: second")
		all := s.commands("migration.md")
		Expect(s.shell(all[blockSettings], all[blockStop])).To(HaveSuffix("\nstill running: grafana-operator second\n"))

		// As in a user's shell, where a failure stops nothing.
		Expect(s.shell("set +e +o pipefail; kubectl() { return 1; }\n", all[blockSettings], all[blockStop], s.commands("migration-v4.md")[blockV4Free], "true")).To(BeEmpty())
	})

	// These run none of Hashboard's code, so `make test` leaves them out.
	Describe("is right to warn", Matrix, func() {
		for _, old := range []oldOperatorVersion{v5, v4} {
			It("that deleting while the old operator runs loses the dashboards and alerting ("+old.name+")", func() {
				i := installOldOperator(old)
				var kinds []string
				for _, kind := range old.kinds {
					// The imitated operator finalizes no folder or datasource.
					if kind != "Grafana" && kind != "GrafanaFolder" && kind != "GrafanaDatasource" {
						kinds = append(kinds, pluralOf(kind)+"."+old.group)
					}
				}
				i.shell("kubectl delete -A --all " + strings.Join(kinds, ","))
				Eventually(i.Org.Dashboards).Should(BeEmpty())
				if i.name == "v5" {
					Expect([]any{i.Org.AlertRules(), addresses(i.Env, "pager")(), i.Org.MuteTimings(), i.Org.Templates()}).To(HaveEach(BeEmpty()))
					Expect(i.Org.PolicyTree()).To(Equal(i.Org.DefaultPolicyTree()))
				}
			})
		}

		It("that deleting a Grafana before it is served loses its PVC and password", func() {
			i := installOldOperator(v5)
			i.follow(blockStop)
			// In the foreground, the deletion would wait for the PVC's protection, which no controller lifts here.
			i.Kubectl("", "delete", "grafanas."+i.group, "main")
			Eventually(i.pvc, "90s").Should(BeZero())
			Eventually(i.password).Should(BeEmpty())
		})
	})
}

// follow runs these blocks of v5's guide, after its settings. No pod runs here, so serveKinds stands in for helm.
func (i *installation) follow(numbers ...int) string {
	GinkgoHelper()
	all := i.commands("migration.md")
	Expect(all).To(HaveLen(blockUndo + 1))
	blocks := []string{"helm() { :; }\n", all[blockSettings]}
	for _, number := range numbers {
		blocks = append(blocks, strings.ReplaceAll(all[number], "-n monitoring", "-n "+i.Namespace))
	}
	return i.shell(blocks...)
}

// snapshot returns a check that Grafana has what it has now, as Hashboard's, and that the PVC and the password are safe.
func (i *installation) snapshot() (expectNothingLost func()) {
	folders, datasource, alerting := i.Org.Folders(), i.Org.Datasources()[0], alertingContents(i.Org)
	return func() {
		GinkgoHelper()
		i.expectKept(i.dashboards)
		Expect(i.Org.Folders()).To(HaveLen(len(folders)))
		for _, folder := range folders {
			Expect(i.Org.Folders()).To(ContainElement(And(HaveField("ID", folder.ID), HaveField("UID", folder.UID), HaveField("Title", folder.Title))))
		}
		Expect(i.Org.Datasources()).To(ConsistOf(And(
			HaveField("ID", datasource.ID), HaveField("UID", datasource.UID), HaveField("SecureJSONData", HaveKeyWithValue("password", "of-the-database")))))
		Expect(alertingContents(i.Org)).To(BeComparableTo(alerting))
		Expect(i.pvc().UID).To(Equal(i.pvcUID))
		Expect(i.pvc().OwnerReferences).To(BeEmpty())
		Expect(i.pvc().Labels).NotTo(HaveKey("app.kubernetes.io/instance"))
		Expect([]string{i.password(), i.Grafana.CurrentPassword()}).To(HaveEach(oldPassword))
	}
}

// resources lists Hashboard's resources in both namespaces.
func (i *installation) resources() (all []*unstructured.Unstructured) {
	for _, kind := range v5.kinds {
		list := &unstructured.UnstructuredList{Object: i.Object(Ref{Kind: kind + "List"}).Object}
		Expect(Kube.List(i.Ctx, list)).To(Succeed())
		for _, object := range list.Items {
			if slices.Contains(i.Options.Namespaces, object.GetNamespace()) {
				all = append(all, &object)
			}
		}
	}
	return all
}

// expectAllReady waits for a resource for each of the twelve objects in testdata/v5.yaml.
func (i *installation) expectAllReady() {
	GinkgoHelper()
	Eventually(i.resources).WithPolling(300 * time.Millisecond).Should(HaveLen(12))
	for _, object := range i.resources() {
		i.In(object.GetNamespace()).ExpectReady(Ref{Kind: object.GetKind(), Name: object.GetName()})
	}
}

func (i *installation) expectPodIsOurs() {
	GinkgoHelper()
	Eventually(func() string { return i.JSONPath(Grafana("main"), "{.spec.version}") }).Should(Equal("12.3.1"))
	i.ExpectReady(Grafana("main"))
}

func (i *installation) service() (service corev1.Service) {
	Expect(Kube.Get(i.Ctx, client.ObjectKey{Namespace: i.Namespace, Name: "main-service"}, &service)).To(Succeed())
	return service
}

func (i *installation) password() string {
	var secret corev1.Secret
	Expect(client.IgnoreNotFound(Kube.Get(i.Ctx, client.ObjectKey{Namespace: i.Namespace, Name: i.prefix + "-admin-credentials"}, &secret))).To(Succeed())
	return string(secret.Data["GF_SECURITY_ADMIN_PASSWORD"])
}
