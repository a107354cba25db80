package preview

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// removals lists the objects of the base that no resource of the head keeps or takes over.
func (c *Change) removals() []Object {
	removedSets, _ := c.compareSets()
	objects := append([]Object{}, removedSets...)
	for _, m := range c.matches {
		if m.after == nil {
			objects = append(objects, c.on(m.grafanas, c.removal(m)))
		}
	}
	return objects
}

func (c *Change) removal(m match) Object {
	before := m.before
	object := before.object(Delete, c.causeOfRemoval(m))
	object.Position = manifests.Position{}
	if manifest := c.manifestInHead(before); manifest != nil {
		object.Position = manifest.Position
	}
	grafanaStays := slices.ContainsFunc(c.head.Grafanas, func(g manifests.Grafana) bool { return slices.Contains(m.grafanas, g.Key()) })
	switch {
	case c.isInUnreadSet(before):
		object.Action, object.Message = Skipped, "its set needs variables from a ConfigMap that isn't among the manifests, so it is assumed to stay"
		return object
	case c.orphans(before):
		object.Action, object.Message = Orphan, object.Message+"; it stays in Grafana, under deletionPolicy: Orphan"
		return object
	case len(m.grafanas) > 0 && !grafanaStays && len(c.head.Grafanas) > 0 && c.resourceInHead(before) != nil:
		object.Action, object.Message = Orphan, "its Grafana resource is removed, so nothing writes to it there any more"
		return object
	case before.uid == "":
		object.Message += "; its uid is in content that can't be read here, and it stays if another resource has that uid"
	case before.RemovalNote != "":
		object.Message += "; " + before.RemovalNote
	}
	content := deleted(before.Description)
	content.parts = c.compareParts(before, nil)
	object.addContent(content, before.MadeFromSecret())
	object.DeletedParts = nil // the object's own deletion says it
	return object
}

func (c *Change) causeOfRemoval(m match) string {
	switch after := c.resourceInHead(m.before); {
	case m.before.Manifest == nil && after == nil:
		return "its file is removed"
	case after == nil && c.manifestInHead(m.before) != nil && !c.hasResources[c.manifestInHead(m.before)]:
		return m.before.Manifest.String() + " has no members left; it stays only if the set matches nothing at all in the cluster"
	case after == nil && c.manifestInHead(m.before) != nil:
		return "it leaves " + m.before.Manifest.String()
	case after == nil && m.before.Manifest.GetKind() != m.before.Kind.Name:
		return m.before.Manifest.String() + " is removed"
	case after == nil:
		return "its resource is removed"
	case after.uid != m.before.uid && after.uid != "" && m.before.uid != "":
		return "its uid changes to " + after.uid + ", which is a new object with no history, and to which no old link leads"
	case len(m.grafanas) == 0:
		return "it selected " + m.before.selection() + ", and now selects " + after.selection()
	}
	return "it no longer selects this Grafana"
}

// orphans reports whether an object is removed under deletionPolicy: Orphan. A resource or set that stays
// has the head's policy by then. One that is deleted never gets the head's.
func (c *Change) orphans(before *declared) bool {
	if manifest := c.manifestInHead(before); manifest != nil {
		return hasOrphanPolicy(manifest)
	}
	return before.Object.GetSyncSpec().DeletionPolicy == api.DeletionOrphan
}

func hasOrphanPolicy(m *manifests.Manifest) bool {
	policy, _, _ := unstructured.NestedString(m.Object, "spec", "deletionPolicy") // a value of another type is no policy
	return api.DeletionPolicy(policy) == api.DeletionOrphan
}

// manifestInHead returns the head's version of the manifest of a resource or of its set, or nil.
func (c *Change) manifestInHead(before *declared) *manifests.Manifest {
	if before.Manifest == nil {
		return nil
	}
	return c.manifests[before.Manifest.String()]
}

func (c *Change) resourceInHead(before *declared) *declared {
	return c.resources[[2]string{before.Kind.Name, before.Key()}]
}
