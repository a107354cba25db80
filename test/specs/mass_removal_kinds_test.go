package specs

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A mass removal of one kind under removalGuard", Label("removal"), func() {
	const text = "keeps what is pruned until someone confirms it"
	forEveryKind(manyPerGrafana, text, func(kind string) {
		It(text, func() {
			env, fixture, refs := startWithRemovalDelay(time.Second), kindFixtures[kind], []Ref{}
			fixture.prepare(env)
			env.Patch(mainGrafana, "spec: {removalGuard: true}")
			for _, name := range eight {
				refs = append(refs, Ref{Kind: kind, Name: name})
			}
			titles := func() (titles []string) {
				for _, name := range eight {
					title, _ := fixture.stored(env.Org, name)
					titles = append(titles, title)
				}
				return titles
			}
			stored := func() []any { return []any{titles(), alertingIn(env.Org)} }
			declare := func() {
				for _, ref := range refs {
					env.Apply(ref, fixture.spec(ref.Name, "Title-"+ref.Name))
				}
				for _, ref := range refs {
					env.ExpectReady(ref)
				}
			}
			prune := func() string {
				env.Kubectl("", "delete", kind+".hashboard.dev", "--all", "--timeout=30s")
				Eventually(removalHeld(env, mainGrafana)).Should(HavePrefix("ConfirmationNeeded: 8 of"))
				return removalHeld(env, mainGrafana)()
			}
			declare()
			before := stored()
			Expect(titles()).To(HaveEach(HavePrefix("Title-")))

			env.ResetRequests()
			prune()
			env.ExpectEvent(refs[0], "^Normal Kept: .*mass removal")
			env.RestartOperator()
			if fixture.parent != "" {
				syncNow(env, policy, "while its routes are held")
			}
			Consistently(stored, env.Options.SuccessorWait).Should(Equal(before))
			declare()
			Eventually(removalHeld(env, mainGrafana)).Should(BeEmpty())
			Expect(stored()).To(Equal(before))
			Expect(alertingWrites(env)).To(BeEmpty())

			confirm(env, prune())
			Eventually(titles).Should(HaveEach(BeEmpty()))
			env.ExpectEvent(mainGrafana, "^Normal Removed: .*mass removal was confirmed")
			Eventually(func() string { return env.JSONPath(mainGrafana, "{.status.massRemoval}") }).Should(BeEmpty())
		})
	})
})
