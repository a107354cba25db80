package specs

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gmeasure"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/tuning"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/recording"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("The operator follows what its applier has deployed", Label("gitops", "appliers"), func() {
	files, _ := filepath.Glob(filepath.Join(recording.Dir, "*.jsonl"))
	for _, file := range files {
		It("in the recording "+filepath.Base(file), func() {
			env := Prepare(latest)
			// A rename that prunes first depends on this wait.
			env.Options.SuccessorWait = tuning.Defaults().SuccessorWait
			env.StartOperator()
			recording.Replay(env, file)
		})
	}

	It("has recordings of both tools", func() {
		Expect(files).To(ContainElements(ContainSubstring("argocd-"), ContainSubstring("flux-")))
	})

	It("from its first reconcile, writes to no ConfigMap, and is not woken by a status that changes no verdict", func() {
		env := Prepare(latest)
		app := revertedUnderArgoCD(env)
		app.deploy(genA, genB)
		env.StartOperator()
		env.ExpectReady(shop, "Application argocd/"+env.Namespace+" no longer wants "+genB)
		Expect(env.InGrafana("shop").History).To(ConsistOf(HaveField("JSON", HaveKeyWithValue("title", "A"))))
		Expect(env.Writes()).NotTo(ContainElement(ContainSubstring("/configmaps")))
		Expect(explainAs(env, Cluster.AdminKubeconfig, "shop")).To(And(
			ContainSubstring("The choice follows Application argocd/"+env.Namespace),
			MatchRegexp(genA+` +Won, live .* deployed by Application`), MatchRegexp(genB+` +Lost .* no longer wants it`)))

		// Any reconcile would write the status again, because it no longer says what the operator has found.
		env.Kubectl("", "patch", "hbd", "shop", "--subresource=status", "--type=json", "--patch", `[{"op": "replace", "path": "/status/conditions/0/message", "value": "unseen"}]`)
		for range 3 {
			app.deploy(genA, genB)
		}
		Consistently(env.Ready).WithArguments(shop).Should(HaveSuffix("unseen"))
		app.deploy(genB, genA)
		env.ExpectTitle("shop", "B")
	})

	It("unless the flag turns that off, which also drops the stored verdict", func() {
		env := Start(latest)
		revertedUnderArgoCD(env).deploy(genA, genB)
		env.ExpectReady(shop, "no longer wants")
		env.Options.Appliers.Follow = false
		env.StopOperator()
		env.ResetRequests()
		env.StartOperator()
		env.ExpectReady(shop, "a revert needs pruning")
		env.ExpectTitle("shop", "B")
		Expect(env.KubeRequests()).NotTo(ContainElement(ContainSubstring("argoproj.io")))
	})

	It("once it may read the applier", func() {
		env := Prepare(latest)
		env.Options.Appliers.Retry = 200 * time.Millisecond
		revertedUnderArgoCD(env).deploy(genA, genB)
		env.StartOperatorAs(withRolesOnly(env))
		env.ExpectReady(shop)
		env.ExpectTitle("shop", "B")
		env.Kubectl("", "create", "clusterrolebinding", env.Namespace, "--clusterrole=hashboard-appliers", "--serviceaccount="+env.Namespace+":limited")
		env.ExpectTitle("shop", "A")
	})

	It("even if it sees a deny window removed before automated sync was turned off", func() {
		env := Prepare(latest)
		var held sync.RWMutex
		patch := func(kind, patch string) {
			env.Kubectl("", "patch", kind, env.Namespace, "--namespace=argocd", "--type=merge", "--patch", "---\n"+patch)
		}
		app := revertedUnderArgoCD(env)
		app.deploy(genA, genB)
		env.StartOperatorAs(Intercept(Cluster.Operator, holdApplicationWatch(&held)))
		env.ExpectTitle("shop", "A")
		patch("appproject", `spec: {syncWindows: [{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"]}]}`)
		// Only a restart shows from outside that the operator has the window.
		env.StopOperator()
		patch("application", fmt.Sprintf(`{spec: {syncPolicy: {automated: {}}}, status: {reconciledAt: "2026-01-01T12:00:00Z", sync: {revision: next},
  operationState: {syncResult: {resources: [{kind: ConfigMap, namespace: %[1]s, name: %[3]s, status: Synced}, {kind: ConfigMap, namespace: %[1]s, name: %[2]s, status: PruneSkipped}]}},
  resources: [{kind: ConfigMap, namespace: %[1]s, name: %[2]s}, {kind: ConfigMap, namespace: %[1]s, name: %[3]s, requiresPruning: true}]}}`, env.Namespace, genB, genA))
		env.StartOperatorAs(Intercept(Cluster.Operator, holdApplicationWatch(&held)))
		syncNow(env, shop, "started")

		held.Lock()
		release := sync.OnceFunc(held.Unlock)
		defer release()
		patch("application", "spec: {syncPolicy: {automated: {enabled: false}}}")
		patch("appproject", "spec: {syncWindows: null}")
		Consistently(env.InGrafana, time.Second).WithArguments("shop").Should(HaveField("Title", "A"))
		release()

		patch("application", "spec: {syncPolicy: {automated: {enabled: true}}}")
		env.ExpectTitle("shop", "B")
	})

	It("only in this cluster, and says how to name the cluster", func() {
		env := Start(latest)
		app := revertedUnderArgoCD(env)
		app.destination = "production"
		env.ExpectTitle("shop", "B")
		app.deploy(genA, genB)
		env.ExpectEvent(shop, "^Warning ApplierDiffers: .* seems to want "+genA+".*--argocd-cluster-names")
		Expect(env.InGrafana("shop").Title).To(Equal("B"))

		env.Options.Appliers.ArgoCDClusterNames = []string{"production"}
		env.RestartOperator()
		env.ExpectTitle("shop", "A")
		Eventually(env.JSONPath).WithArguments(shop, "{.status.conditions[*].type}").Should(Equal("Ready"))
	})

	It("and a set is Ready again once a release that added a broken ConfigMap is reverted", func() {
		env := Start(latest)
		set := Ref{Kind: "GrafanaDashboardSet", Name: "shop"}
		createTracked(env, genA, JSON("shop", "A"))
		createTracked(env, "cart-aaaaaaaaaa", `{"title": `)
		env.ExpectFailure(env.Apply(set, bySelector), "MembersFailed")
		newApplication(env).deploy(genA, "cart-aaaaaaaaaa")
		env.ExpectReady(set, "all 1 dashboards")
	})

	It("and `wait` leaves out a resource that the applier has replaced, unless the manifests have it", func() {
		env := Start(latest)
		app := newApplication(env)
		manifests := map[string]string{}
		for _, name := range []string{"shop", "store"} {
			manifests[name] = fmt.Sprintf("---\n{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboard, metadata: {name: %s, labels: {%s: %s}}, spec: {%s}}",
				name, trackingLabel, env.Namespace, Inline("shop", name))
			applyManifests(env, manifests[name])
			env.ExpectTitle("shop", "shop")
		}
		app.kind = "group: hashboard.dev, kind: GrafanaDashboard"
		app.deploy("store", "shop")
		env.ExpectTitle("shop", "store")
		env.ExpectReady(shop, "Standby", "no longer wants this resource")

		expectExit(runWait(env, Cluster.AdminKubeconfig, "", "--all"), 0, "its applier has replaced it")
		expectExit(checkOnce(env, manifests["shop"]), 1, "Standby")

		env.Options.Appliers.Follow = false
		env.RestartOperator()
		env.ExpectFailure(shop, "UIDConflict")
	})
})

var _ = Describe("A pipeline can trust the health", Label("gitops"), func() {
	for _, ref := range []Ref{shop, {Kind: "GrafanaDashboardSet", Name: "shop"}} {
		// Only a benchmark can show the half second. On a busy machine, this shows that the status doesn't wait for Grafana.
		It("of a "+ref.Kind+", which stops being Ready while Grafana is still saving a new source", func() {
			env := Start(latest)
			release(env, genA, JSON("shop", "A"))
			env.ExpectReady(env.Apply(ref, bySelector))
			stopHanging := env.Grafana.Inject(standin.Fault{Method: "POST", Hang: true})
			release(env, genB, JSON("shop", "B"))
			env.ExpectFailure(ref, "Progressing")
			stopHanging()
			env.ExpectReady(ref)

			By("also if the source changed while no operator ran")
			env.StopOperator()
			env.Grafana.Inject(standin.Fault{Method: "POST", Hang: true})
			release(env, genC, JSON("shop", "C"))
			env.StartOperator()
			env.ExpectFailure(ref, "Progressing")
		})
	}

	It("within the time that this benchmark reports", Matrix, Label("benchmark"), func() {
		experiment := gmeasure.NewExperiment("From a new source until Ready is false")
		AddReportEntry(experiment.Name, experiment)
		for ref, others := range map[Ref]int{shop: 0, {Kind: "GrafanaDashboardSet", Name: "shop"}: 99} {
			env := Start(latest)
			for i := range others {
				release(env, fmt.Sprint("other", i), JSON(fmt.Sprint("other", i), fmt.Sprint(i)))
			}
			release(env, "shop", JSON("shop", "first"))
			env.ExpectReady(env.Apply(ref, bySelector))
			for i := range 10 {
				stopHanging := env.Grafana.Inject(standin.Fault{Method: "POST", Hang: true})
				experiment.MeasureDuration(ref.Kind, func() {
					release(env, "shop", JSON("shop", fmt.Sprint("edit ", i)))
					Eventually(env.Ready).WithPolling(10 * time.Millisecond).WithArguments(ref).Should(HavePrefix("False Progressing"))
				}, gmeasure.Precision(time.Millisecond))
				stopHanging()
				env.ExpectReady(ref)
			}
		}
	})

	It("of a source that is missing, which is a Warning only if it lasts", func() {
		env := Prepare(latest)
		env.Options.SuccessorWait = 3 * time.Second
		env.StartOperator()
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, bySelector))
		env.DeleteConfigMap(genA)
		env.ExpectFailure(shop, "SourceNotFound")
		release(env, genB, JSON("shop", "B"))
		env.ExpectReady(shop)

		env.DeleteConfigMap(genB)
		env.ExpectEvent(shop, "^Warning SourceNotFound.*"+genB)
		Expect(env.Events(shop)).NotTo(ContainElement(MatchRegexp("^Warning.*" + genA)))
	})

	It("of a selector whose families have the same content, as in a rename", func() {
		env := Start(latest)
		release(env, genA, `{"uid": "shop", "title": "A"}`)
		env.ExpectReady(env.Apply(shop, bySelector))
		release(env, "market-mmmmmmmmmm", "title: A\nuid: shop")
		env.ExpectReady(shop, "also matches market-mmmmmmmmmm")
		release(env, "market-tttttttttt", "title: B\nuid: shop")
		env.ExpectFailure(shop, "SelectorTooWide")
		env.DeleteConfigMap("market-tttttttttt")
		env.DeleteConfigMap(genA)
		Eventually(env.JSONPath).WithArguments(shop, "{.status.source.name}").Should(Equal("market-mmmmmmmmmm"))
		Expect(env.InGrafana("shop").Version).To(BeEquivalentTo(1))
	})
})

// holdApplicationWatch delays the events of Applications while the lock is held.
func holdApplicationWatch(lock *sync.RWMutex) Interceptor {
	return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && strings.HasSuffix(request.URL.Path, "/applications") && request.URL.Query().Has("watch") {
			response.Body = heldBody{response.Body, lock}
		}
		return response, err
	}
}

type heldBody struct {
	io.ReadCloser
	lock *sync.RWMutex
}

func (b heldBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.lock.RLock()
	defer b.lock.RUnlock()
	return n, err
}

// application writes the status of an Application that has the namespace's name, and whose last sync was of the compared commit.
type application struct {
	env               *Env
	kind, destination string
	syncs             int
}

func newApplication(env *Env) *application {
	return &application{env: env, kind: "kind: ConfigMap", destination: "in-cluster"}
}

// revertedUnderArgoCD creates the dashboard and two tracked generations, of which B is the newer.
func revertedUnderArgoCD(env *Env) *application {
	createTracked(env, genA, JSON("shop", "A"))
	createTracked(env, genB, JSON("shop", "B"))
	env.Apply(shop, bySelector)
	return newApplication(env)
}

func (a *application) deploy(wanted, unwanted string) {
	GinkgoHelper()
	Expect(a.tryDeploy(wanted, unwanted)).To(Succeed())
}

func (a *application) tryDeploy(wanted, unwanted string) error {
	a.syncs++
	project := decode(fmt.Appendf(nil, "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {namespace: argocd, name: %s}}", a.env.Namespace))[0]
	if err := Kube.Apply(a.env.Ctx, client.ApplyConfigurationFromUnstructured(project), client.FieldOwner("test")); err != nil {
		return err
	}
	applied := decode(fmt.Appendf(nil, `---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: argocd, name: %[1]s}, spec: {project: %[1]s, destination: {name: %[2]s}}, status: {
  sync: {status: OutOfSync, revision: r%[3]d}, operationState: {phase: Succeeded, operation: {sync: {}}, syncResult: {revision: r%[3]d}},
  resources: [{%[4]s, namespace: %[1]s, name: %[5]s}, {%[4]s, namespace: %[1]s, name: %[6]s, requiresPruning: true}]}}`,
		a.env.Namespace, a.destination, a.syncs, a.kind, wanted, unwanted))[0]
	return Kube.Apply(a.env.Ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("test"))
}

func createTracked(env *Env, name, content string) {
	env.Create(&corev1.ConfigMap{Data: map[string]string{"shop.json": content}, ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{"dashboard": "shop"},
		Annotations: map[string]string{trackingAnnotation: fmt.Sprintf("%[1]s:/ConfigMap:%[1]s/%s", env.Namespace, name)},
	}})
}
