package workload

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func grafana(t *testing.T, spec string) *api.Grafana {
	g := &api.Grafana{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "team", UID: "uid"}}
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(spec), &g.Spec)).To(Succeed())
	return g
}

func built(t *testing.T, spec string, in Inputs) (deployment appsv1.Deployment, service corev1.Service) {
	g := NewWithT(t)
	objects, err := Build(grafana(t, spec), in)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.Unmarshal(encode(objects.Deployment), &deployment)).To(Succeed())
	g.Expect(yaml.Unmarshal(encode(objects.Service), &service)).To(Succeed())
	return deployment, service
}

func pod(spec string) string { return "deployment: {spec: {template: {spec: {" + spec + "}}}}" }

func TestOverridesReplaceSelectorsVolumesAndProbeHandlers(t *testing.T) {
	g := NewWithT(t)
	deployment, service := built(t, `
service: {spec: {selector: {own: label}}}
deployment: {spec: {selector: {matchLabels: {app: team}}, template: {spec: {
  securityContext: {$patch: replace, runAsNonRoot: true},
  volumes: [{name: grafana-data, nfs: {server: a, path: /}}],
  containers: [{name: grafana, livenessProbe: {exec: {command: [a]}}, readinessProbe: {periodSeconds: 1}}]}}}}`, Inputs{})
	spec := deployment.Spec.Template.Spec
	g.Expect(service.Spec.Selector).To(Equal(map[string]string{"own": "label"}))
	g.Expect(deployment.Spec.Selector.MatchLabels).To(Equal(map[string]string{"app": "team"}))
	g.Expect(spec.SecurityContext.RunAsUser).To(BeNil())
	g.Expect(spec.Volumes).To(And(HaveLen(4), ContainElement(And(HaveField("Name", dataVolume), HaveField("EmptyDir", BeNil())))))
	g.Expect(spec.Containers[0].LivenessProbe.TCPSocket).To(BeNil())
	g.Expect(spec.Containers[0].ReadinessProbe.HTTPGet).NotTo(BeNil())
}

func TestInvalidOverridesAreReported(t *testing.T) {
	for spec, message := range map[string]string{
		pod("containers: [{name: grafana, $patch: delete}]"):                                      "removes the container",
		pod("containers: [{image: a}]"):                                                           "merge key",
		pod("containers: [{name: [a]}, {name: [a]}]"):                                             "spec.deployment",
		pod("containers: [{name: grafana, env: [{name: GF_SECURITY_ADMIN_PASSWORD, value: a}]}]"): "team-admin-credentials",
		pod("containers: [{name: grafana, env: [{name: GF_SECURITY_ADMIN_USER__FILE}]}]"):         "team-admin-credentials",
		"deployment: {spec: {template: null}}":                                                    "removes the container",
		"service: {spec: {ports: [{name: web, port: 3000}]}}":                                     "port named grafana",
		"ingress: {spec: {host: a}}":                                                              "unknown field",
		"httpRoute: {}":                                                                           "parentRefs",
	} {
		_, err := Build(grafana(t, spec), Inputs{})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(message)), spec)
	}
}

func TestProbesAndTheAddressFollowTheServerSettings(t *testing.T) {
	g := NewWithT(t)
	deployment, service := built(t, "{}", Inputs{Config: Config{"server": {"protocol": "h2", "http_port": "8443"}}})
	container := deployment.Spec.Template.Spec.Containers[0]
	g.Expect(container.Ports[0].ContainerPort).To(BeEquivalentTo(8443))
	g.Expect(container.ReadinessProbe.HTTPGet.Scheme).To(Equal(corev1.URISchemeHTTPS))
	g.Expect(URL(&service)).To(Equal("https://team-service.ns.svc:8443"))
}

func TestTheDatabaseTypeIsReadFromTheEnvironment(t *testing.T) {
	g := NewWithT(t)
	resource := grafana(t, pod("containers: [{name: grafana, envFrom: [{secretRef: {name: db}}]}]"))
	g.Expect(OnSQLite(resource, Inputs{})).To(BeTrue())
	g.Expect(OnSQLite(resource, Inputs{Sources: Sources{PodRefs(resource)[0]: {"GF_DATABASE_URL": []byte("postgres://db")}}})).To(BeFalse())
}

func TestCredentialsAreKeptWithAnyDataThatOutlivesThePod(t *testing.T) {
	owned := func(spec string, config Config) bool {
		g := grafana(t, spec)
		next, _, err := PlanCredentials(g, Inputs{Config: config}, Credentials{}, Admin{}, false, func() string { return "random" })
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return OwnedBy(g, next.Applied) || OwnedBy(g, next.Wanted)
	}
	g := NewWithT(t)
	g.Expect(owned("{}", nil)).To(BeTrue())
	g.Expect(owned("{}", Config{"database": {"type": "mysql"}})).To(BeFalse())
	g.Expect(owned(pod("volumes: [{name: grafana-data, persistentVolumeClaim: {claimName: a}}]"), nil)).To(BeFalse())
}

func TestTheLoginIsInheritedFromTheLatestGrafanaOnAPVC(t *testing.T) {
	applied := func(password string, day int) corev1.Secret {
		return corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)},
			Data:       map[string][]byte{pvcKey: []byte("data"), passwordKey: []byte(password)},
		}
	}
	g := NewWithT(t)
	g.Expect(InheritedAdmin("data", []corev1.Secret{applied("first", 1), applied("third", 3), applied("second", 2)}).Password).To(Equal("third"))

	unmounted := corev1.Secret{Data: map[string][]byte{formerKey: encode(map[string]Admin{"data": {Password: "former"}})}}
	g.Expect(InheritedAdmin("data", []corev1.Secret{unmounted}).Password).To(Equal("former"))
}

func TestLintFindsAnExistingClaimThatKustomizeDidNotRewrite(t *testing.T) {
	g := NewWithT(t)
	lint := func(pvcs ...metav1.ObjectMeta) error {
		return LintPVC(grafana(t, "persistentVolumeClaim: {existingClaim: data}"), pvcs)
	}
	g.Expect(lint(metav1.ObjectMeta{Name: "data-blue"})).To(MatchError(ContainSubstring("only one of the two")))
	g.Expect(lint(metav1.ObjectMeta{Name: "data-blue", Namespace: "ns"})).To(MatchError(ContainSubstring("nameReference")))
	g.Expect(lint(metav1.ObjectMeta{Name: "data-blue"}, metav1.ObjectMeta{Name: "data", Namespace: "ns"})).To(Succeed())
	g.Expect(lint(metav1.ObjectMeta{Name: "data-blue", Namespace: "other"}, metav1.ObjectMeta{Name: "logs"})).To(Succeed())
}
