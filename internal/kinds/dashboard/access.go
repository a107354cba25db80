package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

func accessSetter(spec *api.GrafanaDashboardSpec, defaultToken string) adapter.AccessSetter {
	return func(ctx context.Context, s *adapter.Session, uid string, last adapter.Access, stillWanted func() error) (now adapter.Access, changed bool, err error) {
		// The permissions and the public link are each set even if the other fails.
		fingerprint, permissionsChanged, permissionsErr := syncPermissions(ctx, s, uid, spec.Permissions, last.Fingerprint, stillWanted)
		if now.Fingerprint = fingerprint; permissionsErr != nil {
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

func syncPermissions(ctx context.Context, s *adapter.Session, uid, declared, lastFingerprint string, stillWanted func() error) (fingerprint string, changed bool, err error) {
	want, err := shared.ParsePermissions(declared)
	if want == nil {
		return "", false, err
	}
	routes := permissionsOf(s)
	held, err := routes.Read(ctx, uid)
	if err = cmp.Or(err, stillWanted()); err != nil {
		return "", false, err
	}
	if changed = want.Fingerprint(held) != lastFingerprint && !want.Equal(held); changed {
		held, err = routes.Set(ctx, uid, want)
	}
	return want.Fingerprint(held), changed, err
}
