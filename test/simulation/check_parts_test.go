package simulation

import (
	"fmt"
	"reflect"
	"slices"
)

func (v view) checkParts(kind partKind) (problems []string) {
	for key := range v.snapshot.parts {
		v.instance.slot(key)
	}
	for _, uid := range v.dashboardUIDs() {
		if shown := shownPanel(v.dashboards[uid]); kind == panelKind && shown != "" && !v.instance.slot(partKey{kind, shown}).plausible {
			problems = append(problems, fmt.Sprintf("%s: dashboard %s was saved without its library panel %s", v.instance.name, uid, shown))
		}
	}
	for _, s := range v.instance.slots {
		if s.kind != kind || s.foreign != nil {
			continue
		}
		if problem := v.checkSlot(s); problem != "" {
			problems = append(problems, fmt.Sprintf("%s: %s %s %s", v.instance.name, kind, s.uid, problem))
		}
	}
	slices.Sort(problems)
	return problems
}

func (v view) checkSlot(s *slot) string {
	held, exists := v.snapshot.parts[s.partKey]
	if p := s.incumbent; p != nil {
		if !s.destroyed && held.id != s.id {
			return "was removed, though " + p.name + " never let go of it"
		}
		if v.canWritePart(p, s) && !v.showsPart(p, s) {
			return "is not as its first holder " + p.name + " declares it"
		}
	}

	some := func(test func(*part, *slot) bool) bool {
		return slices.ContainsFunc(v.model.parts, func(p *part) bool { return test(p, s) })
	}
	switch {
	case some(func(p *part, s *slot) bool { return p.wants(s) && v.showsPart(p, s) }):
		return "" // any of several rivals may have come first
	case some(v.canWritePart) && !some(v.mayObstructPart):
		return "is not as any resource declares it"
	case !exists:
		return ""
	case !some(v.mayKeepPart):
		return "is an orphan"
	case !s.revisions.Has(held.revision):
		return "is from " + held.revision + ", which was never declared here"
	}
	return ""
}

// checkDefault wants a default if any holder asks for it, and the first to keep it.
func (v view) checkDefault() []string {
	isDefault := func(s *slot) bool { return v.snapshot.parts[s.partKey].isDefault }
	if s := v.instance.firstDefault; s != nil && v.canWritePart(s.incumbent, s) && !isDefault(s) {
		return []string{fmt.Sprintf("%s: datasource %s asked first, and is no longer the default", v.instance.name, s.uid)}
	}
	asker := ""
	for _, s := range v.instance.slots {
		if _, exists := v.snapshot.parts[s.partKey]; !exists || s.kind != datasourceKind || s.foreign != nil {
			continue
		}
		if isDefault(s) {
			return nil // checkSlot has judged its right to that
		}
		holders := filter(v.model.parts, func(p *part) bool { return p.wants(s) && v.showsPart(p, s) })
		if s.incumbent != nil {
			holders = filter(holders, func(p *part) bool { return p == s.incumbent })
		}
		obstructed := slices.ContainsFunc(v.model.parts, func(p *part) bool { return v.mayObstructPart(p, s) })
		if len(holders) > 0 && !obstructed && !slices.ContainsFunc(holders, func(p *part) bool { return !p.spec.isDefault }) {
			asker = s.uid
		}
	}
	if asker == "" {
		return nil
	}
	return []string{fmt.Sprintf("%s: datasource %s asks to be the default, and no resource's is", v.instance.name, asker)}
}

func (v view) showsPart(p *part, s *slot) bool {
	held, exists := v.snapshot.parts[s.partKey]
	return exists && s.foreign == nil && held.marked && held.title == p.spec.title && held.revision == p.spec.revision &&
		v.path(held.folderUID) == p.spec.home() && (!held.isDefault || p.spec.isDefault) && reflect.DeepEqual(held.content, v.contentOf(p))
}

// canWritePart reports whether a part wants a slot, and its name is free.
func (v view) canWritePart(p *part, s *slot) bool {
	if !p.wants(s) || s.foreign != nil {
		return false
	}
	for key, held := range v.snapshot.parts {
		if key.kind == p.kind && key.uid != s.uid && held.title == p.spec.title && v.path(held.folderUID) == p.spec.home() {
			// The resource's own earlier uid is no excuse.
			if taken := v.instance.slot(key); taken.foreign != nil || slices.ContainsFunc(v.model.parts, func(other *part) bool {
				return other != p && other.trail.Has(taken)
			}) {
				return false
			}
		}
	}
	return true
}

// mayObstructPart reports whether a part may hold a slot that it can't bring up to date.
func (v view) mayObstructPart(p *part, s *slot) bool {
	if !p.deleted && !p.spec.selectsAny() {
		return p.trail.Has(s)
	}
	return p.wants(s) && !v.canWritePart(p, s)
}

// mayKeepPart adds that an old uid stays until the new one is in place, and a panel while it is in use.
func (v view) mayKeepPart(p *part, s *slot) bool {
	return v.mayObstructPart(p, s) || p.trail.Has(s) && !p.wants(s) && (v.partStuck(p) || v.pinned(s) && !v.gone.Has(p))
}

func (v view) pinned(s *slot) bool {
	_, exists := v.snapshot.parts[s.partKey]
	return exists && s.foreign == nil && len(v.users(s)) > 0
}

// partStuck reports whether a part may be unable to get in place on this Grafana.
func (v view) partStuck(p *part) bool {
	if p.deleted || !p.spec.selects(v.instance) {
		return !p.deleted && !p.spec.selectsAny()
	}
	s := v.instance.slot(partKey{p.kind, p.spec.uid})
	// Behind a holder that is stuck, a likeness may be chance.
	return !v.canWritePart(p, s) || !v.showsPart(p, s) ||
		slices.ContainsFunc(v.model.parts, func(other *part) bool { return v.mayObstructPart(other, s) })
}
