package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

// expectLintWith requires that lint passes, and prints want.
func expectLintWith(t *testing.T, input, want string, flags ...string) {
	t.Helper()
	NewWithT(t).Expect(lintText(input, append(flags, "-")...)).To(ContainSubstring(want), "%s %s", input, flags)
}

func TestEachKindOfMistakeHasItsCode(t *testing.T) {
	tenant := func(name, spec string) string {
		return dashboard("a, namespace: "+name, inline+", allowCrossNamespaceImport: true, instanceSelector: {matchLabels: {a: b}}"+spec)
	}
	policy := ours("GrafanaNotificationPolicy", "main", "route: {receiver: a, routeSelector: {matchLabels: {policy: main}}}")
	route := func(label string) string {
		return ours("GrafanaNotificationPolicyRoute", "a, labels: {policy: "+label+"}", "receiver: a")
	}
	expectLint(t, map[string][]string{
		"[invalid-syntax]":      {"{,}", dashboard("a", "json: '{,}'"), "apiVersion: v1\n\tkind: A"},
		"[invalid-manifest]":    {dashboard("a", inline+", foldr: a")},
		"[invalid-spec]":        {dashboard("a", inline+", folder: team/general")},
		"[invalid-content]":     {"{}", dashboard("a", "json: '{}'")},
		"[duplicate-manifest]":  {configMap("a", shop) + configMap("a", "{}")},
		"[duplicate-uid]":       {tenant("x", "") + tenant("z", "")},
		"[ambiguous-reference]": {configMap("x", shop) + configMap("z", "{}") + dashboard("a", selector)},
		"[missing-key]":         {configMap("c", shop) + dashboard("a", "configMapRef: {name: c, key: gone}")},
		"[missing-source]":      {dashboard("a", selector), ours("GrafanaDashboardSet", "all", selector)},
		"[missing-resource]":    {dashboard("a", inline+", folderRef: gone"), configMap("c", rules[:strings.LastIndex(rules, "  - ")]) + ours("GrafanaAlertRuleGroup", "g", selector+", datasourceRef: gone")},
		"[likely-duplicate-uid]\nchecked: 2, errors: 0": {
			tenant("x", "") + tenant("z", ", instanceNamespaces: [monitoring]"), dashboard("a, namespace: monitoring", inline) + tenant("x", ""),
		},
		"[no-policy]\nchecked: 2, errors: 0": {policy + route("other")},
		clean:                                {policy + route("main"), route("other"), tenant("x", ", instanceNamespaces: [a]") + tenant("z", ", instanceNamespaces: [b]")},
	})
}

func TestFindingsAreIgnoredByFlagOrAnnotation(t *testing.T) {
	const ignored = "errors: 0, warnings: 0, ignored: 1\n"
	g, fast := NewWithT(t), `{"title": "T", "refresh": "1s"}`
	ignoring := func(name, codes string) string {
		return name + ", annotations: {hashboard.dev/lint-ignore: '" + codes + "'}"
	}

	expectLintWith(t, fast, ignored, "--strict", "--ignore", "no-policy, invalid-refresh", "--ignore=left-out")
	expectLint(t, map[string][]string{
		ignored: {
			configMap("c", fast) + dashboard(ignoring("a", "no-policy invalid-refresh"), selector), dashboard(ignoring("a", "missing-source"), selector),
			configMap(ignoring("c", "invalid-refresh"), fast) + ours("GrafanaDashboardSet", "all", selector),
			dashboard(ignoring("a", "repeated-key"), "folder: A, folder: B, "+inline),
		},
		"errors: 0, warnings: 1, ignored: 1":                    {configMap("c", fast) + dashboard(ignoring("a", "invalid-refresh"), selector) + dashboard("b", selector)},
		"the nearest is invalid-refresh":                        {dashboard(ignoring("a", "Invalid_Refresh"), inline)},
		"[invalid-content]\nchecked: 1, errors: 1, warnings: 1": {dashboard(ignoring("a", "invalid-content"), "json: '{}'")},
	})

	_, err := lintText(fast, "-", "--strict")
	g.Expect(err).To(MatchError(ErrFound))
	for flag, want := range map[string]string{
		"--ignore=invalid-syntax": "can't be ignored", "--ignore=refresh": "is not a code", "--external=[a": "is not a pattern", "--external=": "is empty", "-oxml": "github or sarif",
	} {
		_, err = lintText(fast, "-", flag)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestExternalAcceptsOnlyTheReferencesThatItMatches(t *testing.T) {
	for pattern, input := range map[string]string{
		"chart-*":             dashboard("a", "configMapRef: {name: chart-nodes}"),
		"prod/chart-nodes":    dashboard("a, namespace: prod", inline+", valuesFrom: [{configMapRef: {name: chart-nodes}}]"),
		"s":                   dashboard("a", "secretRef: {name: s}"),
		"app=shop":            ours("GrafanaDashboardSet", "all", selector),
		"*/name=chart":        dashboard("a", "configMapSelector: {matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [chart]}]}"),
		"grafana_dashboard=*": ours("GrafanaDashboardSet", "all", "configMapSelector: {matchExpressions: [{key: grafana_dashboard, operator: Exists}]}"),
	} {
		expectLintWith(t, input, clean, "--external", "other", "--external", pattern)
		out, _ := lintText(input, "-", "--external", "other")
		NewWithT(t).Expect(out).To(ContainSubstring("[missing-s"))
	}
}

func TestRenderAndDiffSkipWhatLacksItsConfigMap(t *testing.T) {
	g, server := NewWithT(t), standin.Start(standin.Options{})
	t.Cleanup(server.Close)
	t.Setenv("GRAFANA_TOKEN", standin.Token)
	lacking := dashboard("b", "configMapRef: {name: chart}") + ours("GrafanaDashboardSet", "all", selector)
	warnings := And(MatchRegexp(`warning: .*no ConfigMap named chart; it is skipped \[missing-source\]`), MatchRegexp(`warning: .*matches no ConfigMap; it is skipped`))

	out, errOut, err := invoke(t, lacking+dashboard("a", inline), "render", "-")
	g.Expect(out, err).To(MatchJSON(shop))
	g.Expect(errOut).To(And(warnings, Not(ContainSubstring("Secret"))))

	out, errOut, err = invoke(t, lacking+dashboard("a", inline), "diff", "-", "--url", server.URL())
	g.Expect(err).To(MatchError(ErrFound))
	g.Expect(errOut).To(warnings)
	g.Expect(out).To(And(ContainSubstring("skipped GrafanaDashboard default/b\n  it needs a ConfigMap"), ContainSubstring("create: 1,")))

	for _, command := range []string{"render", "diff"} {
		_, _, err = invoke(t, lacking, command, "-", "--url", server.URL())
		g.Expect(err).To(MatchError(ContainSubstring("every resource is skipped")))
	}
}

func TestEveryFormatHasTheCodeAndFailsAlike(t *testing.T) {
	g := NewWithT(t)
	for format, want := range map[string]string{
		"text": `spec.a\n::b [invalid-manifest]`, "json": `"code": "invalid-manifest"`, "sarif": `"ruleId": "invalid-manifest"`,
		"github": "::error title=invalid-manifest::stdin:1: GrafanaFolder a: unknown field spec.a%0A::b\nchecked: 1,",
	} {
		out, err := lintText(ours("GrafanaFolder", "a", `"a\n::b": 1`), "-", "-o", format)
		g.Expect(out).To(ContainSubstring(want))
		g.Expect(err).To(MatchError(ErrFound))
	}
}
