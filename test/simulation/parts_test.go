package simulation

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/harness"
)

// Datasources and library panels are the parts that dashboards need. They share
// a model: each has a uid and a unique name, and a spec that is always valid.

type partKind string

const (
	datasourceKind partKind = "GrafanaDatasource"
	panelKind      partKind = "GrafanaLibraryPanel"
)

// partSpec is what varies in a part.
type partSpec struct {
	uid, title, instance string
	// revision is in the content, so that any copy can be traced.
	revision string

	// path is a panel's folder.
	path string

	// A datasource's password is from the Secret of this name, and its token is inline.
	secret, token string
	isDefault     bool
}

func (s partSpec) selects(at *instance) bool { return spec{instance: s.instance}.selects(at) }
func (s partSpec) selectsAny() bool          { return s.instance != noInstance }
func (s partSpec) home() string              { return cmp.Or(s.path, "General") }

// part is a GrafanaDatasource or a GrafanaLibraryPanel.
type part struct {
	kind    partKind
	name    string
	spec    partSpec
	deleted bool
	// trail holds each slot that it may have claimed and not yet left.
	trail sets.Set[*slot]
	// homes are its folders since it was last in place everywhere.
	homes sets.Set[string]
}

func (p *part) ref() harness.Ref { return harness.Ref{Kind: string(p.kind), Name: p.name} }
func (p *part) String() string   { return fmt.Sprintf("%s %s %+v", p.kind, p.name, p.spec) }

func (p *part) wants(s *slot) bool {
	return !p.deleted && p.spec.selects(s.instance) && s.partKey == partKey{p.kind, p.spec.uid}
}

type partKey struct {
	kind partKind
	uid  string
}

// slot is one uid of one kind on one Grafana.
type slot struct {
	partKey
	instance *instance
	// foreign is people's own object, as they left it.
	foreign *heldPart
	// revisions may have been saved here.
	revisions sets.Set[string]
	// incumbent held it at a checkpoint, under id, and has never let go since.
	incumbent *part
	id        int64
	// destroyed says that people removed it since the last checkpoint.
	destroyed bool
	// plausible says that a dashboard may have found a panel here.
	plausible bool
}

func (s *instance) slot(key partKey) *slot {
	if s.slots[key] == nil {
		s.slots[key] = &slot{partKey: key, instance: s, revisions: sets.New[string]()}
	}
	return s.slots[key]
}

func (s *slot) lose() {
	if s.foreign, s.destroyed = nil, true; s.instance.firstDefault == s {
		s.instance.firstDefault = nil
	}
}

func (m *model) liveParts(kind partKind) []*part {
	return filter(m.parts, func(p *part) bool { return p.kind == kind && !p.deleted })
}

// notePart follows every change to a part.
func (m *model) notePart(p *part) {
	p.homes.Insert(p.spec.home())
	for _, at := range m.instances {
		if s := at.slot(partKey{p.kind, p.spec.uid}); p.wants(s) {
			p.trail.Insert(s)
			s.revisions.Insert(p.spec.revision)
			s.plausible = true
		}
		for _, s := range at.slots {
			// A selector that matches nothing cleans nothing.
			if s.incumbent == p && !p.wants(s) && (p.deleted || p.spec.selectsAny()) {
				s.incumbent = nil
			}
		}
		if s := at.firstDefault; s != nil && (s.incumbent == nil || !s.incumbent.spec.isDefault) {
			at.firstDefault = nil
		}
	}
}

// settleParts forgets what didn't happen, given views that have passed every check.
func (m *model) settleParts(views []view) {
	m.parts = filter(m.parts, func(p *part) bool { return !p.deleted })
	for _, v := range views {
		for _, s := range v.instance.slots {
			v.settleSlot(s)
		}
	}
	trails := map[*part]sets.Set[*slot]{}
	for _, p := range m.parts {
		trails[p] = sets.New[*slot]()
		for _, v := range views {
			for _, s := range v.instance.slots {
				if p.wants(s) || v.mayKeepPart(p, s) {
					trails[p].Insert(s)
				}
			}
		}
		if !slices.ContainsFunc(views, func(v view) bool { return v.partStuck(p) }) {
			clear(p.homes)
		}
	}
	for _, p := range m.parts {
		p.trail = trails[p]
		m.notePart(p)
	}
}

func (v view) settleSlot(s *slot) {
	clear(s.revisions)
	held, exists := v.snapshot.parts[s.partKey]
	if s.plausible = exists || len(v.users(s)) > 0; !exists || s.foreign != nil {
		return
	}
	s.revisions.Insert(held.revision)
	s.id, s.destroyed = held.id, false

	holders := filter(v.model.parts, func(p *part) bool { return v.mayObstructPart(p, s) || p.wants(s) && v.showsPart(p, s) })
	if len(holders) == 1 && !v.mayObstructPart(holders[0], s) {
		s.incumbent = holders[0]
	}
	if held.isDefault && s.incumbent != nil && !v.mayObstructPart(s.incumbent, s) {
		v.instance.firstDefault = s
	}
}
