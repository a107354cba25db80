package managed

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

const ownLogin = "adminUser: {name: login, key: user}\nadminPassword: {name: login, key: password}\n"

func login(user, password string) map[string]string {
	return map[string]string{"user": user, "password": password}
}

func (s *site) passwordIn(secret string) string { return string(s.secret(secret).Data[passwordKey]) }

// expectPassword waits until Grafana and both of the operator's Secrets have a password.
func (s *site) expectPassword(password string) {
	s.T.Helper()
	s.Eventually(s.Grafana.CurrentPassword).Should(Equal(password))
	for _, secret := range []string{"team-admin-applied", "team-admin-credentials"} {
		s.Eventually(s.passwordIn).WithArguments(secret).Should(Equal(password))
	}
	s.ExpectReady(team)
}

func TestTheLoginComesFromAUsersSecretAndFollowsItOnAClaim(t *testing.T) {
	s := start(t)
	s.Apply(team, ownLogin+s.storage("1Gi", "")+"config: {security: {admin_password: outranked}}")
	s.ExpectFailure(team, api.ReasonSourceNotFound, "spec.adminUser", "login")
	s.Expect(s.deployment()).To(BeNil(), "a database would be created with another password")

	s.SetSecret("login", login("\uFEFFroot\r\n", "first hunter2\n"))
	s.Eventually(s.deployment).ShouldNot(BeNil())
	s.Expect(s.secret("team-admin-applied").Data).To(HaveKeyWithValue("GF_SECURITY_ADMIN_USER", BeEquivalentTo("root")))
	s.Grafana.RenameAdmin("root")
	s.startEmpty()
	s.expectPassword("first hunter2")

	s.SetSecret("login", login("root", "second hunter2"))
	theirs := s.secret("login")
	s.expectPassword("second hunter2")
	s.expectQuiet()
	s.Expect(s.generation()).To(BeEquivalentTo(1))
	s.Expect(s.secret("login")).To(Equal(theirs))
	s.Expect(s.Log() + strings.Join(s.Events(team), "")).NotTo(ContainSubstring("hunter2"))
}

func TestTheLoginFollowsHashedSecrets(t *testing.T) {
	s := start(t)
	s.SetSecret("login-mmmmmmmmmm", login("admin", "first-password"))
	s.run(ownLogin)
	s.SetSecret("login-bbbbbbbbbb", login("admin", "second-password"))
	s.expectPassword("second-password")
	s.Eventually(func() []api.Choice { return s.ExpectReady(team).Choices }).Should(And(HaveLen(2), HaveEach(HaveField("Winner", "login-bbbbbbbbbb"))))
	s.expectQuiet()

	s.Kubectl("", "delete", "secret/login-bbbbbbbbbb")
	s.expectPassword("first-password")
	s.Expect(s.generation()).To(BeEquivalentTo(1))
}

func TestAMissingOrUnusableLoginBreaksNothingThatRuns(t *testing.T) {
	s := start(t)
	s.run("{}")
	s.SetSecret("login", login("admin", "first-password"))
	s.declare(ownLogin)
	s.expectPassword("first-password")

	stillWorks := func(title, reason string, parts ...string) {
		s.T.Helper()
		s.ExpectFailure(team, reason, parts...)
		s.Expect(s.Ready(team)).NotTo(ContainSubstring("hunter2"))
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", title)))
		s.Expect(s.Grafana.CurrentPassword()).To(Equal("first-password"))
	}
	s.Kubectl("", "delete", "secret/login")
	stillWorks("Missing", api.ReasonSourceNotFound, "spec.adminUser")
	s.SetSecret("login", login("admin", "\n"))
	stillWorks("Empty", api.ReasonKeyNotFound, "spec.adminPassword", "empty")
	s.SetSecret("login", login("admin", "hunter2${HOME}"))
	stillWorks("Expanded", api.ReasonInvalidContent, "spec.adminPassword", "expand")

	s.declare("{}")
	s.expectPassword("first-password")
	s.Expect(s.generation()).To(BeEquivalentTo(1))
}

func TestANewUserNameWaitsForTheRenameDespiteAnonymousAccess(t *testing.T) {
	s := start(t)
	s.Grafana.AllowAnonymous()
	s.run("{}")
	s.SetSecret("login", login("root", "second-password"))
	s.Apply(team, ownLogin)
	s.ExpectFailure(team, api.ReasonUnauthorized, "rename the user in Grafana")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))

	// The restart stands for the wait until a refused login is tried again.
	s.StopOperator()
	s.Grafana.RenameAdmin("root")
	s.StartOperator()
	s.expectPassword("second-password")
}

func TestAReferenceToTheGeneratedSecretStopsWritesToIt(t *testing.T) {
	s := start(t)
	s.run("{}")
	s.Kubectl("", "patch", "secret/team-admin-credentials", "--type=merge", "-p", `{"stringData":{"mine":"second-password"}}`)
	theirs := s.secret("team-admin-credentials")
	s.declare("adminPassword: {name: team-admin-credentials, key: mine}")
	s.Eventually(s.passwordIn).WithArguments("team-admin-applied").Should(Equal("second-password"))
	s.Expect(s.Grafana.CurrentPassword()).To(Equal("second-password"))
	s.expectQuiet()
	s.Expect(s.secret("team-admin-credentials")).To(Equal(theirs))
}

func TestAnExternalGrafanaHasNoAdminOfItsOwn(t *testing.T) {
	s := prepare(t)
	s.Expect(s.TryApply(team, ownLogin+"external: {url: 'http://127.0.0.1', apiKey: {name: a, key: b}}")).To(
		MatchError(ContainSubstring("external.adminPassword")))
}
