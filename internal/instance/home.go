package instance

import (
	"context"
	"sync"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// Home is the wanted home dashboard. The zero value leaves it to Grafana's users.
type Home struct {
	UID string
	// Unset asks that UID be the home dashboard no longer. One that a person chose since then stays.
	Unset bool
}

type homeKeeper struct {
	changed chan struct{}

	mu     sync.Mutex
	want   Home
	tried  bool
	result error
}

// KeepHome has the home dashboard set, and checked as often as the instance's health. It returns how the last try went.
// Reconcilers.HealthChanged tells of a new result.
func (i *Instance) KeepHome(want Home) (tried bool, result error) {
	h := &i.home
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.want != want {
		h.want, h.tried, h.result = want, false, nil
	}
	if !h.tried && want.UID != "" {
		signal(h.changed)
	}
	return h.tried, h.result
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
		want := h.want
		h.mu.Unlock()
		if wait = i.options.ProbeInterval; want.UID == "" || !i.State().Ready() {
			continue
		}
		result := setHome(ctx, i.Session.Grafana, want)
		if h.record(want, result) {
			i.reconcilers.HealthChanged(i.name)
		}
		if grafana.IsRefused(result) {
			wait, refusals = max(wait, grafana.WaitAfterRefusal(refusals)), refusals+1
		} else {
			refusals = 0
		}
	}
}

func (h *homeKeeper) record(want Home, result error) (changed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.want != want || h.tried && message(h.result) == message(result) {
		return false
	}
	h.tried, h.result = true, result
	return true
}

// setHome reads the preference every time, because older Grafanas store the dashboard's id, and so lose a dashboard that is re-created.
func setHome(ctx context.Context, client *grafana.Client, want Home) error {
	current, err := client.HomeDashboard(ctx)
	switch isHome := current == want.UID; {
	case err != nil:
		return err
	case want.Unset && isHome:
		return client.SetHomeDashboard(ctx, "")
	case want.Unset || isHome:
		return nil
	}
	if found, err := client.Dashboard(ctx, want.UID); err != nil {
		return err
	} else if found == nil {
		return fault.New(api.ReasonDashboardNotFound, "Grafana has no dashboard %s yet to make the home page", want.UID)
	}
	return client.SetHomeDashboard(ctx, want.UID)
}
