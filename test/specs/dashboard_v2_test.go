package specs

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A dashboard in schema v2", Label("dashboards"), func() {
	ItOnEveryProfile("follows the same rules as a classic one", func(grafana standin.Options) {
		env := Start(grafana)
		if grafana.Profile == standin.Grafana11 {
			env.ExpectFailure(env.Apply(shop, inline(v2Resource("A"))), "Unsupported", "needs Grafana 12.2 or later")
			return
		}
		theirs := saveByHand(env, "shop", "Theirs", "")
		env.ExpectFailure(env.Apply(shop, inline(v2Resource("A"))), "NotOwned")
		env.ExpectReady(env.Apply(shop, inline(v2Resource("A"))+"adopt: true"))
		spec := resyncOften + "uid: shop\nfolder: Shop\n"
		env.ExpectReady(env.Apply(shop, spec+inline(v2Spec("B"))))
		Expect(env.InGrafana("shop")).To(And(HaveField("ID", theirs.ID), HaveField("Title", "B"), HaveField("APIVersion", HavePrefix("v2"))))
		Expect(env.FolderOf("shop")).To(Equal("Shop"))
		Eventually(env.FolderPaths).Should(ConsistOf("Shop"))
		expectQuiet(env, "shop")

		Expect(env.Org.SaveDashboard(map[string]any{"uid": "shop", "title": "Edited"}, "")).To(Succeed())
		env.ExpectTitle("shop", "B")
		env.Grafana.Wipe()
		env.ExpectTitle("shop", "B")

		env.StopOperator()
		env.ForceDelete(shop)
		env.StartOperator()
		env.ExpectReady(env.Apply(shop, spec+inline(v2Spec("B"))+"deletionPolicy: Orphan"))
		Expect(env.InGrafana("shop").Version).To(Equal(int64(1)))

		// Giving it up must not convert it.
		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(env.InGrafana("shop").JSON).To(HaveKeyWithValue("cursorSync", "Tooltip"))
		env.ExpectFailure(env.Apply(Dashboard("other"), spec+inline(v2Spec("C"))), "NotOwned")
		env.Delete(Dashboard("other"))

		env.ExpectReady(env.Apply(shop, spec+Inline("shop", "Classic")))
		env.ExpectReady(env.Apply(shop, spec+inline(v2Spec("D"))))
		env.Delete(shop)
		env.ExpectTitle("shop", "")
	})

	Describe("is never saved without its ownership mark", func() {
		for profile, kept := range map[standin.Profile]bool{standin.Grafana12: false, standin.Grafana13: true} {
			It("on Grafana "+string(profile), func() {
				env := Start(standin.Options{Profile: profile})
				env.Patch(mainGrafana, "spec: {ownerID: "+strings.Repeat("o", 320)+"}")
				env.RestartOperator()
				if env.Apply(shop, inline(v2Resource("A"))); !kept {
					env.ExpectFailure(shop, "Unsupported", "spec.ownerID by")
					Expect(env.CountRequests("POST", "/apis/")).To(BeZero())
					return
				}
				env.ExpectReady(shop)
				env.StopOperator()
				env.ForceDelete(shop)
				env.StartOperator()
				env.ExpectReady(env.Apply(shop, inline(v2Resource("B"))))
			})
		}
	})

	It("is orphaned unchanged if it was the browser that converted it", func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"driftPolicy: Ignore\ndeletionPolicy: Orphan"))
		tabs := map[string]any{"kind": "TabsLayout"}
		Expect(env.Org.SaveAsV2InBrowser("shop", func(spec map[string]any) { spec["layout"] = tabs })).To(Succeed())

		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(env.InGrafana("shop").JSON).To(HaveKeyWithValue("layout", tabs))
		env.ExpectFailure(env.Apply(Dashboard("other"), Inline("shop", "B")), "NotOwned")
	})

	It("is recognised by its annotation when the history can't be read", func() {
		env := Start(latest)
		saveByHand(env, "shop", "Theirs", "")
		env.ExpectReady(env.Apply(shop, inline(v2Resource("A"))+"adopt: true"))
		env.StopOperator()
		env.ForceDelete(shop)
		env.Grafana.Inject(standin.Fault{PathPrefix: "/api/dashboards/uid/shop/versions", Status: 403})
		env.StartOperator()
		env.ExpectReady(env.Apply(shop, inline(v2Resource("A"))))
		Expect(env.InGrafana("shop").Version).To(Equal(int64(2)))
	})

	When("Grafana is version 12, whose classic route refuses v2", func() {
		itOnGrafana12("is kept in sync and deleted", func(env *Env, v2 func(string) string) {
			const rest = "folder: Shop\n" + `permissions: '{"items": [{"role": "Editor", "permission": 1}]}'`
			env.ExpectReady(env.Apply(shop, v2("A")+rest))
			Expect(env.InGrafana("shop").Permissions).To(Equal([]standin.Permission{{Role: "Editor", Permission: 1}}))
			env.Patch(mainGrafana, "spec: {preferences: {homeDashboardUid: shop}}")
			Eventually(env.Org.HomeDashboard).Should(Equal("shop"))
			expectQuiet(env, "shop")

			env.ExpectReady(env.Apply(shop, v2("B")+rest))
			Expect(env.InGrafana("shop")).To(And(HaveField("Title", "B"), HaveField("Version", int64(2))))
			retitleShop(env, "Edited")
			env.ExpectTitle("shop", "B")
			Expect(env.Org.MoveDashboard("shop", "")).To(Succeed())
			Eventually(env.FolderOf).WithArguments("shop").Should(Equal("Shop"))

			env.Delete(shop)
			env.ExpectGone(shop)
			Expect(env.Org.DashboardCount()).To(BeZero())
		})

		itOnGrafana12("is handed over and orphaned", func(env *Env, v2 func(string) string) {
			const keepingEdits = "driftPolicy: Ignore\ndeletionPolicy: Orphan"
			env.ExpectReady(env.Apply(shop, v2("A")+keepingEdits))
			retitleShop(env, "Edited")
			edited := env.InGrafana("shop")

			renamed := env.Apply(Dashboard("renamed"), v2("A")+keepingEdits)
			env.ExpectReady(renamed, "Standby")
			env.Delete(shop)
			env.ExpectGone(shop)
			env.ExpectReady(renamed, "Synced")
			env.Delete(renamed)
			env.ExpectGone(renamed)

			env.ExpectFailure(env.Apply(Dashboard("other"), v2("B")), "NotOwned")
			Expect(env.InGrafana("shop")).To(And(HaveField("ID", edited.ID), HaveField("Title", "Edited"), HaveField("APIVersion", edited.APIVersion)))
			env.ExpectReady(env.Apply(Dashboard("other"), Inline("shop", "Classic")+resyncOften+"adopt: true"))
			// The history now has both schemas.
			retitleShop(env, "Edited")
			env.ExpectTitle("shop", "Classic")
		})

		It("is left to the file that provisions it", func() {
			env := Start(standin.Options{Profile: standin.Grafana12})
			saveByHand(env, "shop", "From a file", "")
			Expect(env.Org.SaveAsV2InBrowser("shop", func(map[string]any) {})).To(Succeed())
			Expect(env.Org.SetProvisioned("shop", true)).To(Succeed())
			env.ExpectFailure(env.Apply(shop, inline(v2Resource("Ours"))+"adopt: true"), "Provisioned")
		})
	})

	When("Grafana is version 11.5", func() {
		It("is refused, because the alpha APIs are not used", func() {
			env := Start(standin.Options{Profile: standin.Grafana115})
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"driftPolicy: Ignore\ndeletionPolicy: Orphan"))
			retitleShop(env, "Edited")
			env.Delete(shop)
			env.ExpectGone(shop)
			Expect(env.InGrafana("shop")).To(And(HaveField("APIVersion", "v0alpha1"), HaveField("JSON", And(HaveKey("panels"), HaveKey("__hashboard")))))
			env.ExpectFailure(env.Apply(shop, inline(strings.Replace(v2Resource("B"), "v2beta1", "v2alpha1", 1))), "Unsupported", "Grafana 12.0")
		})
	})
})

// itOnGrafana12 declares a spec for each release whose classic route refuses v2, with the v2 that it serves.
func itOnGrafana12(text string, body func(env *Env, v2 func(title string) string)) {
	GinkgoHelper()
	for profile, version := range map[standin.Profile]string{standin.Grafana120: "v2alpha1", standin.Grafana12: "v2beta1"} {
		It(text+" (Grafana "+string(profile)+")", func() {
			body(Start(standin.Options{Profile: profile}), func(title string) string {
				return inline(strings.Replace(v2Resource(title), "v2beta1", version, 1)) + resyncOften
			})
		})
	}
}
