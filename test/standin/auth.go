package standin

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The credentials that a new Server accepts.
const (
	AdminUser     = "admin"
	AdminPassword = "admin-password"
	// Token belongs to an Admin service account of organisation 1.
	Token = "standin-token"
)

const (
	maxFailedLogins = 5
	lockOutWindow   = 5 * time.Minute
)

var (
	// errAnonymous has no message id, because Grafana forgets why a login failed once it falls back to anonymous access.
	errAnonymous     = httpError(http.StatusUnauthorized, "Unauthorized")
	errNoCredentials = unauthorized("auth.unauthorized", "Unauthorized")
	errInvalidToken  = unauthorized("api-key.invalid", "Invalid API key")
	errOrgMismatch   = unauthorized("api-key.organization-mismatch", "API key does not belong to the requested organization")
	errWrongPassword = unauthorized("password-auth.failed", "Invalid username or password")
	errForbidden     = httpError(http.StatusForbidden, "You'll need additional permissions to perform this action.")
	errSaveDenied    = httpError(http.StatusForbidden, "Access denied to save dashboard")
)

func unauthorized(id, message string) *Error {
	return &Error{Code: http.StatusUnauthorized, MessageID: id, Message: message}
}

type identity struct {
	id             int64
	login          string
	org            int64
	serviceAccount bool
	viewer         bool
}

// person is the user who makes the changes in Org's methods.
var person = identity{id: 3, login: "person"}

type accounts struct {
	login      string
	password   string
	currentOrg int64
	tokens     map[string]identity
	failures   map[string][]time.Time
	// anonymous is the identity of requests without a valid login, or nil if anonymous access is off.
	anonymous *identity
	// failingLookups is how many of the next password logins fail with a database error.
	failingLookups int
	// jwt is nil until ConfigureJWT is called.
	jwt *jwtAuth
}

func newAccounts() accounts {
	return accounts{
		login:      AdminUser,
		password:   AdminPassword,
		currentOrg: 1,
		tokens:     map[string]identity{Token: serviceAccount(1)},
		failures:   map[string][]time.Time{},
	}
}

func serviceAccount(org int64) identity {
	return identity{id: 2, login: "sa-" + strconv.FormatInt(org, 10) + "-standin", org: org, serviceAccount: true}
}

// AddToken accepts a token as an Admin service account of the organisation, which it adds if need be.
func (s *Server) AddToken(token string, org int64) { s.addToken(token, serviceAccount(org)) }

// AddViewerToken is AddToken for a service account that may read but not write.
func (s *Server) AddViewerToken(token string, org int64) {
	account := serviceAccount(org)
	account.viewer = true
	s.addToken(token, account)
}

func (s *Server) addToken(token string, account identity) {
	s.AddOrg(account.org)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.tokens[token] = account
}

// RevokeToken deletes a token.
func (s *Server) RevokeToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.accounts.tokens, token)
}

// SetAdminPassword changes the password of AdminUser. It does not end a lockout.
func (s *Server) SetAdminPassword(password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.password = password
}

// RenameAdmin gives the admin another user name in place of AdminUser.
func (s *Server) RenameAdmin(login string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.login = login
}

// SwitchAdminOrg imitates the admin choosing an organisation in the browser. Requests with the admin's password and
// no organisation header then go to that organisation.
func (s *Server) SwitchAdminOrg(org int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.currentOrg = org
}

// AllowAnonymous turns on auth.anonymous, with the Viewer role in organisation 1.
func (s *Server) AllowAnonymous() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.anonymous = &identity{org: 1, viewer: true}
}

// FailUserLookups makes the next password logins fail with a database error, such as a locked SQLite file. Grafana
// replies as if the password were wrong. Later releases also count a failed login, and so does the stand-in.
func (s *Server) FailUserLookups(times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.failingLookups = times
}

// LockedOut reports whether even the right password of the user is refused.
func (s *Server) LockedOut(user string) bool { return s.FailedLogins(user) >= maxFailedLogins }

// FailedLogins counts the user's wrong passwords of the last five minutes. Tries during a lock-out
// do not count.
func (s *Server) FailedLogins(user string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accounts.recentFailures(user)
}

func (a *accounts) recentFailures(user string) int {
	a.failures[user] = slices.DeleteFunc(a.failures[user], func(at time.Time) bool {
		return time.Since(at) >= lockOutWindow
	})
	return len(a.failures[user])
}

// authenticate falls back to the anonymous user after any failed login. The routes under /api/user
// refuse that user, and so does every route if the request has forceLogin.
func (s *Server) authenticate(r *http.Request) (identity, error) {
	user, err := s.signIn(r)
	if err == nil || s.accounts.anonymous == nil {
		return user, err
	}
	path, _ := s.stripSubPath(r.URL.Path)
	if forced, _ := strconv.ParseBool(r.URL.Query().Get("forceLogin")); forced || strings.HasPrefix(path+"/", "/api/user/") {
		return identity{}, errAnonymous
	}
	return *s.accounts.anonymous, nil
}

func (s *Server) signIn(r *http.Request) (identity, error) {
	// Grafana ignores a header that is not a number.
	org, _ := strconv.ParseInt(r.Header.Get("X-Grafana-Org-Id"), 10, 64)
	if token := s.accounts.jwt.tokenIn(r); token != nil {
		return s.accounts.jwt.signIn(token, org)
	}
	if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		if account, found, err := s.byAccountToken(token, org); found {
			return account, err
		}
		return s.accounts.byToken(token, org)
	}
	if user, password, ok := r.BasicAuth(); ok {
		return s.accounts.byPassword(user, password, org)
	}
	return identity{}, errNoCredentials
}

func (a *accounts) byToken(token string, org int64) (identity, error) {
	account, known := a.tokens[token]
	switch {
	case !known:
		return identity{}, errInvalidToken
	case org != 0 && org != account.org:
		return identity{}, errOrgMismatch
	}
	return account, nil
}

func (a *accounts) byPassword(user, password string, org int64) (identity, error) {
	if a.recentFailures(user) >= maxFailedLogins {
		return identity{}, errWrongPassword
	}
	lookupFailed := a.failingLookups > 0
	if lookupFailed {
		a.failingLookups--
	}
	if lookupFailed || user != a.login || password != a.password {
		a.failures[user] = append(a.failures[user], time.Now())
		return identity{}, errWrongPassword
	}
	if org == 0 {
		org = a.currentOrg
	}
	return identity{id: 1, login: a.login, org: org}, nil
}

func (s *Server) authorize(c *call) error {
	switch {
	case s.orgs[c.user.org] == nil:
		return errForbidden
	case !c.user.viewer || c.Method == http.MethodGet:
		return nil
	case c.path == "/api/dashboards/db" && !s.forwardsSaves:
		return errSaveDenied
	}
	return errForbidden
}
