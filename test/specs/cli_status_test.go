package specs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("hashboard status", Label("cli"), func() {
	flags := func(env *Env, more ...string) []string {
		return append([]string{"status", "--kubeconfig", Cluster.AdminKubeconfig, "-n", env.Namespace}, more...)
	}

	It("groups failures by cause, and says who edited what", func() {
		env := Start(latest)
		const panels = `json: '{"uid": "shop", "title": "A", "panels": [{"id": 1, "title": "Orders", "type": "stat"}]}'` + "\n"
		env.ExpectReady(mainGrafana)
		env.ExpectReady(env.Apply(shop, panels+resyncOften+"driftPolicy: Report"))
		expectExit(runOffline("", flags(env)...), 0, "checked: 2, not ready: 0, drifted: 0")

		Expect(env.Org.EditInBrowser("shop", func(json map[string]any) {
			json["title"], json["panels"].([]any)[0].(map[string]any)["type"] = "B", "gauge"
		})).To(Succeed())
		const edit = `dashboard shop was edited by person (panel Orders, title)`
		Eventually(env.Kubectl).WithArguments("", "get", "hbd").Should(MatchRegexp(`DRIFTED.*\nshop +True +\S+ +True `))
		expectExit(runOffline("", flags(env)...), 0, "Drifted (1)\n  GrafanaDashboard "+env.Namespace+"/shop: ", edit, "\n    "+env.Grafana.URL()+"/d/shop\n")
		Expect(explainAs(env, Cluster.AdminKubeconfig, "shop")).To(ContainSubstring(edit))

		for _, name := range []string{"a", "b"} {
			env.ExpectFailure(env.Apply(Dashboard(name), "configMapRef: {name: absent}"), api.ReasonSourceNotFound)
		}
		env.ExpectFailure(env.Apply(Dashboard("c"), "json: '{'"), api.ReasonInvalidContent)
		ran := runOffline("", flags(env)...)
		expectExit(ran, 1, "checked: 5, not ready: 3, drifted: 1")
		Expect(ran.Out).To(MatchRegexp(`^SourceNotFound \(2\)\n.*/a: .*\n.*/b: .*\n\nInvalidContent \(1\)\n.*/c: .*\n\nDrifted \(1\)\n`))
		expectExit(runOffline("", flags(env, "-n", "absent")...), 0, "checked: 0")
		expectExit(runOffline("", flags(env, "-n", "absent", "-A", "--all")...), 1, env.Namespace+"/c: ")

		By("an edit that was reverted")
		env.Patch(shop, "spec: {driftPolicy: Correct}")
		env.ExpectEvent(shop, "DriftCorrected")
		Expect(explainAs(env, Cluster.AdminKubeconfig, "shop")).To(MatchRegexp(`At 20\S+, .*was edited by person \(panel Orders, title\); reverted it`))
	})

	It("is told no panel's name from a Secret", Matrix, func() {
		env := Start(latest)
		env.SetSecret("private", map[string]string{"shop.json": `{"uid": "shop", "title": "A", "panels": [{"id": 1, "title": "Merger"}]}`})
		env.ExpectReady(env.Apply(shop, "secretRef: {name: private}\n"+resyncOften+"driftPolicy: Report"))
		Expect(env.Org.EditInBrowser("shop", func(json map[string]any) { delete(json, "panels") })).To(Succeed())
		env.ExpectEvent(shop, "Drifted: .*was edited by person; it stays")
	})

	ItOnOldestAndNewestProfile("finds the objects of every kind that have lost their resource", func(grafana standin.Options) {
		env := Start(grafana)
		resources := maps.Clone(oneOfEveryAlertingKind)
		maps.Copy(resources, map[Ref]string{
			shop: Inline("shop", "A"), Folder("team"): "title: Team",
			{Kind: "GrafanaDatasource", Name: "metrics"}:  "datasource: {name: Metrics, type: prometheus}",
			{Kind: "GrafanaLibraryPanel", Name: "orders"}: `json: '{"title": "Orders", "type": "stat"}'`,
		})
		for ref, spec := range resources {
			env.Apply(ref, spec)
		}
		for ref := range resources {
			env.ExpectReady(ref)
		}
		Expect(env.Org.SaveDashboard(map[string]any{"uid": "theirs", "title": "Theirs"}, "")).To(Succeed())
		env.ExpectReady(env.Apply(Dashboard("given-up"), Inline("given-up", "Given up")+"deletionPolicy: Orphan"))
		env.Delete(Dashboard("given-up"))
		env.ExpectGone(Dashboard("given-up"))
		leftovers := func(more ...string) (found []string) {
			ran := runAgainstGrafana(env, "", flags(env, append(more, "-o", "json")...)...)
			var report struct {
				Leftovers []struct{ Kind, Resource, Owner string }
			}
			Expect(json.Unmarshal([]byte(ran.Out), &report)).To(Succeed(), ran.Err)
			Expect(report.Leftovers).NotTo(BeNil())
			for _, object := range report.Leftovers {
				found = append(found, fmt.Sprint(object))
			}
			return found
		}
		Expect(leftovers()).To(BeEmpty())

		env.StopOperator()
		var want []string
		for _, ref := range slices.Collect(maps.Keys(resources)) {
			if env.ForceDelete(ref); ref != policyRoute("web") {
				want = append(want, fmt.Sprintf("{%s %s/%s %[2]s/main}", ref.Kind, env.Namespace, ref.Name))
			}
		}
		Expect(leftovers()).To(ConsistOf(want))
		Expect(leftovers("-n", "another")).To(BeEmpty())
		expectExit(runAgainstGrafana(env, "", flags(env)...), 0, "In Grafana, with no resource (9)", env.Grafana.URL()+"/d/shop\n")
	})
})
