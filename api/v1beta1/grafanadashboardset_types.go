package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaDashboardSetSpec says which ConfigMaps become dashboards, and with what settings.
type GrafanaDashboardSetSpec struct {
	DashboardSettings `json:",inline"`

	// Selects ConfigMaps by label. Each key of the current generation of each becomes a dashboard.
	ConfigMapSelector GenerationSelector `json:"configMapSelector"`

	// Selects the namespaces to look in; {} selects all. Omitted, only the set's own is used. To use this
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
}

// GrafanaDashboardSetStatus counts a set's members.
type GrafanaDashboardSetStatus struct {
	Status `json:",inline"`

	// The number of dashboards that the ConfigMaps declare.
	// +optional
	Members int32 `json:"members"`

	// How many of them are Ready.
	// +optional
	Ready int32 `json:"ready"`

	// How many of them have failed.
	// +optional
	Failed int32 `json:"failed"`

	// The number of keys that were skipped because they are clearly not dashboards.
	// +optional
	Skipped int32 `json:"skipped"`

	// The number of dashboards that are no longer declared and not yet removed.
	// +optional
	Leaving int32 `json:"leaving"`

	// The first twenty failures.
	// +optional
	// +listType=atomic
	Failures []MemberFailure `json:"failures,omitempty"`

	// The members that are no longer declared, and since when.
	// +optional
	// +listType=atomic
	Missing []MissingMember `json:"missing,omitempty"`

	// When a member last went missing or came back. Removals wait until such changes have stopped.
	// +optional
	MissingChangedAt *metav1.Time `json:"missingChangedAt,omitempty"`
}

// MemberFailure says why one member isn't Ready.
type MemberFailure struct {
	// The member's GrafanaDashboard, or the ConfigMap family if it has none yet.
	Name string `json:"name"`

	// The reason of its Ready condition.
	Reason string `json:"reason"`

	// The message of its Ready condition.
	Message string `json:"message"`
}

// MissingMember is a member whose key or ConfigMap has gone.
type MissingMember struct {
	// The member's GrafanaDashboard.
	Name string `json:"name"`

	// When its key or ConfigMap was first found missing.
	Since metav1.Time `json:"since"`

	// The member is part of a mass removal. It stays until that is confirmed or it is declared again.
	// +optional
	Held bool `json:"held,omitempty"`
}

// GrafanaDashboardSet makes a GrafanaDashboard of every key of every ConfigMap that it selects.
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
	Status GrafanaDashboardSetStatus `json:"status,omitzero"`
}

// GrafanaDashboardSetList is a list of GrafanaDashboardSet resources.
//
// +kubebuilder:object:root=true
type GrafanaDashboardSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaDashboardSet `json:"items"`
}
