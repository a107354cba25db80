package members

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/render"
)

// remove puts each member that is no longer declared to removal.Decide, and records the answers.
func (p *Plan) remove(set *api.GrafanaDashboardSet, families map[types.NamespacedName]Family, undeclared []*api.GrafanaDashboard, now time.Time, settle time.Duration) {
	lost, unclaimed := p.handOver(undeclared)
	if len(lost) == 0 {
		return
	}
	missing := p.noteMissing(set, lost, now)
	first := slices.MinFunc(missing, func(a, b api.MissingMember) int { return a.Since.Compare(b.Since.Time) }).Since.Time
	settle = min(settle, set.Spec.Grace())
	batch := removal.Batch{Size: len(lost), Total: len(lost) + len(p.Delete) + p.survivors(lost, first), SettledAt: p.MissingChangedAt.Add(settle)}

	// A confirmation is for the held members or, while a mass removal settles, for those that will be.
	var confirmable []*api.GrafanaDashboard
	for i, member := range lost {
		if missing[i].Held || batch.IsMass() {
			confirmable = append(confirmable, member)
		}
	}
	confirmed := false
	if len(confirmable) > 0 {
		token := confirmation(confirmable)
		if confirmed = set.Annotations[api.ConfirmRemovalAnnotation] == token; !confirmed {
			p.Confirmation = token
		}
	}

	for i, member := range lost {
		facts := removal.Facts{
			Cause: removal.KeyLeftSet, Since: missing[i].Since.Time, Grace: settle, Batch: batch,
			AwaitsReplacement: slices.ContainsFunc(unclaimed, func(other *api.GrafanaDashboard) bool { return maySucceed(other, member) }),
		}
		if _, familyRemains := families[IDOf(member).Family]; !familyRemains || len(unclaimed) > 0 {
			facts.Grace = set.Spec.Grace()
		}
		if confirmed && (missing[i].Held || batch.IsMass()) {
			facts, missing[i].Held = removal.Facts{Cause: removal.KeyRemovalAsked}, true
		} else if missing[i].Held {
			facts.State = removal.Held
		}

		decision := removal.Decide(facts, now)
		switch decision.Action {
		case removal.Remove:
			p.Delete = append(p.Delete, member)
		case removal.Hold:
			missing[i].Held = true
			p.Held++
			// Within the grace period it may be a prune before an apply, which must not fail the set.
			if graceEnds := facts.Since.Add(facts.Grace); now.Before(graceEnds) {
				decision.Until = graceEnds
			} else {
				p.Stalled = true
			}
		}
		p.Next = removal.Earliest(p.Next, decision.Until)
	}
	p.Missing = append(p.Missing, missing...)
}

// handOver deletes the members whose dashboards others want, as after a rename, and returns the rest as lost.
// The unclaimed members are new or broken. They have not said which uid they want, so each may be a successor.
func (p *Plan) handOver(undeclared []*api.GrafanaDashboard) (lost, unclaimed []*api.GrafanaDashboard) {
	wanted, unclaimed := sets.New[ownership.Target](), slices.Clone(p.Create)
	for _, member := range p.Declared {
		claims := ownership.ClaimsOf(member)
		if len(claims) == 0 {
			unclaimed = append(unclaimed, member)
		}
		for _, claim := range claims {
			if claim.Leaving == nil {
				wanted.Insert(claim.Target)
			}
		}
	}
	for _, member := range undeclared {
		claims := ownership.ClaimsOf(member)
		if len(claims) > 0 && !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return !wanted.Has(c.Target) }) {
			p.Delete = append(p.Delete, member)
		} else {
			lost = append(lost, member)
		}
	}
	return lost, unclaimed
}

// noteMissing returns an entry for each lost member. It also notes when a member last went
// missing or came back, since either shows that an apply is still under way.
func (p *Plan) noteMissing(set *api.GrafanaDashboardSet, lost []*api.GrafanaDashboard, now time.Time) []api.MissingMember {
	known, at := missingByName(set), metav1.NewTime(now).Rfc3339Copy()
	p.MissingChangedAt = set.Status.MissingChangedAt
	if slices.ContainsFunc(p.Declared, func(member *api.GrafanaDashboard) bool { return known[member.Name].Name != "" }) {
		p.MissingChangedAt = &at
	}
	missing := make([]api.MissingMember, len(lost))
	for i, member := range lost {
		if missing[i] = known[member.Name]; missing[i].Name == "" {
			missing[i] = api.MissingMember{Name: member.Name, Since: at}
		}
		if since := missing[i].Since; p.MissingChangedAt == nil || p.MissingChangedAt.Before(&since) {
			p.MissingChangedAt = &since
		}
	}
	return missing
}

// keepHolds carries the holds of members over a pass that decides nothing about them.
func (p *Plan) keepHolds(set *api.GrafanaDashboardSet, members []*api.GrafanaDashboard) {
	known := missingByName(set)
	for _, member := range members {
		if known[member.Name].Held {
			p.Missing = append(p.Missing, known[member.Name])
		}
	}
}

// IsHeld reports whether a set's status holds a member's removal.
func IsHeld(set *api.GrafanaDashboardSet, member *api.GrafanaDashboard) bool {
	i, found := slices.BinarySearchFunc(set.Status.Missing, api.MissingMember{Name: member.Name}, byName)
	return found && set.Status.Missing[i].Held
}

func byName(a, b api.MissingMember) int { return cmp.Compare(a.Name, b.Name) }

func missingByName(set *api.GrafanaDashboardSet) map[string]api.MissingMember {
	known := make(map[string]api.MissingMember, len(set.Status.Missing))
	for _, missing := range set.Status.Missing {
		known[missing.Name] = missing
	}
	return known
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

// confirmation names these very members, so an annotation that is left in place can't fire twice.
func confirmation(members []*api.GrafanaDashboard) string {
	uids := make([]string, len(members))
	for i, member := range members {
		uids[i] = string(member.UID)
	}
	slices.Sort(uids)
	return "members-" + render.DeriveUID(uids...)[:8]
}
