package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestDriftIsReverted(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")+often+"folder: Shop"))
		w.Expect(w.Org.CreateFolder("elsewhere", "Elsewhere", "")).To(Succeed())
		state := func() []any {
			held := w.Held("shop")
			return []any{held.Title, held.JSON["panels"], held.JSON["description"], w.PathOf("shop")}
		}
		want := state()
		// Through the API, which unlike the browser keeps the mark.
		saveWith := func(edit func(map[string]any)) error {
			held := w.Held("shop")
			edit(held.JSON)
			return w.Org.SaveDashboard(held.JSON, held.FolderUID)
		}

		for _, drift := range []func() error{
			func() error { return w.Org.EditInBrowser("shop", func(json map[string]any) { json["title"] = "B" }) },
			func() error { return saveWith(func(json map[string]any) { json["description"] = "added" }) },
			func() error { return saveWith(func(json map[string]any) { delete(json, "panels") }) },
			func() error { return w.Org.MoveDashboard("shop", "elsewhere") },
			func() error { return w.Org.RenameFolder(w.Held("shop").FolderUID, "Renamed") },
			func() error { return w.Org.DeleteDashboard("shop") },
			func() error { return w.Org.DeleteFolder(w.Held("shop").FolderUID) },
		} {
			w.Expect(drift()).To(Succeed())
			w.Eventually(state).Should(Equal(want))
		}
		for _, what := range []string{"edited", "moved", "deleted"} {
			w.ExpectEvent(shop, "^Warning DriftCorrected: .* was "+what)
		}
		w.Expect(w.Paths()).To(ConsistOf("Shop", "Elsewhere"))
	})
}

func TestWhatGrafanaRewritesIsNotDrift(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		refresh := "1s"
		if strings.HasSuffix(w.T.Name(), string(standin.Grafana131)) {
			refresh = "5s" // it refuses what the others raise
		}
		spec := often + `json: '{"uid": "shop", "title": " A ", "refresh": "` + refresh + `", "big": 9007199254740993, "note": "a\ufeffb"}'`
		w.ExpectReady(w.Apply(shop, spec))
		w.Expect(w.Held("shop").JSON).To(HaveKeyWithValue("refresh", "5s"))

		// With no status to go by, the content has to be compared.
		w.StopOperator()
		w.Vanish(shop)
		w.StartOperator()
		w.ExpectReady(w.Apply(shop, spec))
		expectQuiet(w, "shop")
		w.Expect(w.Held("shop").Version).To(Equal(int64(1)))
	})
}

func TestAnEditLastsUntilTheSourceChanges(t *testing.T) {
	for _, policy := range []string{"Report", "Ignore"} {
		t.Run(policy, func(t *testing.T) {
			OnEveryProfile(t, func(w *World) {
				spec := often + "driftPolicy: " + policy + "\n"
				drifted := func() bool {
					status, _ := w.Status(shop)
					return meta.IsStatusConditionTrue(status.Conditions, "Drifted")
				}
				w.ExpectReady(w.Apply(shop, spec+Inline("shop", "A")))
				// More than the twenty versions that Grafana keeps, so the mark is gone from the history too.
				w.StopOperator()
				for i := range 25 {
					retitleShop(w, fmt.Sprint("Edit ", i))
				}
				w.StartOperator()
				w.Eventually(drifted).Should(Equal(policy == "Report"))
				expectQuiet(w, "shop")
				w.ExpectReady(shop)
				w.Expect(drifted()).To(Equal(policy == "Report"))
				w.Expect(w.Held("shop").Title).To(Equal("Edit 24"))

				w.ExpectReady(w.Apply(shop, spec+Inline("shop", "B")))
				w.Expect(w.Held("shop").Title).To(Equal("B"))
				w.Expect(drifted()).To(BeFalse())
			})
		})
	}
}

func TestRestoringAnOldVersionCountsAsAnEdit(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		spec := often + "driftPolicy: Report\n"
		w.ExpectReady(w.Apply(shop, spec+Inline("shop", "A")))
		w.ExpectReady(w.Apply(shop, spec+Inline("shop", "B")))
		w.Expect(w.Org.RestoreVersion("shop", 1)).To(Succeed())
		w.ExpectEvent(shop, "^Warning Drifted: .*was edited")
		w.Expect(w.Held("shop").Title).To(Equal("A"))
	})
}

func TestAToleratedEditOutlastsAllButAChangeOfSource(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		spec, renamed := Inline("shop", "A")+often+"driftPolicy: Report\nfolder: Team", Dashboard("renamed")
		w.Expect(w.Org.CreateFolder("theirs", "Team", "")).To(Succeed())
		w.ExpectReady(w.Apply(shop, spec))
		retitleShop(w, "Edited")

		w.ExpectReady(w.Apply(renamed, spec), "Standby")
		w.Delete(shop)
		w.ExpectGone(shop)
		w.ExpectReady(renamed, "Synced")
		w.Patch(mainGrafana, "spec: {ownerID: east}")
		w.Eventually(func() any { return w.Held("shop").JSON["__hashboard"] }).Should(HaveKeyWithValue("owner", "east"))
		w.Expect(w.Org.RenameFolder("theirs", "Crew")).To(Succeed())
		w.ExpectEvent(renamed, "^Warning Drifted: .*folder that was renamed")

		w.Expect(w.Held("shop").Title).To(Equal("Edited"))
		w.Expect(w.Paths()).To(ConsistOf("Crew"))
	})
}

func TestTheLastGoodVersionIsLookedAfterWhileItsSuccessorIsRefused(t *testing.T) {
	for _, uid := range []string{"shop", "other", "taken"} {
		t.Run(uid, func(t *testing.T) {
			OnEveryProfile(t, func(w *World) {
				handmade(w, "taken", "Theirs", "")
				release(w, genA, JSON("shop", "A"))
				w.ExpectReady(w.Apply(shop, bySelector))
				releaseRefused(w, genB, uid)
				w.Eventually(w.Ready).WithArguments(shop).Should(MatchRegexp("^False (Rejected|NotOwned)"))
				w.RestartOperator()
				w.ResetRequests()
				w.Eventually(w.Requested).WithArguments("GET", "/api/dashboards/uid/shop").Should(BeNumerically(">", 3))
				w.Expect(w.Org.DeleteDashboard("shop")).To(Succeed())
				w.ExpectTitle("shop", "A")
			})
		})
	}
}

func TestTwoResourcesThatBothLeaveAUIDDoNotFightOverIt(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		handmade(w, "taken", "Theirs", "")
		release(w, genA, JSON("shop", "A"))
		refs := []Ref{shop, Dashboard("twin")}
		for _, ref := range refs {
			w.ExpectReady(w.Apply(ref, bySelector+often))
		}
		release(w, genB, JSON("taken", "B"))
		for _, ref := range refs {
			w.ExpectFailure(ref, "NotOwned")
		}
		// Each now believes that it holds the old uid, as after a hand-over that neither had time to record.
		w.StopOperator()
		w.Kubectl("", "patch", "hbd", "twin", "--subresource=status", "--type=merge", "-p",
			`{"status": {"instances": `+w.Kubectl("", "get", "hbd", "shop", "-o", "jsonpath={.status.instances}")+`}}`)
		w.StartOperator()
		w.Eventually(func() []api.InstanceStatus { status, _ := w.Status(refs[1]); return status.Instances }).
			Should(HaveEach(HaveField("OwnerID", "")), "the twin should find that it holds nothing")
		expectQuiet(w, "shop")
		w.Expect(w.Held("shop").Version).To(Equal(int64(1)))
	})
}

func TestIgnoredEditsOutlastTheirMarkAndARenamedFolder(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Expect(w.Org.CreateFolder("theirs", "Team", "")).To(Succeed())
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")+often+"driftPolicy: Ignore\nfolder: Team"))
		w.StopOperator()
		for range 25 {
			retitleShop(w, "Edited")
		}
		w.Expect(w.Org.RenameFolder("theirs", "Crew")).To(Succeed())
		w.StartOperator()
		expectQuiet(w, "shop")
		w.Expect(w.Held("shop").Title).To(Equal("Edited"))
	})
}
