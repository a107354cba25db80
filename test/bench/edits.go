package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/test/standin"
)

// pendingEdit times an edit, from just before the ConfigMap update is sent until the last Grafana has stored the
// save. That includes the update itself and the stand-in's latency.
type pendingEdit struct {
	sent    time.Time
	arrival *arrival
}

func (env *environment) sendEdit(ctx context.Context, index int) (pendingEdit, error) {
	env.revisions[index]++
	e := dashboardRevision{index, env.revisions[index]}
	configMap, arrival := env.load.configMap(env.who, e), env.grafanas.expect(e)
	sent := time.Now()
	_, err := env.configMaps().Update(ctx, configMap, metav1.UpdateOptions{})
	return pendingEdit{sent, arrival}, err
}

// latencies waits for the edits, and returns what each took in milliseconds.
func (env *environment) latencies(ctx context.Context, edits ...pendingEdit) ([]float64, error) {
	millis := make([]float64, len(edits))
	for i, edit := range edits {
		arrived, err := env.await(ctx, edit.arrival)
		if err != nil {
			return nil, err
		}
		millis[i] = arrived.Sub(edit.sent).Seconds() * 1000
	}
	return millis, nil
}

func (env *environment) edit(ctx context.Context, index int) ([]float64, error) {
	edit, err := env.sendEdit(ctx, index)
	if err != nil {
		return nil, err
	}
	return env.latencies(ctx, edit)
}

// shuffled lists the dashboards in an order that is the same for every contender.
func (env *environment) shuffled() []int {
	return rand.New(rand.NewPCG(1, 1)).Perm(env.load.dashboards)
}

// editOneByOne returns the time that each edit took, and the means of their Grafana requests and the operator's CPU time.
func (env *environment) editOneByOne(ctx context.Context) (millis []float64, requests, cpuMillis float64, err error) {
	// The gap lets the operator finish with one edit before the next.
	const gap = 30 * time.Millisecond
	order := env.shuffled()
	cpuMillis, err = env.cpuMillisEach(ctx, env.opts.edits, gap, func(n int) error {
		before := env.grafanas.total()
		took, err := env.edit(ctx, order[n%len(order)])
		millis = append(millis, took...)
		requests += float64(env.grafanas.total().since(before).requests) / float64(env.opts.edits*env.load.instances)
		return err
	})
	return millis, requests, cpuMillis, err
}

// editAfterList times edits once Hashboard's drift scan has listed the dashboards, which is the usual case in a running operator.
// A restart with a short resync period brings the first scan forward.
func (env *environment) editAfterList(ctx context.Context) error {
	// A scan needs Grafana 12 and three dashboards, and only the first shard would be restarted.
	if env.who.isPeer() || env.load.ruleGroups || env.load.shards > 1 || env.load.dashboards < 3 || env.opts.grafana == standin.Grafana11 {
		return nil
	}
	// The first scan comes after a quarter of the period, and must find every dashboard read again.
	period := 4 * (time.Duration(env.figures[coldSeconds]+1) * time.Second)
	if _, err := env.restartOperator(ctx, func(sent traffic) bool { return sent.lists > 0 }, "--default-resync-period="+period.String()); err != nil {
		return err
	}
	if err := env.pause(ctx, period/16); err != nil { // the list has several pages
		return err
	}
	millis, requests, _, err := env.editOneByOne(ctx)
	if err == nil {
		env.figures[listedEditMedianMillis], env.figures[listedEditRequests] = median(millis), requests
	}
	return err
}

// editWhileIdle edits one ConfigMap at a time, first those of dashboards and then unrelated ones.
func (env *environment) editWhileIdle(ctx context.Context) error {
	millis, requests, cpu, err := env.editOneByOne(ctx)
	if err != nil {
		return err
	}
	env.figures[editMedianMillis], env.figures[editP95Millis] = median(millis), percentile(millis, 95)
	env.figures[editRequests], env.figures[editCPUMillis] = requests, cpu
	if env.load.unrelated == 0 {
		return nil
	}

	// There are more unrelated edits, because each costs far less than one tick of the CPU clock.
	cpu, err = env.cpuMillisEach(ctx, 5*env.opts.edits, 0, func(n int) error {
		configMap, err := env.load.unrelatedConfigMap(n%env.load.unrelated, n+1)
		if err == nil {
			_, err = env.configMaps().Update(ctx, configMap, metav1.UpdateOptions{})
		}
		return err
	})
	if err == nil {
		env.figures[unrelatedCPUMillis] = cpu
	}
	return err
}

// cpuMillisEach causes events one by one, and returns the operator's mean CPU time per event until it is idle again.
func (env *environment) cpuMillisEach(ctx context.Context, events int, gap time.Duration, cause func(n int) error) (float64, error) {
	before, err := env.operator.cpuSeconds()
	if err != nil {
		return 0, err
	}
	for n := range events {
		if err := cause(n); err != nil {
			return 0, err
		}
		time.Sleep(gap)
	}
	if _, err := env.awaitQuiet(ctx); err != nil {
		return 0, err
	}
	after, err := env.operator.cpuSeconds()
	return (after - before) * 1000 / float64(events), err
}

// editDuringResync spreads its edits over a whole resync period, so that some hit its busiest moment.
func (env *environment) editDuringResync(ctx context.Context, period time.Duration) error {
	// Each dashboard is edited at most once, because an operator may skip a revision that a newer one has replaced.
	edits := make([]pendingEdit, min(env.opts.edits, env.load.dashboards))
	began, order := time.Now(), env.shuffled()
	for n := range edits {
		err := env.pause(ctx, period*time.Duration(n)/time.Duration(len(edits))-time.Since(began))
		if err == nil {
			edits[n], err = env.sendEdit(ctx, order[n])
		}
		if err != nil {
			return err
		}
	}
	millis, err := env.latencies(ctx, edits...)
	if err == nil {
		env.figures[resyncEditMedianMillis], env.figures[resyncEditMaxMillis] = median(millis), slices.Max(millis)
	}
	return err
}

// editDuringColdSync makes two edits after each tenth of the saves: one to a dashboard that Grafana
// has already, and one to a dashboard that is still waiting its turn.
func (env *environment) editDuringColdSync(ctx context.Context) error {
	if err := env.start(); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	edits := map[figure][]pendingEdit{}
	for tenth := 1; tenth < 10; tenth++ {
		for env.grafanas.total().saves*10 < env.load.copies()*tenth {
			if err := env.pause(ctx, 5*time.Millisecond); err != nil {
				return err
			}
		}
		held, missing := env.grafanas.split()
		for i, candidates := range [][]int{held, missing} {
			candidates = slices.DeleteFunc(candidates, func(index int) bool { return env.revisions[index] > 0 })
			if len(candidates) == 0 {
				continue
			}
			edit, err := env.sendEdit(ctx, candidates[random.IntN(len(candidates))])
			if err != nil {
				return err
			}
			key := []figure{coldEditSavedMaxMillis, coldEditWaitingMaxMillis}[i]
			edits[key] = append(edits[key], edit)
		}
	}
	if _, err := env.await(ctx, env.grafanas.filled); err != nil {
		return err
	}
	var all []float64
	for key, sent := range edits {
		millis, err := env.latencies(ctx, sent...)
		if err != nil {
			return err
		}
		env.figures[key], all = slices.Max(millis), append(all, millis...)
	}
	env.figures[coldEditMedianMillis] = median(all)
	return nil
}
