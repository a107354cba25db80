package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
	. "hashboard.dev/hashboard/test/harness"
)

const (
	// The second of each pair sorts first, so that no order of names is the order of arrival.
	firstAccount, secondAccount = "billing-444455556666", "billing-111122223333"
	firstTenant, secondTenant   = "tenant-e5f6a7b8", "tenant-a1b2c3d4"

	deleting = "configMapSelector: {matchLabels: {grafana_dashboard: '1'}, superseded: Delete}\n"
)

// offer creates a ConfigMap with one dashboard, always under the same key. uid may be "".
func offer(w *World, name, uid, title string) {
	w.SetConfigMap(name, sidecarLabel, map[string]string{"main.json": fmt.Sprintf(`{"uid": %q, "title": %q, "panels": []}`, uid, title)})
}

func offered(w *World) func() []string {
	return func() []string {
		return strings.Fields(w.Kubectl("", "get", "configmaps", "-l", "grafana_dashboard", "-o", "jsonpath={.items[*].metadata.name}"))
	}
}

func membersOfAll(w *World) func() []api.GrafanaDashboard {
	return func() []api.GrafanaDashboard {
		var list api.GrafanaDashboardList
		w.Expect(Kube.List(w.Ctx, &list, client.InNamespace(w.Namespace), client.HasLabels{api.SetLabel})).To(Succeed())
		return list.Items
	}
}

func expectSettled(w *World, dashboards int) {
	w.T.Helper()
	w.Eventually(w.Ready).WithArguments(all).Should(HaveSuffix("all %d dashboards are ready", dashboards))
	w.Eventually(membersOfAll(w)).Should(HaveLen(dashboards))
}

// rebuild loses the set and its members, and creates the set again.
func rebuild(w *World, spec string) {
	w.StopOperator()
	for _, member := range membersOfAll(w)() {
		w.Vanish(Dashboard(member.Name))
	}
	w.Vanish(all)
	w.Apply(all, spec)
	w.StartOperator()
}

func TestAccountNumbersAreNotHashes(t *testing.T) {
	w := New(t, latest)
	offer(w, firstAccount, "first", "Billing")
	w.ExpectReady(w.Apply(all, deleting+"gracePeriod: 0s\n"+often))
	id, member := w.Held("first").ID, membersOfAll(w)()[0].Name
	expectBoth := func() {
		t.Helper()
		w.ExpectTitle("second", "Billing")
		expectSettled(w, 2)
		w.Expect(offered(w)()).To(ConsistOf(firstAccount, secondAccount))
		w.Expect(w.Held("first").ID).To(Equal(id))
	}

	offer(w, secondAccount, "second", "Billing")
	expectBoth()
	w.Expect(w.ExpectReady(Dashboard(member)).Source.Name).To(Equal(firstAccount))
	w.RestartOperator()
	expectQuiet(w, "first")
	w.Expect(candidateLines(explained(w, Cluster.AdminKubeconfig, "hbds/all"))).To(ConsistOf(
		HavePrefix(firstAccount+" Won live=true"), HavePrefix(secondAccount+" Won live=true")))

	w.DeleteConfigMap(secondAccount)
	expectSettled(w, 1)
	w.Expect(heldUIDs(w)()).To(ConsistOf("first"))
	offer(w, secondAccount, "second", "Billing")
	expectBoth()

	secondID := w.Held("second").ID
	rebuild(w, deleting)
	expectBoth()
	for _, name := range []string{secondAccount, firstAccount} {
		w.Kubectl("", "annotate", "configmap", name, api.FamilyAnnotation+"=own-"+name)
		w.Eventually(membersOfAll(w)).Should(ContainElement(HaveField("Spec.ConfigMapSelector.Family", "own-"+name)))
		expectBoth()
	}
	w.Expect(w.Held("second").ID).To(Equal(secondID))
}

func TestEachAccountOutlastsTheOthersAccidents(t *testing.T) {
	w := New(t, latest)
	offer(w, firstAccount, "first", "First")
	offer(w, secondAccount, "second", "Second")
	w.Apply(all, deleting)
	expectSettled(w, 2)

	for _, c := range []struct{ name, uid, title string }{{firstAccount, "first", "First"}, {secondAccount, "second", "Second"}} {
		w.DeleteConfigMap(c.name)
		w.ExpectReady(all, "1 more will be removed")
		w.SetConfigMap(c.name, sidecarLabel, map[string]string{"main.json": "{"})
		w.ExpectFailure(all, "MembersFailed", "1 of 2", "InvalidContent")
		offer(w, c.name, c.uid, c.title)
		expectSettled(w, 2)
	}
	for _, member := range membersOfAll(w)() {
		w.Delete(Dashboard(member.Name))
		w.Eventually(membersOfAll(w)).Should(ContainElement(And(HaveField("Name", member.Name), Not(HaveField("UID", member.UID)))))
		expectSettled(w, 2)
	}
	w.Expect(offered(w)()).To(ConsistOf(firstAccount, secondAccount))
	w.Expect(w.Requested("DELETE", "/")).To(BeZero())

	// A pass may still be due from before.
	passes, edits := func() int { return strings.Count(w.Log(), "Compared all members") }, 0
	w.Eventually(func(g Gomega) {
		before, title := passes(), fmt.Sprint("Edit ", edits)
		edits++
		offer(w, firstAccount, "first", title)
		w.ExpectTitle("first", title)
		g.Consistently(passes, time.Second).Should(Equal(before))
	}).Should(Succeed())
}

func TestWhereItCannotBeToldBothArriveAndTheSetNamesTheAnnotation(t *testing.T) {
	w := New(t, latest)
	const spec = "configMapSelector: {matchLabels: {grafana_dashboard: '1'}, superseded: Unlabel}"
	first, second := render.DeriveUID("member", w.Namespace, "tenant", "main.json"), render.DeriveUID("member", w.Namespace, secondTenant, "main.json")
	offer(w, firstTenant, "", "First")
	w.ExpectReady(w.Apply(all, spec))
	expectBoth := func() {
		t.Helper()
		w.ExpectReady(all, "all 2 dashboards are ready", firstTenant, secondTenant, api.FamilyAnnotation)
		w.Expect(offered(w)()).To(ConsistOf(firstTenant, secondTenant))
		w.Expect(w.Held(first).Title).To(Equal("First"))
		w.Expect(w.Held(second).Title).To(Equal("Second"))
	}

	offer(w, secondTenant, "", "Second")
	expectBoth()
	rebuild(w, spec)
	expectBoth()
	w.Kubectl("", "annotate", "configmap", firstTenant, api.FamilyAnnotation+"=tenant")
	w.Kubectl("", "annotate", "configmap", secondTenant, api.FamilyAnnotation+"="+secondTenant)
	expectSettled(w, 2)
	w.Expect(heldUIDs(w)()).To(ConsistOf(first, second))
	w.Expect(w.Requested("DELETE", "/")).To(BeZero())
}

func TestOneTitleInTwoFoldersIsTwoDashboards(t *testing.T) {
	w := New(t, latest)
	for _, name := range []string{firstTenant, secondTenant} {
		offer(w, name, name, "Overview")
		w.Kubectl("", "annotate", "configmap", name, "mine="+name)
	}
	w.ExpectReady(w.Apply(all, deleting+"folderAnnotation: mine"), "all 2 dashboards are ready", api.FamilyAnnotation)
	w.Expect([]string{w.PathOf(firstTenant), w.PathOf(secondTenant)}).To(Equal([]string{firstTenant, secondTenant}))
}

func TestGenerationsWithDoubtfulEndingsStillFollow(t *testing.T) {
	w := New(t, latest)
	w.Apply(all, deleting)
	for _, c := range []struct{ name, uid, title string }{
		{"shop-20260101", "a", "One"}, {"shop-20260102", "a", "Two"}, {"shop-0a1b2c3d", "b", "Two"}, {genA, "c", "Three"}, {"shop-4e5f6a7b", "d", "Four"},
	} {
		offer(w, c.name, c.uid, c.title)
		w.ExpectTitle(c.uid, c.title)
		w.Eventually(offered(w)).Should(ConsistOf(c.name))
		w.Eventually(heldUIDs(w)).Should(ConsistOf(c.uid))
	}
	w.SetConfigMap("shop-8c9d0e1f", sidecarLabel, map[string]string{"main.json": "{"})
	w.ExpectFailure(all, "MembersFailed", "1 of 1", "InvalidContent")
	w.Expect(heldUIDs(w)()).To(ConsistOf("d"))
}

// Helm and Flux create the new generation a moment before they delete the old one.
func TestARetitledGenerationKeepsItsDerivedUIDWhenTheOldOneIsPruned(t *testing.T) {
	w := Prepare(t, latest)
	w.Options.SuccessorWait = time.Minute
	w.StartOperator()
	offer(w, firstTenant, "", "Before")
	w.ExpectReady(w.Apply(all, likeTheSidecar))
	uid := heldUIDs(w)()[0]

	offer(w, secondTenant, "", "After")
	w.ExpectFailure(all, "Progressing")
	w.DeleteConfigMap(firstTenant)
	w.ExpectTitle(uid, "After")
	expectSettled(w, 1)
}

func TestADashboardLeavesAConfigMapThatMayNotBeAGeneration(t *testing.T) {
	w := New(t, latest)
	const selector = "{matchLabels: {grafana_dashboard: '1'}, superseded: %s}"
	offer(w, firstAccount, "first", "First")
	w.ExpectReady(w.Apply(shop, "configMapSelector: "+fmt.Sprintf(selector, "Delete")))
	offer(w, secondAccount, "second", "Second")
	for _, policy := range []string{"Delete", "Unlabel"} {
		w.ExpectReady(w.Apply(shop, "configMapSelector: "+fmt.Sprintf(selector, policy)), firstAccount, api.FamilyAnnotation)
		w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"valuesFrom: [{configMapSelector: "+fmt.Sprintf(selector, policy)+"}]"), firstAccount, api.FamilyAnnotation)
	}
	w.Expect(offered(w)()).To(ConsistOf(firstAccount, secondAccount))
	w.Expect(explained(w, Cluster.AdminKubeconfig, "shop").Sources).To(ContainElement(HaveField("Message", ContainSubstring(api.FamilyAnnotation))))

	w.Kubectl("", "annotate", "configmap", firstAccount, secondAccount, api.FamilyAnnotation+"=billing")
	w.Eventually(offered(w)).Should(ConsistOf(secondAccount))
}
