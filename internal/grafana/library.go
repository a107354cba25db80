package grafana

import (
	"context"
	"encoding/json"
	"net/http"
)

// LibraryPanel is a panel that several dashboards can share.
type LibraryPanel struct {
	UID       string          `json:"uid"`
	Name      string          `json:"name"`
	FolderUID string          `json:"folderUid"`
	Model     json.RawMessage `json:"model"`
	Version   int64           `json:"version,omitempty"`
}

// LibraryPanel returns nil for one that doesn't exist.
func (c *Client) LibraryPanel(ctx context.Context, uid string) (*LibraryPanel, error) {
	var reply struct{ Result *LibraryPanel }
	if err := c.get(ctx, c.Link("api", "library-elements", uid), &reply); err != nil && !IsNotFound(err) {
		return nil, err
	}
	return reply.Result, nil
}

// SaveLibraryPanel replaces the panel at its Version or, with none, creates it.
func (c *Client) SaveLibraryPanel(ctx context.Context, panel LibraryPanel) error {
	const panelKind = 1
	body := struct {
		LibraryPanel
		Kind int `json:"kind"`
	}{panel, panelKind}
	if panel.Version == 0 {
		return c.call(ctx, http.MethodPost, c.Link("api", "library-elements"), body, nil)
	}
	return c.call(ctx, http.MethodPatch, c.Link("api", "library-elements", panel.UID), body, nil)
}

// DeleteLibraryPanel is refused, with a 403, while any dashboard uses the panel.
func (c *Client) DeleteLibraryPanel(ctx context.Context, uid string) error {
	return c.call(ctx, http.MethodDelete, c.Link("api", "library-elements", uid), nil, nil)
}
