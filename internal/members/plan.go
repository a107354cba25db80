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
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// smallLoss is how many members may go without an acknowledgement, however small the set.
const smallLoss = 5

// Family is what the current generation of one ConfigMap holds.
type Family struct {
	// Keys says for each key whether it may be a dashboard.
	Keys   map[string]bool
	Folder string
	// Unsettled means that it isn't sure yet which generation is current, so members neither come nor go.
	Unsettled bool
	// Err is why nothing is known of the family.
	Err error
}

// Plan is what to do about a set's members.
type Plan struct {
	Create, Update, Delete []*api.GrafanaDashboard
	// Declared holds the existing members that the ConfigMaps still declare.
	Declared         []*api.GrafanaDashboard
	Skipped, Leaving int

	Missing []api.MissingFamily
	// Next is when the next grace period ends, if any does.
	Next time.Time
	// Confirmation is what the user must put in an annotation before most members are removed, if that is due.
	Confirmation string
}

// Decide compares a set's members with its ConfigMaps.
func Decide(set *api.GrafanaDashboardSet, families map[types.NamespacedName]Family, existing []*api.GrafanaDashboard, now time.Time) Plan {
	var plan Plan
	var undeclared []*api.GrafanaDashboard
	have := sets.New[ID]()
	for _, member := range existing {
		id := IDOf(member)
		have.Insert(id)
		if member.DeletionTimestamp != nil {
			continue // if it is declared again, it is created once it has gone
		}
		family, found := families[id.Family]
		// A key that stops looking like a dashboard stays a member, and fails.
		if _, held := family.Keys[id.Key]; found && (held || family.Unsettled || family.Err != nil) {
			plan.Declared = append(plan.Declared, member)
		} else {
			undeclared = append(undeclared, member)
		}
		if !found || family.Err != nil {
			family.Folder = member.Spec.Folder
		}
		plan.update(member, New(set, id, family.Folder))
	}

	for _, name := range slices.SortedFunc(maps.Keys(families), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
		family := families[name]
		for _, key := range slices.Sorted(maps.Keys(family.Keys)) {
			switch id := (ID{name, key}); {
			case have.Has(id):
			case !family.Keys[key]:
				plan.Skipped++
			case !family.Unsettled:
				plan.Create = append(plan.Create, New(set, id, family.Folder))
			}
		}
	}

	// No match at all is a typo or a prune gap, never a wish to empty Grafana.
	if plan.Leaving = len(undeclared); len(families) > 0 {
		plan.remove(set, families, undeclared, now)
	}
	return plan
}

func (p *Plan) update(member, want *api.GrafanaDashboard) {
	if !equality.Semantic.DeepEqual(member.Spec, want.Spec) {
		updated := member.DeepCopy()
		updated.Spec = want.Spec
		p.Update = append(p.Update, updated)
	}
}

func (p *Plan) remove(set *api.GrafanaDashboardSet, families map[types.NamespacedName]Family, undeclared []*api.GrafanaDashboard, now time.Time) {
	wanted, settled := sets.New[ownership.Place](), len(p.Create) == 0
	for _, member := range p.Declared {
		claims := ownership.ClaimsOf(member)
		settled = settled && (len(claims) > 0 || member.Status.ObservedGeneration > 0)
		for _, claim := range claims {
			if claim.Leaving == nil {
				wanted.Insert(claim.Place)
			}
		}
	}

	var replaced, lost, due []*api.GrafanaDashboard
	for _, member := range undeclared {
		claims := ownership.ClaimsOf(member)
		if len(claims) > 0 && !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return !wanted.Has(c.Place) }) {
			// A renamed key or ConfigMap: the dashboard is handed over, and nothing is lost.
			replaced = append(replaced, member)
			continue
		}
		lost = append(lost, member)
		if family := IDOf(member).Family; families[family].Keys != nil || p.graceIsOver(set, family, now) {
			due = append(due, member)
		}
	}
	// A member that has not said which uid it wants may be the successor of any of them.
	if !settled {
		return
	}

	p.Delete = replaced
	token := confirmation(lost)
	switch {
	case len(lost) <= smallLoss || 2*len(lost) <= len(lost)+len(p.Declared):
		p.Delete = append(p.Delete, due...)
	case set.Annotations[api.ConfirmRemovalAnnotation] == token:
		p.Delete = append(p.Delete, lost...)
	case len(due) > 0:
		p.Confirmation = token
	}
}

func (p *Plan) graceIsOver(set *api.GrafanaDashboardSet, family types.NamespacedName, now time.Time) bool {
	named := func(m api.MissingFamily) bool { return m.Name == family.String() }
	missing := api.MissingFamily{Name: family.String(), Since: metav1.NewTime(now).Rfc3339Copy()}
	if i := slices.IndexFunc(set.Status.Missing, named); i >= 0 {
		missing = set.Status.Missing[i]
	}
	if !slices.ContainsFunc(p.Missing, named) {
		p.Missing = append(p.Missing, missing)
	}
	end := missing.Since.Add(set.Spec.Grace())
	if now.Before(end) && (p.Next.IsZero() || end.Before(p.Next)) {
		p.Next = end
	}
	return !now.Before(end)
}

// confirmation names these very members, so an annotation that is left in place can't fire twice.
func confirmation(members []*api.GrafanaDashboard) string {
	uids := make([]string, len(members))
	for i, member := range members {
		uids[i] = string(member.UID)
	}
	slices.Sort(uids)
	return "members-" + render.DeriveUID(uids...)[:8]
}
