package rulegroup

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// plan is one write of a group.
type plan struct {
	// wanted has its folder, uids and marks.
	wanted     alerting.Group
	provenance alerting.Provenance
	// stored is the group that has that folder and name now, or nil.
	stored *alerting.Group
	// before has every rule that the write replaces, moves or deletes.
	before []alerting.Rule
}

// plan fails if the write would touch a rule that the resource may not take. Grafana itself deletes
// every rule that a saved group leaves out, and takes a rule from any group that has its uid.
func (g group) plan(ctx context.Context, x index, live *adapter.Live, mark ownership.Mark, mayTake adapter.MayTake) (p plan, err error) {
	at, found := location{mark.Folder, g.declared.Name}, storedIn(live)
	p.wanted, p.provenance = g.forGrafana(x.Features, mark.Bindings), alerting.ProvenanceFor(g.editable)
	p.wanted.FolderUID = at.folderUID
	read := func(at location) (*alerting.Group, error) {
		if live != nil && found.at() == at {
			return &found.Group, nil
		}
		return x.read(ctx, at)
	}
	if p.stored, err = read(at); err != nil {
		return p, err
	}
	add := func(rules []alerting.Rule) {
		for _, rule := range rules {
			if !slices.Contains(uidsOf(p.before), rule.UID) {
				p.before = append(p.before, rule)
			}
		}
	}
	// The rest of another resource's group stays that resource's to remove.
	if live != nil && live.UID == g.uid {
		add(found.Own)
	}
	if p.stored != nil {
		add(p.stored.Rules)
	}
	if p.wanted.Rules, err = g.identify(x, p.wanted, p.before); err != nil {
		return p, err
	}

	uids := uidsOf(p.wanted.Rules)
	for _, other := range x.locationsOf(at, uids)[1:] {
		elsewhere, err := read(other)
		if err != nil {
			return p, err
		} else if elsewhere != nil {
			add(slices.DeleteFunc(slices.Clone(elsewhere.Rules), func(rule alerting.Rule) bool { return !slices.Contains(uids, rule.UID) }))
		}
	}
	if live == nil && len(p.before) > 0 {
		return p, adapter.ErrStale // the next attempt observes the group that is in the way
	}
	allowed := sets.New[string]()
	for _, rule := range p.before {
		if holder := holderKey(x.holderOf(rule)) + string(rule.Provenance); !found.owns(rule.UID) && !allowed.Has(holder) {
			if err := mayTake(ctx, x.partOf(rule, slices.Contains(uids, rule.UID))); err != nil {
				return p, err
			}
			// Rules that no group holds are asked about one by one, because a resource of another kind may hold any of them.
			if mark := x.holderOf(rule); mark != nil && !mark.Released {
				allowed.Insert(holder)
			}
		}
	}

	for i, rule := range p.wanted.Rules {
		if p.wanted.Rules[i] = withMark(rule, shared.Holder(mark)); i == 0 && x.AnnotationsKeepState {
			p.wanted.Rules[i] = withMark(rule, mark)
		}
	}
	return p, nil
}

// identify gives every rule a uid, and a title that Grafana accepts.
func (g group) identify(x index, wanted alerting.Group, replaced []alerting.Rule) ([]alerting.Rule, error) {
	seed := g.uid + " " + wanted.FolderUID
	if x.RepeatedTitles {
		return alerting.Identify(wanted.Rules, replaced, seed, nil), nil
	}
	ours, groupByTitle := sets.New(uidsOf(slices.Concat(replaced, wanted.Rules))...), map[string]string{}
	for _, e := range x.where(func(e entry) bool {
		return e.at.folderUID == wanted.FolderUID && e.at.name != wanted.Name && e.group != g.uid && !ours.Has(e.uid)
	}) {
		groupByTitle[e.title] = e.at.name
	}
	rules := alerting.Identify(wanted.Rules, replaced, seed, sets.KeySet(groupByTitle))
	for _, rule := range rules {
		if other, taken := groupByTitle[rule.Title]; taken {
			return nil, fault.New(api.ReasonTitleConflict,
				"rule %q: before Grafana 12 a folder has each title once, and group %q has this one; change the title, or leave out the uid to have it made unique", rule.Title, other)
		}
		groupByTitle[rule.Title] = wanted.Name
	}
	return rules, nil
}

// partOf returns one rule as an object to be taken over. declared means that the resource has a rule of its uid.
func (x index) partOf(rule alerting.Rule, declared bool) *adapter.Live {
	live := &adapter.Live{
		UID: rule.UID, Provisioned: rule.Provenance.Provisioned(), Remedy: "move that rule to another group",
		Label: fmt.Sprintf("rule %q (uid %s) in group %q", rule.Title, rule.UID, rule.Group),
	}
	if declared {
		live.Remedy = "give this group's rule another uid"
	}
	if mark := x.holderOf(rule); mark != nil {
		live.Mark = new(shared.Holder(*mark))
	}
	return live
}

// written returns the wanted group as Grafana will list it.
func (p plan) written() alerting.Group {
	g := p.wanted
	g.Rules = slices.Clone(g.Rules)
	for i := range g.Rules {
		g.Rules[i].FolderUID, g.Rules[i].Group, g.Rules[i].Provenance = g.FolderUID, g.Name, p.provenance
	}
	return g
}

// isDone reports that the write would change nothing. Grafana would still give every rule a new version.
func (p plan) isDone(features grafana.Features) bool {
	if p.stored == nil || len(p.before) != len(p.wanted.Rules) || contentHash(*p.stored) != contentHash(p.wanted) ||
		features.RuleOrder && !slices.Equal(uidsOf(p.stored.Rules), uidsOf(p.wanted.Rules)) {
		return false
	}
	marks := map[string]string{}
	for _, rule := range p.wanted.Rules {
		marks[rule.UID] = markWithoutWriter(rule)
	}
	return !slices.ContainsFunc(p.stored.Rules, func(rule alerting.Rule) bool {
		return rule.Provenance != p.provenance || markWithoutWriter(rule) != marks[rule.UID]
	})
}

func markWithoutWriter(rule alerting.Rule) string {
	mark := markOf(rule)
	if mark != nil {
		mark.Writer = ""
	}
	return string(alerting.Encode(mark))
}
