package specs

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A field that Grafana rewrites as it saves", Label("drift"), func() {
	itForEveryKindOn(rewriting, syncFields, "causes no more writes, and hides no edit", func(k kindEnv) {
		// Grafana makes one space of the two in a folder's title.
		spec := everyFeature[k.it.Kind]("it", "Our  own") + resyncOften
		k.ExpectReady(k.Apply(k.it, spec))
		stored := k.title("it")
		k.ExpectIdle(k.readPath)
		Expect(k.Events(k.it)).NotTo(ContainElement(ContainSubstring("Drift")))

		Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.expect(stored)
		k.ExpectEvent(k.it, "^Warning DriftCorrected")
		k.RestartOperator()
		k.ExpectIdle(k.readPath)

		k.ExpectReady(k.Apply(k.it, spec+"driftPolicy: Report"))
		Expect(k.Events(k.it)).NotTo(ContainElement(HavePrefix("Warning Drifted")))
		Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.ExpectEvent(k.it, "^Warning Drifted")
	})

	It("hides no edit of permissions", func() {
		env := Start(rewriting)
		env.ExpectReady(env.Apply(Folder("team"), "uid: team\n"+viewersOnly+resyncOften))
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+viewersOnly+resyncOften))
		stored := ConsistOf(HaveField("Role", "Viewer"), HaveField("UserID", int64(standin.RewrittenUser)))

		Expect(env.Org.SetFolderPermissions("team", editors)).To(Succeed())
		Expect(env.Org.SetDashboardPermissions("shop", editors)).To(Succeed())
		Eventually(func() []standin.Permission { f, _ := env.Org.Folder("team"); return f.Permissions }).Should(stored)
		Eventually(func() []standin.Permission { return env.InGrafana("shop").Permissions }).Should(stored)
	})

	It("is not taken for an edit once the status is lost", func() {
		env := Start(rewriting)
		spec := Inline("shop", "Shop") + "driftPolicy: Report\n"
		env.ExpectReady(env.Apply(shop, spec))
		env.StopOperator()
		env.ForceDelete(shop)
		env.StartOperator()
		Expect(env.ExpectReady(env.Apply(shop, spec)).Instances).To(ConsistOf(HaveField("Reason", "Synced")))
		Expect(env.InGrafana("shop").Version).To(BeEquivalentTo(1))
	})

	It("causes no more writes of a datasource, even with no status", func() {
		env := Start(standin.Options{TeamHeaders: true})
		const path = "/api/datasources/uid/pg"
		env.ExpectReady(env.Apply(postgres, "uid: pg\ndatasource: {type: postgres, url: db, basicAuthUser: reader}\n"+resyncOften))
		Expect(storedDatasource(env)().IsDefault).To(BeFalse(), "Grafana makes its first datasource the default")

		// An update can empty neither field, and brings teamHttpHeaders along.
		spec := "uid: pg\ndatasource: {type: postgres}\n" + resyncOften
		env.ExpectReady(env.Apply(postgres, spec))
		env.ExpectIdle(path)
		Expect(env.Events(postgres)).NotTo(ContainElement(ContainSubstring("Drift")))

		// With no status to say what Grafana held, the known rewrites are still no edit.
		version := storedDatasource(env)().Version
		env.StopOperator()
		env.ForceDelete(postgres)
		env.StartOperator()
		env.ExpectReady(env.Apply(postgres, spec))
		Expect(storedDatasource(env)().Version).To(Equal(version))

		env.ExpectFailure(env.Apply(Ref{Kind: postgres.Kind, Name: "teams"}, "datasource: {type: loki, jsonData: {teamHttpHeaders: {headers: {}}}}"),
			"Forbidden", "team HTTP headers")
	})
})

const viewersOnly = `permissions: '{"items": [{"role": "Viewer", "permission": 1}]}'` + "\n"

var (
	rewriting = standin.Options{Rewrites: true}
	editors   = []standin.Permission{{Role: "Editor", Permission: 2}}
)
