package migrate

import (
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

const (
	podPath    = "deployment.spec.template.spec"
	dataVolume = "grafana-data"
	// oldUser is who v5 ran Grafana as, outside OpenShift.
	oldUser = int64(10001)
)

// container returns the override of Grafana's container, which it adds if there is none.
func (c *conversion) container() tree {
	if named(c.spec, podPath+".containers", "grafana") == nil {
		add(c.spec, podPath+".containers", tree{"name": "grafana"})
	}
	return named(c.spec, podPath+".containers", "grafana")
}

// keepUser keeps the pod's security context where ours would lock Grafana out of its own files.
func (c *conversion) keepUser() {
	disabled := take(c.spec, "disableDefaultSecurityContext")
	if disabled == "Pod" || disabled == "All" {
		set(c.spec, podPath+".securityContext.$patch", "replace")
	}
	persistent := slices.ContainsFunc(children(c.spec, podPath+".volumes"), func(volume tree) bool {
		return volume["persistentVolumeClaim"] != nil || volume["name"] == dataVolume && volume["emptyDir"] == nil
	})
	switch {
	case disabled == "Container" || disabled == "All":
		set(c.container(), "securityContext.$patch", "replace")
	case c.spec["route"] != nil:
		// A Route means OpenShift, which chooses the user itself.
		set(c.spec, podPath+".securityContext.$patch", "replace")
	case persistent:
		for _, field := range []string{"securityContext.runAsUser", "securityContext.runAsGroup"} {
			if get(c.container(), field) == nil {
				set(c.container(), field, oldUser)
				c.note("the container still runs as %d, who owns the files on its volume; on OpenShift, remove runAsUser and runAsGroup", oldUser)
			}
		}
	}
}

// managed does what the workloads of both versions need.
func (c *conversion) managed(ownLogin bool) {
	c.keepLogin(ownLogin)
	c.keepSettings()
	c.checkDatabase()
	if blank(c.spec["version"]) && blank(named(c.spec, podPath+".containers", "grafana")["image"]) {
		c.note("it names no version, so Hashboard's default will run and upgrade the database for good; set spec.version, or back the database up")
	}
	hasSidecar := slices.ContainsFunc(children(c.spec, podPath+".containers"), func(container tree) bool { return container["name"] != "grafana" })
	if token := "serviceAccount.automountServiceAccountToken"; hasSidecar && get(c.spec, token) == nil {
		set(c.spec, token, true) // it was the default, and proxies and sidecars rely on it
	}
}

// keepSettings keeps what Grafana read: the old operator wrote values into the ini unquoted, and ours stay text.
func (c *conversion) keepSettings() {
	config, usesPodIP := child(c.spec, "config"), false
	for _, section := range keys(config) {
		settings, _ := config[section].(tree)
		for _, key := range keys(settings) {
			value, isText := settings[key].(string)
			// The login reached Grafana through the environment.
			if !isText || section == "security" && (key == "admin_user" || key == "admin_password") {
				continue
			}
			usesPodIP = usesPodIP || strings.Contains(value, "{POD_IP}")
			file, err := ini.Load([]byte("key = " + value))
			if err != nil || len(file.Sections()) > 1 || len(file.Section("").Keys()) != 1 || strings.Contains(file.Section("").Key("key").Value(), "\n") {
				c.note("spec.config.%s.%s has to be corrected by hand: it must be one line", section, key)
			} else if settings[key] = file.Section("").Key("key").Value(); settings[key] != strings.TrimSpace(value) {
				c.note("spec.config.%s.%s is now what Grafana read, without its ini quotes or comment", section, key)
			}
		}
	}
	if usesPodIP && named(c.container(), "env", "POD_IP") == nil {
		add(c.container(), "env", tree{"name": "POD_IP", "valueFrom": tree{"fieldRef": tree{"fieldPath": "status.podIP"}}})
	}
	if service := c.from.name() + "-alerting"; strings.Contains(text(config, "unified_alerting.ha_peers"), service) {
		c.note("the headless Service %s, which ha_peers names, is not carried over; declare it yourself", service)
	}
}
