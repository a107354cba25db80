package specs

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A removal that is waiting for a worker", Label("removal"), func() {
	It("is held if another resource for the same Grafana turns on removalGuard", func() {
		env := Prepare(latest)
		admins := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, admins.Namespace)
		var dashboards []Ref
		for n := range 6 {
			dashboards = append(dashboards, Dashboard(fmt.Sprint("d", n)))
		}
		freeWorker := queueRemovals(env, dashboards...)

		admins.Connect("guard", env.Grafana)
		guard := Ref{Kind: "Grafana", Name: "guard"}
		admins.Patch(guard, "spec: {removalGuard: true}")
		admins.ExpectReady(guard)
		freeWorker()
		Consistently(env.Org.Dashboards).Should(HaveLen(6))
	})
})

// queueRemovals syncs dashboards, and deletes them while the operator's only worker is stuck on a request.
func queueRemovals(env *Env, dashboards ...Ref) (freeWorker func()) {
	GinkgoHelper()
	env.Options.Workers = 1
	env.StartOperator()
	for _, dashboard := range dashboards {
		env.ExpectReady(env.Apply(dashboard, Inline(dashboard.Name, dashboard.Name)))
	}
	unblock := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: "/api/datasources", Hang: true})
	slow := env.Apply(Ref{Kind: "GrafanaDatasource", Name: "slow"}, "datasource: {type: loki}")
	Eventually(env.JSONPath).WithArguments(slow, "{.metadata.finalizers}").ShouldNot(BeEmpty())

	for _, dashboard := range dashboards {
		env.Delete(dashboard)
	}
	Consistently(env.Org.Dashboards).Should(HaveLen(len(dashboards)), "the worker should be stuck")
	return func() {
		GinkgoHelper()
		unblock()
		env.ExpectReady(slow)
	}
}
