package members

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/provisioning"
)

// This file tells an item that has left a provisioning set's files from one that may still be in a broken or pruned file.

// isUnreadable reports that nothing is known of what a file declares now.
func isUnreadable(families Families, id ID) bool {
	return families[id.Family].Err != nil || isSkipped(families, id) ||
		slices.ContainsFunc(families[id.Family].Items, func(item Item) bool { return item.Name == "" && item.id() == id })
}

func isSkipped(families Families, id ID) bool {
	isFile, present := families[id.Family].Keys[id.Key]
	return present && !isFile
}

// incompleteFamilies returns the families that may declare more than can be read from them. Each has
// a broken file, or a broken item with no member, which may be another item under a new name.
func incompleteFamilies(set api.Set, families Families, existing []api.Resource) sets.Set[FamilyName] {
	names, incomplete := sets.New[string](), sets.New[FamilyName]()
	for _, member := range existing {
		names.Insert(member.GetName())
	}
	isUnknown := func(item Item) bool { return item.Err != nil && !names.Has(itemName(set, item)) }
	for name, family := range families {
		if !family.Unwanted && (family.Err != nil || slices.ContainsFunc(family.Items, isUnknown)) {
			incomplete.Insert(name)
		}
	}
	return incomplete
}

// hasVanishedSource reports that no generation is left of one of the families that a member is from.
func hasVanishedSource(families Families, member api.Resource) bool {
	isGone := func(id ID) bool { _, found := families[id.Family]; return !found }
	return isGone(IDOf(member)) || slices.ContainsFunc(recordOf(member).Origins, func(from origin) bool { return isGone(from.id()) })
}

// awaitMissingParts is for a rule group or a contact point that is in fewer files than before, and so lacks rules or
// integrations. It returns kept, and not want, for as long as a whole item would wait to be removed.
func (p *Plan) awaitMissingParts(set api.Set, families Families, kept, want api.Resource, now time.Time, applyTime time.Duration) api.Resource {
	if !provisioning.LacksParts(want, kept) {
		return want
	}
	past := recordOf(kept)
	if len(recordOf(want).Origins) >= len(past.Origins) {
		return want // a file was edited, or has only a new name
	} else if p.incomplete.HasAny(FamiliesOf(kept)...) {
		return kept
	}
	wait := min(applyTime, set.Grace())
	if hasVanishedSource(families, kept) || len(p.incomplete) > 0 {
		wait = set.Grace()
	}
	past.IncompleteSince = cmp.Or(past.IncompleteSince, new(metav1.NewTime(now).Rfc3339Copy()))
	until := past.IncompleteSince.Add(wait)
	if !now.Before(until) {
		return want
	}
	p.Next.NoLaterThan(until)
	p.Warnings = append(p.Warnings, fmt.Sprintf("%s has lost one of its files, and stays as it is until %s in case that returns", kept.GetName(), until.UTC().Format(time.RFC3339)))
	past.storeIn(kept)
	return kept
}

// addTerminatingItem keeps up to date the two things that lacksItem goes by: the files that
// declare the member, and the entry in the status which shows that the set found it missing.
func (p *Plan) addTerminatingItem(set api.Set, member, want api.Resource) {
	p.terminating = append(p.terminating, member)
	if want != nil {
		moved := member.DeepCopyObject().(api.Resource)
		recordOf(want).storeIn(moved)
		if updated := Updated(member, moved); updated != nil {
			p.Update = append(p.Update, updated)
		}
	} else if entry, found := missingEntry(set, member); found && !entry.Held { // Decide keeps the held ones
		p.Missing = append(p.Missing, entry)
	}
}

// lacksItem is IsUndeclared for a provisioning set.
func (e Expander) lacksItem(ctx context.Context, member api.Resource, existing []api.Resource) (bool, error) {
	families := Families{}
	for _, name := range FamiliesOf(member) {
		candidates, err := CandidatesOf(e.Resolver.Catalog, e.Set, name)
		if len(candidates) > 0 {
			families[name] = e.expandFiles(ctx, name, candidates, existing)
		}
		if err := cmp.Or(err, families[name].Err); err != nil {
			return false, err
		}
		if slices.ContainsFunc(families[name].Items, func(item Item) bool { return itemName(e.Set, item) == member.GetName() }) {
			return false, nil
		}
	}
	// If the set has found the item gone, a file that breaks later must not keep the object: no member would be left to remove it.
	if entry, found := missingEntry(e.Set, member); found && !entry.Held {
		return true, nil
	}
	return len(incompleteFamilies(e.Set, families, existing)) == 0 &&
		!slices.ContainsFunc(recordOf(member).Origins, func(from origin) bool { return isUnreadable(families, from.id()) }), nil
}
