package preview

import (
	"cmp"
	"slices"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// What would happen to an object. Only a comparison with a base finds Delete and Orphan.
const (
	Create  = "create"
	Update  = "update"
	Adopt   = "adopt"
	Delete  = "delete"
	Orphan  = "orphan"
	Refused = "refused"
	Skipped = "skipped"
)

// Object is a resource that would change something, or whose effect is unknown.
type Object struct {
	manifests.Identity
	// File is the path of a bare dashboard, which has no namespace or name.
	File  string `json:"file,omitempty"`
	UID   string `json:"uid,omitempty"`
	Title string `json:"title,omitempty"`
	// Grafanas is set in a comparison with a base, if the manifests have several.
	Grafanas []string `json:"grafanas,omitempty"`
	Action   string   `json:"action"`
	// Reason is the condition reason of a refusal.
	Reason  string           `json:"reason,omitempty"`
	Message string           `json:"message,omitempty"`
	Changes []changes.Change `json:"changes"`

	// DeletedParts are those of the Changes that delete an object of its own, such as a group's rule.
	DeletedParts []changes.Change `json:"-"`
	// Versions is set for a dashboard whose content changes and may be shown.
	Versions *Versions `json:"-"`
	// Position is where the content or else the resource is written. It is empty for a resource that only the base has.
	Position manifests.Position `json:"-"`
}

// Versions is a dashboard before and after the change. Before is nil for a new dashboard, and After for a deleted one.
type Versions struct {
	Before, After map[string]any
	V2            bool
}

type Report struct {
	Objects   []Object `json:"objects"`
	Unchanged int      `json:"unchanged"`
	// Warning says that the base has errors, which may hide a deletion.
	Warning string `json:"warning,omitempty"`
	// HasBase means that deletions were looked for.
	HasBase bool `json:"-"`
}

// Count returns how many objects have one of these actions.
func (r Report) Count(actions ...string) (count int) {
	for _, object := range r.Objects {
		if slices.Contains(actions, object.Action) {
			count++
		}
	}
	return count
}

// HasChanges reports that something would change, or that a deletion can't be ruled out.
func (r Report) HasChanges() bool {
	return r.Count(Create, Update, Adopt, Delete, Orphan) > 0 || r.Warning != ""
}

// Actions lists the actions in the order in which a reviewer should see them.
var Actions = []string{Delete, Refused, Orphan, Update, Adopt, Create, Skipped}

// InReviewOrder returns the objects in the order of Actions. Within an action, those that lose parts come first.
func (r Report) InReviewOrder() []Object {
	return slices.SortedStableFunc(slices.Values(r.Objects), func(a, b Object) int {
		return cmp.Or(cmp.Compare(slices.Index(Actions, a.Action), slices.Index(Actions, b.Action)), cmp.Compare(len(b.DeletedParts), len(a.DeletedParts)))
	})
}

// newObject returns a resource's Object, with no action yet.
func newObject(r *manifests.Resource) Object {
	object := Object{Identity: manifests.Identity{Kind: r.Kind.Name}, Changes: []changes.Change{}}
	if r.Manifest == nil {
		object.File = r.Label
	} else {
		object.Namespace, object.Name = r.Object.GetNamespace(), r.Object.GetName()
	}
	return object
}
