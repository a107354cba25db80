package workload

import (
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// LayerRefs returns the references in configFrom, in order.
func LayerRefs(g *api.Grafana) (refs []source.Ref) {
	for i, layer := range g.Spec.ConfigFrom {
		field := fmt.Sprintf("configFrom[%d].", i)
		switch {
		case layer.ConfigMapRef != nil:
			refs = append(refs, source.Naming(field+"configMapRef", source.ConfigMap, g.Namespace, layer.ConfigMapRef.Name, layer.ConfigMapRef.Key))
		case layer.SecretRef != nil:
			refs = append(refs, source.Naming(field+"secretRef", source.Secret, g.Namespace, layer.SecretRef.Name, layer.SecretRef.Key))
		case layer.ConfigMapSelector != nil:
			refs = append(refs, source.Selecting(field+"configMapSelector", g.Namespace, layer.ConfigMapSelector))
		}
	}
	return refs
}
