package source

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// sample is a ConfigMap with one key, whose name ends in suffix.
type sample struct {
	suffix, key, content string
	annotations          map[string]string
}

func dashboardIn(suffix, uid, title string) sample {
	return sample{suffix: suffix, key: "main.json", content: fmt.Sprintf(`{"uid": %q, "title": %q}`, uid, title)}
}

func brokenIn(suffix string) sample { return sample{suffix: suffix, key: "main.json", content: "{"} }

func (s sample) with(annotation, value string) sample {
	s.annotations = map[string]string{annotation: value}
	return s
}

// resolverOfSamples serves the family shop, oldest first.
func resolverOfSamples(samples ...sample) (resolver *Resolver, reads *int) {
	catalog, bodies, reads := &Catalog{}, map[string]Body{}, new(0)
	for i, s := range samples {
		name := strings.TrimSuffix("shop-"+s.suffix, "-")
		catalog.Put(Describe(ConfigMap, &metav1.ObjectMeta{
			Namespace: "ns", Name: name, Labels: map[string]string{"dashboard": "shop"}, Annotations: s.annotations,
			CreationTimestamp: metav1.NewTime(epoch.Add(time.Duration(i) * time.Second)),
		}), false)
		bodies[name] = Body{Data: Data{s.key: []byte(s.content)}, Annotations: s.annotations}
	}
	return NewResolver(catalog, func(_ context.Context, o Object) (Body, error) {
		*reads++
		return bodies[o.Name], nil
	}), reads
}

func TestGroups(t *testing.T) {
	const one, two, three, hexA, hexB = "11111111", "22222222", "33333333", "aaaa1111", "bbbb2222"
	family := func(s sample) sample { return s.with(api.FamilyAnnotation, "shop") }
	for _, test := range []struct {
		reason  string
		samples []sample
		// want has the size of each group, with ? if it is unsure and ! if it is broken.
		want string
	}{
		{"dates with one uid", []sample{dashboardIn(one, "a", "A"), dashboardIn(two, "a", "B")}, "2"},
		{"numbers with two uids, whatever the title", []sample{dashboardIn(one, "a", "A"), dashboardIn(two, "b", "A")}, "1 1"},
		{"a name with no ending beside a number", []sample{dashboardIn("", "a", "A"), dashboardIn(one, "b", "A")}, "1 1"},
		{"a kustomize hash needs a letter", []sample{dashboardIn("2222222222", "a", "A"), dashboardIn("4444444444", "b", "B")}, "1 1"},
		{"hex with a changed uid", []sample{dashboardIn(hexA, "a", "A"), dashboardIn(hexB, "b", "A")}, "2"},
		{"one digest happens to have no letter", []sample{dashboardIn(one, "a", "A"), dashboardIn(hexB, "b", "A")}, "2"},
		{"hex with nothing in common", []sample{dashboardIn(hexA, "a", "A"), dashboardIn(hexB, "b", "B")}, "1? 1?"},
		{"one title in two folders", []sample{dashboardIn(hexA, "a", "A").with("grafana_folder", "X"), dashboardIn(hexB, "b", "A")}, "1? 1?"},
		{"no uids and one title", []sample{dashboardIn(one, "", "A"), dashboardIn(two, "", "A")}, "1? 1?"},
		{"no uids and two titles", []sample{dashboardIn(one, "", "A"), dashboardIn(two, "", "B")}, "1? 1?"},
		{"a third ConfigMap links two others", []sample{dashboardIn(one, "a", "A"), dashboardIn(two, "b", "B"), dashboardIn(hexA, "a", "B")}, "3"},
		{"a broken ConfigMap links no others", []sample{dashboardIn(one, "a", "A"), dashboardIn(two, "b", "B"), brokenIn(three)}, "1? 1? 1?!"},
		{"a dashboard's key that holds plain text", []sample{{one, "a.yaml", "title: A", nil}, {two, "a.yaml", "words", nil}}, "1? 1?!"},
		{"a README is not broken", []sample{dashboardIn(one, "a", "A"), {two, "README.md", "words", nil}}, "1? 1?"},
		{"a wrapped dashboard", []sample{dashboardIn(one, "a", "A"), {two, "b.yaml", "dashboard: {uid: a, title: B}", nil}}, "2"},
		{"only one is annotated yet", []sample{family(dashboardIn(one, "a", "A")), dashboardIn(two, "b", "B")}, "1 1"},
		{"two are annotated", []sample{family(dashboardIn(one, "a", "A")), family(dashboardIn(two, "b", "B")), dashboardIn(three, "c", "C")}, "2 1"},
	} {
		t.Run(test.reason, func(t *testing.T) {
			g := NewWithT(t)
			resolver, reads := resolverOfSamples(test.samples...)
			candidates, err := resolver.Catalog.Candidates(shopSelector(""))
			g.Expect(err).NotTo(HaveOccurred())
			for range 2 {
				groups, err := resolver.Groups(t.Context(), candidates, "")
				g.Expect(err).NotTo(HaveOccurred())
				var got []string
				for _, group := range groups {
					got = append(got, fmt.Sprint(len(group.Objects), map[bool]string{true: "?"}[group.Unsure], map[bool]string{true: "!"}[group.Broken]))
				}
				g.Expect(strings.Join(got, " ")).To(Equal(test.want))
			}
			g.Expect(*reads).To(Equal(len(test.samples)), "each is read once")
		})
	}
}

func TestUnambiguousGenerationsAreSupersededWithoutBeingRead(t *testing.T) {
	for reason, samples := range map[string][]sample{
		"kustomize":          {dashboardIn("mmmmmmmmmm", "a", "A"), dashboardIn("2456789bcd", "b", "B")},
		"one ambiguous name": {dashboardIn("", "a", "A"), dashboardIn("mmmmmmmmmm", "b", "B")},
		"annotated": {
			dashboardIn("11111111", "a", "A").with(api.FamilyAnnotation, "shop"), dashboardIn("22222222", "b", "B").with(api.FamilyAnnotation, "shop"),
		},
	} {
		g, ref := NewWithT(t), shopSelector(api.SupersededDelete)
		ref.OfMember = true
		resolver, reads := resolverOfSamples(samples...)
		pick, err := resolver.Resolve(t.Context(), ref, api.Choice{})
		g.Expect(err).NotTo(HaveOccurred(), reason)
		g.Expect(pick.Superseded()).To(HaveLen(1), reason)
		g.Expect(*reads).To(BeZero(), reason)
	}
}

func TestOnlyProvenGenerationsAreSuperseded(t *testing.T) {
	const older, newer = "11111111", "22222222"
	values := func(suffix string) sample {
		return sample{suffix: suffix, key: "values.yaml", content: "editable: false"}
	}
	for _, test := range []struct {
		reason              string
		older, newer        sample
		unlabelled, deleted bool
	}{
		{"one uid", dashboardIn(older, "a", "A"), dashboardIn(newer, "a", "B"), true, true},
		{"two uids", dashboardIn(older, "a", "A"), dashboardIn(newer, "b", "B"), false, false},
		{"numbered layers have no dashboard to compare", values(older), values(newer), false, false},
		{"hashed layers can be reverted", values("1a2b3c4d"), values(newer[:7] + "f"), true, false},
		{"a broken release can be reverted", dashboardIn(older, "a", "A"), brokenIn(newer), true, false},
		{"the revert of a broken release can be undone", brokenIn(older), dashboardIn(newer, "a", "A"), true, false},
	} {
		for policy, loses := range map[api.SupersededPolicy]bool{api.SupersededUnlabel: test.unlabelled, api.SupersededDelete: test.deleted} {
			t.Run(test.reason+" under "+string(policy), func(t *testing.T) {
				g := NewWithT(t)
				resolver, _ := resolverOfSamples(test.older, test.newer)
				pick, err := resolver.Resolve(t.Context(), shopSelector(policy), api.Choice{})
				g.Expect(outcome(pick, err)).To(Equal("shop-" + test.newer.suffix))
				g.Expect(len(pick.Superseded()) == 1).To(Equal(loses))
				g.Expect(strings.Contains(pick.Advice(), api.FamilyAnnotation)).To(Equal(!loses))
			})
		}
	}
}

func TestAMemberWaitsForItsSetToDivideAFamily(t *testing.T) {
	g, ref := NewWithT(t), shopSelector(api.SupersededDelete)
	ref.Family, ref.OfMember = "shop", true
	resolver, _ := resolverOfSamples(dashboardIn("11111111", "a", "A"), dashboardIn("22222222", "b", "B"))
	pick, err := resolver.Resolve(t.Context(), ref, api.Choice{Winner: "shop-11111111"})
	g.Expect(outcome(pick, err)).To(Equal(api.ReasonProgressing))
	g.Expect(pick.Choice.Winner).To(Equal("shop-11111111"))
	g.Expect(pick.Superseded()).To(BeEmpty())

	for family, name := range map[string]string{"shop": "shop-11111111", "shop-22222222": "shop-22222222"} {
		ref.Family, ref.Names = family, []string{name}
		narrowed, err := resolver.Resolve(t.Context(), ref, pick.Choice)
		g.Expect(outcome(narrowed, err)).To(Equal(name))
		g.Expect(narrowed.Older).To(BeEmpty())
	}
}
