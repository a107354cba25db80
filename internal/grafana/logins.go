package grafana

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"
	"sync"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Five wrong passwords in five minutes lock a user out of Grafana, for people
// too. These limits keep the operator below that.
const (
	lockoutWindow = 5 * time.Minute
	// Every request in flight fails when someone changes the password.
	passwordRequests = 3
	// A refused password is tried again only after a pause, and while few failures count.
	refusedPause, refusedBudget = 75 * time.Second, 2
	// A password that is new gets its try at once, unless it could be the fifth failure.
	untriedBudget = 4
)

// Logins rations password attempts for each user of each Grafana. The zero value is ready.
type Logins struct{ users sync.Map }

func (l *Logins) of(host, user string) *login {
	known, _ := l.users.LoadOrStore([2]string{host, user}, &login{slots: make(chan struct{}, passwordRequests)})
	return known.(*login)
}

type fingerprint = [sha256.Size]byte

type failure struct {
	at       time.Time
	password fingerprint
	reply    error
}

type login struct {
	slots chan struct{}

	mu       sync.Mutex
	failures []failure
	accepted fingerprint
}

// try waits for a turn to send password. The caller reports the outcome to finish.
func (l *login) try(ctx context.Context, password string) (finish func(error), err error) {
	select {
	case l.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, unreachable("Grafana", ctx.Err())
	}
	sent := sha256.Sum256([]byte(password))
	if err := l.allow(sent); err != nil {
		<-l.slots
		return nil, err
	}
	return func(outcome error) {
		l.note(sent, outcome)
		<-l.slots
	}, nil
}

func (l *login) allow(password fingerprint) error {
	l.mu.Lock()
	defer l.mu.Unlock()

	l.failures = slices.DeleteFunc(l.failures, func(f failure) bool { return time.Since(f.at) > lockoutWindow })
	if password == l.accepted {
		return nil
	}
	for _, f := range slices.Backward(l.failures) {
		if f.password == password && (time.Since(f.at) < refusedPause || len(l.failures) >= refusedBudget) {
			return f.reply
		}
	}
	if len(l.failures) >= untriedBudget {
		return fault.New(api.ReasonUnauthorized, "this password waits up to five minutes for its try, because one more wrong one would lock the user out")
	}
	return nil
}

func (l *login) note(password fingerprint, outcome error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	switch {
	case outcome == nil:
		l.accepted = password
	case Code(outcome) == http.StatusUnauthorized:
		l.failures = append(l.failures, failure{time.Now(), password, outcome})
		if l.accepted == password {
			l.accepted = fingerprint{}
		}
	}
}
