package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	namespace      = "bench"
	dashboardKey   = "dashboard.json"
	folderCount    = 20
	unrelatedBytes = 50_000
)

// workload is what the cluster holds before a contender starts.
type workload struct {
	scenario                                         string
	dashboards, dashboardBytes, instances, unrelated int
	// oldGenerations above 0 means that dashboards find their ConfigMaps by selector.
	oldGenerations int
	// oneSet declares a GrafanaDashboardSet in place of the dashboards.
	oneSet bool
	// lastApplied gives the unrelated ConfigMaps the last-applied annotation, as kubectl apply does.
	lastApplied bool
	// ruleGroups declares a GrafanaAlertRuleGroup in place of each dashboard. The phases treat the two alike.
	ruleGroups bool
	// shards above 1 divides the dashboards among that many operators, of which the first is measured.
	shards int
	// latency is what Grafana adds to each request.
	latency time.Duration
	// rateLimit is how many requests Grafana takes in a second, or 0 for any number.
	rateLimit int
}

const (
	localLatency = 5 * time.Millisecond
	cloudLatency = 50 * time.Millisecond
	shardLabel   = "shard"
)

var scenarios = map[string]func(*workload){
	"base":           func(*workload) {},
	"generations":    func(w *workload) { w.oldGenerations = 5 },
	"set":            func(w *workload) { w.oneSet = true },
	"instances":      func(w *workload) { w.instances = 10 },
	"large":          func(w *workload) { w.dashboardBytes, w.dashboards = 500_000, max(1, w.dashboards/10) },
	"last-applied":   func(w *workload) { w.lastApplied = true },
	"shards":         func(w *workload) { w.shards = 4 },
	"latency":        func(w *workload) { w.latency = cloudLatency },
	"rate-limit":     func(w *workload) { w.latency, w.rateLimit = cloudLatency, 50 },
	alertingScenario: func(w *workload) { w.ruleGroups, w.dashboards = true, max(1, w.dashboards/5) },
}

func newWorkload(scenario string, size, unrelated int) workload {
	w := workload{scenario: scenario, dashboards: size, dashboardBytes: 20_000, instances: 1, unrelated: unrelated, shards: 1, latency: localLatency}
	scenarios[scenario](&w)
	return w
}

// worksWithPeer reports whether the workload needs nothing that only Hashboard has.
func (w workload) worksWithPeer() bool {
	return w.oldGenerations == 0 && !w.oneSet && !w.ruleGroups && w.shards == 1
}

// plural names the resources that the workload has one of for each ConfigMap.
func (w workload) plural() string {
	if w.ruleGroups {
		return "grafanaalertrulegroups"
	}
	return "grafanadashboards"
}

// nounOf returns what a scenario's figures are counted per.
func nounOf(scenario string) string {
	if scenario == alertingScenario {
		return "rule group"
	}
	return "dashboard"
}

// copies is how many dashboards all the Grafanas hold together.
func (w workload) copies() int { return w.dashboards * w.instances }

func (w workload) String() string {
	text := fmt.Sprintf("%d dashboards of %d KB in %d folders", w.dashboards, w.dashboardBytes/1000, min(folderCount, w.dashboards))
	switch {
	case w.ruleGroups:
		text = fmt.Sprintf("%d rule groups of %d rules in %d folders", w.dashboards, rulesPerGroup, min(folderCount, (w.dashboards+groupsPerFolder-1)/groupsPerFolder))
	case w.oldGenerations > 0:
		text += fmt.Sprintf(", each with a selector and %d old generations", w.oldGenerations)
	case w.oneSet:
		text += ", in one set"
	case w.instances > 1:
		text += fmt.Sprintf(", on each of %d instances", w.instances)
	case w.shards > 1:
		text += fmt.Sprintf(", in %d shards (CPU and memory are those of one)", w.shards)
	case w.rateLimit > 0:
		text += fmt.Sprintf(", with %s of latency and %d requests a second", w.latency, w.rateLimit)
	case w.latency != localLatency:
		text += fmt.Sprintf(", with %s of latency", w.latency)
	}
	text += fmt.Sprintf(", beside %d unrelated ConfigMaps of %d KB", w.unrelated, unrelatedBytes/1000)
	if w.lastApplied {
		text += " with the last-applied annotation"
	}
	return text
}

// labelsOf returns the labels that put a resource in a shard, if the workload has several.
func (w workload) labelsOf(index int) object {
	if w.shards == 1 {
		return object{}
	}
	return object{shardLabel: fmt.Sprint(index % w.shards)}
}

// dashboardName is also the dashboard's uid.
func dashboardName(index int) string { return fmt.Sprintf("service-%05d", index) }

func folderTitle(index int) string { return fmt.Sprintf("Team %02d", index%folderCount) }

// configMapName returns the name of a generation. Age 0 is the current one.
func (w workload) configMapName(index, age int) string {
	if w.oldGenerations == 0 {
		return dashboardName(index)
	}
	return fmt.Sprintf("%s-%016x", dashboardName(index), rand.NewPCG(uint64(index), uint64(age)).Uint64())
}

// configMap returns the ConfigMap for a revision. Old generations hold the revisions below 0.
func (w workload) configMap(who contender, e dashboardRevision) *corev1.ConfigMap {
	meta := metav1.ObjectMeta{
		Name:   w.configMapName(e.index, max(0, -e.revision)),
		Labels: map[string]string{"dashboard": dashboardName(e.index)},
	}
	maps.Copy(meta.Labels, who.labels)
	if w.oneSet {
		meta.Labels["grafana_dashboard"] = "1"
		meta.Annotations = map[string]string{"grafana_folder": folderTitle(e.index)}
	}
	if w.ruleGroups {
		return &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{ruleGroupKey: e.ruleGroupJSON()}}
	}
	return &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{dashboardKey: e.json(w.dashboardBytes)}}
}

func (w workload) unrelatedConfigMap(index, revision int) (*corev1.ConfigMap, error) {
	random := rand.New(rand.NewPCG(uint64(index), uint64(revision)))
	var settings strings.Builder
	for settings.Len() < unrelatedBytes {
		fmt.Fprintf(&settings, "feature.%s.%d.endpoint = /%016x\n", pick(random, subjects), random.IntN(1000), random.Uint64())
	}
	configMap := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("settings-%05d", index), Namespace: namespace},
		Data:       map[string]string{"app.properties": settings.String()},
	}
	if !w.lastApplied {
		return configMap, nil
	}
	applied, err := json.Marshal(configMap)
	configMap.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: string(applied)}
	return configMap, err
}
