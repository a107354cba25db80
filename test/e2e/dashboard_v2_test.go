package e2e

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// onGrafana12 runs a test on the releases whose classic route refuses v2, each with the v2 that it serves.
func onGrafana12(t *testing.T, test func(w *World, v2 func(title string) string)) {
	t.Parallel()
	for profile, version := range map[standin.Profile]string{standin.Grafana120: "v2alpha1", standin.Grafana12: "v2beta1"} {
		t.Run(string(profile), func(t *testing.T) {
			test(New(t, standin.Options{Profile: profile}), func(title string) string {
				return inline(strings.Replace(v2Resource(title), "v2beta1", version, 1)) + often
			})
		})
	}
}

func TestAV2DashboardIsKeptOnGrafana12(t *testing.T) {
	onGrafana12(t, func(w *World, v2 func(string) string) {
		const rest = "folder: Shop\n" + `permissions: '{"items": [{"role": "Editor", "permission": 1}]}'`
		w.ExpectReady(w.Apply(shop, v2("A")+rest))
		w.Expect(w.Held("shop").Permissions).To(Equal([]standin.Permission{{Role: "Editor", Permission: 1}}))
		w.Patch(mainGrafana, "spec: {preferences: {homeDashboardUid: shop}}")
		w.Eventually(w.Org.HomeDashboard).Should(Equal("shop"))
		expectQuiet(w, "shop")

		w.ExpectReady(w.Apply(shop, v2("B")+rest))
		w.Expect(w.Held("shop")).To(And(HaveField("Title", "B"), HaveField("Version", int64(2))))
		retitleShop(w, "Edited")
		w.ExpectTitle("shop", "B")
		w.Expect(w.Org.MoveDashboard("shop", "")).To(Succeed())
		w.Eventually(w.PathOf).WithArguments("shop").Should(Equal("Shop"))

		w.Delete(shop)
		w.ExpectGone(shop)
		w.Expect(w.Org.DashboardCount()).To(BeZero())
	})
}

func TestAV2DashboardIsHandedOverAndOrphanedOnGrafana12(t *testing.T) {
	onGrafana12(t, func(w *World, v2 func(string) string) {
		const keepingEdits = "driftPolicy: Ignore\ndeletionPolicy: Orphan"
		w.ExpectReady(w.Apply(shop, v2("A")+keepingEdits))
		retitleShop(w, "Edited")
		edited := w.Held("shop")

		renamed := w.Apply(Dashboard("renamed"), v2("A")+keepingEdits)
		w.ExpectReady(renamed, "Standby")
		w.Delete(shop)
		w.ExpectGone(shop)
		w.ExpectReady(renamed, "Synced")
		w.Delete(renamed)
		w.ExpectGone(renamed)

		w.ExpectFailure(w.Apply(Dashboard("other"), v2("B")), "NotOwned")
		w.Expect(w.Held("shop")).To(And(HaveField("ID", edited.ID), HaveField("Title", "Edited"), HaveField("APIVersion", edited.APIVersion)))
		w.ExpectReady(w.Apply(Dashboard("other"), Inline("shop", "Classic")+often+"adopt: true"))
		// The history now has both schemas.
		retitleShop(w, "Edited")
		w.ExpectTitle("shop", "Classic")
	})
}

func TestAFileKeepsItsV2DashboardOnGrafana12(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.Grafana12})
	handmade(w, "shop", "From a file", "")
	w.Expect(w.Org.SaveAsV2InBrowser("shop", func(map[string]any) {})).To(Succeed())
	w.Expect(w.Org.SetProvisioned("shop", true)).To(Succeed())
	w.ExpectFailure(w.Apply(shop, inline(v2Resource("Ours"))+"adopt: true"), "Provisioned")
}

func TestTheStatusVouchesForADashboardWithNoHistory(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.Grafana11})
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")+often))
	w.Grafana.Inject(standin.Fault{PathPrefix: "/api/dashboards/uid/shop/versions", Status: 404, Body: `{"message": "No versions found for dashboardId 2"}`})
	retitleShop(w, "Edited")
	w.ExpectTitle("shop", "A")
}

func TestADashboardThatTheBrowserMadeV2IsOrphanedWhole(t *testing.T) {
	w := New(t, latest)
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"driftPolicy: Ignore\ndeletionPolicy: Orphan"))
	tabs := map[string]any{"kind": "TabsLayout"}
	w.Expect(w.Org.SaveAsV2InBrowser("shop", func(spec map[string]any) { spec["layout"] = tabs })).To(Succeed())

	w.Delete(shop)
	w.ExpectGone(shop)
	w.Expect(w.Held("shop").JSON).To(HaveKeyWithValue("layout", tabs))
	w.ExpectFailure(w.Apply(Dashboard("other"), Inline("shop", "B")), "NotOwned")
}

func TestTheMarkOfADashboardThatWasClassicIsReadFromItsAnnotation(t *testing.T) {
	w := New(t, latest)
	handmade(w, "shop", "Theirs", "")
	w.ExpectReady(w.Apply(shop, inline(v2Resource("A"))+"adopt: true"))
	w.StopOperator()
	w.Vanish(shop)
	w.Grafana.Inject(standin.Fault{PathPrefix: "/api/dashboards/uid/shop/versions", Status: 403})
	w.StartOperator()
	w.ExpectReady(w.Apply(shop, inline(v2Resource("A"))))
	w.Expect(w.Held("shop").Version).To(Equal(int64(2)))
}

func TestTheAlphaAPIsOfGrafana11AreNotUsed(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.Grafana115})
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"driftPolicy: Ignore\ndeletionPolicy: Orphan"))
	retitleShop(w, "Edited")
	w.Delete(shop)
	w.ExpectGone(shop)
	w.Expect(w.Held("shop")).To(And(HaveField("APIVersion", "v0alpha1"), HaveField("JSON", And(HaveKey("panels"), HaveKey("__hashboard")))))
	w.ExpectFailure(w.Apply(shop, inline(strings.Replace(v2Resource("B"), "v2beta1", "v2alpha1", 1))), "Unsupported", "Grafana 12.0")
}
