package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestAForeignDashboardIsTakenOnlyByAdoption(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		theirs := handmade(w, "shop", "Theirs", "")
		w.Apply(shop, Inline("shop", "Ours"))
		w.ExpectFailure(shop, "NotOwned", "spec.adopt: true")
		w.Delete(shop)
		w.ExpectGone(shop)
		w.Expect(w.Held("shop")).To(Equal(theirs))

		w.ExpectReady(w.Apply(shop, Inline("shop", "Ours")+"adopt: true"))
		w.Expect(w.Held("shop")).To(And(HaveField("Title", "Ours"), HaveField("ID", theirs.ID)))
		w.ExpectEvent(shop, "^Normal Adopted")
	})
}

func TestADashboardMadeAfterTheListingIsNotOverwritten(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(Dashboard("first"), Inline("first", "First")))
		theirs := handmade(w, "shop", "Theirs", "")
		w.ExpectFailure(w.Apply(shop, Inline("shop", "Ours")), "NotOwned")
		w.Expect(w.Held("shop")).To(Equal(theirs))
	})
}

func TestADashboardThatReplacedOursIsNotOurs(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "Ours")+"folder: General"))
		w.StopOperator()
		ours := w.Held("shop")
		w.Grafana.Wipe()
		theirs := handmade(w, "shop", "Theirs", "")
		w.Expect(theirs.ID).To(Equal(ours.ID), "ids start again, so they prove nothing")
		w.StartOperator()
		w.ExpectFailure(shop, "NotOwned")
		w.Expect(w.Held("shop")).To(Equal(theirs))
	})
}

func TestACopyOfOurDashboardIsNotOurs(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "Ours")))
		copied := w.Held("shop").JSON
		copied["uid"], copied["id"] = "copy", nil
		w.Expect(w.Org.SaveDashboard(copied, "")).To(Succeed())
		w.ExpectFailure(w.Apply(shop, Inline("copy", "Ours too")), "NotOwned")
		w.Expect(w.Held("shop").Title).To(Equal("Ours"), "the old uid stays until the new one is live")
	})
}

func TestASameTitleDashboardIsLeftAlone(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		theirs := handmade(w, "theirs", "Shop", "")
		w.Apply(shop, Inline("shop", "Shop")+"folder: General\nadopt: true")
		if strings.HasSuffix(w.T.Name(), string(standin.Grafana11)) {
			w.ExpectFailure(shop, "TitleConflict", "same title")
		} else {
			w.ExpectReady(shop)
		}
		w.Expect(w.Held("theirs")).To(Equal(theirs))
	})
}

func TestAProvisionedDashboardIsTakenOverOnceReleased(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		handmade(w, "shop", "From a file", "")
		w.Expect(w.Org.SetProvisioned("shop", true)).To(Succeed())
		w.ExpectFailure(w.Apply(shop, Inline("shop", "Ours")), "Provisioned")
		w.Expect(w.Org.SetProvisioned("shop", false)).To(Succeed())
		w.ExpectReady(shop)
		w.ExpectTitle("shop", "Ours")
	})
}

func TestOurWorkIsRecognisedAfterALostReply(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Times: 1, LoseReply: true})
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.Expect(w.Held("shop").Version).To(Equal(int64(1)))
	})
}

func TestWhatWasSavedJustBeforeACrashIsCleanedUp(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("before", "A")))
		w.StopOperator()
		w.Kubectl("", "patch", "hbd", "shop", "--subresource=status", "--type=json", "-p", `[{"op": "replace", "path": "/status", "value": {}}]`)
		w.Apply(shop, Inline("after", "B"))
		w.StartOperator()
		w.Eventually(w.Org.Dashboards).Should(ConsistOf(HaveField("UID", "after")))
	})
}

func TestARebuiltClusterRecognisesADashboardEditedInTheBrowser(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.StopOperator()
		w.Vanish(shop)
		retitleShop(w, "Edited")
		w.Expect(w.Held("shop").JSON).NotTo(HaveKey("__hashboard"))
		w.StartOperator()
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.ExpectTitle("shop", "A")
	})
}

func TestAnotherClustersDashboardIsNeverFoughtOver(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		other := Prepare(w.T, latest)
		other.Patch(mainGrafana, "spec: {ownerID: west, external: {url: '"+w.Grafana.URL()+"'}}")
		other.StartOperator()
		other.ExpectReady(other.Apply(shop, Inline("shop", "West")+often+"deletionPolicy: Orphan"))
		theirs := w.Held("shop")

		w.Apply(shop, Inline("shop", "East")+often+"adopt: true")
		w.ExpectFailure(shop, "OtherOwner", `"west"`, other.Namespace+"/shop")
		w.Consistently(w.Held).WithArguments("shop").Should(Equal(theirs))

		other.Delete(shop)
		w.ExpectReady(shop)
		w.Expect(w.Held("shop")).To(And(HaveField("Title", "East"), HaveField("ID", theirs.ID)))
	})
}

func TestChangingTheOwnerIDKeepsWhatIsHeld(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.Patch(mainGrafana, "spec: {ownerID: east}")
		w.Eventually(func() any { return w.Held("shop").JSON["__hashboard"] }).Should(HaveKeyWithValue("owner", "east"))
		w.ExpectReady(shop)
	})
}

func TestTheFirstOfTwoResourcesKeepsTheUID(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		// The second is in another namespace, and reaches the same Grafana through a resource of its own.
		tenant := w.In(w.NewNamespace())
		tenant.Connect("main", w.Grafana)
		w.Options.Namespaces = append(w.Options.Namespaces, tenant.Namespace)
		w.RestartOperator()
		w.ExpectReady(w.Apply(shop, Inline("shop", "First")))
		w.ExpectFailure(w.Apply(Dashboard("twin"), Inline("shop", "Twin")+"adopt: true"), "UIDConflict", w.Namespace+"/shop")
		tenant.ExpectFailure(tenant.Apply(shop, Inline("shop", "Second")), "UIDConflict", w.Namespace+"/shop")

		w.Delete(Dashboard("twin"))
		w.ExpectGone(Dashboard("twin"))
		w.Expect(w.Held("shop")).To(And(HaveField("Title", "First"), HaveField("Version", int64(1))))

		w.StopOperator()
		w.Grafana.Wipe()
		w.StartOperator()
		id := w.ExpectTitle("shop", "First").ID

		w.Delete(shop)
		tenant.ExpectReady(shop)
		w.ExpectGone(shop)
		w.Expect(w.ExpectTitle("shop", "Second").ID).To(Equal(id))
	})
}

func TestRenamingAResourceKeepsTheDashboard(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Options.SuccessorWait = 3 * time.Second
		w.RestartOperator()
		spec, second, third := Inline("shop", "A"), Dashboard("second"), Dashboard("third")
		w.ExpectReady(w.Apply(shop, spec))
		id := w.Held("shop").ID

		// Apply, wait for health, then prune.
		w.ExpectReady(w.Apply(second, spec), "Standby", w.Namespace+"/shop")
		w.Delete(shop)
		w.ExpectReady(second, "Synced")
		// Prune, then apply.
		w.Delete(second)
		w.ExpectReady(w.Apply(third, spec), "Synced")

		w.ExpectGone(shop)
		w.ExpectGone(second)
		w.Expect(w.Held("shop").ID).To(Equal(id))
		w.Expect(w.Requested("DELETE", "/")).To(BeZero())
	})
}

func TestASuccessorThatCannotActStillInherits(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		successor := Dashboard("successor")
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.ExpectReady(w.Apply(successor, Inline("shop", "A")))
		w.Patch(successor, "spec: {suspend: true}")
		w.Eventually(w.Ready).WithArguments(successor).Should(HavePrefix("Unknown"))

		w.Delete(shop)
		w.ExpectGone(shop)
		w.Expect(w.Held("shop").Title).To(Equal("A"))
		w.Delete(successor)
		w.ExpectTitle("shop", "")
	})
}

func TestAFolderChangeMovesInPlace(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"folder: Old"))
		id := w.Held("shop").ID
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"folder: New"))
		w.Expect(w.Held("shop").ID).To(Equal(id))
		w.Expect(w.PathOf("shop")).To(Equal("New"))
		w.Eventually(w.Paths).Should(ConsistOf("New"))
	})
}

func TestAUIDChangeCreatesBeforeItRemoves(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("old", "Same title")))
		w.ResetRequests()
		w.ExpectReady(w.Apply(shop, Inline("new", "Same title")))
		w.Eventually(w.Org.Dashboards).Should(ConsistOf(And(HaveField("UID", "new"), HaveField("Title", "Same title"))))

		writes := slices.DeleteFunc(w.Writes(), func(write string) bool { return !strings.Contains(write, "/api/dashboards") })
		w.Expect(writes[len(writes)-1]).To(Equal("DELETE /api/dashboards/uid/old"))
	})
}

func TestOrphanLeavesTheDashboardToPeople(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		spec := Inline("shop", "A") + "deletionPolicy: Orphan\ndriftPolicy: Ignore"
		w.ExpectReady(w.Apply(shop, spec))
		retitleShop(w, "Theirs now")
		w.Delete(shop)
		w.ExpectGone(shop)
		w.Expect(w.Held("shop").Title).To(Equal("Theirs now"))

		w.ExpectFailure(w.Apply(Dashboard("stranger"), spec), "NotOwned")
		w.ExpectReady(w.Apply(shop, spec))
	})
}

func TestARenameMadeWhileNobodyCouldActKeepsTheDashboard(t *testing.T) {
	for name, pause := range map[string]func(w *World) (resume func()){
		"operator down": func(w *World) func() { w.StopOperator(); return w.StartOperator },
		"Grafana down": func(w *World) func() {
			mend := w.Grafana.Inject(standin.Fault{Status: 503})
			w.ExpectFailure(mainGrafana, "Unreachable")
			return mend
		},
	} {
		for _, profile := range standin.Profiles {
			t.Run(name+"/"+string(profile), func(t *testing.T) {
				t.Parallel()
				w := Prepare(t, standin.Options{Profile: profile})
				w.Options.SuccessorWait = time.Second
				w.StartOperator()
				w.Apply(shop, bySelector)
				for _, generation := range []string{genA, genB} {
					release(w, generation, JSON("shop", generation))
					w.ExpectTitle("shop", generation)
				}

				resume := pause(w)
				w.Delete(shop)
				renamed := w.Apply(Dashboard("store"), bySelector)
				w.Consistently(w.Exists, 2*w.Options.SuccessorWait).WithArguments(shop).Should(BeTrue())
				resume()
				w.ExpectGone(shop)
				w.ExpectReady(renamed)
				w.Expect(w.Requested("DELETE", "/")).To(BeZero())
			})
		}
	}
}

func TestDeletionsThatWaitForASuccessorHoldNoWorker(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Options.Workers, w.Options.SuccessorWait = 1, time.Hour
		w.RestartOperator()
		for _, name := range []string{"a", "b", "shop"} {
			w.ExpectReady(w.Apply(Dashboard(name), Inline(name, name)))
		}
		w.Delete(Dashboard("a"))
		w.Delete(Dashboard("b"))
		w.Apply(shop, Inline("shop", "Edited"))
		w.ExpectTitle("shop", "Edited")
		w.Expect(w.Org.DashboardCount()).To(Equal(3))
	})
}

func TestOrphanStopsAQueuedDeleteAndSurvivesAnError(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.Grafana.Inject(standin.Fault{Method: "DELETE", Times: 1, Status: 429, Header: http.Header{"Retry-After": {"3"}}})
		w.Grafana.Inject(standin.Fault{Method: "POST", Times: 1, Status: 500})
		w.Delete(shop)
		w.ExpectFailure(shop, "RateLimited")
		w.Patch(shop, "spec: {deletionPolicy: Orphan}")
		w.ExpectGone(shop)
		w.Expect(w.Held("shop").JSON["__hashboard"]).To(HaveKeyWithValue("released", true))
	})
}

func TestASelectorTypoDuringABlockedUIDChangeDeletesNothing(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		handmade(w, "taken", "Theirs", "")
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.ExpectFailure(w.Apply(shop, Inline("taken", "A")), "NotOwned")
		w.ExpectFailure(w.Apply(shop, Inline("taken", "A")+"instanceSelector: {matchLabels: {a: b}}"), "NoMatchingInstance")
		w.Consistently(w.Org.DashboardCount).Should(Equal(2))
	})
}

func TestReleasingAProvisionedDashboardMayTakeARestartOfGrafana(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		handmade(w, "shop", "From a file", "")
		w.Expect(w.Org.SetProvisioned("shop", true)).To(Succeed())
		w.ExpectFailure(w.Apply(shop, Inline("shop", "Ours")), "Provisioned")
		mend := w.Grafana.Inject(standin.Fault{Status: 503})
		w.ExpectFailure(shop, "Unreachable")
		w.Expect(w.Org.SetProvisioned("shop", false)).To(Succeed())
		mend()
		w.ExpectTitle("shop", "Ours")
	})
}

func TestRecreatingTheGrafanaResourceForgetsNothing(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		release(w, genA, JSON("shop", "A"))
		w.ExpectReady(w.Apply(shop, bySelector))
		w.Delete(mainGrafana)
		w.ExpectFailure(shop, "NoMatchingInstance")
		release(w, genB, "{")
		w.Grafana.Wipe()
		w.Connect("main", w.Grafana)
		w.ExpectTitle("shop", "A")

		w.DeleteConfigMap(genA)
		w.Grafana.Wipe()
		w.ExpectFailure(shop, "InvalidContent", "the last good version cannot be restored")
	})
}
