package specs

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A title that must be unique", Label("kinds"), func() {
	itForEveryKindWithUniqueTitles("can be swapped and rotated among resources in place", func(k kindEnv, declare func(uid, title string) Ref) {
		k.Options.SuccessorWait = time.Minute
		k.RestartOperator()
		uids, ids := []string{"a", "b", "c"}, map[string]int64{}
		for _, titles := range [][]string{{"One", "Two", "Three"}, {"Two", "One", "Three"}, {"One", "Three", "Two"}} {
			var refs []Ref
			for i, uid := range uids {
				refs = append(refs, declare(uid, titles[i]))
			}
			for i, uid := range uids {
				k.ExpectReady(refs[i])
				title, id := k.stored(k.Org, uid)
				if ids[uid] == 0 {
					ids[uid] = id
				}
				Expect(title).To(Equal(titles[i]))
				Expect(id).To(Equal(ids[uid]))
				Expect(k.Events(refs[i])).NotTo(ContainElement(ContainSubstring("TitleConflict")), "a stall would fail the sync")
			}
		}
	})

	itForEveryKindWithUniqueTitles("stays as it is while another resource keeps the title that is wanted", func(k kindEnv, declare func(uid, title string) Ref) {
		a, b := declare("a", "One"), declare("b", "Two")
		k.ExpectReady(a)
		k.ExpectReady(b)
		k.ExpectFailure(declare("a", "Two"), "TitleConflict", k.Namespace+"/b")
		Expect(k.Ready(a)).NotTo(ContainSubstring("adopt"))

		// A suspended resource would never make use of the title that the other gives up.
		k.Patch(a, "spec: {suspend: true}")
		Eventually(k.Ready).WithArguments(a).Should(ContainSubstring("Suspended"))
		k.ExpectFailure(declare("b", "One"), "TitleConflict")
		Expect([]string{k.title("a"), k.title("b")}).To(Equal([]string{"One", "Two"}))
	})
})

// itForEveryKindWithUniqueTitles declares a spec for each such kind on Grafana 11.2, the last profile on which they all have them.
func itForEveryKindWithUniqueTitles(text string, body func(k kindEnv, declare func(uid, title string) Ref)) {
	GinkgoHelper()
	itForEveryKindOn(standin.Options{Profile: standin.Grafana11}, uniqueTitle, text, func(k kindEnv) {
		body(k, func(uid, title string) Ref { return k.Apply(Ref{Kind: k.it.Kind, Name: uid}, k.spec(uid, title)) })
	})
}
