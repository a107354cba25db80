package grafana

import (
	"context"
	"net/http"

	"github.com/grafana/grafana-openapi-client-go/client/folders"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// Folder returns nil for a folder that doesn't exist. Only an admin is told so with a 404.
func (c *Client) Folder(ctx context.Context, uid string) (*models.Folder, error) {
	reply, err := c.api.Folders.GetFolderByUIDWithParams(folders.NewGetFolderByUIDParamsWithContext(ctx).WithFolderUID(uid))
	switch {
	case IsNotFound(err), grafanaAnswered(err, http.StatusForbidden):
		return nil, nil
	case err != nil:
		return nil, explain(err)
	}
	return reply.Payload, nil
}

// Subfolders lists one level; "" is the top. Where nesting is off, every level is the top.
func (c *Client) Subfolders(ctx context.Context, parentUID string) ([]*models.FolderSearchHit, error) {
	return allPages(1000, func(limit, page int64) ([]*models.FolderSearchHit, error) {
		reply, err := c.api.Folders.GetFolders(
			folders.NewGetFoldersParamsWithContext(ctx).WithParentUID(&parentUID).WithLimit(&limit).WithPage(&page))
		if err != nil {
			return nil, err
		}
		return reply.Payload, nil
	})
}

// CreateFolder fails with a conflict if the uid is taken or, before 11.6, the title.
func (c *Client) CreateFolder(ctx context.Context, uid, title, parentUID string) (*models.Folder, error) {
	reply, err := c.api.Folders.CreateFolderWithParams(folders.NewCreateFolderParamsWithContext(ctx).WithBody(
		&models.CreateFolderCommand{UID: uid, Title: title, ParentUID: parentUID}))
	if err != nil {
		return nil, explain(err)
	}
	return reply.Payload, nil
}

// RenameFolder sets a folder's title, and returns it as Grafana stored it.
func (c *Client) RenameFolder(ctx context.Context, uid, title string) (stored string, err error) {
	reply, err := c.api.Folders.UpdateFolderWithParams(folders.NewUpdateFolderParamsWithContext(ctx).WithFolderUID(uid).WithBody(
		&models.UpdateFolderCommand{Title: title, Overwrite: true}))
	if err != nil {
		return "", explain(err)
	}
	return reply.Payload.Title, nil
}

// MoveFolder gives a folder another parent.
func (c *Client) MoveFolder(ctx context.Context, uid, parentUID string) error {
	_, err := c.api.Folders.MoveFolderWithParams(folders.NewMoveFolderParamsWithContext(ctx).WithFolderUID(uid).WithBody(
		&models.MoveFolderCommand{ParentUID: parentUID}))
	return explain(err)
}

// FolderCounts returns how many objects of each kind a folder holds, at any depth.
func (c *Client) FolderCounts(ctx context.Context, uid string) (map[string]int64, error) {
	reply, err := c.api.Folders.GetFolderDescendantCountsWithParams(
		folders.NewGetFolderDescendantCountsParamsWithContext(ctx).WithFolderUID(uid))
	if err != nil {
		return nil, explain(err)
	}
	return reply.Payload, nil
}

// DeleteFolder deletes the folder and all that is inside, whoever made it.
func (c *Client) DeleteFolder(ctx context.Context, uid string) error {
	return c.call(ctx, http.MethodDelete, c.Link("api", "folders", uid), nil, nil)
}
