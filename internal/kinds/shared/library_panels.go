package shared

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// PanelMark is the ownership mark of a library panel that came with a dashboard. It is kept in the panel's model.
type PanelMark struct {
	Owner     string `json:"owner"`
	UID       string `json:"uid"`
	Dashboard string `json:"dashboard"`
	Digest    string `json:"digest"`
	// Version is the one that Hashboard's write gave the panel. Any other means that someone has edited it.
	Version int64 `json:"version"`
	// TopLevel means that Hashboard's write asked for the top level. Before 13.1 Grafana does
	// not move a panel there, and asking again would only cost another write.
	TopLevel bool `json:"topLevel,omitempty"`
}

// OwnPanelMark returns nil for a panel that didn't come with one of this owner's dashboards.
func OwnPanelMark(s *adapter.Session, panel *grafana.LibraryPanel) *PanelMark {
	var model struct {
		Mark *PanelMark `json:"__hashboard"`
	}
	if json.Unmarshal(panel.Model, &model) != nil || model.Mark == nil || model.Mark.Owner != s.Owner || model.Mark.UID != panel.UID ||
		model.Mark.Dashboard == "" {
		return nil
	}
	return model.Mark
}

// LivePanel describes a library panel as Grafana returned it.
func LivePanel(s *adapter.Session, panel *grafana.LibraryPanel) *adapter.Live {
	return &adapter.Live{
		UID: panel.UID, URL: s.Grafana.Link("library-panels"), Title: panel.Name, FolderUID: FolderUID(panel.FolderUID),
		ID: panel.ID, Version: panel.Version, Body: panel.Model,
		// An edit may drop the mark, and a panel at version 1 has not been edited.
		Mark: ReadMark(panel.Model, panel.UID).OrNil(), MarkMayBeLost: panel.Version > 1,
	}
}

// PanelNamed returns the panel that has a name in a folder, or nil.
func PanelNamed(ctx context.Context, s *adapter.Session, name, folderUID string) (*grafana.LibraryPanel, error) {
	listed, err := s.Grafana.SearchLibraryPanels(ctx, name)
	for _, candidate := range listed {
		if candidate.Name != name {
			continue
		}
		if panel, err := s.Grafana.LibraryPanel(ctx, candidate.UID); err != nil || panel != nil && FolderUID(panel.FolderUID) == folderUID {
			return panel, err
		}
	}
	return nil, err
}

// SavePanel returns ErrStale if it lost a race. Grafana answers 400 for a
// taken uid as for other refusals, so the panel is read again.
func SavePanel(ctx context.Context, s *adapter.Session, panel grafana.LibraryPanel) (*grafana.LibraryPanel, error) {
	saved, err := s.Grafana.SaveLibraryPanel(ctx, panel)
	if grafana.StatusCode(err)/100 != 4 {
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

// DeleteUnusedPanel first asks which dashboards show the panel, because Grafana 12.4 deletes a panel that is in use.
// formerUsers are dashboards that no longer show the panel, although Grafana's index may still say so.
func DeleteUnusedPanel(ctx context.Context, s *adapter.Session, uid string, formerUsers ...string) error {
	users, err := s.Grafana.LibraryPanelUsers(ctx, uid)
	if err != nil && !grafana.IsNotFound(err) {
		return err
	}
	users = sets.List(sets.New(users...).Delete(formerUsers...))
	if len(users) > 0 {
		return fault.New(api.ReasonInUse, "library panel %s is not deleted while these dashboards use it: %s", uid, fault.List(users))
	}
	err = s.Grafana.DeleteLibraryPanel(ctx, uid)
	if grafana.StatusCode(err) == http.StatusForbidden && strings.Contains(err.Error(), "connections") {
		return fault.New(api.ReasonInUse, "library panel %s is not deleted while dashboards use it", uid)
	}
	return err
}

// PanelTree decodes a panel's model for a diff, without the mark and the fields that Grafana copies into it.
func PanelTree(model []byte, name string) map[string]any {
	tree := WithoutMark(model)
	delete(tree, "uid")
	delete(tree, "libraryPanel")
	if tree["name"] = name; tree["description"] == "" {
		delete(tree, "description")
	}
	return tree
}
