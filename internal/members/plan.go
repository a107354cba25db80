package members

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/removal"
)

// Family is what the current generation of one ConfigMap holds.
type Family struct {
	// Keys says for each key whether it may be a dashboard.
	Keys   map[string]bool
	Folder string
	// Unsettled means that it isn't sure yet which generation is current, so members neither come nor go.
	Unsettled bool
	// Err is why nothing is known of the family.
	Err error
	// Names and Unsure are those of its Part.
	Names  []string
	Unsure bool
	// SettlesAt is when it stops being Unsettled, if that is a matter of time.
	SettlesAt time.Time
}

func (f Family) member(set *api.GrafanaDashboardSet, id ID) *api.GrafanaDashboard {
	member := New(set, id, f.Folder)
	member.Spec.ConfigMapSelector.Names = f.Names
	return member
}

// Plan is what to do about a set's members.
type Plan struct {
	Create, Update, Delete []*api.GrafanaDashboard
	// Declared holds the existing members that the ConfigMaps still declare.
	Declared         []*api.GrafanaDashboard
	Skipped, Leaving int

	Missing          []api.MissingMember
	MissingChangedAt *metav1.Time
	// Next is when the next wait ends, if any does.
	Next time.Time
	// Confirmation is what the user must put in an annotation before most members are removed.
	Confirmation string
	// Held counts the members that stay until then, or until they are declared again.
	Held int
	// Stalled means that nothing but the confirmation stands in the way any more.
	Stalled bool
}

// Decide compares a set's members with its ConfigMaps. settle is how long one apply may take to reach them all.
func Decide(set *api.GrafanaDashboardSet, families map[types.NamespacedName]Family, existing []*api.GrafanaDashboard, now time.Time, settle time.Duration) Plan {
	var plan Plan
	var undeclared, unsure, terminating []*api.GrafanaDashboard
	have := sets.New[ID]()
	for _, member := range existing {
		id := IDOf(member)
		if member.Name != name(set, id) {
			// Someone has edited its selector. Creating the member of that name puts it back.
			id = ID{}
		}
		have.Insert(id)
		if member.DeletionTimestamp != nil {
			terminating = append(terminating, member)
			continue // if it is declared again, it is created once it has gone
		}
		family, found := families[id.Family]
		// A key that stops looking like a dashboard stays a member, and fails.
		if _, present := family.Keys[id.Key]; found && (present || family.Unsettled || family.Err != nil) {
			plan.Declared = append(plan.Declared, member)
			if !present {
				unsure = append(unsure, member)
			}
		} else {
			undeclared = append(undeclared, member)
		}
		if !found || family.Err != nil {
			family.Folder = member.Spec.Folder
		}
		if !found || family.Err != nil && family.Names == nil {
			family.Names = namesOf(member)
		}
		if id != (ID{}) {
			plan.update(member, family.member(set, id))
		}
	}

	for _, familyName := range slices.SortedFunc(maps.Keys(families), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
		family := families[familyName]
		plan.Next = removal.Earliest(plan.Next, family.SettlesAt)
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

	// No match at all is a typo or a prune gap, never a wish to empty Grafana. If it is a mass
	// removal it is held all the same, or the last few of a slow revert would go as a small one.
	plan.Leaving = len(undeclared)
	if mass := (removal.Batch{Size: plan.Leaving, Total: plan.Leaving}).IsMass(); len(families) == 0 && (!mass || set.Spec.Suspend) {
		plan.keepHolds(set, undeclared)
	} else {
		plan.remove(set, families, undeclared, now, settle)
	}
	plan.keepHolds(set, unsure)
	// A held member is deleted only when a person asks for it. Its entry tells the member so, until it has gone.
	plan.keepHolds(set, terminating)
	slices.SortFunc(plan.Missing, byName)
	return plan
}

func (p *Plan) update(member, want *api.GrafanaDashboard) {
	if !equality.Semantic.DeepEqual(member.Spec, want.Spec) {
		updated := member.DeepCopy()
		updated.Spec = want.Spec
		p.Update = append(p.Update, updated)
	}
}
