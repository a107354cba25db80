package render

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func aliased(size, times int) []byte {
	return []byte("a: &a " + strings.Repeat("x", size) + "\nb: [" + strings.Repeat("*a,", times) + "]\n")
}

func TestOrdinaryAliasesNeverExhaustTheBudget(t *testing.T) {
	scaleLimits(t)
	var budget AliasBudget
	for range 30 {
		NewWithT(t).Expect(budget.Check(aliased(maxBytes/160, 9))).To(Succeed())
	}
}

func TestDocumentsShareTheAliasBudgetUnlessTheyAreRefused(t *testing.T) {
	g, budget := NewWithT(t), AliasBudget{}
	g.Expect(budget.Check(aliased(200_000, 20_000))).To(MatchError(ContainSubstring(useFewerAliases)))
	g.Expect(budget.Check(aliased(10_000, 1000))).To(Succeed())
	g.Expect(budget.Check(aliased(10_000, 1000))).To(MatchError(ContainSubstring(useFewerAliases)))
	g.Expect(budget.Check(aliased(10_000, 100))).To(Succeed())
}

func TestUnparsableYAMLIsAcceptedOnlyWithoutAliases(t *testing.T) {
	g, budget := NewWithT(t), AliasBudget{}
	g.Expect(budget.Check([]byte("url: /d?a&b\nexpr: x*100\nc: [\n"))).To(Succeed())
	g.Expect(budget.Check([]byte("a: &a x\nb: [*a\n"))).NotTo(Succeed())
}

func TestAnAnchorThatParsersReadDifferentlyIsRefused(t *testing.T) {
	// Kubernetes takes the second anchor for &a on a long string, and so expands that at each alias.
	text := "z: &a s\na: &a?" + strings.Repeat("x", 200_000) + "\nb: [" + strings.Repeat("*a,", 200) + "]\n"
	NewWithT(t).Expect(new(AliasBudget).Check([]byte(text))).To(MatchError(HavePrefix("line 2, column 4: name this anchor")))
	NewWithT(t).Expect(new(AliasBudget).Check([]byte("a: &my_key-1 k\nb:\n  *my_key-1: 1\n"))).To(Succeed())
}
