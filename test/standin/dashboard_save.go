package standin

import (
	"encoding/json"
	"net/http"
	"strings"
)

const (
	maxTitleBytes     = 5000
	maxTagBytes       = 50
	maxMessageBytes   = 500
	maxDashboardBytes = 16 << 20
)

var (
	errEmptyTitle      = &Error{Code: http.StatusBadRequest, Status: "empty-name", Message: "Dashboard title cannot be empty"}
	errLongTitle       = &Error{Code: http.StatusBadRequest, Status: "title-too-long", Message: "Dashboard title cannot contain more than 5 000 characters"}
	errLongTag         = &Error{Code: http.StatusBadRequest, Status: "tag-too-long", Message: "dashboard tag too long, max 50 characters"}
	errTitleOfFolder   = &Error{Code: http.StatusBadRequest, Status: "name-match", Message: "Dashboard name cannot be the same as folder"}
	errUnknownID       = &Error{Code: http.StatusNotFound, Status: "not-found", Message: "Dashboard not found"}
	errVersionMismatch = &Error{Code: http.StatusPreconditionFailed, Status: "version-mismatch", Message: "The dashboard has been changed by someone else"}
	errTitleTaken      = &Error{Code: http.StatusPreconditionFailed, Status: "name-exists", Message: "A dashboard with the same name in the folder already exists"}
	errLongMessage     = badRequest("message too long, max 500 characters")
	errUIDTaken        = badRequest("A dashboard with the same uid already exists")
	errNoSuchFolder    = badRequest("folder not found")
	errSaveProvisioned = badRequest("Cannot save provisioned dashboard")
	errTypeMismatch    = badRequest("Dashboard cannot be changed to a folder")
	errTooLarge        = httpError(http.StatusRequestEntityTooLarge, "Dashboard is too large, max is 16 MB")
	errLibraryPanels   = httpError(http.StatusInternalServerError, "Error while connecting library panels")
	errBareV2          = badRequest("dashboard appears to be in v2 format. Please use the /apis/dashboard.grafana.app/v2 API" +
		" OR it should include a object wrapper with an explicit 'apiVersion' and move the body into a 'spec' element")
)

// saveRequest is the body of POST /api/dashboards/db.
type saveRequest struct {
	Dashboard json.RawMessage `json:"dashboard"`
	FolderUID string          `json:"folderUid"`
	FolderID  int64           `json:"folderId"`
	Overwrite bool            `json:"overwrite"`
	Message   string          `json:"message"`

	by           identity
	restoredFrom int64
	alwaysNew    bool
}

// save imitates POST /api/dashboards/db. That route has no labels or annotations, so it erases the stored ones.
func (st *store) save(req saveRequest) (*dashboard, error) {
	m, err := decodeModel(req.Dashboard, !st.apis)
	if err != nil {
		return nil, err
	}
	if st.apis && len(req.Dashboard) > maxDashboardBytes {
		return nil, errTooLarge
	}
	ch := change{
		model: m, apiVersion: classicVersion, folderUID: rootAsEmpty(req.FolderUID), message: req.Message,
		restoredFrom: req.restoredFrom, alwaysNew: req.alwaysNew, by: req.by,
	}

	switch {
	case st.unified && (m.has("elements") || m.has("layout")):
		return nil, errBareV2
	case st.unified && (m.has("apiVersion") || m.has("metadata") || m.has("spec")):
		if err := st.unwrap(&ch); err != nil {
			return nil, err
		}
		return st.saveForwarded(ch, req.Overwrite)
	case st.forwardsSaves:
		return st.saveForwarded(ch, req.Overwrite)
	}

	if req.FolderUID == "" && req.FolderID != 0 {
		if ch.folderUID = st.folderUIDByID(req.FolderID); ch.folderUID == "" {
			return nil, errNoSuchFolder
		}
	}
	return st.saveThroughService(ch, req.Overwrite)
}

// saveThroughService imitates the save route up to 13.0, which normalises its input before validating it.
func (st *store) saveThroughService(ch change, overwrite bool) (*dashboard, error) {
	m := ch.model
	m["title"] = strings.TrimSpace(m.text("title"))
	if checkRefresh(m.text("refresh"), minRefresh) != nil {
		m["refresh"] = minRefresh.String()
	}
	ch.uid, ch.sentVersion = strings.TrimSpace(m.text("uid")), m.number("version")

	if err := st.validate(ch); err != nil {
		return nil, err
	}
	if !st.folderExists(ch.folderUID) {
		return nil, errNoSuchFolder
	}
	if err := st.matchByIdentity(&ch, overwrite); err != nil {
		return nil, err
	}
	if err := st.matchByTitle(&ch, overwrite); err != nil {
		return nil, err
	}
	if ch.target != nil && ch.target.provisioned {
		return nil, errSaveProvisioned
	}

	d, err := st.commit(ch)
	if err != nil {
		return nil, err
	}
	// Grafana 10 and 11 connect library panels after the save, and do not undo it.
	for _, uid := range d.libraryPanels {
		if !st.apis && st.libraryPanels[uid] == nil {
			return nil, errLibraryPanels
		}
	}
	return d, nil
}

func (st *store) validate(ch change) error {
	title := ch.model.text("title")
	switch {
	case title == "":
		return errEmptyTitle
	case st.apis && len(title) > maxTitleBytes:
		return errLongTitle
	case st.apis && len(ch.message) > maxMessageBytes:
		return errLongMessage
	}
	for _, tag := range ch.model.tags() {
		if st.unified && len(tag) > maxTagBytes {
			return errLongTag
		}
	}
	return checkUID(ch.uid)
}

// matchByIdentity finds the dashboard that the id, or else the uid, names.
func (st *store) matchByIdentity(ch *change, overwrite bool) error {
	target := st.dashboards[ch.uid]
	if id := ch.model.number("id"); id > 0 {
		byID := st.dashboardsByID[id]
		switch {
		case byID == nil:
			return errUnknownID
		case target != nil && target != byID:
			return errUIDTaken
		case ch.uid == "":
			ch.uid = byID.uid
		}
		target = byID
	}

	switch {
	case !st.unified && st.folders[ch.uid] != nil:
		return errTypeMismatch
	case target == nil || overwrite:
	case ch.sentVersion != target.version:
		return errVersionMismatch
	case target.plugin != "":
		return &Error{Code: http.StatusPreconditionFailed, Status: "plugin-dashboard", Message: "The dashboard belongs to plugin " + target.plugin + "."}
	}
	ch.target = target
	return nil
}

// matchByTitle redirects an overwrite to the dashboard that has the same title, whatever uid was sent.
func (st *store) matchByTitle(ch *change, overwrite bool) error {
	holder, taken := st.titles[siblingTitle{ch.folderUID, ch.model.text("title")}]
	switch {
	case !taken || (ch.target != nil && ch.target.uid == holder):
		return nil
	case st.folders[holder] != nil:
		return errTitleOfFolder
	case !overwrite:
		return errTitleTaken
	}
	ch.target, ch.uid = st.dashboards[holder], holder
	return nil
}
