package v1beta1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Set is a kind that selects objects by label, and keeps a resource for each thing that they declare. Those resources are its members.
//
// +kubebuilder:object:generate=false
type Set interface {
	metav1.Object
	runtime.Object
	// GetSyncSpec returns the settings that the members inherit.
	GetSyncSpec() *SyncSpec
	GetSetStatus() *SetStatus
	GetNamespaceSelector() *metav1.LabelSelector
	// Grace is how long a member stays after all generations of its ConfigMap have gone.
	Grace() time.Duration
}

// SourceMatch picks some of the keys that a set reads. A field that is omitted matches all. In each,
// * stands for any text and ? for one character.
type SourceMatch struct {
	// The name of the ConfigMap or other object, without its hash.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9*?]+$`
	Name string `json:"name,omitempty"`

	// Its namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-a-z0-9*?]+$`
	Namespace string `json:"namespace,omitempty"`

	// The key in it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9*?]+$`
	Key string `json:"key,omitempty"`
}

// SetStatus counts a set's members.
type SetStatus struct {
	Status `json:",inline"`

	// The number of resources that the selected objects declare.
	// +optional
	Members int32 `json:"members"`

	// How many of them are Ready.
	// +optional
	Ready int32 `json:"ready"`

	// How many of them have failed.
	// +optional
	Failed int32 `json:"failed"`

	// The number of keys that were skipped because they clearly hold something else.
	// +optional
	Skipped int32 `json:"skipped"`

	// The number of members that are no longer declared and not yet removed.
	// +optional
	Leaving int32 `json:"leaving"`

	// The first twenty failures.
	// +optional
	// +listType=atomic
	Failures []MemberFailure `json:"failures,omitempty"`

	// The members that are no longer declared, and since when.
	// +optional
	// +listType=atomic
	Missing []MissingMember `json:"missing,omitempty"`

	// When a member last went missing or came back. Removals wait until such changes have stopped.
	// +optional
	MissingChangedAt *metav1.Time `json:"missingChangedAt,omitempty"`
}

// MemberFailure says why one member isn't Ready.
type MemberFailure struct {
	// The member's resource, or what declares it if it has none yet.
	Name string `json:"name"`

	// The reason of its Ready condition.
	Reason string `json:"reason"`

	// The message of its Ready condition.
	Message string `json:"message"`

	// The object that declares the member, as in "ConfigMap shop/dashboards", if that is known.
	// +optional
	Source string `json:"source,omitempty"`
}

// MissingMember is a member whose key or ConfigMap has gone.
type MissingMember struct {
	// The member's resource.
	Name string `json:"name"`

	// When its key or ConfigMap was first found missing.
	Since metav1.Time `json:"since"`

	// The member is part of a mass removal. It stays until that is confirmed or it is declared again.
	// +optional
	Held bool `json:"held,omitempty"`
}
