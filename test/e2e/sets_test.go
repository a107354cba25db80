package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/render"
	. "hashboard.dev/hashboard/test/harness"
)

var (
	all          = Ref{Kind: "GrafanaDashboardSet", Name: "all"}
	sidecarLabel = map[string]string{"grafana_dashboard": "1"}
)

const likeTheSidecar = "configMapSelector: {matchLabels: {grafana_dashboard: '1'}}\n"

// publish creates a ConfigMap with a dashboard for each uid.
func publish(w *World, name string, uids ...string) {
	data := map[string]string{}
	for _, uid := range uids {
		data[uid+".json"] = JSON(uid, uid+" from "+name)
	}
	w.SetConfigMap(name, sidecarLabel, data)
}

func TestOnlyAMembersDerivedUIDComesFromItsConfigMap(t *testing.T) {
	w := New(t, latest)
	w.SetConfigMap("shop", map[string]string{"dashboard": "shop"}, map[string]string{"a.json": `{"title": "A", "panels": []}`})
	own := w.ExpectReady(w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: a.json}")).Instances[0].UID
	w.Expect(own).To(Equal(render.DeriveUID("dashboard", w.Namespace, "shop")))
	narrowed := w.ExpectReady(w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: a.json, family: shop}"))
	w.Expect(narrowed.Instances).To(ConsistOf(HaveField("UID", own)))

	w.ExpectReady(w.Apply(all, "configMapSelector: {matchLabels: {dashboard: shop}}"))
	w.Expect(heldUIDs(w)()).To(ConsistOf(own, render.DeriveUID("member", w.Namespace, "shop", "a.json")))
}

func heldUIDs(w *World) func() []string {
	return func() (uids []string) {
		for _, dashboard := range w.Org.Dashboards() {
			uids = append(uids, dashboard.UID)
		}
		return uids
	}
}

func TestASetFollowsEveryKeyOfEveryFamily(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		publish(w, genA, "a", "b")
		publish(w, "plain", "c")
		w.ExpectReady(w.Apply(all, likeTheSidecar+often), "all 3 dashboards are ready")
		w.Expect(w.Org.Dashboards()).To(And(HaveLen(3), HaveEach(HaveField("FolderUID", ""))), "the default is General")
		id := w.Held("a").ID

		publish(w, genB, "a", "d")
		w.Eventually(heldUIDs(w)).Should(ConsistOf("a", "c", "d"))
		w.Expect(w.ExpectTitle("a", "a from "+genB).ID).To(Equal(id))
		w.ExpectEvent(all, "^Normal MemberRemoved: .*b.json")
		w.Eventually(w.Ready).WithArguments(all).Should(HaveSuffix("all 3 dashboards are ready"))
		expectQuiet(w, "a")

		w.Delete(all)
		w.ExpectGone(all)
		w.Expect(w.Org.Dashboards()).To(BeEmpty())
	})
}

func TestAnEditOfOneDashboardCostsNoPassOverItsSet(t *testing.T) {
	w := New(t, latest)
	publish(w, "one", "a")
	publish(w, "two", "b")
	w.ExpectReady(w.Apply(all, likeTheSidecar), "all 2 dashboards")
	passes := func() int { return strings.Count(w.Log(), "Compared all members") }

	// A pass may still be due from before, and an edit that is slow to arrive shows in the set's status.
	edits := 0
	w.Eventually(func(g Gomega) {
		before, title := passes(), fmt.Sprint("Edit ", edits)
		edits++
		w.SetConfigMap("one", sidecarLabel, map[string]string{"a.json": JSON("a", title)})
		w.ExpectTitle("a", title)
		g.Consistently(passes, time.Second).Should(Equal(before))
	}).Should(Succeed())

	before := passes()
	w.SetConfigMap("one", sidecarLabel, map[string]string{"a.json": "{"})
	w.ExpectFailure(all, "MembersFailed")
	w.Expect(passes()).To(BeNumerically(">", before))
}

func TestASetRevertsWithUnlabel(t *testing.T) {
	w := New(t, latest)
	w.Apply(all, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel}")
	for _, c := range []struct{ name, only string }{{genA, "a"}, {genB, "b"}, {genA, "a"}} {
		w.Expect(Kube.Apply(w.Ctx, applycorev1.ConfigMap(c.name, w.Namespace).WithLabels(map[string]string{"dashboard": "shop"}).WithData(map[string]string{
			"both.json": JSON("both", c.name), c.only + ".json": JSON(c.only, c.only),
		}), client.FieldOwner("flux"))).To(Succeed())
		w.Eventually(heldUIDs(w)).Should(ConsistOf("both", c.only))
		w.Eventually(func() []string { return labelled(w) }).Should(ConsistOf(c.name))
		w.ExpectTitle("both", c.name)
	}
}

func TestRenamingAKeyOrAConfigMapKeepsItsDashboards(t *testing.T) {
	w := New(t, latest)
	uids := strings.Fields("a b c d e f g h")
	publish(w, "before", uids...)
	publish(w, "keys", "key")
	w.ExpectReady(w.Apply(all, likeTheSidecar))

	w.SetConfigMap("keys", sidecarLabel, map[string]string{"renamed.json": JSON("key", "Renamed")})
	w.ExpectTitle("key", "Renamed")
	w.DeleteConfigMap("before")
	w.ExpectReady(all, "8 more are no longer declared")
	publish(w, "after", uids...)
	w.Eventually(w.Ready).WithArguments(all).Should(HaveSuffix("all 9 dashboards are ready"))
	w.ExpectTitle("h", "h from after")
	w.Expect(w.Requested("DELETE", "/")).To(BeZero())
}

func TestOneTypoDoesNotEmptyGrafana(t *testing.T) {
	w := New(t, latest)
	publish(w, "many", strings.Fields("a b c d e f")...)
	publish(w, "one", "one")
	publish(w, "two", "two")
	w.ExpectReady(w.Apply(all, likeTheSidecar+"gracePeriod: 3s"))

	w.DeleteConfigMap("two")
	w.ExpectReady(all, "1 more will be removed")
	w.Expect(w.Org.DashboardCount()).To(Equal(8))
	w.ExpectTitle("two", "")

	w.ExpectFailure(w.Apply(all, "{gracePeriod: 0s, configMapSelector: {matchLabels: {grafana_dashboards: '1'}}}"), "SourceNotFound", "nothing is removed")
	w.Consistently(w.Org.DashboardCount).Should(Equal(7))
	w.ExpectReady(w.Apply(all, likeTheSidecar+"gracePeriod: 0s"))

	w.DeleteConfigMap("many")
	w.ExpectFailure(all, "RemovalHeld", "6 of 7")
	w.Consistently(w.Org.DashboardCount).Should(Equal(7))
	_, command, _ := strings.Cut(w.Ready(all), "run: kubectl ")
	w.Kubectl("", strings.Fields(command)...)
	w.Eventually(heldUIDs(w)).Should(ConsistOf("one"))
	w.ExpectReady(all)
}

func TestABrokenKeyFailsAloneAndOtherKeysAreSkipped(t *testing.T) {
	w := New(t, latest)
	data := map[string]string{
		"good.json": JSON("good", "Good"), "flaky.yaml": "{uid: flaky, title: Flaky, panels: []}", "bad.json": "{", "README.md": "# Hello",
	}
	w.SetConfigMap("mixed", sidecarLabel, data)
	w.Apply(all, likeTheSidecar)
	w.Patch(all, "metadata: {labels: {app.kubernetes.io/instance: app}, annotations: {argocd.argoproj.io/tracking-id: app}}")
	counts := func() string {
		return w.Kubectl("", "get", "hbds", "all", "-o", "jsonpath={.status.members} {.status.ready} {.status.failed} {.status.skipped} {.status.failures[0].message}")
	}
	w.ExpectFailure(all, "MembersFailed", "all-mixed-bad-")
	w.Eventually(counts).Should(HavePrefix("3 2 1 1 ConfigMap mixed, key bad.json: line 1"))

	data["flaky.yaml"] = "just words now"
	w.SetConfigMap("mixed", sidecarLabel, data)
	w.Eventually(counts).Should(HavePrefix("3 1 2 1 "))
	w.Expect(heldUIDs(w)()).To(ConsistOf("good", "flaky"))
	w.Expect(w.Kubectl("", "get", "hbd", "-l", "hashboard.dev/set=all", "-o", "yaml")).To(And(
		ContainSubstring("key: good.json"), Not(ContainSubstring("argoproj")), Not(ContainSubstring("app.kubernetes.io"))))
}

func TestASetPassesOnFoldersValuesAndPolicies(t *testing.T) {
	w := New(t, latest)
	for _, uid := range []string{"a", "b", "c"} {
		publish(w, uid, uid)
	}
	w.SetConfigMap("no-uid", sidecarLabel, map[string]string{"d.json": `{"title": "No uid", "panels": []}`})
	w.Kubectl("", "annotate", "configmap", "a", "grafana_folder=Team/Shop", "mine=Mine")
	w.Kubectl("", "annotate", "configmap", "b", "k8s-sidecar-target-directory=/tmp/dashboards/Infra/Nodes")
	paths := func() []string { return []string{w.PathOf("a"), w.PathOf("b"), w.PathOf("c")} }

	w.ExpectReady(w.Apply(all, likeTheSidecar+"folder: Rest\nvalues: {editable: false, schemaVersion: null}"))
	w.Expect(paths()).To(Equal([]string{"Team > Shop", "Infra > Nodes", "Rest"}))
	w.Expect(w.Held("a").JSON).To(And(HaveKeyWithValue("editable", false), Not(HaveKey("schemaVersion"))))
	w.ExpectReady(w.Apply(all, likeTheSidecar+"folderAnnotation: mine"))
	w.Expect(paths()).To(Equal([]string{"Mine", "", ""}))

	// Renaming the set moves no URL.
	before, renamed := heldUIDs(w)(), Ref{Kind: all.Kind, Name: "renamed"}
	w.ExpectReady(w.Apply(renamed, likeTheSidecar+"folderAnnotation: mine"))
	w.Delete(all)
	w.ExpectGone(all)
	w.Patch(renamed, "spec: {deletionPolicy: Orphan}")
	w.Delete(renamed)
	w.ExpectGone(renamed)
	w.Expect(heldUIDs(w)()).To(And(HaveLen(4), ConsistOf(before)))
}

// Not parallel: this operator watches the whole cluster, and the parallel tests have not begun.
func TestASetReadsOtherNamespacesOnlyByFlag(t *testing.T) {
	w := Prepare(t, latest)
	w.Options.Namespaces = nil
	w.StartOperator()
	tenant := w.In(w.NewNamespace())
	publish(tenant, "theirs", "theirs")
	w.ExpectFailure(w.Apply(all, likeTheSidecar+"namespaceSelector: {matchLabels: {dashboards: "+w.Namespace+"}}"), "NamespaceNotAllowed", "--cross-namespace-readers="+w.Namespace)
	w.ExpectFailure(w.Apply(shop, "configMapSelector: {matchLabels: {grafana_dashboard: '1'}, namespace: "+tenant.Namespace+"}"), "NamespaceNotAllowed")
	w.Delete(shop)
	w.Expect(w.Org.Dashboards()).To(BeEmpty())

	w.Options.CrossNamespaceReaders = []string{w.Namespace}
	w.RestartOperator()
	w.ExpectFailure(all, "SourceNotFound")
	w.Kubectl("", "label", "namespace", tenant.Namespace, "dashboards="+w.Namespace)
	w.ExpectTitle("theirs", "theirs from theirs")
	publish(tenant, "theirs-mmmmmmmmmm", "theirs")
	w.ExpectTitle("theirs", "theirs from theirs-mmmmmmmmmm")
	w.Delete(all)
	w.ExpectGone(all)
}

func TestAKeyRenamedWithATypoKeepsItsDashboard(t *testing.T) {
	w := New(t, latest)
	publish(w, "keys", "a")
	w.ExpectReady(w.Apply(all, likeTheSidecar+"gracePeriod: 0s"))
	w.SetConfigMap("keys", sidecarLabel, map[string]string{"renamed.json": "{"})
	w.ExpectFailure(all, "MembersFailed")
	w.Consistently(w.Org.DashboardCount).Should(Equal(1))

	w.SetConfigMap("keys", sidecarLabel, map[string]string{"renamed.json": JSON("a", "Mended")})
	w.ExpectTitle("a", "Mended")
	w.Expect(w.Requested("DELETE", "/")).To(BeZero())
}

func TestAnEditToAMemberIsReverted(t *testing.T) {
	w := New(t, latest)
	publish(w, "keys", "a")
	w.ExpectReady(w.Apply(all, likeTheSidecar))
	member := Dashboard(w.Kubectl("", "get", "hbd", "-o", "jsonpath={.items[0].metadata.name}"))
	for _, patch := range []string{"spec: {configMapSelector: {key: other}}", "spec: {folder: Other}"} {
		w.Patch(member, patch)
		w.Eventually(func() string {
			return w.Kubectl("", "get", "hbd", member.Name, "-o", "jsonpath={.spec.configMapSelector.key} {.spec.folder}")
		}).Should(Equal("a.json General"))
	}
	w.ExpectReady(all)
	w.Expect(w.Requested("DELETE", "/api/dashboards")).To(BeZero())
}

func TestASetRestoredWithoutItsMembersKeepsWhatGrafanaHolds(t *testing.T) {
	w := New(t, latest)
	publish(w, genA, "both", "old")
	w.ExpectReady(w.Apply(all, likeTheSidecar))
	publish(w, genB, "both", "new")
	w.ExpectTitle("both", "both from "+genB)
	w.Eventually(heldUIDs(w)).Should(ConsistOf("both", "new"))

	w.StopOperator()
	for name := range strings.FieldsSeq(w.Kubectl("", "get", "hbd", "-o", "jsonpath={.items[*].metadata.name}")) {
		w.Patch(Dashboard(name), "metadata: {finalizers: null}")
	}
	w.Kubectl("", "delete", "hbd,configmap", "--all")
	publish(w, genB, "both", "new")
	publish(w, genA, "both", "old")
	w.ResetRequests()
	w.StartOperator()
	w.Eventually(func() string {
		return w.Kubectl("", "get", "hbd", "-o", "jsonpath={.items[*].status.source.name}")
	}).Should(Equal(genB + " " + genB))
	w.Expect(w.Requested("POST", "/")).To(BeZero())
}
