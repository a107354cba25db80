package members

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/render"
)

// planRemovals asks removal.Decide about each member that is no longer declared, and records the answers.
func (p *Plan) planRemovals(set *api.GrafanaDashboardSet, families Families, undeclared []*api.GrafanaDashboard, now time.Time, applyTime time.Duration) {
	missing, withoutClaims := p.handOver(undeclared)
	if len(missing) == 0 {
		return
	}
	entries := p.noteMissing(set, missing, now)
	first := slices.MinFunc(entries, func(a, b api.MissingMember) int { return a.Since.Compare(b.Since.Time) }).Since.Time
	applyTime = min(applyTime, set.Spec.Grace())
	batch := removal.Batch{Size: len(missing), Total: len(missing) + len(p.Delete) + p.countRemaining(missing, first), SettledAt: p.MissingChangedAt.Add(applyTime)}

	// A confirmation covers the held members. While the apply behind a mass removal is under way, it covers those that will be held.
	var confirmable []string
	for i, member := range missing {
		if entries[i].Held || batch.IsMass() {
			confirmable = append(confirmable, string(member.UID))
		}
	}
	confirmed := false
	if len(confirmable) > 0 {
		token := confirmation(confirmable)
		if confirmed = set.Annotations[api.ConfirmRemovalAnnotation] == token; !confirmed {
			p.Confirmation = token
		}
	}

	for i, member := range missing {
		facts := removal.Facts{
			Cause: removal.KeyLeftSet, Since: entries[i].Since.Time, Grace: applyTime, Batch: batch,
			AwaitsReplacement: slices.ContainsFunc(withoutClaims, func(other *api.GrafanaDashboard) bool { return mayReplace(other, member) }),
		}
		if _, familyRemains := families[IDOf(member).Family]; !familyRemains || len(withoutClaims) > 0 {
			facts.Grace = set.Spec.Grace()
		}
		if confirmed && (entries[i].Held || batch.IsMass()) {
			facts, entries[i].Held = removal.Facts{Cause: removal.KeyRemovalConfirmed}, true
		} else if entries[i].Held {
			facts.State = removal.Held
		}

		decision := removal.Decide(facts, now)
		switch decision.Action {
		case removal.Remove:
			p.Delete = append(p.Delete, member)
		case removal.Hold:
			entries[i].Held = true
			p.Held++
			// Within the grace period the cause may be a prune before an apply, which must not fail the set.
			if graceEnds := facts.Since.Add(facts.Grace); now.Before(graceEnds) {
				decision.Until = graceEnds
			} else {
				p.Stalled = true
			}
		}
		p.Next.NoLaterThan(decision.Until)
	}
	p.Missing = append(p.Missing, entries...)
}

// handOver deletes the undeclared members whose targets other members claim, as after a rename, and returns the rest as missing.
// withoutClaims has the new and the broken members. They have claimed no uid yet, so each may be about to take one over.
func (p *Plan) handOver(undeclared []*api.GrafanaDashboard) (missing, withoutClaims []*api.GrafanaDashboard) {
	wanted, withoutClaims := sets.New[ownership.Target](), slices.Clone(p.Create)
	for _, member := range p.Declared {
		claims := ownership.ClaimsOf(member)
		if len(claims) == 0 {
			withoutClaims = append(withoutClaims, member)
		}
		for _, claim := range claims {
			if claim.RemovingSince == nil {
				wanted.Insert(claim.Target)
			}
		}
	}
	for _, member := range undeclared {
		claims := ownership.ClaimsOf(member)
		if len(claims) > 0 && !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return !wanted.Has(c.Target) }) {
			p.Delete = append(p.Delete, member)
		} else {
			missing = append(missing, member)
		}
	}
	return missing, withoutClaims
}

// noteMissing returns a status entry for each missing member. It also notes when a member last went
// missing or came back, since either shows that an apply is still under way.
func (p *Plan) noteMissing(set *api.GrafanaDashboardSet, missing []*api.GrafanaDashboard, now time.Time) []api.MissingMember {
	known, at := missingByName(set), metav1.NewTime(now).Rfc3339Copy()
	p.MissingChangedAt = set.Status.MissingChangedAt
	if slices.ContainsFunc(p.Declared, func(member *api.GrafanaDashboard) bool { return known[member.Name].Name != "" }) {
		p.MissingChangedAt = &at
	}
	entries := make([]api.MissingMember, len(missing))
	for i, member := range missing {
		if entries[i] = known[member.Name]; entries[i].Name == "" {
			entries[i] = api.MissingMember{Name: member.Name, Since: at}
		}
		if since := entries[i].Since; p.MissingChangedAt == nil || p.MissingChangedAt.Before(&since) {
			p.MissingChangedAt = &since
		}
	}
	return entries
}

// keepHolds copies the held entries from the status, for members about which this plan decides nothing.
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
	for _, entry := range set.Status.Missing {
		known[entry.Name] = entry
	}
	return known
}

// mayReplace reports whether a member's key could be the key of a missing member under a new name.
func mayReplace(member, missing *api.GrafanaDashboard) bool {
	return IDOf(member).Family == IDOf(missing).Family && (member.UID == "" || !member.CreationTimestamp.Before(&missing.CreationTimestamp))
}

// countRemaining counts the declared members that have claims and existed before the others went missing.
// Members that the same apply created must not make a mass removal look small.
func (p *Plan) countRemaining(missing []*api.GrafanaDashboard, since time.Time) (count int) {
	for _, member := range p.Declared {
		created := member.CreationTimestamp
		// Timestamps count whole seconds, so a member that is as old as any missing member also counts as old.
		old := created.Time.Before(since) || slices.ContainsFunc(missing, func(other *api.GrafanaDashboard) bool { return !other.CreationTimestamp.Before(&created) })
		if old && len(ownership.ClaimsOf(member)) > 0 {
			count++
		}
	}
	return count
}

// confirmation is derived from the members' uids, so an annotation that is left in place can't confirm a later removal.
func confirmation(uids []string) string {
	slices.Sort(uids)
	return "members-" + render.DeriveUID(uids...)[:8]
}
