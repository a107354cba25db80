package dashboard

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

type remote struct{}

func (remote) Noun() string { return "dashboard" }

func (remote) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	hits, err := s.Grafana.SearchDashboards(ctx)
	uids := make([]string, len(hits))
	for i, hit := range hits {
		uids[i] = hit.UID
	}
	return uids, err
}

func (remote) Summaries(ctx context.Context, s *adapter.Session) (map[string]adapter.Summary, error) {
	served, err := shared.DashboardAPI(ctx, s)
	if err != nil || len(served.Versions) == 0 {
		return nil, err
	}
	summaries := map[string]adapter.Summary{}
	return summaries, s.Grafana.ListResources(ctx, served, func(r *grafana.Resource) {
		// A file can start provisioning a dashboard without raising its version, so a managed dashboard gets an empty summary.
		var summary adapter.Summary
		if annotations := r.Metadata.Annotations; annotations[shared.ManagedByAnnotation] == "" {
			summary = adapter.Summary{ID: r.ID(), Version: r.Metadata.Generation, FolderUID: shared.FolderUID(annotations[shared.FolderAnnotation])}
			if isReplaceable(served, r.Metadata) {
				summary.ResourceVersion = r.Metadata.ResourceVersion
			}
		}
		summaries[r.Metadata.Name] = summary
	})
}

func (remote) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	found, err := s.Grafana.Dashboard(ctx, uid)
	return found != nil, err
}

func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	return shared.ObserveDashboard(ctx, s, record)
}

func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	if mark.Released {
		return resave(ctx, s, live, mark, live.Title, "orphaned")
	}
	return resave(ctx, s, live, mark, live.Title, "handed over")
}

func (remote) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if live != nil {
		// Grafana doesn't refuse to delete a tool's dashboard. For Git Sync it deletes the file in the repository too.
		if managed, err := shared.IsManagedElsewhere(ctx, s, uid); err != nil {
			return err
		} else if managed {
			return adapter.RefuseProvisioned(remote{}.Noun(), uid)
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
