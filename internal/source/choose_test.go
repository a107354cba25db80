package source

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func (c *cluster) applyEachSecond(count int) {
	for n := range count {
		c.apply(n)
		c.wait(time.Second)
	}
}

func (c *cluster) restoreBackwards(labelled bool) {
	order := c.names()
	slices.Reverse(order)
	c.wait(time.Hour)
	c.restore(order, labelled, time.Second)
}

func TestWhichGenerationWins(t *testing.T) {
	for _, test := range []struct {
		reason  string
		history func(*cluster)
		want    string
	}{
		{"no match is reported", func(*cluster) {}, api.ReasonSourceNotFound},
		{"the last of one second wins, whatever its name", func(c *cluster) { c.apply(1, 3, 2) }, release(2)},
		{"annotating an older generation does not make it win", func(c *cluster) { c.apply(1, 2); c.wait(time.Hour); c.annotate(release(1)) }, release(2)},
		{"the recorded order survives a restart", func(c *cluster) { c.apply(1, 2); c.reconcile(); c.annotate(release(1)); c.stop() }, release(2)},
		{"an unrecorded generation is newer than a recorded one", func(c *cluster) { c.apply(2); c.reconcile(); c.stop(); c.apply(1) }, release(1)},
		{"the survivor of pruning wins", func(c *cluster) { c.apply(1, 2); c.reconcile(); c.prune(release(2)) }, release(1)},
		{"re-creating an older one is a rollback", func(c *cluster) { c.apply(1, 2); c.reconcile(); c.prune(release(1)); c.apply(1) }, release(1)},
		{"resourceVersions give only a guess for an unwatched second", func(c *cluster) { c.stop(); c.apply(2, 1) }, guess(release(1))},
		{"a recreated winner loses to a later generation", func(c *cluster) {
			c.apply(1)
			c.reconcile()
			c.prune(release(1))
			c.reconcile()
			c.stop()
			c.apply(1, 2)
		}, guess(release(2))},
		{"an annotation makes resourceVersions useless for the order", func(c *cluster) { c.stop(); c.apply(1, 2); c.annotate(release(1)) }, api.ReasonOrderUnknown},
		{"events after a broken watch do not show the order", func(c *cluster) { c.watchBroken = true; c.apply(1, 2); c.annotate(release(1)) }, api.ReasonOrderUnknown},
		{"a superseded winner doesn't return while its successors are tied", func(c *cluster) {
			c.applyEachSecond(1)
			c.reconcile()
			c.stop()
			c.apply(1, 2)
			c.annotate(release(1))
			c.reconcile()
		}, api.ReasonOrderUnknown},
		{"a tie behind the winner is still a tie once that is pruned", func(c *cluster) {
			c.stop()
			c.apply(1, 2)
			c.annotate(release(1))
			c.wait(time.Second)
			c.apply(3)
			c.reconcile()
			c.prune(release(3))
		}, api.ReasonOrderUnknown},
		{"a tie ends when the other generation is pruned", func(c *cluster) {
			c.stop()
			c.applyEachSecond(1)
			c.apply(1, 2)
			c.reconcile()
			c.prune(release(2))
		}, release(1)},
		{"the rest of a tie is still ordered by resourceVersion", func(c *cluster) { c.stop(); c.apply(1, 2, 3); c.reconcile(); c.prune(release(3)) }, guess(release(2))},
		{"a generation created after a recorded tie wins", func(c *cluster) { c.stop(); c.apply(1, 2); c.reconcile(); c.stop(); c.apply(3) }, release(3)},
		{"the record never ends within a second", func(c *cluster) {
			c.apply(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
			c.wait(time.Second)
			c.apply(10)
			c.reconcile()
			c.stop()
			c.prune(release(10))
		}, release(9)},
		{"a labelled restore keeps the winner", func(c *cluster) { c.applyEachSecond(3); c.reconcile(); c.restoreBackwards(true) }, guess(release(2))},
		{"an unlabelled restore is detected by its new uids", func(c *cluster) { c.applyEachSecond(3); c.reconcile(); c.restoreBackwards(false) }, guess(release(2))},
		{"a restore of more than the record holds", func(c *cluster) { c.applyEachSecond(15); c.reconcile(); c.restoreBackwards(false) }, guess(release(14))},
		{"generations that don't fit in the record are uncertain too", func(c *cluster) {
			c.applyEachSecond(15)
			c.reconcile()
			c.restoreBackwards(false)
			c.reconcile()
			for n := range 10 {
				c.prune(release(n))
			}
		}, guess(release(14))},
		{"a backup from before the winner", func(c *cluster) {
			c.applyEachSecond(3)
			c.reconcile()
			c.prune(release(2))
			c.restoreBackwards(false)
		}, api.ReasonOrderUnknown},
		{"a restore with no record is reported", func(c *cluster) { c.applyEachSecond(2); c.restoreBackwards(true) }, api.ReasonOrderUnknown},
		{"a new release ends the uncertainty", func(c *cluster) {
			c.applyEachSecond(2)
			c.reconcile()
			c.restoreBackwards(false)
			c.reconcile()
			c.apply(7)
		}, release(7)},
	} {
		t.Run(test.reason, func(t *testing.T) {
			c := newCluster(NewWithT(t), api.SupersededKeep)
			test.history(c)
			c.g.Expect(c.reconcile()).To(Equal(test.want))
		})
	}
}

func TestRevertsWithinOneSecondWin(t *testing.T) {
	for _, policy := range []api.SupersededPolicy{api.SupersededUnlabel, api.SupersededDelete} {
		for _, serverSide := range []bool{false, true} {
			for _, restart := range []bool{false, true} {
				c := newCluster(NewWithT(t), policy)
				c.serverSide = serverSide
				for _, n := range []int{1, 2, 1, 2, 3, 1} {
					if restart {
						c.stop()
					}
					c.apply(n)
					c.g.Expect(c.reconcile()).To(Equal(release(n)), "%s %v", policy, c.history)
					c.g.Expect(names(c.candidates())).To(ConsistOf(release(n)))
				}
			}
		}
	}
}

func TestTheRecordIsBounded(t *testing.T) {
	c := newCluster(NewWithT(t), api.SupersededKeep)
	c.applyEachSecond(50)
	c.reconcile()
	c.g.Expect(c.past.Generations).To(HaveLen(10))
	c.g.Expect(c.past.Generations[0].Name).To(Equal(release(49)))
}

func TestRecoverChoice(t *testing.T) {
	at := func(n int, after time.Duration) Object {
		return Object{Name: release(n), Family: "shop", UID: release(n), Declared: epoch.Add(after)}
	}
	same, earlier := Saved{Name: release(1), UID: release(1)}, Saved{Name: release(1), UID: "before"}
	others := Saved{Name: release(1), UID: "before", ByAnother: true}
	for _, test := range []struct {
		reason     string
		second     time.Duration
		held       Saved
		restoredAt time.Time
		want       string
	}{
		{"a new resource goes by timestamps", time.Second, Saved{}, time.Time{}, release(2)},
		{"an unchanged uid means no restore", time.Second, same, epoch, release(2)},
		{"a changed uid means a restore", time.Second, earlier, time.Time{}, guess(release(1))},
		{"a changed uid means no restore if the resource was renamed", time.Second, others, time.Time{}, release(2)},
		{"a restored standby keeps what its holder saved", time.Second, others, epoch, guess(release(1))},
		{"a release long after the restore wins", time.Hour, earlier, epoch, release(2)},
		{"a slow restore lasts until the resource is back", 3 * time.Minute, earlier, epoch.Add(5 * time.Minute), guess(release(1))},
		{"an empty Grafana can't break the tie", time.Second, Saved{}, epoch, api.ReasonOrderUnknown},
		{"a resource restored alone goes by timestamps", time.Second, Saved{}, epoch.Add(time.Hour), release(2)},
	} {
		t.Run(test.reason, func(t *testing.T) {
			candidates := []Object{at(1, 0), at(2, test.second)}
			past := RecoverChoice(candidates, test.held, test.restoredAt)
			NewWithT(t).Expect(outcome(Choose(shopSelector(api.SupersededDelete), candidates, past))).To(Equal(test.want))
		})
	}
}
