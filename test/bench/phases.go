package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	phaseFloor      = "floor"
	phaseCold       = "cold"
	phaseEdit       = "edit"
	phaseListedEdit = "listed-edit"
	phaseRestart    = "restart"
	phaseResync     = "resync"
	phaseColdEdit   = "cold-edit"
)

type phase struct {
	name string
	run  func(*environment, context.Context) error
}

// sharedPhases run one after another in one environment.
var sharedPhases = []phase{
	{phaseCold, (*environment).coldSync},
	{phaseEdit, (*environment).editWhileIdle},
	{phaseRestart, (*environment).restart},
	{phaseListedEdit, (*environment).editAfterList},
	{phaseResync, (*environment).resync},
}

// phaseNames lists all phases in the order in which they run.
func phaseNames() []string {
	names := []string{phaseFloor}
	for _, p := range sharedPhases {
		names = append(names, p.name)
	}
	return append(names, phaseColdEdit)
}

// measure runs the chosen phases once. On failure it also returns the figures measured so far.
func measure(ctx context.Context, opts options, load workload, who contender) (figures, error) {
	ctx, cancel := context.WithTimeout(ctx, opts.timeout)
	defer cancel()
	got := figures{}
	if who.isFloor() {
		return got, withEnvironment(ctx, opts, load, who, got, (*environment).runFloor)
	}
	if slices.ContainsFunc(sharedPhases, func(p phase) bool { return opts.runs(p.name) }) {
		if err := withEnvironment(ctx, opts, load, who, got, (*environment).runPhases); err != nil {
			return got, err
		}
	}
	// This phase has its own cold sync, so that its edits don't add to the counts of the first.
	if opts.runs(phaseColdEdit) {
		return got, withEnvironment(ctx, opts, load, who, got, (*environment).editDuringColdSync)
	}
	return got, nil
}

// runPhases runs the chosen phases in order. The cold sync always runs, since the others need a full Grafana.
func (env *environment) runPhases(ctx context.Context) error {
	for _, phase := range sharedPhases {
		if phase.name != phaseCold && !env.opts.runs(phase.name) {
			continue
		}
		began := time.Now()
		if err := phase.run(env, ctx); err != nil {
			return fmt.Errorf("%s: %w", phase.name, err)
		}
		if err := env.recordPeak(peakMiB); err != nil {
			return err
		}
		log.Printf("  %s took %.0f s", phase.name, time.Since(began).Seconds())
	}
	return nil
}

// coldSync measures until the operator is idle, so that work after the last save counts too.
func (env *environment) coldSync(ctx context.Context) error {
	before, err := env.readUsage(ctx)
	if err != nil {
		return err
	}
	recordOtherCPU, err := env.measureOtherCPU()
	if err != nil {
		return err
	}
	saveProfiles, err := env.startProfiled(ctx)
	if err != nil {
		return err
	}
	lastSave, err := env.await(ctx, env.grafanas.filled)
	if err = cmp.Or(err, recordOtherCPU()); err != nil {
		return err
	}
	quiet, err := env.awaitSynced(ctx)
	if err != nil {
		return err
	}
	used, err := env.usedSince(ctx, before)
	if err != nil {
		return err
	}
	// Grafana is verified now, before the figures are recorded and before a later edit can repair anything.
	if err := env.grafanas.verify(ctx, env.load, env.revisions); err != nil {
		return err
	}
	env.recordCold(lastSave.Sub(env.operator.started), quiet.Sub(env.operator.started), used)
	env.figures[coldCPUSeconds] = used.cpuSeconds
	if err := env.recordPeak(coldPeakMiB); err != nil {
		return err
	}
	return saveProfiles()
}

func (env *environment) recordCold(toLastSave, toQuiet time.Duration, used usage) {
	env.figures[coldSeconds] = toLastSave.Seconds()
	env.figures[coldQuietSeconds] = toQuiet.Seconds()
	env.figures[coldRequests] = env.perCopy(used.requests)
	env.figures[coldSaves] = env.perCopy(used.saves)
	env.figures[coldHealthChecks] = float64(used.healthChecks)
	env.figures[coldWrites] = env.perDashboard(used.writes)
	env.figures[coldEvents] = env.perDashboard(used.events)
}

// restartOperator waits until the new operator's requests satisfy begun. It returns the reading from just before the start.
func (env *environment) restartOperator(ctx context.Context, begun func(traffic) bool, args ...string) (before usage, err error) {
	if err := env.operator.Stop(); err != nil {
		return before, err
	}
	env.operator = nil
	if before, err = env.readUsage(ctx); err == nil {
		err = env.start(args...)
	}
	for err == nil && !begun(env.grafanas.total().since(before.traffic)) {
		err = env.pause(ctx, 10*time.Millisecond)
	}
	return before, err
}

func (env *environment) restart(ctx context.Context) error {
	// An operator that has not reached Grafana yet may look idle, so this waits for its first request.
	before, err := env.restartOperator(ctx, func(sent traffic) bool { return sent != traffic{} })
	if err != nil {
		return err
	}
	quiet, err := env.awaitSynced(ctx)
	if err != nil {
		return err
	}
	used, err := env.usedSince(ctx, before)
	if err != nil {
		return err
	}
	// A stuck operator also looks idle, so an edit checks that it still works.
	if _, err := env.edit(ctx, 0); err != nil {
		return err
	}
	env.figures[restartSeconds] = quiet.Sub(env.operator.started).Seconds()
	env.figures[restartSaves] = env.perCopy(used.saves)
	env.figures[restartRequests] = env.perCopy(used.requests)
	env.figures[restartWrites] = env.perDashboard(used.writes)
	env.figures[restartCPUSeconds] = used.cpuSeconds
	if env.load.ruleGroups {
		env.figures[restartGrafanaWrites] = float64(used.changes)
	}
	return nil
}

// resync shortens the resync period, waits for one period, measures over the next two, and edits during a fourth.
func (env *environment) resync(ctx context.Context) error {
	const counted = 2
	period := env.opts.resyncPeriod
	if period == 0 {
		// The period must fit a whole resync, or a slow operator would seem to do less work per period.
		period = time.Duration(env.figures[coldQuietSeconds]+1) * time.Second
	}
	if err := env.setResyncPeriod(ctx, period); err != nil {
		return err
	}
	if err := env.pause(ctx, period); err != nil {
		return err
	}
	began := time.Now()
	before, err := env.readUsage(ctx)
	if err != nil {
		return err
	}
	if err := env.pause(ctx, counted*period-time.Since(began)); err != nil {
		return err
	}
	periods := time.Since(began).Seconds() / period.Seconds()
	used, err := env.usedSince(ctx, before)
	if err != nil {
		return err
	}
	env.figures[resyncPeriodSeconds] = period.Seconds()
	env.figures[resyncWrites] = env.perDashboard(used.writes) / periods
	env.figures[resyncEvents] = env.perDashboard(used.events) / periods
	env.figures[resyncRequests] = env.perCopy(used.requests) / periods
	env.figures[resyncHealthChecks] = float64(used.healthChecks) / periods
	env.figures[resyncCPUMillis] = env.perDashboard(used.cpuSeconds*1000) / periods
	if env.load.ruleGroups {
		env.figures[resyncGroupReads] = env.perCopy(used.groupReads) / periods
	}
	return env.editDuringResync(ctx, period)
}

func (env *environment) setResyncPeriod(ctx context.Context, period time.Duration) error {
	patch := func(ctx context.Context, plural, name string) error {
		body := fmt.Appendf(nil, `{"spec":{"resyncPeriod":%q}}`, period)
		_, err := env.resources(plural).Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	}
	var err error
	if env.usesSet() {
		err = patch(ctx, "grafanadashboardsets", setName)
	} else {
		err = inParallel(ctx, env.load.dashboards, func(ctx context.Context, i int) error {
			return patch(ctx, env.load.plural(), dashboardName(i))
		})
	}
	for done := false; !done && err == nil; {
		// Listing is costly, so a larger workload is polled less often.
		if err = env.pause(ctx, 100*time.Millisecond+time.Duration(env.load.dashboards)*time.Millisecond); err == nil {
			done, err = env.allReported(ctx, period.String())
		}
	}
	return err
}
