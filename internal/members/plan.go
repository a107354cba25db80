package members

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/source"
)

// Plan is what to do about a set's members.
type Plan struct {
	Create, Update, Delete []api.Resource
	// Declared holds the existing members that are still declared, or may be.
	Declared []api.Resource
	// Skipped counts the keys that hold something else, and Undeclared the members that nothing declares any more.
	Skipped, Undeclared int
	// Problems has what is declared and can't become a member, or can't be passed on to one.
	Problems []Problem
	// Warnings say where the set may not do what someone meant.
	Warnings []string
	// Secrets has the values that the members read from the set's Secret, by key. See SecretOf.
	Secrets map[string]string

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

	// Only the undeclared members may be removed.
	undeclared, undecided, terminating []api.Resource
	// incomplete has the result of incompleteFamilies, for a provisioning set.
	incomplete sets.Set[FamilyName]
}

// Problem is a failure that no member can report.
type Problem struct {
	// Name is that of the member, if it is known, and otherwise says where the problem is.
	Name   string
	Source source.Object
	Err    error
}

// standing says whether an existing member is still declared.
type standing int

const (
	declared standing = iota
	// undecided: what may declare the member can't be read, or it isn't known yet which generation is current.
	undecided
	undeclared
)

// Decide compares a set's members with what its objects declare. applyTime is how long one apply may take to reach them all.
func Decide(set api.Set, families Families, existing []api.Resource, now time.Time, applyTime time.Duration) Plan {
	plan := Plan{Warnings: Warnings(set, families)}
	switch set := set.(type) {
	case *api.GrafanaDashboardSet:
		plan.compareDashboards(set, families, existing)
	case *api.GrafanaProvisioningSet:
		plan.compareItems(set, families, existing, now, applyTime)
	}
	for _, family := range families {
		plan.Next.NoLaterThan(family.SettlesAt)
	}

	// A selector that matches nothing means a typo, or a prune before an apply, so nothing is removed. A mass removal
	// is still recorded as held. Otherwise the last few members of a slow revert would go as a small removal.
	plan.Undeclared = len(plan.undeclared)
	if mass := (removal.Batch{Size: plan.Undeclared, Total: plan.Undeclared}).IsMass(); len(families) == 0 && (!mass || set.GetSyncSpec().Suspend) {
		plan.keepHolds(set, plan.undeclared)
	} else {
		plan.planRemovals(set, families, now, applyTime)
	}
	plan.keepHolds(set, plan.undecided)
	// A held member is deleted only when a person asks for it. Its entry stays until the member is gone, so that IsHeld shows that cause.
	plan.keepHolds(set, plan.terminating)
	slices.SortFunc(plan.Missing, byName)
	return plan
}

// add records the standing of an existing member, and an update if it differs from want.
func (p *Plan) add(member, want api.Resource, state standing) {
	if member.GetDeletionTimestamp() != nil {
		p.terminating = append(p.terminating, member)
		return // a member that is declared again is created anew once this one is gone
	}
	switch state {
	case declared:
		p.Declared = append(p.Declared, member)
	case undecided:
		p.Declared, p.undecided = append(p.Declared, member), append(p.undecided, member)
	case undeclared:
		p.undeclared = append(p.undeclared, member)
	}
	if updated := Updated(member, want); updated != nil {
		p.Update = append(p.Update, updated)
	}
}

// withSyncSpec returns a copy of a member that has the set's instances and policies.
func withSyncSpec(set api.Set, member api.Resource) api.Resource {
	copied := member.DeepCopyObject().(api.Resource)
	set.GetSyncSpec().DeepCopyInto(copied.GetSyncSpec())
	return copied
}
