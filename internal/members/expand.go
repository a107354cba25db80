package members

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/source"
)

// Expander finds out what a set's objects declare. The operator and the command-line tools share it.
type Expander struct {
	Set      api.Set
	Resolver *source.Resolver
	// Read returns what the function Read does for an object. The caller decides how to fetch the body, and what to cache.
	Read func(source.Object) Family
	// ApplyTime is how long one apply may take to create the new ConfigMaps and prune the old.
	ApplyTime time.Duration
	// ContestAfter is how long two generations may keep replacing each other.
	ContestAfter time.Duration
	// AskGrafana is for the operator. After a restore only Grafana knows which ConfigMap it holds, so where that matters a
	// family starts with just the keys that all its ConfigMaps have. Those members ask Grafana, and the other keys follow.
	AskGrafana bool
}

// Expand divides a family where needed, and returns what the current generation of each
// resulting family holds. existing has the members of the undivided family, oldest first.
func (e Expander) Expand(ctx context.Context, undivided FamilyName, candidates []source.Object, existing []api.Resource) Families {
	if KindOf(e.Set).Copies {
		return Families{undivided: e.expandFiles(ctx, undivided, candidates, existing)}
	}
	families := Families{}
	groups, err := e.Resolver.Groups(ctx, candidates, SourceRef(e.Set, undivided).FolderAnnotation)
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
		family.Unwanted = allUnwanted(part.Objects)
		// Helm and Flux create a generation before they prune the last one, so a new part may be about to replace another.
		if at := part.Objects[0].Declared.Add(e.ApplyTime); part.New && time.Now().Before(at) {
			family.Unsettled, family.SettlesAt = true, at
		}
		families[name] = family
	}
	return families
}

func allUnwanted(generations []source.Object) bool {
	return !slices.ContainsFunc(generations, func(o source.Object) bool { return o.Verdict.State != applier.Unwanted })
}

// Divide is the first half of Expand for a dashboard set: it returns the ConfigMaps of each resulting family. It does not call Read.
func (e Expander) Divide(ctx context.Context, undivided FamilyName, candidates []source.Object, existing []api.Resource) (map[FamilyName]Part, error) {
	groups, err := e.Resolver.Groups(ctx, candidates, SourceRef(e.Set, undivided).FolderAnnotation)
	if err != nil {
		return nil, err
	}
	return e.parts(undivided, groups, existing), nil
}

func (e Expander) parts(undivided FamilyName, groups []source.Group, existing []api.Resource) map[FamilyName]Part {
	inUse := func(family string) bool {
		ref := SourceRef(e.Set, FamilyName{undivided.Kind, undivided.Namespace, family})
		found, _ := e.Resolver.Catalog.Candidates(ref) // an invalid selector matches nothing
		return len(found) > 0
	}
	parts := map[FamilyName]Part{}
	for name, part := range divide(undivided.Name, groups, existing, inUse) {
		parts[FamilyName{undivided.Kind, undivided.Namespace, name}] = part
	}
	return parts
}

// Oldest returns the oldest member of a family, preferring those that have reached Grafana, or nil.
// Each member chooses generations for itself, and this member has seen most of their order.
func Oldest(family FamilyName, existing []api.Resource) (oldest api.Resource) {
	for _, member := range existing {
		if IDOf(member).Family == family && member.GetDeletionTimestamp() == nil && (oldest == nil || oldest.GetSyncStatus().Source == nil && member.GetSyncStatus().Source != nil) {
			oldest = member
		}
	}
	return oldest
}

// currentGeneration returns what the current generation of one family holds. oldest is nil if the family has no members.
func (e Expander) currentGeneration(name FamilyName, candidates []source.Object, oldest api.Resource) Family {
	ref := SourceRef(e.Set, name)
	var past api.Choice
	if oldest != nil {
		past = source.RecordedChoice(oldest.GetSyncStatus().Choices, ref)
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

// IsUndeclared reports whether the objects that a member is from no longer declare it.
// existing has the members of the same undivided family, oldest first.
func (e Expander) IsUndeclared(ctx context.Context, member api.Resource, existing []api.Resource) (bool, error) {
	if set, ok := e.Set.(*api.GrafanaDashboardSet); ok {
		if id := IDOf(member); isExcluded(set, id) || SourceRef(set, id.Family).Selector == nil {
			return true, nil
		}
		return e.lacksKey(ctx, member, existing)
	}
	return e.lacksItem(ctx, member, existing)
}

// lacksKey reports whether a dashboard's key is missing from the ConfigMaps that the set would now give it. It does not call Read.
func (e Expander) lacksKey(ctx context.Context, member api.Resource, existing []api.Resource) (bool, error) {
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
	pick, err := e.Resolver.Resolve(ctx, ref, source.RecordedChoice(member.GetSyncStatus().Choices, ref))
	return e.Resolver.Absent(ctx, pick, err)
}
