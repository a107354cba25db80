package controllers

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// reading is what one version of a ConfigMap was found to hold.
type reading struct {
	version    uint64
	annotation string
	family     members.Family
}

func setRef(set *api.GrafanaDashboardSet, namespace string) source.Ref {
	return source.Selecting("configMapSelector", namespace, &api.ConfigMapSelector{GenerationSelector: set.Spec.ConfigMapSelector})
}

// survey finds the current generation of each family that a set selects, and what it holds.
func (r *setReconciler) survey(ctx context.Context, set *api.GrafanaDashboardSet, existing []*api.GrafanaDashboard) (map[types.NamespacedName]members.Family, error) {
	generations, err := r.generationsOf(ctx, set)
	if err != nil {
		return nil, err
	}
	// The members choose for themselves, and the oldest of each family has the longest memory.
	elders := map[types.NamespacedName]*api.GrafanaDashboard{}
	for _, member := range slices.Backward(existing) {
		if !terminating(member) {
			elders[members.IDOf(member).Family] = member
		}
	}
	stored, _ := r.surveys.Load(client.ObjectKeyFromObject(set))
	known, _ := stored.(map[string]reading)

	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(r.Workers)
	families, readings := map[types.NamespacedName]members.Family{}, map[string]reading{}
	for name, candidates := range generations {
		ref := setRef(set, name.Namespace)
		ref.Family = name.Name
		var past api.Choice
		if elder := elders[name]; elder != nil {
			past, _ = choiceFor(elder.Status.Choices, ref)
		}
		pick, chooseErr := source.Choose(ref, candidates, past)
		found := known[pick.Winner.UID]
		note := func(found reading) error {
			mu.Lock()
			defer mu.Unlock()
			if found.family.Err == nil {
				readings[pick.Winner.UID] = found
			}
			found.family.Unsettled = elders[name] != nil && len(candidates) > 1 && past.Winner != pick.Winner.Name
			families[name] = found.family
			return nil
		}
		switch {
		case chooseErr != nil:
			_ = note(reading{family: members.Family{Err: chooseErr}})
		case found.version == pick.Winner.Version && found.annotation == set.Spec.FolderAnnotation:
			_ = note(found)
		default:
			group.Go(func() error { return note(r.read(ctx, pick.Winner, set.Spec.FolderAnnotation)) })
		}
	}
	err = group.Wait()
	r.surveys.Store(client.ObjectKeyFromObject(set), readings)
	return families, err
}

func (r *setReconciler) read(ctx context.Context, object source.Object, annotation string) reading {
	var configMap corev1.ConfigMap
	if err := r.live.Get(ctx, types.NamespacedName{Namespace: object.Namespace, Name: object.Name}, &configMap); apierrors.IsNotFound(err) {
		return reading{family: members.Family{Err: fault.New(api.ReasonProgressing, "ConfigMap %s is gone", object.Name)}}
	} else if err != nil {
		return reading{family: members.Family{Err: err}}
	}
	family := members.Family{Keys: map[string]bool{}, Folder: members.Folder(configMap.Annotations, annotation)}
	for key, content := range source.DataOf(&configMap) {
		family.Keys[key] = render.LooksLikeDashboard(key, content)
	}
	return reading{object.Version, annotation, family}
}

func (r *setReconciler) generationsOf(ctx context.Context, set *api.GrafanaDashboardSet) (map[types.NamespacedName][]source.Object, error) {
	namespaces, err := r.namespacesOf(ctx, set)
	if err != nil {
		return nil, err
	}
	generations := map[types.NamespacedName][]source.Object{}
	for _, namespace := range namespaces {
		candidates, err := r.sources.Catalog.Candidates(setRef(set, namespace))
		if err != nil {
			return nil, err
		}
		for _, object := range candidates {
			family := types.NamespacedName{Namespace: namespace, Name: object.Family}
			generations[family] = append(generations[family], object)
		}
	}
	if len(generations) == 0 {
		return nil, fault.New(api.ReasonSourceNotFound, "no %s, so nothing is removed", setRef(set, set.Namespace))
	}
	return generations, nil
}

func (r *setReconciler) namespacesOf(ctx context.Context, set *api.GrafanaDashboardSet) (names []string, err error) {
	if set.Spec.NamespaceSelector == nil {
		return []string{set.Namespace}, nil
	}
	if !slices.Contains(r.CrossNamespaceReaders, set.Namespace) {
		return nil, notAReader(set.Namespace)
	}
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.NamespaceSelector)
	if err != nil {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.namespaceSelector: %w", err)
	}
	if len(r.Namespaces) > 0 {
		return slices.DeleteFunc(slices.Clone(r.Namespaces), func(name string) bool { return !selector.Matches(r.namespaceLabels(ctx, name)) }), nil
	}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}}
	err = r.cache.List(ctx, list, client.MatchingLabelsSelector{Selector: selector})
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, err
}
