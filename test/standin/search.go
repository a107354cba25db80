package standin

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const maxSearchLimit = 5000

type searchHit struct {
	ID          int64    `json:"id"`
	UID         string   `json:"uid"`
	OrgID       int64    `json:"orgId"`
	Title       string   `json:"title"`
	URI         string   `json:"uri"`
	URL         string   `json:"url"`
	Slug        string   `json:"slug"`
	Type        string   `json:"type"`
	Tags        []string `json:"tags"`
	IsStarred   bool     `json:"isStarred"`
	IsDeleted   bool     `json:"isDeleted"`
	SortMeta    int      `json:"sortMeta"`
	FolderID    int64    `json:"folderId,omitempty"`
	FolderUID   string   `json:"folderUid,omitempty"`
	FolderTitle string   `json:"folderTitle,omitempty"`
	FolderURL   string   `json:"folderUrl,omitempty"`
}

// searchFilter is a search query. An empty field matches everything.
type searchFilter struct {
	kind, title string
	tags        []string
	ids, uids   sets.Set[string]
	parents     map[string]bool
}

func (st *store) search(c *call) (any, error) {
	q := c.query
	limit := c.number("limit", defaultListLimit)
	switch {
	case limit > maxSearchLimit:
		return nil, httpError(http.StatusUnprocessableEntity, "Limit is above maximum allowed (5000), use page parameter to access hits beyond limit")
	case q.Has("dashboardIds") && q.Has("dashboardUIDs"), q.Has("folderIds") && q.Has("folderUIDs"):
		return nil, badRequest("search supports UIDs or IDs, not both")
	case q.Get("deleted") == "true", q.Get("starred") == "true":
		return []searchHit{}, nil
	}

	filter := searchFilter{
		kind: q.Get("type"), title: strings.ToLower(q.Get("query")), tags: q["tag"],
		ids: sets.New(q["dashboardIds"]...), uids: sets.New(q["dashboardUIDs"]...), parents: map[string]bool{},
	}
	for _, uid := range q["folderUIDs"] {
		filter.parents[rootAsEmpty(uid)] = true
	}
	for _, text := range q["folderIds"] {
		id, _ := strconv.ParseInt(text, 10, 64)
		uid := st.folderUIDByID(id)
		filter.parents[uid] = filter.parents[uid] || uid != "" || id == 0
	}

	candidates, number := st.index.visible(), c.number("page", 1)
	if filter.kind == "dash-folder" {
		candidates = st.index.visibleFolders()
	}
	var found []*indexEntry
	for _, entry := range candidates {
		if len(found)/limit == number {
			break
		}
		if filter.matches(entry) {
			found = append(found, entry)
		}
	}
	hits := []searchHit{}
	for _, entry := range page(found, limit, number) {
		hits = append(hits, st.hit(entry))
	}
	return hits, nil
}

func (f searchFilter) matches(e *indexEntry) bool {
	switch {
	case f.kind == "dash-db" && e.isFolder, f.kind == "dash-folder" && !e.isFolder,
		len(f.uids) > 0 && !f.uids.Has(e.uid),
		len(f.ids) > 0 && !f.ids.Has(strconv.FormatInt(e.id, 10)),
		len(f.parents) > 0 && !f.parents[e.parentUID]:
		return false
	}
	for _, tag := range f.tags {
		if !slices.Contains(e.tags, tag) {
			return false
		}
	}
	return strings.Contains(e.sortKey, f.title)
}

func (st *store) hit(e *indexEntry) searchHit {
	hit := searchHit{
		ID: e.id, UID: e.uid, OrgID: st.org, Title: e.title, URI: "db/" + slug(e.title),
		URL: st.dashboardURL(e.uid, e.title), Type: "dash-db", Tags: append([]string{}, e.tags...), FolderUID: e.parentUID,
	}
	slices.Sort(hit.Tags)
	if e.isFolder {
		hit.Type, hit.URL = "dash-folder", st.folderURL(e.uid, e.title)
	}
	if f := st.folders[e.parentUID]; f != nil {
		hit.FolderID, hit.FolderTitle, hit.FolderURL = f.ID, f.Title, st.folderURL(f.UID, f.Title)
	}
	return hit
}
