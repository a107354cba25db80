// Package source turns a reference to a ConfigMap or Secret into the bytes of
// its current generation. Choosing looks at metadata alone; bodies are read
// only for the winner, and where names don't show which objects are its generations.
package source

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// The kinds of object that hold content.
const (
	ConfigMap = "ConfigMap"
	Secret    = "Secret"
)

// FieldManager is the name under which the operator writes to Kubernetes.
const FieldManager = "hashboard"

// Object is what choosing needs to know about a ConfigMap or Secret.
type Object struct {
	Kind, Namespace, Name, UID string
	Family                     string
	Labels                     labels.Set
	Terminating                bool
	// Annotated means that Family comes from the annotation, and not from the name.
	Annotated bool
	// salt is a Secret's real uid. Only those who may read the Secret know it, so it stays out of UID and the status.
	salt string

	// Version is the resourceVersion, which grows with every write of any sort.
	Version uint64
	// Declared is when it was created or last applied with a change, to the second.
	Declared time.Time
	// Comeback is set once a label that we removed is back, and differs each time.
	Comeback string
	// Sequence is the Version at which we watched it being declared, or 0 if we weren't looking.
	Sequence uint64
	// Late means that we first saw it already touched, as after a broken watch, so Sequence may be too high.
	Late bool
	// Touched means that someone wrote to it after it was declared, so Version says nothing of order.
	Touched bool
	// Restored means that Declared is the time of a restore from backup.
	Restored bool
	// HoldsKey is filled in only where families have to be told apart.
	HoldsKey bool
}

const kustomizeHash = `[2456789bcdfghkmt]{10}`

// kustomize's hash, or the hex digest that Helm charts and Pulumi append.
var hashSuffix = regexp.MustCompile(`-(` + kustomizeHash + `|[0-9a-f]{8,})$`)

// Family is a name without its hash suffix.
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
	// An object from a file has no version, and a user may have mangled the note. Zero values do.
	o.Version, _ = strconv.ParseUint(meta.GetResourceVersion(), 10, 64)
	var note unlabelNote
	_ = json.Unmarshal([]byte(meta.GetAnnotations()[api.SupersededAnnotation]), &note)
	if o.Labels.Has(note.Label) {
		o.Comeback = note.Version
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
		o.Touched = o.Touched || at.After(o.Declared) || sinceDeclared > 1
		olderThanObject = olderThanObject || created.Sub(at) > time.Minute
	}
	o.Restored = o.Declared.Equal(created) && (olderThanObject || o.Labels.Has("velero.io/restore-name"))
}

// declares tells the tool that applies an object from someone who annotates or
// edits it by hand. Whoever puts our removed label back counts too.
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

// Slim drops the annotations that Describe doesn't read. The last-applied one
// holds a copy of the body, which must stay out of the cache.
func Slim(meta metav1.Object) {
	var kept map[string]string
	for _, name := range []string{api.FamilyAnnotation, api.SupersededAnnotation} {
		if value, ok := meta.GetAnnotations()[name]; ok {
			kept = labels.Merge(kept, labels.Set{name: value})
		}
	}
	meta.SetAnnotations(kept)
}

// declaredSince reports whether o is a later declaration than before, the same object as last seen.
func (o Object) declaredSince(before Object) bool {
	return o.UID != before.UID || o.Declared.After(before.Declared) ||
		o.Comeback != "" && o.Comeback != before.Comeback
}

func names(objects []Object) []string {
	result := make([]string, len(objects))
	for i, o := range objects {
		result[i] = o.Name
	}
	return result
}
