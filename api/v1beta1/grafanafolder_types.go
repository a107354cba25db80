package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaFolderSpec describes a folder.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.parentFolderUID) && has(self.parentFolderRef))",message="set at most one of parentFolderUID and parentFolderRef"
type GrafanaFolderSpec struct {
	SyncSpec `json:",inline"`

	// The uid in Grafana, which is part of the URL. Omitted, it is derived from this resource's
	// namespace and name.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	UID string `json:"uid,omitempty"`

	// The title. It defaults to the name of this resource. Without spec.uid, an existing folder of
	// this title is used as it is.
	// +optional
	// +kubebuilder:validation:MaxLength=189
	Title string `json:"title,omitempty"`

	// The uid of the parent folder in Grafana.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	ParentFolderUID string `json:"parentFolderUID,omitempty"`

	// The name of the parent GrafanaFolder in this namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ParentFolderRef string `json:"parentFolderRef,omitempty"`

	// The folder's whole list of permissions, as JSON or YAML: {"items": [{"team": "payments", "permission": "Edit"}]}.
	// An item has a role, a team's name, a user's login or email address, a teamId or a userId. Its permission
	// is View (1), Edit (2) or Admin (4). Omitted, permissions are left as they are.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	Permissions string `json:"permissions,omitempty"`
}

// GrafanaFolder keeps one folder in Grafana. A folder is only ever removed when it is empty.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbf,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaFolder struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The folder's title, parent and permissions.
	// +optional
	Spec GrafanaFolderSpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (f *GrafanaFolder) GetSyncSpec() *SyncSpec { return &f.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (f *GrafanaFolder) GetSyncStatus() *SyncStatus { return &f.Status }

// GrafanaFolderList is a list of GrafanaFolder resources.
//
// +kubebuilder:object:root=true
type GrafanaFolderList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaFolder `json:"items"`
}
