package desired

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/source"
)

func TestOnlyAModelThatDoesNotFitTheCacheIsReadAgain(t *testing.T) {
	const size, fitting = 1 << 20, maxCachedBytes >> 20
	g, catalog, reads := NewWithT(t), &source.Catalog{}, 0
	body := source.Body{Data: source.Data{"a.json": fmt.Appendf(nil, `{"uid": "a", "title": "A", "description": %q}`, strings.Repeat("a", size))}}
	catalog.Put(source.Object{Kind: source.ConfigMap, Namespace: "shop", Name: "a", Family: "a", UID: "a"}, false)
	loader := &Loader{Lifetime: t.Context(), Reader: Reader{Sources: source.NewResolver(catalog, func(context.Context, source.Object) (source.Body, error) {
		reads++
		return body, nil
	})}}
	dashboard := &api.GrafanaDashboard{}
	dashboard.Namespace, dashboard.Spec.ConfigMapRef = "shop", &api.KeyRef{Name: "a", Key: "a.json"}
	declaration := kinds.Dashboard.Declare(dashboard)

	// readsOfTask loads a resource as a reconcile does, and counts what its task then reads.
	readsOfTask := func(state *State) int {
		content := loader.Load(t.Context(), state, Request{Resource: dashboard, Declaration: declaration, Now: time.Now()})
		g.Expect(content.Err).NotTo(HaveOccurred())
		reads = 0
		g.Expect(loader.Model(state, declaration, content.Current).Load(t.Context())).To(HaveField("Digest()", content.Current.Digest))
		return reads
	}
	waiting := make([]State, fitting)
	for i := range waiting {
		g.Expect(readsOfTask(&waiting[i])).To(BeZero())
	}
	g.Expect(readsOfTask(&State{})).To(Equal(1), "the cache is full")
	g.Expect(readsOfTask(&waiting[0])).To(BeZero(), "nothing is evicted")

	loader.TasksEnded(&waiting[0])
	g.Expect(readsOfTask(&State{})).To(BeZero(), "an ended task makes room")
}
