package specs

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "hashboard.dev/hashboard/test/harness"
)

// oldKubeAuth is a v5 Grafana that has no admin Secret, and trusts the audience and account of grafana-operator.
const oldKubeAuth = `
client: {useKubeAuth: true}
disableDefaultAdminSecret: true
config:
  auth.jwt:
    expect_claims: '{"aud": ["operator.grafana.com"]}'
    role_attribute_path: "contains(sub, 'system:serviceaccount:operators:grafana-operator') && 'Admin'"
`

func describeMirroredGrafanas() {
	main := Grafana("main")

	It("is only a connection while grafana-operator serves it and the other namespaces", Matrix, func() {
		i := installOldOperator(v5)
		version := getOld(i.Env, main).GetResourceVersion()
		i.Options.Mirrors.Namespaces = []string{i.shop}
		serveKinds(i.Env, "Grafana", "GrafanaDashboard")
		expectSynchronized(i.In(i.shop), Dashboard("orders"))

		Expect(i.JSONPath(main, "{.spec.external.url}")).To(Equal(i.Grafana.URL()))
		Expect(getOld(i.Env, main).GetResourceVersion()).To(Equal(version))
		Expect(i.pvc().OwnerReferences).To(HaveLen(1))
		Expect(i.InGrafana("pipelines").JSON).NotTo(HaveKey("__hashboard"))
	})

	It("says so if grafana-operator takes its PVC back", Matrix, func() {
		i := installOldOperator(v5)
		owners := i.pvc().OwnerReferences
		serveKinds(i.Env, "Grafana")
		expectOldCondition(i.Env, main, "GrafanaReady", "True")

		pvc := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: i.Namespace, Name: "main-pvc"}}
		patch := client.MergeFrom(pvc.DeepCopy())
		pvc.OwnerReferences = owners
		Expect(Kube.Patch(i.Ctx, pvc, patch)).To(Succeed())
		i.ExpectEvent(main, "^Warning BothOperators: grafana-operator still runs this Grafana")
		Expect(i.pvc().OwnerReferences).To(Equal(owners))
	})

	It("leaves its PVC and password when its original is deleted", Matrix, func() {
		i := installOldOperator(v5)
		serveKinds(i.Env, "Grafana")
		Expect(expectOldCondition(i.Env, main, "GrafanaReady", "True")).To(And(HaveKeyWithValue("stage", "complete"), HaveKeyWithValue("stageStatus", "success")))
		deleteOld(i.Env, main)
		i.ExpectGone(main)
		Eventually(func() string { return i.Kubectl("", "get", "deployments", "-o", "name") }, "90s").Should(BeEmpty())
		Expect(i.pvc().UID).To(Equal(i.pvcUID))
		Expect(i.password()).To(Equal(oldPassword))
	})

	It("frees its PVC and password even if it can't be mirrored", Matrix, func() {
		i := installOldOperator(v5)
		i.Apply(main, fmt.Sprintf("external: {url: %q, apiKey: {name: token, key: token}}", i.Grafana.URL()))
		serveKinds(i.Env, "Grafana")
		i.ExpectEvent(main, "^Warning NotOwned: .* delete this object")
		Expect(i.pvc().OwnerReferences).To(BeEmpty())
		Expect(i.Kubectl("", "get", "secret", "main-admin-credentials", "-o", "jsonpath={.metadata.ownerReferences}")).To(BeEmpty())
	})

	It("takes over its Ingress in place", Matrix, func() {
		i := installOldOperator(v5)
		patchOld(i.Env, main, "spec: {ingress: {spec: {rules: [{host: new.example.com}]}}}")
		ingress := &networkingv1.Ingress{
			ObjectMeta: metav1.ObjectMeta{Name: "main-ingress", OwnerReferences: i.pvc().OwnerReferences},
			Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: "old.example.com"}}},
		}
		i.Create(ingress)
		uid := ingress.UID
		serveKinds(i.Env, "Grafana")
		expectOldCondition(i.Env, main, "GrafanaReady", "True")
		i.follow(blockHandOver)
		i.expectPodIsOurs()

		Expect(Kube.Get(i.Ctx, client.ObjectKeyFromObject(ingress), ingress)).To(Succeed())
		Expect(ingress).To(And(
			HaveField("UID", uid), HaveField("Spec.Rules", ConsistOf(HaveField("Host", "new.example.com"))),
			HaveField("OwnerReferences", ConsistOf(HaveField("UID", i.Get(main).GetUID())))))
	})

	// This comes before the spec that installs the Route's CRD.
	It("ignores its route outside OpenShift, and keeps the pod that the route implies", Matrix, func() {
		s := prepareManaged()
		applyOld(s.Env, teamGrafana, "route: {spec: {host: grafana.example.com}}")
		serveKinds(s.Env, "Grafana")
		Eventually(s.deployment).ShouldNot(BeNil())
		s.startEmpty()
		expectOldCondition(s.Env, teamGrafana, "GrafanaReady", "True")
		Expect(s.pod().SecurityContext.RunAsUser).To(BeNil())
		s.ExpectEvent(teamGrafana, "^Normal NotNeeded: spec.route is not needed")
	})

	It("takes over its HTTPRoute, Route and alerting Service in place", Matrix, func() {
		i := installOldOperator(v5)
		for _, crd := range []string{"testdata/httproutes.yaml", "testdata/routes.yaml"} {
			i.Kubectl("", "apply", "-f", crd)
			i.Kubectl("", "wait", "--for=condition=Established", "-f", crd)
		}
		patchOld(i.Env, main, `spec: {httpRoute: {spec: {parentRefs: [{name: edge}], hostnames: [new.example.com]}}, route: {spec: {}},
  config: {unified_alerting: {ha_peers: "main-alerting:9094"}}}`)
		owners, err := json.Marshal(i.pvc().OwnerReferences)
		Expect(err).NotTo(HaveOccurred())
		i.Kubectl(fmt.Sprintf(`
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: main-httproute, ownerReferences: %[1]s}
spec: {parentRefs: [{name: edge}], hostnames: [old.example.com]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: main-route, ownerReferences: %[1]s}
spec: {host: generated.example.com, to: {kind: Service, name: main-service}, port: {targetPort: 3000}, tls: {termination: edge}}
---
apiVersion: v1
kind: Service
metadata: {name: main-alerting, ownerReferences: %[1]s}
spec: {clusterIP: None, selector: {app: main}, ports: [{name: grafana-alert, port: 9094}]}
`, owners), "create", "-f", "-")
		ofEach := func(path string) []string {
			return strings.Fields(i.Kubectl("", "get", "httproute/main-httproute", "route/main-route", "service/main-alerting", "-o", "jsonpath={.items[*]"+path+"}"))
		}
		uids := ofEach(".metadata.uid")
		serveKinds(i.Env, "Grafana")
		expectOldCondition(i.Env, main, "GrafanaReady", "True")
		i.follow(blockHandOver)
		i.expectPodIsOurs()

		Expect(ofEach(".metadata.uid")).To(Equal(uids))
		Expect(ofEach(".metadata.ownerReferences[*].uid")).To(And(HaveLen(3), HaveEach(string(i.Get(main).GetUID()))))
		Expect(ofEach(".spec.hostnames[*]")).To(ConsistOf("new.example.com"))
		Expect(ofEach(".spec.host")).To(ConsistOf("generated.example.com"))
		Expect(ofEach(".spec.ports[*].protocol")).To(ConsistOf("TCP", "UDP"))
	})

	It("signs in with a token where grafana-operator did", Matrix, func() {
		s := prepareManaged()
		applyOld(s.Env, teamGrafana, oldKubeAuth)
		serveKinds(s.Env, "Grafana")
		Eventually(s.deployment).ShouldNot(BeNil())
		s.startWithJWT()
		expectOldCondition(s.Env, teamGrafana, "GrafanaReady", "True")
		Expect(s.ini()).NotTo(Or(ContainSubstring("operator.grafana.com"), ContainSubstring("grafana-operator")))
	})

	It("gets client settings that an earlier release dropped only when its original is edited", Matrix, func() {
		s := prepareManaged()
		applyOld(s.Env, teamGrafana, "client: {useKubeAuth: true, preferIngress: true}")
		serveKinds(s.Env, "Grafana")
		Eventually(s.deployment).ShouldNot(BeNil())
		s.StopOperator()
		Expect(Kube.Patch(s.Ctx, s.Object(teamGrafana), mergePatch("spec: {client: null, removalGuard: true}"), client.FieldOwner("hashboard-mirror"))).To(Succeed())
		s.StartOperator()
		Eventually(func() string { return s.JSONPath(teamGrafana, "{.spec.removalGuard}") }).Should(BeEmpty())
		Expect(s.JSONPath(teamGrafana, "{.spec.client.*}")).To(BeEmpty())

		patchOld(s.Env, teamGrafana, "spec: {version: 13.0.1}")
		Eventually(func() string { return s.JSONPath(teamGrafana, "{.spec.client.*}") }).Should(Equal("true true"))
	})

	It("reports a failure, but never in place of grafana-operator's success", Matrix, func() {
		env := Prepare(latest)
		spec := fmt.Sprintf("external: {url: %q, apiKey: {name: wrong, key: token}}", env.Grafana.URL())
		env.SetSecret("wrong", map[string]string{"token": "wrong"})
		applyOld(env, Grafana("new"), spec)
		applyOld(env, Grafana("old"), spec)
		patchOldStatus(env, Grafana("old"), "stage: complete, stageStatus: success")
		serveKinds(env, "Grafana")

		Expect(expectOldCondition(env, Grafana("new"), "GrafanaReady", "False", "Unauthorized")).To(And(HaveKeyWithValue("stageStatus", "failed"), HaveKey("lastMessage")))
		Eventually(env.Events).WithArguments(Grafana("old")).Should(HaveLen(2), "the mirror and the original should each have a Warning")
		Expect(getOld(env, Grafana("old")).Object["status"]).To(Equal(map[string]any{"stage": "complete", "stageStatus": "success"}))
	})
}
