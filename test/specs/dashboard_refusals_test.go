package specs

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A dashboard that Grafana refuses", Label("dashboards"), func() {
	It("has a status that says which refresh interval to set", func() {
		env := Start(standin.Options{Profile: standin.GrafanaCloud})
		env.ExpectFailure(env.Apply(shop, Inline("shop", "A")+"values: {refresh: 5s}"), "Rejected", "too low", "min_refresh_interval", "values: {refresh: 1m}")
		env.ExpectFailure(env.Apply(shop, Inline("shop", "A")+"values: {refresh: often}"), "Rejected", "often", "values: {refresh: 1m}")
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")+"values: {refresh: 1m}"))

		const remedy = "values: {timeSettings: {autoRefresh: 1m}}"
		env.ExpectFailure(env.Apply(shop, inline(v2Resource("A"))+strings.Replace(remedy, "1m", "1s", 1)), "Rejected", remedy)
		env.ExpectReady(env.Apply(shop, inline(v2Resource("A"))+remedy))
	})
})

var _ = Describe("A dashboard that another tool manages", Label("ownership"), func() {
	It("is not taken over if someone edited it after its provisioning file released it", func() {
		// Here the release makes no version, so the edit makes the one that a release would on Grafana 12.
		env := Start(standin.Options{Profile: standin.Grafana11})
		saveByHand(env, "shop", "From a file", "")
		Expect(env.Org.SetProvisioned("shop", true)).To(Succeed())
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Ours")), "Provisioned")
		env.StopOperator()
		Expect(env.Org.SetProvisioned("shop", false)).To(Succeed())
		retitleShop(env, "Edited")
		env.StartOperator()
		env.ExpectFailure(shop, "NotOwned")
	})

	Describe("is taken over once the tool releases it", func() {
		for name, test := range map[string]struct {
			manager standin.Manager
			content string
		}{
			"Terraform": {standin.Manager{Kind: "terraform", ID: "infra"}, Inline("shop", "Ours")},
			"kubectl":   {standin.Manager{Kind: "kubectl", ID: "cli"}, inline(v2Resource("Ours"))},
			"Git Sync":  {standin.Manager{Kind: "repo", ID: "dashboards", AllowsEdits: true}, inline(v2Resource("Ours"))},
		} {
			It("from "+name, func() {
				env := Start(latest)
				saveByHand(env, "shop", "Theirs", "")
				Expect(env.Org.SetManager("shop", test.manager)).To(Succeed())
				env.ExpectFailure(env.Apply(shop, test.content+"adopt: true"), "Provisioned", name, "grafana.app/managerId")
				Expect(env.Grafana.Requests()).To(HaveEach(HaveField("Method", "GET")))
				Expect(env.Org.SetManager("shop", standin.Manager{})).To(Succeed())
				env.ExpectTitle("shop", "Ours")
			})
		}
	})

	It("can be adopted if the tool allows edits", func() {
		env := Start(latest)
		saveByHand(env, "shop", "Theirs", "")
		Expect(env.Org.SetManager("shop", standin.Manager{Kind: "kubectl", ID: "cli"})).To(Succeed())
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Ours")), "Provisioned")
		Expect(env.Org.SetManager("shop", standin.Manager{Kind: "kubectl", ID: "cli", AllowsEdits: true})).To(Succeed())
		env.ExpectFailure(shop, "NotOwned")
		env.ExpectReady(env.Apply(shop, Inline("shop", "Ours")+"adopt: true"))
	})

	// Grafana would pass the delete on to the repository.
	It("is neither saved nor deleted after Git Sync has taken it from us", func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
		unaware := env.Apply(Dashboard("unaware"), Inline("unaware", "Unaware"))
		env.ExpectReady(unaware)
		for _, uid := range []string{"shop", "unaware"} {
			Expect(env.Org.SetManager(uid, standin.Manager{Kind: "repo", ID: "dashboards"})).To(Succeed())
		}
		env.ExpectFailure(env.Apply(shop, Inline("shop", "B")), "Provisioned", "Git Sync")
		env.Delete(shop)
		env.Delete(unaware)
		env.ExpectGone(shop)
		env.ExpectGone(unaware)
		Expect(env.Org.Dashboards()).To(ConsistOf(HaveField("Title", "A"), HaveField("Title", "Unaware")))
	})

	It("is not deleted after Terraform has taken it from us as v2", func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(shop, inline(v2Resource("A"))))
		Expect(env.Org.SetManager("shop", standin.Manager{Kind: "terraform", ID: "infra"})).To(Succeed())
		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(env.Org.Dashboards()).To(HaveLen(1))
	})
})
