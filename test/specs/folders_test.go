package specs

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A GrafanaFolder", Label("folders"), func() {
	ItOnEveryProfile("is created in any order with its parents, and changes in place", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Shop")+"folderRef: leaf"), "FolderNotFound", "no GrafanaFolder named leaf")
		env.ExpectFailure(env.Apply(Folder("leaf"), "parentFolderUID: middle"), "FolderNotFound", "middle")
		env.ExpectFailure(env.Apply(Folder("middle"), "{uid: middle, parentFolderRef: team}"), "FolderNotFound")
		env.Apply(team, "title: Team")
		env.ExpectReady(shop)
		Expect(env.FolderOf("shop")).To(Equal("Team > middle > leaf"))

		env.ExpectReady(env.Apply(Folder("leaf"), "{title: Renamed, parentFolderRef: team}"))
		Expect(env.FolderOf("shop")).To(Equal("Team > Renamed"))
		Expect(env.InGrafana("shop").Version).To(Equal(int64(1)))

		env.Kubectl("", "delete", "hbf,hbd", "--all")
		Eventually(env.FolderPaths).Should(BeEmpty())
		Eventually(env.Org.Annotations).Should(BeEmpty())
	})

	ItOnEveryProfile("uses an existing folder of its title, and never owns that", func(grafana standin.Options) {
		env := Start(grafana)
		Expect(env.Org.CreateFolder("theirs", "Team", "")).To(Succeed())
		theirs, _ := env.Org.Folder("theirs")
		env.ExpectReady(env.Apply(team, "title: Team"), "Borrowed", "uid theirs")
		for i, folder := range []string{"folder: Team", "folder: team", "folderUID: theirs", "folderRef: team"} {
			uid := fmt.Sprint("d", i)
			env.ExpectReady(env.Apply(Dashboard(uid), Inline(uid, uid)+folder))
			Expect(env.InGrafana(uid).FolderUID).To(Equal("theirs"), folder)
		}
		env.ExpectFailure(env.Apply(team, `{title: Team, permissions: '{"items": []}'}`), "NotOwned", "spec.adopt")

		env.Kubectl("", "delete", "hbd,hbf", "--all")
		Consistently(env.Org.Folders).Should(ConsistOf(theirs))
	})

	ItOnOneProfile("never removes a folder that it adopted", func(grafana standin.Options) {
		env := Start(grafana)
		Expect(env.Org.CreateFolder("theirs", "Theirs", "")).To(Succeed())
		env.ExpectFailure(env.Apply(team, "{uid: theirs, title: Ours}"), "NotOwned")
		env.ExpectReady(env.Apply(team, "{uid: theirs, title: Ours, adopt: true}"))
		env.Delete(team)
		env.ExpectGone(team)
		env.ExpectEvent(team, "^Warning FolderKept: .*adopted")
		Expect(env.FolderPaths()).To(ConsistOf("Ours"))
	})

	Describe("shares one folder with a path of the same title", func() {
		for name, uid := range map[string]string{"by title": "", "by uid": "uid: team\n"} {
			ItOnEveryProfile(name, func(grafana standin.Options) {
				env := Start(grafana)
				env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"folder: Team"))
				before := env.InGrafana("shop").FolderUID
				declared := env.ExpectReady(env.Apply(team, uid+"title: Team"), "Synced").Instances[0].UID
				Expect(declared == before).To(Equal(uid == ""), "without a uid it takes the folder that is there")
				Eventually(env.Org.Folders).Should(ConsistOf(And(HaveField("UID", declared), HaveField("Title", "Team"))))
				Expect(env.InGrafana("shop").FolderUID).To(Equal(declared))

				Expect(env.ExpectReady(env.Apply(team, uid+"title: Crew")).Instances[0].UID).To(Equal(declared))
				Eventually(env.FolderPaths).Should(ConsistOf("Crew", "Team"))
				Eventually(env.FolderOf).WithArguments("shop").Should(Equal("Team"))
			})
		}
	})

	ItOnOneProfile("keeps its folder when the uid is written into the spec", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"folder: Team"))
		uid := env.ExpectReady(env.Apply(team, "title: Team")).Instances[0].UID
		env.Delete(shop)
		env.ExpectGone(shop)

		env.Apply(team, "{title: Team, uid: "+uid+"}")
		Eventually(func() int { return len(env.ExpectReady(team).Instances) }).Should(Equal(1))
		Consistently(env.FolderPaths).Should(ConsistOf("Team"))
		Expect(env.CountRequests("DELETE", "/api/folders")).To(BeZero())
	})

	ItOnOneProfile("keeps its permissions and its title", func(grafana standin.Options) {
		env := Start(grafana)
		state := func() []any {
			folder, _ := env.Org.Folder("team")
			return []any{folder.Title, folder.Permissions}
		}
		want := []any{"team", []standin.Permission{{Role: "Viewer", Permission: 1}}}
		spec := resyncOften + "uid: team\npermissions: "
		env.ExpectFailure(env.Apply(team, spec+`'{"item": []}'`), "InvalidSpec", `unknown field "item"`)
		env.ExpectReady(env.Apply(team, spec+`'{"items": [{"role": "Viewer", "permission": 1}]}'`))
		Expect(state()).To(Equal(want))

		Expect(env.Org.SetFolderPermissions("team", []standin.Permission{{Role: "Editor", Permission: 2}})).To(Succeed())
		Eventually(state).Should(Equal(want))
		Expect(env.Org.RenameFolder("team", "Renamed")).To(Succeed())
		Eventually(state).Should(Equal(want))
		env.ExpectEvent(team, "^Warning DriftCorrected")

		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+resyncOften+"folderRef: team"))
		expectQuiet(env, "shop")
	})

	// Grafana makes only users the admins of the folders that they create, so an Editor's token is refused.
	It("says which role is needed when permissions are refused", func() {
		env := Start(latest)
		for _, method := range []string{"GET", "POST"} {
			env.Grafana.Inject(standin.Fault{Route: method + " /api/folders/:uid/permissions", Status: 403, Body: `{"message": "Access denied"}`})
		}
		team := env.Apply(Folder("team"), "uid: team\n"+viewersOnly)
		env.ExpectFailure(team, "Forbidden", "spec.permissions", "Admin role")
		env.Delete(team)
		env.ExpectGone(team)
		Expect(env.FolderPaths()).To(BeEmpty())
	})

	When("parents form a cycle", func() {
		ItOnOneProfile("reports the cycle", func(grafana standin.Options) {
			env := Start(grafana)
			a, b := env.Apply(Folder("a"), "{uid: a, parentFolderRef: b}"), env.Apply(Folder("b"), "parentFolderUID: a")
			env.ExpectFailure(a, "Cycle", "a → b → a")
			env.ExpectFailure(b, "Cycle", "b → a → b")
			env.Apply(b, "title: b")
			env.ExpectReady(a)
			Expect(env.FolderPaths()).To(ConsistOf("b", "b > a"))
		})

		ItOnOneProfile("recovers wherever the cycle is cut", func(grafana standin.Options) {
			env := Start(grafana)
			env.Apply(Folder("a"), "title: a")
			env.Apply(Folder("b"), "parentFolderRef: a")
			env.ExpectReady(env.Apply(Folder("c"), "parentFolderRef: b"))
			env.ExpectFailure(env.Apply(Folder("a"), "parentFolderRef: c"), "Cycle")
			env.Apply(Folder("b"), "title: b")
			Eventually(env.FolderPaths).Should(ConsistOf("b", "b > c", "b > c > a"))
		})
	})

	When("it is deleted", func() {
		ItOnEveryProfile("leaves a folder that holds anything, until that is empty", func(grafana standin.Options) {
			env := Start(standin.Options{Profile: grafana.Profile, SearchLag: 200 * time.Millisecond})
			fill := map[string]func(uid, folder string) error{
				"dashboard": func(uid, folder string) error {
					return env.Org.SaveDashboard(map[string]any{"uid": uid, "title": uid}, folder)
				},
				"folder":        func(uid, folder string) error { return env.Org.CreateFolder(uid, uid, folder) },
				"library panel": env.Org.AddLibraryPanel,
				"alert rule":    env.Org.AddAlertRule,
			}
			for noun, add := range fill {
				name := noun[:4]
				env.ExpectReady(env.Apply(Folder(name), "uid: declared-"+name))
				env.ExpectReady(env.Apply(Dashboard(name), Inline(name, "Ours")+"folder: Path "+name))
				// So recent that Grafana's index may not count it yet.
				Expect(add("in-declared-"+name, "declared-"+name)).To(Succeed())
				Expect(add("in-path-"+name, env.InGrafana(name).FolderUID)).To(Succeed())
				env.Delete(Folder(name))
				env.Delete(Dashboard(name))
			}
			for noun := range fill {
				name := noun[:4]
				env.ExpectGone(Folder(name))
				env.ExpectEvent(Folder(name), "^Warning FolderKept: .* holds 1 "+noun)
				env.ExpectEvent(mainGrafana, `^Warning FolderKept: folder "Path `+name+`".* holds .*`+noun)
			}
			Expect(env.CountRequests("DELETE", "/api/folders")).To(BeZero())

			Expect(env.Org.DeleteDashboard("in-declared-dash")).To(Succeed())
			Eventually(env.FolderPaths).ShouldNot(ContainElement("dash"), "once empty it goes after all")
		})

		Describe("leaves a folder that holds something that Grafana's counts miss", func() {
			for name, c := range map[string]struct {
				grafana standin.Options
				fill    func(env *Env, folderUID string)
				holds   string
			}{
				"an alert rule on 13.1": {latest, func(env *Env, folderUID string) {
					Expect(env.Org.AddAlertRule("rule", folderUID)).To(Succeed())
				}, "1 alert rule"},
				"an unused panel where no panel is counted": {standin.Options{NoSQLCounts: true}, func(env *Env, folderUID string) {
					Expect(env.Org.AddLibraryPanel("theirs", folderUID)).To(Succeed())
				}, "1 library panel"},
				"panels that may not be listed": {standin.Options{NoSQLCounts: true}, func(env *Env, _ string) {
					env.Grafana.Inject(standin.Fault{Route: "GET /api/library-elements", Status: 403, Body: `{"message": "Access denied"}`})
				}, "what may be library panels"},
				"a panel that was moved in on 12.3": {standin.Options{Profile: standin.Grafana12}, func(env *Env, folderUID string) {
					Expect(env.Org.CreateFolder("elsewhere", "Elsewhere", "")).To(Succeed())
					Expect(env.Org.AddLibraryPanel("theirs", "elsewhere")).To(Succeed())
					Expect(env.Org.MoveLibraryPanel("theirs", folderUID)).To(Succeed())
				}, "1 library panel"},
			} {
				It("such as "+name, func() {
					env := Start(c.grafana)
					env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")))
					c.fill(env, env.InGrafana("shop").FolderUID)
					env.Delete(shop)
					env.ExpectEvent(mainGrafana, "FolderKept.* holds "+c.holds)
					Expect(env.CountRequests("DELETE", "/api/folders")).To(BeZero())
				})
			}
		})

		ItOnOneProfile("removes its folder even if the operator starts long afterwards", func(grafana standin.Options) {
			env := Start(grafana)
			env.ExpectReady(env.Apply(team, "uid: team"))
			env.StopOperator()
			env.DeleteLongAgo(team)
			env.Options.CleanupTimeout, env.Options.IndexLag = time.Second, 2*time.Second
			env.StartOperator()
			env.ExpectGone(team)
			Expect(env.FolderPaths()).To(BeEmpty())
		})
	})

	When("a step goes wrong", func() {
		ItOnOneProfile("recognises its folder after a lost reply and after a rebuilt cluster", func(grafana standin.Options) {
			env := Start(grafana)
			env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/folders", Times: 1, LoseReply: true})
			env.ExpectReady(env.Apply(team, "{uid: team, title: Before}"), "Synced")
			env.StopOperator()
			env.ForceDelete(team)
			env.StartOperator()
			env.ExpectReady(env.Apply(team, "{uid: team, title: After}"), "Synced")
			Expect(env.FolderPaths()).To(ConsistOf("After"))
			env.Delete(team)
			Eventually(env.FolderPaths).Should(BeEmpty())
		})

		ItOnOneProfile("works without the right to write annotations", func(grafana standin.Options) {
			env := Start(grafana)
			env.Grafana.Inject(standin.Fault{PathPrefix: "/api/annotations", Status: 403})
			env.ExpectReady(env.Apply(team, "{uid: team, title: Before}"))
			env.RestartOperator()
			env.ExpectReady(env.Apply(team, "{uid: team, title: After}"))
			Expect(env.FolderPaths()).To(ConsistOf("After"))
			env.Delete(team)
			Eventually(env.FolderPaths).Should(BeEmpty())
		})

		It("keeps its ownership mark where Grafana refuses old annotations", func() {
			env := Start(standin.Options{AnnotationRetention: 90 * 24 * time.Hour})
			team := env.Apply(Folder("team"), "uid: team")
			env.ExpectReady(team)
			env.StopOperator()
			env.ForceDelete(team)
			env.StartOperator()
			env.ExpectReady(env.Apply(team, "{uid: team, title: Rebuilt}"))
			Expect(env.FolderPaths()).To(ConsistOf("Rebuilt"))
		})

		ItOnOneProfile("still owns a folder whose permissions were refused", func(grafana standin.Options) {
			env := Start(grafana)
			stopFault := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/folders/team/permissions", Status: 400})
			const spec = `{uid: team, permissions: '{"items": []}', title: `
			env.ExpectFailure(env.Apply(team, spec+"First}"), "Rejected")
			env.ExpectFailure(env.Apply(team, spec+"Second}"), "Rejected")
			stopFault()
			env.ExpectReady(env.Apply(team, spec+"Third}"))
			Expect(env.FolderPaths()).To(ConsistOf("Third"))
		})

		ItOnOneProfile("still owns a folder that was renamed before its creation was recorded", func(grafana standin.Options) {
			env := Start(grafana)
			env.ExpectReady(mainGrafana)
			// A refused note stands in for a crash between creating the folder and noting its id.
			env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/annotations", Times: 1, Delay: time.Millisecond})
			stopFault := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/annotations", Status: 500})
			env.Apply(team, "{uid: team, title: First}")
			Eventually(env.FolderPaths).Should(ConsistOf("First"))
			env.ExpectFailure(env.Apply(team, "{uid: team, title: Second}"), "GrafanaError")

			stopFault()
			env.ExpectReady(team)
			Expect(env.FolderPaths()).To(ConsistOf("Second"))
		})
	})
})

var team = Folder("team")
