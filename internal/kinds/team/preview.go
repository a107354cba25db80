package team

import (
	"context"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/render"
)

var _ adapter.Describer = team{}

var roleNames = map[role]string{member: "member", admin: "admin"}

func (t team) Describe() adapter.Description {
	return adapter.Description{
		Title: t.Name, Content: alerting.AsObject(t), ServesOthers: true,
		RemovalNote: "a team loses all its permissions when it is deleted; one whose resource only changes spec.name is renamed instead",
	}
}

func (t team) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	return adapter.Preview{Title: t.Name, JSON: alerting.Encode(t), Diff: t.diff}, nil
}

// diff shows the role of each user for whom it changes.
func (t team) diff(ctx context.Context, s *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
	changes, err := t.pendingChanges(ctx, s, plan.Live)
	before, after := map[string]any{}, map[string]any{}
	for _, c := range changes {
		if c.from != outsider {
			before[c.user] = roleNames[c.from]
		}
		if c.to != outsider {
			after[c.user] = roleNames[c.to]
		}
	}
	found := storedIn(plan.Live)
	return adapter.Diff{
		Before: map[string]any{"name": found.Name, "email": found.Email, "users": before},
		After:  map[string]any{"name": t.Name, "email": t.Email, "users": after},
	}, err
}
