package specs

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A revert to an earlier ConfigMap", Label("sources"), func() {
	Describe("works without pruning", func() {
		const broken = "!"
		for _, c := range []struct{ policy, releases string }{
			{"Unlabel", "ABABCA"}, {"Unlabel", "A!A"}, {"Delete", "ABABCA"},
		} {
			for _, mode := range []string{"--server-side=false", "--server-side=true"} {
				It("under "+c.policy+", for the releases "+c.releases+", with "+mode, func() {
					env := Start(latest)
					for title := range strings.SplitSeq(c.releases, "") {
						content := JSON("shop", title)
						if title == broken {
							content = "{"
						}
						name := deploy(env, c.policy, content, mode)
						Eventually(func() []string { return labelled(env) }).Should(ConsistOf(name))
						if title == broken {
							env.ExpectFailure(shop, "InvalidContent", name)
							continue
						}
						env.ExpectTitle("shop", title)
						env.ExpectReady(shop)
					}
					Expect(env.InGrafana("shop").Version).To(BeEquivalentTo(map[string]int{"ABABCA": 6, "A!A": 1}[c.releases]), "one save for each switch")
					env.ExpectEvent(shop, "^Normal Superseded")
				})
			}
		}
	})

	It("needs no superseded policy if old ConfigMaps are pruned", func() {
		env := Start(latest)
		for _, title := range []string{"A", "B", "A"} {
			name := deploy(env, "Keep", JSON("shop", title))
			for _, old := range labelled(env) {
				if old != name {
					env.DeleteConfigMap(old)
				}
			}
			env.ExpectTitle("shop", title)
		}
	})

	It("works if it is applied while the operator is down", func() {
		env := Start(latest)
		first := deploy(env, "Unlabel", JSON("shop", "A"))
		env.ExpectReady(shop)
		second := deploy(env, "Unlabel", JSON("shop", "B"))
		Eventually(func() []string { return labelled(env) }).Should(ConsistOf(second))
		env.ExpectTitle("shop", "B")
		Expect(env.ConfigMap(first).Annotations["hashboard.dev/superseded"]).To(And(ContainSubstring(`"label":"dashboard"`), ContainSubstring(second)))

		env.StopOperator()
		deploy(env, "Unlabel", JSON("shop", "A"))
		env.StartOperator()
		env.ExpectTitle("shop", "A")
	})
})

var _ = Describe("A superseded ConfigMap", Label("sources"), func() {
	It("is deleted only once its successor is in Grafana", func() {
		env := Start(latest)
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Delete}"))

		stopFault := env.Grafana.Inject(standin.Fault{Method: "POST", Status: 500})
		release(env, genB, JSON("shop", "B"))
		env.ExpectFailure(shop, "GrafanaError")
		Expect(labelled(env)).To(HaveLen(2))
		stopFault()
		Eventually(func() []string { return labelled(env) }).Should(ConsistOf(genB))
	})

	Describe("is left alone while another resource uses it", func() {
		for _, policy := range []string{"Unlabel", "Delete"} {
			It("under "+policy, func() {
				env := Start(latest)
				release(env, genA, JSON("shop", "A"))
				pinned := env.Apply(Dashboard("pinned"), "{uid: pinned, configMapRef: {name: "+genA+"}}")
				env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: "+policy+"}")
				env.ExpectReady(pinned)
				env.ExpectReady(shop)

				release(env, genB, JSON("shop", "B"))
				env.ExpectReady(shop, genA+" is left as it is because GrafanaDashboard pinned uses it")
				Expect(labelled(env)).To(HaveLen(2))

				env.Delete(pinned)
				Eventually(func() []string { return labelled(env) }).Should(ConsistOf(genB))
			})
		}
	})

	It("can be unlabelled by two dashboards that share it", func() {
		env := Start(latest)
		labels := map[string]string{"dashboard": "shop"}
		env.SetConfigMap(genA, labels, map[string]string{"x": JSON("x", "X"), "y": JSON("y", "Y")})
		for _, key := range []string{"x", "y"} {
			env.ExpectReady(env.Apply(Dashboard(key), "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel, key: '"+key+"'}"))
		}
		env.SetConfigMap(genB, labels, map[string]string{"x": "{", "y": "{"})
		Eventually(func() []string { return labelled(env) }).Should(ConsistOf(genB))
	})

	It("never loses a tracking label", func() {
		env := Start(latest)
		env.Apply(shop, "configMapSelector: {matchLabels: {app.kubernetes.io/instance: shop}, superseded: Unlabel}")
		env.ExpectFailure(shop, "SourceNotFound")
		for _, name := range []string{genA, genB} {
			env.SetConfigMap(name, map[string]string{"app.kubernetes.io/instance": "shop"}, map[string]string{"a": JSON("shop", name)})
		}
		env.ExpectReady(shop, "no label that is safe to remove")
		Expect(env.Writes()).NotTo(ContainElement(ContainSubstring("/configmaps")))
	})

	It("is reported if a tool keeps applying it beside its successor", func() {
		env := Prepare(latest)
		env.Options.ContestAfter = time.Second
		env.StartOperator()
		env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel}")
		env.ExpectFailure(shop, "SourceNotFound") // or a starting operator finds both at once, and touches neither
		applyBoth := func() string {
			for _, name := range []string{genA, genB} {
				Expect(Kube.Apply(env.Ctx, applycorev1.ConfigMap(name, env.Namespace).WithLabels(map[string]string{"dashboard": "shop"}).
					WithData(map[string]string{"a": JSON("shop", name)}), client.FieldOwner("flux"))).To(Succeed())
			}
			return env.Ready(shop)
		}
		Eventually(applyBoth).WithPolling(200 * time.Millisecond).Should(HavePrefix("False Contested"))
		env.ExpectEvent(shop, "^Warning Contested.*"+genA)

		version := env.InGrafana("shop").Version
		Consistently(applyBoth).Should(HavePrefix("False Contested"))
		Expect(env.InGrafana("shop").Version).To(Equal(version))

		env.DeleteConfigMap(genA)
		env.ExpectReady(shop)
		env.ExpectTitle("shop", genB)
	})
})

var _ = Describe("The order of generations", Label("sources"), func() {
	When("the cluster has been restored", func() {
		const deleting = "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Delete}"
		prepare := func() *Env {
			env := Start(latest)
			env.Apply(shop, bySelector)
			for _, name := range []string{genA, genB, genC} {
				release(env, name, JSON("shop", name))
				env.ExpectTitle("shop", name)
			}
			restore(env, deleting)
			return env
		}

		It("is taken from the generation that Grafana holds", func() {
			env := prepare()
			env.StartOperator()
			Expect(env.ExpectReady(shop, "not known for sure").Source.Name).To(Equal(genC))
			env.RestartOperator()
			Consistently(func() []string { return labelled(env) }).Should(HaveLen(3))
			Expect(env.InGrafana("shop")).To(And(HaveField("Title", genC), HaveField("Version", int64(3))))

			release(env, "shop-dddddddddd", JSON("shop", "D"))
			env.ExpectTitle("shop", "D")
			Eventually(func() []string { return labelled(env) }).Should(HaveLen(1))
		})

		It("is reported as unknown if Grafana holds nothing", func() {
			env := prepare()
			env.Grafana.Wipe()
			env.StartOperator()
			env.ExpectFailure(shop, "OrderUnknown", genA, genB, genC)
			Expect(env.Org.Dashboards()).To(BeEmpty())
			Expect(labelled(env)).To(HaveLen(3))

			env.DeleteConfigMap(genA)
			env.DeleteConfigMap(genB)
			env.ExpectTitle("shop", genC)
		})
	})

	It("is not lost by renaming a resource, which is no restore", func() {
		env := Start(latest)
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, bySelector))
		id := env.InGrafana("shop").ID

		// Grafana's mark now names an earlier object called genA, as it would after a restore.
		env.StopOperator()
		env.DeleteConfigMap(genA)
		release(env, genA, JSON("shop", "A"))
		release(env, genB, JSON("shop", "B"))
		env.Delete(shop)
		renamed := env.Apply(Dashboard("renamed"), bySelector)
		env.StartOperator()

		Expect(env.ExpectTitle("shop", "B").ID).To(Equal(id))
		env.ExpectReady(renamed)
	})
})

// deploy applies a kustomization as a user would, and returns the generated ConfigMap's name.
func deploy(env *Env, policy, content string, flags ...string) string {
	GinkgoHelper()
	dir := Files(map[string]string{
		"shop.json": content,
		"dashboard.yaml": `{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboard, metadata: {name: shop},
  spec: {configMapSelector: {matchLabels: {dashboard: shop}, superseded: ` + policy + `}}}`,
		"kustomization.yaml": `{resources: [dashboard.yaml],
  configMapGenerator: [{name: shop, files: [shop.json], options: {labels: {dashboard: shop}}}]}`,
	})
	// Reading the OpenAPI documents is most of what kubectl would spend its time on.
	output := env.Kubectl("", append([]string{"apply", "-k", dir, "--validate=false", "--openapi-patch=false"}, flags...)...)
	return regexp.MustCompile(`shop-\w{10}`).FindString(output)
}

func labelled(env *Env) []string {
	return configMapNames(env, client.MatchingLabels{"dashboard": "shop"})
}

func configMapNames(env *Env, selector client.ListOption) []string {
	var list corev1.ConfigMapList
	Expect(Kube.List(env.Ctx, &list, client.InNamespace(env.Namespace), selector)).To(Succeed())
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

// restore loses the cluster and creates everything anew, in an order that isn't the order of release.
func restore(env *Env, spec string) {
	env.StopOperator()
	var backup api.GrafanaDashboard
	Expect(Kube.Get(env.Ctx, types.NamespacedName{Namespace: env.Namespace, Name: "shop"}, &backup)).To(Succeed())
	env.ForceDelete(shop)
	for _, name := range []string{genC, genA, genB} {
		env.DeleteConfigMap(name)
		release(env, name, JSON("shop", name))
	}
	env.Apply(shop, spec)
	env.Patch(shop, fmt.Sprintf("metadata: {annotations: {hashboard.dev/claims: %q}}", backup.Annotations[api.ClaimsAnnotation]))
}
