package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RetentionPolicy says what happens to a PVC when its Grafana is deleted.
//
// +kubebuilder:validation:Enum=Retain;Delete
type RetentionPolicy string

// The retention policies.
const (
	RetentionRetain RetentionPolicy = "Retain"
	RetentionDelete RetentionPolicy = "Delete"
)

// Storage is the PersistentVolumeClaim (PVC) that holds Grafana's data: <name>-pvc, or one of the user's.
//
// +kubebuilder:validation:XValidation:rule="!has(self.existingClaim) || !(has(self.metadata) || has(self.spec) || has(self.retentionPolicy) || has(self.replaceClaimUID))",message="an existingClaim is only mounted: remove metadata, spec, retentionPolicy and replaceClaimUID"
type Storage struct {
	// An existing PVC to mount instead of <name>-pvc. The operator never writes to it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ExistingClaim string `json:"existingClaim,omitempty"`

	// The PVC's labels and annotations.
	// +optional
	Metadata Metadata `json:"metadata,omitzero"`

	// The PVC's spec. Once the PVC exists it can only grow; any other change is reported and not made.
	// +optional
	Spec ClaimSpec `json:"spec,omitzero"`

	// What happens to the PVC when this resource is deleted. Retain, the default, keeps it and the admin
	// credentials. Removing persistentVolumeClaim keeps them under either policy.
	// +optional
	RetentionPolicy RetentionPolicy `json:"retentionPolicy,omitempty"`

	// Deletes the PVC that has this metadata.uid, with all its data, and creates a new one. The new PVC has
	// another uid, so this acts only once.
	// +optional
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	ReplaceClaimUID string `json:"replaceClaimUID,omitempty"`
}

// ClaimSpec is part of a PVC's spec. Omitted fields are not compared with an existing PVC.
type ClaimSpec struct {
	// How the volume may be mounted. Omitted, a new PVC is ReadWriteOnce.
	// +optional
	// +listType=set
	// +kubebuilder:validation:items:Enum=ReadWriteOnce;ReadWriteOncePod;ReadWriteMany
	AccessModes []corev1.PersistentVolumeAccessMode `json:"accessModes,omitempty"`

	// The size of the volume.
	// +optional
	Resources ClaimResources `json:"resources,omitzero"`

	// The StorageClass. Omitted, it is the cluster's default; "" is none.
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`

	// The PersistentVolume to bind to. Leave it out unless you made that volume yourself.
	// +optional
	VolumeName string `json:"volumeName,omitempty"`

	// Limits, by label, the volumes that the PVC may bind to.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// A snapshot or another PVC to fill a new PVC from.
	// +optional
	DataSource *corev1.TypedLocalObjectReference `json:"dataSource,omitempty"`

	// Like dataSource, and also accepts a volume populator.
	// +optional
	DataSourceRef *corev1.TypedLocalObjectReference `json:"dataSourceRef,omitempty"`
}

// ClaimResources is the size of a volume.
type ClaimResources struct {
	// The minimum size of the volume.
	// +optional
	Requests ClaimRequests `json:"requests,omitzero"`
}

// ClaimRequests is the minimum size of a volume.
type ClaimRequests struct {
	// A size such as 20Gi. Omitted, a new PVC asks for 10Gi.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : self.matches('^[0-9.]{1,18}([KMGTP]i|[kMGTP])?$') && self.matches('[1-9]')",message="must be a size such as 20Gi"
	Storage *resource.Quantity `json:"storage,omitempty"`
}
