package grafana

import (
	"context"
	"errors"
	"net/http"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Share is a dashboard's public link. The generated client's model is not used, because it omits false values.
type Share struct {
	UID                  string `json:"uid,omitempty"`
	AccessToken          string `json:"accessToken"`
	IsEnabled            bool   `json:"isEnabled"`
	AnnotationsEnabled   bool   `json:"annotationsEnabled"`
	TimeSelectionEnabled bool   `json:"timeSelectionEnabled"`
	// Audience is "public", the default, or "email" for a link that only invited people can open.
	Audience string `json:"share,omitempty"`
}

func (c *Client) shareLink(dashboardUID string, shareUID ...string) string {
	return c.Link(append([]string{"api", "dashboards", "uid", dashboardUID, "public-dashboards"}, shareUID...)...)
}

// Share returns nil for a dashboard that has no public link.
func (c *Client) Share(ctx context.Context, dashboardUID string) (*Share, error) {
	share, err := getOrNil[Share](ctx, c, c.shareLink(dashboardUID))
	if share == nil || share.UID == "" {
		return nil, err
	}
	return share, nil
}

// TokenIsTaken reports whether a public link of any organisation has this access token. It calls the route that the link's own page
// uses.
func (c *Client) TokenIsTaken(ctx context.Context, accessToken string) (bool, error) {
	err := c.get(ctx, c.Link("api", "public", "dashboards", accessToken), nil)
	switch statusErr, _ := errors.AsType[*StatusError](err); {
	case IsNotFound(err):
		// A link whose dashboard was deleted still holds its token, and gets a 404 with a different message id.
		return statusErr.Status != "publicdashboards.notFound", nil
	case err == nil, statusErr != nil && statusErr.Status == "publicdashboards.notEnabled":
		return true, nil
	}
	// The error may quote the request's path, which has the access token in it.
	redacted := fault.New(fault.Reason(err), "%s", strings.ReplaceAll(err.Error(), accessToken, "[redacted]"))
	if IsRefused(err) {
		redacted = MarkRefused(redacted)
	}
	return false, redacted
}

// SaveShare updates the link that has share.UID, or creates a link if that is empty. An access token can't be changed.
func (c *Client) SaveShare(ctx context.Context, dashboardUID string, share Share) error {
	if share.UID == "" {
		return c.call(ctx, http.MethodPost, c.shareLink(dashboardUID), share, nil)
	}
	return c.call(ctx, http.MethodPatch, c.shareLink(dashboardUID, share.UID), share, nil)
}

// DeleteShare deletes a public link. It then reads the link again, because a proxy could have sent the same empty reply as Grafana.
func (c *Client) DeleteShare(ctx context.Context, dashboardUID, shareUID string) error {
	if err := c.call(ctx, http.MethodDelete, c.shareLink(dashboardUID, shareUID), nil, nil); err != nil {
		return err
	}
	left, err := c.Share(ctx, dashboardUID)
	if left != nil && left.UID == shareUID {
		return fault.New(api.ReasonGrafanaError, "the public link is still there after it was deleted; check that any proxy in front of Grafana passes DELETE requests on")
	}
	return err
}
