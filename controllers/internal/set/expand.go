package set

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// expansion is what the ConfigMaps of one undivided family declare.
type expansion struct {
	families members.Families
	// contents is keyed by the ConfigMap's uid. It spares the next reconcile from reading unchanged ConfigMaps.
	contents map[string]contents
}

// contents is the keys and the folder that one version of a ConfigMap has under one folder rule.
type contents struct {
	version uint64
	rule    source.FolderRule
	family  members.Family
}

// expand returns what the current generation of each family holds, and keeps the expansions in st.
func (r *Reconciler) expand(ctx context.Context, set *api.GrafanaDashboardSet, existing []*api.GrafanaDashboard, st *state) (members.Families, error) {
	namespaces, err := r.selectedNamespaces(ctx, set)
	if err != nil {
		return nil, err
	}
	candidates, err := members.Candidates(r.Sources.Catalog, set, namespaces)
	if err != nil {
		return nil, err
	} else if len(candidates) == 0 {
		return nil, fault.New(api.ReasonSourceNotFound, "no %s, so nothing is removed", members.SourceRef(set, types.NamespacedName{Namespace: set.Namespace}))
	}

	names, existingByFamily := slices.Collect(maps.Keys(candidates)), members.ByUndividedFamily(existing)
	expansions := inParallel(r.Options.Workers, names, func(name types.NamespacedName) expansion {
		return r.expandFamily(ctx, set, name, candidates[name], existingByFamily[name], st.expansions[name])
	})
	families := members.Families{}
	clear(st.expansions)
	for i, name := range names {
		st.expansions[name] = expansions[i]
		maps.Copy(families, expansions[i].families)
	}
	return families, nil
}

// expandFamily reads only the ConfigMaps that have changed since the last expansion.
func (r *Reconciler) expandFamily(ctx context.Context, set *api.GrafanaDashboardSet, undivided types.NamespacedName,
	candidates []source.Object, existing []*api.GrafanaDashboard, last expansion,
) expansion {
	rule, used := members.FolderRule(set), map[string]contents{}
	expander := members.Expander{Set: set, Resolver: r.Sources.Resolver, ApplyTime: r.Options.SuccessorWait, AskGrafana: true}
	expander.Read = func(object source.Object) members.Family {
		known := last.contents[object.UID]
		if known.version != object.Version || known.rule != rule {
			known = r.readContents(ctx, object, rule)
		}
		used[object.UID] = known
		return known.family
	}
	families := expander.Expand(ctx, undivided, candidates, existing)
	if len(used) == 0 {
		used = last.contents // Expand stopped early, and the next reconcile will need the contents
	}
	return expansion{families, used}
}

// readContents gives a failure no version, so that the next reconcile reads the ConfigMap again.
func (r *Reconciler) readContents(ctx context.Context, object source.Object, rule source.FolderRule) contents {
	var configMap corev1.ConfigMap
	if err := r.Cluster.APIReader.Get(ctx, types.NamespacedName{Namespace: object.Namespace, Name: object.Name}, &configMap); apierrors.IsNotFound(err) {
		return contents{family: members.Family{Err: fault.New(api.ReasonProgressing, "ConfigMap %s is gone", object.Name)}}
	} else if err != nil {
		return contents{family: members.Family{Err: err}}
	}
	return contents{object.Version, rule, members.Read(source.Body{Data: source.DataOf(&configMap), Annotations: configMap.Annotations}, rule)}
}

// selectedNamespaces returns the namespaces whose ConfigMaps a set reads.
func (r *Reconciler) selectedNamespaces(ctx context.Context, set *api.GrafanaDashboardSet) (names []string, err error) {
	if set.Spec.NamespaceSelector == nil {
		return []string{set.Namespace}, nil
	}
	if err := r.Sources.Readers.Check(set.Namespace, metav1.NamespaceAll); err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.NamespaceSelector)
	if err != nil {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.namespaceSelector: %w", err)
	}
	if !r.Cluster.WatchesNamespaces() {
		return slices.DeleteFunc(slices.Clone(r.Cluster.Namespaces), func(name string) bool { return !selector.Matches(r.Cluster.NamespaceLabels(ctx, name)) }), nil
	}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}}
	err = r.Cluster.Cache.List(ctx, list, client.MatchingLabelsSelector{Selector: selector})
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, err
}
