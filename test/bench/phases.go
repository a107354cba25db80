package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	phaseFloor    = "floor"
	phaseCold     = "cold"
	phaseEdit     = "edit"
	phaseRestart  = "restart"
	phaseResync   = "resync"
	phaseColdEdit = "cold-edit"
)

var phases = []string{phaseFloor, phaseCold, phaseEdit, phaseRestart, phaseResync, phaseColdEdit}

// measure runs the chosen phases once. On failure it also returns the figures that it had reached.
func measure(ctx context.Context, opts options, load workload, who contender) (figures, error) {
	ctx, cancel := context.WithTimeout(ctx, opts.timeout)
	defer cancel()
	got := figures{}
	if who.isFloor() {
		return got, inArena(ctx, opts, load, who, got, (*arena).playFloor)
	}
	if slices.ContainsFunc([]string{phaseCold, phaseEdit, phaseRestart, phaseResync}, opts.runs) {
		if err := inArena(ctx, opts, load, who, got, (*arena).playLife); err != nil {
			return got, err
		}
	}
	// This has a cold sync of its own, so that its edits don't add to the counts of the first.
	if opts.runs(phaseColdEdit) {
		return got, inArena(ctx, opts, load, who, got, (*arena).editDuringColdSync)
	}
	return got, nil
}

// playLife always begins with the cold sync, since the other phases need a full Grafana.
func (a *arena) playLife(ctx context.Context) error {
	for _, phase := range []struct {
		name string
		play func(context.Context) error
	}{{phaseCold, a.coldSync}, {phaseEdit, a.editAtRest}, {phaseRestart, a.restart}, {phaseResync, a.resync}} {
		if phase.name != phaseCold && !a.opts.runs(phase.name) {
			continue
		}
		began := time.Now()
		if err := phase.play(ctx); err != nil {
			return fmt.Errorf("%s: %w", phase.name, err)
		}
		if err := a.notePeak(peakMiB); err != nil {
			return err
		}
		log.Printf("  %s took %.0f s", phase.name, time.Since(began).Seconds())
	}
	return nil
}

// coldSync counts until the operator is quiet, so that work put off until after the last save counts too.
func (a *arena) coldSync(ctx context.Context) error {
	before, err := a.read(ctx)
	if err != nil {
		return err
	}
	saveProfiles, err := a.startProfiled(ctx)
	if err != nil {
		return err
	}
	lastSave, err := a.await(ctx, a.grafanas.filled)
	if err != nil {
		return err
	}
	quiet, err := a.settle(ctx)
	if err != nil {
		return err
	}
	used, err := a.usedSince(ctx, before)
	if err != nil {
		return err
	}
	// Before the figures are noted, and before an edit can repair anything.
	if err := a.grafanas.verify(ctx, a.load, a.revisions); err != nil {
		return err
	}
	a.noteCold(lastSave.Sub(a.operator.started), quiet.Sub(a.operator.started), used)
	a.figures[coldCPUSeconds] = used.cpuSeconds
	if err := a.notePeak(coldPeakMiB); err != nil {
		return err
	}
	return saveProfiles()
}

func (a *arena) noteCold(toLastSave, toQuiet time.Duration, used usage) {
	a.figures[coldSeconds] = toLastSave.Seconds()
	a.figures[coldQuietSeconds] = toQuiet.Seconds()
	a.figures[coldRequests] = a.perCopy(used.requests)
	a.figures[coldSaves] = a.perCopy(used.saves)
	a.figures[coldHealthChecks] = float64(used.healthChecks)
	a.figures[coldWrites] = a.perDashboard(used.writes)
	a.figures[coldEvents] = a.perDashboard(used.events)
}

func (a *arena) restart(ctx context.Context) error {
	if err := a.operator.Stop(); err != nil {
		return err
	}
	a.operator = nil
	before, err := a.read(ctx)
	if err != nil {
		return err
	}
	if err := a.start(); err != nil {
		return err
	}
	// An operator that has yet to reach Grafana may be quiet, but it isn't done.
	for a.grafanas.total() == before.traffic {
		if err := a.pause(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
	quiet, err := a.settle(ctx)
	if err != nil {
		return err
	}
	used, err := a.usedSince(ctx, before)
	if err != nil {
		return err
	}
	// Nor does one score that is quiet because it is stuck.
	if _, err := a.edit(ctx, 0); err != nil {
		return err
	}
	a.figures[restartSeconds] = quiet.Sub(a.operator.started).Seconds()
	a.figures[restartSaves] = a.perCopy(used.saves)
	a.figures[restartRequests] = a.perCopy(used.requests)
	a.figures[restartWrites] = a.perDashboard(used.writes)
	a.figures[restartCPUSeconds] = used.cpuSeconds
	return nil
}

// resync shortens the period, lets one pass, counts over the next two, and edits throughout a fourth.
func (a *arena) resync(ctx context.Context) error {
	const counted = 2
	period := a.opts.resyncPeriod
	if period == 0 {
		// An operator that couldn't finish a round within the period would seem to do less in each.
		period = time.Duration(a.figures[coldQuietSeconds]+1) * time.Second
	}
	if err := a.setResyncPeriod(ctx, period); err != nil {
		return err
	}
	if err := a.pause(ctx, period); err != nil {
		return err
	}
	began := time.Now()
	before, err := a.read(ctx)
	if err != nil {
		return err
	}
	if err := a.pause(ctx, counted*period-time.Since(began)); err != nil {
		return err
	}
	periods := time.Since(began).Seconds() / period.Seconds()
	used, err := a.usedSince(ctx, before)
	if err != nil {
		return err
	}
	a.figures[resyncPeriodSeconds] = period.Seconds()
	a.figures[resyncWrites] = a.perDashboard(used.writes) / periods
	a.figures[resyncEvents] = a.perDashboard(used.events) / periods
	a.figures[resyncRequests] = a.perCopy(used.requests) / periods
	a.figures[resyncHealthChecks] = float64(used.healthChecks) / periods
	a.figures[resyncCPUMillis] = a.perDashboard(used.cpuSeconds*1000) / periods
	return a.editDuringResync(ctx, period)
}

func (a *arena) setResyncPeriod(ctx context.Context, period time.Duration) error {
	patch := func(ctx context.Context, plural, name string) error {
		body := fmt.Appendf(nil, `{"spec":{"resyncPeriod":%q}}`, period)
		_, err := a.resources(plural).Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	}
	var err error
	if a.usesSet() {
		err = patch(ctx, "grafanadashboardsets", setName)
	} else {
		err = inParallel(ctx, a.load.dashboards, func(ctx context.Context, i int) error {
			return patch(ctx, "grafanadashboards", dashboardName(i))
		})
	}
	for done := false; !done && err == nil; {
		// The list is costly, so a larger one is asked for less often.
		if err = a.pause(ctx, 100*time.Millisecond+time.Duration(a.load.dashboards)*time.Millisecond); err == nil {
			done, err = a.allReported(ctx, period.String())
		}
	}
	return err
}
