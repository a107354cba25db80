package ownership

import (
	"cmp"
	"slices"
	"time"

	json "github.com/go-json-experiment/json/v1"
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

// TargetOf returns the target that a status entry describes.
func TargetOf(record api.InstanceStatus) Target {
	return Target{record.Name, cmp.Or(record.DeclaredUID, record.UID)}
}

// Claim is a target that a resource may have written to. The claim is stored before the first write, so a crash
// cannot leave an object that is never cleaned up. A claim grants no rights: the ownership mark in Grafana decides
// what may be changed.
type Claim struct {
	Target `json:",inline"`
	// RemovingSince is when the resource stopped declaring the target, or nil while it declares it.
	RemovingSince *metav1.Time `json:"leaving,omitempty"`
	// Reverted means that the target is being removed because the resource went back to its previous uid.
	Reverted bool `json:"reverted,omitempty"`
}

// claimsValue is the value of the claims annotation.
type claimsValue struct {
	// ResourceUID is the resource's metadata.uid at the time of writing. It differs after a restore from backup.
	ResourceUID types.UID `json:"resourceUID"`
	Claims      []Claim   `json:"claims"`
}

func readClaims(resource metav1.Object) claimsValue {
	var stored claimsValue
	// ClaimsOf falls back to the status if the annotation is missing or invalid.
	_ = json.Unmarshal([]byte(resource.GetAnnotations()[api.ClaimsAnnotation]), &stored)
	return stored
}

// ClaimsOf returns a resource's claims. If the resource is being deleted, all of them are being removed.
func ClaimsOf(resource api.Resource) []Claim {
	stored := readClaims(resource)
	if stored.ResourceUID == "" {
		for _, record := range resource.GetSyncStatus().Instances {
			stored.Claims = append(stored.Claims, Claim{Target: TargetOf(record)})
		}
	}
	for i := range stored.Claims {
		stored.Claims[i].RemovingSince = cmp.Or(stored.Claims[i].RemovingSince, resource.GetDeletionTimestamp())
	}
	return stored.Claims
}

// RestoredAt returns when a resource was created from a copy of an earlier one, or the zero time.
func RestoredAt(resource metav1.Object) time.Time {
	if uid := readClaims(resource).ResourceUID; uid == "" || uid == resource.GetUID() {
		return time.Time{}
	}
	return resource.GetCreationTimestamp().Time
}

// Encode returns the annotation that stores claims.
func Encode(resource metav1.Object, claims []Claim) (string, error) {
	encoded, err := json.Marshal(claimsValue{resource.GetUID(), append([]Claim{}, claims...)})
	return string(encoded), err
}

// UpdateClaims returns the claims of a resource that now declares the wanted targets. Its other claims are marked as
// being removed, on the Grafanas for which prune returns true.
func UpdateClaims(claims []Claim, wanted []Target, prune func(grafana string) bool, now time.Time) []Claim {
	var updated []Claim
	for _, target := range wanted {
		updated = append(updated, Claim{Target: target})
	}
	for _, claim := range claims {
		if slices.ContainsFunc(updated, func(c Claim) bool { return c.Target == claim.Target }) {
			continue
		}
		if claim.RemovingSince == nil && prune(claim.Grafana) {
			claim.RemovingSince = new(metav1.NewTime(now).Rfc3339Copy())
			// Undoing a revert does not count as one, or the original uid would be exempt from the mass-removal delay.
			claim.Reverted = slices.ContainsFunc(claims, func(earlier Claim) bool {
				return earlier.Grafana == claim.Grafana && earlier.RemovingSince != nil && !earlier.Reverted && slices.Contains(wanted, earlier.Target)
			})
		}
		updated = append(updated, claim)
	}
	slices.SortFunc(updated, func(a, b Claim) int {
		return cmp.Or(cmp.Compare(a.Grafana, b.Grafana), cmp.Compare(a.UID, b.UID))
	})
	return updated
}

// RecordOf returns the entry of a resource's status.instances for a target, or an empty one.
func RecordOf(resource api.Resource, target Target) api.InstanceStatus {
	for _, record := range resource.GetSyncStatus().Instances {
		if TargetOf(record) == target {
			return record
		}
	}
	return target.EmptyRecord()
}

// EmptyRecord is the status entry for a target about which nothing is known yet.
func (t Target) EmptyRecord() api.InstanceStatus {
	return api.InstanceStatus{Name: t.Grafana, UID: t.UID}
}

// IsSomeoneElses reports whether the last sync found an object that the resource has no right to remove.
func IsSomeoneElses(record api.InstanceStatus) bool {
	return slices.Contains([]string{
		api.ReasonNotOwned, api.ReasonOtherOwner, api.ReasonUIDConflict, api.ReasonProvisioned, api.ReasonStandby, api.ReasonBorrowed,
	}, record.Reason)
}
