package source

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestNoHistoryGivesAConfidentWrongAnswer(t *testing.T) {
	policies := []api.SupersededPolicy{api.SupersededKeep, api.SupersededUnlabel, api.SupersededDelete}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := newCluster(nil, policies[seed%3])
		c.g = NewGomega(func(message string, _ ...int) {
			t.Fatalf("seed %d: %s\n%s", seed, message, strings.Join(c.history, ""))
		})
		c.serverSide = random.IntN(2) == 0
		// An operator that has seen everything has no excuse for a guess.
		attentive := seed%4 == 0
		releases := 3 + random.IntN(20)

		for range 80 {
			names := c.names()
			switch step := random.IntN(100); {
			case step < 35:
				c.apply(random.IntN(releases))
			case step < 45:
				c.wait([]time.Duration{time.Second, time.Second, time.Hour}[random.IntN(3)])
			case step < 55 && len(names) > 0:
				c.annotate(names[random.IntN(len(names))])
			case step < 60 && len(names) > 0:
				c.prune(names[random.IntN(len(names))])
			case step < 64 && c.lastDeclared() != "":
				c.prune(c.lastDeclared())
			case attentive && step < 72:
				checkPass(c, random, attentive)
				c.stop()
				c.list()
			case step < 72:
				c.stop()
			case step < 75:
				c.list()
			case step < 78 && !attentive && c.ref.Superseded != api.SupersededUnlabel:
				c.deaf = c.catalog != nil
			case step < 81 && !attentive:
				// A restore that labels nothing can be told from applies only by a current record.
				labelled := random.IntN(2) == 0
				if !labelled {
					checkPass(c, random, false)
				}
				c.restore(shuffled(random, c.names()), labelled, time.Duration(random.IntN(2))*time.Second)
				if !labelled {
					checkPass(c, random, false)
				}
			default:
				checkPass(c, random, attentive)
			}
			// Generations that all go and return between two passes are just what a restore looks like.
			if attentive && len(c.objects) < len(names) {
				checkPass(c, random, attentive)
				checkPass(c, random, attentive)
			}
		}
	}
}

// Only a write that declares nothing, a broken watch or a restore can blur the order.
func TestGuessesAreRightWhereNothingBlursTheOrder(t *testing.T) {
	policies := []api.SupersededPolicy{api.SupersededKeep, api.SupersededUnlabel, api.SupersededDelete}
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		c := newCluster(nil, policies[seed%3])
		c.g = NewGomega(func(message string, _ ...int) {
			t.Fatalf("seed %d: %s\n%s", seed, message, strings.Join(c.history, ""))
		})
		c.serverSide = random.IntN(2) == 0
		var excuses []string

		for range 60 {
			switch step, names := random.IntN(100), c.names(); {
			case step < 35:
				c.apply(random.IntN(5))
			case step < 45:
				c.wait(time.Second)
			case step < 65 && len(names) > 0:
				c.prune(names[random.IntN(len(names))])
			case step < 80:
				c.stop()
			case c.lastDeclared() == "":
				c.g.Expect(c.pass()).To(Equal(api.ReasonSourceNotFound))
			case recreatedTogether(c.candidates(), c.past).Len() > 0:
				excuses = []string{api.ReasonOrderUnknown} // it looks like a restore, which pruning can uncover again
				c.pass()
				c.wait(time.Second)
				c.apply(100 + int(c.version))
				c.pass()
			default:
				want := c.lastDeclared()
				c.g.Expect(c.pass()).To(BeElementOf(append(excuses, want, guess(want))))
			}
		}
	}
}

func checkPass(c *cluster, random *rand.Rand, attentive bool) {
	candidates, want := c.candidates(), c.lastDeclared()
	pick, err := Choose(c.ref, candidates, c.past)
	got := outcome(pick, err)
	switch {
	case want == "":
		c.g.Expect(got).To(Equal(api.ReasonSourceNotFound))
	case !attentive && (pick.Guess || got == api.ReasonOrderUnknown):
		c.g.Expect(pick.Losers()).To(BeEmpty(), "nothing is touched on a guess")
	default:
		c.g.Expect(got).To(Equal(want), "the last declared wins")
	}

	other, err := Choose(c.ref, shuffled(random, candidates), c.past)
	c.g.Expect(outcome(other, err)).To(Equal(got), "the order of the input doesn't matter")
	c.g.Expect(other).To(Equal(pick), "the order of the input doesn't matter")

	again, err := Choose(c.ref, candidates, stored(c.g, pick.Choice))
	c.g.Expect(outcome(again, err)).To(Equal(got), "choosing again changes nothing")
	c.g.Expect(again.Choice).To(Equal(pick.Choice), "choosing again writes no status")
	c.pass()
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
