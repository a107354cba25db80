package accidents

import (
	"fmt"
	"slices"
)

// addProvisioningSet declares enough datasources for a mass removal, each in a hashed ConfigMap of its own.
func (p *repo) addProvisioningSet(withAlerting bool) {
	set := p.add(resource{kind: provisioningSetKind, namespace: p.home, name: "files"})
	items := slices.Repeat([]string{datasourceKind}, 7)
	if withAlerting {
		items[0], items[1] = groupKind, pointKind
	}
	for n, kind := range items {
		p.addMember(set, fmt.Sprintf("file%d", n), true).item = kind
	}
}

// provisioningFile declares one item. A new revision renames a datasource, which must then stay in place.
func (c *configMap) provisioningFile() string {
	switch c.item {
	case groupKind:
		return fmt.Sprintf(`groups: [{name: %[1]s, folder: Provisioned, interval: 1m, rules: [{uid: %[1]s, title: %[2]s, condition: A,
  data: [{refId: A, datasourceUid: metrics, relativeTimeRange: {from: 600}, model: {expr: up}}]}]}]`, c.family, c.title())
	case pointKind:
		return fmt.Sprintf("contactPoints: [{name: %s, receivers: [{type: webhook, settings: {url: 'https://hooks.example.com/%d', password: $TOKEN}}]}]", c.family, c.revision)
	}
	uid := c.family
	if c.uidDropped {
		uid = ""
	}
	return fmt.Sprintf("apiVersion: 1\ndatasources: [{name: %s, uid: %q, type: loki, secureJsonData: {token: $TOKEN}}]", c.title(), uid)
}

// declareItem adds what Grafana should hold for a provisioning file.
func (c *configMap) declareItem(declared map[key]object, holder string) {
	switch k := (key{c.item, c.family}); c.item {
	case groupKind:
		declared[k], declared[key{folderKind, "Provisioned"}] = object{folder: "Provisioned", holder: holder}, object{}
	case pointKind:
		declared[k] = object{}
	default:
		declared[k] = object{title: c.title(), holder: holder}
	}
}
