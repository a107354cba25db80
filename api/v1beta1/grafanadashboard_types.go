package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaDashboardSpec says where a dashboard comes from and where it goes.
//
// +kubebuilder:validation:XValidation:rule="[has(self.configMapSelector), has(self.configMapRef), has(self.json)].exists_one(given, given)",message="set exactly one of configMapSelector, configMapRef and json"
// +kubebuilder:validation:XValidation:rule="[has(self.folder), has(self.folderUID), has(self.folderRef)].filter(given, given).size() <= 1",message="set at most one of folder, folderUID and folderRef"
type GrafanaDashboardSpec struct {
	SyncSpec `json:",inline"`

	// Follows the current generation among the ConfigMaps in this namespace that match by label.
	// +optional
	ConfigMapSelector *ConfigMapSelector `json:"configMapSelector,omitempty"`

	// Follows a ConfigMap in this namespace by name.
	// +optional
	ConfigMapRef *ConfigMapRef `json:"configMapRef,omitempty"`

	// The dashboard itself.
	// +optional
	// +kubebuilder:validation:MinLength=1
	JSON string `json:"json,omitempty"`

	// The folder, as a path of titles such as Team/Shop. Missing folders are created. Write \/ for a
	// slash within a title. It defaults to the name of this namespace; General is the top level.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Folder string `json:"folder,omitempty"`

	// The uid of a folder that exists in Grafana.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	FolderUID string `json:"folderUID,omitempty"`

	// The name of a GrafanaFolder in this namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	FolderRef string `json:"folderRef,omitempty"`
}

// GrafanaDashboard keeps one dashboard in Grafana equal to its source.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbd,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.status.source.name`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaDashboard struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Where the dashboard comes from and where it goes.
	Spec GrafanaDashboardSpec `json:"spec"`

	// Which source is in use, and the state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (d *GrafanaDashboard) GetSyncSpec() *SyncSpec { return &d.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (d *GrafanaDashboard) GetSyncStatus() *SyncStatus { return &d.Status }

// GrafanaDashboardList is a list of GrafanaDashboard resources.
//
// +kubebuilder:object:root=true
type GrafanaDashboardList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaDashboard `json:"items"`
}
