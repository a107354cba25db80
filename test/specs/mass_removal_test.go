package specs

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A mass removal", Label("removal"), func() {
	It("is held through the slow revert of an emptied set", func() {
		env := startWithRemovalDelay(time.Hour)
		for _, uid := range eight {
			publish(env, uid, uid)
		}
		env.ExpectReady(env.Apply(all, likeTheSidecar), "all 8")
		ids := idsIn(env.Org)()

		for _, uid := range eight {
			publish(env, uid)
		}
		env.ExpectFailure(all, "RemovalHeld", "8 of 8")
		for _, uid := range eight[:5] {
			publish(env, uid, uid)
		}
		env.ExpectFailure(all, "RemovalHeld", "3 of 8")
		env.RestartOperator()
		Consistently(dashboardNames(env), 2*env.Options.SuccessorWait, 500*time.Millisecond).Should(HaveLen(8))
		for _, uid := range eight[5:] {
			publish(env, uid, uid)
		}
		env.ExpectReady(all, "all 8")
		Expect(idsIn(env.Org)()).To(Equal(ids))
	})

	It("is forgotten when a typo in a Grafana's labels is undone", func() {
		env := startWithRemovalDelay(time.Hour)
		env.NewGrafana("second", latest)
		applyAll(env, eight, func(name string) string {
			return Inline(name, name) + "instanceSelector: {matchExpressions: [{key: instance, operator: In, values: [main, second]}]}"
		})
		ids := idsIn(env.Org)()

		env.Patch(mainGrafana, "metadata: {labels: {instance: mian}}")
		Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8 objects"))
		env.ExpectEvent(mainGrafana, "^Warning RemovalHeld: 8 of 8 .* they are removed at")
		env.ExpectReady(mainGrafana, "a mass removal is held")
		env.ExpectReady(Dashboard("a"), "is held")
		Eventually(func(g Gomega) {
			env.ResetRequests()
			g.Consistently(env.Writes, 1500*time.Millisecond).Should(BeEmpty())
		}).Should(Succeed())

		env.Patch(mainGrafana, "metadata: {labels: {instance: main}}")
		Eventually(removalHeld(env, mainGrafana)).Should(BeEmpty())
		Expect(env.JSONPath(mainGrafana, "{.status.massRemoval}")).To(BeEmpty())
		Expect(idsIn(env.Org)()).To(Equal(ids))
	})

	It("is held through the slow revert of dropped uids", func() {
		env := startWithRemovalDelay(time.Hour)
		applyAll(env, eight, namedAfterItself)
		ids := idsIn(env.Org)()

		applyAll(env, eight, withoutUID)
		Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8 objects"))
		applyAll(env, eight[:6], namedAfterItself)
		Eventually(removalHeld(env, mainGrafana)).Should(And(HavePrefix("Delayed: 2 of 8 objects"), ContainSubstring("were part of a mass removal")))
		Eventually(env.Org.DashboardCount).Should(Equal(10), "what the slip created goes without a delay")
		env.RestartOperator()
		Consistently(env.Org.DashboardCount, 2*env.Options.SuccessorWait).Should(Equal(10))

		applyAll(env, eight[6:], namedAfterItself)
		Eventually(idsIn(env.Org)).Should(Equal(ids))
		Eventually(removalHeld(env, mainGrafana)).Should(BeEmpty())
	})

	It("goes ahead after its delay if it is not undone", func() {
		env := startWithRemovalDelay(2 * applyGap)
		applyAll(env, eight, namedAfterItself)
		applyAll(env, eight, withoutUID)
		Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("Delayed"))
		Expect(env.Org.DashboardCount()).To(Equal(16))
		Eventually(storedUIDs(env)).Should(And(HaveLen(8), Not(ContainElement(BeElementOf(eight)))))
		env.ExpectEvent(Dashboard("a"), "^Normal Removed: .*removed dashboard a: its resource now declares another uid")
		Eventually(func() string { return env.JSONPath(mainGrafana, "{.status.massRemoval}") }).Should(BeEmpty())
	})

	It("doesn't include half of a Grafana's objects, or resources that were deleted", func() {
		env := startWithRemovalDelay(time.Hour)
		twelve := strings.Fields("a b c d e f g h i j k l")
		applyAll(env, twelve, namedAfterItself)
		applyAll(env, twelve[:6], withoutUID)
		Eventually(env.Org.DashboardCount).Should(Equal(12))
		env.Kubectl("", "delete", "hbd", "--all")
		Expect(env.Org.Dashboards()).To(BeEmpty())
		Expect(env.Events(mainGrafana)).NotTo(ContainElement(ContainSubstring("RemovalHeld")))
	})

	It("adds up from the small losses of several sets", func() {
		env := startWithRemovalDelay(time.Hour)
		declare := func(keys bool) {
			for name, uids := range map[string][]string{"one": eight[:4], "two": eight[4:]} {
				data := map[string]string{}
				for _, uid := range uids {
					if keys {
						data[uid+".json"] = JSON(uid, uid)
					}
				}
				env.SetConfigMap(name, map[string]string{"set": name}, data)
			}
		}
		declare(true)
		for _, name := range []string{"one", "two"} {
			env.ExpectReady(env.Apply(Ref{Kind: all.Kind, Name: name}, "configMapSelector: {matchLabels: {set: "+name+"}}"), "all 4")
		}
		ids := idsIn(env.Org)()

		declare(false)
		Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8"))
		Eventually(dashboardNames(env)).Should(BeEmpty())
		declare(true)
		Eventually(removalHeld(env, mainGrafana)).Should(BeEmpty())
		Expect(idsIn(env.Org)()).To(Equal(ids))
	})

	It("stays held through a lost status and an adoption", func() {
		env, _, tenant := newTenants()
		env.Options.SuccessorWait = applyGap
		env.StartOperator()
		applyAll(env, eight, namedAfterItself)
		applyAll(env, eight, withoutUID)
		Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8"))

		env.StopOperator()
		noStatus := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "replace", "path": "/status", "value": {}}]`))
		Expect(Kube.Status().Patch(env.Ctx, env.Object(mainGrafana), noStatus)).To(Succeed())
		for _, name := range eight {
			Expect(Kube.Status().Patch(env.Ctx, env.Object(Dashboard(name)), noStatus)).To(Succeed())
		}
		env.StartOperator()
		Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8"))

		tenant.ExpectReady(tenant.Apply(shop, Inline("a", "Adopted")+crossing+"adopt: true"))
		Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("Delayed: 7 of"))
		Expect(env.Org.DashboardCount()).To(Equal(16))
		confirm(env, removalHeld(env, mainGrafana)())
		Eventually(env.Org.DashboardCount).Should(Equal(9))
	})

	When("the Grafana has removalGuard", func() {
		It("keeps what is pruned until someone confirms it", func() {
			env := startWithRemovalDelay(time.Second)
			env.Patch(mainGrafana, "spec: {removalGuard: true}")
			refs := []Ref{Folder("it"), {Kind: "GrafanaDatasource", Name: "it"}, {Kind: "GrafanaLibraryPanel", Name: "it"}}
			declare := func() {
				for _, ref := range refs {
					env.ExpectReady(env.Apply(ref, kindFixtures[ref.Kind].spec("it", "It")))
				}
				applyAll(env, eight[:6], func(name string) string { return Inline(name, name) + "folderRef: it" })
				applyAll(env, eight[6:], namedAfterItself)
			}
			everything := func() []any {
				return []any{env.Org.Dashboards(), env.Org.Folders(), env.Org.Datasources(), env.Org.LibraryPanels()}
			}
			prune := func() string {
				env.Kubectl("", "delete", "hbd,hbf,hbsrc,hblp", "--all", "--timeout=30s")
				Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("ConfirmationNeeded: 11 of 11 objects"))
				return removalHeld(env, mainGrafana)()
			}
			declare()
			before := everything()

			firstMessage := prune()
			env.ExpectEvent(Dashboard("a"), "^Normal Kept: .*mass removal")
			env.RestartOperator()
			Consistently(everything, 2*env.Options.SuccessorWait).Should(Equal(before))
			declare()
			Eventually(removalHeld(env, mainGrafana)).Should(BeEmpty())
			Expect(everything()).To(Equal(before))

			message := prune()
			confirm(env, firstMessage)
			Eventually(removalHeld(env, mainGrafana)).Should(ContainSubstring("was for another list"))
			env.Patch(mainGrafana, "spec: {removalGuard: false}")
			Consistently(everything, 2*time.Second).Should(Equal(before), "neither an old confirmation nor turning the guard off releases anything")
			confirm(env, message)
			Eventually(everything).Should(HaveEach(BeEmpty()))
			env.ExpectEvent(mainGrafana, "^Normal Removed: removed datasource it: .*mass removal was confirmed")
			Eventually(func() string { return env.JSONPath(mainGrafana, "{.status.massRemoval}") }).Should(BeEmpty())
		})

		It("doesn't include renames and small removals", func() {
			env := startWithRemovalDelay(time.Hour)
			env.Patch(mainGrafana, "spec: {removalGuard: true}")
			applyAll(env, eight, namedAfterItself)
			ids := idsIn(env.Org)()
			for _, name := range eight {
				env.Delete(Dashboard(name))
				if name != "h" {
					env.Apply(Dashboard("new-"+name), namedAfterItself(name))
				}
			}
			delete(ids, "h")
			Eventually(dashboardNames(env)).Should(HaveLen(7))
			Expect(idsIn(env.Org)()).To(Equal(ids))
			Expect(env.Events(mainGrafana)).NotTo(ContainElement(ContainSubstring("RemovalHeld")))
		})

		It("is noticed despite replacements and a second Grafana resource for the server", func() {
			env := startWithRemovalDelay(time.Hour)
			env.Patch(mainGrafana, "spec: {removalGuard: true}")
			env.Connect("unguarded", env.Grafana)
			applyAll(env, eight, namedAfterItself)
			// Resources that are created within five seconds of each other count as equally old.
			time.Sleep(6 * time.Second)
			for _, name := range eight {
				env.ExpectReady(env.Apply(Dashboard("new-"+name), namedAfterItself("new-"+name)))
			}
			for _, name := range eight {
				env.Delete(Dashboard(name))
			}
			Eventually(dashboardNames(env)).Should(HaveLen(8))
			Expect(env.Org.DashboardCount()).To(Equal(16))
			Expect(removalHeld(env, mainGrafana)()).To(HavePrefix("ConfirmationNeeded: 8 of"))
		})

		It("skips a dashboard that another tool has taken, once confirmed", func() {
			env := deletedUnderTheGuard()
			Expect(env.Org.SetManager("a", standin.Manager{Kind: "repo", ID: "dashboards"})).To(Succeed())
			confirm(env, removalHeld(env, mainGrafana)())
			Eventually(env.Org.Datasources).Should(BeEmpty())
			Expect(env.Org.Dashboards()).To(ConsistOf(HaveField("UID", "a")))
		})

		It("stops at Grafana's first refusal, once confirmed", func() {
			env := deletedUnderTheGuard()
			env.Grafana.Inject(standin.Fault{Method: "DELETE", Status: 403, Body: `{"message": "no"}`})
			confirm(env, removalHeld(env, mainGrafana)())
			env.ExpectEvent(mainGrafana, "Forbidden: an approved removal has failed")
			Consistently(env.CountRequests).WithArguments("DELETE", "/").Should(BeNumerically("<", len(eight)))
		})
	})
})

// deletedUnderTheGuard returns an environment in which eight dashboards and a datasource await a confirmation.
func deletedUnderTheGuard() *Env {
	env := Prepare(latest)
	env.Options.SuccessorWait, env.Options.Workers = applyGap, 2
	env.StartOperator()
	env.Patch(mainGrafana, "spec: {removalGuard: true}")
	env.ExpectReady(env.Apply(postgres, "datasource: {type: postgres}"))
	applyAll(env, eight, namedAfterItself)
	env.Kubectl("", "delete", "hbd,hbsrc", "--all", "--timeout=30s")
	Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("ConfirmationNeeded: 9 of 9"))
	return env
}
