package manifests

import (
	"slices"

	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds"
)

// checkFolder reports a reference to a GrafanaFolder that is missing, and a folder that is its own ancestor.
func (c *Cluster) checkFolder(r *Resource) {
	if r.FolderRef != "" && c.FolderNamed(r) == nil {
		c.About(r.Manifest, Error, "no GrafanaFolder named %s", r.FolderRef)
	}
	if r.Kind.Name != kinds.Folder.Name {
		return
	}
	// A uid may stand for another resource on each Grafana, so only those that go where r goes count.
	parentsOf := func(child *Resource) (parents []*Resource) {
		for _, need := range child.Needs(child.Object.GetNamespace()) {
			for _, other := range c.Resources {
				if slices.Contains(other.Provides, need) && (child.FolderRef != "" || r.meets(other)) {
					parents = append(parents, other)
				}
			}
		}
		return parents
	}
	nameOf := func(folder *Resource) string {
		if folder.Object.GetNamespace() == r.Object.GetNamespace() {
			return folder.Object.GetName()
		}
		return folder.Key()
	}
	if cycle := folders.Cycle(r, parentsOf, nameOf); cycle != "" {
		field := "parentFolderUID"
		if r.FolderRef != "" {
			field = "parentFolderRef"
		}
		c.About(r.Manifest, Error, "spec.%s makes it its own ancestor; %s", field, cycle)
	}
}
