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
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// checkSet returns the members that the manifests' ConfigMaps declare or, if the set selects none of those, the cluster's.
//
// The set's Ready condition is not used. It also covers dropped keys and other people's ConfigMaps, which are no part of this release.
func (w *waiter) checkSet(ctx context.Context, set api.Set) (targets []target, _ error) {
	existing, err := w.membersOf(ctx, set)
	if err != nil {
		return nil, err
	}
	given, live, err := w.candidates(ctx, set)
	if err != nil {
		return nil, err
	}
	wanted := w.wantedDashboards
	if members.KindOf(set).Copies {
		wanted = w.wantedItems
	}
	families, resources, err := wanted(ctx, set, given, live, existing)
	for _, member := range resources {
		targets = append(targets, target{manifests.Identity{Kind: members.KindName(member), Namespace: member.GetNamespace(), Name: member.GetName()}, member})
	}
	if err != nil {
		return targets, err
	}

	for _, name := range members.SortedNames(families) {
		if family := families[name]; family.Err != nil {
			return targets, family.Err
		} else if family.Unsettled {
			return targets, fault.New(api.ReasonProgressing, "the operator has not chosen among the generations of %s yet", name.Name)
		}
	}
	if len(families) == 0 {
		return nil, fault.New(api.ReasonSourceNotFound, "there is no %s", members.Wants(set))
	}
	if err := checkObserved(set, set.GetSetStatus().Status); err != nil {
		return targets, err
	}
	return targets, checkMembersExist(set, targets, existing)
}

// checkMembersExist shows the set's own message while a member is missing, because only that message can say why.
func checkMembersExist(set api.Set, wanted []target, existing []api.Resource) error {
	names := sets.New[string]()
	for _, member := range existing {
		names.Insert(member.GetName())
	}
	if i := slices.IndexFunc(wanted, func(t target) bool { return !names.Has(t.Name) }); i >= 0 {
		ready := meta.FindStatusCondition(set.GetSetStatus().Conditions, api.ConditionReady)
		return fault.New(api.ReasonProgressing, "it has no member %s yet; its last report was %s: %s", wanted[i].Name, ready.Reason, ready.Message)
	}
	return nil
}

// membersOf returns a set's members, oldest first.
func (w *waiter) membersOf(ctx context.Context, set api.Set) (existing []api.Resource, _ error) {
	for _, kind := range members.KindOf(set).MemberKinds {
		resources, err := w.cluster.list(ctx, kind, set.GetNamespace())
		if err != nil {
			return nil, err
		}
		for _, resource := range resources {
			if metav1.IsControlledBy(resource, set) {
				existing = append(existing, resource.(api.Resource))
			}
		}
	}
	members.SortOldestFirst(existing)
	return existing, nil
}

// byFamily has some of the objects that a set selects.
type byFamily = map[members.FamilyName][]source.Object

// candidates returns the objects that a set selects among the manifests, and in the cluster. If the manifests
// have any, the cluster is asked only about their namespaces.
func (w *waiter) candidates(ctx context.Context, set api.Set) (given, live byFamily, _ error) {
	namespaces, err := w.namespacesOf(ctx, set)
	if err != nil {
		return nil, nil, err
	}
	if given, err = members.Candidates(w.given.Catalog, set, namespaces); err != nil {
		return nil, nil, err
	}
	if len(given) > 0 {
		withGiven := sets.New[string]()
		for name := range given {
			withGiven.Insert(name.Namespace)
		}
		namespaces = sets.List(withGiven)
	}
	for _, ref := range members.SourceRefs(set, namespaces) {
		if len(given) > 0 && !slices.Contains(namespaces, ref.Namespace) {
			continue
		}
		// One list serves several namespaces, if the user may.
		if len(namespaces) > 1 && ref.Kind != source.Secret {
			if _, err := w.cluster.ensureListed(ctx, ref.Kind, metav1.NamespaceAll); err != nil && !apierrors.IsForbidden(err) {
				return nil, nil, err
			}
		}
		if _, err := w.cluster.ensureListed(ctx, ref.Kind, ref.Namespace); err != nil {
			return nil, nil, err
		}
	}
	live, err = members.Candidates(w.live.Catalog, set, namespaces)
	return given, live, err
}

func (w *waiter) wantedDashboards(ctx context.Context, set api.Set, given, live byFamily, existing []api.Resource) (members.Families, []api.Resource, error) {
	families, err := w.dashboardFamilies(ctx, set, given, live, existing)
	// A key that stops looking like a dashboard stays a member, and fails.
	for _, member := range existing {
		id := members.IDOf(member)
		if _, present := families[id.Family].Keys[id.Key]; present {
			families[id.Family].Keys[id.Key] = true
		}
	}
	return families, members.Decide(set, families, nil, time.Now(), 0).Create, err
}

func (w *waiter) dashboardFamilies(ctx context.Context, set api.Set, given, live byFamily, existing []api.Resource) (members.Families, error) {
	expander := members.Expander{Set: set, Resolver: w.live, Read: func(o source.Object) members.Family { return w.readFamily(ctx, set, members.Env{}, o) }}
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
func (w *waiter) givenFamily(ctx context.Context, set api.Set, o source.Object, parts map[members.FamilyName]members.Part, existing []api.Resource) (members.FamilyName, members.Family) {
	for name, part := range parts {
		i := slices.IndexFunc(part.Objects, func(live source.Object) bool { return live.Name == o.Name })
		if i < 0 {
			continue
		}
		family, ref := w.readFamily(ctx, set, members.Env{}, part.Objects[i]), members.SourceRef(set, name)
		family.Names, ref.Names = part.Names, part.Names
		// If another generation wins, the members of this one may not exist, and so can't say that themselves.
		if oldest := members.Oldest(name, existing); oldest != nil && family.Err == nil {
			_, family.Err = w.resolveAll(ctx, []source.Ref{ref}, oldest.GetSyncStatus().Choices)
		}
		return name, family
	}
	return members.FamilyName{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}, members.Family{Err: w.missingSource(ctx, o)}
}

// readFamily returns a copy that the caller may change.
func (w *waiter) readFamily(ctx context.Context, set api.Set, env members.Env, o source.Object) members.Family {
	key := members.ReadKey(set, env, o)
	family, known := w.families[key]
	if !known {
		body, err := w.readWanted(ctx, o)
		if err != nil {
			return members.Family{Err: err}
		}
		family = members.Read(set, env, o, body)
		w.families[key] = family
	}
	family.Keys = maps.Clone(family.Keys)
	return family
}

// setRefs returns references to all that a set reads.
func (w *waiter) setRefs(ctx context.Context, set api.Set) (refs []source.Ref, _ error) {
	namespaces, err := w.namespacesOf(ctx, set)
	if fault.Reason(err) == api.ReasonInvalidSpec {
		return nil, nil // an invalid selector matches nothing, and is reported if the set is waited for
	}
	return append(members.SourceRefs(set, namespaces), members.EnvRefs(set)...), err
}

func (w *waiter) namespacesOf(ctx context.Context, set api.Set) (names []string, _ error) {
	if set.GetNamespaceSelector() == nil {
		return []string{set.GetNamespace()}, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(set.GetNamespaceSelector())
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
