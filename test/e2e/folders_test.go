package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var team = Folder("team")

func TestPathsCreateNestedFolders(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		for uid, c := range map[string][2]string{
			"ax":    {`a/x`, "a > x"},
			"bx":    {` /b/ x/`, "b > x"},
			"slash": {`CI\/CD/日本語 & ?`, "CI/CD > 日本語 & ?"},
			"top":   {`General`, ""},
		} {
			w.ExpectReady(w.Apply(Dashboard(uid), Inline(uid, uid)+"folder: '"+c[0]+"'"))
			w.Expect(w.PathOf(uid)).To(Equal(c[1]))
		}
		w.Kubectl("", "delete", "hbd", "--all", "--wait=false")
		w.Eventually(w.Paths).Should(BeEmpty())
	})
}

func TestGrafana10WithoutNestingSaysSo(t *testing.T) {
	w := New(t, standin.Options{NoNestedFolders: true})
	w.ExpectFailure(w.Apply(shop, Inline("shop", "Shop")+"folder: A/B"), "Rejected", "no nested folders")
	w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"folder: C"))
	w.Eventually(w.Paths).Should(ConsistOf("C"))
}

func TestAnExistingFolderIsUsedAndNeverOwned(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Expect(w.Org.CreateFolder("theirs", "Team", "")).To(Succeed())
		theirs, _ := w.Org.Folder("theirs")
		w.ExpectReady(w.Apply(team, "title: Team"), "Borrowed", "uid theirs")
		for i, folder := range []string{"folder: Team", "folder: team", "folderUID: theirs", "folderRef: team"} {
			uid := fmt.Sprint("d", i)
			w.ExpectReady(w.Apply(Dashboard(uid), Inline(uid, uid)+folder))
			w.Expect(w.Held(uid).FolderUID).To(Equal("theirs"), folder)
		}
		w.ExpectFailure(w.Apply(team, `{title: Team, permissions: '{"items": []}'}`), "NotOwned", "spec.adopt")

		w.Kubectl("", "delete", "hbd,hbf", "--all")
		w.Consistently(w.Org.Folders).Should(ConsistOf(theirs))
	})
}

func TestAnAdoptedFolderIsNeverRemoved(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Expect(w.Org.CreateFolder("theirs", "Theirs", "")).To(Succeed())
		w.ExpectFailure(w.Apply(team, "{uid: theirs, title: Ours}"), "NotOwned")
		w.ExpectReady(w.Apply(team, "{uid: theirs, title: Ours, adopt: true}"))
		w.Delete(team)
		w.ExpectGone(team)
		w.ExpectEvent(team, "^Warning FolderKept: .*adopted")
		w.Expect(w.Paths()).To(ConsistOf("Ours"))
	})
}

func TestAFolderThatHoldsAnythingIsKept(t *testing.T) {
	for _, profile := range standin.Profiles {
		t.Run(string(profile), func(t *testing.T) {
			w := New(t, standin.Options{Profile: profile, SearchLag: 200 * time.Millisecond})
			fill := map[string]func(uid, folder string) error{
				"dashboard": func(uid, folder string) error {
					return w.Org.SaveDashboard(map[string]any{"uid": uid, "title": uid}, folder)
				},
				"folder":        func(uid, folder string) error { return w.Org.CreateFolder(uid, uid, folder) },
				"library panel": w.Org.AddLibraryPanel,
				"alert rule":    w.Org.AddAlertRule,
			}
			for noun, add := range fill {
				name := noun[:4]
				w.ExpectReady(w.Apply(Folder(name), "uid: declared-"+name))
				w.ExpectReady(w.Apply(Dashboard(name), Inline(name, "Ours")+"folder: Path "+name))
				// So recent that Grafana's index may not count it yet.
				w.Expect(add("in-declared-"+name, "declared-"+name)).To(Succeed())
				w.Expect(add("in-path-"+name, w.Held(name).FolderUID)).To(Succeed())
				w.Delete(Folder(name))
				w.Delete(Dashboard(name))
			}
			for noun := range fill {
				name := noun[:4]
				w.ExpectGone(Folder(name))
				w.ExpectEvent(Folder(name), "^Warning FolderKept: .* holds 1 "+noun)
				w.ExpectEvent(mainGrafana, `^Warning FolderKept: folder "Path `+name+`".* holds .*`+noun)
			}
			w.Expect(w.Requested("DELETE", "/api/folders")).To(BeZero())

			w.Expect(w.Org.DeleteDashboard("in-declared-dash")).To(Succeed())
			w.Eventually(w.Paths).ShouldNot(ContainElement("dash"), "once empty it goes after all")
		})
	}
}

func TestFoldersConvergeInAnyOrderAndChangeInPlace(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectFailure(w.Apply(shop, Inline("shop", "Shop")+"folderRef: leaf"), "FolderNotFound", "no GrafanaFolder named leaf")
		w.ExpectFailure(w.Apply(Folder("leaf"), "parentFolderUID: middle"), "FolderNotFound", "middle")
		w.ExpectFailure(w.Apply(Folder("middle"), "{uid: middle, parentFolderRef: team}"), "FolderNotFound")
		w.Apply(team, "title: Team")
		w.ExpectReady(shop)
		w.Expect(w.PathOf("shop")).To(Equal("Team > middle > leaf"))

		w.ExpectReady(w.Apply(Folder("leaf"), "{title: Renamed, parentFolderRef: team}"))
		w.Expect(w.PathOf("shop")).To(Equal("Team > Renamed"))
		w.Expect(w.Held("shop").Version).To(Equal(int64(1)))

		w.Kubectl("", "delete", "hbf,hbd", "--all")
		w.Eventually(w.Paths).Should(BeEmpty())
		w.Eventually(w.Org.Annotations).Should(BeEmpty())
	})
}

func TestACycleIsReported(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		a, b := w.Apply(Folder("a"), "{uid: a, parentFolderRef: b}"), w.Apply(Folder("b"), "parentFolderUID: a")
		w.ExpectFailure(a, "Cycle", "a → b → a")
		w.ExpectFailure(b, "Cycle", "b → a → b")
		w.Apply(b, "title: b")
		w.ExpectReady(a)
		w.Expect(w.Paths()).To(ConsistOf("b", "b > a"))
	})
}

func TestACycleEndsWhereverItIsCut(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Apply(Folder("a"), "title: a")
		w.Apply(Folder("b"), "parentFolderRef: a")
		w.ExpectReady(w.Apply(Folder("c"), "parentFolderRef: b"))
		w.ExpectFailure(w.Apply(Folder("a"), "parentFolderRef: c"), "Cycle")
		w.Apply(Folder("b"), "title: b")
		w.Eventually(w.Paths).Should(ConsistOf("b", "b > c", "b > c > a"))
	})
}

func TestAFolderDeletedLongBeforeTheOperatorStartsIsStillRemoved(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(team, "uid: team"))
		w.StopOperator()
		w.DeleteLongAgo(team)
		w.Options.CleanupTimeout, w.Options.IndexLag = time.Second, 2*time.Second
		w.StartOperator()
		w.ExpectGone(team)
		w.Expect(w.Paths()).To(BeEmpty())
	})
}

func TestAGrafanaFolderAndAPathOfOneTitleMakeOneFolder(t *testing.T) {
	for name, uid := range map[string]string{"by title": "", "by uid": "uid: team\n"} {
		t.Run(name, func(t *testing.T) {
			OnEveryProfile(t, func(w *World) {
				w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"folder: Team"))
				before := w.Held("shop").FolderUID
				declared := w.ExpectReady(w.Apply(team, uid+"title: Team"), "Synced").Instances[0].UID
				w.Expect(declared == before).To(Equal(uid == ""), "without a uid it takes the folder that is there")
				w.Eventually(w.Org.Folders).Should(ConsistOf(And(HaveField("UID", declared), HaveField("Title", "Team"))))
				w.Expect(w.Held("shop").FolderUID).To(Equal(declared))

				w.Expect(w.ExpectReady(w.Apply(team, uid+"title: Crew")).Instances[0].UID).To(Equal(declared))
				w.Eventually(w.Paths).Should(ConsistOf("Crew", "Team"))
				w.Eventually(w.PathOf).WithArguments("shop").Should(Equal("Team"))
			})
		})
	}
}

func TestFolderPermissionsAreKept(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		state := func() []any {
			folder, _ := w.Org.Folder("team")
			return []any{folder.Title, folder.Permissions}
		}
		want := []any{"team", []standin.Permission{{Role: "Viewer", Permission: 1}}}
		spec := often + "uid: team\npermissions: "
		w.ExpectFailure(w.Apply(team, spec+`'{"item": []}'`), "InvalidSpec", `unknown field "item"`)
		w.ExpectReady(w.Apply(team, spec+`'{"items": [{"role": "Viewer", "permission": 1}]}'`))
		w.Expect(state()).To(Equal(want))

		w.Expect(w.Org.SetFolderPermissions("team", []standin.Permission{{Role: "Editor", Permission: 2}})).To(Succeed())
		w.Eventually(state).Should(Equal(want))
		w.Expect(w.Org.RenameFolder("team", "Renamed")).To(Succeed())
		w.Eventually(state).Should(Equal(want))
		w.ExpectEvent(team, "^Warning DriftCorrected")

		w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+often+"folderRef: team"))
		expectQuiet(w, "shop")
	})
}

func TestOurFolderIsRecognisedAfterALostReplyAndARebuild(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/folders", Times: 1, LoseReply: true})
		w.ExpectReady(w.Apply(team, "{uid: team, title: Before}"), "Synced")
		w.StopOperator()
		w.Vanish(team)
		w.StartOperator()
		w.ExpectReady(w.Apply(team, "{uid: team, title: After}"), "Synced")
		w.Expect(w.Paths()).To(ConsistOf("After"))
		w.Delete(team)
		w.Eventually(w.Paths).Should(BeEmpty())
	})
}

func TestFoldersWorkWithoutTheRightToAnnotate(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Grafana.Inject(standin.Fault{PathPrefix: "/api/annotations", Status: 403})
		w.ExpectReady(w.Apply(team, "{uid: team, title: Before}"))
		w.RestartOperator()
		w.ExpectReady(w.Apply(team, "{uid: team, title: After}"))
		w.Expect(w.Paths()).To(ConsistOf("After"))
		w.Delete(team)
		w.Eventually(w.Paths).Should(BeEmpty())
	})
}

func TestAKeptFolderThatPeopleMovedIsNotPulledBack(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "Ours")+"folder: Shop"))
		kept := handmade(w, "theirs", "Theirs", w.Held("shop").FolderUID).FolderUID
		w.Delete(shop)
		w.ExpectEvent(mainGrafana, "FolderKept")
		w.Expect(w.Org.CreateFolder("private", "Private", "")).To(Succeed())
		w.Expect(w.Org.MoveFolder(kept, "private")).To(Succeed())

		w.RestartOperator()
		w.ExpectReady(w.Apply(shop, Inline("shop", "Ours")+"folder: Shop"))
		w.Expect([]string{w.PathOf("shop"), w.PathOf("theirs")}).To(Equal([]string{"Shop", "Private > Shop"}))
	})
}

func TestPinningTheUIDThatAFolderHasKeepsIt(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"folder: Team"))
		uid := w.ExpectReady(w.Apply(team, "title: Team")).Instances[0].UID
		w.Delete(shop)
		w.ExpectGone(shop)

		w.Apply(team, "{title: Team, uid: "+uid+"}")
		w.Eventually(func() int { return len(w.ExpectReady(team).Instances) }).Should(Equal(1))
		w.Consistently(w.Paths).Should(ConsistOf("Team"))
		w.Expect(w.Requested("DELETE", "/api/folders")).To(BeZero())
	})
}

func TestAFolderWhosePermissionsAreRefusedStaysOurs(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		mend := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/folders/team/permissions", Status: 400})
		const spec = `{uid: team, permissions: '{"items": []}', title: `
		w.ExpectFailure(w.Apply(team, spec+"First}"), "Rejected")
		w.ExpectFailure(w.Apply(team, spec+"Second}"), "Rejected")
		mend()
		w.ExpectReady(w.Apply(team, spec+"Third}"))
		w.Expect(w.Paths()).To(ConsistOf("Third"))
	})
}

func TestAFolderRenamedBeforeItsCreationWasConfirmedStaysOurs(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(mainGrafana)
		// A refused note stands in for a crash between creating the folder and noting its id.
		w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/annotations", Times: 1, Delay: time.Millisecond})
		mend := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/annotations", Status: 500})
		w.Apply(team, "{uid: team, title: First}")
		w.Eventually(w.Paths).Should(ConsistOf("First"))
		w.ExpectFailure(w.Apply(team, "{uid: team, title: Second}"), "GrafanaError")

		mend()
		w.ExpectReady(team)
		w.Expect(w.Paths()).To(ConsistOf("Second"))
	})
}
