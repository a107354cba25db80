package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaNotificationPolicyRouteSpec describes a route, with those below it.
type GrafanaNotificationPolicyRouteSpec struct {
	Route `json:",inline"`

	// Limits the route to the Grafanas in these namespaces. Omitted, it goes to any Grafana that admits this
	// namespace and whose policy selects it.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	InstanceNamespaces []string `json:"instanceNamespaces,omitempty"`
}

// GrafanaNotificationPolicyRoute is a part of the tree of each GrafanaNotificationPolicy that selects it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbnr,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Receiver",type=string,JSONPath=`.spec.receiver`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaNotificationPolicyRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The route.
	Spec GrafanaNotificationPolicyRouteSpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource. A route may go to any Grafana whose policy selects it.
func (r *GrafanaNotificationPolicyRoute) GetSyncSpec() *SyncSpec {
	return &SyncSpec{InstanceSelector: &metav1.LabelSelector{}, AllowCrossNamespaceImport: true, InstanceNamespaces: r.Spec.InstanceNamespaces}
}

// GetSyncStatus implements Resource.
func (r *GrafanaNotificationPolicyRoute) GetSyncStatus() *SyncStatus { return &r.Status }

// GrafanaNotificationPolicyRouteList is a list of GrafanaNotificationPolicyRoute resources.
//
// +kubebuilder:object:root=true
type GrafanaNotificationPolicyRouteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaNotificationPolicyRoute `json:"items"`
}
