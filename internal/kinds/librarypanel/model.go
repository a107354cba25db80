package librarypanel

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

type libraryPanel struct{ rendered render.Panel }

func (p libraryPanel) UID() string            { return p.rendered.UID }
func (p libraryPanel) Title() string          { return p.rendered.Name }
func (p libraryPanel) Digest() string         { return p.rendered.Digest() }
func (p libraryPanel) Size() int              { return len(p.rendered.JSON) }
func (p libraryPanel) Binder() adapter.Binder { return shared.BinderOf(p.rendered.Inputs) }

// Matches compares only the version, which every edit raises.
func (libraryPanel) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	return shared.ReadMark(live.Body, live.UID).Unedited(live.Version), nil
}

func (p libraryPanel) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	bound, err := shared.BindInputs(ctx, s, p.rendered.Dashboard, adapter.BindingIn(&write.Mark))
	if err != nil {
		return nil, err
	}
	panel := grafana.LibraryPanel{UID: p.UID(), Name: p.rendered.Name, FolderUID: write.Mark.Folder}
	if write.Live != nil {
		panel.Version = write.Live.Version
	}
	if panel.Model, err = p.rendered.Model(bound); err == nil {
		panel.Model, err = shared.WithMark(panel.Model, shared.VersionedMark{Mark: write.Mark, Version: panel.Version + 1})
	}
	if err != nil {
		return nil, err
	}
	if write.Live != nil && write.Live.FolderUID != "" && panel.FolderUID == "" {
		return p.moveToTopLevel(ctx, s, panel, write.Mark)
	}
	saved, err := shared.SavePanel(ctx, s, panel)
	if err != nil {
		return nil, err
	}
	return shared.LivePanel(s, saved), nil
}

// moveToTopLevel reads the panel back, because Grafana before 13.1 answers with success and leaves the panel in its folder.
// After that has happened once, no move is tried until Grafana has been down, and so may have been upgraded.
func (p libraryPanel) moveToTopLevel(ctx context.Context, s *adapter.Session, panel grafana.LibraryPanel, mark ownership.Mark) (*adapter.Live, error) {
	const limitation = "library panels don't move to the top level"
	if _, known := s.Limitations.Load(limitation); !known {
		if _, err := shared.SavePanel(ctx, s, panel); err != nil {
			return nil, err
		}
		held, err := s.Grafana.LibraryPanel(ctx, panel.UID)
		switch {
		case err != nil:
			return nil, err
		case held == nil, held.Version != panel.Version+1:
			return nil, adapter.ErrStale
		case shared.FolderUID(held.FolderUID) == "":
			return shared.LivePanel(s, held), nil
		}
		// The mark is corrected, or the panel would count as moved by a person, which the drift policy may allow.
		mark.Digest, mark.Folder = "", held.FolderUID
		if err := p.Retitle(ctx, s, shared.LivePanel(s, held), mark, held.Name); err != nil {
			return nil, err
		}
		s.Limitations.Store(limitation, true)
	}
	return nil, fault.New(api.ReasonUnsupported,
		"this Grafana cannot move a library panel to the top level; name a folder in the spec, or upgrade Grafana to 13.1")
}

func (p libraryPanel) FindByTitle(ctx context.Context, s *adapter.Session, folderUID string) (string, error) {
	found, err := shared.PanelNamed(ctx, s, p.Title(), folderUID)
	if found == nil {
		return "", err
	}
	return found.UID, err
}

func (libraryPanel) Retitle(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title string) error {
	model, err := shared.ReplaceMark(live.Body, live.Version, mark)
	if err == nil {
		_, err = shared.SavePanel(ctx, s, grafana.LibraryPanel{UID: live.UID, Name: title, FolderUID: live.FolderUID, Model: model, Version: live.Version})
	}
	return err
}
