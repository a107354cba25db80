package grafana

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/grafana/grafana-openapi-client-go/client/datasources"
	"github.com/grafana/grafana-openapi-client-go/models"
)

func (c *Client) Datasources(ctx context.Context) ([]*models.DataSourceListItemDTO, error) {
	listed, err := payload(c.api.Datasources.GetDataSourcesWithParams(datasources.NewGetDataSourcesParamsWithContext(ctx)))
	return withoutNulls(listed), err
}

// DatasourceSettings are the fields of a datasource that can be both written and read back.
type DatasourceSettings struct {
	Name            string `json:"name"`
	Type            string `json:"type"`
	URL             string `json:"url"`
	Access          string `json:"access"`
	Database        string `json:"database"`
	User            string `json:"user"`
	IsDefault       bool   `json:"isDefault"`
	BasicAuth       bool   `json:"basicAuth"`
	BasicAuthUser   string `json:"basicAuthUser"`
	WithCredentials bool   `json:"withCredentials"`
}

// Datasource is one datasource. The generated client's model is not used, because it rounds the numbers in JSONData.
type Datasource struct {
	DatasourceSettings
	UID      string          `json:"uid"`
	JSONData json.RawMessage `json:"jsonData,omitempty"`
	// SecureJSONData is write-only. Grafana keeps a key that is left out, and clears a key whose value is empty.
	SecureJSONData map[string]string `json:"secureJsonData,omitempty"`

	ID               int64           `json:"id,omitempty"`
	Version          int64           `json:"version,omitempty"`
	ReadOnly         bool            `json:"readOnly,omitempty"`
	SecureJSONFields map[string]bool `json:"secureJsonFields,omitempty"`
}

// Datasource returns nil for a datasource that doesn't exist.
func (c *Client) Datasource(ctx context.Context, uid string) (*Datasource, error) {
	return getOrNil[Datasource](ctx, c, c.Link("api", "datasources", "uid", uid))
}

// SaveDatasource updates the datasource if its Version is current, or creates it if it has no ID. Grafana reports a taken
// uid, a taken name and a newer version as the same conflict.
func (c *Client) SaveDatasource(ctx context.Context, datasource Datasource) error {
	method, address := http.MethodPut, c.Link("api", "datasources", "uid", datasource.UID)
	if datasource.ID == 0 {
		method, address = http.MethodPost, c.Link("api", "datasources")
	}
	return c.call(ctx, method, address, datasource, nil)
}

// DeleteDatasource returns a 404 error for a datasource that is already gone.
func (c *Client) DeleteDatasource(ctx context.Context, uid string) error {
	_, err := c.api.Datasources.DeleteDataSourceByUIDWithParams(datasources.NewDeleteDataSourceByUIDParamsWithContext(ctx).WithUID(uid))
	return cleanError(err)
}
