package e2e

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// One UUID, as Kubernetes writes it and as Grafana does.
const dashedToken, token = "0f8fad5b-d9cb-469f-a165-70867728950e", "0f8fad5bd9cb469fa16570867728950e"

func TestPermissionsAndSharingAreKeptThroughEditsAndAWipe(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		spec := Inline("shop", "Shop") + often + `driftPolicy: Ignore
permissions: '{"items": [{"role": "Editor", "permission": 1}]}'
`
		access := func() []any {
			share, _ := w.Org.Share("shop")
			share.UID = ""
			return []any{w.Held("shop").Permissions, share}
		}
		permissions := []standin.Permission{{Role: "Editor", Permission: 1}}
		want := []any{permissions, standin.Share{AccessToken: token, Enabled: true, TimeSelectionEnabled: true}}

		status := w.ExpectReady(w.Apply(shop, spec+"publicSharing: {accessToken: "+strings.ToUpper(dashedToken)+", timeSelectionEnabled: true}"))
		w.Expect(access()).To(Equal(want))
		w.Expect(status.Instances[0].PublicURL).To(Equal(w.Grafana.URL() + "/public-dashboards/" + token))
		expectQuiet(w, "shop")

		for _, change := range []func() error{
			func() error {
				return w.Org.SetDashboardPermissions("shop", []standin.Permission{{Role: "Viewer", Permission: 2}})
			},
			func() error { return w.Org.EditShare("shop", func(s *standin.Share) { s.AnnotationsEnabled = true }) },
			func() error {
				return w.Org.EditShare("shop", func(s *standin.Share) { s.AccessToken = "1" + token[1:] })
			},
			func() error { w.Grafana.Wipe(); return nil },
		} {
			w.Expect(change()).To(Succeed())
			w.Eventually(access).Should(Equal(want))
		}
		w.ExpectEvent(shop, "^Warning DriftCorrected: .*access to dashboard shop")

		w.ExpectReady(w.Apply(shop, spec+"publicSharing: {enabled: false}"))
		w.Expect(access()).To(Equal([]any{permissions, standin.Share{AccessToken: token}}), "the link stays the same")
		w.Expect(w.ExpectReady(w.Apply(shop, spec)).Instances[0].PublicURL).To(BeEmpty())
		w.Expect(access()).To(Equal([]any{permissions, standin.Share{}}))
	})
}

func TestRefusedPermissionsAreReportedAndCostNoVersions(t *testing.T) {
	w := New(t, latest)
	mend := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/dashboards/uid/shop/permissions", Status: 400})
	w.ExpectFailure(w.Apply(shop, Inline("shop", "Shop")+`permissions: '{"items": [{"teamId": 99, "permission": 1}]}'`), "InvalidSpec", "spec.permissions")
	w.Eventually(w.Requested).WithArguments("POST", "/api/dashboards/uid/shop/permissions").Should(BeNumerically(">", 2))
	mend()
	w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+`permissions: '{"items": []}'`))
	w.Expect(w.Held("shop")).To(And(HaveField("Version", int64(1)), HaveField("Permissions", BeEmpty())))
}

func TestNothingElseThatIsWrongKeepsALinkOpen(t *testing.T) {
	w := New(t, latest)
	shared := func() bool { share, _ := w.Org.Share("shop"); return share.Enabled }
	release(w, genA, JSON("shop", "Shop"))
	w.ExpectReady(w.Apply(shop, bySelector+"publicSharing: {enabled: true}"))
	w.Expect(shared()).To(BeTrue())

	w.Apply(shop, bySelector+"publicSharing: {enabled: false}\npermissions: not JSON")
	w.Eventually(shared).Should(BeFalse())
	w.ExpectReady(w.Apply(shop, bySelector+"publicSharing: {enabled: true}"))

	release(w, genB, "{")
	w.ExpectFailure(shop, "InvalidContent")
	w.Apply(shop, bySelector)
	w.Eventually(shared).Should(BeFalse())
}
