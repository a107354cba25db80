package controllers

import (
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// syncRequest is the latest value of the sync-now annotation that this process has acted on. A
// reconciler keeps one for each resource, calls notice on every pass, and copies value to
// Status.LastHandledSyncNow once work that began after at is done.
type syncRequest struct {
	value string
	at    time.Time
}

// syncNowOf is the view by which a watch tells that the annotation has changed.
func syncNowOf(o client.Object) any { return o.GetAnnotations()[api.SyncNowAnnotation] }

// unhandledSyncNow returns the annotation's value, unless the status has echoed it.
func unhandledSyncNow(o client.Object, status *api.Status) string {
	if value := o.GetAnnotations()[api.SyncNowAnnotation]; value != status.LastHandledSyncNow {
		return value
	}
	return ""
}

// notice is true once for each request.
func (r *syncRequest) notice(o client.Object, status *api.Status, now time.Time) bool {
	value := unhandledSyncNow(o, status)
	if value == "" || value == r.value {
		return false
	}
	*r = syncRequest{value, now}
	return true
}

// limitAge lowers the age that a list may have, so that none from before the request is used.
func (r syncRequest) limitAge(age time.Duration) time.Duration { return min(age, time.Since(r.at)) }

// syncedOnRequest reports whether every wanted place has had a visit since the latest sync-now request.
// wanted has the visits of those places. A pass that gets this far waits for no download.
func (p *pass) syncedOnRequest(wanted []visit) bool {
	request := p.memory.syncRequest
	return request.value != "" && !slices.ContainsFunc(wanted, func(v visit) bool { return !p.answered(v) || v.syncedOn != request })
}
