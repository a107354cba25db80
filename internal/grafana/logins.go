package grafana

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"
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
	// Any request may fail, so those in flight count against this too.
	failureBudget = 4
)

// Logins rations password attempts for each user of each Grafana. The zero value is ready.
type Logins struct {
	// Shared means that other processes sign in as the same users. Each then risks one try of a password, not three.
	Shared bool
	users  sync.Map
}

func (l *Logins) of(address, user string) *login {
	fresh := &login{slots: make(chan struct{}, passwordRequests), refusedBudget: refusedBudget, landed: make(chan struct{})}
	if l.Shared {
		fresh.slots, fresh.refusedBudget = make(chan struct{}, 1), 1
	}
	known, _ := l.users.LoadOrStore([2]string{address, strings.ToLower(user)}, fresh)
	return known.(*login)
}

type fingerprint = [sha256.Size]byte

type failure struct {
	at       time.Time
	password fingerprint
	// reply is nil where none came, so Grafana may or may not have counted it.
	reply error
}

type login struct {
	slots         chan struct{}
	refusedBudget int

	mu       sync.Mutex
	failures []failure
	accepted fingerprint
	// inFlight holds the password of each request under way. landed is closed and replaced as one ends.
	inFlight []fingerprint
	landed   chan struct{}
}

// try waits for a turn to send password. The caller reports to finish whether it was sent, and the outcome.
func (l *login) try(ctx context.Context, password string) (finish func(sent bool, outcome error), err error) {
	select {
	case l.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, unreachable("Grafana", ctx.Err())
	}
	hash := sha256.Sum256([]byte(password))
	for wait, err := l.admit(hash); wait != nil || err != nil; wait, err = l.admit(hash) {
		if err == nil {
			select {
			case <-wait:
				continue
			case <-ctx.Done():
				err = unreachable("Grafana", ctx.Err())
			}
		}
		<-l.slots
		return nil, err
	}
	began := time.Now()
	return func(sent bool, outcome error) {
		l.note(hash, began, sent, outcome)
		<-l.slots
	}, nil
}

// admit lets a request go, refuses it, or returns what to wait for before asking again.
func (l *login) admit(password fingerprint) (wait <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	l.failures = slices.DeleteFunc(l.failures, func(f failure) bool { return time.Since(f.at) > lockoutWindow })
	proven := password == l.accepted
	if f := l.lastRefusal(password); !proven && f != nil && (time.Since(f.at) < refusedPause || len(l.failures) >= l.refusedBudget) {
		return nil, f.reply
	}
	switch {
	case len(l.failures) >= failureBudget:
		return nil, fault.New(api.ReasonUnauthorized, "this password waits up to five minutes for its try, because one more wrong one would lock the user out")
	case len(l.failures)+len(l.inFlight) >= failureBudget, !proven && slices.Contains(l.inFlight, password):
		return l.landed, nil
	}
	l.inFlight = append(l.inFlight, password)
	return nil, nil
}

func (l *login) note(password fingerprint, began time.Time, sent bool, outcome error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	i := slices.Index(l.inFlight, password)
	l.inFlight = slices.Delete(l.inFlight, i, i+1)
	close(l.landed)
	l.landed = make(chan struct{})

	switch {
	case outcome == nil:
		// A slow success says nothing against a refusal that overtook it.
		if f := l.lastRefusal(password); f == nil || f.at.Before(began) {
			l.accepted = password
			l.failures = slices.DeleteFunc(l.failures, func(f failure) bool { return f.password == password && f.reply == nil })
		}
	case Code(outcome) == http.StatusUnauthorized:
		l.failures = append(l.failures, failure{time.Now(), password, outcome})
		if l.accepted == password {
			l.accepted = fingerprint{}
		}
	case sent && Code(outcome) == 0 && password != l.accepted:
		l.failures = append(l.failures, failure{time.Now(), password, nil})
	}
}

func (l *login) lastRefusal(password fingerprint) *failure {
	for _, f := range slices.Backward(l.failures) {
		if f.password == password && f.reply != nil {
			return &f
		}
	}
	return nil
}
