package shared

import (
	"context"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/render"
)

// DatasourceList is the name under which the session caches the list of datasources.
const DatasourceList = "datasources"

// ListDatasources returns a list that is no older than maxAge.
func ListDatasources(ctx context.Context, s *adapter.Session, maxAge time.Duration) ([]*models.DataSourceListItemDTO, error) {
	return adapter.Cached(ctx, s, DatasourceList, maxAge, s.Grafana.Datasources)
}

func availableDatasources(ctx context.Context, s *adapter.Session, maxAge time.Duration) ([]render.Datasource, error) {
	listed, err := ListDatasources(ctx, s, maxAge)
	available := make([]render.Datasource, len(listed))
	for i, item := range listed {
		available[i] = render.Datasource{UID: item.UID, Name: item.Name, Type: item.Type, IsDefault: item.IsDefault}
	}
	return available, err
}
