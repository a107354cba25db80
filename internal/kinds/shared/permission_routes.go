package shared

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// PermissionRoutes reads and replaces the permissions of one kind of object.
type PermissionRoutes struct {
	Read  func(ctx context.Context, uid string) ([]grafana.Permission, error)
	Write func(ctx context.Context, uid string, items []grafana.Permission) error
}

// Set writes a list and returns what Grafana holds afterwards. A difference may be Grafana's rewrite or
// someone's edit just after the write, so it is accepted only if a second write gives the same list.
func (r PermissionRoutes) Set(ctx context.Context, uid string, want Permissions) (held Permissions, err error) {
	for expected, writes := want, 0; writes < 3; expected, writes = held.sorted(), writes+1 {
		if err := r.Write(ctx, uid, want); err != nil {
			return nil, err
		}
		if held, err = r.Read(ctx, uid); err != nil || expected.Equal(held) {
			return held, err
		}
	}
	return nil, fault.New(api.ReasonGrafanaError, "the list %w", adapter.ErrKeepsChanging)
}

// Diff compares the declared permissions, which may be nil, with those of live, which may be nil too.
func (r PermissionRoutes) Diff(ctx context.Context, want Permissions, live *adapter.Live) (adapter.Diff, error) {
	diff := adapter.Diff{Before: map[string]any{}, After: map[string]any{}}
	if want == nil {
		return diff, nil
	}
	if live != nil {
		granted, err := r.Read(ctx, live.UID)
		if err != nil || want.Equal(granted) {
			return diff, err
		}
		diff.Before["permissions"] = Permissions(granted).sorted()
	}
	diff.After["permissions"] = want
	return diff, nil
}
