package grafana

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

const (
	// maxHistory is the most versions that are read. Grafana keeps twenty by default.
	maxHistory = 100
	// historyPage is small because each listed version comes with the whole dashboard.
	historyPage = 10
)

// Version is an entry in a dashboard's history.
type Version struct {
	Version int64
	Message string
	// MessageHidden means that only DashboardAt has the real message. The list shows "Initial save" for a first version.
	MessageHidden bool `json:"-"`
}

// History returns the newest versions of a dashboard, newest first.
func (c *Client) History(ctx context.Context, uid string) ([]Version, error) {
	history, err := c.historyInPagesOf(ctx, uid, historyPage)
	// A page that could not be read may have exceeded maxReply, which a single version never does.
	if StatusCode(err) == 0 && fault.Reason(err) == api.ReasonGrafanaError {
		history, err = c.historyInPagesOf(ctx, uid, 1)
	}
	// Grafana 12.3 puts a page's v2 versions last. A save of metadata alone repeats a version, so the sort is stable.
	slices.SortStableFunc(history, func(a, b Version) int { return cmp.Compare(b.Version, a.Version) })
	return history, err
}

// historyInPagesOf sends both an offset and a continue token, because Grafana 11 uses the offset and later versions the token.
func (c *Client) historyInPagesOf(ctx context.Context, uid string, size int) (history []Version, err error) {
	for token := ""; len(history) < maxHistory; {
		query := url.Values{"limit": {strconv.Itoa(size)}, "start": {strconv.Itoa(len(history))}, "continueToken": {token}}
		page, next, err := c.versions(ctx, uid, query)
		byOffset := token == "" && len(history) > 0
		switch {
		case byOffset && HasNoHistory(err):
			return history, nil // the offset is past the end
		case err != nil:
			return nil, err
		case len(page) == 0, byOffset && slices.Equal(page, history):
			// A Grafana that ignores the offset gave no token for a full last page, and has now sent that page again.
			return history, nil
		}
		history = append(history, page...)
		if last := len(page) < size || token != "" || page[len(page)-1].Version == 1; next == "" && last {
			break
		}
		token = next
	}
	return history, nil
}

func (c *Client) versions(ctx context.Context, uid string, query url.Values) (_ []Version, next string, err error) {
	var reply json.RawMessage
	if err := c.get(ctx, c.Link("api", "dashboards", "uid", uid, "versions")+"?"+query.Encode(), &reply); err != nil {
		return nil, "", err
	}
	var page struct {
		ContinueToken string
		Versions      []Version
	}
	// Up to 11.4 the reply is the list itself.
	var into any = &page
	if bytes.HasPrefix(reply, []byte("[")) {
		into = &page.Versions
	}
	err = json.Unmarshal(reply, into)
	for i, version := range page.Versions {
		page.Versions[i].MessageHidden = version.Version <= 1
	}
	return page.Versions, page.ContinueToken, cleanError(err)
}

// HasNoHistory reports whether Grafana has the dashboard but can list no versions of it. Early releases of Grafana 12
// answer this way if any version is in schema v2.
func HasNoHistory(err error) bool {
	statusErr, _ := errors.AsType[*StatusError](err)
	return IsNotFound(err) && strings.HasPrefix(statusErr.Message, "No versions found")
}

// ResourceHistory is History through /apis, which lists versions of either schema.
func (c *Client) ResourceHistory(ctx context.Context, served DashboardAPI, uid string) (history []Version, err error) {
	err = c.ResourceVersions(ctx, served, served.UnmigratedVersion(), uid, func(version Version, _ json.RawMessage) bool {
		history = append(history, version)
		return len(history) < maxHistory
	})
	return history, err
}

// ResourceVersions calls each with a dashboard's versions, converted to an API version and newest first, until it returns false.
func (c *Client) ResourceVersions(ctx context.Context, served DashboardAPI, apiVersion, uid string, each func(Version, json.RawMessage) bool) error {
	const label = "grafana.app/get-history="
	list := func(selectors url.Values) error {
		selectors.Set("limit", strconv.Itoa(historyPage))
		return listPages(ctx, c, c.resourceLink(served, apiVersion), selectors, "application/json", func(r Resource) bool {
			return each(Version{Version: r.Metadata.Generation, Message: r.Metadata.Annotations["grafana.app/message"]}, r.Spec)
		})
	}
	// Early releases reject the field selector, and take the dashboard's uid as the label's value.
	err := list(url.Values{"labelSelector": {label + "true"}, "fieldSelector": {"metadata.name=" + uid}})
	if StatusCode(err) == http.StatusBadRequest {
		err = list(url.Values{"labelSelector": {label + uid}})
	}
	return err
}

// DashboardAt returns a dashboard as it was at one version, and that version's message.
func (c *Client) DashboardAt(ctx context.Context, uid string, version int64) (dashboard json.RawMessage, message string, err error) {
	var reply struct {
		Data    json.RawMessage
		Message string
	}
	err = c.get(ctx, c.Link("api", "dashboards", "uid", uid, "versions", strconv.FormatInt(version, 10)), &reply)
	return reply.Data, reply.Message, err
}
