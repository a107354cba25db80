package grafana

import (
	"errors"
	"net/http"
	"time"
)

// IsRefused reports an answer that the same request will get again, until someone changes
// the request or Grafana. A 401 is not one: the instance's probe finds out when that ends.
func IsRefused(err error) bool {
	if _, ok := errors.AsType[likeRefusal](err); ok {
		return true
	}
	switch code := Code(err); code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	case http.StatusNotFound:
		return IsNotFound(err) // a proxy answers 404 while it has no route to Grafana
	default:
		return code/100 == 4
	}
}

// LikeRefusal makes IsRefused true of a failure that must not be repeated soon, whatever Grafana answered.
func LikeRefusal(err error) error { return likeRefusal{err} }

type likeRefusal struct{ error }

func (e likeRefusal) Unwrap() error { return e.error }

// LongestWaitAfterRefusal keeps a lasting refusal to a few requests a minute, as one try may take ten.
const LongestWaitAfterRefusal = 2 * time.Minute

// WaitAfterRefusal says how long to wait before asking again, when this many tries have failed before.
func WaitAfterRefusal(earlierFailures int) time.Duration {
	return min(time.Second<<(2*min(earlierFailures, 4)), LongestWaitAfterRefusal)
}
