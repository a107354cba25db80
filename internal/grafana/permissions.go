package grafana

import (
	"context"

	"github.com/grafana/grafana-openapi-client-go/client/dashboards"
	"github.com/grafana/grafana-openapi-client-go/client/folders"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// Permission grants one role, team or user a level of access.
type Permission struct {
	// Permission is 1 to view, 2 to edit or 4 to administer.
	Permission models.PermissionType `json:"permission"`
	Role       string                `json:"role,omitempty"`
	TeamID     int64                 `json:"teamId,omitempty"`
	UserID     int64                 `json:"userId,omitempty"`
	// Team is the team's name, and User the user's login. Grafana shows them, but a write goes by the ids alone.
	Team string `json:"team,omitempty"`
	User string `json:"user,omitempty"`
}

// FolderPermissions returns a folder's permissions, without the inherited ones.
func (c *Client) FolderPermissions(ctx context.Context, uid string) ([]Permission, error) {
	listed, err := payload(c.api.Folders.GetFolderPermissionListWithParams(
		folders.NewGetFolderPermissionListParamsWithContext(ctx).WithFolderUID(uid)))
	return ownPermissions(listed), err
}

// SetFolderPermissions replaces all of a folder's permissions.
func (c *Client) SetFolderPermissions(ctx context.Context, uid string, permissions []Permission) error {
	_, err := c.api.Folders.UpdateFolderPermissionsWithParams(
		folders.NewUpdateFolderPermissionsParamsWithContext(ctx).WithFolderUID(uid).WithBody(permissionList(permissions)))
	return cleanError(err)
}

// DashboardPermissions returns a dashboard's permissions, without the inherited ones.
func (c *Client) DashboardPermissions(ctx context.Context, uid string) ([]Permission, error) {
	listed, err := payload(c.api.Dashboards.GetDashboardPermissionsListByUIDWithParams(
		dashboards.NewGetDashboardPermissionsListByUIDParamsWithContext(ctx).WithUID(uid)))
	return ownPermissions(listed), err
}

// SetDashboardPermissions replaces all of a dashboard's permissions.
func (c *Client) SetDashboardPermissions(ctx context.Context, uid string, permissions []Permission) error {
	_, err := c.api.Dashboards.UpdateDashboardPermissionsByUIDWithParams(
		dashboards.NewUpdateDashboardPermissionsByUIDParamsWithContext(ctx).WithUID(uid).WithBody(permissionList(permissions)))
	return cleanError(err)
}

func ownPermissions(listed []*models.DashboardACLInfoDTO) (granted []Permission) {
	for _, item := range withoutNulls(listed) {
		if !item.Inherited {
			granted = append(granted, Permission{
				Permission: item.Permission, Role: item.Role, TeamID: item.TeamID, UserID: item.UserID, Team: item.Team, User: item.UserLogin,
			})
		}
	}
	return granted
}

func permissionList(permissions []Permission) *models.UpdateDashboardACLCommand {
	items := make([]*models.DashboardACLUpdateItem, len(permissions))
	for i, p := range permissions {
		items[i] = &models.DashboardACLUpdateItem{Permission: p.Permission, Role: p.Role, TeamID: p.TeamID, UserID: p.UserID}
	}
	return &models.UpdateDashboardACLCommand{Items: items}
}
