package standin

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

type shareRequest struct {
	UID                  string `json:"uid"`
	AccessToken          string `json:"accessToken"`
	Enabled              *bool  `json:"isEnabled"`
	AnnotationsEnabled   *bool  `json:"annotationsEnabled"`
	TimeSelectionEnabled *bool  `json:"timeSelectionEnabled"`
	Audience             string `json:"share"`
}

type shareReply struct {
	UID                  string    `json:"uid"`
	DashboardUID         string    `json:"dashboardUid"`
	AccessToken          string    `json:"accessToken"`
	Enabled              bool      `json:"isEnabled"`
	AnnotationsEnabled   bool      `json:"annotationsEnabled"`
	TimeSelectionEnabled bool      `json:"timeSelectionEnabled"`
	Audience             string    `json:"share"`
	CreatedBy            int64     `json:"createdBy"`
	UpdatedBy            int64     `json:"updatedBy"`
	CreatedAt            time.Time `json:"createdAt"`
	UpdatedAt            time.Time `json:"updatedAt"`
}

func describeShare(d *dashboard) shareReply {
	s := d.share
	return shareReply{
		UID: s.UID, DashboardUID: d.uid, AccessToken: s.AccessToken, Audience: s.audience,
		Enabled: s.Enabled, AnnotationsEnabled: s.AnnotationsEnabled, TimeSelectionEnabled: s.TimeSelectionEnabled,
		CreatedBy: s.created.by.id, UpdatedBy: s.updated.by.id, CreatedAt: s.created.at, UpdatedAt: s.updated.at,
	}
}

func bindShare(c *call) (shareRequest, error) {
	var req shareRequest
	if c.bind(&req) != nil {
		return req, errShareBadRequest
	}
	if !slices.Contains([]string{"", "public", "email"}, req.Audience) {
		return req, errShareType
	}
	return req, nil
}

// applyTo keeps what the request omits, and never touches the uid or the token.
func (req shareRequest) applyTo(s *share, by identity) {
	s.Enabled = *cmp.Or(req.Enabled, &s.Enabled)
	s.AnnotationsEnabled = *cmp.Or(req.AnnotationsEnabled, &s.AnnotationsEnabled)
	s.TimeSelectionEnabled = *cmp.Or(req.TimeSelectionEnabled, &s.TimeSelectionEnabled)
	s.audience, s.updated = cmp.Or(req.Audience, s.audience), authoredNow(by)
}

func (st *store) getShare(c *call) (any, error) {
	d, err := st.findShared(c.params["uid"])
	if err != nil {
		return nil, err
	}
	return describeShare(d), nil
}

// viewShare serves the request of a public link's page. It finds the token in any organisation.
func (st *store) viewShare(c *call) (any, error) {
	token := c.params["accessToken"]
	d := st.sharedDashboard(func(s *share) bool { return s.AccessToken == token })
	switch {
	case !accessTokenPattern.MatchString(token):
		return nil, errShareToken
	case d == nil:
		return nil, errShareNotFound
	case !d.share.Enabled:
		return nil, errSharePaused
	}
	return dashboardReply{
		Meta:      dashboardMeta{Type: "db", Slug: slug(d.title), Version: d.version, FolderUID: d.folderUID},
		Dashboard: withIdentity(d.as(classicVersion), d.id, d.uid, d.version),
	}, nil
}

func (st *store) postShare(c *call) (any, error) {
	req, err := bindShare(c)
	if err != nil {
		return nil, err
	}
	wanted := Share{UID: uidOrNew(req.UID), AccessToken: cmp.Or(req.AccessToken, newAccessToken())}
	if err := wanted.checkIdentity(); err != nil {
		return nil, err
	}
	d := st.dashboards[c.params["uid"]]
	switch {
	case d == nil:
		return nil, errShareNoDashboard
	case d.share != nil:
		return nil, errAlreadyShared
	}
	if err := st.checkShareIsFree(d, wanted); err != nil {
		return nil, err
	}
	if len(wanted.AccessToken) > accessTokenColumn && !st.sqlite {
		return nil, errShareDatabaseDown
	}
	d.share = &share{Share: wanted, audience: "public", created: authoredNow(c.user)}
	req.applyTo(d.share, c.user)
	return describeShare(d), nil
}

func (st *store) patchShare(c *call) (any, error) {
	req, err := bindShare(c)
	if err != nil {
		return nil, err
	}
	if st.dashboards[c.params["uid"]] == nil {
		return nil, errShareNoDashboard
	}
	d, err := st.findSharedAs(c.params["uid"], c.params["shareUid"])
	if err != nil {
		return nil, err
	}
	req.applyTo(d.share, c.user)
	return describeShare(d), nil
}

func (st *store) deleteShare(c *call) (any, error) {
	d, err := st.findSharedAs(c.params["uid"], c.params["shareUid"])
	if err != nil {
		return nil, err
	}
	d.share = nil
	return reply{code: http.StatusOK}, nil
}
