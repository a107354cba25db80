package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestLintWarnsOfAGrafanaThatArgoCDDeletesWithItsDashboards(t *testing.T) {
	annotated := func(annotation, manifest string) string {
		return strings.Replace(manifest, "metadata: {", "metadata: {annotations: {"+annotation+"}, ", 1)
	}
	inWave := func(wave, manifest string) string {
		return annotated("argocd.argoproj.io/sync-wave: '"+wave+"'", manifest)
	}
	const keep = "argocd.argoproj.io/sync-options: 'Prune=false, Delete=false'"
	const namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: team}\n---\n"
	grafana, token, board := ours("Grafana", "main", external+", key: a}}"), secret("stringData: {a: b}"), dashboard("shop", inline)
	advice := func(names, wave string) string {
		return "annotate " + names + ` with argocd.argoproj.io/sync-wave: "` + wave + `"`
	}

	for name, c := range map[string]struct{ input, want string }{
		"no waves":             {grafana + token + board + ours("GrafanaFolder", "a", ""), advice("Grafana main, Secret s", "-1") + " [deletion-order]\n"},
		"only the Grafana":     {inWave("-3", grafana) + token + board, advice("Secret s", "-3")},
		"only the Secret":      {grafana + inWave("-1", token) + board, advice("Grafana main", "-1")},
		"an earlier folder":    {inWave("-1", grafana) + inWave("-1", token) + board + inWave("-1", ours("GrafanaFolder", "a", "")), advice("Grafana main, Secret s", "-2")},
		"the Namespace":        {namespace + inWave("-1", grafana) + inWave("-1", token) + board, advice("Namespace team", "-1")},
		"a set":                {grafana + token + ours("GrafanaDashboardSet", "all", selector) + configMap("shop", shop), advice("Grafana main, Secret s", "-1")},
		"an encrypted Secret":  {inWave("-1", grafana) + secret("sops: {}\ndata: {a: ENC}") + board, advice("Secret s", "-1") + " [deletion-order]\n"},
		"a Secret from afar":   {grafana + board, advice("Grafana main", "-1") + ", and likewise"},
		"a kept Grafana":       {annotated(keep, grafana) + token + board, advice("Secret s", "-1")},
		"earlier waves":        {inWave("-1", grafana) + inWave("-1", token) + board, ""},
		"a later dashboard":    {grafana + token + inWave("1", board), ""},
		"a kept connection":    {annotated(keep, grafana) + annotated("helm.sh/resource-policy: keep", token) + board, ""},
		"a kept dashboard":     {grafana + token + annotated(keep, board), ""},
		"an orphaning one":     {grafana + token + dashboard("shop", inline+", deletionPolicy: Orphan"), ""},
		"one for another":      {grafana + token + dashboard("shop", inline+", instanceSelector: {matchLabels: {a: b}}"), ""},
		"a managed Grafana":    {ours("Grafana", "main", "") + board, ""},
		"a Grafana on its own": {grafana + token, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			out, err := lintText(c.input, "-", "-n", "team")
			g.Expect(err).NotTo(HaveOccurred(), out)
			if c.want == "" {
				g.Expect(out).NotTo(ContainSubstring("sync-wave"))
			} else {
				g.Expect(out).To(ContainSubstring(c.want))
				g.Expect(strings.Count(out, "sync-wave")).To(Equal(1))
			}
		})
	}
}
