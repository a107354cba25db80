package desired_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/kinds/folder"
)

func TestACycleThroughAUIDCountsOnlyOnASharedGrafana(t *testing.T) {
	g := NewWithT(t)
	a := &api.GrafanaFolder{ObjectMeta: metav1.ObjectMeta{Namespace: "web", Name: "a"}, Spec: api.GrafanaFolderSpec{UID: "uid-a", ParentFolderRef: "b"}}
	b := &api.GrafanaFolder{ObjectMeta: metav1.ObjectMeta{Namespace: "web", Name: "b"}, Spec: api.GrafanaFolderSpec{ParentFolderUID: "uid-a"}}
	providers := func(keys []string) []api.Resource {
		return slices.DeleteFunc([]api.Resource{a, b}, func(r api.Resource) bool {
			return !slices.ContainsFunc(folder.Kind.Declare(r).Provides, func(key string) bool { return slices.Contains(keys, key) })
		})
	}
	g.Expect(desired.CheckCycle(folder.Kind, a, providers, func(api.Resource) bool { return true })).
		To(MatchError("the parents form a cycle: a → b → a; give one of them another parent"))
	g.Expect(desired.CheckCycle(folder.Kind, a, providers, func(api.Resource) bool { return false })).To(Succeed())
}
