package specs

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const prometheusRules = `
groups:
- name: node
  rules:
  - {alert: DiskFull, expr: free < 5, for: 10m, labels: {severity: warning}, annotations: {summary: "{{ $value | humanize }} left"}}
  - {alert: DiskFull, expr: free < 1, for: 10m, labels: {severity: critical}}
`

var _ = Describe("A rule group", Label("alerting"), func() {
	group, two := ruleGroup("shop"), rules(rule("a", "A", "for: 90s"), rule("b", "B", "keepFiringFor: 1h, labels: {team: web}"))

	itOnAlertingProfiles("is written once, whatever resyncs, restarts and rebuilds follow", func(env *Env, _ standin.Profile) {
		env.ExpectReady(env.Apply(group, two+resyncOften))
		Expect(storedRule(env, "a")).To(And(HaveField("Provenance", "api"), HaveField("Interval", BeEquivalentTo(60)), HaveField("IsPaused", false)))
		Expect(env.FolderPath(storedRule(env, "b").FolderUID)).To(Equal(env.Namespace))
		version := storedRule(env, "a").Version
		env.ExpectIdle("/api")
		env.RestartOperator()
		env.ExpectReady(group)
		expectNoWritesAfterRebuild(env, map[Ref]string{group: two})
		Expect(storedRule(env, "a").Version).To(Equal(version))
	})

	itOnAlertingProfiles("keeps its other rules firing through an edit, and all rules through a move and a rename", func(env *Env, _ standin.Profile) {
		env.ExpectReady(env.Apply(group, two))
		id, resets := storedRule(env, "a").ID, env.Org.StateResets("a")
		edited := rules(rule("a", "A", "for: 90s"), rule("b", "Edited"), rule("c", "C"))
		env.ExpectReady(env.Apply(group, edited))
		Expect(ruleTitles(env)()).To(Equal([]string{"A", "C", "Edited"}))
		Expect(env.Org.StateResets("a")).To(Equal(resets))

		env.ExpectReady(env.Apply(group, rules(rule("a", "A"), rule("b", "Edited"))+"name: Renamed\nfolder: Team/Alerts\ninterval: 2m"))
		Expect(ruleTitles(env)()).To(Equal([]string{"A", "Edited"}))
		Expect(storedRule(env, "a")).To(And(HaveField("ID", id), HaveField("Interval", BeEquivalentTo(120))))
		Eventually(env.FolderPaths).Should(ConsistOf("Team", "Team > Alerts"))
		Expect(env.FolderPath(storedRule(env, "a").FolderUID)).To(Equal("Team > Alerts"))

		env.Delete(group)
		env.ExpectGone(group)
		Expect(env.Org.AlertRules()).To(BeEmpty())
		Eventually(env.FolderPaths).Should(BeEmpty())
	})

	itOnAlertingProfiles("passes its rules to a renamed resource, whichever is pruned or applied first", func(env *Env, _ standin.Profile) {
		env.Options.SuccessorWait = 10 * time.Second
		env.RestartOperator()
		env.ExpectReady(env.Apply(group, two+"name: Shop"))
		id, resets := storedRule(env, "a").ID, env.Org.StateResets("a")
		env.ExpectReady(env.Apply(ruleGroup("store"), two+"name: Shop"), "Standby")
		env.Delete(group)
		env.ExpectReady(ruleGroup("store"), "Synced")
		Expect(env.Org.StateResets("a")).To(Equal(resets))

		By("also if the group takes its name from the resource")
		env.Delete(ruleGroup("store"))
		env.ExpectReady(env.Apply(ruleGroup("market"), two), "Synced")
		env.Options.SuccessorWait = 0
		env.RestartOperator()
		env.ExpectGone(group)
		env.ExpectGone(ruleGroup("store"))
		Expect(ruleTitles(env)()).To(Equal([]string{"A", "B"}))
		Expect(storedRule(env, "a").ID).To(Equal(id))
	})

	itOnAlertingProfiles("follows a hashed ConfigMap of Prometheus rules, and keeps the last good version", func(env *Env, profile standin.Profile) {
		selected := map[string]string{"rules": "node"}
		env.SetConfigMap("node-aaaaaaaaaa", selected, map[string]string{"node.yaml": prometheusRules})
		env.Apply(group, "configMapSelector: {matchLabels: {rules: node}}\ndatasourceRef: metrics\nvalues: {rules: {DiskFull: {labels: {team: web}}}}")
		env.ExpectFailure(group, "DatasourceNotFound", "no GrafanaDatasource named metrics")
		env.Apply(Ref{Kind: "GrafanaDatasource", Name: "metrics"}, "uid: prom\ndatasource: {type: prometheus}")
		env.ExpectReady(group)
		before := env.Org.AlertRules()
		title := Equal("DiskFull")
		if profile == standin.Grafana11 {
			title = MatchRegexp(`^DiskFull \(\w{6}\)$`)
		}
		Expect(before).To(And(HaveLen(2), HaveEach(And(HaveField("Title", title), HaveField("Labels", HaveKeyWithValue("team", "web"))))))
		Expect(before[0].Data).To(ContainElement(HaveField("DatasourceUID", "prom")))

		By("a rule that is added in front")
		env.SetConfigMap("node-bbbbbbbbbb", selected, map[string]string{"node.yaml": edited(prometheusRules, "  rules:\n", "  rules:\n  - {alert: DiskFull, expr: free < 9}\n")})
		Eventually(env.Org.AlertRules).Should(HaveLen(3))
		for _, old := range before {
			Expect(storedRule(env, old.UID)).To(And(HaveField("ID", old.ID), HaveField("Title", old.Title), HaveField("Labels", old.Labels)))
		}

		By("a broken release, a wipe, and the revert")
		env.ExpectReady(group)
		env.SetConfigMap("node-cccccccccc", selected, map[string]string{"node.yaml": edited(prometheusRules, "for: 10m", "for: soon")})
		env.ExpectFailure(group, "InvalidContent", `rule "DiskFull" (1 of 2): for is "soon"`, "last good version")
		env.Grafana.Wipe()
		Eventually(env.Org.AlertRules).Should(HaveLen(3))
		env.DeleteConfigMap("node-cccccccccc")
		env.DeleteConfigMap("node-bbbbbbbbbb")
		Eventually(env.Org.AlertRules).Should(ConsistOf(HaveField("UID", before[0].UID), HaveField("UID", before[1].UID)))
	})

	itOnAlertingProfiles("touches no rule of someone else's", func(env *Env, _ standin.Profile) {
		Expect(env.Org.CreateFolder("team", "Team", "")).To(Succeed())
		Expect(env.Org.SaveAlertRule(standin.AlertRule{UID: "theirs", Title: "Theirs", FolderUID: "team", Group: "shop"})).To(Succeed())
		Expect(env.Org.SaveAlertRule(standin.AlertRule{UID: "beside", Title: "Beside", FolderUID: "team", Group: "shop"})).To(Succeed())
		Expect(env.Org.ProvisionAlertRule(standin.AlertRule{UID: "file", Title: "File", FolderUID: "team", Group: "file"})).To(Succeed())
		env.ExpectFailure(env.Apply(group, two+"folderUID: team"), "NotOwned", `rule group "shop"`, "spec.adopt")
		env.ExpectFailure(env.Apply(group, rules(rule("theirs", "Ours"))), "NotOwned", `rule "Theirs" (uid theirs) in group "shop"`)
		env.ExpectFailure(env.Apply(group, rules(rule("file", "Ours"))+"adopt: true"), "Provisioned", `rule "File"`)
		env.ExpectFailure(env.Apply(group, two+"folderUID: absent"), "FolderNotFound")
		Expect(grafanaWrites(env)).To(BeEmpty())

		By("a uid that another resource holds")
		env.ExpectReady(env.Apply(group, two))
		env.ExpectReady(env.Apply(ruleGroup("cart"), rules(rule("c", "C"))))
		env.ExpectFailure(env.Apply(ruleGroup("cart"), rules(rule("c", "C"), rule("a", "Mine"))+"adopt: true"), "UIDConflict", `rule "A" (uid a)`, env.Namespace+"/shop")

		By("one rule that is adopted from a group")
		env.ExpectReady(env.Apply(ruleGroup("cart"), rules(rule("theirs", "Adopted"))+"adopt: true"))
		Expect(ruleTitles(env)()).To(Equal([]string{"A", "Adopted", "B", "Beside", "File"}))
		Expect(storedRule(env, "beside").Provenance).To(BeEmpty())
	})

	for _, profile := range []standin.Profile{standin.Grafana11, standin.Grafana131} {
		It("corrects edits, and leaves a rule that a person adds (Grafana "+string(profile)+")", MatrixUnless(profile == standin.Grafana131), func() {
			env := Start(standin.Options{Profile: profile})
			env.ExpectReady(env.Apply(group, two+resyncOften+"editable: true"))
			for _, uid := range []string{"a", "b"} {
				Expect(env.Org.EditAlertRule(uid, func(r *standin.AlertRule) { r.Title, r.Annotations = "Edited "+uid, nil })).To(Succeed())
			}
			Eventually(ruleTitles(env)).Should(Equal([]string{"A", "B"}))
			env.ExpectEvent(group, "^Warning DriftCorrected")

			copied := storedRule(env, "a")
			copied.UID, copied.Title = "copy", "Copy"
			Expect(env.Org.SaveAlertRule(copied)).To(Succeed())
			env.ExpectFailure(group, "NotOwned", `rule "Copy" (uid copy)`)
			env.Delete(group)
			env.ExpectGone(group)
			Expect(ruleTitles(env)()).To(Equal([]string{"Copy"}))
		})
	}

	itOnAlertingProfiles("is orphaned, reported as drifted and adopted like any object", func(env *Env, _ standin.Profile) {
		spec := two + resyncOften + "name: Shop\neditable: true\n"
		env.ExpectReady(env.Apply(group, spec+"driftPolicy: Report\ndeletionPolicy: Orphan"))
		id := storedRule(env, "a").ID
		Expect(env.Org.EditAlertRule("b", func(r *standin.AlertRule) { r.Title = "Edited" })).To(Succeed())
		env.ExpectEvent(group, "^Warning Drifted")
		env.Delete(group)
		env.ExpectGone(group)
		env.ExpectFailure(env.Apply(ruleGroup("store"), spec), "NotOwned")
		Expect(ruleTitles(env)()).To(Equal([]string{"A", "Edited"}))
		env.ExpectReady(env.Apply(ruleGroup("store"), spec+"adopt: true"))
		Expect(ruleTitles(env)()).To(Equal([]string{"A", "B"}))
		Expect(storedRule(env, "a").ID).To(Equal(id))
	})

	itOnAlertingProfiles("writes recording rules, or names the one that Grafana is too old for", func(env *Env, profile standin.Profile) {
		Expect(env.Org.AddDatasource(standin.Datasource{UID: "prom", Name: "Prometheus", Type: "prometheus"})).To(Succeed())
		env.SetConfigMap("node", nil, map[string]string{"node.yaml": prometheusRules + "  - {record: 'job:up', expr: sum(up)}\n"})
		spec := "configMapRef: {name: node}\ndatasourceUID: prom\n"
		if env.Apply(group, spec); profile == standin.Grafana11 {
			env.ExpectFailure(group, "Unsupported", `rule "job:up": recording rules need Grafana 11.4`)
			Expect(env.FolderPaths()).To(BeEmpty())
			return
		}
		env.ExpectReady(group)
		Expect(env.Org.AlertRules()).To(ContainElement(HaveField("Record", HaveValue(HaveField("Metric", "job:up")))))
		expectNoWritesAfterRebuild(env, map[Ref]string{group: spec})
	})

	It("gets a rule back that is deleted while the others are being saved", Matrix, func() {
		env := Start(standin.Options{Profile: standin.Grafana14})
		env.ExpectReady(env.Apply(group, rules(rule("a", "A"))+"editable: true"))
		finishSave := env.Grafana.Inject(standin.Fault{Method: "PUT", PathPrefix: ruleGroupFixture.apisPath, Hang: true})
		env.Apply(group, two+"editable: true")
		Eventually(env.CountRequests).WithArguments("PUT", ruleGroupFixture.apisPath).Should(Equal(1))
		Expect(env.Org.DeleteAlertRule("b")).To(Succeed())
		finishSave()
		env.ExpectReady(group)
		Expect(ruleTitles(env)()).To(Equal([]string{"A", "B"}))
	})

	It("that two adopt at once goes to one of them", func() {
		env := Prepare(standin.Options{Latency: 20 * time.Millisecond})
		Expect(env.Org.CreateFolder("team", "Team", "")).To(Succeed())
		Expect(env.Org.SaveAlertRule(standin.AlertRule{UID: "theirs", FolderUID: "team", Group: "Shop"})).To(Succeed())
		for _, name := range []string{"one", "two"} {
			env.Apply(ruleGroup(name), rules(rule(name, name))+"name: Shop\nfolderUID: team\nadopt: true")
		}
		env.StartOperator()
		Eventually(func() []string { return []string{env.Ready(ruleGroup("one")), env.Ready(ruleGroup("two"))} }).
			Should(ConsistOf(HavePrefix("True Synced"), HavePrefix("False UIDConflict")))
		Expect(env.CountRequests("PUT", "/api/v1/provisioning/")).To(Equal(1))
	})

	It("takes no uid from another that is being written at the same time", func() {
		env := Prepare(standin.Options{Latency: 20 * time.Millisecond})
		env.Apply(ruleGroup("one"), rules(rule("a", "One")))
		env.Apply(ruleGroup("two"), rules(rule("a", "Two")))
		env.StartOperator()
		Eventually(func() []string { return []string{env.Ready(ruleGroup("one")), env.Ready(ruleGroup("two"))} }).
			Should(ConsistOf(HavePrefix("True Synced"), HavePrefix("False UIDConflict")))
		Expect(storedRule(env, "a").Version).To(BeEquivalentTo(1))
	})

	It("gets titles that are unique in its folder on Grafana 11, or names the group that has one", func() {
		env := Prepare(standin.Options{Profile: standin.Grafana11})
		Expect(env.Org.AddDatasource(standin.Datasource{UID: "prom", Name: "Prometheus", Type: "prometheus"})).To(Succeed())
		env.SetConfigMap("down", nil, map[string]string{"rules.yaml": "rules: [{alert: Down, expr: up == 0}]"})
		for _, name := range []string{"one", "two"} {
			env.Apply(ruleGroup(name), "configMapRef: {name: down}\ndatasourceUID: prom")
		}
		env.StartOperator()
		Eventually(ruleTitles(env)).Should(ConsistOf("Down", HavePrefix("Down (")))
		env.ExpectFailure(env.Apply(group, rules(rule("a", "Down"))), "TitleConflict", `rule "Down"`, "group")
	})

	It("is resynced from lists, which show an edit", func() {
		env := Start(latest)
		for i := range 5 {
			env.Apply(ruleGroup(fmt.Sprint("g", i)), rules(rule(fmt.Sprint("r", i), "Ours"))+"editable: true\nresyncPeriod: 2s")
		}
		Eventually(env.Org.AlertRules).Should(HaveLen(5))
		Eventually(func(g Gomega) {
			env.ResetRequests()
			Eventually(func() int { return env.CountRequests("GET", "/api/ruler/") }).Should(BeNumerically(">=", 3))
			g.Expect(env.CountRequests("GET", "/api/v1/provisioning/folder/")).To(BeZero())
		}).Should(Succeed())
		Expect(env.Org.EditAlertRule("r3", func(r *standin.AlertRule) { r.Interval = 600 })).To(Succeed())
		Eventually(func() int64 { return storedRule(env, "r3").Interval }).Should(BeEquivalentTo(60))
	})
})
