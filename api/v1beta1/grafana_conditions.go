package v1beta1

// Conditions of a Grafana that stand beside Ready and never hold it back.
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
