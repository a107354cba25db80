package managed

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

// closedPort is a webhook that nothing listens for. No test is ever given port 1.
var closedPort = registrationv1.WebhookClientConfig{URL: new("https://127.0.0.1:1")}

// refusing starts a webhook that refuses everything with this code, and names the request's uid as it does.
func (s *site) refusing(code int32) registrationv1.WebhookClientConfig {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Result: &metav1.Status{Code: code, Message: "no policy for " + string(review.Request.UID)},
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.T.Cleanup(server.Close)
	return registrationv1.WebhookClientConfig{
		URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	}
}

// intercept sends the operator's writes of one resource in this namespace to a webhook, until remove is called.
func (s *site) intercept(resource string, webhook registrationv1.WebhookClientConfig) (remove func()) {
	s.T.Helper()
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
	s.Expect(Kube.Create(s.Ctx, configuration)).To(Succeed())
	remove = func() { s.Expect(client.IgnoreNotFound(Kube.Delete(s.Ctx, configuration))).To(Succeed()) }
	s.T.Cleanup(remove)

	// The API server takes a moment to load the webhook. A dry run on a kind that nothing else uses shows when it has.
	s.Eventually(func() error {
		return Kube.Create(s.Ctx, &corev1.PodTemplate{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "canary"},
			Template:   corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}},
		}, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("guard.example.com")))
	return remove
}

// expectRetries requires that a write is tried again after a pause, and that the status is not written meanwhile.
func (s *site) expectRetries(pathSuffix string) {
	s.T.Helper()
	s.ResetRequests()
	started, version := time.Now(), find[api.Grafana](s, "team").ResourceVersion
	s.Eventually(func() int {
		return strings.Count(strings.Join(s.Writes(), "\n")+"\n", pathSuffix+"\n")
	}).Should(BeNumerically(">=", 5))
	s.Expect(time.Since(started)).To(BeNumerically(">", 500*time.Millisecond))
	s.Expect(find[api.Grafana](s, "team").ResourceVersion).To(Equal(version))
}

func TestABrokenWebhookIsReportedOnANewGrafana(t *testing.T) {
	s := start(t)
	mend := s.intercept("deployments", closedPort)
	s.Apply(team, "{}")
	s.ExpectFailure(team, api.ReasonKubernetesError, "Deployment team-deployment", "guard.example.com", "connection refused")
	s.ExpectEvent(team, "^Warning KubernetesError: .*guard.example.com")
	s.Expect(s.Ready(team)).NotTo(ContainSubstring("127.0.0.1"))
	s.expectRetries("/deployments/team-deployment")

	mend()
	s.Eventually(s.deployment).ShouldNot(BeNil())
	s.startEmpty()
}

func TestDashboardsReachAPodWhoseRolloutAWebhookBlocks(t *testing.T) {
	s := start(t)
	s.run("{}")
	s.StopOperator()
	s.intercept("deployments", closedPort)
	s.Apply(team, "version: 12.0.0")
	s.StartOperator()
	s.ExpectFailure(team, api.ReasonKubernetesError, "guard.example.com")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
}

func TestARefusalThatNamesItsRequestIsWrittenOnce(t *testing.T) {
	t.Parallel()
	for code, reason := range map[int32]string{
		http.StatusNotFound: api.ReasonKubernetesError, http.StatusConflict: api.ReasonKubernetesError, http.StatusForbidden: api.ReasonRejected,
	} {
		t.Run(http.StatusText(int(code)), func(t *testing.T) {
			s := start(t)
			s.intercept("deployments", s.refusing(code))
			s.Apply(team, "{}")
			s.ExpectFailure(team, reason, "no policy")
			s.ExpectEvent(team, "^Warning "+reason+": .*no policy")
			s.expectRetries("/deployments/team-deployment")
		})
	}
}

func TestAStatusThatCannotBeWrittenIsToldInAnEvent(t *testing.T) {
	s := start(t)
	mend := s.intercept("grafanas/status", s.refusing(http.StatusNotFound))
	s.Apply(team, "service: {spec: {type: Nonesuch}}")
	s.ExpectEvent(team, "^Warning KubernetesError: .*status.*no policy")
	s.ExpectEvent(team, "^Warning Rejected: .*Nonesuch")
	s.expectRetries("/grafanas/team/status")
	mend()
	s.ExpectFailure(team, api.ReasonRejected, "Nonesuch")
}

func TestAPasswordThatCannotBeRecordedIsNotChanged(t *testing.T) {
	s := start(t)
	s.run("{}")
	first := s.Grafana.CurrentPassword()
	mend := s.intercept("secrets", closedPort)
	s.wantPassword("second-password")
	s.ExpectFailure(team, api.ReasonKubernetesError, "guard.example.com")
	s.Expect(s.Grafana.CurrentPassword()).To(Equal(first))
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))

	mend()
	s.ExpectReady(team)
	s.Expect(s.Grafana.CurrentPassword()).To(Equal("second-password"))
}

func TestAClaimThatCannotBeCreatedIsNotCalledPending(t *testing.T) {
	s := start(t)
	s.intercept("persistentvolumeclaims", closedPort)
	s.Apply(team, "persistentVolumeClaim: {}")
	s.ExpectFailure(team, api.ReasonKubernetesError, "claim team-pvc")
	s.Expect(s.condition(team, api.ConditionStorageReady)).To(BeEmpty())
}

func TestALayerThatCannotBeUnlabelledIsNamedInTheStatus(t *testing.T) {
	s := start(t)
	layer := func(name string) {
		s.SetConfigMap(name, map[string]string{"settings": "team"}, map[string]string{"values.yaml": "smtp: {enabled: true}"})
	}
	layer("settings-mmmmmmmmmm")
	s.run("configFrom: [{configMapSelector: {matchLabels: {settings: team}, superseded: Unlabel}}]")
	mend := s.intercept("configmaps", closedPort)
	layer("settings-tttttttttt")
	s.ExpectReady(team, "settings-mmmmmmmmmm could not be unlabelled")
	s.expectRetries("/configmaps/settings-mmmmmmmmmm")

	mend()
	s.Eventually(s.Ready).WithArguments(team).Should(And(HavePrefix("True"), Not(ContainSubstring("unlabelled"))))
}
