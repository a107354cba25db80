package standin

import "slices"

// initialPermissions returns the permissions of a new dashboard. A later move does not change them.
func (st *store) initialPermissions(ch change) []Permission {
	switch {
	case !st.apis:
		return defaultPermissions(ch.by, ch.folderUID)
	case ch.folderUID != "" || ch.noGrants:
		return nil
	}
	// With /apis, a service account gets the creator's permission too.
	creator := ch.by
	creator.serviceAccount = false
	return defaultPermissions(creator, "")
}

func (st *store) setDashboardPermissions(uid string, items []Permission) error {
	granted, err := normalizePermissions(items, "Failed to update permissions")
	if err != nil {
		return err
	}
	d, err := st.findDashboard(uid)
	if err != nil {
		return err
	}
	d.permissions = granted
	return nil
}

// getDashboardPermissions leaves out the folder's entries, as Grafana does: inherited is always false.
func (st *store) getDashboardPermissions(c *call) (any, error) {
	d, err := st.findDashboard(c.params["uid"])
	if err != nil {
		return nil, err
	}
	item := permissionReply{
		DashboardID: d.id, UID: d.uid, Title: d.title, URL: st.dashboardURL(d.uid, d.title),
		Created: d.created.at, Updated: d.created.at,
	}
	if f := st.folders[d.folderUID]; f != nil {
		item.FolderID = f.ID
	}
	items := []permissionReply{}
	// The order is reversed, so that a client cannot rely on the order that it sent.
	for _, p := range slices.Backward(d.permissions) {
		item.grantee, item.PermissionName = st.granteeOf(p), permissionNames[p.Permission]
		items = append(items, item)
	}
	return items, nil
}

func (st *store) postDashboardPermissions(c *call) (any, error) {
	var req permissionsRequest
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	if err := st.setDashboardPermissions(c.params["uid"], req.Items); err != nil {
		return nil, err
	}
	return messageBody{Message: "Dashboard permissions updated"}, nil
}
