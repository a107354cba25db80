// Package monitoring checks the alert rules with promtool.
package monitoring

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/test/cluster"
)

func TestRules(t *testing.T) {
	g := NewWithT(t)
	manifest, err := os.ReadFile(filepath.Join(cluster.Root(), "config", "monitoring", "rules.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	cases, err := os.ReadFile("testdata/alerts.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(string(manifest), -1)
	g.Expect(alerts).NotTo(BeEmpty())
	for _, alert := range alerts {
		g.Expect(string(cases)).To(MatchRegexp(`alertname: `+alert[1]+`\n +exp_alerts:\n`), "every alert needs a case in which it fires")
	}

	promtool := cluster.Tool("promtool")
	if _, err := os.Stat(promtool); err != nil {
		t.Skip("no promtool: put it on PATH, or use Debian or Ubuntu, and run hack/tools.sh monitoring")
	}
	// A PrometheusRule's spec is a rule file.
	var rule struct{ Spec map[string]any }
	g.Expect(yaml.Unmarshal(manifest, &rule)).To(Succeed())
	rules, err := yaml.Marshal(rule.Spec)
	g.Expect(err).NotTo(HaveOccurred())
	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "alerts.yaml"), cases, 0o600)).To(Succeed())

	for verb, file := range map[string]string{"check": "rules.yaml", "test": "alerts.yaml"} {
		out, err := exec.CommandContext(t.Context(), promtool, verb, "rules", filepath.Join(dir, file)).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", out)
		g.Expect(string(out)).To(ContainSubstring("SUCCESS"))
	}

	// As recording rules, the dashboard's queries get parsed too.
	dashboard, err := os.ReadFile(filepath.Join(cluster.Root(), "config", "monitoring", "dashboard", "hashboard.json"))
	g.Expect(err).NotTo(HaveOccurred())
	queries := "groups:\n- name: dashboard\n  rules:\n"
	for i, expr := range regexp.MustCompile(`"expr": (".*")`).FindAllStringSubmatch(string(dashboard), -1) {
		queries += fmt.Sprintf("  - {record: query_%d, expr: %s}\n", i, strings.ReplaceAll(expr[1], "$__rate_interval", "5m"))
	}
	g.Expect(os.WriteFile(filepath.Join(dir, "queries.yaml"), []byte(queries), 0o600)).To(Succeed())
	out, err := exec.CommandContext(t.Context(), promtool, "check", "rules", filepath.Join(dir, "queries.yaml")).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)
	g.Expect(string(out)).To(ContainSubstring(fmt.Sprintf("SUCCESS: %d rules", strings.Count(string(dashboard), `"expr"`))))
}
