package workload

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
)

// Route is OpenShift's. It is handled as an unstructured object, because other clusters lack the kind.
var Route = schema.GroupVersionKind{Group: "route.openshift.io", Version: "v1", Kind: "Route"}

// routeOf sets no host of its own, so the one that OpenShift generates stays.
func routeOf(g *api.Grafana, l listener) tree {
	if g.Spec.Route == nil {
		return nil
	}
	termination := "edge"
	if l.scheme == "https" {
		termination = "reencrypt"
	}
	defaults := tree{
		"to":   tree{"kind": "Service", "name": NamesOf(g).Service},
		"port": tree{"targetPort": servicePort},
		"tls":  tree{"termination": termination},
	}
	override := specOf(g.Spec.Route)
	dropEmptyText(override)
	return tree{
		"apiVersion": Route.GroupVersion().String(), "kind": Route.Kind,
		"metadata": tree{"name": NamesOf(g).Route, "namespace": g.Namespace}, "spec": render.Merge(defaults, override),
	}
}

// dropEmptyText removes fields such as host: "". OpenShift fills them in, so the Route would never look up to date.
func dropEmptyText(object tree) {
	maps.DeleteFunc(object, func(_ string, value any) bool {
		if inner, isObject := value.(tree); isObject {
			dropEmptyText(inner)
		}
		return value == ""
	})
}
