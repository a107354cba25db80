package standin

import (
	"cmp"
	"slices"
	"strings"
)

// User is a member of an organisation. Service accounts are not among them.
type User struct {
	ID    int64  `json:"userId"`
	Login string `json:"login"`
	Email string `json:"email"`
}

// reservedUserIDs are left to the admin, the service accounts and the person.
const reservedUserIDs = 100

// allUsers returns the organisation's users by login. The admin is in every organisation.
func (st *store) allUsers() []User {
	users := append([]User{{ID: 1, Login: st.accounts.login, Email: "admin@localhost"}}, st.users...)
	slices.SortFunc(users, func(a, b User) int { return cmp.Compare(a.Login, b.Login) })
	return users
}

// user returns a zero User if none has the id.
func (st *store) user(id int64) User {
	users := st.allUsers()
	if i := slices.IndexFunc(users, func(u User) bool { return u.ID == id }); i >= 0 {
		return users[i]
	}
	return User{}
}

// listUsers finds the query anywhere in a login or an email address, in any case. It has no pages.
func (st *store) listUsers(c *call) (any, error) {
	query := strings.ToLower(c.query.Get("query"))
	return slices.DeleteFunc(st.allUsers(), func(u User) bool {
		return !strings.Contains(u.Login, query) && !strings.Contains(u.Email, query)
	}), nil
}

// dropPermissions removes entries from the permissions of every folder and dashboard.
func (st *store) dropPermissions(drop func(Permission) bool) {
	for _, f := range st.folders {
		f.Permissions = slices.DeleteFunc(f.Permissions, drop)
	}
	for _, d := range st.dashboards {
		d.permissions = slices.DeleteFunc(d.permissions, drop)
	}
}

// AddUser imitates a first login, and returns the user's id. Grafana stores logins and addresses in lower case.
func (o *Org) AddUser(login, email string) int64 {
	st, done := o.open()
	defer done()
	id := reservedUserIDs + next(&st.ids.user)
	st.users = append(st.users, User{ID: id, Login: strings.ToLower(login), Email: strings.ToLower(email)})
	return id
}

// RemoveUser removes a user from the organisation, its teams and all permissions.
func (o *Org) RemoveUser(id int64) {
	st, done := o.open()
	defer done()
	st.users = slices.DeleteFunc(st.users, func(u User) bool { return u.ID == id })
	for _, t := range st.teams {
		delete(t.Members, id)
	}
	st.dropPermissions(func(p Permission) bool { return p.UserID == id })
}

// Users returns the organisation's users, by login.
func (o *Org) Users() []User {
	st, done := o.open()
	defer done()
	return st.allUsers()
}
