package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var eight = strings.Fields("a b c d e f g h")

// newPatientWorld leaves a test two seconds between the steps of one apply.
func newPatientWorld(t *testing.T, massRemovalDelay time.Duration) *World {
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.SuccessorWait, w.Options.MassRemovalDelay = 2*time.Second, massRemovalDelay
	w.StartOperator()
	return w
}

// applyAll applies a dashboard of each name, and waits for all of them.
func applyAll(w *World, names []string, spec func(name string) string) {
	w.T.Helper()
	for _, name := range names {
		w.Apply(Dashboard(name), spec(name))
	}
	for _, name := range names {
		w.ExpectReady(Dashboard(name))
	}
}

func namedAfterItself(name string) string { return Inline(name, name) }

func idsIn(org *standin.Org) func() map[string]int64 {
	return func() map[string]int64 {
		ids := map[string]int64{}
		for _, dashboard := range org.Dashboards() {
			ids[dashboard.UID] = dashboard.ID
		}
		return ids
	}
}

// removalHeld returns a Grafana's RemovalHeld condition as "Reason: message", or "".
func removalHeld(w *World, grafana Ref) func() string {
	return func() string {
		status, _ := w.Status(grafana)
		if held := meta.FindStatusCondition(status.Conditions, api.ConditionRemovalHeld); held != nil {
			return held.Reason + ": " + held.Message
		}
		return ""
	}
}

// confirm runs the command that ends a message.
func confirm(w *World, message string) {
	w.T.Helper()
	_, command, _ := strings.Cut(message, "run: kubectl ")
	w.Kubectl("", strings.Fields(command)...)
}

func dashboardNames(w *World) func() []string {
	return func() (names []string) {
		var list api.GrafanaDashboardList
		w.Expect(Kube.List(w.Ctx, &list, client.InNamespace(w.Namespace))).To(Succeed())
		for _, dashboard := range list.Items {
			names = append(names, dashboard.Name)
		}
		return names
	}
}

func TestASlowRevertOfAnEmptiedSetKeepsEveryDashboard(t *testing.T) {
	w := newPatientWorld(t, time.Hour)
	for _, uid := range eight {
		publish(w, uid, uid)
	}
	w.ExpectReady(w.Apply(all, likeTheSidecar), "all 8")
	ids := idsIn(w.Org)()

	for _, uid := range eight {
		publish(w, uid)
	}
	w.ExpectFailure(all, "RemovalHeld", "8 of 8")
	for _, uid := range eight[:5] {
		publish(w, uid, uid)
	}
	w.ExpectFailure(all, "RemovalHeld", "3 of 8")
	w.RestartOperator()
	w.Consistently(dashboardNames(w), 2*w.Options.SuccessorWait, 500*time.Millisecond).Should(HaveLen(8))
	for _, uid := range eight[5:] {
		publish(w, uid, uid)
	}
	w.ExpectReady(all, "all 8")
	w.Expect(idsIn(w.Org)()).To(Equal(ids))
}

func TestDeletingAMemberRemovesItsDashboardOnlyIfTheSetNoLongerDeclaresIt(t *testing.T) {
	w := New(t, latest)
	publish(w, "keys", "a")
	w.ExpectReady(w.Apply(all, likeTheSidecar))
	before, member := w.Held("a"), Dashboard(dashboardNames(w)()[0])
	uidOfMember := func() string { return w.Kubectl("", "get", "hbd", "-o", "jsonpath={.items[*].metadata.uid}") }
	first := uidOfMember()

	w.Delete(member)
	w.Eventually(uidOfMember).ShouldNot(BeElementOf(first, ""))
	w.ExpectReady(member)
	w.ExpectEvent(member, "^Normal Kept: .*its set still declares it")
	w.Expect(w.Held("a")).To(Equal(before))

	w.DeleteConfigMap("keys")
	w.ExpectFailure(member, "SourceNotFound")
	w.Delete(member)
	w.ExpectTitle("a", "")
}

func TestARestoreWithStaleOwnerReferencesKeepsTheDashboardAndItsGeneration(t *testing.T) {
	w := New(t, latest)
	if !Cluster.HasControllerManager {
		t.Skip("it needs the garbage collector")
	}
	publish(w, genA, "a")
	w.ExpectReady(w.Apply(all, likeTheSidecar))
	publish(w, genB, "a")
	before := w.ExpectTitle("a", "a from "+genB)
	member := Dashboard(dashboardNames(w)()[0])
	w.Eventually(func() string { return w.ExpectReady(member).Source.Name }).Should(Equal(genB))
	backup := &api.GrafanaDashboard{}
	w.Expect(Kube.Get(w.Ctx, client.ObjectKeyFromObject(w.Object(member)), backup)).To(Succeed())

	w.StopOperator()
	w.Vanish(member)
	w.Vanish(all)
	w.Kubectl("", "delete", "configmap", genA, genB)
	publish(w, genB, "a")
	publish(w, genA, "a")
	backup.UID, backup.ResourceVersion = "", ""
	w.Create(backup)
	w.Apply(all, likeTheSidecar)
	w.Eventually(func() string {
		return w.Kubectl("", "get", "hbd", "-o", "jsonpath={.items[*].metadata.deletionTimestamp}")
	}).ShouldNot(BeEmpty())

	w.StartOperator()
	w.ExpectReady(all, "all 1")
	w.Expect(w.Held("a")).To(Equal(before))
}

func TestATypoInAGrafanasLabelsIsForgottenWhenItIsUndone(t *testing.T) {
	w := newPatientWorld(t, time.Hour)
	w.NewGrafana("second", latest)
	applyAll(w, eight, func(name string) string {
		return Inline(name, name) + "instanceSelector: {matchExpressions: [{key: instance, operator: In, values: [main, second]}]}"
	})
	ids := idsIn(w.Org)()

	w.Patch(mainGrafana, "metadata: {labels: {instance: mian}}")
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8 objects"))
	w.ExpectEvent(mainGrafana, "^Warning RemovalHeld: 8 of 8 .* they are removed at")
	w.ExpectReady(mainGrafana, "a mass removal is held")
	w.ExpectReady(Dashboard("a"), "is held")
	w.Eventually(func(g Gomega) {
		w.ResetRequests()
		g.Consistently(w.Writes, 1500*time.Millisecond).Should(BeEmpty())
	}).Should(Succeed())

	w.Patch(mainGrafana, "metadata: {labels: {instance: main}}")
	w.Eventually(removalHeld(w, mainGrafana)).Should(BeEmpty())
	w.Expect(w.Kubectl("", "get", "hbg", "main", "-o", "jsonpath={.status.massRemoval}")).To(BeEmpty())
	w.Expect(idsIn(w.Org)()).To(Equal(ids))
}

func withoutUID(name string) string { return inline(`{"title": "` + name + `", "panels": []}`) }

func TestDroppedUIDsKeepTheOriginalsThroughASlowRevert(t *testing.T) {
	w := newPatientWorld(t, time.Hour)
	applyAll(w, eight, namedAfterItself)
	ids := idsIn(w.Org)()

	applyAll(w, eight, withoutUID)
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8 objects"))
	applyAll(w, eight[:6], namedAfterItself)
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("Delayed: 2 of 8 objects"))
	w.Eventually(w.Org.DashboardCount).Should(Equal(10), "what the slip created goes without a delay")
	w.RestartOperator()
	w.Consistently(w.Org.DashboardCount, 2*w.Options.SuccessorWait).Should(Equal(10))

	applyAll(w, eight[6:], namedAfterItself)
	w.Eventually(idsIn(w.Org)).Should(Equal(ids))
	w.Eventually(removalHeld(w, mainGrafana)).Should(BeEmpty())
}

func TestAMassRemovalThatIsNotUndoneGoesAheadAfterItsDelay(t *testing.T) {
	w := newPatientWorld(t, 4*time.Second)
	applyAll(w, eight, namedAfterItself)
	applyAll(w, eight, withoutUID)
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("Delayed"))
	w.Expect(w.Org.DashboardCount()).To(Equal(16))
	w.Eventually(heldUIDs(w)).Should(And(HaveLen(8), Not(ContainElement(BeElementOf(eight)))))
	w.ExpectEvent(Dashboard("a"), "^Normal Removed: .*removed dashboard a: its resource now declares another uid")
	w.Eventually(func() string { return w.Kubectl("", "get", "hbg", "main", "-o", "jsonpath={.status.massRemoval}") }).Should(BeEmpty())
}

func TestHalfOfAGrafanaAndAnythingDeletedGoWithoutADelay(t *testing.T) {
	w := newPatientWorld(t, time.Hour)
	twelve := strings.Fields("a b c d e f g h i j k l")
	applyAll(w, twelve, namedAfterItself)
	applyAll(w, twelve[:6], withoutUID)
	w.Eventually(w.Org.DashboardCount).Should(Equal(12))
	w.Kubectl("", "delete", "hbd", "--all")
	w.Expect(w.Org.Dashboards()).To(BeEmpty())
	w.Expect(w.Events(mainGrafana)).NotTo(ContainElement(ContainSubstring("RemovalHeld")))
}

func TestSmallLossesOfSeveralSetsAddUpToAMassRemoval(t *testing.T) {
	w := newPatientWorld(t, time.Hour)
	declare := func(keys bool) {
		for name, uids := range map[string][]string{"one": eight[:4], "two": eight[4:]} {
			data := map[string]string{}
			for _, uid := range uids {
				if keys {
					data[uid+".json"] = JSON(uid, uid)
				}
			}
			w.SetConfigMap(name, map[string]string{"set": name}, data)
		}
	}
	declare(true)
	for _, name := range []string{"one", "two"} {
		w.ExpectReady(w.Apply(Ref{Kind: all.Kind, Name: name}, "configMapSelector: {matchLabels: {set: "+name+"}}"), "all 4")
	}
	ids := idsIn(w.Org)()

	declare(false)
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8"))
	w.Eventually(dashboardNames(w)).Should(BeEmpty())
	declare(true)
	w.Eventually(removalHeld(w, mainGrafana)).Should(BeEmpty())
	w.Expect(idsIn(w.Org)()).To(Equal(ids))
}

func TestTheRemovalGuardKeepsWhatIsPrunedUntilItIsConfirmed(t *testing.T) {
	w := newPatientWorld(t, time.Second)
	w.Patch(mainGrafana, "spec: {removalGuard: true}")
	refs := []Ref{Folder("it"), {Kind: "GrafanaDatasource", Name: "it"}, {Kind: "GrafanaLibraryPanel", Name: "it"}}
	declare := func() {
		for _, ref := range refs {
			w.ExpectReady(w.Apply(ref, subjects[ref.Kind].spec("it", "It")))
		}
		applyAll(w, eight[:6], func(name string) string { return Inline(name, name) + "folderRef: it" })
		applyAll(w, eight[6:], namedAfterItself)
	}
	everything := func() []any {
		return []any{w.Org.Dashboards(), w.Org.Folders(), w.Org.Datasources(), w.Org.LibraryPanels()}
	}
	prune := func() string {
		w.Kubectl("", "delete", "hbd,hbf,hbsrc,hblp", "--all", "--timeout=30s")
		w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("ConfirmationNeeded: 11 of 11 objects"))
		return removalHeld(w, mainGrafana)()
	}
	declare()
	before := everything()

	firstMessage := prune()
	w.ExpectEvent(Dashboard("a"), "^Normal Kept: .*mass removal")
	w.RestartOperator()
	w.Consistently(everything, 2*w.Options.SuccessorWait).Should(Equal(before))
	declare()
	w.Eventually(removalHeld(w, mainGrafana)).Should(BeEmpty())
	w.Expect(everything()).To(Equal(before))

	message := prune()
	confirm(w, firstMessage)
	w.Eventually(removalHeld(w, mainGrafana)).Should(ContainSubstring("was for another list"))
	w.Patch(mainGrafana, "spec: {removalGuard: false}")
	w.Consistently(everything, 2*time.Second).Should(Equal(before), "neither an old confirmation nor turning the guard off releases anything")
	confirm(w, message)
	w.Eventually(everything).Should(HaveEach(BeEmpty()))
	w.ExpectEvent(mainGrafana, "^Normal Removed: removed datasource it: .*mass removal was confirmed")
	w.Eventually(func() string { return w.Kubectl("", "get", "hbg", "main", "-o", "jsonpath={.status.massRemoval}") }).Should(BeEmpty())
}

func TestTheRemovalGuardLetsRenamesAndSmallRemovalsThrough(t *testing.T) {
	w := newPatientWorld(t, time.Hour)
	w.Patch(mainGrafana, "spec: {removalGuard: true}")
	applyAll(w, eight, namedAfterItself)
	ids := idsIn(w.Org)()
	for _, name := range eight {
		w.Delete(Dashboard(name))
		if name != "h" {
			w.Apply(Dashboard("new-"+name), namedAfterItself(name))
		}
	}
	delete(ids, "h")
	w.Eventually(dashboardNames(w)).Should(HaveLen(7))
	w.Expect(idsIn(w.Org)()).To(Equal(ids))
	w.Expect(w.Events(mainGrafana)).NotTo(ContainElement(ContainSubstring("RemovalHeld")))
}

func TestTheRemovalGuardSeesThroughReplacementsAndASecondConnection(t *testing.T) {
	w := newPatientWorld(t, time.Hour)
	w.Patch(mainGrafana, "spec: {removalGuard: true}")
	w.Connect("unguarded", w.Grafana)
	applyAll(w, eight, namedAfterItself)
	// Resources that are created within five seconds of each other count as equally old.
	time.Sleep(6 * time.Second)
	for _, name := range eight {
		w.ExpectReady(w.Apply(Dashboard("new-"+name), namedAfterItself("new-"+name)))
	}
	for _, name := range eight {
		w.Delete(Dashboard(name))
	}
	w.Eventually(dashboardNames(w)).Should(HaveLen(8))
	w.Expect(w.Org.DashboardCount()).To(Equal(16))
	w.Expect(removalHeld(w, mainGrafana)()).To(HavePrefix("ConfirmationNeeded: 8 of"))
}

func TestAHoldSurvivesALostStatusAndAnAdoption(t *testing.T) {
	w, _, tenant := newTenants(t)
	w.Options.SuccessorWait = 2 * time.Second
	w.StartOperator()
	applyAll(w, eight, namedAfterItself)
	applyAll(w, eight, withoutUID)
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8"))

	w.StopOperator()
	noStatus := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "replace", "path": "/status", "value": {}}]`))
	w.Expect(Kube.Status().Patch(w.Ctx, w.Object(mainGrafana), noStatus)).To(Succeed())
	for _, name := range eight {
		w.Expect(Kube.Status().Patch(w.Ctx, w.Object(Dashboard(name)), noStatus)).To(Succeed())
	}
	w.StartOperator()
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("Delayed: 8 of 8"))

	tenant.ExpectReady(tenant.Apply(shop, Inline("a", "Adopted")+crossing+"adopt: true"))
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("Delayed: 7 of"))
	w.Expect(w.Org.DashboardCount()).To(Equal(16))
	confirm(w, removalHeld(w, mainGrafana)())
	w.Eventually(w.Org.DashboardCount).Should(Equal(9))
}

func TestEveryRemovalLeavesAnEventAndALogLineWithItsCause(t *testing.T) {
	w := New(t, latest)
	w.NewGrafana("second", latest)
	expect := func(about Ref, note string) {
		t.Helper()
		w.ExpectEvent(about, "^Normal Removed: .*"+note)
		w.Expect(w.Log()).To(MatchRegexp("INFO\tRemoved from Grafana.*" + note))
	}
	w.ExpectReady(w.Apply(shop, withLibraryPanel("shop", "A")+"folder: Path\npublicSharing: {}"))
	onMain := withLibraryPanel("shop", "A") + "folder: Path\ninstanceSelector: {matchLabels: {instance: main}}"
	w.Apply(shop, onMain)
	expect(shop, "dashboard shop: its resource no longer selects this Grafana")
	expect(mainGrafana, "public link of dashboard shop: its resource no longer declares publicSharing")
	w.Delete(shop)
	expect(shop, "dashboard shop: its resource was deleted")
	expect(mainGrafana, "library panel lib: dashboard shop, which brought it, was removed")
	expect(mainGrafana, "Path.* it is empty, and no resource needs it")

	publish(w, "keys", "a")
	w.ExpectReady(w.Apply(all, likeTheSidecar))
	member := Dashboard(dashboardNames(w)()[0])
	publish(w, "keys")
	expect(member, "dashboard a: its set no longer declares it")
}

func TestAResourceDeletedRightAfterItsCreationLeavesNothing(t *testing.T) {
	w := New(t, latest)
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
	var clients sync.WaitGroup
	for worker := range 3 {
		clients.Go(func() {
			for i := range 50 {
				name := fmt.Sprintf("d%d-%d", worker, i)
				ref := w.Apply(Dashboard(name), Inline(name, name))
				time.Sleep(time.Duration(i) * 250 * time.Microsecond)
				w.Delete(ref)
			}
		})
	}
	clients.Wait()
	w.Eventually(dashboardNames(w)).Should(ConsistOf("shop"))
	w.Eventually(heldUIDs(w)).Should(ConsistOf("shop"))
	w.Consistently(heldUIDs(w)).Should(ConsistOf("shop"))
}

func TestAPathFolderWithChangedPermissionsIsKept(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"folder: Payroll/Reports"))
		reports, _ := w.Org.Folder(w.Held("shop").FolderUID)
		restricted := []standin.Permission{{TeamID: 4, Permission: 1}}
		w.Expect(w.Org.SetFolderPermissions(reports.ParentUID, restricted)).To(Succeed())

		w.Delete(shop)
		w.ExpectEvent(mainGrafana, `^Warning FolderKept: folder "Payroll" .* someone has changed its permissions`)
		w.Expect(w.Paths()).To(ConsistOf("Payroll"))
		w.ExpectGone(shop)
		w.ExpectFailure(w.Apply(Folder("payroll"), `{title: Payroll, permissions: '{"items": []}'}`), "NotOwned")
		w.Delete(Folder("payroll"))
		w.ExpectGone(Folder("payroll"))
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"folder: Payroll"))
		payroll, _ := w.Org.Folder(w.Held("shop").FolderUID)
		w.Expect(payroll.Permissions).To(Equal(restricted))
	})
}
