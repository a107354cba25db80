package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaLibraryPanelSpec says where a library panel comes from and where it goes.
//
// +kubebuilder:validation:XValidation:rule="!has(self.grafanaCom)",message="grafana.com has dashboards, not library panels"
// +kubebuilder:validation:XValidation:rule="[has(self.folder), has(self.folderUID), has(self.folderRef)].filter(given, given).size() <= 1",message="set at most one of folder, folderUID and folderRef"
type GrafanaLibraryPanelSpec struct {
	SyncSpec      `json:",inline"`
	ContentSource `json:",inline"`

	// The uid in Grafana, by which dashboards refer to it. Omitted, it is the uid in the content, if
	// any, or else derived from this resource's namespace and name.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	UID string `json:"uid,omitempty"`

	// The folder, as a path of titles. Missing folders are created. The default is the top level.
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

	// Maps inputs such as ${DS_PROMETHEUS} to datasources.
	// +optional
	// +listType=map
	// +listMapKey=inputName
	Datasources []DatasourceMapping `json:"datasources,omitempty"`

	// Plugins that the panel needs. They are installed on the instances that the operator runs.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Plugins []Plugin `json:"plugins,omitempty"`
}

// GrafanaLibraryPanel keeps one library panel in Grafana. It is not deleted while a dashboard uses it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hblp,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.status.source.name`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaLibraryPanel struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Where the panel comes from and where it goes.
	Spec GrafanaLibraryPanelSpec `json:"spec"`

	// Which source is in use, and the state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (p *GrafanaLibraryPanel) GetSyncSpec() *SyncSpec { return &p.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (p *GrafanaLibraryPanel) GetSyncStatus() *SyncStatus { return &p.Status }

// GetPlugins implements PluginUser.
func (p *GrafanaLibraryPanel) GetPlugins() []Plugin { return p.Spec.Plugins }

// GrafanaLibraryPanelList is a list of GrafanaLibraryPanel resources.
//
// +kubebuilder:object:root=true
type GrafanaLibraryPanelList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaLibraryPanel `json:"items"`
}
