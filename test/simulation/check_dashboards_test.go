package simulation

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/standin"
)

// view sets what one Grafana holds against the model.
type view struct {
	*model
	snapshot
	// gone holds the deleted parts that have left the cluster.
	gone sets.Set[*part]
}

func (v view) checkDashboards() (problems []string) {
	for uid := range v.dashboards {
		v.instance.target(uid)
	}
	for _, uid := range slices.Sorted(maps.Keys(v.instance.targets)) {
		if problem := v.checkPlace(v.instance.targets[uid]); problem != "" {
			problems = append(problems, fmt.Sprintf("%s: dashboard %s %s", v.instance.name, uid, problem))
		}
	}
	return problems
}

func (v view) checkPlace(p *target) string {
	if v.instance.isForeignDashboard(p.uid) {
		return ""
	}
	held, exists := v.ours(p)
	if r := p.incumbent; r != nil {
		if !p.destroyed && held.ID != p.id {
			return "was removed, though " + r.name + " never let go of it"
		}
		if g := v.owed(r, p); g != nil && !v.equals(held, r, g) {
			return fmt.Sprintf("is not %s, where its first holder %s wants it", g.name, r.name)
		}
	}

	some := func(test func(*resource, *target) bool) bool {
		return slices.ContainsFunc(v.live(), func(r *resource) bool { return test(r, p) })
	}
	switch {
	case some(func(r *resource, p *target) bool { return v.wants(r, p) && v.shows(r, p) }):
		return "" // any of several rivals may have come first
	case some(v.canWrite) && !some(v.mayObstruct):
		return "is not as any resource declares it"
	case !exists:
		return ""
	case !some(v.mayKeep):
		return "is an orphan"
	case !p.versions.Has(origin(held)):
		return "is from " + origin(held) + ", which can't be its last good version"
	}
	return ""
}

// owed is the generation that a target's holder must have there, if only one will do.
func (v view) owed(r *resource, p *target) *generation {
	g := r.family.winner()
	if !g.valid() {
		if len(r.goods) != 1 {
			return nil
		}
		good := r.goods.UnsortedList()[0]
		if g = good.generation; good.uid != p.uid || !slices.Contains(r.family.applied, g) {
			return nil
		}
	}
	if r.spec.selects(p.instance) && r.spec.uidOf(g) == p.uid && v.hasRoom(r, g) {
		return g
	}
	return nil
}

func (v view) wants(r *resource, p *target) bool {
	g := r.family.winner()
	return g.parses() && r.spec.selects(p.instance) && r.spec.uidOf(g) == p.uid
}

func (v view) canWrite(r *resource, p *target) bool {
	return v.wants(r, p) && r.family.winner().valid() && v.hasRoom(r, r.family.winner())
}

// hasRoom reports whether the resource's folder can be had, its title in it, and its library panel.
func (v view) hasRoom(r *resource, g *generation) bool {
	if r.spec.folderRef != "" && !v.resolves(r.spec.folderRef) {
		return false
	}
	if _, exists := v.snapshot.parts[partKey{panelKind, g.panel}]; g.panel != "" && !exists {
		return false
	}
	for uid, d := range v.dashboards {
		if v.uniqueTitles() && uid != r.spec.uidOf(g) && d.Title == g.title && v.isHome(d.FolderUID, r.spec) {
			// The resource's own earlier uid is no excuse.
			if v.instance.isForeignDashboard(uid) || slices.ContainsFunc(v.live(), func(other *resource) bool {
				return other != r && other.trail.Has(v.instance.target(uid))
			}) {
				return false
			}
		}
	}
	return true
}

// mayObstruct reports whether a resource may hold a target that it can't bring up to date.
func (v view) mayObstruct(r *resource, p *target) bool {
	if !r.family.winner().parses() || !r.spec.selectsAny() {
		return r.trail.Has(p)
	}
	return v.wants(r, p) && !v.canWrite(r, p)
}

// mayKeep adds that an old uid stays until the new one is in place.
func (v view) mayKeep(r *resource, p *target) bool {
	return v.mayObstruct(r, p) || r.trail.Has(p) && r.spec.selects(p.instance) && !v.wants(r, p) && !v.arrived(r)
}

// arrived reports whether a resource holds its target on this Grafana, or stands by for it.
func (v view) arrived(r *resource) bool {
	g := r.family.winner()
	if !g.valid() {
		return false
	}
	p := v.instance.target(r.spec.uidOf(g))
	// Behind a holder that is stuck, a likeness may be chance.
	return v.canWrite(r, p) && v.shows(r, p) && !slices.ContainsFunc(v.live(), func(other *resource) bool { return v.mayObstruct(other, p) })
}

func (v view) shows(r *resource, p *target) bool {
	held, exists := v.ours(p)
	return exists && v.equals(held, r, r.family.winner())
}

func (v view) equals(held standin.Dashboard, r *resource, g *generation) bool {
	content := maps.Clone(held.JSON)
	for _, key := range []string{"id", "version", markKey} {
		delete(content, key)
	}
	return reflect.DeepEqual(content, g.content(r.spec.uidOf(g))) && v.isHome(held.FolderUID, r.spec)
}
