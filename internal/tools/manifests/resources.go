package manifests

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// Resource is one thing to write to Grafana: a manifest, a member of a set, or a bare dashboard file.
type Resource struct {
	// Manifest is the set's for a member, and nil for a file.
	Manifest *Manifest
	// Label names it in messages.
	Label  string
	Kind   adapter.Kind
	Object api.Resource
	adapter.Declaration
	// Targets has the Key of each of the manifests' Grafanas that it selects.
	Targets []string

	// Model is nil if the content is broken or can't be had. A datasource's has kinds.Withheld for each Secret.
	Model adapter.Model
}

// Key is namespace/name, as in a mark.
func (r *Resource) Key() string { return r.Object.GetNamespace() + "/" + r.Object.GetName() }

// Confidential reports that any part of the Model may have come from a Secret.
func (r *Resource) Confidential() bool {
	return r.Kind.Name != kinds.Datasource.Name && (r.Source != nil && isSecret(*r.Source) || slices.ContainsFunc(r.Layers, isSecret))
}

func isSecret(ref source.Ref) bool { return ref.Kind == source.Secret }

// FolderNamed returns the GrafanaFolder that r refers to, or nil.
func (c *Cluster) FolderNamed(r *Resource) *Resource {
	for _, other := range c.Resources {
		if other.Kind.Name == kinds.Folder.Name && other.Object.GetName() == r.FolderRef && other.Object.GetNamespace() == r.Object.GetNamespace() {
			return other
		}
	}
	return nil
}

func (c *Cluster) declare(ctx context.Context, m *Manifest) {
	if i := slices.IndexFunc(kinds.All, func(kind adapter.Kind) bool { return kind.Name == m.GetKind() }); i >= 0 {
		if object := kinds.All[i].New(); c.decode(m, object) {
			c.addResource(m, m.String(), kinds.All[i], object)
		}
	} else if set := new(api.GrafanaDashboardSet); c.decode(m, set) {
		c.addMembers(ctx, m, set)
	}
}

func (c *Cluster) addResource(m *Manifest, label string, kind adapter.Kind, object api.Resource) {
	c.Resources = append(c.Resources, &Resource{
		Manifest: m, Label: label, Kind: kind, Object: object, Declaration: kind.Declare(object), Targets: c.targetsOf(m, object),
	})
}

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
				c.addResource(m, "key "+key+" of "+holder.String(), kinds.Dashboard, member)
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

// addBare takes a file as the content of a dashboard that is named after it.
func (c *Cluster) addBare(file File) {
	object := &api.GrafanaDashboard{ObjectMeta: metav1.ObjectMeta{Namespace: c.options.Namespace, Name: filepath.Base(file.Name)}}
	r := &Resource{Label: file.Name, Kind: kinds.Dashboard, Object: object, Declaration: kinds.Dashboard.Declare(object)}
	var err error
	if r.Model, err = r.Render(source.Content{Origin: file.Name, Bytes: file.Content}, nil); err != nil {
		c.Add(located(Position{File: file.Name, Line: 1}, err))
	}
	c.Resources = append(c.Resources, r)
}
