package specs

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("Shards", Label("shards"), func() {
	It("each write only their own resources", func() {
		env, blue := twoShards()
		env.Apply(Folder("team"), "title: Team")
		env.ExpectReady(env.Apply(Dashboard("plain"), Inline("plain", "Plain")+"folder: A/B"))
		env.ExpectReady(applyInBlue(env, Dashboard("beside"), Inline("beside", "Beside")+"folder: A/B"))
		env.ExpectReady(applyInBlue(env, shop, Inline("shop", "Shop")+"folderRef: team"))
		env.ExpectReady(mainGrafana)

		Expect(env.FolderPaths()).To(ConsistOf("Team", "A", "A > B"))
		Expect(env.FolderOf("shop")).To(Equal("Team"))
		Expect(written(env)).To(HaveEach(BeElementOf("grafanas/main", "grafanafolders/team", "grafanadashboards/plain")))
		Expect(written(blue)).To(HaveEach(BeElementOf("grafanadashboards/beside", "grafanadashboards/shop")))

		env.Delete(Dashboard("plain"))
		env.ExpectGone(Dashboard("plain"))
		Consistently(env.FolderOf).WithArguments("beside").Should(Equal("A > B"))
	})

	It("each have a lease of their own", func() {
		env := Prepare(latest)
		for _, selector := range []string{"!shard", "shard=blue"} {
			runBinary(env, Cluster.OperatorKubeconfig, "--leader-elect", "--leader-election-namespace", cluster.OperatorNamespace, "--watch-label-selector", selector)
		}
		env.ExpectReady(env.Apply(Dashboard("plain"), Inline("plain", "Plain")))
		env.ExpectReady(applyInBlue(env, shop, Inline("shop", "Shop")))
		// Replicas of two releases must agree on the name.
		env.Kubectl("", "--namespace", cluster.OperatorNamespace, "get", "lease", "785d50098941.hashboard.dev")
	})

	It("end a conflict over a uid with a hand-over", func() {
		env, _ := twoShards()
		first := env.Apply(Dashboard("first"), Inline("shop", "First")+resyncOften)
		env.ExpectReady(first)
		id := env.InGrafana("shop").ID

		second := applyInBlue(env, Dashboard("second"), Inline("shop", "Second")+resyncOften)
		env.ExpectFailure(second, "UIDConflict", env.Namespace+"/first")
		Consistently(env.InGrafana, 1500*time.Millisecond).WithArguments("shop").Should(HaveField("Version", int64(1)))
		env.Delete(second)
		env.ExpectGone(second)
		Expect(env.InGrafana("shop").Title).To(Equal("First"))

		env.ExpectFailure(applyInBlue(env, second, Inline("shop", "Second")), "UIDConflict")
		env.Delete(first)
		Expect(env.ExpectTitle("shop", "Second").ID).To(Equal(id))
		env.ExpectReady(second)
	})

	It("agree on one owner when they race for a uid", func() {
		env, _ := twoShards()
		env.ExpectReady(mainGrafana)
		open := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Hang: true})
		competitors := []Ref{env.Apply(Dashboard("a"), Inline("shop", "a")), applyInBlue(env, Dashboard("b"), Inline("shop", "b"))}
		Eventually(env.CountRequests).WithArguments("POST", savePath).Should(Equal(2))
		open()

		Eventually(func() []string { return []string{env.Ready(competitors[0]), env.Ready(competitors[1])} }).
			Should(ConsistOf(HavePrefix("True Synced"), HavePrefix("False UIDConflict")))
		env.ExpectReady(Dashboard(env.InGrafana("shop").Title))
		Expect(env.InGrafana("shop").Version).To(BeEquivalentTo(1))
	})

	It("don't take each other's removals for lost data", func() {
		env, _ := twoShards()
		for _, ref := range applyMany(env, 4, "") {
			env.Patch(ref, inBlue)
			env.Delete(ref)
		}
		Eventually(env.Org.DashboardCount).Should(BeZero())
		Consistently(env.Events).WithArguments(mainGrafana).ShouldNot(ContainElement(ContainSubstring("DataLost")))
	})

	It("never lock the admin out between them", func() {
		env, _ := twoShards()
		setPassword(env, standin.AdminPassword)
		env.Patch(mainGrafana, withPassword)
		env.Grafana.RevokeToken(standin.Token)
		for i, ref := range applyMany(env, 12, resyncOften) {
			if i%2 == 0 {
				env.Patch(ref, inBlue)
			}
		}
		env.Grafana.SetAdminPassword("changed")
		env.ExpectFailure(Dashboard("d0"), "Unauthorized")
		env.ExpectFailure(Dashboard("d1"), "Unauthorized")
		Expect(env.Grafana.FailedLogins(standin.AdminUser)).To(Equal(2))
	})

	It("keep a dashboard that was renamed from one to the other while both were down", func() {
		env := Prepare(latest)
		env.Options.SuccessorWait = 500 * time.Millisecond
		env.Options.WaitForOthers = 10 * time.Second
		rest := env.Shard("!shard")
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		rest.StopOperator()
		env.Delete(shop)
		store := applyInBlue(env, Dashboard("store"), Inline("shop", "A"))
		// The new resource must be older than the wait for a successor, and its creation can't be backdated.
		created := env.Get(store).GetCreationTimestamp().Time
		Eventually(func() time.Duration { return time.Since(created) }).Should(BeNumerically(">", env.Options.WaitForOthers+time.Second))

		env.Shard("!shard")
		Consistently(env.Exists, 5*time.Second).WithArguments(shop).Should(BeTrue())
		env.Shard("shard=blue")
		env.ExpectGone(shop)
		env.ExpectReady(store)
		Expect(env.CountRequests("DELETE", "/")).To(BeZero())
	})

	It("stop waiting for another's new resource once that has a status, even with no claims", func() {
		env := Prepare(latest)
		env.Options.SuccessorWait, env.Options.WaitForOthers = 500*time.Millisecond, time.Hour
		env.Shard("!shard")
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		broken := applyInBlue(env, Dashboard("broken"), "configMapRef: {name: missing}")
		env.Delete(shop)
		Consistently(env.Exists, 1500*time.Millisecond).WithArguments(shop).Should(BeTrue())

		env.Shard("shard=blue")
		env.ExpectFailure(broken, "SourceNotFound")
		Expect(env.Get(broken).GetFinalizers()).To(BeEmpty())
		env.ExpectGone(shop)
	})

	It("release a member whose set is gone", func() {
		env := Prepare(latest)
		env.Patch(mainGrafana, inBlue)
		blue := env.Shard("shard=blue")
		publish(env, "keys", "a")
		env.ExpectReady(applyInBlue(env, all, likeTheSidecar))
		member := Dashboard(dashboardNames(env)()[0])

		blue.StopOperator()
		env.ForceDelete(all)
		env.Delete(member)
		blue.StartOperator()
		env.ExpectGone(member)
		Expect(storedUIDs(env)()).To(ConsistOf("a"))
	})

	When("a resource moves to another shard", func() {
		It("move a set's members along, with no save", func() {
			env, blue := twoShards()
			publish(env, genA, "a", "b")
			env.ExpectReady(env.Apply(all, likeTheSidecar), "all 2 dashboards")
			Expect(written(blue)).To(BeEmpty())

			env.ResetRequests()
			env.Patch(all, inBlue)
			Eventually(env.CountRequests).WithArguments("GET", "/api/dashboards/uid/b").ShouldNot(BeZero())
			Consistently(env.CountRequests).WithArguments("POST", "/").Should(BeZero())

			publish(env, genB, "a", "c")
			Eventually(storedUIDs(env)).Should(ConsistOf("a", "c"))
			env.ExpectTitle("a", "a from "+genB)
			Expect(written(env)).To(BeEmpty())
		})

		It("restore a dashboard from content that only the old shard had cached", func() {
			env, _ := twoShards()
			env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+resyncOften))
			env.StopOperator()
			env.Patch(shop, inBlue)
			Expect(env.Org.DeleteDashboard("shop")).To(Succeed())
			env.ExpectTitle("shop", "Shop")
		})

		It("don't let a save of the old shard overwrite the new one's", func() {
			env, _ := twoShards()
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.ResetRequests()
			letThrough := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Hang: true, Times: 1})
			env.Apply(shop, Inline("shop", "B"))
			Eventually(env.CountRequests).WithArguments("POST", savePath).Should(Equal(1))

			env.Patch(shop, fmt.Sprintf("{metadata: {labels: {shard: blue}}, spec: {json: %q}}", JSON("shop", "C")))
			env.ExpectTitle("shop", "C")
			env.ExpectReady(shop)
			letThrough()
			Consistently(func() string { return env.InGrafana("shop").Title }, 3*time.Second).Should(Equal("C"))
		})

		It("don't let a task of the old shard share the dashboard again", func() {
			env, _ := twoShards()
			shared := func() bool {
				_, found := env.Org.Share("shop")
				return found
			}
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"publicSharing: {enabled: true}"))
			Expect(shared()).To(BeTrue())
			const shares = "/api/dashboards/uid/shop/public-dashboards"
			letThrough := env.Grafana.Inject(standin.Fault{Method: "GET", PathPrefix: shares, Hang: true, Times: 1})
			env.ResetRequests()
			env.Apply(shop, Inline("shop", "B")+"publicSharing: {enabled: true}")
			Eventually(env.CountRequests).WithArguments("GET", shares).Should(Equal(1))

			env.Patch(shop, "{metadata: {labels: {shard: blue}}, spec: {publicSharing: null}}")
			Eventually(shared).Should(BeFalse())
			env.ExpectReady(shop)
			letThrough()
			Consistently(shared, 3*time.Second).Should(BeFalse())
		})

		It("don't let a task of the old shard end the new one's sharing", func() {
			env, _ := twoShards()
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"publicSharing: {enabled: true}"))
			const shares = "/api/dashboards/uid/shop/public-dashboards"
			letThrough := env.Grafana.Inject(standin.Fault{Method: "GET", PathPrefix: shares, Hang: true, Times: 1})
			env.ResetRequests()
			env.Apply(shop, Inline("shop", "A"))
			Eventually(env.CountRequests).WithArguments("GET", shares).Should(Equal(1))

			env.Patch(shop, "{metadata: {labels: {shard: blue}}, spec: {publicSharing: {enabled: true}}}")
			env.ExpectReady(shop)
			letThrough()
			Consistently(env.CountRequests, 3*time.Second).WithArguments("DELETE", "/").Should(BeZero())
		})

		It("don't let a removal by the old shard delete what the new one owns", func() {
			env, _ := twoShards()
			env.Options.ProbeInterval = time.Hour // or a probe would be the read that hangs
			env.RestartOperator()
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			id := env.InGrafana("shop").ID
			const dashboardPath = "/api/dashboards/uid/shop"
			letThrough := env.Grafana.Inject(standin.Fault{Method: "GET", PathPrefix: dashboardPath, Hang: true, Times: 1})
			env.ResetRequests()
			env.Apply(shop, Inline("cart", "A"))
			Eventually(env.CountRequests).WithArguments("GET", dashboardPath).Should(Equal(1))

			env.Patch(shop, fmt.Sprintf("{metadata: {labels: {shard: blue}}, spec: {json: %q}}", JSON("shop", "B")))
			env.ExpectTitle("shop", "B")
			env.ExpectReady(shop)
			letThrough()
			Consistently(env.CountRequests, 3*time.Second).WithArguments("DELETE", dashboardPath).Should(BeZero())
			Expect(env.InGrafana("shop").ID).To(Equal(id))
		})
	})
})

const inBlue = "metadata: {labels: {shard: blue}}"

// twoShards runs one operator for the label shard=blue, and one for all that has no such label.
func twoShards() (rest, blue *Env) {
	env := Prepare(latest)
	env.Options.SuccessorWait = 500 * time.Millisecond
	return env.Shard("!shard"), env.Shard("shard=blue")
}

// applyInBlue creates a resource that never is in the other shard.
func applyInBlue(env *Env, ref Ref, spec string) Ref {
	Expect(env.TryApplyLabelled(ref, map[string]string{"shard": "blue"}, spec)).To(Succeed())
	return ref
}

func written(env *Env) []string {
	var names []string
	for _, request := range env.KubeRequests() {
		if _, path, ours := strings.Cut(request, "/apis/hashboard.dev/v1beta1/namespaces/"+env.Namespace+"/"); ours && !strings.HasPrefix(request, "GET") {
			names = append(names, strings.TrimSuffix(path, "/status"))
		}
	}
	return names
}
