package grafana

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/client/dashboards"
	"github.com/grafana/grafana-openapi-client-go/client/search"
	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// MaxMessage is the longest version message that Grafana accepts, in bytes.
const MaxMessage = 500

// Dashboard is a dashboard as Grafana holds it.
type Dashboard struct {
	JSON json.RawMessage `json:"dashboard"`
	Meta struct {
		Version               int64
		FolderUID             string
		IsFolder              bool
		Provisioned           bool
		ProvisionedExternalID string
	}
	// V2Only means that the rest is empty: up to 12.3, only Resource can read a dashboard that is stored as v2.
	V2Only bool `json:"-"`
}

// Dashboard returns nil for a 404, which Grafana also answers when its database fails.
func (c *Client) Dashboard(ctx context.Context, uid string) (*Dashboard, error) {
	var dashboard Dashboard
	switch err := c.get(ctx, c.Link("api", "dashboards", "uid", uid), &dashboard); {
	case IsNotFound(err):
		return nil, nil
	case grafanaAnswered(err, http.StatusNotAcceptable):
		return &Dashboard{V2Only: true}, nil
	case err != nil:
		return nil, err
	}
	return &dashboard, nil
}

// SaveDashboard needs dashboard's "version" to be the stored one, or 0 to create. Otherwise the error is a conflict.
// From 13.1 Grafana checks that just before it writes, and not in the same step.
func (c *Client) SaveDashboard(ctx context.Context, dashboard json.RawMessage, folderUID, message string) (id, version int64, err error) {
	rest, err := json.Marshal(map[string]string{"folderUid": folderUID, "message": fault.Clip(message, MaxMessage)})
	if err != nil {
		return 0, 0, explain(err)
	}
	// Splicing spares scanning the dashboard again.
	body := slices.Concat([]byte(`{"dashboard":`), dashboard, []byte(","), rest[1:])
	var reply struct{ ID, Version int64 }
	err = c.send(ctx, http.MethodPost, c.Link("api", "dashboards", "db"), body, &reply)
	return reply.ID, reply.Version, err
}

// DeleteDashboard passes a 404 on, since that is no proof of absence.
func (c *Client) DeleteDashboard(ctx context.Context, uid string) error {
	_, err := c.api.Dashboards.DeleteDashboardByUIDWithParams(dashboards.NewDeleteDashboardByUIDParamsWithContext(ctx).WithUID(uid))
	return explain(err)
}

// SearchDashboards lists all dashboards, or those of the given uids. Search may lag behind writes.
func (c *Client) SearchDashboards(ctx context.Context, uids ...string) ([]*models.Hit, error) {
	return c.search(search.NewSearchParamsWithContext(ctx).WithType(new("dash-db")).WithDashboardUIDs(uids))
}

// SearchFolders lists the folders of every level. A hit's FolderUID is its parent.
func (c *Client) SearchFolders(ctx context.Context) ([]*models.Hit, error) {
	return c.search(search.NewSearchParamsWithContext(ctx).WithType(new("dash-folder")))
}

func (c *Client) search(params *search.SearchParams) ([]*models.Hit, error) {
	return allPages(5000, func(limit, page int64) ([]*models.Hit, error) {
		reply, err := c.api.Search.Search(params.WithLimit(&limit).WithPage(&page))
		if err != nil {
			return nil, err
		}
		return reply.Payload, nil
	})
}

// allPages reads until a short page, as these lists give no total.
func allPages[T any](limit int64, fetch func(limit, page int64) ([]*T, error)) ([]*T, error) {
	const maxPages = 100
	var all []*T
	for page := int64(1); page <= maxPages; page++ {
		items, err := fetch(limit, page)
		if err != nil {
			return nil, explain(err)
		}
		all = append(all, withoutNulls(items)...)
		if int64(len(items)) < limit {
			return all, nil
		}
	}
	return nil, fault.New(api.ReasonGrafanaError, "Grafana's list has not ended after %d pages", maxPages)
}

func withoutNulls[T any](items []*T) []*T {
	return slices.DeleteFunc(items, func(item *T) bool { return item == nil })
}
