package specs

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"gopkg.in/ini.v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// configureJWT gives a stand-in the section auth.jwt of a grafana.ini, and the cluster's keys.
func configureJWT(env *Env, server *standin.Server, text string) {
	GinkgoHelper()
	file, err := ini.Load([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	Expect(server.ConfigureJWT(file.Section("auth.jwt").KeysHash(), []byte(env.Kubectl("", "get", "--raw", "/openid/v1/jwks")))).To(Succeed())
}

// startWithJWT is a pod that reads its grafana.ini, and whose admin has a password that the operator doesn't know.
func (s *managedEnv) startWithJWT() {
	GinkgoHelper()
	configureJWT(s.Env, s.Grafana, s.ini())
	s.finishRollout("team")
	s.ExpectReady(teamGrafana)
}

// documentedJWT returns the grafana.ini that the docs give for an external Grafana, for the resource of this name.
func documentedJWT(env *Env, name string) string {
	_, block, _ := strings.Cut(string(readFile(filepath.Join(cluster.Root(), "docs", "grafana.md"))), "```ini\n")
	block, _, _ = strings.Cut(block, "```")
	return strings.ReplaceAll(block, "monitoring/main", env.Namespace+"/"+name)
}

func statusWithToken(server *standin.Server, token string) int {
	request, reply := httptest.NewRequest(http.MethodGet, "/api/folders", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	server.ServeHTTP(reply, request)
	return reply.Code
}

var _ = Describe("useKubeAuth", Label("connections"), func() {
	external := func(url string) string { return fmt.Sprintf("{external: {url: %q}, client: {useKubeAuth: true}}", url) }

	It("sends a token that works at its own instance alone", func() {
		env := Prepare(latest)
		tenant := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, tenant.Namespace)
		other := standin.New(latest)
		configureJWT(env, env.Grafana, documentedJWT(env, "main"))
		configureJWT(env, other, documentedJWT(tenant, "main"))
		var sent atomic.Value
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sent.Store(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
			env.Grafana.ServeHTTP(w, r)
		}))
		DeferCleanup(front.Close)
		env.Delete(Grafana("main"))
		env.Apply(Grafana("main"), external(front.URL))
		env.StartOperator()
		env.ExpectReady(env.Apply(Dashboard("shop"), Inline("shop", "Shop")))

		token := sent.Load().(string)
		Expect(statusWithToken(env.Grafana, token)).To(Equal(http.StatusOK))
		Expect(statusWithToken(other, token)).To(Equal(http.StatusUnauthorized))
		asToken := rest.AnonymousClientConfig(Cluster.Admin)
		asToken.BearerToken = token
		_, err := discovery.NewDiscoveryClientForConfigOrDie(asToken).ServerGroups()
		Expect(err).To(MatchError(apierrors.IsUnauthorized, "Unauthorized"))
		Expect(strings.Count(strings.Join(env.KubeRequests(), "\n"), "/token")).To(Equal(1))

		By("giving another namespace's Grafana of the same name and address a token that is refused there")
		tenant.ExpectFailure(tenant.Apply(Grafana("main"), external(env.Grafana.URL())), api.ReasonUnauthorized, "auth.jwt", "hashboard.dev/"+tenant.Namespace+"/main")
		Expect(env.Log()).NotTo(ContainSubstring(token))
	})

	It("needs no settings in a managed Grafana, which makes no other account an admin", Label("managed"), Matrix, func() {
		s := startManaged()
		s.declare("client: {useKubeAuth: true}")
		Expect(getObject[corev1.ServiceAccount](s, "team-sa").AutomountServiceAccountToken).To(HaveValue(BeTrue()))
		s.startWithJWT()
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
		s.Grafana.Wipe()
		s.ExpectTitle("shop", "Shop")
		Expect(s.Grafana.FailedLogins(standin.AdminUser)).To(BeZero())

		token := s.Kubectl("", "create", "token", "team-sa", "--audience", "hashboard.dev/"+s.Namespace+"/team")
		Expect(statusWithToken(s.Grafana, strings.TrimSpace(token))).To(Equal(http.StatusForbidden))

		By("changing the admin's password with the old one")
		s.Grafana.SetAdminPassword(string(s.secret("team-admin-applied").Data[passwordKey]))
		s.ExpectReady(s.Apply(teamGrafana, "{client: {useKubeAuth: true}, config: {security: {admin_password: another-one}}}"))
		s.run("config: {security: {admin_password: another-one}}")
	})

	It("says what is missing if the operator may not get a token", Matrix, func() {
		env := Prepare(latest)
		env.Options.KubeAuthAccount.Name = cluster.OperatorServiceAccount
		env.StartOperator()
		env.ExpectFailure(env.Apply(Grafana("other"), external(env.Grafana.URL())), api.ReasonKubernetesError, "spec.client.useKubeAuth", "forbidden", "Role")
	})
})
