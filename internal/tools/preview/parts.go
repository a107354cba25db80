package preview

import (
	"reflect"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/changes"
)

// compareParts lists the changes to an object's parts. A part whose uid another resource declares in the head is not deleted.
func (c *Change) compareParts(owner *declared, after []adapter.Part) (found []changes.Change) {
	var staying []adapter.Part
	for _, part := range owner.Parts {
		stays := slices.ContainsFunc(after, func(other adapter.Part) bool { return other.UID == part.UID })
		others := c.partOwners[[2]string{part.Noun, part.UID}]
		if i := slices.IndexFunc(others, owner.mayShareGrafanaWith); part.UID != "" && !stays && i >= 0 {
			found = append(found, changes.Change{Type: changes.Moved, Part: part.Noun, Name: part.Name, Field: "resource", Old: owner.Key(), New: others[i].Key()})
		} else {
			staying = append(staying, part)
		}
	}
	return append(found, compareContent(adapter.Diff{Parts: pairParts(staying, after)}).parts...)
}

// pairParts matches parts by uid, and then by name. Of several with one name, those that are unchanged are matched first.
func pairParts(before, after []adapter.Part) (parts []adapter.PartDiff) {
	sameName := func(a, b adapter.Part) bool { return a.Name == b.Name && (a.UID == "" || b.UID == "") }
	before, parts = slices.Clone(before), make([]adapter.PartDiff, len(after))
	for _, matches := range []func(a, b adapter.Part) bool{
		func(a, b adapter.Part) bool { return a.UID != "" && a.UID == b.UID },
		func(a, b adapter.Part) bool { return sameName(a, b) && reflect.DeepEqual(a.Fields, b.Fields) },
		sameName,
	} {
		for i, part := range after {
			parts[i].Noun, parts[i].Name, parts[i].After = part.Noun, part.Name, part.Fields
			if parts[i].Before != nil {
				continue
			}
			if at := slices.IndexFunc(before, func(old adapter.Part) bool { return matches(old, part) }); at >= 0 {
				parts[i].Before = before[at].Fields
				before = slices.Delete(before, at, at+1)
			}
		}
	}
	for _, part := range before {
		parts = append(parts, adapter.PartDiff{Noun: part.Noun, Name: part.Name, Before: part.Fields})
	}
	return parts
}

// namesOf returns each name once, in the order of the parts.
func namesOf(parts []adapter.Part) (names []string) {
	for _, part := range parts {
		if !slices.Contains(names, part.Name) {
			names = append(names, part.Name)
		}
	}
	return names
}

// mayShareGrafanaWith reports that another resource may go to one of this resource's Grafanas.
func (d *declared) mayShareGrafanaWith(other *declared) bool {
	if len(d.Grafanas) == 0 || len(other.Grafanas) == 0 {
		return d.Key() != other.Key() && !selectApart(d, other)
	}
	return d.Key() != other.Key() && slices.ContainsFunc(d.Grafanas, func(grafana string) bool { return slices.Contains(other.Grafanas, grafana) })
}
