package kinds

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
)

// freeName renames the panel that has the name which write wants, if the same resource brought it.
// An export can give a panel a new uid, and the old panel can't be deleted before the dashboard is saved.
func freeName(ctx context.Context, s *converge.Session, write grafana.LibraryPanel, dashboard ownership.Mark) (freed bool, err error) {
	other, err := panelNamed(ctx, s, write.Name, write.FolderUID)
	if other == nil || err != nil {
		return false, err
	}
	if own, err := broughtBySameResource(ctx, s, other, dashboard); !own || err != nil {
		return false, err
	}
	other.Name, other.FolderUID = converge.AsideTitle(livePanel(s, other)), write.FolderUID
	_, err = savePanel(ctx, s, *other)
	return err == nil, err
}

// broughtBySameResource also accepts the dashboard that the resource is leaving for one with another uid.
func broughtBySameResource(ctx context.Context, s *converge.Session, panel *grafana.LibraryPanel, dashboard ownership.Mark) (bool, error) {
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
