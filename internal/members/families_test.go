package members

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

const accountA, accountB, accountC = "billing-11111111", "billing-22222222", "billing-33333333"

func groupOf(names ...string) (group source.Group) {
	for _, name := range names {
		group.Objects = append(group.Objects, source.Object{Name: name})
	}
	return group
}

func brokenGroup(name string) source.Group {
	group := groupOf(name)
	group.Broken = true
	return group
}

// memberOf returns a member whose last good content came from served, if that isn't "".
func memberOf(familyName, served string, names ...string) *api.GrafanaDashboard {
	member := Family{Names: names}.newDashboard(dashboardSet("all"), ID{family(familyName), "main.json"})
	if served != "" {
		member.Status.Source = &api.SourceStatus{Name: served}
	}
	return member
}

func TestDivide(t *testing.T) {
	type (
		groups   = []source.Group
		existing = []api.Resource
		parts    = map[string]string
	)
	a, b, c := groupOf(accountA), groupOf(accountB), groupOf(accountC)
	divided := existing{memberOf("billing", accountB, accountB), memberOf(accountA, accountA, accountA)}
	for _, test := range []struct {
		reason   string
		groups   groups
		existing existing
		want     parts
	}{
		{"one group is not narrowed", groups{groupOf(accountA, accountB)}, nil, parts{"billing": ""}},
		{"a broken one beside it is its generation", groups{a, brokenGroup(accountB)}, existing{memberOf("billing", accountA)}, parts{"billing": ""}},
		{"with no members the first name keeps the undivided name", groups{a, b}, nil, parts{"billing": accountA, accountB: accountB}},
		{"a member keeps what it serves", groups{a, b}, existing{memberOf("billing", accountB)}, parts{"billing": accountB, accountA: accountA}},
		{"the spec is enough after a restore", groups{a, b}, existing{memberOf("billing", "", accountB)}, parts{"billing": accountB, accountA: accountA}},
		{"a member whose ConfigMap is gone doesn't take another member's", groups{a}, divided, parts{accountA: accountA}},
		{"a member whose ConfigMap is gone doesn't take a new one", groups{a, c}, divided, parts{accountA: accountA, accountC: accountC}},
		{"it stays narrowed while the other may return", groups{b}, divided, parts{"billing": accountB}},
		{"it is widened once the other member is gone", groups{b}, divided[:1], parts{"billing": ""}},
		{"one that is left alone keeps its name", groups{a}, divided[1:], parts{accountA: accountA}},
		{"one that breaks stays with its member", groups{brokenGroup(accountA), b}, divided, parts{"billing": accountB, accountA: accountA}},
		{"a broken newcomer fails alone", groups{a, b, brokenGroup(accountC)}, divided, parts{"billing": accountB, accountA: accountA, accountC: accountC}},
		{"a part has generations", groups{groupOf(accountA, accountC), b}, divided, parts{"billing": accountB, accountA: accountA + " " + accountC}},
		{"parts that turn out to be one go to the older member", groups{groupOf(accountA, accountB)}, divided, parts{"billing": accountA + " " + accountB}},
		{"a part that turns out to be two", groups{a, b}, existing{memberOf("billing", accountB, accountA, accountB)}, parts{"billing": accountB, accountA: accountA}},
	} {
		t.Run(test.reason, func(t *testing.T) {
			got := parts{}
			for name, part := range divide("billing", test.groups, test.existing, func(string) bool { return false }) {
				got[name] = strings.Join(part.Names, " ")
			}
			NewWithT(t).Expect(got).To(Equal(test.want))
		})
	}
}

func TestAPartWhoseNameIsTakenGetsAnotherNameOfItsFamily(t *testing.T) {
	g := NewWithT(t)
	groups := []source.Group{groupOf("billing"), groupOf(accountA), groupOf(accountB)}
	parts := divide("billing", groups, []api.Resource{memberOf("billing", accountA)}, func(name string) bool { return name == accountB })
	g.Expect(parts).To(And(HaveLen(3), Not(HaveKey(accountB)), HaveKeyWithValue("billing", HaveField("Names", ConsistOf(accountA)))))
	for name, part := range parts {
		g.Expect(UndividedFamilyOf(memberOf(name, "", part.Names...)).Name).To(Equal("billing"))
	}
}

func TestGrafanaIsAskedOnlyAboutDerivedUIDsThatNoMemberHasRecorded(t *testing.T) {
	g := NewWithT(t)
	groups := []source.Group{groupOf(accountA), groupOf(accountB)}
	g.Expect(keysToAsk(groups, nil)).To(BeEmpty())
	groups[0].KeysWithoutUID, groups[1].KeysWithoutUID = []string{"a.json", "main.json"}, []string{"main.json"}
	g.Expect(keysToAsk(groups, nil)).To(ConsistOf("main.json"))
	g.Expect(keysToAsk(groups, []api.Resource{memberOf("billing", "")})).To(ConsistOf("main.json"))
	g.Expect(keysToAsk(groups, []api.Resource{memberOf("billing", accountB)})).To(BeEmpty())
}
