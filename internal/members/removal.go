package members

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// smallLoss is how many members may go without an acknowledgement, however small the set.
const smallLoss = 5

// remove decides which of the members that are no longer declared go now.
func (p *Plan) remove(set *api.GrafanaDashboardSet, families map[types.NamespacedName]Family, undeclared []*api.GrafanaDashboard, now time.Time, settle time.Duration) {
	// A member that is new or broken has not said which uid it wants, so it may be anyone's successor.
	wanted, mute := sets.New[ownership.Place](), slices.Clone(p.Create)
	for _, member := range p.Declared {
		claims := ownership.ClaimsOf(member)
		if len(claims) == 0 {
			mute = append(mute, member)
		}
		for _, claim := range claims {
			if claim.Leaving == nil {
				wanted.Insert(claim.Place)
			}
		}
	}

	var lost []*api.GrafanaDashboard
	var first, last time.Time
	for _, member := range undeclared {
		claims := ownership.ClaimsOf(member)
		if len(claims) > 0 && !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return !wanted.Has(c.Place) }) {
			// A renamed key or ConfigMap: the dashboard is handed over, and nothing is lost.
			p.Delete = append(p.Delete, member)
			continue
		}
		since := missingSince(set, member, now)
		if len(lost) == 0 || since.Before(first) {
			first = since
		}
		lost, last = append(lost, member), slices.MaxFunc([]time.Time{last, since}, time.Time.Compare)
		p.Missing = append(p.Missing, api.MissingMember{Name: member.Name, Since: metav1.NewTime(since)})
	}

	var due []*api.GrafanaDashboard
	for i, member := range lost {
		// One apply is judged whole, or it could take a large loss away a few at a time.
		at := last.Add(min(settle, set.Spec.Grace()))
		_, familyRemains := families[IDOf(member).Family]
		if afterGrace := p.Missing[i].Since.Add(set.Spec.Grace()); (!familyRemains || len(mute) > 0) && afterGrace.After(at) {
			at = afterGrace
		}
		switch {
		case slices.ContainsFunc(mute, func(other *api.GrafanaDashboard) bool { return maySucceed(other, member) }):
		case !now.Before(at):
			due = append(due, member)
		case p.Next.IsZero() || at.Before(p.Next):
			p.Next = at
		}
	}

	switch token := confirmation(lost); {
	case len(lost) <= max(smallLoss, len(p.Delete)+p.survivors(lost, first)):
		p.Delete = append(p.Delete, due...)
	case set.Annotations[api.ConfirmRemovalAnnotation] == token:
		p.Delete = append(p.Delete, lost...)
	default:
		p.Confirmation, p.Held = token, len(due) > 0
	}
}

// maySucceed reports whether a member could be another's key under a new name.
func maySucceed(member, lost *api.GrafanaDashboard) bool {
	return IDOf(member).Family == IDOf(lost).Family && (member.UID == "" || !member.CreationTimestamp.Before(&lost.CreationTimestamp))
}

// survivors counts the working members from before the loss. Those that came with it don't make it smaller.
func (p *Plan) survivors(lost []*api.GrafanaDashboard, lostAt time.Time) (count int) {
	for _, member := range p.Declared {
		created := member.CreationTimestamp
		// Timestamps count whole seconds, so one as old as any of the lost is no newcomer either.
		old := created.Time.Before(lostAt) || slices.ContainsFunc(lost, func(l *api.GrafanaDashboard) bool { return !l.CreationTimestamp.Before(&created) })
		if old && len(ownership.ClaimsOf(member)) > 0 {
			count++
		}
	}
	return count
}

func missingSince(set *api.GrafanaDashboardSet, member *api.GrafanaDashboard, now time.Time) time.Time {
	if i := slices.IndexFunc(set.Status.Missing, func(m api.MissingMember) bool { return m.Name == member.Name }); i >= 0 {
		return set.Status.Missing[i].Since.Time
	}
	return now.Truncate(time.Second)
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
