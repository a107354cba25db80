package specs

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("ConfigMaps whose names may or may not end in a hash", Label("sets"), func() {
	When("a set selects them", func() {
		It("are separate if they end in account numbers and hold different uids", func() {
			env := Start(latest)
			offer(env, firstAccount, "first", "Billing")
			env.ExpectReady(env.Apply(all, deleting+"gracePeriod: 0s\n"+resyncOften))
			id, member := env.InGrafana("first").ID, membersOfAll(env)()[0].Name
			expectBoth := func() {
				GinkgoHelper()
				env.ExpectTitle("second", "Billing")
				expectSettled(env, 2)
				Expect(offered(env)()).To(ConsistOf(firstAccount, secondAccount))
				Expect(env.InGrafana("first").ID).To(Equal(id))
			}

			offer(env, secondAccount, "second", "Billing")
			expectBoth()
			Expect(env.ExpectReady(Dashboard(member)).Source.Name).To(Equal(firstAccount))
			env.RestartOperator()
			expectQuiet(env, "first")
			Expect(candidateLines(explained(env, Cluster.AdminKubeconfig, "hbds/all"))).To(ConsistOf(
				HavePrefix(firstAccount+" Won live=true"), HavePrefix(secondAccount+" Won live=true")))

			env.DeleteConfigMap(secondAccount)
			expectSettled(env, 1)
			Expect(storedUIDs(env)()).To(ConsistOf("first"))
			offer(env, secondAccount, "second", "Billing")
			expectBoth()

			secondID := env.InGrafana("second").ID
			rebuild(env, deleting)
			expectBoth()
			for _, name := range []string{secondAccount, firstAccount} {
				env.Kubectl("", "annotate", "configmap", name, api.FamilyAnnotation+"=own-"+name)
				Eventually(membersOfAll(env)).Should(ContainElement(HaveField("Spec.ConfigMapSelector.Family", "own-"+name)))
				expectBoth()
			}
			Expect(env.InGrafana("second").ID).To(Equal(secondID))
		})

		It("each keep their dashboard when the other is deleted or broken", func() {
			env := Start(latest)
			offer(env, firstAccount, "first", "First")
			offer(env, secondAccount, "second", "Second")
			env.Apply(all, deleting)
			expectSettled(env, 2)

			for _, c := range []struct{ name, uid, title string }{{firstAccount, "first", "First"}, {secondAccount, "second", "Second"}} {
				env.DeleteConfigMap(c.name)
				env.ExpectReady(all, "1 more will be removed")
				env.SetConfigMap(c.name, sidecarLabel, map[string]string{"main.json": "{"})
				env.ExpectFailure(all, "MembersFailed", "1 of 2", "InvalidContent")
				offer(env, c.name, c.uid, c.title)
				expectSettled(env, 2)
			}
			for _, member := range membersOfAll(env)() {
				env.Delete(Dashboard(member.Name))
				Eventually(membersOfAll(env)).Should(ContainElement(And(HaveField("Name", member.Name), Not(HaveField("UID", member.UID)))))
				expectSettled(env, 2)
			}
			Expect(offered(env)()).To(ConsistOf(firstAccount, secondAccount))
			Expect(env.CountRequests("DELETE", "/")).To(BeZero())

			// A comparison of all members may still be due from before.
			comparisons, edits := func() int { return strings.Count(env.Log(), "Compared all members") }, 0
			Eventually(func(g Gomega) {
				before, title := comparisons(), fmt.Sprint("Edit ", edits)
				edits++
				offer(env, firstAccount, "first", title)
				env.ExpectTitle("first", title)
				g.Consistently(comparisons, time.Second).Should(Equal(before))
			}).Should(Succeed())
		})

		It("are both synced if it can't be told, and the set names the family annotation", func() {
			env := Start(latest)
			const spec = "configMapSelector: {matchLabels: {grafana_dashboard: '1'}, superseded: Unlabel}"
			first, second := derivedUID("member", env.Namespace, "tenant", "main.json"), derivedUID("member", env.Namespace, secondTenant, "main.json")
			offer(env, firstTenant, "", "First")
			env.ExpectReady(env.Apply(all, spec))
			expectBoth := func() {
				GinkgoHelper()
				env.ExpectReady(all, "all 2 dashboards are ready", firstTenant, secondTenant, api.FamilyAnnotation)
				Expect(offered(env)()).To(ConsistOf(firstTenant, secondTenant))
				Expect(env.InGrafana(first).Title).To(Equal("First"))
				Expect(env.InGrafana(second).Title).To(Equal("Second"))
			}

			offer(env, secondTenant, "", "Second")
			expectBoth()
			rebuild(env, spec)
			expectBoth()
			env.Kubectl("", "annotate", "configmap", firstTenant, api.FamilyAnnotation+"=tenant")
			env.Kubectl("", "annotate", "configmap", secondTenant, api.FamilyAnnotation+"="+secondTenant)
			expectSettled(env, 2)
			Expect(storedUIDs(env)()).To(ConsistOf(first, second))
			Expect(env.CountRequests("DELETE", "/")).To(BeZero())
		})

		It("are separate if one title goes to two folders", func() {
			env := Start(latest)
			for _, name := range []string{firstTenant, secondTenant} {
				offer(env, name, name, "Overview")
				env.Kubectl("", "annotate", "configmap", name, "mine="+name)
			}
			env.ExpectReady(env.Apply(all, deleting+"folderAnnotation: mine"), "all 2 dashboards are ready", api.FamilyAnnotation)
			Expect([]string{env.FolderOf(firstTenant), env.FolderOf(secondTenant)}).To(Equal([]string{firstTenant, secondTenant}))
		})

		It("are followed as generations if they share a uid or a title", func() {
			env := Start(latest)
			env.Apply(all, deleting)
			for _, c := range []struct{ name, uid, title string }{
				{"shop-20260101", "a", "One"}, {"shop-20260102", "a", "Two"}, {"shop-0a1b2c3d", "b", "Two"}, {genA, "c", "Three"}, {"shop-4e5f6a7b", "d", "Four"},
			} {
				offer(env, c.name, c.uid, c.title)
				env.ExpectTitle(c.uid, c.title)
				Eventually(offered(env)).Should(ConsistOf(c.name))
				Eventually(storedUIDs(env)).Should(ConsistOf(c.uid))
			}
			env.SetConfigMap("shop-8c9d0e1f", sidecarLabel, map[string]string{"main.json": "{"})
			env.ExpectFailure(all, "MembersFailed", "1 of 1", "InvalidContent")
			Expect(storedUIDs(env)()).To(ConsistOf("d"))
		})

		// Helm and Flux create the new generation a moment before they delete the old one.
		It("keep the derived uid of a retitled generation once the old one is pruned", func() {
			env := Prepare(latest)
			env.Options.SuccessorWait = time.Minute
			env.StartOperator()
			offer(env, firstTenant, "", "Before")
			env.ExpectReady(env.Apply(all, likeTheSidecar))
			uid := storedUIDs(env)()[0]

			offer(env, secondTenant, "", "After")
			env.ExpectFailure(all, "Progressing")
			env.DeleteConfigMap(firstTenant)
			env.ExpectTitle(uid, "After")
			expectSettled(env, 1)
		})
	})

	When("a dashboard selects them", func() {
		It("are not deleted or unlabelled until the family annotation joins them", func() {
			env := Start(latest)
			const selector = "{matchLabels: {grafana_dashboard: '1'}, superseded: %s}"
			offer(env, firstAccount, "first", "First")
			env.ExpectReady(env.Apply(shop, "configMapSelector: "+fmt.Sprintf(selector, "Delete")))
			offer(env, secondAccount, "second", "Second")
			for _, policy := range []string{"Delete", "Unlabel"} {
				env.ExpectReady(env.Apply(shop, "configMapSelector: "+fmt.Sprintf(selector, policy)), firstAccount, api.FamilyAnnotation)
				env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"valuesFrom: [{configMapSelector: "+fmt.Sprintf(selector, policy)+"}]"), firstAccount, api.FamilyAnnotation)
			}
			Expect(offered(env)()).To(ConsistOf(firstAccount, secondAccount))
			Expect(explained(env, Cluster.AdminKubeconfig, "shop").Sources).To(ContainElement(HaveField("Message", ContainSubstring(api.FamilyAnnotation))))

			env.Kubectl("", "annotate", "configmap", firstAccount, secondAccount, api.FamilyAnnotation+"=billing")
			Eventually(offered(env)).Should(ConsistOf(secondAccount))
		})
	})
})

const (
	// The second of each pair sorts first, so that no order of names is the order of arrival.
	firstAccount, secondAccount = "billing-444455556666", "billing-111122223333"
	firstTenant, secondTenant   = "tenant-e5f6a7b8", "tenant-a1b2c3d4"

	deleting = "configMapSelector: {matchLabels: {grafana_dashboard: '1'}, superseded: Delete}\n"
)

// offer creates a ConfigMap with one dashboard, always under the same key. uid may be "".
func offer(env *Env, name, uid, title string) {
	env.SetConfigMap(name, sidecarLabel, map[string]string{"main.json": fmt.Sprintf(`{"uid": %q, "title": %q, "panels": []}`, uid, title)})
}

func offered(env *Env) func() []string {
	return func() []string {
		return configMapNames(env, client.HasLabels{"grafana_dashboard"})
	}
}

func membersOfAll(env *Env) func() []api.GrafanaDashboard {
	return func() []api.GrafanaDashboard {
		var list api.GrafanaDashboardList
		Expect(Kube.List(env.Ctx, &list, client.InNamespace(env.Namespace), client.HasLabels{api.SetLabel})).To(Succeed())
		return list.Items
	}
}

func expectSettled(env *Env, dashboards int) {
	GinkgoHelper()
	Eventually(env.Ready).WithArguments(all).Should(HaveSuffix("all %d dashboards are ready", dashboards))
	Eventually(membersOfAll(env)).Should(HaveLen(dashboards))
}

// rebuild loses the set and its members, and creates the set again.
func rebuild(env *Env, spec string) {
	env.StopOperator()
	for _, member := range membersOfAll(env)() {
		env.ForceDelete(Dashboard(member.Name))
	}
	env.ForceDelete(all)
	env.Apply(all, spec)
	env.StartOperator()
}
