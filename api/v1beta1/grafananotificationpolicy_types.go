package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaNotificationPolicySpec describes the tree of routes.
type GrafanaNotificationPolicySpec struct {
	SyncSpec `json:",inline"`

	// The root of the tree.
	// +kubebuilder:validation:XValidation:rule="has(self.receiver) && size(self.receiver) > 0",message="the root route needs a receiver"
	Route RootRoute `json:"route"`

	// Selects the other namespaces whose routes may join the tree, if the Grafana admits them too. Omitted,
	// it selects all if allowCrossNamespaceImport is set, and otherwise none.
	// +optional
	RouteNamespaces *metav1.LabelSelector `json:"routeNamespaces,omitempty"`

	// Confines each route from another namespace to the alerts in which this label has the name of that namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	NamespaceLabel string `json:"namespaceLabel,omitempty"`

	// Lets people edit the tree in Grafana. The default is true. Grafana may refuse to make a locked tree editable again.
	// +optional
	Editable *bool `json:"editable,omitempty"`
}

// GrafanaNotificationPolicy keeps the tree of routes of a Grafana's organisation, which has only one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbnp,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Receiver",type=string,JSONPath=`.spec.route.receiver`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaNotificationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The tree and where it goes.
	Spec GrafanaNotificationPolicySpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (p *GrafanaNotificationPolicy) GetSyncSpec() *SyncSpec { return &p.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (p *GrafanaNotificationPolicy) GetSyncStatus() *SyncStatus { return &p.Status }

// GrafanaNotificationPolicyList is a list of GrafanaNotificationPolicy resources.
//
// +kubebuilder:object:root=true
type GrafanaNotificationPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaNotificationPolicy `json:"items"`
}
