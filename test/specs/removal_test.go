package specs

import (
	"fmt"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("Removal", Label("removal"), func() {
	It("always leaves an Event and a log line with its cause", func() {
		env := Start(latest)
		env.NewGrafana("second", latest)
		expect := func(about Ref, note string) {
			GinkgoHelper()
			env.ExpectEvent(about, "^Normal Removed: .*"+note)
			Expect(env.Log()).To(MatchRegexp("INFO\tRemoved from Grafana.*" + note))
		}
		env.ExpectReady(env.Apply(shop, withLibraryPanel("shop", "A")+"folder: Path\npublicSharing: {}"))
		onMain := withLibraryPanel("shop", "A") + "folder: Path\ninstanceSelector: {matchLabels: {instance: main}}"
		env.Apply(shop, onMain)
		expect(shop, "dashboard shop: its resource no longer selects this Grafana")
		expect(mainGrafana, "public link of dashboard shop: its resource no longer declares publicSharing")
		env.Delete(shop)
		expect(shop, "dashboard shop: its resource was deleted")
		expect(mainGrafana, "library panel lib: dashboard shop, which brought it, was removed")
		expect(mainGrafana, "Path.* it is empty, and no resource needs it")

		publish(env, "keys", "a")
		env.ExpectReady(env.Apply(all, likeTheSidecar))
		member := Dashboard(dashboardNames(env)()[0])
		publish(env, "keys")
		expect(member, "dashboard a: its set no longer declares it")
	})

	It("leaves nothing of a resource that is deleted right after its creation", func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		var clients sync.WaitGroup
		for worker := range 3 {
			clients.Go(func() {
				defer GinkgoRecover()
				for i := range 50 {
					name := fmt.Sprintf("d%d-%d", worker, i)
					ref := env.Apply(Dashboard(name), Inline(name, name))
					time.Sleep(time.Duration(i) * 250 * time.Microsecond)
					env.Delete(ref)
				}
			})
		}
		clients.Wait()
		Eventually(dashboardNames(env)).Should(ConsistOf("shop"))
		Eventually(storedUIDs(env)).Should(ConsistOf("shop"))
		Consistently(storedUIDs(env)).Should(ConsistOf("shop"))
	})

	It("follows the deletion of a member only if its set no longer declares it", func() {
		env := Start(latest)
		publish(env, "keys", "a")
		env.ExpectReady(env.Apply(all, likeTheSidecar))
		before, member := env.InGrafana("a"), Dashboard(dashboardNames(env)()[0])
		uidOfMember := func() string { return env.JSONPath(everyDashboard, "{.items[*].metadata.uid}") }
		first := uidOfMember()

		env.Delete(member)
		Eventually(uidOfMember).ShouldNot(BeElementOf(first, ""))
		env.ExpectReady(member)
		env.ExpectEvent(member, "^Normal Kept: .*its set still declares it")
		Expect(env.InGrafana("a")).To(Equal(before))

		env.DeleteConfigMap("keys")
		env.ExpectFailure(member, "SourceNotFound")
		env.Delete(member)
		env.ExpectTitle("a", "")
	})

	It("doesn't follow a restore with stale owner references", func() {
		env := Start(latest)
		if !Cluster.HasControllerManager {
			Skip("it needs the garbage collector")
		}
		publish(env, genA, "a")
		env.ExpectReady(env.Apply(all, likeTheSidecar))
		publish(env, genB, "a")
		before := env.ExpectTitle("a", "a from "+genB)
		member := Dashboard(dashboardNames(env)()[0])
		Eventually(func() string { return env.ExpectReady(member).Source.Name }).Should(Equal(genB))
		backup := &api.GrafanaDashboard{}
		Expect(Kube.Get(env.Ctx, client.ObjectKeyFromObject(env.Object(member)), backup)).To(Succeed())

		env.StopOperator()
		env.ForceDelete(member)
		env.ForceDelete(all)
		env.Kubectl("", "delete", "configmap", genA, genB)
		publish(env, genB, "a")
		publish(env, genA, "a")
		backup.UID, backup.ResourceVersion = "", ""
		env.Create(backup)
		env.Apply(all, likeTheSidecar)
		Eventually(func() string {
			return env.JSONPath(everyDashboard, "{.items[*].metadata.deletionTimestamp}")
		}).ShouldNot(BeEmpty())

		env.StartOperator()
		env.ExpectReady(all, "all 1")
		Expect(env.InGrafana("a")).To(Equal(before))
	})
})

var eight = strings.Fields("a b c d e f g h")

// applyGap is the pause after which the operator takes an apply for finished. A spec must make the
// steps of one apply faster than this, even on a busy machine.
const applyGap = 4 * time.Second

func startWithRemovalDelay(massRemovalDelay time.Duration) *Env {
	env := Prepare(latest)
	env.Options.SuccessorWait, env.Options.MassRemovalDelay = applyGap, massRemovalDelay
	env.StartOperator()
	return env
}

// applyAll applies a dashboard of each name at once, and waits for all of them.
func applyAll(env *Env, names []string, spec func(name string) string) {
	GinkgoHelper()
	var applies errgroup.Group
	for _, name := range names {
		applies.Go(func() error { return env.TryApply(Dashboard(name), spec(name)) })
	}
	Expect(applies.Wait()).To(Succeed())
	for _, name := range names {
		env.ExpectReady(Dashboard(name))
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
func removalHeld(env *Env, grafana Ref) func() string {
	return func() string {
		status, _ := env.Status(grafana)
		if held := meta.FindStatusCondition(status.Conditions, api.ConditionRemovalHeld); held != nil {
			return held.Reason + ": " + held.Message
		}
		return ""
	}
}

// confirm runs the command that ends a message.
func confirm(env *Env, message string) {
	GinkgoHelper()
	_, command, _ := strings.Cut(message, "run: kubectl ")
	env.Kubectl("", strings.Fields(command)...)
}

func dashboardNames(env *Env) func() []string {
	return func() (names []string) {
		var list api.GrafanaDashboardList
		Expect(Kube.List(env.Ctx, &list, client.InNamespace(env.Namespace))).To(Succeed())
		for _, dashboard := range list.Items {
			names = append(names, dashboard.Name)
		}
		return names
	}
}

func withoutUID(name string) string { return inline(`{"title": "` + name + `", "panels": []}`) }
