package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

type saveReply struct {
	Status    string `json:"status"`
	ID        int64  `json:"id"`
	UID       string `json:"uid"`
	URL       string `json:"url"`
	Slug      string `json:"slug"`
	Version   int64  `json:"version"`
	FolderUID string `json:"folderUid"`
}

func (st *store) postDashboard(c *call) (any, error) {
	req := saveRequest{by: c.user}
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	d, err := st.save(req)
	if err != nil {
		return nil, err
	}
	return saveReply{
		Status: "success", ID: d.id, UID: d.uid, URL: st.dashboardURL(d.uid, d.title),
		Slug: slug(d.title), Version: d.version, FolderUID: d.folderUID,
	}, nil
}

// access holds the reply fields that dashboards and folders share: the caller's rights, and who changed them when.
type access struct {
	CanSave   bool      `json:"canSave"`
	CanEdit   bool      `json:"canEdit"`
	CanAdmin  bool      `json:"canAdmin"`
	CanDelete bool      `json:"canDelete"`
	HasACL    bool      `json:"hasAcl"`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"createdBy"`
	Updated   time.Time `json:"updated"`
	UpdatedBy string    `json:"updatedBy"`
}

func accessOf(user identity, created, updated authorship) access {
	may := !user.viewer
	return access{
		CanSave: may, CanEdit: may, CanAdmin: may, CanDelete: may,
		Created: created.at, CreatedBy: created.by.login, Updated: updated.at, UpdatedBy: updated.by.login,
	}
}

type dashboardMeta struct {
	access
	Type                  string `json:"type"`
	Slug                  string `json:"slug"`
	URL                   string `json:"url"`
	Version               int64  `json:"version"`
	IsFolder              bool   `json:"isFolder"`
	FolderID              int64  `json:"folderId"`
	FolderUID             string `json:"folderUid"`
	FolderTitle           string `json:"folderTitle"`
	FolderURL             string `json:"folderUrl"`
	Provisioned           bool   `json:"provisioned"`
	ProvisionedExternalID string `json:"provisionedExternalId"`
	APIVersion            string `json:"apiVersion,omitempty"`
}

type dashboardReply struct {
	Meta      dashboardMeta   `json:"meta"`
	Dashboard json.RawMessage `json:"dashboard"`
}

func (st *store) getDashboard(c *call) (any, error) {
	if f := st.folders[c.params["uid"]]; f != nil && !st.apis {
		return st.folderAsDashboard(f, c.user), nil
	}
	d, err := st.findDashboard(c.params["uid"])
	if err != nil {
		return nil, err
	}
	if isV2(d.apiVersion) && !st.convertsSchemas() {
		return nil, httpError(http.StatusNotAcceptable, fmt.Sprintf(
			"dashboard api version not supported, use /apis/%s/%s/namespaces/%s/dashboards/%s instead", dashboardGroup, d.apiVersion, st.namespace(), d.uid))
	}
	meta := dashboardMeta{
		access: accessOf(c.user, d.created, d.authorship), Type: "db", Slug: slug(d.title),
		URL: st.dashboardURL(d.uid, d.title), Version: d.version, FolderTitle: generalTitle,
	}
	if f := st.folders[d.folderUID]; f != nil {
		meta.FolderID, meta.FolderUID, meta.FolderTitle, meta.FolderURL = f.ID, f.UID, f.Title, st.folderURL(f.UID, f.Title)
	}
	if d.provisioned {
		meta.Provisioned, meta.ProvisionedExternalID = true, d.uid+".json"
	}
	apiVersion := classicVersion
	if asked := c.query.Get("apiVersion"); st.unified && slices.Contains(st.apiVersions(), asked) {
		apiVersion = asked
	}
	if st.apis {
		meta.APIVersion = apiVersion
	}
	return dashboardReply{Meta: meta, Dashboard: withIdentity(d.as(apiVersion), d.id, d.uid, d.version)}, nil
}

// folderAsDashboard imitates Grafana 10 and 11, which keep both in one table and so return a folder as a dashboard.
func (st *store) folderAsDashboard(f *folder, user identity) dashboardReply {
	return dashboardReply{
		Meta: dashboardMeta{
			access: accessOf(user, f.created, f.updated), Type: "db", Slug: slug(f.Title),
			URL: st.folderURL(f.UID, f.Title), Version: f.Version, IsFolder: true, FolderTitle: generalTitle,
		},
		Dashboard: withIdentity(mustEncode(model{"title": f.Title}), f.ID, f.UID, f.Version),
	}
}

func (st *store) deleteDashboard(c *call) (any, error) {
	if st.folders[c.params["uid"]] != nil && !st.apis {
		return nil, badRequest("Use folders endpoint for deleting folders.")
	}
	d, err := st.dropDashboard(c.params["uid"])
	if err != nil {
		return nil, err
	}
	body := struct {
		ID      int64  `json:"id,omitempty"`
		UID     string `json:"uid,omitempty"`
		Title   string `json:"title"`
		Message string `json:"message"`
	}{UID: d.uid, Title: d.title, Message: "Dashboard " + d.title + " deleted"}
	if !st.nestedFolders {
		body.ID, body.UID = d.id, ""
	}
	return body, nil
}
