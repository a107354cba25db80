package grafana

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"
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

// LibraryPanel returns nil for a panel that doesn't exist.
func (c *Client) LibraryPanel(ctx context.Context, uid string) (*LibraryPanel, error) {
	var reply struct{ Result *LibraryPanel }
	if err := c.get(ctx, c.Link("api", "library-elements", uid), &reply); err != nil && !IsNotFound(err) {
		return nil, err
	}
	return reply.Result, nil
}

// SearchLibraryPanels lists the panels that have the text in their name or description.
// The list may show a panel in the folder where it was created; LibraryPanel says where it is.
func (c *Client) SearchLibraryPanels(ctx context.Context, text string) ([]*LibraryPanel, error) {
	return c.libraryPanels(ctx, "searchString", text)
}

// CountLibraryPanels returns how many library panels would be deleted with a folder. From 11.6 to 13.0 a moved panel keeps
// the uid of its first folder and gets the id of its new one. The panel needs both folders, so it is looked for by uid and by id.
func (c *Client) CountLibraryPanels(ctx context.Context, folderUID string, folderID int64) (int64, error) {
	byUID, err := c.libraryPanels(ctx, "folderFilterUIDs", folderUID)
	if err != nil {
		return 0, err
	}
	byID, err := c.libraryPanels(ctx, "folderFilter", strconv.FormatInt(folderID, 10))
	if err != nil {
		return 0, err
	}
	// A Grafana that doesn't know a filter lists every panel, so each one's folder is checked.
	inside := sets.New[string]()
	for _, listed := range byUID {
		if listed.FolderUID == folderUID {
			inside.Insert(listed.UID)
		}
	}
	for _, listed := range byID {
		if panel, err := c.LibraryPanel(ctx, listed.UID); err != nil {
			return 0, err
		} else if panel != nil && panel.FolderUID == folderUID {
			inside.Insert(panel.UID)
		}
	}
	return int64(inside.Len()), nil
}

func (c *Client) libraryPanels(ctx context.Context, filter, value string) ([]*LibraryPanel, error) {
	return allPages(100, func(limit, page int64) ([]*LibraryPanel, error) {
		query := url.Values{filter: {value}, "perPage": {strconv.FormatInt(limit, 10)}, "page": {strconv.FormatInt(page, 10)}}
		var reply struct {
			Result struct{ Elements []*LibraryPanel }
		}
		err := c.get(ctx, c.Link("api", "library-elements")+"?"+query.Encode(), &reply)
		return reply.Result.Elements, err
	})
}

// SaveLibraryPanel updates the panel if its Version is current, or creates it if it has no Version. The reply names the
// folder that was asked for, although before 13.1 Grafana doesn't move a panel to the top level.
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

// DeleteLibraryPanel deletes a panel. Most versions answer 403 while a dashboard uses it, but 12.4 does not.
func (c *Client) DeleteLibraryPanel(ctx context.Context, uid string) error {
	return c.call(ctx, http.MethodDelete, c.Link("api", "library-elements", uid), nil, nil)
}
