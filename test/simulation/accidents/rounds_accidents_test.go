package accidents

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// slip applies a bad commit, leaves it in place until the operator has acted on it, and reverts it slowly.
// shown, if not nil, is what the operator must come to show meanwhile.
func (r *run) slip(bad *repo, shown func() []string) {
	r.applyCommit(r.diff(r.repo, bad))
	r.letOperatorAct()
	if shown != nil {
		r.await(shown)
	}
	r.say("---- the revert")
	r.applySlowly(r.diff(bad, r.repo))
}

// mostOf returns more than five and more than half, and often the fewest that are. It leaves out at least spared.
func (r *run) mostOf(all []*configMap, spared int) []*configMap {
	fewest := max(5, len(all)/2) + 1
	return shuffled(r.dice, all)[:pick(r.dice, []int{fewest, r.between(fewest, len(all)-spared)})]
}

func (r *run) emptyConfigMaps() {
	bad := r.repo.clone()
	for _, set := range bad.largeSets() {
		for _, c := range r.mostOf(bad.sourcesOf(set), 0) {
			c.emptied = true
		}
	}
	r.slip(bad, r.heldOnSets(r.repo.largeSets()))
}

func (r *run) pruneConfigMaps() {
	bad := r.repo.clone()
	for _, set := range bad.largeSets() {
		bad.prune(r.mostOf(bad.sourcesOf(set), 1))
	}
	r.slip(bad, r.heldOnSets(r.repo.largeSets()))
}

// pruneAllConfigMaps expects no hold, since a set that matches nothing need not ask for a confirmation.
// Most of the revert comes at once, so the set has no time to see a mass removal in what is missing.
func (r *run) pruneAllConfigMaps() {
	bad := r.repo.clone()
	for _, set := range bad.largeSets() {
		bad.prune(bad.sourcesOf(set))
	}
	r.applyCommit(r.diff(r.repo, bad))
	r.letOperatorAct()
	r.say("---- the revert")
	revert := r.diff(bad, r.repo)
	most := len(revert) - r.between(2, 4)
	r.applyAtOnce(revert[:most])
	r.applySlowly(revert[most:])
}

func (r *run) mistypeLabel() {
	bad := r.repo.clone()
	g := pick(r.dice, bad.grafanas)
	g.label += "x"
	r.slip(bad, r.heldOn(g))
}

// mistypeSelectors has every resource miss one Grafana, or both.
func (r *run) mistypeSelectors() {
	bad := r.repo.clone()
	missed := shuffled(r.dice, bad.grafanas)[:pick(r.dice, []int{1, 1, 1, 2})]
	for _, resource := range bad.ofTeams() {
		resource.selects = slices.Clone(resource.selects)
		for _, g := range missed {
			resource.selects[slices.Index(resource.selects, g.label)] += "x"
		}
	}
	if len(missed) == len(bad.grafanas) {
		r.slip(bad, nil) // a resource that selects no Grafana removes nothing, so nothing is held
		return
	}
	r.slip(bad, r.heldOn(missed...))
}

func (r *run) dropUIDs() {
	bad := r.repo.clone()
	for _, c := range bad.configMaps {
		c.uidDropped = true
	}
	r.slip(bad, r.heldOn(bad.grafanas...))
	// Removing the copies that the bad commit made can be a mass removal too, and a guard holds every one.
	r.awaitDeclaredConfirming(filter(r.repo.grafanas, func(g *grafana) bool { return g.guarded })...)
}

func (r *run) pruneUnderGuard() {
	was := r.setGuard(true)
	bad := r.repo.clone()
	bad.pruneTeams()
	r.slip(bad, r.heldOn(bad.grafanas...))
	r.awaitDeclared()
	r.setGuard(was)
}

// deleteMembers needs no repair, since the sets still declare them.
func (r *run) deleteMembers() {
	var members []*unstructured.Unstructured
	for _, kind := range kindsOf(r.seed) {
		members = append(members, filter(r.list(kind), func(o *unstructured.Unstructured) bool { return metav1.GetControllerOf(o) != nil })...)
	}
	var steps []step
	for _, member := range shuffled(r.dice, members)[:pick(r.dice, []int{r.between(1, len(members)), len(members)})] {
		steps = append(steps, deleting(member))
	}
	r.applyCommit(steps)
}

// rename leaves the folders, because that would change the resources that refer to them.
func (r *run) rename() {
	next := r.repo.clone()
	for _, resource := range next.ofTeams() {
		if resource.kind != folderKind {
			resource.name = "renamed-" + resource.name
		}
	}
	steps := r.diff(r.repo, next)
	r.repo = next
	r.applyCommit(steps)
}
