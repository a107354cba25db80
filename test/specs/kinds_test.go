package specs

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A resource of any kind", Label("kinds"), func() {
	It("has a fixture for these specs", func() {
		for _, kind := range kinds.All {
			Expect(kindFixtures).To(HaveKey(kind.Name))
			Expect(everyFeature).To(HaveKey(kind.Name))
		}
	})

	itForEveryKind(ItOnOneProfile, syncFields, "leaves an object that a person made alone, unless it adopts it", func(k kindEnv) {
		Expect(k.create(k.Org, "Theirs")).To(Succeed())
		id := k.id()
		k.ExpectFailure(k.Apply(k.it, k.spec("it", "Ours")), "NotOwned", "spec.adopt")
		k.Delete(k.it)
		k.ExpectGone(k.it)
		k.expect("Theirs")

		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+"adopt: true"))
		k.expect("Ours")
		k.expectInPlace(id)
	})

	itForEveryKind(ItOnEveryProfile, standby, "shares a uid with no other resource, and hands its object over in place", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		id := k.id()
		k.ExpectReady(k.Apply(k.twin, k.spec("it", "First")), "Standby")
		k.ExpectFailure(k.Apply(k.twin, k.spec("it", "Second")), "UIDConflict", k.Namespace+"/it")
		k.Delete(k.it)
		k.expect("Second")
		k.expectInPlace(id)
		k.ExpectGone(k.it)
	})

	itForEveryKind(ItOnEveryProfile, syncFields, "knows its object in a rebuilt cluster, and leaves it to nobody else as an orphan", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.twin, k.spec("it", "Second")))
		// A new uid under the same title, which some kinds and versions allow only once.
		k.ExpectReady(k.Apply(k.twin, k.spec("new", "Second")))
		if k.has(chosenUID) {
			k.expect("")
		}
		Expect(k.title("new")).To(Equal("Second"))

		k.StopOperator()
		k.ForceDelete(k.twin)
		k.StartOperator()
		k.ExpectReady(k.Apply(k.twin, k.spec("new", "Rebuilt")+"deletionPolicy: Orphan"))
		k.Delete(k.twin)
		k.ExpectGone(k.twin)
		k.ExpectFailure(k.Apply(k.it, k.spec("new", "Stranger")), "NotOwned")
		Expect(k.title("new")).To(Equal("Rebuilt"))
	})

	itForEveryKind(ItOnEveryProfile, syncFields|chosenUID, "gets its title back when a change of uid is reverted", func(k kindEnv) {
		k.Options.SuccessorWait = time.Hour
		k.RestartOperator()
		for _, uid := range []string{"it", "new", "it"} {
			k.ExpectReady(k.Apply(k.it, k.spec(uid, "Ours")+"driftPolicy: Ignore"))
			Expect(k.title(uid)).To(Equal("Ours"))
		}
	})

	itForEveryKind(ItOnEveryProfile, chosenUID, "replaces its old uid after an edit removed the ownership mark", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		k.StopOperator()
		Expect(k.edit(k.Org, "Ours")).To(Succeed())
		k.Apply(k.it, k.spec("new", "Ours"))
		k.StartOperator()
		k.ExpectReady(k.it)
		k.expect("")
		Expect(k.title("new")).To(Equal("Ours"))
	})

	itForEveryKind(ItOnOneProfile, syncFields, "leaves an object of the same uid on another server alone", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		other := standin.Start(standin.Options{Profile: k.profile})
		DeferCleanup(other.Close)
		k.seedIn(other.Org(1))
		Expect(errors.Join(k.create(other.Org(1), "Theirs"), k.edit(other.Org(1), "Edited"))).To(Succeed())
		k.Patch(mainGrafana, "spec: {external: {url: '"+other.URL()+"'}}")
		k.ExpectFailure(k.it, "NotOwned")
		k.Delete(k.it)
		k.ExpectGone(k.it)
		title, _ := k.stored(other.Org(1), "it")
		Expect(title).To(Equal("Edited"))
	})

	itForEveryKind(ItOnOneProfile, syncFields, "keeps its object against an adopting resource after an edit", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.ExpectFailure(k.Apply(k.twin, k.spec("it", "Second")+"adopt: true"), "UIDConflict")
		Expect(k.title("it")).NotTo(Equal("Second"))
	})

	itForEveryKind(ItOnOneProfile, standby, "is handed to a successor that can't be rendered yet", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		id := k.id()
		k.Apply(k.twin, k.broken)
		Eventually(k.Ready).WithArguments(k.twin).Should(HavePrefix("False"))
		k.Delete(k.it)
		k.ExpectGone(k.it)
		k.ExpectReady(k.Apply(k.twin, k.spec("it", "Second")))
		k.expect("Second")
		k.expectInPlace(id)
	})

	itForEveryKind(ItOnOneProfile, noTrait, "is deleted once a proxy stops answering 404", func(k kindEnv) {
		k.Options.ProbeInterval = time.Hour // or a probe would find Grafana down first
		k.RestartOperator()
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		stopFault := k.Grafana.Inject(standin.Fault{Status: 404, Body: "404 page not found"})
		k.Delete(k.it)
		Eventually(k.Ready).WithArguments(k.it).Should(HavePrefix("False GrafanaError"))
		stopFault()
		k.ExpectGone(k.it)
		k.expectRemoved()
	})

	itForEveryKind(ItOnOneProfile, syncFields, "corrects drift, and otherwise writes nothing", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+resyncOften))
		Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.expect("Ours")
		k.ExpectEvent(k.it, "^Warning DriftCorrected")
		Expect(k.remove(k.Org)).To(Succeed())
		k.expect("Ours")
		if k.has(numericID) {
			Eventually(func() int64 { return k.ExpectReady(k.it).Instances[0].ID }).Should(Equal(k.id()))
		}
		k.RestartOperator()
		k.ExpectIdle(k.readPath)

		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+resyncOften+"driftPolicy: Report"))
		Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.ExpectEvent(k.it, "^Warning Drifted")
		Expect(k.title("it")).To(Equal("Edited"))
	})

	itForEveryKind(ItOnOneProfile, noTrait, "recovers from a wipe and from an outage", func(k kindEnv) {
		k.Grafana.Inject(standin.Fault{Method: k.creation.Method, Times: 1, LoseReply: true})
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		k.Grafana.Wipe()
		k.seedIn(k.Org)
		k.expect("First")

		stopFault := k.Grafana.Inject(standin.Fault{Drop: true})
		k.ExpectFailure(k.Apply(k.it, k.spec("it", "Second")), "Unreachable")
		stopFault()
		k.expect("Second")

		k.Grafana.FailDatabase(true)
		k.Delete(k.it)
		Eventually(k.Ready).WithArguments(k.it).Should(MatchRegexp("^False (Unreachable|GrafanaError)"))
		k.Grafana.FailDatabase(false)
		k.ExpectGone(k.it)
		k.expect("")
	})

	itForEveryKind(ItOnOneProfile, crossesNamespaces, "reaches a Grafana in another namespace only if both sides agree", func(k kindEnv) {
		tenant := k.In(k.NewNamespace())
		k.Options.Namespaces = append(k.Options.Namespaces, tenant.Namespace)
		k.RestartOperator()
		tenant.Apply(k.it, k.spec("it", "Ours")+"instanceSelector: {}\nallowCrossNamespaceImport: true")
		tenant.ExpectFailure(k.it, "NamespaceNotAllowed", "allowedNamespaces")
		Expect(k.title("it")).To(BeEmpty())
		k.Patch(mainGrafana, "spec: {teamNamespaces: ["+tenant.Namespace+"], allowedNamespaces: {matchLabels: {kubernetes.io/metadata.name: "+tenant.Namespace+"}}}")
		k.expect("Ours")
	})
})
