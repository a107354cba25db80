package preview

import (
	"cmp"
	"reflect"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/changes"
)

// write describes what one of the head's resources does to its object. The Object has no Action if nothing changes.
func (c *Change) write(m match) Object {
	var object Object
	if m.before == nil {
		object = creation(m.after)
	} else {
		object = c.update(m)
	}
	if object.Action != "" && m.after.suspended() {
		return m.after.object(Skipped, "it is suspended")
	}
	if m.after.Model == nil {
		object.Action = cmp.Or(object.Action, Skipped)
		object.Message = strings.TrimPrefix(object.Message+"; "+whyUnread(m.after.Resource), "; ")
	}
	return object
}

func creation(after *declared) Object {
	object := after.object(Create, "")
	if after.Object.GetSyncSpec().Adopt {
		object.Message = "it has adopt: true, so it overwrites an object that is in Grafana already"
	}
	if after.Manifest != nil && after.Kind.InFolder {
		object.Changes = append(object.Changes, changes.Change{Type: changes.Added, Field: "folder", New: after.folder.String()})
	}
	content := created(after.Description)
	if !after.MadeFromSecret() {
		content.parts = compareContent(adapter.Diff{Parts: pairParts(nil, after.Parts)}).parts
	}
	object.addContent(content, after.MadeFromSecret())
	object.Changes = append(object.Changes, changes.Fields(nil, after.Settings)...)
	return object
}

func (c *Change) update(m match) Object {
	before, after := m.before, m.after
	object := after.object(Update, "")
	if before.Manifest != nil && after.Manifest != nil {
		if c.keptFrom(before, after) {
			object.Action, object.Reason = Refused, api.ReasonNotOwned
			object.Message = before.Key() + " is in another namespace, and doesn't hand the object over; set spec.adopt: true"
			return object
		}
		object.Message, object.Changes = handOver(m), append(object.Changes, placement(m)...)
	}
	switch {
	case before.Model != nil && after.Model != nil:
		object.addContent(c.compareDeclared(before, after), before.MadeFromSecret() || after.MadeFromSecret())
		object.Changes = append(object.Changes, changes.Fields(before.Settings, after.Settings)...)
		if before.secretValues != after.secretValues || len(object.Changes) == 0 && sealOf(before) != sealOf(after) {
			object.Changes = append(object.Changes, changes.Change{Type: changes.Changed, Field: "secrets", Old: adapter.Withheld, New: adapter.Withheld})
		}
	case before.Model != nil || after.Model != nil || len(object.Changes) == 0 && !sameSpec(before, after):
		object.Message = strings.TrimPrefix(object.Message+"; its content is not compared, and its uid is assumed to stay", "; ")
	}
	if object.Message == "" && len(object.Changes) == 0 {
		object.Action = ""
	}
	return object
}

// keptFrom reports that the holder of an object does not hand it to a resource of another namespace.
func (c *Change) keptFrom(before, after *declared) bool {
	return !before.sharesNamespaceWith(after) && !after.Object.GetSyncSpec().Adopt && (before.ServesOthers || c.orphans(before))
}

// handOver returns the message for an object that stays, and whose resource is another or selects differently.
func handOver(m match) string {
	switch {
	case len(m.grafanas) == 0 && m.before.selection() != m.after.selection():
		return "if it still selects a Grafana, it is removed from those that it no longer selects; the manifests don't show which they are"
	case m.before.Key() != m.after.Key():
		return "it takes the object over from " + m.before.Key() + ", so nothing is deleted"
	case m.before.suspended() && !m.after.suspended():
		return "it is no longer suspended, so earlier changes reach Grafana too"
	}
	return ""
}

// placement lists the changes to an object's folder and, where its Grafanas are unknown, to how they are selected.
func placement(m match) (found []changes.Change) {
	if from, to := m.before.selection(), m.after.selection(); len(m.grafanas) == 0 && from != to {
		found = append(found, changes.Change{Type: changes.Moved, Field: "instances", Old: from, New: to})
	}
	if from, to := m.before.folder, m.after.folder; m.after.Kind.InFolder && !from.is(to) {
		if from.path == to.path && from.path != "" {
			from.path, to.path = from.path+" (uid "+from.uid+")", to.path+" (uid "+to.uid+")"
		}
		found = append(found, changes.Change{Type: changes.Moved, Field: "folder", Old: from.String(), New: to.String()})
	}
	return found
}

// sameSpec compares the manifests of two resources or of their sets.
func sameSpec(a, b *declared) bool {
	return a.Manifest != nil && b.Manifest != nil && reflect.DeepEqual(specOf(a.Manifest), specOf(b.Manifest))
}

func sealOf(d *declared) string {
	if sealed, ok := d.Model.(adapter.Sealed); ok {
		return sealed.Seal()
	}
	return ""
}

func (c *Change) compareDeclared(before, after *declared) contentChange {
	diff := adapter.Diff{Before: before.Content, After: after.Content, Dashboard: after.Dashboard, V2: after.V2}
	if before.V2 != after.V2 {
		// Only Grafana can convert one schema to the other, so the contents cannot be compared.
		schemas := map[bool]map[string]any{false: {"schema": "classic"}, true: {"schema": "v2"}}
		diff = adapter.Diff{Before: schemas[before.V2], After: schemas[after.V2]}
	}
	content := compareContent(diff)
	content.parts = c.compareParts(before, after.Parts)
	content.own = append(content.own, changes.Reordered("order", namesOf(before.Parts), namesOf(after.Parts))...)
	return content
}
