package grafana

import (
	"context"
	"net/http"

	"github.com/grafana/grafana-openapi-client-go/models"
)

// ChangePassword changes the password that this client signs in with. The client can't be used afterwards.
func (c *Client) ChangePassword(ctx context.Context, password string) error {
	return c.call(ctx, http.MethodPut, c.Link("api", "user", "password"), models.ChangeUserPasswordCommand{
		OldPassword: models.Password(c.transport.config.Password), NewPassword: models.Password(password),
	}, nil)
}
