package export

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/rulegroup"
)

func (e *exporter) addRuleGroups(ctx context.Context, a grafana.Alerting) error {
	groups, err := a.Groups(ctx)
	if err != nil {
		return err
	}
	for _, listed := range groups {
		if listed.Name == "" {
			err = e.addUngrouped(ctx, listed, groups)
		} else {
			err = e.addStoredGroup(ctx, a, listed)
		}
		if err != nil {
			return fmt.Errorf("group %q: %w", listed.Name, err)
		}
	}
	return nil
}

func groupObject(g alerting.Group) Object {
	return Object{Kind: rulegroup.Kind.Name, UID: g.FolderUID + "/" + g.Name, Title: g.Name}
}

// addStoredGroup reads the group again, because only that read has the order of its rules. Only the list has their provenance.
func (e *exporter) addStoredGroup(ctx context.Context, a grafana.Alerting, listed alerting.Group) error {
	object := groupObject(listed)
	if e.skipGroup(object, listed) {
		return nil
	}
	stored, err := a.Group(ctx, listed.FolderUID, listed.Name, listed.Rules)
	switch {
	case err != nil:
		return err
	case stored == nil:
		e.note(object, Failed, "Grafana lists it and doesn't return it")
	case stored.Interval == 0:
		e.note(object, Failed, "its rules have different intervals, and a GrafanaAlertRuleGroup has one")
	default:
		return e.addGroup(ctx, object, *stored, provenancesOf(listed))
	}
	return nil
}

// addUngrouped makes groups of a folder's rules that were made under /apis, where they have none. Rules
// share a group only if they have the same interval and provenance, since a resource has one of each.
func (e *exporter) addUngrouped(ctx context.Context, listed alerting.Group, all []alerting.Group) error {
	var groups []alerting.Group
	for _, rule := range listed.Rules {
		name := "Every " + model.Duration(time.Duration(rule.Stored.Interval)*time.Second).String()
		if rule.Provenance.Locked() {
			name += " (" + string(rule.Provenance) + ")"
		}
		i := slices.IndexFunc(groups, func(g alerting.Group) bool { return g.Name == name })
		if i < 0 {
			i, groups = len(groups), append(groups, alerting.Group{Name: name, FolderUID: listed.FolderUID, Interval: rule.Stored.Interval})
		}
		groups[i].Rules = append(groups[i].Rules, rule)
	}
	for _, g := range groups {
		object := groupObject(g)
		if e.skipGroup(object, g) {
			continue
		}
		// Adopting a group of that name would delete the rules that it has already.
		if slices.ContainsFunc(all, func(other alerting.Group) bool { return other.FolderUID == g.FolderUID && other.Name == g.Name }) {
			e.note(object, Failed, "some rules are in no group, and the folder has a group of the name that they would get; add them to that group's file")
			continue
		}
		object.Message = "its rules are in no group, so diff shows this name as a change"
		if err := e.addGroup(ctx, object, g, provenancesOf(g)); err != nil {
			return err
		}
	}
	return nil
}

func provenancesOf(g alerting.Group) (all provenances) {
	for _, rule := range g.Rules {
		all = append(all, rule.Provenance)
	}
	return all
}

// skipGroup skips a whole group for one rule, because the operator can't adopt the rest without it.
func (e *exporter) skipGroup(object Object, g alerting.Group) bool {
	return e.skip(object, provenancesOf(g).anyProvisioned(), rulegroup.HolderOf(g))
}

func (e *exporter) addGroup(ctx context.Context, object Object, g alerting.Group, parts provenances) error {
	var file content
	tree, problem := rulegroup.Export(g)
	if problem == nil {
		file, problem = pack(tree)
	}
	if problem != nil {
		e.note(object, Failed, problem.Error())
		return nil
	}
	in, err := e.addFolder(ctx, g.FolderUID)
	if err != nil {
		return err
	}
	spec := api.GrafanaAlertRuleGroupSpec{
		SyncSpec: e.syncSpec, FolderRef: in.ref, FolderUID: in.uid, Editable: parts.editable(), ConfigMapSelector: new(selectorFor(object)),
	}
	object.Message = joinMessages(object.Message, parts.warning("rules"))
	return e.add(object, path.Join(in.dir, nameFor(object)), spec, &file)
}
