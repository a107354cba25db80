package conversion

import (
	"cmp"
	"slices"
	"strings"
)

func (c *converter) grafana() error {
	c.spec["allowedNamespaces"], c.spec["allowedAPIGroups"] = tree{}, []any{"*"}
	// An upgrade of Hashboard must not let tenants do more than they could before it.
	if c.previous != nil && c.previous["allowedAPIGroups"] == nil {
		delete(c.spec, "allowedAPIGroups")
	}
	c.noteManifest("spec.allowedNamespaces: {} admits every namespace, and spec.allowedAPIGroups lets their GrafanaManifests write anything, as the old operator did; "+
		"narrow both if you can (API groups in the input: %s; other namespaces in the input: %s)",
		cmp.Or(strings.Join(c.manifestGroups(), ", "), "none"), cmp.Or(strings.Join(c.selectingNamespaces(), ", "), "none"))
	if c.spec["external"] != nil {
		c.external()
		return nil
	}

	// The old operator wrote its default into the live spec.
	if blank(c.spec["version"]) {
		set(c.spec, "version", text(c.live, "spec.version"))
	}
	c.keepServiceLabels()
	c.keepUser()
	c.keepPVC()
	c.keepRoute()
	c.managed(take(c.spec, "disableDefaultAdminSecret") == true)
	c.managedKubeAuth()
	return nil
}

// keepRoute exposes Grafana no further than v5 did, or says so. v5 made at most one Route, HTTPRoute or Ingress.
func (c *converter) keepRoute() {
	if get(c.spec, "route.spec") == nil {
		c.dropNeedless("route", "without a spec, it made no Route")
	}
	if fields := slices.DeleteFunc([]string{"route", "httpRoute", "ingress"}, func(field string) bool { return c.spec[field] == nil }); len(fields) > 1 {
		c.note("Hashboard makes an object for each of spec.%s, and the old operator made only one; remove what you don't use", strings.Join(fields, " and spec."))
	}
}

func (c *converter) external() {
	c.tenantNamespace()
	if get(c.spec, "client.tls") == nil {
		set(c.spec, "client.tls", take(c.spec, "external.tls"))
	}
	c.drop("external.tls", "spec.client.tls takes precedence")

	switch {
	case c.usesKubeAuth():
		c.externalKubeAuth()
	case get(c.spec, "external.apiKey") != nil:
		c.drop("external.adminUser", "apiKey takes precedence")
		c.drop("external.adminPassword", "apiKey takes precedence")
	default:
		c.externalLogin()
	}
	for _, field := range append(workloadFields(), "client.preferIngress", "disableDefaultAdminSecret", "disableDefaultSecurityContext") {
		c.dropNeedless(field, "the Grafana is external")
	}
}

// externalLogin moves a login that v5 read from the config into a Secret.
func (c *converter) externalLogin() {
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
	if len(login) > 0 && c.mirroring {
		c.note("the login in spec.config is not carried over: put %s in the Secret %s", strings.Join(keys(login), " and "), name)
	} else if len(login) > 0 {
		c.addObject("v1", "Secret", name)["stringData"] = login
		c.note("the login in spec.config has moved to the Secret %s, which follows it in the output", name)
	}
}

// selectingNamespaces returns the other namespaces that have a resource in the input which goes to this v5 Grafana.
func (c *converter) selectingNamespaces() []string {
	users := c.joiningRoutes()
	for kind := range c.all.byKind {
		users = append(users, c.all.find(v5, kind[1], func(o *Object) bool { return o.reaches(c.from) })...)
	}
	return slices.DeleteFunc(distinct(users, (*Object).namespace), func(name string) bool { return name == "" || name == c.from.namespace() })
}
