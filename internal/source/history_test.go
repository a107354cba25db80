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

// seededCluster returns a cluster whose policy and apply mode depend on seed. A failure prints its history.
func seededCluster(t *testing.T, seed, stream uint64) (*cluster, *rand.Rand) {
	policies := []api.SupersededPolicy{api.SupersededKeep, api.SupersededUnlabel, api.SupersededDelete}
	c, random := newCluster(nil, policies[seed%3]), rand.New(rand.NewPCG(seed, stream))
	c.g = NewGomega(func(message string, _ ...int) {
		t.Fatalf("seed %d: %s\n%s", seed, message, strings.Join(c.history, ""))
	})
	c.serverSide = random.IntN(2) == 0
	return c, random
}

func TestNoHistoryGivesAConfidentWrongAnswer(t *testing.T) {
	for seed := range uint64(300) {
		c, random := seededCluster(t, seed, 0)
		// An operator that has seen every event must never guess.
		seesEveryEvent := seed%4 == 0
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
			case seesEveryEvent && step < 72:
				checkChoice(c, random, seesEveryEvent)
				c.stop()
				c.list()
			case step < 72:
				c.stop()
			case step < 75:
				c.list()
			case step < 78 && !seesEveryEvent && c.ref.Superseded != api.SupersededUnlabel:
				c.watchBroken = c.catalog != nil
			case step < 81 && !seesEveryEvent:
				// An unlabelled restore can be told from ordinary applies only if the recorded choice is up to
				// date.
				labelled := random.IntN(2) == 0
				if !labelled {
					checkChoice(c, random, false)
				}
				c.restore(shuffled(random, c.names()), labelled, time.Duration(random.IntN(2))*time.Second)
				if !labelled {
					checkChoice(c, random, false)
				}
			default:
				checkChoice(c, random, seesEveryEvent)
			}
			// If all generations are deleted and recreated between two reconciles, that looks exactly like a
			// restore.
			if seesEveryEvent && len(c.objects) < len(names) {
				checkChoice(c, random, seesEveryEvent)
				checkChoice(c, random, seesEveryEvent)
			}
		}
	}
}

// Only a write that is not an apply, a broken watch or a restore can hide the order.
func TestGuessesAreRightAfterOnlyAppliesPrunesAndRestarts(t *testing.T) {
	for seed := range uint64(600) {
		c, random := seededCluster(t, seed, 1)
		var alsoAllowed []string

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
				c.g.Expect(c.reconcile()).To(Equal(api.ReasonSourceNotFound))
			case recreatedTogether(c.candidates(), c.past).Len() > 0:
				alsoAllowed = []string{api.ReasonOrderUnknown} // it looks like a restore, which pruning can uncover again
				c.reconcile()
				c.wait(time.Second)
				c.apply(100 + int(c.version))
				c.reconcile()
			default:
				want := c.lastDeclared()
				c.g.Expect(c.reconcile()).To(BeElementOf(append(alsoAllowed, want, guess(want))))
			}
		}
	}
}

func checkChoice(c *cluster, random *rand.Rand, seesEveryEvent bool) {
	candidates, want := c.candidates(), c.lastDeclared()
	pick, err := Choose(c.ref, candidates, c.past)
	got := outcome(pick, err)
	switch {
	case want == "":
		c.g.Expect(got).To(Equal(api.ReasonSourceNotFound))
	case !seesEveryEvent && (pick.OrderUncertain || got == api.ReasonOrderUnknown):
		c.g.Expect(pick.Superseded()).To(BeEmpty(), "nothing is touched on a guess")
	default:
		c.g.Expect(got).To(Equal(want), "the last declared wins")
	}

	other, err := Choose(c.ref, shuffled(random, candidates), c.past)
	c.g.Expect(outcome(other, err)).To(Equal(got), "the order of the input doesn't matter")
	c.g.Expect(other).To(Equal(pick), "the order of the input doesn't matter")

	again, err := Choose(c.ref, candidates, stored(c.g, pick.Choice))
	c.g.Expect(outcome(again, err)).To(Equal(got), "choosing again changes nothing")
	c.g.Expect(again.Choice).To(Equal(pick.Choice), "choosing again writes no status")
	c.reconcile()
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
