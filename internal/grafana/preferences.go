package grafana

import (
	"context"
	"net/http"
)

type preferences struct {
	HomeDashboardUID string `json:"homeDashboardUID"`
}

// HomeDashboard returns the uid of the organisation's home dashboard, or "".
func (c *Client) HomeDashboard(ctx context.Context) (string, error) {
	var reply preferences
	err := c.get(ctx, c.Link("api", "org", "preferences"), &reply)
	return reply.HomeDashboardUID, err
}

// SetHomeDashboard leaves the other preferences alone. An empty uid unsets it.
func (c *Client) SetHomeDashboard(ctx context.Context, uid string) error {
	return c.call(ctx, http.MethodPatch, c.Link("api", "org", "preferences"), preferences{uid}, nil)
}
