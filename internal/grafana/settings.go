package grafana

import (
	"context"
	"strconv"
)

// frontendSettings is what Grafana tells a signed-in browser about itself.
type frontendSettings struct {
	BuildInfo      struct{ Version string }
	Namespace      string
	FeatureToggles struct{ DashboardNewLayouts bool }
}

func (c *Client) settings(ctx context.Context) (settings frontendSettings, err error) {
	err = c.get(ctx, c.Link("api", "frontend", "settings"), &settings)
	return settings, err
}

// namespaceIn returns the organisation's namespace under /apis. Grafana Cloud names it after the stack.
func (c *Client) namespaceIn(settings frontendSettings) string {
	switch org := c.transport.org.Load(); {
	case settings.Namespace != "":
		return settings.Namespace
	case org != 1:
		return "org-" + strconv.FormatInt(org, 10)
	}
	return "default"
}
