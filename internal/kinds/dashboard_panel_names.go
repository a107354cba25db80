package kinds

import (
	"context"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// An export can give a panel a new uid under the same name, or swap two names. The panel that has
// the name must stay as it is until Grafana has accepted the dashboard, so the name passes in two steps.

// nameConflict saves a panel whose name is held by other, which the same resource brought.
type nameConflict func(ctx context.Context, s *adapter.Session, write, other grafana.LibraryPanel) (*grafana.LibraryPanel, error)

// saveUnderAnotherName is for before the dashboard is saved. With no digest, the panel is written again afterwards.
func saveUnderAnotherName(ctx context.Context, s *adapter.Session, write, _ grafana.LibraryPanel) (_ *grafana.LibraryPanel, err error) {
	mark := *ownPanelMark(s, &write)
	write.Name, mark.Digest = converge.AsideTitle(livePanel(s, &write)), ""
	if write.Model, err = withMark(write.Model, mark); err != nil {
		return nil, err
	}
	return savePanel(ctx, s, write)
}

// takeName is for after the dashboard is saved. The other panel is still there if another dashboard shows it.
func takeName(ctx context.Context, s *adapter.Session, write, other grafana.LibraryPanel) (*grafana.LibraryPanel, error) {
	other.Name, other.FolderUID = converge.AsideTitle(livePanel(s, &other)), write.FolderUID
	if _, err := savePanel(ctx, s, other); err != nil {
		return nil, err
	}
	return savePanel(ctx, s, write)
}

// replacedNamesake returns the panel that has the name which write wants, if it is the resource's own and no longer needs that name.
func replacedNamesake(ctx context.Context, s *adapter.Session, write grafana.LibraryPanel, panels []render.LibraryPanel, dashboard ownership.Mark) (*grafana.LibraryPanel, error) {
	other, err := panelNamed(ctx, s, write.Name, write.FolderUID)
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

// broughtBySameResource also accepts the dashboard that the resource is leaving for one with another uid.
func broughtBySameResource(ctx context.Context, s *adapter.Session, panel *grafana.LibraryPanel, dashboard ownership.Mark) (bool, error) {
	mark := ownPanelMark(s, panel)
	switch {
	case mark == nil:
		return lostItsMark(panel, dashboard), nil
	case mark.Dashboard == dashboard.UID:
		return true, nil
	}
	former, err := dashboards{}.Observe(ctx, s, api.InstanceStatus{UID: mark.Dashboard})
	if former == nil || former.Mark == nil {
		return false, err
	}
	return !former.Mark.Released && former.Mark.Owner == dashboard.Owner && former.Mark.Resource == dashboard.Resource, err
}
