package e2e

import (
	"fmt"
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const crossing = "\nallowCrossNamespaceImport: true\ninstanceSelector: {matchLabels: {instance: main}}\n"

// newTenants returns a world whose Grafana admits all namespaces, and two of those. The operator is not running yet.
func newTenants(t *testing.T) (w, first, second *World) {
	t.Parallel()
	w = Prepare(t, latest)
	w.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
	first, second = w.In(w.NewNamespace()), w.In(w.NewNamespace())
	w.Options.Namespaces = append(w.Options.Namespaces, first.Namespace, second.Namespace)
	return w, first, second
}

func TestOrphanIsFinalForAnotherNamespace(t *testing.T) {
	w, holder, rival := newTenants(t)
	w.StartOperator()
	holder.ExpectReady(holder.Apply(shop, Inline("shop", "Holder's")+crossing+"deletionPolicy: Orphan"))
	id := w.Held("shop").ID
	rival.ExpectFailure(rival.Apply(shop, Inline("shop", "Rival's")+crossing), "UIDConflict")

	holder.Delete(shop)
	holder.ExpectGone(shop)
	rival.ExpectFailure(shop, "NotOwned")
	w.Expect(w.Held("shop").Title).To(Equal("Holder's"))

	rival.ExpectReady(rival.Apply(shop, Inline("shop", "Rival's")+crossing+"adopt: true"))
	w.Expect(w.Held("shop").ID).To(Equal(id))
}

func TestASuccessorInTheHoldersNamespaceGoesFirst(t *testing.T) {
	w, holder, rival := newTenants(t)
	w.Options.SuccessorWait = 3 * time.Second
	w.StartOperator()
	spec := Inline("shop", "Holder's") + crossing
	holder.ExpectReady(holder.Apply(shop, spec))
	rival.ExpectFailure(rival.Apply(shop, Inline("shop", "Rival's")+crossing+"adopt: true"), "UIDConflict")

	holder.Delete(shop)
	rival.ExpectFailure(shop, "UIDConflict", "until that has given it up")
	renamed := holder.Apply(Dashboard("renamed"), spec)
	holder.ExpectGone(shop)
	holder.ExpectReady(renamed, "Synced")
	rival.ExpectFailure(shop, "UIDConflict", holder.Namespace+"/renamed")
	w.Expect(w.Held("shop").History).To(HaveEach(HaveField("JSON", HaveKeyWithValue("title", "Holder's"))))
}

func TestWhatAMissingResourceLeftWaitsForItsNamespace(t *testing.T) {
	w, holder, rival := newTenants(t)
	w.StartOperator()
	holder.ExpectReady(holder.Apply(shop, Inline("shop", "Holder's")+crossing))
	id := w.Held("shop").ID
	w.StopOperator()
	holder.Vanish(shop)
	w.StartOperator()
	rival.ExpectFailure(rival.Apply(shop, Inline("shop", "Rival's")+crossing), "NotOwned", "was made for namespace "+holder.Namespace)

	// A namespace that may no longer write here has no claim, so a stack can move with its ownerID.
	w.Patch(mainGrafana, "spec: {allowedNamespaces: {matchLabels: {kubernetes.io/metadata.name: "+rival.Namespace+"}}}")
	w.Expect(w.ExpectTitle("shop", "Rival's").ID).To(Equal(id))
}

func TestAnotherNamespacesPathFolderIsTakenOnlyByAdoption(t *testing.T) {
	w, first, second := newTenants(t)
	w.StartOperator()
	first.ExpectReady(first.Apply(shop, Inline("shop", "A")+crossing+"folder: Team/Shop"))
	before := w.Org.Folders()
	const team, locked = "title: Team" + crossing, `permissions: '{"items": [{"teamId": 9, "permission": 4}]}'` + "\n"

	second.ExpectFailure(second.Apply(Folder("by-title"), team+locked), "NotOwned", first.Namespace, "spec.adopt")
	second.ExpectFailure(second.Apply(Folder("by-uid"), team+locked+"uid: mine"), "NotOwned", first.Namespace, "spec.adopt")
	second.ExpectReady(second.Apply(Folder("by-title"), team), "Borrowed")
	w.Expect(w.Org.Folders()).To(Equal(before))

	// After a reinstall, the folder is declared before the dashboard inside it is.
	w.StopOperator()
	first.Vanish(shop)
	w.StartOperator()
	second.ExpectFailure(second.Apply(Folder("by-title"), team+locked), "NotOwned", first.Namespace)
	first.ExpectReady(first.Apply(shop, Inline("shop", "A")+crossing+"folder: Team/Shop"))

	taken := second.ExpectReady(second.Apply(Folder("by-title"), team+locked+"adopt: true"), "Synced").Instances[0].UID
	folder, _ := w.Org.Folder(taken)
	w.Expect(folder.Permissions).To(ConsistOf(HaveField("TeamID", int64(9))))
	w.Expect(w.PathOf("shop")).To(Equal("Team > Shop"))
}

func TestMovingAFolderBesideAnotherNamespacesPathFolderNeedsAdoption(t *testing.T) {
	w, first, second := newTenants(t)
	w.StartOperator()
	first.ExpectReady(first.Apply(shop, Inline("shop", "A")+crossing+"folder: Team"))
	second.Apply(Folder("parent"), "uid: parent"+crossing)
	second.ExpectReady(second.Apply(Folder("team"), "uid: team\ntitle: Team\nparentFolderRef: parent"+crossing))
	second.ExpectFailure(second.Apply(Folder("team"), "uid: team\ntitle: Team"+crossing), "NotOwned", first.Namespace)
}

func TestAFolderThatOutlivedItsResourceWaitsForItsNamespace(t *testing.T) {
	w, first, second := newTenants(t)
	w.StartOperator()
	const team = "uid: team" + crossing
	id := first.ExpectReady(first.Apply(Folder("team"), team)).Instances[0].ID
	second.ExpectReady(second.Apply(shop, Inline("shop", "A")+crossing+"folderUID: team"))
	first.Delete(Folder("team"))
	first.ExpectGone(Folder("team"))

	second.ExpectFailure(second.Apply(Folder("team"), team), "NotOwned", first.Namespace)
	w.Expect(first.ExpectReady(first.Apply(Folder("team"), team), "Synced").Instances[0].ID).To(Equal(id))
}

func TestAPanelThatAnotherNamespacesDashboardBroughtIsTakenOnlyByAdoption(t *testing.T) {
	w, first, second := newTenants(t)
	w.StartOperator()
	first.ExpectReady(first.Apply(shop, withLibraryPanel("shop", "Brought")+crossing))
	before := w.Org.LibraryPanels()
	spec := inline(`{"uid": "lib", "type": "text", "title": "Declared"}`) + crossing

	second.ExpectFailure(second.Apply(orders, spec), "NotOwned", first.Namespace, "spec.adopt")
	w.Expect(w.Org.LibraryPanels()).To(Equal(before))
	second.Delete(orders)
	first.ExpectReady(first.Apply(orders, spec), "Synced")
}

func TestWhatIsMadeFromASecretGoesOnlyToListedNamespaces(t *testing.T) {
	w, tenant, impostor := newTenants(t)
	copied := impostor.NewGrafana("main", latest).Org(1)
	impostor.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
	w.StartOperator()
	tenant.SetSecret("private", map[string]string{"dashboard": JSON("whole", "Whole"), "panel": `{"uid": "lib", "type": "text"}`, "layer": "title: Private"})
	listed := "instanceNamespaces: [" + w.Namespace + "]"

	for ref, spec := range map[Ref]string{
		Dashboard("whole"): "secretRef: {name: private, key: dashboard}",
		orders:             "secretRef: {name: private, key: panel}",
	} {
		tenant.ExpectFailure(tenant.Apply(ref, spec+crossing), "NamespaceNotAllowed", "spec.instanceNamespaces")
		tenant.ExpectReady(tenant.Apply(ref, spec+crossing+listed))
	}
	w.Expect(copied.Dashboards()).To(BeEmpty())
	w.Expect(copied.LibraryPanels()).To(BeEmpty())

	// Holding the harmless version gives no right to the secret one, and costs no Grafana its dashboard.
	tenant.ExpectReady(tenant.Apply(shop, Inline("shop", "Public")+crossing), "2 instances")
	tenant.NewGrafana("main", latest)
	tenant.Apply(shop, Inline("shop", "Public")+crossing+"valuesFrom: [{secretRef: {name: private, key: layer}}]")
	tenant.ExpectReady(shop, "synced to "+tenant.Namespace+"/main", "only if spec.instanceNamespaces lists")
	w.RestartOperator()
	w.Consistently(copied.Dashboards, 2*time.Second).Should(ConsistOf(HaveField("Title", "Public")))
}

func TestAGrafanaThatHeldASecretDashboardBeforeTheUpgradeKeepsGettingIt(t *testing.T) {
	w, tenant, impostor := newTenants(t)
	w.StartOperator()
	tenant.SetSecret("private", map[string]string{"dashboard": JSON("shop", "A")})
	spec := "secretRef: {name: private}" + crossing
	tenant.ExpectReady(tenant.Apply(shop, spec+"instanceNamespaces: ["+w.Namespace+"]"))

	// This is how the first release left such a resource.
	w.StopOperator()
	tenant.Apply(shop, spec)
	copied := impostor.NewGrafana("main", latest).Org(1)
	impostor.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
	w.StartOperator()

	tenant.ExpectReady(shop, "only because it is there already")
	tenant.ExpectEvent(shop, "^Warning NamespaceNotAllowed: .*spec.instanceNamespaces")
	tenant.Apply(shop, spec+"folder: Moved")
	tenant.SetSecret("private", map[string]string{"dashboard": JSON("shop", "B")})
	w.ExpectTitle("shop", "B")
	w.Expect(copied.Dashboards()).To(BeEmpty())
}

func TestAnotherTenantsDefaultDatasourceRepointsNothing(t *testing.T) {
	w, first, second := newTenants(t)
	w.StartOperator()
	metrics := Ref{Kind: "GrafanaDatasource", Name: "metrics"}
	const own = "uid: first\ndatasource: {type: prometheus, name: First}" + crossing
	boundTo := func() string { return fmt.Sprint(w.Held("shop").JSON["panels"]) }
	first.ExpectReady(first.Apply(metrics, own))
	spec := inline(exported) + crossing + often + "driftPolicy: Ignore"
	first.ExpectReady(first.Apply(shop, spec))
	retitleShop(w, "Edited")
	edited := w.Held("shop")

	second.ExpectReady(second.Apply(metrics, "uid: second\ndatasource: {type: prometheus, name: Second, isDefault: true}"+crossing))
	w.Consistently(w.Held, 1500*time.Millisecond).WithArguments("shop").Should(Equal(edited))

	// The mark remembers the binding where the status is lost.
	w.StopOperator()
	first.Vanish(shop)
	w.StartOperator()
	first.ExpectReady(first.Apply(shop, spec))
	w.Expect(w.Held("shop")).To(Equal(edited))

	first.Delete(metrics)
	w.Eventually(boundTo).Should(ContainSubstring("uid:second"))
	first.ExpectGone(metrics)
	first.Apply(metrics, own)
	w.Eventually(boundTo).Should(ContainSubstring("uid:first"))
}

func TestADatasourceChangeRechecksOnlyItsOwnGrafana(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	// The probe reads a dashboard too, and would look like a recheck.
	w.Options.ProbeInterval = time.Hour
	w.StartOperator()
	w.NewGrafana("second", latest)
	w.Expect(w.Org.AddDatasource(standin.Datasource{UID: "p", Name: "P", Type: "prometheus"})).To(Succeed())
	w.ExpectReady(w.Apply(shop, inline(exported)+"instanceSelector: {matchLabels: {instance: main}}"))
	w.ResetRequests()

	logs := Ref{Kind: "GrafanaDatasource", Name: "logs"}
	w.ExpectReady(w.Apply(logs, "datasource: {type: loki}\ninstanceSelector: {matchLabels: {instance: second}}"))
	w.Consistently(w.Requested).WithArguments("GET", "/api/d").Should(BeZero(), "neither dashboards nor datasources are read")
}

func TestJSONCopiedFromAnotherGrafanaIsDrift(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		staging := w.NewGrafana("staging", latest).Org(1)
		metrics := Ref{Kind: "GrafanaDatasource", Name: "it"}
		for _, ref := range []Ref{shop, metrics, orders} {
			w.ExpectReady(w.Apply(ref, subjects[ref.Kind].spec("it", "Declared")+often))
		}
		copyDashboard := func(uid string) {
			theirs, _ := staging.Dashboard(uid)
			theirs.JSON["id"], theirs.JSON["title"] = nil, "Copied "+uid
			w.Expect(w.Org.SaveDashboard(theirs.JSON, w.Held(uid).FolderUID)).To(Succeed())
		}
		copyDashboard("it")
		datasource, _ := staging.Datasource("it")
		w.Expect(w.Org.EditDatasource("it", func(d *standin.Datasource) { d.Name, d.JSONData = "Copied", datasource.JSONData })).To(Succeed())
		panel, _ := staging.LibraryPanel("it")
		w.Expect(w.Org.EditLibraryPanel("it", func(model map[string]any) { maps.Copy(model, panel.Model); model["title"] = "Copied" })).To(Succeed())
		for _, ref := range []Ref{shop, metrics, orders} {
			w.ExpectEvent(ref, "^Warning DriftCorrected: .*was edited")
			title, _ := subjects[ref.Kind].held(w.Org, "it")
			w.Expect(title).To(Equal("Declared"))
		}

		// A copy that came before the resource is someone's work, and can be adopted.
		cart := w.Apply(Dashboard("cart"), Inline("cart", "Cart")+"instanceSelector: {matchLabels: {instance: staging}}")
		w.ExpectReady(cart)
		copyDashboard("cart")
		w.ExpectFailure(w.Apply(cart, Inline("cart", "Cart")), "NotOwned")
		w.ExpectReady(w.Apply(cart, Inline("cart", "Cart")+"adopt: true"))
	})
}
