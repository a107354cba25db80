package alerting

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
)

func alert(name, severity, expr string) Rule {
	return Rule{Title: name, Labels: map[string]string{"severity": severity}, Data: []Query{{RefID: "A", Model: map[string]any{"expr": expr}}}}.Normalized()
}

func uidsAndTitles(rules []Rule) []sets.Set[string] {
	uids, titles := sets.New[string](), sets.New[string]()
	for _, r := range rules {
		uids.Insert(r.UID)
		titles.Insert(r.Title)
	}
	return []sets.Set[string]{uids, titles}
}

func TestNoEditToOneRuleChangesAnothersIdentity(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		// Few names and labels give many rules that are alike. Each has a query of its own, by which the test knows it.
		made := 0
		newRule := func() Rule {
			made++
			return alert(fmt.Sprint("name", random.IntN(2)), fmt.Sprint(random.IntN(2)), fmt.Sprint(made))
		}
		identities := func(rules []Rule) map[any][2]string {
			byQuery := map[any][2]string{}
			for _, r := range rules {
				byQuery[r.Data[0].Model["expr"]] = [2]string{r.UID, r.Title}
			}
			return byQuery
		}
		var taken sets.Set[string]
		if round%2 == 0 {
			taken = sets.New[string]()
		}
		declared := []Rule{newRule(), newRule(), newRule()}
		stored := Identify(declared, nil, "seed", taken)
		slices.Reverse(declared)
		g.Expect(identities(Identify(declared, nil, "seed", taken))).To(Equal(identities(stored)), "a new rule's position doesn't matter")

		for range 5 {
			at := random.IntN(len(declared))
			switch random.IntN(3) {
			case 0:
				declared = slices.Insert(declared, at, newRule())
			case 1:
				declared[at] = newRule()
			default:
				declared = append(slices.Delete(declared, at, at+1), newRule())
			}
			before := identities(stored)
			stored = Identify(declared, stored, "another seed", taken)
			for query, now := range identities(stored) {
				if was, untouched := before[query]; untouched {
					g.Expect(now).To(Equal(was))
				}
			}
			unique := uidsAndTitles(stored)
			if g.Expect(unique[0]).To(HaveLen(len(declared))); taken != nil {
				g.Expect(unique[1]).To(HaveLen(len(declared)))
			}
		}
	}
}

func TestAnEditedRuleKeepsItsUID(t *testing.T) {
	g := NewWithT(t)
	stored := Identify([]Rule{alert("Full", "warning", "a"), alert("Full", "critical", "b"), alert("Down", "warning", "c")}, nil, "seed", nil)
	edited := Identify([]Rule{alert("Down", "critical", "z"), alert("Full", "critical", "y"), alert("Full", "warning", "x")}, stored, "seed", nil)
	g.Expect([]string{edited[2].UID, edited[1].UID, edited[0].UID}).To(Equal([]string{stored[0].UID, stored[1].UID, stored[2].UID}))
}

func TestRulesOfOneTitleAreToldApartByTheLabelsThatStay(t *testing.T) {
	g := NewWithT(t)
	stored := Identify([]Rule{alert("Full", "warning", "a"), alert("Full", "critical", "b")}, nil, "seed", nil)
	critical, warning := alert("Full", "critical", "y"), alert("Full", "warning", "x")
	critical.Labels["team"], warning.Labels["team"] = "web", "web"
	g.Expect(Identify([]Rule{critical}, stored, "seed", nil)[0].UID).To(Equal(stored[1].UID))
	swapped := Identify([]Rule{critical, warning}, stored, "seed", nil)
	g.Expect([]string{swapped[1].UID, swapped[0].UID}).To(Equal([]string{stored[0].UID, stored[1].UID}))
	g.Expect(Identify([]Rule{alert("Full", "page", "b")}, stored, "seed", nil)[0].UID).To(Equal(stored[1].UID), "or else by the query")
}

func TestIdenticalRulesAndDeclaredUIDsAreKeptApart(t *testing.T) {
	g := NewWithT(t)
	declared := alert("Down", "warning", "up")
	declared.UID = "down"
	identified := Identify([]Rule{alert("Down", "warning", "up"), alert("Down", "warning", "up"), declared}, []Rule{declared}, "seed", sets.New[string]())
	g.Expect(uidsAndTitles(identified)).To(HaveEach(HaveLen(3)))
	g.Expect(identified[2]).To(Equal(declared))
}
