package explain

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/source"
)

type listKey struct{ kind, namespace string }

// listing is the ConfigMaps or Secrets of one namespace.
type listing struct {
	entries   []entry
	forbidden bool
}

// entry is a ConfigMap or Secret. If it was superseded, it has the label that the operator removed, and the winner in lostTo.
type entry struct {
	source.Object
	lostLabel, lostValue, lostTo string
}

func metadataList(apiVersion, kind string) *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
}

// list adds the objects of a reference's kind and namespace to the catalog. It asks the API server once for each such pair.
func (e *explainer) list(ctx context.Context, ref source.Ref) (listing, error) {
	key := listKey{ref.Kind, ref.Namespace}
	if known, ok := e.listings[key]; ok {
		return known, nil
	}
	list := metadataList(source.GroupVersionKind(ref.Kind).GroupVersion().String(), ref.Kind)
	err := e.kube.List(ctx, list, client.InNamespace(ref.Namespace))
	found := listing{forbidden: apierrors.IsForbidden(err)}
	if found.forbidden {
		e.note("You may not list %ss in namespace %s, so they are shown as the operator last recorded them.", ref.Kind, ref.Namespace)
	} else if err != nil && !meta.IsNoMatchError(err) { // a cluster without the CRD has no PrometheusRules
		return found, err
	}
	for i := range list.Items {
		item := entry{Object: source.Describe(ref.Kind, &list.Items[i])}
		item.lostLabel, item.lostValue, item.lostTo = source.Unlabelled(&list.Items[i])
		e.resolver.Catalog.Put(item.Object, false)
		found.entries = append(found.entries, item)
	}
	e.listings[key] = found
	return found, nil
}

// readConfigMap is the only function here that reads a body, so no Secret's data is ever fetched.
func (e *explainer) readConfigMap(ctx context.Context, object source.Object) (source.Body, error) {
	if object.Kind != source.ConfigMap {
		return source.Body{}, fmt.Errorf("explain doesn't read the content of %s %s", object.Kind, object.Name)
	}
	body, _, err := source.Fetch(ctx, e.kube, object)
	return body, err
}

func itemsOf(list client.ObjectList) (items []client.Object) {
	_ = meta.EachListItem(list, func(item runtime.Object) error { // it fails only for what is not a list
		items = append(items, item.(client.Object))
		return nil
	})
	return items
}

// matchesInOtherNamespaces finds the ConfigMaps that would match in another namespace, if the user may list them.
func (e *explainer) matchesInOtherNamespaces(ctx context.Context, ref source.Ref) (misses []Candidate) {
	var filter client.ListOption = client.MatchingFields{"metadata.name": ref.Name}
	if ref.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
		if err != nil {
			return nil
		}
		filter = client.MatchingLabelsSelector{Selector: selector}
	}
	list := metadataList("v1", source.ConfigMap)
	if ref.Kind != source.ConfigMap || e.kube.List(ctx, list, filter) != nil {
		return nil
	}
	for i := range list.Items {
		object, moved := source.Describe(ref.Kind, &list.Items[i]), ref
		if moved.Namespace = object.Namespace; object.Namespace != ref.Namespace && moved.Matches(object) && len(misses) < shownMisses {
			misses = append(misses, candidate(object, NearMiss, "it is in namespace %s, not %s", object.Namespace, ref.Namespace))
		}
	}
	return misses
}
