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

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// pluginsAnnotation, on the Deployment, lists the plugins that its pod installs.
const pluginsAnnotation = "hashboard.dev/plugins"

// No separator of either variable, so that a name or version can't carry a URL or another entry.
var pluginText = regexp.MustCompile(`^[a-zA-Z0-9._+-]*$`)

// Highest returns each plugin once, by name, in the highest version asked for. Latest is "", and beats all.
func Highest(requests ...[]api.Plugin) []api.Plugin {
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
		return cmp.Or(cmp.Compare(a.Name, b.Name), rank(b.Version).Compare(rank(a.Version)), cmp.Compare(a.Version, b.Version))
	})
	return slices.CompactFunc(all, func(a, b api.Plugin) bool { return a.Name == b.Name })
}

func rank(version string) *semver.Version {
	if version == "" {
		return semver.New(^uint64(0), 0, 0, "", "")
	}
	parsed, _ := semver.NewVersion(version)
	return cmp.Or(parsed, semver.New(0, 0, 0, "", ""))
}

// Patience is how long a change of plugins waits before it rolls the pod.
type Patience struct {
	// Settle lets resources that are applied together cause one roll.
	Settle time.Duration
	// Grace keeps a plugin that nobody needs, since the resource that did may be on its way back.
	Grace time.Duration
}

// Demand is the plugins that resources ask for, and since when. The zero value has seen nothing.
type Demand struct {
	wanted []api.Plugin
	// changed is the last change, and began the first of its burst.
	changed, began time.Time
}

// Observe returns the demand after a look at the resources.
func (d Demand) Observe(wanted []api.Plugin, now time.Time, patience Patience) Demand {
	switch {
	case !d.changed.IsZero() && slices.Equal(wanted, d.wanted):
		return d
	case now.Sub(d.changed) >= patience.Settle:
		return Demand{wanted, now, now}
	}
	return Demand{wanted, now, d.began}
}

// PluginPlan is what to install now.
type PluginPlan struct {
	Plugins []api.Plugin
	// Settling means that more may be about to arrive, so the Deployment should wait.
	Settling bool
	// Again is how soon the plan changes by itself, or 0.
	Again time.Duration
}

// Plan decides for a Deployment, which is nil before the first one.
func (d Demand) Plan(deployment *appsv1.Deployment, now time.Time, patience Patience) PluginPlan {
	var installed []api.Plugin
	if deployment != nil {
		_ = json.Unmarshal([]byte(deployment.Annotations[pluginsAnnotation]), &installed) // a mangled list is an empty one
	}
	installed = Highest(installed)
	both := Highest(installed, d.wanted)

	// The second limit keeps a resource that never stops changing from holding up the Deployment.
	settling := min(patience.Settle-now.Sub(d.changed), 5*patience.Settle-now.Sub(d.began))
	if settling > 0 && (deployment == nil || !slices.Equal(both, installed)) {
		return PluginPlan{Plugins: installed, Settling: true, Again: settling}
	}
	if grace := patience.Grace - now.Sub(d.changed); grace > 0 && !slices.Equal(both, d.wanted) {
		return PluginPlan{Plugins: both, Again: grace}
	}
	return PluginPlan{Plugins: d.wanted}
}

// install adds the plugins to any that an override lists in the same variable.
func install(container *corev1ac.ContainerApplyConfiguration, plugins []api.Plugin) error {
	if len(plugins) == 0 {
		return nil
	}
	variable, separator := "GF_PLUGINS_PREINSTALL_SYNC", "@"
	if rank(releaseOf(text(container.Image))).LessThan(rank("12.1")) {
		variable, separator = "GF_INSTALL_PLUGINS", " "
	}
	var entries []string
	for _, plugin := range plugins {
		entries = append(entries, strings.TrimSuffix(plugin.Name+separator+plugin.Version, separator))
	}
	list := strings.Join(entries, ",")

	switch i := slices.IndexFunc(container.Env, func(env corev1ac.EnvVarApplyConfiguration) bool { return text(env.Name) == variable }); {
	case i < 0:
		container.WithEnv(corev1ac.EnvVar().WithName(variable).WithValue(list))
	case container.Env[i].ValueFrom != nil:
		return fault.New(api.ReasonInvalidSpec, "spec.deployment gives %s a valueFrom, so no plugin can be added to it; use spec.plugins", variable)
	default:
		container.Env[i].WithValue(strings.TrimPrefix(text(container.Env[i].Value)+","+list, ","))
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
