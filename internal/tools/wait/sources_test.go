package wait

import (
	"context"
	"encoding/json"
	"maps"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/source"
)

const reverted, inUse = "shop-5f7h2k9m4c", "shop-t9c6g24hbk"

// checkRevert gives the verdict on a reference after a revert without pruning: the manifests have one generation, and the cluster uses another.
func checkRevert(ctx context.Context, ref source.Ref, bodies map[string]source.Data) string {
	generation := func(name string) source.Object {
		return source.Describe(ref.Kind, &metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "shop"}})
	}
	read := func(_ context.Context, o source.Object) (source.Body, error) {
		return source.Body{Data: bodies[o.Name]}, nil
	}
	given, live := &source.Catalog{}, &source.Catalog{}
	given.Put(generation(reverted), false)
	live.Put(generation(reverted), false)
	live.Put(generation(inUse), false)
	w := &waiter{cluster: &cluster{catalog: live}, given: source.NewResolver(given, read), wanted: source.NewResolver(live, read)}
	return summarize(Verdict{State: Ready}, w.checkWinner(ctx, ref, generation(inUse), nil))
}

func TestARevertIsSeenInEveryKeyThatAReferenceReads(t *testing.T) {
	const library = "panels.libsonnet"
	for spec, readsOtherKeys := range map[string]bool{
		`{"jsonnetLibraries": [{"configMapRef": {"name": "shop"}}]}`:                                true,
		`{"envFrom": [{"configMapRef": {"name": "shop"}}]}`:                                         true,
		`{"envFrom": [{"secretRef": {"name": "shop"}}]}`:                                            true,
		`{"configMapRef": {"name": "shop", "key": "shop.jsonnet"}}`:                                 true,
		`{"configMapSelector": {"matchLabels": {"app": "shop"}, "key": "shop.jsonnet"}}`:            true,
		`{"configMapRef": {"name": "shop", "key": "a"}}`:                                            false,
		`{"envs": [{"name": "a", "valueFrom": {"configMapKeyRef": {"name": "shop", "key": "a"}}}]}`: false,
		`{"valuesFrom": [{"configMapRef": {"name": "shop", "key": "a"}}]}`:                          false,
		`{"valuesFrom": [{"secretRef": {"name": "shop", "key": "a"}}]}`:                             false,
		`{"valuesFrom": [{"configMapSelector": {"matchLabels": {"app": "shop"}, "key": "a"}}]}`:     false,
	} {
		g := NewWithT(t)
		dashboard := &api.GrafanaDashboard{}
		g.Expect(json.Unmarshal([]byte(spec), &dashboard.Spec)).To(Succeed())
		if dashboard.Spec.ConfigMapRef == nil && dashboard.Spec.ConfigMapSelector == nil {
			dashboard.Spec.Jsonnet = "{}"
		}
		refs := kinds.Of(dashboard).Declare(dashboard).Refs()
		g.Expect(refs).To(HaveLen(1), spec)

		good := source.Data{"shop.jsonnet": []byte("good"), library: []byte("good"), "a": []byte("good")}
		withBroken := func(keys ...string) string {
			broken := maps.Clone(good)
			for _, key := range keys {
				broken[key] = []byte("broken")
			}
			return checkRevert(t.Context(), refs[0], map[string]source.Data{reverted: good, inUse: broken})
		}
		ready, otherGeneration := HavePrefix("ready"), HavePrefix("waiting OtherGeneration: "+refs[0].Kind+" "+inUse+" is in use")
		g.Expect(withBroken()).To(ready, spec)
		g.Expect(withBroken("shop.jsonnet", "a")).To(otherGeneration, spec)
		for _, key := range []string{library, "added.libsonnet"} {
			if readsOtherKeys {
				g.Expect(withBroken(key)).To(otherGeneration, spec)
			} else {
				g.Expect(withBroken(key)).To(ready, spec)
			}
		}
	}
}
