package wait

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// familyKey identifies one version of a ConfigMap, as one set reads it.
type familyKey struct {
	uid     string
	version uint64
	rule    source.FolderRule
}

// checkSet returns the members that the manifests' ConfigMaps declare or, if the set selects none of those, the cluster's.
//
// The set's Ready condition is not used. It also covers dropped keys and other people's ConfigMaps, which are no part of this release.
func (w *waiter) checkSet(ctx context.Context, set *api.GrafanaDashboardSet) (targets []target, _ error) {
	existing, err := w.membersOf(ctx, set)
	if err != nil {
		return nil, err
	}
	families, err := w.wantedFamilies(ctx, set, existing)
	if err != nil {
		return nil, err
	}
	// A key that stops looking like a dashboard stays a member, and fails.
	for _, member := range existing {
		id := members.IDOf(member)
		if _, present := families[id.Family].Keys[id.Key]; present {
			families[id.Family].Keys[id.Key] = true
		}
	}
	for _, member := range members.Decide(set, families, nil, time.Now(), 0).Create {
		targets = append(targets, target{manifests.Identity{Kind: kinds.Dashboard.Name, Namespace: member.Namespace, Name: member.Name}, member})
	}

	for _, name := range members.SortedNames(families) {
		if family := families[name]; family.Err != nil {
			return targets, family.Err
		} else if family.Unsettled {
			return targets, fault.New(api.ReasonProgressing, "the operator has not chosen among the generations of %s yet", name.Name)
		}
	}
	if len(families) == 0 {
		return nil, fault.New(api.ReasonSourceNotFound, "spec.configMapSelector matches no ConfigMap")
	}
	if err := checkObserved(set, set.Status.Status); err != nil {
		return targets, err
	}
	return targets, checkMembersExist(set, targets, existing)
}

// checkMembersExist shows the set's own message while a member is missing, because only that message can say why.
func checkMembersExist(set *api.GrafanaDashboardSet, wanted []target, existing []*api.GrafanaDashboard) error {
	names := sets.New[string]()
	for _, member := range existing {
		names.Insert(member.Name)
	}
	if i := slices.IndexFunc(wanted, func(t target) bool { return !names.Has(t.Name) }); i >= 0 {
		ready := meta.FindStatusCondition(set.Status.Conditions, api.ConditionReady)
		return fault.New(api.ReasonProgressing, "it has no member %s yet; its last report was %s: %s", wanted[i].Name, ready.Reason, ready.Message)
	}
	return nil
}

// membersOf returns a set's members, oldest first.
func (w *waiter) membersOf(ctx context.Context, set *api.GrafanaDashboardSet) (existing []*api.GrafanaDashboard, _ error) {
	dashboards, err := w.cluster.list(ctx, kinds.Dashboard.Name, set.Namespace)
	for _, dashboard := range dashboards {
		if metav1.IsControlledBy(dashboard, set) {
			existing = append(existing, dashboard.(*api.GrafanaDashboard))
		}
	}
	members.SortOldestFirst(existing)
	return existing, err
}

func (w *waiter) wantedFamilies(ctx context.Context, set *api.GrafanaDashboardSet, existing []*api.GrafanaDashboard) (members.Families, error) {
	namespaces, err := w.namespacesOf(ctx, set)
	if err != nil {
		return nil, err
	}
	given, err := members.Candidates(w.given.Catalog, set, namespaces)
	if err != nil {
		return nil, err
	}
	if len(given) > 0 {
		withGiven := sets.New[string]()
		for name := range given {
			withGiven.Insert(name.Namespace)
		}
		namespaces = sets.List(withGiven)
	}
	if err := w.listConfigMaps(ctx, namespaces); err != nil {
		return nil, err
	}
	live, err := members.Candidates(w.live.Catalog, set, namespaces)
	if err != nil {
		return nil, err
	}

	expander := members.Expander{Set: set, Resolver: w.live, Read: func(o source.Object) members.Family { return w.readFamily(ctx, set, o) }}
	families, existingByFamily := members.Families{}, members.ByUndividedFamily(existing)
	if len(given) == 0 {
		for undivided, objects := range live {
			maps.Copy(families, expander.Expand(ctx, undivided, objects, existingByFamily[undivided]))
		}
		return families, nil
	}
	for undivided, objects := range given {
		// The members' names depend on how the cluster's ConfigMaps divide into families, and their keys on the manifests.
		parts, err := expander.Divide(ctx, undivided, live[undivided], existingByFamily[undivided])
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			name, family := w.givenFamily(ctx, set, o, parts, existingByFamily[undivided])
			families[name] = family
		}
	}
	return families, nil
}

// givenFamily returns what one of the manifests' ConfigMaps declares, and the name of the part that it is in.
func (w *waiter) givenFamily(ctx context.Context, set *api.GrafanaDashboardSet, o source.Object, parts map[types.NamespacedName]members.Part, existing []*api.GrafanaDashboard) (types.NamespacedName, members.Family) {
	for name, part := range parts {
		i := slices.IndexFunc(part.Objects, func(live source.Object) bool { return live.Name == o.Name })
		if i < 0 {
			continue
		}
		family, ref := w.readFamily(ctx, set, part.Objects[i]), members.SourceRef(set, name)
		family.Names, ref.Names = part.Names, part.Names
		// If another generation wins, the members of this one may not exist, and so can't say that themselves.
		if oldest := members.Oldest(name, existing); oldest != nil && family.Err == nil {
			_, family.Err = w.resolveAll(ctx, []source.Ref{ref}, oldest.Status.Choices)
		}
		return name, family
	}
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}, members.Family{Err: missingSource(o)}
}

// readFamily returns a copy that the caller may change.
func (w *waiter) readFamily(ctx context.Context, set *api.GrafanaDashboardSet, o source.Object) members.Family {
	key := familyKey{o.UID, o.Version, members.FolderRule(set)}
	family, known := w.families[key]
	if !known {
		body, err := w.readWanted(ctx, o)
		if err != nil {
			return members.Family{Err: err}
		}
		family = members.Read(body, key.rule)
		w.families[key] = family
	}
	family.Keys = maps.Clone(family.Keys)
	return family
}

// listConfigMaps uses one list for several namespaces, if the user may.
func (w *waiter) listConfigMaps(ctx context.Context, namespaces []string) error {
	if len(namespaces) > 1 {
		if _, err := w.cluster.ensureListed(ctx, source.ConfigMap, metav1.NamespaceAll); !apierrors.IsForbidden(err) {
			return err
		}
	}
	for _, namespace := range namespaces {
		if _, err := w.cluster.ensureListed(ctx, source.ConfigMap, namespace); err != nil {
			return err
		}
	}
	return nil
}

// setRefs returns a reference to all of a set's ConfigMaps in each of its namespaces.
func (w *waiter) setRefs(ctx context.Context, set *api.GrafanaDashboardSet) (refs []source.Ref, _ error) {
	namespaces, err := w.namespacesOf(ctx, set)
	if fault.Reason(err) == api.ReasonInvalidSpec {
		return nil, nil // an invalid selector matches nothing, and is reported if the set is waited for
	}
	for _, namespace := range namespaces {
		refs = append(refs, members.SourceRef(set, types.NamespacedName{Namespace: namespace}))
	}
	return refs, err
}

func (w *waiter) namespacesOf(ctx context.Context, set *api.GrafanaDashboardSet) (names []string, _ error) {
	if set.Spec.NamespaceSelector == nil {
		return []string{set.Namespace}, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.NamespaceSelector)
	if err != nil {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.namespaceSelector: %w", err)
	}
	namespaces, err := w.cluster.list(ctx, namespaceKind, metav1.NamespaceAll)
	for _, namespace := range namespaces {
		if selector.Matches(labels.Set(namespace.GetLabels())) {
			names = append(names, namespace.GetName())
		}
	}
	return names, err
}
