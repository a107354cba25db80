package grafana

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/grafana/grafana-openapi-client-go/client/dashboards"
	"github.com/grafana/grafana-openapi-client-go/client/folders"
	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Permission grants one role, team or user a level of access.
type Permission = models.DashboardACLUpdateItem

// FolderPermissions returns what is granted on the folder itself.
func (c *Client) FolderPermissions(ctx context.Context, uid string) ([]Permission, error) {
	reply, err := c.api.Folders.GetFolderPermissionListWithParams(
		folders.NewGetFolderPermissionListParamsWithContext(ctx).WithFolderUID(uid))
	if err != nil {
		return nil, explain(err)
	}
	return ownPermissions(reply.Payload), nil
}

// SetFolderPermissions replaces the whole list.
func (c *Client) SetFolderPermissions(ctx context.Context, uid string, permissions []Permission) error {
	_, err := c.api.Folders.UpdateFolderPermissionsWithParams(
		folders.NewUpdateFolderPermissionsParamsWithContext(ctx).WithFolderUID(uid).WithBody(permissionList(permissions)))
	return explain(err)
}

// DashboardPermissions returns what is granted on the dashboard itself.
func (c *Client) DashboardPermissions(ctx context.Context, uid string) ([]Permission, error) {
	reply, err := c.api.Dashboards.GetDashboardPermissionsListByUIDWithParams(
		dashboards.NewGetDashboardPermissionsListByUIDParamsWithContext(ctx).WithUID(uid))
	if err != nil {
		return nil, explain(err)
	}
	return ownPermissions(reply.Payload), nil
}

// SetDashboardPermissions replaces the whole list.
func (c *Client) SetDashboardPermissions(ctx context.Context, uid string, permissions []Permission) error {
	_, err := c.api.Dashboards.UpdateDashboardPermissionsByUIDWithParams(
		dashboards.NewUpdateDashboardPermissionsByUIDParamsWithContext(ctx).WithUID(uid).WithBody(permissionList(permissions)))
	return explain(err)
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

// Share is a dashboard's public link. The generated client cannot send a false.
type Share struct {
	UID                  string `json:"uid,omitempty"`
	AccessToken          string `json:"accessToken"`
	IsEnabled            bool   `json:"isEnabled"`
	AnnotationsEnabled   bool   `json:"annotationsEnabled"`
	TimeSelectionEnabled bool   `json:"timeSelectionEnabled"`
	// Audience is "public", the default, or "email" for a link that only invited people can open.
	Audience string `json:"share,omitempty"`
}

func (c *Client) shareLink(dashboardUID string, shareUID ...string) string {
	return c.Link(append([]string{"api", "dashboards", "uid", dashboardUID, "public-dashboards"}, shareUID...)...)
}

// Share returns nil for a dashboard that has no public link.
func (c *Client) Share(ctx context.Context, dashboardUID string) (*Share, error) {
	var share Share
	switch err := c.get(ctx, c.shareLink(dashboardUID), &share); {
	case err != nil && !IsNotFound(err):
		return nil, err
	case share.UID == "":
		return nil, nil
	}
	return &share, nil
}

// TokenIsTaken reports whether a public link of any organisation has this access token. It asks as the link's page would.
func (c *Client) TokenIsTaken(ctx context.Context, accessToken string) (bool, error) {
	err := c.get(ctx, c.Link("api", "public", "dashboards", accessToken), nil)
	switch refusal, _ := errors.AsType[*Refusal](err); {
	case IsNotFound(err):
		// A link that has outlived its dashboard has another id, and still holds its token.
		return refusal.Status != "publicdashboards.notFound", nil
	case err == nil, refusal != nil && refusal.Status == "publicdashboards.notEnabled":
		return true, nil
	}
	// The error may name the path.
	redacted := fault.New(fault.Reason(err), "%s", strings.ReplaceAll(err.Error(), accessToken, "[redacted]"))
	if IsRefused(err) {
		redacted = LikeRefusal(redacted)
	}
	return false, redacted
}

// SaveShare changes the link of that UID or, with none, creates one. An access token can't be changed.
func (c *Client) SaveShare(ctx context.Context, dashboardUID string, share Share) error {
	if share.UID == "" {
		return c.call(ctx, http.MethodPost, c.shareLink(dashboardUID), share, nil)
	}
	return c.call(ctx, http.MethodPatch, c.shareLink(dashboardUID, share.UID), share, nil)
}

// DeleteShare ends a public link. It then reads the link again, because Grafana's reply is as empty as a proxy's.
func (c *Client) DeleteShare(ctx context.Context, dashboardUID, shareUID string) error {
	if err := c.call(ctx, http.MethodDelete, c.shareLink(dashboardUID, shareUID), nil, nil); err != nil {
		return err
	}
	left, err := c.Share(ctx, dashboardUID)
	if left != nil && left.UID == shareUID {
		return fault.New(api.ReasonGrafanaError, "the public link is still there after it was deleted; check that any proxy in front of Grafana passes DELETE requests on")
	}
	return err
}
