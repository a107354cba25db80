package source

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

type file struct {
	name string
	keys []string
}

func holding(name string, keys ...string) file { return file{name, keys} }

// resolverOf serves ConfigMaps, oldest first, that have neither uid nor version.
func resolverOf(files ...file) (resolver *Resolver, reads *int) {
	catalog, bodies, reads := &Catalog{}, map[string]Data{}, new(0)
	for i, f := range files {
		catalog.Put(Describe(ConfigMap, &metav1.ObjectMeta{
			Namespace: "ns", Name: f.name, Labels: map[string]string{"dashboard": "shop"},
			CreationTimestamp: metav1.NewTime(epoch.Add(time.Duration(i) * time.Second)),
		}), false)
		bodies[f.name] = Data{}
		for _, key := range f.keys {
			bodies[f.name][key] = []byte("body of " + key + " in " + f.name)
		}
	}
	return NewResolver(catalog, func(_ context.Context, o Object) (Body, error) {
		*reads++
		return Body{Data: bodies[o.Name]}, nil
	}), reads
}

func TestFamiliesAreToldApartByKey(t *testing.T) {
	const key, cart = "shop.json", "cart-00000001"
	held := &api.KeyHolder{Family: "shop", Key: key}
	for _, test := range []struct {
		reason string
		files  []file
		held   *api.KeyHolder
		want   string
	}{
		{"both hold it", []file{holding(release(1), key), holding(cart, key)}, nil, api.ReasonSelectorTooWide},
		{"neither holds it", []file{holding(release(1)), holding(cart)}, nil, api.ReasonSelectorTooWide},
		{"one holds it", []file{holding(release(1), key), holding(cart)}, nil, release(1)},
		{"losing the key is no reason to fall back", []file{holding(release(1), key), holding(release(2)), holding(cart)}, nil, release(2)},
		{"one has held it", []file{holding(release(2)), holding(cart)}, held, release(2)},
		{"one has held it and another does", []file{holding(release(2)), holding(cart, key)}, held, api.ReasonSelectorTooWide},
		{"having held another key does not count", []file{holding(release(2)), holding(cart, key)}, &api.KeyHolder{Family: "shop", Key: "old"}, cart},
		{"the family is pruned, and two unrelated ConfigMaps match", []file{holding("a"), holding("b")}, held, api.ReasonSourceNotFound},
		{"the family is pruned, and one unrelated family matches", []file{holding(cart), holding("cart-00000002")}, held, api.ReasonSourceNotFound},
		{"a renamed family takes the key along", []file{holding(cart, key)}, held, cart},
	} {
		t.Run(test.reason, func(t *testing.T) {
			resolver, _ := resolverOf(test.files...)
			ref := shopSelector(api.SupersededDelete)
			ref.Key = key
			NewWithT(t).Expect(outcome(resolver.Resolve(t.Context(), ref, api.Choice{KeyHeldBy: test.held}))).To(Equal(test.want))
		})
	}
}

func TestBodiesAreReadOnceAndOnlyIfSeveralFamiliesMatch(t *testing.T) {
	g, ref := NewWithT(t), shopSelector("")
	ref.Key = "k"
	for other, want := range map[string]int{release(1): 0, "cart": 2} {
		resolver, reads := resolverOf(holding(other), holding(release(2), "k"))
		var past api.Choice
		for range 3 {
			pick, err := resolver.Resolve(t.Context(), ref, past)
			g.Expect(outcome(pick, err)).To(Equal(release(2)))
			pick.RecordKeyHolder()
			past = pick.Choice
		}
		g.Expect(past.KeyHeldBy).To(Equal(&api.KeyHolder{Family: "shop", Key: "k"}))
		g.Expect(*reads).To(Equal(want))
	}
}

func TestReferencesByName(t *testing.T) {
	g := NewWithT(t)
	resolver, _ := resolverOf(holding(release(1)), holding(release(2)), holding("shop"), holding("dev-cart-5f7h2kmt9b"))
	resolve := func(name string) (Pick, error) {
		return resolver.Resolve(t.Context(), RefByName("configMapRef", ConfigMap, "ns", name, ""), api.Choice{})
	}
	g.Expect(outcome(resolve(release(1)))).To(Equal(release(1)), "a hashed name is exact")
	g.Expect(outcome(resolve("shop"))).To(Equal("shop"), "the unhashed one is of the family")
	g.Expect(resolve("shop")).To(HaveField("Older", HaveLen(2)))
	for name, message := range map[string]string{
		"cart":     "no ConfigMap named cart; similar names: dev-cart-5f7h2kmt9b",
		"shpo":     "no ConfigMap named shpo; similar names: shop, shop-00000001, shop-00000002",
		release(3): "no ConfigMap named shop-00000003; similar names: shop, shop-00000001, shop-00000002",
		"billing":  "no ConfigMap named billing",
	} {
		_, err := resolve(name)
		g.Expect(err).To(MatchError(message))
		g.Expect(fault.Reason(err)).To(Equal(api.ReasonSourceNotFound))
	}
}

func TestRead(t *testing.T) {
	g := NewWithT(t)
	resolver, _ := resolverOf(holding("none"), holding("one", "a"), holding("two", "a", "b"))
	read := func(name, key string) (Content, error) {
		return resolver.Read(t.Context(), Pick{Ref: Ref{Field: "configMapRef", Key: key}, Winner: Object{Kind: ConfigMap, Name: name}})
	}
	g.Expect(read("one", "")).To(Equal(Content{Origin: "ConfigMap one, key a", Key: "a", Field: "configMapRef", Bytes: []byte("body of a in one")}))
	g.Expect(read("two", "b")).To(HaveField("Bytes", BeEquivalentTo("body of b in two")))
	for _, test := range [][3]string{
		{"none", "", "ConfigMap none is empty"},
		{"two", "", "ConfigMap two has 2 keys; set spec.configMapRef.key to one of a, b"},
		{"one", "b", "ConfigMap one has no key b, only a"},
	} {
		_, err := read(test[0], test[1])
		g.Expect(err).To(MatchError(test[2]))
		g.Expect(fault.Reason(err)).To(Equal(api.ReasonKeyNotFound))
	}
}
