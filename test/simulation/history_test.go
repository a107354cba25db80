package simulation

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Steps don't wait, so the operator may or may not have acted on each state in
// between. History records what that allows, and a checkpoint narrows it to what happened.

// target is one dashboard uid on one Grafana.
type target struct {
	instance *instance
	uid      string
	// versions names the generations that may have been saved here.
	versions sets.Set[string]
	// incumbent held it at a checkpoint, under id, and has never let go since.
	incumbent *resource
	id        int64
	// tampered and destroyed say what people did to it since it was last seen in order.
	tampered, destroyed bool
}

// note follows every change in the cluster. The operator watches ConfigMaps and
// resources apart, so it may pair any recent spec with any recent winner.
func (m *model) note() {
	for _, f := range m.families {
		f.winners.Insert(f.winner())
	}
	for _, r := range m.resources {
		r.specs.Insert(r.spec)
		r.homes.Insert(r.spec)
		for s := range r.specs {
			for g := range r.family.winners {
				m.mayHaveServed(r, s, g)
			}
		}
	}
	for _, at := range m.instances {
		for _, p := range at.targets {
			if p.incumbent != nil && m.mayHaveLeft(p.incumbent, p) {
				p.incumbent = nil
			}
		}
	}
}

func (m *model) mayHaveServed(r *resource, s spec, g *generation) {
	served := r.goods
	if g.valid() {
		r.goods.Insert(version{s.uidOf(g), g})
		// Where its library panel is missing, the last good version is served instead.
		if g.panel == "" {
			served = sets.New(version{s.uidOf(g), g})
		}
	}
	for _, at := range filter(m.instances, s.selects) {
		if g.parses() {
			r.trail.Insert(at.target(s.uidOf(g)))
		} else if s.uid != "" {
			r.trail.Insert(at.target(s.uid))
		}
		for v := range served {
			r.trail.Insert(at.target(v.uid))
			at.target(v.uid).versions.Insert(v.generation.name)
		}
		// Until a new uid is in place, the last good version is looked after under its old one.
		for v := range r.goods {
			if p := at.target(v.uid); g.valid() && v.uid != s.uidOf(g) && r.trail.Has(p) {
				p.versions.Insert(v.generation.name)
			}
		}
	}
}

func (m *model) mayHaveLeft(r *resource, p *target) bool {
	coveted := slices.ContainsFunc(m.resources, func(other *resource) bool { return other != r && other.trail.Has(p) })
	for s := range r.specs {
		for g := range r.family.winners {
			// A broken source or a selector that matches nothing cleans nothing.
			if g.parses() && s.selectsAny() && (!s.selects(p.instance) || s.uidOf(g) != p.uid && (g.valid() || coveted)) {
				return true
			}
		}
	}
	return r.deleted
}

// settle forgets what didn't happen, given views that have passed every check.
func (m *model) settle(views []view) {
	for _, v := range views {
		for _, p := range v.instance.targets {
			v.settle(p)
		}
	}
	m.resources = m.live()
	for _, r := range m.resources {
		trail, arrivals := sets.New[*target](), 0
		for _, v := range views {
			for _, p := range v.instance.targets {
				if v.wants(r, p) || v.mayKeep(r, p) {
					trail.Insert(p)
				}
			}
			if v.arrived(r) {
				arrivals++
			}
		}
		if arrivals > 0 {
			clear(r.goods)
		}
		if arrivals > 0 && arrivals == len(filter(m.instances, r.spec.selects)) {
			clear(r.homes)
		}
		r.trail = trail
		clear(r.specs)
	}
	for _, f := range m.families {
		clear(f.winners)
	}
	m.note()
}

func (v view) settle(p *target) {
	clear(p.versions)
	held, exists := v.ours(p)
	if !exists {
		p.tampered = false
		return
	}
	p.versions.Insert(origin(held))
	p.id, p.destroyed = held.ID, false

	holders := filter(v.live(), func(r *resource) bool { return v.mayObstruct(r, p) || v.wants(r, p) && v.shows(r, p) })
	if len(holders) == 1 && !v.mayObstruct(holders[0], p) {
		p.incumbent, p.tampered = holders[0], false
	}
}
