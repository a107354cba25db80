package preview

import (
	"maps"
	"reflect"
	"slices"
	"strings"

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

// compareSets returns the sets without members that are removed, and those that are created, changed or renamed.
func (c *Change) compareSets() (removed, written []Object) {
	renamed := map[*manifests.Manifest]bool{}
	for _, before := range setsWithoutMembers(c.base) {
		switch after := c.laterSet(before); {
		case after == nil:
			object := manifestObject(before, Delete, "it is removed with all of its members; "+unknownMembers)
			if object.Position = (manifests.Position{}); hasOrphanPolicy(before) {
				object.Action = Orphan
			}
			removed = append(removed, object)
		case after.String() != before.String():
			object := manifestObject(after, Update, "it takes its members' objects over from "+before.String())
			if object.Changes = append(object.Changes, changes.Fields(specOf(before), specOf(after))...); len(object.Changes) == 0 {
				object.Message += ", so nothing is deleted"
			}
			written, renamed[after] = append(written, object), true
		}
	}
	for _, after := range setsWithoutMembers(c.head) {
		if renamed[after] {
			continue
		}
		object := manifestObject(after, Create, unknownMembers)
		if before := c.manifestInBase(after); before != nil {
			object.Action = Update
			if object.Changes = append(object.Changes, changes.Fields(specOf(before), specOf(after))...); len(object.Changes) == 0 {
				object.Action = Skipped
			}
		}
		written = append(written, object)
	}
	return removed, written
}

// laterSet returns the head's version of a set, or else a new set that takes its members over, or nil.
func (c *Change) laterSet(before *manifests.Manifest) *manifests.Manifest {
	if same := c.manifests[before.String()]; same != nil {
		return same
	}
	for _, after := range c.head.Manifests {
		if after.GroupVersionKind() == before.GroupVersionKind() && after.GetNamespace() == before.GetNamespace() &&
			reflect.DeepEqual(reachOf(before), reachOf(after)) && c.manifestInBase(after) == nil {
			return after
		}
	}
	return nil
}

// reachOf returns the fields of a set that decide which objects it reads, and to which Grafanas it writes.
func reachOf(set *manifests.Manifest) map[string]any {
	spec, _ := set.Object["spec"].(map[string]any)
	reach := maps.Clone(spec)
	maps.DeleteFunc(reach, func(field string, _ any) bool {
		return !strings.HasSuffix(field, "Selector") && !slices.Contains([]string{"instanceNamespaces", "allowCrossNamespaceImport", "orgId", "suspend"}, field)
	})
	return reach
}

// isInUnreadSet reports that a resource of the base is a member of a set whose files the head can't read.
func (c *Change) isInUnreadSet(before *declared) bool {
	isMember := before.Manifest != nil && before.Manifest.GetKind() != before.Kind.Name
	return isMember && len(c.head.UnreadSets) > 0 && slices.Contains(c.head.UnreadSets, c.laterSet(before.Manifest))
}

func (c *Change) manifestInBase(after *manifests.Manifest) *manifests.Manifest {
	if i := slices.IndexFunc(c.base.Manifests, func(before *manifests.Manifest) bool { return before.String() == after.String() }); i >= 0 {
		return c.base.Manifests[i]
	}
	return nil
}

// specOf returns a tree with only the manifest's spec, so that the paths of its fields start with spec.
func specOf(m *manifests.Manifest) map[string]any { return map[string]any{"spec": m.Object["spec"]} }

// manifestObject returns the Object for a manifest that is not itself written to Grafana.
func manifestObject(m *manifests.Manifest, action, message string) Object {
	identity := manifests.Identity{Kind: m.GetKind(), Namespace: m.GetNamespace(), Name: m.GetName()}
	return Object{Identity: identity, Action: action, Message: message, Changes: []changes.Change{}, Position: m.Position}
}
