package e2e

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// Not parallel: this operator watches the whole cluster, and the parallel tests have not begun.
func TestCrossingNamespacesNeedsBothSides(t *testing.T) {
	OnEveryProfileInTurn(t, func(w *World) {
		w.Options.Namespaces = nil
		w.StartOperator()
		tenant := w.In(w.NewNamespace())
		w.Patch(mainGrafana, "metadata: {labels: {shared: "+w.Namespace+"}}")
		spec := Inline("shop", "A") + "instanceSelector: {matchLabels: {shared: " + w.Namespace + "}}\n"
		const crossing = "allowCrossNamespaceImport: true\n"

		tenant.ExpectFailure(tenant.Apply(shop, spec), "NoMatchingInstance", "allowCrossNamespaceImport", "allowedNamespaces")
		tenant.ExpectFailure(tenant.Apply(shop, spec+crossing), "NamespaceNotAllowed", "spec.allowedNamespaces of Grafana "+w.Namespace+"/main")
		tenant.Apply(shop, spec)
		w.Patch(mainGrafana, "spec: {allowedNamespaces: {matchLabels: {team: shop}}}")
		w.Kubectl("", "label", "namespace", tenant.Namespace, "team=shop")
		tenant.ExpectFailure(shop, "NamespaceNotAllowed", "set spec.allowCrossNamespaceImport")
		tenant.ExpectFailure(tenant.Apply(shop, spec+crossing+"instanceNamespaces: [other]"), "NoMatchingInstance", "instanceNamespaces")
		tenant.ExpectFailure(tenant.Apply(shop, Inline("shop", "A")+crossing), "NoMatchingInstance", "no Grafana in namespace")
		w.Expect(w.Org.Dashboards()).To(BeEmpty())

		tenant.ExpectReady(tenant.Apply(shop, spec+crossing+"instanceNamespaces: ["+w.Namespace+"]"))
		w.Kubectl("", "label", "namespace", tenant.Namespace, "team-")
		tenant.ExpectFailure(shop, "NamespaceNotAllowed")

		// Sources come from the resource's own namespace alone.
		release(tenant, genA, JSON("other", "Theirs"))
		w.ExpectFailure(w.Apply(shop, bySelector), "SourceNotFound")

		tenant.Delete(shop)
		w.ExpectTitle("shop", "")
		w.Delete(shop)
		w.Delete(mainGrafana)
	})
}

func TestAClaimWrittenByHandGrantsNothing(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		tenant := w.In(w.NewNamespace())
		w.Options.Namespaces = append(w.Options.Namespaces, tenant.Namespace)
		w.RestartOperator()
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))

		tenant.Apply(shop, Inline("shop", "Tenant's"))
		tenant.Patch(shop, `metadata: {annotations: {hashboard.dev/claims: '{"resourceUID": "x", "claims": [{"grafana": "`+w.Namespace+`/main", "uid": "shop"}]}'}}`)
		w.Eventually(func() []api.InstanceStatus { return tenant.ExpectFailure(shop, "NoMatchingInstance").Instances }).Should(HaveLen(1))
		tenant.Delete(shop)
		tenant.ExpectGone(shop)
		w.Expect(w.Held("shop")).To(And(HaveField("Title", "A"), HaveField("Version", int64(1))))
	})
}

func TestNoCredentialLeaksOrFollowsARedirect(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		elsewhere := standin.Start(latest)
		defer elsewhere.Close()
		mend := w.Grafana.Inject(standin.Fault{Method: "POST", Status: 500, Body: `{"message": "bad header Bearer ` + standin.Token + `"}`})
		w.ExpectFailure(w.Apply(shop, Inline("shop", "A")), "GrafanaError", "[redacted]")
		w.ExpectEvent(shop, "redacted")
		shown := w.Kubectl("", "get", "hashboard,events", "-o", "yaml") + w.Log()
		families, err := ctrlmetrics.Registry.Gather()
		shown += fmt.Sprint(families)
		w.Expect(shown, err).To(ContainSubstring("hashboard_grafana_requests_total"))
		w.Expect(shown).NotTo(ContainSubstring(standin.Token))

		mend()
		w.Grafana.Inject(standin.Fault{Status: 307, Header: http.Header{"Location": {elsewhere.URL() + "/api/health"}}})
		w.ExpectFailure(mainGrafana, "Unreachable", "redirects are not followed")
		w.Expect(elsewhere.Requests()).To(BeEmpty())
	})
}

func TestWatchNamespacesNeedsOnlyRoles(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.StopOperator()
		w.Kubectl("", "create", "serviceaccount", "limited")
		w.Kubectl("", "create", "rolebinding", "limited", "--clusterrole=hashboard", "--serviceaccount="+w.Namespace+":limited")
		_, kubeconfig, err := Cluster.ServiceAccountConfig(w.Namespace, "limited")
		w.Expect(err).NotTo(HaveOccurred())
		operator := runBinary(w, kubeconfig)

		release(w, genA, JSON("shop", "A"))
		w.ExpectReady(w.Apply(shop, bySelector+"instanceSelector: {}"))
		w.Delete(shop)
		w.ExpectGone(shop)
		w.Expect(operator.Stop()).To(Succeed())
	})
}
