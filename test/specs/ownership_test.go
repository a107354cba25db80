package specs

import (
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A dashboard that someone else made", Label("ownership"), func() {
	ItOnEveryProfile("is taken only by adoption", func(grafana standin.Options) {
		env := Start(grafana)
		theirs := saveByHand(env, "shop", "Theirs", "")
		env.Apply(shop, Inline("shop", "Ours"))
		env.ExpectFailure(shop, "NotOwned", "spec.adopt: true")
		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(env.InGrafana("shop")).To(Equal(theirs))

		env.ExpectReady(env.Apply(shop, Inline("shop", "Ours")+"adopt: true"))
		Expect(env.InGrafana("shop")).To(And(HaveField("Title", "Ours"), HaveField("ID", theirs.ID)))
		env.ExpectEvent(shop, "^Normal Adopted")
	})

	ItOnEveryProfile("is not overwritten if it appeared after the operator listed the dashboards", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(Dashboard("first"), Inline("first", "First")))
		theirs := saveByHand(env, "shop", "Theirs", "")
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Ours")), "NotOwned")
		Expect(env.InGrafana("shop")).To(Equal(theirs))
	})

	ItOnEveryProfile("is not mistaken for the one of ours that it replaced", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "Ours")+"folder: General"))
		env.StopOperator()
		ours := env.InGrafana("shop")
		env.Grafana.Wipe()
		theirs := saveByHand(env, "shop", "Theirs", "")
		Expect(theirs.ID).To(Equal(ours.ID), "ids start again, so they prove nothing")
		env.StartOperator()
		env.ExpectFailure(shop, "NotOwned")
		Expect(env.InGrafana("shop")).To(Equal(theirs))
	})

	ItOnOneProfile("is not mistaken for ours if it is a copy of ours", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "Ours")))
		copied := env.InGrafana("shop").JSON
		copied["uid"], copied["id"] = "copy", nil
		Expect(env.Org.SaveDashboard(copied, "")).To(Succeed())
		env.ExpectFailure(env.Apply(shop, Inline("copy", "Ours too")), "NotOwned")
		Expect(env.InGrafana("shop").Title).To(Equal("Ours"), "the old uid stays until the new one is live")
	})

	ItOnEveryProfile("is left alone if it has the title of ours", func(grafana standin.Options) {
		env := Start(grafana)
		theirs := saveByHand(env, "theirs", "Shop", "")
		env.Apply(shop, Inline("shop", "Shop")+"folder: General\nadopt: true")
		if grafana.Profile == standin.Grafana11 {
			env.ExpectFailure(shop, "TitleConflict", "same title")
		} else {
			env.ExpectReady(shop)
		}
		Expect(env.InGrafana("theirs")).To(Equal(theirs))
	})

	ItOnOneProfile("is never fought over if another cluster owns it", func(grafana standin.Options) {
		env := Start(grafana)
		other := Prepare(latest)
		other.Patch(mainGrafana, "spec: {ownerID: west, external: {url: '"+env.Grafana.URL()+"'}}")
		other.StartOperator()
		other.ExpectReady(other.Apply(shop, Inline("shop", "West")+resyncOften+"deletionPolicy: Orphan"))
		theirs := env.InGrafana("shop")

		env.Apply(shop, Inline("shop", "East")+resyncOften+"adopt: true")
		env.ExpectFailure(shop, "OtherOwner", `"west"`, other.Namespace+"/shop")
		Consistently(env.InGrafana).WithArguments("shop").Should(Equal(theirs))

		other.Delete(shop)
		env.ExpectReady(shop)
		Expect(env.InGrafana("shop")).To(And(HaveField("Title", "East"), HaveField("ID", theirs.ID)))
	})

	ItOnEveryProfile("is taken over once its provisioning file releases it", func(grafana standin.Options) {
		env := Start(grafana)
		saveByHand(env, "shop", "From a file", "")
		Expect(env.Org.SetProvisioned("shop", true)).To(Succeed())
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Ours")), "Provisioned")
		Expect(env.Org.SetProvisioned("shop", false)).To(Succeed())
		env.ExpectReady(shop)
		env.ExpectTitle("shop", "Ours")
	})

	ItOnOneProfile("is taken over if that release takes a restart of Grafana", func(grafana standin.Options) {
		env := Start(grafana)
		saveByHand(env, "shop", "From a file", "")
		Expect(env.Org.SetProvisioned("shop", true)).To(Succeed())
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Ours")), "Provisioned")
		stopFault := env.Grafana.Inject(standin.Fault{Status: 503})
		env.ExpectFailure(shop, "Unreachable")
		Expect(env.Org.SetProvisioned("shop", false)).To(Succeed())
		stopFault()
		env.ExpectTitle("shop", "Ours")
	})
})

var _ = Describe("A dashboard that the operator made", Label("ownership"), func() {
	ItOnEveryProfile("is recognised after a lost reply", func(grafana standin.Options) {
		env := Start(grafana)
		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Times: 1, LoseReply: true})
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		Expect(env.InGrafana("shop").Version).To(Equal(int64(1)))
	})

	ItOnOneProfile("is cleaned up if the operator crashed just after saving it", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("before", "A")))
		env.StopOperator()
		env.Kubectl("", "patch", "hbd", "shop", "--subresource=status", "--type=json", "-p", `[{"op": "replace", "path": "/status", "value": {}}]`)
		env.Apply(shop, Inline("after", "B"))
		env.StartOperator()
		Eventually(env.Org.Dashboards).Should(ConsistOf(HaveField("UID", "after")))
	})

	ItOnEveryProfile("is recognised by a rebuilt cluster after an edit in the browser", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		env.StopOperator()
		env.ForceDelete(shop)
		retitleShop(env, "Edited")
		Expect(env.InGrafana("shop").JSON).NotTo(HaveKey("__hashboard"))
		env.StartOperator()
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		env.ExpectTitle("shop", "A")
	})

	ItOnOneProfile("is kept when the ownerID changes", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		env.Patch(mainGrafana, "spec: {ownerID: east}")
		Eventually(func() any { return env.InGrafana("shop").JSON["__hashboard"] }).Should(HaveKeyWithValue("owner", "east"))
		env.ExpectReady(shop)
	})

	ItOnOneProfile("is kept when the Grafana resource is recreated", func(grafana standin.Options) {
		env := Start(grafana)
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, bySelector))
		env.Delete(mainGrafana)
		env.ExpectFailure(shop, "NoMatchingInstance")
		release(env, genB, "{")
		env.Grafana.Wipe()
		env.Connect("main", env.Grafana)
		env.ExpectTitle("shop", "A")

		env.DeleteConfigMap(genA)
		env.Grafana.Wipe()
		env.ExpectFailure(shop, "InvalidContent", "the last good version cannot be restored")
	})

	ItOnOneProfile("belongs to the first of two resources that declare its uid", func(grafana standin.Options) {
		env := Prepare(grafana)
		// The second is in another namespace, and reaches the same Grafana through a resource of its own.
		tenant := env.In(env.NewNamespace())
		tenant.Connect("main", env.Grafana)
		env.Options.Namespaces = append(env.Options.Namespaces, tenant.Namespace)
		env.StartOperator()
		env.ExpectReady(env.Apply(shop, Inline("shop", "First")))
		env.ExpectFailure(env.Apply(Dashboard("twin"), Inline("shop", "Twin")+"adopt: true"), "UIDConflict", env.Namespace+"/shop")
		tenant.ExpectFailure(tenant.Apply(shop, Inline("shop", "Second")), "UIDConflict", env.Namespace+"/shop")

		env.Delete(Dashboard("twin"))
		env.ExpectGone(Dashboard("twin"))
		Expect(env.InGrafana("shop")).To(And(HaveField("Title", "First"), HaveField("Version", int64(1))))

		env.StopOperator()
		env.Grafana.Wipe()
		env.StartOperator()
		id := env.ExpectTitle("shop", "First").ID

		env.Delete(shop)
		tenant.ExpectReady(shop)
		env.ExpectGone(shop)
		Expect(env.ExpectTitle("shop", "Second").ID).To(Equal(id))
	})

	ItOnOneProfile("moves to another folder in place", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"folder: Old"))
		id := env.InGrafana("shop").ID
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"folder: New"))
		Expect(env.InGrafana("shop").ID).To(Equal(id))
		Expect(env.FolderOf("shop")).To(Equal("New"))
		Eventually(env.FolderPaths).Should(ConsistOf("New"))
	})

	When("its uid changes", func() {
		ItOnEveryProfile("is removed only after the new one is created", func(grafana standin.Options) {
			env := Start(grafana)
			env.ExpectReady(env.Apply(shop, Inline("old", "Same title")))
			env.ResetRequests()
			env.ExpectReady(env.Apply(shop, Inline("new", "Same title")))
			Eventually(env.Org.Dashboards).Should(ConsistOf(And(HaveField("UID", "new"), HaveField("Title", "Same title"))))

			writes := slices.DeleteFunc(env.Writes(), func(write string) bool { return !strings.Contains(write, "/api/dashboards") })
			Expect(writes[len(writes)-1]).To(Equal("DELETE /api/dashboards/uid/old"))
		})

		ItOnOneProfile("is not deleted by a typo in a selector while the new uid is blocked", func(grafana standin.Options) {
			env := Start(grafana)
			saveByHand(env, "taken", "Theirs", "")
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.ExpectFailure(env.Apply(shop, Inline("taken", "A")), "NotOwned")
			env.ExpectFailure(env.Apply(shop, Inline("taken", "A")+"instanceSelector: {matchLabels: {a: b}}"), "NoMatchingInstance")
			Consistently(env.Org.DashboardCount).Should(Equal(2))
		})
	})

	When("its resource is renamed", func() {
		ItOnOneProfile("is kept, whether the old resource is pruned first or last", func(grafana standin.Options) {
			env := Prepare(grafana)
			env.Options.SuccessorWait = 3 * time.Second
			env.StartOperator()
			spec, second, third := Inline("shop", "A"), Dashboard("second"), Dashboard("third")
			env.ExpectReady(env.Apply(shop, spec))
			id := env.InGrafana("shop").ID

			// Apply, wait for health, then prune.
			env.ExpectReady(env.Apply(second, spec), "Standby", env.Namespace+"/shop")
			env.Delete(shop)
			env.ExpectReady(second, "Synced")
			// Prune, then apply.
			env.Delete(second)
			env.ExpectReady(env.Apply(third, spec), "Synced")

			env.ExpectGone(shop)
			env.ExpectGone(second)
			Expect(env.InGrafana("shop").ID).To(Equal(id))
			Expect(env.CountRequests("DELETE", "/")).To(BeZero())
		})

		ItOnOneProfile("lets the old resource go as soon as the new one holds it, so that the rename can be reverted", func(grafana standin.Options) {
			env := Prepare(grafana)
			env.Options.SuccessorWait = time.Hour
			env.StartOperator()
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.Delete(shop)
			env.ExpectReady(env.Apply(Dashboard("store"), Inline("shop", "B")))
			env.ExpectGone(shop)
			Expect(env.InGrafana("shop").Title).To(Equal("B"))
			Expect(env.CountRequests("DELETE", "/")).To(BeZero())
		})

		ItOnOneProfile("passes to a successor that is suspended", func(grafana standin.Options) {
			env := Start(grafana)
			successor := Dashboard("successor")
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.ExpectReady(env.Apply(successor, Inline("shop", "A")))
			env.Patch(successor, "spec: {suspend: true}")
			Eventually(env.Ready).WithArguments(successor).Should(HavePrefix("Unknown"))

			env.Delete(shop)
			env.ExpectGone(shop)
			Expect(env.InGrafana("shop").Title).To(Equal("A"))
			env.Delete(successor)
			env.ExpectTitle("shop", "")
		})

		Describe("is kept even if nothing could act at the time", func() {
			for name, pause := range map[string]func(env *Env) (resume func()){
				"operator down": func(env *Env) func() { env.StopOperator(); return env.StartOperator },
				"Grafana down": func(env *Env) func() {
					stopFault := env.Grafana.Inject(standin.Fault{Status: 503})
					env.ExpectFailure(mainGrafana, "Unreachable")
					return stopFault
				},
			} {
				ItOnOneProfile("with the "+name, func(grafana standin.Options) {
					env := Prepare(grafana)
					env.Options.SuccessorWait = time.Second
					env.StartOperator()
					env.Apply(shop, bySelector)
					for _, generation := range []string{genA, genB} {
						release(env, generation, JSON("shop", generation))
						env.ExpectTitle("shop", generation)
					}

					resume := pause(env)
					env.Delete(shop)
					renamed := env.Apply(Dashboard("store"), bySelector)
					Consistently(env.Exists, 2*env.Options.SuccessorWait).WithArguments(shop).Should(BeTrue())
					resume()
					env.ExpectGone(shop)
					env.ExpectReady(renamed)
					Expect(env.CountRequests("DELETE", "/")).To(BeZero())
				})
			}
		})

		ItOnOneProfile("blocks no worker while its deletion waits for a successor", func(grafana standin.Options) {
			env := Prepare(grafana)
			env.Options.Workers, env.Options.SuccessorWait = 1, time.Hour
			env.StartOperator()
			for _, name := range []string{"a", "b", "shop"} {
				env.ExpectReady(env.Apply(Dashboard(name), Inline(name, name)))
			}
			env.Delete(Dashboard("a"))
			env.Delete(Dashboard("b"))
			env.Apply(shop, Inline("shop", "Edited"))
			env.ExpectTitle("shop", "Edited")
			Expect(env.Org.DashboardCount()).To(Equal(3))
		})
	})

	When("deletionPolicy is Orphan", func() {
		ItOnOneProfile("is left to people", func(grafana standin.Options) {
			env := Start(grafana)
			spec := Inline("shop", "A") + "deletionPolicy: Orphan\ndriftPolicy: Ignore"
			env.ExpectReady(env.Apply(shop, spec))
			retitleShop(env, "Theirs now")
			env.Delete(shop)
			env.ExpectGone(shop)
			Expect(env.InGrafana("shop").Title).To(Equal("Theirs now"))

			env.ExpectFailure(env.Apply(Dashboard("stranger"), spec), "NotOwned")
			env.ExpectReady(env.Apply(shop, spec))
		})

		ItOnOneProfile("is spared a delete that was already queued, even after an error", func(grafana standin.Options) {
			env := Start(grafana)
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.Grafana.Inject(standin.Fault{Method: "DELETE", Times: 1, Status: 429, Header: http.Header{"Retry-After": {"3"}}})
			env.Grafana.Inject(standin.Fault{Method: "POST", Times: 1, Status: 500})
			env.Delete(shop)
			env.ExpectFailure(shop, "RateLimited")
			env.Patch(shop, "spec: {deletionPolicy: Orphan}")
			env.ExpectGone(shop)
			Expect(env.InGrafana("shop").JSON["__hashboard"]).To(HaveKeyWithValue("released", true))
		})
	})
})
