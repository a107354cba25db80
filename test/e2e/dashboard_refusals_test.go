package e2e

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestARefusedRefreshSaysWhatToSet(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.GrafanaCloud})
	w.ExpectFailure(w.Apply(shop, Inline("shop", "A")+"values: {refresh: 5s}"), "Rejected", "too low", "min_refresh_interval", "values: {refresh: 1m}")
	w.ExpectFailure(w.Apply(shop, Inline("shop", "A")+"values: {refresh: often}"), "Rejected", "often", "values: {refresh: 1m}")
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")+"values: {refresh: 1m}"))

	const remedy = "values: {timeSettings: {autoRefresh: 1m}}"
	w.ExpectFailure(w.Apply(shop, inline(v2Resource("A"))+strings.Replace(remedy, "1m", "1s", 1)), "Rejected", remedy)
	w.ExpectReady(w.Apply(shop, inline(v2Resource("A"))+remedy))
}

func TestADashboardThatWasEditedSinceItsFileReleasedItIsNotTakenOver(t *testing.T) {
	// Here the release makes no version, so the edit makes the one that a release would on Grafana 12.
	w := New(t, standin.Options{Profile: standin.Grafana11})
	handmade(w, "shop", "From a file", "")
	w.Expect(w.Org.SetProvisioned("shop", true)).To(Succeed())
	w.ExpectFailure(w.Apply(shop, Inline("shop", "Ours")), "Provisioned")
	w.StopOperator()
	w.Expect(w.Org.SetProvisioned("shop", false)).To(Succeed())
	retitleShop(w, "Edited")
	w.StartOperator()
	w.ExpectFailure(shop, "NotOwned")
}

func TestAnotherToolsDashboardIsTakenOverOnceReleased(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		manager standin.Manager
		content string
	}{
		"Terraform": {standin.Manager{Kind: "terraform", ID: "infra"}, Inline("shop", "Ours")},
		"kubectl":   {standin.Manager{Kind: "kubectl", ID: "cli"}, inline(v2Resource("Ours"))},
		"Git Sync":  {standin.Manager{Kind: "repo", ID: "dashboards", AllowsEdits: true}, inline(v2Resource("Ours"))},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t, latest)
			handmade(w, "shop", "Theirs", "")
			w.Expect(w.Org.SetManager("shop", test.manager)).To(Succeed())
			w.ExpectFailure(w.Apply(shop, test.content+"adopt: true"), "Provisioned", name, "grafana.app/managerId")
			w.Expect(w.Grafana.Requests()).To(HaveEach(HaveField("Method", "GET")))
			w.Expect(w.Org.SetManager("shop", standin.Manager{})).To(Succeed())
			w.ExpectTitle("shop", "Ours")
		})
	}
}

func TestADashboardWhoseToolAllowsEditsCanBeAdopted(t *testing.T) {
	w := New(t, latest)
	handmade(w, "shop", "Theirs", "")
	w.Expect(w.Org.SetManager("shop", standin.Manager{Kind: "kubectl", ID: "cli"})).To(Succeed())
	w.ExpectFailure(w.Apply(shop, Inline("shop", "Ours")), "Provisioned")
	w.Expect(w.Org.SetManager("shop", standin.Manager{Kind: "kubectl", ID: "cli", AllowsEdits: true})).To(Succeed())
	w.ExpectFailure(shop, "NotOwned")
	w.ExpectReady(w.Apply(shop, Inline("shop", "Ours")+"adopt: true"))
}

// Grafana would pass the delete on to the repository.
func TestOurDashboardThatGitSyncHasTakenIsNeitherSavedNorDeleted(t *testing.T) {
	w := New(t, latest)
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
	unaware := w.Apply(Dashboard("unaware"), Inline("unaware", "Unaware"))
	w.ExpectReady(unaware)
	for _, uid := range []string{"shop", "unaware"} {
		w.Expect(w.Org.SetManager(uid, standin.Manager{Kind: "repo", ID: "dashboards"})).To(Succeed())
	}
	w.ExpectFailure(w.Apply(shop, Inline("shop", "B")), "Provisioned", "Git Sync")
	w.Delete(shop)
	w.Delete(unaware)
	w.ExpectGone(shop)
	w.ExpectGone(unaware)
	w.Expect(w.Org.Dashboards()).To(ConsistOf(HaveField("Title", "A"), HaveField("Title", "Unaware")))
}

func TestOurV2DashboardThatTerraformHasTakenIsNotDeleted(t *testing.T) {
	w := New(t, latest)
	w.ExpectReady(w.Apply(shop, inline(v2Resource("A"))))
	w.Expect(w.Org.SetManager("shop", standin.Manager{Kind: "terraform", ID: "infra"})).To(Succeed())
	w.Delete(shop)
	w.ExpectGone(shop)
	w.Expect(w.Org.Dashboards()).To(HaveLen(1))
}
