package members

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func family(name string) FamilyName { return FamilyName{source.ConfigMap, "ns", name} }

func dashboardSet(name string) *api.GrafanaDashboardSet {
	set := &api.GrafanaDashboardSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}}
	set.Spec.ConfigMapSelector.MatchLabels = selected
	return set
}

var selected = map[string]string{"set": "all"}

// syncedSet returns a set with one member for each of kept+lost families, and the first kept of those families.
func syncedSet(kept, lost int) (*api.GrafanaDashboardSet, Families, []api.Resource) {
	set := dashboardSet("all")
	set.Spec.GracePeriod = &api.Duration{}
	families := Families{}
	var existing []api.Resource
	for i := range kept + lost {
		name := family(fmt.Sprint("f", i))
		member := Family{}.newDashboard(set, ID{name, "d.json"})
		member.UID, member.Status.Instances = types.UID(name.Name), []api.InstanceStatus{{Name: "ns/main", UID: name.Name}}
		if existing = append(existing, member); i < kept {
			families[name] = Family{Keys: map[string]bool{"d.json": true}}
		}
	}
	return set, families, existing
}

func TestOnlyALossOfMoreThanHalfAndMoreThanFiveIsHeld(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		kept, lost, deleted int
		held                bool
	}{
		{kept: 1, lost: 5, deleted: 5},
		{kept: 6, lost: 6, deleted: 6},
		{kept: 5, lost: 6, held: true},
		{kept: 0, lost: 1},
		{kept: 0, lost: 9, held: true},
	} {
		set, families, existing := syncedSet(c.kept, c.lost)
		plan := Decide(set, families, existing, now, 0)
		g.Expect(plan.Delete).To(HaveLen(c.deleted), "%+v", c)
		g.Expect(plan.Held > 0).To(Equal(c.held), "%+v", c)
	}
}

func TestAConfirmationCoversOnlyTheMembersThatItWasGivenFor(t *testing.T) {
	g := NewWithT(t)
	set, families, existing := syncedSet(2, 6)
	set.Annotations = map[string]string{api.ConfirmRemovalAnnotation: Decide(set, families, existing, now, 0).Confirmation}
	g.Expect(Decide(set, families, existing, now, 0).Delete).To(HaveLen(6))

	existing[7].SetUID("created again")
	g.Expect(Decide(set, families, existing, now, 0).Delete).To(BeEmpty())
}

func TestMembersOfADeletedFamilyStayForTenMinutes(t *testing.T) {
	g := NewWithT(t)
	set, families, existing := syncedSet(1, 1)
	set.Spec.GracePeriod = nil
	plan := Decide(set, families, existing, now, 0)
	g.Expect(plan.Next.At).To(BeTemporally("==", now.Add(10*time.Minute)))

	set.Status.Missing = plan.Missing
	g.Expect(Decide(set, families, existing, plan.Next.At.Add(-time.Second), 0).Delete).To(BeEmpty())
	g.Expect(Decide(set, families, existing, plan.Next.At, 0).Delete).To(ConsistOf(existing[1]))
}

func TestMemberNamesAreValidAndDistinct(t *testing.T) {
	g := NewWithT(t)
	set := dashboardSet(strings.Repeat("long.", 50) + "x")
	names := sets.New[string]()
	keys := []string{"a.json", "A.json", "a.yaml", "_", ".hidden", strings.Repeat("k", 253)}
	for _, key := range keys {
		member := Family{}.newDashboard(set, ID{family("Odd_family"), key})
		g.Expect(validation.IsDNS1123Label(member.Name)).To(BeEmpty())
		g.Expect(validation.IsValidLabelValue(member.Labels[api.SetLabel])).To(BeEmpty())
		names.Insert(member.Name)
	}
	g.Expect(names).To(HaveLen(len(keys)))
}

// Never change these: they are in URLs, and in clusters.
func TestAMemberKeepsItsNameAndUID(t *testing.T) {
	g := NewWithT(t)
	member := Family{}.newDashboard(dashboardSet("all"), ID{family("shop"), "a.json"})
	g.Expect(member.Name).To(Equal("all-shop-a-20af147e"))
	g.Expect(member.Spec.DefaultUID).To(Equal("233582be49dafae1046c5dcb"))
}

func TestNewMembersDoNotMakeALossLookSmall(t *testing.T) {
	g := NewWithT(t)
	set, families, existing := syncedSet(8, 8)
	for _, member := range existing[:8] {
		member.SetCreationTimestamp(metav1.NewTime(now))
	}
	g.Expect(Decide(set, families, existing, now, 0)).To(And(HaveField("Held", 8), HaveField("Delete", BeEmpty())))
}

func TestTheRemovalsOfOneApplyAreCountedTogether(t *testing.T) {
	g := NewWithT(t)
	set, families, existing := syncedSet(8, 0)
	set.Spec.GracePeriod = nil
	for i := range 8 {
		families[family(fmt.Sprint("f", i))] = Family{Keys: map[string]bool{}}
		plan := Decide(set, families, existing, now.Add(time.Duration(i)*2*time.Second), 5*time.Second)
		g.Expect(plan.Delete).To(BeEmpty())
		set.Status.Missing = plan.Missing
	}
	g.Expect(Decide(set, families, existing, now.Add(time.Minute), 5*time.Second).Held).To(Equal(8))
}

func TestAMemberThatCannotBeCreatedDelaysOtherRemovalsOnlyByTheGracePeriod(t *testing.T) {
	g := NewWithT(t)
	set, families, existing := syncedSet(2, 0)
	set.Spec.GracePeriod = nil
	families[family("f0")] = Family{Keys: map[string]bool{}}
	families[family("refused")] = Family{Keys: map[string]bool{"d.json": true}}
	plan := Decide(set, families, existing, now, 0)
	g.Expect(plan.Delete).To(BeEmpty())
	set.Status.Missing = plan.Missing
	g.Expect(Decide(set, families, existing, now.Add(10*time.Minute), 0).Delete).To(ConsistOf(existing[0]))
}

// store puts a plan in the set's status, as the operator does.
func store(set *api.GrafanaDashboardSet, plan Plan) Plan {
	set.Status.Missing, set.Status.MissingChangedAt = plan.Missing, plan.MissingChangedAt
	return plan
}

func TestHeldMembersStayHeldHoweverSlowlyTheRestReturn(t *testing.T) {
	g := NewWithT(t)
	set, whole, existing := syncedSet(40, 0)
	families := Families{}
	for name := range whole {
		families[name] = Family{}
	}
	for back := range 40 {
		at := now.Add(time.Duration(back) * time.Hour)
		if back == 30 {
			g.Expect(store(set, Decide(set, nil, existing, at, 0)).Delete).To(BeEmpty(), "nothing matches for a moment")
		}
		g.Expect(store(set, Decide(set, families, existing, at, 0))).To(And(HaveField("Delete", BeEmpty()), HaveField("Held", 40-back)))
		families[family(fmt.Sprint("f", back))] = whole[family(fmt.Sprint("f", back))]
	}
	g.Expect(Decide(set, families, existing, now.Add(100*time.Hour), 0).Missing).To(BeEmpty())
}

func TestARevertThatStartsAtOnceKeepsTheWaitGoing(t *testing.T) {
	g := NewWithT(t)
	set, whole, existing := syncedSet(8, 0)
	set.Spec.GracePeriod = nil
	families := Families{}
	for name := range whole {
		families[name] = Family{}
	}
	for back := range 8 {
		plan := store(set, Decide(set, families, existing, now.Add(time.Duration(back)*2*time.Second), 5*time.Second))
		g.Expect(plan.Delete).To(BeEmpty())
		families[family(fmt.Sprint("f", back))] = whole[family(fmt.Sprint("f", back))]
	}
}

func TestASmallLossBesideAFewHeldMembersGoesAlone(t *testing.T) {
	g := NewWithT(t)
	set, families, existing := syncedSet(8, 2)
	set.Status.Missing = []api.MissingMember{{Name: existing[9].GetName(), Since: metav1.NewTime(now), Held: true}}
	plan := Decide(set, families, existing, now, 0)
	g.Expect(plan).To(And(HaveField("Delete", ConsistOf(existing[8])), HaveField("Held", 1)))

	set.Annotations = map[string]string{api.ConfirmRemovalAnnotation: plan.Confirmation}
	g.Expect(Decide(set, families, existing, now, 0).Delete).To(ConsistOf(existing[8], existing[9]))
}

func TestAHoldIsKeptWhileTheCurrentGenerationIsUnknown(t *testing.T) {
	g := NewWithT(t)
	set, families, existing := syncedSet(8, 1)
	set.Status.Missing = []api.MissingMember{{Name: existing[8].GetName(), Since: metav1.NewTime(now), Held: true}}
	families[family("f8")] = Family{Unsettled: true}
	store(set, Decide(set, families, existing, now, 0))
	families[family("f8")] = Family{}
	g.Expect(Decide(set, families, existing, now.Add(time.Hour), 0)).To(And(HaveField("Delete", BeEmpty()), HaveField("Held", 1)))
}
