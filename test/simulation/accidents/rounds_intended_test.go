package accidents

import (
	"maps"
	"slices"
)

// intend applies a commit whose removals need no confirmation.
func (r *run) intend(next *repo) {
	steps := r.diff(r.repo, next)
	r.accept(next)
	r.applyCommit(steps)
}

// accept makes a commit the one that is meant. From here on, what it no longer declares may go.
func (r *run) accept(next *repo) {
	r.repo = next
	for _, s := range r.instances {
		declared := next.declaredOn(s.name)
		maps.DeleteFunc(s.ids, func(k key, _ int64) bool { _, stays := declared[k]; return !stays })
	}
}

// declare applies a commit that removes nothing from Grafana, and waits for it to arrive.
func (r *run) declare(next *repo) {
	r.applyAtOnce(r.diff(r.repo, next))
	r.repo = next
	r.awaitDeclared()
}

func (r *run) admitTenant() {
	next := r.repo.clone()
	next.addTenant()
	r.declare(next)
}

// dismissTenant comes before the removal of an object that the tenant wants, which it would otherwise get.
func (r *run) dismissTenant() {
	next := r.repo.clone()
	next.removeTenant()
	r.declare(next)
}

// setGuard returns the setting from before.
func (r *run) setGuard(guarded bool) (was bool) {
	if was = r.repo.grafanas[0].guarded; was != guarded {
		next := r.repo.clone()
		for _, g := range next.grafanas {
			g.guarded = guarded
		}
		r.declare(next)
	}
	return was
}

func uncontested(all []*configMap) []*configMap {
	return filter(all, func(c *configMap) bool { return !c.contested })
}

// removeFew takes up to three members out of each large set and deletes a plain dashboard. Nobody has to confirm that.
func (r *run) removeFew() {
	earlier, next := r.repo, r.repo.clone()
	for _, set := range next.largeSets() {
		members := shuffled(r.dice, uncontested(next.sourcesOf(set)))
		next.prune(members[:r.between(1, 2)])
		members[2].emptied = true
	}
	plain := pick(r.dice, filter(next.ofKind(dashboardKind), func(d *resource) bool { return !next.sourcesOf(d)[0].contested }))
	next.resources = slices.DeleteFunc(next.resources, func(other *resource) bool { return other == plain })
	r.intend(next)
	r.awaitDeclared()
	r.declare(earlier)
}

func (r *run) removeMostOfSet() {
	earlier, next := r.repo, r.repo.clone()
	sets := next.largeSets()
	for _, set := range sets {
		members := shuffled(r.dice, uncontested(next.sourcesOf(set)))
		// One ConfigMap stays, since a set that matches nothing never removes anything.
		next.prune(members[:len(next.sourcesOf(set))-1])
	}
	r.applyCommit(r.diff(r.repo, next))
	r.await(r.heldOnSets(sets))
	r.accept(next)
	r.await(func() []string {
		for _, set := range sets {
			r.confirm(r.get(set.kind, set.namespace, set.name))
		}
		return r.differences()
	})
	r.declare(earlier)
}

func (r *run) retireGrafana() {
	r.dismissTenant()
	earlier, next := r.repo, r.repo.clone()
	g := pick(r.dice, next.grafanas)
	g.label = "retired"
	r.applyCommit(r.diff(r.repo, next))
	r.await(r.heldOn(g))
	r.accept(next)
	r.awaitDeclaredConfirming(g)
	r.declare(earlier)
	r.admitTenant()
}

// removeAll is kubectl delete -k, which needs a confirmation only under a guard.
func (r *run) removeAll(guarded bool) {
	was := r.setGuard(guarded)
	r.dismissTenant()
	earlier, next := r.repo, r.repo.clone()
	next.pruneTeams()
	if guarded {
		r.applyCommit(r.diff(r.repo, next))
		r.await(func() []string { return slices.Concat(r.heldOn(next.grafanas...)(), r.terminating()) })
		r.accept(next)
		r.awaitDeclaredConfirming(next.grafanas...)
	} else {
		r.intend(next)
		r.awaitDeclared()
	}
	r.declare(earlier)
	r.admitTenant()
	r.setGuard(was)
}
