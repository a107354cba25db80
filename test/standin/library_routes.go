package standin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	panelKind       = 1
	libraryPageSize = 100
)

type libraryMeta struct {
	FolderUID           string    `json:"folderUid"`
	FolderName          string    `json:"folderName"`
	ConnectedDashboards int       `json:"connectedDashboards"`
	Created             time.Time `json:"created"`
	Updated             time.Time `json:"updated"`
}

type libraryElement struct {
	ID          int64           `json:"id"`
	OrgID       int64           `json:"orgId"`
	UID         string          `json:"uid"`
	Name        string          `json:"name"`
	FolderUID   string          `json:"folderUid"`
	Kind        int             `json:"kind"`
	Type        string          `json:"type"`
	Description string          `json:"description"`
	Model       json.RawMessage `json:"model"`
	Version     int64           `json:"version"`
	Meta        libraryMeta     `json:"meta"`
}

type result struct {
	Result any `json:"result"`
}

type libraryRequest struct {
	UID       string  `json:"uid"`
	Name      string  `json:"name"`
	FolderUID *string `json:"folderUid"`
	Kind      int     `json:"kind"`
	Model     model   `json:"model"`
	Version   int64   `json:"version"`
}

func (st *store) describeLibraryPanel(p *libraryPanel) libraryElement {
	out := libraryElement{
		ID: p.ID, OrgID: st.org, UID: p.UID, Name: p.Name, FolderUID: p.FolderUID, Kind: panelKind,
		Type: p.kind, Description: p.description, Model: p.model, Version: p.Version,
		Meta: libraryMeta{FolderName: generalTitle, ConnectedDashboards: st.connections(p.UID), Created: p.created.at, Updated: p.updated.at},
	}
	if f := st.folders[p.FolderUID]; f != nil {
		out.Meta.FolderName = f.Title
	} else if st.apis {
		out.FolderUID = generalUID
	}
	out.Meta.FolderUID = out.FolderUID
	return out
}

func (st *store) listLibraryPanels(c *call) (any, error) {
	byID, byUID := int64(c.number("folderFilter", 0)), c.query.Get("folderFilterUIDs")
	var found []*libraryPanel
	for _, p := range st.libraryPanels {
		switch {
		case byID != 0 && (p.FolderUID == "" || p.FolderUID != st.folderUIDByID(byID)):
		case byUID != "" && p.listedIn != rootAsEmpty(byUID):
		case strings.Contains(strings.ToLower(p.Name), strings.ToLower(c.query.Get("searchString"))):
			listed := *p
			listed.FolderUID = p.listedIn
			found = append(found, &listed)
		}
	}
	slices.SortFunc(found, func(a, b *libraryPanel) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })

	list := struct {
		TotalCount int              `json:"totalCount"`
		Page       int              `json:"page"`
		PerPage    int              `json:"perPage"`
		Elements   []libraryElement `json:"elements"`
	}{len(found), c.number("page", 1), c.number("perPage", libraryPageSize), []libraryElement{}}
	for _, p := range page(found, list.PerPage, list.Page) {
		list.Elements = append(list.Elements, st.describeLibraryPanel(p))
	}
	return result{list}, nil
}

func (st *store) postLibraryPanel(c *call) (any, error) {
	var req libraryRequest
	if err := c.bind(&req); err != nil || req.Kind != panelKind || req.Model == nil {
		return nil, errBadRequestData
	}
	p, err := st.createLibraryPanel(req.UID, req.Name, *cmp.Or(req.FolderUID, new(string)), req.Model, c.user)
	if err != nil {
		return nil, err
	}
	return result{st.describeLibraryPanel(p)}, nil
}

func (st *store) getLibraryPanel(c *call) (any, error) {
	p, err := st.findLibraryPanel(c.params["uid"])
	if err != nil {
		return nil, err
	}
	if !st.folderExists(p.FolderUID) {
		return nil, errFolderNotFound
	}
	return result{st.describeLibraryPanel(p)}, nil
}

type libraryConnection struct {
	ID            int64     `json:"id"`
	Kind          int       `json:"kind"`
	ElementID     int64     `json:"elementId"`
	ConnectionID  int64     `json:"connectionId"`
	ConnectionUID string    `json:"connectionUid"`
	Created       time.Time `json:"created"`
}

// listConnections has one item for each dashboard, however often it uses the panel.
func (st *store) listConnections(c *call) (any, error) {
	p, err := st.findLibraryPanel(c.params["uid"])
	if err != nil {
		return nil, err
	}
	list := []libraryConnection{}
	for _, d := range st.dashboards {
		if slices.Contains(d.libraryPanels, p.UID) {
			// Grafana's id is a row number or a hash, depending on the release. No route accepts it.
			list = append(list, libraryConnection{
				ID: p.ID<<32 | d.id, Kind: panelKind, ElementID: p.ID, ConnectionID: d.id, ConnectionUID: d.uid, Created: p.created.at,
			})
		}
	}
	return result{list}, nil
}

func (st *store) updateLibraryPanel(c *call) (any, error) {
	var req libraryRequest
	if err := c.bind(&req); err != nil || req.Kind != panelKind || req.Version == 0 {
		return nil, errBadRequestData
	}
	p, err := st.findLibraryPanel(c.params["uid"])
	if err != nil {
		return nil, err
	}
	if req.Version != p.Version {
		return nil, httpError(http.StatusPreconditionFailed, "the library element has been changed by someone else")
	}

	patched := *p
	patched.UID, patched.Name = cmp.Or(req.UID, p.UID), cmp.Or(req.Name, p.Name)
	if req.FolderUID != nil {
		patched.FolderUID = rootAsEmpty(*req.FolderUID)
	}
	if req.Model == nil {
		req.Model = mustDecode(p.model)
	}
	asked := patched.FolderUID
	if err := st.patchLibraryPanel(p.UID, &patched, req.Model, c.user); err != nil {
		return nil, err
	}
	// The reply has the requested folder, even if the panel was not moved there.
	answered := patched
	answered.FolderUID = asked
	return result{st.describeLibraryPanel(&answered)}, nil
}

func (st *store) deleteLibraryPanel(c *call) (any, error) {
	// Grafana 12.4 looks for dashboards that use the panel in a table that unified storage doesn't fill.
	p, err := st.dropLibraryPanel(c.params["uid"], !st.unified || st.forwardsSaves)
	if err != nil {
		return nil, err
	}
	return idReply{ID: p.ID, Message: "Library element deleted"}, nil
}
