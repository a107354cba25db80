package standin

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// ServiceAccount is a stored service account, or a copy of one.
type ServiceAccount struct {
	ID                int64
	Name, Login, Role string
	IsDisabled        bool
	Created           time.Time
	// Tokens are in the order they were made. Expired and revoked ones stay until they are deleted.
	Tokens []AccountToken
}

// AccountToken is a token of a service account.
type AccountToken struct {
	ID        int64
	Name, Key string
	Created   time.Time
	// Expires is zero for a token that never expires.
	Expires time.Time
	Revoked bool
}

// HasExpired reports whether the token's time is over.
func (t AccountToken) HasExpired() bool { return !t.Expires.IsZero() && !time.Now().Before(t.Expires) }

// firstAccountID keeps the ids of service accounts apart from those of users, with whom they share a table in Grafana.
const firstAccountID = 1000

var (
	errAccountNotFound = &Error{Code: http.StatusNotFound, MessageID: "serviceaccounts.ErrNotFound", Message: "service account not found"}
	errAccountExists   = &Error{Code: http.StatusBadRequest, MessageID: "serviceaccounts.ErrAlreadyExists", Message: "service account already exists"}
	errAccountRole     = &Error{Code: http.StatusBadRequest, MessageID: "serviceaccounts.ErrInvalidRoleSpecified", Message: "invalid role specified"}
	errTokenNotFound   = &Error{Code: http.StatusNotFound, MessageID: "serviceaccounts.ErrTokenNotFound", Message: "service account token not found"}
	errTokenLifetime   = &Error{Code: http.StatusBadRequest, MessageID: "serviceaccounts.ErrInvalidInput", Message: "invalid SecondsToLive value"}
	errTokenExists     = &Error{
		Code: http.StatusBadRequest, MessageID: "serviceaccounts.ErrTokenAlreadyExists",
		Message: "service account token with given name already exists in the organization",
	}
	errExpiredToken = unauthorized("api-key.expired", "Expired API key")
	errRevokedToken = unauthorized("api-key.revoked", "Revoked API key")
	errDisabled     = unauthorized("identity.disabled", "Unauthorized")
)

func isAccountRole(role string) bool {
	return slices.Contains([]string{"None", "Viewer", "Editor", "Admin"}, role)
}

// createServiceAccount refuses a login that is taken, and not a name. A rename leaves the login as it is.
func (st *store) createServiceAccount(name, role string, disabled bool) (*ServiceAccount, error) {
	login := fmt.Sprintf("sa-%d-%s", st.org, strings.ReplaceAll(strings.ToLower(name), " ", "-"))
	switch {
	case !isAccountRole(role):
		return nil, errAccountRole
	case slices.ContainsFunc(st.serviceAccounts, func(a *ServiceAccount) bool { return a.Login == login }):
		return nil, errAccountExists
	}
	account := &ServiceAccount{
		ID: firstAccountID + next(&st.ids.serviceAccount), Name: name, Login: login, Role: role, IsDisabled: disabled, Created: time.Now().Truncate(time.Second),
	}
	st.serviceAccounts = append(st.serviceAccounts, account)
	return account, nil
}

func (st *store) findServiceAccount(id int64) (*ServiceAccount, error) {
	if i := slices.IndexFunc(st.serviceAccounts, func(a *ServiceAccount) bool { return a.ID == id }); i >= 0 {
		return st.serviceAccounts[i], nil
	}
	return nil, errAccountNotFound
}

func (st *store) dropServiceAccount(account *ServiceAccount) {
	st.serviceAccounts = slices.DeleteFunc(st.serviceAccounts, func(a *ServiceAccount) bool { return a == account })
}

func (st *store) createToken(account *ServiceAccount, name string, secondsToLive int64) (AccountToken, error) {
	for _, other := range st.serviceAccounts {
		if slices.ContainsFunc(other.Tokens, func(t AccountToken) bool { return t.Name == name }) {
			return AccountToken{}, errTokenExists
		}
	}
	if secondsToLive < 0 {
		return AccountToken{}, errTokenLifetime
	}
	token := AccountToken{ID: next(&st.ids.token), Name: name, Key: "glsa_" + rand.Text(), Created: time.Now().Truncate(time.Second)}
	if secondsToLive > 0 {
		token.Expires = token.Created.Add(time.Duration(secondsToLive) * time.Second)
	}
	account.Tokens = append(account.Tokens, token)
	return token, nil
}

// byAccountToken signs in with a token of a stored service account. found is false if no account has the token.
func (s *Server) byAccountToken(key string, org int64) (_ identity, found bool, _ error) {
	for _, st := range s.orgs {
		for _, account := range st.serviceAccounts {
			switch i := slices.IndexFunc(account.Tokens, func(t AccountToken) bool { return t.Key == key }); {
			case i < 0:
			case account.Tokens[i].HasExpired():
				return identity{}, true, errExpiredToken
			case account.Tokens[i].Revoked:
				return identity{}, true, errRevokedToken
			case org != 0 && org != st.org:
				return identity{}, true, errOrgMismatch
			case account.IsDisabled:
				return identity{}, true, errDisabled
			default:
				viewer := account.Role != "Admin" && account.Role != "Editor"
				return identity{id: account.ID, login: account.Login, org: st.org, serviceAccount: true, viewer: viewer}, true, nil
			}
		}
	}
	return identity{}, false, nil
}
