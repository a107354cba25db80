package grafana

import (
	"context"
	"net/http"

	"github.com/grafana/grafana-openapi-client-go/client/health"

	"hashboard.dev/hashboard/internal/fault"
)

const healthPath = "/api/health"

// Health checks that Grafana and its database answer. It says nothing about the
// credentials, and the version is empty where Grafana or a proxy hides it.
func (c *Client) Health(ctx context.Context) (version string, err error) {
	reply, err := payload(c.api.Health.GetHealthWithParams(health.NewGetHealthParamsWithContext(ctx)))
	switch StatusCode(err) {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return "", nil
	}
	// A reply without the database's state comes from a proxy, which may give its own version.
	if err != nil || reply.Database == "" {
		return "", err
	}
	return fault.Clip(reply.Version, 64), nil
}

// Version returns Grafana's version. It asks as a signed-in user, and so works even where Health returns no version.
func (c *Client) Version(ctx context.Context) (string, error) {
	settings, err := c.settings(ctx)
	return fault.Clip(settings.BuildInfo.Version, 64), err
}
