package specs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/cli"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/wait"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("hashboard wait", Label("cli"), func() {
	generation := func(name, content string) string {
		return configMapManifest("name: "+name+", labels: {dashboard: shop}", "shop.json", content)
	}

	It("takes neither the previous release's success nor its failure for this one's", func() {
		env := Start(latest)
		dashboard := resourceManifest("GrafanaDashboard", "shop", "configMapSelector: {matchLabels: {dashboard: shop}}")
		a, broken, fixed := generation(genA, JSON("shop", "A")), generation(genB, JSON("shop", "Unwelcome")), generation(genC, JSON("shop", "C"))
		expectExit(checkOnce(env, dashboard+a), 1, "NotApplied", "it is not in the cluster", "timed out")
		applyManifests(env, dashboard+a)
		expectExit(waitFor(env, dashboard+a), 0, "ready: 1, waiting: 0")
		expectExit(checkOnce(env, edited(dashboard, "spec: {", "spec: {folder: New, ")+a), 1, "another value for spec.folder")
		expectExit(checkOnce(env, dashboard+broken), 1, "doesn't have the manifests' ConfigMap "+genB)

		By("a release that Grafana refuses")
		env.StopOperator()
		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Containing: "Unwelcome", Status: 400, Body: `{"message": "no"}`})
		applyManifests(env, broken)
		Expect(env.Ready(shop)).To(HavePrefix("True"))
		expectExit(checkOnce(env, broken), 1, "still has other content, from "+genA)
		expectExit(runWait(env, Cluster.AdminKubeconfig, "", "shop", "--timeout=0"), 1, "still has other content")
		env.StartOperator()
		expectExit(waitFor(env, dashboard+broken), 1, "failed GrafanaDashboard "+env.Namespace+"/shop (Rejected)")

		By("its fix, with a paused operator and then a slow Grafana")
		env.StopOperator()
		applyManifests(env, fixed)
		expectExit(checkOnce(env, dashboard+fixed), 1, "waiting: 1, failed: 0", "its last report was Rejected")
		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Times: 1, Delay: 700 * time.Millisecond})
		env.StartOperator()
		expectExit(waitFor(env, dashboard+fixed), 0)
		Expect(env.InGrafana("shop").Title).To(Equal("C"))

		By("a revert that is not pruned")
		expectExit(checkOnce(env, dashboard+a), 1, "(OtherGeneration): ConfigMap "+genC+" is in use, and the manifests have "+genA)
		env.DeleteConfigMap(genB)
		env.DeleteConfigMap(genC)
		expectExit(waitFor(env, dashboard+a), 0)
		Expect(env.InGrafana("shop").Title).To(Equal("A"))
		applyManifests(env, generation(genB, JSON("shop", "A")))
		expectExit(waitFor(env, dashboard+a), 0) // another generation wins, with the same content

		By("a generation that was unlabelled")
		dashboard = edited(dashboard, "shop}}", "shop}, superseded: Unlabel}")
		applyManifests(env, dashboard)
		Eventually(func() []string { return labelled(env) }).Should(ConsistOf(genB))
		expectExit(checkOnce(env, dashboard+a), 1, "(OtherGeneration): the manifests' ConfigMap "+genA+" was unlabelled")
	})

	It("sees edits in place for every kind, and shows no secret", func() {
		env := allowingLoopback()
		env.StartOperator()
		server := newFileServer(func(*http.Request) bool { return true })
		resources := resourceManifest("Grafana", "main", "external: {url: '"+env.Grafana.URL()+"', apiKey: {name: token, key: value}}") +
			resourceManifest("GrafanaFolder", "team", "title: Team") +
			resourceManifest("GrafanaLibraryPanel", "orders", "configMapRef: {name: panel}") +
			resourceManifest("GrafanaDashboard", "shop", "url: '"+server.URL+"/shop.json', valuesFrom: [{configMapRef: {name: values}}]") +
			dashboardManifest("paused", JSON("paused", "Paused"), "suspend: true") +
			resourceManifest("GrafanaDatasource", "db", "datasource: {type: prometheus}, valuesFrom: [{targetPath: secureJsonData.password, valueFrom: {secretKeyRef: {name: db, key: value}}}]")
		panel := func(title string) string {
			return configMapManifest("name: panel", "panel.json", `{"uid": "orders", "type": "stat", "title": "`+title+`"}`)
		}
		first := resources + secretManifest("token", standin.Token) + secretManifest("db", "hunter2") + panel("First") + configMapManifest("name: values", "v.yaml", "title: First")
		applyManifests(env, first)
		expectExit(waitFor(env, first), 0, "ready: 5, waiting: 0, failed: 0, skipped: 1")
		expectExit(checkOnce(env, resources), 0, "ready: 5")

		env.StopOperator()
		second := edited(first, "hunter2", "hunter3", "First", "Second")
		rotated := checkOnce(env, edited(second, standin.Token, "hunter4"))
		expectExit(rotated, 1, "Secret token differs from the manifest in key value", "ready: 1, waiting: 4")
		applyManifests(env, second)
		stale := checkOnce(env, second, "-o", "json")
		var report wait.Report
		Expect(json.Unmarshal([]byte(stale.Out), &report)).To(Succeed())
		Expect(report.TimedOut).To(BeTrue())
		Expect(report.In(wait.Waiting)).To(HaveExactElements(
			HaveField("Message", ContainSubstring("download")), HaveField("Message", HaveSuffix("other secrets")), HaveField("Name", "orders")))
		Expect(fmt.Sprint(rotated, stale)).NotTo(ContainSubstring("hunter"))
		env.StartOperator()
		expectExit(waitFor(env, second), 0)
		Expect(env.InGrafana("shop").Title).To(Equal("Second"))
		Expect(env.Org.Datasources()).To(ConsistOf(HaveField("SecureJSONData", HaveKeyWithValue("password", "hunter3"))))

		By("a broken edit, and its fix")
		applyManifests(env, panel(`"`))
		expectExit(waitFor(env, panel(`"`)), 1, "failed GrafanaLibraryPanel", "InvalidContent")
		env.ExpectFailure(Ref{Kind: "GrafanaLibraryPanel", Name: "orders"}, api.ReasonInvalidContent)
		env.StopOperator()
		expectExit(checkOnce(env, panel("Third")), 1, "waiting: 1, failed: 0")
		env.SetConfigMap("panel", nil, map[string]string{"panel.json": `{"uid": "orders", "type": "stat", "title": "Third"}`})
		expectExit(runWait(env, Cluster.AdminKubeconfig, "", "--all", "--timeout=0"), 1, "ready: 4, waiting: 2, failed: 0", "its last report was InvalidContent", "(Suspended)")
	})

	It("sees edits in place for the kinds of alerting", func() {
		env := Start(latest)
		first := secretManifest("hook", "https://hooks.example.com/hunter2") +
			configMapManifest("name: disks", "group.yaml", "name: disks\n"+rules(rule("full", "First"))) +
			resourceManifest("GrafanaAlertRuleGroup", "disks", "configMapRef: {name: disks}") +
			resourceManifest("GrafanaContactPoint", "ops", "receivers: [{type: webhook, valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: hook, key: value}}}]}]") +
			resourceManifest("GrafanaMuteTiming", "rest", "time_intervals: [{weekdays: [sunday]}]") +
			resourceManifest("GrafanaNotificationTemplate", "short", "template: First") +
			resourceManifest("GrafanaNotificationPolicy", "policy", "route: {receiver: ops, routeSelector: {}}") +
			resourceManifest("GrafanaNotificationPolicyRoute", "web", "receiver: ops, object_matchers: [[title, '=', First]]")
		applyManifests(env, first)
		expectExit(waitFor(env, first), 0, "ready: 6, waiting: 0")

		env.StopOperator()
		second := edited(first, "hunter2", "hunter3", "First", "Second", "sunday", "monday")
		applyManifests(env, second)
		stale := checkOnce(env, second)
		expectExit(stale, 1, "ready: 1, waiting: 5")
		Expect(fmt.Sprint(stale)).NotTo(ContainSubstring("hunter"))
		env.StartOperator()
		expectExit(waitFor(env, second), 0, "ready: 6")
		Expect(ruleTitles(env)()).To(ConsistOf("Second"))
		Expect(addresses(env, "ops")()).To(ConsistOf("hunter3"))
		Expect(treeText(env)()).To(Equal("ops(ops{title=Second})"))
	})

	It("waits for a set's declared members, also with the rights of the documented hook", func() {
		env := Start(latest)
		set := resourceManifest("GrafanaDashboardSet", "team", "configMapSelector: {matchLabels: {set: team}}")
		holding := func(name string, keys ...string) string {
			data := map[string]string{}
			for _, key := range keys {
				data[key+".json"] = JSON(key, key)
			}
			encoded, _ := json.Marshal(data)
			return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {set: team}}\ndata: %s\n---\n", name, encoded)
		}
		first, second := holding("boards-mmmmmmmmmm", "kept", "dropped"), holding("boards-tttttttttt", "kept", "added")
		applyManifests(env, set+first+configMapManifest("name: other, labels: {set: team}", "other.json", "{")+dashboardManifest("shop", JSON("shop", "Shop"), ""))
		expectExit(waitFor(env, set+first), 0, "ready: 3")

		env.StopOperator()
		applyManifests(env, second)
		expectExit(checkOnce(env, second), 1, "it has no member team-boards-added", "ready: 1, waiting: 2")
		env.StartOperator()
		expectExit(waitFor(env, second), 0, "ready: 3")
		Expect(env.InGrafana("added").Title).To(Equal("added"))
		expectExit(checkOnce(env, set+first), 1, "GrafanaDashboardSet "+env.Namespace+"/team (OtherGeneration)")

		kubeconfig, args := documentedHook(env), strings.Fields(hookArgs)
		expectExit(runWait(env, kubeconfig, "", args...), 1, "InvalidContent")
		env.DeleteConfigMap("other")
		expectExit(runWait(env, kubeconfig, "", args...), 0, "ready: 4")

		By("listing again, for a user who may not watch")
		role := &rbacv1.Role{}
		Expect(Kube.Get(env.Ctx, client.ObjectKey{Namespace: env.Namespace, Name: "hashboard-wait"}, role)).To(Succeed())
		role.Rules[0].Verbs = []string{"list"}
		Expect(Kube.Update(env.Ctx, role)).To(Succeed())
		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Times: 1, Delay: 500 * time.Millisecond})
		env.Apply(shop, Inline("shop", "Edited"))
		expectExit(runWait(env, kubeconfig, "", "shop"), 0)
		Expect(env.InGrafana("shop").Title).To(Equal("Edited"))

		expectExit(runWait(env, kubeconfig, "", "grafana/main"), 2, `cannot list resource "secrets"`)
		expectExit(checkOnce(env, configMapManifest("name: unrelated", "a", "b")), 2, "nothing to wait for")
	})

	It("follows a ConfigMap to a set in another namespace, and a resource to a Grafana in another", func() {
		env := Prepare(latest)
		team := env.In(env.NewNamespace())
		env.Options.Namespaces, env.Options.CrossNamespaceReaders = append(env.Options.Namespaces, team.Namespace), []string{env.Namespace}
		env.Patch(mainGrafana, "spec: {allowedNamespaces: {matchLabels: {kubernetes.io/metadata.name: "+team.Namespace+"}}}")
		env.StartOperator()
		env.Apply(Ref{Kind: "GrafanaDashboardSet", Name: "teams"},
			"configMapSelector: {matchLabels: {for: teams}}\nnamespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "+team.Namespace+"}}")
		board := configMapManifest("name: cart, labels: {for: teams}", "cart.json", JSON("cart", "Cart"))
		applyManifests(team, board)
		expectExit(waitFor(team, board), 0, "ready: 2")
		Expect(env.InGrafana("cart").Title).To(Equal("Cart"))

		shared := "instanceSelector: {}, allowCrossNamespaceImport: true, instanceNamespaces: [" + env.Namespace + "]"
		twins := dashboardManifest("one", JSON("shop", "Shop"), shared) + dashboardManifest("two", JSON("shop", "Shop"), shared)
		applyManifests(team, twins)
		expectExit(waitFor(team, twins), 0, "(Standby)", "ready: 2")
		env.StopOperator()
		env.Connect("second", env.Grafana)
		env.Patch(Grafana("second"), "spec: {allowedNamespaces: {matchLabels: {kubernetes.io/metadata.name: "+team.Namespace+"}}}")
		expectExit(checkOnce(team, twins), 1, "reported nothing for Grafana "+env.Namespace+"/second")
		expectExit(runWait(team, documentedHook(team), twins, "-"), 0, "note: you may not list namespaces")
	})

	It("makes no request for each resource", func() {
		env := Prepare(latest)
		const count = 40
		for i := range count {
			name := fmt.Sprint("board", i)
			env.SetConfigMap(name, nil, map[string]string{"a.json": JSON(name, name)})
			env.Apply(Dashboard(name), "configMapRef: {name: "+name+"}")
		}
		var mu sync.Mutex
		var requests []string
		config := Intercept(Cluster.Admin, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.URL.Query().Get("watch") == "" && strings.Contains(request.URL.Path, env.Namespace) {
				mu.Lock()
				requests = append(requests, request.Method+" "+request.URL.Path)
				mu.Unlock()
			}
			return next.RoundTrip(request)
		})
		none, err := manifests.Parse(env.Ctx, shippedCRDs(), nil, manifests.Options{})
		Expect(err).NotTo(HaveOccurred())

		// An edit causes a second check, which must ask only for the edited ConfigMap.
		var afterFirstCheck []string
		report, err := wait.Wait(env.Ctx, config, wait.Request{Manifests: none, AllIn: env.Namespace, Timeout: waitTimeout, OnWaiting: func(wait.Report) {
			if afterFirstCheck == nil {
				afterFirstCheck = slices.Clone(requests)
				env.SetConfigMap("board0", nil, map[string]string{"a.json": "{"})
			}
		}})
		Expect(err).NotTo(HaveOccurred())
		Expect(report.In(wait.Failed)).To(ConsistOf(HaveField("Name", "board0")))
		Expect(len(afterFirstCheck)).To(BeNumerically("<", count))
		Expect(requests[len(afterFirstCheck):]).To(ConsistOf(HaveSuffix("/configmaps/board0")))
		Expect(requests).To(HaveEach(HavePrefix("GET ")))
	})
})

const (
	waitTimeout = time.Minute
	hookArgs    = "dashboard/shop dashboardset/team --timeout=2m"
)

// documentedHook creates the ServiceAccount and the Role of the Job in docs/wait.md, and returns a kubeconfig for them.
func documentedHook(env *Env) string {
	GinkgoHelper()
	page, err := os.ReadFile(filepath.Join(cluster.Root(), "docs/wait.md"))
	Expect(err).NotTo(HaveOccurred())
	hook := manifestsIn(yamlBlock.FindStringSubmatch(string(page))[1])
	Expect(fmt.Sprint(hook[0].Object)).To(ContainSubstring("args:[wait " + hookArgs + "]"))
	for _, object := range hook[1:] {
		env.Create(object)
	}
	_, kubeconfig, err := Cluster.ServiceAccountConfig(env.Namespace, "hashboard-wait")
	Expect(err).NotTo(HaveOccurred())
	// The API server takes a moment to honour a new RoleBinding.
	Eventually(func() int { return runWait(env, kubeconfig, "", "dashboard/absent", "--timeout=0").Code }).Should(Equal(1))
	return kubeconfig
}

func shippedCRDs() fs.FS { return os.DirFS(filepath.Join(cluster.Root(), "config/crd/bases")) }

// applyManifests applies server-side, without the cost of starting kubectl.
func applyManifests(env *Env, text string) {
	GinkgoHelper()
	for _, object := range manifestsIn(text) {
		object.SetNamespace(env.Namespace)
		Expect(Kube.Apply(env.Ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership)).To(Succeed())
	}
}

// runWait runs the command in this process, which compiles the CRDs' schemas only once.
func runWait(env *Env, kubeconfig, stdin string, args ...string) (ran commandResult) {
	var out, errOut strings.Builder
	command := cli.New(shippedCRDs())
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetErr(&errOut)
	command.SetArgs(append([]string{"wait", "--kubeconfig", kubeconfig, "-n", env.Namespace, "--timeout", waitTimeout.String()}, args...))
	if err := command.ExecuteContext(env.Ctx); errors.Is(err, cli.ErrFound) {
		ran.Code = 1
	} else if err != nil {
		ran.Code = 2
	}
	ran.Out, ran.Err = out.String(), errOut.String()
	return ran
}

func waitFor(env *Env, text string) commandResult {
	return runWait(env, Cluster.AdminKubeconfig, text, "-")
}

func checkOnce(env *Env, text string, args ...string) commandResult {
	return runWait(env, Cluster.AdminKubeconfig, text, append(args, "-", "--timeout=0")...)
}
