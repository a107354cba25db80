package kube

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/controllers/internal/appliers"
	"hashboard.dev/hashboard/internal/source"
)

func configMapMetadata(name string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, ResourceVersion: "1"}}
}

func TestNoReconcileFindsAFamilyEmptyDuringARelist(t *testing.T) {
	g := NewWithT(t)
	sources := NewSources(&Cluster{lifetime: t.Context()}, nil, &appliers.Watcher{})
	var held []int
	sources.Subscribe(func(context.Context, source.Object, int) {
		held = append(held, len(sources.Catalog.List(source.ConfigMap, "team")))
	})
	watch := sources.newWatches(source.ConfigMap)[0]

	g.Expect(watch.Replace([]any{configMapMetadata("shop-2222222222")}, "1")).To(Succeed())
	g.Expect(held).To(BeEmpty(), "the first list notifies nobody")
	g.Expect(watch.Replace([]any{configMapMetadata("shop-4444444444")}, "2")).To(Succeed())
	g.Expect(held).To(Equal([]int{2, 1}))
}

func TestAStreamedListHoldsNoSecretsBody(t *testing.T) {
	secret := configMapMetadata("token")
	secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData": {"token": "hunter2"}}`}
	NewWithT(t).Expect((&sourceWatch{}).Transformer()(secret)).To(HaveField("Annotations", BeEmpty()))
}
