package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const (
	read = "/api/dashboards/uid/"
	list = "/apis/dashboard.grafana.app/v0alpha1/namespaces/default/dashboards"
)

// resyncing has dashboards d0, d1 and so on, and no probes, which read one at a time.
func resyncing(t *testing.T, profile standin.Profile, count int, spec string) *World {
	t.Parallel()
	w := Prepare(t, standin.Options{Profile: profile})
	w.Options.ProbeInterval = time.Hour
	w.StartOperator()
	applyMany(w, count, "resyncPeriod: 2s\n"+spec)
	return w
}

// expectListsAlone waits for a whole period in which no dashboard is read and nothing is written.
func expectListsAlone(w *World) {
	w.T.Helper()
	w.Eventually(func(g Gomega) {
		w.ResetRequests()
		w.Eventually(w.Requested).WithArguments("GET", list).Should(BeNumerically(">=", 3))
		g.Expect(w.Requested("GET", read)).To(BeZero())
		g.Expect(append(w.Writes(), w.KubeRequests()...)).To(BeEmpty())
	}).Should(Succeed())
}

func TestAListStandsInForReadsAndMissesNoDrift(t *testing.T) {
	t.Parallel()
	for _, profile := range standin.Profiles[1:] {
		t.Run(string(profile), func(t *testing.T) {
			w := resyncing(t, profile, 8, "folder: Team")
			expectListsAlone(w)

			w.Expect(w.Org.EditInBrowser("d0", func(json map[string]any) { json["description"] = "edited" })).To(Succeed())
			w.Expect(w.Org.DeleteDashboard("d1")).To(Succeed())
			w.Expect(w.Org.MoveDashboard("d2", "")).To(Succeed())
			w.Expect(w.Org.DeleteDashboard("d3")).To(Succeed())
			handmade(w, "d3", "Theirs", w.Held("d4").FolderUID)

			w.ExpectEvent(Dashboard("d0"), "DriftCorrected: .* was edited")
			w.ExpectEvent(Dashboard("d1"), "DriftCorrected: .* was deleted")
			w.ExpectEvent(Dashboard("d2"), "DriftCorrected: .* was moved")
			w.ExpectFailure(Dashboard("d3"), "NotOwned")
			w.Expect(w.Requested("GET", read+"d4")).To(BeZero())

			w.Expect(w.Org.RenameFolder(w.Held("d4").FolderUID, "Renamed")).To(Succeed())
			w.Eventually(w.PathOf).WithArguments("d4").Should(Equal("Team"))
		})
	}
}

func TestResyncsReadEachDashboardWhileTheListIsRefused(t *testing.T) {
	w := resyncing(t, standin.Grafana131, 4, "")
	expectListsAlone(w)
	allow := w.Grafana.Inject(standin.Fault{PathPrefix: list, Status: http.StatusForbidden})
	w.Expect(w.Org.EditInBrowser("d0", func(json map[string]any) { json["title"] = "Edited" })).To(Succeed())
	w.ExpectTitle("d0", "d0")
	w.ExpectReady(Dashboard("d1"))
	allow()
	expectListsAlone(w)
}

func TestAFewDashboardsAmongManyAreReadAndNotListed(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	for i := range 60 {
		handmade(w, fmt.Sprint("theirs", i), fmt.Sprint("Theirs ", i), "")
	}
	w.StartOperator()
	applyMany(w, 4, often)
	w.Consistently(w.Requested, 2*time.Second).WithArguments("GET", list).Should(BeZero())
}

func TestAnEditOvertakesAColdSync(t *testing.T) {
	const count = 40
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.Workers = 2
	w.Patch(mainGrafana, "spec: {client: {timeout: 600}}")
	w.StartOperator()
	release(w, genA, JSON("shop", "A"))
	w.ExpectReady(w.Apply(shop, bySelector))

	hold := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Hang: true, Times: 2})
	w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Delay: 200 * time.Millisecond})
	for i := range count {
		w.Apply(Dashboard(fmt.Sprint("d", i)), Inline(fmt.Sprint("d", i), fmt.Sprint("d", i)))
	}
	w.Eventually(w.KubeRequests).Should(ContainElement(HaveSuffix(fmt.Sprint("grafanadashboards/d", count-1))))
	release(w, genB, JSON("shop", "B"))
	hold()
	w.ExpectTitle("shop", "B")
	w.Expect(w.Org.DashboardCount()).To(BeNumerically("<", count/2))
}

func TestWhatWaitsInALongQueueCanStillBeEditedSuspendedAndDeleted(t *testing.T) {
	const count = 50
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.Workers = 1
	w.Patch(mainGrafana, "spec: {client: {timeout: 600}}")
	w.StartOperator()
	w.ExpectReady(mainGrafana)
	hold := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Hang: true})
	for i := range count {
		w.Apply(Dashboard(fmt.Sprint("d", i)), Inline(fmt.Sprint("d", i), fmt.Sprint("d", i)))
	}
	w.Eventually(w.KubeRequests).Should(ContainElement(HaveSuffix("grafanadashboards/d49")))
	w.Apply(Dashboard("d47"), Inline("d47", "Edited"))
	w.Patch(Dashboard("d48"), "spec: {suspend: true}")
	w.Delete(Dashboard("d49"))
	w.Eventually(w.Ready).WithArguments(Dashboard("d48")).Should(ContainSubstring("Suspended"))
	hold()

	for i := range count - 2 {
		w.ExpectReady(Dashboard(fmt.Sprint("d", i)))
	}
	w.ExpectGone(Dashboard("d49"))
	w.Expect(w.Held("d47").Title).To(Equal("Edited"))
	w.Expect(w.Org.Dashboards()).To(And(HaveLen(count-2), HaveEach(HaveField("Version", int64(1)))))

	w.Grafana.Wipe()
	w.Eventually(w.Org.DashboardCount).Should(Equal(count - 2))
}
