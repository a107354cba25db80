package manifests

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
)

// View returns the manifests as an adapter sees the cluster.
func (c *Cluster) View() adapter.Cluster { return view{c} }

type view struct{ cluster *Cluster }

func (v view) Resources(kind string) (resources []api.Resource) {
	for _, r := range v.cluster.Resources {
		if r.Kind.Name == kind {
			resources = append(resources, r.Object)
		}
	}
	return resources
}

func (v view) SelectsNamespace(selector *metav1.LabelSelector, namespace string) bool {
	return v.cluster.maySelect(selector, namespace)
}

func (view) NamespaceIsGone(string) bool { return false }
