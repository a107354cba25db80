package packaging

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/test/cluster"
)

var _ = Describe("The alert rules", Label("monitoring"), func() {
	It("fire as their cases say under promtool, which also parses the dashboard's queries", func() {
		manifest, err := os.ReadFile(filepath.Join(cluster.Root(), "config", "monitoring", "rules.yaml"))
		Expect(err).NotTo(HaveOccurred())
		cases, err := os.ReadFile("testdata/alerts.yaml")
		Expect(err).NotTo(HaveOccurred())
		alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(string(manifest), -1)
		Expect(alerts).NotTo(BeEmpty())
		for _, alert := range alerts {
			Expect(string(cases)).To(MatchRegexp(`alertname: `+alert[1]+`\n +exp_alerts:\n`), "every alert needs a case in which it fires")
		}

		promtool := cluster.Tool("promtool")
		if _, err := os.Stat(promtool); err != nil {
			Skip("no promtool: put it on PATH, or use Debian or Ubuntu, and run hack/tools.sh monitoring")
		}
		// A PrometheusRule's spec is a rule file.
		var rule struct{ Spec map[string]any }
		Expect(yaml.Unmarshal(manifest, &rule)).To(Succeed())
		rules, err := yaml.Marshal(rule.Spec)
		Expect(err).NotTo(HaveOccurred())
		dir := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "alerts.yaml"), cases, 0o600)).To(Succeed())

		for verb, file := range map[string]string{"check": "rules.yaml", "test": "alerts.yaml"} {
			out, err := exec.Command(promtool, verb, "rules", filepath.Join(dir, file)).CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s", out)
			Expect(string(out)).To(ContainSubstring("SUCCESS"))
		}

		// As recording rules, the dashboard's queries get parsed too.
		dashboard, err := os.ReadFile(filepath.Join(cluster.Root(), "config", "monitoring", "dashboard", "hashboard.json"))
		Expect(err).NotTo(HaveOccurred())
		queries := "groups:\n- name: dashboard\n  rules:\n"
		for i, expr := range regexp.MustCompile(`"expr": (".*")`).FindAllStringSubmatch(string(dashboard), -1) {
			queries += fmt.Sprintf("  - {record: query_%d, expr: %s}\n", i, strings.ReplaceAll(expr[1], "$__rate_interval", "5m"))
		}
		Expect(os.WriteFile(filepath.Join(dir, "queries.yaml"), []byte(queries), 0o600)).To(Succeed())
		out, err := exec.Command(promtool, "check", "rules", filepath.Join(dir, "queries.yaml")).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", out)
		Expect(string(out)).To(ContainSubstring(fmt.Sprintf("SUCCESS: %d rules", strings.Count(string(dashboard), `"expr"`))))
	})
})
