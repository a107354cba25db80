package members

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/provisioning"
	"hashboard.dev/hashboard/internal/source"
)

// A provisioning set has one member for each name that the files of a namespace give to a datasource, a contact point and so
// on. An item that moves to another file thus keeps its member. A member is left as it is while a file that it may
// be from is broken, so its spec is the last good version.

// record is the value of a member's annotation api.DeclaredInAnnotation.
type record struct {
	// Origins are in the order in which they were merged.
	Origins []origin `json:"origins"`
	// IncompleteSince is when the family of one of several origins was found missing.
	IncompleteSince *metav1.Time `json:"incompleteSince,omitempty"`
}

// origin is one key of one generation.
type origin struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Family    string `json:"family"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	Key       string `json:"key"`
}

func (o origin) id() ID { return ID{FamilyName{o.Kind, o.Namespace, o.Family}, o.Key} }

func recordOf(member api.Resource) (r record) {
	if text := member.GetAnnotations()[api.DeclaredInAnnotation]; text != "" {
		_ = json.Unmarshal([]byte(text), &r) // an invalid record is empty
	}
	return r
}

func (r record) storeIn(member api.Resource) {
	encoded, _ := json.Marshal(r) // it holds only text and a time
	setRecord(member, string(encoded))
}

func setRecord(member api.Resource, text string) {
	member.SetAnnotations(labels.Merge(member.GetAnnotations(), labels.Set{api.DeclaredInAnnotation: text}))
}

// FamiliesOf returns the undivided families that a member is from.
func FamiliesOf(member api.Resource) (names []FamilyName) {
	for _, from := range recordOf(member).Origins {
		if !slices.Contains(names, from.id().Family) {
			names = append(names, from.id().Family)
		}
	}
	if names == nil {
		return []FamilyName{UndividedFamilyOf(member)}
	}
	return names
}

// SecretOf returns the metadata of the Secret in which a provisioning set keeps its members' secrets.
func SecretOf(set api.Set) metav1.ObjectMeta {
	return ownedBy(set, uniqueName(set.GetName()+"-values", set.GetName()))
}

// itemName returns the name of an item's member.
func itemName(set api.Set, item Item) string {
	return uniqueName(set.GetName()+"-"+item.Noun+"-"+item.Name, set.GetName(), item.Object.Namespace, item.Noun, item.Folder, item.Name)
}

// compareItems sorts the existing members of a provisioning set into the plan, and adds those to create.
func (p *Plan) compareItems(set *api.GrafanaProvisioningSet, families Families, existing []api.Resource, now time.Time) {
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
				byName[itemName(set, item)] = append(byName[itemName(set, item)], item)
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

	hiding := hidingFamilies(set, families, existing)
	for _, member := range existing {
		want, isDeclared := wanted[member.GetName()]
		delete(wanted, member.GetName())
		kept, origins := withSyncSpec(set, member), recordOf(member).Origins
		unreadable := false
		for _, from := range origins {
			if isSkipped(families, from.id()) && !isDeclared {
				p.Problems = append(p.Problems, Problem{member.GetName(), SourceOf(member), fault.New(api.ReasonInvalidContent,
					"%s %s, key %s: it is no longer a provisioning file; to remove what it had, delete the key or leave `apiVersion: 1` in it", from.Kind, from.Family, from.Key)})
			}
			unreadable = unreadable || isUnreadable(families, from.id())
		}
		switch {
		case want != nil && KindName(want) == KindName(member) && !unreadable:
			p.add(member, p.awaitMissingParts(set, families, kept, want, now), declared)
		case isDeclared, unreadable, hiding.HasAny(FamiliesOf(member)...):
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

// awaitMissingParts returns kept, and not want, for the grace period after the ConfigMap of some of a member's rules or
// integrations has vanished. An applier may have pruned it, and be about to create its next generation.
func (p *Plan) awaitMissingParts(set api.Set, families Families, kept, want api.Resource, now time.Time) api.Resource {
	past := recordOf(kept)
	vanished := slices.ContainsFunc(past.Origins, func(from origin) bool { _, found := families[from.id().Family]; return !found })
	if !vanished || len(recordOf(want).Origins) >= len(past.Origins) || !provisioning.LacksParts(want, kept) {
		return want
	}
	past.IncompleteSince = cmp.Or(past.IncompleteSince, new(metav1.NewTime(now).Rfc3339Copy()))
	until := past.IncompleteSince.Add(set.Grace())
	if !now.Before(until) {
		return want
	}
	p.Next.NoLaterThan(until)
	p.Warnings = append(p.Warnings, fmt.Sprintf("a file of %s has vanished, and its part is dropped at %s unless it returns", kept.GetName(), until.UTC().Format(time.RFC3339)))
	past.storeIn(kept)
	return kept
}

// isUnreadable reports that nothing is known of what a file declares now.
func isUnreadable(families Families, id ID) bool {
	return families[id.Family].Err != nil || isSkipped(families, id) ||
		slices.ContainsFunc(families[id.Family].Items, func(item Item) bool { return item.Name == "" && item.id() == id })
}

func isSkipped(families Families, id ID) bool {
	isFile, present := families[id.Family].Keys[id.Key]
	return present && !isFile
}

// hidingFamilies returns the families that have a broken file, or a broken item with no member. That may be another item under a new name.
func hidingFamilies(set api.Set, families Families, existing []api.Resource) sets.Set[FamilyName] {
	hiding := sets.New[FamilyName]()
	for name, family := range families {
		for _, item := range family.Items {
			if item.Err != nil && !slices.ContainsFunc(existing, func(member api.Resource) bool { return member.GetName() == itemName(set, item) }) {
				hiding.Insert(name)
			}
		}
	}
	return hiding
}

// SecretsOf returns those of a plan's secrets that some of its members read.
func SecretsOf(plan Plan, some []api.Resource) map[string]string {
	values := map[string]string{}
	for _, member := range some {
		for _, key := range provisioning.SecretKeys(member) {
			values[key] = plan.Secrets[key]
		}
	}
	return values
}

// SecretData returns what a set's Secret must hold: the plan's values, and those of the current
// values that an existing member still reads. A member thus never sees a key vanish before its spec changes.
func SecretData(plan Plan, existing []api.Resource, current source.Data) source.Data {
	data := source.Data{}
	for _, member := range existing {
		for _, key := range provisioning.SecretKeys(member) {
			if value, present := current[key]; present {
				data[key] = value
			}
		}
	}
	for key, value := range plan.Secrets {
		data[key] = []byte(value)
	}
	return data
}
