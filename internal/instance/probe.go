package instance

import (
	"cmp"
	"context"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// These two add up to less than the ten seconds within which a return is noticed.
const (
	maxProbeBackoff = 4 * time.Second
	downTimeout     = 5 * time.Second
)

const firstProbeBackoff = 250 * time.Millisecond

// keepProbing checks the instance until ctx ends. Only it decides whether the
// instance is down, so one request that fails for its own reasons stops no other.
func (i *Instance) keepProbing(ctx context.Context) {
	backoff := firstProbeBackoff
	for {
		i.probe(ctx)
		wait, prompted := min(backoff, i.options.ProbeInterval), (<-chan struct{})(nil)
		if i.State().Ready() {
			wait, prompted, backoff = i.options.ProbeInterval, i.probeNow, firstProbeBackoff
		} else {
			backoff = min(2*backoff, maxProbeBackoff)
		}

		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		case <-prompted:
			sleep(ctx, firstProbeBackoff) // one probe for a burst of failures
		}
		if !sleep(ctx, i.Session.Grafana.PausedFor()) {
			return
		}
	}
}

func (i *Instance) probe(ctx context.Context) {
	last := i.State()
	version, wiped, err := i.check(ctx, last)
	// A Grafana that asks us to slow down is still there.
	if reason := fault.Reason(err); ctx.Err() != nil || last.Ready() && reason == api.ReasonRateLimited {
		return
	}

	recovered := err == nil && !last.Ready()
	if recovered || wiped {
		i.Session.Forget()
		i.witnesses.purge()
	}
	if wiped {
		i.observer.Report(i.name, api.ReasonDataLost, "several objects have vanished from Grafana; checking and restoring all of them")
	}
	// Going down wakes nothing: a resource that isn't due has nothing new to report.
	failsAnotherWay := err != nil && last.Err != nil && fault.Reason(err) != fault.Reason(last.Err)
	i.publish(State{Err: err, Version: cmp.Or(version, last.Version)}, last.Epoch == 0 || recovered || wiped || failsAnotherWay)
}

func (i *Instance) check(ctx context.Context, last State) (version string, wiped bool, err error) {
	client := i.Session.Grafana
	healthCtx := ctx
	if last.Err != nil {
		var cancel context.CancelFunc
		healthCtx, cancel = context.WithTimeout(ctx, downTimeout)
		defer cancel()
	}
	if version, err = client.Health(healthCtx); err != nil {
		return "", false, err
	}

	if last.Ready() && i.witnesses.any() {
		wiped, err = i.witnesses.question(ctx, i.Session)
		// One object that can't be read says nothing about the instance.
		if reason := fault.Reason(err); err == nil || reason == api.ReasonUnauthorized || reason == api.ReasonRateLimited {
			return version, wiped, err
		}
	}
	if err = client.SignIn(ctx); err == nil && version == "" && !last.Ready() {
		version, _ = client.Version(ctx) // only for show
	}
	return version, false, err
}
