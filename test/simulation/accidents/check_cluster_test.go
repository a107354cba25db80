package accidents

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// differencesInCluster is empty once the second tenant is in conflict, all else is Ready, and nothing is held or on its way out.
func (r *run) differencesInCluster() (problems []string) {
	setUIDs := sets.New[types.UID]()
	// Sets come before their members.
	for _, kind := range slices.Concat([]string{grafanaKind}, setKinds, filter(kindsOf(r.seed), func(kind string) bool { return !slices.Contains(setKinds, kind) })) {
		for _, object := range r.list(kind) {
			if slices.Contains(setKinds, kind) {
				setUIDs.Insert(object.GetUID())
			}
			problem, owner, hold := "", metav1.GetControllerOf(object), r.holdOf(object)
			switch ready := meta.FindStatusCondition(r.statusOf(object).Conditions, api.ConditionReady); {
			case object.GetDeletionTimestamp() != nil:
				problem = "is still terminating"
			case owner != nil && !setUIDs.Has(owner.UID):
				problem = "belongs to a set that is gone"
			case hold != nil:
				problem = "holds a removal: " + hold.Message
			case ready == nil, ready.ObservedGeneration != object.GetGeneration():
				problem = "has no current status"
			case object.GetNamespace() == r.repo.tenant:
				if ready.Reason != api.ReasonUIDConflict {
					problem = fmt.Sprintf("should be in conflict, and says %s: %s", ready.Reason, ready.Message)
				}
			case ready.Status != metav1.ConditionTrue:
				problem = fmt.Sprintf("says %s: %s", ready.Reason, ready.Message)
			}
			if problem != "" {
				problems = append(problems, describe(object)+" "+problem)
			}
		}
		if len(problems) > 0 {
			break // polling every kind would take CPU from the operator
		}
	}
	return problems
}

func (r *run) terminating() (problems []string) {
	for _, kind := range kindsOf(r.seed) {
		for _, object := range r.list(kind) {
			if object.GetDeletionTimestamp() != nil {
				problems = append(problems, describe(object)+" is still terminating")
			}
		}
	}
	return problems
}
