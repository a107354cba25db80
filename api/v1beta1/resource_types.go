package v1beta1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Resource is any kind that is written to Grafana.
//
// +kubebuilder:object:generate=false
type Resource interface {
	metav1.Object
	runtime.Object
	GetSyncSpec() *SyncSpec
	GetSyncStatus() *SyncStatus
}

// SecretCarrier is a Resource that may put secrets into Grafana. If it does, it reaches another namespace
// only if instanceNamespaces lists that namespace.
//
// +kubebuilder:object:generate=false
type SecretCarrier interface {
	CarriesSecrets() bool
}

// Duration is a length of time such as 30s, 10m or 24h. It has an upper limit, because one value too large
// to decode would keep the operator from listing any resource.
//
// +kubebuilder:validation:Type=string
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule=`self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) <= duration('87600h')`,message="must be a duration such as 30s, 10m or 24h, of at most ten years"
type Duration struct {
	metav1.Duration `json:"-"`
}

// Or returns the duration, or fallback if there is none.
func (d *Duration) Or(fallback time.Duration) time.Duration {
	if d == nil {
		return fallback
	}
	return d.Duration.Duration
}

// DriftPolicy says what happens to a change made in Grafana.
//
// +kubebuilder:validation:Enum=Correct;Report;Ignore
type DriftPolicy string

// The drift policies.
const (
	DriftCorrect DriftPolicy = "Correct"
	DriftReport  DriftPolicy = "Report"
	DriftIgnore  DriftPolicy = "Ignore"
)

// DeletionPolicy says what happens in Grafana to what a resource no longer declares.
//
// +kubebuilder:validation:Enum=Delete;Orphan
type DeletionPolicy string

// The deletion policies.
const (
	DeletionDelete DeletionPolicy = "Delete"
	DeletionOrphan DeletionPolicy = "Orphan"
)

// SyncSpec holds the fields that every kind written to Grafana has.
type SyncSpec struct {
	// Selects the Grafana resources to write to. Omitted, it selects every Grafana in this namespace. The
	// object is removed from a Grafana that stops matching, unless no Grafana matches any more.
	// +optional
	InstanceSelector *metav1.LabelSelector `json:"instanceSelector,omitempty"`

	// Lets instanceSelector match in other namespaces. A Grafana there must also admit this
	// namespace in its spec.allowedNamespaces.
	// +optional
	AllowCrossNamespaceImport bool `json:"allowCrossNamespaceImport,omitempty"`

	// Limits the selected Grafanas to these namespaces. Include this resource's own namespace if it is
	// still wanted. Content from a Secret reaches another namespace only if that is listed here.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	InstanceNamespaces []string `json:"instanceNamespaces,omitempty"`

	// How often Grafana is checked for drift, at most once a second. Omitted or zero, it is the
	// operator's default of 10m. Changes in the cluster never wait for it.
	// +optional
	ResyncPeriod *Duration `json:"resyncPeriod,omitempty"`

	// Stops all writes for this resource. Deleting the resource still follows deletionPolicy.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Takes over an object of the same uid that someone made in Grafana, or that Hashboard made for
	// another namespace. It never takes one that another resource or another Hashboard owner holds.
	// +optional
	Adopt bool `json:"adopt,omitempty"`

	// What happens to a change made in Grafana. Correct, the default, reverts it. Report and Ignore
	// leave it until the source next changes; Report also sets the Drifted condition.
	// A deleted object is restored under every policy.
	// +optional
	DriftPolicy DriftPolicy `json:"driftPolicy,omitempty"`

	// What happens in Grafana when this resource is deleted, changes its uid or stops selecting that
	// Grafana. Delete, the default, removes the object. Orphan leaves it and gives up ownership.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// Status holds the fields that the status of every kind has.
type Status struct {
	// The metadata.generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// The Ready condition and, while Ready is not true, Reconciling or Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// For each reference to a ConfigMap or Secret, which generation won and the order observed.
	// +optional
	// +listType=atomic
	Choices []Choice `json:"choices,omitempty"`

	// The last value of the annotation hashboard.dev/sync-now that was acted on. Ready has the outcome.
	// +optional
	LastHandledSyncNow string `json:"lastHandledSyncNow,omitempty"`
}

// SyncStatus is the status of every kind written to Grafana. It never holds content.
type SyncStatus struct {
	Status `json:",inline"`

	// Where the content that Grafana last accepted came from.
	// +optional
	Source *SourceStatus `json:"source,omitempty"`

	// The layers of values that went into that content, in order.
	// +optional
	// +listType=atomic
	Layers []SourceStatus `json:"layers,omitempty"`

	// A digest of the content that Grafana last accepted, without a datasource's secrets.
	// +optional
	Digest string `json:"digest,omitempty"`

	// The download in use, recorded so that the operator keeps using it after a restart.
	// +optional
	Download *DownloadStatus `json:"download,omitempty"`

	// The state on each Grafana.
	// +optional
	// +listType=atomic
	Instances []InstanceStatus `json:"instances,omitempty"`

	// Present while the resource uses a Secret, may reach other namespaces and has no instanceNamespaces.
	// +optional
	Secrets *SecretStatus `json:"secrets,omitempty"`
}

// DownloadStatus identifies the last successful download, whether or not Grafana accepted it.
type DownloadStatus struct {
	// A hash of the file's address in url, grafanaCom or oci.
	AddressHash string `json:"addressHash"`

	// The digest of the file.
	Revision string `json:"revision"`

	// The grafana.com revision or OCI manifest digest under which the same file can be downloaded again.
	// +optional
	Version string `json:"version,omitempty"`

	// When this file was first downloaded. The server is asked for changes at every multiple of
	// contentCacheDuration after it.
	Since metav1.Time `json:"since"`

	// A check for changes is due, and the server has not yet given a usable answer.
	// +optional
	Overdue bool `json:"overdue,omitempty"`

	// A hash of the layers and spec fields with which status.digest was rendered.
	// +optional
	InputsHash string `json:"inputsHash,omitempty"`
}

// SecretStatus holds the exceptions to the rule that secrets go only to listed namespaces.
type SecretStatus struct {
	// The Grafanas that still receive the resource, although their namespace is not listed, because they
	// had it before the rule applied.
	// +optional
	// +listType=atomic
	UnlistedInstances []string `json:"unlistedInstances,omitempty"`
}

// SourceStatus says where content came from.
type SourceStatus struct {
	// ConfigMap, Secret, URL, GrafanaCom, OCI, or Inline for a field of the spec.
	Kind string `json:"kind"`

	// The name of the object or field, or the address without its query.
	Name string `json:"name"`

	// The object's namespace, if it is not this resource's.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// For a layer, the field of the spec that refers to it.
	// +optional
	Field string `json:"field,omitempty"`

	// The digest of a download.
	// +optional
	Revision string `json:"revision,omitempty"`

	// The key within the object.
	// +optional
	Key string `json:"key,omitempty"`
}

// InstanceStatus is the state of one object on one Grafana.
type InstanceStatus struct {
	// The Grafana resource, as namespace/name.
	Name string `json:"name"`

	// The object's uid in Grafana. For an object that has none, it is its name or the resource's namespace/name.
	UID string `json:"uid"`

	// The uid that the resource declares, if an existing object with another uid is used instead.
	// +optional
	DeclaredUID string `json:"declaredUID,omitempty"`

	// Grafana's numeric id for the object. It changes when the object is created again.
	// +optional
	ID int64 `json:"id,omitempty"`

	// When Grafana says that the object was created, where its id alone does not identify it.
	// +optional
	Created string `json:"created,omitempty"`

	// The object's version in Grafana when it was last written or found equal.
	// +optional
	Version int64 `json:"version,omitempty"`

	// The object's address.
	// +optional
	URL string `json:"url,omitempty"`

	// The uid of the folder that the object belongs in. Empty is the top level.
	// +optional
	FolderUID string `json:"folderUID,omitempty"`

	// A hash of the folder path that resolved to folderUID.
	// +optional
	PathHash string `json:"pathHash,omitempty"`

	// The deepest existing folder of the path, while the object can't be saved. It is kept for the next
	// attempt.
	// +optional
	PendingFolderUID string `json:"pendingFolderUID,omitempty"`

	// The digest of the content that was written.
	// +optional
	Digest string `json:"digest,omitempty"`

	// A digest of the secrets that were written. It is keyed, so it can't be used to guess them.
	// +optional
	Seal string `json:"seal,omitempty"`

	// A hash of what Grafana held after the last write, for objects whose version doesn't show every edit.
	// +optional
	Fingerprint string `json:"fingerprint,omitempty"`

	// A short hash of the uid of each rule or integration that was written. It shows which of them are this
	// resource's after an edit in Grafana has dropped their ownership marks.
	// +optional
	Parts string `json:"parts,omitempty"`

	// The uid of another resource's object that has the title, or the rule, that this object needs.
	// +optional
	TitleHeldBy string `json:"titleHeldBy,omitempty"`

	// The resource, as namespace/name, that holds the uid because Argo CD or Flux wants it instead of this one.
	// +optional
	ReplacedBy string `json:"replacedBy,omitempty"`

	// The address at which the object is shared publicly.
	// +optional
	PublicURL string `json:"publicURL,omitempty"`

	// What the content's inputs resolved to on this instance or, for a datasource, whether it is the
	// default. The wording is not for scripts.
	// +optional
	Bindings string `json:"bindings,omitempty"`

	// The uid of the datasource that each input stays bound to. The format is not for scripts.
	// +optional
	Inputs string `json:"inputs,omitempty"`

	// A hash of the metadata.uid of the resource that last wrote the object, which may be in another
	// cluster.
	// +optional
	Writer string `json:"writer,omitempty"`

	// When another cluster with the same owner ID was last found to have written the object.
	// +optional
	ContestedAt string `json:"contestedAt,omitempty"`

	// The owner ID under which this resource holds the object. Empty if it does not hold it.
	// +optional
	OwnerID string `json:"ownerID,omitempty"`

	// The object was taken over, not created. An adopted folder is never removed.
	// +optional
	Adopted bool `json:"adopted,omitempty"`

	// The object is provisioned from a file or managed by another tool, and is taken over once it is not.
	// +optional
	Provisioned bool `json:"provisioned,omitempty"`

	// The outcome of the last attempt, as a condition reason.
	// +optional
	Reason string `json:"reason,omitempty"`

	// The details of that outcome.
	// +optional
	Message string `json:"message,omitempty"`
}

// Held reports whether the resource holds the object on this instance.
func (s InstanceStatus) Held() bool { return s.OwnerID != "" }
