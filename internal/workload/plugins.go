package workload

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// pluginsAnnotation, on the Deployment, lists the plugins that its pod installs.
const pluginsAnnotation = "hashboard.dev/plugins"

// pluginText excludes the separators of both install variables, so a name or version cannot add a URL or an entry.
var pluginText = regexp.MustCompile(`^[a-zA-Z0-9._+-]*$`)

// MergePlugins returns each plugin once, sorted by name, in the highest version requested. The latest version is written
// as "" and ranks highest.
func MergePlugins(requests ...[]api.Plugin) []api.Plugin {
	var all []api.Plugin
	for _, plugin := range slices.Concat(requests...) {
		if plugin.Version = strings.TrimPrefix(plugin.Version, "v"); plugin.Version == "latest" {
			plugin.Version = ""
		}
		if plugin.Name != "" && pluginText.MatchString(plugin.Name+plugin.Version) {
			all = append(all, plugin)
		}
	}
	slices.SortFunc(all, func(a, b api.Plugin) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), parseVersion(b.Version).Compare(parseVersion(a.Version)), cmp.Compare(a.Version, b.Version))
	})
	return slices.CompactFunc(all, func(a, b api.Plugin) bool { return a.Name == b.Name })
}

func parseVersion(version string) *semver.Version {
	if version == "" {
		return semver.New(^uint64(0), 0, 0, "", "")
	}
	parsed, _ := semver.NewVersion(version)
	return cmp.Or(parsed, semver.New(0, 0, 0, "", ""))
}

func olderThan(a, b string) bool { return parseVersion(a).LessThan(parseVersion(b)) }

// PluginDelays holds how long a change of plugins waits before it restarts the pod.
type PluginDelays struct {
	// Settle is the quiet time after a change, so that resources applied together cause a single restart.
	Settle time.Duration
	// Grace is how long an unused plugin is kept, because the resource that needed it may be applied again.
	Grace time.Duration
}

// PluginRequests tracks which plugins resources request, and when that last changed. The zero value is ready to use.
type PluginRequests struct {
	wanted []api.Plugin
	// changed is the time of the last change. began is the first of the run of changes that led up to it.
	changed, began time.Time
}

// Observe returns r updated with the plugins that are requested now.
func (r PluginRequests) Observe(wanted []api.Plugin, now time.Time, delays PluginDelays) PluginRequests {
	switch {
	case !r.changed.IsZero() && slices.Equal(wanted, r.wanted):
		return r
	case now.Sub(r.changed) >= delays.Settle:
		return PluginRequests{wanted, now, now}
	}
	return PluginRequests{wanted, now, r.began}
}

// PluginPlan is what to install now.
type PluginPlan struct {
	Plugins []api.Plugin
	// Settling means that more requests may be about to arrive, so the Deployment should not be written yet.
	Settling bool
	// RequeueAfter is the time until the plan changes by itself, or 0 if it will not.
	RequeueAfter time.Duration
}

// Plan decides which plugins to install. deployment is nil if it has not been created yet.
func (r PluginRequests) Plan(deployment *appsv1.Deployment, now time.Time, delays PluginDelays) PluginPlan {
	var installed []api.Plugin
	if deployment != nil {
		_ = json.Unmarshal([]byte(deployment.Annotations[pluginsAnnotation]), &installed) // an invalid list counts as empty
	}
	installed = MergePlugins(installed)
	both := MergePlugins(installed, r.wanted)

	// The second limit keeps a resource that never stops changing from holding up the Deployment.
	settling := min(delays.Settle-now.Sub(r.changed), 5*delays.Settle-now.Sub(r.began))
	if settling > 0 && (deployment == nil || !slices.Equal(both, installed)) {
		return PluginPlan{Plugins: installed, Settling: true, RequeueAfter: settling}
	}
	if grace := delays.Grace - now.Sub(r.changed); grace > 0 && !slices.Equal(both, r.wanted) {
		return PluginPlan{Plugins: both, RequeueAfter: grace}
	}
	return PluginPlan{Plugins: r.wanted}
}

// addPlugins lists the plugins in the variable that Grafana installs them from, after any that an override put there.
func addPlugins(container *corev1ac.ContainerApplyConfiguration, plugins []api.Plugin) error {
	if len(plugins) == 0 {
		return nil
	}
	variable, separator := "GF_PLUGINS_PREINSTALL_SYNC", "@"
	if olderThan(releaseOf(ptr.Deref(container.Image, "")), "12.1") {
		variable, separator = "GF_INSTALL_PLUGINS", " "
	}
	var entries []string
	for _, plugin := range plugins {
		entries = append(entries, strings.TrimSuffix(plugin.Name+separator+plugin.Version, separator))
	}
	list := strings.Join(entries, ",")

	switch i := envIndex(container, variable); {
	case i < 0:
		container.WithEnv(corev1ac.EnvVar().WithName(variable).WithValue(list))
	case container.Env[i].ValueFrom != nil:
		return fault.New(api.ReasonInvalidSpec, "spec.deployment gives %s a valueFrom, so no plugin can be added to it; use spec.plugins", variable)
	default:
		container.Env[i].WithValue(strings.TrimPrefix(ptr.Deref(container.Env[i].Value, "")+","+list, ","))
	}
	return nil
}

var versionTag = regexp.MustCompile(`:v?([0-9]+\.[0-9]+)[^/:]*(@.*)?$`)

// releaseOf returns the major and minor version in an image's tag. Without one it returns "", which ranks as the newest.
func releaseOf(image string) string {
	if tag := versionTag.FindStringSubmatch(image); tag != nil {
		return tag[1]
	}
	return ""
}
