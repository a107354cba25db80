package kube

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"hashboard.dev/hashboard/internal/requeue"
)

// ReconcileTimeout is how long one reconcile may take.
const ReconcileTimeout = time.Minute

// ControllerOptions retries a failed reconcile at least every longestWait. The default backoff grows
// to 16 minutes, and no watch shows that a right has been granted or that a webhook is back.
func ControllerOptions[Request comparable](workers int, longestWait time.Duration) controller.TypedOptions[Request] {
	return controller.TypedOptions[Request]{
		MaxConcurrentReconciles: workers, ReconciliationTimeout: ReconcileTimeout,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[Request](requeue.FirstRetry, longestWait),
	}
}
