package standin

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// Permission grants one role, team or user access to a folder or a dashboard.
type Permission struct {
	Role   string `json:"role,omitempty"`
	TeamID int64  `json:"teamId"`
	UserID int64  `json:"userId"`
	// Permission is 1 to view, 2 to edit or 4 to administer.
	Permission int `json:"permission"`
}

const (
	mayView  = 1
	mayEdit  = 2
	mayAdmin = 4
)

var permissionNames = map[int]string{mayView: "View", mayEdit: "Edit", mayAdmin: "Admin"}

// defaultPermissions grants roles only at the top level, from where subfolders inherit them.
func defaultPermissions(creator identity, parentUID string) []Permission {
	var granted []Permission
	if !creator.serviceAccount {
		granted = append(granted, Permission{UserID: creator.id, Permission: mayAdmin})
	}
	if parentUID == "" {
		granted = append(granted, Permission{Role: "Editor", Permission: mayEdit}, Permission{Role: "Viewer", Permission: mayView})
	}
	return granted
}

// normalizePermissions returns what Grafana stores for the items. failure is the route's own message for a 500.
func normalizePermissions(items []Permission, failure string) ([]Permission, error) {
	var granted []Permission
	for _, item := range items {
		// Grafana has the first two messages the wrong way round.
		switch {
		case item.UserID > 0 && item.TeamID > 0:
			return nil, badRequest("team and user permissions cannot have an associated role")
		case item.Role != "" && (item.UserID > 0 || item.TeamID > 0):
			return nil, badRequest("permissions cannot have both a user and team")
		case item.Role == "" && item.UserID == 0 && item.TeamID == 0,
			!slices.Contains([]string{"", "Viewer", "Editor", "Admin"}, item.Role):
			return nil, httpError(http.StatusInternalServerError, failure)
		}
		granted = slices.DeleteFunc(granted, func(p Permission) bool {
			return p.Role == item.Role && p.TeamID == item.TeamID && p.UserID == item.UserID
		})
		// An unknown level has no name, which Grafana treats as no access.
		if permissionNames[item.Permission] != "" {
			granted = append(granted, item)
		}
	}
	return granted, nil
}

func (st *store) setPermissions(uid string, items []Permission) error {
	granted, err := normalizePermissions(items, "Failed to create permission")
	if err != nil {
		return err
	}
	f, err := st.findFolder(uid)
	if err != nil {
		return err
	}
	f.Permissions = granted
	return nil
}

type permissionsRequest struct {
	Items []Permission `json:"items"`
}

// grantee is a permission with the names of its team or user. Unlike Grafana, the stand-in
// accepts an id that no team or user has, and then shows no name.
type grantee struct {
	Permission
	Team      string `json:"team"`
	UserLogin string `json:"userLogin"`
	UserEmail string `json:"userEmail"`
}

func (st *store) granteeOf(p Permission) grantee {
	user := st.user(p.UserID)
	if account, err := st.findServiceAccount(p.UserID); err == nil {
		user.Login = account.Login
	}
	return grantee{p, cmp.Or(st.teams[p.TeamID], &Team{}).Name, user.Login, user.Email}
}

type permissionReply struct {
	grantee
	PermissionName string    `json:"permissionName"`
	DashboardID    int64     `json:"dashboardId,omitempty"`
	FolderID       int64     `json:"folderId"`
	UID            string    `json:"uid"`
	Title          string    `json:"title"`
	URL            string    `json:"url"`
	IsFolder       bool      `json:"isFolder"`
	Inherited      bool      `json:"inherited"`
	Created        time.Time `json:"created"`
	Updated        time.Time `json:"updated"`
}

// getPermissions lists only the folder's own entries: Grafana filters inherited ones out of this route.
func (st *store) getPermissions(c *call) (any, error) {
	f, err := st.findFolder(c.params["uid"])
	if err != nil {
		return nil, err
	}
	items := []permissionReply{}
	// Grafana returns these in Go map order, so they are reversed here to keep clients from relying on the order.
	for _, p := range slices.Backward(f.Permissions) {
		items = append(items, permissionReply{
			grantee: st.granteeOf(p), PermissionName: permissionNames[p.Permission], FolderID: f.ID, UID: f.UID, Title: f.Title,
			URL: st.folderURL(f.UID, f.Title), IsFolder: true, Created: f.created.at, Updated: f.updated.at,
		})
	}
	return items, nil
}

func (st *store) postPermissions(c *call) (any, error) {
	var req permissionsRequest
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	if err := st.setPermissions(c.params["uid"], req.Items); err != nil {
		return nil, err
	}
	return messageBody{Message: "Folder permissions updated"}, nil
}
