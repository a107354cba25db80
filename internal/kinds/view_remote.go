package kinds

import (
	"context"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// These ask Grafana what a write would, and write nothing.

// Fits fails as a write would, if Grafana lacks what a dashboard needs. coming has the uids of library panels that it will have by then.
func (v View) Fits(ctx context.Context, s *adapter.Session, coming []string) error {
	d, ok := v.model.(dashboard)
	if !ok {
		return nil
	}
	if _, err := formFor(ctx, s, d.rendered); err != nil {
		return err
	}
	d.rendered.Panels = slices.Clone(d.rendered.Panels)
	for _, uid := range coming {
		d.rendered.Panels = append(d.rendered.Panels, render.LibraryPanel{UID: uid})
	}
	return d.Require(ctx, s)
}

// LibraryPanels returns the uids of the library panels that a write would make.
func (v View) LibraryPanels() (uids []string) {
	if panel, ok := v.model.(libraryPanel); ok {
		return []string{panel.UID()}
	}
	for _, panel := range v.bound.Panels {
		uids = append(uids, panel.UID)
	}
	return uids
}

// Brought is a library panel that comes with a dashboard and would be written. Was is nil for a new one.
type Brought struct {
	Name      string
	Was, Will map[string]any
}

// Brought returns those of a dashboard's own library panels that are missing or out of date.
func (v View) Brought(ctx context.Context, s *adapter.Session, mark ownership.Mark) (brought []Brought, err error) {
	writes, err := stalePanels(ctx, s, v.bound.Panels, mark)
	for _, write := range writes {
		panel := Brought{Name: write.Name, Will: panelTree(write.Model, write.Name)}
		if live, err := s.Grafana.LibraryPanel(ctx, write.UID); err != nil {
			return nil, err
		} else if live != nil {
			panel.Was = panelTree(live.Model, live.Name)
		}
		brought = append(brought, panel)
	}
	return brought, err
}

// Untouched reports whether Hashboard made the last write to live from a source. If that
// source is still the one declared, whatever differs is what Grafana did while saving.
func (v View) Untouched(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	switch v.model.(type) {
	case libraryPanel:
		return readStamp(live.Body, live.UID).unedited(live.Version), nil
	case dashboard:
	default:
		return false, nil
	}
	_, message, err := s.Grafana.DashboardAt(ctx, live.UID, live.Version)
	if grafana.Code(err) != 0 {
		return false, nil // without the history, every difference is shown
	}
	// A hand-over saves people's edits too, under another message. A long mark cuts the message short.
	const fromSource = messagePrefix + "from "
	start, _, clipped := strings.Cut(message, "…")
	return strings.HasPrefix(message, fromSource) || clipped && len(start) >= len(messagePrefix) && start == fromSource[:min(len(start), len(fromSource))], err
}

// Access returns who may see an object now and who will, where the resource has a say and they differ. live may be nil.
func Access(ctx context.Context, s *adapter.Session, resource api.Resource, live *adapter.Live) (was, will map[string]any, err error) {
	was, will = map[string]any{}, map[string]any{}
	declared, read := "", s.Grafana.FolderPermissions
	switch resource := resource.(type) {
	case *api.GrafanaFolder:
		declared = resource.Spec.Permissions
	case *api.GrafanaDashboard:
		declared, read = resource.Spec.Permissions, s.Grafana.DashboardPermissions
		spec := resource.Spec.PublicSharing
		if spec != nil {
			will["publicSharing"] = sharing(spec.Enabled == nil || *spec.Enabled, spec.AnnotationsEnabled, spec.TimeSelectionEnabled)
		}
		if live != nil && (spec != nil || live.Mark != nil && live.Mark.Shared) {
			if share, err := s.Grafana.Share(ctx, live.UID); err != nil {
				return nil, nil, err
			} else if share != nil {
				was["publicSharing"] = sharing(share.IsEnabled, share.AnnotationsEnabled, share.TimeSelectionEnabled)
			}
		}
	}

	want, err := parsePermissions(declared)
	switch {
	case want == nil:
		return was, will, err
	case live == nil:
		will["permissions"] = want
		return was, will, nil
	}
	granted, err := read(ctx, live.UID)
	if err == nil && !want.equal(granted) {
		was["permissions"], will["permissions"] = permissions(granted).sorted(), want
	}
	return was, will, err
}

// sharing leaves out the access token, which is a secret.
func sharing(enabled, annotations, timeSelection bool) map[string]any {
	return map[string]any{"enabled": enabled, "annotationsEnabled": annotations, "timeSelectionEnabled": timeSelection}
}
