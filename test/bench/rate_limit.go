package main

import (
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"
)

// retryAfter is the wait that a refused request is told to make.
const retryAfter = time.Second

// withRateLimit answers 429 to the requests above the workload's limit, as a gateway in front of Grafana would.
// Up to one second's requests may come at once.
func withRateLimit(grafana http.Handler, load workload) http.Handler {
	if load.rateLimit == 0 {
		return grafana
	}
	limiter := rate.NewLimiter(rate.Limit(load.rateLimit), load.rateLimit)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if limiter.Allow() {
			grafana.ServeHTTP(w, r)
			return
		}
		time.Sleep(load.latency)
		w.Header().Set("Retry-After", fmt.Sprint(retryAfter.Seconds()))
		http.Error(w, "too many requests", http.StatusTooManyRequests)
	})
}
