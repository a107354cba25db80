package specs

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("An edit of a dashboard that a drift scan has listed", Label("drift"), func() {
	const settings = "folder: Team\nresyncPeriod: 1h"
	// listed returns after a scan, and with no resync to come. Only an edit can then show the operator what happens in Grafana.
	listed := func(profile standin.Profile, count int) *Env {
		env := resyncing(profile, count, "folder: Team")
		expectListsAlone(env)
		applyMany(env, count, settings)
		env.ResetRequests()
		return env
	}
	edit := func(env *Env, uid, title string) Ref { return env.Apply(Dashboard(uid), Inline(uid, title)+settings) }
	// dashboardRequests leaves out the lists of folders, which all dashboards share.
	dashboardRequests := func(env *Env) (methods []string) {
		for _, request := range env.Grafana.Requests() {
			if strings.Contains(request.Path, "/dashboards/") {
				methods = append(methods, request.Method)
			}
		}
		return methods
	}

	for _, profile := range []standin.Profile{standin.Grafana13, standin.Grafana131} {
		It("takes one request, and stores what any save does, on Grafana "+string(profile), func() {
			env := listed(profile, 3)
			before := env.InGrafana("d0")
			env.ExpectReady(edit(env, "d0", "Edited"))
			env.ExpectReady(edit(env, "d0", "d0"))
			Expect(dashboardRequests(env)).To(Equal([]string{"PUT", "PUT"}))

			after := env.InGrafana("d0")
			Expect(after.History).To(HaveLen(3))
			Expect(after.History[1].JSON).To(HaveKeyWithValue("title", "Edited"))
			Expect(after.History[2].Message).To(Equal(before.History[0].Message))
			Expect(after.Annotations).To(BeEmpty())
			before.Version, before.JSON["version"], before.History, before.Annotations = 3, 3.0, after.History, after.Annotations
			Expect(after).To(Equal(before))

			env.ResetRequests()
			env.RestartOperator()
			Eventually(env.CountRequests).WithArguments("GET", dashboardPath+"d0").ShouldNot(BeZero())
			Consistently(env.Writes).Should(BeEmpty())
		})
	}

	It("is read first before Grafana 13, where a dashboard that is made again has the same resourceVersion", func() {
		env := listed(standin.Grafana12, 3)
		env.ExpectReady(edit(env, "d0", "Edited"))
		Expect(dashboardRequests(env)).To(Equal([]string{"GET", "POST"}))
	})

	It("overwrites nothing that has become someone else's since", func() {
		env := listed(latest.Profile, 5)
		folder := env.InGrafana("d0").FolderUID
		Expect(env.Org.DeleteDashboard("d0")).To(Succeed())
		Expect(saveByHand(env, "d0", "Theirs", folder).Version).To(Equal(env.InGrafana("d1").Version))
		Expect(env.Org.SetManager("d1", standin.Manager{Kind: "terraform", ID: "theirs"})).To(Succeed())
		Expect(env.Org.SetProvisioned("d2", true)).To(Succeed())
		Expect(env.Org.EditInBrowser("d3", func(json map[string]any) { json["description"] = "edited" })).To(Succeed())

		env.ExpectFailure(edit(env, "d0", "Edited"), "NotOwned")
		env.ExpectFailure(edit(env, "d1", "Edited"), "Provisioned")
		env.ExpectFailure(edit(env, "d2", "Edited"), "Provisioned")
		env.ExpectReady(edit(env, "d3", "Edited"))
		Expect(env.CountRequests("PUT", listPath)).To(Equal(4), "each edit tried the single request")
		for uid, title := range map[string]string{"d0": "Theirs", "d1": "d1", "d2": "d2", "d3": "Edited"} {
			Expect(env.InGrafana(uid).Title).To(Equal(title))
		}

		env.Grafana.Wipe()
		Expect(env.Org.CreateFolder(folder, "Team", "")).To(Succeed())
		saveByHand(env, "d4", "Theirs", folder)
		env.ExpectFailure(edit(env, "d4", "Edited"), "NotOwned")
		Expect(env.InGrafana("d4").Title).To(Equal("Theirs"))
	})

	It("is read first if another resource wants the uid, since the single request may create the dashboard", func() {
		env := listed(latest.Profile, 3)
		env.ExpectFailure(env.Apply(Dashboard("rival"), Inline("d0", "Rival")+settings), "UIDConflict")
		env.ExpectReady(edit(env, "d0", "Edited"))
		env.ExpectReady(edit(env, "d1", "Edited"))
		Expect(env.CountRequests("PUT", listPath+"/d0")).To(BeZero())
		Expect(env.CountRequests("PUT", listPath+"/d1")).To(Equal(1))
	})

	It("keeps the warning that another cluster has the same owner ID", func() {
		env := resyncing(latest.Profile, 3, "folder: Team")
		env.StopOperator()
		env.Kubectl("", "patch", "hbd", "d0", "--subresource=status", "--type=json", "--patch",
			fmt.Sprintf(`[{"op": "add", "path": "/status/instances/0/contestedAt", "value": %q}]`, time.Now().UTC().Format(time.RFC3339)))
		env.StartOperator()
		expectListsAlone(env)
		applyMany(env, 3, settings)
		env.ResetRequests()
		env.ExpectReady(edit(env, "d0", "Edited"), "the same owner ID")
		Expect(dashboardRequests(env)).To(Equal([]string{"PUT"}))
	})

	It("waits for a library panel that Grafana lacks, and reports a dashboard that was deleted", func() {
		env := listed(latest.Profile, 3)
		env.ExpectFailure(env.Apply(Dashboard("d0"), Inline("d0", "Edited")+settings+"\nvalues: {panels: [{id: 1, libraryPanel: {uid: missing}}]}"), "LibraryPanelNotFound")
		Expect(env.InGrafana("d0").Title).To(Equal("d0"))

		Expect(env.Org.DeleteDashboard("d1")).To(Succeed())
		env.ExpectEvent(edit(env, "d1", "Edited"), "DriftCorrected: .* was deleted")
		env.ExpectTitle("d1", "Edited")
	})

	It("arrives by the classic route if that request fails, and a bad one leaves the last good version", func() {
		env := listed(latest.Profile, 3)
		env.ExpectFailure(env.Apply(Dashboard("d1"), Inline("d1", "Bad")+settings+"\nvalues: {refresh: 1s}"), "Rejected", "min_refresh_interval")
		Expect(env.InGrafana("d1")).To(And(HaveField("Title", "d1"), HaveField("Version", int64(1))))
		env.ExpectReady(edit(env, "d1", "d1"))

		env.Grafana.Inject(standin.Fault{Method: "PUT", PathPrefix: listPath, Status: http.StatusMethodNotAllowed})
		env.ResetRequests()
		env.ExpectReady(edit(env, "d0", "Edited"))
		Expect(dashboardRequests(env)).To(Equal([]string{"PUT", "GET", "POST"}))
		Expect(env.InGrafana("d0").Title).To(Equal("Edited"))
	})
})
