package grafana

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/grafana/grafana-openapi-client-go/client/folders"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// Folder returns nil for a folder that doesn't exist. For such a folder, Grafana answers 404 to an admin and 403 to others.
func (c *Client) Folder(ctx context.Context, uid string) (*models.Folder, error) {
	folder, err := payload(c.api.Folders.GetFolderByUIDWithParams(folders.NewGetFolderByUIDParamsWithContext(ctx).WithFolderUID(uid)))
	if IsNotFound(err) || grafanaAnswered(err, http.StatusForbidden) {
		return nil, nil
	}
	return folder, err
}

// Subfolders lists the folders directly in a parent; "" is the top level. A Grafana without nested folders lists the top level for
// every parent.
func (c *Client) Subfolders(ctx context.Context, parentUID string) ([]*models.FolderSearchHit, error) {
	return allPages(1000, func(limit, page int64) ([]*models.FolderSearchHit, error) {
		return payload(c.api.Folders.GetFolders(
			folders.NewGetFoldersParamsWithContext(ctx).WithParentUID(&parentUID).WithLimit(&limit).WithPage(&page)))
	})
}

// CreateFolder fails with a conflict if the uid is taken or, before 11.6, the title.
func (c *Client) CreateFolder(ctx context.Context, uid, title, parentUID string) (*models.Folder, error) {
	return payload(c.api.Folders.CreateFolderWithParams(folders.NewCreateFolderParamsWithContext(ctx).WithBody(
		&models.CreateFolderCommand{UID: uid, Title: title, ParentUID: parentUID})))
}

// RenameFolder sets a folder's title without a version check, and returns the title as Grafana stored it.
func (c *Client) RenameFolder(ctx context.Context, uid, title string) (stored string, err error) {
	reply, err := c.api.Folders.UpdateFolderWithParams(folders.NewUpdateFolderParamsWithContext(ctx).WithFolderUID(uid).WithBody(
		&models.UpdateFolderCommand{Title: title, Overwrite: true}))
	if err != nil {
		return "", cleanError(err)
	}
	return reply.Payload.Title, nil
}

func (c *Client) MoveFolder(ctx context.Context, uid, parentUID string) error {
	_, err := c.api.Folders.MoveFolderWithParams(folders.NewMoveFolderParamsWithContext(ctx).WithFolderUID(uid).WithBody(
		&models.MoveFolderCommand{ParentUID: parentUID}))
	return cleanError(err)
}

// FolderCounts returns how many objects of each kind a folder holds, at any depth.
func (c *Client) FolderCounts(ctx context.Context, uid string) (map[string]int64, error) {
	return payload(c.api.Folders.GetFolderDescendantCountsWithParams(
		folders.NewGetFolderDescendantCountsParamsWithContext(ctx).WithFolderUID(uid)))
}

// CountRules returns how many alert and recording rules are directly in a folder. Grafana answers 404 if alerting is off.
// So do versions before 10.4, whose route takes a title in place of the uid.
func (c *Client) CountRules(ctx context.Context, folderUID string) (count int64, err error) {
	var byFolder map[string][]struct{ Rules []json.RawMessage }
	err = c.get(ctx, c.Link("api", "ruler", "grafana", "api", "v1", "rules", folderUID), &byFolder)
	for _, groups := range byFolder {
		for _, group := range groups {
			count += int64(len(group.Rules))
		}
	}
	return count, err
}

// DeleteFolder deletes a folder and everything in it, whoever made those objects.
func (c *Client) DeleteFolder(ctx context.Context, uid string) error {
	return c.call(ctx, http.MethodDelete, c.Link("api", "folders", uid), nil, nil)
}
