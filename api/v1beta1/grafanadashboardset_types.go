package v1beta1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GrafanaDashboardSetSpec says which ConfigMaps and Secrets become dashboards, and with what settings.
//
// +kubebuilder:validation:XValidation:rule="has(self.configMapSelector) || has(self.secretSelector)",message="set configMapSelector, secretSelector or both"
// +kubebuilder:validation:XValidation:rule="!has(self.envs) && !has(self.envFrom) && !has(self.jsonnetLibraries) || has(self.evaluateJsonnet) && self.evaluateJsonnet",message="envs, envFrom and jsonnetLibraries need evaluateJsonnet"
type GrafanaDashboardSetSpec struct {
	DashboardSettings `json:",inline"`

	// Selects ConfigMaps by label. Each key of the current generation of each becomes a dashboard.
	// +optional
	ConfigMapSelector GenerationSelector `json:"configMapSelector,omitzero"`

	// Selects Secrets by label in the same way, in the set's own namespace only.
	// +optional
	SecretSelector *ObjectSelector `json:"secretSelector,omitempty"`

	// Selects the namespaces to look for ConfigMaps in; {} selects all. Omitted, only the set's own is used. To use this
	// field, list the set's namespace in the operator's --cross-namespace-readers.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// The ConfigMap annotation that gives a folder path, in place of this set's folder. Omitted, it is
	// grafana_folder or k8s-sidecar-target-directory.
	// +optional
	// +kubebuilder:validation:MaxLength=317
	FolderAnnotation string `json:"folderAnnotation,omitempty"`

	// The directory that maps to Grafana's top level, for folder annotations that hold an absolute path.
	// Set it to the Grafana chart's sidecar.dashboards.folder. Common directories, such as /tmp/dashboards,
	// are recognised without it.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^/`
	FolderRoot string `json:"folderRoot,omitempty"`

	// How long the download of a key that ends in .url is used before the server is checked for changes.
	// If omitted or zero, it is used until the address changes.
	// +optional
	ContentCacheDuration *Duration `json:"contentCacheDuration,omitempty"`

	// Makes a dashboard of each key that ends in .jsonnet. Otherwise those keys are skipped.
	// +optional
	EvaluateJsonnet bool `json:"evaluateJsonnet,omitempty"`

	JsonnetSettings `json:",inline"`

	// Changes to single members, for ConfigMaps that you can't edit. All that match a member apply, in order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Overrides []DashboardOverride `json:"overrides,omitempty"`
}

// DashboardOverride changes the members that it matches.
//
// +kubebuilder:validation:XValidation:rule="has(self.name) || has(self.key) || has(self.__namespace__)",message="set name, key or namespace: an override with none would match every member"
type DashboardOverride struct {
	SourceMatch `json:",inline"`

	// Leaves the dashboard out. One that is in Grafana is removed, as if its key had gone.
	// +optional
	Exclude bool `json:"exclude,omitempty"`

	// The uid, in place of the content's.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	UID string `json:"uid,omitempty"`

	// The folder, as a path of titles, in place of the annotation's and the set's.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Folder string `json:"folder,omitempty"`

	// Mappings of inputs. They go over the set's.
	// +optional
	// +listType=map
	// +listMapKey=inputName
	Datasources []DatasourceMapping `json:"datasources,omitempty"`

	// RFC 6902 operations. They follow the set's.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Patches []Patch `json:"patches,omitempty"`
}

// GrafanaDashboardSetStatus is the status of a GrafanaDashboardSet.
type GrafanaDashboardSetStatus = SetStatus

// GrafanaDashboardSet makes a GrafanaDashboard of every key of every ConfigMap and Secret that it selects.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbds,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Members",type=integer,JSONPath=`.status.members`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.failed`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaDashboardSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Which ConfigMaps become dashboards, and with what settings.
	Spec GrafanaDashboardSetSpec `json:"spec"`

	// How many members are ready, and which have failed.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SetStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Set.
func (s *GrafanaDashboardSet) GetSyncSpec() *SyncSpec { return &s.Spec.SyncSpec }

// GetSetStatus implements Set.
func (s *GrafanaDashboardSet) GetSetStatus() *SetStatus { return &s.Status }

// GetNamespaceSelector implements Set.
func (s *GrafanaDashboardSet) GetNamespaceSelector() *metav1.LabelSelector {
	return s.Spec.NamespaceSelector
}

// Grace implements Set.
func (s *GrafanaDashboardSet) Grace() time.Duration { return s.Spec.Grace() }

// GrafanaDashboardSetList is a list of GrafanaDashboardSet resources.
//
// +kubebuilder:object:root=true
type GrafanaDashboardSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaDashboardSet `json:"items"`
}
