package dashboard

import (
	"context"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var _ adapter.EditDescriber = dashboard{}

// EditedParts names the panels, variables and top-level fields that differ from the source.
func (d dashboard) EditedParts(ctx context.Context, s *adapter.Session, live *adapter.Live) (parts []string) {
	bound, err := shared.BindInputs(ctx, s, d.rendered, adapter.BindingIn(live.Mark))
	if err != nil || bound.V2 != (live.APIVersion != "") {
		return nil // only Grafana can convert one schema to the other
	}
	now, declared := render.NormalizeForDiff(live.Body, bound.JSON)
	found := changes.Dashboard(declared, now, bound.V2)
	// The browser rewrites top-level fields that nobody has touched, so those come last.
	for _, ofParts := range []bool{true, false} {
		for _, change := range found {
			name := change.Field
			if change.Part != "" {
				name = change.Part + " " + change.Name
			}
			if ofParts == (change.Part != "") && name != "" && !slices.Contains(parts, name) {
				parts = append(parts, name)
			}
		}
	}
	return parts
}
