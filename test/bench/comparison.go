package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
)

// comparison has the runs of every contender on one workload.
type comparison struct {
	load       workload
	contenders []*runs
}

type runs struct {
	who     contender
	samples []figures
	failed  bool
}

func newComparison(opts options, load workload) comparison {
	c := comparison{load: load}
	// The floor saves only dashboards.
	if opts.runs(phaseFloor) && !load.ruleGroups {
		c.contenders = append(c.contenders, &runs{who: floor})
	}
	if slices.ContainsFunc(opts.phases, func(phase string) bool { return phase != phaseFloor }) {
		c.contenders = append(c.contenders, &runs{who: opts.ours})
		if opts.peer.binary != "" && load.worksWithPeer() {
			c.contenders = append(c.contenders, &runs{who: opts.peer})
		}
	}
	return c
}

// measureEach adds one run of each contender. One that fails keeps the figures measured so far, and is not run again.
func (c comparison) measureEach(ctx context.Context, opts options) error {
	var floorSeconds float64
	var failures []error
	for _, r := range c.contenders {
		if r.failed {
			continue
		}
		name := fmt.Sprintf("%s, %d %ss, %s", c.load.scenario, c.load.dashboards, nounOf(c.load.scenario), r.who.name)
		log.Print(name)
		got, err := measure(ctx, opts, c.load, r.who)
		if r.failed = err != nil; r.failed {
			err = fmt.Errorf("%s: %w", name, err)
			log.Print(err)
			failures = append(failures, err)
		}
		if seconds, measured := got[coldSeconds]; r.who.isFloor() {
			floorSeconds = seconds
		} else if measured && floorSeconds > 0 {
			got[coldOverFloor] = seconds / floorSeconds
		}
		r.samples = append(r.samples, got)
	}
	return errors.Join(failures...)
}

// resultsOf returns the medians of the runs so far.
func resultsOf(comparisons []comparison) (results []result) {
	for _, c := range comparisons {
		for _, r := range c.contenders {
			if len(r.samples) > 0 {
				results = append(results, result{
					Scenario: c.load.scenario, Dashboards: c.load.dashboards, Workload: c.load.String(),
					Contender: r.who.name, Runs: len(r.samples), Figures: medians(r.samples), Failed: r.failed,
				})
			}
		}
	}
	return results
}
