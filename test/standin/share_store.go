package standin

import (
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"regexp"
)

var (
	errShareNotFound     = shareError(http.StatusNotFound, "notFound", "Public dashboard not found")
	errShareNoDashboard  = shareError(http.StatusNotFound, "dashboardNotFound", "Dashboard not found")
	errShareBadRequest   = shareError(http.StatusBadRequest, "badRequest", "Bad request")
	errShareUID          = shareError(http.StatusBadRequest, "invalidUid", "Invalid Uid")
	errShareToken        = shareError(http.StatusBadRequest, "invalidAccessToken", "Invalid access token")
	errShareType         = shareError(http.StatusBadRequest, "invalidShareType", "Invalid share type")
	errAlreadyShared     = shareError(http.StatusBadRequest, "dashboardIsPublic", "Dashboard is already public")
	errShareUIDTaken     = shareError(http.StatusBadRequest, "uidExists", "Public Dashboard Uid already exists")
	errShareTokenTaken   = shareError(http.StatusBadRequest, "accessTokenExists", "Public Dashboard Access Token already exists")
	errSharePaused       = shareError(http.StatusForbidden, "notEnabled", "Public dashboard paused")
	errShareDatabaseDown = shareError(http.StatusInternalServerError, "internalServerError", "Internal server error")
)

func shareError(code int, id, message string) *Error {
	return &Error{Code: code, MessageID: "publicdashboards." + id, Message: message}
}

// accessTokenColumn is the width of the column that holds a token. A UUID fits only without its dashes.
const accessTokenColumn = 32

// accessTokenPattern matches a UUID, with or without its dashes.
var accessTokenPattern = regexp.MustCompile(`^(?i:[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)

// share is stored on its dashboard, so it is deleted with the dashboard or its folder.
type share struct {
	Share
	audience         string
	created, updated authorship
}

func newAccessToken() string {
	token := make([]byte, 16)
	_, _ = rand.Read(token) // It never fails.
	return hex.EncodeToString(token)
}

func (s Share) checkIdentity() error {
	switch {
	case s.UID == "" || !uidPattern.MatchString(s.UID):
		return errShareUID
	case !accessTokenPattern.MatchString(s.AccessToken):
		return errShareToken
	}
	return nil
}

// sharedDashboard searches every organisation, since Grafana looks shares up without one.
func (st *store) sharedDashboard(matches func(*share) bool) *dashboard {
	for _, org := range st.allOrgs {
		for _, d := range org.dashboards {
			if d.share != nil && matches(d.share) {
				return d
			}
		}
	}
	return nil
}

// checkShareIsFree refuses a uid or token that a dashboard other than d is shared under.
func (st *store) checkShareIsFree(d *dashboard, wanted Share) error {
	switch {
	case st.sharedDashboard(func(s *share) bool { return s != d.share && s.UID == wanted.UID }) != nil:
		return errShareUIDTaken
	case st.sharedDashboard(func(s *share) bool { return s != d.share && s.AccessToken == wanted.AccessToken }) != nil:
		return errShareTokenTaken
	}
	return nil
}

// findShared returns the dashboard if it has a share.
func (st *store) findShared(dashboardUID string) (*dashboard, error) {
	if d := st.dashboards[dashboardUID]; d != nil && d.share != nil {
		return d, nil
	}
	return nil, errShareNotFound
}

// findSharedAs returns the dashboard if the share is its own.
func (st *store) findSharedAs(dashboardUID, shareUID string) (*dashboard, error) {
	d := st.sharedDashboard(func(s *share) bool { return s.UID == shareUID })
	switch {
	case d == nil:
		return nil, errShareNotFound
	case d != st.dashboards[dashboardUID]:
		return nil, errShareUID
	}
	return d, nil
}
