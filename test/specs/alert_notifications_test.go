package specs

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("Alerting as a whole", Label("alerting"), func() {
	// everything is in the order in which each needs the next.
	everything := []struct {
		ref  Ref
		spec string
	}{
		{ruleGroup("shop"), rules(rule("a", "A", "notificationSettings: {receiver: ops, mute_time_intervals: [weekend]}"))},
		{policyRoute("web"), "receiver: ops\nobject_matchers: [[team, =, web]]\nmute_time_intervals: [weekend]\n"},
		{policy, "route: {receiver: ops, group_wait: 90s, routeSelector: {}}\n"},
		{contactPoint("ops"), `receivers: [{type: webhook, settings: {url: "https://hooks.example.com/ops", password: inline, message: '{{ template "text" . }}'}}]` + "\n"},
		{muteTiming("weekend"), "time_intervals: [{weekdays: [Saturday], months: ['june:august'], location: Europe/Berlin}]\n"},
		{template("text"), "template: '{{ .Status }}'\n"},
	}
	expectEverything := func(env *Env) {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			g.Expect(treeText(env)()).To(Equal("ops(ops{team=web})"))
			g.Expect(ruleTitles(env)()).To(ConsistOf("A"))
			g.Expect(env.Org.Templates()).To(ConsistOf(HaveField("Template", HaveSuffix("{{ define \"text\" }}\n  {{ .Status }}\n{{ end }}"))))
		}).Should(Succeed())
		for _, each := range everything {
			env.ExpectReady(each.ref)
		}
	}

	itOnAlertingProfiles("is applied in any order, restored after a wipe, left alone when idle, and deleted at once", func(env *Env, _ standin.Profile) {
		specs := map[Ref]string{}
		for i, each := range everything {
			specs[each.ref] = each.spec
			if env.Apply(each.ref, each.spec); i < 3 {
				env.ExpectFailure(each.ref, []string{"ContactPointNotFound", "PolicyNotFound", "ContactPointNotFound"}[i])
			}
		}
		expectEverything(env)
		env.Grafana.Wipe()
		expectEverything(env)
		expectNoWritesAfterRebuild(env, specs)
		env.Options.ResyncPeriod = time.Second
		env.RestartOperator()
		env.ExpectIdle("/api")

		for _, each := range everything {
			env.Delete(each.ref)
		}
		for _, each := range everything {
			env.ExpectGone(each.ref)
		}
		Expect(env.Org.PolicyTree()).To(Equal(env.Org.DefaultPolicyTree()))
		Expect(env.Org.ContactPoints()).To(HaveLen(1))
		Expect([]any{env.Org.AlertRules(), env.Org.MuteTimings(), env.Org.Templates(), env.Org.Annotations()}).To(HaveEach(BeEmpty()))
	})

	itOnAlertingProfiles("deletes nothing that is in use, and says by what", func(env *Env, _ standin.Profile) {
		for _, each := range everything {
			env.Apply(each.ref, each.spec)
		}
		expectEverything(env)
		env.Delete(template("text"))
		env.ExpectFailure(template("text"), "InUse", `contact point "ops"`)
		for _, ref := range []Ref{contactPoint("ops"), muteTiming("weekend")} {
			env.Delete(ref)
			env.ExpectFailure(ref, "InUse", `the notification policy, rule "A"`)
		}
		Expect(addresses(env, "ops")()).To(ConsistOf("ops"))
	})

	itOnAlertingProfiles("leaves what a person or a file made, until it is adopted", func(env *Env, _ standin.Profile) {
		theirs := standin.ContactPoint{Name: "ops", Integrations: []standin.Integration{{UID: "theirs", Type: "webhook", Settings: map[string]any{"url": "https://example.com/theirs"}}}}
		Expect(env.Org.SaveContactPoint(theirs)).To(Succeed())
		Expect(env.Org.SavePolicyTree(standin.Policy{Receiver: "ops"})).To(Succeed())
		Expect(env.Org.SaveMuteTiming(standin.MuteTiming{Name: "weekend"})).To(Succeed())
		Expect(env.Org.SaveTemplate("text", "theirs")).To(Succeed())
		Expect(env.Org.ProvisionTemplate("file", "theirs")).To(Succeed())
		env.ExpectFailure(env.Apply(template("file"), "template: ours\nadopt: true"), "Provisioned", `template "file"`)
		for _, each := range everything[2:] {
			env.ExpectFailure(env.Apply(each.ref, each.spec), "NotOwned", "spec.adopt")
			env.Delete(each.ref)
			env.ExpectGone(each.ref)
		}
		Expect(grafanaWrites(env)).To(BeEmpty())

		for _, each := range everything[2:] {
			env.ExpectReady(env.Apply(each.ref, each.spec+"adopt: true"))
		}
		adopted, _ := env.Org.ContactPoint("ops")
		Expect(adopted.Integrations).To(ConsistOf(HaveField("UID", "theirs")))
		Expect(addresses(env, "ops")()).To(ConsistOf("ops"))
	})
})

var _ = Describe("A contact point", Label("alerting"), func() {
	ops := contactPoint("ops")

	itOnAlertingProfiles("follows a hashed Secret with one write, and shows it nowhere", func(env *Env, _ standin.Profile) {
		const first, second = "first-secret", "second-secret"
		spec := `receivers:
- {type: webhook, settings: {url: "https://hooks.example.com/plain"}}
- type: webhook
  settings: {url: "https://hooks.example.com/${token}"}
  valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: hook, key: token}}}, {targetPath: password, valueFrom: {secretKeyRef: {name: hook, key: token}}}]
`
		env.ExpectFailure(env.Apply(ops, spec), "SourceNotFound")
		env.SetSecret("hook-aaaaaaaaaa", map[string]string{"token": first + "\n"})
		env.ExpectReady(ops)
		Expect(addresses(env, "ops")()).To(ConsistOf("plain", first))
		env.ResetRequests()
		env.SetSecret("hook-bbbbbbbbbb", map[string]string{"token": second})
		Eventually(addresses(env, "ops")).Should(ConsistOf("plain", second))
		env.ExpectReady(ops)
		Expect(grafanaWrites(env)).To(HaveLen(1))
		stored, _ := env.Org.ContactPoint("ops")
		Expect(stored.Integrations).To(ContainElement(HaveField("Settings", HaveKeyWithValue("password", second))))
		diff := runDiff(env, resourceManifest(ops.Kind, "ops", "receivers: [{type: webhook, settings: {url: 'https://hooks.example.com/plain'}}]"))
		expectExit(diff, 1)

		By("orphaning it keeps the secret")
		env.Patch(ops, "spec: {deletionPolicy: Orphan}")
		env.Delete(ops)
		env.ExpectGone(ops)
		stored, _ = env.Org.ContactPoint("ops")
		Expect(stored.Integrations).To(ContainElement(HaveField("Settings", HaveKeyWithValue("password", second))))

		By("Grafana quotes it in a refusal")
		env.Grafana.Inject(standin.Fault{Method: "PUT", Status: 400, Body: `{"message": "invalid url ` + second + `"}`})
		env.ExpectFailure(env.Apply(ops, spec), "Rejected", "Grafana's log")
		Expect(fmt.Sprint(env.Get(ops).Object, env.Events(ops), env.Log(), diff)).NotTo(MatchRegexp(first + "|" + second))
	})

	itOnAlertingProfiles("keeps each integration's uid when others come and go", func(env *Env, _ standin.Profile) {
		hooks := func(names ...string) (spec string) {
			for _, name := range names {
				spec += "\n- {type: webhook, settings: {url: 'https://hooks.example.com/" + name + "'}}"
			}
			return "receivers:" + spec
		}
		env.ExpectReady(env.Apply(ops, "type: webhook\nsettings: {url: 'https://hooks.example.com/b'}"))
		first, _ := env.Org.ContactPoint("ops")
		env.ExpectReady(env.Apply(ops, hooks("a", "b", "c")))
		Expect(addresses(env, "ops")()).To(ConsistOf("a", "b", "c"))
		env.ExpectReady(env.Apply(ops, hooks("b")))
		last, _ := env.Org.ContactPoint("ops")
		Expect(last).To(Equal(first))
		env.ExpectFailure(env.Apply(contactPoint("twin"), "name: ops\nadopt: true\n"+hooks("d")), "UIDConflict", `contact point "ops" is held by `+env.Namespace+"/ops", "spec.name")
	})

	itOnAlertingProfiles("is corrected after an edit that drops its mark, and leaves an integration that a person adds", func(env *Env, _ standin.Profile) {
		env.ExpectReady(env.Apply(ops, webhook("ours")+resyncOften+"editable: true"))
		stored, _ := env.Org.ContactPoint("ops")
		stored.Integrations[0].Settings = map[string]any{"url": "https://example.com/edited"}
		Expect(env.Org.SaveContactPoint(stored)).To(Succeed())
		Eventually(addresses(env, "ops")).Should(ConsistOf("ours"))
		env.ExpectEvent(ops, "^Warning DriftCorrected")

		stored, _ = env.Org.ContactPoint("ops")
		stored.Integrations = append(stored.Integrations, standin.Integration{UID: "theirs", Type: "webhook", Settings: map[string]any{"url": "https://example.com/theirs"}})
		Expect(env.Org.SaveContactPoint(stored)).To(Succeed())
		env.ExpectFailure(ops, "NotOwned", "integration with uid theirs")
		env.Delete(ops)
		env.ExpectGone(ops)
		Expect(addresses(env, "ops")()).To(ConsistOf("theirs"))
	})

	itOnAlertingProfiles("stays locked if Grafana won't unlock it, and is not renamed under the routes that use it", func(env *Env, _ standin.Profile) {
		const hook = "receivers: [{uid: hook, type: webhook, settings: {url: 'https://hooks.example.com/%s'}}]\n"
		env.ExpectReady(env.Apply(ops, fmt.Sprintf(hook, "first")))
		env.ExpectReady(env.Apply(policy, "route: {receiver: ops}"))
		env.ExpectReady(env.Apply(ops, fmt.Sprintf(hook, "second")+"editable: true"))
		Expect(addresses(env, "ops")()).To(ConsistOf("second"))
		env.ExpectFailure(env.Apply(ops, fmt.Sprintf(hook, "second")+"name: renamed"), "UIDConflict", "still used by the notification policy", "another uid")
		Expect(treeText(env)()).To(Equal("ops"))
	})

	It("arrives as one of 50 at once, although other writes collide with them", func() {
		env := Prepare(standin.Options{Latency: 2 * time.Millisecond})
		for i := range 50 {
			env.Apply(contactPoint(fmt.Sprint("team-", i)), webhook("team"))
		}
		env.Org.CollideWrites(5)
		env.StartOperator()
		// They are written one after the other, which on a busy machine takes longer than any single wait may.
		for count := 2; count <= 51; count++ {
			Eventually(func() int { return len(env.Org.ContactPoints()) }).Should(BeNumerically(">=", count))
		}
		Expect(env.Org.ContactPoints()).To(HaveLen(51))
		Expect(env.CountRequests("POST", "/api/v1/provisioning/contact-points")).To(Equal(55), "the operator's own writes never collide")
	})
})

var _ = Describe("A template", Label("alerting"), func() {
	itOnAlertingProfiles("replaces no definition of another's, and keeps its own through a rename", func(env *Env, _ standin.Profile) {
		const title = `template: '{{ define "title" }}text{{ end }}'` + "\n"
		env.ExpectReady(env.Apply(template("web"), title))
		env.ExpectFailure(env.Apply(template("db"), title), "UIDConflict", `the definition "title" in template "web"`)
		env.Delete(template("db"))
		env.ExpectGone(template("db"))
		env.ExpectReady(env.Apply(template("web"), title+"name: renamed"))
		Eventually(env.Org.Templates).Should(ConsistOf(HaveField("Name", "renamed")))
	})
})

var _ = Describe("A notification policy", Label("alerting"), func() {
	const selecting = "route: {receiver: ops, routes: [{receiver: ops, matchers: [{name: inline, value: first}]}], routeSelector: {matchLabels: {joins: main}}}\n"
	const root = "ops(ops{inline=first}"
	joining := map[string]string{"joins": "main"}
	applyRoute := func(env *Env, name, spec string) Ref {
		GinkgoHelper()
		Expect(env.TryApplyLabelled(policyRoute(name), joining, spec)).To(Succeed())
		return policyRoute(name)
	}

	itOnAlertingProfiles("corrects edits to the tree, a timing and a template, and shares the tree with no other policy", func(env *Env, _ standin.Profile) {
		env.ExpectReady(env.Apply(contactPoint("ops"), webhook("ops")))
		env.ExpectReady(env.Apply(muteTiming("weekend"), weekdays("saturday")+resyncOften))
		env.ExpectReady(env.Apply(template("text"), "template: ours\n"+resyncOften))
		env.ExpectReady(env.Apply(policy, selecting+resyncOften))
		env.ExpectReady(applyRoute(env, "web", "receiver: ops\nmatch_re: {team: web.*}"))
		Expect(env.Org.SavePolicyTree(standin.Policy{Receiver: "ops"})).To(Succeed())
		Expect(env.Org.SaveMuteTiming(standin.MuteTiming{Name: "weekend"})).To(Succeed())
		Expect(env.Org.SaveTemplate("text", "edited")).To(Succeed())
		for _, ref := range []Ref{policy, muteTiming("weekend"), template("text")} {
			env.ExpectEvent(ref, "^Warning DriftCorrected")
		}
		Expect(treeText(env)()).To(Equal(root + " ops{team=~web.*})"))
		Expect(env.Org.MuteTimings()).To(ConsistOf(HaveField("TimeIntervals", HaveLen(1))))
		Expect(env.Org.Templates()).To(ConsistOf(HaveField("Template", ContainSubstring("ours"))))

		second := Ref{Kind: policy.Kind, Name: "second"}
		env.ExpectFailure(env.Apply(second, "route: {receiver: ops}\nadopt: true"), "UIDConflict", env.Namespace+"/policy")
		env.Delete(policy)
		Eventually(treeText(env)).Should(Equal("ops"))
		env.ExpectFailure(policyRoute("web"), "PolicyNotFound")
	})

	itOnAlertingProfiles("takes routes from the namespaces that it consents to, in order, each confined and failing alone", func(env *Env, _ standin.Profile) {
		a, b := env.In(env.NewNamespace()), env.In(env.NewNamespace())
		if a.Namespace > b.Namespace {
			a, b = b, a
		}
		env.Options.Namespaces = append(env.Options.Namespaces, a.Namespace, b.Namespace)
		env.RestartOperator()
		env.Apply(contactPoint("ops"), webhook("ops"))
		env.ExpectReady(env.Apply(policy, selecting))
		b.ExpectFailure(applyRoute(b, "first", "receiver: ops"), "PolicyNotFound", "routeNamespaces")
		env.Apply(policy, selecting+"routeNamespaces: {}\nnamespaceLabel: ns")
		b.ExpectFailure(policyRoute("first"), "NamespaceNotAllowed", "allowedNamespaces")
		Expect(treeText(env)()).To(Equal(root + ")"))

		env.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
		b.ExpectReady(policyRoute("first"))
		a.ExpectFailure(applyRoute(a, "bad", "receiver: ops\nobject_matchers: [[team, '=~', '(']]"), "InvalidSpec", "spec.object_matchers[0] is invalid")
		a.ExpectFailure(applyRoute(a, "late", "receiver: late"), "ContactPointNotFound", `"late"`)
		a.ExpectFailure(applyRoute(a, "loop", "receiver: ops\nrouteSelector: {matchLabels: {joins: main}}"), "Cycle")
		a.ExpectReady(applyRoute(a, "second", "receiver: ops\ncontinue: true"))
		inA, inB := "{ns="+a.Namespace+"}", "{ns="+b.Namespace+"}"
		Expect(treeText(env)()).To(Equal(root + " ops" + inA + " ops" + inB + ")"))
		env.ExpectReady(policy, a.Namespace+"/bad, "+a.Namespace+"/late, "+a.Namespace+"/loop")

		env.Apply(contactPoint("late"), webhook("late"))
		Eventually(treeText(env)).Should(Equal(root + " late" + inA + " ops" + inA + " ops" + inB + ")"))

		By("consent is withdrawn")
		env.Patch(mainGrafana, "spec: {allowedNamespaces: {matchLabels: {kubernetes.io/metadata.name: "+b.Namespace+"}}}")
		Eventually(treeText(env)).Should(Equal(root + " ops" + inB + ")"))
		b.Patch(policyRoute("first"), "metadata: {labels: {joins: other}}")
		Eventually(treeText(env)).Should(Equal(root + ")"))
	})

	It("takes Ready from a route that only a policy in conflict with it still selects", func() {
		env := Start(latest)
		env.Apply(contactPoint("ops"), webhook("ops"))
		env.ExpectReady(env.Apply(policy, selecting))
		env.ExpectReady(applyRoute(env, "web", "receiver: ops\nmatch_re: {team: web}"))
		env.ExpectFailure(env.Apply(Ref{Kind: policy.Kind, Name: "second"}, selecting+"editable: false"), "UIDConflict")
		env.ExpectReady(env.Apply(policy, "route: {receiver: ops}"))
		Expect(treeText(env)()).To(Equal("ops"))
		env.ExpectFailure(policyRoute("web"), "PolicyNotFound", env.Namespace+"/policy holds")
	})

	It("keeps an edit to a route if its drift policy says so, and leaves out a route that is for other Grafanas", func() {
		env := Start(latest)
		env.Apply(contactPoint("ops"), webhook("ops"))
		env.Apply(policy, selecting+"driftPolicy: Ignore")
		env.ExpectFailure(applyRoute(env, "elsewhere", "receiver: ops\ninstanceNamespaces: [other]"), "NoMatchingInstance")
		env.ExpectReady(applyRoute(env, "web", "receiver: ops\nmatch_re: {team: web}"))
		Expect(treeText(env)()).To(Equal(root + " ops{team=~web})"))
		Expect(env.Org.SavePolicyTree(standin.Policy{Receiver: "ops"})).To(Succeed())
		env.Options.ResyncPeriod = time.Second
		env.RestartOperator()
		env.ExpectIdle("/api")
		env.ExpectReady(policyRoute("web"))
		Expect(treeText(env)()).To(Equal("ops"))
	})

	itOnAlertingProfiles("keeps a route's last good version, and a route whose resource was lost, until it is removed", func(env *Env, _ standin.Profile) {
		const good, withWeb = "receiver: ops\nobject_matchers: [[team, =, web]]\n", root + " ops{team=web})"
		env.Apply(contactPoint("ops"), webhook("ops"))
		env.Apply(policy, selecting)
		web := applyRoute(env, "web", good)
		env.ExpectReady(web)
		env.ExpectFailure(applyRoute(env, "web", edited(good, "ops", "typo")), "ContactPointNotFound")
		env.ExpectFailure(applyRoute(env, "web", good+"group_wait: soon"), "InvalidSpec", "spec.group_wait")
		env.ExpectReady(policy, env.Namespace+"/web")
		Expect(treeText(env)()).To(Equal(withWeb))

		By("also through an edit in the browser, and while the marks can't be read")
		Expect(env.Org.SavePolicyTree(standin.Policy{Receiver: "ops"})).To(Succeed())
		stopFault := env.Grafana.Inject(standin.Fault{PathPrefix: "/api/annotations", Status: 404, Body: "no route"})
		env.RestartOperator()
		env.ExpectFailure(policy, "GrafanaError", "annotations can no longer be read")
		stopFault()
		Eventually(treeText(env)).Should(Equal(withWeb))

		By("a reinstall that applies the policy first")
		env.ExpectReady(applyRoute(env, "web", good))
		env.StopOperator()
		env.ForceDelete(web)
		expectNoWritesAfterRebuild(env, map[Ref]string{policy: selecting})
		env.ExpectReady(applyRoute(env, "web", good))
		Expect(treeText(env)()).To(Equal(withWeb))
		env.Delete(web)
		Eventually(treeText(env)).Should(Equal(root + ")"))
	})
})

var _ = Describe("The commands", Label("alerting", "cli"), func() {
	manifests := resourceManifest("GrafanaContactPoint", "ops", "receivers: [{type: webhook, settings: {url: 'https://hooks.example.com/ops', title: Old}}]") +
		resourceManifest("GrafanaMuteTiming", "weekend", "time_intervals: [{weekdays: [Saturday]}]") +
		resourceManifest("GrafanaNotificationTemplate", "text", "template: old") +
		resourceManifest("GrafanaNotificationPolicy", "policy", "route: {receiver: ops, routeSelector: {}}") +
		resourceManifest("GrafanaNotificationPolicyRoute", "web", "receiver: ops, object_matchers: [[team, =, web]], group_wait: 1m") +
		resourceManifest("GrafanaDatasource", "metrics", "datasource: {type: prometheus}") +
		resourceManifest("GrafanaAlertRuleGroup", "node", "configMapRef: {name: node}, datasourceRef: metrics") +
		configMapManifest("name: node", "node.yaml", prometheusRules)

	itOnAlertingProfiles("agree with the operator, and show changes by rule and route", func(env *Env, profile standin.Profile) {
		expectExit(runOffline(manifests, "lint", "-"), 0)
		expectExit(runOffline(manifests, "render", "-", "--only", "alertrulegroup/"), 0, `"expr": "free < 5"`, `$values.query.Value`)
		expectExit(runOffline(manifests, "render", "-", "--only", "notificationpolicy/policy"), 0, `"group_wait": "1m"`)
		expectExit(runDiff(env, manifests), 1, "create: 7")
		env.Kubectl(manifests, "apply", "-f", "-")
		expectExit(runWait(env, Cluster.AdminKubeconfig, manifests, "-"), 0)
		expectExit(runDiff(env, manifests), 0)
		Expect(explainAs(env, Cluster.AdminKubeconfig, "hbrg/node")).To(ContainSubstring("ConfigMap"))
		Expect(explainAs(env, Cluster.AdminKubeconfig, "hbnr/web")).To(ContainSubstring(env.Namespace + "/main"))

		changed := edited(manifests, "for: 10m", "for: 20m", "group_wait: 1m", "group_wait: 2m", "title: Old", "title: New", "Saturday", "Sunday", "template: old", "template: new")
		first := `rule "DiskFull (1 of 2)"`
		if profile == standin.Grafana11 {
			first = `rule "DiskFull (` // the title itself has a suffix
		}
		expectExit(runDiff(env, changed), 1, first, `"10m"`, `"20m"`, `route "{team=web}"`, `"2m"`, `"New"`, "sunday")
	})

	It("find what Grafana would let pass, and what only shows across resources", func() {
		for problem, broken := range map[string]string{
			`rule "A": condition names "B"`:       resourceManifest("GrafanaAlertRuleGroup", "a", edited(rules(rule("a", "A")), "condition: A", "condition: B", "\n", "")),
			"has the rule uid a, as":              resourceManifest("GrafanaAlertRuleGroup", "a", "rules: ["+rule("a", "A")+"]") + resourceManifest("GrafanaAlertRuleGroup", "b", "rules: ["+rule("a", "B")+"]"),
			"no GrafanaDatasource named other":    edited(manifests, "datasourceRef: metrics", "datasourceRef: other"),
			"which it is itself a part of":        edited(manifests, "group_wait: 1m", "routeSelector: {}"),
			"spec.route.routes[0].receivers is n": edited(manifests, "routeSelector: {}", "routes: [{receivers: ops}]"),
			"spec.time_intervals[0].weekdays":     edited(manifests, "Saturday", "Caturday"),
			"spec.template: line 1":               edited(manifests, "template: old", "template: '{{ if }}'"),
		} {
			expectExit(runOffline(broken, "lint", "-"), 1, problem)
		}
		expectExit(runOffline(edited(manifests, "type: webhook", "type: webhok"), "lint", "-"), 0, `may refuse the type "webhok"`)
	})
})
