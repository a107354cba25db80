package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/tools/changes"
)

// changesOf lists the changes to an object's folder, content and access.
func (p *preview) changesOf(ctx context.Context, s sighting) (found []changes.Change, err error) {
	if !s.LeftAlone {
		if found, err = p.move(ctx, s); err != nil {
			return nil, err
		}
		content, err := p.content(ctx, s)
		if err != nil {
			return nil, err
		}
		// Even the name of a panel or a field may be a Secret's.
		if len(content) > 0 && s.Confidential() {
			content = []changes.Change{secretChange}
		}
		found = append(found, content...)
	}
	// A dashboard's access is restored under every drift policy.
	if s.Manifest == nil || s.LeftAlone && s.SetAccess == nil {
		return found, nil
	}
	was, will, err := kinds.Access(ctx, p.session, s.Object, s.Live)
	return append(found, changes.Fields(was, will)...), err
}

var secretChange = changes.Change{Type: changes.Changed, Field: "content", Old: kinds.Withheld, New: kinds.Withheld}

func (p *preview) move(ctx context.Context, s sighting) ([]changes.Change, error) {
	switch {
	case s.Manifest == nil, s.Kind.Name == kinds.Datasource.Name:
		return nil, nil
	case s.Live == nil:
		return []changes.Change{{Type: changes.Added, Field: "folder", New: s.place.path}}, nil
	case s.place.exists && s.Live.FolderUID == s.place.uid:
		return nil, nil
	}
	from, err := p.places.pathOf(ctx, s.Live.FolderUID)
	to := s.place.path
	if from == to {
		from, to = fmt.Sprintf("%s (uid %s)", from, s.Live.FolderUID), fmt.Sprintf("%s (uid %s)", to, s.place.uid)
	}
	return []changes.Change{{Type: changes.Moved, Field: "folder", Old: from, New: to}}, err
}

func (p *preview) content(ctx context.Context, s sighting) (found []changes.Change, err error) {
	if s.Live == nil {
		return nil, nil
	}
	was, will := s.view.Beside(s.Live, s.Mark)
	switch {
	case s.Kind.Name == kinds.Datasource.Name:
		return datasourceChanges(s, was, will), nil
	case s.Kind.Name != kinds.Dashboard.Name:
		found = changes.Fields(was, will)
	case s.view.V2 != (s.Live.Form != ""):
		// Only Grafana can convert one schema to the other.
		schemas := map[bool]string{false: "classic", true: "v2"}
		found = []changes.Change{{Type: changes.Changed, Field: "schema", Old: schemas[!s.view.V2], New: schemas[s.view.V2]}}
	default:
		found = changes.Dashboard(was, will, s.view.V2)
	}
	if len(found) > 0 && s.Current {
		if untouched, err := s.view.Untouched(ctx, p.session, s.Live); err != nil {
			return nil, err
		} else if untouched {
			found = nil
		}
	}

	session := p.session
	if session.Owner == "" && s.Live.Mark != nil {
		session = adapter.NewSession(session.Grafana, s.Live.Mark.Owner, session.Folders)
	}
	brought, err := s.view.Brought(ctx, session, s.Mark)
	for _, panel := range brought {
		within := []changes.Change{{Type: changes.Added}}
		if panel.Was != nil {
			within = changes.Fields(panel.Was, panel.Will)
		}
		found = append(found, changes.In("library panel", panel.Name, within)...)
	}
	return found, err
}

// datasourceChanges shows no old value of a datasource that has secrets, as any of them may have come from one.
func datasourceChanges(s sighting, was, will map[string]any) []changes.Change {
	// A value with a secret in it is unknown here, and can't be compared.
	found := slices.DeleteFunc(changes.Fields(was, will), func(c changes.Change) bool {
		text, _ := c.New.(string)
		return c.Type == changes.Changed && strings.Contains(text, kinds.Withheld) || isSwitchFromSecret(s, c)
	})
	mark := s.Live.Mark
	sealed := mark != nil && mark.Seal != ""
	if sealed && len(found) == 0 && mark.Digest != s.Mark.Digest {
		return []changes.Change{secretChange}
	}
	for i := range found {
		if _, isSwitch := found[i].Old.(bool); !isSwitch && found[i].Old != nil && (sealed || s.Model.(adapter.Sealed).Seal() != "") {
			found[i].Old = kinds.Withheld
		}
	}
	return found
}

// isSwitchFromSecret reports that a Secret sets a boolean field, such as basicAuth, which can't hold kinds.Withheld.
func isSwitchFromSecret(s sighting, c changes.Change) bool {
	return (c.Old == true || c.New == true) && slices.ContainsFunc(s.Object.(*api.GrafanaDatasource).Spec.ValuesFrom, func(value api.DatasourceValue) bool {
		return value.ValueFrom.SecretKeyRef != nil && strings.Trim(value.TargetPath, `$.[]'" `) == c.Field
	})
}
