package members

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// ConfigMaps whose names give one family, the base, need not be generations of one another. A set then
// divides them into parts. One part keeps the base's name, and with it the members that exist. Each of the
// others is named after a ConfigMap. A member's spec lists its part's ConfigMaps, so the division lasts.

// Part is the ConfigMaps that the members of one family follow.
type Part struct {
	Objects []source.Object
	// Names is for the members' selector. It is nil where the base isn't divided.
	Names []string
	// Unsure means that the part may in truth be a generation of another.
	Unsure bool
	// New means that no member has followed it yet, though the base has members.
	New bool
}

// BaseOf returns the family that the names of a member's ConfigMaps give.
func BaseOf(member *api.GrafanaDashboard) types.NamespacedName {
	base := IDOf(member).Family
	if names := namesOf(member); len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return source.Family(name) == base.Name }) {
		base.Name = source.Family(base.Name)
	}
	return base
}

func namesOf(member *api.GrafanaDashboard) []string {
	if member.Spec.ConfigMapSelector == nil {
		return nil
	}
	return member.Spec.ConfigMapSelector.Names
}

// Divide returns the parts of a base, by the name of their family. existing has the base's members, oldest first.
// inUse reports whether other ConfigMaps have a family of some name.
func Divide(base string, groups []source.Group, existing []*api.GrafanaDashboard, inUse func(family string) bool) map[string]Part {
	hasBase := slices.ContainsFunc(existing, func(member *api.GrafanaDashboard) bool { return IDOf(member).Family.Name == base })
	divided := slices.ContainsFunc(existing, func(member *api.GrafanaDashboard) bool { return IDOf(member).Family.Name != base })
	if !divided && source.Readable(groups) <= 1 {
		var whole Part
		for _, group := range groups {
			whole.Objects = append(whole.Objects, group.Objects...)
		}
		return map[string]Part{base: whole}
	}

	families := followed(base, groups, existing, inUse)
	// While the base is divided, its members wait for their own ConfigMap to return, and take no other.
	if !slices.Contains(families, base) && (!divided || !hasBase) {
		for i, group := range groups {
			if families[i] == "" && !group.Broken {
				families[i] = base
				break
			}
		}
	}

	parts := map[string]Part{}
	for i, group := range groups {
		family := families[i]
		if family == "" {
			family = ownName(base, group, func(name string) bool { return inUse(name) || slices.Contains(families, name) })
		}
		part := parts[family]
		part.Objects, part.Names = append(part.Objects, group.Objects...), append(part.Names, group.Names()...)
		part.Unsure, part.New = part.Unsure || group.Unsure, families[i] == "" && len(existing) > 0
		slices.Sort(part.Names)
		parts[family] = part
	}
	return parts
}

func hasChosen(member *api.GrafanaDashboard) bool {
	return len(namesOf(member)) > 0 || member.Status.Source != nil || len(choiceOf(member).Generations) > 0
}

func choiceOf(member *api.GrafanaDashboard) api.Choice {
	if i := slices.IndexFunc(member.Status.Choices, func(c api.Choice) bool { return c.Field == "configMapSelector" }); i >= 0 {
		return member.Status.Choices[i]
	}
	return api.Choice{}
}

// followed returns for each group the family of the members that follow it, or "".
func followed(base string, groups []source.Group, existing []*api.GrafanaDashboard, inUse func(string) bool) []string {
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
		if family != base && inUse(family) {
			continue
		}
		for _, name := range followedNames(member) {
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

// followedNames returns the ConfigMaps that a member follows, starting with the one that Grafana holds.
func followedNames(member *api.GrafanaDashboard) []string {
	names, listed := []string{choiceOf(member).Winner}, namesOf(member)
	if from := member.Status.Source; from != nil {
		names = slices.Insert(names, 0, from.Name)
	}
	if len(listed) == 0 {
		return names
	}
	return append(slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(listed, name) }), listed...)
}

// ownName names a group after one of its ConfigMaps. BaseOf relies on the name's being the base and a hash.
func ownName(base string, group source.Group, inUse func(string) bool) string {
	names := group.Names()
	i := slices.IndexFunc(names, func(name string) bool { return name != base && source.Family(name) == base && !inUse(name) })
	if i < 0 {
		return base + "-" + render.DeriveUID(names[0])[:8]
	}
	return names[i]
}

// KeysToAsk returns the keys whose members must ask Grafana which ConfigMap it holds before a base is divided.
// A dashboard with no uid keeps its URL only if its part keeps its name, and after a rebuild only Grafana knows that.
func KeysToAsk(groups []source.Group, existing []*api.GrafanaDashboard) []string {
	if source.Readable(groups) < 2 || slices.ContainsFunc(existing, hasChosen) {
		return nil
	}
	readable := slices.DeleteFunc(slices.Clone(groups), func(group source.Group) bool { return group.Broken })
	return slices.DeleteFunc(slices.Clone(readable[0].KeysWithoutUID), func(key string) bool {
		return slices.ContainsFunc(readable, func(group source.Group) bool { return !slices.Contains(group.KeysWithoutUID, key) })
	})
}

// Advice asks for the family annotation on ConfigMaps that may or may not be generations. It is "" for fewer than two.
func Advice(unsure []string) string {
	if len(unsure) < 2 {
		return ""
	}
	return fmt.Sprintf("cannot tell whether ConfigMaps %s are generations of one another, so each is kept; set the annotation %s on them",
		fault.List(slices.Sorted(slices.Values(unsure))), api.FamilyAnnotation)
}
