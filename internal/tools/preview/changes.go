package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/changes"
)

// addChanges lists the changes to an object's folder, content and access.
func (p *preview) addChanges(ctx context.Context, c comparison, object *Object) error {
	if !c.LeftAlone {
		moved, err := p.move(ctx, c)
		if err != nil {
			return err
		}
		content, err := p.content(ctx, c)
		if err != nil {
			return err
		}
		object.Changes = append(object.Changes, moved...)
		object.addContent(content, c.MadeFromSecret() || p.wasSecret(c.Resource))
	}
	// A dashboard's access is restored under every drift policy.
	differ, ok := c.Model.(adapter.AccessDiffer)
	if !ok || c.Manifest == nil || c.LeftAlone && c.SetAccess == nil {
		return nil
	}
	access, err := differ.DiffAccess(ctx, p.session, c.Live)
	object.Changes = append(object.Changes, changes.Fields(access.Before, access.After)...)
	return err
}

func (p *preview) move(ctx context.Context, c comparison) ([]changes.Change, error) {
	switch {
	case c.Manifest == nil, !c.Kind.InFolder:
		return nil, nil
	case c.Live == nil:
		return []changes.Change{{Type: changes.Added, Field: "folder", New: c.location.path}}, nil
	case c.location.exists && c.Live.FolderUID == c.location.uid:
		return nil, nil
	}
	from, err := p.pathOf(ctx, c.Live.FolderUID)
	to := c.location.path
	if from == to {
		from, to = fmt.Sprintf("%s (uid %s)", from, c.Live.FolderUID), fmt.Sprintf("%s (uid %s)", to, c.location.uid)
	}
	return []changes.Change{{Type: changes.Moved, Field: "folder", Old: from, New: to}}, err
}

func (p *preview) content(ctx context.Context, c comparison) (contentChange, error) {
	if c.Live == nil {
		return created(adapter.Describe(c.Model)), nil
	}
	diff, err := c.rendered.Diff(ctx, p.session, c.Plan)
	content := compareContent(diff)
	if model, ok := c.Model.(adapter.Sealed); ok {
		content.own = withholdSecrets(content.own, diff.SecretFields, c.Plan, model)
	}
	return content, err
}

// withholdSecrets hides the old values of an object that has or had secrets, as any of them may have come from a Secret.
func withholdSecrets(found []changes.Change, secretFields []string, plan adapter.Plan, model adapter.Sealed) []changes.Change {
	// A new value that comes from a Secret is unknown here, so it cannot be compared.
	found = slices.DeleteFunc(found, func(change changes.Change) bool {
		text, _ := change.New.(string)
		return change.Type == changes.Changed && strings.Contains(text, adapter.Withheld) ||
			(change.Old == true || change.New == true) && slices.Contains(secretFields, change.Field)
	})
	mark := plan.Live.Mark
	hadSecrets := mark != nil && mark.Seal != ""
	if hadSecrets && len(found) == 0 && mark.Digest != plan.Mark.Digest {
		return []changes.Change{secretChange}
	}
	for i := range found {
		if _, isBool := found[i].Old.(bool); !isBool && found[i].Old != nil && (hadSecrets || model.Seal() != "") {
			found[i].Old = adapter.Withheld
		}
	}
	return found
}
