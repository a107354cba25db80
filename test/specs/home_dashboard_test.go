package specs

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("The home dashboard", Label("managed"), func() {
	It("is set on a managed Grafana once it exists, and again after a wipe", func() {
		s := startManaged()
		s.run("preferences: {homeDashboardUid: shop}")
		Eventually(s.condition).WithArguments(teamGrafana, api.ConditionPreferencesApplied).Should(HavePrefix("False DashboardNotFound"))
		Expect(s.CountRequests("PATCH", preferences)).To(BeZero())
		s.Apply(Dashboard("shop"), Inline("shop", "Shop"))
		Eventually(s.Org.HomeDashboard).Should(Equal("shop"))
		s.Grafana.Wipe()
		Eventually(s.Org.HomeDashboard).Should(Equal("shop"))
	})

	It("is kept on an external Grafana, and cleared when it is no longer declared", func() {
		s, main := &managedEnv{Env: Start(standin.Options{Profile: standin.Grafana11})}, Grafana("main")
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
		s.Patch(main, "spec: {preferences: {homeDashboardUid: shop}}")
		Eventually(s.condition).WithArguments(main, api.ConditionPreferencesApplied).Should(HavePrefix("True"))
		s.ResetRequests()
		Eventually(s.CountRequests).WithArguments("GET", preferences).Should(BeNumerically(">=", 3))
		Expect(s.Writes()).To(BeEmpty())

		Expect(s.Org.DeleteDashboard("shop")).To(Succeed())
		Eventually(s.CountRequests).WithArguments("PATCH", preferences).Should(Equal(1))
		Eventually(s.Org.HomeDashboard).Should(Equal("shop"))
		Expect(s.Org.SetHomeDashboard("")).To(Succeed())
		Eventually(s.Org.HomeDashboard).Should(Equal("shop"))

		s.Patch(main, "spec: {preferences: null}")
		Eventually(s.Org.HomeDashboard).Should(BeEmpty())
	})
})

const preferences = "/api/org/preferences"
