package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MirrorLabel marks a resource that stands for an object of grafana-operator's, its original. The value is a MirrorState.
const MirrorLabel = "hashboard.dev/mirror"

// MirrorManager is the field manager that writes mirrors.
const MirrorManager = "hashboard-mirror"

// MirrorState says how a mirror relates to its original.
type MirrorState string

const (
	// MirrorActive follows its original.
	MirrorActive MirrorState = "Active"
	// MirrorUnserved is suspended, because the flags no longer cover its original.
	MirrorUnserved MirrorState = "Unserved"
	// MirrorContested is suspended, because grafana-operator serves its original too.
	MirrorContested MirrorState = "Contested"
	// MirrorKept has lost its original with the CRD, and goes on as an ordinary resource.
	MirrorKept MirrorState = "Kept"
	// MirrorRemoved is being deleted, because its original was.
	MirrorRemoved MirrorState = "Removed"
)

// MirrorStateOf returns the value of MirrorLabel, or "".
func MirrorStateOf(resource metav1.Object) MirrorState {
	return MirrorState(resource.GetLabels()[MirrorLabel])
}

// IsMirror is false for a resource whose manifest was copied from a mirror, label and all.
func IsMirror(resource metav1.Object) bool {
	written := slices.ContainsFunc(resource.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == MirrorManager })
	return MirrorStateOf(resource) != "" && (written || !IsApplied(resource))
}

// IsApplied reports whether a manifest has been applied to a mirror: on the server side, on the client side, or by Helm.
func IsApplied(mirror metav1.Object) bool {
	annotations := mirror.GetAnnotations()
	return annotations[corev1.LastAppliedConfigAnnotation] != "" || annotations["meta.helm.sh/release-name"] != "" ||
		slices.ContainsFunc(mirror.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Operation == metav1.ManagedFieldsOperationApply && Manages(entry, "spec")
		})
}

// Manages reports whether a field manager has set a field of this name, at any depth.
func Manages(entry metav1.ManagedFieldsEntry, field string) bool {
	return entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:`+field+`"`)
}

// OutlivesDeletion reports that a resource is a mirror whose object must stay in Grafana if the resource is deleted.
// It goes by what is stored on the mirror, so that every shard comes to the same answer.
func OutlivesDeletion(resource metav1.Object) bool {
	state := MirrorStateOf(resource)
	return IsMirror(resource) && state != MirrorKept && (state != MirrorRemoved || IsApplied(resource))
}
