package kinds

import (
	"context"
	"net/http"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// LibraryPanel is the GrafanaLibraryPanel kind.
var LibraryPanel = adapter.Kind{
	Name:    "GrafanaLibraryPanel",
	After:   []string{"GrafanaFolder", "GrafanaDatasource"},
	New:     func() api.Resource { return &api.GrafanaLibraryPanel{} },
	NewList: func() client.ObjectList { return &api.GrafanaLibraryPanelList{} },
	Declare: adapter.Typed(declareLibraryPanel),
	Remote:  libraryPanels{},
}

func declareLibraryPanel(p *api.GrafanaLibraryPanel) adapter.Declaration {
	spec := p.Spec
	declaration := adapter.Declaration{UID: spec.UID, FolderRef: spec.FolderRef, Folder: folderByUID(spec.FolderUID), Provides: []string{adapter.Resolving(api.ReasonLibraryPanelNotFound)}}
	declaration.Folder.Path = folders.ParsePath(spec.Folder)
	declareSource(&declaration, p.Namespace, spec.ContentSource, renderSettings{UID: spec.UID, Adjustments: api.Adjustments{Datasources: spec.Datasources}})
	declaration.Render = func(content source.Content, _ []source.Content) (adapter.Model, error) {
		if err := folders.CheckTitles(declaration.Folder.Path...); err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.folder: %w", err)
		}
		rendered, err := render.RenderPanel(document(content), p.Name, render.Options{
			UID: spec.UID, DefaultUID: render.DeriveUID("library panel", p.Namespace, p.Name), Datasources: mappings(spec.Datasources),
		})
		if err != nil {
			return nil, fault.New(api.ReasonInvalidContent, "%w", err)
		}
		return libraryPanel{rendered}, nil
	}
	return declaration
}

type libraryPanel struct{ rendered render.Panel }

func (p libraryPanel) UID() string            { return p.rendered.UID }
func (p libraryPanel) Title() string          { return p.rendered.Name }
func (p libraryPanel) Digest() string         { return p.rendered.Digest() }
func (p libraryPanel) Size() int              { return len(p.rendered.JSON) }
func (p libraryPanel) Binder() adapter.Binder { return binderOf(p.rendered.Inputs) }

// Matches goes by the version, which every edit moves.
func (libraryPanel) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	return readStamp(live.Body, live.UID).unedited(live.Version), nil
}

func (p libraryPanel) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	bound, err := bind(ctx, s, p.rendered.Dashboard, adapter.BindingIn(&write.Mark))
	if err != nil {
		return nil, err
	}
	panel := grafana.LibraryPanel{UID: p.UID(), Name: p.rendered.Name, FolderUID: write.Mark.Folder}
	if write.Live != nil {
		panel.Version = write.Live.Version
	}
	if panel.Model, err = p.rendered.Model(bound); err == nil {
		panel.Model, err = withMark(panel.Model, stamp{write.Mark, panel.Version + 1})
	}
	if err != nil {
		return nil, err
	}
	if write.Live != nil && write.Live.FolderUID != "" && panel.FolderUID == "" {
		return p.moveToTopLevel(ctx, s, panel, write.Mark)
	}
	saved, err := savePanel(ctx, s, panel)
	if err != nil {
		return nil, err
	}
	return livePanel(s, saved), nil
}

// moveToTopLevel reads the panel back, because Grafana before 13.1 answers with success and leaves it in its folder.
// Once that has happened it writes no more, until Grafana has been down and so may have been upgraded.
func (p libraryPanel) moveToTopLevel(ctx context.Context, s *adapter.Session, panel grafana.LibraryPanel, mark ownership.Mark) (*adapter.Live, error) {
	const ignored = "library panels don't move to the top level"
	if !s.Remembers(ignored) {
		if _, err := savePanel(ctx, s, panel); err != nil {
			return nil, err
		}
		held, err := s.Grafana.LibraryPanel(ctx, panel.UID)
		switch {
		case err != nil:
			return nil, err
		case held == nil, held.Version != panel.Version+1:
			return nil, adapter.ErrStale
		case folderByUID(held.FolderUID).UID == "":
			return livePanel(s, held), nil
		}
		// With the mark as it was sent, the panel would count as moved by a person, which a drift policy may allow.
		mark.Digest, mark.Folder = "", held.FolderUID
		if err := p.Retitle(ctx, s, livePanel(s, held), mark, held.Name); err != nil {
			return nil, err
		}
		s.Remember(ignored)
	}
	return nil, fault.New(api.ReasonUnsupported,
		"this Grafana cannot move a library panel to the top level; name a folder in the spec, or upgrade Grafana to 13.1")
}

// panelNamed returns the panel that has a name in a folder, or nil.
func panelNamed(ctx context.Context, s *adapter.Session, name, folderUID string) (*grafana.LibraryPanel, error) {
	listed, err := s.Grafana.SearchLibraryPanels(ctx, name)
	for _, candidate := range listed {
		if candidate.Name != name {
			continue
		}
		if panel, err := s.Grafana.LibraryPanel(ctx, candidate.UID); err != nil || panel != nil && folderByUID(panel.FolderUID).UID == folderUID {
			return panel, err
		}
	}
	return nil, err
}

func (p libraryPanel) Namesake(ctx context.Context, s *adapter.Session, folderUID string) (string, error) {
	found, err := panelNamed(ctx, s, p.Title(), folderUID)
	if found == nil {
		return "", err
	}
	return found.UID, err
}

func (libraryPanel) Retitle(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title string) error {
	model, err := restamp(live.Body, live.Version, mark)
	if err == nil {
		_, err = savePanel(ctx, s, grafana.LibraryPanel{UID: live.UID, Name: title, FolderUID: live.FolderUID, Model: model, Version: live.Version})
	}
	return err
}

// savePanel tells a lost race from a refusal. Grafana answers 400 for a uid that is taken.
func savePanel(ctx context.Context, s *adapter.Session, panel grafana.LibraryPanel) (*grafana.LibraryPanel, error) {
	saved, err := s.Grafana.SaveLibraryPanel(ctx, panel)
	if grafana.Code(err)/100 != 4 {
		return saved, err
	}
	if now, _ := s.Grafana.LibraryPanel(ctx, panel.UID); now != nil && now.Version != panel.Version {
		return nil, adapter.ErrStale
	}
	if strings.Contains(err.Error(), "already exists") {
		return nil, fault.New(api.ReasonTitleConflict, "another library panel in that folder has the same name and is left alone")
	}
	return nil, err
}

func livePanel(s *adapter.Session, panel *grafana.LibraryPanel) *adapter.Live {
	return &adapter.Live{
		UID: panel.UID, URL: s.Grafana.Link("library-panels"), Title: panel.Name, FolderUID: folderByUID(panel.FolderUID).UID,
		ID: panel.ID, Version: panel.Version, Body: panel.Model,
		// An edit may drop the stamp. One that was just created has not been edited.
		Mark: readStamp(panel.Model, panel.UID).mark(), MarkMayBeLost: panel.Version > 1,
	}
}

type libraryPanels struct{}

func (libraryPanels) Noun() string { return "library panel" }

func (libraryPanels) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	found, err := s.Grafana.LibraryPanel(ctx, uid)
	return found != nil, err
}

func (libraryPanels) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, err := s.Grafana.LibraryPanel(ctx, record.UID)
	if found == nil {
		return nil, err
	}
	live := livePanel(s, found)
	if brought := ownPanelMark(s, found); brought != nil {
		// A panel that came with a dashboard was made for that dashboard's namespace.
		dashboard, err := dashboards{}.Observe(ctx, s, api.InstanceStatus{UID: brought.Dashboard})
		if err != nil {
			return nil, err
		} else if dashboard != nil && dashboard.Mark != nil {
			live.MadeFor = []string{ownership.NamespaceOf(dashboard.Mark.Resource)}
		}
	}
	forgetCopiedStamp(s, live, readStamp(found.Model, found.UID), found.Version, record)
	return live, nil
}

func (libraryPanels) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return libraryPanel{}.Retitle(ctx, s, live, mark, live.Title)
}

func (libraryPanels) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if live == nil {
		return nil
	}
	return deleteUnusedPanel(ctx, s, uid)
}

// deleteUnusedPanel asks first who shows a panel, because Grafana 12.4 deletes one that is in use.
func deleteUnusedPanel(ctx context.Context, s *adapter.Session, uid string, formerUsers ...string) error {
	users, err := s.Grafana.LibraryPanelUsers(ctx, uid)
	if err != nil && !grafana.IsNotFound(err) {
		return err
	}
	if users = without(users, formerUsers); len(users) > 0 {
		return fault.New(api.ReasonInUse, "library panel %s is not deleted while these dashboards use it: %s", uid, fault.List(users))
	}
	err = s.Grafana.DeleteLibraryPanel(ctx, uid)
	if grafana.Code(err) == http.StatusForbidden && strings.Contains(err.Error(), "connections") {
		return fault.New(api.ReasonInUse, "library panel %s is not deleted while dashboards use it", uid)
	}
	return err
}
