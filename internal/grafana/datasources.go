package grafana

import (
	"context"

	"github.com/grafana/grafana-openapi-client-go/client/datasources"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// Datasources lists the organisation's datasources.
func (c *Client) Datasources(ctx context.Context) ([]*models.DataSourceListItemDTO, error) {
	reply, err := c.api.Datasources.GetDataSourcesWithParams(datasources.NewGetDataSourcesParamsWithContext(ctx))
	if err != nil {
		return nil, explain(err)
	}
	return withoutNulls(reply.Payload), nil
}
