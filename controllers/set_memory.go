package controllers

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/members"
)

// memberBatch gathers the changes to many members into one pass of their set. It grows with the set,
// so that passes take about a tenth of the time while a large one is syncing.
const memberBatch, batchPerMember = 250 * time.Millisecond, time.Millisecond

// setMemory lets an edit of one dashboard cost a look at its own family, and no pass over the set.
type setMemory struct {
	// Passes of one set never overlap, so these need no lock.
	readings map[types.NamespacedName]readings
	// surveyed has the families into which the last whole pass divided each base.
	surveyed map[types.NamespacedName]map[types.NamespacedName]members.Family
	// restingAt is the set's resourceVersion, if the last whole pass left nothing to do.
	restingAt string
	// outlines has all that this pass knew of each base.
	outlines map[types.NamespacedName]string

	size atomic.Int64

	mu      sync.Mutex
	stirred sets.Set[types.NamespacedName]
}

func (r *setReconciler) memoryOf(set types.NamespacedName) *setMemory {
	known, _ := r.memories.LoadOrStore(set, &setMemory{readings: map[types.NamespacedName]readings{}})
	return known.(*setMemory)
}

// stir says that a family's ConfigMaps or members have changed. The zero name stands for any.
func (r *setReconciler) stir(set, family types.NamespacedName) {
	m := r.memoryOf(set)
	m.mu.Lock()
	if m.stirred == nil {
		m.stirred = sets.New[types.NamespacedName]()
	}
	m.stirred.Insert(family)
	m.mu.Unlock()
	r.ringIn(set, priorityNew, memberBatch+batchPerMember*time.Duration(m.size.Load()))
}

// stillAtRest reports that a whole pass would find what the last one did.
func (r *setReconciler) stillAtRest(ctx context.Context, set *api.GrafanaDashboardSet, m *setMemory) bool {
	m.mu.Lock()
	stirred := m.stirred
	m.stirred = nil
	m.mu.Unlock()

	// A whole pass reads many families at once.
	if m.restingAt != set.ResourceVersion || len(stirred) > max(r.Workers, len(m.outlines)/10) {
		return false
	}
	for name := range stirred {
		before, known := m.outlines[name]
		if !known {
			return false
		}
		existing, listErr := r.membersOf(ctx, set, familyKey(set.UID, name))
		candidates, err := r.sources.Catalog.Candidates(familyRef(set, name))
		if listErr != nil || err != nil || len(candidates) == 0 {
			return false
		}
		var families map[types.NamespacedName]members.Family
		if families, m.readings[name] = r.surveyBase(ctx, set, name, candidates, existing, m.readings[name]); outline(families, existing) != before {
			return false
		}
	}
	return true
}

// rest records a whole pass that left nothing to do.
func (m *setMemory) rest(set *api.GrafanaDashboardSet, existing []*api.GrafanaDashboard) {
	m.restingAt, m.outlines = set.ResourceVersion, map[types.NamespacedName]string{}
	for base, followers := range byBase(existing) {
		m.outlines[base] = outline(m.surveyed[base], followers)
	}
}

// outline is all about one base that a plan with no removals, and the set's status, depend on.
func outline(families map[types.NamespacedName]members.Family, followers []*api.GrafanaDashboard) string {
	var text strings.Builder
	fmt.Fprint(&text, families)
	for _, member := range followers {
		fmt.Fprintln(&text, member.UID, member.Generation)
		if ready := meta.FindStatusCondition(member.Status.Conditions, api.ConditionReady); ready != nil {
			fmt.Fprintln(&text, ready.ObservedGeneration, ready.Status, ready.Reason)
			if ready.Reason != api.ReasonSynced {
				text.WriteString(ready.Message)
			}
		}
	}
	return text.String()
}
