package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
)

func dashboardGuard(spec *api.GrafanaDashboardSpec, defaultToken string) converge.Guard {
	return func(ctx context.Context, s *converge.Session, uid string, shared bool, stillWanted func() error) (changed bool, publicURL string, err error) {
		// Neither waits for the other to succeed.
		granted, grantErr := grant(ctx, s, uid, spec.Permissions, stillWanted)
		if spec.PublicSharing != nil {
			changed, publicURL, err = share(ctx, s, uid, *spec.PublicSharing, defaultToken, stillWanted)
		} else if shared {
			err = endSharing(ctx, s, uid, stillWanted)
		}
		return changed || granted, publicURL, cmp.Or(blameField("publicSharing", err), blameField("permissions", grantErr))
	}
}

// blameField keeps a refusal from being taken for one of the dashboard's content.
func blameField(field string, err error) error {
	switch reason := fault.Reason(err); {
	case err == nil, errors.Is(err, converge.ErrWithdrawn):
		return err
	case reason == api.ReasonRejected, fault.Unexpected(err):
		return fault.New(api.ReasonInvalidSpec, "spec.%s: %w", field, err)
	}
	return fmt.Errorf("spec.%s: %w", field, err)
}

func grant(ctx context.Context, s *converge.Session, uid, declared string, stillWanted func() error) (changed bool, err error) {
	want, err := parsePermissions(declared)
	if want == nil {
		return false, err
	}
	granted, err := s.Grafana.DashboardPermissions(ctx, uid)
	if err = cmp.Or(err, stillWanted()); err != nil || want.equal(granted) {
		return false, err
	}
	return true, s.Grafana.SetDashboardPermissions(ctx, uid, want)
}
