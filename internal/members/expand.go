package members

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/source"
)

const selectorField = "configMapSelector"

// SourceRef returns the reference to one family of a set. A family with no name stands for all in its namespace.
func SourceRef(set *api.GrafanaDashboardSet, family types.NamespacedName) source.Ref {
	ref := source.RefBySelector(selectorField, family.Namespace, &api.ConfigMapSelector{GenerationSelector: set.Spec.ConfigMapSelector})
	ref.Family = family.Name
	return ref
}

// Candidates returns the ConfigMaps that a set selects in these namespaces, by undivided family.
func Candidates(catalog *source.Catalog, set *api.GrafanaDashboardSet, namespaces []string) (map[types.NamespacedName][]source.Object, error) {
	byFamily := map[types.NamespacedName][]source.Object{}
	for _, namespace := range namespaces {
		candidates, err := catalog.Candidates(SourceRef(set, types.NamespacedName{Namespace: namespace}))
		if err != nil {
			return nil, err
		}
		for _, object := range candidates {
			family := types.NamespacedName{Namespace: namespace, Name: object.Family}
			byFamily[family] = append(byFamily[family], object)
		}
	}
	return byFamily, nil
}

// SortOldestFirst puts members in the order that an Expander needs.
func SortOldestFirst(existing []*api.GrafanaDashboard) {
	slices.SortFunc(existing, func(a, b *api.GrafanaDashboard) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
}

// ByUndividedFamily groups members, and keeps their order. families.go explains what an undivided family is.
func ByUndividedFamily(existing []*api.GrafanaDashboard) map[types.NamespacedName][]*api.GrafanaDashboard {
	byFamily := map[types.NamespacedName][]*api.GrafanaDashboard{}
	for _, member := range existing {
		family := UndividedFamilyOf(member)
		byFamily[family] = append(byFamily[family], member)
	}
	return byFamily
}

// Expander finds out what a set's ConfigMaps declare. The operator and the command-line tools share it.
type Expander struct {
	Set      *api.GrafanaDashboardSet
	Resolver *source.Resolver
	// Read returns the keys and the folder of one ConfigMap. The caller decides how to fetch and cache the body.
	Read func(source.Object) Family
	// ApplyTime is how long one apply may take to create the new ConfigMaps and prune the old.
	ApplyTime time.Duration
	// AskGrafana is for the operator. After a restore only Grafana knows which ConfigMap it holds, so where that matters a
	// family starts with just the keys that all its ConfigMaps have. Those members ask Grafana, and the other keys follow.
	AskGrafana bool
}

// Expand divides a family where needed, and returns what the current generation of each
// resulting family holds. existing has the members of the undivided family, oldest first.
func (e Expander) Expand(ctx context.Context, undivided types.NamespacedName, candidates []source.Object, existing []*api.GrafanaDashboard) Families {
	families := Families{}
	groups, err := e.Resolver.Groups(ctx, candidates, e.Set.Spec.FolderAnnotation)
	if err != nil {
		families[undivided] = Family{Err: err}
		for _, member := range existing {
			families[IDOf(member).Family] = Family{Err: err}
		}
		return families
	}
	if keys := keysToAsk(groups, existing); e.AskGrafana && len(keys) > 0 {
		families[undivided] = Family{Keys: map[string]bool{}, Unsettled: len(existing) > 0}
		for _, key := range keys {
			families[undivided].Keys[key] = true
		}
		return families
	}
	for name, part := range e.parts(undivided, groups, existing) {
		family := e.currentGeneration(name, part.Objects, Oldest(name, existing))
		family.Names, family.Ambiguous = part.Names, part.Ambiguous
		family.Unwanted = !slices.ContainsFunc(part.Objects, func(o source.Object) bool { return o.Verdict.State != applier.Unwanted })
		// Helm and Flux create a generation before they prune the last one, so a new part may be about to replace another.
		if at := part.Objects[0].Declared.Add(e.ApplyTime); part.New && time.Now().Before(at) {
			family.Unsettled, family.SettlesAt = true, at
		}
		families[name] = family
	}
	return families
}

// Divide is the first half of Expand: it returns the ConfigMaps of each resulting family. It does not call Read.
func (e Expander) Divide(ctx context.Context, undivided types.NamespacedName, candidates []source.Object, existing []*api.GrafanaDashboard) (map[types.NamespacedName]Part, error) {
	groups, err := e.Resolver.Groups(ctx, candidates, e.Set.Spec.FolderAnnotation)
	if err != nil {
		return nil, err
	}
	return e.parts(undivided, groups, existing), nil
}

func (e Expander) parts(undivided types.NamespacedName, groups []source.Group, existing []*api.GrafanaDashboard) map[types.NamespacedName]Part {
	inUse := func(family string) bool {
		ref := SourceRef(e.Set, types.NamespacedName{Namespace: undivided.Namespace, Name: family})
		found, _ := e.Resolver.Catalog.Candidates(ref) // an invalid selector matches nothing
		return len(found) > 0
	}
	parts := map[types.NamespacedName]Part{}
	for name, part := range divide(undivided.Name, groups, existing, inUse) {
		parts[types.NamespacedName{Namespace: undivided.Namespace, Name: name}] = part
	}
	return parts
}

// Oldest returns the oldest member of a family, preferring those that have reached Grafana, or nil.
// Each member chooses generations for itself, and this member has seen most of their order.
func Oldest(family types.NamespacedName, existing []*api.GrafanaDashboard) (oldest *api.GrafanaDashboard) {
	for _, member := range existing {
		if IDOf(member).Family == family && member.DeletionTimestamp == nil && (oldest == nil || oldest.Status.Source == nil && member.Status.Source != nil) {
			oldest = member
		}
	}
	return oldest
}

// currentGeneration returns what the current generation of one family holds. oldest is nil if the family has no members.
func (e Expander) currentGeneration(name types.NamespacedName, candidates []source.Object, oldest *api.GrafanaDashboard) Family {
	ref := SourceRef(e.Set, name)
	var past api.Choice
	if oldest != nil {
		past = source.RecordedChoice(oldest.Status.Choices, ref)
	}
	pick, err := source.Choose(ref, candidates, past)

	if e.AskGrafana && oldest == nil && len(candidates) > 1 {
		common := e.Read(candidates[0])
		if err == nil {
			common = e.Read(pick.Winner)
		}
		common.Keys = maps.Clone(common.Keys)
		for _, generation := range candidates {
			keys := e.Read(generation).Keys
			maps.DeleteFunc(common.Keys, func(key string, _ bool) bool { return !keys[key] })
		}
		if len(common.Keys) > 0 {
			return common
		}
	}
	if err != nil {
		return Family{Err: err}
	}
	family := e.Read(pick.Winner)
	family.Unsettled = oldest != nil && len(candidates) > 1 && past.Winner != pick.Winner.Name
	return family
}

// LacksKey reports whether a member's key is missing from the ConfigMaps that the set would now give it.
// existing has the members of the same undivided family, oldest first. It does not call Read.
func (e Expander) LacksKey(ctx context.Context, member *api.GrafanaDashboard, existing []*api.GrafanaDashboard) (bool, error) {
	id, undivided := IDOf(member), UndividedFamilyOf(member)
	candidates, selectorErr := e.Resolver.Catalog.Candidates(SourceRef(e.Set, undivided))
	parts, readErr := e.Divide(ctx, undivided, candidates, existing)
	if err := cmp.Or(selectorErr, readErr); err != nil {
		return false, err
	}
	part, found := parts[id.Family]
	if !found && id.Family == undivided {
		return true, nil
	}
	ref := SourceRef(e.Set, id.Family)
	ref.Key, ref.Names = id.Key, part.Names
	pick, err := e.Resolver.Resolve(ctx, ref, source.RecordedChoice(member.Status.Choices, ref))
	return e.Resolver.Absent(ctx, pick, err)
}
