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

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Grafana 13 ships datasources as plugins in this folder. To update one, it stops the plugin and deletes
// its files. On a read-only root that fails, and the plugin stays stopped; if the plugin was asked
// for, Grafana exits. So Grafana must never have reason to replace a plugin in the image.
const (
	bundledFolder      = "/usr/share/grafana/data/plugins-bundled"
	autoUpdateVariable = "GF_PLUGINS_PREINSTALL_AUTO_UPDATE"
)

// bundledSince holds the datasources that were part of Grafana 12, and the first release that may have each
// as a plugin. Before that release, Grafana refuses to install any version of it.
var bundledSince = map[string]string{
	"elasticsearch": "13.0", "zipkin": "13.1",

	"cloudwatch": "13.2", "grafana-azure-monitor-datasource": "13.2", "grafana-postgresql-datasource": "13.2",
	"grafana-pyroscope-datasource": "13.2", "graphite": "13.2", "influxdb": "13.2", "jaeger": "13.2", "loki": "13.2", "mssql": "13.2",
	"mysql": "13.2", "opentsdb": "13.2", "parca": "13.2", "prometheus": "13.2", "stackdriver": "13.2", "tempo": "13.2",
}

// keepBundledPlugins changes a pod whose bundled plugins are read-only so that it keeps them, and returns
// the plugins to install. It leaves every other pod as it is, because any change restarts it.
func keepBundledPlugins(g *api.Grafana, in Inputs, spec *appsv1ac.DeploymentSpecApplyConfiguration) []api.Plugin {
	container := grafanaContainer(spec)
	image := text(container.Image)
	release := cmp.Or(releaseOf(image), reportedRelease(g, in.Running, image))
	if rank(release).LessThan(rank("13.0")) || !bundleIsReadOnly(g, in, container) {
		return in.Plugins
	}
	if disabled, _ := strconv.ParseBool(setting(g, in, "plugins", "preinstall_disabled")); disabled {
		return in.Plugins
	}
	// Before 13.2 only Elasticsearch and Zipkin are at stake.
	postponed := in.postponing && rank(release).LessThan(rank("13.2"))
	if !postponed && setting(g, in, "plugins", "preinstall_auto_update") == "" && !hasVariable(container, autoUpdateVariable) {
		container.WithEnv(corev1ac.EnvVar().WithName(autoUpdateVariable).WithValue("false"))
	}

	plugins := slices.Clone(in.Plugins)
	for i, plugin := range plugins {
		folder := path.Join(bundledFolder, plugin.Name)
		switch since, inImage := bundledSince[plugin.Name]; {
		case !inImage || plugin.Version == "" || mounts(container, folder):
		case rank(release).LessThan(rank(since)):
			plugins[i].Version = ""
		default:
			// With the image's copy covered, Grafana installs this version like any other plugin.
			volume := "bundled-" + plugin.Name
			spec.Template.Spec.WithVolumes(corev1ac.Volume().WithName(volume).WithEmptyDir(corev1ac.EmptyDirVolumeSource()))
			container.WithVolumeMounts(corev1ac.VolumeMount().WithName(volume).WithMountPath(folder))
		}
	}
	return plugins
}

// reportedRelease is for an image whose tag is no version. It is "", which counts as the newest, unless the image
// already runs with automatic updates and has reported a release before 13. Once they are off they stay off,
// so that learning the version restarts no pod.
func reportedRelease(g *api.Grafana, running *appsv1.Deployment, image string) string {
	if running == nil || !slices.ContainsFunc(running.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == containerName && c.Image == image &&
			!slices.ContainsFunc(c.Env, func(env corev1.EnvVar) bool { return env.Name == autoUpdateVariable })
	}) {
		return ""
	}
	if release := releaseOf(":" + g.Status.Version); rank(release).LessThan(rank("13.0")) {
		return release
	}
	return ""
}

// bundleIsReadOnly is false for an image without a bundle, and where the user has made it writable or moved it.
func bundleIsReadOnly(g *api.Grafana, in Inputs, container *corev1ac.ContainerApplyConfiguration) bool {
	tag := versionTag.FindString(text(container.Image))
	security := container.SecurityContext
	return security != nil && security.ReadOnlyRootFilesystem != nil && *security.ReadOnlyRootFilesystem &&
		!strings.Contains(tag, "-slim") && !mounts(container, bundledFolder) && !mounts(container, path.Dir(bundledFolder)) &&
		path.Clean(cmp.Or(setting(g, in, "paths", "bundled_plugins"), bundledFolder)) == bundledFolder
}

func mounts(container *corev1ac.ContainerApplyConfiguration, folder string) bool {
	return slices.ContainsFunc(container.VolumeMounts, func(mount corev1ac.VolumeMountApplyConfiguration) bool {
		return path.Clean(text(mount.MountPath)) == folder
	})
}

func hasVariable(container *corev1ac.ContainerApplyConfiguration, name string) bool {
	return slices.ContainsFunc(container.Env, func(env corev1ac.EnvVarApplyConfiguration) bool { return text(env.Name) == name })
}
