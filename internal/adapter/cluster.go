package adapter

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Cluster shows a kind the other resources that its objects are made from. In the CLI, those are the manifests.
type Cluster interface {
	// Resources returns all resources of a kind. They must not be changed.
	Resources(kind string) []api.Resource
	// SelectsNamespace reports whether a namespace's labels match. A nil selector matches none.
	SelectsNamespace(selector *metav1.LabelSelector, namespace string) bool
	// NamespaceIsGone reports that a namespace is known not to exist, so that its labels are unknown.
	NamespaceIsGone(namespace string) bool
}

// Linked is a Rendered model that depends on other resources. In the operator its Binder reads those from the Session.
type Linked interface {
	// Link returns a model whose Preview includes them. It fails for a reference that leads nowhere.
	Link(Cluster) (Rendered, error)
}
