package specs

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/grafana"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const tokensRoute = "POST /api/serviceaccounts/:id/tokens"

var ciAccount = Ref{Kind: "GrafanaServiceAccount", Name: "ci"}

func accountWith(tokens string) string {
	return "instanceName: main\nrole: Admin\ntokens: [" + tokens + "]\n"
}

// accountEnv is an environment for the specs of the service account ci.
type accountEnv struct{ *Env }

func (env accountEnv) stored() standin.ServiceAccount { return env.Org.ServiceAccount("sa-1-ci") }

// secret returns nil if there is none.
func (env accountEnv) secret(name string) *corev1.Secret {
	var secret corev1.Secret
	if err := Kube.Get(env.Ctx, client.ObjectKey{Namespace: env.Namespace, Name: name}, &secret); err != nil {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return &secret
}

func (env accountEnv) key(secretName string) string {
	if secret := env.secret(secretName); secret != nil {
		return string(secret.Data["token"])
	}
	return ""
}

// accepts reports whether Grafana lets a consumer in with a key.
func (env accountEnv) accepts(key string) bool {
	request, err := http.NewRequest(http.MethodGet, env.Grafana.URL()+"/api/org", nil)
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// expectOnly waits until the account's tokens are exactly those in these Secrets, and returns the first one's key.
func (env accountEnv) expectOnly(secretNames ...string) (key string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		var held []any
		for _, name := range secretNames {
			held = append(held, HaveField("Key", env.key(name)))
		}
		g.Expect(env.stored().Tokens).To(ConsistOf(held...))
	}).Should(Succeed())
	key = env.key(secretNames[0])
	Expect(env.accepts(key)).To(BeTrue())
	return key
}

// playOldOperator leaves what grafana-operator makes of an account with a named and a generated Secret, and returns the two keys.
func (env accountEnv) playOldOperator() (keys []string) {
	expires := time.Now().Add(time.Hour).Format(time.RFC3339)
	original := oldObject(env.Env, ciAccount)
	original.Object["spec"] = map[string]any{"instanceName": "main", "role": "Admin", "tokens": []any{
		map[string]any{"name": "a", "secretName": "chosen", "expires": expires}, map[string]any{"name": "b"},
	}}
	Expect(Kube.Create(env.Ctx, original)).To(Succeed())
	id, err := env.Org.AddServiceAccount("ci", "Admin")
	Expect(err).NotTo(HaveOccurred())
	for _, made := range []struct {
		token, secret string
		lifetime      time.Duration
	}{{"a", "chosen", time.Hour}, {"b", "main-ci-b-4v9mh", 0}} {
		token, err := env.Org.AddAccountToken(id, made.token, made.lifetime)
		Expect(err).NotTo(HaveOccurred())
		keys = append(keys, token.Key)
		env.Kubectl(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {token: %s}, metadata: {name: %s,
labels: {operator.grafana.com/service-account-name: ci, operator.grafana.com/service-account-instance: main, app.kubernetes.io/instance: app},
annotations: {operator.grafana.com/service-account-token-name: %s, operator.grafana.com/service-account-token-id: "%d"},
ownerReferences: [{apiVersion: %s, kind: GrafanaServiceAccount, name: ci, uid: %s, controller: true}]}}`,
			token.Key, made.secret, made.token, token.ID, original.GetAPIVersion(), original.GetUID()), "create", "-f", "-")
	}
	patchOldStatus(env.Env, ciAccount, "account: {tokens: [{name: a, secret: {name: chosen}}, {name: b, secret: {name: main-ci-b-4v9mh}}]}")
	return keys
}

func (env accountEnv) expectTakenOver(keys []string) {
	GinkgoHelper()
	for i, name := range []string{"chosen", "main-ci-b-4v9mh"} {
		Expect(env.key(name)).To(Equal(keys[i]))
		Expect(env.secret(name).OwnerReferences).To(BeEmpty())
		Expect(env.secret(name).Labels).NotTo(HaveKey("app.kubernetes.io/instance"))
	}
	env.expectOnly("chosen", "main-ci-b-4v9mh")
}

var _ = Describe("A service account", Label("service-accounts"), func() {
	ItOnOneProfile("has a token that works in its Secret, after a wipe and a deleted Secret too, and leaves nothing behind", func(grafana standin.Options) {
		env := accountEnv{Start(grafana)}
		env.ExpectReady(env.Apply(ciAccount, accountWith("{name: a}, {name: b, secretName: chosen}")), `token "a" is in Secret ci-a`)
		first := env.expectOnly("ci-a", "chosen")
		Expect(env.secret("ci-a").OwnerReferences).To(BeEmpty())

		env.Grafana.Wipe()
		second := env.expectOnly("ci-a", "chosen")
		Expect(second).NotTo(Equal(first))
		Expect(Kube.Delete(env.Ctx, env.secret("ci-a"))).To(Succeed())
		third := env.expectOnly("ci-a", "chosen")
		Expect(env.accepts(second)).To(BeFalse())

		env.Apply(ciAccount, accountWith("{name: a}"))
		Expect(env.expectOnly("ci-a")).To(Equal(third))
		Eventually(env.key).WithArguments("chosen").Should(BeEmpty())
		env.ExpectEvent(ciAccount, "^Normal TokensChanged: .*deleted Secret chosen")
		Expect(fmt.Sprint(env.Log(), env.Events(ciAccount), env.Get(ciAccount), env.Org.Annotations())).NotTo(ContainSubstring("glsa_"))

		env.Delete(ciAccount)
		env.ExpectGone(ciAccount)
		Expect(env.Org.ServiceAccounts()).To(BeEmpty())
		Expect(env.Org.Annotations()).To(BeEmpty())
		Expect(env.key("ci-a")).To(BeEmpty())
		if Cluster.HasControllerManager {
			Eventually(env.secret).WithArguments("ci-a").Should(BeNil())
		}
	})

	It("rotates a token before it expires, whatever the resync period, and keeps the old one for the overlap", func() {
		env := accountEnv{Start(latest)}
		env.ExpectReady(env.Apply(ciAccount, accountWith("{name: a, lifetime: 20s, overlap: 10s}")), "expires at")
		first := env.stored().Tokens[0]
		Eventually(env.key).WithArguments("ci-a").ShouldNot(Equal(first.Key))
		tokens := env.stored().Tokens
		Expect(tokens).To(ContainElement(first))
		Expect(tokens[1].Created).To(BeTemporally("<", first.Expires))
		Eventually(func() []standin.AccountToken { return env.stored().Tokens }).ShouldNot(ContainElement(first))
		Expect(time.Now()).To(BeTemporally(">", first.Expires.Add(-2*time.Second)))
	})

	It("leaves no token that no Secret holds after a lost reply, a refused Secret or a crash", Matrix, func() {
		env := accountEnv{Start(latest)}
		env.Grafana.Inject(standin.Fault{Route: "POST /api/serviceaccounts", Times: 1, LoseReply: true})
		env.Grafana.Inject(standin.Fault{Route: tokensRoute, Times: 2, LoseReply: true})
		env.ExpectReady(env.Apply(ciAccount, accountWith("{name: a}")))
		env.expectOnly("ci-a")

		By("a Secret that the API server won't change")
		env.Kubectl("", "patch", "secret", "ci-a", "--type=merge", "-p", `{"immutable": true}`)
		env.ExpectFailure(env.Apply(ciAccount, accountWith("{name: a, lifetime: 1h}")), "KubernetesError", "writing Secret ci-a", "immutable")
		env.expectOnly("ci-a")
		Expect(Kube.Delete(env.Ctx, env.secret("ci-a"))).To(Succeed())
		env.ExpectReady(ciAccount)
		env.expectOnly("ci-a")

		By("a crash between a token's creation and its Secret's")
		env.Grafana.Inject(standin.Fault{Route: tokensRoute, LoseReply: true})
		env.Grafana.Inject(standin.Fault{Method: "DELETE", PathPrefix: accountsPath, Hang: true})
		env.Apply(ciAccount, accountWith("{name: a, lifetime: 1h}, {name: b}"))
		Eventually(func() int { return len(env.stored().Tokens) }).Should(BeNumerically(">=", 2))
		env.StopOperator()
		env.Grafana.ClearFaults()
		env.StartOperator()
		env.expectOnly("ci-a", "ci-b")
	})

	It("leaves other people's Secrets and tokens alone, even with adopt", Matrix, func() {
		env := accountEnv{Start(latest)}
		id, err := env.Org.AddServiceAccount("CI", "Viewer")
		Expect(err).NotTo(HaveOccurred())
		theirs, err := env.Org.AddAccountToken(id, "a", 0)
		Expect(err).NotTo(HaveOccurred())
		env.SetSecret("ci-a", map[string]string{"token": "theirs"})
		env.ExpectFailure(env.Apply(ciAccount, accountWith("{name: a}, {name: b}")), "NotOwned", `service account "CI" (login sa-1-ci)`)
		Expect(env.stored().Tokens).To(ConsistOf(theirs))

		env.ExpectFailure(env.Apply(ciAccount, accountWith("{name: a}, {name: b}")+"adopt: true"), "NotOwned", "Secret ci-a", "spec.tokens[0].secretName")
		Expect(env.key("ci-a")).To(Equal("theirs"))
		Expect(env.stored().Tokens).To(ConsistOf(theirs, HaveField("Key", env.key("ci-b"))))
		Expect(Kube.Delete(env.Ctx, env.secret("ci-a"))).To(Succeed())
		env.ExpectReady(ciAccount)
		Expect(env.stored().Tokens).To(And(HaveLen(3), ContainElement(theirs)))
	})

	It("keeps its token through a rename, an orphaning, a reinstall and a new owner ID", Matrix, func() {
		env, spec := accountEnv{Start(latest)}, accountWith("{name: a, lifetime: 1h}")+"name: ci\n"
		env.ExpectReady(env.Apply(ciAccount, spec))
		key := env.expectOnly("ci-a")
		renamed := env.Apply(Ref{Kind: ciAccount.Kind, Name: "renamed"}, spec+"deletionPolicy: Orphan")
		env.ExpectReady(renamed, "Standby")
		env.Delete(ciAccount)
		env.ExpectReady(renamed, "Synced", "Secret ci-a")
		env.Delete(renamed)
		env.ExpectGone(renamed)
		Expect(env.expectOnly("ci-a")).To(Equal(key))

		env.ExpectReady(env.Apply(renamed, spec))
		env.StopOperator()
		env.ForceDelete(renamed)
		env.StartOperator()
		env.ExpectReady(env.Apply(renamed, spec))
		env.Patch(mainGrafana, "spec: {ownerID: other}")
		Eventually(func() string { return env.ExpectReady(renamed).Instances[0].OwnerID }).Should(Equal("other"))
		Expect(env.expectOnly("ci-a")).To(Equal(key))
		Expect(Kube.Delete(env.Ctx, env.secret("ci-a"))).To(Succeed())
		env.expectOnly("renamed-a")
	})

	It("moves its Secret to another account or Grafana, and reaches no other namespace", Matrix, func() {
		env := accountEnv{Prepare(latest)}
		tenant := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, tenant.Namespace)
		env.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
		second := env.NewGrafana("second", latest)
		env.StartOperator()
		tenant.ExpectFailure(tenant.Apply(ciAccount, accountWith("")), "NoMatchingInstance", "spec.instanceName")

		env.ExpectReady(env.Apply(ciAccount, accountWith("{name: a}")+"name: first"))
		Expect(second.Org(1).ServiceAccounts()).To(BeEmpty())
		env.Apply(ciAccount, accountWith("{name: a}"))
		Eventually(env.Org.ServiceAccounts).Should(ConsistOf(HaveField("Name", "ci")))
		env.expectOnly("ci-a")

		env.Patch(ciAccount, "spec: {instanceName: second}")
		Eventually(env.Org.ServiceAccounts).Should(BeEmpty())
		env.Grafana, env.Org = second, second.Org(1)
		env.expectOnly("ci-a")
	})

	It("says which field to set for Grafana's limit, and that a token's time is over", Matrix, func() {
		env := accountEnv{Start(standin.Options{MaxTokenLifetime: time.Hour})}
		const past = "{name: past, expires: '2020-12-31T14:00:00+02:00'}"
		env.ExpectFailure(env.Apply(ciAccount, accountWith(past+", {name: a}")), "Rejected", "spec.tokens[1].lifetime")
		env.ExpectReady(env.Apply(ciAccount, accountWith(past+", {name: a, lifetime: 1h}")), `token "past" expired at 2020-12-31T12:00:00Z`)
		env.expectOnly("ci-a")

		for token, field := range map[string]string{
			"lifetime: 0s": "lifetime", "lifetime: 30d": "lifetime", "lifetime: 1h, overlap: 31m": "overlap", "secretName: Upper": "secretName",
			"expires: '2030-01-31'": "expires", "expires: '2030-01-31t00:00:00z'": "expires", "expires: '9999-12-31T00:00:00Z'": "expires",
		} {
			Expect(env.TryApply(ciAccount, accountWith("{name: a, "+token+"}"))).To(MatchError(ContainSubstring("spec.tokens[0]."+field)), token)
		}
	})

	It("can supply the operator's own token, and never locks the operator out", Matrix, func() {
		env := accountEnv{Start(latest)}
		env.ExpectReady(env.Apply(ciAccount, accountWith("{name: a}")))
		first := env.key("ci-a")
		env.Patch(mainGrafana, "spec: {external: {apiKey: {name: ci-a}}}")
		env.ExpectReady(mainGrafana)
		env.Grafana.RevokeToken(standin.Token)
		spec := accountWith("{name: a, lifetime: 1h, overlap: 2s}")
		env.ExpectReady(env.Apply(ciAccount, spec))
		Expect(env.expectOnly("ci-a")).NotTo(Equal(first))

		for field, bad := range map[string]string{
			"spec.role": strings.Replace(spec, "Admin", "Editor", 1), "spec.isDisabled": spec + "isDisabled: true", "spec.tokens": accountWith(""),
		} {
			env.ExpectFailure(env.Apply(ciAccount, bad), "InvalidSpec", field, "Hashboard signs in")
			env.ExpectReady(env.Apply(ciAccount, spec))
		}
		env.Delete(ciAccount)
		env.ExpectEvent(ciAccount, "^Warning LeftBehind: .*Hashboard signs in")
		env.ExpectGone(ciAccount)
		env.expectOnly("ci-a")
		Expect(env.stored().Role).To(Equal("Admin"))
	})

	It("is followed by lint, render, diff, wait and explain, which show no key", Label("cli"), Matrix, func() {
		env := accountEnv{Start(latest)}
		first := resourceManifest(ciAccount.Kind, "ci", "instanceName: main, role: Viewer, tokens: [{name: a, lifetime: 1h, expires: '2100-01-01T00:00:00+02:00'}]")
		expectExit(runOffline(first, "lint", "-"), 0)
		expectExit(runOffline(edited(first, "[{name: a,", "[{name: b, secretName: ci-a}, {name: a,"), "lint", "-"), 1, "spec.tokens[0] and spec.tokens[1]")
		expectExit(runOffline(first, "render", "-", "--only", "GrafanaServiceAccount/ci"), 0, "Viewer", "lifetime")
		expectExit(runDiff(env.Env, first), 1, "create: 1")
		applyManifests(env.Env, first)
		expectExit(waitFor(env.Env, first), 0, "ready: 1")
		expectExit(runDiff(env.Env, first), 0, noChanges)
		changed := runDiff(env.Env, edited(first, "Viewer", "Editor", "lifetime: 1h", "lifetime: 2h"))
		expectExit(changed, 1, `~ role: "Viewer" → "Editor"`, `"1h0m0s" → "2h0m0s"`)
		explanation, err := explainAs(env.Env, Cluster.AdminKubeconfig, "hbsa/ci")
		Expect(explanation, err).To(ContainSubstring("is in Secret ci-a"))
		Expect(fmt.Sprint(changed, explanation)).NotTo(ContainSubstring("glsa_"))
	})

	It("gives its role to no other account that a mark names", Matrix, func() {
		env := accountEnv{Start(latest)}
		env.ExpectReady(env.Apply(ciAccount, accountWith("")))
		id, err := env.Org.AddServiceAccount("theirs", "Viewer")
		Expect(err).NotTo(HaveOccurred())
		mark := env.Org.Annotations()[0]
		edited := strings.Replace(mark.Text, fmt.Sprintf(`"id":%d,"account":{"login":"sa-1-ci"`, env.stored().ID), fmt.Sprintf(`"id":%d,"account":{"login":"sa-1-theirs"`, id), 1)
		Expect(edited).NotTo(Equal(mark.Text))
		editor, err := grafana.New(grafana.Config{URL: env.Grafana.URL(), Token: standin.Token}, nil)
		Expect(err).NotTo(HaveOccurred())
		defer editor.Close()
		Expect(editor.CreateAnnotation(env.Ctx, edited, mark.Tags)).NotTo(BeZero())
		syncNow(env.Env, ciAccount, "after the edit")
		Expect(env.Org.ServiceAccount("sa-1-theirs")).To(And(HaveField("Name", "theirs"), HaveField("Role", "Viewer")))
	})

	It("is disabled and enabled with its token, and is found after a rename in Grafana", Matrix, func() {
		env := accountEnv{Start(latest)}
		env.ExpectReady(env.Apply(ciAccount, accountWith("{name: a}")+"isDisabled: true\ndriftPolicy: Ignore"))
		key := env.key("ci-a")
		Expect(env.accepts(key)).To(BeFalse())
		Expect(env.Org.EditServiceAccount(env.stored().ID, func(a *standin.ServiceAccount) { a.Name = "other" })).To(Succeed())
		env.ExpectFailure(env.Apply(Ref{Kind: ciAccount.Kind, Name: "other"}, accountWith("")+"adopt: true"), "UIDConflict", env.Namespace+"/ci")
		env.ExpectReady(env.Apply(ciAccount, accountWith("{name: a}")))
		Expect(env.expectOnly("ci-a")).To(Equal(key))
		Expect(env.stored().Name).To(Equal("ci"))
	})
})

// describeOldServiceAccounts needs grafana-operator's CRDs.
func describeOldServiceAccounts() {
	It("takes over a service account's Secrets while Grafana is down, and keeps its tokens once a manifest replaces it", Label("service-accounts"), func() {
		env := accountEnv{Prepare(latest)}
		keys := env.playOldOperator()
		stopFault := env.Grafana.Inject(standin.Fault{Drop: true})
		serveKinds(env.Env, ciAccount.Kind)
		Eventually(env.secret).WithArguments("main-ci-b-4v9mh").Should(HaveField("OwnerReferences", BeEmpty()))
		stopFault()
		expectSynchronized(env.Env, ciAccount)
		env.expectTakenOver(keys)
		Expect(env.JSONPath(ciAccount, "{.spec.tokens[*].secretName}")).To(Equal("chosen main-ci-b-4v9mh"))

		env.Apply(ciAccount, "{instanceName: main, role: Admin}")
		expectMirrorState(env.Env, ciAccount, "")
		deleteOld(env.Env, ciAccount)
		syncNow(env.Env, ciAccount, "once the original is gone")
		env.expectTakenOver(keys)
	})

	It("is not needed for a converted service account to keep its tokens", Label("service-accounts"), Matrix, func() {
		env := accountEnv{Start(latest)}
		keys := env.playOldOperator()
		live, err := getOld(env.Env, ciAccount).MarshalJSON()
		Expect(err).NotTo(HaveOccurred())
		converted := runOffline(string(live), "migrate", "-")
		expectExit(converted, 0)
		applyManifests(env.Env, converted.Out)
		env.ExpectReady(ciAccount)
		deleteOld(env.Env, ciAccount)
		env.expectTakenOver(keys)

		Expect(Kube.Delete(env.Ctx, env.secret("main-ci-b-4v9mh"))).To(Succeed())
		Expect(env.expectOnly("main-ci-b-4v9mh", "chosen")).NotTo(Equal(keys[1]))
	})
}
