package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/requeue"
)

// HandleError returns the result of a reconcile that ended in err. A lost race is retried quietly. Any other error
// is retried with backoff, and shown in the Ready condition through writeReady or, if that fails too, in an Event.
func (c *Cluster) HandleError(ctx context.Context, object client.Object, err error, writeReady func(Condition) error) (ctrl.Result, error) {
	if LostRace(err) || c.IsGone(ctx, object, err) {
		return ctrl.Result{RequeueAfter: requeue.AfterStaleCache}, nil
	}
	err = fault.Stable(err)
	if writeErr := writeReady(Failed(err)); writeErr != nil && !LostRace(writeErr) {
		c.Warn(object, err)
	}
	return ctrl.Result{}, err
}

// LostRace reports that a write failed because another came first. It goes by the reason,
// since a webhook can refuse every write with the same status code.
func LostRace(err error) bool {
	reason := apierrors.ReasonForError(err)
	return reason == metav1.StatusReasonConflict || reason == metav1.StatusReasonAlreadyExists
}

// IsGone reports whether a write to object failed because the object has been deleted.
// It asks the API server, since a webhook or a CRD without a status also answers 404.
func (c *Cluster) IsGone(ctx context.Context, object client.Object, err error) bool {
	return apierrors.IsNotFound(err) &&
		apierrors.IsNotFound(c.APIReader.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object)))
}
