package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
)

func dashboardGuard(spec *api.GrafanaDashboardSpec, defaultToken string) adapter.AccessSetter {
	return func(ctx context.Context, s *adapter.Session, uid string, last adapter.Access, stillWanted func() error) (now adapter.Access, changed bool, err error) {
		// Neither waits for the other to succeed.
		fingerprint, granted, grantErr := grant(ctx, s, uid, spec.Permissions, last.Fingerprint, stillWanted)
		if now.Fingerprint = fingerprint; grantErr != nil {
			now.Fingerprint = last.Fingerprint
		}
		if spec.PublicSharing != nil {
			changed, now.PublicURL, err = share(ctx, s, uid, *spec.PublicSharing, defaultToken, last.PublicURL, stillWanted)
		} else if last.PublicURL != "" {
			err = endSharing(ctx, s, uid, stillWanted)
		}
		if err != nil {
			now.PublicURL = last.PublicURL
		}
		return now, changed || granted, cmp.Or(blameField("publicSharing", err), blameField("permissions", grantErr))
	}
}

// blameField keeps a refusal from being taken for one of the dashboard's content.
func blameField(field string, err error) error {
	switch reason := fault.Reason(err); {
	case err == nil, errors.Is(err, converge.ErrCancelled):
		return err
	case reason == api.ReasonRejected, fault.Unexpected(err):
		return fault.New(api.ReasonInvalidSpec, "spec.%s: %w", field, err)
	}
	return fmt.Errorf("spec.%s: %w", field, err)
}

func grant(ctx context.Context, s *adapter.Session, uid, declared, lastFingerprint string, stillWanted func() error) (fingerprint string, changed bool, err error) {
	want, err := parsePermissions(declared)
	if want == nil {
		return "", false, err
	}
	routes := permissionRoutes{s.Grafana.DashboardPermissions, s.Grafana.SetDashboardPermissions}
	held, err := routes.read(ctx, uid)
	if err = cmp.Or(err, stillWanted()); err != nil {
		return "", false, err
	}
	if changed = want.fingerprint(held) != lastFingerprint && !want.equal(held); changed {
		held, err = routes.set(ctx, uid, want)
	}
	return want.fingerprint(held), changed, err
}
