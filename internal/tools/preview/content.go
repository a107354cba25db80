package preview

import (
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/changes"
)

// contentChange is how an object's content and its parts change.
type contentChange struct {
	own, parts []changes.Change
	versions   *Versions
}

// secretChange stands for changes that must not be shown.
var secretChange = changes.Change{Type: changes.Changed, Field: "content", Old: adapter.Withheld, New: adapter.Withheld}

func created(description adapter.Description) (content contentChange) {
	if description.Dashboard {
		content.versions = &Versions{After: description.Content, V2: description.V2}
	}
	return content
}

func deleted(description adapter.Description) (content contentChange) {
	if description.Dashboard {
		content.versions = &Versions{Before: description.Content, V2: description.V2}
	}
	return content
}

func compareContent(diff adapter.Diff) (content contentChange) {
	if !diff.Dashboard {
		content.own = changes.Fields(diff.Before, diff.After)
	} else if content.own = changes.Dashboard(diff.Before, diff.After, diff.V2); len(content.own) > 0 {
		content.versions = &Versions{diff.Before, diff.After, diff.V2}
	}
	for _, part := range diff.Parts {
		within := []changes.Change{{Type: changes.Added}}
		if part.After == nil {
			within = []changes.Change{{Type: changes.Removed}}
		} else if part.Before != nil {
			within = changes.Fields(part.Before, part.After)
		}
		content.parts = append(content.parts, changes.In(part.Noun, part.Name, within)...)
	}
	return content
}

// addContent adds the changes to the object. If the content comes from a Secret, it
// adds only that something changes and which sort of part is deleted, as even a name may be secret.
func (o *Object) addContent(content contentChange, secret bool) {
	all := slices.Concat(content.own, content.parts)
	o.DeletedParts = slices.DeleteFunc(content.parts, func(c changes.Change) bool { return c.Type != changes.Removed || c.Field != "" })
	if !secret {
		o.Changes, o.Versions = append(o.Changes, all...), content.versions
		return
	}
	for i := range o.DeletedParts {
		o.DeletedParts[i].Name = adapter.Withheld
	}
	if len(all) > 0 {
		o.Changes = append(append(o.Changes, secretChange), o.DeletedParts...)
	}
}
