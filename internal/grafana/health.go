package grafana

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/grafana/grafana-openapi-client-go/client/folders"
	"github.com/grafana/grafana-openapi-client-go/client/health"

	"hashboard.dev/hashboard/internal/fault"
)

const healthPath = "/api/health"

// Health checks that Grafana and its database answer. It says nothing about the
// credentials, and the version is empty where Grafana or a proxy hides it.
func (c *Client) Health(ctx context.Context) (version string, err error) {
	reply, err := c.api.Health.GetHealthWithParams(health.NewGetHealthParamsWithContext(ctx))
	switch Code(err) {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return "", nil
	}
	if err != nil {
		return "", cleanError(err)
	}
	// A proxy that answers the check itself may give its own version.
	if reply.Payload.Database == "" {
		return "", nil
	}
	return fault.Clip(reply.Payload.Version, 64), nil
}

// Version returns Grafana's version. It asks as a signed-in user, and so works even where Health returns no version.
func (c *Client) Version(ctx context.Context) (string, error) {
	var settings struct{ BuildInfo struct{ Version string } }
	err := c.get(ctx, c.Link("api", "frontend", "settings"), &settings)
	return fault.Clip(settings.BuildInfo.Version, 64), err
}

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
	if Code(err) == http.StatusNotFound {
		return fmt.Errorf("%w; the address has to end in Grafana's sub-path if it has one, without /api or the path of a page", cleanError(err))
	}
	return cleanError(err)
}

const orgMismatch = "api-key.organization-mismatch"

// mayBeOrgMismatch also accepts a 401 without a message id, because a Grafana with anonymous access sends none.
func mayBeOrgMismatch(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Code == http.StatusUnauthorized && (refusal.Status == orgMismatch || refusal.Status == "")
}
