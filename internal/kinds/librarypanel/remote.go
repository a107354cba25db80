package librarypanel

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

type remote struct{}

func (remote) Noun() string { return "library panel" }

func (remote) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	all, err := s.Grafana.SearchLibraryPanels(ctx, "")
	return shared.UIDs(all, func(panel *grafana.LibraryPanel) string { return panel.UID }), err
}

func (remote) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	found, err := s.Grafana.LibraryPanel(ctx, uid)
	return found != nil, err
}

func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, err := s.Grafana.LibraryPanel(ctx, record.UID)
	if found == nil {
		return nil, err
	}
	live := shared.LivePanel(s, found)
	if brought := shared.OwnPanelMark(s, found); brought != nil {
		// A panel that came with a dashboard belongs to that dashboard's namespace.
		dashboard, err := shared.ObserveDashboard(ctx, s, api.InstanceStatus{UID: brought.Dashboard})
		if err != nil {
			return nil, err
		} else if dashboard != nil && dashboard.Mark != nil {
			live.MadeFor = []string{ownership.NamespaceOf(dashboard.Mark.Resource)}
		}
	}
	// Ids and versions start again after a wipe, so an edited panel can have the very ones that the status recorded before it.
	mark := shared.ReadMark(found.Model, found.UID)
	live.Edited = !mark.Unedited(found.Version)
	shared.IgnoreCopiedMark(s, live, mark, found.Version, record)
	return live, nil
}

func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return libraryPanel{}.Retitle(ctx, s, live, mark, live.Title)
}

func (remote) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if live == nil {
		return nil
	}
	return shared.DeleteUnusedPanel(ctx, s, uid)
}
