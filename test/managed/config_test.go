package managed

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/workload"
	. "hashboard.dev/hashboard/test/harness"
)

func layer(yaml string) map[string]string { return map[string]string{"values.yaml": yaml} }

func TestLayersMergeDeeplyAndFollowHashedNames(t *testing.T) {
	s := start(t)
	s.SetConfigMap("base-mmmmmmmmmm", nil, layer("smtp: {enabled: true, host: a, user: a, port: 1}"))
	s.SetSecret("mail", layer("smtp: {password: 'a#b', user: b, port: null}"))
	s.run("{configFrom: [{configMapRef: {name: base}}, {secretRef: {name: mail}}], config: {smtp: {user: c, limit: 1000000}}}")
	s.Expect(s.ini()).To(HaveSuffix("[smtp]\nenabled = true\nhost = a\nlimit = 1000000\npassword = \"\"\"a#b\"\"\"\nuser = c\n"))
	first := s.deployment()

	s.DeleteConfigMap("base-mmmmmmmmmm")
	s.ExpectFailure(team, api.ReasonSourceNotFound, "configFrom[0]")
	s.Expect(s.ini()).To(ContainSubstring("host = a"))
	s.SetConfigMap("base-bbbbbbbbbb", nil, layer("smtp: {host: b}"))
	s.ExpectFailure(team, api.ReasonProgressing)
	s.Expect(s.ini()).To(ContainSubstring("host = b"))
	s.Expect(s.deployment().Spec.Template).NotTo(Equal(first.Spec.Template))
	s.expectQuiet()
	s.Expect(s.generation()).To(Equal(first.Generation + 1))

	s.SetSecret("mail", layer(`smtp: {password: "hunter2\n[auth.anonymous]"}`))
	s.ExpectFailure(team, api.ReasonInvalidContent, "Secret mail", "line break")
	s.Expect(s.Ready(team) + s.ini()).NotTo(ContainSubstring("hunter2"))
}

func TestASecretThatThePodReadsRollsItOnce(t *testing.T) {
	s := start(t)
	s.SetSecret("oauth", map[string]string{"secret": "a"})
	s.run("deployment: {spec: {template: {spec: {containers: [{name: grafana, env: [{name: S, valueFrom: {secretKeyRef: {name: oauth, key: secret}}}]}]}}}}")
	first := s.deployment()
	s.SetSecret("oauth", map[string]string{"secret": "b"})
	s.ExpectFailure(team, api.ReasonProgressing)
	s.Expect(s.deployment().Spec.Template).NotTo(Equal(first.Spec.Template))
	s.SetSecret("oauth", map[string]string{"secret": "b", "unread": "c"})
	s.expectQuiet()
	s.Expect(s.generation()).To(Equal(first.Generation + 1))
}

func TestSupersededLayers(t *testing.T) {
	s := start(t)
	selected := map[string]string{"settings": "team"}
	s.SetConfigMap("log-mmmmmmmmmm", selected, layer("log: {level: info}"))
	s.run("configFrom: [{configMapSelector: {matchLabels: {settings: team}, superseded: Unlabel}}]")
	s.SetConfigMap("log-bbbbbbbbbb", selected, layer("log: {level: debug}"))
	s.ExpectEvent(team, "unlabelled log-mmmmmmmmmm")
	s.Expect(s.ini()).To(ContainSubstring("debug"))
	s.SetConfigMap("log-mmmmmmmmmm", selected, layer("log: {level: info}"))
	s.ExpectEvent(team, "unlabelled log-bbbbbbbbbb")
	s.Expect(s.ini()).To(ContainSubstring("info"))

	s.declare("configFrom: [{configMapSelector: {matchLabels: {settings: team}, superseded: Delete}}]")
	s.SetConfigMap("log-tttttttttt", selected, layer("log: {level: warn}"))
	s.Eventually(s.ini).Should(ContainSubstring("warn"))
	s.Consistently(s.ConfigMap, 300*time.Millisecond).WithArguments("log-mmmmmmmmmm").ShouldNot(BeNil())
	s.finishRollout("team")
	s.Eventually(s.ConfigMap).WithArguments("log-mmmmmmmmmm").Should(BeNil())
}

func TestPluginsAreGatheredWithoutNeedlessRolls(t *testing.T) {
	s := prepare(t)
	stranger := s.In(s.NewNamespace())
	s.Options.Namespaces = append(s.Options.Namespaces, stranger.Namespace)
	bePatient := func(settle, grace time.Duration) {
		s.Options.Plugins = workload.Patience{Settle: settle, Grace: grace}
		s.RestartOperator()
	}
	plugins := func() string { return s.env("GF_PLUGINS_PREINSTALL_SYNC") }
	need := func(name, plugins string) Ref {
		return s.Apply(Dashboard(name), Inline(name, name)+"plugins: "+plugins)
	}

	bePatient(time.Hour, time.Hour)
	stranger.Apply(Dashboard("x"), Inline("x", "X")+"instanceSelector: {}\nallowCrossNamespaceImport: true\nplugins: [{name: unwelcome}]")
	s.Apply(team, "plugins: [{name: clock, version: 2.9.0}]")
	s.ExpectFailure(team, api.ReasonProgressing, "gathering")
	s.Expect(s.deployment()).To(BeNil())
	need("a", "[{name: clock, version: 2.10.0}]")
	pie := need("pie", "[{name: pie}]")
	bePatient(100*time.Millisecond, time.Hour)
	s.Eventually(s.deployment).ShouldNot(BeNil())
	s.Expect(plugins()).To(Equal("clock@2.10.0,pie"))

	s.startEmpty()
	s.Delete(pie)
	s.ExpectGone(pie)
	s.ExpectReady(need("pie", "[{name: pie}]"))
	need("a", "[]")
	s.Apply(Ref{Kind: "GrafanaDatasource", Name: "db"}, "{datasource: {name: db, type: db}, plugins: [{name: db}]}")
	s.Eventually(plugins).Should(Equal("clock@2.10.0,db,pie"))
	s.Expect(s.generation()).To(BeEquivalentTo(2))

	bePatient(0, 200*time.Millisecond)
	s.Eventually(plugins).Should(Equal("clock@2.9.0,db,pie"))
}

func (s *site) wantPassword(password string) {
	s.SetSecret("team-admin-credentials", map[string]string{"GF_SECURITY_ADMIN_USER": "admin", passwordKey: password})
}

func TestThePasswordIsRotatedThroughTheAPI(t *testing.T) {
	s := start(t)
	s.run("{}")
	generated := s.Grafana.CurrentPassword()
	s.Expect(len(generated)).To(BeNumerically(">=", 20))
	s.Kubectl("", "delete", "secret/team-admin-credentials")
	s.Eventually(s.secret).WithArguments("team-admin-credentials").Should(
		And(Not(BeNil()), WithTransform(func(secret *corev1.Secret) string { return string(secret.Data[passwordKey]) }, Equal(generated))))

	s.wantPassword("x")
	s.ExpectFailure(team, api.ReasonRejected, "too short")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
	s.wantPassword("second-password\n")
	s.ExpectReady(team)
	s.Expect(s.Grafana.CurrentPassword()).To(Equal("second-password"))

	// As if the operator had crashed between changing the password and recording that.
	s.StopOperator()
	s.wantPassword("third-password")
	s.Grafana.SetAdminPassword("third-password")
	s.StartOperator()
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Renamed")))

	s.declare("config: {security: {admin_password: fourth-password}}")
	s.Expect(s.Grafana.CurrentPassword()).To(Equal("fourth-password"))
	s.Expect(s.generation()).To(BeEquivalentTo(1))
	s.Expect(s.Grafana.LockedOut("admin")).To(BeFalse())
	s.Expect(s.Log()).NotTo(ContainSubstring("-password"))
}

func TestAUsersOwnCredentialsAreOnlyRead(t *testing.T) {
	s := start(t)
	s.wantPassword("from-the-vault")
	theirs := s.secret("team-admin-credentials")
	s.run("{}")
	s.Expect(s.Grafana.CurrentPassword()).To(Equal("from-the-vault"))
	s.Expect(s.secret("team-admin-credentials")).To(Equal(theirs))
}
