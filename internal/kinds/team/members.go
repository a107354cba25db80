package team

import (
	"context"
	"maps"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

// roster is the users that a spec lists. A list is nil if the spec omits it.
type roster struct {
	Members []string `json:"members,omitzero"`
	Admins  []string `json:"admins,omitzero"`
}

func (r roster) isOmitted() bool { return r.Members == nil && r.Admins == nil }

func (r roster) names() shared.Names {
	return shared.Names{Field: "spec.members and spec.admins", Users: slices.Concat(r.Members, r.Admins)}
}

// role is how a user is in a team. A higher one allows more.
type role int

const (
	outsider role = iota
	member
	admin
)

func roleOf(held grafana.TeamMember) role {
	if held.Permission == grafana.TeamAdmin {
		return admin
	}
	return member
}

// change gives one user another role. user is a login or an email address.
type change struct {
	userID   int64
	user     string
	from, to role
}

// changes returns what makes a team's members equal to the roster, given the id of each listed user that Grafana has.
// The changes that take access away come first, so that a failure halfway leaves nobody in the team who should have left.
//
// isNew means that the team has just been created. Grafana may have made its creator an admin, who is then removed.
func (r roster) changes(ids map[string]int64, held []grafana.TeamMember, isNew bool) []change {
	wanted := map[int64]change{}
	for _, name := range r.Members {
		wanted[ids[name]] = change{userID: ids[name], user: name, to: member}
	}
	for _, name := range r.Admins {
		wanted[ids[name]] = change{userID: ids[name], user: name, to: admin}
	}
	delete(wanted, 0) // the users that Grafana doesn't have

	var reductions, additions []change
	for _, user := range held {
		listed, isListed := wanted[user.ID]
		delete(wanted, user.ID)
		c := change{userID: user.ID, user: user.Login, from: roleOf(user), to: roleOf(user)}
		switch {
		case len(user.Labels) > 0: // team sync manages this member
		case isListed:
			c.to = listed.to
		case r.Members != nil, isNew && c.from == admin:
			c.to = outsider
		case r.Admins != nil:
			c.to = member
		}
		if c.to < c.from {
			reductions = append(reductions, c)
		} else if c.to > c.from {
			additions = append(additions, c)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		additions = append(additions, wanted[id])
	}
	return append(reductions, additions...)
}

// changesIn reads a team's members, if they matter, and returns the changes to them.
func (r roster) changesIn(ctx context.Context, s *adapter.Session, teamID int64, ids shared.IDs, isNew bool) ([]change, error) {
	// Without the ids, every listed member would be taken for a stranger and removed.
	if ids.Refusal != nil || r.isOmitted() && !isNew {
		return nil, ids.Refusal
	}
	held, err := s.Grafana.TeamMembers(ctx, teamID)
	return r.changes(ids.Users, held, isNew), err
}

// apply changes one member. Grafana's route that replaces all members at once would also remove those of team sync.
func (c change) apply(ctx context.Context, client *grafana.Client, teamID int64) error {
	if c.from == outsider {
		if err := client.AddTeamMember(ctx, teamID, c.userID); err != nil || c.to == member {
			return err
		}
	}
	switch c.to {
	case admin:
		return client.SetTeamPermission(ctx, teamID, c.userID, grafana.TeamAdmin)
	case member:
		return client.SetTeamPermission(ctx, teamID, c.userID, 0)
	}
	return client.RemoveTeamMember(ctx, teamID, c.userID)
}
