package dashboard

import (
	"context"
	"reflect"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var _ interface {
	adapter.InputUser
	adapter.PanelProvider
	adapter.Checker
	adapter.AccessDiffer
	adapter.Refresher
	adapter.Dashboard
} = dashboard{}

func (d dashboard) HasInputs() bool { return len(d.rendered.Inputs) > 0 }
func (d dashboard) Refresh() string { return render.RefreshOf(d.rendered.JSON, d.rendered.V2) }

func (d dashboard) Unbound() render.Dashboard { return d.rendered }

func (d dashboard) LibraryPanelUIDs() (uids []string) {
	for _, panel := range d.rendered.Panels {
		uids = append(uids, panel.UID)
	}
	return uids
}

func (d dashboard) Preview(available []render.Datasource, past adapter.Binding) (adapter.Preview, error) {
	bound, binding, err := shared.BindTo(d.rendered, available, past)
	return adapter.Preview{Title: bound.Title, JSON: bound.JSON, Binding: binding, Diff: boundDashboard(bound).diff}, err
}

// boundDashboard is a dashboard whose inputs are filled in.
type boundDashboard render.Dashboard

func (b boundDashboard) diff(ctx context.Context, s *adapter.Session, plan adapter.Plan) (diff adapter.Diff, err error) {
	if liveV2 := plan.Live.APIVersion != ""; liveV2 == b.V2 {
		diff.Before, diff.After = render.NormalizeForDiff(plan.Live.Body, b.JSON)
		diff.Dashboard, diff.V2 = true, b.V2
	} else {
		// Only Grafana can convert one schema to the other, so the contents cannot be compared.
		schemas := map[bool]map[string]any{false: {"schema": "classic"}, true: {"schema": "v2"}}
		diff.Before, diff.After = schemas[liveV2], schemas[b.V2]
	}
	if plan.Current && !reflect.DeepEqual(diff.Before, diff.After) {
		if unedited, err := savedFromSource(ctx, s, plan.Live); err != nil {
			return diff, err
		} else if unedited {
			diff = adapter.Diff{}
		}
	}
	diff.Parts, err = b.diffPanels(ctx, s, plan)
	return diff, err
}

// diffPanels returns those of the dashboard's own library panels that are missing or out of date.
func (b boundDashboard) diffPanels(ctx context.Context, s *adapter.Session, plan adapter.Plan) (parts []adapter.PartDiff, err error) {
	if s.Owner == "" && plan.Live.Mark != nil {
		// A session with no owner would recognise no panel's mark, so it takes the dashboard's owner.
		s = adapter.NewSession(s.Grafana, plan.Live.Mark.Owner, s.Folders)
	}
	writes, err := stalePanels(ctx, s, b.Panels, plan.Mark)
	for _, write := range writes {
		part := adapter.PartDiff{Noun: "library panel", Name: write.Name, After: shared.PanelTree(write.Model, write.Name)}
		if live, err := s.Grafana.LibraryPanel(ctx, write.UID); err != nil {
			return nil, err
		} else if live != nil {
			part.Before = shared.PanelTree(live.Model, live.Name)
		}
		parts = append(parts, part)
	}
	return parts, err
}

// Check fails if Grafana does not serve the dashboard's schema, or will lack a library panel that it shows.
func (d dashboard) Check(ctx context.Context, s *adapter.Session, plan adapter.Plan, applied adapter.Applied) error {
	if plan.Current {
		return nil
	}
	if _, err := apiVersionFor(ctx, s, d.rendered); err != nil {
		return err
	}
	return requirePanels(ctx, s, without(d.rendered.ExternalPanelUIDs(), applied.LibraryPanelUIDs))
}

func (d dashboard) DiffAccess(ctx context.Context, s *adapter.Session, live *adapter.Live) (adapter.Diff, error) {
	diff, err := permissionsOf(s).Diff(ctx, s, d.permissions, live)
	if spec := d.sharing; spec != nil {
		diff.After["publicSharing"] = sharingTree(spec.Enabled == nil || *spec.Enabled, spec.AnnotationsEnabled, spec.TimeSelectionEnabled)
	}
	if err != nil || live == nil || d.sharing == nil && (live.Mark == nil || !live.Mark.Shared) {
		return diff, err
	}
	link, err := s.Grafana.Share(ctx, live.UID)
	if link != nil {
		diff.Before["publicSharing"] = sharingTree(link.IsEnabled, link.AnnotationsEnabled, link.TimeSelectionEnabled)
	}
	return diff, err
}

// sharingTree leaves out the access token, which is a secret.
func sharingTree(enabled, annotations, timeSelection bool) map[string]any {
	return map[string]any{"enabled": enabled, "annotationsEnabled": annotations, "timeSelectionEnabled": timeSelection}
}

// Export returns a dashboard that Grafana holds as a source that renders to the same dashboard.
func Export(live *adapter.Live) (map[string]any, error) {
	tree, err := render.ParseJSON(live.Body)
	if err != nil {
		return nil, err
	}
	// Grafana ignores the keys of an export in a stored dashboard, but the operator would act on them.
	for _, key := range []string{"id", "version", render.MarkKey, "__inputs", "__requires", "__elements"} {
		delete(tree, key)
	}
	if live.APIVersion == "" {
		return tree, nil
	}
	return map[string]any{
		"apiVersion": "dashboard.grafana.app/" + live.APIVersion, "kind": "Dashboard", "metadata": map[string]any{"name": live.UID}, "spec": tree,
	}, nil
}
