package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// GrafanaLabel, on an object of a workload, names the Grafana that it belongs to.
const GrafanaLabel = "hashboard.dev/grafana"

// Workload describes a Grafana that the operator runs.
type Workload struct {
	// A tag of docker.io/grafana/grafana, or a whole image reference. Omitted, it is the version
	// that this release of the operator pins, so upgrading the operator may upgrade Grafana.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][a-zA-Z0-9._:/@-]*$`
	Version string `json:"version,omitempty"`

	// grafana.ini as section, key and value, merged over configFrom. A value is a string, number or
	// boolean. The section "global" holds the keys that come before any section.
	// +optional
	Config *runtime.RawExtension `json:"config,omitempty"`

	// YAML layers of the same shape as config, merged in order, key by key. null removes a key.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	ConfigFrom []ConfigLayer `json:"configFrom,omitempty"`

	// The admin's user name, from a Secret that is only read. It wins over security.admin_user in
	// the config. Once Grafana has a database, rename the user there before you change this.
	// +optional
	AdminUser *SecretKeyRef `json:"adminUser,omitempty"`

	// The admin's password, from a Secret that is only read. It wins over security.admin_password
	// in the config. A change is made in Grafana, without a restart.
	// +optional
	AdminPassword *SecretKeyRef `json:"adminPassword,omitempty"`

	// Plugins to install, in addition to those that dashboards and other resources ask for.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Plugins []Plugin `json:"plugins,omitempty"`

	// Merged over the Deployment <name>-deployment. Its container is named grafana.
	// +optional
	Deployment *Override `json:"deployment,omitempty"`

	// Merged over the Service <name>-service. Its port is named grafana.
	// +optional
	Service *Override `json:"service,omitempty"`

	// Merged over the ServiceAccount <name>-sa.
	// +optional
	ServiceAccount *ServiceAccountOverride `json:"serviceAccount,omitempty"`

	// Creates the Ingress <name>-ingress. A rule without paths routes to Grafana.
	// +optional
	Ingress *Override `json:"ingress,omitempty"`

	// Creates the Gateway API HTTPRoute <name>-httproute. A rule without backends routes to Grafana, unless
	// it redirects.
	// +optional
	HTTPRoute *Override `json:"httpRoute,omitempty"`

	// Creates the OpenShift Route <name>-route. By default it routes to Grafana, ends TLS at the router, and has
	// a host that OpenShift generates.
	// +optional
	Route *Override `json:"route,omitempty"`

	// Keeps Grafana's data on a PVC. Omitted, each new pod starts empty.
	// +optional
	PersistentVolumeClaim *Storage `json:"persistentVolumeClaim,omitempty"`
}

// ConfigLayer is one YAML document of settings.
//
// +kubebuilder:validation:ExactlyOneOf=configMapRef;configMapSelector;secretRef
type ConfigLayer struct {
	// A key of a ConfigMap, by name.
	// +optional
	ConfigMapRef *KeyRef `json:"configMapRef,omitempty"`

	// A key of a ConfigMap, by label.
	// +optional
	ConfigMapSelector *ConfigMapSelector `json:"configMapSelector,omitempty"`

	// A key of a Secret, by name.
	// +optional
	SecretRef *KeyRef `json:"secretRef,omitempty"`
}

// Metadata is added to an object that the operator makes.
type Metadata struct {
	// Labels to add.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations to add.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Override is part of a Kubernetes object. Its spec has no schema here, which keeps this CRD small and
// keeps the API server from writing defaults into it.
type Override struct {
	// The object's labels and annotations.
	// +optional
	Metadata Metadata `json:"metadata,omitzero"`

	// Any part of the object's spec, as a strategic merge patch. An unknown field is reported in the status.
	// +optional
	Spec *runtime.RawExtension `json:"spec,omitempty"`
}

// ServiceAccountOverride is part of a ServiceAccount.
type ServiceAccountOverride struct {
	// The ServiceAccount's labels and annotations.
	// +optional
	Metadata Metadata `json:"metadata,omitzero"`

	// Secrets for pulling images.
	// +optional
	// +listType=atomic
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// Gives the pod a token for the Kubernetes API, as a sidecar may need.
	// +optional
	AutomountServiceAccountToken bool `json:"automountServiceAccountToken,omitempty"`
}
