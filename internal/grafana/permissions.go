package grafana

import (
	"context"

	"github.com/grafana/grafana-openapi-client-go/client/dashboards"
	"github.com/grafana/grafana-openapi-client-go/client/folders"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// Permission grants one role, team or user a level of access.
type Permission = models.DashboardACLUpdateItem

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
			granted = append(granted, Permission{Role: item.Role, TeamID: item.TeamID, UserID: item.UserID, Permission: item.Permission})
		}
	}
	return granted
}

func permissionList(permissions []Permission) *models.UpdateDashboardACLCommand {
	items := make([]*Permission, len(permissions))
	for i := range permissions {
		items[i] = &permissions[i]
	}
	return &models.UpdateDashboardACLCommand{Items: items}
}
