package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// accountWithoutSecrets returns an account with the operator's rights in this namespace, except that
// it may not get Secrets. The function grants that right or takes it away, and waits until that holds.
func accountWithoutSecrets(w *World) (*rest.Config, func(allowed bool)) {
	var shipped rbacv1.ClusterRole
	w.Expect(Kube.Get(w.Ctx, client.ObjectKey{Name: "hashboard"}, &shipped)).To(Succeed())
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "limited"}, Rules: shipped.Rules}
	for i, rule := range role.Rules {
		if slices.Contains(rule.Resources, "secrets") {
			role.Rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "get" })
		}
	}
	w.Create(role)
	w.Kubectl("", "create", "serviceaccount", "limited")
	w.Kubectl("", "create", "rolebinding", "limited", "--role=limited", "--serviceaccount="+w.Namespace+":limited")
	credentials, _, err := Cluster.ServiceAccountConfig(w.Namespace, "limited")
	w.Expect(err).NotTo(HaveOccurred())

	others := slices.Clone(role.Rules)
	return credentials, func(allowed bool) {
		if role.Rules = slices.Clone(others); allowed {
			role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}})
		}
		w.Expect(Kube.Update(w.Ctx, role)).To(Succeed())
		w.Eventually(func() (bool, error) {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               "system:serviceaccount:" + w.Namespace + ":limited",
				ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: w.Namespace, Verb: "get", Resource: "secrets"},
			}}
			err := Kube.Create(w.Ctx, review)
			return review.Status.Allowed, err
		}).Should(Equal(allowed))
	}
}

func TestASecretThatIsForbiddenAtStartIsReportedEverywhere(t *testing.T) {
	w := New(t, latest)
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
	old := w.Apply(Dashboard("old"), Inline("old", "Old"))
	w.ExpectReady(old)
	w.StopOperator()

	credentials, allowSecrets := accountWithoutSecrets(w)
	w.Options.CleanupTimeout = time.Second
	w.StartOperatorAs(credentials)
	w.ExpectFailure(mainGrafana, api.ReasonKubernetesError, "Secret main", "forbidden")
	w.ExpectEvent(mainGrafana, "^Warning KubernetesError: .*Secret main")
	w.ExpectFailure(w.Apply(shop, Inline("shop", "B")), api.ReasonKubernetesError, "Secret main")

	w.ResetRequests()
	w.Delete(old)
	w.ExpectGone(old)
	w.ExpectEvent(old, "^Warning LeftBehind: .*Secret main")
	w.Eventually(func() int {
		return strings.Count(strings.Join(w.KubeRequests(), "\n"), "/secrets/main")
	}).Should(BeNumerically(">=", 2))
	w.Expect(w.Writes()).NotTo(ContainElement(HaveSuffix("/grafanas/main/status")))

	allowSecrets(true)
	w.ExpectReady(mainGrafana)
	w.ExpectTitle("shop", "B")
}

func TestAConnectionOutlastsAnUnreadableSecretUntilItsSpecChanges(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	credentials, allowSecrets := accountWithoutSecrets(w)
	allowSecrets(true)
	w.StartOperatorAs(credentials)
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")))

	allowSecrets(false)
	w.Patch(mainGrafana, "metadata: {annotations: {note: edited}}")
	w.ExpectFailure(mainGrafana, api.ReasonKubernetesError, "Secret main")
	w.ExpectReady(w.Apply(shop, Inline("shop", "B")))
	w.Expect(w.Held("shop").Title).To(Equal("B"))

	moved := standin.Start(latest)
	t.Cleanup(moved.Close)
	w.Patch(mainGrafana, "spec: {external: {url: '"+moved.URL()+"'}}")
	w.ExpectFailure(mainGrafana, api.ReasonKubernetesError, "Secret main")
	w.ExpectFailure(w.Apply(shop, Inline("shop", "C")), api.ReasonKubernetesError, "Secret main")

	allowSecrets(true)
	w.ExpectReady(shop)
	arrived, _ := moved.Org(1).Dashboard("shop")
	w.Expect(arrived.Title).To(Equal("C"))
	w.Expect(w.Held("shop").Title).To(Equal("B"), "the former address gets no more edits")
}

func TestAShardThatCannotReadTheSecretLeavesTheStatusToTheGrafanasShard(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	w.Shard("instance=main")
	w.ExpectReady(mainGrafana)

	credentials, allowSecrets := accountWithoutSecrets(w)
	others, err := labels.Parse("!instance")
	w.Expect(err).NotTo(HaveOccurred())
	w.Options.Shard = others
	w.StartOperatorAs(credentials)
	w.ExpectFailure(w.Apply(shop, Inline("shop", "A")), api.ReasonKubernetesError, "Secret main")
	w.ExpectEvent(mainGrafana, "^Warning KubernetesError: .*shard !instance.*Secret main")

	allowSecrets(true)
	w.ExpectReady(shop)
	w.Expect(w.Writes()).NotTo(ContainElement(HaveSuffix("/grafanas/main/status")))
}

func TestASuspendedGrafanaStillTellsOfAFailedRequest(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	w.Patch(mainGrafana, "spec: {suspend: true}")
	credentials, _ := accountWithoutSecrets(w)
	w.StartOperatorAs(credentials)
	w.Eventually(w.Ready).WithArguments(mainGrafana).Should(MatchRegexp("^Unknown Suspended: .*Secret main"))
	w.ExpectEvent(mainGrafana, "^Warning KubernetesError: .*Secret main")
}
