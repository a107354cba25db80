package desired

import (
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/requeue"
)

// The caller of every method in this file holds the downloadState's lock.

// matchesRequest is false if the file in use is from another address, or lacks the checksum that the spec asks for.
func (d *downloadState) matchesRequest() bool {
	return d.inUse.AddressHash == d.request.AddressHash() && d.request.MatchesChecksum(d.inUse.Revision)
}

func (d *downloadState) needsUpdate() bool { return !d.matchesRequest() || d.inUse.Overdue }

// isReplaced reports whether the server is known to have another file in place of the one in use.
func (d *downloadState) isReplaced() bool { return errors.Is(d.restoreErr, download.ErrReplaced) }

// startOver forgets earlier failures, and has the result of a request that is under way ignored.
func (d *downloadState) startOver() {
	d.running, d.undecided = 0, d.needsUpdate()
	d.updateErr, d.restoreErr, d.retryAt = nil, nil, time.Time{}
}

func (d *downloadState) startUpdate() {
	request, bypassCache := d.request, d.bypassCache
	d.start(func() (result download.Result, err error) {
		if bypassCache {
			result, _, err = d.downloader.FetchFresh(d.lifetime, request)
		} else {
			// The cache may have what another resource downloaded long ago, so the server has to confirm it.
			result, _, err = d.downloader.Fetch(d.lifetime, request, time.Nanosecond)
		}
		return result, err
	}, d.finishUpdate)
}

func (d *downloadState) finishUpdate(result download.Result, err error) {
	d.undecided = false
	if err != nil {
		// Overdue has the update retried. A file that doesn't match the request is retried
		// without that flag, so that reverting the spec also ends the retries.
		d.updateErr, d.inUse.Overdue = err, d.inUse.Overdue || d.matchesRequest()
		return
	}
	if result.Revision == d.givenUp {
		d.givenUp = ""
	}
	// Tasks that failed for want of the file can succeed now.
	d.recheck = d.recheck || d.updateErr != nil || d.restoreErr != nil
	d.use(result)
}

func (d *downloadState) use(result download.Result) {
	if address := d.request.AddressHash(); d.inUse.AddressHash != address || d.inUse.Revision != result.Revision {
		d.inUse.AddressHash, d.inUse.Revision, d.inUse.Since = address, result.Revision, metav1.NewTime(result.At).Rfc3339Copy()
	}
	d.inUse.Version, d.inUse.Overdue = result.Version, false
	d.checked, d.bypassCache, d.updateErr, d.restoreErr = result.At, false, nil, nil
}

func (d *downloadState) startRestore() {
	if !d.matchesRequest() {
		return // the spec has changed, and the next reconcile starts an update
	}
	request, inUse := d.request, d.inUse
	d.start(func() (download.Result, error) {
		return d.downloader.Restore(d.lifetime, request, inUse.Revision, inUse.Version)
	}, d.finishRestore)
}

func (d *downloadState) finishRestore(other download.Result, err error) {
	if d.restoreErr == nil && err != nil {
		d.logger.Info("The downloaded file in use can't be had again, so drift can't be corrected", "address", d.request.String(), "cause", err.Error())
	}
	d.recheck = d.recheck || d.restoreErr != nil && err == nil
	d.other, d.restoreErr = other, err
}

// start runs send in a goroutine, unless a request is under way. send runs without the lock, and finish with it.
func (d *downloadState) start(send func() (download.Result, error), finish func(download.Result, error)) {
	if d.running != 0 {
		return
	}
	d.started++
	d.running = d.started
	go func(number int) {
		result, err := send()
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.running == number {
			if d.retryAt.IsZero() {
				d.backoff = requeue.Backoff(time.Second, maxDownloadRetry)
			}
			d.running, d.retryAt = 0, time.Time{}
			if finish(result, err); err != nil {
				d.retryAt = time.Now().Add(d.backoff.Step())
			}
		}
		d.notify(d.recheck)
		d.recheck = false
	}(d.started)
}
