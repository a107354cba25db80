package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// find returns the resource that the request means, and its kind.
func (e *explainer) find(ctx context.Context, config *rest.Config) (string, client.Object, error) {
	served, err := servedKinds(config)
	if err != nil {
		return "", nil, err
	}
	kind := kinds.Dashboard.Name
	if e.Kind != "" {
		if kind, err = manifests.KindCalled(e.Kind, served); err != nil {
			return "", nil, err
		}
	}
	object, err := e.get(ctx, kind)
	if !apierrors.IsNotFound(err) {
		return kind, object, err
	}

	kindsWithName, similar := e.findSimilar(ctx, served)
	if e.Kind == "" && len(kindsWithName) == 1 {
		object, err = e.get(ctx, kindsWithName[0])
		return kindsWithName[0], object, err
	}
	return "", nil, notFound(kind, e.Request, similar)
}

func notFound(kind string, request Request, similar []string) error {
	err := fmt.Errorf("no %s %q in namespace %s", kind, request.Name, request.Namespace)
	if len(similar) > 0 {
		err = fmt.Errorf("%w; similar names: %s", err, fault.List(similar))
	}
	return err
}

// servedKinds asks only for Hashboard's API group, since grafana-operator's kinds have the same names.
func servedKinds(config *rest.Config) ([]metav1.APIResource, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := server.ServerResourcesForGroupVersion(api.GroupVersion.String())
	if apierrors.IsNotFound(err) {
		return nil, errors.New("this cluster doesn't have Hashboard's CRDs; check --context")
	} else if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") }), nil
}

func (e *explainer) get(ctx context.Context, kind string) (client.Object, error) {
	empty, err := e.kube.Scheme().New(api.GroupVersion.WithKind(kind))
	if err != nil {
		return nil, fmt.Errorf("this version of hashboard doesn't know the kind %s", kind)
	}
	object := empty.(client.Object)
	return object, e.kube.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: e.Name}, object)
}

// findSimilar returns the kinds that have a resource of the requested name, and every KIND/NAME that the user may have meant.
func (e *explainer) findSimilar(ctx context.Context, served []metav1.APIResource) (kindsWithName, similar []string) {
	for _, r := range served {
		list := metadataList(api.GroupVersion.String(), r.Kind)
		if e.kube.List(ctx, list, client.InNamespace(e.Namespace)) != nil {
			continue // these are only hints
		}
		var catalog source.Catalog
		for i := range list.Items {
			catalog.Put(source.Describe(r.Kind, &list.Items[i]), false)
		}
		if catalog.Get(r.Kind, e.Namespace, e.Name) != nil {
			kindsWithName = append(kindsWithName, r.Kind)
		}
		for _, name := range catalog.SimilarNames(source.RefByName("", r.Kind, e.Namespace, e.Name, "")) {
			similar = append(similar, r.SingularName+"/"+name)
		}
	}
	slices.Sort(similar)
	return kindsWithName, similar
}
