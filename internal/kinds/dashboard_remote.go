package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// messagePrefix starts the message of every version that we save. A save from
// the browser drops the mark, and this is how we find it again in the history.
const messagePrefix = "Hashboard: "

type dashboards struct{}

func (dashboards) Noun() string { return "dashboard" }

func (dashboards) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	hits, err := s.Grafana.SearchDashboards(ctx)
	uids := make([]string, len(hits))
	for i, hit := range hits {
		uids[i] = hit.UID
	}
	return uids, err
}

func (dashboards) Summaries(ctx context.Context, s *adapter.Session) (map[string]adapter.Summary, error) {
	served, err := dashboardAPI(ctx, s)
	if err != nil || len(served.Versions) == 0 {
		return nil, err
	}
	stamps := map[string]adapter.Summary{}
	return stamps, s.Grafana.ListResources(ctx, served, func(r *grafana.Resource) {
		// A file that takes over a dashboard, content unchanged, need not move its version.
		if stamps[r.Metadata.Name] = (adapter.Summary{}); r.Metadata.Annotations["grafana.app/managedBy"] == "" {
			folder := folderByUID(r.Metadata.Annotations["grafana.app/folder"])
			stamps[r.Metadata.Name] = adapter.Summary{ID: r.ID(), Version: r.Metadata.Generation, FolderUID: folder.UID}
		}
	})
}

func (dashboards) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	found, err := s.Grafana.Dashboard(ctx, uid)
	return found != nil, err
}

func (dashboards) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, err := s.Grafana.Dashboard(ctx, record.UID)
	if found == nil || found.Meta.IsFolder {
		return nil, err
	}
	head := readHead(found.JSON)
	live := &adapter.Live{
		UID: record.UID, URL: s.Grafana.Link("d", record.UID), Title: head.Title, Body: found.JSON,
		ID: head.ID, Version: cmp.Or(found.Meta.Version, head.Version), FolderUID: folderByUID(found.Meta.FolderUID).UID,
		Provisioned: found.Meta.Provisioned || found.Meta.ProvisionedExternalID != "",
		Mark:        head.markFor(record.UID),
	}
	switch {
	case live.Provisioned:
	case live.Mark == nil:
		// If it went between the two reads, there is nothing of a v2 dashboard to go by.
		if err = observeResource(ctx, s, live, found.V2Only); err == nil && found.V2Only && live.Form == "" {
			return nil, nil
		}
	case record.Provisioned, record.Reason == api.ReasonProvisioned, record.Held() && live.Version != record.Version:
		// A tool may have taken it over, mark and all. Without one of these signs, that isn't worth a request.
		live.Provisioned, err = isManagedElsewhere(ctx, s, live.UID)
	}
	if err == nil && record.Provisioned && !live.Provisioned {
		live.Untouched, err = savedUnchanged(ctx, s, live, record)
	}
	if err != nil {
		return nil, err
	}
	if mark := live.Mark; mark != nil && !live.Provisioned && (isForeign(s, mark, record) || record.Held() && mark.Writer != record.Writer) {
		if err := forgetCopiedMark(ctx, s, live); err != nil {
			return nil, err
		}
	}
	// Restoring an old version in the browser brings its old mark back.
	outdated := live.Mark != nil && record.Held() && live.Version != record.Version && live.Mark.Digest != record.Digest
	if !live.Provisioned && (live.Mark == nil || outdated) {
		err = recoverMark(ctx, s, live, record)
	}
	return live, err
}

func (dashboards) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	if mark.Released {
		return resave(ctx, s, live, mark, live.Title, "orphaned")
	}
	return resave(ctx, s, live, mark, live.Title, "handed over")
}

func (dashboards) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if live != nil {
		// Grafana doesn't refuse to delete a tool's dashboard. For Git Sync it deletes the file in the repository too.
		if managed, err := isManagedElsewhere(ctx, s, uid); err != nil {
			return err
		} else if managed {
			return converge.RefuseProvisioned(dashboards{}.Noun(), uid)
		}
		if err := s.Grafana.DeleteDashboard(ctx, uid); err == nil {
			dropPanels(ctx, s, live.Mark.Parts, "dashboard "+uid+", which brought it, was removed", uid)
			return nil
		} else if !grafana.IsNotFound(err) {
			return err
		}
	}
	// Grafana answers 404 when its database fails, too. A search doesn't.
	hits, err := s.Grafana.SearchDashboards(ctx, uid)
	if len(hits) > 0 {
		return fault.New(api.ReasonRemoving, "dashboard %s is not found but is still listed", uid)
	}
	return err
}

// head is the little that ownership needs of a dashboard.
type head struct {
	ID      int64           `json:"id"`
	Version int64           `json:"version"`
	Title   string          `json:"title"`
	Mark    *ownership.Mark `json:"__hashboard"`
}

func readHead(dashboard []byte) head {
	var h head
	_ = json.Unmarshal(dashboard, &h) // a field of an odd type stays zero, and the rest are read
	return h
}

func (h head) markFor(uid string) *ownership.Mark {
	if h.Mark == nil || h.Mark.UID != uid || h.Mark.Owner == "" {
		return nil
	}
	return h.Mark
}

// saveDashboard writes canonical content over live, or creates it if live is nil.
func saveDashboard(ctx context.Context, s *adapter.Session, content []byte, live *adapter.Live, mark ownership.Mark, folderUID, why string) (*adapter.Live, error) {
	encodedMark, err := json.Marshal(mark)
	if err != nil {
		return nil, err
	}
	var replacing int64
	if live != nil {
		replacing = live.Version
	}
	// Splicing spares parsing the content again. It is an object with at least a uid.
	stamped := fmt.Appendf(nil, `{%q:%s,"version":%d,%s`, render.MarkKey, encodedMark, replacing, content[1:])

	id, version, err := s.Grafana.SaveDashboard(ctx, stamped, folderUID, versionMessage(why, mark))
	if err != nil {
		return nil, explainSave(err, mark.UID, "{refresh: 1m}")
	}
	return &adapter.Live{UID: mark.UID, URL: s.Grafana.Link("d", mark.UID), ID: id, Version: version, FolderUID: folderUID, Mark: &mark}, nil
}

// explainSave says what to do about a refused save. slowRefresh is a layer of values for the dashboard's schema.
func explainSave(err error, uid, slowRefresh string) error {
	refusal, _ := errors.AsType[*grafana.Refusal](err)
	switch {
	case grafana.IsConflict(err):
		return adapter.ErrStale
	case refusal == nil, fault.Reason(err) != api.ReasonRejected:
	case strings.Contains(refusal.Message, "refresh interval"), strings.Contains(refusal.Message, "refresh duration"):
		return fmt.Errorf("%w; the refresh must be no shorter than Grafana's min_refresh_interval (5s by default, and it can be 10s on Grafana Cloud), "+
			"so change it in the dashboard or set spec.values: %s", err, slowRefresh)
	case strings.Contains(refusal.Message, "provisioned dashboard"):
		return converge.RefuseProvisioned(dashboards{}.Noun(), uid)
	}
	return err
}

func versionMessage(why string, mark ownership.Mark) string {
	return messagePrefix + why + " (" + mark.Resource + ")"
}

// resave keeps a dashboard as people left it, but for its mark and title.
func resave(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title, why string) error {
	if live.Form != "" {
		// Only servers that allow duplicate titles have this form, so the title never has to change.
		_, err := saveResource(ctx, s, live.Form, live.Body, live, mark, live.FolderUID, why)
		return err
	}
	content, err := render.Retitle(live.Body, title)
	if err != nil {
		return fault.New(api.ReasonGrafanaError, "dashboard %s as Grafana holds it: %w", live.UID, err)
	}
	_, err = saveDashboard(ctx, s, content, live, mark, live.FolderUID, why)
	return err
}
