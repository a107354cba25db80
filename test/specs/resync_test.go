package specs

import (
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A resync", Label("drift"), func() {
	Describe("lists dashboards instead of reading each, and misses no drift", func() {
		for _, profile := range standin.Profiles[1:] {
			It("on Grafana "+string(profile), func() {
				env := resyncing(profile, 8, "folder: Team")
				expectListsAlone(env)

				Expect(env.Org.EditInBrowser("d0", func(json map[string]any) { json["description"] = "edited" })).To(Succeed())
				Expect(env.Org.DeleteDashboard("d1")).To(Succeed())
				Expect(env.Org.MoveDashboard("d2", "")).To(Succeed())
				Expect(env.Org.DeleteDashboard("d3")).To(Succeed())
				saveByHand(env, "d3", "Theirs", env.InGrafana("d4").FolderUID)

				env.ExpectEvent(Dashboard("d0"), "DriftCorrected: .* was edited")
				env.ExpectEvent(Dashboard("d1"), "DriftCorrected: .* was deleted")
				env.ExpectEvent(Dashboard("d2"), "DriftCorrected: .* was moved")
				env.ExpectFailure(Dashboard("d3"), "NotOwned")
				Expect(env.CountRequests("GET", dashboardPath+"d4")).To(BeZero())

				Expect(env.Org.RenameFolder(env.InGrafana("d4").FolderUID, "Renamed")).To(Succeed())
				Eventually(env.FolderOf).WithArguments("d4").Should(Equal("Team"))
			})
		}
	})

	It("reads each dashboard while Grafana refuses the list", func() {
		env := resyncing(standin.Grafana131, 4, "")
		expectListsAlone(env)
		allow := env.Grafana.Inject(standin.Fault{PathPrefix: listPath, Status: http.StatusForbidden})
		Expect(env.Org.EditInBrowser("d0", func(json map[string]any) { json["title"] = "Edited" })).To(Succeed())
		env.ExpectTitle("d0", "d0")
		env.ExpectReady(Dashboard("d1"))
		allow()
		expectListsAlone(env)
	})

	It("reads a few dashboards among many instead of listing all", func() {
		env := Prepare(latest)
		for i := range 60 {
			saveByHand(env, fmt.Sprint("theirs", i), fmt.Sprint("Theirs ", i), "")
		}
		env.StartOperator()
		applyMany(env, 4, resyncOften)
		Consistently(env.CountRequests, 2*time.Second).WithArguments("GET", listPath).Should(BeZero())
	})
})

var _ = Describe("A long queue for a Grafana", Label("connections"), func() {
	It("lets an edit go first", func() {
		const count = 40
		env := Prepare(latest)
		env.Options.Workers = 2
		env.Patch(mainGrafana, "spec: {client: {timeout: 600}}")
		env.StartOperator()
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, bySelector))

		hold := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Hang: true, Times: 2})
		env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Delay: 200 * time.Millisecond})
		for i := range count {
			env.Apply(Dashboard(fmt.Sprint("d", i)), Inline(fmt.Sprint("d", i), fmt.Sprint("d", i)))
		}
		Eventually(env.KubeRequests).Should(ContainElement(HaveSuffix(fmt.Sprint("grafanadashboards/d", count-1))))
		release(env, genB, JSON("shop", "B"))
		hold()
		env.ExpectTitle("shop", "B")
		Expect(env.Org.DashboardCount()).To(BeNumerically("<", count/2))
	})

	It("lets waiting resources be edited, suspended and deleted", func() {
		const count = 50
		env := Prepare(latest)
		env.Options.Workers = 1
		env.Patch(mainGrafana, "spec: {client: {timeout: 600}}")
		env.StartOperator()
		env.ExpectReady(mainGrafana)
		hold := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Hang: true})
		for i := range count {
			env.Apply(Dashboard(fmt.Sprint("d", i)), Inline(fmt.Sprint("d", i), fmt.Sprint("d", i)))
		}
		Eventually(env.KubeRequests).Should(ContainElement(HaveSuffix("grafanadashboards/d49")))
		env.Apply(Dashboard("d47"), Inline("d47", "Edited"))
		env.Patch(Dashboard("d48"), "spec: {suspend: true}")
		env.Delete(Dashboard("d49"))
		Eventually(env.Ready).WithArguments(Dashboard("d48")).Should(ContainSubstring("Suspended"))
		hold()

		for i := range count - 2 {
			env.ExpectReady(Dashboard(fmt.Sprint("d", i)))
		}
		env.ExpectGone(Dashboard("d49"))
		Expect(env.InGrafana("d47").Title).To(Equal("Edited"))
		Expect(env.Org.Dashboards()).To(And(HaveLen(count-2), HaveEach(HaveField("Version", int64(1)))))

		env.Grafana.Wipe()
		Eventually(env.Org.DashboardCount).Should(Equal(count - 2))
	})
})

const (
	dashboardPath = "/api/dashboards/uid/"
	listPath      = "/apis/dashboard.grafana.app/v0alpha1/namespaces/default/dashboards"
)

// resyncing has dashboards d0, d1 and so on, and no probes, which read one at a time.
func resyncing(profile standin.Profile, count int, spec string) *Env {
	env := Prepare(standin.Options{Profile: profile})
	env.Options.ProbeInterval = time.Hour
	env.StartOperator()
	applyMany(env, count, "resyncPeriod: 2s\n"+spec)
	return env
}

// expectListsAlone waits for a whole period in which no dashboard is read and nothing is written.
func expectListsAlone(env *Env) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		env.ResetRequests()
		Eventually(env.CountRequests).WithArguments("GET", listPath).Should(BeNumerically(">=", 3))
		g.Expect(env.CountRequests("GET", dashboardPath)).To(BeZero())
		g.Expect(append(env.Writes(), env.KubeRequests()...)).To(BeEmpty())
	}).Should(Succeed())
}
