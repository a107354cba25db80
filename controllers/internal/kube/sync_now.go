package kube

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// SyncNow is the latest value of the sync-now annotation that this process has acted on.
// A reconciler keeps one for each resource, and calls Observe in every reconcile. It copies
// Value to status.lastHandledSyncNow once work that began after At is done.
type SyncNow struct {
	Value string
	At    time.Time
}

// Observe takes up the annotation's value, and returns true once for each new one.
func (s *SyncNow) Observe(object client.Object, status *api.Status, now time.Time) bool {
	value := object.GetAnnotations()[api.SyncNowAnnotation]
	if value == "" || value == status.LastHandledSyncNow || value == s.Value {
		return false
	}
	*s = SyncNow{value, now}
	return true
}
