package specs

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A managed Grafana's plugins", Label("managed"), func() {
	It("are gathered from its resources without needless rollouts", func() {
		s := prepareManaged()
		stranger := s.In(s.NewNamespace())
		s.Options.Namespaces = append(s.Options.Namespaces, stranger.Namespace)
		restartWithWaits := func(settle, grace time.Duration) {
			s.Options.Plugins.Settle, s.Options.Plugins.Grace = settle, grace
			s.RestartOperator()
		}
		plugins := func() string { return s.env("GF_PLUGINS_PREINSTALL_SYNC") }
		need := func(name, plugins string) Ref {
			return s.Apply(Dashboard(name), Inline(name, name)+"plugins: "+plugins)
		}

		restartWithWaits(time.Hour, time.Hour)
		stranger.Apply(Dashboard("x"), Inline("x", "X")+"instanceSelector: {}\nallowCrossNamespaceImport: true\nplugins: [{name: unwelcome}]")
		s.Apply(teamGrafana, "plugins: [{name: clock, version: 2.9.0}]")
		s.ExpectFailure(teamGrafana, api.ReasonProgressing, "gathering")
		Expect(s.deployment()).To(BeNil())
		need("a", "[{name: clock, version: 2.10.0}]")
		pie := need("pie", "[{name: pie}]")
		restartWithWaits(100*time.Millisecond, time.Hour)
		Eventually(s.deployment).ShouldNot(BeNil())
		Expect(plugins()).To(Equal("clock@2.10.0,pie"))

		s.startEmpty()
		s.Delete(pie)
		s.ExpectGone(pie)
		s.ExpectReady(need("pie", "[{name: pie}]"))
		need("a", "[]")
		s.Apply(Ref{Kind: "GrafanaDatasource", Name: "db"}, "{datasource: {name: db, type: db}, plugins: [{name: db}]}")
		Eventually(plugins).Should(Equal("clock@2.10.0,db,pie"))
		Expect(s.generation()).To(BeEquivalentTo(2))

		restartWithWaits(0, 200*time.Millisecond)
		Eventually(plugins).Should(Equal("clock@2.9.0,db,pie"))
	})

	It("hide a bundled plugin for as long as it is pinned", func() {
		s := startManaged()
		s.run("{version: 13.2.1, plugins: [{name: grafana-postgresql-datasource, version: 13.0.1}]}")
		Expect(s.env(autoUpdate)).To(Equal("false"))
		Expect(s.pod().Containers[0].VolumeMounts).To(ContainElement(HaveField("MountPath", HaveSuffix("/plugins-bundled/grafana-postgresql-datasource"))))
		s.expectQuiet()

		s.run("version: 12.4.0")
		Expect(s.env(autoUpdate)).To(BeEmpty())
		Expect(s.pod().Volumes).To(HaveLen(4))
	})

	It("don't change a running Grafana 12 whose image has no version tag", func() {
		s := &managedEnv{Env: Prepare(standin.Options{Profile: standin.Grafana12})}
		s.Delete(Grafana("main"))
		s.Options.ServiceDialer, s.Options.Plugins.Settle = s, 0
		s.StartOperator()
		// The user's own setting keeps the variable out of the pod, as the first release did.
		const image = "version: 'example.com/grafana:stable'\n"
		s.run(image + "config: {plugins: {preinstall_auto_update: true}}")
		s.run(image)
		Expect(s.env(autoUpdate)).To(BeEmpty())
	})
})

const autoUpdate = "GF_PLUGINS_PREINSTALL_AUTO_UPDATE"
