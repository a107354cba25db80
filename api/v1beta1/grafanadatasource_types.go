package v1beta1

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GrafanaDatasourceSpec describes a datasource.
type GrafanaDatasourceSpec struct {
	SyncSpec `json:",inline"`

	// The uid in Grafana, by which dashboards refer to it. Omitted, it is datasource.uid, or else
	// derived from this resource's namespace and name.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	UID string `json:"uid,omitempty"`

	// The datasource, as Grafana's API takes it.
	Datasource Datasource `json:"datasource"`

	// Values from Secrets and ConfigMaps to put into datasource.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=99
	ValuesFrom []DatasourceValue `json:"valuesFrom,omitempty"`

	// Plugins that the datasource needs. They are installed on the instances that the operator runs.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Plugins []Plugin `json:"plugins,omitempty"`
}

// Datasource holds a datasource's settings.
type Datasource struct {
	// The name shown in Grafana, unique in its organisation. It defaults to the name of this resource.
	// +optional
	// +kubebuilder:validation:MaxLength=190
	Name string `json:"name,omitempty"`

	// The plugin's id, such as prometheus.
	// +kubebuilder:validation:MinLength=1
	Type string `json:"type"`

	// The uid, where spec.uid is omitted.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	UID string `json:"uid,omitempty"`

	// The address of the data.
	// +optional
	URL string `json:"url,omitempty"`

	// How queries are sent: proxy, the default, from Grafana's server, or direct, from the browser.
	// +optional
	// +kubebuilder:validation:Enum=proxy;direct
	Access string `json:"access,omitempty"`

	// The database, for plugins that take it here.
	// +optional
	Database string `json:"database,omitempty"`

	// The database user, for plugins that take it here.
	// +optional
	User string `json:"user,omitempty"`

	// Makes this the default datasource, unless the datasource of another resource already is.
	// +optional
	IsDefault bool `json:"isDefault,omitempty"`

	// Sends basicAuthUser and secureJsonData.basicAuthPassword.
	// +optional
	BasicAuth bool `json:"basicAuth,omitempty"`

	// The user for basic authentication.
	// +optional
	BasicAuthUser string `json:"basicAuthUser,omitempty"`

	// Sends the browser's credentials with direct access.
	// +optional
	WithCredentials bool `json:"withCredentials,omitempty"`

	// The plugin's settings.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	JSONData *apiextensionsv1.JSON `json:"jsonData,omitempty"`

	// The plugin's secrets, which Grafana never shows again. Fill them with valuesFrom.
	// +optional
	SecureJSONData map[string]string `json:"secureJsonData,omitempty"`
}

// DatasourceValue puts one value into a datasource.
type DatasourceValue struct {
	// A path within datasource, such as secureJsonData.password or jsonData.links[0].url. The value
	// replaces ${key} in the text there or, with no such placeholder, sets the path. It then takes the
	// type of what it replaces: text, a number, a boolean, an object or a list.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	TargetPath string `json:"targetPath"`

	// Where the value comes from.
	ValueFrom ValueSource `json:"valueFrom"`
}

// ValueSource is one key of a Secret or ConfigMap in this namespace.
//
// +kubebuilder:validation:XValidation:rule="has(self.secretKeyRef) != has(self.configMapKeyRef)",message="set exactly one of secretKeyRef and configMapKeyRef"
type ValueSource struct {
	// A key of a Secret.
	// +optional
	SecretKeyRef *ValueRef `json:"secretKeyRef,omitempty"`

	// A key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *ValueRef `json:"configMapKeyRef,omitempty"`
}

// ValueRef names a key that may be absent.
type ValueRef struct {
	SecretKeyRef `json:",inline"`

	// Allows the object or its key to be absent. If it disappears, the value is dropped after ten minutes.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// GrafanaDatasource keeps one datasource in Grafana.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbsrc,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.datasource.type`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaDatasource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The datasource and where it goes.
	Spec GrafanaDatasourceSpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (d *GrafanaDatasource) GetSyncSpec() *SyncSpec { return &d.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (d *GrafanaDatasource) GetSyncStatus() *SyncStatus { return &d.Status }

// GetPlugins implements PluginUser.
func (d *GrafanaDatasource) GetPlugins() []Plugin { return d.Spec.Plugins }

// CarriesSecrets implements SecretCarrier.
func (d *GrafanaDatasource) CarriesSecrets() bool {
	return len(d.Spec.Datasource.SecureJSONData) > 0 || slices.ContainsFunc(d.Spec.ValuesFrom, func(value DatasourceValue) bool {
		return value.ValueFrom.SecretKeyRef != nil || strings.Contains(value.TargetPath, "secureJsonData")
	})
}

// GrafanaDatasourceList is a list of GrafanaDatasource resources.
//
// +kubebuilder:object:root=true
type GrafanaDatasourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaDatasource `json:"items"`
}
