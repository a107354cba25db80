package specs

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("Argo CD and Flux, if their status can't be read,", Label("gitops"), func() {
	Describe("never lose a dashboard through a series of commits", func() {
		for i, order := range everyOrder {
			for j, from := range everySource {
				// `make test` meets every order and every source once.
				It("under "+string(order)+" with "+string(from), MatrixUnless(i == j%len(everyOrder)), func() { replayCommits(newApp(), order, from) })
			}
		}
	})

	Describe("come to rest under self-heal", func() {
		for _, from := range everySource {
			It("with "+string(from), func() {
				a := newApp()
				a.commit(revision{source: from, title: "Git"}.objects())
				a.settle(pruneFirst, "Git")
				before := a.InGrafana("shop")

				a.DeleteConfigMap(findByID(a.git, "ConfigMap/").GetName())
				Eventually(a.verdict).Should(HavePrefix("Progressing SourceNotFound"))
				a.settle(pruneFirst, "Git")
				Expect(a.InGrafana("shop")).To(Equal(before))

				// Someone applies a generation that the app doesn't track.
				a.SetConfigMap("shop-bbbbbbbbbb", map[string]string{"dashboard": "shop"}, map[string]string{"shop.json": JSON("shop", "Stray")})
				want := "Git"
				switch from {
				case exactRef:
				case keep:
					want = "Stray" // and the app is Synced, since nothing of its own has changed
				default:
					a.ExpectTitle("shop", "Stray")
					Eventually(a.changed).Should(ConsistOf(HavePrefix("ConfigMap/")))
				}
				a.settle(pruneFirst, want)
				Consistently(a.due).WithPolling(2 * syncInterval).WithArguments(pruneFirst).Should(BeEmpty())
				Expect(a.InGrafana("shop")).To(And(HaveField("Title", want), HaveField("Version", BeNumerically("<=", before.Version+2))))
			})
		}
	})

	Describe("are held up by a suspended resource only if they wait for health", func() {
		for order, outcome := range map[order]string{pruneFirst: healthy, noPrune: healthy, pruneLast: suspended, flux: progressing} {
			It("under "+string(order), func() {
				a := newApp()
				a.commit(revision{source: unlabel, title: "A"}.objects())
				a.settle(order, "A")
				a.commit(revision{source: unlabel, title: "A", suspended: true}.objects())
				a.sync(order)
				Eventually(a.verdict).Should(HavePrefix(suspended))

				a.commit(revision{source: unlabel, title: "B", suspended: true}.objects())
				Expect(a.sync(order)).To(Equal(outcome))
				a.commit(revision{source: unlabel, title: "B"}.objects())
				a.settle(order, "B")
			})
		}
	})
})

// settle syncs, with retries, until Grafana has this title and nothing is left for self-heal to do.
func (a *app) settle(order order, title string) {
	GinkgoHelper()
	Eventually(a.sync).WithPolling(syncInterval).WithArguments(order).Should(Equal(healthy))
	a.ExpectTitle("shop", title)
	Eventually(a.due).WithPolling(syncInterval).WithArguments(order).Should(BeEmpty())
	Eventually(a.verdict).Should(HavePrefix(healthy))
}

// expectStuck requires that syncing again and again leaves this verdict, and Grafana as it is.
func (a *app) expectStuck(order order, verdict string) {
	GinkgoHelper()
	before := a.InGrafana("shop").Version
	if order == pruneFirst || order == flux {
		a.sync(order)
	}
	// Argo CD pauses between waves, which is time enough for the operator to answer.
	a.apply()
	Eventually(a.verdict).Should(HavePrefix(verdict))
	Consistently(func() string { a.sync(order); return a.verdict() }, 500*time.Millisecond, syncInterval).Should(HavePrefix(verdict))
	Expect(a.InGrafana("shop").Version).To(Equal(before))
}

// knownProblem is a verdict that each of these orders meets with each of these sources.
type knownProblem struct {
	orders  []order
	sources []source
	verdict string
}

func verdictAmong(problems []knownProblem, order order, from source) string {
	for _, t := range problems {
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

// commits is a series of commits, and all the trouble that they may meet.
var commits = []struct {
	name string
	revision
	// stuck is where the commit doesn't arrive.
	stuck []knownProblem
}{
	{name: "an edit", revision: revision{title: "B"}},
	{
		name: "a revert", revision: revision{title: "A"},
		stuck: []knownProblem{{[]order{noPrune}, []source{keep}, "Healthy Synced"}},
	},
	{name: "a broken release", revision: revision{title: broken}},
	{
		name: "its revert", revision: revision{title: "A"},
		stuck: []knownProblem{{lingering, []source{keep, remove}, "Degraded InvalidContent"}},
	},
	{name: "another broken release", revision: revision{title: broken}},
	{name: "its fix", revision: revision{title: "C"}},
	{name: "a renamed ConfigMap", revision: revision{title: "C", configMap: "store"}},
	{name: "a renamed resource", revision: revision{title: "C", configMap: "store", resource: "store"}},
	{
		name: "a renamed resource with an edit", revision: revision{title: "D", configMap: "store", resource: "market"},
		stuck: []knownProblem{
			{lingering, []source{exactRef}, "Degraded UIDConflict"},
			{[]order{noPrune}, []source{inASet}, "Degraded MembersFailed"},
			// The ConfigMap from before the rename is still there, and now has other content.
			{[]order{noPrune}, selectors, "Degraded SelectorTooWide"},
		},
	},
}

func replayCommits(a *app, order order, from source) {
	last := revision{source: from, title: "A"}
	a.commit(last.objects())
	a.settle(order, "A")

	for _, step := range commits {
		By(step.name)
		before, next := a.InGrafana("shop"), step.revision
		next.source = from
		a.commit(next.objects())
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
			Expect(verdicts).NotTo(ContainElement(HavePrefix(degraded)))
		}

		after, saves := a.InGrafana("shop"), 2*handOvers // both sides of one may write the mark
		if after.Title != before.Title || next.configMap != last.configMap {
			saves++
		}
		Expect(after.ID).To(Equal(before.ID), "the dashboard is never deleted")
		Expect(after.Version - before.Version).To(BeNumerically("<=", saves))
		last = next
	}

	held := a.InGrafana("shop")
	Consistently(a.due).WithPolling(syncInterval).WithArguments(order).Should(BeEmpty(), "self-heal has nothing to do")
	Expect(a.InGrafana("shop")).To(Equal(held))
}
