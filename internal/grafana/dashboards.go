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
		UpdatedBy             string
	}
	// V2Only means that the other fields are empty. Up to 12.3, only Client.Resource can read a dashboard that is stored as v2.
	V2Only bool `json:"-"`
}

// Dashboard returns nil for a 404. That is no proof of absence, as Grafana also answers 404 when its database fails.
func (c *Client) Dashboard(ctx context.Context, uid string) (*Dashboard, error) {
	dashboard, err := getOrNil[Dashboard](ctx, c, c.Link("api", "dashboards", "uid", uid))
	if grafanaAnswered(err, http.StatusNotAcceptable) {
		return &Dashboard{V2Only: true}, nil
	}
	return dashboard, err
}

// SaveDashboard fails with a conflict unless dashboard's "version" is the stored version, or 0 for a new dashboard. From
// 13.1, Grafana checks the version just before it writes, and not atomically. The dashboard's JSON may be given in pieces.
func (c *Client) SaveDashboard(ctx context.Context, folderUID, message string, dashboard ...[]byte) (id, version int64, err error) {
	rest, err := json.Marshal(map[string]string{"folderUid": folderUID, "message": fault.Clip(message, MaxMessage)})
	if err != nil {
		return 0, 0, cleanError(err)
	}
	// json.Marshal would scan the whole dashboard again, so the body is concatenated.
	pieces := append([][]byte{[]byte(`{"dashboard":`)}, dashboard...)
	body := slices.Concat(append(pieces, []byte(","), rest[1:])...)
	var reply struct{ ID, Version int64 }
	err = c.send(ctx, http.MethodPost, c.Link("api", "dashboards", "db"), body, &reply)
	return reply.ID, reply.Version, err
}

// DeleteDashboard returns a 404 as an error, because a 404 doesn't prove that the dashboard is gone.
func (c *Client) DeleteDashboard(ctx context.Context, uid string) error {
	_, err := c.api.Dashboards.DeleteDashboardByUIDWithParams(dashboards.NewDeleteDashboardByUIDParamsWithContext(ctx).WithUID(uid))
	return cleanError(err)
}

// SearchDashboards lists all dashboards, or those of the given uids. Search may lag behind writes.
func (c *Client) SearchDashboards(ctx context.Context, uids ...string) ([]*models.Hit, error) {
	return c.search(search.NewSearchParamsWithContext(ctx).WithType(new("dash-db")).WithDashboardUIDs(uids))
}

// SearchTitle lists the dashboards that have the text in their title.
func (c *Client) SearchTitle(ctx context.Context, text string) ([]*models.Hit, error) {
	return c.search(search.NewSearchParamsWithContext(ctx).WithType(new("dash-db")).WithQuery(&text))
}

// SearchFolders lists the folders of every level. A hit's FolderUID is its parent.
func (c *Client) SearchFolders(ctx context.Context) ([]*models.Hit, error) {
	return c.search(search.NewSearchParamsWithContext(ctx).WithType(new("dash-folder")))
}

func (c *Client) search(params *search.SearchParams) ([]*models.Hit, error) {
	return allPages(5000, func(limit, page int64) ([]*models.Hit, error) {
		return payload(c.api.Search.Search(params.WithLimit(&limit).WithPage(&page)))
	})
}

// allPages reads until it gets a short page, because Grafana's lists give no total.
func allPages[T any](limit int64, fetch func(limit, page int64) ([]*T, error)) ([]*T, error) {
	const maxPages = 100
	var all []*T
	for page := int64(1); page <= maxPages; page++ {
		items, err := fetch(limit, page)
		if err != nil {
			return nil, err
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
