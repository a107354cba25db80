package cli

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestLintChecksTheSecretsForALoginAndForHeaders(t *testing.T) {
	for field, spec := range map[string]string{
		"spec.adminUser":                 "adminUser: {name: s, key: a}",
		"spec.adminPassword":             "adminPassword: {name: s, key: a}",
		"spec.client.headersFrom[X-Key]": "client: {headersFrom: [{name: X-Key, secretKeyRef: {name: s, key: a}}]}",
	} {
		g, grafana := NewWithT(t), ours("Grafana", "main", spec)
		g.Expect(lintText(grafana+secret("stringData: {a: hunter2}"), "-")).NotTo(ContainSubstring(field))
		g.Expect(lintText(grafana, "-")).To(And(ContainSubstring(field), ContainSubstring("has to come from elsewhere")))
		out, err := lintText(grafana+secret("stringData: {b: hunter2}"), "-")
		g.Expect(err).To(HaveOccurred())
		g.Expect(out).To(And(ContainSubstring(field), Not(ContainSubstring("hunter2"))))
	}
}

func TestLintRefusesAnEmptyAdminPassword(t *testing.T) {
	out, err := lintText(ours("Grafana", "main", "adminPassword: {name: s, key: a}")+secret(`stringData: {a: "\n"}`), "-")
	NewWithT(t).Expect(err).To(HaveOccurred())
	NewWithT(t).Expect(out).To(MatchRegexp("spec.adminPassword: .* is empty"))
}
