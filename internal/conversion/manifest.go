package conversion

import "strings"

func (c *converter) manifest() error {
	c.convertCommon()
	if namespace := text(c.spec, "template.metadata.namespace"); strings.HasPrefix(namespace, "org-") {
		c.note("it is written only if the Grafana resource is for the organisation %s; set spec.client.orgID on that, or add another", namespace)
	}
	if !blank(child(c.spec, "template.metadata.annotations")["grafana.app/managerId"]) {
		c.note("the template's annotation grafana.app/managerId is not sent, and an object that has it counts as another tool's; remove it in Grafana")
	}
	for _, variable := range children(c.spec, "patch.env") {
		from := child(variable, "valueFrom")
		// v5 read the first of these that was set, and never looked at apiVersion.
		found := false
		for _, key := range []string{"secretKeyRef", "configMapKeyRef", "grafanaRef"} {
			if found {
				delete(from, key)
			}
			found = found || from[key] != nil
		}
		take(from, "grafanaRef.apiVersion")
	}
	return nil
}

// manifestGroups returns the API groups of the input's GrafanaManifests that go to this v5 Grafana.
func (c *converter) manifestGroups() []string {
	return distinct(c.all.find(v5, "GrafanaManifest", func(o *Object) bool { return o.reaches(c.from) }), func(o *Object) string {
		group, _, _ := strings.Cut(text(o.value, "spec.template.apiVersion"), "/")
		return group
	})
}

// tenantNamespace drops v5's default, so that the namespace which Grafana reports is used.
func (c *converter) tenantNamespace() {
	switch namespace := text(c.spec, "external.tenantNamespace"); {
	case namespace == "default":
		c.dropNeedless("external.tenantNamespace", "Grafana reports its namespace")
	case strings.HasPrefix(namespace, "org-"):
		c.note("GrafanaManifests are written to %s only if that is the organisation of the token or of spec.client.orgID", namespace)
	}
}
