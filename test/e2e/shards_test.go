package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const inBlue = "metadata: {labels: {shard: blue}}"

// twoShards runs one operator for the label shard=blue, and one for all that has no such label.
func twoShards(t *testing.T) (rest, blue *World) {
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.SuccessorWait = 500 * time.Millisecond
	return w.Shard("!shard"), w.Shard("shard=blue")
}

// applyInBlue creates a resource that never is in the other shard.
func applyInBlue(w *World, ref Ref, spec string) Ref {
	w.Kubectl(fmt.Sprintf("apiVersion: hashboard.dev/v1beta1\nkind: %s\nmetadata: {name: %s, labels: {shard: blue}}\nspec:\n  %s",
		ref.Kind, ref.Name, strings.ReplaceAll(spec, "\n", "\n  ")), "apply", "-f", "-")
	return ref
}

func written(w *World) []string {
	var names []string
	for _, request := range w.KubeRequests() {
		if _, path, ours := strings.Cut(request, "/apis/hashboard.dev/v1beta1/namespaces/"+w.Namespace+"/"); ours && !strings.HasPrefix(request, "GET") {
			names = append(names, strings.TrimSuffix(path, "/status"))
		}
	}
	return names
}

func TestEachShardWritesOnlyItsOwnResources(t *testing.T) {
	w, blue := twoShards(t)
	w.Apply(Folder("team"), "title: Team")
	w.ExpectReady(w.Apply(Dashboard("plain"), Inline("plain", "Plain")+"folder: A/B"))
	w.ExpectReady(applyInBlue(w, Dashboard("beside"), Inline("beside", "Beside")+"folder: A/B"))
	w.ExpectReady(applyInBlue(w, shop, Inline("shop", "Shop")+"folderRef: team"))
	w.ExpectReady(mainGrafana)

	w.Expect(w.Paths()).To(ConsistOf("Team", "A", "A > B"))
	w.Expect(w.PathOf("shop")).To(Equal("Team"))
	w.Expect(written(w)).To(HaveEach(BeElementOf("grafanas/main", "grafanafolders/team", "grafanadashboards/plain")))
	w.Expect(written(blue)).To(HaveEach(BeElementOf("grafanadashboards/beside", "grafanadashboards/shop")))

	w.Delete(Dashboard("plain"))
	w.ExpectGone(Dashboard("plain"))
	w.Consistently(w.PathOf).WithArguments("beside").Should(Equal("A > B"))
}

func TestAUIDConflictAcrossShardsEndsInAHandOver(t *testing.T) {
	w, _ := twoShards(t)
	first := w.Apply(Dashboard("first"), Inline("shop", "First")+often)
	w.ExpectReady(first)
	id := w.Held("shop").ID

	second := applyInBlue(w, Dashboard("second"), Inline("shop", "Second")+often)
	w.ExpectFailure(second, "UIDConflict", w.Namespace+"/first")
	w.Consistently(w.Held, 1500*time.Millisecond).WithArguments("shop").Should(HaveField("Version", int64(1)))
	w.Delete(second)
	w.ExpectGone(second)
	w.Expect(w.Held("shop").Title).To(Equal("First"))

	w.ExpectFailure(applyInBlue(w, second, Inline("shop", "Second")), "UIDConflict")
	w.Delete(first)
	w.Expect(w.ExpectTitle("shop", "Second").ID).To(Equal(id))
	w.ExpectReady(second)
}

func TestShardsThatRaceForAUIDAgreeOnOneHolder(t *testing.T) {
	w, _ := twoShards(t)
	w.ExpectReady(mainGrafana)
	open := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Hang: true})
	rivals := []Ref{w.Apply(Dashboard("a"), Inline("shop", "a")), applyInBlue(w, Dashboard("b"), Inline("shop", "b"))}
	w.Eventually(w.Requested).WithArguments("POST", save).Should(Equal(2))
	open()

	w.Eventually(func() []string { return []string{w.Ready(rivals[0]), w.Ready(rivals[1])} }).
		Should(ConsistOf(HavePrefix("True Synced"), HavePrefix("False UIDConflict")))
	w.ExpectReady(Dashboard(w.Held("shop").Title))
	w.Expect(w.Held("shop").Version).To(BeEquivalentTo(1))
}

func TestASetAndItsMembersMoveToAnotherShardWithNoSave(t *testing.T) {
	w, blue := twoShards(t)
	publish(w, genA, "a", "b")
	w.ExpectReady(w.Apply(all, likeTheSidecar), "all 2 dashboards")
	w.Expect(written(blue)).To(BeEmpty())

	w.ResetRequests()
	w.Patch(all, inBlue)
	w.Eventually(w.Requested).WithArguments("GET", "/api/dashboards/uid/b").ShouldNot(BeZero())
	w.Consistently(w.Requested).WithArguments("POST", "/").Should(BeZero())

	publish(w, genB, "a", "c")
	w.Eventually(heldUIDs(w)).Should(ConsistOf("a", "c"))
	w.ExpectTitle("a", "a from "+genB)
	w.Expect(written(w)).To(BeEmpty())
}

func TestWhatAnotherShardRemovesIsNotTakenForLostData(t *testing.T) {
	w, _ := twoShards(t)
	for _, ref := range applyMany(w, 4, "") {
		w.Patch(ref, inBlue)
		w.Delete(ref)
	}
	w.Eventually(w.Org.DashboardCount).Should(BeZero())
	w.Consistently(w.Events).WithArguments(mainGrafana).ShouldNot(ContainElement(ContainSubstring("DataLost")))
}

func TestShardsTogetherNeverLockTheAdminOut(t *testing.T) {
	w, _ := twoShards(t)
	setPassword(w, standin.AdminPassword)
	w.Patch(mainGrafana, withPassword)
	w.Grafana.RevokeToken(standin.Token)
	for i, ref := range applyMany(w, 12, often) {
		if i%2 == 0 {
			w.Patch(ref, inBlue)
		}
	}
	w.Grafana.SetAdminPassword("changed")
	w.ExpectFailure(Dashboard("d0"), "Unauthorized")
	w.ExpectFailure(Dashboard("d1"), "Unauthorized")
	w.Expect(w.Grafana.FailedLogins(standin.AdminUser)).To(Equal(2))
}

func TestEachShardHasALeaseOfItsOwn(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	for _, selector := range []string{"!shard", "shard=blue"} {
		runBinary(w, Cluster.OperatorKubeconfig, "--leader-elect", "--leader-election-namespace", cluster.OperatorNamespace, "--watch-label-selector", selector)
	}
	w.ExpectReady(w.Apply(Dashboard("plain"), Inline("plain", "Plain")))
	w.ExpectReady(applyInBlue(w, shop, Inline("shop", "Shop")))
	// Replicas of two releases must agree on the name.
	w.Kubectl("", "--namespace", cluster.OperatorNamespace, "get", "lease", "785d50098941.hashboard.dev")
}

func TestASaveUnderWayInTheOldShardDoesNotOverwriteTheNew(t *testing.T) {
	w, _ := twoShards(t)
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
	w.ResetRequests()
	letThrough := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Hang: true, Times: 1})
	w.Apply(shop, Inline("shop", "B"))
	w.Eventually(w.Requested).WithArguments("POST", save).Should(Equal(1))

	w.Patch(shop, fmt.Sprintf("{metadata: {labels: {shard: blue}}, spec: {json: %q}}", JSON("shop", "C")))
	w.ExpectTitle("shop", "C")
	w.ExpectReady(shop)
	letThrough()
	w.Consistently(func() string { return w.Held("shop").Title }, 3*time.Second).Should(Equal("C"))
}

func TestAVisitUnderWayInTheOldShardDoesNotShareAgain(t *testing.T) {
	w, _ := twoShards(t)
	shared := func() bool {
		_, found := w.Org.Share("shop")
		return found
	}
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"publicSharing: {enabled: true}"))
	w.Expect(shared()).To(BeTrue())
	const shares = "/api/dashboards/uid/shop/public-dashboards"
	letThrough := w.Grafana.Inject(standin.Fault{Method: "GET", PathPrefix: shares, Hang: true, Times: 1})
	w.ResetRequests()
	w.Apply(shop, Inline("shop", "B")+"publicSharing: {enabled: true}")
	w.Eventually(w.Requested).WithArguments("GET", shares).Should(Equal(1))

	w.Patch(shop, "{metadata: {labels: {shard: blue}}, spec: {publicSharing: null}}")
	w.Eventually(shared).Should(BeFalse())
	w.ExpectReady(shop)
	letThrough()
	w.Consistently(shared, 3*time.Second).Should(BeFalse())
}

func TestAVisitUnderWayInTheOldShardDoesNotEndTheNewOnesSharing(t *testing.T) {
	w, _ := twoShards(t)
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"publicSharing: {enabled: true}"))
	const shares = "/api/dashboards/uid/shop/public-dashboards"
	letThrough := w.Grafana.Inject(standin.Fault{Method: "GET", PathPrefix: shares, Hang: true, Times: 1})
	w.ResetRequests()
	w.Apply(shop, Inline("shop", "A"))
	w.Eventually(w.Requested).WithArguments("GET", shares).Should(Equal(1))

	w.Patch(shop, "{metadata: {labels: {shard: blue}}, spec: {publicSharing: {enabled: true}}}")
	w.ExpectReady(shop)
	letThrough()
	w.Consistently(w.Requested, 3*time.Second).WithArguments("DELETE", "/").Should(BeZero())
}

func TestARemovalUnderWayInTheOldShardDoesNotDeleteWhatTheNewOneHolds(t *testing.T) {
	w, _ := twoShards(t)
	w.Options.ProbeInterval = time.Hour // or a probe would be the read that hangs
	w.RestartOperator()
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
	id := w.Held("shop").ID
	const read = "/api/dashboards/uid/shop"
	letThrough := w.Grafana.Inject(standin.Fault{Method: "GET", PathPrefix: read, Hang: true, Times: 1})
	w.ResetRequests()
	w.Apply(shop, Inline("cart", "A"))
	w.Eventually(w.Requested).WithArguments("GET", read).Should(Equal(1))

	w.Patch(shop, fmt.Sprintf("{metadata: {labels: {shard: blue}}, spec: {json: %q}}", JSON("shop", "B")))
	w.ExpectTitle("shop", "B")
	w.ExpectReady(shop)
	letThrough()
	w.Consistently(w.Requested, 3*time.Second).WithArguments("DELETE", read).Should(BeZero())
	w.Expect(w.Held("shop").ID).To(Equal(id))
}

func TestARenameAcrossShardsThatWereBothDownKeepsTheDashboard(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.SuccessorWait = 500 * time.Millisecond
	rest := w.Shard("!shard")
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
	rest.StopOperator()
	w.Delete(shop)
	store := applyInBlue(w, Dashboard("store"), Inline("shop", "A"))
	time.Sleep(31 * time.Second) // longer than a successor is waited for; its creation cannot be backdated

	w.Shard("!shard")
	w.Consistently(w.Exists, 5*time.Second).WithArguments(shop).Should(BeTrue())
	w.Shard("shard=blue")
	w.ExpectGone(shop)
	w.ExpectReady(store)
	w.Expect(w.Requested("DELETE", "/")).To(BeZero())
}

func TestAnyShardReleasesAMemberWhoseSetIsGone(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	w.Patch(mainGrafana, inBlue)
	blue := w.Shard("shard=blue")
	publish(w, "keys", "a")
	w.ExpectReady(applyInBlue(w, all, likeTheSidecar))
	member := Dashboard(dashboardNames(w)()[0])

	blue.StopOperator()
	w.Vanish(all)
	w.Delete(member)
	blue.StartOperator()
	w.ExpectGone(member)
	w.Expect(heldUIDs(w)()).To(ConsistOf("a"))
}
