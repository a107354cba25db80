package manifests

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

func (c *Cluster) addMembers(ctx context.Context, m *Manifest, set *api.GrafanaDashboardSet) {
	matched := false
	var unsure []string
	families := map[types.NamespacedName]members.Family{}
	divisions := map[types.NamespacedName]map[string]members.Part{}
	for _, uid := range slices.Sorted(maps.Keys(c.holders)) {
		holder, namespace := c.holders[uid], set.Namespace
		if c.maySelect(set.Spec.NamespaceSelector, holder.GetNamespace()) {
			namespace = holder.GetNamespace()
		} else if set.Spec.NamespaceSelector != nil {
			continue
		}
		object := source.Describe(holder.GetKind(), holder)
		selected := source.Selecting("", namespace, &api.ConfigMapSelector{GenerationSelector: set.Spec.ConfigMapSelector})
		if !selected.Matches(object) {
			continue
		}
		matched = true
		base := types.NamespacedName{Namespace: namespace, Name: object.Family}
		if divisions[base] == nil {
			divisions[base] = c.divide(ctx, set, selected, base.Name)
		}
		family, part := partOf(object, divisions[base])
		if part.Unsure {
			unsure = append(unsure, object.Name)
		}
		data, err := holder.Data()
		if err != nil {
			c.About(holder, Error, "%v", err)
		}
		name := types.NamespacedName{Namespace: namespace, Name: family}
		families[name] = members.Read(source.Body{Data: data, Annotations: holder.GetAnnotations()}, members.FolderRule(set))
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if families[name].Keys[key] {
				member := members.New(set, members.ID{Family: name, Key: key}, families[name].Folder)
				member.Spec.ConfigMapSelector.Names = part.Names
				c.addResource(m, "key "+key+" of "+holder.String(), kinds.Of(member), member)
			}
		}
	}
	if !matched {
		c.About(m, Error, "spec.configMapSelector matches no ConfigMap")
	}
	if advice := members.Advice(unsure); advice != "" {
		c.About(m, Warning, "%s", advice)
	}
	for _, warning := range members.Warnings(families) {
		c.About(m, Warning, "%s", warning)
	}
}

// divide returns the parts of a base, as a set finds them when it meets all the ConfigMaps at once.
func (c *Cluster) divide(ctx context.Context, set *api.GrafanaDashboardSet, selected source.Ref, base string) map[string]members.Part {
	narrowed := selected
	narrowed.Family = base
	// The selector has matched, so it is valid, and addMembers reports a body that can't be read.
	candidates, _ := c.sources.Catalog.Candidates(narrowed)
	groups, _ := c.sources.Groups(ctx, candidates, set.Spec.FolderAnnotation)
	return members.Divide(base, groups, nil, c.sources.Catalog.HasFamily(selected))
}

func partOf(object source.Object, parts map[string]members.Part) (string, members.Part) {
	for family, part := range parts {
		if slices.Contains(part.Names, object.Name) {
			return family, part
		}
	}
	return object.Family, members.Part{}
}
