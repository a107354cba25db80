package standin

type folderRef struct {
	ID        int64  `json:"id"`
	UID       string `json:"uid"`
	Title     string `json:"title"`
	ParentUID string `json:"parentUid,omitempty"`
}

type folderReply struct {
	folderRef
	access
	OrgID   int64         `json:"orgId"`
	URL     string        `json:"url"`
	Version int64         `json:"version"`
	Parents []folderReply `json:"parents,omitempty"`
}

func (st *store) describeFolder(f *folder, user identity) folderReply {
	var chain []folderReply
	for _, f := range st.ancestry(f.UID) {
		chain = append(chain, folderReply{
			folderRef: folderRef{ID: f.ID, UID: f.UID, Title: f.Title, ParentUID: f.ParentUID},
			access:    accessOf(user, f.created, f.updated),
			OrgID:     st.org, URL: st.folderURL(f.UID, f.Title), Version: f.Version,
		})
	}
	out := chain[len(chain)-1]
	out.Parents = chain[:len(chain)-1]
	return out
}

// listFolders returns one level. Without nesting it ignores parentUid.
func (st *store) listFolders(c *call) (any, error) {
	parentUID := ""
	if st.nestedFolders {
		parentUID = rootAsEmpty(c.query.Get("parentUid"))
	}
	if !st.folderExists(parentUID) {
		return nil, errFolderNotFound
	}
	children := []folderRef{}
	for _, e := range st.index.visibleFolders() {
		if e.parentUID == parentUID {
			children = append(children, folderRef{ID: e.id, UID: e.uid, Title: e.title, ParentUID: e.parentUID})
		}
	}
	return page(children, c.number("limit", defaultListLimit), c.number("page", 1)), nil
}

func (st *store) postFolder(c *call) (any, error) {
	var req folderRef
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	f, err := st.createFolder(req.UID, req.Title, req.ParentUID, c.user)
	if err != nil {
		return nil, err
	}
	out := st.describeFolder(f, c.user)
	if !st.nestedFolders {
		// Grafana 10 echoes the parent, although every read shows the folder at the top level.
		out.ParentUID = req.ParentUID
	}
	return out, nil
}

func (st *store) getFolder(c *call) (any, error) {
	f, err := st.findFolder(c.params["uid"])
	if err != nil {
		return nil, err
	}
	return st.describeFolder(f, c.user), nil
}

func (st *store) putFolder(c *call) (any, error) {
	var req struct {
		Title     *string `json:"title"`
		Version   int64   `json:"version"`
		Overwrite bool    `json:"overwrite"`
	}
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	f, err := st.findFolder(c.params["uid"])
	if err != nil {
		return nil, err
	}
	if !req.Overwrite && req.Version != f.Version {
		return nil, errFolderChanged
	}
	title := f.Title
	if req.Title != nil {
		title = *req.Title
	}
	if err := st.updateFolder(f, title, f.ParentUID, c.user); err != nil {
		return nil, err
	}
	return st.describeFolder(f, c.user), nil
}

func (st *store) postFolderMove(c *call) (any, error) {
	var req folderRef
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	f, err := st.moveFolder(c.params["uid"], req.ParentUID, c.user)
	if err != nil {
		return nil, err
	}
	return st.describeFolder(f, c.user), nil
}

func (st *store) deleteFolder(c *call) (any, error) {
	if err := st.dropFolder(c.params["uid"], c.query.Get("forceDeleteRules") == "true"); err != nil {
		return nil, err
	}
	return messageBody{Message: "Folder deleted"}, nil
}

// getFolderCounts differs by release. Grafana 10 and 11 count all descendants under singular keys, and give zeros
// for a missing folder. Later releases count direct children under resource names.
func (st *store) getFolderCounts(c *call) (any, error) {
	uid := c.params["uid"]
	inside := st.subtree(uid)
	if st.apis {
		if len(inside) == 0 {
			return nil, errFolderNotFound
		}
		inside = map[string]int{uid: 1}
	}

	var folders, dashboards, panels, rules int
	for _, e := range st.index.visible() {
		switch {
		case inside[e.parentUID] == 0:
		case e.isFolder:
			folders++
		default:
			dashboards++
		}
	}
	for _, panel := range st.libraryPanels {
		if inside[panel.listedIn] > 0 && !st.opts.NoSQLCounts {
			panels++
		}
	}
	// In 13.1 and 13.2, a zero from unified storage overrides the real number of rules.
	missesRules := st.opts.NoSQLCounts || st.forwardsSaves
	for _, r := range st.alertRules {
		if inside[r.FolderUID] > 0 && !missesRules {
			rules++
		}
	}

	if st.apis {
		return map[string]int{"folders": folders, "dashboards": dashboards, "library_elements": panels, "alertrules": rules}, nil
	}
	counts := map[string]int{"dashboard": dashboards, "librarypanel": panels, "alertrule": rules}
	if st.nestedFolders {
		counts["folder"] = folders
	}
	return counts, nil
}
