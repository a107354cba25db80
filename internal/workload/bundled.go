package workload

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Grafana 13 ships datasources as plugins in bundledFolder. To update one, Grafana stops the plugin and deletes its
// files. That fails on a read-only root filesystem, and the plugin stays stopped; if the plugin was explicitly
// requested, Grafana exits. The pod is therefore set up so that Grafana never replaces a plugin in the image.
const (
	bundledFolder      = "/usr/share/grafana/data/plugins-bundled"
	autoUpdateVariable = "GF_PLUGINS_PREINSTALL_AUTO_UPDATE"
)

// bundledSince maps each datasource that was built into Grafana 12 to the first release that may ship it as a
// plugin. Earlier releases refuse to install any version of that datasource.
var bundledSince = map[string]string{
	"elasticsearch": "13.0", "zipkin": "13.1",

	"cloudwatch": "13.2", "grafana-azure-monitor-datasource": "13.2", "grafana-postgresql-datasource": "13.2",
	"grafana-pyroscope-datasource": "13.2", "graphite": "13.2", "influxdb": "13.2", "jaeger": "13.2", "loki": "13.2", "mssql": "13.2",
	"mysql": "13.2", "opentsdb": "13.2", "parca": "13.2", "prometheus": "13.2", "stackdriver": "13.2", "tempo": "13.2",
}

// keepBundledPlugins stops Grafana from replacing bundled plugins that are read-only, and returns the plugins to
// install. Pods without such plugins are not changed, because any change restarts a pod.
func keepBundledPlugins(g *api.Grafana, in Inputs, spec *appsv1ac.DeploymentSpecApplyConfiguration) []api.Plugin {
	container := grafanaContainer(spec)
	image := ptr.Deref(container.Image, "")
	release := cmp.Or(releaseOf(image), reportedRelease(g, in.Running, image))
	if olderThan(release, "13.0") || !bundleIsReadOnly(g, in, container) {
		return in.Plugins
	}
	if disabled, _ := strconv.ParseBool(setting(g, in, "plugins", "preinstall_disabled")); disabled {
		return in.Plugins
	}
	// Before 13.2 only Elasticsearch and Zipkin are bundled, so the setting is not worth a restart.
	postponed := in.postponeAutoUpdate && olderThan(release, "13.2")
	if !postponed && setting(g, in, "plugins", "preinstall_auto_update") == "" && envIndex(container, autoUpdateVariable) < 0 {
		container.WithEnv(corev1ac.EnvVar().WithName(autoUpdateVariable).WithValue("false"))
	}

	plugins := slices.Clone(in.Plugins)
	for i, plugin := range plugins {
		folder := path.Join(bundledFolder, plugin.Name)
		switch since, inImage := bundledSince[plugin.Name]; {
		case !inImage || plugin.Version == "" || mounts(container, folder):
		case olderThan(release, since):
			plugins[i].Version = ""
		default:
			// An empty volume hides the image's copy, so Grafana installs this version like any other plugin.
			volume := "bundled-" + plugin.Name
			spec.Template.Spec.WithVolumes(emptyDir(volume))
			container.WithVolumeMounts(corev1ac.VolumeMount().WithName(volume).WithMountPath(folder))
		}
	}
	return plugins
}

// reportedRelease guesses the release of an image whose tag is not a version. It returns "", which ranks as the
// newest, unless the image already runs with automatic updates on and has reported a release before 13. Updates
// that have been turned off stay off, so that learning the version does not restart the pod.
func reportedRelease(g *api.Grafana, running *appsv1.Deployment, image string) string {
	if running == nil || !slices.ContainsFunc(running.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == containerName && c.Image == image &&
			!slices.ContainsFunc(c.Env, func(env corev1.EnvVar) bool { return env.Name == autoUpdateVariable })
	}) {
		return ""
	}
	if release := releaseOf(":" + g.Status.Version); olderThan(release, "13.0") {
		return release
	}
	return ""
}

// bundleIsReadOnly reports whether the container has bundled plugins that Grafana cannot write to. Slim images have
// none, and the user may have made the folder writable or moved it.
func bundleIsReadOnly(g *api.Grafana, in Inputs, container *corev1ac.ContainerApplyConfiguration) bool {
	tag := versionTag.FindString(ptr.Deref(container.Image, ""))
	security := container.SecurityContext
	return security != nil && ptr.Deref(security.ReadOnlyRootFilesystem, false) &&
		!strings.Contains(tag, "-slim") && !mounts(container, bundledFolder) && !mounts(container, path.Dir(bundledFolder)) &&
		path.Clean(cmp.Or(setting(g, in, "paths", "bundled_plugins"), bundledFolder)) == bundledFolder
}

func mounts(container *corev1ac.ContainerApplyConfiguration, folder string) bool {
	return slices.ContainsFunc(container.VolumeMounts, func(mount corev1ac.VolumeMountApplyConfiguration) bool {
		return path.Clean(ptr.Deref(mount.MountPath, "")) == folder
	})
}

func envIndex(container *corev1ac.ContainerApplyConfiguration, name string) int {
	return slices.IndexFunc(container.Env, func(env corev1ac.EnvVarApplyConfiguration) bool { return ptr.Deref(env.Name, "") == name })
}
