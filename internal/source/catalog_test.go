package source

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func oneOf[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func randomLabels(random *rand.Rand) map[string]string {
	set := map[string]string{}
	for range random.IntN(4) {
		set[oneOf(random, "a", "b", "c")] = oneOf(random, "", "1", "2")
	}
	return set
}

func randomObject(random *rand.Rand) Object {
	name := oneOf(random, "shop", "cart", release(1), release(2), "cart-5f7h2kmt9b")
	return Object{
		Kind: oneOf(random, ConfigMap, Secret), Namespace: oneOf(random, "ns", "ns2"), Name: name,
		Family: oneOf(random, Family(name), Family(name), "cart"), Labels: randomLabels(random), Terminating: random.IntN(8) == 0,
	}
}

func randomRef(random *rand.Rand) Ref {
	like := randomObject(random)
	if random.IntN(3) == 0 {
		return RefByName("ref", like.Kind, like.Namespace, like.Name, "")
	}
	selector := &metav1.LabelSelector{MatchLabels: like.Labels}
	for range random.IntN(3) {
		expression := oneOf(random,
			metav1.LabelSelectorRequirement{Operator: metav1.LabelSelectorOpIn, Values: []string{"1", oneOf(random, "", "1", "2")}},
			metav1.LabelSelectorRequirement{Operator: metav1.LabelSelectorOpNotIn, Values: []string{"1"}},
			metav1.LabelSelectorRequirement{Operator: metav1.LabelSelectorOpExists},
			metav1.LabelSelectorRequirement{Operator: metav1.LabelSelectorOpDoesNotExist})
		expression.Key = oneOf(random, "a", "b", "c")
		selector.MatchExpressions = append(selector.MatchExpressions, expression)
	}
	return Ref{Kind: like.Kind, Namespace: like.Namespace, Selector: selector}
}

func TestCandidatesEqualALinearScan(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 0))
	catalog, all, matched := &Catalog{}, map[string]Object{}, 0
	for range 5000 {
		o := randomObject(random)
		if key := nameKey(o.Kind, o.Namespace, o.Name); random.IntN(4) == 0 {
			catalog.Remove(o.Kind, o.Namespace, o.Name)
			delete(all, key)
		} else {
			catalog.Put(o, false)
			all[key] = o
		}
		ref := randomRef(random)
		var want []Object
		for _, key := range slices.Sorted(maps.Keys(all)) {
			if ref.Matches(all[key]) && !all[key].Terminating {
				want = append(want, all[key])
			}
		}
		g.Expect(catalog.Candidates(ref)).To(Equal(want), "%s", ref)
		matched += len(want)
	}
	g.Expect(matched).To(BeNumerically(">", 1000))

	for _, o := range all {
		g.Expect(catalog.Remove(o.Kind, o.Namespace, o.Name)).To(HaveValue(Equal(o)))
	}
	g.Expect(catalog.buckets).To(BeEmpty(), "nothing is left to leak")
}

func TestListHasEachObjectOnce(t *testing.T) {
	g, catalog := NewWithT(t), &Catalog{}
	shop := Object{Kind: ConfigMap, Namespace: "a", Name: release(1), Family: "shop", Labels: map[string]string{"app": "shop"}}
	deleted := Object{Kind: ConfigMap, Namespace: "b", Name: "cart", Family: "cart", Terminating: true}
	for _, o := range []Object{shop, deleted, {Kind: Secret, Namespace: "a", Name: "token", Family: "token"}} {
		catalog.Put(o, false)
	}
	g.Expect(catalog.List(ConfigMap, "a")).To(ConsistOf(&shop))
	g.Expect(catalog.List(ConfigMap, "")).To(ConsistOf(&shop, &deleted))
	g.Expect(catalog.List(Secret, "b")).To(BeEmpty())
}

func TestTheIndexFindsEveryRefThatMatches(t *testing.T) {
	g, random, matched := NewWithT(t), rand.New(rand.NewPCG(2, 0)), 0
	for range 2000 {
		index, ref := &Index{}, randomRef(random)
		filed := index.KeysForRef(ref)
		index.KeysForRef(randomRef(random))
		for range 10 {
			if o := randomObject(random); ref.Matches(o) {
				g.Expect(index.KeysForObject(o)).To(ContainElement(BeElementOf(filed)), "%s, %+v", ref, o)
				matched++
			}
		}
	}
	g.Expect(matched).To(BeNumerically(">", 500))
}

func TestASharedLabelDoesNotFindEveryRef(t *testing.T) {
	index, ref := &Index{}, shopSelector("")
	ref.Selector.MatchLabels["team"] = "web"
	filed := index.KeysForRef(ref)
	cart := Object{Kind: ConfigMap, Namespace: "ns", Name: "cart", Labels: map[string]string{"team": "web", "dashboard": "cart"}}
	NewWithT(t).Expect(index.KeysForObject(cart)).NotTo(ContainElement(BeElementOf(filed)))
}
