package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionRemovalHeld is present on a Grafana while a mass removal from it waits. It never affects Ready.
const ConditionRemovalHeld = "RemovalHeld"

// Reasons of RemovalHeld.
const (
	ReasonDelayed            = "Delayed"
	ReasonConfirmationNeeded = "ConfirmationNeeded"
)

// MassRemoval lists the objects of a Grafana whose removal is held, or was approved and is under way.
type MassRemoval struct {
	// When an object last joined the list or was declared again. The ten-minute delay starts at this time.
	ChangedAt metav1.Time `json:"changedAt"`

	// The objects were held under removalGuard, so only a confirmation removes them.
	// +optional
	NeedsConfirmation bool `json:"needsConfirmation,omitempty"`

	// The objects, grouped by kind and state.
	// +listType=atomic
	Objects []RemovalGroup `json:"objects"`
}

// RemovalGroup is the objects of one kind that are in the same state.
type RemovalGroup struct {
	// The kind of resource that declared them.
	Kind string `json:"kind"`

	// Their resources were deleted, so this list is the only record of these objects.
	// +optional
	ResourceDeleted bool `json:"resourceDeleted,omitempty"`

	// Their removal was confirmed, or has waited long enough.
	// +optional
	Approved bool `json:"approved,omitempty"`

	// Their uids, sorted.
	// +listType=atomic
	UIDs []string `json:"uids"`
}
