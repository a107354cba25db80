package cli

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/test/standin"
)

func TestPullWritesALibraryPanel(t *testing.T) {
	const text = "name: Orders\nmodel:\n  type: stat\n  title: Old\n"
	c := applied(t, newest, "GrafanaLibraryPanel", "uid: shop", text)
	c.Expect(c.succeeds("pull")).To(ContainSubstring("unchanged: 1"))
	c.Expect(c.org.EditLibraryPanel("shop", func(m map[string]any) { m["title"], m["id"], m["pluginVersion"] = "New", 4, "13.0.1" })).To(Succeed())
	c.succeeds("pull")
	c.expectFile(text, "Old", "New")

	movedOn := text + "  transparent: true\n"
	c.write("shop.txt", movedOn)
	c.Expect(c.pullsInPart()).To(ContainSubstring("the source has changed since it was saved"))
	c.Expect(c.pullsInPart("--reverted")).To(ContainSubstring("driftPolicy: Report"))
	c.expectFile(movedOn)

	c.write("shop.txt", text)
	c.Expect(c.org.EditLibraryPanel("shop", func(m map[string]any) { delete(m, render.MarkKey) })).To(Succeed())
	c.Expect(c.pullsInPart()).To(ContainSubstring("nothing in Grafana shows which version"))
	c.succeeds("pull", "--overwrite")
	c.expectFile(text, "Old", "New")
	c.write("shop.txt", text)
	c.Expect(c.sync()).To(HaveSuffix("reverted it"))
}

func (c *checkout) editRule(change func(*standin.AlertRule)) {
	c.Expect(c.org.EditAlertRule(c.org.AlertRules()[0].UID, change)).To(Succeed())
}

func editExpr(rule *standin.AlertRule) {
	var query map[string]any
	encoded, _ := json.Marshal(rule.Data[0])
	_ = json.Unmarshal(encoded, &query)
	jsontree.Object(query, "model")["expr"] = "up < 1"
	encoded, _ = json.Marshal(query)
	_ = json.Unmarshal(encoded, &rule.Data[0])
}

const ruleFile = `apiVersion: 1
groups:
  - name: shop
    folder: Shop
    interval: 60s
    rules:
      # Pages the shop's team.
      - title: Down
        condition: A
        for: 300s
        labels: {cost: $$5}
        data:
          - refId: A
            datasourceUid: mimir-uid
            relativeTimeRange: {from: 600}
            model: {expr: up == 0}
`

func TestPullWritesARuleGroupInItsOwnForm(t *testing.T) {
	for _, profile := range []standin.Profile{standin.Grafana12, newest, standin.Grafana14} {
		c := applied(t, profile, "GrafanaAlertRuleGroup", "editable: true, values: {rules: {Down: {labels: {env: prod}}}}", ruleFile)
		c.Expect(c.succeeds("pull")).To(ContainSubstring("unchanged: 1"))
		c.editRule(func(r *standin.AlertRule) {
			editExpr(r)
			r.Labels["cost"], r.Labels["env"] = "$6", "dev"
		})
		c.Expect(c.pullsInPart()).To(ContainSubstring(`! rule "Down": labels.env is not pulled, as spec.values sets it`))
		c.expectFile(ruleFile, "up == 0", "up < 1", "$$5", "$$6")
	}
}

func TestPullAddsAndRenamesRules(t *testing.T) {
	c := applied(t, newest, "GrafanaAlertRuleGroup", "editable: true", ruleFile)
	c.editRule(func(r *standin.AlertRule) { r.Title = "Gone" })
	c.Expect(c.org.SaveAlertRule(standin.AlertRule{UID: "added", FolderUID: c.org.AlertRules()[0].FolderUID, Group: "shop"})).To(Succeed())
	c.Expect(c.succeeds("pull")).To(ContainSubstring("needs spec.adopt: true"))
	c.Expect(c.read("shop.txt")).To(And(HavePrefix(strings.Replace(ruleFile, "Down", "Gone", 1)), ContainSubstring("uid: added"), Not(ContainSubstring("hashboard"))))
	c.write("resources.yaml", strings.Replace(c.read("resources.yaml"), "editable", "adopt: true, editable", 1))
	c.sync()
	c.Expect(c.org.AlertRules()).To(ConsistOf(HaveField("Title", "Gone"), HaveField("UID", "added")))
	c.succeeds("diff")
}

func TestPullAsksBeforeItTrustsARuleGroupWithoutADigest(t *testing.T) {
	c := applied(t, standin.Grafana11, "GrafanaAlertRuleGroup", "editable: true", ruleFile)
	c.Expect(c.succeeds("pull")).To(ContainSubstring("unchanged: 1"))
	c.editRule(editExpr)
	c.Expect(c.pullsInPart()).To(ContainSubstring("pull with --overwrite"))
	c.expectFile(ruleFile)
	c.succeeds("pull", "--overwrite")
	c.expectFile(ruleFile, "up == 0", "up < 1")
}

func TestPullKeepsPrometheusRulesReadableByPrometheus(t *testing.T) {
	const text = "groups:\n- name: shop\n  rules:\n  - alert: Down\n    expr: up == 0\n    annotations:\n      summary: 'is {{ $value }}'\n"
	c := applied(t, newest, "GrafanaAlertRuleGroup", "editable: true, datasourceUID: mimir-uid", text)
	c.editRule(func(r *standin.AlertRule) {
		editExpr(r)
		r.Annotations["summary"], r.NoDataState = "It "+r.Annotations["summary"], "Alerting"
	})
	c.Expect(c.pullsInPart()).To(ContainSubstring(`rule "Down": noDataState is not pulled, as the source's form can't express it`))
	c.expectFile(text, "up == 0", "up < 1", "'is", "'It is")
}

func TestPullWritesRulesInASpec(t *testing.T) {
	_, rules, _ := strings.Cut(ruleFile, "    rules:\n")
	text := "apiVersion: hashboard.dev/v1beta1\nkind: GrafanaAlertRuleGroup\nmetadata: {name: shop}\nspec:\n    editable: true\n    interval: 1m\n    rules:\n" + rules
	c := newCheckout(t, newest, map[string]string{"kustomization.yaml": "resources: [shop.txt]", "shop.txt": text})
	c.sync()
	c.editRule(editExpr)
	c.succeeds("pull")
	c.expectFile(text, "up == 0", "up < 1")
}
