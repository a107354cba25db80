package specs

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A managed Grafana whose objects a webhook refuses", Label("managed"), func() {
	It("reports the webhook, and retries", func() {
		s := startManaged()
		removeWebhook := s.intercept("deployments", closedPort)
		s.Apply(teamGrafana, "{}")
		s.ExpectFailure(teamGrafana, api.ReasonKubernetesError, "Deployment team-deployment", "guard.example.com", "connection refused")
		s.ExpectEvent(teamGrafana, "^Warning KubernetesError: .*guard.example.com")
		Expect(s.Ready(teamGrafana)).NotTo(ContainSubstring("127.0.0.1"))
		s.expectRetries("/deployments/team-deployment")

		removeWebhook()
		Eventually(s.deployment).ShouldNot(BeNil())
		s.startEmpty()
	})

	It("still gets dashboards while its rollout is blocked", func() {
		s := startManaged()
		s.run("{}")
		s.StopOperator()
		s.intercept("deployments", closedPort)
		s.Apply(teamGrafana, "version: 12.0.0")
		s.StartOperator()
		s.ExpectFailure(teamGrafana, api.ReasonKubernetesError, "guard.example.com")
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
	})

	Describe("writes its status once, though each refusal names its request", func() {
		for code, reason := range map[int32]string{
			http.StatusNotFound: api.ReasonKubernetesError, http.StatusConflict: api.ReasonKubernetesError, http.StatusForbidden: api.ReasonRejected,
		} {
			It("given "+http.StatusText(int(code)), func() {
				s := startManaged()
				s.intercept("deployments", s.refusing(code))
				s.Apply(teamGrafana, "{}")
				s.ExpectFailure(teamGrafana, reason, "no policy")
				s.ExpectEvent(teamGrafana, "^Warning "+reason+": .*no policy")
				s.expectRetries("/deployments/team-deployment")
			})
		}
	})

	It("reports in an Event if its status can't be written", func() {
		s := startManaged()
		removeWebhook := s.intercept("grafanas/status", s.refusing(http.StatusNotFound))
		s.Apply(teamGrafana, "service: {spec: {type: Nonesuch}}")
		s.ExpectEvent(teamGrafana, "^Warning KubernetesError: .*status.*no policy")
		s.ExpectEvent(teamGrafana, "^Warning Rejected: .*Nonesuch")
		s.expectRetries("/grafanas/team/status")
		removeWebhook()
		s.ExpectFailure(teamGrafana, api.ReasonRejected, "Nonesuch")
	})

	It("doesn't change a password that can't be recorded", func() {
		s := startManaged()
		s.run("{}")
		first := s.Grafana.CurrentPassword()
		removeWebhook := s.intercept("secrets", closedPort)
		s.wantPassword("second-password")
		s.ExpectFailure(teamGrafana, api.ReasonKubernetesError, "guard.example.com")
		Expect(s.Grafana.CurrentPassword()).To(Equal(first))
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))

		removeWebhook()
		s.ExpectReady(teamGrafana)
		Expect(s.Grafana.CurrentPassword()).To(Equal("second-password"))
	})

	It("doesn't call a PVC pending that can't be created", func() {
		s := startManaged()
		s.intercept("persistentvolumeclaims", closedPort)
		s.Apply(teamGrafana, "persistentVolumeClaim: {}")
		s.ExpectFailure(teamGrafana, api.ReasonKubernetesError, "claim team-pvc")
		Expect(s.condition(teamGrafana, api.ConditionStorageReady)).To(BeEmpty())
	})

	It("names a layer that can't be unlabelled", func() {
		s := startManaged()
		layer := func(name string) {
			s.SetConfigMap(name, map[string]string{"settings": "team"}, map[string]string{"values.yaml": "smtp: {enabled: true}"})
		}
		layer("settings-mmmmmmmmmm")
		s.run("configFrom: [{configMapSelector: {matchLabels: {settings: team}, superseded: Unlabel}}]")
		removeWebhook := s.intercept("configmaps", closedPort)
		layer("settings-tttttttttt")
		s.ExpectReady(teamGrafana, "settings-mmmmmmmmmm could not be unlabelled")
		s.expectRetries("/configmaps/settings-mmmmmmmmmm")

		removeWebhook()
		Eventually(s.Ready).WithArguments(teamGrafana).Should(And(HavePrefix("True"), Not(ContainSubstring("unlabelled"))))
	})
})

// closedPort is a webhook that nothing listens for. No test is ever given port 1.
var closedPort = registrationv1.WebhookClientConfig{URL: new("https://127.0.0.1:1")}

// refusing starts a webhook that refuses everything with this code, and names the request's uid as it does.
func (s *managedEnv) refusing(code int32) registrationv1.WebhookClientConfig {
	server := httptest.NewTLSServer(http.HandlerFunc(func(env http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(env, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Result: &metav1.Status{Code: code, Message: "no policy for " + string(review.Request.UID)},
		}
		_ = json.NewEncoder(env).Encode(review)
	}))
	DeferCleanup(server.Close)
	return registrationv1.WebhookClientConfig{
		URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	}
}

// intercept sends the operator's writes of one resource in this namespace to a webhook, until remove is called.
func (s *managedEnv) intercept(resource string, webhook registrationv1.WebhookClientConfig) (remove func()) {
	GinkgoHelper()
	configuration := &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.Namespace},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "guard.example.com", ClientConfig: webhook,
			AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
			MatchConditions: []registrationv1.MatchCondition{{
				Name: "operator", Expression: "request.userInfo.username.endsWith(':hashboard') || request.name == 'canary'",
			}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource, "podtemplates"}},
			}},
		}},
	}
	Expect(Kube.Create(s.Ctx, configuration)).To(Succeed())
	remove = func() { Expect(client.IgnoreNotFound(Kube.Delete(s.Ctx, configuration))).To(Succeed()) }
	DeferCleanup(remove)

	// The API server takes a moment to load the webhook. A dry run on a kind that nothing else uses shows when it has.
	Eventually(func() error {
		return Kube.Create(s.Ctx, &corev1.PodTemplate{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "canary"},
			Template:   corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}},
		}, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("guard.example.com")))
	return remove
}

// expectRetries requires that a write is tried again after a pause, and that the status is not written meanwhile.
func (s *managedEnv) expectRetries(pathSuffix string) {
	GinkgoHelper()
	s.ResetRequests()
	started, version := time.Now(), getObject[api.Grafana](s, "team").ResourceVersion
	Eventually(func() int {
		return strings.Count(strings.Join(s.Writes(), "\n")+"\n", pathSuffix+"\n")
	}).Should(BeNumerically(">=", 5))
	Expect(time.Since(started)).To(BeNumerically(">", 500*time.Millisecond))
	Expect(getObject[api.Grafana](s, "team").ResourceVersion).To(Equal(version))
}
