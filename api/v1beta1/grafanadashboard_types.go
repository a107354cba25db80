package v1beta1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GrafanaDashboardSpec says where a dashboard comes from and where it goes.
type GrafanaDashboardSpec struct {
	DashboardSettings `json:",inline"`
	ContentSource     `json:",inline"`

	// The uid in Grafana, which is part of the URL. Omitted, it is the uid in the content, if any,
	// or else defaultUID.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	UID string `json:"uid,omitempty"`

	// The uid for content that has none. Omitted, it is derived from this resource's namespace and name. A
	// set fills it in for its members, so that renaming the set changes no URL.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	DefaultUID string `json:"defaultUID,omitempty"`

	// The dashboard's own permissions, in addition to those it inherits, in the same format as a
	// GrafanaFolder's. They are restored under every driftPolicy. Omitted, they are left as they are.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	Permissions string `json:"permissions,omitempty"`

	// Shares the dashboard with anyone who has the link. It is restored under every driftPolicy,
	// and removing the field ends the sharing.
	// +optional
	PublicSharing *PublicSharing `json:"publicSharing,omitempty"`
}

// PublicSharing describes a dashboard's public link.
type PublicSharing struct {
	// False pauses the sharing and keeps the link. The default is true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// The secret part of the link, a UUID. Omitted, it is this resource's metadata.uid, so set it if the
	// link must survive a cluster rebuild.
	// +optional
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$`
	AccessToken string `json:"accessToken,omitempty"`

	// Shows annotations.
	// +optional
	AnnotationsEnabled bool `json:"annotationsEnabled,omitempty"`

	// Lets viewers change the time range.
	// +optional
	TimeSelectionEnabled bool `json:"timeSelectionEnabled,omitempty"`
}

// DashboardSettings holds what a GrafanaDashboardSet passes on to its members.
//
// +kubebuilder:validation:XValidation:rule="[has(self.folder), has(self.folderUID), has(self.folderRef)].filter(given, given).size() <= 1",message="set at most one of folder, folderUID and folderRef"
type DashboardSettings struct {
	SyncSpec    `json:",inline"`
	Adjustments `json:",inline"`

	// The folder, as a path of titles such as Team/Shop. Missing folders are created. Write \/ for a
	// slash within a title. General is the top level. The default is the name of this namespace, or
	// General for a set.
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

	// Plugins that the dashboard needs. They are installed on the instances that the operator runs.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Plugins []Plugin `json:"plugins,omitempty"`

	// How long an optional layer of values, or a set's ConfigMap, may be missing before that takes
	// effect. It covers the gap between pruning and applying. The default is 10m.
	// +optional
	GracePeriod *Duration `json:"gracePeriod,omitempty"`
}

// DefaultGracePeriod is the grace period of a resource that sets none.
const DefaultGracePeriod = 10 * time.Minute

// Grace returns the grace period.
func (s *DashboardSettings) Grace() time.Duration { return s.GracePeriod.Or(DefaultGracePeriod) }

// GrafanaDashboard keeps one dashboard in Grafana equal to its source.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbd,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.status.source.name`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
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

// GetPlugins implements PluginUser.
func (d *GrafanaDashboard) GetPlugins() []Plugin { return d.Spec.Plugins }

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
