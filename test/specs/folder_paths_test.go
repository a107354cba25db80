package specs

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("The folder path of a dashboard", Label("folders"), func() {
	ItOnOneProfile("creates nested folders, which go with the last dashboard", func(grafana standin.Options) {
		env := Start(grafana)
		for uid, c := range map[string][2]string{
			"ax":    {`a/x`, "a > x"},
			"bx":    {` /b/ x/`, "b > x"},
			"slash": {`CI\/CD/日本語 & ?`, "CI/CD > 日本語 & ?"},
			"top":   {`General`, ""},
		} {
			env.ExpectReady(env.Apply(Dashboard(uid), Inline(uid, uid)+"folder: '"+c[0]+"'"))
			Expect(env.FolderOf(uid)).To(Equal(c[1]))
		}
		env.Kubectl("", "delete", "hbd", "--all", "--wait=false")
		Eventually(env.FolderPaths).Should(BeEmpty())
	})

	It("is refused with a clear message if Grafana 10 has no nested folders", func() {
		env := Start(standin.Options{NoNestedFolders: true})
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Shop")+"folder: A/B"), "Rejected", "no nested folders")
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"folder: C"))
		Eventually(env.FolderPaths).Should(ConsistOf("C"))
	})

	It("is refused before any write if it holds a reserved name, as a GrafanaFolder is", func() {
		env := Start(latest)
		env.ExpectFailure(env.Apply(Folder("titled"), "title: general"), "InvalidSpec", "is reserved")
		env.ExpectFailure(env.Apply(Folder("general"), "{}"), "InvalidSpec", "is reserved")
		env.ExpectFailure(env.Apply(Folder("shared"), "uid: sharedwithme"), "InvalidSpec", "is reserved")
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Shop")+"folder: Team/General"), "InvalidSpec", "is reserved")
		env.ExpectFailure(env.Apply(orders, inline(`{"type": "stat"}`)+"folder: Team/GENERAL"), "InvalidSpec", "is reserved")
		Expect(env.Grafana.Requests()).To(HaveEach(HaveField("Method", "GET")))
	})

	ItOnOneProfile("doesn't pull back a kept folder that people have moved", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "Ours")+"folder: Shop"))
		kept := saveByHand(env, "theirs", "Theirs", env.InGrafana("shop").FolderUID).FolderUID
		env.Delete(shop)
		env.ExpectEvent(mainGrafana, "FolderKept")
		Expect(env.Org.CreateFolder("private", "Private", "")).To(Succeed())
		Expect(env.Org.MoveFolder(kept, "private")).To(Succeed())

		env.RestartOperator()
		env.ExpectReady(env.Apply(shop, Inline("shop", "Ours")+"folder: Shop"))
		Expect([]string{env.FolderOf("shop"), env.FolderOf("theirs")}).To(Equal([]string{"Shop", "Private > Shop"}))
	})

	ItOnOneProfile("leaves a folder whose permissions someone has changed", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"folder: Payroll/Reports"))
		reports, _ := env.Org.Folder(env.InGrafana("shop").FolderUID)
		restricted := []standin.Permission{{TeamID: 4, Permission: 1}}
		Expect(env.Org.SetFolderPermissions(reports.ParentUID, restricted)).To(Succeed())

		env.Delete(shop)
		env.ExpectEvent(mainGrafana, `^Warning FolderKept: folder "Payroll" .* someone has changed its permissions`)
		Expect(env.FolderPaths()).To(ConsistOf("Payroll"))
		env.ExpectGone(shop)
		env.ExpectFailure(env.Apply(Folder("payroll"), `{title: Payroll, permissions: '{"items": []}'}`), "NotOwned")
		env.Delete(Folder("payroll"))
		env.ExpectGone(Folder("payroll"))
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"folder: Payroll"))
		payroll, _ := env.Org.Folder(env.InGrafana("shop").FolderUID)
		Expect(payroll.Permissions).To(Equal(restricted))
	})

	When("the dashboard can't be saved", func() {
		Describe("is created only once", func() {
			for name, c := range map[string]struct {
				exists       bool
				answer       int
				path, reason string
			}{
				"new and refused":   {false, http.StatusBadRequest, "A/B", "Rejected"},
				"moved and refused": {true, http.StatusBadRequest, "A/B", "Rejected"},
				"Grafana fails":     {false, http.StatusInternalServerError, "A/B", "GrafanaError"},
				"too deep":          {false, 0, "A/B/C/D/E/F", "Rejected"},
			} {
				ItOnOneProfile("with a save that is "+name, func(grafana standin.Options) {
					env := Start(grafana)
					if c.exists {
						env.ExpectReady(env.Apply(shop, Inline("shop", "Old")+"folder: General"))
					}
					env.Grafana.Inject(standin.Fault{Method: http.MethodPost, PathPrefix: "/api/dashboards/db", Status: c.answer})
					env.ExpectFailure(env.Apply(shop, Inline("shop", "New")+"resyncPeriod: 1s\nfolder: "+c.path), c.reason)
					expectFolderToStay(env, "A > B")

					env.Delete(shop)
					Eventually(env.FolderPaths).Should(BeEmpty())
				})
			}
		})

		ItOnOneProfile("is removed when the dashboard names another folder", func(grafana standin.Options) {
			env := Start(grafana)
			env.ExpectFailure(env.Apply(shop, Inline("shop", "Shop")+"folder: A/B/C/D/E/F"), "Rejected")
			env.ExpectFailure(env.Apply(shop, Inline("shop", "Shop")+"folderRef: missing"), "FolderNotFound")
			Eventually(env.FolderPaths).Should(BeEmpty())
		})

		ItOnOneProfile("stays while the last good version is in another folder", func(grafana standin.Options) {
			env := Start(grafana)
			Expect(env.Org.CreateFolder("theirs", "Team", "")).To(Succeed())
			release(env, genA, JSON("shop", "A"))
			env.ExpectReady(env.Apply(shop, bySelector+"\nfolder: Team\ndriftPolicy: Report\nresyncPeriod: 1s"))
			Expect(env.Org.RenameFolder("theirs", "Renamed")).To(Succeed())
			env.ExpectEvent(shop, "folder that was renamed")

			releaseRefused(env, genB, "shop")
			env.ExpectFailure(shop, "Rejected")
			expectFolderToStay(env, "Team")
			Expect(env.FolderOf("shop")).To(Equal("Renamed"))
		})
	})
})

// expectFolderToStay allows for a sweep that began before the status claimed the folder.
func expectFolderToStay(env *Env, path string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		made := env.Org.Folders()
		g.Expect(env.FolderPaths()).To(ContainElement(path))
		g.Consistently(env.Org.Folders, 3*time.Second, 50*time.Millisecond).Should(ConsistOf(made))
	}).Should(Succeed())
}
