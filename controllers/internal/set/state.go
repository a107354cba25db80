package set

import (
	"context"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/members"
)

// state is what one reconcile of a set leaves for the next. With it, an edit of one dashboard
// costs a check of that dashboard's family, and not a comparison of all members.
// All families here are undivided ones; see members.UndividedFamilyOf.
type state struct {
	// Reconciles of one set never overlap, so the fields up to summaries need no lock.
	expansions map[members.FamilyName]expansion
	// env and secret are what a provisioning set last read.
	env    members.Env
	secret *corev1.Secret
	// warned has the failures that an Event on their source has reported.
	warned sets.Set[api.MemberFailure]
	// upToDateVersion is the set's resourceVersion, if the last comparison of all members left nothing to do.
	upToDateVersion string
	// summaries has what that comparison knew of each family with members.
	summaries map[members.FamilyName]string

	pace pace

	mu sync.Mutex
	// changed has the families whose ConfigMaps or members have changed since the last reconcile began.
	changed sets.Set[members.FamilyName]
}

func (r *Reconciler) stateOf(set client.ObjectKey) *state {
	st, _ := r.states.LoadOrStore(set, &state{expansions: map[members.FamilyName]expansion{}, changed: sets.New[members.FamilyName]()})
	return st.(*state)
}

func (st *state) markChanged(family members.FamilyName) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.changed.Insert(family)
}

func (st *state) takeChanged() (changed sets.Set[members.FamilyName]) {
	st.mu.Lock()
	defer st.mu.Unlock()
	changed, st.changed = st.changed, sets.New[members.FamilyName]()
	return changed
}

// markUpToDate records a comparison of all members that left nothing to do.
func (st *state) markUpToDate(set api.Set, existing []api.Resource) {
	st.upToDateVersion, st.summaries = set.GetResourceVersion(), map[members.FamilyName]string{}
	for name, ofFamily := range members.ByUndividedFamily(existing) {
		st.summaries[name] = summarize(st.expansions[name].families, ofFamily)
	}
}

// stillUpToDate reports whether a comparison of all members would again find nothing to do. It checks only the changed families.
func (r *Reconciler) stillUpToDate(ctx context.Context, set api.Set, st *state) bool {
	changed := st.takeChanged()
	// If many families have changed, comparing all members is faster, because it reads the ConfigMaps in parallel.
	if st.upToDateVersion != set.GetResourceVersion() || len(changed) > max(r.Options.Workers, len(st.summaries)/10) {
		return false
	}
	for name := range changed {
		before, known := st.summaries[name]
		if !known {
			return false
		}
		existing := r.listFamily(ctx, set, name)
		candidates, err := members.CandidatesOf(r.Sources.Catalog, set, name)
		if err != nil || len(candidates) == 0 {
			return false
		}
		st.expansions[name] = r.expandFamily(ctx, set, st.env, name, candidates, existing, st.expansions[name])
		if summarize(st.expansions[name].families, existing) != before {
			return false
		}
	}
	return true
}

// summarize prints everything about one undivided family that the set's status, and a plan with no removals, depend on.
func summarize(families members.Families, existing []api.Resource) string {
	var text strings.Builder
	fmt.Fprint(&text, families)
	for _, member := range existing {
		fmt.Fprintln(&text, member.GetUID(), member.GetGeneration())
		if ready := meta.FindStatusCondition(member.GetSyncStatus().Conditions, api.ConditionReady); ready != nil {
			fmt.Fprintln(&text, ready.ObservedGeneration, ready.Status, ready.Reason)
			if ready.Reason != api.ReasonSynced {
				text.WriteString(ready.Message)
			}
		}
	}
	return text.String()
}
