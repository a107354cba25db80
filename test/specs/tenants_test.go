package specs

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("Namespaces that share a Grafana", Label("namespaces"), func() {
	It("don't inherit what another has orphaned", func() {
		env, holder, rival := newTenants()
		env.StartOperator()
		holder.ExpectReady(holder.Apply(shop, Inline("shop", "Holder's")+crossing+"deletionPolicy: Orphan"))
		id := env.InGrafana("shop").ID
		rival.ExpectFailure(rival.Apply(shop, Inline("shop", "Rival's")+crossing), "UIDConflict")

		holder.Delete(shop)
		holder.ExpectGone(shop)
		rival.ExpectFailure(shop, "NotOwned")
		Expect(env.InGrafana("shop").Title).To(Equal("Holder's"))

		rival.ExpectReady(rival.Apply(shop, Inline("shop", "Rival's")+crossing+"adopt: true"))
		Expect(env.InGrafana("shop").ID).To(Equal(id))
	})

	It("hand a dashboard to a successor in the same namespace first", func() {
		env, holder, rival := newTenants()
		env.Options.SuccessorWait = 3 * time.Second
		env.StartOperator()
		spec := Inline("shop", "Holder's") + crossing
		holder.ExpectReady(holder.Apply(shop, spec))
		rival.ExpectFailure(rival.Apply(shop, Inline("shop", "Rival's")+crossing+"adopt: true"), "UIDConflict")

		holder.Delete(shop)
		rival.ExpectFailure(shop, "UIDConflict", "until that has given it up")
		renamed := holder.Apply(Dashboard("renamed"), spec)
		holder.ExpectGone(shop)
		holder.ExpectReady(renamed, "Synced")
		rival.ExpectFailure(shop, "UIDConflict", holder.Namespace+"/renamed")
		Expect(env.InGrafana("shop").History).To(HaveEach(HaveField("JSON", HaveKeyWithValue("title", "Holder's"))))
	})

	It("don't inherit what another's missing resource left, while that namespace is allowed", func() {
		env, holder, rival := newTenants()
		env.StartOperator()
		holder.ExpectReady(holder.Apply(shop, Inline("shop", "Holder's")+crossing))
		id := env.InGrafana("shop").ID
		env.StopOperator()
		holder.ForceDelete(shop)
		env.StartOperator()
		rival.ExpectFailure(rival.Apply(shop, Inline("shop", "Rival's")+crossing), "NotOwned", "was made for namespace "+holder.Namespace)

		// A namespace that may no longer write here has no claim, so a stack can move with its ownerID.
		env.Patch(mainGrafana, "spec: {allowedNamespaces: {matchLabels: {kubernetes.io/metadata.name: "+rival.Namespace+"}}}")
		Expect(env.ExpectTitle("shop", "Rival's").ID).To(Equal(id))
	})

	for _, kind := range []string{policy.Kind, "GrafanaContactPoint", "GrafanaMuteTiming", "GrafanaNotificationTemplate"} {
		It("get what another's deleted "+kind+" held only by adopting it", Label("alerting"), MatrixUnless(kind == policy.Kind), func() {
			env, holder, rival := newTenants()
			k := kindEnv{Env: env, kindFixture: kindFixtures[kind], it: Ref{Kind: kind, Name: "it"}, twin: Ref{Kind: kind, Name: "twin"}}
			k.seedIn(env.Org)
			env.StartOperator()
			holder.ExpectReady(holder.Apply(k.it, k.spec("it", "First")+crossing))
			rival.ExpectFailure(rival.Apply(k.it, k.spec("it", "Rival")+crossing), "UIDConflict")
			holder.Delete(k.it)
			holder.ExpectGone(k.it)
			rival.ExpectFailure(k.it, "NotOwned", "was made for namespace "+holder.Namespace, "spec.adopt")
			holder.ExpectEvent(k.it, "^Warning LeftBehind: .*"+rival.Namespace+"/it of another namespace")
			Expect(k.title("it")).To(Equal("First"))

			By("its own namespace takes it back under any name")
			holder.ExpectReady(holder.Apply(k.twin, k.spec("it", "Second")+crossing))
			rival.ExpectFailure(rival.Apply(k.it, k.spec("it", "Rival")+crossing+"adopt: true"), "UIDConflict")
			holder.Delete(k.twin)
			k.expect("Rival")
		})
	}

	It("don't inherit a folder that outlived another's resource", func() {
		env, first, second := newTenants()
		env.StartOperator()
		const team = "uid: team" + crossing
		id := first.ExpectReady(first.Apply(Folder("team"), team)).Instances[0].ID
		second.ExpectReady(second.Apply(shop, Inline("shop", "A")+crossing+"folderUID: team"))
		first.Delete(Folder("team"))
		first.ExpectGone(Folder("team"))

		second.ExpectFailure(second.Apply(Folder("team"), team), "NotOwned", first.Namespace)
		Expect(first.ExpectReady(first.Apply(Folder("team"), team), "Synced").Instances[0].ID).To(Equal(id))
	})

	It("take another's path folder only by adoption", func() {
		env, first, second := newTenants()
		env.StartOperator()
		first.ExpectReady(first.Apply(shop, Inline("shop", "A")+crossing+"folder: Team/Shop"))
		before := env.Org.Folders()
		const team, locked = "title: Team" + crossing, `permissions: '{"items": [{"teamId": 9, "permission": 4}]}'` + "\n"

		second.ExpectFailure(second.Apply(Folder("by-title"), team+locked), "NotOwned", first.Namespace, "spec.adopt")
		second.ExpectFailure(second.Apply(Folder("by-uid"), team+locked+"uid: mine"), "NotOwned", first.Namespace, "spec.adopt")
		second.ExpectReady(second.Apply(Folder("by-title"), team), "Borrowed")
		Expect(env.Org.Folders()).To(Equal(before))

		// After a reinstall, the folder is declared before the dashboard inside it is.
		env.StopOperator()
		first.ForceDelete(shop)
		env.StartOperator()
		second.ExpectFailure(second.Apply(Folder("by-title"), team+locked), "NotOwned", first.Namespace)
		first.ExpectReady(first.Apply(shop, Inline("shop", "A")+crossing+"folder: Team/Shop"))

		taken := second.ExpectReady(second.Apply(Folder("by-title"), team+locked+"adopt: true"), "Synced").Instances[0].UID
		folder, _ := env.Org.Folder(taken)
		Expect(folder.Permissions).To(ConsistOf(HaveField("TeamID", int64(9))))
		Expect(env.FolderOf("shop")).To(Equal("Team > Shop"))
	})

	It("need adoption to move a folder beside another's path folder", func() {
		env, first, second := newTenants()
		env.StartOperator()
		first.ExpectReady(first.Apply(shop, Inline("shop", "A")+crossing+"folder: Team"))
		second.Apply(Folder("parent"), "uid: parent"+crossing)
		second.ExpectReady(second.Apply(Folder("team"), "uid: team\ntitle: Team\nparentFolderRef: parent"+crossing))
		second.ExpectFailure(second.Apply(Folder("team"), "uid: team\ntitle: Team"+crossing), "NotOwned", first.Namespace)
	})

	It("take a library panel that another's dashboard brought only by adoption", func() {
		env, first, second := newTenants()
		env.StartOperator()
		first.ExpectReady(first.Apply(shop, withLibraryPanel("shop", "Brought")+crossing))
		before := env.Org.LibraryPanels()
		spec := inline(`{"uid": "lib", "type": "text", "title": "Declared"}`) + crossing

		second.ExpectFailure(second.Apply(orders, spec), "NotOwned", first.Namespace, "spec.adopt")
		Expect(env.Org.LibraryPanels()).To(Equal(before))
		second.Delete(orders)
		first.ExpectReady(first.Apply(orders, spec), "Synced")
	})

	It("don't repoint each other's dashboards with a default datasource", func() {
		env, first, second := newTenants()
		env.StartOperator()
		metrics := Ref{Kind: "GrafanaDatasource", Name: "metrics"}
		const own = "uid: first\ndatasource: {type: prometheus, name: First}" + crossing
		boundTo := func() string { return fmt.Sprint(env.InGrafana("shop").JSON["panels"]) }
		first.ExpectReady(first.Apply(metrics, own))
		spec := inline(exported) + crossing + resyncOften + "driftPolicy: Ignore"
		first.ExpectReady(first.Apply(shop, spec))
		retitleShop(env, "Edited")
		edited := env.InGrafana("shop")

		second.ExpectReady(second.Apply(metrics, "uid: second\ndatasource: {type: prometheus, name: Second, isDefault: true}"+crossing))
		Consistently(env.InGrafana, 1500*time.Millisecond).WithArguments("shop").Should(Equal(edited))

		// The mark remembers the binding where the status is lost.
		env.StopOperator()
		first.ForceDelete(shop)
		env.StartOperator()
		first.ExpectReady(first.Apply(shop, spec))
		Expect(env.InGrafana("shop")).To(Equal(edited))

		first.Delete(metrics)
		Eventually(boundTo).Should(ContainSubstring("uid:second"))
		first.ExpectGone(metrics)
		first.Apply(metrics, own)
		Eventually(boundTo).Should(ContainSubstring("uid:first"))
	})

	ItOnOneProfile("gain nothing by writing a claim by hand", func(grafana standin.Options) {
		env := Prepare(grafana)
		tenant := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, tenant.Namespace)
		env.StartOperator()
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))

		tenant.Apply(shop, Inline("shop", "Tenant's"))
		tenant.Patch(shop, `metadata: {annotations: {hashboard.dev/claims: '{"resourceUID": "x", "claims": [{"grafana": "`+env.Namespace+`/main", "uid": "shop"}]}'}}`)
		Eventually(func() []api.InstanceStatus { return tenant.ExpectFailure(shop, "NoMatchingInstance").Instances }).Should(HaveLen(1))
		tenant.Delete(shop)
		tenant.ExpectGone(shop)
		Expect(env.InGrafana("shop")).To(And(HaveField("Title", "A"), HaveField("Version", int64(1))))
	})
})

var _ = Describe("Content from a Secret", Label("namespaces"), func() {
	It("goes only to Grafanas in the namespaces that are listed", func() {
		env, tenant, impostor := newTenants()
		copied := impostor.NewGrafana("main", latest).Org(1)
		impostor.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
		env.StartOperator()
		tenant.SetSecret("private", map[string]string{"dashboard": JSON("whole", "Whole"), "panel": `{"uid": "lib", "type": "text"}`, "layer": "title: Private"})
		listed := "instanceNamespaces: [" + env.Namespace + "]"

		for ref, spec := range map[Ref]string{
			Dashboard("whole"): "secretRef: {name: private, key: dashboard}",
			orders:             "secretRef: {name: private, key: panel}",
		} {
			tenant.ExpectFailure(tenant.Apply(ref, spec+crossing), "NamespaceNotAllowed", "spec.instanceNamespaces")
			tenant.ExpectReady(tenant.Apply(ref, spec+crossing+listed))
		}
		Expect(copied.Dashboards()).To(BeEmpty())
		Expect(copied.LibraryPanels()).To(BeEmpty())

		// Holding the harmless version gives no right to the secret one, and costs no Grafana its dashboard.
		tenant.ExpectReady(tenant.Apply(shop, Inline("shop", "Public")+crossing), "2 instances")
		tenant.NewGrafana("main", latest)
		tenant.Apply(shop, Inline("shop", "Public")+crossing+"valuesFrom: [{secretRef: {name: private, key: layer}}]")
		tenant.ExpectReady(shop, "synced to "+tenant.Namespace+"/main", "only if spec.instanceNamespaces lists")
		env.RestartOperator()
		Consistently(copied.Dashboards, 2*time.Second).Should(ConsistOf(HaveField("Title", "Public")))
	})

	It("still goes to a Grafana that got it from an earlier release", func() {
		env, tenant, impostor := newTenants()
		env.StartOperator()
		tenant.SetSecret("private", map[string]string{"dashboard": JSON("shop", "A")})
		spec := "secretRef: {name: private}" + crossing
		tenant.ExpectReady(tenant.Apply(shop, spec+"instanceNamespaces: ["+env.Namespace+"]"))

		// This is how the first release left such a resource.
		env.StopOperator()
		tenant.Apply(shop, spec)
		copied := impostor.NewGrafana("main", latest).Org(1)
		impostor.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
		env.StartOperator()

		tenant.ExpectReady(shop, "only because it is there already")
		tenant.ExpectEvent(shop, "^Warning NamespaceNotAllowed: .*spec.instanceNamespaces")
		tenant.Apply(shop, spec+"folder: Moved")
		tenant.SetSecret("private", map[string]string{"dashboard": JSON("shop", "B")})
		env.ExpectTitle("shop", "B")
		Expect(copied.Dashboards()).To(BeEmpty())
	})
})

var _ = Describe("A change of a datasource", Label("datasources"), func() {
	It("rechecks only the dashboards on its own Grafana", func() {
		env := Prepare(latest)
		// The probe reads a dashboard too, and would look like a recheck.
		env.Options.ProbeInterval = time.Hour
		env.StartOperator()
		env.NewGrafana("second", latest)
		Expect(env.Org.AddDatasource(standin.Datasource{UID: "p", Name: "P", Type: "prometheus"})).To(Succeed())
		env.ExpectReady(env.Apply(shop, inline(exported)+"instanceSelector: {matchLabels: {instance: main}}"))
		env.ResetRequests()

		logs := Ref{Kind: "GrafanaDatasource", Name: "logs"}
		env.ExpectReady(env.Apply(logs, "datasource: {type: loki}\ninstanceSelector: {matchLabels: {instance: second}}"))
		Consistently(env.CountRequests).WithArguments("GET", "/api/d").Should(BeZero(), "neither dashboards nor datasources are read")
	})
})

const crossing = "\nallowCrossNamespaceImport: true\ninstanceSelector: {matchLabels: {instance: main}}\n"

// newTenants returns an environment whose Grafana admits all namespaces, and two of those. The operator is not running yet.
func newTenants() (env, first, second *Env) {
	env = Prepare(latest)
	env.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
	first, second = env.In(env.NewNamespace()), env.In(env.NewNamespace())
	env.Options.Namespaces = append(env.Options.Namespaces, first.Namespace, second.Namespace)
	return env, first, second
}
