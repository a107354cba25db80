package shared

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
)

// Names are the teams and users that a spec names. Grafana takes only their ids, which differ from one Grafana to the next.
type Names struct {
	// Field is the field of the spec, for messages.
	Field string
	Teams []string
	// Users has logins and email addresses, in lower case.
	Users []string
	// WithAccounts means that Users may have the logins of service accounts, which can have permissions but can't be in a team.
	WithAccounts bool
}

func (n Names) isEmpty() bool { return len(n.Teams)+len(n.Users) == 0 }

// IDs is what Names resolve to on one Grafana. A name that Grafana doesn't have is left out of its map.
type IDs struct {
	Names        Names
	Teams, Users map[string]int64
	// Refusal is set if these credentials may not look up some of the names.
	Refusal error
}

// maxUserQueries is the most users that are looked up one at a time. For more, all users are listed in one request.
const maxUserQueries = 5

// Resolve uses no answer of Grafana's that is older than maxAge. Before a write that has to be 0,
// because a Grafana that has lost its database gives the same ids to other teams and users.
func (n Names) Resolve(ctx context.Context, s *adapter.Session, maxAge time.Duration) (IDs, error) {
	ids := IDs{Names: n, Teams: map[string]int64{}, Users: map[string]int64{}}
	for _, err := range []error{ids.addTeams(ctx, s, maxAge), ids.addUsers(ctx, s, maxAge), ids.addAccounts(ctx, s, maxAge)} {
		if fault.Reason(err) == api.ReasonForbidden {
			ids.Refusal = fmt.Errorf("%s: %w; teams and users can only be looked up with the Admin role", n.Field, err)
		} else if err != nil {
			return ids, err
		}
	}
	return ids, nil
}

func (ids IDs) addTeams(ctx context.Context, s *adapter.Session, maxAge time.Duration) error {
	for _, name := range ids.Names.Teams {
		team, err := adapter.Cached(ctx, s, adapter.TeamNamed(name), maxAge, func(ctx context.Context) (*grafana.Team, error) {
			return s.Grafana.TeamNamed(ctx, name)
		})
		if err != nil {
			return err
		} else if team != nil {
			ids.Teams[name] = team.ID
		}
	}
	return nil
}

func (ids IDs) addUsers(ctx context.Context, s *adapter.Session, maxAge time.Duration) error {
	queries := ids.Names.Users
	if len(queries) > maxUserQueries {
		queries = []string{""}
	}
	for _, query := range queries {
		found, err := adapter.Cached(ctx, s, "users/"+query, maxAge, func(ctx context.Context) (map[string]int64, error) {
			users, err := s.Grafana.Users(ctx, query)
			return indexUsers(users), err
		})
		if err != nil {
			return err
		}
		for _, name := range ids.Names.Users {
			if id, exists := found[name]; exists && (query == "" || query == name) {
				ids.Users[name] = id
			}
		}
	}
	return nil
}

// mayNameAccount reports whether a user may be a service account. Grafana starts their logins with "sa-".
func (n Names) mayNameAccount() bool {
	return n.WithAccounts && slices.ContainsFunc(n.Users, func(name string) bool { return strings.HasPrefix(name, "sa-") })
}

// addAccounts finds the service accounts, which Grafana doesn't list among the users.
func (ids IDs) addAccounts(ctx context.Context, s *adapter.Session, maxAge time.Duration) error {
	if !ids.Names.mayNameAccount() {
		return nil
	}
	accounts, err := adapter.Cached(ctx, s, adapter.AnyServiceAccount, maxAge, s.Grafana.ServiceAccounts)
	for _, account := range accounts {
		if login := NormalizeUser(account.Login); slices.Contains(ids.Names.Users, login) {
			ids.Users[login] = account.ID
		}
	}
	return err
}

// indexUsers returns the id for each login and email address. If one user's login is another's address, the address counts.
func indexUsers(users []grafana.User) map[string]int64 {
	ids := map[string]int64{}
	for _, user := range users {
		ids[strings.ToLower(user.Login)] = user.ID
	}
	for _, user := range users {
		if strings.Contains(user.Email, "@") {
			ids[strings.ToLower(user.Email)] = user.ID
		}
	}
	return ids
}

// NormalizeUser returns a login or an email address as Names has it. Grafana ignores their case.
func NormalizeUser(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// keys returns the keys that LookUpAgain may be called with for these names.
func (n Names) keys() (keys []string) {
	for _, name := range n.Teams {
		keys = append(keys, adapter.TeamNamed(name))
	}
	if n.mayNameAccount() {
		keys = append(keys, adapter.AnyServiceAccount)
	}
	return keys
}

// LookUpAgain drops the cached id of a team or the service accounts, and has the resources that name them
// synced again. It must follow a write that creates, renames or deletes a team, or creates an account.
func LookUpAgain(s *adapter.Session, key string) {
	s.Invalidate(key)
	s.Recheck(key)
}

// Missing returns an error if a team was not found, or if a lookup was refused.
func (ids IDs) Missing() error {
	if teams := absent(ids.Names.Teams, ids.Teams); teams != "" && ids.Refusal == nil {
		return fault.New(api.ReasonTeamNotFound, "%s: waiting for team %s; the other permissions are set%s", ids.Names.Field, teams, suffix(ids.Note()))
	}
	return ids.Refusal
}

// Note names the users who were not found. That is no failure, because single sign-on adds a user only at their first login.
func (ids IDs) Note() string {
	if users := absent(ids.Names.Users, ids.Users); users != "" {
		return "user " + users + " will be added once Grafana has them, as after a first login"
	}
	return ""
}

func suffix(note string) string { return strings.TrimSuffix("; "+note, "; ") }

// absent lists the names that have no id, for a message.
func absent(names []string, ids map[string]int64) string {
	var quoted []string
	for _, name := range names {
		if ids[name] == 0 {
			quoted = append(quoted, strconv.Quote(name))
		}
	}
	slices.Sort(quoted)
	return fault.List(slices.Compact(quoted))
}

// description changes when a name gets an id, loses it or gets another. fmt prints a map in the order of its keys.
func (ids IDs) description() string {
	if ids.Names.isEmpty() {
		return ""
	}
	return "teams and users " + render.DeriveUID(fmt.Sprint(ids.Teams, ids.Users))
}

// Binder returns nil if there are no names.
func (n Names) Binder() adapter.Binder {
	if n.isEmpty() {
		return nil
	}
	return n
}

// Bind has an object written again when its names resolve differently, whatever its drift policy.
func (n Names) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, _ adapter.Binding) (adapter.Binding, error) {
	ids, err := n.Resolve(ctx, s, maxAge)
	return adapter.Binding{Description: ids.description(), Note: ids.Note(), Missing: ids.Missing()}, err
}

// Recent returns ids that are good enough for a comparison, and that a thousand dashboards can share.
func (n Names) Recent(ctx context.Context, s *adapter.Session) (IDs, error) {
	return n.Resolve(ctx, s, time.Minute)
}

// ForWrite looks the names up again. It returns ErrStale if they no longer resolve as the write's mark says.
func (n Names) ForWrite(ctx context.Context, s *adapter.Session, write adapter.Write) (IDs, error) {
	ids, err := n.Resolve(ctx, s, 0)
	if ids.description() != write.Mark.Bindings {
		err = cmp.Or(err, adapter.ErrStale)
	}
	return ids, err
}
