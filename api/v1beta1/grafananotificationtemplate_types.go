package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaNotificationTemplateSpec describes a group of notification templates.
type GrafanaNotificationTemplateSpec struct {
	SyncSpec `json:",inline"`

	// The name in Grafana. It defaults to the name of this resource.
	// +optional
	// +kubebuilder:validation:MaxLength=190
	Name string `json:"name,omitempty"`

	// Go templates. Text with no define action becomes the template of this name.
	// +kubebuilder:validation:MinLength=1
	Template string `json:"template"`

	// Lets people edit it in Grafana. The default is true. Grafana may refuse to make a locked template editable again.
	// +optional
	Editable *bool `json:"editable,omitempty"`
}

// GrafanaNotificationTemplate keeps one group of notification templates in Grafana. It is not deleted while a contact point uses it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbnt,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaNotificationTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The templates and where they go.
	Spec GrafanaNotificationTemplateSpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (t *GrafanaNotificationTemplate) GetSyncSpec() *SyncSpec { return &t.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (t *GrafanaNotificationTemplate) GetSyncStatus() *SyncStatus { return &t.Status }

// GrafanaNotificationTemplateList is a list of GrafanaNotificationTemplate resources.
//
// +kubebuilder:object:root=true
type GrafanaNotificationTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaNotificationTemplate `json:"items"`
}
