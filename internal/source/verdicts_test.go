package source

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
)

// judged returns generations 0, 1 and so on, a second apart, with these states.
func judged(states ...applier.State) (generations []Object) {
	for n, state := range states {
		generations = append(generations, Object{
			Kind: ConfigMap, Name: release(n), UID: release(n), Family: "shop", Declared: time.Unix(int64(n+1), 0), Verdict: applier.Verdict{State: state, By: "app"},
		})
	}
	return generations
}

func TestVerdictsRuleGenerationsOut(t *testing.T) {
	const unknown, wanted, unwanted = applier.Unknown, applier.Wanted, applier.Unwanted
	ref := Ref{Kind: ConfigMap, Name: "shop", Superseded: api.SupersededDelete}
	afterRevert, err := Choose(ref, judged(unwanted, wanted, unwanted), api.Choice{})
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(afterRevert.Winner.Name).To(Equal(release(1)))
	g.Expect(afterRevert.Choice.Applier.RuledOut).To(ConsistOf(release(2)), "older generations are not stored")
	g.Expect(names(afterRevert.Superseded())).To(ConsistOf(release(0)), "a verdict deletes nothing that the order wouldn't")

	appliedAgain := judged(unknown, unknown, unknown)
	appliedAgain[2].Declared = appliedAgain[2].Declared.Add(time.Hour)
	for why, test := range map[string]struct {
		candidates []Object
		want       int
	}{
		"the stored verdict holds while there is none":             {judged(unknown, unknown, unknown), 1},
		"and while the wanted generation is yet to be created":     {judged(unwanted, unwanted, unwanted), 1},
		"and for what the applier no longer mentions":              {judged(unknown, wanted, unknown), 1},
		"a newer verdict replaces it":                              {judged(unwanted, unwanted, wanted), 2},
		"a newer generation with no verdict wins":                  {judged(unwanted, wanted, unwanted, unknown), 3},
		"so does one that is applied again":                        {appliedAgain, 2},
		"the only one that is left wins, although it is ruled out": {judged(unwanted, unwanted, unwanted)[2:], 2},
	} {
		pick, err := Choose(ref, test.candidates, afterRevert.Choice)
		g.Expect(pick.Winner.Name, err).To(Equal(release(test.want)), why)
		again, err := Choose(ref, test.candidates, pick.Choice)
		g.Expect(again.Winner, err).To(Equal(pick.Winner), "a second reconcile keeps the winner: "+why)
	}
}

func TestVerdictsOnOtherFamiliesDoNotCountForAKey(t *testing.T) {
	g := NewWithT(t)
	ref := shopSelector(api.SupersededKeep)
	ref.Key = "shop.json"
	own, other := judged(applier.Unwanted)[0], judged(applier.Unknown, applier.Wanted)[1]
	own.HoldsKey, other.Family = true, "cart"
	pick, err := Choose(ref, []Object{own, other}, api.Choice{})
	g.Expect(pick.Winner.Name, err).To(Equal(own.Name))
	g.Expect(pick.Choice.Applier).To(BeNil())
}
