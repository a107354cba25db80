package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

var errTokenTaken = fault.New(api.ReasonInvalidSpec, "another public link in this Grafana has that access token; choose another accessToken, or end that link")

// bareToken spells a UUID without dashes, as Grafana does. With dashes it fits Grafana's column only on SQLite.
func bareToken(token string) string { return strings.ToLower(strings.ReplaceAll(token, "-", "")) }

func syncPublicLink(ctx context.Context, s *adapter.Session, uid string, spec api.PublicSharing, defaultToken, lastURL string, stillWanted func() error) (changed bool, publicURL string, err error) {
	declared := cmp.Or(spec.AccessToken, defaultToken)
	want := grafana.Share{
		AccessToken: bareToken(declared), IsEnabled: spec.Enabled == nil || *spec.Enabled,
		AnnotationsEnabled: spec.AnnotationsEnabled, TimeSelectionEnabled: spec.TimeSelectionEnabled,
	}
	live, err := s.Grafana.Share(ctx, uid)
	switch err = cmp.Or(err, stillWanted()); {
	case err != nil:
	case live == nil && declared != want.AccessToken && lastURL == s.Grafana.Link("public-dashboards", declared):
		// If the lost link had the token with its dashes, it is restored with the same URL.
		want.AccessToken = declared
		if changed, err = true, createShare(ctx, s, uid, want); grafana.StatusCode(err) == http.StatusInternalServerError {
			err = fmt.Errorf("%w; if Grafana has moved to MySQL or Postgres, set an accessToken without dashes", err)
		}
	case live == nil:
		changed, err = true, createShare(ctx, s, uid, want)
	default:
		// The settings are saved first, so that a link can be paused even if its token cannot be replaced.
		kept := want
		kept.UID, kept.AccessToken, kept.Audience = live.UID, live.AccessToken, live.Audience
		if changed = kept != *live; changed {
			err = s.Grafana.SaveShare(ctx, uid, kept)
		}
		if spec.AccessToken == "" || bareToken(live.AccessToken) == want.AccessToken {
			// An existing link keeps its token and spelling through a rename or an adoption, because people already have its URL.
			want = kept
		} else if err == nil {
			changed, err = true, replaceShare(ctx, s, uid, kept, want, stillWanted)
		}
	}
	if err != nil {
		return false, "", err
	}
	return changed, s.Grafana.Link("public-dashboards", want.AccessToken), nil
}

func createShare(ctx context.Context, s *adapter.Session, uid string, want grafana.Share) error {
	err := s.Grafana.SaveShare(ctx, uid, want)
	if refusal, ok := errors.AsType[*grafana.StatusError](err); ok && refusal.Status == "publicdashboards.accessTokenExists" {
		return errTokenTaken
	}
	return err
}

// replaceShare gives a dashboard's link another token. Grafana cannot change a token and allows only one link for
// each dashboard, so the old link is deleted first. It is restored if the new link cannot be created.
func replaceShare(ctx context.Context, s *adapter.Session, uid string, old, want grafana.Share, stillWanted func() error) error {
	taken, err := s.Grafana.TokenIsTaken(ctx, want.AccessToken)
	if err = cmp.Or(err, stillWanted()); err != nil {
		return err
	} else if taken {
		return errTokenTaken
	}
	if err := s.Grafana.DeleteShare(ctx, uid, old.UID); err != nil {
		return err
	}
	if err = createShare(ctx, s, uid, want); err != nil {
		if old.UID = ""; s.Grafana.SaveShare(ctx, uid, old) == nil {
			// Each attempt takes the old link down for a moment, so the error is one that is retried rarely.
			return grafana.MarkRefused(fmt.Errorf("%w; the old link stays until the new one can be made", err))
		}
	}
	s.Removed("removed the public link of dashboard " + uid + ": its resource declares another access token")
	return err
}

func endSharing(ctx context.Context, s *adapter.Session, uid string, stillWanted func() error) error {
	live, err := s.Grafana.Share(ctx, uid)
	if err = cmp.Or(err, stillWanted()); err != nil || live == nil {
		return err
	}
	if err = s.Grafana.DeleteShare(ctx, uid, live.UID); err == nil {
		s.Removed("removed the public link of dashboard " + uid + ": its resource no longer declares publicSharing")
	}
	return err
}
