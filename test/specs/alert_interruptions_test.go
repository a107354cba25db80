package specs

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// The simulation reaches these orders of events only by chance.
var _ = Describe("Alerting with changes that overlap", Label("alerting"), Matrix, func() {
	It("keeps a renamed group's rules while the new resource's first write fails", func() {
		env, spec := Start(latest), rules(rule("a", "A"))+"name: Shop"
		env.ExpectReady(env.Apply(ruleGroup("shop"), spec))
		id := storedRule(env, "a").ID
		allowWrites := env.Grafana.Inject(standin.Fault{Method: "PUT", Status: 500})
		env.ExpectReady(env.Apply(ruleGroup("store"), spec), "Standby")
		env.Delete(ruleGroup("shop"))
		Eventually(env.Log).Should(ContainSubstring("waiting for GrafanaAlertRuleGroup store"))
		allowWrites()
		env.ExpectReady(ruleGroup("store"), "Synced")
		env.ExpectGone(ruleGroup("shop"))
		Expect(storedRule(env, "a").ID).To(Equal(id))
	})

	Describe("a route that breaks", func() {
		var env *Env
		web := policyRoute("web")
		applyRoute := func(joins, spec string) {
			GinkgoHelper()
			Expect(env.TryApplyLabelled(web, map[string]string{"joins": joins}, "receiver: ops\n"+spec)).To(Succeed())
		}
		BeforeEach(func() {
			env = Start(latest)
			env.Apply(contactPoint("ops"), webhook("ops"))
			env.Apply(policy, "route: {receiver: ops, routeSelector: {matchLabels: {joins: main}}}")
			applyRoute("main", "object_matchers: [[team, =, old]]")
			env.ExpectReady(web)
		})

		It("keeps a version that reached the tree before its own sync could mark it", func() {
			allowMarks := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/annotations", Containing: `\"digest\"`, Status: 500})
			applyRoute("main", "object_matchers: [[team, =, new]]")
			Eventually(treeText(env)).Should(Equal("ops(ops{team=new})"))
			applyRoute("main", "group_wait: soon")
			env.ExpectFailure(web, "InvalidSpec")
			allowMarks()
			env.ExpectReady(policy, env.Namespace+"/web")
			Expect(treeText(env)()).To(Equal("ops(ops{team=new})"))
		})

		It("leaves the tree if it is no longer selected either", func() {
			applyRoute("other", "mute_time_intervals: [absent]")
			Eventually(treeText(env)).Should(Equal("ops"))
		})
	})
})
