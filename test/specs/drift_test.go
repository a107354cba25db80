package specs

import (
	"fmt"
	"maps"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("Drift", Label("drift"), func() {
	ItOnEveryProfile("is reverted, whether a dashboard was edited, moved or deleted", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")+resyncOften+"folder: Shop"))
		Expect(env.Org.CreateFolder("elsewhere", "Elsewhere", "")).To(Succeed())
		state := func() []any {
			held := env.InGrafana("shop")
			return []any{held.Title, held.JSON["panels"], held.JSON["description"], env.FolderOf("shop")}
		}
		want := state()
		// Through the API, which unlike the browser keeps the mark.
		saveWith := func(edit func(map[string]any)) error {
			held := env.InGrafana("shop")
			edit(held.JSON)
			return env.Org.SaveDashboard(held.JSON, held.FolderUID)
		}

		for _, drift := range []func() error{
			func() error { return env.Org.EditInBrowser("shop", func(json map[string]any) { json["title"] = "B" }) },
			func() error { return saveWith(func(json map[string]any) { json["description"] = "added" }) },
			func() error { return saveWith(func(json map[string]any) { delete(json, "panels") }) },
			func() error { return env.Org.MoveDashboard("shop", "elsewhere") },
			func() error { return env.Org.RenameFolder(env.InGrafana("shop").FolderUID, "Renamed") },
			func() error { return env.Org.DeleteDashboard("shop") },
			func() error { return env.Org.DeleteFolder(env.InGrafana("shop").FolderUID) },
		} {
			Expect(drift()).To(Succeed())
			Eventually(state).Should(Equal(want))
		}
		for _, what := range []string{"edited", "moved", "deleted"} {
			env.ExpectEvent(shop, "^Warning DriftCorrected: .* was "+what)
		}
		Expect(env.FolderPaths()).To(ConsistOf("Shop", "Elsewhere"))
	})

	ItOnOneProfile("includes an edit that gave a dashboard the id and version which the status had before a wipe", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		env.StopOperator()
		retitleShop(env, "Edited")
		env.Kubectl("", "patch", "hbd", shop.Name, "--subresource=status", "--type=json", "--patch",
			fmt.Sprintf(`[{"op": "replace", "path": "/status/instances/0/version", "value": %d}]`, env.InGrafana("shop").Version))

		env.StartOperator()
		env.ExpectTitle("shop", "A")
	})

	ItOnOneProfile("includes JSON that was copied from another Grafana", func(grafana standin.Options) {
		env := Start(grafana)
		staging := env.NewGrafana("staging", latest).Org(1)
		metrics := Ref{Kind: "GrafanaDatasource", Name: "it"}
		for _, ref := range []Ref{shop, metrics, orders} {
			env.ExpectReady(env.Apply(ref, kindFixtures[ref.Kind].spec("it", "Declared")+resyncOften))
		}
		copyDashboard := func(uid string) {
			theirs, _ := staging.Dashboard(uid)
			theirs.JSON["id"], theirs.JSON["title"] = nil, "Copied "+uid
			Expect(env.Org.SaveDashboard(theirs.JSON, env.InGrafana(uid).FolderUID)).To(Succeed())
		}
		copyDashboard("it")
		datasource, _ := staging.Datasource("it")
		Expect(env.Org.EditDatasource("it", func(d *standin.Datasource) { d.Name, d.JSONData = "Copied", datasource.JSONData })).To(Succeed())
		panel, _ := staging.LibraryPanel("it")
		Expect(env.Org.EditLibraryPanel("it", func(model map[string]any) { maps.Copy(model, panel.Model); model["title"] = "Copied" })).To(Succeed())
		for _, ref := range []Ref{shop, metrics, orders} {
			env.ExpectEvent(ref, "^Warning DriftCorrected: .*was edited")
			title, _ := kindFixtures[ref.Kind].stored(env.Org, "it")
			Expect(title).To(Equal("Declared"))
		}

		// A copy that came before the resource is someone's work, and can be adopted.
		cart := env.Apply(Dashboard("cart"), Inline("cart", "Cart")+"instanceSelector: {matchLabels: {instance: staging}}")
		env.ExpectReady(cart)
		copyDashboard("cart")
		env.ExpectFailure(env.Apply(cart, Inline("cart", "Cart")), "NotOwned")
		env.ExpectReady(env.Apply(cart, Inline("cart", "Cart")+"adopt: true"))
	})

	ItOnEveryProfile("doesn't include what Grafana itself rewrites", func(grafana standin.Options) {
		env := Start(grafana)
		refresh := "1s"
		if grafana.Profile == standin.Grafana131 {
			refresh = "5s" // it refuses what the others raise
		}
		spec := resyncOften + `json: '{"uid": "shop", "title": " A ", "refresh": "` + refresh + `", "big": 9007199254740993, "note": "a\ufeffb"}'`
		env.ExpectReady(env.Apply(shop, spec))
		Expect(env.InGrafana("shop").JSON).To(HaveKeyWithValue("refresh", "5s"))

		// With no status to go by, the content has to be compared.
		env.StopOperator()
		env.ForceDelete(shop)
		env.StartOperator()
		env.ExpectReady(env.Apply(shop, spec))
		expectQuiet(env, "shop")
		Expect(env.InGrafana("shop").Version).To(Equal(int64(1)))
	})

	It("is reverted on the evidence of the status if the dashboard has no history", func() {
		env := Start(standin.Options{Profile: standin.Grafana11})
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")+resyncOften))
		env.Grafana.Inject(standin.Fault{PathPrefix: "/api/dashboards/uid/shop/versions", Status: 404, Body: `{"message": "No versions found for dashboardId 2"}`})
		retitleShop(env, "Edited")
		env.ExpectTitle("shop", "A")
	})

	Describe("is reverted to the last good version while the next one is refused", func() {
		for _, uid := range []string{"shop", "other", "taken"} {
			ItOnOneProfile("if that has the uid "+uid, func(grafana standin.Options) {
				env := Start(grafana)
				saveByHand(env, "taken", "Theirs", "")
				release(env, genA, JSON("shop", "A"))
				env.ExpectReady(env.Apply(shop, bySelector))
				releaseRefused(env, genB, uid)
				Eventually(env.Ready).WithArguments(shop).Should(MatchRegexp("^False (Rejected|NotOwned)"))
				env.RestartOperator()
				env.ResetRequests()
				Eventually(env.CountRequests).WithArguments("GET", "/api/dashboards/uid/shop").Should(BeNumerically(">", 3))
				Expect(env.Org.DeleteDashboard("shop")).To(Succeed())
				env.ExpectTitle("shop", "A")
			})
		}
	})

	ItOnOneProfile("causes no fight between two resources that both gave up a uid", func(grafana standin.Options) {
		env := Start(grafana)
		saveByHand(env, "taken", "Theirs", "")
		release(env, genA, JSON("shop", "A"))
		refs := []Ref{shop, Dashboard("twin")}
		for _, ref := range refs {
			env.ExpectReady(env.Apply(ref, bySelector+resyncOften))
		}
		release(env, genB, JSON("taken", "B"))
		for _, ref := range refs {
			env.ExpectFailure(ref, "NotOwned")
		}
		// Each now believes that it holds the old uid, as after a hand-over that neither had time to record.
		env.StopOperator()
		env.Kubectl("", "patch", "hbd", "twin", "--subresource=status", "--type=merge", "-p",
			`{"status": {"instances": `+env.JSONPath(shop, "{.status.instances}")+`}}`)
		env.StartOperator()
		Eventually(func() []api.InstanceStatus { status, _ := env.Status(refs[1]); return status.Instances }).
			Should(HaveEach(HaveField("OwnerID", "")), "the twin should find that it holds nothing")
		expectQuiet(env, "shop")
		Expect(env.InGrafana("shop").Version).To(Equal(int64(1)))
	})

	When("driftPolicy tolerates it", func() {
		Describe("lasts until the source changes", func() {
			for _, policy := range []string{"Report", "Ignore"} {
				ItOnOneProfile("under "+policy, func(grafana standin.Options) {
					env := Start(grafana)
					spec := resyncOften + "driftPolicy: " + policy + "\n"
					drifted := func() bool {
						status, _ := env.Status(shop)
						return meta.IsStatusConditionTrue(status.Conditions, "Drifted")
					}
					env.ExpectReady(env.Apply(shop, spec+Inline("shop", "A")))
					// More than the twenty versions that Grafana keeps, so the mark is gone from the history too.
					env.StopOperator()
					for i := range 25 {
						retitleShop(env, fmt.Sprint("Edit ", i))
					}
					env.StartOperator()
					Eventually(drifted).Should(Equal(policy == "Report"))
					expectQuiet(env, "shop")
					env.ExpectReady(shop)
					Expect(drifted()).To(Equal(policy == "Report"))
					Expect(env.InGrafana("shop").Title).To(Equal("Edit 24"))

					env.ExpectReady(env.Apply(shop, spec+Inline("shop", "B")))
					Expect(env.InGrafana("shop").Title).To(Equal("B"))
					Expect(drifted()).To(BeFalse())
				})
			}
		})

		ItOnOneProfile("includes restoring an old version", func(grafana standin.Options) {
			env := Start(grafana)
			spec := resyncOften + "driftPolicy: Report\n"
			env.ExpectReady(env.Apply(shop, spec+Inline("shop", "A")))
			env.ExpectReady(env.Apply(shop, spec+Inline("shop", "B")))
			Expect(env.Org.RestoreVersion("shop", 1)).To(Succeed())
			env.ExpectEvent(shop, "^Warning Drifted: .*was edited")
			Expect(env.InGrafana("shop").Title).To(Equal("A"))
		})

		ItOnOneProfile("outlasts a renamed resource, a new ownerID and a renamed folder", func(grafana standin.Options) {
			env := Start(grafana)
			spec, renamed := Inline("shop", "A")+resyncOften+"driftPolicy: Report\nfolder: Team", Dashboard("renamed")
			Expect(env.Org.CreateFolder("theirs", "Team", "")).To(Succeed())
			env.ExpectReady(env.Apply(shop, spec))
			retitleShop(env, "Edited")

			env.ExpectReady(env.Apply(renamed, spec), "Standby")
			env.Delete(shop)
			env.ExpectGone(shop)
			env.ExpectReady(renamed, "Synced")
			env.Patch(mainGrafana, "spec: {ownerID: east}")
			Eventually(func() any { return env.InGrafana("shop").JSON["__hashboard"] }).Should(HaveKeyWithValue("owner", "east"))
			Expect(env.Org.RenameFolder("theirs", "Crew")).To(Succeed())
			env.ExpectEvent(renamed, "^Warning Drifted: .*folder that was renamed")

			Expect(env.InGrafana("shop").Title).To(Equal("Edited"))
			Expect(env.FolderPaths()).To(ConsistOf("Crew"))
		})

		ItOnOneProfile("outlasts the loss of the ownership mark and a renamed folder", func(grafana standin.Options) {
			env := Start(grafana)
			Expect(env.Org.CreateFolder("theirs", "Team", "")).To(Succeed())
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")+resyncOften+"driftPolicy: Ignore\nfolder: Team"))
			env.StopOperator()
			for range 25 {
				retitleShop(env, "Edited")
			}
			Expect(env.Org.RenameFolder("theirs", "Crew")).To(Succeed())
			env.StartOperator()
			expectQuiet(env, "shop")
			Expect(env.InGrafana("shop").Title).To(Equal("Edited"))
		})
	})
})
