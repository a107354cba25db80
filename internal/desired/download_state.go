package desired

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
)

// maxDownloadRetry is the longest wait between requests to a server that keeps failing.
const maxDownloadRetry = time.Minute

var (
	// ErrAwaitingDownload ends a task with no result. The resource is synced again when the download is done.
	ErrAwaitingDownload = errors.New("waiting for a download")
	// errFileReplaced means that the file in use is needed, and that the server has another in its place.
	errFileReplaced = errors.New("the file in use is gone")
)

// downloadState tracks one resource's download. Every request runs in a goroutine of its own and then
// calls notify, so that a slow server holds up neither a reconcile nor a Grafana's worker.
//
// There are two kinds of request. An update takes whatever the server has. A restore only brings
// the file in use back into the cache, after an eviction or a restart, and so never changes content.
type downloadState struct {
	downloader *download.Downloader
	lifetime   context.Context
	logger     logr.Logger
	notify     func(recheck bool)
	// fingerprint identifies the spec and the Secrets that request was made from. Only reconciles use it.
	fingerprint string

	mu sync.Mutex
	// Only reconciles change request and maxAge, so they may read them without the lock.
	request download.Request
	maxAge  time.Duration
	// inUse is the last successful update. Its Revision is empty before the first.
	inUse api.DownloadStatus
	// checked is when the server last confirmed the file, or else when this process read it from the status.
	checked time.Time

	// started counts the requests. running is the number of the one under way, or 0.
	started, running int
	// undecided means that nothing can be said about the content until the next update has ended.
	undecided bool
	// bypassCache applies to updates until one succeeds.
	bypassCache bool
	// recheck means that a task has ended for want of the file, and has to be repeated.
	recheck bool

	// updateErr and restoreErr are why the last request of each kind failed.
	updateErr, restoreErr error
	// retryAt is zero unless the last request failed.
	retryAt time.Time
	backoff wait.Backoff
	// other is the file that the server has in place of the one in use, while isReplaced is true.
	other download.Result
	// givenUp is the last revision that switchTo replaced.
	givenUp string
}

// setRequest takes the request that the spec and its Secrets now make.
func (d *downloadState) setRequest(request download.Request, maxAge time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.maxAge = maxAge; request == d.request {
		return
	}
	// Other credentials may lead to other content, or to none.
	if d.request.AddressHash() == request.AddressHash() && !d.request.SameFileAndCredentials(request) {
		d.inUse.Overdue = true
	}
	d.request = request
	d.startOver()
}

// refresh has the file downloaded anew, for the sync-now annotation.
func (d *downloadState) refresh() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inUse.Overdue, d.bypassCache = true, true
	d.startOver()
}

// advance starts the request that is due, if any. It returns the revision to use, and when to call it again.
func (d *downloadState) advance(now time.Time) (revision string, due time.Time, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.maxAge > 0 && !d.needsUpdate() && !d.request.Immutable() {
		due = nextCheck(d.inUse.Since.Time, d.checked, max(d.maxAge, time.Second))
	}
	checkIsDue := !due.IsZero() && !now.Before(due)

	switch retry := d.needsUpdate() || d.restoreErr != nil && !d.isReplaced(); {
	case d.running != 0:
		due = time.Time{}
	case checkIsDue, d.needsUpdate() && !now.Before(d.retryAt):
		d.startUpdate()
		due = time.Time{}
	case retry && !now.Before(d.retryAt):
		d.startRestore()
		due = time.Time{}
	case retry && (due.IsZero() || d.retryAt.Before(due)):
		due = d.retryAt
	}
	if d.undecided {
		return "", due, ErrAwaitingDownload
	}
	return d.inUse.Revision, due, d.updateErr
}

// nextCheck is the first multiple of period after since that is later than checked.
// A restarted operator derives the same times, so no check has to be written to the status.
func nextCheck(since, checked time.Time, period time.Duration) time.Time {
	return since.Add((max(checked.Sub(since), 0)/period + 1) * period)
}

// restoreFile has the file in use downloaded again, and returns true if the caller should wait for that.
// It returns false if an attempt has failed already. With byTask, the resource is synced again after the restore.
func (d *downloadState) restoreFile(byTask bool) (wait bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.restoreErr != nil && !d.downloader.Has(d.inUse.Revision) {
		return false
	}
	d.recheck = d.recheck || byTask
	d.startRestore()
	return true
}

// requireFile is for work that can't do without the file in use. It returns ErrAwaitingDownload, or why the file can't be had.
// A server that has replaced the file is asked again only from here, so it is left alone while nothing needs the file.
func (d *downloadState) requireFile(byTask bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.restoreErr == nil, d.downloader.Has(d.inUse.Revision), d.isReplaced() && !time.Now().Before(d.retryAt):
		d.recheck = d.recheck || byTask
		d.startRestore()
		return ErrAwaitingDownload
	case d.isReplaced():
		return fault.New(api.ReasonDownloadFailed, "%w from %s, which has other content now; put it back, or give the annotation %s a new value to take the new one",
			errFileReplaced, d.request, api.SyncNowAnnotation)
	}
	return d.restoreErr
}

// replacement returns the file that the server has in place of the one in use, and when the server may be asked again.
func (d *downloadState) replacement() (other download.Result, retryAt time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.other, d.retryAt
}

// switchTo gives up the file in use for another.
func (d *downloadState) switchTo(other download.Result) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.givenUp = d.inUse.Revision
	d.use(other)
	d.startOver()
}

func (d *downloadState) report() *downloadReport {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.inUse.Revision == "" {
		return &downloadReport{givenUp: d.givenUp}
	}
	return &downloadReport{new(d.inUse), d.givenUp}
}
