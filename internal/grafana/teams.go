package grafana

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// Team is a team without its members.
type Team struct {
	ID    int64  `json:"id"`
	UID   string `json:"uid"`
	Name  string `json:"name"`
	Email string `json:"email"`
	// IsProvisioned means that an identity provider manages the team through SCIM.
	IsProvisioned bool `json:"isProvisioned"`
}

// TeamMember is a user in a team.
type TeamMember struct {
	User
	Permission int `json:"permission"`
	// Labels names the identity provider, if team sync has added the user.
	Labels []string `json:"labels"`
}

// TeamAdmin is the Permission of a member who may administer the team. Any other member's is 0.
const TeamAdmin = 4

func (c *Client) teamLink(id int64, rest ...string) string {
	return c.Link(append([]string{"api", "teams", strconv.FormatInt(id, 10)}, rest...)...)
}

// TeamNamed returns the team that has exactly this name, or nil. Grafana's own comparison ignores case on MySQL.
func (c *Client) TeamNamed(ctx context.Context, name string) (*Team, error) {
	var reply struct {
		Teams []*Team `json:"teams"`
	}
	err := c.get(ctx, c.Link("api", "teams", "search")+"?"+url.Values{"name": {name}}.Encode(), &reply)
	for _, team := range withoutNulls(reply.Teams) {
		if team.Name == name {
			return team, err
		}
	}
	return nil, err
}

// Team returns the team with this id, or nil.
func (c *Client) Team(ctx context.Context, id int64) (*Team, error) {
	return getOrNil[Team](ctx, c, c.teamLink(id))
}

// CreateTeam fails with a conflict if the name is taken. If the credentials are a user's, that user becomes the team's admin.
func (c *Client) CreateTeam(ctx context.Context, name, email string) (Team, error) {
	var reply struct {
		TeamID int64  `json:"teamId"`
		UID    string `json:"uid"`
	}
	err := c.call(ctx, http.MethodPost, c.Link("api", "teams"), map[string]string{"name": name, "email": email}, &reply)
	return Team{ID: reply.TeamID, UID: reply.UID, Name: name, Email: email}, err
}

// UpdateTeam sets a team's name and email address.
func (c *Client) UpdateTeam(ctx context.Context, id int64, name, email string) error {
	return c.call(ctx, http.MethodPut, c.teamLink(id), map[string]string{"name": name, "email": email}, nil)
}

// DeleteTeam deletes a team, and every permission that it has.
func (c *Client) DeleteTeam(ctx context.Context, id int64) error {
	return c.call(ctx, http.MethodDelete, c.teamLink(id), nil, nil)
}

// TeamMembers lists a team's members, including its admins.
func (c *Client) TeamMembers(ctx context.Context, id int64) (members []TeamMember, err error) {
	err = c.get(ctx, c.teamLink(id, "members"), &members)
	return members, err
}

// AddTeamMember adds a user who is not in the team yet, as an ordinary member.
func (c *Client) AddTeamMember(ctx context.Context, teamID, userID int64) error {
	return c.call(ctx, http.MethodPost, c.teamLink(teamID, "members"), map[string]int64{"userId": userID}, nil)
}

// SetTeamPermission sets a member's Permission.
func (c *Client) SetTeamPermission(ctx context.Context, teamID, userID int64, permission int) error {
	return c.call(ctx, http.MethodPut, c.teamLink(teamID, "members", strconv.FormatInt(userID, 10)), map[string]int{"permission": permission}, nil)
}

// RemoveTeamMember removes a user from a team.
func (c *Client) RemoveTeamMember(ctx context.Context, teamID, userID int64) error {
	return c.call(ctx, http.MethodDelete, c.teamLink(teamID, "members", strconv.FormatInt(userID, 10)), nil, nil)
}
