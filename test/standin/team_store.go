package standin

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Team is a team with its members.
type Team struct {
	ID    int64  `json:"id"`
	UID   string `json:"uid"`
	Name  string `json:"name"`
	Email string `json:"email"`
	// Provisioned means that SCIM manages the team.
	Provisioned bool `json:"isProvisioned"`
	// Members is by user id.
	Members map[int64]Membership `json:"-"`
}

// Membership is how a user is in a team.
type Membership struct {
	Admin bool
	// Synced means that team sync has added the user.
	Synced bool
}

var (
	errTeamNotFound  = httpError(http.StatusNotFound, "Team not found")
	errTeamNameTaken = httpError(http.StatusConflict, "Team name taken")
)

func (t *Team) snapshot() Team {
	copied := *t
	copied.Members = maps.Clone(t.Members)
	return copied
}

// teamNamed compares as the database does: MySQL ignores case, and SQLite does not.
func (st *store) teamNamed(name string) *Team {
	for _, t := range st.teams {
		if t.Name == name || !st.sqlite && strings.EqualFold(t.Name, name) {
			return t
		}
	}
	return nil
}

func (st *store) teamsByName() []Team {
	teams := []Team{}
	for _, t := range st.teams {
		teams = append(teams, t.snapshot())
	}
	slices.SortFunc(teams, func(a, b Team) int { return cmp.Compare(a.Name, b.Name) })
	return teams
}

func (st *store) createTeam(name, email string) (*Team, error) {
	if st.teamNamed(name) != nil {
		return nil, errTeamNameTaken
	}
	t := &Team{ID: next(&st.ids.team), UID: uidOrNew(""), Name: name, Email: email, Members: map[int64]Membership{}}
	st.teams[t.ID] = t
	return t, nil
}

func (st *store) dropTeam(id int64) {
	delete(st.teams, id)
	st.dropPermissions(func(p Permission) bool { return p.TeamID == id })
}

// Team returns the team with the name.
func (o *Org) Team(name string) (Team, bool) {
	st, done := o.open()
	defer done()
	if t := st.teamNamed(name); t != nil {
		return t.snapshot(), true
	}
	return Team{}, false
}

// Teams returns the teams, by name.
func (o *Org) Teams() []Team {
	st, done := o.open()
	defer done()
	return st.teamsByName()
}

// CreateTeam makes a team with no members.
func (o *Org) CreateTeam(name, email string) error {
	st, done := o.open()
	defer done()
	_, err := st.createTeam(name, email)
	return err
}

// EditTeam changes a team as a person, team sync or SCIM would.
func (o *Org) EditTeam(name string, edit func(*Team)) error {
	st, done := o.open()
	defer done()
	t := st.teamNamed(name)
	if t == nil {
		return errTeamNotFound
	}
	edited := t.snapshot()
	edit(&edited)
	if other := st.teamNamed(edited.Name); other != nil && other != t {
		return errTeamNameTaken
	}
	*t = edited
	return nil
}

// DeleteTeam deletes a team and its permissions.
func (o *Org) DeleteTeam(name string) error {
	st, done := o.open()
	defer done()
	t := st.teamNamed(name)
	if t == nil {
		return errTeamNotFound
	}
	st.dropTeam(t.ID)
	return nil
}
