package standin

import (
	"net/http"
	"slices"
	"strconv"
)

const (
	defaultTeamsPerPage = 1000
	provisionedMembers  = "Team memberships cannot be updated for provisioned teams"
)

type teamRequest struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

// idParam reads a numeric part of the path.
func (c *call) idParam(name string) (int64, error) {
	id, err := strconv.ParseInt(c.params[name], 10, 64)
	if err != nil {
		return 0, badRequest(name + " is invalid")
	}
	return id, nil
}

func (st *store) findTeam(c *call) (*Team, error) {
	id, err := c.idParam("teamId")
	if err == nil && st.teams[id] == nil {
		err = errTeamNotFound
	}
	return st.teams[id], err
}

// findUnprovisionedTeam answers with the refusal if SCIM manages the team.
func (st *store) findUnprovisionedTeam(c *call, refusal string) (*Team, error) {
	t, err := st.findTeam(c)
	if err == nil && t.Provisioned {
		err = badRequest(refusal)
	}
	return t, err
}

func (st *store) searchTeams(c *call) (any, error) {
	found := st.teamsByName()
	if name := c.query.Get("name"); name != "" {
		named := st.teamNamed(name)
		found = slices.DeleteFunc(found, func(t Team) bool { return named == nil || t.ID != named.ID })
	}
	size, number := c.number("perpage", defaultTeamsPerPage), c.number("page", 1)
	return struct {
		TotalCount int    `json:"totalCount"`
		Teams      []Team `json:"teams"`
		Page       int    `json:"page"`
		PerPage    int    `json:"perPage"`
	}{len(found), page(found, size, number), number, size}, nil
}

func (st *store) getTeam(c *call) (any, error) {
	t, err := st.findTeam(c)
	if err != nil {
		return nil, err
	}
	return t.snapshot(), nil
}

// postTeam makes a user who creates a team its admin. A service account doesn't join it.
func (st *store) postTeam(c *call) (any, error) {
	var req teamRequest
	if err := c.bind(&req); err != nil || req.Name == "" {
		return nil, errBadRequestData
	}
	t, err := st.createTeam(req.Name, req.Email)
	if err != nil {
		return nil, err
	}
	if !c.user.serviceAccount {
		t.Members[c.user.id] = Membership{Admin: true}
	}
	return struct {
		TeamID  int64  `json:"teamId"`
		UID     string `json:"uid"`
		Message string `json:"message"`
	}{t.ID, t.UID, "Team created"}, nil
}

// putTeam clears an email address that is left out.
func (st *store) putTeam(c *call) (any, error) {
	var req teamRequest
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	t, err := st.findTeam(c)
	switch other := st.teamNamed(req.Name); {
	case err != nil:
		return nil, err
	case t.Provisioned && t.Name != req.Name:
		return nil, badRequest("Team name cannot be changed for provisioned teams")
	case other != nil && other != t:
		return nil, badRequest(errTeamNameTaken.Message)
	}
	if t.Email = req.Email; req.Name != "" {
		t.Name = req.Name
	}
	return messageBody{Message: "Team updated"}, nil
}

func (st *store) deleteTeam(c *call) (any, error) {
	t, err := st.findUnprovisionedTeam(c, "Cannot delete provisioned teams")
	if err != nil {
		return nil, err
	}
	st.dropTeam(t.ID)
	return messageBody{Message: "Team deleted"}, nil
}

// listTeamMembers answers with an empty list for a team that doesn't exist.
func (st *store) listTeamMembers(c *call) (any, error) {
	type memberReply struct {
		User
		TeamID     int64    `json:"teamId"`
		Labels     []string `json:"labels"`
		Permission int      `json:"permission"`
	}
	id, err := c.idParam("teamId")
	items := []memberReply{}
	if st.teams[id] == nil {
		return items, err
	}
	for _, user := range st.allUsers() {
		membership, isMember := st.teams[id].Members[user.ID]
		item := memberReply{User: user, TeamID: id, Labels: []string{}}
		if membership.Admin {
			item.Permission = mayAdmin
		}
		if membership.Synced {
			item.Labels = []string{"LDAP"}
		}
		if isMember {
			items = append(items, item)
		}
	}
	return items, nil
}

// postTeamMember never adds an admin.
func (st *store) postTeamMember(c *call) (any, error) {
	var req struct {
		UserID int64 `json:"userId"`
	}
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	t, err := st.findUnprovisionedTeam(c, provisionedMembers)
	if err != nil {
		return nil, err
	}
	if _, isMember := t.Members[req.UserID]; isMember {
		return nil, badRequest("User is already added to this team")
	}
	if st.user(req.UserID).ID == 0 {
		return nil, httpError(http.StatusInternalServerError, "Failed to add Member to Team")
	}
	t.Members[req.UserID] = Membership{}
	return messageBody{Message: "Member added to Team"}, nil
}

func (st *store) findTeamMember(c *call) (t *Team, userID int64, err error) {
	if userID, err = c.idParam("userId"); err != nil {
		return nil, 0, err
	}
	if t, err = st.findUnprovisionedTeam(c, provisionedMembers); err != nil {
		return nil, 0, err
	}
	if _, isMember := t.Members[userID]; !isMember {
		return nil, 0, httpError(http.StatusNotFound, "Team member not found")
	}
	return t, userID, nil
}

func (st *store) putTeamMember(c *call) (any, error) {
	var req struct {
		Permission int `json:"permission"`
	}
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	t, userID, err := st.findTeamMember(c)
	if err != nil {
		return nil, err
	}
	t.Members[userID] = Membership{Admin: req.Permission == mayAdmin, Synced: t.Members[userID].Synced}
	return messageBody{Message: "Team member updated"}, nil
}

func (st *store) deleteTeamMember(c *call) (any, error) {
	t, userID, err := st.findTeamMember(c)
	if err != nil {
		return nil, err
	}
	delete(t.Members, userID)
	return messageBody{Message: "Team Member removed"}, nil
}
