package folders

import (
	"context"
	"net/http"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// CheckDefaultPermissions returns a FolderKept error for a folder whose permissions someone has changed. If that folder
// were removed, the next dashboard with its path would create it again, open to everyone.
func (t *Tree) CheckDefaultPermissions(ctx context.Context, folder *models.Folder) error {
	granted, err := t.grafana.FolderPermissions(ctx, folder.UID)
	switch {
	case grafana.StatusCode(err) == http.StatusForbidden:
		return fault.New(api.ReasonFolderKept,
			"folder %q (uid %s) is kept because these credentials may not read its permissions, which someone may have changed", folder.Title, folder.UID)
	case err == nil && !areDefault(granted, folder.ParentUID != ""):
		return fault.New(api.ReasonFolderKept, "folder %q (uid %s) is kept because someone has changed its permissions", folder.Title, folder.UID)
	}
	return err
}

// areDefault reports whether a folder has the permissions that Grafana gives a new one. Its creator
// may administer it. Editors may edit and viewers may view, which a nested folder usually inherits.
func areDefault(granted []grafana.Permission, nested bool) bool {
	const view, edit, admin = 1, 2, 4
	creators, roles := 0, 0
	for _, p := range granted {
		switch {
		case p.Role == "Admin":
		case p.UserID != 0 && p.Permission == admin:
			creators++
		case p.Role == "Editor" && p.Permission == edit, p.Role == "Viewer" && p.Permission == view:
			roles++
		default:
			return false
		}
	}
	return creators <= 1 && (roles == 2 || nested && roles == 0)
}
