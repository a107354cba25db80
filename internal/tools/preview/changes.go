package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/tools/changes"
)

// changesOf lists the changes to an object's folder, content and access.
func (p *preview) changesOf(ctx context.Context, s comparison) (found []changes.Change, err error) {
	if !s.LeftAlone {
		if found, err = p.move(ctx, s); err != nil {
			return nil, err
		}
		content, err := p.content(ctx, s)
		if err != nil {
			return nil, err
		}
		// Even the name of a panel or a field may come from a Secret.
		if len(content) > 0 && s.MadeFromSecret() {
			content = []changes.Change{secretChange}
		}
		found = append(found, content...)
	}
	// A dashboard's access is restored under every drift policy.
	differ, ok := s.Model.(adapter.AccessDiffer)
	if !ok || s.Manifest == nil || s.LeftAlone && s.SetAccess == nil {
		return found, nil
	}
	access, err := differ.DiffAccess(ctx, p.session, s.Live)
	return append(found, changes.Fields(access.Before, access.After)...), err
}

var secretChange = changes.Change{Type: changes.Changed, Field: "content", Old: adapter.Withheld, New: adapter.Withheld}

func (p *preview) move(ctx context.Context, s comparison) ([]changes.Change, error) {
	switch {
	case s.Manifest == nil, !s.Kind.InFolder:
		return nil, nil
	case s.Live == nil:
		return []changes.Change{{Type: changes.Added, Field: "folder", New: s.location.path}}, nil
	case s.location.exists && s.Live.FolderUID == s.location.uid:
		return nil, nil
	}
	from, err := p.folders.pathOf(ctx, s.Live.FolderUID)
	to := s.location.path
	if from == to {
		from, to = fmt.Sprintf("%s (uid %s)", from, s.Live.FolderUID), fmt.Sprintf("%s (uid %s)", to, s.location.uid)
	}
	return []changes.Change{{Type: changes.Moved, Field: "folder", Old: from, New: to}}, err
}

func (p *preview) content(ctx context.Context, s comparison) (found []changes.Change, err error) {
	if s.Live == nil {
		return nil, nil
	}
	diff, err := s.rendered.Diff(ctx, p.session, s.Plan)
	if diff.Dashboard {
		found = changes.Dashboard(diff.Before, diff.After, diff.V2)
	} else {
		found = changes.Fields(diff.Before, diff.After)
	}
	if model, ok := s.Model.(adapter.Sealed); ok {
		found = withholdSecrets(found, diff.SecretFields, s.Plan, model)
	}
	for _, part := range diff.Parts {
		within := []changes.Change{{Type: changes.Added}}
		if part.Before != nil {
			within = changes.Fields(part.Before, part.After)
		}
		found = append(found, changes.In(part.Noun, part.Name, within)...)
	}
	return found, err
}

// withholdSecrets hides the old values of an object that has or had secrets, as any of them may have come from a Secret.
func withholdSecrets(found []changes.Change, secretFields []string, plan adapter.Plan, model adapter.Sealed) []changes.Change {
	// A new value that comes from a Secret is unknown here, so it cannot be compared.
	found = slices.DeleteFunc(found, func(c changes.Change) bool {
		text, _ := c.New.(string)
		return c.Type == changes.Changed && strings.Contains(text, adapter.Withheld) ||
			(c.Old == true || c.New == true) && slices.Contains(secretFields, c.Field)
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
