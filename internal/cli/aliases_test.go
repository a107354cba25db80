package cli

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func runText(stdin string, args ...string) (string, error) {
	var out strings.Builder
	command := New(crds)
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetErr(&out)
	command.SetArgs(args)
	err := command.Execute()
	return out.String(), err
}

func withValues(name, values string) string {
	return "---\napiVersion: hashboard.dev/v1beta1\nkind: GrafanaDashboard\nmetadata: {name: " + name + "}\nspec:\n  json: '{\"title\": \"A\"}'\n  values:\n    " +
		strings.ReplaceAll(values, "\n", "\n    ") + "\n"
}

func listOf(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }

func TestEveryCommandRefusesAliasesThatExpandTooFar(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	nested := "a0: &a0 " + long[:1000]
	for i := range 3 {
		nested += fmt.Sprintf("\na%d: &a%[1]d %s", i+1, listOf(fmt.Sprint("*a", i), 30))
	}
	// Each of these documents is within the limit.
	many := ""
	for i := range 5 {
		many += withValues(fmt.Sprint("d", i), "a: &a "+long[:10_000]+"\nb: "+listOf("*a", 500))
	}
	for name, test := range map[string]struct{ input, want string }{
		"a string":   {withValues("a", "a: &a "+long+"\nb: "+listOf("*a", 200)), `stdin:9:\d+: .*more than 16 MiB; use fewer aliases`},
		"a key":      {withValues("a", "a: &a "+long+"\nb: "+listOf("{*a : 1}", 200)), `stdin:9:\d+: .*more than 16 MiB; use fewer aliases`},
		"a merge":    {withValues("a", "a: &a {k: "+long+"}\nb: "+listOf("{<<: *a}", 200)), `stdin:9:\d+: .*more than 16 MiB; use fewer aliases`},
		"a comment":  {withValues("a", "a: &a\n  k: v # "+long+"\nb: "+listOf("*a", 200)), `stdin:10:\d+: .*more than 16 MiB; use fewer aliases`},
		"nested":     {withValues("a", nested), `stdin:11:\d+: .*more than 16 MiB; use fewer aliases`},
		"values":     {withValues("a", "a: &a "+listOf("0", 5000)+"\nb: "+listOf("*a", 70)), `stdin:9:\d+: .*more than 250000 values; use fewer aliases`},
		"a cycle":    {withValues("a", "a: &a [*a]"), `stdin:8:12: .*anchor contains itself`},
		"documents":  {many, `stdin:36:\d+: .*more than 16 MiB; use fewer aliases`},
		"dashboard":  {"title: A\nkind: GrafanaLike\na: &a " + long + "\nb: " + listOf("*a", 200), `stdin:4:\d+: .*more than 16 MiB; use fewer aliases`},
		"tag prefix": {"%TAG !a! " + long + "\u2028--- {apiVersion: v1, kind: ConfigMap, a: " + listOf("!a!b c", 200) + "}", `tag directives are not supported`},
	} {
		for _, command := range []string{"lint", "render", "migrate"} {
			t.Run(name+"/"+command, func(t *testing.T) {
				out, err := runText(test.input, command, "-")
				NewWithT(t).Expect(fmt.Sprintf("%.1000v %.1000s", err, out)).To(MatchRegexp(test.want))
				NewWithT(t).Expect(err).To(HaveOccurred())
			})
		}
	}
}

func TestOrdinaryAnchorsAndMergeKeysWork(t *testing.T) {
	g := NewWithT(t)
	input := withValues("a", "time: &time {from: now-1h, to: now}\n&key other: {<<: *time, to: now-1m}\nmore: {*key : *time}")
	_, err := runText(input, "lint", "-")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(runText(input, "migrate", "-")).To(ContainSubstring("<<: *time"))
	out, err := runText(input, "render", "-")
	g.Expect(strings.Join(strings.Fields(out), ""), err).To(And(
		ContainSubstring(`"other":{"from":"now-1h","to":"now-1m"}`), ContainSubstring(`"more":{"other":{"from":"now-1h","to":"now"}}`)))
}
