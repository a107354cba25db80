package conversion

import (
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

const (
	podPath    = "deployment.spec.template.spec"
	dataVolume = "grafana-data"
	// oldUser is the uid that v5 ran Grafana as, except on OpenShift.
	oldUser = int64(10001)
)

// ensureContainer returns the override of Grafana's container, adding one if there is none.
func (c *converter) ensureContainer() tree {
	if c.grafanaContainer() == nil {
		add(c.spec, podPath+".containers", tree{"name": "grafana"})
	}
	return c.grafanaContainer()
}

// keepUser keeps the old security context where Hashboard's default would deny Grafana access to its own files.
func (c *converter) keepUser() {
	disabled := take(c.spec, "disableDefaultSecurityContext")
	if disabled == "Pod" || disabled == "All" {
		set(c.spec, podPath+".securityContext.$patch", "replace")
	}
	persistent := slices.ContainsFunc(children(c.spec, podPath+".volumes"), func(volume tree) bool {
		return volume["persistentVolumeClaim"] != nil || volume["name"] == dataVolume && volume["emptyDir"] == nil
	})
	switch {
	case disabled == "Container" || disabled == "All":
		set(c.ensureContainer(), "securityContext.$patch", "replace")
	case c.spec["route"] != nil:
		// A Route means OpenShift, which chooses the user itself.
		set(c.spec, podPath+".securityContext.$patch", "replace")
	case persistent:
		for _, field := range []string{"securityContext.runAsUser", "securityContext.runAsGroup"} {
			if get(c.ensureContainer(), field) == nil {
				set(c.ensureContainer(), field, oldUser)
				c.note("the container still runs as %d, who owns the files on its volume; on OpenShift, remove runAsUser and runAsGroup", oldUser)
			}
		}
	}
}

// managed applies the rules that v4 and v5 share for a Grafana that the operator runs.
func (c *converter) managed(ownLogin bool) {
	c.keepLogin(ownLogin)
	c.keepSettings()
	c.checkDatabase()
	if blank(c.spec["version"]) && blank(c.grafanaContainer()["image"]) {
		c.note("it names no version, so Hashboard's default will run and upgrade the database for good; set spec.version, or back the database up")
	}
	hasSidecar := slices.ContainsFunc(children(c.spec, podPath+".containers"), func(container tree) bool { return container["name"] != "grafana" })
	if token := "serviceAccount.automountServiceAccountToken"; hasSidecar && get(c.spec, token) == nil {
		set(c.spec, token, true) // it was the default, and proxies and sidecars rely on it
	}
}

// keepSettings rewrites each setting to the value that Grafana actually read. The old operator wrote values into
// grafana.ini unquoted, so quotes and comments in them were syntax. Hashboard writes values literally.
func (c *converter) keepSettings() {
	config, usesPodIP := child(c.spec, "config"), false
	for _, section := range keys(config) {
		settings, _ := config[section].(tree)
		for _, key := range keys(settings) {
			value, isText := settings[key].(string)
			// The login reached Grafana through the environment, and never went through the ini parser.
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
	if usesPodIP && named(c.ensureContainer(), "env", "POD_IP") == nil {
		add(c.ensureContainer(), "env", tree{"name": "POD_IP", "valueFrom": tree{"fieldRef": tree{"fieldPath": "status.podIP"}}})
	}
}
