package source

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestFamily(t *testing.T) {
	for _, test := range []struct{ reason, name, want string }{
		{"kustomize's hash", "shop-5f7h2kmt9b", "shop"},
		{"a short hex digest", "shop-0a1b2c3d", "shop"},
		{"a long hex digest", "shop-0a1b2c3d4e5f60718293", "shop"},
		{"only the last suffix goes", "shop-20260101-5f7h2kmt9b", "shop-20260101"},
		{"seven hex digits are too few", "shop-0a1b2c3", "shop-0a1b2c3"},
		{"ten letters of another alphabet", "shop-production", "shop-production"},
		{"eleven of kustomize's", "shop-5f7h2kmt9bb", "shop-5f7h2kmt9bb"},
		{"a hash follows a dash", "5f7h2kmt9b", "5f7h2kmt9b"},
	} {
		NewWithT(t).Expect(Family(test.name)).To(Equal(test.want), test.reason)
	}
}

func TestDescribe(t *testing.T) {
	const update, apply = metav1.ManagedFieldsOperationUpdate, metav1.ManagedFieldsOperationApply
	// Objects in clusters carry this note, so every release must read it.
	const note = `{"label":"dashboard","value":"shop","by":"shop-00000002","resourceVersion":"7"}`
	later := epoch.Add(time.Hour)
	type facts struct {
		Declared          time.Time
		Comeback          string
		Touched, Restored bool
	}
	for _, test := range []struct {
		reason string
		note   string
		entry  metav1.ManagedFieldsEntry
		want   facts
	}{
		{"a server-side apply declares", "", entry("flux", apply, later, ownsApplied), facts{Declared: later}},
		{"a client-side apply declares", "", entry("argocd", update, later, ownsClientSide), facts{Declared: later}},
		{"annotating doesn't declare", "", entry("person", update, later, ownsAnnotation), facts{Declared: epoch, Touched: true}},
		{"applying only an annotation doesn't declare", "", entry("policy", apply, later, ownsAnnotation), facts{Declared: epoch, Touched: true}},
		{"editing by hand doesn't declare", "", entry("kubectl-edit", update, later, ownsData), facts{Declared: epoch, Touched: true}},
		{"a write in the same second touches", "", entry("person", update, epoch, ownsAnnotation), facts{Declared: epoch, Touched: true}},
		{"our own writes don't count", "", entry(FieldManager, apply, later, ownsApplied), facts{Declared: epoch}},
		{"whoever puts our label back declares", note, entry("person", update, later, ownsLabel), facts{Declared: later, Comeback: "7"}},
		{"an invalid note is ignored", "{", entry("person", update, later, ownsLabel), facts{Declared: epoch, Touched: true}},
		{"invalid managed fields declare nothing", "", entry("flux", apply, later, "["), facts{Declared: epoch, Touched: true}},
		{"an entry may have no time", "", metav1.ManagedFieldsEntry{Manager: "old"}, facts{Declared: epoch}},
		{"a write from before creation shows a restore", "", entry("flux", apply, epoch.Add(-time.Hour), ownsApplied), facts{Declared: epoch, Restored: true}},
		{"a write one second before creation shows no restore", "", entry("flux", apply, epoch.Add(-time.Second), ownsApplied), facts{Declared: epoch}},
	} {
		t.Run(test.reason, func(t *testing.T) {
			o := Describe(ConfigMap, &metav1.ObjectMeta{
				CreationTimestamp: metav1.NewTime(epoch),
				Labels:            map[string]string{"dashboard": "shop"},
				Annotations:       map[string]string{"hashboard.dev/superseded": test.note},
				ManagedFields:     []metav1.ManagedFieldsEntry{entry("creator", update, epoch, ownsData), test.entry},
			})
			NewWithT(t).Expect(facts{o.Declared, o.Relabelled, o.WrittenSinceDeclared, o.Restored}).To(Equal(test.want))
		})
	}
}

func TestTrimAnnotationsKeepsOnlyWhatDescribeReads(t *testing.T) {
	g := NewWithT(t)
	meta := &metav1.ObjectMeta{Name: "shop-v2", Annotations: map[string]string{
		corev1.LastAppliedConfigAnnotation: "the body", "hashboard.dev/family": "shop", "hashboard.dev/superseded": "{}",
	}}
	TrimAnnotations(meta)
	g.Expect(meta.Annotations).To(Equal(map[string]string{"hashboard.dev/family": "shop", "hashboard.dev/superseded": "{}"}))
	g.Expect(Describe(ConfigMap, meta).Family).To(Equal("shop"))
}
