package specs

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A dashboard's permissions and public link", Label("dashboards"), func() {
	ItOnEveryProfile("are restored after edits in Grafana and after a wipe", func(grafana standin.Options) {
		env := Start(grafana)
		spec := Inline("shop", "Shop") + resyncOften + `driftPolicy: Ignore
permissions: '{"items": [{"role": "Editor", "permission": 1}]}'
`
		access := func() []any {
			share, _ := env.Org.Share("shop")
			share.UID = ""
			return []any{env.InGrafana("shop").Permissions, share}
		}
		permissions := []standin.Permission{{Role: "Editor", Permission: 1}}
		want := []any{permissions, standin.Share{AccessToken: token, Enabled: true, TimeSelectionEnabled: true}}

		status := env.ExpectReady(env.Apply(shop, spec+"publicSharing: {accessToken: "+strings.ToUpper(dashedToken)+", timeSelectionEnabled: true}"))
		Expect(access()).To(Equal(want))
		Expect(status.Instances[0].PublicURL).To(Equal(env.Grafana.URL() + "/public-dashboards/" + token))
		expectQuiet(env, "shop")

		for _, change := range []func() error{
			func() error {
				return env.Org.SetDashboardPermissions("shop", []standin.Permission{{Role: "Viewer", Permission: 2}})
			},
			func() error { return env.Org.EditShare("shop", func(s *standin.Share) { s.AnnotationsEnabled = true }) },
			func() error {
				return env.Org.EditShare("shop", func(s *standin.Share) { s.AccessToken = "1" + token[1:] })
			},
			func() error { env.Grafana.Wipe(); return nil },
		} {
			Expect(change()).To(Succeed())
			Eventually(access).Should(Equal(want))
		}
		env.ExpectEvent(shop, "^Warning DriftCorrected: .*access to dashboard shop")

		env.ExpectReady(env.Apply(shop, spec+"publicSharing: {enabled: false}"))
		Expect(access()).To(Equal([]any{permissions, standin.Share{AccessToken: token}}), "the link stays the same")
		Expect(env.ExpectReady(env.Apply(shop, spec)).Instances[0].PublicURL).To(BeEmpty())
		Expect(access()).To(Equal([]any{permissions, standin.Share{}}))
	})

	It("cost no new versions while Grafana refuses the permissions", func() {
		env := Start(latest)
		stopFault := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/dashboards/uid/shop/permissions", Status: 400})
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Shop")+`permissions: '{"items": [{"teamId": 99, "permission": 1}]}'`), "InvalidSpec", "spec.permissions")
		Eventually(env.CountRequests).WithArguments("POST", "/api/dashboards/uid/shop/permissions").Should(BeNumerically(">", 2))
		stopFault()
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+`permissions: '{"items": []}'`))
		Expect(env.InGrafana("shop")).To(And(HaveField("Version", int64(1)), HaveField("Permissions", BeEmpty())))
	})

	It("can be closed while the source or the permissions are invalid", func() {
		env := Start(latest)
		shared := func() bool { share, _ := env.Org.Share("shop"); return share.Enabled }
		release(env, genA, JSON("shop", "Shop"))
		env.ExpectReady(env.Apply(shop, bySelector+"publicSharing: {enabled: true}"))
		Expect(shared()).To(BeTrue())

		env.Apply(shop, bySelector+"publicSharing: {enabled: false}\npermissions: not JSON")
		Eventually(shared).Should(BeFalse())
		env.ExpectReady(env.Apply(shop, bySelector+"publicSharing: {enabled: true}"))

		release(env, genB, "{")
		env.ExpectFailure(shop, "InvalidContent")
		env.Apply(shop, bySelector)
		Eventually(shared).Should(BeFalse())
	})
})

// One UUID, as Kubernetes writes it and as Grafana does.
const dashedToken, token = "0f8fad5b-d9cb-469f-a165-70867728950e", "0f8fad5bd9cb469fa16570867728950e"
