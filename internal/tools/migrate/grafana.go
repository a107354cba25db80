package migrate

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func (c *conversion) grafana() error {
	c.spec["allowedNamespaces"] = tree{}
	c.note("spec.allowedNamespaces: {} admits every namespace, as the old operator did; narrow it if you can (other namespaces in the input: %s)",
		cmp.Or(strings.Join(c.selectingNamespaces(), ", "), "none"))
	if c.spec["external"] != nil {
		c.external()
		return nil
	}

	// The old operator wrote its default into the live spec.
	if blank(c.spec["version"]) {
		set(c.spec, "version", text(c.live, "spec.version"))
	}
	serviceLabels := child(c.spec, "service.metadata.labels")
	if lost := slices.DeleteFunc(keys(child(c.object, "metadata.labels")), func(key string) bool { return serviceLabels[key] != nil }); len(lost) > 0 {
		c.note("its Service no longer inherits its labels (%s); put those that a ServiceMonitor selects in spec.service.metadata.labels", strings.Join(lost, ", "))
	}
	c.keepUser()
	c.keepPVC()
	c.managed(take(c.spec, "disableDefaultAdminSecret") == true)
	return nil
}

func (c *conversion) external() {
	if get(c.spec, "client.tls") == nil {
		set(c.spec, "client.tls", take(c.spec, "external.tls"))
	}
	c.drop("external.tls", "spec.client.tls takes precedence")

	if get(c.spec, "external.apiKey") != nil {
		c.drop("external.adminUser", "apiKey takes precedence")
		c.drop("external.adminPassword", "apiKey takes precedence")
	} else {
		c.externalLogin()
	}
	for field := range reflect.TypeFor[api.Workload]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		c.drop(name, "the Grafana is external")
	}
}

// externalLogin moves a login that v5 read from the config into a Secret.
func (c *conversion) externalLogin() {
	name, login := credentialsOf(c.from.name()), tree{}
	for _, part := range loginParts {
		if get(c.spec, "external."+part.field) != nil {
			continue
		}
		set(c.spec, "external."+part.field, tree{"name": name, "key": part.variable})
		if set(login, part.variable, take(c.spec, part.setting)); login[part.variable] == nil {
			c.note("it has no login that Hashboard can use; put %s in the Secret %s, or set spec.external.apiKey", part.variable, name)
		}
	}
	if len(login) > 0 {
		c.addObject("v1", "Secret", name)["stringData"] = login
		c.note("the login in spec.config has moved to the Secret %s, which follows it in the output", name)
	}
}

// selectingNamespaces returns the other namespaces that have a resource in the input which goes to this v5 Grafana.
func (c *conversion) selectingNamespaces() []string {
	users := c.joiningRoutes()
	for _, kind := range []string{
		"GrafanaDashboard", "GrafanaDatasource", "GrafanaFolder", "GrafanaLibraryPanel",
		"GrafanaAlertRuleGroup", "GrafanaContactPoint", "GrafanaMuteTiming", "GrafanaNotificationPolicy", "GrafanaNotificationTemplate",
	} {
		users = append(users, c.all.find(v5, kind, func(o *object) bool { return o.reaches(c.from) })...)
	}
	return slices.DeleteFunc(distinct(users, (*object).namespace), func(name string) bool { return name == "" || name == c.from.namespace() })
}
