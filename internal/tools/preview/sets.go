package preview

import (
	"reflect"
	"slices"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// A set often reads a chart's ConfigMaps, which are not among the manifests. It then has no members here, and is listed itself.

const unknownMembers = "what it reads isn't among the manifests, so its members can't be listed"

func setsWithoutMembers(cluster *manifests.Cluster) []*manifests.Manifest {
	return slices.DeleteFunc(slices.Clone(cluster.Manifests), func(m *manifests.Manifest) bool {
		_, isSet := members.KindNamed(m.GetKind())
		return !isSet || !m.Ours() || slices.ContainsFunc(cluster.Resources, func(r *manifests.Resource) bool { return r.Manifest == m })
	})
}

// compareSets returns the sets without members that are removed, and those that are created or changed.
func (c *Change) compareSets() (removed, written []Object) {
	base := setsWithoutMembers(c.base)
	gone := slices.DeleteFunc(slices.Clone(base), func(m *manifests.Manifest) bool { return c.manifests[m.String()] != nil })
	for _, after := range setsWithoutMembers(c.head) {
		object := manifestObject(after, Update, unknownMembers)
		same := slices.IndexFunc(c.base.Manifests, func(before *manifests.Manifest) bool { return before.String() == after.String() })
		renamed := slices.IndexFunc(gone, func(before *manifests.Manifest) bool {
			return before.GetKind() == after.GetKind() && before.GetNamespace() == after.GetNamespace() && reflect.DeepEqual(specOf(before), specOf(after))
		})
		switch {
		case same >= 0:
			if object.Changes = append(object.Changes, changes.Fields(specOf(c.base.Manifests[same]), specOf(after))...); len(object.Changes) == 0 {
				object.Action = Skipped
			}
		case renamed >= 0:
			object.Message = "it takes its members' objects over from " + gone[renamed].String() + ", so nothing is deleted"
			gone = slices.Delete(gone, renamed, renamed+1)
		default:
			object.Action = Create
		}
		written = append(written, object)
	}
	for _, before := range gone {
		object := manifestObject(before, Delete, "it is removed with all of its members; "+unknownMembers)
		if object.Position = (manifests.Position{}); hasOrphanPolicy(before) {
			object.Action = Orphan
		}
		removed = append(removed, object)
	}
	return removed, written
}

// specOf returns a tree with only the manifest's spec, so that the paths of its fields start with spec.
func specOf(m *manifests.Manifest) map[string]any { return map[string]any{"spec": m.Object["spec"]} }

// manifestObject returns the Object for a manifest that is not itself written to Grafana.
func manifestObject(m *manifests.Manifest, action, message string) Object {
	identity := manifests.Identity{Kind: m.GetKind(), Namespace: m.GetNamespace(), Name: m.GetName()}
	return Object{Identity: identity, Action: action, Message: message, Changes: []changes.Change{}, Position: m.Position}
}
