package grafana

import (
	"errors"
	"net/http"
	"time"
)

// IsRefused reports whether the same request will fail again until someone changes the request or Grafana. A 401 doesn't
// count, because the instance's health probe detects when the credentials work again.
func IsRefused(err error) bool {
	if errors.As(err, new(markedRefused)) {
		return true
	}
	switch code := StatusCode(err); code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	case http.StatusNotFound:
		return IsNotFound(err) // a proxy answers 404 while it has no route to Grafana
	default:
		return code/100 == 4
	}
}

// MarkRefused wraps a failure that must not be retried soon, so that IsRefused is true whatever Grafana answered.
func MarkRefused(err error) error { return markedRefused{err} }

type markedRefused struct{ error }

func (e markedRefused) Unwrap() error { return e.error }

// LongestWaitAfterRefusal keeps a lasting refusal to a few requests a minute, given that one try may take ten requests.
const LongestWaitAfterRefusal = 2 * time.Minute

// WaitAfterRefusal returns the backoff before the next try: one second, times four for each earlier failure.
func WaitAfterRefusal(earlierFailures int) time.Duration {
	return min(time.Second<<(2*min(earlierFailures, 4)), LongestWaitAfterRefusal)
}
