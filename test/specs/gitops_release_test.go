package specs

import (
	"cmp"
	"fmt"
	"sync"

	. "hashboard.dev/hashboard/test/harness"
)

// source is how a resource finds its ConfigMap: by a selector with this superseded policy, or as below.
type source string

const (
	keep, unlabel, remove source = "Keep", "Unlabel", "Delete"
	// exactRef is a configMapRef that the Component rewrites.
	exactRef source = "configMapRef"
	// inASet is a GrafanaDashboardSet that unlabels.
	inASet source = "set"
)

// broken is the title of a release whose JSON doesn't parse.
const broken = "broken"

// revision is one commit: a resource and a generated ConfigMap, for the dashboard with uid shop.
type revision struct {
	source source
	title  string
	// Both names default to shop.
	resource, configMap string
	suspended           bool
}

func (r revision) project() string {
	configMap, content := cmp.Or(r.configMap, "shop"), JSON("shop", r.title)
	if r.title == broken {
		content = `{"title": `
	}
	kind, from := "GrafanaDashboard", "configMapSelector: {matchLabels: {dashboard: shop}, superseded: %s}"
	switch r.source {
	case exactRef:
		from = "configMapRef: {name: " + configMap + "}"
	case inASet:
		kind, from = "GrafanaDashboardSet", fmt.Sprintf(from, unlabel)
	default:
		from = fmt.Sprintf(from, r.source)
	}
	return project(map[string]string{
		"shop.json":     content,
		"resource.yaml": manifest(kind, cmp.Or(r.resource, "shop"), fmt.Sprintf("{suspend: %t, %s}", r.suspended, from)),
		"kustomization.yaml": `{components: [hashboard], resources: [resource.yaml],
  configMapGenerator: [{name: ` + configMap + `, files: [shop.json], options: {labels: {dashboard: shop}}}]}`,
	})
}

// builds maps a release to its objects, which are shared and must not be changed.
var builds sync.Map

func (r revision) objects() []*object {
	built, ok := builds.Load(r)
	if !ok {
		built = kustomizeBuild(r.project())
		builds.Store(r, built)
	}
	return built.([]*object)
}
