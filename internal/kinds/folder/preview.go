package folder

import (
	"context"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/render"
)

var _ adapter.AccessDiffer = folder{}

func (f folder) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	encoded, err := render.Canonical(map[string]string{"uid": f.uid, "title": f.title})
	return adapter.Preview{Title: f.title, JSON: encoded, Diff: f.diff}, err
}

func (f folder) diff(_ context.Context, _ *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
	return adapter.Diff{Before: map[string]any{"title": plan.Live.Title}, After: map[string]any{"title": f.title}}, nil
}

func (f folder) DiffAccess(ctx context.Context, s *adapter.Session, live *adapter.Live) (adapter.Diff, error) {
	return permissionsOf(s).Diff(ctx, f.permissions, live)
}
