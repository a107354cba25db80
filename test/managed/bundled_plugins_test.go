package managed

import (
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const autoUpdate = "GF_PLUGINS_PREINSTALL_AUTO_UPDATE"

func TestAPinnedBundledPluginIsCoveredUntilThePinGoes(t *testing.T) {
	s := start(t)
	s.run("{version: 13.2.1, plugins: [{name: grafana-postgresql-datasource, version: 13.0.1}]}")
	s.Expect(s.env(autoUpdate)).To(Equal("false"))
	s.Expect(s.pod().Containers[0].VolumeMounts).To(ContainElement(HaveField("MountPath", HaveSuffix("/plugins-bundled/grafana-postgresql-datasource"))))
	s.expectQuiet()

	s.run("version: 12.4.0")
	s.Expect(s.env(autoUpdate)).To(BeEmpty())
	s.Expect(s.pod().Volumes).To(HaveLen(4))
}

func TestARunningGrafana12WithoutAVersionTagIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := &site{World: Prepare(t, standin.Options{Profile: standin.Grafana12})}
	s.Delete(Grafana("main"))
	s.Options.ServiceDialer, s.Options.Plugins.Settle = s, 0
	s.StartOperator()
	// The user's own setting keeps the variable out of the pod, as the first release did.
	const image = "version: 'example.com/grafana:stable'\n"
	s.run(image + "config: {plugins: {preinstall_auto_update: true}}")
	s.run(image)
	s.Expect(s.env(autoUpdate)).To(BeEmpty())
}
