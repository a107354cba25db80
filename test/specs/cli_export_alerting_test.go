package specs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// oddText has what YAML, a provisioning file, Flux and a template would each take for their own syntax.
const oddText = `${job} $$ $x {{ $labels.a }}: #ü`

// exportSecrets has the value for each key that the export of fillForExport's contact point asks for.
var exportSecrets = map[string]string{
	"slack.token": "hunter2-a", "webhook-one.url": "https://hooks.example.com/hunter2-b", "webhook-one.hmacConfig.secret": "hunter2-c",
	"webhook-one.headers.X.Auth": "hunter2-d", "webhook-two.url": "https://me:hunter2-e@hooks.example.com",
}

var _ = Describe("hashboard export --alerting", Label("cli", "alerting"), func() {
	for _, profile := range []standin.Profile{standin.Grafana11, standin.Grafana131, standin.Grafana14} {
		It(fmt.Sprintf("writes manifests that adopt alerting as it is (Grafana %s)", profile), MatrixUnless(profile == standin.Grafana131), func() {
			env := Start(standin.Options{Profile: profile})
			fillForExport(env, profile)
			before, dir := alertingContents(env.Org), GinkgoT().TempDir()
			expectExit(runAgainstGrafana(env, "", "export", dir), 0, "exported: 0, skipped: 0, failed: 0")

			ran := runAgainstGrafana(env, "", "export", dir, "--alerting", "-o", "json")
			expectExit(ran, 0)
			Expect(fmt.Sprint(ran.Out, ran.Err, filesIn(dir))).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("REDACTED")))
			built := kustomizeOutput(dir)
			for document := range strings.SplitSeq(built, "\n---\n") {
				if strings.Contains(document, "$") {
					Expect(document).To(ContainSubstring("kustomize.toolkit.fluxcd.io/substitute: disabled"))
				}
			}
			expectExit(runOffline(built, "lint", "-"), 0, "errors: 0")
			Expect(decoded(runDiff(env, built, "-o", "json").Out)["objects"]).To(And(
				HaveLen(8), HaveEach(And(HaveKeyWithValue("action", "adopt"), HaveKeyWithValue("changes", BeEmpty())))))

			var report struct {
				Objects []struct {
					Secret struct {
						Name string
						Keys []string
					}
				}
			}
			Expect(yaml.Unmarshal([]byte(ran.Out), &report)).To(Succeed())
			for _, object := range report.Objects {
				if object.Secret.Name != "" {
					Expect(object.Secret.Keys).To(ConsistOf(slices.Collect(maps.Keys(exportSecrets))))
					env.SetSecret(object.Secret.Name, exportSecrets)
				}
			}
			applyAndWaitForAlerting(env, built)
			// Saving a group on 11.2 drops the position of every rule after the first. On 14 a recording rule's mark is in its query.
			for _, uid := range map[standin.Profile][]string{standin.Grafana11: {"a"}, standin.Grafana14: {"record"}}[profile] {
				before["resets "+uid] = before["resets "+uid].(int) + 1
			}
			Expect(alertingContents(env.Org)).To(BeComparableTo(before))
			expectExit(runDiff(env, built), 0, noChanges)
			again := runAgainstGrafana(env, "", "export", GinkgoT().TempDir(), "--alerting")
			expectExit(again, 0, "exported: 0,")
			Expect(strings.Count(again.Out, "held by Hashboard")).To(Equal(6))
		})
	}

	It("says what it leaves out, and writes nothing if Grafana fails", func() {
		env := Prepare(standin.Options{Profile: standin.Grafana11})
		Expect(env.Org.CreateFolder("team", "Team", "")).To(Succeed())
		Expect(env.Org.SaveAlertRule(standin.AlertRule{UID: "good", FolderUID: "team"})).To(Succeed())
		Expect(env.Org.SaveAlertRule(standin.AlertRule{UID: "broken", FolderUID: "team", Condition: "Z"})).To(Succeed())
		Expect(env.Org.ProvisionAlertRule(standin.AlertRule{UID: "file", FolderUID: "team"})).To(Succeed())
		Expect(env.Org.ProvisionTemplate("file", "text")).To(Succeed())
		Expect(env.Org.SaveTemplate("control", "a\u0085b")).To(Succeed())
		Expect(env.Org.SaveMuteTiming(standin.MuteTiming{Name: "never"})).To(Succeed())

		ran := runAgainstGrafana(env, "", "export", GinkgoT().TempDir(), "--alerting")
		expectExit(ran, 1, "exported: 2, skipped: 3, failed: 3", `(uid team/broken): the operator would refuse it: rule "broken": condition names "Z"`,
			"(uid team/file): it is provisioned", "(uid file): it is provisioned", "(uid grafana-default-email): it is Grafana's own",
			"(uid control): it has a control character", "it has no time interval")

		env.Grafana.Inject(standin.Fault{PathPrefix: provisioningRoutes + "mute-timings", Status: 500})
		dir := GinkgoT().TempDir()
		expectExit(runAgainstGrafana(env, "", "export", dir, "--alerting"), 2, "reading mute timings", "nothing was written")
		Expect(filesIn(dir)).To(BeEmpty())
	})

	It("gives a group to the rules that were made under /apis", Matrix, func() {
		env := Start(standin.Options{Profile: standin.Grafana14})
		Expect(env.Org.CreateFolder("team", "Team", "")).To(Succeed())
		for uid, interval := range map[string]string{"a": "1m", "b": "1m", "c": "5m"} {
			saveUngroupedRule(env, uid, interval)
		}
		before, dir := alertingContents(env.Org), GinkgoT().TempDir()
		expectExit(runAgainstGrafana(env, "", "export", dir, "--alerting"), 0, `"Every 1m"`, `"Every 5m"`, "exported: 3")
		built := kustomizeOutput(dir)
		expectExit(runDiff(env, built), 1, `name: "" → "Every 1m"`, "adopt: 3, refused: 0")
		applyAndWaitForAlerting(env, built)
		Expect(alertingContents(env.Org)).To(BeComparableTo(before))
		expectExit(runDiff(env, built), 0, noChanges)
	})
})

func applyAndWaitForAlerting(env *Env, manifests string) {
	GinkgoHelper()
	env.Kubectl(manifests, "apply", "-f", "-")
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
		}
		Expect(yaml.Unmarshal([]byte(document), &object)).To(Succeed())
		if object.Kind != "ConfigMap" {
			env.ExpectReady(Ref{Kind: object.Kind, Name: object.Metadata.Name})
		}
	}
}

func saveUngroupedRule(env *Env, uid, interval string) {
	GinkgoHelper()
	Expect(writeAsAnotherTool(env, "POST", "/apis/rules.alerting.grafana.app/v1beta1/namespaces/default/alertrules", fmt.Sprintf(`{
		"apiVersion": "rules.alerting.grafana.app/v1beta1", "kind": "AlertRule", "metadata": {"name": %q, "annotations": {"grafana.app/folder": "team"}},
		"spec": {"title": %[1]q, "trigger": {"interval": %q}, "expressions": {"A": {"source": true, "model": {"type": "math", "expression": "1 > 0"}}}}}`, uid, interval), true)).To(Succeed())
}

// fillForExport leaves two folders, two groups, and one of each other kind. One group is locked, except on
// Grafana 14, where no request can make a group.
func fillForExport(env *Env, profile standin.Profile) {
	GinkgoHelper()
	org, point := env.Org, "On/call ${x}"
	Expect(org.CreateFolder("top", "Top", "")).To(Succeed())
	Expect(org.CreateFolder("team", "Team", "top")).To(Succeed())
	Expect(org.SaveTemplate("text", `{{ define "text" }}{{ $labels := .CommonLabels }}`+"\n\t"+oddText+" \n{{ end }}")).To(Succeed())
	Expect(org.SaveMuteTiming(standin.MuteTiming{Name: "no", TimeIntervals: []standin.TimeInterval{
		{Times: []standin.TimeOfDay{{Start: "10:00", End: "24:00"}}, Months: []string{"1:3"}, Years: []string{"2030"}},
	}})).To(Succeed())
	Expect(org.SaveContactPoint(standin.ContactPoint{Name: point, Integrations: []standin.Integration{
		{UID: "two", Type: "webhook", Settings: map[string]any{"url": exportSecrets["webhook-two.url"]}, DisableResolveMessage: true},
		{UID: "one", Type: "webhook", Settings: map[string]any{
			"url": exportSecrets["webhook-one.url"], "message": oddText, "maxAlerts": 5,
			"hmacConfig": map[string]any{"secret": exportSecrets["webhook-one.hmacConfig.secret"]},
			"headers":    map[string]any{"X.Auth": exportSecrets["webhook-one.headers.X.Auth"]},
		}},
		{UID: "chat", Type: "slack", Settings: map[string]any{"token": exportSecrets["slack.token"], "recipient": "#alerts", "icon_url": "https://example.com/a.png"}},
	}})).To(Succeed())
	Expect(org.SavePolicyTree(standin.Policy{Receiver: point, GroupBy: []string{"..."}, GroupWait: "90s", Routes: []standin.Policy{
		{Receiver: point, ObjectMatchers: [][3]string{{"on", "=", "yes"}}, MuteTimeIntervals: []string{"no"}, Continue: true},
		{Matchers: []string{`team=~"a|b$"`}, Routes: []standin.Policy{{Match: map[string]string{"n": "010"}}}},
	}})).To(Succeed())

	query := []standin.AlertQuery{{RefID: "A", DatasourceUID: "metrics", RelativeTimeRange: standin.TimeRange{From: 600}, Model: map[string]any{"expr": `up{a="${b}$$"}`}}}
	for _, r := range []standin.AlertRule{
		{UID: "z", Title: oddText, For: "90s", Labels: map[string]string{"a": oddText}, Annotations: map[string]string{"summary": oddText}},
		{UID: "a", IsPaused: true, NoDataState: "OK", NotificationSettings: &standin.NotificationSettings{Receiver: point, MuteTimeIntervals: []string{"no"}}},
	} {
		r.FolderUID, r.Group, r.Interval, r.Data = "team", "../a/b ${c}", 120, query
		Expect(org.SaveAlertRule(r)).To(Succeed())
	}
	if profile != standin.Grafana11 {
		record := &standin.Record{Metric: "job:up", From: "A", TargetDatasourceUID: "metrics"}
		Expect(org.SaveAlertRule(standin.AlertRule{UID: "record", FolderUID: "team", Group: "../a/b ${c}", Data: query, Record: record})).To(Succeed())
	}
	if profile == standin.Grafana14 {
		Expect(org.SaveAlertRule(standin.AlertRule{UID: "locked", FolderUID: "top"})).To(Succeed())
		return
	}
	Expect(writeAsAnotherTool(env, "POST", provisioningRoutes+"alert-rules", `{"uid": "locked", "title": "Locked", "folderUID": "top", "ruleGroup": "locked", "condition": "A",
		"noDataState": "OK", "execErrState": "OK", "data": [{"refId": "A", "datasourceUid": "__expr__", "model": {"type": "math", "expression": "1 > 0"}}]}`, false)).To(Succeed())
}
