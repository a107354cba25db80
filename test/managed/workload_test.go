package managed

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

func TestAnEmptySpecRunsARestrictedGrafana(t *testing.T) {
	s := start(t)
	s.Kubectl("", "label", "namespace", s.Namespace, "pod-security.kubernetes.io/enforce=restricted")
	s.run("{}")
	s.Expect(s.dialled.Load()).To(Equal("team-service." + s.Namespace + ".svc:3000"))
	s.Expect(s.Kubectl("", "get", "hbg", "team", "-o", "jsonpath={.spec}")).To(Equal("{}"))

	container := s.pod().Containers[0]
	s.Expect(container.Image).To(MatchRegexp(`^docker.io/grafana/grafana:\d+\.\d+\.\d+$`))
	s.Expect(container.ReadinessProbe.HTTPGet.Path).To(Equal("/api/health"))
	s.Expect(container.LivenessProbe.TCPSocket).NotTo(BeNil())
	s.Expect(container.StartupProbe.FailureThreshold * container.StartupProbe.PeriodSeconds).To(BeNumerically(">=", 600))
	s.Expect(container.VolumeMounts).To(ContainElement(corev1.VolumeMount{Name: "grafana-data", MountPath: "/var/lib/grafana"}))
	s.Expect(s.pod().SecurityContext.FSGroup).NotTo(BeNil())
	s.Expect(s.deployment().ManagedFields).To(ContainElement(And(HaveField("Manager", "hashboard"), HaveField("Operation", metav1.ManagedFieldsOperationApply))))

	admit := func(spec corev1.PodSpec) error {
		return Kube.Create(s.Ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "p"}, Spec: spec}, client.DryRunAll)
	}
	s.Expect(admit(s.pod())).To(Succeed())
	lax := s.pod()
	lax.SecurityContext.RunAsNonRoot = nil
	s.Expect(admit(lax)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
	s.expectQuiet()

	s.Delete(team)
	s.Eventually(s.Kubectl).WithArguments("", "get", "deploy,svc,sa,secret", "-o", "name").ShouldNot(ContainSubstring("team"))
}

func TestOverridesMergeAndGoAway(t *testing.T) {
	s := start(t)
	s.run(`
deployment: {spec: {template: {metadata: {labels: {tier: web}}, spec: {containers: [
  {name: grafana, env: [{name: TZ, value: UTC}], resources: {limits: {cpu: 0.5}}}]}}}}
service: {spec: {ports: [{name: grafana, port: 80}]}}
serviceAccount: {metadata: {annotations: {role: reader}}}
ingress: {spec: {rules: [{host: grafana.example.com}]}}`)
	s.Expect(s.env("TZ")).To(Equal("UTC"))
	s.Expect(s.pod().Containers[0].Env).To(ConsistOf(
		HaveField("Name", "TZ"), HaveField("Name", "GF_SECURITY_ADMIN_USER"), HaveField("Name", "GF_SECURITY_ADMIN_PASSWORD"),
		HaveField("Name", "GF_PLUGINS_PREINSTALL_AUTO_UPDATE"),
	))
	s.Expect(s.deployment().Spec.Template.Labels).To(HaveKey("tier"))
	s.Expect(s.dialled.Load()).To(HaveSuffix(":80"))
	s.Expect(find[corev1.ServiceAccount](s, "team-sa").Annotations).To(HaveKey("role"))
	s.Expect(find[networkingv1.Ingress](s, "team-ingress").Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name).To(Equal("team-service"))
	s.expectQuiet()

	s.Kubectl("", "scale", "deploy/team-deployment", "--replicas=3")
	s.Kubectl("", "annotate", "deploy/team-deployment", "theirs=kept")
	s.expectStorage("^False ReplicasOnSQLite: 3 replicas")
	s.declare("config: {database: {type: postgres}}")
	s.Expect(s.env("TZ")).To(BeEmpty())
	s.Expect(s.deployment().Spec.Template.Labels).NotTo(HaveKey("tier"))
	s.Expect(s.deployment().Spec.Replicas).To(HaveValue(BeEquivalentTo(3)))
	s.Expect(s.deployment().Annotations).To(HaveKey("theirs"))
	s.Expect(find[corev1.Service](s, "team-service").Spec.Ports).To(ConsistOf(HaveField("Port", int32(3000))))
	s.Expect(find[corev1.ServiceAccount](s, "team-sa").Annotations).NotTo(HaveKey("role"))
	s.Expect(find[networkingv1.Ingress](s, "team-ingress")).To(BeNil())
	s.Expect(s.condition(team, api.ConditionStorageReady)).To(BeEmpty())
}

func TestDriftIsCorrectedUnlessSuspended(t *testing.T) {
	s := start(t)
	s.run("version: 12.3.0")
	image := func() string { return s.pod().Containers[0].Image }
	s.Kubectl("", "set", "image", "deploy/team-deployment", "grafana=other")
	s.Eventually(image).Should(HaveSuffix(":12.3.0"))
	s.Kubectl("", "delete", "service/team-service")
	s.Eventually(func() *corev1.Service { return find[corev1.Service](s, "team-service") }).ShouldNot(BeNil())

	s.declare("{version: 13.0.1, suspend: true}")
	s.Expect(s.Ready(team)).To(HavePrefix("Unknown Suspended"))
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
	s.Expect(image()).To(HaveSuffix(":12.3.0"))
}

func TestABrokenSpecIsReportedAndCutsNobodyOff(t *testing.T) {
	s := start(t)
	s.run("{}")
	s.Apply(team, "deployment: {spec: {replicaz: 2}}")
	s.ExpectFailure(team, api.ReasonInvalidSpec, "spec.deployment", "replicaz")
	s.Apply(team, "deployment: {spec: {replicas: -1}}")
	s.ExpectFailure(team, api.ReasonRejected, "spec.replicas")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))

	s.declare("version: nonesuch")
	s.patchStatus(s.deployment(), fmt.Sprintf(`{"observedGeneration":%d,"replicas":2,"conditions":[{"type":"Progressing","status":"False","message":"timed out"}]}`, s.generation()))
	s.ExpectFailure(team, api.ReasonRolloutFailed, "timed out")
}

func TestFieldsThatWouldDoNothingAreRefused(t *testing.T) {
	s := prepare(t)
	for spec, message := range map[string]string{
		"{external: {url: 'http://127.0.0.1', apiKey: {name: a, key: b}}, version: '1'}": "the operator runs nothing",
		"persistentVolumeClaim: {existingClaim: a, retentionPolicy: Delete}":             "only mounted",
		"persistentVolumeClaim: {replaceClaimUID: 'true'}":                               "replaceClaimUID",
		"persistentVolumeClaim: {spec: {resources: {requests: {storage: '1e9999'}}}}":    "such as 20Gi",
		"configFrom: [{}]":         "exactly one",
		"plugins: [{name: 'a,b'}]": "plugins[0].name",
		"plugins: [{name: a, version: '1.0.0@https://example.com/a.zip'}]": "plugins[0].version",
	} {
		s.Expect(s.TryApply(team, spec)).To(MatchError(ContainSubstring(message)), spec)
	}
	s.Expect(s.TryApply(Grafana("a.b"), "{}")).To(MatchError(ContainSubstring("Service")))
}

// rival stands for another operator's resource.
func (s *site) rival() []metav1.OwnerReference {
	s.SetConfigMap("rival", nil, nil)
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "rival", UID: s.ConfigMap("rival").UID, Controller: new(true)}}
}

func TestObjectsOfOthersAreNeverWritten(t *testing.T) {
	s := start(t)
	theirs := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "team-service", OwnerReferences: s.rival()},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "grafana", Port: 3000}}},
	}
	s.Create(theirs)
	s.Apply(team, "{}")
	s.ExpectFailure(team, api.ReasonOtherOwner, "Service team-service", "ConfigMap rival")
	s.Expect(find[corev1.Service](s, "team-service").ResourceVersion).To(Equal(theirs.ResourceVersion))
	s.Expect(s.deployment()).To(BeNil())

	s.Kubectl("", "delete", "configmap/rival", "--cascade=orphan")
	s.ExpectFailure(team, api.ReasonNotOwned, "label service team-service hashboard.dev/grafana=team")
	s.Expect(s.dialled.Load()).To(BeNil())
	s.Kubectl("", "label", "service", "team-service", "hashboard.dev/grafana=team")
	s.Eventually(s.deployment).ShouldNot(BeNil())
}

func TestDashboardsWaitForThePodAndRefillAnEmptyOne(t *testing.T) {
	s := prepare(t)
	s.Options.ProbeInterval = time.Hour // so that only the rollout can tell of the new pod
	s.StartOperator()
	s.declare("{}")
	s.ExpectFailure(s.Apply(Dashboard("shop"), Inline("shop", "Shop")), api.ReasonProgressing, "waiting for Grafana")
	s.Expect(s.dialled.Load()).To(BeNil())
	s.startEmpty()
	s.ExpectTitle("shop", "Shop")

	s.declare("version: 13.0.1")
	s.ExpectFailure(team, api.ReasonProgressing)
	s.startEmpty()
	s.ExpectTitle("shop", "Shop")
}

func TestHTTPRouteWithAndWithoutItsCRD(t *testing.T) {
	s := start(t)
	s.run("{}")
	s.Apply(team, "httpRoute: {spec: {parentRefs: [{name: edge}]}}")
	s.ExpectFailure(team, api.ReasonUnsupported, "Gateway API")

	s.Kubectl("", "apply", "-f", "testdata/httproutes.yaml")
	s.ExpectReady(team)
	s.Expect(s.Kubectl("", "get", "httproute/team-httproute", "-o", "jsonpath={.spec.rules[0].backendRefs[0]}")).
		To(MatchJSON(`{"name": "team-service", "port": 3000, "weight": 1}`))
	s.expectQuiet()
	s.Apply(team, "httpRoute: {spec: {parentRefs: [{name: edge}], hostname: a}}")
	s.ExpectFailure(team, api.ReasonRejected, "hostname")
	s.declare("{}")
	s.Expect(s.Kubectl("", "get", "httproutes", "-o", "name")).To(BeEmpty())
}

func TestRolesAloneAreEnough(t *testing.T) {
	s := prepare(t)
	s.Kubectl("", "create", "serviceaccount", "limited")
	s.Kubectl("", "create", "rolebinding", "limited", "--clusterrole=hashboard", "--serviceaccount="+s.Namespace+":limited")
	credentials, _, err := Cluster.ServiceAccountConfig(s.Namespace, "limited")
	s.Expect(err).NotTo(HaveOccurred())
	s.StartOperatorAs(credentials)
	s.runOnVolume(true, "")
	s.declare(s.storage("2Gi", ""))
	s.expectStorage("^False Resizing")
	s.Expect(s.Log()).NotTo(ContainSubstring("forbidden"))
}

func TestTheExampleWorksUnderAPrefixAndASuffix(t *testing.T) {
	s := start(t)
	for overlay, name := range map[string]string{"staging": "%s-staging", "production": "production-%s"} {
		s.Kubectl("", "apply", "-k", filepath.Join(cluster.Root(), "examples", "managed", overlay))
		generated := fmt.Sprintf(name, "team")
		for grafana, claim := range map[string]string{generated: generated + "-pvc", fmt.Sprintf(name, "archive"): fmt.Sprintf(name, "archive-data")} {
			s.ExpectFailure(Grafana(grafana), api.ReasonProgressing, "waiting for the pod")
			s.Expect(mountedBy(find[appsv1.Deployment](s, grafana+"-deployment"))).To(Equal(claim))
			s.Expect(find[corev1.PersistentVolumeClaim](s, claim)).NotTo(BeNil())
		}
		s.Expect(string(s.secret(generated + "-ini").Data["grafana.ini"])).To(ContainSubstring("default_theme = light"))
	}
}
