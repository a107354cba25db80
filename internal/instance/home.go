package instance

import (
	"context"
	"sync"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// Home is a wish for the home dashboard. The zero value leaves it to Grafana's users.
type Home struct {
	UID string
	// Unset asks that UID be the home dashboard no longer. One that a person chose since then stays.
	Unset bool
}

type homeKeeper struct {
	changed chan struct{}

	mu      sync.Mutex
	wish    Home
	tried   bool
	outcome error
}

// KeepHome has the wish checked as often as the instance's health, and returns how that last went.
// The observer's HealthChanged tells of a new outcome.
func (i *Instance) KeepHome(wish Home) (tried bool, outcome error) {
	h := &i.home
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.wish != wish {
		h.wish, h.tried, h.outcome = wish, false, nil
	}
	if !h.tried && wish.UID != "" {
		nudge(h.changed)
	}
	return h.tried, h.outcome
}

func (i *Instance) keepHome(ctx context.Context) {
	h := &i.home
	for wait, refusals := i.options.ProbeInterval, 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-h.changed:
		case <-time.After(wait):
		}
		h.mu.Lock()
		wish := h.wish
		h.mu.Unlock()
		if wait = i.options.ProbeInterval; wish.UID == "" || !i.State().Ready() {
			continue
		}
		outcome := grantHome(ctx, i.Session.Grafana, wish)
		if h.note(wish, outcome) {
			i.observer.HealthChanged(i.name)
		}
		if grafana.IsRefused(outcome) {
			wait, refusals = max(wait, grafana.WaitAfterRefusal(refusals)), refusals+1
		} else {
			refusals = 0
		}
	}
}

func (h *homeKeeper) note(wish Home, outcome error) (news bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.wish != wish || h.tried && message(h.outcome) == message(outcome) {
		return false
	}
	h.tried, h.outcome = true, outcome
	return true
}

// grantHome reads first every time: older Grafanas keep the dashboard's id, and so lose a re-created one.
func grantHome(ctx context.Context, client *grafana.Client, wish Home) error {
	current, err := client.HomeDashboard(ctx)
	switch isHome := current == wish.UID; {
	case err != nil:
		return err
	case wish.Unset && isHome:
		return client.SetHomeDashboard(ctx, "")
	case wish.Unset || isHome:
		return nil
	}
	if found, err := client.Dashboard(ctx, wish.UID); err != nil {
		return err
	} else if found == nil {
		return fault.New(api.ReasonDashboardNotFound, "Grafana has no dashboard %s yet to make the home page", wish.UID)
	}
	return client.SetHomeDashboard(ctx, wish.UID)
}
