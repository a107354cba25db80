package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaTeamSpec describes a team.
type GrafanaTeamSpec struct {
	SyncSpec `json:",inline"`

	// The name by which permissions refer to the team. It defaults to the name of this resource.
	// Changing it renames the team.
	// +optional
	// +kubebuilder:validation:MaxLength=190
	Name string `json:"name,omitempty"`

	// The team's email address.
	// +optional
	// +kubebuilder:validation:MaxLength=190
	Email string `json:"email,omitempty"`

	// The login or email address of each member. Whoever is neither here nor in admins is removed, unless
	// team sync has added them. Omitted, nobody is removed; [] removes everyone.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MaxLength=190
	Members []string `json:"members,omitzero"`

	// The login or email address of each member who may administer the team. If this or members is set,
	// the team has no other admins.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MaxLength=190
	Admins []string `json:"admins,omitzero"`
}

// GrafanaTeam keeps one team in Grafana. It reaches a Grafana in another namespace only if that Grafana's
// spec.teamNamespaces lists this one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbt,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaTeam struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The team, its members and where it goes.
	// +optional
	Spec GrafanaTeamSpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (t *GrafanaTeam) GetSyncSpec() *SyncSpec { return &t.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (t *GrafanaTeam) GetSyncStatus() *SyncStatus { return &t.Status }

// GrafanaTeamList is a list of GrafanaTeam resources.
//
// +kubebuilder:object:root=true
type GrafanaTeamList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaTeam `json:"items"`
}
