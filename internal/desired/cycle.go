package desired

import (
	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
)

// CheckCycle fails with the reason Cycle for a folder that is its own ancestor.
//
// providers returns the resources of the same kind that provide any of some keys.
// sharesGrafana reports whether another resource goes to one of the same Grafanas.
func CheckCycle(kind adapter.Kind, resource api.Resource, providers func(keys []string) []api.Resource, sharesGrafana func(api.Resource) bool) error {
	parentsOf := func(child api.Resource) (parents []api.Resource) {
		declaration := kind.Declare(child)
		if len(declaration.Provides) == 0 {
			return nil // nothing can be inside it
		}
		for _, parent := range providers(declaration.Needs(child.GetNamespace())) {
			// A uid or a title may belong to a different resource on each Grafana.
			if declaration.FolderRef != "" || sharesGrafana(parent) {
				parents = append(parents, parent)
			}
		}
		return parents
	}
	nameOf := func(folder api.Resource) string {
		if folder.GetNamespace() == resource.GetNamespace() {
			return folder.GetName()
		}
		return folder.GetNamespace() + "/" + folder.GetName()
	}
	if cycle := folders.DescribeCycle(resource, parentsOf, nameOf); cycle != "" {
		return fault.New(api.ReasonCycle, "%s", cycle)
	}
	return nil
}
