package shared

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
)

// ignoreCopiedDashboardMark drops a mark that Hashboard did not save in this Grafana. JSON that is copied from
// another Grafana through the API includes that Grafana's mark, and counts as an ordinary edit.
func ignoreCopiedDashboardMark(ctx context.Context, s *adapter.Session, live *adapter.Live) error {
	_, message, err := s.Grafana.DashboardAt(ctx, live.UID, live.Version)
	if fault.Reason(err) == api.ReasonForbidden || grafana.IsNotFound(err) {
		return nil // without the history, the mark is trusted
	}
	if err == nil && !strings.HasPrefix(message, MessagePrefix) {
		live.Mark = nil
	}
	return err
}

// recoverMark takes the mark from the last version that Hashboard saved.
func recoverMark(ctx context.Context, s *adapter.Session, live *adapter.Live, record api.InstanceStatus) error {
	history, err := ReadHistory(ctx, s, live.UID)
	if err != nil {
		return err
	}
	for _, version := range history {
		if !version.MessageHidden && !strings.HasPrefix(version.Message, MessagePrefix) {
			continue
		}
		// Ids and versions start again after a wipe, so an edited dashboard can have the very ones that the status recorded before it.
		live.Edited = version.Version < live.Version
		if mark := MarkInMessage(version.Message, live.UID); mark != nil {
			live.Mark = mark
			return nil
		}
		saved, message, err := s.Grafana.DashboardAt(ctx, live.UID, version.Version)
		mark := cmp.Or(ReadDashboardHeader(saved).MarkFor(live.UID), MarkInMessage(message, live.UID))
		if mark != nil && !strings.HasPrefix(message, MessagePrefix) && isForeign(s, mark, record) {
			continue // the dashboard began as a copy from another Grafana
		}
		if mark != nil || err != nil {
			live.Mark = mark
			return err
		}
	}
	live.MarkMayBeLost = len(history) == 0 || history[len(history)-1].Version > max(record.Version, 1)
	return nil
}

// ReadHistory returns a dashboard's versions, newest first, or none if Grafana won't show them.
func ReadHistory(ctx context.Context, s *adapter.Session, uid string) ([]grafana.Version, error) {
	history, err := s.Grafana.History(ctx, uid)
	if grafana.HasNoHistory(err) {
		var served grafana.DashboardAPI
		if served, err = DashboardAPI(ctx, s); len(served.Versions) > 0 {
			history, err = s.Grafana.ResourceHistory(ctx, served, uid)
		}
	}
	if fault.Reason(err) == api.ReasonForbidden {
		return nil, nil
	}
	return history, err
}

// savedUnchanged reports whether the one save since the record left the dashboard as it was.
// Grafana 12.0 to 12.3 makes such a save when a file stops provisioning it.
func savedUnchanged(ctx context.Context, s *adapter.Session, live *adapter.Live, record api.InstanceStatus) (bool, error) {
	if live.Version != record.Version+1 || live.FolderUID != record.FolderUID {
		return false, nil
	}
	var saved [2][]byte
	for i, version := range []int64{record.Version, live.Version} {
		var err error
		switch saved[i], _, err = s.Grafana.DashboardAt(ctx, live.UID, version); grafana.StatusCode(err) {
		case http.StatusForbidden, http.StatusInternalServerError:
			return false, nil // Grafana answers 500 for a version that it no longer has
		}
		if err != nil {
			return false, err
		}
	}
	return render.SameDashboard(saved[0], saved[1]), nil
}
