package ownership

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Resources in clusters carry this annotation, so every release must read it.
const storedClaims = `{"resourceUID":"r1","claims":[{"grafana":"ops/main","uid":"a"},{"grafana":"ops/main","uid":"b","leaving":"2026-01-01T00:00:00Z"}]}`

var (
	earlier, now     = metav1.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), metav1.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)
	targetA, targetB = Target{"ops/main", "a"}, Target{"ops/main", "b"}
)

func annotated(claims string) *api.GrafanaDashboard {
	resource := &api.GrafanaDashboard{ObjectMeta: metav1.ObjectMeta{
		UID: "r1", CreationTimestamp: now, Annotations: map[string]string{"hashboard.dev/claims": claims},
	}}
	resource.GetSyncStatus().Instances = []api.InstanceStatus{{Name: "ops/other", UID: "borrowed", DeclaredUID: "c"}}
	return resource
}

func TestClaimsKeepTheirFormat(t *testing.T) {
	g, claims := NewWithT(t), []Claim{{Target: targetA}, {Target: targetB, RemovingSince: &earlier}}
	g.Expect(Encode(annotated(""), claims)).To(Equal(storedClaims))
	g.Expect(Encode(annotated(""), nil)).To(Equal(`{"resourceUID":"r1","claims":[]}`))
	g.Expect(ClaimsOf(annotated(storedClaims))).To(BeComparableTo(claims))
}

func TestClaimsComeFromTheStatusOnlyIfTheAnnotationIsLost(t *testing.T) {
	g := NewWithT(t)
	for _, lost := range []string{"", "{", "[]", "null"} {
		g.Expect(ClaimsOf(annotated(lost))).To(Equal([]Claim{{Target: Target{"ops/other", "c"}}}), lost)
	}
	g.Expect(ClaimsOf(annotated(`{"resourceUID":"r1","claims":[]}`))).To(BeEmpty())
}

func TestAllClaimsOfADeletedResourceAreBeingRemoved(t *testing.T) {
	resource := annotated(storedClaims)
	resource.DeletionTimestamp = &now
	NewWithT(t).Expect(ClaimsOf(resource)).To(BeComparableTo([]Claim{{Target: targetA, RemovingSince: &now}, {Target: targetB, RemovingSince: &earlier}}))
}

func TestRestoredAt(t *testing.T) {
	g, resource := NewWithT(t), annotated(storedClaims)
	g.Expect(RestoredAt(annotated(""))).To(BeZero())
	g.Expect(RestoredAt(resource)).To(BeZero())
	resource.UID = "r2"
	g.Expect(RestoredAt(resource)).To(Equal(now.Time))
}

func TestUpdateClaims(t *testing.T) {
	for _, test := range []struct {
		reason string
		claims []Claim
		wanted []Target
		prune  bool
		want   []Claim
	}{
		{"order never causes a write", nil, []Target{targetB, targetA}, true, []Claim{{Target: targetA}, {Target: targetB}}},
		{"an unwanted target is marked as being removed", []Claim{{Target: targetA}}, []Target{targetB}, true, []Claim{{Target: targetA, RemovingSince: &now}, {Target: targetB}}},
		{"an unwanted target stays if pruning is off", []Claim{{Target: targetA}}, nil, false, []Claim{{Target: targetA}}},
		{"the wait doesn't start over", []Claim{{Target: targetA, RemovingSince: &earlier}}, nil, true, []Claim{{Target: targetA, RemovingSince: &earlier}}},
		{"a target that is wanted again stays", []Claim{{Target: targetA, RemovingSince: &earlier}}, []Target{targetA}, true, []Claim{{Target: targetA}}},
		{
			"going back to a uid is a revert", []Claim{{Target: targetA, RemovingSince: &earlier}, {Target: targetB}}, []Target{targetA}, true,
			[]Claim{{Target: targetA}, {Target: targetB, RemovingSince: &now, Reverted: true}},
		},
		{
			"undoing a revert is not a revert", []Claim{{Target: targetA}, {Target: targetB, RemovingSince: &earlier, Reverted: true}}, []Target{targetB}, true,
			[]Claim{{Target: targetA, RemovingSince: &now}, {Target: targetB}},
		},
	} {
		// The annotation stores whole seconds.
		NewWithT(t).Expect(UpdateClaims(test.claims, test.wanted, func(string) bool { return test.prune }, now.Add(time.Millisecond))).To(BeComparableTo(test.want), test.reason)
	}
}
