package grafana

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/grafana/grafana-openapi-client-go/client/folders"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// SignIn checks the credentials. If the Config names no organisation, the client switches to the token's own.
func (c *Client) SignIn(ctx context.Context) error {
	_, err := c.api.Folders.GetFolders(folders.NewGetFoldersParamsWithContext(ctx).WithLimit(new(int64(1))))
	if !c.orgChosen && c.transport.config.Token != "" && mayBeOrgMismatch(err) {
		var org struct{ ID int64 }
		if c.get(context.WithValue(ctx, withoutOrg{}, true), c.Link("api", "org"), &org) == nil && org.ID != 0 {
			c.transport.org.Store(org.ID)
			return nil
		}
	}
	// Every Grafana has this route, so its absence means that the address is wrong.
	if StatusCode(err) == http.StatusNotFound {
		return fmt.Errorf("%w; the address has to end in Grafana's sub-path if it has one, without /api or the path of a page", cleanError(err))
	}
	return cleanError(err)
}

const orgMismatch = "api-key.organization-mismatch"

// mayBeOrgMismatch also accepts a 401 without a message id, because a Grafana with anonymous access sends none.
func mayBeOrgMismatch(err error) bool {
	statusErr, ok := errors.AsType[*StatusError](err)
	return ok && statusErr.Code == http.StatusUnauthorized && (statusErr.Status == orgMismatch || statusErr.Status == "")
}

// ChangePassword changes the password that this client signs in with. The client can't be used afterwards.
func (c *Client) ChangePassword(ctx context.Context, password string) error {
	return c.call(ctx, http.MethodPut, c.Link("api", "user", "password"), models.ChangeUserPasswordCommand{
		OldPassword: models.Password(c.transport.config.Password), NewPassword: models.Password(password),
	}, nil)
}
