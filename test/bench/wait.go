package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

var errExited = errors.New("the operator exited")

// exited returns a channel that closes when the operator exits. It is nil for the floor, which has no process.
func (env *environment) exited() <-chan struct{} {
	if env.operator == nil {
		return nil
	}
	return env.operator.Done()
}

func (env *environment) await(ctx context.Context, arrival *arrival) (time.Time, error) {
	select {
	case <-arrival.done:
		return arrival.at, nil
	case <-env.exited():
		return time.Time{}, errExited
	case <-ctx.Done():
		return time.Time{}, fmt.Errorf("wait for a save, after %d: %w", env.grafanas.total().saves, ctx.Err())
	}
}

func (env *environment) pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-env.exited():
		return errExited
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitQuiet returns the start of the first interval in which the operator saves nothing, and does no more than
// probes and normal resyncs would. The interval is a second, and longer for a large workload, where an operator can
// spend that long waiting for one list.
func (env *environment) awaitQuiet(ctx context.Context) (time.Time, error) {
	const (
		step                       = 100 * time.Millisecond
		usualResyncPeriod          = 10 * time.Minute
		probeRequests              = 3
		cpuPerSecond, cpuPerResync = 0.025, 0.003
	)
	steps := 10 + env.load.dashboards/300
	// This allows twice the average, because randomly spread resyncs bunch up.
	resyncs := 2 * env.load.copies() * steps / int(usualResyncPeriod/step)
	idleRequests := probeRequests*env.load.instances + resyncs
	idleCPU := cpuPerSecond*float64(steps)*step.Seconds() + cpuPerResync*float64(resyncs)

	type sample struct {
		at         time.Time
		traffic    traffic
		cpuSeconds float64
	}
	var samples []sample
	for {
		cpu, err := env.operator.cpuSeconds()
		if err != nil {
			return time.Time{}, err
		}
		last := sample{time.Now(), env.grafanas.total(), cpu}
		if samples = append(samples, last); len(samples) > steps {
			first := samples[len(samples)-1-steps]
			asked := last.traffic.since(first.traffic)
			if asked.saves == 0 && asked.requests <= idleRequests && last.cpuSeconds-first.cpuSeconds < idleCPU {
				return first.at, nil
			}
		}
		if err := env.pause(ctx, step); err != nil {
			return time.Time{}, fmt.Errorf("wait for the operator to go quiet: %w", err)
		}
	}
}

// awaitSynced waits until the operator is idle and has written every dashboard's status.
func (env *environment) awaitSynced(ctx context.Context) (time.Time, error) {
	for {
		quiet, err := env.awaitQuiet(ctx)
		if err != nil {
			return quiet, err
		}
		if done, err := env.allReported(ctx, ""); done || err != nil {
			return quiet, err
		}
	}
}

// allReported says whether each dashboard has a finalizer and a good status for its current spec,
// which must have the resyncPeriod if one is given.
func (env *environment) allReported(ctx context.Context, resyncPeriod string) (bool, error) {
	list, err := env.resources(env.load.plural()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, fmt.Errorf("wait for every dashboard's status: %w", err)
	}
	for _, item := range list.Items {
		var dashboard struct {
			Spec struct {
				ResyncPeriod string `json:"resyncPeriod"`
			} `json:"spec"`
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &dashboard); err != nil {
			return false, err
		}
		if len(item.GetFinalizers()) == 0 || !reportsSuccess(dashboard.Status.Conditions, item.GetGeneration()) ||
			resyncPeriod != "" && dashboard.Spec.ResyncPeriod != resyncPeriod {
			return false, nil
		}
	}
	return len(list.Items) == env.load.dashboards, nil
}

// reportsSuccess checks the Ready condition, or any true condition for an operator that has no Ready.
func reportsSuccess(conditions []metav1.Condition, generation int64) bool {
	if ready := meta.FindStatusCondition(conditions, "Ready"); ready != nil {
		conditions = []metav1.Condition{*ready}
	}
	return slices.ContainsFunc(conditions, func(c metav1.Condition) bool {
		return c.Status == metav1.ConditionTrue && c.ObservedGeneration == generation
	})
}
