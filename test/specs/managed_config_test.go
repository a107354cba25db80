package specs

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

var _ = Describe("A managed Grafana's configuration", Label("managed"), func() {
	It("merges layers deeply, and follows hashed names", func() {
		s := startManaged()
		s.SetConfigMap("base-mmmmmmmmmm", nil, layer("smtp: {enabled: true, host: a, user: a, port: 1}"))
		s.SetSecret("mail", layer("smtp: {password: 'a#b', user: b, port: null}"))
		s.run("{configFrom: [{configMapRef: {name: base}}, {secretRef: {name: mail}}], config: {smtp: {user: c, limit: 1000000}}}")
		Expect(s.ini()).To(HaveSuffix("[smtp]\nenabled = true\nhost = a\nlimit = 1000000\npassword = \"\"\"a#b\"\"\"\nuser = c\n"))
		first := s.deployment()

		s.DeleteConfigMap("base-mmmmmmmmmm")
		s.ExpectFailure(teamGrafana, api.ReasonSourceNotFound, "configFrom[0]")
		Expect(s.ini()).To(ContainSubstring("host = a"))
		s.SetConfigMap("base-bbbbbbbbbb", nil, layer("smtp: {host: b}"))
		s.ExpectFailure(teamGrafana, api.ReasonProgressing)
		Expect(s.ini()).To(ContainSubstring("host = b"))
		Expect(s.deployment().Spec.Template).NotTo(Equal(first.Spec.Template))
		s.expectQuiet()
		Expect(s.generation()).To(Equal(first.Generation + 1))

		s.SetSecret("mail", layer(`smtp: {password: "hunter2\n[auth.anonymous]"}`))
		s.ExpectFailure(teamGrafana, api.ReasonInvalidContent, "Secret mail", "line break")
		Expect(s.Ready(teamGrafana) + s.ini()).NotTo(ContainSubstring("hunter2"))
	})

	It("rolls the pod once when a Secret that it reads changes", func() {
		s := startManaged()
		s.SetSecret("oauth", map[string]string{"secret": "a"})
		s.run("deployment: {spec: {template: {spec: {containers: [{name: grafana, env: [{name: S, valueFrom: {secretKeyRef: {name: oauth, key: secret}}}]}]}}}}")
		first := s.deployment()
		s.SetSecret("oauth", map[string]string{"secret": "b"})
		s.ExpectFailure(teamGrafana, api.ReasonProgressing)
		Expect(s.deployment().Spec.Template).NotTo(Equal(first.Spec.Template))
		s.SetSecret("oauth", map[string]string{"secret": "b", "unread": "c"})
		s.expectQuiet()
		Expect(s.generation()).To(Equal(first.Generation + 1))
	})

	It("unlabels or deletes superseded layers", func() {
		s := startManaged()
		selected := map[string]string{"settings": "team"}
		s.SetConfigMap("log-mmmmmmmmmm", selected, layer("log: {level: info}"))
		s.run("configFrom: [{configMapSelector: {matchLabels: {settings: team}, superseded: Unlabel}}]")
		s.SetConfigMap("log-bbbbbbbbbb", selected, layer("log: {level: debug}"))
		s.ExpectEvent(teamGrafana, "unlabelled log-mmmmmmmmmm")
		Expect(s.ini()).To(ContainSubstring("debug"))
		s.SetConfigMap("log-mmmmmmmmmm", selected, layer("log: {level: info}"))
		s.ExpectEvent(teamGrafana, "unlabelled log-bbbbbbbbbb")
		Expect(s.ini()).To(ContainSubstring("info"))

		s.declare("configFrom: [{configMapSelector: {matchLabels: {settings: team}, superseded: Delete}}]")
		s.SetConfigMap("log-tttttttttt", selected, layer("log: {level: warn}"))
		Eventually(s.ini).Should(ContainSubstring("warn"))
		Consistently(s.ConfigMap, 300*time.Millisecond).WithArguments("log-mmmmmmmmmm").ShouldNot(BeNil())
		s.finishRollout("team")
		Eventually(s.ConfigMap).WithArguments("log-mmmmmmmmmm").Should(BeNil())
	})
})

func layer(yaml string) map[string]string { return map[string]string{"values.yaml": yaml} }

func (s *managedEnv) wantPassword(password string) {
	s.SetSecret("team-admin-credentials", map[string]string{"GF_SECURITY_ADMIN_USER": "admin", passwordKey: password})
}
