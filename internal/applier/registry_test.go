package applier

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// The recordings in test/recording cover the ordinary flows. These tests cover what is hard to provoke under the real tools.

var a, b = ID{Kind: "ConfigMap", Namespace: "web", Name: "a"}, ID{Kind: "ConfigMap", Namespace: "web", Name: "b"}

const (
	entryA, entryB = "{kind: ConfigMap, namespace: web, name: a", "{kind: ConfigMap, namespace: web, name: b"

	// reverted is an automated Application that has synced commit 2, with b, and has since compared commit 3, with a.
	reverted = `
metadata: {namespace: argocd, name: shop}
spec: {project: default, source: {targetRevision: main}, destination: {name: in-cluster, namespace: web}, syncPolicy: {automated: {}}}
status:
  controllerNamespace: argocd
  reconciledAt: "2026-03-02T12:30:00Z"
  sync: {status: OutOfSync, revision: "3", comparedTo: {source: {path: prod}}}
  resources: [` + entryA + `}, ` + entryB + `, requiresPruning: true}]
  operationState:
    phase: Succeeded
    startedAt: "2026-03-02T12:00:00Z"
    operation: {sync: {}}
    syncResult: {revision: "2", source: {path: prod}, resources: [` + entryA + `, status: PruneSkipped}, ` + entryB + `, status: Synced}]}`
	manualSync = "spec: {syncPolicy: null}"

	applied = `
metadata: {namespace: flux, name: shop, generation: 1}
status:
  observedGeneration: 1
  lastAppliedRevision: main@1
  conditions: [{type: Ready, status: "True", message: "Applied revision: main@1"}]
  inventory: {entries: [{id: web_a__ConfigMap}]}`
	reconciling = `status: {conditions: [{type: Ready, status: Unknown}]}`
)

// set merges YAML documents, and gives the result to the registry.
func set(g Gomega, r *Registry, resource Resource, documents ...string) []ID {
	merged := []byte("{}")
	for _, document := range documents {
		patch, err := yaml.YAMLToJSON([]byte(document))
		g.Expect(err).NotTo(HaveOccurred())
		merged, err = jsonpatch.MergePatch(merged, patch)
		g.Expect(err).NotTo(HaveOccurred())
	}
	var object metav1.PartialObjectMetadata
	g.Expect(yaml.Unmarshal(merged, &object)).To(Succeed())
	record, err := resource.Parse(merged)
	g.Expect(err).NotTo(HaveOccurred())
	return r.Set(Name{resource.Kind, object.Namespace, object.Name}, record)
}

func tracking(g Gomega, mark Mark) *Registry {
	r := NewRegistry(nil)
	set(g, r, Projects, "metadata: {namespace: argocd, name: default}")
	r.Track(a, mark, "1", false)
	r.Track(b, mark, "1", false)
	return r
}

// states gives "+a -b" if a is wanted and b is not, and adds "?" for a doubt.
func states(r *Registry) string {
	signs := map[State]string{Unknown: "", Wanted: "+", Unwanted: "-"}
	text := signs[r.Verdict(a).State] + "a " + signs[r.Verdict(b).State] + "b"
	if r.Verdict(b).Proposed != Unknown {
		text += "?"
	}
	return text
}

func TestWhatAnApplicationHasDeployed(t *testing.T) {
	for why, test := range map[string]struct {
		changes []string
		want    string
	}{
		"an automated one follows its comparison":  {nil, "+a -b"},
		"a manual one follows its last sync":       {[]string{manualSync}, "-a +b"},
		"so does one that is being deleted":        {[]string{`metadata: {deletionTimestamp: "2026-03-02T12:10:00Z"}`}, "-a +b"},
		"a comparison from before the sync is old": {[]string{`status: {reconciledAt: "2026-03-02T11:00:00Z"}`}, "-a +b"},
		"one with no project is only a doubt":      {[]string{"spec: {project: other}"}, "a b?"},
		"a sync of local files is of no commit":    {[]string{manualSync, `status: {sync: {revision: "2"}, operationState: {operation: {sync: {manifests: ["{}"]}}}}`}, "-a +b"},
		"another cluster's is only a doubt":        {[]string{"spec: {destination: {name: edge}}"}, "a b?"},
		"a commit that doesn't build says nothing": {[]string{"status: {sync: {status: Unknown}}"}, "a b"},
		"a hook is no part of a revision":          {[]string{"status: {resources: [" + entryA + "}, " + entryB + ", hook: true, requiresPruning: true}]}"}, "+a b"},

		"a requested sync counts":          {[]string{manualSync, `operation: {sync: {revision: "3"}}`}, "+a -b"},
		"also by the branch's name":        {[]string{manualSync, `operation: {sync: {revision: main}}`}, "+a -b"},
		"not a requested dry run":          {[]string{manualSync, `operation: {sync: {revision: "3", dryRun: true}}`}, "-a +b"},
		"nor one with other parameters":    {[]string{manualSync, `operation: {sync: {revision: "3", source: {path: test}}}`}, "-a +b"},
		"nor a branch that has moved on":   {[]string{manualSync, `operation: {sync: {revision: main}}`, "status: {operationState: {phase: Running}}"}, "-a +b"},
		"an unsynced path is not followed": {[]string{manualSync, `status: {sync: {revision: "2", comparedTo: {source: {path: test}}}}`}, "-a +b"},
		"a sync that applied nothing says nothing": {
			[]string{manualSync, `status: {operationState: {phase: Failed, syncResult: {revision: "3", resources: [` + entryA + `, status: SyncFailed}]}}}`}, "a b",
		},
		"what PruneLast has yet to reach is unwanted": {
			[]string{manualSync, "status: {operationState: {phase: Running, syncResult: {resources: [" + entryB + ", status: Synced}]}}}"}, "-a +b",
		},
		"all of several sources must be synced": {
			[]string{manualSync, `status: {sync: {revision: null, revisions: ["2", "9"]}, operationState: {syncResult: {revision: null, revisions: ["2", "8"]}}}`}, "-a +b",
		},
		"and then count": {
			[]string{manualSync, `status: {sync: {revision: null, revisions: ["2", "9"]}, operationState: {syncResult: {revision: null, revisions: ["2", "9"]}}}`}, "+a -b",
		},
		"one in another namespace has another name": {[]string{"metadata: {namespace: team}"}, "a b"},
	} {
		t.Run(why, func(t *testing.T) {
			g := NewWithT(t)
			r := tracking(g, Mark{Application: "shop"})
			set(g, r, Applications, append([]string{reverted}, test.changes...)...)
			g.Expect(states(r)).To(Equal(test.want))
		})
	}
}

func TestSyncWindows(t *testing.T) {
	// The Application was compared on a Monday, at 12:30 UTC.
	const noon, night = `schedule: "0 12 * * 1", duration: 1h`, `schedule: "0 23 * * *", duration: 2h`
	for windows, allowed := range map[string]bool{
		`{kind: deny, applications: ["sh*"], ` + noon + `}`:                                           false,
		`{kind: deny, applications: ["sh*"], ` + night + `}`:                                          true,
		`{kind: deny, applications: ["sh*"], timeZone: Asia/Tokyo, ` + noon + `}`:                     true,
		`{kind: deny, applications: [cart], ` + noon + `}`:                                            true,
		`{kind: deny, applications: [cart], namespaces: [web], ` + noon + `}`:                         false,
		`{kind: deny, applications: [cart], namespaces: [web], andOperator: true, ` + noon + `}`:      true,
		`{kind: deny, clusters: [in-cluster], manualSync: true, ` + noon + `}`:                        false,
		`{kind: allow, clusters: ["*"], ` + night + `}`:                                               false,
		`{kind: allow, clusters: ["*"], ` + night + `}, {kind: allow, clusters: ["*"], ` + noon + `}`: true,
		`{kind: deny, clusters: ["*"], ` + noon + `}, {kind: allow, clusters: ["*"], ` + noon + `}`:   false,
	} {
		g := NewWithT(t)
		r := tracking(g, Mark{Application: "shop"})
		set(g, r, Projects, "metadata: {namespace: argocd, name: default}", "spec: {syncWindows: ["+windows+"]}")
		set(g, r, Applications, reverted)
		g.Expect(states(r) == "+a -b").To(Equal(allowed), windows)
	}
}

func TestAVerdictLastsUntilThereIsANewerOne(t *testing.T) {
	g := NewWithT(t)
	r := tracking(g, Mark{Application: "shop"})
	g.Expect(set(g, r, Applications, reverted)).To(ConsistOf(a, b))
	for _, change := range []string{manualSync, "status: {sync: {status: Unknown}}", "status: {operationState: null}", "status: {health: {status: Degraded}}"} {
		g.Expect(set(g, r, Applications, reverted, change)).To(BeEmpty(), change)
		set(g, r, Applications, reverted)
	}
	set(g, r, Applications, reverted, manualSync, `status: {operationState: {startedAt: "2026-03-02T12:40:00Z"}}`)
	g.Expect(states(r)).To(Equal("-a +b"), "a new sync of commit 2 is a rollback")
	g.Expect(r.Set(Name{Applications.Kind, "argocd", "shop"}, nil)).To(ConsistOf(a, b))
	g.Expect(states(r)).To(Equal("a b"))
}

func TestAnInvalidSyncWindowIsADoubt(t *testing.T) {
	for _, window := range []string{"schedule: never", "schedule: TZ=UTC", "schedule: CRON_TZ=UTC", `schedule: "* * * * *", timeZone: Mars/Olympus`} {
		g := NewWithT(t)
		r := tracking(g, Mark{Application: "shop"})
		set(g, r, Projects, "metadata: {namespace: argocd, name: default}", `spec: {syncWindows: [{kind: allow, clusters: ["*"], duration: 1h, `+window+"}]}")
		set(g, r, Applications, reverted)
		g.Expect(states(r)).To(Equal("-a +b?"), window)
		g.Expect(r.Verdict(b).Doubt).To(HavePrefix("a sync window of its AppProject argocd/default is invalid"))
	}
}

func TestAnApplicationOfTheSameNameOverrulesNothing(t *testing.T) {
	g := NewWithT(t)
	r := tracking(g, Mark{Application: "shop"})
	set(g, r, Applications, reverted)
	set(g, r, Applications, reverted, manualSync, "{metadata: {namespace: team}, status: {controllerNamespace: team}}")
	g.Expect(states(r)).To(Equal("+a -b"), "its namespace has no AppProject")
	set(g, r, Projects, "metadata: {namespace: team, name: default}")
	g.Expect(states(r)).To(Equal("a b"), "two Argo CDs disagree")
}

func TestWhatAKustomizationHasDeployed(t *testing.T) {
	for why, test := range map[string]struct{ change, want string }{
		"what a finished apply doesn't list is unwanted": {"{}", "+a -b"},
		"also if the health checks failed":               {`status: {conditions: [{type: Ready, status: "False", reason: HealthCheckFailed}]}`, "+a -b"},
		"during an apply it may be new":                  {reconciling, "+a b"},
		"as it may while only the conditions are new":    {`status: {conditions: [{type: Ready, status: "True", message: "Applied revision: main@2"}]}`, "+a b"},
		"or after an apply that failed":                  {`status: {conditions: [{type: Ready, status: "False", reason: ReconciliationFailed}]}`, "+a b?"},
		"another cluster's inventory says nothing":       {"spec: {kubeConfig: {secretRef: {name: edge}}}", "a b"},
	} {
		t.Run(why, func(t *testing.T) {
			g := NewWithT(t)
			r := tracking(g, Mark{Kustomization: "flux/shop"})
			set(g, r, Kustomizations, applied, test.change)
			g.Expect(states(r)).To(Equal(test.want))
		})
	}
}

func TestAnObjectIsNotRuledOutByAStatusFromBeforeItsApply(t *testing.T) {
	g := NewWithT(t)
	r := tracking(g, Mark{Kustomization: "flux/shop"})
	set(g, r, Kustomizations, applied)
	r.Track(b, Mark{Kustomization: "flux/shop"}, "2", true)
	g.Expect(states(r)).To(Equal("+a b"))
	set(g, r, Kustomizations, applied, reconciling, "status: {inventory: {entries: [{id: web_b__ConfigMap}]}}")
	g.Expect(states(r)).To(Equal("-a +b"), "what was listed before is ruled out while the health checks still run")
}

func TestMarkOf(t *testing.T) {
	const flux = "kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux"
	for metadata, want := range map[string]Mark{
		"annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:web/a'}":                                               {Application: "shop"},
		"{annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:web/b'}, labels: {app.kubernetes.io/instance: shop}}": {},
		"labels: {app.kubernetes.io/instance: release, argocd.argoproj.io/instance: shop}":                                     {Application: "shop"},
		"labels: {" + flux + "}": {Kustomization: "flux/shop"},
		"{labels: {" + flux + "}, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}": {},
	} {
		g := NewWithT(t)
		var object metav1.ObjectMeta
		g.Expect(yaml.Unmarshal([]byte(metadata), &object)).To(Succeed())
		g.Expect(MarkOf(a, &object)).To(Equal(want), metadata)
	}
}

// BenchmarkApplications reports the memory of 2,000 Applications with 500 ConfigMaps each, in the state in which both of their lists are kept.
// It also reports the memory for each object that has a tracking mark.
func BenchmarkApplications(bench *testing.B) {
	const applications = 2000
	var entries []string
	for i := range 500 {
		entries = append(entries, fmt.Sprintf(`{"kind": "ConfigMap", "version": "v1", "namespace": "web", "name": "dashboard-%d-5f7h2k9m4c", "status": "Synced"}`, i))
	}
	encoded := fmt.Appendf(nil, `{"metadata": {"namespace": "argocd", "name": "shop"}, "spec": {"destination": {"name": "in-cluster"}}, "status": {
		"sync": {"status": "OutOfSync", "revision": "2"}, "resources": [%[1]s],
		"operationState": {"phase": "Succeeded", "operation": {"sync": {}}, "syncResult": {"revision": "1", "resources": [%[1]s]}}}}`, strings.Join(entries, ","))
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for bench.Loop() {
		before, start, r := heap(), time.Now(), NewRegistry(nil)
		for i := range applications {
			record, err := Applications.Parse(encoded)
			if err != nil {
				bench.Fatal(err)
			}
			r.Set(Name{Applications.Kind, "argocd", fmt.Sprint(i)}, record)
		}
		bench.ReportMetric(time.Since(start).Seconds()*1000/applications, "ms/status")
		bench.ReportMetric(heap()-before, "MiB")

		// Only ConfigMaps, Secrets and Hashboard's resources are tracked, and the caches hold the names already.
		const objects = 100_000
		ids := make([]ID, objects)
		for i := range ids {
			ids[i] = ID{Kind: "ConfigMap", Namespace: "web", Name: fmt.Sprint(i)}
		}
		before = heap()
		for _, id := range ids {
			r.Track(id, Mark{Application: "marked"}, "1", false)
		}
		bench.ReportMetric((heap()-before)*(1<<20)/objects, "B/marked")
		runtime.KeepAlive(ids)
		runtime.KeepAlive(r)
	}
}
