package members

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/requeue"
)

func (f Family) member(set *api.GrafanaDashboardSet, id ID) *api.GrafanaDashboard {
	member := New(set, id, f.Folder)
	member.Spec.ConfigMapSelector.Names = f.Names
	return member
}

// Plan is what to do about a set's members.
type Plan struct {
	Create, Update, Delete []*api.GrafanaDashboard
	// Declared holds the existing members that the ConfigMaps still declare.
	Declared []*api.GrafanaDashboard
	// Skipped counts the keys that are not dashboards, and Undeclared the members that no ConfigMap declares any more.
	Skipped, Undeclared int

	// Missing and MissingChangedAt are for the set's status.
	Missing          []api.MissingMember
	MissingChangedAt *metav1.Time
	// Next is when the next wait ends, if any does.
	Next requeue.Deadline
	// Confirmation is what the user must put in an annotation before most members are removed.
	Confirmation string
	// Held counts the members that stay until their removal is confirmed, or they are declared again.
	Held int
	// Stalled means that the grace period of a held member is over, so only the confirmation is missing.
	Stalled bool
}

// Decide compares a set's members with its ConfigMaps. applyTime is how long one apply may take to reach them all.
func Decide(set *api.GrafanaDashboardSet, families Families, existing []*api.GrafanaDashboard, now time.Time, applyTime time.Duration) Plan {
	var plan Plan
	var undeclared, undecided, terminating []*api.GrafanaDashboard
	have := sets.New[ID]()
	for _, member := range existing {
		id := IDOf(member)
		if member.Name != memberName(set, id) {
			// Someone has edited the member's selector. The plan then creates a member of the same name, which restores the spec.
			id = ID{}
		}
		have.Insert(id)
		if member.DeletionTimestamp != nil {
			terminating = append(terminating, member)
			continue // a member that is declared again is created anew once this one is gone
		}
		family, found := families[id.Family]
		// A key that stops looking like a dashboard stays a member, and fails.
		if _, present := family.Keys[id.Key]; found && (present || family.Unsettled || family.Err != nil) {
			plan.Declared = append(plan.Declared, member)
			if !present {
				undecided = append(undecided, member)
			}
		} else {
			undeclared = append(undeclared, member)
		}
		if !found || family.Err != nil {
			family.Folder = member.Spec.Folder
		}
		if !found || family.Err != nil && family.Names == nil {
			family.Names = selectedNames(member)
		}
		if id != (ID{}) {
			plan.updateIfChanged(member, family.member(set, id))
		}
	}

	for _, familyName := range SortedNames(families) {
		family := families[familyName]
		plan.Next.NoLaterThan(family.SettlesAt)
		for _, key := range slices.Sorted(maps.Keys(family.Keys)) {
			switch id := (ID{familyName, key}); {
			case have.Has(id):
			case !family.Keys[key]:
				plan.Skipped++
			case !family.Unsettled:
				plan.Create = append(plan.Create, family.member(set, id))
			}
		}
	}

	// A selector that matches nothing means a typo, or a prune before an apply, so nothing is removed. A mass removal
	// is still recorded as held. Otherwise the last few members of a slow revert would go as a small removal.
	plan.Undeclared = len(undeclared)
	if mass := (removal.Batch{Size: plan.Undeclared, Total: plan.Undeclared}).IsMass(); len(families) == 0 && (!mass || set.Spec.Suspend) {
		plan.keepHolds(set, undeclared)
	} else {
		plan.planRemovals(set, families, undeclared, now, applyTime)
	}
	plan.keepHolds(set, undecided)
	// A held member is deleted only when a person asks for it. Its entry stays until the member is gone, so that IsHeld shows that cause.
	plan.keepHolds(set, terminating)
	slices.SortFunc(plan.Missing, byName)
	return plan
}

func (p *Plan) updateIfChanged(member, want *api.GrafanaDashboard) {
	if !equality.Semantic.DeepEqual(member.Spec, want.Spec) {
		updated := member.DeepCopy()
		updated.Spec = want.Spec
		p.Update = append(p.Update, updated)
	}
}
