package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SupersededPolicy says what happens to the generations of a ConfigMap that a newer one has replaced.
//
// +kubebuilder:validation:Enum=Keep;Unlabel;Delete
type SupersededPolicy string

// The policies for superseded generations.
const (
	SupersededKeep    SupersededPolicy = "Keep"
	SupersededUnlabel SupersededPolicy = "Unlabel"
	SupersededDelete  SupersededPolicy = "Delete"
)

// GenerationSelector matches the generations of ConfigMaps by label.
//
// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",message="set matchLabels or matchExpressions: an empty selector would match every ConfigMap"
type GenerationSelector struct {
	metav1.LabelSelector `json:",inline"`

	// What happens to older generations. Keep, the default, never writes to them, so a revert is seen only
	// if your tool prunes. Unlabel removes one of the selected labels from them, so that applying one again
	// makes it the newest. Delete removes them once the newest is in Grafana.
	// +optional
	Superseded SupersededPolicy `json:"superseded,omitempty"`
}

// ConfigMapSelector picks the current generation among the ConfigMaps that match by label.
type ConfigMapSelector struct {
	GenerationSelector `json:",inline"`

	// The key to read. Optional when the ConfigMap has one key.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`

	// Limits the matches to one family: a name without its hash.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Family string `json:"family,omitempty"`

	// Limits the matches to the ConfigMaps with these names. A set fills it in for its members when
	// unrelated ConfigMaps have names that look like generations of one another.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:items:MaxLength=253
	Names []string `json:"names,omitempty"`
}

// ObjectSelector matches objects by label.
//
// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",message="set matchLabels or matchExpressions: an empty selector would match everything"
type ObjectSelector struct {
	metav1.LabelSelector `json:",inline"`
}

// SecretSelector picks the current generation among the Secrets in this namespace that match by label.
type SecretSelector struct {
	ObjectSelector `json:",inline"`

	// The key to read. Optional when the Secret has one key.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`

	// Limits the matches to one family: a name without its hash.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Family string `json:"family,omitempty"`

	// Limits the matches to the Secrets with these names.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:items:MaxLength=253
	Names []string `json:"names,omitempty"`
}

// KeyRef names one key of a ConfigMap or Secret in this namespace.
type KeyRef struct {
	// A name with a hash suffix is exact. A name without one also follows its hashed generations.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// The key to read. Optional when the object has one key.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`
}

// SecretRef names a Secret in this namespace.
type SecretRef struct {
	// A name with a hash suffix is exact. A name without one also follows its hashed generations.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// SecretKeyRef names one key of a Secret in this namespace.
type SecretKeyRef struct {
	SecretRef `json:",inline"`

	// The key to read.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}

// Choice records which generation a reference resolved to, so that a restart cannot change it.
type Choice struct {
	// The field of the spec that holds the reference.
	Field string `json:"field"`

	// The generation that won, whether or not its content is valid.
	// +optional
	Winner string `json:"winner,omitempty"`

	// The family that has held the key, where the reference names one.
	// +optional
	KeyHeldBy *KeyHolder `json:"keyHeldBy,omitempty"`

	// The newest ten generations that matched, newest first.
	// +optional
	// +listType=atomic
	Generations []Generation `json:"generations,omitempty"`

	// For an optional layer, the reference that it had when it last existed.
	// +optional
	PresentAs string `json:"presentAs,omitempty"`

	// When that layer disappeared. The last rendered content stays in use for the grace period from then.
	// +optional
	MissingSince *metav1.Time `json:"missingSince,omitempty"`

	// The current run of reverts between two generations.
	// +optional
	Flips *Flips `json:"flips,omitempty"`

	// What Argo CD or Flux last said about the generations. It is set only while there are several.
	// +optional
	Applier *ApplierVerdict `json:"applier,omitempty"`

	// Why a generation that Argo CD or Flux seems to want is not the winner.
	// +optional
	Doubt string `json:"doubt,omitempty"`
}

// ApplierVerdict holds while the applier's own status allows no conclusion, as after a dry run.
type ApplierVerdict struct {
	// The Application or Kustomization, as in "Application argocd/shop".
	Name string `json:"name"`

	// The objects that it doesn't want, and that would otherwise win or make the selector too wide.
	// +optional
	// +listType=atomic
	RuledOut []string `json:"ruledOut,omitempty"`

	// When the newest object in ruledOut was declared. One that is declared again later is no longer ruled out.
	// +optional
	RuledOutDeclaredAt *metav1.Time `json:"ruledOutDeclaredAt,omitempty"`

	// When Argo CD started its last sync, if it has since moved to another commit that needed none.
	// +optional
	OutdatedSyncStartedAt string `json:"outdatedSyncStartedAt,omitempty"`
}

// KeyHolder is a family that has been seen with a key.
type KeyHolder struct {
	// The name without its hash.
	Family string `json:"family"`

	// The key.
	Key string `json:"key"`
}

// Generation is one declaration of a ConfigMap or Secret.
type Generation struct {
	// The object's name.
	Name string `json:"name"`

	// The object's metadata.uid or, for a Secret, a hash of it.
	// +optional
	UID string `json:"uid,omitempty"`

	// When it was created or last applied with a change.
	// +optional
	DeclaredAt *metav1.Time `json:"declaredAt,omitempty"`

	// Set when a label that Hashboard removed is put back. It tells apart declarations within one second.
	// +optional
	Comeback string `json:"comeback,omitempty"`

	// Its place in the order is not known, as after a restore from backup.
	// +optional
	Uncertain bool `json:"uncertain,omitempty"`

	// It was declared in the same second as a neighbour in this list, and their order was not observed.
	// +optional
	Tied bool `json:"tied,omitempty"`
}

// Flips counts switches back and forth between two generations.
type Flips struct {
	// The generation that lost the last switch.
	Loser string `json:"loser"`

	// The number of switches in a row.
	Count int32 `json:"count"`

	// When the first of them happened.
	First metav1.Time `json:"first"`

	// When the last of them happened.
	Last metav1.Time `json:"last"`
}
