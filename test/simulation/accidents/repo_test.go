package accidents

import (
	"fmt"
	"slices"
)

const (
	grafanaKind         = "Grafana"
	dashboardKind       = "GrafanaDashboard"
	setKind             = "GrafanaDashboardSet"
	provisioningSetKind = "GrafanaProvisioningSet"
	folderKind          = "GrafanaFolder"
	datasourceKind      = "GrafanaDatasource"
	panelKind           = "GrafanaLibraryPanel"
	configMapKind       = "ConfigMap"
)

var (
	setKinds      = []string{setKind, provisioningSetKind}
	resourceKinds = []string{dashboardKind, setKind, provisioningSetKind, folderKind, datasourceKind, panelKind}
)

// repo is what Git declares at one commit. The checks take what Grafana should hold from it alone.
type repo struct {
	// home is the namespace of the Grafanas. The second tenant has the namespace tenant to itself.
	home, tenant string

	grafanas   []*grafana
	resources  []*resource
	configMaps []*configMap
}

type grafana struct {
	name, url string
	// label is the value of its label "instance".
	label   string
	guarded bool
}

type resource struct {
	// id stays the same when the resource is renamed. The label "source" of its ConfigMaps has this value.
	id                    string
	kind, namespace, name string
	// selects has the labels of the Grafanas that it goes to.
	selects []string
	// uid is empty if the content comes from ConfigMaps.
	uid string
	// folder is a path of titles. With folderRef it is the name of a GrafanaFolder, which is its title too.
	folder    string
	folderRef bool
}

// configMap holds one dashboard, or a provisioning file with one item. Its family is the uid of that.
type configMap struct {
	namespace, family, source string
	hashed                    bool
	revision                  int
	// item is the kind of the item in a provisioning file, and empty for a dashboard.
	item string
	// panel is the uid of a library panel that the dashboard shows.
	panel string
	// contested means that the second tenant wants the same uid.
	contested bool

	emptied, uidDropped bool
}

func (c *configMap) title() string { return fmt.Sprintf("%s revision %d", c.family, c.revision) }

// newRepo declares two teams that share the Grafanas. The second tenant is not in it yet.
func newRepo(d dice, home, team, tenant string, grafanas []*grafana) *repo {
	p := &repo{home: home, tenant: tenant, grafanas: grafanas}
	// Only one dashboard set is large enough for a mass removal, because every member costs the API server time.
	sizes := shuffled(d, []int{d.between(7, 9), 2})
	for i, namespace := range []string{home, team} {
		name := []string{"ops", "shop"}[i]
		folder := p.add(resource{kind: folderKind, namespace: namespace, name: name, uid: name})
		p.add(resource{kind: datasourceKind, namespace: namespace, name: name + "-metrics", uid: name + "-metrics"})
		panel := p.add(resource{kind: panelKind, namespace: namespace, name: name + "-panel", uid: name + "-panel", folder: folder.name, folderRef: true})

		p.addDashboard(namespace, name+"-overview", folder.name, true).panel = panel.uid
		p.addDashboard(namespace, name+"-alerts", "Teams/"+name+"-plain", false).contested = namespace == team

		set := p.add(resource{kind: setKind, namespace: namespace, name: name + "-set", folder: "Teams/" + name + "-sets"})
		hashed := d.halfTheTime()
		for n := range sizes[i] {
			p.addMember(set, fmt.Sprintf("%s-board%d", name, n), hashed).contested = n == 0 && namespace == home
		}
	}
	return p
}

func (p *repo) add(r resource) *resource {
	r.id = r.name
	for _, g := range p.grafanas {
		r.selects = append(r.selects, g.name)
	}
	p.resources = append(p.resources, &r)
	return &r
}

func (p *repo) addDashboard(namespace, name, folder string, folderRef bool) *configMap {
	return p.addMember(p.add(resource{kind: dashboardKind, namespace: namespace, name: name, folder: folder, folderRef: folderRef}), name, true)
}

func (p *repo) addMember(r *resource, family string, hashed bool) *configMap {
	c := &configMap{namespace: r.namespace, family: family, source: r.id, hashed: hashed}
	p.configMaps = append(p.configMaps, c)
	return c
}

// addTenant declares resources that want the uids of a plain dashboard, a set's member and a datasource.
func (p *repo) addTenant() {
	for _, c := range p.configMaps {
		if c.contested {
			p.add(resource{kind: dashboardKind, namespace: p.tenant, name: "tenant-" + c.family, uid: c.family})
		}
	}
	uid := p.ofKind(datasourceKind)[0].uid
	p.add(resource{kind: datasourceKind, namespace: p.tenant, name: "tenant-" + uid, uid: uid})
}

func (p *repo) removeTenant() { p.resources = p.ofTeams() }

// ofTeams returns all resources but the second tenant's.
func (p *repo) ofTeams() []*resource {
	return filter(p.resources, func(r *resource) bool { return r.namespace != p.tenant })
}

func (p *repo) ofKind(kind string) []*resource {
	return filter(p.ofTeams(), func(r *resource) bool { return r.kind == kind })
}

// largeSets returns the dashboard set and the provisioning set that have enough members for a mass removal.
func (p *repo) largeSets() []*resource {
	return filter(p.resources, func(r *resource) bool { return len(p.sourcesOf(r)) > 5 })
}

func (p *repo) sourcesOf(r *resource) []*configMap {
	return filter(p.configMaps, func(c *configMap) bool { return c.source == r.id })
}

// pruneTeams leaves the Grafanas, the ConfigMaps and the second tenant.
func (p *repo) pruneTeams() {
	p.resources = filter(p.resources, func(r *resource) bool { return r.namespace == p.tenant })
}

func (p *repo) prune(configMaps []*configMap) {
	p.configMaps = filter(p.configMaps, func(c *configMap) bool { return !slices.Contains(configMaps, c) })
}

func (p *repo) clone() *repo {
	return &repo{p.home, p.tenant, copies(p.grafanas), copies(p.resources), copies(p.configMaps)}
}

func copies[T any](all []*T) (copied []*T) {
	for _, item := range all {
		copied = append(copied, new(*item))
	}
	return copied
}
