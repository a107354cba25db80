package manifests

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// addMembers adds the dashboards that the operator would create for a new set.
func (c *Cluster) addMembers(ctx context.Context, m *Manifest, set *api.GrafanaDashboardSet) {
	candidates, err := members.Candidates(c.sources.Catalog, set, c.selectedNamespaces(set))
	if err != nil {
		c.About(m, Error, "%v", err)
	} else if len(candidates) == 0 {
		c.About(m, Error, "spec.configMapSelector matches no ConfigMap")
	}

	expander := members.Expander{Set: set, Resolver: c.sources, Read: func(object source.Object) members.Family {
		configMap := c.sourceByUID[object.UID]
		data, err := configMap.Data()
		family := members.Read(source.Body{Data: data, Annotations: configMap.GetAnnotations()}, members.FolderRule(set))
		family.Origin, family.Err = configMap.String(), err
		return family
	}}
	families := members.Families{}
	for undivided, objects := range candidates {
		maps.Copy(families, expander.Expand(ctx, undivided, objects, nil))
	}

	withMembers := sets.New[types.NamespacedName]()
	for _, member := range members.Decide(set, families, nil, time.Now(), 0).Create {
		id := members.IDOf(member)
		withMembers.Insert(id.Family)
		c.addResource(m, "key "+id.Key+" of "+families[id.Family].Origin, kinds.Of(member), member)
	}
	for _, name := range members.SortedNames(families) {
		ref := members.SourceRef(set, name)
		ref.Names = families[name].Names
		// Several generations in one apply are an error. Rendering a member reports it, and Find does if the family has none.
		if generations, _ := c.sources.Catalog.Candidates(ref); len(generations) > 1 && !withMembers.Has(name) {
			c.Find(ctx, m, ref)
		} else if err := families[name].Err; err != nil {
			c.About(m, Error, "%v", err)
		}
	}
	for _, warning := range members.Warnings(families) {
		c.About(m, Warning, "%s", warning)
	}
}

// selectedNamespaces returns those namespaces among the manifests whose ConfigMaps a set may read.
func (c *Cluster) selectedNamespaces(set *api.GrafanaDashboardSet) []string {
	if set.Spec.NamespaceSelector == nil {
		return []string{set.Namespace}
	}
	namespaces := sets.New[string]()
	for _, manifest := range c.sourceByUID {
		namespaces.Insert(manifest.GetNamespace())
	}
	return slices.DeleteFunc(sets.List(namespaces), func(namespace string) bool { return !c.maySelect(set.Spec.NamespaceSelector, namespace) })
}
