package dashboard

import (
	"context"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// A new export can give a library panel a new uid under the same name, or swap two names. The panel that has the
// name must not change until Grafana has accepted the dashboard, so the name is moved in two steps.

// nameConflict saves a panel whose name is taken by other, a panel that the same resource brought.
type nameConflict func(ctx context.Context, s *adapter.Session, write, other grafana.LibraryPanel) (*grafana.LibraryPanel, error)

// saveUnderAnotherName is used before the dashboard is saved. It clears the digest, so the panel is written again afterwards.
func saveUnderAnotherName(ctx context.Context, s *adapter.Session, write, _ grafana.LibraryPanel) (_ *grafana.LibraryPanel, err error) {
	mark := *shared.OwnPanelMark(s, &write)
	write.Name, mark.Digest = adapter.ReplacedTitle(shared.LivePanel(s, &write)), ""
	if write.Model, err = shared.WithMark(write.Model, mark); err != nil {
		return nil, err
	}
	return shared.SavePanel(ctx, s, write)
}

// takeName is used after the dashboard is saved. The other panel still exists then if another dashboard shows it, and is renamed.
func takeName(ctx context.Context, s *adapter.Session, write, other grafana.LibraryPanel) (*grafana.LibraryPanel, error) {
	other.Name, other.FolderUID = adapter.ReplacedTitle(shared.LivePanel(s, &other)), write.FolderUID
	if _, err := shared.SavePanel(ctx, s, other); err != nil {
		return nil, err
	}
	return shared.SavePanel(ctx, s, write)
}

// replacedPanelWithName returns the panel that has the name which write needs, if the same
// resource brought that panel and no longer declares it under that name.
func replacedPanelWithName(ctx context.Context, s *adapter.Session, write grafana.LibraryPanel, panels []render.LibraryPanel, dashboard ownership.Mark) (*grafana.LibraryPanel, error) {
	other, err := shared.PanelNamed(ctx, s, write.Name, write.FolderUID)
	if other == nil || err != nil {
		return nil, err
	}
	if slices.ContainsFunc(panels, func(p render.LibraryPanel) bool { return p.UID == other.UID && p.Name == other.Name }) {
		return nil, fault.New(api.ReasonTitleConflict,
			"the export has another of the same name, %s, and both go in the dashboard's folder; rename one in __elements", other.UID)
	}
	if own, err := broughtBySameResource(ctx, s, other, dashboard); !own {
		return nil, err
	}
	return other, nil
}

// broughtBySameResource also accepts a panel that came with the resource's former dashboard, from before its uid changed.
func broughtBySameResource(ctx context.Context, s *adapter.Session, panel *grafana.LibraryPanel, dashboard ownership.Mark) (bool, error) {
	mark := shared.OwnPanelMark(s, panel)
	switch {
	case mark == nil:
		return lostItsMark(panel, dashboard), nil
	case mark.Dashboard == dashboard.UID:
		return true, nil
	}
	former, err := shared.ObserveDashboard(ctx, s, api.InstanceStatus{UID: mark.Dashboard})
	if former == nil || former.Mark == nil {
		return false, err
	}
	return !former.Mark.Released && former.Mark.Owner == dashboard.Owner && former.Mark.Resource == dashboard.Resource, err
}
