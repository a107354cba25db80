package specs

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("Monitoring", Label("monitoring"), func() {
	It("has metrics that follow a dashboard from its first sync to its deletion", func() {
		env := Prepare(latest)
		address, grafana := freeAddress(), env.Namespace+"/main"
		// The selector matches everything, and gives this operator a lease of its own.
		runBinary(env, Cluster.OperatorKubeconfig, "--metrics-bind-address", address,
			"--leader-elect", "--leader-election-namespace", cluster.OperatorNamespace, "--watch-label-selector", "!metrics-test")
		expect := func(matchers ...OmegaMatcher) {
			GinkgoHelper()
			Eventually(scrape).WithArguments(address).Should(And(matchers...))
		}
		is := func(series string, value float64) OmegaMatcher { return HaveKeyWithValue(series, value) }
		ready := func(ref Ref, reason string) string {
			return fmt.Sprintf(`hashboard_resource_ready{kind=%q,name=%q,reason=%q,resource_namespace=%q}`, ref.Kind, ref.Name, reason, env.Namespace)
		}
		posts := func(code string) string {
			return fmt.Sprintf(`hashboard_grafana_requests_total{code=%q,grafana=%q,method="POST"}`, code, grafana)
		}
		const changes = `hashboard_sync_latency_seconds_count{kind="GrafanaDashboard"}`
		corrections := fmt.Sprintf(`hashboard_drift_corrections_total{grafana=%q,kind="GrafanaDashboard"}`, grafana)
		limit := fmt.Sprintf(`hashboard_grafana_write_limit{grafana=%q}`, grafana)

		By("a sync")
		env.ExpectReady(mainGrafana)
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, bySelector+resyncOften+"folder: General"))
		expect(is(ready(shop, api.ReasonSynced), 1), is(ready(mainGrafana, api.ReasonConnected), 1), is(changes, 1),
			HaveKeyWithValue(limit, BeNumerically(">=", 1)))
		synced, err := scrape(address)
		Expect(err).NotTo(HaveOccurred())
		saves := synced[posts("200")]
		Expect(saves).To(BeEquivalentTo(env.CountRequests("POST", "/")))

		By("an edit, which Grafana takes a while over")
		const slow = 300 * time.Millisecond
		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Delay: slow, Times: 1})
		release(env, genA, JSON("shop", "B"))
		const total = `hashboard_sync_latency_seconds_sum{kind="GrafanaDashboard"}`
		expect(is(changes, 2), is(posts("200"), saves+1), HaveKeyWithValue(total, BeNumerically(">=", synced[total]+slow.Seconds())))

		By("a broken source")
		release(env, genA, "{")
		expect(is(ready(shop, api.ReasonInvalidContent), 0), Not(HaveKey(ready(shop, api.ReasonSynced))), is(changes, 2))

		By("a failure in Grafana")
		stopFault := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Status: 500, Body: `{"message": "no"}`})
		release(env, genA, JSON("shop", "C"))
		expect(is(ready(shop, api.ReasonGrafanaError), 0), HaveKeyWithValue(posts("500"), BeNumerically(">=", 1)), is(changes, 2))
		stopFault()
		expect(is(ready(shop, api.ReasonSynced), 1), is(changes, 3), Not(HaveKeyWithValue(corrections, Not(BeZero()))))

		By("a correction, which is no change of source")
		retitleShop(env, "Edited")
		env.ExpectTitle("shop", "C")
		expect(is(corrections, 1), is(changes, 3))

		By("drift that is left in place")
		const drifted = "hashboard_resource_drifted"
		expect(Not(HaveKey(HavePrefix(drifted))))
		env.Patch(shop, "spec: {driftPolicy: Report}")
		env.ExpectReady(shop)
		retitleShop(env, "Edited again")
		expect(is(drifted+fmt.Sprintf(`{grafana=%q,kind="GrafanaDashboard",name="shop",resource_namespace=%q}`, grafana, env.Namespace), 1))

		By("what the alerts and the dashboard ask for exists")
		exposed, err := scrape(address)
		Expect(err).NotTo(HaveOccurred())
		for _, q := range monitoringQueries() {
			Expect(q.unknownNames(exposed)).To(BeEmpty(), q.expr)
		}
		Expect(query{`sum by (namespaze) (hashboard_resource_ready) + hashboard_absent`, "{{code}}"}.unknownNames(exposed)).
			To(ConsistOf("namespaze", "hashboard_absent", "code"), "the check can fail")

		By("the names that users rely on")
		expectGolden("testdata/metrics.txt", metricNames(exposed))

		By("a suspension and a deletion")
		env.Patch(shop, "spec: {suspend: true}")
		expect(is(ready(shop, api.ReasonSuspended), 0))
		env.Delete(shop)
		expect(Not(HaveKey(ContainSubstring(`name="shop"`))), is(ready(mainGrafana, api.ReasonConnected), 1))
		env.Delete(mainGrafana)
		expect(Not(HaveKey(ContainSubstring(env.Namespace))))
	})

	It("has metrics for each kind of alerting", Matrix, func() {
		env, address := Prepare(latest), freeAddress()
		runBinary(env, Cluster.OperatorKubeconfig, "--metrics-bind-address", address)
		for ref, spec := range oneOfEveryAlertingKind {
			env.Apply(ref, spec)
		}
		for ref := range oneOfEveryAlertingKind {
			Eventually(scrape).WithArguments(address).Should(HaveKeyWithValue(
				fmt.Sprintf(`hashboard_resource_ready{kind=%q,name=%q,reason="Synced",resource_namespace=%q}`, ref.Kind, ref.Name, env.Namespace), 1.0))
		}

		// A resource that is there when its controller starts has no latency, so each is edited.
		for ref, patch := range map[Ref]string{
			ruleGroup("disks"): "interval: 2m", contactPoint("ops"): webhook("other"), muteTiming("sunday"): weekdays("monday"),
			template("short"): "template: Other", policy: "route: {group_wait: 1m}", policyRoute("web"): "group_wait: 2m",
		} {
			env.Patch(ref, "spec: {"+patch+"}")
			env.ExpectReady(ref)
			Eventually(scrape).WithArguments(address).Should(HaveKeyWithValue(
				fmt.Sprintf(`hashboard_sync_latency_seconds_count{kind=%q}`, ref.Kind), BeNumerically(">=", 1)))
		}

		Expect(saveTitledTree(env.Org, "Edited")).To(Succeed())
		syncNow(env, policy, "after an edit")
		Eventually(scrape).WithArguments(address).Should(HaveKeyWithValue(
			fmt.Sprintf(`hashboard_drift_corrections_total{grafana="%s/main",kind=%q}`, env.Namespace, policy.Kind), 1.0))
	})

	It("has a dashboard of the operator that reaches Grafana", func() {
		env := Start(latest)
		env.Kubectl("", "apply", "-k", filepath.Join(monitoringDir, "dashboard"))
		env.ExpectReady(Dashboard("hashboard"))
		Expect(env.InGrafana("hashboard-operator").Title).To(Equal("Hashboard"))
	})
})

var monitoringDir = filepath.Join(cluster.Root(), "config", "monitoring")

// scrape returns each series, as it is written in the exposition, and its value.
func scrape(address string) (map[string]float64, error) {
	text, err := httpGet(address + "/metrics")
	series := map[string]float64{}
	for line := range strings.Lines(text) {
		if at := strings.LastIndex(line, " "); !strings.HasPrefix(line, "#") && at > 0 && err == nil {
			series[line[:at]], err = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
		}
	}
	return series, err
}

// query is PromQL, and the text in which its labels are shown.
type query struct{ expr, shownAs string }

func monitoringQueries() (queries []query) {
	var rules struct {
		Spec struct {
			Groups []struct {
				Rules []struct {
					Expr        string
					Annotations map[string]string
				}
			}
		}
	}
	text, err := os.ReadFile(filepath.Join(monitoringDir, "rules.yaml"))
	Expect(err).NotTo(HaveOccurred())
	Expect(yaml.Unmarshal(text, &rules)).To(Succeed())
	for _, group := range rules.Spec.Groups {
		for _, rule := range group.Rules {
			queries = append(queries, query{rule.Expr, fmt.Sprint(rule.Annotations)})
		}
	}
	Expect(queries).NotTo(BeEmpty())

	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	text, err = os.ReadFile(filepath.Join(monitoringDir, "dashboard", "hashboard.json"))
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(text, &dashboard)).To(Succeed())
	Expect(dashboard.Panels).To(HaveEach(HaveField("Targets", Not(BeEmpty()))))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, query{target.Expr, target.LegendFormat})
		}
	}
	return queries
}

var (
	// Strings, ranges, function names and keywords. What is left of a query names metrics and labels.
	notAName     = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|\w+\(|\b(sum|min|max|count|by|on|or|unless|bool)\b`)
	promQLName   = regexp.MustCompile(`[a-zA-Z_]\w*`)
	shownLabel   = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+)`)
	exposedLabel = regexp.MustCompile(`[{,](\w+)="`)
)

// unknownNames lists the names that are neither an exposed metric nor a label of one that the query reads.
func (q query) unknownNames(exposed map[string]float64) []string {
	names := promQLName.FindAllString(notAName.ReplaceAllString(q.expr, " "), -1)
	for _, match := range shownLabel.FindAllStringSubmatch(q.shownAs, -1) {
		names = append(names, match[1])
	}
	known := []string{"up", "job", "instance", "namespace"} // Prometheus adds these
	for series := range exposed {
		if metric, _, _ := strings.Cut(series, "{"); slices.Contains(names, metric) {
			known = append(known, metric)
			for _, match := range exposedLabel.FindAllStringSubmatch(series, -1) {
				known = append(known, match[1])
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(known, name) })
}
