package instance

import (
	"cmp"
	"context"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/requeue"
)

// These two add up to less than the ten seconds within which a Grafana's recovery must be noticed.
const (
	maxProbeBackoff = 4 * time.Second
	downTimeout     = 5 * time.Second
)

const firstProbeBackoff = 250 * time.Millisecond

// refusedProbeIntervals is the longest wait, in probe intervals, while Grafana refuses the probe.
const refusedProbeIntervals = 6

// keepProbing checks the instance until ctx ends. Only the probe decides whether the
// instance is down, so a request that fails for its own reasons stops no other.
func (i *Instance) keepProbing(ctx context.Context) {
	firstBackoff := requeue.Backoff(firstProbeBackoff, maxProbeBackoff)
	backoff, refusals, epochWanted := firstBackoff, 0, false
	for {
		if i.probe(ctx, epochWanted) {
			epochWanted = false
		}
		wait, prompted := i.options.ProbeInterval, (<-chan struct{})(nil)
		switch err := i.State().Err; {
		case err == nil:
			prompted, backoff, refusals = i.probeNow, firstBackoff, 0
		case grafana.IsRefused(err):
			wait, refusals = min(grafana.WaitAfterRefusal(refusals), refusedProbeIntervals*wait), refusals+1
		default:
			wait = min(backoff.Step(), wait)
		}

		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		case <-i.epochWanted:
			epochWanted = true
		case <-prompted:
			sleep(ctx, firstProbeBackoff) // so that a burst of failed tasks causes only one probe
		}
		if !sleep(ctx, i.Session.Grafana.PausedFor()) {
			return
		}
	}
}

// EnsureEpochAfter reports whether the current epoch began after a time. If it didn't, a probe starts a
// new one at once, so that every resource on the instance is synced, and HealthChanged tells of it.
func (i *Instance) EnsureEpochAfter(at time.Time) bool {
	checked := i.Session == nil || i.State().epochBegan.After(at)
	if !checked {
		signal(i.epochWanted)
		signal(i.home.changed)
	}
	return checked
}

// probe checks the instance once. It returns false if that gave no answer, and the state stays as it was.
func (i *Instance) probe(ctx context.Context, newEpoch bool) bool {
	last, began := i.State(), time.Now()
	version, wiped, err := i.check(ctx, last)
	// A Grafana that asks us to slow down is still there.
	if reason := fault.Reason(err); ctx.Err() != nil || last.Ready() && reason == api.ReasonRateLimited {
		return false
	}

	recovered := err == nil && !last.Ready()
	if newEpoch = newEpoch || recovered || wiped; newEpoch {
		i.Session.Reset()
		i.wipes.purge()
	}
	if wiped {
		i.reconcilers.Report(i.name, api.ReasonDataLost, "several objects have vanished from Grafana; checking and restoring all of them")
	}
	// Going down starts no epoch, because a resource that isn't due has nothing new to report. A change
	// from one failure to another does, so that statuses don't keep a reason that no longer holds.
	failsAnotherWay := err != nil && last.Err != nil && fault.Reason(err) != fault.Reason(last.Err)
	i.publish(State{Err: err, Version: cmp.Or(version, last.Version), epochBegan: began}, newEpoch || last.Epoch == 0 || failsAnotherWay)
	return true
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

	if last.Ready() && !i.wipes.isEmpty() {
		var recheck []Key
		wiped, recheck, err = i.wipes.check(ctx, i.Session)
		for _, key := range recheck {
			i.reconcilers.Recheck(key)
		}
		// One object that can't be read says nothing about the instance.
		if reason := fault.Reason(err); err == nil || reason == api.ReasonUnauthorized || reason == api.ReasonRateLimited {
			return version, wiped, err
		}
	}
	if err = client.SignIn(ctx); err == nil && version == "" && !last.Ready() {
		version, _ = client.Version(ctx) // the version is only shown in the status
	}
	return version, false, err
}
