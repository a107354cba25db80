package members

import (
	"context"
	"fmt"
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/source"
)

// expandAll expands a set with no members. The ConfigMaps are given oldest first.
func expandAll(t *testing.T, askGrafana bool, configMaps ...*corev1.ConfigMap) Families {
	catalog, bodies := &source.Catalog{}, map[string]source.Body{}
	for i, configMap := range configMaps {
		configMap.CreationTimestamp = metav1.NewTime(now.Add(time.Duration(i) * time.Hour))
		catalog.Put(source.Describe(source.ConfigMap, configMap), false)
		bodies[configMap.Name] = source.Body{Data: source.DataOf(configMap)}
	}
	set := dashboardSet("all")
	expander := Expander{
		Set: set, AskGrafana: askGrafana,
		Resolver: source.NewResolver(catalog, func(_ context.Context, o source.Object) (source.Body, error) { return bodies[o.Name], nil }),
		Read:     func(o source.Object) Family { return Read(set, Env{}, o, bodies[o.Name]) },
	}
	candidates, err := Candidates(catalog, set, []string{"ns"})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	families := Families{}
	for undivided, objects := range candidates {
		maps.Copy(families, expander.Expand(t.Context(), undivided, objects, nil))
	}
	return families
}

// configMapWith returns a ConfigMap whose keys each hold a dashboard with no uid.
func configMapWith(name string, keys ...string) *corev1.ConfigMap {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, Labels: selected}, Data: map[string]string{}}
	for _, key := range keys {
		configMap.Data[key] = fmt.Sprintf(`{"title": "%s in %s"}`, key, name)
	}
	return configMap
}

func TestOnlyTheOperatorStartsWithTheKeysThatAllGenerationsHave(t *testing.T) {
	g := NewWithT(t)
	older, newer := configMapWith("shop-mmmmmmmmmm", "both.json", "old.json"), configMapWith("shop-tttttttttt", "both.json", "new.json")
	g.Expect(expandAll(t, true, older, newer)[family("shop")].Keys).To(Equal(map[string]bool{"both.json": true}))
	g.Expect(expandAll(t, false, older, newer)[family("shop")].Keys).To(Equal(map[string]bool{"both.json": true, "new.json": true}))
}

func TestOnlyTheOperatorAsksGrafanaBeforeItDividesAFamily(t *testing.T) {
	g := NewWithT(t)
	a, b := configMapWith(accountA, "main.json"), configMapWith(accountB, "main.json")
	g.Expect(expandAll(t, true, a, b)).To(Equal(Families{family("billing"): {Keys: map[string]bool{"main.json": true}}}))
	g.Expect(expandAll(t, false, a, b)).To(And(
		HaveKeyWithValue(family("billing"), HaveField("Names", ConsistOf(accountA))),
		HaveKeyWithValue(family(accountB), HaveField("Names", ConsistOf(accountB))),
	))
}
