package gitops

import (
	"regexp"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

// settle syncs, with retries, until Grafana has this title and nothing is left for self-heal to do.
func (a *app) settle(order order, title string) {
	a.T.Helper()
	a.Eventually(a.sync).WithArguments(order).Should(Equal(healthy))
	a.ExpectTitle("shop", title)
	a.Eventually(a.due).WithArguments(order).Should(BeEmpty())
	a.Eventually(a.verdict).Should(HavePrefix(healthy))
}

// expectStuck requires that syncing again and again leaves this verdict, and Grafana as it is.
func (a *app) expectStuck(order order, verdict string) {
	a.T.Helper()
	before := a.Held("shop").Version
	if order == pruneFirst || order == flux {
		a.sync(order)
	}
	// Argo CD pauses between waves, which is time enough for the operator to answer.
	a.apply()
	a.Eventually(a.verdict).Should(HavePrefix(verdict))
	a.Consistently(func() string { a.sync(order); return a.verdict() }, 500*time.Millisecond).Should(HavePrefix(verdict))
	a.Expect(a.Held("shop").Version).To(Equal(before))
}

// trouble is a verdict that each of these orders meets with each of these sources.
type trouble struct {
	orders  []order
	sources []source
	verdict string
}

func verdictAmong(troubles []trouble, order order, from source) string {
	for _, t := range troubles {
		if slices.Contains(t.orders, order) && slices.Contains(t.sources, from) {
			return t.verdict
		}
	}
	return ""
}

var (
	everyOrder  = []order{pruneFirst, pruneLast, noPrune, flux}
	everySource = []source{keep, unlabel, remove, exactRef, inASet}
	selectors   = []source{keep, unlabel, remove}
	// lingering orders leave the last release in place while the next is judged.
	lingering = []order{pruneLast, noPrune}
)

// story is a series of commits, and all the trouble that they may meet. docs/gitops.md has it as a table.
var story = []struct {
	name string
	release
	// stuck is where the commit doesn't arrive; blips is where it may be Degraded on the way.
	stuck, blips []trouble
}{
	{name: "an edit", release: release{title: "B"}},
	{
		name: "a revert", release: release{title: "A"},
		stuck: []trouble{{[]order{noPrune}, []source{keep}, "Healthy Synced"}},
	},
	{name: "a broken release", release: release{title: broken}},
	{
		name: "its revert", release: release{title: "A"},
		stuck: []trouble{{lingering, []source{keep, remove}, "Degraded InvalidContent"}},
	},
	{name: "another broken release", release: release{title: broken}},
	{name: "its fix", release: release{title: "C"}},
	{
		name: "a renamed ConfigMap", release: release{title: "C", configMap: "store"},
		stuck: []trouble{{lingering, selectors, "Degraded SelectorTooWide"}},
		blips: []trouble{{[]order{flux}, selectors, "Degraded SelectorTooWide"}},
	},
	{name: "a renamed resource", release: release{title: "C", configMap: "store", resource: "store"}},
	{
		name: "a renamed resource with an edit", release: release{title: "D", configMap: "store", resource: "market"},
		stuck: []trouble{
			{lingering, []source{exactRef}, "Degraded UIDConflict"},
			{[]order{noPrune}, []source{inASet}, "Degraded MembersFailed"},
		},
	},
}

func TestEveryOrderWithEverySource(t *testing.T) {
	t.Parallel()
	for _, order := range everyOrder {
		for _, from := range everySource {
			t.Run(string(order)+"/"+string(from), func(t *testing.T) { tell(newApp(t), order, from) })
		}
	}
}

func tell(a *app, order order, from source) {
	last := release{source: from, title: "A"}
	a.commit(last.objects(a.T))
	a.settle(order, "A")

	for _, step := range story {
		a.T.Log(step.name)
		before, next := a.Held("shop"), step.release
		next.source = from
		a.commit(next.objects(a.T))
		// Each resource that left Git may hand the dashboard on, and so may a set's member for a renamed ConfigMap.
		handOvers := len(slices.DeleteFunc(a.extraneous(), func(o *object) bool { return o.GetKind() == "ConfigMap" }))
		if from == inASet && next.configMap != "" {
			handOvers++
		}
		switch stuck := verdictAmong(step.stuck, order, from); {
		case next.title == broken:
			a.expectStuck(order, degraded)
		case stuck != "":
			a.expectStuck(order, stuck)
			// The way out is one sync that prunes first.
			a.settle(pruneFirst, next.title)
		case last.title == broken:
			a.settle(order, next.title)
		default:
			verdicts := a.verdictsDuring(func() { a.settle(order, next.title) })
			if blip := verdictAmong(step.blips, order, from); blip != "" {
				verdicts = slices.DeleteFunc(verdicts, regexp.MustCompile(blip).MatchString)
			}
			a.Expect(verdicts).NotTo(ContainElement(HavePrefix(degraded)))
		}

		after, saves := a.Held("shop"), 2*handOvers // both sides of one may write the mark
		if after.Title != before.Title || next.configMap != last.configMap {
			saves++
		}
		a.Expect(after.ID).To(Equal(before.ID), "the dashboard is never deleted")
		a.Expect(after.Version - before.Version).To(BeNumerically("<=", saves))
		last = next
	}

	held := a.Held("shop")
	a.Consistently(a.due).WithArguments(order).Should(BeEmpty(), "self-heal has nothing to do")
	a.Expect(a.Held("shop")).To(Equal(held))
}

func TestSelfHeal(t *testing.T) {
	t.Parallel()
	for _, from := range everySource {
		t.Run(string(from), func(t *testing.T) {
			a := newApp(t)
			a.commit(release{source: from, title: "Git"}.objects(t))
			a.settle(pruneFirst, "Git")
			before := a.Held("shop")

			a.DeleteConfigMap(find(t, a.git, "ConfigMap/").GetName())
			a.Eventually(a.verdict).Should(HavePrefix("Progressing SourceNotFound"))
			a.settle(pruneFirst, "Git")
			a.Expect(a.Held("shop")).To(Equal(before))

			// Someone applies a generation that the app doesn't track.
			a.SetConfigMap("shop-bbbbbbbbbb", map[string]string{"dashboard": "shop"}, map[string]string{"shop.json": JSON("shop", "Stray")})
			want := "Git"
			switch from {
			case exactRef:
			case keep:
				want = "Stray" // and the app is Synced, since nothing of its own has changed
			default:
				a.ExpectTitle("shop", "Stray")
				a.Eventually(a.changed).Should(ConsistOf(HavePrefix("ConfigMap/")))
			}
			a.settle(pruneFirst, want)
			a.Consistently(a.due).WithArguments(pruneFirst).Should(BeEmpty())
			a.Expect(a.Held("shop")).To(And(HaveField("Title", want), HaveField("Version", BeNumerically("<=", before.Version+2))))
		})
	}
}

func TestASuspendedResourceHoldsUpOnlyASyncThatWaitsForHealth(t *testing.T) {
	t.Parallel()
	for order, outcome := range map[order]string{pruneFirst: healthy, noPrune: healthy, pruneLast: suspended, flux: progressing} {
		t.Run(string(order), func(t *testing.T) {
			a := newApp(t)
			a.commit(release{source: unlabel, title: "A"}.objects(t))
			a.settle(order, "A")
			a.commit(release{source: unlabel, title: "A", suspended: true}.objects(t))
			a.sync(order)
			a.Eventually(a.verdict).Should(HavePrefix(suspended))

			a.commit(release{source: unlabel, title: "B", suspended: true}.objects(t))
			a.Expect(a.sync(order)).To(Equal(outcome))
			a.commit(release{source: unlabel, title: "B"}.objects(t))
			a.settle(order, "B")
		})
	}
}
