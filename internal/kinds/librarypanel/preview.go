package librarypanel

import (
	"cmp"
	"context"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var _ interface {
	adapter.InputUser
	adapter.PanelProvider
} = libraryPanel{}

func (p libraryPanel) HasInputs() bool            { return len(p.rendered.Inputs) > 0 }
func (p libraryPanel) LibraryPanelUIDs() []string { return []string{p.UID()} }

func (p libraryPanel) Preview(available []render.Datasource, past adapter.Binding) (adapter.Preview, error) {
	bound, binding, bindErr := shared.BindTo(p.rendered.Dashboard, available, past)
	model, err := p.rendered.Model(bound)
	diff := func(ctx context.Context, s *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
		if unedited, err := p.Matches(ctx, s, plan.Live); err != nil || unedited && plan.Current {
			return adapter.Diff{}, err // any difference is a rewrite that Grafana made while saving
		}
		return adapter.Diff{Before: shared.PanelTree(plan.Live.Body, plan.Live.Title), After: shared.PanelTree(model, p.Title())}, nil
	}
	return adapter.Preview{Title: p.Title(), JSON: model, Binding: binding, Diff: diff}, cmp.Or(err, bindErr)
}

// Export returns a library panel that Grafana holds as a source that renders to the same panel.
func Export(live *adapter.Live) (map[string]any, error) {
	model, err := render.ParseJSON(live.Body)
	delete(model, render.MarkKey)
	delete(model, "libraryPanel")
	return map[string]any{"name": live.Title, "model": model}, err
}
