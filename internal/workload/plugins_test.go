package workload

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestTheHighestPluginVersionWinsAndSeparatorsAreRefused(t *testing.T) {
	NewWithT(t).Expect(MergePlugins(
		[]api.Plugin{{Name: "b", Version: "v1.10.0"}, {Name: "a", Version: "9.0.0"}, {Name: "c,d"}},
		[]api.Plugin{{Name: "b", Version: "1.9.0"}, {Name: "a", Version: "latest"}, {Name: "e", Version: "1.0.0@https://example.com"}},
	)).To(Equal([]api.Plugin{{Name: "a"}, {Name: "b", Version: "1.10.0"}}))
}

func TestThePluginVariableDependsOnTheImageVersion(t *testing.T) {
	recent, old := corev1.EnvVar{Name: "GF_PLUGINS_PREINSTALL_SYNC", Value: "a,b@1.0.0"}, corev1.EnvVar{Name: "GF_INSTALL_PLUGINS", Value: "a,b 1.0.0"}
	for spec, want := range map[string]corev1.EnvVar{
		"version: 12.1.0":                     recent,
		"version: 12.0.2-ubuntu":              old,
		"version: 'example.com:5000/grafana'": recent,
		"version: '11.2.0@sha256:0123'":       old,
		pod("containers: [{name: grafana, image: 'mirror/grafana:10.4.1'}]"):                        old,
		pod("containers: [{name: grafana, env: [{name: GF_PLUGINS_PREINSTALL_SYNC, value: own}]}]"): {Name: recent.Name, Value: "own," + recent.Value},
	} {
		deployment, _ := built(t, spec, Inputs{Plugins: []api.Plugin{{Name: "a"}, {Name: "b", Version: "1.0.0"}}})
		NewWithT(t).Expect(deployment.Spec.Template.Spec.Containers[0].Env).To(ContainElement(want), spec)
	}
}

func TestEndlessChangesDoNotHoldUpTheDeployment(t *testing.T) {
	delays, start := PluginDelays{Settle: 2 * time.Second}, time.Now()
	var demand PluginRequests
	for second := range 11 {
		now := start.Add(time.Duration(second) * time.Second)
		demand = demand.Observe([]api.Plugin{{Name: string(rune('a' + second))}}, now, delays)
		NewWithT(t).Expect(demand.Plan(nil, now, delays).Settling).To(Equal(second < 10))
	}
}
