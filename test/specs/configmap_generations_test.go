package specs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A dashboard in a hashed ConfigMap", Label("sources"), func() {
	ItOnOneProfile("follows each new generation in place", func(grafana standin.Options) {
		env := Start(grafana)
		release(env, genA, JSON("shop", "A"))
		env.Apply(shop, bySelector+"folder: Shop")
		env.ExpectReady(shop)
		first := env.InGrafana("shop")

		release(env, genB, JSON("shop", "B"))
		status := env.ExpectReady(shop, "1 older generation", "a revert needs pruning or superseded: Unlabel")
		Eventually(func() string { status, _ = env.Status(shop); return status.Source.Name }).Should(Equal(genB))

		second := env.InGrafana("shop")
		Expect(second.Title).To(Equal("B"))
		Expect(second.ID).To(Equal(first.ID))
		Expect(second.History).To(HaveLen(2))
		Expect(second.History[1].Message).To(ContainSubstring(genB))
		Expect(env.FolderOf("shop")).To(Equal("Shop"))
		Expect(status.Digest).To(MatchRegexp(`^sha256:[0-9a-f]{64}$`))
		Expect(status.Instances).To(ConsistOf(And(
			HaveField("Name", env.Namespace+"/main"), HaveField("UID", "shop"),
			HaveField("Version", int64(2)), HaveField("URL", env.Grafana.URL()+"/d/shop"),
		)))
		env.ExpectEvent(shop, "^Normal SourceSwitched: switched from "+genA+" to "+genB)
		Expect(env.Writes()).NotTo(ContainElement(ContainSubstring("/configmaps")), "Keep never writes to a ConfigMap")

		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(env.Org.Dashboards()).To(BeEmpty())
	})

	It("stays on the last of many quick releases, even when older ones are touched", func() {
		env := Start(latest)
		env.Apply(shop, bySelector)
		env.ExpectFailure(shop, "SourceNotFound", "dashboard=shop")
		for _, name := range []string{genA, genB, genC} {
			release(env, name, JSON("shop", name))
		}
		env.ExpectReady(shop, "2 older generations")
		env.ExpectTitle("shop", genC)

		env.Kubectl("", "annotate", "configmap", genA, "note=seen")
		env.StopOperator()
		env.Kubectl("", "annotate", "configmap", genB, "note=seen")
		env.ResetRequests()
		env.StartOperator()
		Eventually(env.CountRequests).WithArguments("GET", "/api/dashboards/uid/shop").Should(BeNumerically(">", 1))
		Expect(env.Writes()).To(BeEmpty())
		Expect(env.InGrafana("shop").Title).To(Equal(genC))

		env.DeleteConfigMap(genC)
		env.ExpectTitle("shop", genB)
	})

	It("gets the last of the releases made while the operator was down", func() {
		env := Prepare(latest)
		for _, name := range []string{genA, genB, genC} {
			release(env, name, JSON("shop", name))
		}
		env.Apply(shop, bySelector)
		env.StartOperator()
		env.ExpectReady(shop)
		Expect(env.InGrafana("shop").Title).To(Equal(genC))
	})

	It("is never removed by pruning before applying", func() {
		env := Start(latest)
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, bySelector))
		id := env.InGrafana("shop").ID

		for i, next := range []string{genB, genA} {
			env.DeleteConfigMap([]string{genA, genB}[i])
			status := env.ExpectFailure(shop, "SourceNotFound", "keeps the last good version")
			Expect(status.Conditions).To(ContainElement(HaveField("Type", "Reconciling")))
			release(env, next, JSON("shop", next))
			Expect(env.ExpectTitle("shop", next).ID).To(Equal(id))
			env.ExpectReady(shop)
		}
		Expect(env.CountRequests("DELETE", "/")).To(BeZero())
	})

	It("ignores a ConfigMap that is being deleted", func() {
		env := Start(latest)
		release(env, genA, JSON("shop", "A"))
		release(env, genB, JSON("shop", "B"))
		env.Apply(shop, bySelector)
		env.ExpectTitle("shop", "B")

		env.Kubectl("", "patch", "configmap", genB, "-p", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
		env.DeleteConfigMap(genB)
		env.ExpectTitle("shop", "A")
	})

	It("reports several families, unless only one holds the key", func() {
		env := Start(latest)
		release(env, "shop-dev-mmmmmmmmmm", JSON("shop", "Dev"))
		release(env, "shop-prod-tttttttttt", JSON("shop", "Prod"))
		env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: shop.json, superseded: Delete}")
		env.ExpectFailure(shop, "SelectorTooWide", "shop-dev, shop-prod")
		Expect(env.Org.Dashboards()).To(BeEmpty())

		env.SetConfigMap("shop-dev-mmmmmmmmmm", map[string]string{"dashboard": "shop"}, map[string]string{"app.ini": ""})
		env.ExpectReady(shop)
		env.ExpectTitle("shop", "Prod")
		Expect(env.ConfigMap("shop-dev-mmmmmmmmmm")).NotTo(BeNil(), "another family is never superseded")
	})

	It("follows other names that the family annotation joins", func() {
		env := Start(latest)
		env.Apply(shop, bySelector)
		for _, name := range []string{"shop-v2", "shop-v10"} {
			env.Create(&corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{
					Name: name, Labels: map[string]string{"dashboard": "shop"}, Annotations: map[string]string{"hashboard.dev/family": "shop"},
				},
				Data: map[string]string{"shop.json": JSON("shop", name)},
			})
			env.ExpectTitle("shop", name)
		}
		env.ExpectReady(shop, "1 older generation")
	})

	It("is followed by a configMapRef with no hash, and pinned by one with a hash", func() {
		env := Start(latest)
		set := func(name, title string) { env.SetConfigMap(name, nil, map[string]string{"a.json": JSON("", title)}) }
		set("prod-shop-mmmmmmmmmm", "Elsewhere")
		follows := env.Apply(Dashboard("follows"), "{uid: follows, configMapRef: {name: shop}}")
		exact := env.Apply(Dashboard("exact"), "{uid: exact, configMapRef: {name: "+genA+", key: a.json}}")
		env.ExpectFailure(follows, "SourceNotFound", "no ConfigMap named shop", "similar names: prod-shop-mmmmmmmmmm")

		set("shop", "Unhashed")
		env.ExpectTitle("follows", "Unhashed")
		set("shop", "Edited")
		env.ExpectTitle("follows", "Edited")
		env.ExpectFailure(exact, "SourceNotFound")

		set(genA, "A")
		env.ExpectTitle("exact", "A")
		set("shop-0a1b2c3d4e5f", "From Helm")
		env.ExpectTitle("follows", "From Helm")
		Expect(env.InGrafana("exact").Title).To(Equal("A"))

		env.SetConfigMap("shop-0a1b2c3d4e5f", nil, map[string]string{"a.json": "{}", "b.json": "{}"})
		env.ExpectFailure(follows, "KeyNotFound", "set spec.configMapRef.key to one of a.json, b.json")
	})

	When("a release is bad", func() {
		Describe("keeps the last good version", func() {
			for name, c := range map[string]struct {
				data    map[string]string
				reason  string
				message string
			}{
				"bad JSON":  {map[string]string{"shop.json": "{\n  \"title\": \"B\",\n}"}, "InvalidContent", genB + ", key shop.json: line 3, column 1"},
				"no title":  {map[string]string{"shop.json": `{"uid": "shop", "panels": []}`}, "InvalidContent", `needs a "title"`},
				"other key": {map[string]string{"store.json": JSON("shop", "B")}, "KeyNotFound", genB + " has no key shop.json, only store.json"},
				"refused":   {map[string]string{"shop.json": `{"uid": "shop", "title": "B", "refresh": "1s"}`}, "Rejected", "refresh interval is too low"},
			} {
				It("given "+name, func() {
					env := Start(latest)
					release(env, genA, JSON("shop", "A"))
					env.ExpectReady(env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: shop.json}"))

					env.SetConfigMap(genB, map[string]string{"dashboard": "shop"}, c.data)
					status := env.ExpectFailure(shop, c.reason, c.message)
					env.ExpectEvent(shop, "^Warning "+c.reason)
					Expect(status.Source.Name).To(Equal(genA))
					Expect(env.InGrafana("shop")).To(And(HaveField("Title", "A"), HaveField("Version", int64(1))))

					// Even a new process refills an emptied Grafana from the last good ConfigMap.
					env.StopOperator()
					env.Grafana.Wipe()
					env.StartOperator()
					env.ExpectTitle("shop", "A")
					env.ExpectFailure(shop, c.reason)

					release(env, genC, JSON("shop", "C"))
					env.ExpectReady(shop)
					env.ExpectTitle("shop", "C")
				})
			}
		})

		Describe("keeps the version that was being saved when it arrived", func() {
			for reason, releaseBad := range map[string]func(*Env){
				"InvalidContent": func(env *Env) { release(env, genC, "{") },
				"Rejected":       func(env *Env) { releaseRefused(env, genC, "shop") },
			} {
				It("and fails with "+reason, func() {
					env := Start(latest)
					status := func() api.SyncStatus { status, _ := env.Status(shop); return status }
					release(env, genA, JSON("shop", "A"))
					env.ExpectReady(env.Apply(shop, bySelector))
					finishSave := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Hang: true, Times: 1})
					release(env, genB, JSON("shop", "B"))
					Eventually(env.CountRequests).WithArguments("POST", savePath).Should(Equal(2))
					releaseBad(env)
					Eventually(status).Should(HaveField("Choices", ConsistOf(HaveField("Winner", genC))))

					finishSave()
					Eventually(status).Should(HaveField("Source.Name", genB))
					env.ExpectFailure(shop, reason)
					Expect(env.InGrafana("shop")).To(And(HaveField("Title", "B"), HaveField("Version", int64(2))))
					env.Grafana.Wipe()
					env.ExpectTitle("shop", "B")
				})
			}
		})

		ItOnOneProfile("is restored from the last good version after a wipe", func(grafana standin.Options) {
			env := Start(grafana)
			release(env, genA, JSON("shop", "A"))
			env.ExpectReady(env.Apply(shop, bySelector))
			release(env, genB, "{")
			env.ExpectFailure(shop, "InvalidContent")
			env.Grafana.Wipe()
			env.ExpectTitle("shop", "A")
		})

		It("is reported as bad by a new resource too", func() {
			env := Start(latest)
			env.ExpectFailure(env.Apply(shop, bySelector), "SourceNotFound")
			release(env, genA, JSON("shop", "A"))
			env.ExpectTitle("shop", "A")
			release(env, genB, "{")
			env.ExpectFailure(shop, "InvalidContent", genB)

			env.RestartOperator()
			env.ExpectFailure(env.Apply(Dashboard("second"), bySelector), "InvalidContent", genB)
		})
	})
})

var _ = Describe("A GrafanaDashboard", Label("dashboards"), func() {
	It("shows its state in kubectl, and none of its content", func() {
		env := Start(latest)
		release(env, genA, JSON("shop", "A title that must not leak"))
		env.ExpectReady(env.Apply(shop, bySelector))

		Expect(env.Kubectl("", "get", "hbd")).To(MatchRegexp(`NAME +READY +SOURCE +DRIFTED +MESSAGE +AGE\nshop +True +` + genA + ` +synced to`))
		Expect(env.Kubectl("", "get", "hashboard")).To(And(ContainSubstring("grafana.hashboard.dev/main"), ContainSubstring("13.1")))
		Expect(env.Kubectl("", "get", "hbd", "shop", "-o", "yaml")).NotTo(ContainSubstring("must not leak"))
		Expect(env.FolderOf("shop")).To(Equal(env.Namespace), "the default folder")
	})

	It("keeps a derived uid when the cluster is rebuilt", func() {
		env := Start(latest)
		spec := `json: '{"title": "No uid", "id": 1, "version": 7}'`
		other := saveByHand(env, "other", "Has id 1", "")
		uid := env.ExpectReady(env.Apply(shop, spec)).Instances[0].UID

		env.StopOperator()
		env.ForceDelete(shop)
		env.ResetRequests()
		env.StartOperator()
		Expect(env.ExpectReady(env.Apply(shop, spec)).Instances[0].UID).To(Equal(uid))
		Expect(env.CountRequests("POST", "/")).To(BeZero())
		Expect(env.InGrafana("other")).To(Equal(other))
	})

	It("writes nothing while it is suspended", func() {
		env := Start(latest)
		release(env, genA, JSON("shop", "A"))
		spec := "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Delete}\n" + resyncOften
		env.ExpectReady(env.Apply(shop, spec))

		env.Apply(shop, spec+"suspend: true")
		Eventually(env.Ready).WithArguments(shop).Should(HavePrefix("Unknown Suspended"))
		env.ResetRequests()
		release(env, genB, JSON("shop", "B"))
		retitleShop(env, "Edited")
		Consistently(env.Writes, 1500*time.Millisecond).Should(BeEmpty())

		env.ExpectReady(env.Apply(shop, spec))
		env.ExpectTitle("shop", "B")
	})

	ItOnEveryProfile("causes no write and no request to Kubernetes while nothing changes", func(grafana standin.Options) {
		env := Start(grafana)
		release(env, genA, `{"uid": "shop", "title": " Padded ", "id": 9, "version": 40, "big": 9007199254740993}`)
		env.ExpectReady(env.Apply(shop, bySelector+resyncOften))
		expectQuiet(env, "shop")
		Expect(env.KubeRequests()).To(BeEmpty())

		env.RestartOperator()
		Consistently(env.Writes, 1500*time.Millisecond).Should(BeEmpty())
		Expect(env.InGrafana("shop").Version).To(Equal(int64(1)))
	})

	ItOnOneProfile("costs about one request to Grafana when a hundred are synced at once", func(grafana standin.Options) {
		syncAHundred(Prepare(grafana))
	})
})

func syncAHundred(env *Env) {
	const count = 100
	env.Options.ProbeInterval, env.Options.IndexLag = time.Hour, time.Hour
	for i := range count {
		name := fmt.Sprint("d", i)
		env.SetConfigMap(name, map[string]string{"app": "shop", "dashboard": name}, map[string]string{"d.json": JSON(name, name)})
		env.Apply(Dashboard(name), "{folder: A/B, configMapSelector: {matchLabels: {app: shop, dashboard: "+name+"}}}")
	}
	env.StartOperator()
	for i := range count {
		env.ExpectReady(Dashboard(fmt.Sprint("d", i)))
	}

	Expect(env.FolderPaths()).To(ConsistOf("A", "A > B"), "a hundred at once make one folder")
	Expect(len(env.Grafana.Requests())).To(BeNumerically("<=", count*1.2))
	Expect(env.CountRequests("GET", "/api/search")).To(Equal(1))
	kubeWrites := slices.DeleteFunc(env.KubeRequests(), func(r string) bool {
		return strings.HasPrefix(r, "GET") || !strings.Contains(r, "/grafanadashboards/")
	})
	Expect(kubeWrites).To(HaveLen(2 * count))

	env.ResetRequests()
	env.SetConfigMap("d7", map[string]string{"app": "shop", "dashboard": "d7"}, map[string]string{"d.json": JSON("d7", "Edited")})
	env.ExpectTitle("d7", "Edited")
	Expect(env.Grafana.Requests()).To(HaveLen(2), "one edit is one read and one save")
}
