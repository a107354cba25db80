package specs

import (
	"context"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

// tlsFront stands for an ingress controller. Port 443 of every host leads to it, and no name is ever resolved.
type tlsFront struct {
	*managedEnv
	server *httptest.Server
}

func (f tlsFront) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasSuffix(address, ":443") {
		return f.managedEnv.DialContext(ctx, network, address)
	}
	f.dialled.Store(address)
	return new(net.Dialer).DialContext(ctx, network, f.server.Listener.Addr().String())
}

// startBehindTLS puts the certificate of the front, which is for example.com, in the Secret "ca".
func startBehindTLS() *managedEnv {
	s := prepareManaged()
	front := tlsFront{s, httptest.NewTLSServer(s.Grafana)}
	DeferCleanup(front.server.Close)
	s.SetSecret("ca", map[string]string{"ca.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.server.Certificate().Raw}))})
	s.Options.ServiceDialer = front
	s.StartOperator()
	return s
}

var _ = Describe("The network of a managed Grafana", Label("managed"), func() {
	const (
		preferIngress = "client: {preferIngress: true, tls: {certSecretRef: {name: ca}}}\n"
		onPostgres    = "config: {database: {type: postgres}}\n"
		twoReplicas   = onPostgres + "deployment: {spec: {replicas: 2}}"
		peers         = "GF_UNIFIED_ALERTING_HA_PEERS"
	)

	It("has a Route on OpenShift, which keeps its generated host", Matrix, func() {
		s := startBehindTLS()
		s.run("{}")
		s.Apply(teamGrafana, "route: {}")
		s.ExpectFailure(teamGrafana, api.ReasonUnsupported, "OpenShift")

		By("leaving someone else's alone")
		s.declare("{}")
		s.Kubectl("", "apply", "-f", "testdata/routes.yaml")
		s.Kubectl("", "wait", "--for=condition=Established", "-f", "testdata/routes.yaml")
		s.Kubectl("{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: team-route}, spec: {to: {name: theirs}}}", "create", "-f", "-")
		route := func(path string) string { return s.Kubectl("", "get", "route/team-route", "-o", "jsonpath={"+path+"}") }
		s.Apply(teamGrafana, "route: {}")
		s.ExpectFailure(teamGrafana, api.ReasonNotOwned, "Route team-route")
		s.declare("{}")
		Expect(route(".spec.to.name")).To(Equal("theirs"))
		s.Kubectl("", "delete", "route/team-route")

		By("keeping what OpenShift has filled in")
		s.ExpectReady(s.Apply(teamGrafana, "route: {}"))
		Expect(route(".spec")).To(MatchJSON(`{"to": {"kind": "Service", "name": "team-service", "weight": 100},
			"port": {"targetPort": "grafana"}, "tls": {"termination": "edge"}, "wildcardPolicy": "None"}`))
		s.Kubectl("", "patch", "route/team-route", "--type=merge", "-p", `{"spec": {"host": "example.com"},
			"status": {"ingress": [{"host": "example.com", "conditions": [{"type": "Admitted", "status": "True"}]}]}}`)
		s.ExpectReady(s.Apply(teamGrafana, preferIngress+"route: {metadata: {labels: {router: public}}, spec: {host: ''}}"))
		Expect(route(".metadata.labels.router") + " " + route(".spec.host")).To(Equal("public example.com"))
		Expect(s.dialled.Load()).To(Equal("example.com:443"))
		s.expectQuiet()

		s.Apply(teamGrafana, "route: {spec: {hostname: a}}")
		s.ExpectFailure(teamGrafana, api.ReasonRejected, "hostname")
		s.declare("{}")
		Expect(s.Kubectl("", "get", "routes", "-o", "name")).To(BeEmpty())
	})

	It("is reached through its Ingress once that is admitted and has TLS", func() {
		s := startBehindTLS()
		s.run(preferIngress + "ingress: {spec: {rules: [{host: example.com}]}}")
		Expect(s.Ready(teamGrafana)).To(ContainSubstring("Ingress team-ingress has not been admitted"))
		s.patchStatus(getObject[networkingv1.Ingress](s, "team-ingress"), `{"loadBalancer": {"ingress": [{"hostname": "edge.example.com"}]}}`)
		Eventually(s.Ready).WithArguments(teamGrafana).Should(And(HavePrefix("True"), ContainSubstring("clear text")))
		Expect(s.dialled.Load()).To(HavePrefix("team-service."))

		s.ExpectReady(s.Apply(teamGrafana, preferIngress+"ingress: {spec: {rules: [{host: example.com}], tls: [{hosts: [example.com]}]}}"))
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
		Expect(s.Ready(teamGrafana)).To(HaveSuffix("it is reached at https://example.com"))
		Expect(s.dialled.Load()).To(Equal("example.com:443"))
	})

	It("lets several replicas share their notifications", Matrix, func() {
		s := startManaged()
		s.run(onPostgres)
		Expect(getObject[corev1.Service](s, "team-alerting")).To(BeNil())

		By("restarting no pod for an autoscaler")
		template := s.deployment().Spec.Template
		s.Kubectl("", "scale", "deploy/team-deployment", "--replicas=2")
		s.finishRollout("team")
		Eventually(s.Ready).WithArguments(teamGrafana).Should(And(HavePrefix("True"), ContainSubstring("each replica sends every notification")))
		Expect(s.deployment().Spec.Template).To(Equal(template))

		s.run(twoReplicas)
		Expect(s.Ready(teamGrafana)).NotTo(ContainSubstring("each replica"))
		Expect(s.env(peers)).To(Equal("team-alerting." + s.Namespace + ".svc:9094"))
		Expect(getObject[corev1.Service](s, "team-alerting").Spec).To(And(
			HaveField("ClusterIP", "None"), HaveField("Selector", Equal(s.deployment().Spec.Selector.MatchLabels))))
		Expect(s.dialled.Load()).To(HavePrefix("team-service."))
		s.expectQuiet()

		s.Kubectl("", "delete", "service/team-alerting")
		Eventually(func() *corev1.Service { return getObject[corev1.Service](s, "team-alerting") }).ShouldNot(BeNil())
	})

	It("uses an alerting Service that a user has declared, and leaves it as it is", Matrix, func() {
		s := startManaged()
		theirs := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "team-alerting"},
			Spec:       corev1.ServiceSpec{ClusterIP: "None", Selector: map[string]string{"app": "team"}},
		}
		s.Create(theirs)
		s.run(twoReplicas)
		s.run("{}")
		Expect(getObject[corev1.Service](s, "team-alerting").ResourceVersion).To(Equal(theirs.ResourceVersion))

		s.run(twoReplicas)
		s.Kubectl("", "delete", "service/team-alerting")
		Eventually(func() *corev1.Service { return getObject[corev1.Service](s, "team-alerting") }).ShouldNot(BeNil())
	})
})
