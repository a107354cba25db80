package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// The literals in this file are stored in clusters, or named by users' overrides. Never change them.

func TestAnUpgradeOfTheOperatorKeepsThePod(t *testing.T) {
	g := NewWithT(t)
	config, err := MergeConfig(grafana(t, `config: {server: {root_url: "https://example.com/#a"}, users: {allow_sign_up: false}}`), nil)
	g.Expect(err).NotTo(HaveOccurred())
	deployment, service := built(t, "{}", Inputs{Config: config, Salt: []byte("salt")})

	selector, template := map[string]string{"hashboard.dev/grafana": "team"}, deployment.Spec.Template
	g.Expect(deployment.Spec.Selector.MatchLabels).To(Equal(selector))
	g.Expect(service.Spec.Selector).To(Equal(selector))
	g.Expect(template.Annotations).To(HaveKeyWithValue("hashboard.dev/inputs", "916b9726761f61e772e3998594e2609696924cbc95c8ce75755f729e5fde5eaa"))
	g.Expect(template.Spec.Volumes).To(ConsistOf(
		HaveField("Name", "grafana-data"), HaveField("Name", "grafana-logs"), HaveField("Name", "grafana-tmp"), HaveField("Name", "grafana-ini")))
	g.Expect(template.Spec.Containers).To(ConsistOf(And(HaveField("Name", "grafana"), HaveField("Ports", ConsistOf(HaveField("Name", "grafana-http"))))))
}

func TestStoredLoginsAreRead(t *testing.T) {
	g := NewWithT(t)
	applied := []corev1.Secret{{Data: map[string][]byte{
		"GF_SECURITY_ADMIN_USER": []byte("admin"), "GF_SECURITY_ADMIN_PASSWORD": []byte("now"), "salt": []byte("s"),
		"claim": []byte("team-pvc"), "former": []byte(`{"old-pvc":{"user":"root","password":"then"}}`),
	}}}
	g.Expect(InheritedAdmin("team-pvc", applied)).To(Equal(Admin{"admin", "now"}))
	g.Expect(InheritedAdmin("old-pvc", applied)).To(Equal(Admin{"root", "then"}))
	g.Expect(Credentials{Applied: &applied[0]}.Salt()).To(BeEquivalentTo("s"))
}
