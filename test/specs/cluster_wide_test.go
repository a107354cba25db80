package specs

import (
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/recording"
	"hashboard.dev/hashboard/test/standin"
)

// These specs have a control plane of their own, because they would disturb all others on the shared one.
var _ = Describe("Across a whole cluster,", Label("cluster-wide"), Ordered, ContinueOnFailure, Slow, func() {
	BeforeAll(func() { UseOwnCluster(cluster.Options{ControllerManager: true}) })

	It("deleting the CRDs leaves Grafana as it is, and a reinstall takes everything back", func() {
		env := Prepare(latest)
		credentials := withRolesOnly(env)
		env.StartOperatorAs(credentials)
		env.SetConfigMap("keys", map[string]string{"grafana_dashboard": "1"}, map[string]string{"a.json": JSON("a", "A")})
		declared := maps.Clone(oneOfEveryKind)
		maps.Copy(declared, oneOfEveryAlertingKind)
		publishFile(env, "files", "datasources: [{name: From a file, type: tempo}]")
		declared[fileSet] = byFileLabel
		Expect(declared).To(HaveLen(len(schemas())-1), "every kind but Grafana should be declared")
		declare := func() {
			for ref, spec := range declared {
				Eventually(env.TryApply).WithArguments(ref, spec).Should(Succeed())
			}
			for ref := range declared {
				env.ExpectReady(ref)
			}
		}
		stored := func() []any { return append(everythingIn(env.Org), alertingIn(env.Org)...) }
		crds := func() []string { return strings.Fields(env.Kubectl("", "get", "crds", "--output=name")) }
		install := func() {
			env.Kubectl("", "apply", "--server-side", "--force-conflicts", "-k", filepath.Join(cluster.Root(), "config", "crd"))
		}
		empty := stored()
		declare()
		before, all := stored(), crds()
		env.ResetRequests()

		// The Grafana resource stays in each case, so only the uninstall stands between a deletion and Grafana.
		var others []string
		for _, crd := range all {
			if !strings.HasSuffix(crd, "/grafanas.hashboard.dev") {
				others = append(others, crd)
			}
		}
		for _, step := range []struct {
			what         string
			crds         []string
			operatorDown bool
		}{
			{"the CRDs of sets alone", []string{"crd/grafanadashboardsets.hashboard.dev", "crd/grafanaprovisioningsets.hashboard.dev"}, false},
			{"with the operator running", others, false},
			{"with the operator coming back later", others, true},
		} {
			By(step.what)
			if step.operatorDown {
				env.StopOperator()
			}
			env.Kubectl("", append([]string{"delete", "--wait=false"}, step.crds...)...)
			if step.operatorDown {
				Eventually(func() string {
					return env.JSONPath(shop, "{.metadata.deletionTimestamp}")
				}).ShouldNot(BeEmpty())
				env.StartOperatorAs(credentials)
			}
			Eventually(crds, "90s", "250ms").Should(HaveLen(len(all)-len(step.crds)), "the finalizers should be released")
			Expect(stored()).To(Equal(before))

			env.StopOperator()
			install()
			env.Kubectl("", "wait", "--for=condition=Established", "crds", "--all")
			Eventually(env.TryApply).WithArguments(Ref{Kind: "GrafanaDashboardSet", Name: "all"}, oneOfEveryKind[Ref{Kind: "GrafanaDashboardSet", Name: "all"}]).Should(Succeed())
			env.StartOperatorAs(credentials)
			declare()
			Expect(stored()).To(Equal(before))
			Expect(alertingWrites(env)).To(BeEmpty())
		}
		Expect(env.Log()).To(ContainSubstring("dashboard shop stays in Grafana " + env.Namespace + "/main: a CustomResourceDefinition"))

		env.Kubectl("", "delete", "grafanaprovisioningsets,hbsa,hbds,hbd,hbf,hbt,hbsrc,hblp,hbm,hbrg,hbnr,hbnp,hbcp,hbmt,hbnt", "--all", "--timeout=60s")
		Eventually(stored).Should(BeComparableTo(empty, cmpopts.EquateEmpty()), "the objects should be the reinstalled resources' own")
	})

	It("deleting the CRD of routes alone leaves them in the tree", Matrix, func() {
		env := Start(latest)
		routeFixture.prepare(env)
		route := env.Apply(policyRoute("web"), titledRoute("Web"))
		env.ExpectReady(route)
		env.ResetRequests()

		env.Kubectl("", "delete", "--timeout=60s", "crd/grafananotificationpolicyroutes.hashboard.dev")
		syncNow(env, policy, "without the CRD")
		env.StopOperator()
		env.Kubectl("", "apply", "--server-side", "--force-conflicts", "-k", filepath.Join(cluster.Root(), "config", "crd"))
		env.Kubectl("", "wait", "--for=condition=Established", "crds", "--all")
		env.StartOperator()
		syncNow(env, policy, "before the route is back")
		Eventually(env.TryApply).WithArguments(route, titledRoute("Web")).Should(Succeed())
		env.ExpectReady(route)
		Expect(alertingWrites(env)).To(BeEmpty())
		env.Kubectl("", "delete", "hbnr,hbnp", "--all", "--timeout=60s")
	})

	It("deleting a CRD also stops a removal that was waiting for a worker", func() {
		env := Prepare(latest)
		freeWorker := queueRemovals(env, shop)
		DeferCleanup(func() {
			env.Kubectl("", "apply", "--server-side", "--force-conflicts", "-k", filepath.Join(cluster.Root(), "config", "crd"))
			env.Kubectl("", "wait", "--for=condition=Established", "crds", "--all")
		})

		env.Kubectl("", "delete", "--wait=false", "crd/grafanadashboards.hashboard.dev")
		env.Kubectl("", "wait", "--for=condition=Terminating", "crd/grafanadashboards.hashboard.dev")
		freeWorker()
		env.Kubectl("", "wait", "--for=delete", "--timeout=60s", "crd/grafanadashboards.hashboard.dev")
		Expect(env.Org.Dashboards()).To(HaveLen(1))
	})

	It("the CRDs of Argo CD may come and go while the operator runs", func() {
		env := Prepare(latest)
		env.Options.Appliers.Retry = 200 * time.Millisecond
		app := revertedUnderArgoCD(env)
		env.StartOperator()
		env.ExpectTitle("shop", "B")

		install := func(wanted, unwanted string) {
			_, err := Cluster.Kubectl(recording.CRDs(), "apply", "-f", "-")
			Expect(err).NotTo(HaveOccurred())
			Eventually(app.tryDeploy).WithArguments(wanted, unwanted).Should(Succeed())
		}
		install(genA, genB)
		env.ExpectTitle("shop", "A")

		By("removing them, which is no reason to bring back what was reverted")
		env.Kubectl("", "delete", "crd/applications.argoproj.io", "crd/appprojects.argoproj.io")
		Consistently(env.InGrafana).WithArguments("shop").Should(HaveField("Title", "A"))
		install(genB, genA)
		env.ExpectTitle("shop", "B")
		env.Delete(shop)
		env.ExpectGone(shop)
	})

	When("the operator watches all namespaces", func() {
		ItOnOneProfile("a resource crosses namespaces only if both sides agree", func(grafana standin.Options) {
			env := Prepare(grafana)
			env.Options.Namespaces = nil
			env.StartOperator()
			tenant := env.In(env.NewNamespace())
			env.Patch(mainGrafana, "metadata: {labels: {shared: "+env.Namespace+"}}")
			spec := Inline("shop", "A") + "instanceSelector: {matchLabels: {shared: " + env.Namespace + "}}\n"
			const crossing = "allowCrossNamespaceImport: true\n"

			tenant.ExpectFailure(tenant.Apply(shop, spec), "NoMatchingInstance", "allowCrossNamespaceImport", "allowedNamespaces")
			tenant.ExpectFailure(tenant.Apply(shop, spec+crossing), "NamespaceNotAllowed", "spec.allowedNamespaces of Grafana "+env.Namespace+"/main")
			tenant.Apply(shop, spec)
			env.Patch(mainGrafana, "spec: {allowedNamespaces: {matchLabels: {team: shop}}}")
			env.Kubectl("", "label", "namespace", tenant.Namespace, "team=shop")
			tenant.ExpectFailure(shop, "NamespaceNotAllowed", "set spec.allowCrossNamespaceImport")
			tenant.ExpectFailure(tenant.Apply(shop, spec+crossing+"instanceNamespaces: [other]"), "NoMatchingInstance", "instanceNamespaces")
			tenant.ExpectFailure(tenant.Apply(shop, Inline("shop", "A")+crossing), "NoMatchingInstance", "no Grafana in namespace")
			Expect(env.Org.Dashboards()).To(BeEmpty())

			tenant.ExpectReady(tenant.Apply(shop, spec+crossing+"instanceNamespaces: ["+env.Namespace+"]"))
			env.Kubectl("", "label", "namespace", tenant.Namespace, "team-")
			tenant.ExpectFailure(shop, "NamespaceNotAllowed")

			// Sources come from the resource's own namespace alone.
			release(tenant, genA, JSON("other", "Theirs"))
			env.ExpectFailure(env.Apply(shop, bySelector), "SourceNotFound")

			tenant.Delete(shop)
			env.ExpectTitle("shop", "")
			env.Delete(shop)
			env.Delete(mainGrafana)
		})

		It("a set reads other namespaces only if the admin's flag allows it", func() {
			env := Prepare(latest)
			env.Options.Namespaces = nil
			env.StartOperator()
			tenant := env.In(env.NewNamespace())
			publish(tenant, "theirs", "theirs")
			env.ExpectFailure(env.Apply(all, likeTheSidecar+"namespaceSelector: {matchLabels: {dashboards: "+env.Namespace+"}}"), "NamespaceNotAllowed", "--cross-namespace-readers="+env.Namespace)
			env.ExpectFailure(env.Apply(shop, "configMapSelector: {matchLabels: {grafana_dashboard: '1'}, namespace: "+tenant.Namespace+"}"), "NamespaceNotAllowed")
			env.Delete(shop)
			Expect(env.Org.Dashboards()).To(BeEmpty())

			env.Options.CrossNamespaceReaders = []string{env.Namespace}
			env.RestartOperator()
			env.ExpectFailure(all, "SourceNotFound")
			env.Kubectl("", "label", "namespace", tenant.Namespace, "dashboards="+env.Namespace)
			env.ExpectTitle("theirs", "theirs from theirs")
			publish(tenant, "theirs-mmmmmmmmmm", "theirs")
			env.ExpectTitle("theirs", "theirs from theirs-mmmmmmmmmm")
			env.Delete(all)
			env.ExpectGone(all)
		})

		ItOnOneProfile("a namespace that is being deleted is released while its Grafana resource remains", func(grafana standin.Options) {
			env := Prepare(grafana)
			env.Options.Namespaces = nil
			env.StartOperator()
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.Kubectl(strings.ReplaceAll(keepGrafanas, "NAMESPACE", env.Namespace), "apply", "-f", "-")
			Eventually(func() error {
				_, err := Cluster.Kubectl("", "delete", "grafana", "main", "-n", env.Namespace, "--dry-run=server")
				return err
			}).Should(MatchError(ContainSubstring("denied")))
			env.Grafana.Inject(standin.Fault{Drop: true})
			env.Delete(shop)
			env.ExpectFailure(shop, "Unreachable")

			env.Kubectl("", "delete", "namespace", env.Namespace, "--wait=false")
			env.ExpectGone(shop)
			Expect(env.Exists(mainGrafana)).To(BeTrue())
		})
	})
})

var oneOfEveryKind = map[Ref]string{
	shop:           Inline("shop", "Shop") + "folder: Path",
	Folder("team"): "uid: team",
	payments:       "members: [admin]",
	{Kind: "GrafanaDatasource", Name: "logs"}:     "datasource: {type: loki}",
	{Kind: "GrafanaLibraryPanel", Name: "orders"}: `json: '{"uid": "orders", "type": "text"}'`,
	{Kind: "GrafanaServiceAccount", Name: "ci"}:   "{instanceName: main, role: Viewer, tokens: [{name: a}]}",
	manifestNamed("lobby"):                        playlistSpec("lobby", "Lobby"),
	{Kind: "GrafanaDashboardSet", Name: "all"}:    "configMapSelector: {matchLabels: {grafana_dashboard: '1'}}",
}

// withRolesOnly returns credentials that may not read CRDs, or anything else outside the environment's namespace.
func withRolesOnly(env *Env) *rest.Config {
	env.Kubectl("", "create", "serviceaccount", "limited")
	env.Kubectl("", "create", "rolebinding", "limited", "--clusterrole=hashboard", "--serviceaccount="+env.Namespace+":limited")
	config, _, err := Cluster.ServiceAccountConfig(env.Namespace, "limited")
	Expect(err).NotTo(HaveOccurred())
	return config
}

// keepGrafanas is a cluster's own protection against deleting them.
const keepGrafanas = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAMESPACE}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [hashboard.dev], apiVersions: ["*"], operations: [DELETE], resources: [grafanas]}]
  validations: [{expression: "oldObject.metadata.namespace != 'NAMESPACE'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAMESPACE}
spec: {policyName: NAMESPACE, validationActions: [Deny]}
`
