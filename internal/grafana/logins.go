package grafana

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Five wrong passwords in five minutes lock a user out of Grafana, including the people who share that login. These limits
// keep the operator below five.
const (
	lockoutWindow = 5 * time.Minute
	// passwordRequests limits concurrent requests, because all of them fail when someone changes the password.
	passwordRequests = 3
	// A refused password is tried again only after refusedPause, and only while there are fewer than refusedBudget failures.
	refusedPause, refusedBudget = 75 * time.Second, 2
	// failureBudget limits failures and requests in flight together, because any request may fail.
	failureBudget = 4
	// Grafana answers a database error during a login as it does a wrong password. So a password that it had accepted gets one
	// early retry, retryPause after it is refused.
	retryPause = time.Second
)

// LoginLimiter limits password attempts for each user of each Grafana, to prevent a lockout. The zero value is ready to use.
type LoginLimiter struct {
	// Shared means that other processes sign in as the same users. Each process then tries a password once, with no early retry.
	Shared bool
	users  sync.Map
}

func (l *LoginLimiter) forUser(address, user string) *login {
	fresh := &login{slots: semaphore.NewWeighted(passwordRequests), refusedBudget: refusedBudget, retries: true, requestEnded: make(chan struct{})}
	if l.Shared {
		fresh.slots, fresh.refusedBudget, fresh.retries = semaphore.NewWeighted(1), 1, false
	}
	known, _ := l.users.LoadOrStore([2]string{address, strings.ToLower(user)}, fresh)
	return known.(*login)
}

type passwordHash = [sha256.Size]byte

type failure struct {
	at       time.Time
	password passwordHash
	// reply is nil if no reply came, in which case Grafana may or may not have counted the attempt.
	reply error
	// mayBeDatabase marks the refusal of a password that had been accepted. Such a failure gets an early retry and doesn't
	// count against refusedBudget. It counts against failureBudget, because Grafana may have counted it.
	mayBeDatabase bool
}

// login tracks the password attempts of one user of one Grafana.
type login struct {
	// slots limits the requests in flight. mu is never held during a request.
	slots         *semaphore.Weighted
	refusedBudget int
	retries       bool

	mu       sync.Mutex
	failures []failure
	accepted passwordHash
	// inFlight holds the password of each request under way. requestEnded is closed and replaced whenever one of them ends.
	inFlight     []passwordHash
	requestEnded chan struct{}
}

// acquire waits until a request may send password. The caller then tells finish whether the request was sent, and its
// outcome. finish returns whether to retry the request.
func (l *login) acquire(ctx context.Context, password string) (finish func(sent bool, outcome error) (retry bool), err error) {
	if err := Acquire(ctx, l.slots, 1); err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(password))
	wasAccepted, wait, err := l.admit(hash)
	for wait != nil {
		select {
		case <-wait:
			wasAccepted, wait, err = l.admit(hash)
		case <-ctx.Done():
			wait, err = nil, unreachable("Grafana", ctx.Err())
		}
	}
	if err != nil {
		l.slots.Release(1)
		return nil, err
	}
	began := time.Now()
	return func(sent bool, outcome error) bool {
		mayBeDatabase := l.retries && wasAccepted && StatusCode(outcome) == http.StatusUnauthorized
		l.record(hash, began, sent, mayBeDatabase, outcome)
		l.slots.Release(1)
		return mayBeDatabase
	}, nil
}

// admit registers a request as in flight, or returns an error, or returns what to wait for before asking again.
// wasAccepted means that Grafana accepted the password when it last answered.
func (l *login) admit(password passwordHash) (wasAccepted bool, wait <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	l.failures = slices.DeleteFunc(l.failures, func(f failure) bool { return time.Since(f.at) > lockoutWindow })
	if wasAccepted = password == l.accepted; !wasAccepted {
		if wait, err := l.admitUnverified(password); wait != nil || err != nil {
			return false, wait, err
		}
	}
	switch {
	case len(l.failures) >= failureBudget:
		return wasAccepted, nil, fault.New(api.ReasonUnauthorized, "this password waits up to five minutes for its try, because one more wrong one would lock the user out")
	case len(l.failures)+len(l.inFlight) >= failureBudget:
		return wasAccepted, l.requestEnded, nil
	}
	l.inFlight = append(l.inFlight, password)
	return wasAccepted, nil, nil
}

// admitUnverified is admit's check of a password that is new or was refused. It returns zero values if the password may be tried.
func (l *login) admitUnverified(password passwordHash) (wait <-chan struct{}, err error) {
	if slices.Contains(l.inFlight, password) {
		return l.requestEnded, nil
	}
	wrong := slices.DeleteFunc(slices.Clone(l.failures), func(f failure) bool { return f.mayBeDatabase })
	switch last := l.lastRefusal(password); {
	case last == nil:
	// The password may really have been changed, so the early retry must leave one attempt for the new password.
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

func (l *login) record(password passwordHash, began time.Time, sent, mayBeDatabase bool, outcome error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	i := slices.Index(l.inFlight, password)
	l.inFlight = slices.Delete(l.inFlight, i, i+1)
	close(l.requestEnded)
	l.requestEnded = make(chan struct{})

	switch {
	case outcome == nil:
		// A success that began before the latest refusal doesn't show that the password still works.
		if f := l.lastRefusal(password); f == nil || f.at.Before(began) {
			l.accepted = password
			l.failures = slices.DeleteFunc(l.failures, func(f failure) bool { return f.password == password && f.reply == nil })
		}
	case StatusCode(outcome) == http.StatusUnauthorized:
		l.failures = append(l.failures, failure{time.Now(), password, outcome, mayBeDatabase})
		if l.accepted == password {
			l.accepted = passwordHash{}
		}
	case sent && StatusCode(outcome) == 0 && password != l.accepted:
		l.failures = append(l.failures, failure{time.Now(), password, nil, false})
	}
}

func (l *login) lastRefusal(password passwordHash) *failure {
	for _, f := range slices.Backward(l.failures) {
		if f.password == password && f.reply != nil {
			return &f
		}
	}
	return nil
}
