package grafana

import (
	"net/http"
	"time"
)

// IsRefused reports an answer that the same request will get again, until someone changes
// the request or Grafana. A 401 is not one: the instance's probe finds out when that ends.
func IsRefused(err error) bool {
	switch code := Code(err); code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	case http.StatusNotFound:
		return IsNotFound(err) // a proxy answers 404 while it has no route to Grafana
	default:
		return code/100 == 4
	}
}

// WaitAfterRefusal says how long to wait before asking again, when this many tries have failed before.
// One try may take ten requests, so the longest wait keeps it to a few requests a minute.
func WaitAfterRefusal(earlierFailures int) time.Duration {
	return min(time.Second<<(2*min(earlierFailures, 4)), 2*time.Minute)
}
