package specs

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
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

var _ = Describe("A Grafana whose Secret the operator may not read", Label("connections"), func() {
	It("reports that on itself and on its resources", func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		old := env.Apply(Dashboard("old"), Inline("old", "Old"))
		env.ExpectReady(old)
		env.StopOperator()

		credentials, allowSecrets := accountWithoutSecrets(env)
		env.Options.CleanupTimeout = time.Second
		env.StartOperatorAs(credentials)
		env.ExpectFailure(mainGrafana, api.ReasonKubernetesError, "Secret main", "forbidden")
		env.ExpectEvent(mainGrafana, "^Warning KubernetesError: .*Secret main")
		env.ExpectFailure(env.Apply(shop, Inline("shop", "B")), api.ReasonKubernetesError, "Secret main")

		env.ResetRequests()
		env.Delete(old)
		env.ExpectGone(old)
		env.ExpectEvent(old, "^Warning LeftBehind: .*Secret main")
		Eventually(func() int {
			return strings.Count(strings.Join(env.KubeRequests(), "\n"), "/secrets/main")
		}).Should(BeNumerically(">=", 2))
		Expect(env.Writes()).NotTo(ContainElement(HaveSuffix("/grafanas/main/status")))

		allowSecrets(true)
		env.ExpectReady(mainGrafana)
		env.ExpectTitle("shop", "B")
	})

	It("keeps its connection until its spec changes", func() {
		env := Prepare(latest)
		credentials, allowSecrets := accountWithoutSecrets(env)
		allowSecrets(true)
		env.StartOperatorAs(credentials)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))

		allowSecrets(false)
		env.Patch(mainGrafana, "metadata: {annotations: {note: edited}}")
		env.ExpectFailure(mainGrafana, api.ReasonKubernetesError, "Secret main")
		env.ExpectReady(env.Apply(shop, Inline("shop", "B")))
		Expect(env.InGrafana("shop").Title).To(Equal("B"))

		moved := standin.Start(latest)
		DeferCleanup(moved.Close)
		env.Patch(mainGrafana, "spec: {external: {url: '"+moved.URL()+"'}}")
		env.ExpectFailure(mainGrafana, api.ReasonKubernetesError, "Secret main")
		env.ExpectFailure(env.Apply(shop, Inline("shop", "C")), api.ReasonKubernetesError, "Secret main")

		allowSecrets(true)
		env.ExpectReady(shop)
		arrived, _ := moved.Org(1).Dashboard("shop")
		Expect(arrived.Title).To(Equal("C"))
		Expect(env.InGrafana("shop").Title).To(Equal("B"), "the former address gets no more edits")
	})

	It("gets only an Event from a shard that doesn't own its status", func() {
		env := Prepare(latest)
		env.Shard("instance=main")
		env.ExpectReady(mainGrafana)

		credentials, allowSecrets := accountWithoutSecrets(env)
		others, err := labels.Parse("!instance")
		Expect(err).NotTo(HaveOccurred())
		env.Options.Shard = others
		env.StartOperatorAs(credentials)
		env.ExpectFailure(env.Apply(shop, Inline("shop", "A")), api.ReasonKubernetesError, "Secret main")
		env.ExpectEvent(mainGrafana, "^Warning KubernetesError: .*shard !instance.*Secret main")

		allowSecrets(true)
		env.ExpectReady(shop)
		Expect(env.Writes()).NotTo(ContainElement(HaveSuffix("/grafanas/main/status")))
	})

	It("reports that even while it is suspended", func() {
		env := Prepare(latest)
		env.Patch(mainGrafana, "spec: {suspend: true}")
		credentials, _ := accountWithoutSecrets(env)
		env.StartOperatorAs(credentials)
		Eventually(env.Ready).WithArguments(mainGrafana).Should(MatchRegexp("^Unknown Suspended: .*Secret main"))
		env.ExpectEvent(mainGrafana, "^Warning KubernetesError: .*Secret main")
	})
})

var _ = Describe("Headers from a Secret", Label("connections"), func() {
	It("follow the Secret, and are never shown", func() {
		env := Start(latest)
		var key atomic.Value
		key.Store("first-hunter2")
		proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			if given := r.Header.Get("X-Key"); given != key.Load() {
				http.Error(reply, fmt.Sprintf(`{"message":"unknown key %s"}`, given), http.StatusForbidden)
				return
			}
			env.Grafana.ServeHTTP(reply, r)
		}))
		DeferCleanup(proxy.Close)
		header := func(name string) string {
			return fmt.Sprintf("external: {url: '%s', apiKey: {name: token, key: token}}\nclient: {headersFrom: [{name: %s, secretKeyRef: {name: proxy, key: key}}]}", proxy.URL, name)
		}
		env.SetSecret("token", map[string]string{"token": standin.Token})

		Expect(env.TryApply(mainGrafana, header("authorization"))).To(MatchError(ContainSubstring("made from the credentials")))
		env.Apply(mainGrafana, header("X-Key"))
		env.ExpectFailure(mainGrafana, api.ReasonSourceNotFound, "spec.client.headersFrom")
		env.SetSecret("proxy-mmmmmmmmmm", map[string]string{"key": "first-hunter2\n"})
		env.ExpectReady(env.Apply(Dashboard("shop"), Inline("shop", "A")))

		key.Store("second-hunter2")
		env.ExpectFailure(env.Apply(Dashboard("shop"), Inline("shop", "B")), api.ReasonForbidden, "unknown key [redacted]")
		env.SetSecret("proxy-bbbbbbbbbb", map[string]string{"key": "second-hunter2"})
		env.ExpectTitle("shop", "B")

		env.SetSecret("proxy-bbbbbbbbbb", map[string]string{"key": "two\nhunter2"})
		env.ExpectFailure(mainGrafana, api.ReasonInvalidSpec, "X-Key", "line break")
		Expect(env.Log() + env.Ready(mainGrafana) + strings.Join(append(env.Events(mainGrafana), env.Events(Dashboard("shop"))...), "")).NotTo(ContainSubstring("hunter2"))
	})
})

// accountWithoutSecrets returns an account with the operator's rights in this namespace, except that
// it may not get Secrets. The function grants that right or takes it away, and waits until that holds.
func accountWithoutSecrets(env *Env) (*rest.Config, func(allowed bool)) {
	var shipped rbacv1.ClusterRole
	Expect(Kube.Get(env.Ctx, client.ObjectKey{Name: "hashboard"}, &shipped)).To(Succeed())
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "limited"}, Rules: shipped.Rules}
	for i, rule := range role.Rules {
		if slices.Contains(rule.Resources, "secrets") {
			role.Rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "get" })
		}
	}
	env.Create(role)
	env.Kubectl("", "create", "serviceaccount", "limited")
	env.Kubectl("", "create", "rolebinding", "limited", "--role=limited", "--serviceaccount="+env.Namespace+":limited")
	credentials, _, err := Cluster.ServiceAccountConfig(env.Namespace, "limited")
	Expect(err).NotTo(HaveOccurred())

	others := slices.Clone(role.Rules)
	return credentials, func(allowed bool) {
		if role.Rules = slices.Clone(others); allowed {
			role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}})
		}
		Expect(Kube.Update(env.Ctx, role)).To(Succeed())
		Eventually(func() (bool, error) {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               "system:serviceaccount:" + env.Namespace + ":limited",
				ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: env.Namespace, Verb: "get", Resource: "secrets"},
			}}
			err := Kube.Create(env.Ctx, review)
			return review.Status.Allowed, err
		}).Should(Equal(allowed))
	}
}
