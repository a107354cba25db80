package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pendingEdit's clock starts just before the ConfigMap's update is sent to the API server, and stops
// when the last Grafana has stored the save. It includes the update itself and the stand-in's delays.
type pendingEdit struct {
	sent    time.Time
	arrival *arrival
}

func (a *arena) sendEdit(ctx context.Context, index int) (pendingEdit, error) {
	a.revisions[index]++
	e := edition{index, a.revisions[index]}
	configMap, arrival := a.load.configMap(a.who, e), a.grafanas.expect(e)
	sent := time.Now()
	_, err := a.configMaps().Update(ctx, configMap, metav1.UpdateOptions{})
	return pendingEdit{sent, arrival}, err
}

// latencies waits for the edits, and returns what each took in milliseconds.
func (a *arena) latencies(ctx context.Context, edits ...pendingEdit) ([]float64, error) {
	millis := make([]float64, len(edits))
	for i, edit := range edits {
		arrived, err := a.await(ctx, edit.arrival)
		if err != nil {
			return nil, err
		}
		millis[i] = arrived.Sub(edit.sent).Seconds() * 1000
	}
	return millis, nil
}

func (a *arena) edit(ctx context.Context, index int) ([]float64, error) {
	edit, err := a.sendEdit(ctx, index)
	if err != nil {
		return nil, err
	}
	return a.latencies(ctx, edit)
}

// shuffled lists the dashboards in an order that is the same for every contender.
func (a *arena) shuffled() []int { return rand.New(rand.NewPCG(1, 1)).Perm(a.load.dashboards) }

// editAtRest edits one ConfigMap at a time, first those of dashboards and then unrelated ones.
func (a *arena) editAtRest(ctx context.Context) error {
	// The gap lets the operator finish with one edit before the next.
	const gap = 30 * time.Millisecond
	var millis []float64
	order := a.shuffled()
	cpu, err := a.cpuMillisEach(ctx, a.opts.edits, gap, func(n int) error {
		took, err := a.edit(ctx, order[n%len(order)])
		millis = append(millis, took...)
		return err
	})
	if err != nil {
		return err
	}
	a.figures[editMedianMillis], a.figures[editP95Millis], a.figures[editCPUMillis] = median(millis), percentile(millis, 95), cpu
	if a.load.unrelated == 0 {
		return nil
	}

	// More of these, because each costs far less than one tick of the CPU clock.
	cpu, err = a.cpuMillisEach(ctx, 5*a.opts.edits, 0, func(n int) error {
		configMap, err := a.load.unrelatedConfigMap(n%a.load.unrelated, n+1)
		if err == nil {
			_, err = a.configMaps().Update(ctx, configMap, metav1.UpdateOptions{})
		}
		return err
	})
	if err == nil {
		a.figures[unrelatedCPUMillis] = cpu
	}
	return err
}

// cpuMillisEach causes events one by one, and returns the operator's CPU time for each, aftermath included.
func (a *arena) cpuMillisEach(ctx context.Context, events int, gap time.Duration, cause func(n int) error) (float64, error) {
	before, err := a.operator.cpuSeconds()
	if err != nil {
		return 0, err
	}
	for n := range events {
		if err := cause(n); err != nil {
			return 0, err
		}
		time.Sleep(gap)
	}
	if _, err := a.awaitQuiet(ctx); err != nil {
		return 0, err
	}
	after, err := a.operator.cpuSeconds()
	return (after - before) * 1000 / float64(events), err
}

// editDuringResync spreads its edits over a whole period, to meet the busiest moment wherever that is.
func (a *arena) editDuringResync(ctx context.Context, period time.Duration) error {
	// Each dashboard at most once, since an operator may rightly skip a revision that is overtaken.
	edits := make([]pendingEdit, min(a.opts.edits, a.load.dashboards))
	began, order := time.Now(), a.shuffled()
	for n := range edits {
		err := a.pause(ctx, period*time.Duration(n)/time.Duration(len(edits))-time.Since(began))
		if err == nil {
			edits[n], err = a.sendEdit(ctx, order[n])
		}
		if err != nil {
			return err
		}
	}
	millis, err := a.latencies(ctx, edits...)
	if err == nil {
		a.figures[resyncEditMedianMillis], a.figures[resyncEditMaxMillis] = median(millis), slices.Max(millis)
	}
	return err
}

// editDuringColdSync makes two edits after each tenth of the saves: one to a dashboard that Grafana
// has already, and one to a dashboard that is still waiting its turn.
func (a *arena) editDuringColdSync(ctx context.Context) error {
	if err := a.start(); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	edits := map[figure][]pendingEdit{}
	for tenth := 1; tenth < 10; tenth++ {
		for a.grafanas.total().saves*10 < a.load.copies()*tenth {
			if err := a.pause(ctx, 5*time.Millisecond); err != nil {
				return err
			}
		}
		held, missing := a.grafanas.split()
		for i, candidates := range [][]int{held, missing} {
			candidates = slices.DeleteFunc(candidates, func(index int) bool { return a.revisions[index] > 0 })
			if len(candidates) == 0 {
				continue
			}
			edit, err := a.sendEdit(ctx, candidates[random.IntN(len(candidates))])
			if err != nil {
				return err
			}
			key := []figure{coldEditSavedMaxMillis, coldEditWaitingMaxMillis}[i]
			edits[key] = append(edits[key], edit)
		}
	}
	if _, err := a.await(ctx, a.grafanas.filled); err != nil {
		return err
	}
	var all []float64
	for key, sent := range edits {
		millis, err := a.latencies(ctx, sent...)
		if err != nil {
			return err
		}
		a.figures[key], all = slices.Max(millis), append(all, millis...)
	}
	a.figures[coldEditMedianMillis] = median(all)
	return nil
}
