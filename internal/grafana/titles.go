package grafana

import (
	"context"

	"github.com/grafana/grafana-openapi-client-go/client/search"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// SearchTitle lists the dashboards that have the text in their title.
func (c *Client) SearchTitle(ctx context.Context, text string) ([]*models.Hit, error) {
	return c.search(search.NewSearchParamsWithContext(ctx).WithType(new("dash-db")).WithQuery(&text))
}
