package ownership

import (
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// RecordOf returns the entry of a resource's status.instances for a target, or an empty one.
func RecordOf(resource api.Resource, target Target) api.InstanceStatus {
	for _, record := range resource.GetSyncStatus().Instances {
		if TargetOf(record) == target {
			return record
		}
	}
	return target.EmptyRecord()
}

// EmptyRecord is the status entry for a target about which nothing is known yet.
func (t Target) EmptyRecord() api.InstanceStatus {
	return api.InstanceStatus{Name: t.Grafana, UID: t.UID}
}

// IsSomeoneElses reports that the last sync found an object that the resource has no right to remove.
func IsSomeoneElses(record api.InstanceStatus) bool {
	return slices.Contains([]string{
		api.ReasonNotOwned, api.ReasonOtherOwner, api.ReasonUIDConflict, api.ReasonProvisioned, api.ReasonStandby, api.ReasonBorrowed,
	}, record.Reason)
}
