package v1beta1

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GrafanaContactPointSpec describes a contact point.
//
// +kubebuilder:validation:XValidation:rule="has(self.receivers) && size(self.receivers) > 0 || has(self.type)",message="set receivers: Grafana's API cannot store a contact point that has none"
type GrafanaContactPointSpec struct {
	SyncSpec `json:",inline"`

	// The name by which routes and rules refer to it. It defaults to the name of this resource.
	// +optional
	// +kubebuilder:validation:MaxLength=190
	Name string `json:"name,omitempty"`

	// Lets people edit it in Grafana. Grafana may refuse to make a locked contact point editable again.
	// +optional
	Editable bool `json:"editable,omitempty"`

	// The integrations, each of which gets every notification.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=99
	Receivers []Integration `json:"receivers,omitempty"`

	// Without receivers, these fields describe the only integration.
	Integration `json:",inline"`
}

// Integration is one destination of a contact point.
type Integration struct {
	// The integration's uid, unique in Grafana's organisation. Omitted, it is derived from the contact
	// point's name and the type.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	UID string `json:"uid,omitempty"`

	// The type, such as webhook, email or slack.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Type string `json:"type,omitempty"`

	// The settings, as Grafana's API takes them for the type. Fill secrets with valuesFrom.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Settings *apiextensionsv1.JSON `json:"settings,omitempty"`

	// Sends nothing when an alert is resolved.
	// +optional
	DisableResolveMessage bool `json:"disableResolveMessage,omitempty"`

	// Values from Secrets and ConfigMaps to put into settings.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=99
	ValuesFrom []SettingValue `json:"valuesFrom,omitempty"`
}

// SettingValue puts one value into an integration's settings.
type SettingValue struct {
	// A path within settings, such as url or tlsConfig.clientKey. The value replaces ${key} in the text
	// there or, with no such placeholder, sets the path.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	TargetPath string `json:"targetPath"`

	// Where the value comes from.
	ValueFrom ValueSource `json:"valueFrom"`
}

// Integrations returns receivers or, if there are none, the integration that the spec's own fields describe.
func (s *GrafanaContactPointSpec) Integrations() []Integration {
	if len(s.Receivers) > 0 {
		return s.Receivers
	}
	return []Integration{s.Integration}
}

// CarriesSecrets implements SecretCarrier.
func (c *GrafanaContactPoint) CarriesSecrets() bool {
	return slices.ContainsFunc(c.Spec.Integrations(), func(i Integration) bool {
		return slices.ContainsFunc(i.ValuesFrom, func(value SettingValue) bool { return value.ValueFrom.SecretKeyRef != nil })
	})
}

// GrafanaContactPoint keeps one contact point in Grafana. It is not deleted while a route or a rule uses it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbcp,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaContactPoint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The contact point and where it goes.
	Spec GrafanaContactPointSpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (c *GrafanaContactPoint) GetSyncSpec() *SyncSpec { return &c.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (c *GrafanaContactPoint) GetSyncStatus() *SyncStatus { return &c.Status }

// GrafanaContactPointList is a list of GrafanaContactPoint resources.
//
// +kubebuilder:object:root=true
type GrafanaContactPointList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaContactPoint `json:"items"`
}
