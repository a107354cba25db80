package v1beta1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GrafanaProvisioningSetSpec says which provisioning files or PrometheusRules become resources, and with what settings.
//
// +kubebuilder:validation:XValidation:rule="(has(self.configMapSelector) || has(self.secretSelector)) != has(self.prometheusRuleSelector)",message="set configMapSelector, secretSelector or both, or else prometheusRuleSelector"
// +kubebuilder:validation:XValidation:rule="!has(self.datasourceUID) || !has(self.datasourceRef)",message="set at most one of datasourceUID and datasourceRef"
// +kubebuilder:validation:XValidation:rule="!has(self.prometheusRuleSelector) || has(self.datasourceUID) || has(self.datasourceRef)",message="prometheusRuleSelector needs datasourceUID or datasourceRef"
type GrafanaProvisioningSetSpec struct {
	SyncSpec `json:",inline"`

	// Selects ConfigMaps by label. Each key of the current generation of each is read as a provisioning file.
	// +optional
	ConfigMapSelector *GenerationSelector `json:"configMapSelector,omitempty"`

	// Selects Secrets by label in the same way, in the set's own namespace only.
	// +optional
	SecretSelector *ObjectSelector `json:"secretSelector,omitempty"`

	// Selects PrometheusRules by label; {} selects all. Each of their groups becomes a rule group.
	// +optional
	PrometheusRuleSelector *metav1.LabelSelector `json:"prometheusRuleSelector,omitempty"`

	// Selects the namespaces to look for ConfigMaps and PrometheusRules in; {} selects all. Omitted, only the
	// set's own is used. To use this field, list the set's namespace in the operator's --cross-namespace-readers.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// The orgId whose items are taken from the files. The default is 1, as it is for an item. They go to the
	// organisation of each Grafana's credentials, whatever its id.
	// +optional
	// +kubebuilder:validation:Minimum=1
	OrgID int64 `json:"orgId,omitempty"`

	// A path of folders to put above the folder of each rule group. A group that names no folder, such as a
	// PrometheusRule's, has the folder NAMESPACE/NAME of its object.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Folder string `json:"folder,omitempty"`

	// The uid of the datasource for Prometheus rules, and for any other query that names none.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	DatasourceUID string `json:"datasourceUID,omitempty"`

	// The name of a GrafanaDatasource in this namespace, in place of datasourceUID.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	DatasourceRef string `json:"datasourceRef,omitempty"`

	// ConfigMaps and Secrets whose keys are values for $NAME in the files. A later one goes over an earlier one.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	EnvFrom []EnvSource `json:"envFrom,omitempty"`

	// Single values for $NAME in the files. They go over those of envFrom.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Env []EnvVar `json:"env,omitempty"`

	// What to leave out, for objects that you can't edit. What is in Grafana is removed, as if it had left its file.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Exclude []ItemMatch `json:"exclude,omitempty"`

	// How long a selected object may be missing before what it declared is removed. It covers the gap
	// between pruning and applying. The default is 10m.
	// +optional
	GracePeriod *Duration `json:"gracePeriod,omitempty"`
}

// EnvSource is a ConfigMap or Secret in this namespace.
//
// +kubebuilder:validation:XValidation:rule="has(self.configMapRef) != has(self.secretRef)",message="set exactly one of configMapRef and secretRef"
type EnvSource struct {
	// A ConfigMap.
	// +optional
	ConfigMapRef *SecretRef `json:"configMapRef,omitempty"`

	// A Secret. Its values go only into the settings of datasources and contact points, in files of this namespace.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// EnvVar is the value of one variable.
//
// +kubebuilder:validation:XValidation:rule="!has(self.value) || !has(self.valueFrom)",message="set at most one of value and valueFrom"
type EnvVar struct {
	// The variable's name, without the dollar sign.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Name string `json:"name"`

	// The value itself.
	// +optional
	Value string `json:"value,omitempty"`

	// Where the value comes from.
	// +optional
	ValueFrom *EnvVarSource `json:"valueFrom,omitempty"`
}

// EnvVarSource is one key of a Secret or ConfigMap in this namespace.
//
// +kubebuilder:validation:XValidation:rule="has(self.secretKeyRef) != has(self.configMapKeyRef)",message="set exactly one of secretKeyRef and configMapKeyRef"
type EnvVarSource struct {
	// A key of a Secret. Its value goes only into the settings of datasources and contact points, in files of this namespace.
	// +optional
	SecretKeyRef *SecretKeyRef `json:"secretKeyRef,omitempty"`

	// A key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *SecretKeyRef `json:"configMapKeyRef,omitempty"`
}

// ItemMatch picks some of the items in a set's files.
//
// +kubebuilder:validation:XValidation:rule="has(self.name) || has(self.key) || has(self.__namespace__) || has(self.item)",message="set name, key, namespace or item: an entry with none would match everything"
type ItemMatch struct {
	SourceMatch `json:",inline"`

	// The exact name of a datasource, rule group, contact point, mute timing or template.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=190
	Item string `json:"item,omitempty"`
}

// GrafanaProvisioningSet makes a resource of every datasource, rule group, contact point, mute timing, template
// and policy in the provisioning files that it selects, or of every group in the PrometheusRules that it selects.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbps,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Members",type=integer,JSONPath=`.status.members`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.failed`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaProvisioningSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Which files become resources, and with what settings.
	Spec GrafanaProvisioningSetSpec `json:"spec"`

	// How many members are ready, and which have failed.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SetStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Set.
func (s *GrafanaProvisioningSet) GetSyncSpec() *SyncSpec { return &s.Spec.SyncSpec }

// GetSetStatus implements Set.
func (s *GrafanaProvisioningSet) GetSetStatus() *SetStatus { return &s.Status }

// GetNamespaceSelector implements Set.
func (s *GrafanaProvisioningSet) GetNamespaceSelector() *metav1.LabelSelector {
	return s.Spec.NamespaceSelector
}

// Grace implements Set.
func (s *GrafanaProvisioningSet) Grace() time.Duration {
	return s.Spec.GracePeriod.Or(DefaultGracePeriod)
}

// GrafanaProvisioningSetList is a list of GrafanaProvisioningSet resources.
//
// +kubebuilder:object:root=true
type GrafanaProvisioningSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaProvisioningSet `json:"items"`
}
