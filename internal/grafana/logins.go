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
	// Grafana answers a database error during a login as it does a wrong password. So a password
	// that it had accepted gets one early retry, this long after it is refused.
	retryPause = time.Second
)

// Logins rations password attempts for each user of each Grafana. The zero value is ready.
type Logins struct {
	// Shared means that other processes sign in as the same users. Each then risks one try of a password, and no early retry.
	Shared bool
	users  sync.Map
}

func (l *Logins) of(address, user string) *login {
	fresh := &login{slots: make(chan struct{}, passwordRequests), refusedBudget: refusedBudget, retries: true, landed: make(chan struct{})}
	if l.Shared {
		fresh.slots, fresh.refusedBudget, fresh.retries = make(chan struct{}, 1), 1, false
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
	// mayBeDatabase marks the refusal of a password that had been accepted. It earns an early retry
	// and is outside refusedBudget. It stays within failureBudget, because Grafana may have counted it.
	mayBeDatabase bool
}

type login struct {
	slots         chan struct{}
	refusedBudget int
	retries       bool

	mu       sync.Mutex
	failures []failure
	accepted fingerprint
	// inFlight holds the password of each request under way. landed is closed and replaced as one ends.
	inFlight []fingerprint
	landed   chan struct{}
}

// try waits for a turn to send password. The caller reports to finish whether it was sent, and the
// outcome. finish returns whether the request should ask for a second turn.
func (l *login) try(ctx context.Context, password string) (finish func(sent bool, outcome error) (retry bool), err error) {
	select {
	case l.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, unreachable("Grafana", ctx.Err())
	}
	hash := sha256.Sum256([]byte(password))
	proven, wait, err := l.admit(hash)
	for ; wait != nil || err != nil; proven, wait, err = l.admit(hash) {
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
	return func(sent bool, outcome error) bool {
		mayBeDatabase := l.retries && proven && Code(outcome) == http.StatusUnauthorized
		l.note(hash, began, sent, mayBeDatabase, outcome)
		<-l.slots
		return mayBeDatabase
	}, nil
}

// admit lets a request go, refuses it, or returns what to wait for before asking again.
// proven means that Grafana accepted the password when it last answered.
func (l *login) admit(password fingerprint) (proven bool, wait <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	l.failures = slices.DeleteFunc(l.failures, func(f failure) bool { return time.Since(f.at) > lockoutWindow })
	if proven = password == l.accepted; !proven {
		if wait, err := l.holdBack(password); wait != nil || err != nil {
			return false, wait, err
		}
	}
	switch {
	case len(l.failures) >= failureBudget:
		return proven, nil, fault.New(api.ReasonUnauthorized, "this password waits up to five minutes for its try, because one more wrong one would lock the user out")
	case len(l.failures)+len(l.inFlight) >= failureBudget:
		return proven, l.landed, nil
	}
	l.inFlight = append(l.inFlight, password)
	return proven, nil, nil
}

// holdBack is admit for a password that is new or was refused. It returns zero values if that may be tried.
func (l *login) holdBack(password fingerprint) (wait <-chan struct{}, err error) {
	if slices.Contains(l.inFlight, password) {
		return l.landed, nil
	}
	wrong := slices.DeleteFunc(slices.Clone(l.failures), func(f failure) bool { return f.mayBeDatabase })
	switch last := l.lastRefusal(password); {
	case last == nil:
	// The password may have been changed after all, so the early retry must leave a try for the new one.
	case last.mayBeDatabase && len(l.failures)+1 < failureBudget:
		if left := retryPause - time.Since(last.at); left > 0 {
			due := make(chan struct{})
			time.AfterFunc(left, func() { close(due) })
			return due, nil
		}
	case time.Since(last.at) < refusedPause, len(wrong) >= l.refusedBudget, len(l.failures) >= failureBudget:
		return nil, last.reply
	}
	return nil, nil
}

func (l *login) note(password fingerprint, began time.Time, sent, mayBeDatabase bool, outcome error) {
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
		l.failures = append(l.failures, failure{time.Now(), password, outcome, mayBeDatabase})
		if l.accepted == password {
			l.accepted = fingerprint{}
		}
	case sent && Code(outcome) == 0 && password != l.accepted:
		l.failures = append(l.failures, failure{time.Now(), password, nil, false})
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
