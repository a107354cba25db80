package members

import (
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// The names billing-11111111 and billing-22222222 look like two generations of the family billing, but may
// be two accounts. The family that the names give is called the undivided family here. If the dashboards
// inside show that its ConfigMaps are unrelated, a set divides it into parts, and each part is a family.
//
// One part keeps the undivided family's name, and so the existing members. The others are each named after
// one of their ConfigMaps. A member's spec lists the ConfigMaps of its part, so the division survives a restore.

// Part is the ConfigMaps that the members of one family read.
type Part struct {
	Objects []source.Object
	// Names is for the members' selector. It is nil if the family isn't divided.
	Names []string
	// Ambiguous means that the part may in truth be a generation of another part.
	Ambiguous bool
	// New means that the part has no members yet, though the undivided family has.
	New bool
}

// UndividedFamilyOf returns the family that the names of a member's ConfigMaps give.
func UndividedFamilyOf(member api.Resource) FamilyName {
	undivided := IDOf(member).Family
	if names := SelectedNames(member); len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return source.Family(name) == undivided.Name }) {
		undivided.Name = source.Family(undivided.Name)
	}
	return undivided
}

// SelectedNames returns the ConfigMaps that a dashboard's selector is narrowed to, if it is.
func SelectedNames(member api.Resource) []string {
	switch dashboard, ok := member.(*api.GrafanaDashboard); {
	case ok && dashboard.Spec.ConfigMapSelector != nil:
		return dashboard.Spec.ConfigMapSelector.Names
	case ok && dashboard.Spec.SecretSelector != nil:
		return dashboard.Spec.SecretSelector.Names
	}
	return nil
}

// divide returns the parts of an undivided family, by name. existing has its members, oldest first.
// inUse reports whether a name is already the family of other ConfigMaps.
func divide(undivided string, groups []source.Group, existing []api.Resource, inUse func(family string) bool) map[string]Part {
	nameHasMembers := slices.ContainsFunc(existing, func(member api.Resource) bool { return IDOf(member).Family.Name == undivided })
	isDivided := slices.ContainsFunc(existing, func(member api.Resource) bool { return IDOf(member).Family.Name != undivided })
	if !isDivided && source.CountReadable(groups) <= 1 {
		var whole Part
		for _, group := range groups {
			whole.Objects = append(whole.Objects, group.Objects...)
		}
		return map[string]Part{undivided: whole}
	}

	families := familiesOfGroups(undivided, groups, existing, inUse)
	// The first readable group without members gets the undivided name. That is not so if a divided family
	// has members under that name: they wait for their own ConfigMap to return, and take no other.
	if !slices.Contains(families, undivided) && (!isDivided || !nameHasMembers) {
		for i, group := range groups {
			if families[i] == "" && !group.Broken {
				families[i] = undivided
				break
			}
		}
	}

	parts := map[string]Part{}
	for i, group := range groups {
		family := families[i]
		if family == "" {
			family = newPartName(undivided, group, func(name string) bool { return inUse(name) || slices.Contains(families, name) })
		}
		part := parts[family]
		part.Objects, part.Names = append(part.Objects, group.Objects...), append(part.Names, group.Names()...)
		part.Ambiguous, part.New = part.Ambiguous || group.Unsure, families[i] == "" && len(existing) > 0
		slices.Sort(part.Names)
		parts[family] = part
	}
	return parts
}

// hasChosen reports whether a member's spec or status shows which ConfigMaps are its own.
func hasChosen(member api.Resource) bool {
	return len(SelectedNames(member)) > 0 || member.GetSyncStatus().Source != nil || len(choiceOf(member).Generations) > 0
}

func choiceOf(member api.Resource) api.Choice {
	return source.RecordedChoice(member.GetSyncStatus().Choices, source.Ref{Field: selectorFields[IDOf(member).Family.Kind]})
}

// familiesOfGroups returns, for each group, the family of the members that read it, or "".
func familiesOfGroups(undivided string, groups []source.Group, existing []api.Resource, inUse func(string) bool) []string {
	families := make([]string, len(groups))
	groupOf := map[string]int{}
	for i, group := range groups {
		for _, name := range group.Names() {
			groupOf[name] = i
		}
	}
	// taken has the families that have a readable group. Only broken groups can join those.
	var taken []string
	for _, member := range existing {
		family := IDOf(member).Family.Name
		if family != undivided && inUse(family) {
			continue
		}
		for _, name := range configMapsOf(member) {
			i, found := groupOf[name]
			if !found || families[i] != "" || !groups[i].Broken && slices.Contains(taken, family) {
				continue
			}
			if families[i] = family; !groups[i].Broken {
				taken = append(taken, family)
			}
		}
	}
	return families
}

// configMapsOf returns the ConfigMaps that a member reads, starting with the one that Grafana holds.
func configMapsOf(member api.Resource) []string {
	names, listed := []string{choiceOf(member).Winner}, SelectedNames(member)
	if from := member.GetSyncStatus().Source; from != nil {
		names = slices.Insert(names, 0, from.Name)
	}
	if len(listed) == 0 {
		return names
	}
	return append(slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(listed, name) }), listed...)
}

// newPartName names a group after one of its ConfigMaps. The name is always the undivided name and a hash, which UndividedFamilyOf relies on.
func newPartName(undivided string, group source.Group, inUse func(string) bool) string {
	names := group.Names()
	i := slices.IndexFunc(names, func(name string) bool { return name != undivided && source.Family(name) == undivided && !inUse(name) })
	if i < 0 {
		return undivided + "-" + render.DeriveUID(names[0])[:8]
	}
	return names[i]
}

// keysToAsk returns the keys whose members must ask Grafana which ConfigMap it holds before a family is divided.
// A dashboard with no uid gets one from its family's name, so it keeps its URL only if its part keeps the undivided
// name. After the cluster is rebuilt, only Grafana knows which part had that name.
func keysToAsk(groups []source.Group, existing []api.Resource) []string {
	if source.CountReadable(groups) < 2 || slices.ContainsFunc(existing, hasChosen) {
		return nil
	}
	readable := slices.DeleteFunc(slices.Clone(groups), func(group source.Group) bool { return group.Broken })
	return slices.DeleteFunc(slices.Clone(readable[0].KeysWithoutUID), func(key string) bool {
		return slices.ContainsFunc(readable, func(group source.Group) bool { return !slices.Contains(group.KeysWithoutUID, key) })
	})
}
