package source

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func (c *cluster) chooseAndCountFlips() Pick {
	pick, err := Choose(c.ref, c.candidates(), c.past)
	c.g.Expect(err).NotTo(HaveOccurred())
	pick = detectContested(pick, c.past, c.now, 2*time.Minute)
	c.past = stored(c.g, pick.Choice)
	for _, loser := range pick.Superseded() {
		c.unlabel(pick, loser)
	}
	return pick
}

func (c *cluster) flip(times int, every time.Duration) (pick Pick) {
	for i := range times {
		c.wait(every)
		c.apply(i % 2)
		pick = c.chooseAndCountFlips()
	}
	return pick
}

func TestOnlyPersistentSwitchingIsContested(t *testing.T) {
	for _, test := range []struct {
		reason string
		times  int
		every  time.Duration
		want   bool
	}{
		{"a person reverts a few times", 6, time.Minute, false},
		{"a script reverts often but briefly", 30, time.Second, false},
		{"reverts far apart are forgotten", 30, time.Hour, false},
		{"a GitOps tool reapplies at once, for minutes", 40, 5 * time.Second, true},
		{"a GitOps tool runs every ten minutes", 10, 10 * time.Minute, true},
	} {
		t.Run(test.reason, func(t *testing.T) {
			c := newCluster(NewWithT(t), api.SupersededUnlabel)
			pick := c.flip(test.times, test.every)
			c.g.Expect(pick.Contested).To(Equal(test.want))
			c.g.Expect(pick.ContestedError() != nil).To(Equal(test.want))
		})
	}
}

func TestAContestedWinnerStaysUntilAGenerationIsAddedOrDeleted(t *testing.T) {
	for reason, test := range map[string]struct {
		settle func(*cluster)
		want   string
	}{
		"by a new release":       {func(c *cluster) { c.apply(5) }, release(5)},
		"by deleting the loser":  {func(c *cluster) { c.prune(release(1)) }, release(0)},
		"by deleting the winner": {func(c *cluster) { c.prune(release(0)) }, release(1)},
	} {
		t.Run(reason, func(t *testing.T) {
			c := newCluster(NewWithT(t), api.SupersededUnlabel)
			c.flip(20, time.Minute)
			before := c.past
			c.stop()
			c.wait(24 * time.Hour)
			c.prune(release(1))
			c.apply(1)
			c.g.Expect(c.chooseAndCountFlips().ContestedError()).To(MatchError(
				"something keeps applying both shop-00000000 and shop-00000001, so shop-00000000 stays; keep one in Git and delete the other ConfigMap"))
			c.g.Expect(c.past.Flips).To(Equal(before.Flips))

			test.settle(c)
			pick := c.chooseAndCountFlips()
			c.g.Expect(pick.Winner.Name).To(Equal(test.want))
			c.g.Expect(pick.Contested).To(BeFalse())
		})
	}
}
