package managed

import (
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const preferences = "/api/org/preferences"

func TestTheHomeDashboardOfAManagedGrafana(t *testing.T) {
	s := start(t)
	s.run("preferences: {homeDashboardUid: shop}")
	s.Eventually(s.condition).WithArguments(team, api.ConditionPreferencesApplied).Should(HavePrefix("False DashboardNotFound"))
	s.Expect(s.Requested("PATCH", preferences)).To(BeZero())
	s.Apply(Dashboard("shop"), Inline("shop", "Shop"))
	s.Eventually(s.Org.HomeDashboard).Should(Equal("shop"))
	s.Grafana.Wipe()
	s.Eventually(s.Org.HomeDashboard).Should(Equal("shop"))
}

func TestTheHomeDashboardOfAnExternalGrafana(t *testing.T) {
	s, main := &site{World: New(t, standin.Options{Profile: standin.Grafana11})}, Grafana("main")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
	s.Patch(main, "spec: {preferences: {homeDashboardUid: shop}}")
	s.Eventually(s.condition).WithArguments(main, api.ConditionPreferencesApplied).Should(HavePrefix("True"))
	s.ResetRequests()
	s.Eventually(s.Requested).WithArguments("GET", preferences).Should(BeNumerically(">=", 3))
	s.Expect(s.Writes()).To(BeEmpty())

	s.Expect(s.Org.DeleteDashboard("shop")).To(Succeed())
	s.Eventually(s.Requested).WithArguments("PATCH", preferences).Should(Equal(1))
	s.Eventually(s.Org.HomeDashboard).Should(Equal("shop"))
	s.Expect(s.Org.SetHomeDashboard("")).To(Succeed())
	s.Eventually(s.Org.HomeDashboard).Should(Equal("shop"))

	s.Patch(main, "spec: {preferences: null}")
	s.Eventually(s.Org.HomeDashboard).Should(BeEmpty())
}
