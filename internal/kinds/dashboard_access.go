package kinds

import (
	"cmp"
	"context"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

func dashboardGuard(spec *api.GrafanaDashboardSpec, defaultToken string) converge.Guard {
	return func(ctx context.Context, s *converge.Session, uid string, shared bool) (changed bool, publicURL string, err error) {
		// Neither waits for the other to succeed.
		granted, grantErr := grant(ctx, s, uid, spec.Permissions)
		if spec.PublicSharing != nil {
			changed, publicURL, err = share(ctx, s, uid, *spec.PublicSharing, defaultToken)
		} else if shared {
			err = endSharing(ctx, s, uid)
		}
		return changed || granted, publicURL, cmp.Or(blameField("publicSharing", err), blameField("permissions", grantErr))
	}
}

// blameField keeps a refusal from being taken for one of the dashboard's content.
func blameField(field string, err error) error {
	switch fault.Reason(err) {
	case "":
		return nil
	case api.ReasonRejected, api.ReasonKubernetesError:
		return fault.New(api.ReasonInvalidSpec, "spec.%s: %w", field, err)
	}
	return fmt.Errorf("spec.%s: %w", field, err)
}

func grant(ctx context.Context, s *converge.Session, uid, declared string) (changed bool, err error) {
	want, err := parsePermissions(declared)
	if want == nil {
		return false, err
	}
	granted, err := s.Grafana.DashboardPermissions(ctx, uid)
	if err != nil || want.equal(granted) {
		return false, err
	}
	return true, s.Grafana.SetDashboardPermissions(ctx, uid, want)
}

func share(ctx context.Context, s *converge.Session, uid string, spec api.PublicSharing, defaultToken string) (changed bool, publicURL string, err error) {
	want := grafana.Share{
		AccessToken: cmp.Or(spec.AccessToken, defaultToken), IsEnabled: spec.Enabled == nil || *spec.Enabled,
		AnnotationsEnabled: spec.AnnotationsEnabled, TimeSelectionEnabled: spec.TimeSelectionEnabled,
	}
	live, err := s.Grafana.Share(ctx, uid)
	switch {
	case live == nil:
	case spec.AccessToken == "" || spec.AccessToken == live.AccessToken:
		// A link that people already have stays, through a rename or an adoption.
		want.UID, want.AccessToken = live.UID, live.AccessToken
	default:
		err = s.Grafana.DeleteShare(ctx, uid, live.UID)
	}
	if changed = live == nil || *live != want; changed && err == nil {
		err = s.Grafana.SaveShare(ctx, uid, want)
	}
	if err != nil {
		return false, "", err
	}
	return changed, s.Grafana.Link("public-dashboards", want.AccessToken), nil
}

func endSharing(ctx context.Context, s *converge.Session, uid string) error {
	live, err := s.Grafana.Share(ctx, uid)
	if live == nil {
		return err
	}
	return s.Grafana.DeleteShare(ctx, uid, live.UID)
}
