package members

import (
	"maps"
	"reflect"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/provisioning"
)

// A provisioning set has one member for each name that the files of a namespace give to a datasource, a contact point and so
// on. An item that moves to another file thus keeps its member. A member is left as it is while a file that it may
// be from is broken, so its spec is the last good version.

// itemName returns the name of an item's member.
func itemName(set api.Set, item Item) string {
	return uniqueName(set.GetName()+"-"+item.Noun+"-"+item.Name, set.GetName(), item.Object.Namespace, item.Noun, item.Folder, item.Name)
}

// compareItems sorts the existing members of a provisioning set into the plan, and adds those to create.
func (p *Plan) compareItems(set *api.GrafanaProvisioningSet, families Families, existing []api.Resource, now time.Time, applyTime time.Duration) {
	wanted := p.wantedMembers(set, families)
	p.incomplete = incompleteFamilies(set, families, existing)
	for _, member := range existing {
		want, isDeclared := wanted[member.GetName()]
		delete(wanted, member.GetName())
		kept, unreadable := withSyncSpec(set, member), false
		for _, from := range recordOf(member).Origins {
			// An applier that doesn't prune leaves a broken ConfigMap behind when it is renamed and mended.
			if isDeclared && families[from.id().Family].Unwanted {
				continue
			}
			if isSkipped(families, from.id()) {
				p.Problems = append(p.Problems, Problem{member.GetName(), from.object(), fault.New(api.ReasonInvalidContent,
					"%s %s, key %s: it is no longer a provisioning file; to remove what it had, delete the key or leave `apiVersion: 1` in it", from.Kind, from.Family, from.Key)})
			}
			unreadable = unreadable || isUnreadable(families, from.id())
		}
		switch {
		case member.GetDeletionTimestamp() != nil:
			p.addTerminatingItem(set, member, want)
		case want != nil && KindName(want) == KindName(member) && !unreadable:
			p.add(member, p.awaitMissingParts(set, families, kept, want, now, applyTime), declared)
		case isDeclared, unreadable, p.incomplete.HasAny(FamiliesOf(member)...):
			p.add(member, kept, undecided)
		default:
			p.add(member, kept, undeclared)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if wanted[name] != nil {
			p.Create = append(p.Create, wanted[name])
		}
	}
}

// wantedMembers returns the member of each item by name, or nil for an item that is broken.
func (p *Plan) wantedMembers(set *api.GrafanaProvisioningSet, families Families) map[string]api.Resource {
	byName, wanted := map[string][]Item{}, map[string]api.Resource{}
	for _, name := range SortedNames(families) {
		family := families[name]
		p.Skipped += len(family.SkippedKeys())
		for _, pick := range family.Picks {
			if err := pick.ContestedError(); err != nil {
				p.Problems = append(p.Problems, Problem{name.String(), pick.Winner, err})
			}
		}
		for _, item := range family.Items {
			if item.Name != "" {
				member := itemName(set, item)
				byName[member] = append(byName[member], item)
			} else if !family.Unwanted {
				p.Problems = append(p.Problems, Problem{name.String() + "/" + item.Key, item.Object, item.Err})
			}
		}
	}
	p.Secrets = map[string]string{}
	var replaced []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		var lostSome bool
		if wanted[name], lostSome = p.newItemMember(set, name, byName[name]); lostSome {
			replaced = append(replaced, byName[name][0].String())
		}
	}
	if len(replaced) > 0 {
		p.Warnings = append(p.Warnings, "several files declare "+fault.List(replaced)+" differently, and the newest is used")
	}
	return wanted
}

// newItemMember merges the declarations of one item, and returns nil if one of them is invalid. Where they disagree, the newest wins.
// They stay in the order of their families' names, because moving a rule within its group may restart its alerts.
func (p *Plan) newItemMember(set *api.GrafanaProvisioningSet, name string, items []Item) (_ api.Resource, replaced bool) {
	// An applier that doesn't prune leaves a renamed ConfigMap behind.
	unwanted := func(item Item) bool { return item.Object.Verdict.State == applier.Unwanted }
	if current := slices.DeleteFunc(slices.Clone(items), unwanted); len(current) > 0 {
		items = current
	}
	if i := slices.IndexFunc(items, func(item Item) bool { return item.Err != nil }); i >= 0 {
		if !unwanted(items[i]) {
			p.Problems = append(p.Problems, Problem{name, items[i].Object, items[i].Err})
		}
		return nil, false
	}

	var from record
	merged, newest := items[0].Item, items[0].Object.Declared
	for i, item := range items {
		if i > 0 {
			isNewer, lostSome := !item.Object.Declared.Before(newest), false
			if merged, lostSome = provisioning.Merge(merged, item.Item, isNewer); isNewer {
				newest = item.Object.Declared
			}
			replaced = replaced || lostSome
		}
		o := item.Object
		from.Origins = append(from.Origins, origin{o.Kind, o.Namespace, o.Family, o.Name, o.UID, item.Key})
	}
	from.Origins = slices.Compact(from.Origins)
	maps.Copy(p.Secrets, merged.Secrets)
	member := withSyncSpec(set, merged.Resource)
	field(member, "ObjectMeta").Set(reflect.ValueOf(ownedBy(set, name)))
	from.storeIn(member)
	return member, replaced
}
