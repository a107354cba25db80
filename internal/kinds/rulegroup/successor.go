package rulegroup

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

// maxSuccessorWait is well over the longest back-off after a failed request.
const maxSuccessorWait = 30 * time.Second

// awaitSuccessor fails while a deleted resource's rules may yet be taken over. A renamed resource has another
// uid, so nothing can hand them to it: it finds them only in a sync of its own, and that may have to be retried.
func awaitSuccessor(s *adapter.Session, uid string) error {
	resources := s.Cluster.Resources(kindName)
	at := slices.IndexFunc(resources, func(r api.Resource) bool { return r.GetNamespace()+"/"+r.GetName() == uid })
	if at < 0 {
		return nil
	}
	holder := resources[at]
	if deleted := holder.GetDeletionTimestamp(); deleted == nil || time.Since(deleted.Time) > maxSuccessorWait {
		return nil
	}
	for _, other := range resources {
		if other.GetNamespace() == holder.GetNamespace() && awaitsFirstWrite(other) {
			return fault.New(api.ReasonRemoving, "waiting for %s %s to be synced, in case it takes these rules over", kindName, other.GetName())
		}
	}
	return nil
}

// awaitsFirstWrite reports that a resource has yet to get its group into some Grafana, and may still do so unaided.
func awaitsFirstWrite(r api.Resource) bool {
	status := r.GetSyncStatus()
	lacksGroup := len(status.Instances) == 0 || slices.ContainsFunc(status.Instances, func(record api.InstanceStatus) bool { return !record.Held() })
	return lacksGroup && r.GetDeletionTimestamp() == nil && !r.GetSyncSpec().Suspend && !meta.IsStatusConditionTrue(status.Conditions, api.ConditionStalled)
}
