package cli

import (
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/tuning"
)

func TestServedKindsAreNamedAsInKubectl(t *testing.T) {
	g := NewWithT(t)
	g.Expect(parseServedKinds([]string{"grafana", " GrafanaDashboard", "grafananotificationpolicies"})).
		To(Equal([]string{"Grafana", "GrafanaDashboard", "GrafanaNotificationPolicy"}))
	g.Expect(parseServedKinds([]string{"all"})).To(HaveLen(len(conversion.Kinds)))
}

func TestMistakesInTheMirrorFlagsAreRefused(t *testing.T) {
	g, all := NewWithT(t), []string{"all"}
	refusal := func(mirrors tuning.Mirrors, selector string) error {
		return parseMirrors(&tuning.Options{Namespaces: []string{"shop"}, Mirrors: mirrors}, selector)
	}
	g.Expect(refusal(tuning.Mirrors{Kinds: all, Namespaces: []string{"shop"}}, "a=b")).To(Succeed())
	g.Expect(refusal(tuning.Mirrors{Kinds: []string{"Dashboard"}}, "")).To(MatchError(ContainSubstring("use all, or some of Grafana, GrafanaDashboard")))
	g.Expect(refusal(tuning.Mirrors{Kinds: all}, "a: b")).To(MatchError(HavePrefix("--grafana-operator-label-selector")))
	g.Expect(refusal(tuning.Mirrors{Kinds: all, Namespaces: []string{"search"}}, "")).To(MatchError(ContainSubstring("search is not watched")))
	g.Expect(refusal(tuning.Mirrors{}, "a=b")).To(MatchError(ContainSubstring("set that too")))
}
