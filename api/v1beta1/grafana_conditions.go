package v1beta1

// Further condition types of a Grafana. They never affect Ready.
const (
	ConditionStorageReady       = "StorageReady"
	ConditionPreferencesApplied = "PreferencesApplied"
)

// Reasons of StorageReady.
const (
	ReasonBound            = "Bound"
	ReasonClaimRetained    = "ClaimRetained"
	ReasonClaimPending     = "ClaimPending"
	ReasonClaimNotFound    = "ClaimNotFound"
	ReasonClaimLost        = "ClaimLost"
	ReasonClaimTerminating = "ClaimTerminating"
	ReasonResizing         = "Resizing"
	ReasonReplacing        = "Replacing"
	ReasonCannotShrink     = "CannotShrink"
	ReasonCannotExpand     = "CannotExpand"
	ReasonImmutableField   = "ImmutableField"
	ReasonReplicasOnSQLite = "ReplicasOnSQLite"
)

// Other reasons that only a Grafana has.
const (
	ReasonRolloutFailed     = "RolloutFailed"
	ReasonDashboardNotFound = "DashboardNotFound"
	ReasonPasswordRotated   = "PasswordRotated"
	ReasonClaimReplaced     = "ClaimReplaced"
)
