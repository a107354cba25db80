// Package source resolves a reference to a ConfigMap or Secret to the bytes of its current generation. A generation
// is one ConfigMap with a hash suffix, and its family is all generations of the same name. The choice uses
// metadata. Bodies are read only for the winner, and when names do not show which objects are its generations.
package source

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
)

// The kinds of object that hold content.
const (
	ConfigMap = "ConfigMap"
	Secret    = "Secret"
	// PrometheusRule is read only by a GrafanaProvisioningSet. Its body has its spec under the key RulesKey.
	PrometheusRule = "PrometheusRule"
)

// RulesKey is the only key of a PrometheusRule's body.
const RulesKey = "spec"

// PrometheusRules is the resource of the kind PrometheusRule.
var PrometheusRules = schema.GroupVersionResource{Group: "monitoring.coreos.com", Version: "v1", Resource: "prometheusrules"}

// GroupVersionKind returns the API type of a kind that holds content, or of any other kind in the core group.
func GroupVersionKind(kind string) schema.GroupVersionKind {
	if kind == PrometheusRule {
		return PrometheusRules.GroupVersion().WithKind(kind)
	}
	return corev1.SchemeGroupVersion.WithKind(kind)
}

// FieldManager is the name under which the operator writes to Kubernetes.
const FieldManager = "hashboard"

// Object is the metadata of a ConfigMap or Secret that is needed to choose among generations.
type Object struct {
	Kind, Namespace, Name, UID string
	Family                     string
	Labels                     labels.Set
	Terminating                bool
	// Annotated means that Family comes from the annotation, and not from the name.
	Annotated bool
	// salt is a Secret's metadata.uid. Only readers of the Secret may know it, so UID and the status hold a hash of it.
	salt string

	// Version is the resourceVersion, which grows with every write.
	Version uint64
	// Declared is when the object was created or last changed by an apply, in whole seconds.
	Declared time.Time
	// Relabelled is set when a label that the operator removed has been put back. It has a new value each time.
	Relabelled string
	// Sequence is the Version in the watch event that declared the object, or 0 if no such event was seen.
	Sequence uint64
	// SeenLate means that the object was written to again before it was first seen, as after a broken watch, so
	// Sequence may be too high.
	SeenLate bool
	// WrittenSinceDeclared means that the object was written to after it was declared, so Version does not show the order.
	WrittenSinceDeclared bool
	// Restored means that Declared is the time of a restore from backup.
	Restored bool
	// HoldsKey means that the object has the reference's key. It is set only when a selector matches several families.
	HoldsKey bool
	// Verdict is what Argo CD or Flux says about the object. Only Catalog.Candidates sets it.
	Verdict applier.Verdict
}

// ID identifies the object in an applier's status.
func (o Object) ID() applier.ID {
	return applier.ID{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// String names the object as in "ConfigMap shop/dashboards". An object from a file may have no namespace.
func (o Object) String() string { return o.Kind + " " + path.Join(o.Namespace, o.Name) }

// Declaration changes each time that the object is declared.
func (o Object) Declaration() string { return fmt.Sprint(o.UID, o.Declared.Unix(), o.Relabelled) }

const kustomizeHash = `[2456789bcdfghkmt]{10}`

// hashSuffix matches kustomize's hash, or the hex digest that Helm charts and Pulumi append.
var hashSuffix = regexp.MustCompile(`-(` + kustomizeHash + `|[0-9a-f]{8,})$`)

// Family returns a name without its hash suffix.
func Family(name string) string {
	return hashSuffix.ReplaceAllLiteralString(name, "")
}

// Describe reads an object's metadata.
func Describe(kind string, meta metav1.Object) Object {
	o := Object{
		Kind:        kind,
		Namespace:   meta.GetNamespace(),
		Name:        meta.GetName(),
		UID:         string(meta.GetUID()),
		Family:      meta.GetAnnotations()[api.FamilyAnnotation],
		Labels:      meta.GetLabels(),
		Terminating: meta.GetDeletionTimestamp() != nil,
		Declared:    meta.GetCreationTimestamp().Time,
	}
	if kind == Secret && o.UID != "" {
		o.salt, o.UID = o.UID, fmt.Sprintf("%.16x", sha256.Sum256([]byte(o.UID)))
	}
	if o.Annotated = o.Family != ""; !o.Annotated {
		o.Family = Family(o.Name)
	}
	o.Version, _ = strconv.ParseUint(meta.GetResourceVersion(), 10, 64) // an object from a file has no version
	note := readUnlabelNote(meta)
	if o.Labels.Has(note.Label) {
		o.Relabelled = note.Version
	}
	o.readManagedFields(meta.GetManagedFields(), note.Label)
	return o
}

func (o *Object) readManagedFields(entries []metav1.ManagedFieldsEntry, removedLabel string) {
	created := o.Declared
	var writes []time.Time
	for _, entry := range entries {
		if entry.Time == nil || entry.Manager == FieldManager {
			continue
		}
		writes = append(writes, entry.Time.Time)
		if entry.Time.After(o.Declared) && declares(entry, removedLabel) {
			o.Declared = entry.Time.Time
		}
	}

	sinceDeclared, olderThanObject := 0, false
	for _, at := range writes {
		if !at.Before(o.Declared) {
			sinceDeclared++
		}
		o.WrittenSinceDeclared = o.WrittenSinceDeclared || at.After(o.Declared) || sinceDeclared > 1
		olderThanObject = olderThanObject || created.Sub(at) > time.Minute
	}
	o.Restored = o.Declared.Equal(created) && (olderThanObject || o.Labels.Has("velero.io/restore-name"))
}

// declares reports whether a managedFields entry belongs to the tool that applies the object, or to whoever put the
// removed label back. Annotating or editing an object by hand does not declare it.
func declares(entry metav1.ManagedFieldsEntry, removedLabel string) bool {
	var owned struct {
		Data       *struct{} `json:"f:data"`
		BinaryData *struct{} `json:"f:binaryData"`
		StringData *struct{} `json:"f:stringData"`
		Metadata   struct {
			Labels      map[string]*struct{} `json:"f:labels"`
			Annotations map[string]*struct{} `json:"f:annotations"`
		} `json:"f:metadata"`
	}
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
		return false
	}
	applies := entry.Operation == metav1.ManagedFieldsOperationApply ||
		owned.Metadata.Annotations["f:"+corev1.LastAppliedConfigAnnotation] != nil
	ownsContent := owned.Data != nil || owned.BinaryData != nil || owned.StringData != nil
	return applies && ownsContent || owned.Metadata.Labels["f:"+removedLabel] != nil
}

var keptAnnotations = append([]string{api.FamilyAnnotation, api.SupersededAnnotation}, applier.Annotations...)

// TrimAnnotations drops the annotations that neither Describe nor package applier reads. The last-applied one
// holds a copy of the body, which must stay out of the cache.
func TrimAnnotations(meta metav1.Object) {
	var kept map[string]string
	for _, name := range keptAnnotations {
		if value, ok := meta.GetAnnotations()[name]; ok {
			kept = labels.Merge(kept, labels.Set{name: value})
		}
	}
	meta.SetAnnotations(kept)
}

// declaredSince reports whether the object has been declared again since its previous state, before.
func (o Object) declaredSince(before Object) bool {
	return o.UID != before.UID || o.Declared.After(before.Declared) ||
		o.Relabelled != "" && o.Relabelled != before.Relabelled
}

func names(objects []Object) []string {
	result := make([]string, len(objects))
	for i, o := range objects {
		result[i] = o.Name
	}
	return result
}

// without returns a copy of objects that leaves some out.
func without(objects, left []Object) []Object {
	leftNames := sets.New(names(left)...)
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return leftNames.Has(o.Name) })
}
