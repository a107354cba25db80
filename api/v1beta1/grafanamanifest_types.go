package v1beta1

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GrafanaManifestSpec describes an object of Grafana's Kubernetes-style API.
type GrafanaManifestSpec struct {
	SyncSpec `json:",inline"`

	// The object. Its API group must be in the Grafana's spec.allowedAPIGroups.
	Template ManifestTemplate `json:"template"`

	// Changes the object before it is written.
	// +optional
	Patch *ManifestPatch `json:"patch,omitempty"`
}

// ManifestTemplate is an object as Grafana takes it under /apis.
type ManifestTemplate struct {
	// The API group and version, such as playlist.grafana.app/v1.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[a-z0-9]+$')",message="must be a group and a version, such as playlist.grafana.app/v1"
	APIVersion string `json:"apiVersion"`

	// The kind, such as Playlist.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9]*$`
	Kind string `json:"kind"`

	// The object's name, labels and annotations.
	Metadata ManifestMetadata `json:"metadata"`

	// The object's content.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec *apiextensionsv1.JSON `json:"spec,omitempty"`
}

// ManifestMetadata is the metadata of an object in Grafana.
type ManifestMetadata struct {
	// The object's name, which most kinds show as their uid.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^/%]+$') && self != '.' && self != '..'",message="must not be empty, . or .., and must have no / or %"
	Name string `json:"name"`

	// Best omitted. If it is given, it must be the namespace of the Grafana resource's organisation.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// The object's labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// The object's annotations. grafana.app/folder has the uid of its folder.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// ManifestPatch changes an object with jq.
type ManifestPatch struct {
	// jq programs. Each gets the object that the one before it returned. They can't change its apiVersion, kind,
	// name or namespace.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Scripts []string `json:"scripts"`

	// The variables that the scripts find in env.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Env []PatchVariable `json:"env,omitempty"`
}

// PatchVariable is one variable of a patch.
type PatchVariable struct {
	// The variable's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[^=]+$`
	Name string `json:"name"`

	// Where its value comes from.
	ValueFrom PatchValueSource `json:"valueFrom"`
}

// PatchValueSource is one key of a Secret or ConfigMap in this namespace, or one field of a Grafana resource.
//
// +kubebuilder:validation:XValidation:rule="[has(self.secretKeyRef), has(self.configMapKeyRef), has(self.grafanaRef)].exists_one(given, given)",message="set exactly one of secretKeyRef, configMapKeyRef and grafanaRef"
type PatchValueSource struct {
	// A key of a Secret.
	// +optional
	SecretKeyRef *ValueRef `json:"secretKeyRef,omitempty"`

	// A key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *ValueRef `json:"configMapKeyRef,omitempty"`

	// A field of the Grafana resource that the object is being written to.
	// +optional
	GrafanaRef *GrafanaFieldRef `json:"grafanaRef,omitempty"`
}

// GrafanaFieldRef names a field of a Grafana resource.
type GrafanaFieldRef struct {
	// A path such as status.version or metadata.labels.[app.kubernetes.io/name].
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	FieldPath string `json:"fieldPath"`
}

// GrafanaManifest keeps one object of any kind that Grafana serves under /apis.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbm,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.template.kind`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaManifest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The object and where it goes.
	Spec GrafanaManifestSpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (m *GrafanaManifest) GetSyncSpec() *SyncSpec { return &m.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (m *GrafanaManifest) GetSyncStatus() *SyncStatus { return &m.Status }

// CarriesSecrets implements SecretCarrier.
func (m *GrafanaManifest) CarriesSecrets() bool {
	return m.Spec.Patch != nil && slices.ContainsFunc(m.Spec.Patch.Env, func(v PatchVariable) bool { return v.ValueFrom.SecretKeyRef != nil })
}

// GrafanaManifestList is a list of GrafanaManifest resources.
//
// +kubebuilder:object:root=true
type GrafanaManifestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaManifest `json:"items"`
}
