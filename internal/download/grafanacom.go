package download

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
)

const maxRevisionList = 4 << 20

// grafanaComDashboard is a dashboard that is published on grafana.com.
type grafanaComDashboard struct {
	network      *guardedTransport
	base         *url.URL
	id, revision int64
}

func (d grafanaComDashboard) host() string { return hostPort(d.base) }

func (d grafanaComDashboard) get(ctx context.Context, slot *slot, known version) ([]byte, version, error) {
	revisions := d.base.JoinPath("api", "dashboards", strconv.FormatInt(d.id, 10), "revisions")
	current := version{id: strconv.FormatInt(d.revision, 10)}
	if d.revision == 0 {
		var err error
		if current, err = latestRevision(ctx, slot, webFile{network: d.network, url: revisions}, known); err != nil {
			return nil, version{}, err
		}
	}
	if current.id == known.id {
		return nil, version{}, errUnchanged
	}
	data, _, err := webFile{network: d.network, url: revisions.JoinPath(current.id, "download")}.get(ctx, slot, version{})
	return data, current, err
}

// latestRevision returns the highest revision, with the ETag or Last-Modified of the list of revisions.
func latestRevision(ctx context.Context, slot *slot, list webFile, known version) (version, error) {
	data, current, err := list.getUpTo(ctx, slot, known, maxRevisionList, safeError("the list of revisions is too long"))
	if err != nil {
		return version{}, err
	}
	var reply struct{ Items []struct{ Revision int64 } }
	if json.Unmarshal(data, &reply) != nil {
		return version{}, safeError("the answer is not a list of revisions")
	}
	var highest int64
	for _, item := range reply.Items {
		highest = max(highest, item.Revision)
	}
	if highest == 0 {
		return version{}, safeError("the dashboard has no revisions")
	}
	current.id = strconv.FormatInt(highest, 10)
	return current, nil
}
