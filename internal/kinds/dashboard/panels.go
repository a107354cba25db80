package dashboard

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// A dashboard that was exported for sharing brings its library panels, and Hashboard writes them with the dashboard.
// A panel that a person made, or that another dashboard brought, is used as it is.

// isCurrent reports whether a panel with this mark, in this folder, needs no write.
func isCurrent(m, want shared.PanelMark, folderUID, wantedFolderUID string) bool {
	inPlace := folderUID == wantedFolderUID || m.TopLevel && want.TopLevel
	return inPlace && m.Dashboard == want.Dashboard && m.Digest == want.Digest && m.Version == want.Version
}

// lostItsMark reports whether a panel is one that the dashboard brought, and that someone has edited since.
func lostItsMark(panel *grafana.LibraryPanel, dashboard ownership.Mark) bool {
	id, brought := dashboard.PartIDs[panel.UID]
	return brought && id == panel.ID && shared.ReadMark(panel.Model, panel.UID) == nil
}

// stalePanels returns the writes that would bring a dashboard's panels up to date.
func stalePanels(ctx context.Context, s *adapter.Session, panels []render.LibraryPanel, dashboard ownership.Mark) ([]grafana.LibraryPanel, error) {
	var writes []grafana.LibraryPanel
	for _, panel := range panels {
		live, err := s.Grafana.LibraryPanel(ctx, panel.UID)
		if err != nil {
			return nil, err
		}
		write := grafana.LibraryPanel{UID: panel.UID, Name: panel.Name, FolderUID: dashboard.Folder}
		want := shared.PanelMark{
			Owner: s.Owner, UID: panel.UID, Dashboard: dashboard.UID,
			Digest: render.Digest(append([]byte(panel.Name), panel.Model...)), TopLevel: dashboard.Folder == "",
		}
		if live != nil {
			write.Version, want.Version = live.Version, live.Version
			mark := shared.OwnPanelMark(s, live)
			if lostItsMark(live, dashboard) {
				mark = &shared.PanelMark{Dashboard: dashboard.UID}
			}
			if mark == nil || isCurrent(*mark, want, shared.FolderUID(live.FolderUID), dashboard.Folder) {
				continue
			}
			if mark.Dashboard != dashboard.UID {
				if exists, err := (remote{}).Exists(ctx, s, mark.Dashboard); err != nil {
					return nil, err
				} else if exists {
					continue
				}
			}
		}
		want.Version++
		if write.Model, err = shared.WithMark(panel.Model, want); err != nil {
			return nil, err
		}
		writes = append(writes, write)
	}
	return writes, nil
}

// Require fails while Grafana lacks a library panel that the dashboard shows and does not bring. Grafana connects the two
// only when the dashboard is saved, and without that connection nothing protects the panel from deletion.
func (d dashboard) Require(ctx context.Context, s *adapter.Session) error {
	return requirePanels(ctx, s, d.rendered.ExternalPanelUIDs())
}

func requirePanels(ctx context.Context, s *adapter.Session, uids []string) error {
	for _, uid := range uids {
		if found, err := s.Grafana.LibraryPanel(ctx, uid); err != nil {
			return err
		} else if found == nil {
			return fault.New(api.ReasonLibraryPanelNotFound,
				"it shows library panel %s, which Grafana lacks; add a GrafanaLibraryPanel, or export the dashboard for sharing", uid)
		}
	}
	return nil
}

// putPanels writes the dashboard's library panels. It returns the dashboard's
// mark with the panels listed, and whether resolve was called.
func putPanels(ctx context.Context, s *adapter.Session, panels []render.LibraryPanel, dashboard ownership.Mark, resolve nameConflict) (_ ownership.Mark, resolved bool, err error) {
	ids := map[string]int64{}
	for _, panel := range panels {
		dashboard.Parts = append(dashboard.Parts, panel.UID)
		if id, brought := dashboard.PartIDs[panel.UID]; brought {
			ids[panel.UID] = id
		}
	}
	writes, err := stalePanels(ctx, s, panels, dashboard)
	if err != nil {
		return dashboard, false, err
	}
	for _, write := range writes {
		saved, err := shared.SavePanel(ctx, s, write)
		if fault.Reason(err) == api.ReasonTitleConflict {
			if other, findErr := replacedPanelWithName(ctx, s, write, panels, dashboard); findErr != nil {
				err = findErr
			} else if other != nil {
				saved, err = resolve(ctx, s, write, *other)
				resolved = true
			}
		}
		if err != nil {
			return dashboard, resolved, adapter.PartError{Part: "library panel " + write.UID, Err: err}
		}
		ids[write.UID] = saved.ID
	}
	dashboard.PartIDs = ids
	return dashboard, resolved, nil
}

// dropPanels deletes those of the panels that came with one of this owner's dashboards and that no
// dashboard but formerUsers shows. It ignores failures, because a leftover panel does no harm.
func dropPanels(ctx context.Context, s *adapter.Session, uids []string, cause string, formerUsers ...string) {
	for _, uid := range uids {
		if live, _ := s.Grafana.LibraryPanel(ctx, uid); live != nil && shared.OwnPanelMark(s, live) != nil && shared.DeleteUnusedPanel(ctx, s, uid, formerUsers...) == nil {
			s.Removed("removed library panel " + uid + ": " + cause)
		}
	}
}
