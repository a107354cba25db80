package ownership

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Target is one uid on one Grafana resource.
type Target struct {
	// Grafana is namespace/name.
	Grafana string `json:"grafana"`
	UID     string `json:"uid"`
}

// TargetOf returns the place that a status entry describes.
func TargetOf(record api.InstanceStatus) Target {
	return Target{record.Name, cmp.Or(record.DeclaredUID, record.UID)}
}

// Claim is a place where a resource may have written. It is stored before the
// first write there, so no crash can leave an object that nobody will clean up.
// It grants nothing: the mark in Grafana decides what may be touched.
type Claim struct {
	Target `json:",inline"`
	// Leaving is when the resource stopped wanting the place.
	Leaving *metav1.Time `json:"leaving,omitempty"`
	// Reverted means that it is leaving because the resource went back to the uid that it had before.
	Reverted bool `json:"reverted,omitempty"`
}

// ledger is the value of the claims annotation.
type ledger struct {
	// ResourceUID exposes a resource that was restored from a backup.
	ResourceUID types.UID `json:"resourceUID"`
	Claims      []Claim   `json:"claims"`
}

func readLedger(resource metav1.Object) ledger {
	var l ledger
	// The status stands in for an annotation that is missing or mangled.
	_ = json.Unmarshal([]byte(resource.GetAnnotations()[api.ClaimsAnnotation]), &l)
	return l
}

// ClaimsOf returns a resource's claims. All those of a terminating one are leaving.
func ClaimsOf(resource api.Resource) []Claim {
	l := readLedger(resource)
	if l.ResourceUID == "" {
		for _, record := range resource.GetSyncStatus().Instances {
			l.Claims = append(l.Claims, Claim{Target: TargetOf(record)})
		}
	}
	for i := range l.Claims {
		l.Claims[i].Leaving = cmp.Or(l.Claims[i].Leaving, resource.GetDeletionTimestamp())
	}
	return l.Claims
}

// RestoredAt returns when a resource was created from a copy of an earlier one, or the zero time.
func RestoredAt(resource metav1.Object) time.Time {
	if uid := readLedger(resource).ResourceUID; uid == "" || uid == resource.GetUID() {
		return time.Time{}
	}
	return resource.GetCreationTimestamp().Time
}

// Encode returns the annotation that stores claims.
func Encode(resource metav1.Object, claims []Claim) (string, error) {
	encoded, err := json.Marshal(ledger{resource.GetUID(), append([]Claim{}, claims...)})
	return string(encoded), err
}

// Revise returns the claims for a resource that wants these places. Those that it no
// longer wants start leaving, on the Grafanas for which prune is true.
func Revise(claims []Claim, wanted []Target, prune func(grafana string) bool, now time.Time) []Claim {
	var revised []Claim
	for _, place := range wanted {
		revised = append(revised, Claim{Target: place})
	}
	for _, claim := range claims {
		if slices.ContainsFunc(revised, func(c Claim) bool { return c.Target == claim.Target }) {
			continue
		}
		if claim.Leaving == nil && prune(claim.Grafana) {
			claim.Leaving = new(metav1.NewTime(now).Rfc3339Copy())
			// Undoing a revert is no revert, or the original uid would lose its protection.
			claim.Reverted = slices.ContainsFunc(claims, func(earlier Claim) bool {
				return earlier.Grafana == claim.Grafana && earlier.Leaving != nil && !earlier.Reverted && slices.Contains(wanted, earlier.Target)
			})
		}
		revised = append(revised, claim)
	}
	slices.SortFunc(revised, func(a, b Claim) int {
		return cmp.Or(cmp.Compare(a.Grafana, b.Grafana), cmp.Compare(a.UID, b.UID))
	})
	return revised
}
