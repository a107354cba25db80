package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	brokenJSON = "{\n  \"title\": \"Shop\",\n  \"panels\": [,]\n}\n"
	// withTypo has a tab, and escapes that YAML lacks.
	withTypo = "{\n  \"title\": \"\\ud83d\\ude00 \\/\",\n  \"panels\": [\n\t{\"title\": \"Ö\", \"repeat\": \"typo\"}\n  ]\n}\n"
	rules    = "groups:\n- name: disks\n  rules:\n  - {alert: Full, expr: up}\n  - {alert: Full, expr: up, for: soon}\n"
)

// block returns text as a literal block, for a key that is indented by two spaces.
func block(text string) string {
	return "|\n    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ") + "\n"
}

func TestFindingsPointAtWhatTheUserWrote(t *testing.T) {
	const header = "apiVersion: hashboard.dev/v1beta1\nkind: GrafanaDashboard\nmetadata: {name: a}\nspec:\n"
	generated := func(key, content, resource string) map[string]string {
		return map[string]string{"kustomization.yaml": strings.Replace(generating, "shop.json", key, 1), key: content, "all.yaml": resource}
	}
	written := func(text string) map[string]string {
		return map[string]string{"kustomization.yaml": "resources: [all.yaml]", "all.yaml": ours("GrafanaFolder", "first", "") + text}
	}
	inConfigMap := func(key, content string) string {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop, labels: {app: shop}}\ndata:\n  " + key + ": " + block(content) + "---\n"
	}
	board, files, group := dashboard("a", selector), ours("GrafanaProvisioningSet", "all", selector+", datasourceUID: p"), ours("GrafanaAlertRuleGroup", "g", selector+", datasourceUID: p")

	for want, tree := range map[string]map[string]string{
		`shop.json:3:14: error: .*key shop.json: invalid character.*invalid-syntax`: generated("shop.json", brokenJSON, board),
		`shop.json:3:14: error: GrafanaDashboardSet`:                                generated("shop.json", brokenJSON, ours("GrafanaDashboardSet", "all", selector)),
		`shop.json:1: error: .*needs a "title".*invalid-content`:                    generated("shop.json", "{}", board),
		`shop.json:4:27: warning: .*"typo"`:                                         generated("shop.json", withTypo, board),
		`shop.yaml:4:13: warning: .*"typo"`:                                         generated("shop.yaml", "dashboard:\n  title: A\n  panels:\n  - repeat: typo", board),
		`layer.yaml:2:11: warning: .*"typo"`:                                        generated("layer.yaml", "panels:\n- repeat: typo", dashboard("a", inline+", valuesFrom: [{"+selector+"}]")),
		`all.yaml:1: warning: .*"patched"`:                                          generated("shop.json", withTypo, dashboard("a", selector+", patches: [{op: replace, path: /panels/0/repeat, value: patched}]")),
		`rules.yaml:5:5: error: GrafanaAlertRuleGroup`:                              generated("rules.yaml", rules, group),
		`rules.yaml:5:5: error: GrafanaProvisioningSet`:                             generated("rules.yaml", rules, files),
		`rules.yaml:2:1: error: GrafanaProvisioningSet.*tab`:                        generated("rules.yaml", "groups:\n\t- a", files),
		`sources.yaml:4:3: error: .*name is missing`:                                generated("sources.yaml", "apiVersion: 1\ndatasources:\n- {name: A, type: loki}\n- type: loki", files),
		`all.yaml:13:18: error: GrafanaDashboard prod-a: spec.json: invalid`:        written(header + "  json: " + block(brokenJSON)),
		`all.yaml:14:31: warning: .*"typo"`:                                         written(header + "  json: " + block(withTypo)),
		`all.yaml:10: error: .*spec.json: line 1, column 2`:                         written(header + "  json: '{,}'\n"),
		`all.yaml:13:18: error: .*key shop.json: invalid`:                           written(inConfigMap("shop.json", brokenJSON) + board),
		`all.yaml:15:9: error: GrafanaProvisioningSet`:                              written(inConfigMap("rules.yaml", rules) + files),
		`all.yaml:14:7: error: .*PrometheusRule`: written("apiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nmetadata: {name: r, labels: {a: b}}\nspec:\n  " +
			strings.ReplaceAll(rules, "\n", "\n  ") + "\n---\n" + ours("GrafanaProvisioningSet", "all", "prometheusRuleSelector: {matchLabels: {a: b}}, datasourceUID: p")),
		`all.yaml:11:5: error: .*spec.rules: rule "A"`: written(strings.Replace(header, "GrafanaDashboard", "GrafanaAlertRuleGroup", 1) +
			"  rules:\n  - {title: A, condition: B, data: [{refId: A, datasourceUid: p, model: {expr: up}, relativeTimeRange: {from: 60}}]}\n"),
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			saved := map[string]string{"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-"}
			for name, content := range tree {
				saved["base/"+name] = strings.ReplaceAll(content, "\n", lineEnd)
			}
			t.Run(want, func(t *testing.T) {
				g := NewWithT(t)
				inTree(t, saved)
				out, _ := lintText("", "prod")
				g.Expect(out).To(MatchRegexp("^base/" + want + ".*\nchecked"))
				if !strings.Contains(tree["kustomization.yaml"], "Generator") {
					out, _ = lintText("", "base/all.yaml")
					g.Expect(out).To(MatchRegexp("^base/" + strings.Replace(want, "prod-", "", 1) + ".*\nchecked"))
				}
			})
		}
	}
}
