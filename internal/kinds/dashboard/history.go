package dashboard

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

var _ adapter.Historian = remote{}

// KeepsEdit is false if only a library panel that came with the dashboard was edited.
func (remote) KeepsEdit(live *adapter.Live, record api.InstanceStatus) bool {
	return live.Edited || live.Version != record.Version
}

// A history is a dashboard's versions, newest first.
type history []grafana.Version

// readHistory also reads the message of the first version, which the list hides.
func readHistory(ctx context.Context, s *adapter.Session, uid string) (history, error) {
	versions, err := shared.ReadHistory(ctx, s, uid)
	for i := 0; err == nil && i < len(versions); i++ {
		if versions[i].MessageHidden {
			_, versions[i].Message, err = s.Grafana.DashboardAt(ctx, uid, versions[i].Version)
		}
	}
	return versions, err
}

// savedBefore returns the newest version up to this one that Hashboard saved from a source, or 0.
func (h history) savedBefore(version int64) int64 {
	if i := slices.IndexFunc(h, func(v grafana.Version) bool { return v.Version <= version && isFromSource(v.Message) }); i >= 0 {
		return h[i].Version
	}
	return 0
}

// isComplete reports that Grafana has dropped no old version.
func (h history) isComplete() bool { return len(h) > 0 && h[len(h)-1].Version <= 1 }

// reverted returns the edits that Hashboard has saved over, newest first. Of several saves in a row
// only the last counts, as it has the others in it. What was there before an adoption is no edit.
func (h history) reverted() (versions []int64) {
	savedOver := false
	for _, v := range h {
		switch {
		case isFromSource(v.Message):
			savedOver = true
		case strings.HasPrefix(v.Message, shared.MessagePrefix), !savedOver:
		case h.savedBefore(v.Version) != 0 || !h.isComplete():
			versions, savedOver = append(versions, v.Version), false
		}
	}
	return versions
}

// contentAt returns one version of a dashboard, converted to apiVersion unless that is "".
func contentAt(ctx context.Context, s *adapter.Session, uid, apiVersion string, version int64) (content json.RawMessage, err error) {
	if apiVersion == "" {
		content, _, err = s.Grafana.DashboardAt(ctx, uid, version)
		return content, err
	}
	served, err := shared.DashboardAPI(ctx, s)
	if err == nil {
		err = s.Grafana.ResourceVersions(ctx, served, apiVersion, uid, func(v grafana.Version, spec json.RawMessage) bool {
			if v.Version == version {
				content = spec
			}
			return content == nil
		})
	}
	if err == nil && content == nil {
		err = fault.New(api.ReasonGrafanaError, "Grafana lists version %d of dashboard %s, and doesn't return it", version, uid)
	}
	return content, err
}
