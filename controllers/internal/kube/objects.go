package kube

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/source"
)

// Metadata returns an empty object that stands for the metadata of a source, or of any other kind in the core group.
func Metadata(kind string) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(source.GroupVersionKind(kind))
	return object
}

// Terminating reports whether an object is being deleted.
func Terminating(object client.Object) bool { return object.GetDeletionTimestamp() != nil }

// Version returns an object's resourceVersion as a number. A reconciler compares it with the
// version of its last write, so as not to act on a cached copy from before that write.
func Version(object client.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // always a number
	return version
}

// ParseName reads namespace/name. Text of another form gives a name with no namespace.
func ParseName(text string) types.NamespacedName {
	name, _ := toolscache.ParseObjectName(text)
	return name.AsNamespacedName()
}
