package v1beta1

// Condition types. Ready, Reconciling and Stalled follow kstatus: the last two
// are present only while they are true.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
	// ConditionDrifted is present while `driftPolicy: Report` leaves a change in place.
	ConditionDrifted = "Drifted"
	// ConditionSourceInDoubt is present while Argo CD or Flux seems to want another generation than the one in use.
	ConditionSourceInDoubt = "SourceInDoubt"
)

// Reasons that report no failure.
const (
	ReasonSynced      = "Synced"
	ReasonConnected   = "Connected"
	ReasonStandby     = "Standby"
	ReasonBorrowed    = "Borrowed"
	ReasonDrifted     = "Drifted"
	ReasonSuspended   = "Suspended"
	ReasonProgressing = "Progressing"
	ReasonRemoving    = "Removing"

	ReasonApplierDiffers = "ApplierDiffers"
)

// Reasons for a failure that may end by itself. They come with Reconciling=True.
const (
	ReasonSourceNotFound       = "SourceNotFound"
	ReasonNoMatchingInstance   = "NoMatchingInstance"
	ReasonFolderNotFound       = "FolderNotFound"
	ReasonDatasourceNotFound   = "DatasourceNotFound"
	ReasonLibraryPanelNotFound = "LibraryPanelNotFound"
	ReasonContactPointNotFound = "ContactPointNotFound"
	ReasonMuteTimingNotFound   = "MuteTimingNotFound"
	ReasonTeamNotFound         = "TeamNotFound"
	ReasonPolicyNotFound       = "PolicyNotFound"
	ReasonPolicyNotReady       = "PolicyNotReady"
	ReasonInUse                = "InUse"
	ReasonDownloadFailed       = "DownloadFailed"
	ReasonUnreachable          = "Unreachable"
	ReasonRateLimited          = "RateLimited"
	ReasonGrafanaError         = "GrafanaError"
	ReasonKubernetesError      = "KubernetesError"
	ReasonInternalError        = "InternalError"
)

// Reasons for a failure that a user has to fix. They come with Stalled=True.
const (
	ReasonInvalidSpec         = "InvalidSpec"
	ReasonInvalidContent      = "InvalidContent"
	ReasonKeyNotFound         = "KeyNotFound"
	ReasonSelectorTooWide     = "SelectorTooWide"
	ReasonOrderUnknown        = "OrderUnknown"
	ReasonContested           = "Contested"
	ReasonNamespaceNotAllowed = "NamespaceNotAllowed"
	ReasonNotAllowed          = "NotAllowed"
	ReasonUnauthorized        = "Unauthorized"
	ReasonForbidden           = "Forbidden"
	ReasonRejected            = "Rejected"
	ReasonNotOwned            = "NotOwned"
	ReasonOtherOwner          = "OtherOwner"
	ReasonSharedOwnerID       = "SharedOwnerID"
	ReasonProvisioned         = "Provisioned"
	ReasonUIDConflict         = "UIDConflict"
	ReasonTitleConflict       = "TitleConflict"
	ReasonAddressNotAllowed   = "AddressNotAllowed"
	ReasonChecksumMismatch    = "ChecksumMismatch"
	ReasonUnsupported         = "Unsupported"
	ReasonMembersFailed       = "MembersFailed"
	ReasonRemovalHeld         = "RemovalHeld"
	ReasonCycle               = "Cycle"
)

// Reasons that only Events carry.
const (
	ReasonSourceSwitched = "SourceSwitched"
	ReasonContentChanged = "ContentChanged"
	ReasonSuperseded     = "Superseded"
	ReasonDriftCorrected = "DriftCorrected"
	ReasonAdopted        = "Adopted"
	ReasonTokensChanged  = "TokensChanged"
	ReasonLeftBehind     = "LeftBehind"
	ReasonFolderKept     = "FolderKept"
	ReasonMemberRemoved  = "MemberRemoved"
	ReasonRecovered      = "Recovered"
	ReasonRemoved        = "Removed"
	ReasonKept           = "Kept"
	ReasonDataLost       = "DataLost"
)
