package controllers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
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

// reading is what one version of a ConfigMap was found to hold.
type reading struct {
	version uint64
	rule    source.FolderRule
	family  members.Family
}

// readings are by the ConfigMap's uid.
type readings map[string]reading

func setRef(set *api.GrafanaDashboardSet, namespace string) source.Ref {
	return source.Selecting("configMapSelector", namespace, &api.ConfigMapSelector{GenerationSelector: set.Spec.ConfigMapSelector})
}

func familyRef(set *api.GrafanaDashboardSet, family types.NamespacedName) source.Ref {
	ref := setRef(set, family.Namespace)
	ref.Family = family.Name
	return ref
}

func byBase(existing []*api.GrafanaDashboard) map[types.NamespacedName][]*api.GrafanaDashboard {
	followers := map[types.NamespacedName][]*api.GrafanaDashboard{}
	for _, member := range existing {
		base := members.UndividedFamilyOf(member)
		followers[base] = append(followers[base], member)
	}
	return followers
}

// survey finds the current generation of each family that a set selects, and what it holds.
func (r *setReconciler) survey(ctx context.Context, set *api.GrafanaDashboardSet, existing []*api.GrafanaDashboard, m *setMemory) (map[types.NamespacedName]members.Family, error) {
	generations, err := r.generationsOf(ctx, set)
	if err != nil {
		return nil, err
	}
	followers, known := byBase(existing), m.readings
	families := map[types.NamespacedName]members.Family{}
	m.readings, m.surveyed = map[types.NamespacedName]readings{}, map[types.NamespacedName]map[types.NamespacedName]members.Family{}

	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(r.Workers)
	for base, candidates := range generations {
		group.Go(func() error {
			found, read := r.surveyBase(ctx, set, base, candidates, followers[base], known[base])
			mu.Lock()
			defer mu.Unlock()
			m.surveyed[base], m.readings[base] = found, read
			maps.Copy(families, found)
			return nil
		})
	}
	return families, group.Wait()
}

// surveyBase returns the families that a base is divided into. It reads only the ConfigMaps that aren't known.
// followers are oldest first.
func (r *setReconciler) surveyBase(ctx context.Context, set *api.GrafanaDashboardSet, base types.NamespacedName,
	candidates []source.Object, followers []*api.GrafanaDashboard, known readings,
) (map[types.NamespacedName]members.Family, readings) {
	families, used := map[types.NamespacedName]members.Family{}, readings{}
	rule := members.FolderRule(set)
	read := func(object source.Object) members.Family {
		found := known[object.UID]
		if found.version != object.Version || found.rule != rule {
			found = r.read(ctx, object, rule)
		}
		used[object.UID] = found
		return found.family
	}

	groups, err := r.sources.Groups(ctx, candidates, set.Spec.FolderAnnotation)
	if err != nil {
		families[base] = members.Family{Err: err}
		for _, member := range followers {
			families[members.IDOf(member).Family] = families[base]
		}
		return families, known
	}
	if keys := members.KeysToAsk(groups, followers); len(keys) > 0 {
		families[base] = members.Family{Keys: map[string]bool{}, Unsettled: len(followers) > 0}
		for _, key := range keys {
			families[base].Keys[key] = true
		}
		return families, known
	}
	for partName, part := range members.Divide(base.Name, groups, followers, r.sources.Catalog.HasFamily(setRef(set, base.Namespace))) {
		name := types.NamespacedName{Namespace: base.Namespace, Name: partName}
		family := currentOf(familyRef(set, name), part.Objects, elderOf(name, followers), read)
		family.Names, family.Ambiguous = part.Names, part.Ambiguous
		// Helm and Flux create a generation before they prune the last one, which may be about to go.
		if at := part.Objects[0].Declared.Add(r.SuccessorWait); part.New && time.Now().Before(at) {
			family.Unsettled, family.SettlesAt = true, at
		}
		families[name] = family
	}
	return families, used
}

// lacksKey reports that the ConfigMaps that a set would now give a member don't have its key.
func (r *setReconciler) lacksKey(ctx context.Context, set *api.GrafanaDashboardSet, member *api.GrafanaDashboard) (bool, error) {
	id, base := members.IDOf(member), members.UndividedFamilyOf(member)
	followers, listErr := r.membersOf(ctx, set, familyKey(set.UID, base))
	candidates, selectorErr := r.sources.Catalog.Candidates(familyRef(set, base))
	groups, readErr := r.sources.Groups(ctx, candidates, set.Spec.FolderAnnotation)
	if err := cmp.Or(listErr, selectorErr, readErr); err != nil {
		return false, err
	}
	part, found := members.Divide(base.Name, groups, followers, r.sources.Catalog.HasFamily(setRef(set, base.Namespace)))[id.Family.Name]
	if !found && id.Family == base {
		return true, nil
	}
	ref := familyRef(set, id.Family)
	ref.Key, ref.Names = id.Key, part.Names
	past, _ := choiceFor(member.Status.Choices, ref)
	pick, err := r.sources.Resolve(ctx, ref, past)
	return r.sources.Absent(ctx, pick, err)
}

// elderOf returns the oldest member of a family that has reached Grafana, or nil if it has no members.
// The members choose generations for themselves, and this one has the longest memory.
func elderOf(family types.NamespacedName, followers []*api.GrafanaDashboard) (elder *api.GrafanaDashboard) {
	for _, member := range followers {
		if members.IDOf(member).Family == family && !terminating(member) && (elder == nil || elder.Status.Source == nil && member.Status.Source != nil) {
			elder = member
		}
	}
	return elder
}

// currentOf returns what the current generation of one family holds. elder may be nil.
func currentOf(ref source.Ref, candidates []source.Object, elder *api.GrafanaDashboard, read func(source.Object) members.Family) members.Family {
	var past api.Choice
	if elder != nil {
		past, _ = choiceFor(elder.Status.Choices, ref)
	}
	pick, err := source.Choose(ref, candidates, past)

	// After a restore only Grafana knows the order. A member for a key that every generation has can ask it.
	if elder == nil && len(candidates) > 1 {
		common := read(candidates[0])
		if err == nil {
			common = read(pick.Winner)
		}
		common.Keys = maps.Clone(common.Keys)
		for _, generation := range candidates {
			keys := read(generation).Keys
			maps.DeleteFunc(common.Keys, func(key string, _ bool) bool { return !keys[key] })
		}
		if len(common.Keys) > 0 {
			return common
		}
	}
	if err != nil {
		return members.Family{Err: err}
	}
	family := read(pick.Winner)
	family.Unsettled = elder != nil && len(candidates) > 1 && past.Winner != pick.Winner.Name
	return family
}

func (r *setReconciler) read(ctx context.Context, object source.Object, rule source.FolderRule) reading {
	var configMap corev1.ConfigMap
	if err := r.live.Get(ctx, types.NamespacedName{Namespace: object.Namespace, Name: object.Name}, &configMap); apierrors.IsNotFound(err) {
		return reading{family: members.Family{Err: fault.New(api.ReasonProgressing, "ConfigMap %s is gone", object.Name)}}
	} else if err != nil {
		return reading{family: members.Family{Err: err}}
	}
	return reading{object.Version, rule, members.Read(source.Body{Data: source.DataOf(&configMap), Annotations: configMap.Annotations}, rule)}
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
