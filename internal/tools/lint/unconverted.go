package lint

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// checkUnconverted warns of an object of grafana-operator's. Loading the manifests has already warned of
// those whose kind has the name of one of Hashboard's.
func checkUnconverted(cluster *manifests.Cluster, m *manifests.Manifest) {
	warned := slices.ContainsFunc(cluster.Served, func(served metav1.APIResource) bool { return served.Kind == m.GetKind() })
	if warned || !conversion.IsOld(m.GetAPIVersion(), m.GetKind()) {
		return
	}
	advice := "Hashboard has no such kind, so nothing applies it once grafana-operator is gone"
	if _, convertible := conversion.KindOf(m.GetAPIVersion(), m.GetKind()); convertible {
		advice = "convert it with hashboard migrate"
	}
	cluster.About(m, manifests.LeftOut, "it is left out, as its apiVersion is grafana-operator's %s; %s", m.GetAPIVersion(), advice)
}
