package specs

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A managed Grafana", Label("managed"), func() {
	It("gets its Service and Ingress while its pod waits for a certificate that is made from them", func() {
		s := startManaged()
		s.Apply(teamGrafana, `
service: {metadata: {annotations: {service.beta.openshift.io/serving-cert-secret-name: tls}}}
ingress: {spec: {rules: [{host: grafana.example.com}]}}
deployment: {spec: {template: {spec: {volumes: [{name: tls, secret: {secretName: tls}}]}}}}`)
		s.ExpectFailure(teamGrafana, api.ReasonSourceNotFound, "Secret tls")
		Expect(getObject[corev1.Service](s, "team-service").Annotations).To(HaveKey("service.beta.openshift.io/serving-cert-secret-name"))
		Expect(getObject[networkingv1.Ingress](s, "team-ingress")).NotTo(BeNil())
		Expect(s.deployment()).To(BeNil())

		s.SetSecret("tls", map[string]string{"tls.crt": "issued"})
		Eventually(s.deployment).ShouldNot(BeNil())
		s.startEmpty()
	})

	It("runs under restricted Pod Security from an empty spec", func() {
		s := startManaged()
		s.Kubectl("", "label", "namespace", s.Namespace, "pod-security.kubernetes.io/enforce=restricted")
		s.run("{}")
		Expect(s.dialled.Load()).To(Equal("team-service." + s.Namespace + ".svc:3000"))
		Expect(s.JSONPath(teamGrafana, "{.spec}")).To(Equal("{}"))

		container := s.pod().Containers[0]
		Expect(container.Image).To(MatchRegexp(`^docker.io/grafana/grafana:\d+\.\d+\.\d+$`))
		Expect(container.ReadinessProbe.HTTPGet.Path).To(Equal("/api/health"))
		Expect(container.LivenessProbe.TCPSocket).NotTo(BeNil())
		Expect(container.StartupProbe.FailureThreshold * container.StartupProbe.PeriodSeconds).To(BeNumerically(">=", 600))
		Expect(container.VolumeMounts).To(ContainElement(corev1.VolumeMount{Name: "grafana-data", MountPath: "/var/lib/grafana"}))
		Expect(s.pod().SecurityContext.FSGroup).NotTo(BeNil())
		Expect(s.deployment().ManagedFields).To(ContainElement(And(HaveField("Manager", "hashboard"), HaveField("Operation", metav1.ManagedFieldsOperationApply))))

		admit := func(spec corev1.PodSpec) error {
			return Kube.Create(s.Ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "p"}, Spec: spec}, client.DryRunAll)
		}
		Expect(admit(s.pod())).To(Succeed())
		lax := s.pod()
		lax.SecurityContext.RunAsNonRoot = nil
		Expect(admit(lax)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
		s.expectQuiet()

		s.Delete(teamGrafana)
		Eventually(s.workloadObjects).WithPolling(200 * time.Millisecond).ShouldNot(ContainElement(HaveField("Name", ContainSubstring("team"))))
	})

	It("merges overrides into its objects, and drops them again", func() {
		s := startManaged()
		s.run(`
deployment: {spec: {template: {metadata: {labels: {tier: web}}, spec: {containers: [
  {name: grafana, env: [{name: TZ, value: UTC}], resources: {limits: {cpu: 0.5}}}]}}}}
service: {spec: {ports: [{name: grafana, port: 80}]}}
serviceAccount: {metadata: {annotations: {role: reader}}}
ingress: {spec: {rules: [{host: grafana.example.com}]}}`)
		Expect(s.env("TZ")).To(Equal("UTC"))
		Expect(s.pod().Containers[0].Env).To(ConsistOf(
			HaveField("Name", "TZ"), HaveField("Name", "GF_SECURITY_ADMIN_USER"), HaveField("Name", "GF_SECURITY_ADMIN_PASSWORD"),
			HaveField("Name", "GF_PLUGINS_PREINSTALL_AUTO_UPDATE"),
		))
		Expect(s.deployment().Spec.Template.Labels).To(HaveKey("tier"))
		Expect(s.dialled.Load()).To(HaveSuffix(":80"))
		Expect(getObject[corev1.ServiceAccount](s, "team-sa").Annotations).To(HaveKey("role"))
		Expect(getObject[networkingv1.Ingress](s, "team-ingress").Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name).To(Equal("team-service"))
		s.expectQuiet()

		s.Kubectl("", "scale", "deploy/team-deployment", "--replicas=3")
		s.Kubectl("", "annotate", "deploy/team-deployment", "theirs=kept")
		s.expectStorage("^False ReplicasOnSQLite: 3 replicas")
		s.declare("config: {database: {type: postgres}}")
		Expect(s.env("TZ")).To(BeEmpty())
		Expect(s.deployment().Spec.Template.Labels).NotTo(HaveKey("tier"))
		Expect(s.deployment().Spec.Replicas).To(HaveValue(BeEquivalentTo(3)))
		Expect(s.deployment().Annotations).To(HaveKey("theirs"))
		Expect(getObject[corev1.Service](s, "team-service").Spec.Ports).To(ConsistOf(HaveField("Port", int32(3000))))
		Expect(getObject[corev1.ServiceAccount](s, "team-sa").Annotations).NotTo(HaveKey("role"))
		Expect(getObject[networkingv1.Ingress](s, "team-ingress")).To(BeNil())
		Expect(s.condition(teamGrafana, api.ConditionStorageReady)).To(BeEmpty())
	})

	It("has an HTTPRoute once the Gateway API is installed", func() {
		s := startManaged()
		s.run("{}")
		s.Apply(teamGrafana, "httpRoute: {spec: {parentRefs: [{name: edge}]}}")
		s.ExpectFailure(teamGrafana, api.ReasonUnsupported, "Gateway API")

		s.Kubectl("", "apply", "-f", "testdata/httproutes.yaml")
		s.ExpectReady(teamGrafana)
		Expect(s.Kubectl("", "get", "httproute/team-httproute", "-o", "jsonpath={.spec.rules[0].backendRefs[0]}")).
			To(MatchJSON(`{"name": "team-service", "port": 3000, "weight": 1}`))
		s.expectQuiet()
		s.Apply(teamGrafana, "httpRoute: {spec: {parentRefs: [{name: edge}], hostname: a}}")
		s.ExpectFailure(teamGrafana, api.ReasonRejected, "hostname")
		s.declare("{}")
		Expect(s.Kubectl("", "get", "httproutes", "-o", "name")).To(BeEmpty())
	})

	It("corrects drift of its objects unless it is suspended", func() {
		s := startManaged()
		s.run("version: 12.3.0")
		image := func() string { return s.pod().Containers[0].Image }
		s.Kubectl("", "set", "image", "deploy/team-deployment", "grafana=other")
		Eventually(image).Should(HaveSuffix(":12.3.0"))
		s.Kubectl("", "delete", "service/team-service")
		Eventually(func() *corev1.Service { return getObject[corev1.Service](s, "team-service") }).ShouldNot(BeNil())

		s.declare("{version: 13.0.1, suspend: true}")
		Expect(s.Ready(teamGrafana)).To(HavePrefix("Unknown Suspended"))
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
		Expect(image()).To(HaveSuffix(":12.3.0"))
	})

	It("reports a broken spec, and still gets dashboards", func() {
		s := startManaged()
		s.run("{}")
		s.Apply(teamGrafana, "deployment: {spec: {replicaz: 2}}")
		s.ExpectFailure(teamGrafana, api.ReasonInvalidSpec, "spec.deployment", "replicaz")
		s.Apply(teamGrafana, "deployment: {spec: {replicas: -1}}")
		s.ExpectFailure(teamGrafana, api.ReasonRejected, "spec.replicas")
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))

		s.declare("version: nonesuch")
		s.patchStatus(s.deployment(), fmt.Sprintf(`{"observedGeneration":%d,"replicas":2,"conditions":[{"type":"Progressing","status":"False","message":"timed out"}]}`, s.generation()))
		s.ExpectFailure(teamGrafana, api.ReasonRolloutFailed, "timed out")
	})

	It("refuses fields that would have no effect", func() {
		s := prepareManaged()
		for spec, message := range map[string]string{
			"{external: {url: 'http://127.0.0.1', apiKey: {name: a, key: b}}, version: '1'}": "the operator runs nothing",
			"persistentVolumeClaim: {existingClaim: a, retentionPolicy: Delete}":             "only mounted",
			"persistentVolumeClaim: {replaceClaimUID: 'true'}":                               "replaceClaimUID",
			"persistentVolumeClaim: {spec: {resources: {requests: {storage: '1e9999'}}}}":    "such as 20Gi",
			"configFrom: [{}]":         "exactly one",
			"plugins: [{name: 'a,b'}]": "plugins[0].name",
			"plugins: [{name: a, version: '1.0.0@https://example.com/a.zip'}]": "plugins[0].version",
		} {
			Expect(s.TryApply(teamGrafana, spec)).To(MatchError(ContainSubstring(message)), spec)
		}
		Expect(s.TryApply(Grafana("a.b"), "{}")).To(MatchError(ContainSubstring("Service")))
	})

	It("never writes to objects of others", func() {
		s := startManaged()
		theirs := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "team-service", OwnerReferences: s.rival()},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "grafana", Port: 3000}}},
		}
		s.Create(theirs)
		s.Apply(teamGrafana, "{}")
		s.ExpectFailure(teamGrafana, api.ReasonOtherOwner, "Service team-service", "ConfigMap rival")
		Expect(getObject[corev1.Service](s, "team-service").ResourceVersion).To(Equal(theirs.ResourceVersion))
		Expect(s.deployment()).To(BeNil())

		s.Kubectl("", "delete", "configmap/rival", "--cascade=orphan")
		s.ExpectFailure(teamGrafana, api.ReasonNotOwned, "label service team-service hashboard.dev/grafana=team")
		Expect(s.dialled.Load()).To(BeNil())
		s.Kubectl("", "label", "service", "team-service", "hashboard.dev/grafana=team")
		Eventually(s.deployment).ShouldNot(BeNil())
	})

	It("makes dashboards wait for its pod, and refills an empty one", func() {
		s := prepareManaged()
		s.Options.ProbeInterval = time.Hour // so that only the rollout can tell of the new pod
		s.StartOperator()
		s.declare("{}")
		s.ExpectFailure(s.Apply(Dashboard("shop"), Inline("shop", "Shop")), api.ReasonProgressing, "waiting for Grafana")
		Expect(s.dialled.Load()).To(BeNil())
		s.startEmpty()
		s.ExpectTitle("shop", "Shop")

		s.declare("version: 13.0.1")
		s.ExpectFailure(teamGrafana, api.ReasonProgressing)
		s.startEmpty()
		s.ExpectTitle("shop", "Shop")
	})

	It("gets dashboards from another shard", func() {
		s := prepareManaged()
		s.Shard("!shard")
		blue := s.Shard("shard=blue")
		s.run("{}")
		s.Kubectl(`{"apiVersion": "hashboard.dev/v1beta1", "kind": "GrafanaDashboard", "metadata": {"name": "shop", "labels": {"shard": "blue"}},
		"spec": {"json": "{\"uid\": \"shop\", \"title\": \"A\"}"}}`, "apply", "-f", "-")
		s.ExpectReady(Dashboard("shop"))

		s.startEmpty()
		s.ExpectTitle("shop", "A")
		Expect(blue.KubeRequests()).To(HaveEach(Or(HavePrefix("GET"), ContainSubstring("/grafanadashboards/"), ContainSubstring("/events"))))
	})

	It("needs only Roles", func() {
		s := prepareManaged()
		s.Kubectl("", "create", "serviceaccount", "limited")
		s.Kubectl("", "create", "rolebinding", "limited", "--clusterrole=hashboard", "--serviceaccount="+s.Namespace+":limited")
		credentials, _, err := Cluster.ServiceAccountConfig(s.Namespace, "limited")
		Expect(err).NotTo(HaveOccurred())
		s.StartOperatorAs(credentials)
		s.runOnVolume(true, "")
		s.declare(s.storage("2Gi", ""))
		s.expectStorage("^False Resizing")
		Expect(s.Log()).NotTo(ContainSubstring("forbidden"))
	})

	It("reports a Deployment that can't be read, and stays in use", func() {
		s := prepareManaged()
		var shipped rbacv1.ClusterRole
		Expect(Kube.Get(s.Ctx, client.ObjectKey{Name: "hashboard"}, &shipped)).To(Succeed())
		role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "limited"}, Rules: shipped.DeepCopy().Rules}
		s.Create(role)
		s.Kubectl("", "create", "serviceaccount", "limited")
		s.Kubectl("", "create", "rolebinding", "limited", "--role=limited", "--serviceaccount="+s.Namespace+":limited")
		credentials, _, err := Cluster.ServiceAccountConfig(s.Namespace, "limited")
		Expect(err).NotTo(HaveOccurred())
		s.Options.ResyncPeriod = s.Options.ProbeInterval
		s.StartOperatorAs(credentials)
		s.SetConfigMap("settings-mmmmmmmmmm", map[string]string{"settings": "team"}, map[string]string{"values.yaml": "smtp: {enabled: true}"})
		s.run("configFrom: [{configMapSelector: {matchLabels: {settings: team}}}]")
		choices := s.ExpectReady(teamGrafana).Choices
		Expect(choices).To(HaveLen(1))

		for i, rule := range role.Rules {
			if slices.Contains(rule.Resources, "deployments") {
				role.Rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "get" })
			}
		}
		Expect(Kube.Update(s.Ctx, role)).To(Succeed())
		Expect(s.ExpectFailure(teamGrafana, api.ReasonKubernetesError, "team-deployment", "forbidden").Choices).To(Equal(choices))
		shop := s.Apply(Dashboard("shop"), Inline("shop", "A"))
		s.ExpectReady(shop)

		// A new operator has no connection to keep.
		s.StopOperator()
		s.StartOperatorAs(credentials)
		s.ExpectFailure(s.Apply(shop, Inline("shop", "B")), api.ReasonKubernetesError, "team-deployment")

		role.Rules = shipped.Rules
		Expect(Kube.Update(s.Ctx, role)).To(Succeed())
		s.ExpectReady(teamGrafana)
		s.ExpectTitle("shop", "B")
	})

	It("works as in the example under a name prefix and a name suffix", func() {
		s := startManaged()
		for overlay, name := range map[string]string{"staging": "%s-staging", "production": "production-%s"} {
			s.Kubectl("", "apply", "-k", filepath.Join(cluster.Root(), "examples", "managed", overlay))
			generated := fmt.Sprintf(name, "team")
			for grafana, claim := range map[string]string{generated: generated + "-pvc", fmt.Sprintf(name, "archive"): fmt.Sprintf(name, "archive-data")} {
				s.ExpectFailure(Grafana(grafana), api.ReasonProgressing, "waiting for the pod")
				Expect(mountedBy(getObject[appsv1.Deployment](s, grafana+"-deployment"))).To(Equal(claim))
				Expect(getObject[corev1.PersistentVolumeClaim](s, claim)).NotTo(BeNil())
			}
			Expect(string(s.secret(generated + "-ini").Data["grafana.ini"])).To(ContainSubstring("default_theme = light"))
		}
	})
})

// rival stands for another operator's resource.
func (s *managedEnv) rival() []metav1.OwnerReference {
	s.SetConfigMap("rival", nil, nil)
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "rival", UID: s.ConfigMap("rival").UID, Controller: new(true)}}
}
