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
	ID        int64           `json:"id,omitempty"`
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
func (c *Client) SaveLibraryPanel(ctx context.Context, panel LibraryPanel) (*LibraryPanel, error) {
	const panelKind = 1
	body := struct {
		LibraryPanel
		Kind int `json:"kind"`
	}{panel, panelKind}
	method, address := http.MethodPatch, c.Link("api", "library-elements", panel.UID)
	if panel.Version == 0 {
		method, address = http.MethodPost, c.Link("api", "library-elements")
	}
	var reply struct{ Result LibraryPanel }
	return &reply.Result, c.call(ctx, method, address, body, &reply)
}

// LibraryPanelUsers returns the uids of the dashboards that show a panel.
func (c *Client) LibraryPanelUsers(ctx context.Context, uid string) (dashboards []string, err error) {
	var reply struct {
		Result []struct{ ConnectionUID string }
	}
	err = c.get(ctx, c.Link("api", "library-elements", uid, "connections"), &reply)
	for _, connection := range reply.Result {
		dashboards = append(dashboards, connection.ConnectionUID)
	}
	return dashboards, err
}

// DeleteLibraryPanel is refused, with a 403, while any dashboard uses the panel.
func (c *Client) DeleteLibraryPanel(ctx context.Context, uid string) error {
	return c.call(ctx, http.MethodDelete, c.Link("api", "library-elements", uid), nil, nil)
}
