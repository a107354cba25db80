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
func (p *Plan) planRemovals(set api.Set, families Families, now time.Time, applyTime time.Duration) {
	missing, withoutClaims := p.handOver()
	if len(missing) == 0 {
		return
	}
	entries := p.noteMissing(set, missing, now)
	first := slices.MinFunc(entries, func(a, b api.MissingMember) int { return a.Since.Compare(b.Since.Time) }).Since.Time
	applyTime = min(applyTime, set.Grace())
	batch := removal.Batch{Size: len(missing), Total: len(missing) + len(p.Delete) + p.countRemaining(missing, first), SettledAt: p.MissingChangedAt.Add(applyTime)}

	// A confirmation covers the held members. While the apply behind a mass removal is under way, it covers those that will be held.
	var confirmable []string
	for i, member := range missing {
		if entries[i].Held || batch.IsMass() {
			confirmable = append(confirmable, string(member.GetUID()))
		}
	}
	confirmed := false
	if len(confirmable) > 0 {
		token := confirmation(confirmable)
		if confirmed = set.GetAnnotations()[api.ConfirmRemovalAnnotation] == token; !confirmed {
			p.Confirmation = token
		}
	}

	for i, member := range missing {
		facts := removal.Facts{
			Cause: removal.KeyLeftSet, Since: entries[i].Since.Time, Grace: applyTime, Batch: batch,
			AwaitsReplacement: slices.ContainsFunc(withoutClaims, func(other api.Resource) bool { return mayReplace(other, member) }),
		}
		if hasVanishedSource(families, member) || len(withoutClaims) > 0 || len(p.incomplete) > 0 {
			facts.Grace = set.Grace()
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
func (p *Plan) handOver() (missing, withoutClaims []api.Resource) {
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
		wanted.Insert(awaitedBy(member)...)
	}
	for _, member := range p.undeclared {
		claims := ownership.ClaimsOf(member)
		if len(claims) > 0 && !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return !wanted.Has(c.Target) }) {
			p.Delete = append(p.Delete, member)
		} else {
			missing = append(missing, member)
		}
	}
	return missing, withoutClaims
}

// awaitedBy returns the rule groups that hold rules which a member declares. A renamed group has another member, which can take its rules only once the old one is deleted.
func awaitedBy(member api.Resource) (targets []ownership.Target) {
	for _, record := range member.GetSyncStatus().Instances {
		if record.Reason == api.ReasonUIDConflict && record.TitleHeldBy != "" {
			targets = append(targets, ownership.Target{Grafana: record.Name, UID: record.TitleHeldBy})
		}
	}
	return targets
}

// IsTakingOver reports that a member fails only until one that is being deleted has let go of its rules.
func (p *Plan) IsTakingOver(member api.Resource) bool {
	return slices.ContainsFunc(awaitedBy(member), func(target ownership.Target) bool {
		return slices.ContainsFunc(slices.Concat(p.Delete, p.terminating), func(other api.Resource) bool {
			return slices.ContainsFunc(ownership.ClaimsOf(other), func(c ownership.Claim) bool { return c.Target == target })
		})
	})
}

// noteMissing returns a status entry for each missing member. It also notes when a member last went
// missing or came back, since either shows that an apply is still under way.
func (p *Plan) noteMissing(set api.Set, missing []api.Resource, now time.Time) []api.MissingMember {
	known, at := missingByName(set), metav1.NewTime(now).Rfc3339Copy()
	p.MissingChangedAt = set.GetSetStatus().MissingChangedAt
	if slices.ContainsFunc(p.Declared, func(member api.Resource) bool { return known[member.GetName()].Name != "" }) {
		p.MissingChangedAt = &at
	}
	entries := make([]api.MissingMember, len(missing))
	for i, member := range missing {
		if entries[i] = known[member.GetName()]; entries[i].Name == "" {
			entries[i] = api.MissingMember{Name: member.GetName(), Since: at}
		}
		if since := entries[i].Since; p.MissingChangedAt == nil || p.MissingChangedAt.Before(&since) {
			p.MissingChangedAt = &since
		}
	}
	return entries
}

// keepHolds copies the held entries from the status, for members about which this plan decides nothing.
func (p *Plan) keepHolds(set api.Set, members []api.Resource) {
	known := missingByName(set)
	for _, member := range members {
		if known[member.GetName()].Held {
			p.Missing = append(p.Missing, known[member.GetName()])
		}
	}
}

// IsHeld reports whether a set's status holds a member's removal.
func IsHeld(set api.Set, member api.Resource) bool {
	entry, _ := missingEntry(set, member)
	return entry.Held
}

// missingEntry returns a member's entry in its set's status.missing, which is sorted.
func missingEntry(set api.Set, member api.Resource) (_ api.MissingMember, found bool) {
	missing := set.GetSetStatus().Missing
	if i, found := slices.BinarySearchFunc(missing, api.MissingMember{Name: member.GetName()}, byName); found {
		return missing[i], true
	}
	return api.MissingMember{}, false
}

func byName(a, b api.MissingMember) int { return cmp.Compare(a.Name, b.Name) }

func missingByName(set api.Set) map[string]api.MissingMember {
	known := make(map[string]api.MissingMember, len(set.GetSetStatus().Missing))
	for _, entry := range set.GetSetStatus().Missing {
		known[entry.Name] = entry
	}
	return known
}

// mayReplace reports whether a member's key could be the key of a missing member under a new name.
func mayReplace(member, missing api.Resource) bool {
	return IDOf(member).Family == IDOf(missing).Family && (member.GetUID() == "" || !isOlder(member, missing))
}

func isOlder(a, b api.Resource) bool {
	return a.GetCreationTimestamp().Time.Before(b.GetCreationTimestamp().Time)
}

// countRemaining counts the declared members that have claims and existed before the others went missing.
// Members that the same apply created must not make a mass removal look small.
func (p *Plan) countRemaining(missing []api.Resource, since time.Time) (count int) {
	for _, member := range p.Declared {
		// Timestamps count whole seconds, so a member that is as old as any missing member also counts as old.
		old := member.GetCreationTimestamp().Time.Before(since) || slices.ContainsFunc(missing, func(other api.Resource) bool { return !isOlder(other, member) })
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
