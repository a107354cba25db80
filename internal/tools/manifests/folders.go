package manifests

import (
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/desired"
)

// IsFolder reports whether other resources can be inside r.
func (r *Resource) IsFolder() bool {
	return slices.Contains(r.Provides, adapter.FolderNamed(r.Object.GetNamespace(), r.Object.GetName()))
}

// providers returns the resources that provide any of the keys.
func (c *Cluster) providers(keys []string) (found []*Resource) {
	for _, r := range c.Resources {
		if slices.ContainsFunc(r.Provides, func(key string) bool { return slices.Contains(keys, key) }) {
			found = append(found, r)
		}
	}
	return found
}

// Parents returns the GrafanaFolders that r refers to by name, uid or path. A name leads to one at most.
func (c *Cluster) Parents(r *Resource) []*Resource {
	return c.providers(r.Needs(r.Object.GetNamespace()))
}

// CheckCycle fails for a folder that is its own ancestor. A parent's uid counts only if sharesGrafana accepts that parent.
func (c *Cluster) CheckCycle(folder *Resource, sharesGrafana func(*Resource) bool) error {
	resourceOf := map[api.Resource]*Resource{}
	providers := func(keys []string) (objects []api.Resource) {
		for _, r := range c.providers(keys) {
			objects, resourceOf[r.Object] = append(objects, r.Object), r
		}
		return objects
	}
	return desired.CheckCycle(folder.Kind, folder.Object, providers, func(parent api.Resource) bool { return sharesGrafana(resourceOf[parent]) })
}

// checkFolder reports a reference to a GrafanaFolder that is missing, and a folder that is its own ancestor.
func (c *Cluster) checkFolder(r *Resource) {
	field := "parentFolderUID"
	if r.FolderRef != "" {
		field = "parentFolderRef"
		if len(c.Parents(r)) == 0 {
			c.About(r.Manifest, MissingResource, "no GrafanaFolder named %s", r.FolderRef)
		}
	}
	if !r.IsFolder() {
		return
	}
	if err := c.CheckCycle(r, r.sharesGrafanaWith); err != nil {
		c.About(r.Manifest, FolderCycle, "spec.%s makes it its own ancestor; %v", field, err)
	}
}
