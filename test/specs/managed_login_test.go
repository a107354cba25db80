package specs

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A managed Grafana's admin login", Label("managed"), func() {
	It("is generated, and its password is rotated through the API", func() {
		s := startManaged()
		s.run("{}")
		generated := s.Grafana.CurrentPassword()
		Expect(len(generated)).To(BeNumerically(">=", 20))
		s.Kubectl("", "delete", "secret/team-admin-credentials")
		Eventually(s.secret).WithArguments("team-admin-credentials").Should(
			And(Not(BeNil()), WithTransform(func(secret *corev1.Secret) string { return string(secret.Data[passwordKey]) }, Equal(generated))))

		s.wantPassword("x")
		s.ExpectFailure(teamGrafana, api.ReasonRejected, "too short")
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
		s.wantPassword("second-password\n")
		s.ExpectReady(teamGrafana)
		Expect(s.Grafana.CurrentPassword()).To(Equal("second-password"))

		// As if the operator had crashed between changing the password and recording that.
		s.StopOperator()
		s.wantPassword("third-password")
		s.Grafana.SetAdminPassword("third-password")
		s.StartOperator()
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Renamed")))

		s.declare("config: {security: {admin_password: fourth-password}}")
		Expect(s.Grafana.CurrentPassword()).To(Equal("fourth-password"))
		Expect(s.generation()).To(BeEquivalentTo(1))
		Expect(s.Grafana.LockedOut("admin")).To(BeFalse())
		Expect(s.Log()).NotTo(ContainSubstring("-password"))
	})

	It("is only read if the user made the credentials Secret", func() {
		s := startManaged()
		s.wantPassword("from-the-vault")
		theirs := s.secret("team-admin-credentials")
		s.run("{}")
		Expect(s.Grafana.CurrentPassword()).To(Equal("from-the-vault"))
		Expect(s.secret("team-admin-credentials")).To(Equal(theirs))
	})

	It("is refused if Grafana would expand its password", func() {
		s := startManaged()
		s.wantPassword("hunter2${HOME}")
		s.Apply(teamGrafana, "{}")
		s.ExpectFailure(teamGrafana, api.ReasonInvalidContent, "team-admin-credentials", "expand")
		Expect(s.Ready(teamGrafana)).NotTo(ContainSubstring("hunter2"))
		Expect(s.deployment()).To(BeNil())
	})

	It("can't be set for an external Grafana", func() {
		s := prepareManaged()
		Expect(s.TryApply(teamGrafana, ownLogin+"external: {url: 'http://127.0.0.1', apiKey: {name: a, key: b}}")).To(
			MatchError(ContainSubstring("external.adminPassword")))
	})

	When("it comes from a user's Secret", func() {
		It("follows that Secret, also on a PVC", func() {
			s := startManaged()
			s.Apply(teamGrafana, ownLogin+s.storage("1Gi", "")+"config: {security: {admin_password: outranked}}")
			s.ExpectFailure(teamGrafana, api.ReasonSourceNotFound, "spec.adminUser", "login")
			Expect(s.deployment()).To(BeNil(), "a database would be created with another password")

			s.SetSecret("login", login("\uFEFFroot\r\n", "first hunter2\n"))
			Eventually(s.deployment).ShouldNot(BeNil())
			Expect(s.secret("team-admin-applied").Data).To(HaveKeyWithValue("GF_SECURITY_ADMIN_USER", BeEquivalentTo("root")))
			s.Grafana.RenameAdmin("root")
			s.startEmpty()
			s.expectPassword("first hunter2")

			s.SetSecret("login", login("root", "second hunter2"))
			theirs := s.secret("login")
			s.expectPassword("second hunter2")
			s.expectQuiet()
			Expect(s.generation()).To(BeEquivalentTo(1))
			Expect(s.secret("login")).To(Equal(theirs))
			Expect(s.Log() + strings.Join(s.Events(teamGrafana), "")).NotTo(ContainSubstring("hunter2"))
		})

		It("follows hashed Secrets", func() {
			s := startManaged()
			s.SetSecret("login-mmmmmmmmmm", login("admin", "first-password"))
			s.run(ownLogin)
			s.SetSecret("login-bbbbbbbbbb", login("admin", "second-password"))
			s.expectPassword("second-password")
			Eventually(func() []api.Choice { return s.ExpectReady(teamGrafana).Choices }).Should(And(HaveLen(2), HaveEach(HaveField("Winner", "login-bbbbbbbbbb"))))
			s.expectQuiet()

			s.Kubectl("", "delete", "secret/login-bbbbbbbbbb")
			s.expectPassword("first-password")
			Expect(s.generation()).To(BeEquivalentTo(1))
		})

		It("breaks nothing that runs if it is missing or unusable", func() {
			s := startManaged()
			s.run("{}")
			s.SetSecret("login", login("admin", "first-password"))
			s.declare(ownLogin)
			s.expectPassword("first-password")

			stillWorks := func(title, reason string, parts ...string) {
				GinkgoHelper()
				s.ExpectFailure(teamGrafana, reason, parts...)
				Expect(s.Ready(teamGrafana)).NotTo(ContainSubstring("hunter2"))
				s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", title)))
				Expect(s.Grafana.CurrentPassword()).To(Equal("first-password"))
			}
			s.Kubectl("", "delete", "secret/login")
			stillWorks("Missing", api.ReasonSourceNotFound, "spec.adminUser")
			s.SetSecret("login", login("admin", "\n"))
			stillWorks("Empty", api.ReasonKeyNotFound, "spec.adminPassword", "empty")
			s.SetSecret("login", login("admin", "hunter2${HOME}"))
			stillWorks("Expanded", api.ReasonInvalidContent, "spec.adminPassword", "expand")

			s.declare("{}")
			s.expectPassword("first-password")
			Expect(s.generation()).To(BeEquivalentTo(1))
		})

		It("waits for a new user name to exist in Grafana, despite anonymous access", func() {
			s := startManaged()
			s.Grafana.AllowAnonymous()
			s.run("{}")
			s.SetSecret("login", login("root", "second-password"))
			s.Apply(teamGrafana, ownLogin)
			s.ExpectFailure(teamGrafana, api.ReasonUnauthorized, "rename the user in Grafana")
			s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))

			// The restart stands for the wait until a refused login is tried again.
			s.StopOperator()
			s.Grafana.RenameAdmin("root")
			s.StartOperator()
			s.expectPassword("second-password")
		})

		It("stops writes to the generated Secret if it refers to that", func() {
			s := startManaged()
			s.run("{}")
			s.Kubectl("", "patch", "secret/team-admin-credentials", "--type=merge", "-p", `{"stringData":{"mine":"second-password"}}`)
			theirs := s.secret("team-admin-credentials")
			s.declare("adminPassword: {name: team-admin-credentials, key: mine}")
			Eventually(s.passwordIn).WithArguments("team-admin-applied").Should(Equal("second-password"))
			Expect(s.Grafana.CurrentPassword()).To(Equal("second-password"))
			s.expectQuiet()
			Expect(s.secret("team-admin-credentials")).To(Equal(theirs))
		})
	})

	When("the database is on a PVC", func() {
		It("is remembered for an unmounted PVC through a rotation", func() {
			s := startManaged()
			s.runOnVolume(false, "")
			onClaim := s.Grafana.CurrentPassword()
			s.run("{}")
			s.wantPassword("second-password")
			s.ExpectEvent(teamGrafana, "PasswordRotated")

			// A rollout that is refused leaves the old pod, which must not be taken for the pod on the PVC.
			s.Apply(teamGrafana, s.storage("1Gi", "")+"service: {spec: {type: Nonesuch}}")
			s.ExpectFailure(teamGrafana, api.ReasonRejected, "Nonesuch")
			s.finishRollout("team")
			s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
			s.declare(s.storage("1Gi", ""))
			// Recreate ends the old pod first, so no request is under way as the database changes.
			s.patchStatus(s.deployment(), `{"readyReplicas":0,"availableReplicas":0}`)
			s.StopOperator()
			s.Grafana.Wipe()
			s.Grafana.SetAdminPassword(onClaim)
			s.StartOperator()
			s.finishRollout("team")
			s.ExpectReady(teamGrafana)
			Expect(s.Grafana.CurrentPassword()).To(Equal("second-password"))
		})

		It("outlives the Grafana if another owner keeps the PVC", func() {
			s := startManaged()
			s.createPVC(metav1.ObjectMeta{Name: "team-pvc", OwnerReferences: s.rival()})
			s.run(s.storage("1Gi", "retentionPolicy: Delete"))
			s.remove()
			Expect(s.pvc().DeletionTimestamp).To(BeNil())
			Expect(s.secret("team-admin-applied")).NotTo(BeNil())
		})

		It("outlives the Grafana if an earlier PVC remains", func() {
			s := startManaged()
			s.createPVC(metav1.ObjectMeta{Name: "data"})
			s.run("persistentVolumeClaim: {existingClaim: data}")
			s.run(s.storage("1Gi", "retentionPolicy: Delete"))
			s.remove()
			Expect(s.secret("team-admin-applied")).NotTo(BeNil())
		})
	})
})

const ownLogin = "adminUser: {name: login, key: user}\nadminPassword: {name: login, key: password}\n"

func login(user, password string) map[string]string {
	return map[string]string{"user": user, "password": password}
}

func (s *managedEnv) passwordIn(secret string) string {
	return string(s.secret(secret).Data[passwordKey])
}

// expectPassword waits until Grafana and both of the operator's Secrets have a password.
func (s *managedEnv) expectPassword(password string) {
	GinkgoHelper()
	Eventually(s.Grafana.CurrentPassword).Should(Equal(password))
	for _, secret := range []string{"team-admin-applied", "team-admin-credentials"} {
		Eventually(s.passwordIn).WithArguments(secret).Should(Equal(password))
	}
	s.ExpectReady(teamGrafana)
}
