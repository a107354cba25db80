package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"hashboard.dev/hashboard/internal/fault"
)

// controllerOptions retries a failed pass at least every longestWait. No watch shows a right being
// granted or a webhook coming back, and the default backoff grows to 16 minutes.
func (o *operator) controllerOptions(longestWait time.Duration) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: o.Workers, ReconciliationTimeout: passTimeout,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](firstRetry, longestWait),
	}
}

// afterFailedPass has an error that ended a pass written to the status, and the pass retried.
// If the status can't be written either, an Event tells of it.
func (o *operator) afterFailedPass(ctx context.Context, object client.Object, err error, writeStatus func(verdict) error) (ctrl.Result, error) {
	if outOfDate(err) || o.isGone(ctx, object, err) {
		return ctrl.Result{RequeueAfter: retrySoon}, nil
	}
	err = fault.Stable(err)
	if refused := writeStatus(failed(err)); refused != nil && !outOfDate(refused) {
		o.event(object, corev1.EventTypeWarning, fault.Reason(err), err.Error())
	}
	return ctrl.Result{}, err
}

// outOfDate reports that a write lost a race with another. It goes by the reason, as a
// webhook can refuse every write with the same status code.
func outOfDate(err error) bool {
	reason := apierrors.ReasonForError(err)
	return reason == metav1.StatusReasonConflict || reason == metav1.StatusReasonAlreadyExists
}

// afterFailedWrite retries quietly where our copy was merely out of date. Any other error
// is logged and retried with backoff. That includes a 404, which may last; see isGone.
func afterFailedWrite(err error) (ctrl.Result, error) {
	if outOfDate(err) {
		return ctrl.Result{RequeueAfter: retrySoon}, nil
	}
	return ctrl.Result{}, err
}

// isGone reports whether a write to object failed because the object has been deleted.
// It asks the API server, since a webhook or a CRD without a status also answers 404.
func (o *operator) isGone(ctx context.Context, object client.Object, err error) bool {
	return apierrors.IsNotFound(err) &&
		apierrors.IsNotFound(o.live.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopyObject().(client.Object)))
}
