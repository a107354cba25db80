package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Change is one event of a watch.
type Change struct {
	// Before is nil for a new object, and After is nil for a deleted one.
	Before, After client.Object
	// Initial means that the object existed when the operator started.
	Initial bool
	// StateUnknown means that the watch missed the deletion, so Before may be out of date.
	StateUnknown bool
}

// Objects returns those of Before and After that exist.
func (c Change) Objects() []client.Object {
	return slices.DeleteFunc([]client.Object{c.Before, c.After}, func(o client.Object) bool { return o == nil })
}

// Name returns the object's name.
func (c Change) Name() types.NamespacedName { return client.ObjectKeyFromObject(c.Objects()[0]) }

// Changed reports whether the object was created or deleted, or has another value of a field.
func Changed[T any](c Change, field func(client.Object) T) bool {
	return c.Before == nil || c.After == nil || c.Before.GetUID() != c.After.GetUID() ||
		!equality.Semantic.DeepEqual(field(c.Before), field(c.After))
}

// GenerationChanged is true for an edit of the spec, and also when a deletion starts.
func (c Change) GenerationChanged() bool { return Changed(c, client.Object.GetGeneration) }

// LabelsChanged is true for an edit of the labels.
func (c Change) LabelsChanged() bool { return Changed(c, client.Object.GetLabels) }

// DeletedDespiteFinalizer reports that an object with our finalizer was deleted without waiting for it.
//
// The API server looks for finalizers once, as a delete begins. If ours is added in the next few milliseconds,
// the object is deleted all the same. This is false if a person removed the finalizer.
func (c Change) DeletedDespiteFinalizer() bool {
	return c.After == nil && !c.StateUnknown && !Terminating(c.Before) && controllerutil.ContainsFinalizer(c.Before, api.Finalizer)
}
