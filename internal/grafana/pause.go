package grafana

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// maxPause caps Retry-After, so that a bad value doesn't stop all requests to a Grafana for days.
const maxPause = 10 * time.Minute

// pause is the wait that Grafana has asked for with Retry-After. No request is sent until it ends.
type pause struct {
	mu    sync.Mutex
	until time.Time
	cause error
}

// extend never shortens the wait, because replies to concurrent requests come in any order.
func (p *pause) extend(wait time.Duration, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(min(wait, maxPause)); until.After(p.until) {
		p.until, p.cause = until, cause
	}
}

// left returns the rest of the wait and the reply that asked for it, or zero values.
func (p *pause) left() (time.Duration, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wait := time.Until(p.until); wait > 0 {
		return wait, p.cause
	}
	return 0, nil
}

func retryAfter(response *http.Response) time.Duration {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0
	}
	value := response.Header.Get("Retry-After")
	// For a number that is out of range, ParseUint returns the largest that fits.
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		// The date is by the server's clock, which may differ from ours.
		if now, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			return at.Sub(now)
		}
		return time.Until(at)
	}
	if response.StatusCode == http.StatusTooManyRequests {
		return time.Second
	}
	return 0
}
