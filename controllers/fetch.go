package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
)

// maxDownloadRetry is how long a server that keeps failing is left alone.
const maxDownloadRetry = time.Minute

// errAwaitingDownload ends a job with no outcome. The download has the place visited again.
var errAwaitingDownload = fmt.Errorf("waiting for a download: %w", converge.ErrCancelled)

// fetch is the state of a resource's download. Every request runs in a goroutine of its
// own and wakes the resource, so a slow server holds up no pass and no Grafana's worker.
//
// There are two kinds of request. An update takes whatever the server has. A restore only brings
// the file in use back into the cache, after an eviction or a restart, and so never changes content.
type fetch struct {
	downloader *download.Downloader
	lifetime   context.Context
	logger     logr.Logger
	// wake asks for a pass, and with revisit for one that visits Grafana.
	wake func(revisit bool)
	// secrets identifies the spec and Secrets that request was made from. Only passes use it.
	secrets string

	mu sync.Mutex
	// Only passes change request and maxAge, so they read them without the lock.
	request download.Request
	maxAge  time.Duration
	// inUse is the last successful update. Its Revision is empty before the first.
	inUse api.DownloadStatus
	// checked is when the server last confirmed it, or else when this process took it from the status.
	checked time.Time

	// running numbers the request under way, and is 0 if there is none. started counts them.
	running, started int
	// awaited means that nothing can be said about the content until the next update has ended.
	awaited bool
	// fresh makes updates bypass the cache until one succeeds.
	fresh bool
	// revisit means that a job has ended with errAwaitingDownload.
	revisit bool

	// updateErr and restoreErr are why the last request of each kind failed.
	updateErr, restoreErr error
	failures              int
	retryAt               time.Time
	// other is what the server had in place of the file in use, while isReplaced is true.
	other download.Result
	// replaced is the last revision that was given up because it was needed and the server no longer had it.
	replaced string
}

// nextCheck is the first multiple of period after since that is later than checked.
// A restarted operator derives the same times, so no check has to be written to the status.
func nextCheck(since, checked time.Time, period time.Duration) time.Time {
	return since.Add((max(checked.Sub(since), 0)/period + 1) * period)
}

// setRequest takes the request that the spec and its Secrets now make.
func (f *fetch) setRequest(request download.Request, maxAge time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.maxAge = maxAge; request == f.request {
		return
	}
	// Other credentials may lead to other content, or to none.
	if f.request.AddressHash() == request.AddressHash() && !f.request.SameAccess(request) {
		f.inUse.Overdue = true
	}
	f.request = request
	f.startOver()
}

// refresh is for the sync-now annotation.
func (f *fetch) refresh() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inUse.Overdue, f.fresh = true, true
	f.startOver()
}

// startOver forgets earlier failures, and ignores the outcome of a request that is under way.
func (f *fetch) startOver() {
	f.running, f.awaited = 0, f.needsUpdate()
	f.updateErr, f.restoreErr, f.failures, f.retryAt = nil, nil, 0, time.Time{}
}

// fitsRequest is false if the file in use is from another address, or lacks the checksum that is asked for.
func (f *fetch) fitsRequest() bool {
	return f.inUse.AddressHash == f.request.AddressHash() && f.request.Admits(f.inUse.Revision)
}

func (f *fetch) needsUpdate() bool { return !f.fitsRequest() || f.inUse.Overdue }

// isReplaced reports whether the file in use is known to be gone from the server.
func (f *fetch) isReplaced() bool { return errors.Is(f.restoreErr, download.ErrReplaced) }

// advance starts what is due. It returns the revision to use, and when a pass is due again.
// While the error has the reason Progressing, it is too early to say.
func (f *fetch) advance(now time.Time) (revision string, due time.Time, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.maxAge > 0 && !f.needsUpdate() && !f.request.Immutable() {
		due = nextCheck(f.inUse.Since.Time, f.checked, max(f.maxAge, time.Second))
	}
	checkIsDue := !due.IsZero() && !now.Before(due)

	switch retry := f.needsUpdate() || f.restoreErr != nil && !f.isReplaced(); {
	case f.running != 0:
		due = time.Time{}
	case checkIsDue, f.needsUpdate() && !now.Before(f.retryAt):
		f.update()
		due = time.Time{}
	case retry && !now.Before(f.retryAt):
		f.restore()
		due = time.Time{}
	case retry && (due.IsZero() || f.retryAt.Before(due)):
		due = f.retryAt
	}
	if f.awaited {
		return "", due, f.downloading()
	}
	return f.inUse.Revision, due, f.updateErr
}

func (f *fetch) downloading() error {
	return fault.New(api.ReasonProgressing, "downloading %s", f.request)
}

// errLost means that a file has left the cache, and that an attempt to restore it has failed.
var errLost = errors.New("the file cannot be restored")

// missFile is for a file in use that has left the cache. It starts a restore and returns
// errAwaitingDownload, or returns errLost. A job that calls it is repeated after the restore.
func (f *fetch) missFile(byJob bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.restoreErr != nil && !f.downloader.Has(f.inUse.Revision) {
		return errLost
	}
	f.revisit = f.revisit || byJob
	f.restore()
	return errAwaitingDownload
}

// errFileGone is the failure of work that needs a lost file, when the server has another in its place.
var errFileGone = errors.New("the file in use is gone")

// needFile is for work that can't do without a lost file. It returns errAwaitingDownload, or why the file can't be had.
// A server that has another file is asked again only from here, with backoff, so it is left alone while nothing needs the file.
func (f *fetch) needFile(byJob bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.restoreErr == nil, f.downloader.Has(f.inUse.Revision), f.isReplaced() && !time.Now().Before(f.retryAt):
		f.revisit = f.revisit || byJob
		f.restore()
		return errAwaitingDownload
	case f.isReplaced():
		return fault.New(api.ReasonDownloadFailed, "%w from %s, which has other content now; put it back, or give the annotation %s a new value to take the new one",
			errFileGone, f.request, api.SyncNowAnnotation)
	}
	return f.restoreErr
}

// alternative returns the file that the server has in place of the one in use, and when it may be asked again.
func (f *fetch) alternative() (other download.Result, retryAt time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.other, f.retryAt
}

// giveUpFor makes another file the one in use.
func (f *fetch) giveUpFor(other download.Result) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replaced = f.inUse.Revision
	f.use(other)
	f.startOver()
}

func (f *fetch) update() {
	request, fresh := f.request, f.fresh
	f.start(func() (settle func() error) {
		var result download.Result
		var err error
		if fresh {
			result, _, err = f.downloader.FetchFresh(f.lifetime, request)
		} else {
			// The cache may have what another resource downloaded long ago, so the server has to confirm it.
			result, _, err = f.downloader.Fetch(f.lifetime, request, time.Nanosecond)
		}
		return func() error {
			f.updated(result, err)
			return err
		}
	})
}

func (f *fetch) updated(result download.Result, err error) {
	f.awaited = false
	if err != nil {
		// A file that doesn't fit the request is asked for again anyway, and a revert of the spec should end that.
		f.updateErr, f.inUse.Overdue = err, f.inUse.Overdue || f.fitsRequest()
		return
	}
	if result.Revision == f.replaced {
		f.replaced = ""
	}
	// Jobs that failed for want of the file can succeed now.
	f.revisit = f.revisit || f.updateErr != nil || f.restoreErr != nil
	f.use(result)
}

func (f *fetch) use(result download.Result) {
	if address := f.request.AddressHash(); f.inUse.AddressHash != address || f.inUse.Revision != result.Revision {
		f.inUse.AddressHash, f.inUse.Revision, f.inUse.Since = address, result.Revision, metav1.NewTime(result.At).Rfc3339Copy()
	}
	f.inUse.Version, f.inUse.Overdue = result.Version, false
	f.checked, f.fresh, f.updateErr, f.restoreErr = result.At, false, nil, nil
}

func (f *fetch) restore() {
	request, inUse := f.request, f.inUse
	if !f.fitsRequest() {
		return // the spec has changed, and the next pass starts an update
	}
	f.start(func() (settle func() error) {
		other, err := f.downloader.Restore(f.lifetime, request, inUse.Revision, inUse.Version)
		return func() error {
			if f.restoreErr == nil && err != nil {
				f.logger.Info("The downloaded file in use can't be had again, so drift can't be corrected", "address", request.String(), "cause", err.Error())
			}
			f.revisit = f.revisit || f.restoreErr != nil && err == nil
			f.other, f.restoreErr = other, err
			return err
		}
	})
}

// start runs a request, unless one is under way. It needs the lock held, and holds it again
// to call settle, which notes the outcome and returns the failure to back off from.
func (f *fetch) start(request func() (settle func() error)) {
	if f.running != 0 {
		return
	}
	f.started++
	f.running = f.started
	go func(number int) {
		settle := request()
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.running == number {
			failures := f.failures
			f.running, f.failures, f.retryAt = 0, 0, time.Time{}
			if settle() != nil {
				f.failures, f.retryAt = failures+1, time.Now().Add(min(time.Second<<min(failures, 10), maxDownloadRetry))
			}
		}
		f.wake(f.revisit)
		f.revisit = false
	}(f.started)
}

// status returns the file in use, or nil before there is one.
func (f *fetch) status() *api.DownloadStatus {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.inUse.Revision == "" {
		return nil
	}
	return new(f.inUse)
}

// gaveUp reports whether a revision was replaced because it was needed and lost.
func (f *fetch) gaveUp(revision string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.replaced == revision
}
