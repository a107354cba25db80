package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// InstanceNamer is a Resource that goes to one Grafana of its own namespace, which it names.
//
// +kubebuilder:object:generate=false
type InstanceNamer interface {
	GetInstanceName() string
}

// GrafanaServiceAccountSpec describes a service account and its tokens.
type GrafanaServiceAccountSpec struct {
	// The name of the Grafana resource, which must be in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule=`!self.contains('/')`,message="must be the name of a Grafana in this namespace, without a namespace"
	InstanceName string `json:"instanceName"`

	// The account's name in Grafana. It defaults to the name of this resource. Names that differ only in
	// case, or in a space for a dash, are one account. Any other change makes a new account with new tokens.
	// +optional
	// +kubebuilder:validation:MaxLength=160
	Name string `json:"name,omitempty"`

	// The account's role in the organisation. None needs Grafana 10.2.
	// +kubebuilder:validation:Enum=None;Viewer;Editor;Admin
	Role string `json:"role"`

	// Makes Grafana refuse the account's tokens. They are kept, and work again once this is unset.
	// +optional
	IsDisabled bool `json:"isDisabled,omitempty"`

	// The tokens to keep, each in a Secret of its own. A token that leaves the list is revoked, and its
	// Secret is deleted.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	Tokens []ServiceAccountToken `json:"tokens,omitempty"`

	// How often Grafana is checked for drift, at most once a second. Omitted or zero, it is the
	// operator's default of 10m. A rotation never waits for it.
	// +optional
	ResyncPeriod *Duration `json:"resyncPeriod,omitempty"`

	// Stops all writes for this resource, rotations included. Deleting the resource still follows deletionPolicy.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Takes over an account of this name that someone else made, and the Secrets that grafana-operator made
	// for its resource of this name. The account's other tokens are left alone.
	// +optional
	Adopt bool `json:"adopt,omitempty"`

	// What happens when the account is renamed, disabled or given another role in Grafana. Correct, the
	// default, reverts that. Report and Ignore leave it until the spec next changes; Report also sets the
	// Drifted condition. A deleted account or token is replaced under every policy.
	// +optional
	DriftPolicy DriftPolicy `json:"driftPolicy,omitempty"`

	// What happens when this resource is deleted, or names another account or Grafana. Delete, the default,
	// removes the account, all its tokens and the Secrets. Orphan leaves them and gives up ownership.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// ServiceAccountToken is a token that a Secret holds under the key token. With neither lifetime nor expires it never expires.
//
// +kubebuilder:validation:XValidation:rule=`!has(self.lifetime) || duration(self.lifetime) >= duration('5s')`,message="must be at least 5s; omit it for a token that is not rotated",fieldPath=".lifetime"
// +kubebuilder:validation:XValidation:rule=`!has(self.lifetime) || !has(self.overlap) || duration(self.overlap) >= duration('1s') && duration(self.overlap) + duration(self.overlap) <= duration(self.lifetime)`,message="must be at least 1s, and at most half of lifetime",fieldPath=".overlap"
type ServiceAccountToken struct {
	// The start of the token's name in Grafana.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=190
	Name string `json:"name"`

	// The Secret to write, in this namespace. By default a token stays in the Secret that it has, and a
	// new one gets the name of this resource, a dash and its own name.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	SecretName string `json:"secretName,omitempty"`

	// How long each token is valid, such as 720h. The Secret gets a new token before the old one expires.
	// +optional
	Lifetime *Duration `json:"lifetime,omitempty"`

	// How long a token stays valid once the Secret has its successor. The default is a third of lifetime,
	// or one hour without a lifetime.
	// +optional
	Overlap *Duration `json:"overlap,omitempty"`

	// The time after which no token is valid, whatever its lifetime, such as 2030-01-31T00:00:00Z.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:XValidation:rule=`self >= timestamp('1970-01-01T00:00:00Z') && self < timestamp('2200-01-01T00:00:00Z')`,message="must be between the years 1970 and 2199; omit it for a token that never expires"
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	Expires *metav1.Time `json:"expires,omitempty"`
}

// GrafanaServiceAccount keeps one service account in a Grafana of its namespace, and the account's tokens in Secrets.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbsa,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaServiceAccount struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The account, its tokens and its Grafana.
	Spec GrafanaServiceAccountSpec `json:"spec"`

	// The state on that Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource. The result is a copy, and selects no other namespace.
func (a *GrafanaServiceAccount) GetSyncSpec() *SyncSpec {
	spec := &a.Spec
	return &SyncSpec{ResyncPeriod: spec.ResyncPeriod, Suspend: spec.Suspend, Adopt: spec.Adopt, DriftPolicy: spec.DriftPolicy, DeletionPolicy: spec.DeletionPolicy}
}

// GetInstanceName implements InstanceNamer.
func (a *GrafanaServiceAccount) GetInstanceName() string { return a.Spec.InstanceName }

// GetSyncStatus implements Resource.
func (a *GrafanaServiceAccount) GetSyncStatus() *SyncStatus { return &a.Status }

// GrafanaServiceAccountList is a list of GrafanaServiceAccount resources.
//
// +kubebuilder:object:root=true
type GrafanaServiceAccountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaServiceAccount `json:"items"`
}
