package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

func accessSetter(spec *api.GrafanaDashboardSpec, defaultToken string) adapter.AccessSetter {
	return func(ctx context.Context, s *adapter.Session, uid string, last adapter.Access, listAge time.Duration, stillWanted func() error) (now adapter.Access, changed bool, err error) {
		// The permissions and the public link are each set even if the other fails.
		now, permissionsChanged, permissionsErr := syncPermissions(ctx, s, uid, spec.Permissions, last.Fingerprint, listAge, stillWanted)
		if permissionsErr != nil {
			now.Fingerprint = last.Fingerprint
		}
		if spec.PublicSharing != nil {
			changed, now.PublicURL, err = syncPublicLink(ctx, s, uid, *spec.PublicSharing, defaultToken, last.PublicURL, stillWanted)
		} else if last.PublicURL != "" {
			err = endSharing(ctx, s, uid, stillWanted)
		}
		if err != nil {
			now.PublicURL = last.PublicURL
		}
		return now, changed || permissionsChanged, cmp.Or(wrapAccessError("publicSharing", err), wrapAccessError("permissions", permissionsErr))
	}
}

// wrapAccessError names the field, and changes the reason of a refusal so that it is not taken for a refusal of the content.
func wrapAccessError(field string, err error) error {
	switch reason := fault.Reason(err); {
	case err == nil, errors.Is(err, adapter.ErrCancelled):
		return err
	case reason == api.ReasonRejected, fault.Unexpected(err):
		return fault.New(api.ReasonInvalidSpec, "spec.%s: %w", field, err)
	}
	return fmt.Errorf("spec.%s: %w", field, err)
}

func permissionsOf(s *adapter.Session) shared.PermissionRoutes {
	return shared.PermissionRoutes{Read: s.Grafana.DashboardPermissions, Write: s.Grafana.SetDashboardPermissions}
}

func syncPermissions(ctx context.Context, s *adapter.Session, uid, text, lastFingerprint string, listAge time.Duration, stillWanted func() error) (now adapter.Access, changed bool, err error) {
	declared, err := shared.ParsePermissions(text)
	if declared == nil {
		return now, false, err
	}
	routes := permissionsOf(s)
	held, err := routes.Held(ctx, uid)
	if err != nil {
		return now, false, err
	}
	differs := func(ids shared.IDs) bool {
		want := declared.With(ids)
		return want.Fingerprint(held) != lastFingerprint && !want.Equal(held)
	}
	ids, err := declared.Names().Resolve(ctx, s, listAge)
	if err == nil && differs(ids) {
		ids, err = declared.Names().Resolve(ctx, s, 0) // a write must not use cached ids
	}
	if err = cmp.Or(err, stillWanted()); err != nil {
		return now, false, err
	}
	want := declared.With(ids)
	if changed = differs(ids); changed {
		held, err = routes.Set(ctx, uid, want)
	}
	return adapter.Access{Fingerprint: want.Fingerprint(held), Note: ids.Note(), Missing: ids.Missing()}, changed, err
}
