package dashboard

import (
	"context"
	"errors"
	"fmt"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// saveDashboard writes canonical content over live, or creates it if live is nil.
func saveDashboard(ctx context.Context, s *adapter.Session, content []byte, live *adapter.Live, mark ownership.Mark, folderUID, why string) (*adapter.Live, error) {
	var replacing int64
	if live != nil {
		replacing = live.Version
	}
	id, version, err := s.Grafana.SaveDashboard(ctx, folderUID, classicMessage(why, mark), withMark(content, mark, replacing)...)
	if err != nil {
		return nil, explainSave(err, mark.UID, "{refresh: 1m}")
	}
	return &adapter.Live{UID: mark.UID, URL: s.Grafana.Link("d", mark.UID), ID: id, Version: version, FolderUID: folderUID, Mark: &mark}, nil
}

// withMark returns the pieces of a dashboard that has a mark and a version, so that the content is neither
// parsed nor copied. The content is a JSON object with at least a uid.
func withMark(content []byte, mark ownership.Mark, version int64) [][]byte {
	return [][]byte{fmt.Appendf(nil, `{%q:%s,"version":%d,`, render.MarkKey, encodeMark(mark), version), content[1:]}
}

func classicMessage(why string, mark ownership.Mark) string {
	return shared.MessagePrefix + why + " (" + mark.Resource + ")"
}

// explainSave adds advice to a refused save. slowRefresh is an example of
// spec.values that sets the refresh in the dashboard's schema.
func explainSave(err error, uid, slowRefresh string) error {
	refusal, _ := errors.AsType[*grafana.StatusError](err)
	switch {
	case grafana.IsConflict(err):
		return adapter.ErrStale
	case refusal == nil, fault.Reason(err) != api.ReasonRejected:
	case strings.Contains(refusal.Message, "refresh interval"), strings.Contains(refusal.Message, "refresh duration"):
		return fmt.Errorf("%w; the refresh must be no shorter than Grafana's min_refresh_interval (5s by default, and it can be 10s on Grafana Cloud), "+
			"so change it in the dashboard or set spec.values: %s", err, slowRefresh)
	case strings.Contains(refusal.Message, "provisioned dashboard"):
		return adapter.RefuseProvisioned(remote{}.Noun(), uid)
	}
	return err
}

// resave changes only a dashboard's mark and title, and so keeps people's edits.
func resave(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title, why string) error {
	if live.APIVersion != "" {
		// Every Grafana that stores schema v2 allows duplicate titles, so the title never has to change.
		_, err := saveResource(ctx, s, live.APIVersion, live.Body, live, mark, live.FolderUID, why)
		return err
	}
	content, err := render.Retitle(live.Body, title)
	if err != nil {
		return fault.New(api.ReasonGrafanaError, "dashboard %s as Grafana holds it: %w", live.UID, err)
	}
	_, err = saveDashboard(ctx, s, content, live, mark, live.FolderUID, why)
	return err
}
