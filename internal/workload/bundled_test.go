package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
)

var noAutoUpdate = corev1.EnvVar{Name: "GF_PLUGINS_PREINSTALL_AUTO_UPDATE", Value: "false"}

func containerOverride(fields string) string {
	return pod("containers: [{name: grafana, " + fields + "}]")
}

func TestGrafana13UpdatesNoPluginInItsImage(t *testing.T) {
	for _, spec := range []string{
		"{}", "version: 13.0.1", "version: 13.2.2-distroless", "version: 14.0.0", "version: latest",
		"version: 12.3.0\n" + containerOverride("image: 'mirror/grafana:13.2.0@sha256:0123'"),
	} {
		deployment, _ := built(t, spec, Inputs{})
		NewWithT(t).Expect(deployment.Spec.Template.Spec.Containers[0].Env).To(ContainElement(noAutoUpdate), spec)
	}
}

func TestABundledPluginCanBeAskedFor(t *testing.T) {
	plugins := []api.Plugin{{Name: "clock", Version: "1.0.0"}, {Name: "elasticsearch", Version: "12.5.0"}, {Name: "loki"}, {Name: "prometheus", Version: "13.1.0"}}
	for version, want := range map[string]struct {
		list    string
		covered []string
	}{
		"13.1.3": {"clock@1.0.0,elasticsearch@12.5.0,loki,prometheus", []string{"elasticsearch"}},
		"13.2.0": {"clock@1.0.0,elasticsearch@12.5.0,loki,prometheus@13.1.0", []string{"elasticsearch", "prometheus"}},
	} {
		g := NewWithT(t)
		deployment, _ := built(t, "version: "+version, Inputs{Plugins: plugins})
		spec := deployment.Spec.Template.Spec
		g.Expect(spec.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "GF_PLUGINS_PREINSTALL_SYNC", Value: want.list}))
		g.Expect(spec.Containers[0].VolumeMounts).To(HaveLen(4 + len(want.covered)))
		for _, name := range want.covered {
			g.Expect(spec.Containers[0].VolumeMounts).To(ContainElement(corev1.VolumeMount{Name: "bundled-" + name, MountPath: "/usr/share/grafana/data/plugins-bundled/" + name}))
			g.Expect(spec.Volumes).To(ContainElement(And(HaveField("Name", "bundled-"+name), HaveField("EmptyDir", Not(BeNil())))))
		}
		// The operator compares the annotation with the requested plugins, so it keeps the requested versions.
		g.Expect(deployment.Annotations[pluginsAnnotation]).To(BeEquivalentTo(encode(plugins)))
	}
}

// Each digest covers the whole Deployment, and is the value that the first release computed.
func TestAPodWithoutReadOnlyBundledPluginsIsUnchanged(t *testing.T) {
	pinned := []api.Plugin{{Name: "elasticsearch", Version: "12.5.0"}}
	fromConfigMap := Sources{{Kind: "ConfigMap", Name: "env"}: {noAutoUpdate.Name: []byte("true")}}
	for name, test := range map[string]struct {
		spec   string
		in     Inputs
		digest string
	}{
		"11":       {"version: 11.6.0", Inputs{Plugins: pinned}, "e27f079f113e44ee"},
		"12":       {"version: 12.4.3", Inputs{Plugins: pinned}, "513632a06e1278d3"},
		"override": {containerOverride("image: 'mirror/grafana:12.0.0'"), Inputs{}, "784ae28e2c576f30"},
		"slim":     {"version: 13.2.2-slim", Inputs{Plugins: pinned}, "b7794efcf1fc8040"},
		"writable": {containerOverride("securityContext: {readOnlyRootFilesystem: false}"), Inputs{Plugins: pinned}, "3304b6ef46153620"},
		"covered":  {containerOverride("volumeMounts: [{name: own, mountPath: /usr/share/grafana/data/plugins-bundled/}]"), Inputs{Plugins: pinned}, "42f1ceaa66c1750e"},
		"moved":    {"{}", Inputs{Plugins: pinned, Config: Config{"paths": {"bundled_plugins": "/var/lib/grafana/bundled"}}}, "687f8909b3631504"},
		"disabled": {"{}", Inputs{Plugins: pinned, Config: Config{"plugins": {"preinstall_disabled": "true"}}}, "d84d19cab80825eb"},
		"config":   {"{}", Inputs{Config: Config{"plugins": {"preinstall_auto_update": "false"}}}, "1e5ce69e207c0004"},
		"env":      {containerOverride("env: [{name: GF_PLUGINS_PREINSTALL_AUTO_UPDATE, value: 'false'}]"), Inputs{}, "225e9b06ade246b1"},
		"envFrom":  {containerOverride("envFrom: [{configMapRef: {name: env}}]"), Inputs{Sources: fromConfigMap}, "0f6b46060a4d9edb"},
	} {
		t.Run(name, func(t *testing.T) {
			deployment, _ := built(t, test.spec, test.in)
			NewWithT(t).Expect(deployment.Annotations[digestAnnotation]).To(HavePrefix(test.digest))
		})
	}
}

// The digests are those of the first release's Deployments.
func TestAutoUpdateIsTurnedOffWithTheNextRestartBefore132(t *testing.T) {
	g := NewWithT(t)
	env := func(spec, digest string) []corev1.EnvVar {
		running := &appsv1.Deployment{}
		running.Annotations = map[string]string{digestAnnotation: digest}
		deployment, _ := built(t, spec, Inputs{Running: running})
		return deployment.Spec.Template.Spec.Containers[0].Env
	}
	const on131, on132 = "e93b254b693697a1de8479fc16a78ca7f3788a8d07d9c5988e5e04ec7d7898d3", "99a9c63ba296ec2619ad2b1ad545f4dc3882f6a5c44b19369c103f950474fb15"
	g.Expect(env("version: 13.1.3", on131)).NotTo(ContainElement(noAutoUpdate))
	g.Expect(env("version: 13.1.4", on131)).To(ContainElement(noAutoUpdate))
	g.Expect(env("version: 13.2.0", on132)).To(ContainElement(noAutoUpdate))
}

func TestAnImageWithoutAVersionTagUsesTheReportedVersion(t *testing.T) {
	g := NewWithT(t)
	next := func(running *appsv1.Deployment, image, reported string) *appsv1.Deployment {
		resource := grafana(t, "version: '"+image+"'")
		resource.Status.Version = reported
		objects, err := Build(resource, Inputs{Running: running})
		g.Expect(err).NotTo(HaveOccurred())
		var deployment appsv1.Deployment
		g.Expect(yaml.Unmarshal(encode(objects.Deployment), &deployment)).To(Succeed())
		return &deployment
	}
	env := func(d *appsv1.Deployment) []corev1.EnvVar { return d.Spec.Template.Spec.Containers[0].Env }
	old := next(nil, "own/grafana:12.0.0", "")
	old.Spec.Template.Spec.Containers[0].Image = "own/grafana:stable"

	g.Expect(next(old, "own/grafana:stable", "12.4.1+security-01").Spec).To(Equal(old.Spec))
	g.Expect(env(next(old, "own/grafana:stable", "13.2.0"))).To(ContainElement(noAutoUpdate))
	g.Expect(env(next(old, "own/grafana:stable", ""))).To(ContainElement(noAutoUpdate))
	changed := next(old, "own/grafana:next", "12.4.1")
	g.Expect(env(changed)).To(ContainElement(noAutoUpdate))
	g.Expect(next(changed, "own/grafana:next", "12.4.1").Spec).To(Equal(changed.Spec))
}
