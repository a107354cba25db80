package accidents

import (
	"crypto/sha256"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/harness"
)

// tenantTitle is the title of whatever the second tenant declares, so Grafana must never hold it.
const tenantTitle = "The second tenant's"

type fields = map[string]any

// manifests returns the objects to apply, under keys that a new hash or a rename leaves the same.
func (p *repo) manifests() map[string]*unstructured.Unstructured {
	all := map[string]*unstructured.Unstructured{}
	for _, g := range p.grafanas {
		all[grafanaKind+"/"+g.name] = g.manifest(p.home)
	}
	for _, r := range p.resources {
		all[r.kind+"/"+r.id] = r.manifest(p)
	}
	for _, c := range p.configMaps {
		all[configMapKind+"/"+c.family] = c.manifest()
	}
	return all
}

func newObject(kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if object.SetGroupVersionKind(api.GroupVersion.WithKind(kind)); kind == configMapKind {
		object.SetAPIVersion("v1")
	}
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

func (g *grafana) manifest(namespace string) *unstructured.Unstructured {
	object := newObject(grafanaKind, namespace, g.name)
	object.SetLabels(map[string]string{"instance": g.label})
	object.Object["spec"] = fields{
		"external":          fields{"url": g.url, "apiKey": fields{"name": g.name, "key": "token"}},
		"allowedNamespaces": fields{},
		"removalGuard":      g.guarded,
	}
	return object
}

func (r *resource) manifest(p *repo) *unstructured.Unstructured {
	var selects []any
	for _, label := range r.selects {
		selects = append(selects, label)
	}
	spec := fields{
		"instanceSelector":          fields{"matchExpressions": []any{fields{"key": "instance", "operator": "In", "values": selects}}},
		"allowCrossNamespaceImport": true,
	}
	title := r.uid
	if r.namespace == p.tenant {
		// The tenant selects every Grafana and tries often, so it takes any chance that an accident gives it.
		title, spec["instanceSelector"], spec["resyncPeriod"] = tenantTitle, fields{}, "1s"
	}
	if r.uid != "" {
		spec["uid"] = r.uid
	}
	if r.folderRef {
		spec["folderRef"] = r.folder
	} else if r.folder != "" {
		spec["folder"] = r.folder
	}

	switch selector := (fields{"matchLabels": fields{"source": r.id}}); {
	case r.kind == setKind:
		// The default of ten minutes would keep a pruned ConfigMap's dashboard for a whole round, whatever else is broken.
		spec["configMapSelector"], spec["gracePeriod"] = selector, successorWait.String()
	case r.kind == provisioningSetKind:
		spec["configMapSelector"], spec["gracePeriod"] = selector, successorWait.String()
		// Any Secret will do. It makes the members depend on the set's own Secret, which accidents delete too.
		spec["env"] = []any{fields{"name": "TOKEN", "valueFrom": fields{"secretKeyRef": fields{"name": p.grafanas[0].name, "key": "token"}}}}
	case r.kind == dashboardKind && r.uid == "":
		spec["configMapSelector"] = selector
	case r.kind == dashboardKind:
		spec["json"], spec["folder"] = harness.JSON(r.uid, title), "General"
	case r.kind == datasourceKind:
		spec["datasource"] = fields{"name": title, "type": "prometheus", "url": "http://prometheus.invalid"}
	case r.kind == panelKind:
		spec["json"] = fmt.Sprintf(`{"type": "text", "title": %q}`, title)
	}
	r.addAlertingFields(spec)
	object := newObject(r.kind, r.namespace, r.name)
	object.Object["spec"] = spec
	return object
}

func (c *configMap) manifest() *unstructured.Unstructured {
	uid, panel := fmt.Sprintf(`"uid": %q, `, c.family), `{"id": 1, "type": "text"}`
	if c.uidDropped {
		uid = ""
	}
	if c.panel != "" {
		panel = fmt.Sprintf(`{"id": 1, "libraryPanel": {"uid": %q, "name": %[1]q}}`, c.panel)
	}
	data := fields{"dashboard.json": fmt.Sprintf(`{%s"title": %q, "schemaVersion": 39, "panels": [%s]}`, uid, c.title(), panel)}
	if c.item != "" {
		data = fields{"file.yaml": c.provisioningFile()}
	}
	if c.emptied {
		clear(data)
	}
	name := c.family
	if c.hashed {
		name += fmt.Sprintf("-%.5x", sha256.Sum256(fmt.Append(nil, data)))
	}
	object := newObject(configMapKind, c.namespace, name)
	object.SetLabels(map[string]string{"source": c.source})
	object.Object["data"] = data
	return object
}
