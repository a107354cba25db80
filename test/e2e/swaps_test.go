package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// Before 11.6 every kind has unique titles.
func forEveryKindWithUniqueTitles(t *testing.T, test func(k trial, declare func(uid, title string) Ref)) {
	t.Parallel()
	for _, kind := range kinds.All {
		t.Run(kind.Name, func(t *testing.T) {
			k := trial{World: New(t, standin.Options{Profile: standin.Grafana11}), subject: subjects[kind.Name]}
			test(k, func(uid, title string) Ref { return k.Apply(Ref{Kind: kind.Name, Name: uid}, k.spec(uid, title)) })
		})
	}
}

func TestEveryKindSwapsAndRotatesTitlesInPlace(t *testing.T) {
	forEveryKindWithUniqueTitles(t, func(k trial, declare func(uid, title string) Ref) {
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
				title, id := k.held(k.Org, uid)
				if ids[uid] == 0 {
					ids[uid] = id
				}
				k.Expect(title).To(Equal(titles[i]))
				k.Expect(id).To(Equal(ids[uid]))
				k.Expect(k.Events(refs[i])).NotTo(ContainElement(ContainSubstring("TitleConflict")), "a stall would fail the sync")
			}
		}
	})
}

func TestEveryKindKeepsItsTitleWhileAnotherResourceKeepsTheOneItWants(t *testing.T) {
	forEveryKindWithUniqueTitles(t, func(k trial, declare func(uid, title string) Ref) {
		a, b := declare("a", "One"), declare("b", "Two")
		k.ExpectReady(a)
		k.ExpectReady(b)
		k.ExpectFailure(declare("a", "Two"), "TitleConflict", k.Namespace+"/b")
		k.Expect(k.Ready(a)).NotTo(ContainSubstring("adopt"))

		// A suspended resource would never make use of the title that the other gives up.
		k.Patch(a, "spec: {suspend: true}")
		k.Eventually(k.Ready).WithArguments(a).Should(ContainSubstring("Suspended"))
		k.ExpectFailure(declare("b", "One"), "TitleConflict")
		k.Expect([]string{k.title("a"), k.title("b")}).To(Equal([]string{"One", "Two"}))
	})
}
